import pytest
import yaml

from support.logic_text import make_dict_logic, make_list_logic
from support.running import assert_cli_error, write_files
from support.samples import apply_edit, edit_text

MLP_LOGIC = make_dict_logic().replace("GridBased", "MLPClassification\nLibrary: {mlp: {}, table: [0, 2]}")


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (MLP_LOGIC, ["--where", "SolutionIndex=0"], "MLP network"),
        (make_dict_logic(table="null"), ["--where", "SolutionIndex=0"], "references are unknown"),
        (make_dict_logic(table="null"), ["--unreferenced"], "references are unknown"),
        (make_dict_logic(), ["--unreferenced", "--reindex", "shortest"], "takes minimal or compact"),
    ],
)
def test_removal_is_refused_with_its_reason(tmp_path, text, arguments, message):
    write_files(tmp_path, {"a.yaml": text})
    assert message in assert_cli_error(tmp_path, "tensile", "drop-solutions", *arguments, "-i")


@pytest.mark.parametrize(("stored_index", "is_kept"), [(1, True), (2, False)])
def test_unreferenced_solution_is_kept_if_a_row_may_mean_it(tmp_path, stored_index, is_kept):
    text = make_list_logic().replace("- [2, 3", f"  - SolutionIndex: {stored_index}\n    Name: third\n- [2, 3")
    plan = apply_edit(write_files(tmp_path, {"a.yaml": text}), "tensile.drop-solutions", unreferenced=True)
    assert ("third" in (tmp_path / "a.yaml").read_text(), bool(plan.notes)) == (is_kept, is_kept)


@pytest.mark.parametrize(
    ("parameters", "expected_names"), [({}, [*range(1, 20)]), ({"reindex": "minimal"}, [19, *range(1, 19)])]
)
def test_reindex_mode_decides_the_order_and_keeps_each_size_on_its_solution(parameters, expected_names):
    logic = yaml.safe_load(make_list_logic())
    logic[5] = [{"Name": index, "SolutionIndex": index, "Tile": [4, 4]} for index in range(20)]
    logic[7] = [[[index, 8, 1, 8], [index, 1.5]] for index in range(20)]
    text = yaml.dump(logic, default_flow_style=None)
    result = yaml.safe_load(edit_text("a.yaml", text, "tensile.drop-solutions", where={"Name": 0}, **parameters))
    assert [solution["Name"] for solution in result[5]] == expected_names
    assert [(size[0], result[5][index]["Name"]) for size, (index, _) in result[7]] == [(n, n) for n in range(1, 20)]
