"""The differ of two logic files: what is equivalent, and how each kind of change is reported."""

import copy

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.logic import STYLES, VALUES, generate_logic, get_section, load_with_pyyaml
from support.reference_model import count_differences, load_reference
from support.samples import DEFAULTS, FIXTURES, RANGES, TREES
from tunepatch.errors import TunepatchError
from tunepatch.tensile.diff import are_equivalent, diff_logic
from tunepatch.tensile.model.logic_file import parse_logic_file
from tunepatch.tensile.solution_matching import SolutionMatching, match_solutions

DUMPERS = st.sampled_from(sorted(STYLES)).map(STYLES.get)
LIST_SECTIONS = ("ScheduleName", "ArchitectureName", "DeviceNames", "ProblemType", "Solutions", "IndexOrder")


def dump_logic(data):
    return STYLES["tensile"](data).encode()


def make_logic(solutions, rows=(), trailing_items=(None,)):
    """Each of `rows` is M, a solution index and a speed."""
    header = [{"MinimumRequiredVersion": "4.33.0"}, "vega20", "gfx906", ["Device 66a0"], {"Batched": True}]
    table = [[[m, 8, 1, 8], [index, speed]] for m, index, speed in rows]
    return [*header, solutions, [2, 3, 0, 1], table, *trailing_items]


def make_solution(name, **keys):
    return {"SolutionNameMin": name, "DepthU": 8} | keys


def parse_pair(old, new):
    return parse_logic_file(dump_logic(old)), parse_logic_file(dump_logic(new))


def diff_data(old, new):
    return diff_logic(*parse_pair(old, new))


def describe_key_changes(diff):
    return {change.format_change(): indices for change, indices in diff.key_changes}


def reorder_solutions(data, order):
    solutions = get_section(data, "Solutions")
    solutions[:] = [solutions[old_index] | {"SolutionIndex": index} for index, old_index in enumerate(order)]
    for _, reference in get_section(data, "ExactLogic"):
        reference[0] = order.index(reference[0])


def convert_to_dict_form(data):
    """Also move the keys on which all solutions agree into DefaultSolution."""
    if isinstance(data, list):
        data = data[0] | dict(zip((*LIST_SECTIONS, "ExactLogic", "RangeLogic"), data[1:], strict=True))
    solutions = [{key: item for key, item in keys.items() if key != "ProblemType"} for keys in data["Solutions"]]
    defaults = {key: value for key, value in solutions[0].items() if key.startswith("Parameter")}
    solutions = [{key: value for key, value in keys.items() if key not in defaults} for keys in solutions]
    return data | {"CUCount": None, "DefaultSolution": defaults, "Solutions": solutions}


@given(generate_logic(), DUMPERS, DUMPERS, st.data())
def test_order_padding_form_and_style_make_no_difference(old, dump_old, dump_new, random):
    new = load_with_pyyaml(dump_logic(old))
    reorder_solutions(new, random.draw(st.permutations(range(len(get_section(new, "Solutions"))))))
    rows = get_section(new, "ExactLogic")
    rows[:] = random.draw(st.permutations(rows))
    if random.draw(st.booleans()):
        for size, _ in get_section(old, "ExactLogic"):
            size += [64, 64, 64, 8]
    if random.draw(st.booleans()):
        new = convert_to_dict_form(new)
    assert are_equivalent(dump_old(old).encode(), dump_new(new).encode())


@given(generate_logic(), DUMPERS, st.data())
def test_any_change_to_a_solution_is_reported(old, dump, random):
    new = load_with_pyyaml(dump_logic(old))
    solutions = get_section(new, "Solutions")
    index = random.draw(st.sampled_from(range(len(solutions))))
    key, value = random.draw(st.sampled_from(["Alpha", "Tile", "Parameter00", "New"])), random.draw(VALUES)
    is_same = key in solutions[index] and repr(solutions[index][key]) == repr(value)
    solutions[index][key] = value
    diff = diff_logic(parse_logic_file(dump(old).encode()), parse_logic_file(dump(new).encode()))
    assert diff.is_equivalent == is_same
    assert diff.modified_solutions == ({} if is_same else {index: index})
    assert {change.path[0] for change, _ in diff.key_changes} <= {key}
    assert not diff.size_changes


@given(st.data())
def test_counts_agree_with_reference_model(random):
    def draw_logic(side):
        depths = random.draw(st.lists(st.integers(1, 5), min_size=1, max_size=5))
        # The names differ by side, so that no solution counts as modified.
        solutions = [make_solution(f"{side}{depth}", DepthU=depth) for depth in depths]
        row = st.tuples(st.integers(1, 4), st.integers(0, len(depths)), st.sampled_from([0, 1.5]))
        return make_logic(solutions, random.draw(st.lists(row, max_size=5)))

    old, new = draw_logic("old"), draw_logic("new")
    diff, references = diff_data(old, new), [load_reference(dump_logic(data)) for data in (old, new)]
    statuses = [change.status for change in diff.size_changes]
    size_counts = map(statuses.count, ("added", "removed", "reassigned"))
    assert (*size_counts, len(diff.added_solutions), len(diff.removed_solutions)) == count_differences(*references)
    assert diff.is_equivalent == references[0].is_equivalent(references[1])


def test_solution_with_same_name_and_sizes_is_modified():
    old = make_logic([make_solution("a"), make_solution("b", X=1)], [(1, 0, 1.0), (2, 1, 1.0)])
    new = make_logic([make_solution("b", X=1, DepthU=16), make_solution("a", DepthU=16)], [(1, 1, 1.0), (2, 0, 1.0)])
    diff = diff_data(old, new)
    assert describe_key_changes(diff) == {"DepthU 8 -> 16": [0, 1]}
    assert (diff.modified_solutions, diff.size_changes) == ({0: 1, 1: 0}, [])


def test_solution_with_same_name_and_other_sizes_is_replaced():
    old = make_logic([make_solution("a"), make_solution("b", X=1)], [(1, 0, 1.0), (2, 1, 1.0)])
    new = make_logic([make_solution("a", DepthU=16), make_solution("b", X=1)], [(1, 1, 1.0), (2, 0, 1.0)])
    assert match_solutions(*parse_pair(old, new)) == SolutionMatching({1: 1}, {}, [0], [0])
    assert [change.status for change in diff_data(old, new).size_changes] == ["reassigned"] * 2


def test_duplicates_share_one_partner():
    old = make_logic([make_solution("a"), make_solution("other name"), make_solution("a")])
    new = make_logic([make_solution("a")])
    assert match_solutions(*parse_pair(old, new)) == SolutionMatching({0: 0, 1: 0, 2: 0}, {}, [], [])
    assert match_solutions(*parse_pair(new, old)) == SolutionMatching({0: 0}, {}, [], [])


def test_solution_that_becomes_a_duplicate_is_modified():
    rows = [(1, 0, 1.0), (2, 1, 1.0)]
    old, new = (make_logic([make_solution("a", On=False), make_solution("b", On=on)], rows) for on in (True, False))
    for pair in ((old, new), (new, old)):
        assert match_solutions(*parse_pair(*pair)) == SolutionMatching({0: 0}, {1: 1}, [], [])
        assert not diff_data(*pair).size_changes


def test_type_change_is_reported_although_the_identity_is_the_same():
    old, new = (make_logic([make_solution("a", Swap=value)], [(1, 0, 1.0)]) for value in (0, False))
    assert match_solutions(*parse_pair(old, new)).identical == {0: 0}
    assert describe_key_changes(diff_data(old, new)) == {"Swap 0 -> false": [0]}


def test_duplicates_that_differ_in_type_can_be_permuted():
    old = make_logic([make_solution("a", Swap=0), make_solution("b", Swap=False)])
    new = make_logic([make_solution("c", Swap=False), make_solution("d", Swap=0)])
    assert diff_data(old, new).is_equivalent


def test_changed_anchor_modifies_the_solutions_with_an_alias():
    old, new = (
        make_logic([make_solution("a", Tile=tile), make_solution("b", Tile=tile, X=1)]) for tile in ([4, 4], [9, 9])
    )
    assert b"*id001" in dump_logic(old)
    assert describe_key_changes(diff_data(old, new)) == {"Tile [4, 4] -> [9, 9]": [0, 1]}


def test_changed_default_modifies_the_solutions_that_inherit_it():
    old = yaml.safe_load((FIXTURES / DEFAULTS).read_text())
    old["DefaultSolution"]["Inherited"], old["Solutions"][0]["Inherited"] = 1, 5
    new = copy.deepcopy(old)
    new["DefaultSolution"]["Inherited"] = 2
    assert describe_key_changes(diff_data(old, new)) == {"Inherited 1 -> 2": list(range(1, len(old["Solutions"])))}


def test_stored_name_is_metadata():
    diff = diff_logic(
        *parse_pair(make_logic([make_solution("a")]), make_logic([make_solution("b")])), with_metadata=True
    )
    assert (diff.is_equivalent, diff.metadata_changes) == (True, {"SolutionNameMin": 1})


def test_speed_change_is_not_a_reassignment():
    old, new = (make_logic([make_solution("a")], [(1, 0, speed)]) for speed in (1.5, 2.5))
    assert [change.status for change in diff_data(old, new).size_changes] == ["speed_changed"]


@pytest.mark.parametrize("index", [1, -1])
def test_index_out_of_range_is_a_reassignment(index):
    old, new = (make_logic([make_solution("a")], [(1, row_index, 1.0)]) for row_index in (0, index))
    (change,) = diff_data(old, new).size_changes
    assert (change.status, change.new) == ("reassigned", ((index, 1.0),))


@pytest.mark.parametrize(
    ("item_index", "value", "expected"),
    [
        (2, {"Architecture": "gfx906", "CUCount": 60}, "CUCount added as 60"),
        (2, "{Architecture: gfx906}", "ArchitectureIsQuoted false -> true"),
        (3, ["Device 66a1"], "DeviceNames [Device 66a0] -> [Device 66a1]"),
        (4, {"Batched": 1}, "ProblemType.Batched true -> 1"),
        (6, [3, 2, 0, 1], "IndexOrder [2, 3, 0, 1] -> [3, 2, 0, 1]"),
        (7, None, "SizeTableIsNull false -> true"),
        (10, "CUEfficiency", "PerfMetric DeviceEfficiency -> CUEfficiency"),
        (10, 5, "PerfMetric DeviceEfficiency -> 5"),
        (11, "Fp16AltImpl", "Fp16AltImpl added as true"),
        (11, "Equality", "LibraryType Euclidean -> Equality"),
    ],
)
def test_header_change_is_reported(item_index, value, expected):
    old = make_logic([make_solution("a")], trailing_items=[None] * 4)
    new = copy.deepcopy(old)
    new[item_index] = value
    assert [change.format_change() for change in diff_data(old, new).header_changes] == [expected]


def test_range_rules_are_compared_by_solution():
    first, second = make_solution("a"), make_solution("b", DepthU=16)
    old = make_logic([first, second], trailing_items=[[[64, [[-1, 0]]], [-1, [[-1, 1]]]]])
    reindexed = make_logic([second, first], trailing_items=[[[64, [[-1, 1]]], [-1, [[-1, 0]]]]])
    stale = make_logic([second, first], trailing_items=old[8:])
    assert diff_data(old, reindexed).is_equivalent
    assert diff_data(old, stale).rule_changes == ["RangeLogic"]


def test_range_rule_change_is_reported_when_the_solutions_are_unchanged():
    old, new = (make_logic([make_solution("a")], trailing_items=[[[limit, [[-1, 0]]]]]) for limit in (64, 32))
    assert diff_data(old, new).rule_changes == ["RangeLogic"]
    # The rules have the same text in both files, and an alias to different values.
    for logic in (old, new):
        logic[5][0]["Limits"] = logic[8][0]
    assert diff_data(old, new).rule_changes == ["RangeLogic"]


@pytest.mark.parametrize(("path", "expected"), [(RANGES, "RangeLogic"), (TREES, "Library")])
def test_rules_that_are_not_reindexed_with_their_solutions_differ(path, expected):
    old = yaml.safe_load((FIXTURES / path).read_text())
    new = copy.deepcopy(old)
    assert diff_data(old, new).is_equivalent
    get_section(new, "Solutions").reverse()
    assert diff_data(old, new).rule_changes == [expected]


def test_network_weights_and_solution_order_matter_for_mlp():
    old = convert_to_dict_form(make_logic([make_solution("a"), make_solution("b", DepthU=16)]))
    old |= {"ExactLogic": None, "LibraryType": "MLPClassification", "Library": {"mlp": [0.5], "table": [0, 2]}}
    assert diff_data(old, old | {"Library": {"mlp": [0.25], "table": [0, 2]}}).rule_changes == ["Library.mlp"]
    assert diff_data(old, old | {"Solutions": old["Solutions"][::-1]}).rule_changes == ["solution order"]


def test_all_bounds_of_a_range_row_are_compared():
    old = make_logic([make_solution("a")], trailing_items=[None, None, "DeviceEfficiency", "Range"])
    old[6:8] = list(range(8)), [[[1, 2, 1, 2, 1, 1, 1, 64], [0, 0]]]
    new = copy.deepcopy(old)
    new[7][0][0][7] = -1
    assert [change.status for change in diff_data(old, new).size_changes] == ["removed", "added"]


def test_truncated_file_is_not_equivalent_to_itself():
    data = dump_logic(make_logic([make_solution("a")])[:6])
    with pytest.raises(TunepatchError, match="truncated"):
        are_equivalent(data, data)
