"""Line blocks have the effect of their splices, and change as few lines as possible."""

from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.running import run_tool, write_files
from tunepatch.core import line_blocks, line_matching, unified_diff
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.line_blocks import compute_line_blocks
from tunepatch.core.source_tree import MemoryTree
from tunepatch.core.splice import apply_splices
from tunepatch.core.text import split_lines

TEXT = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"\n", b"d"]), max_size=30).map(b"".join)


def count_changed_lines(data, blocks):
    return sum(len(split_lines(data[start:end])) + len(split_lines(new)) for start, end, new in blocks)


def make_solution(index, changed_keys=()):
    lines = [f"    Key{key}: {(index + key) % 3 + 5 * (key in changed_keys)}\n" for key in range(299)]
    return "".join([*lines, f"    Name: a_long_unique_name_{index}\n"]).encode()


@given(TEXT, TEXT)
def test_changed_line_count_equals_minimal_gnu_diff(tmp_path_factory, old, new):
    root = write_files(tmp_path_factory.mktemp("diff"), {"old": old, "new": new})
    lines = run_tool(root, "diff", "--minimal", "old", "new", status=None).out.splitlines()
    blocks = compute_line_blocks(old, [(0, len(old), new)])
    assert apply_splices(old, blocks) == new
    assert count_changed_lines(old, blocks) == sum(line.startswith(("<", ">")) for line in lines)


@given(TEXT, st.data())
def test_blocks_are_separate_whole_lines_with_any_window_size(old, data):
    offsets = sorted(data.draw(st.lists(st.integers(0, len(old)), max_size=8)))
    splices = [(start, end, data.draw(TEXT)) for start, end in pairwise(offsets) if data.draw(st.booleans())]
    with patch.object(line_matching, "WINDOW_LINE_COUNT", 4), patch.object(line_blocks, "_MIN_SEPARATE_SIZE", 1):
        blocks = compute_line_blocks(old, splices)
    assert apply_splices(old, blocks) == apply_splices(old, splices)
    assert all(previous[1] < block[0] for previous, block in pairwise(blocks))
    for start, end, new in blocks:
        assert old[:start][-1:] in (b"", b"\n")
        assert end == len(old) or {old[:end][-1:], new[-1:]} <= {b"", b"\n"}


@pytest.mark.parametrize("is_one_splice", [False, True])
def test_replaced_solutions_change_only_differing_lines(is_one_splice):
    old_solutions = [make_solution(index) for index in range(60)]
    new_solutions = [
        make_solution(index, [7, 200]).replace(b"    Key9:", b"    New: 1\n    Key9:") for index in range(60)
    ]
    old, splices, offset = b"".join(old_solutions), [], 0
    for old_solution, new_solution in zip(old_solutions, new_solutions, strict=True):
        splices.append((offset, offset := offset + len(old_solution), new_solution))
    blocks = compute_line_blocks(old, [(0, len(old), b"".join(new_solutions))] if is_one_splice else splices)
    assert apply_splices(old, blocks) == b"".join(new_solutions)
    assert count_changed_lines(old, blocks) == 60 * 5


def test_comparison_realigns_after_removed_solution():
    old = b"".join(make_solution(index) for index in range(60))
    new = b"".join(make_solution(index, [7]) for index in range(60) if index != 3)
    assert count_changed_lines(old, compute_line_blocks(old, [(0, len(old), new)])) == 300 + 59 * 2


@given(TEXT, TEXT)
def test_diff_is_independent_of_chunk_size(old, new):
    changes = ChangeSet(MemoryTree({"source": old}))
    changes.stage_copy("source", "copy")
    changes.stage_splices("copy", old, [(len(old) // 2, len(old) // 2, new)])
    changes.stage_write("source", new)
    expected = [unified_diff._make_file_diff(changes, path, False) for path in changes.paths]
    with patch.object(unified_diff, "_CHUNK_SIZE", 3):
        assert [unified_diff._make_file_diff(changes, path, False) for path in changes.paths] == expected
