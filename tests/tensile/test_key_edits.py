"""`set`, `remove-key` and `rename-key`, where the dialect or the form of the file matters."""

import pytest
import yaml

from support.logic_text import make_dict_logic, make_list_logic
from support.running import assert_cli_error, run_cli, write_files
from support.samples import apply_edit, edit_text
from support.tuning import format_logic, make_solution


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("set", {"values": {"AssertStrideAEqual.0": 2, "AssertStrideAEqual.3": 4}}, {0: 2, 1: 1, 3: 4}),
        ("remove-key", {"key": "AssertStrideAEqual.0"}, {1: 1}),
        ("rename-key", {"key": "AssertStrideAEqual.0", "to": "2"}, {2: 1, 1: 1}),
    ],
)
def test_integer_keys_stay_integers(name, parameters, expected):
    text = make_list_logic(extra_line="AssertStrideAEqual: {0: 1, 1: 1}")
    parameters = parameters | ({"new_key": True} if name == "set" else {})
    result = edit_text("a.yaml", text, f"tensile.{name}", where={"StaggerU": 32}, **parameters)
    assert yaml.safe_load(result)[5][0]["AssertStrideAEqual"] == expected


@pytest.mark.parametrize("hardware", ["gfx941", "'{Architecture: gfx942, CUCount: 80}'", "{Architecture: gfx941}"])
def test_architecture_and_cu_count_are_set_together(hardware):
    values = {"ArchitectureName": "gfx942", "CUCount": 80}
    result = edit_text("a.yaml", make_list_logic(architecture=hardware), "tensile.set", values=values)
    assert result == make_list_logic(architecture="{Architecture: gfx942, CUCount: 80}")


@pytest.mark.parametrize("hardware", ["gfx906", "{Architecture: gfx906, CUCount: 60}"])
def test_null_cu_count_is_omitted_in_the_list_form(hardware):
    result = edit_text("a.yaml", make_list_logic(architecture=hardware), "tensile.set", values={"CUCount": None})
    assert result == make_list_logic()


@pytest.mark.parametrize(
    ("where", "expected"),
    [({}, [8, None, 8]), ({"SolutionNameMin": "*"}, [8, None, 8]), ({"StaggerU": 32}, [32, 8, 16])],
)
def test_default_solution_changes_only_if_all_solutions_are_selected(where, expected):
    logic = yaml.safe_load(edit_text("a.yaml", make_dict_logic(), "tensile.set", values={"StaggerU": 8}, where=where))
    assert [mapping.get("StaggerU") for mapping in (logic["DefaultSolution"], *logic["Solutions"])] == expected


def test_custom_kernel_name_is_set_in_its_mapping():
    values, where = {"CustomKernelName": "other"}, {"CustomKernelName": "handwritten"}
    result = edit_text("a.yaml", make_dict_logic(), "tensile.set", values=values, where=where)
    assert result == make_dict_logic().replace("handwritten", "other")


@pytest.mark.parametrize("arguments", [["remove-key", "KernelLanguage"], ["rename-key", "CustomKernelName", "Name"]])
def test_required_key_cannot_be_removed(tmp_path, arguments):
    write_files(tmp_path, {"a.yaml": make_list_logic(extra_line="CustomKernelName: ''", library_type="Equality")})
    assert "a.yaml:7: Tensile cannot load a solution without" in assert_cli_error(tmp_path, "tensile", *arguments, "-i")


def test_loader_of_2026_requires_no_key():
    assert "KernelLanguage" not in edit_text("a.yaml", make_dict_logic(), "tensile.remove-key", key="KernelLanguage")


@pytest.mark.parametrize(
    ("line", "library_type", "key", "expected_note"),
    [
        ("MacroTile0: 64", None, "MacroTile0", "derives it again"),
        ("CustomKernelName: Example", "Equality", "StaggerU", "custom kernel"),
        ("CustomKernelName: Example", None, "StaggerU", None),
    ],
)
def test_change_that_the_loader_overrides_is_reported(tmp_path, line, library_type, key, expected_note):
    write_files(tmp_path, {"a.yaml": make_list_logic(extra_line=line, library_type=library_type)})
    for name, parameters in (("set", {"values": {key: 8}}), ("remove-key", {"key": key})):
        notes = apply_edit(tmp_path, f"tensile.{name}", where={"SolutionIndex": 0}, **parameters).notes
        assert [expected_note in note for note in notes] == ([True] if expected_note else [])


def test_applied_edit_is_distinguished_from_one_that_matches_nothing(tmp_path):
    write_files(tmp_path, {"a.yaml": make_list_logic()})
    arguments = ("tensile", "set", "StaggerU=0", "--where", "StaggerU=8", "--where")
    assert "no solution matches StaggerU=8" in run_cli(tmp_path, *arguments, "DepthU=16").err
    assert "no solution matches DepthU=4" in assert_cli_error(tmp_path, *arguments, "DepthU=4")


def test_removing_custom_kernel_name_removes_its_mapping():
    result = edit_text("a.yaml", make_dict_logic(), "tensile.remove-key", key="CustomKernelName")
    assert result == make_dict_logic().replace("  CustomKernel:\n    name: handwritten\n", "")


def test_key_cannot_be_renamed_to_a_header_field(tmp_path):
    write_files(tmp_path, {"a.yaml": make_list_logic()})
    assert "the file's header" in assert_cli_error(tmp_path, "tensile", "rename-key", "StaggerU", "ProblemType", "-i")


def test_a_numeric_string_key_from_json_is_written_as_an_integer():
    text = format_logic([(1, 1, 1.0)], {1: make_solution(1, AssertStrideAEqual={0: 1})})
    edited = edit_text("a.yaml", text, "tensile.set", values={"AssertStrideAEqual": {"0": 2}})
    assert edited == text.replace("{0: 1}", "{0: 2}")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("AssertStrideAEqual={0:2}", "put a space after each colon"),
        ("AssertStrideAEqual={1:2}", "put a space after each colon"),
        ("DeviceNames=75a0", "'Device 75a0'"),
        ("DeviceNames=7550,7551", "'Device 75a0'"),
        ("LibraryType=Gridbased", "GridBased"),
        ("LibraryType=null", "GridBased"),
    ],
)
def test_mistyped_value_is_rejected(tree, assignment, message):
    assert message in assert_cli_error(tree, "tensile", "set", assignment, "-i")
