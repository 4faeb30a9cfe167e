"""`tensile lookup` against a step-by-step implementation of the runtime's rules."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.running import assert_cli_error, run_cli, write_files
from support.tuning import format_logic
from tunepatch.core.source_tree import MemoryTree
from tunepatch.core.tree_scan import ScanSettings, configure_scans
from tunepatch.tensile.lookup import look_up_size

NUMBERS = st.sampled_from([1, 2, 3, 4, 8, 16])
SIZES = st.tuples(NUMBERS, NUMBERS, st.sampled_from([1, 1, 2, 4]), NUMBERS)
BOUNDS = st.tuples(*[st.sampled_from([-1, 1, 2, 4]), st.sampled_from([-1, -1, 4, 16])] * 4)


def select_equality(rows, problem):
    return max((row for row in rows if row[0] == problem), key=lambda row: row[2], default=None)


def select_range(rows, problem):
    for row in sorted(rows, key=lambda row: (row[0], -row[2])):
        lows, highs = row[0][::2], [float("inf") if high == -1 else high for high in row[0][1::2]]
        if all(lows[index] <= problem[index] <= highs[index] for index in range(4)):
            return row
    return None


def select_grid(rows, problem):
    candidates = rows
    for index in range(3):
        values = [row[0][index] for row in candidates]
        chosen = min((value for value in values if value >= problem[index]), default=max(values))
        candidates = [row for row in candidates if row[0][index] == chosen]
    candidates = sorted(candidates, key=lambda row: -row[0][3])
    row = min(candidates, key=lambda row: abs(row[0][3] - problem[3]))
    m, n, batch, k = problem
    if batch != 1 and row[0][2] == 1:
        return select_grid(rows, (m, n * batch, 1, k) if n >= m else (m * batch, n, 1, k))
    return row


def select_euclidean(rows, problem):
    def compute_distance(row):
        return sum((row[0][index] - problem[index]) ** 2 for index in (0, 1, 3))

    least_distance = min(map(compute_distance, rows))
    return max((row for row in rows if compute_distance(row) == least_distance), key=lambda row: row[2])


SELECTORS = {
    "Equality": select_equality,
    "Range": select_range,
    "GridBased": select_grid,
    "Euclidean": select_euclidean,
}


@pytest.mark.slow
@pytest.mark.parametrize("library_type", SELECTORS)
@given(st.data())
def test_the_row_is_that_of_the_runtimes_rules(library_type, draws):
    key_strategy = BOUNDS if library_type == "Range" else SIZES
    keys = draws.draw(st.lists(key_strategy, min_size=2, max_size=8, unique=library_type == "GridBased"))
    speeds = draws.draw(st.permutations(range(len(keys))))
    rows = [(key, number, float(speed)) for number, (key, speed) in enumerate(zip(keys, speeds, strict=True))]
    problem = draws.draw(SIZES if library_type == "Range" else SIZES | st.sampled_from(keys))
    options = {"library_type": library_type, "IndexOrder": list(range(len(keys[0])))}
    files = {f"{parity}.yaml": format_logic(rows[parity::2], **options).encode() for parity in (0, 1)}
    with configure_scans(ScanSettings(1)):
        matches, _ = look_up_size(MemoryTree(files), ",".join(map(str, problem)), {}, (), ())
    expected = SELECTORS[library_type](rows, problem)
    actual = [(match.row.size, match.solution_name) for match in matches]
    assert actual == ([(expected[0], f"kernel{expected[1]}")] if expected else [])


def test_libraries_are_listed_in_the_runtimes_order(tmp_path):
    rows, hardware = [(4, 1, 2.5)], {"Architecture": "gfx942", "CUCount": 80}
    files = {
        "a/x.yaml": format_logic(rows, ArchitectureName="fallback", library_type="Euclidean"),
        "b/x.yaml": format_logic([(5, 1, 0.0)], library_type="GridBased"),
        "c/x.yaml": format_logic(rows),
        "d/x.yaml": format_logic([(3, 1, 0.0)], ArchitectureName=hardware, library_type="Euclidean"),
        "e/x.yaml": format_logic([], library_type="FreeSize"),
    }
    result = run_cli(write_files(tmp_path, files), "tensile", "lookup", "4,8,1,8", "--format", "json")
    matches = json.loads(result.out)
    expected = [("d", "nearest"), ("c", "exact"), ("b", "grid"), ("a", "exact")]
    assert [(match["path"][0], match["matched"]) for match in matches] == expected
    assert "[4, 8, 1, 8]" in files["c/x.yaml"].splitlines()[matches[1]["line"] - 1]
    assert "predicates are not evaluated" in result.err
    assert "1 file not searched: FreeSize" in result.err


@pytest.mark.parametrize("size", ["4,8,1", "4,8,1,*", "0,8,1,8", "big"])
def test_an_invalid_size_is_refused(tree, size):
    assert f"'{size}' is not a" in assert_cli_error(tree, "tensile", "lookup", size)
