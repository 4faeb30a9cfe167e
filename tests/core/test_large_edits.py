"""An edit of a large size table is correct, and holds no Python object for each row."""

import tracemalloc

import pytest

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import MemoryTree
from tunepatch.core.unified_diff import iter_file_diffs
from tunepatch.tensile.logic_editor import edit_logic_file

ROW_COUNT = 30_000


def make_logic(names, rows):
    header = "- {MinimumRequiredVersion: 4.33.0}\n- vega20\n- gfx906\n- [Device 66a0]\n- {OperationType: GEMM}\n"
    solutions = "".join(
        f"  - SolutionIndex: {index}\n    SolutionNameMin: {name}\n" for index, name in enumerate(names)
    )
    table = "".join(f"  - - [{size}, 4096, 1, 4096]\n    - [{names.index(name)}, 1000.5]\n" for size, name in rows)
    return f"{header}-{solutions[1:]}- [2, 3, 0, 1]\n-{table[1:]}- null\n".encode()


@pytest.mark.slow
@pytest.mark.parametrize("names", ["ab", "abcdefghij"])
def test_removed_solution_renumbers_rows_in_bounded_memory(names):
    rows = [(size, names[size % len(names)]) for size in range(ROW_COUNT)]
    data = make_logic(names, rows)
    changes = ChangeSet(MemoryTree({"a.yaml": data}))
    tracemalloc.start()
    try:
        changes.stage_splices(
            "a.yaml", data, edit_logic_file(data, lambda editor: editor.remove_solutions([0]), "compact")[0]
        )
        [diff] = iter_file_diffs(changes)
        peak_size = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert changes.read_bytes("a.yaml") == make_logic(names[1:], [row for row in rows if row[1] != "a"])
    assert diff.removed - diff.added == 2 + 2 * ROW_COUNT // len(names)
    assert peak_size < 3 * len(data) + 2_000_000
