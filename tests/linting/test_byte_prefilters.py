"""The rules that look at bytes first must find what a comparison of PyYAML's data finds."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.linting import LITE_PATH, format_logic
from support.logic import styles
from tunepatch.core.source_tree import MemoryTree
from tunepatch.linting.runner import lint_tree
from tunepatch.linting.settings import Settings

SHARED_TILE = [4, 4]
NAMES = st.sampled_from(["MT32", "MT64"])
SOLUTIONS = st.fixed_dictionaries(
    {
        "BaseName": NAMES,
        "Flag": st.sampled_from([0, 1, False, True, 1.0]),
        "ISA": st.sampled_from([(9, 4, 2), (9, 4, 2), (9, 0, 8)]).map(list),
        "ProblemType": st.fixed_dictionaries({"DataType": st.sampled_from([4, 7])}),
        "SolutionIndex": st.integers(0, 3),
        "SolutionNameMin": NAMES,
        "WorkGroup": st.sampled_from([SHARED_TILE, SHARED_TILE, [8, 4]]),
        "WorkGroupMappingXCC": st.just(4),
        "WorkGroupMappingXCCGroup": st.sampled_from([8, 8, 8, 6]),
    }
)
IDENTITY_KEYS = ("Flag", "ISA", "WorkGroup", "WorkGroupMappingXCCGroup")


@given(st.lists(SOLUTIONS, min_size=2, max_size=6), styles)
def test_occurrence_counts_match_the_loaded_data(solutions, format_document):
    solutions = [dict(sorted(solution.items())) for solution in solutions]
    identities = [[solution[key] for key in IDENTITY_KEYS] for solution in solutions]
    expected_counts = {
        "duplicate-solution": sum(identity in identities[:index] for index, identity in enumerate(identities)),
        "duplicate-solution-index": len(solutions) - len({solution["SolutionIndex"] for solution in solutions}),
        "isa-mismatch": sum(solution["ISA"] != [9, 4, 2] for solution in solutions),
        "xcc-mismatch": sum(solution["WorkGroupMappingXCCGroup"] == 6 for solution in solutions),
    }
    tree = MemoryTree({LITE_PATH: format_document(yaml.safe_load(format_logic(solutions))).encode()})
    findings = lint_tree(tree, Settings(select=tuple(expected_counts))).findings
    actual_counts = {finding.rule: finding.occurrences for finding in findings}
    assert actual_counts == {rule: count for rule, count in expected_counts.items() if count}


@pytest.mark.parametrize("spelling", ["16", "0x10", "020", "+16", "16.0", "1.6e+1", "\n      16", "16  # bytes"])
@pytest.mark.parametrize("has_defaults", [False, True])
def test_duplicate_solution_is_found_in_any_spelling_and_order(spelling, has_defaults):
    padding = {f"Parameter{number:02}": number for number in range(20)}
    first = {"SolutionIndex": 0, **({} if has_defaults else {"DepthU": 16}), **padding, "Flag": False}
    second = {"SolutionIndex": 1, "Flag": 0, **padding, "DepthU": "VALUE"}
    third = second | {"SolutionIndex": 2, "DepthU": 8}
    text = format_logic([solution | {"ISA": [9, 4, 2]} for solution in (first, second, third)])
    text = text.replace("VALUE", spelling) + ("- {DepthU: 16}\n" if has_defaults else "")
    [finding] = lint_tree(MemoryTree({LITE_PATH: text.encode()}), Settings(select=("duplicate-solution",))).findings
    assert finding.message == "solution 1 is identical to solution 0"
