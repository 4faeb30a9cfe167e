"""LogicEditor against a model of plain Python data that PyYAML loads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.logic import STYLES, generate_logic, get_section, load_with_pyyaml, styles, to_typed_json
from support.samples import DEFAULTS, FIXTURES, VEGA
from tunepatch import TunepatchError
from tunepatch.core.splice import apply_splices, normalize_splices
from tunepatch.tensile.logic_editor import edit_logic_file
from tunepatch.tensile.model.logic_file import parse_logic_file
from tunepatch.tensile.model.size_table import Row


def edit_bytes(data, change, reindex="minimal"):
    return apply_splices(data, normalize_splices(data, edit_logic_file(data, change, reindex)[0]))


def serialize_solution(solution):
    return to_typed_json({key: value for key, value in solution.items() if key != "SolutionIndex"})


def make_logic(solution_count, row_indices):
    solutions = [{"DepthU": index, "SolutionIndex": index} for index in range(solution_count)]
    rows = [[[number + 1, 8, 1, 8], [index, 1.5]] for number, index in enumerate(row_indices)]
    header = [{"MinimumRequiredVersion": "4.33.0"}, "vega20", "gfx906", ["Device 66a0"], {"Batched": True}]
    return STYLES["block"]([*header, solutions, [2, 3, 0, 1], rows, None]).encode()


@pytest.mark.slow
@given(generate_logic(), styles, generate_logic(), styles, st.sampled_from(["minimal", "compact"]), st.data())
def test_every_row_keeps_its_solution_after_mixed_changes(target, style, source, source_style, reindex, draws):
    data, source_data = style(target).encode(), source_style(source).encode()
    solutions = get_section(load_with_pyyaml(data), "Solutions")
    source_solutions = get_section(load_with_pyyaml(source_data), "Solutions")
    rows = get_section(load_with_pyyaml(data), "ExactLogic")
    removed = draws.draw(st.sets(st.sampled_from(range(len(solutions)))))
    copied = draws.draw(st.lists(st.sampled_from(range(len(source_solutions))), max_size=3))
    removed_rows = {index for index in range(len(rows)) if draws.draw(st.booleans())}
    updated_rows = {index for index in range(len(rows)) if copied and draws.draw(st.booleans())} - removed_rows

    def change(editor):
        editor.remove_solutions(removed)
        editor.remove_rows(removed_rows)
        for number, source_index in enumerate(copied):
            new_index = editor.add_solution(parse_logic_file(source_data).solutions[source_index])
            editor.add_row(Row((100 + number, 8, 1, 8), new_index, 2.5))
        for row_index in updated_rows:
            editor.update_row(row_index, len(solutions), 9.25)

    result = load_with_pyyaml(edit_bytes(data, change, reindex))
    new_solutions = get_section(result, "Solutions")
    added = [source_solutions[index] for index in copied]
    expected_solutions = [solution for index, solution in enumerate(solutions) if index not in removed] + added
    order = list if reindex == "compact" else sorted
    assert order(map(serialize_solution, new_solutions)) == order(map(serialize_solution, expected_solutions))
    assert [solution["SolutionIndex"] for solution in new_solutions] == list(range(len(new_solutions)))
    expected_rows = [
        (size, added[0], 9.25) if row_index in updated_rows else (size, solutions[index], speed)
        for row_index, (size, (index, speed)) in enumerate(rows)
        if row_index in updated_rows or (row_index not in removed_rows and index not in removed)
    ] + [([100 + number, 8, 1, 8], solution, 2.5) for number, solution in enumerate(added)]
    assert [
        (size, serialize_solution(new_solutions[index]), speed)
        for size, (index, speed) in get_section(result, "ExactLogic")
    ] == [(size, serialize_solution(solution), speed) for size, solution, speed in expected_rows]


@pytest.mark.parametrize(
    ("row_indices", "expected_order"),
    [([1, 1, 2, 2, 3], [3, 1, 2]), ([3, 3, 3], [3, 1, 2]), ([], [3, 1, 2])],
)
def test_minimal_reindexing_moves_the_last_solution_into_the_gap(row_indices, expected_order):
    result = load_with_pyyaml(edit_bytes(make_logic(4, row_indices), lambda editor: editor.remove_solutions([0])))
    assert [solution["DepthU"] for solution in get_section(result, "Solutions")] == expected_order


def test_minimal_reindexing_renumbers_when_that_is_shorter():
    result = load_with_pyyaml(edit_bytes(make_logic(4, [3]), lambda editor: editor.remove_solutions([2])))
    assert [solution["DepthU"] for solution in get_section(result, "Solutions")] == [0, 1, 3]


def test_a_successor_takes_the_index_of_its_predecessor():
    def change(editor):
        editor.remove_solutions([0, 2])
        editor.add_solution(editor.logic.solutions[3], predecessor_index=2)
        editor.add_solution(editor.logic.solutions[1])

    result = load_with_pyyaml(edit_bytes(make_logic(4, []), change))
    assert [solution["DepthU"] for solution in get_section(result, "Solutions")] == [1, 1, 3, 3]


@pytest.mark.parametrize(("source_path", "target_path"), [(DEFAULTS, VEGA), (VEGA, DEFAULTS)])
def test_a_copy_takes_the_form_of_the_target_and_keeps_its_effective_values(source_path, target_path):
    solution = parse_logic_file((FIXTURES / source_path).read_bytes()).solutions[1]
    data = edit_bytes((FIXTURES / target_path).read_bytes(), lambda editor: editor.add_solution(solution))
    first, *_, copy = parse_logic_file(data).solutions
    assert solution.identity <= copy.identity
    assert copy.has_own_key(("ProblemType",)) == first.has_own_key(("ProblemType",))
    assert (next(iter(copy.own_values)) == "SolutionIndex") == (next(iter(first.own_values)) == "SolutionIndex")
    assert max(map(len, copy.text.splitlines())) < 160
    assert load_with_pyyaml(data)


@pytest.mark.parametrize(
    "change",
    [lambda editor: editor.remove_solutions([0]), lambda editor: editor.add_solution(editor.logic.solutions[0])],
)
def test_an_out_of_range_reference_blocks_changes_to_the_solution_list(change):
    with pytest.raises(TunepatchError, match=r"solution index 7 is out of range \(the file has 3 solutions\)"):
        edit_bytes(make_logic(3, [7]), change)
