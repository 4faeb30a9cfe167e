import pytest

import tunepatch
from support.logic_text import make_dict_logic, make_list_logic
from support.running import write_files
from support.samples import apply_edit
from tunepatch.errors import TunepatchError
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.model.logic_file import parse_logic_file

LIST_LOGIC = make_list_logic(extra_line="AssertStrideAEqual: {0: 1}")


@pytest.mark.parametrize(
    ("text", "conditions", "excluded", "expected_names"),
    [
        (LIST_LOGIC, {"AssertStrideAEqual.0": 1}, {}, ["first"]),
        (LIST_LOGIC, {"AssertStrideAEqual": {0: 1}}, {}, ["first"]),
        (LIST_LOGIC, {"ArchitectureName": "gfx1030;gfx906:xnack-"}, {}, ["first", "second"]),
        (LIST_LOGIC, {"CUCount": None}, {}, ["first", "second"]),
        (LIST_LOGIC, {}, {"StaggerU": 32}, ["second"]),
        (LIST_LOGIC, {}, {"StaggerU": 32, "SolutionNameMin": "second"}, ["first", "second"]),
        (LIST_LOGIC, {"StaggerU": 32}, {"ScheduleName": "vega*"}, []),
        (make_dict_logic(), {"StaggerU": 32}, {}, ["handwritten"]),
        (make_dict_logic(), {"CustomKernelName": "hand*"}, {}, ["handwritten"]),
        (
            make_list_logic(architecture="'{Architecture: gfx942, CUCount: 80}'"),
            {"CUCount": 80},
            {},
            ["first", "second"],
        ),
    ],
)
def test_filter_selects_expected_solutions(text, conditions, excluded, expected_names):
    solution_filter = SolutionFilter(conditions, excluded)
    assert solution_filter.may_match(text.encode())
    solutions = solution_filter.select_solutions(parse_logic_file(text.encode()))
    assert [solution.name for solution in solutions] == expected_names


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("set", {"values": {"ReplacementKernel": False}}),
        ("disable-replacement-kernels", {}),
        ("remove-key", {"key": "ReplacementKernel"}),
        ("rename-key", {"key": "ReplacementKernel", "to": "Other"}),
        ("drop-solutions", {}),
        ("drop-architecture", {"architecture": "gfx906"}),
    ],
)
def test_exclude_where_protects_a_file_from_each_edit(tmp_path, name, parameters):
    files = {f"{schedule}.yaml": make_list_logic(schedule, extra_line="ReplacementKernel: true") for schedule in "ab"}
    write_files(tmp_path, files)
    assert apply_edit(tmp_path, f"tensile.{name}", exclude_where={"ScheduleName": "a"}, **parameters).paths == [
        "b.yaml"
    ]


@pytest.mark.parametrize(
    ("excluded", "message"),
    [({"SolutionNameMin": "frist"}, "excludes nothing"), ({"StagerU": 32}, "did you mean 'StaggerU'")],
)
def test_misspelled_exclusion_stops_a_removal(tmp_path, excluded, message):
    with pytest.raises(TunepatchError, match=message):
        apply_edit(write_files(tmp_path, {"a.yaml": LIST_LOGIC}), "tensile.drop-solutions", exclude_where=excluded)


def test_unused_exclusion_is_a_note_for_other_edits(tmp_path):
    edit = tunepatch.edit("tensile.set", values={"StaggerU": 0}, exclude_where={"SolutionNameMin": "frist"})
    plan = tunepatch.plan(edit, write_files(tmp_path, {"a.yaml": LIST_LOGIC}))
    assert plan.notes == ["exclude-where SolutionNameMin=frist excludes nothing"]
