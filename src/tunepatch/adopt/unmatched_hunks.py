"""The hunks of a patch that a recipe does not reproduce."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tunepatch.adopt.equivalence import get_texts_around_equal_entries
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.text import skip_lines
from tunepatch.patches.apply import get_patched_path
from tunepatch.patches.parser import FilePatch


class UnmatchedHunk(NamedTuple):
    path: str
    patch_line: int  # of the hunk's @@, or of the file's header


def list_unmatched_hunks(
    files: list[FilePatch], result: ChangeSet, target: ChangeSet, paths: set[str]
) -> list[UnmatchedHunk]:
    """`paths` are the files in which `result` is not equivalent to `target`. Each gets at least one entry."""
    unmatched_hunks = []
    for file in files:
        path = get_patched_path(target, file)
        if file.git_operation == "mode" or not paths.isdisjoint(
            (path, file.old_path if file.git_operation == "rename" else path)
        ):
            is_modified = not file.git_operation and result.is_file(path) and target.is_file(path)
            line_numbers = list(_iter_unmatched_hunk_lines(file, result, target, path)) if is_modified else []
            unmatched_hunks += [UnmatchedHunk(path, line_number) for line_number in line_numbers or [file.line_number]]
    named_paths = {hunk.path for hunk in unmatched_hunks} | {
        file.old_path for file in files if file.git_operation == "rename"
    }
    return unmatched_hunks + [UnmatchedHunk(path, 1) for path in sorted(paths) if path not in named_paths]


def _iter_unmatched_hunk_lines(file: FilePatch, result: ChangeSet, target: ChangeSet, path: str) -> Iterator[int]:
    """A hunk is matched if `result` has its new text at its line, or lacks none of its changed lines."""
    data = result.read_bytes(path)
    texts = get_texts_around_equal_entries(result, target, path) or (data, target.read_bytes(path))
    surplus_lines, missing_lines = _compare_line_counts(*texts)
    offset = line_index = growth = 0
    for hunk in file.hunks:
        old, new = hunk.get_side_text("-"), hunk.get_side_text("+")
        offset, line_index = skip_lines(data, offset, hunk.old_line + growth - line_index), hunk.old_line + growth
        removed_lines, added_lines = _compare_line_counts(old, new)
        is_pending = data.startswith(old, offset) and not data.startswith(new, offset)
        has_missing_lines = removed_lines & surplus_lines or added_lines & missing_lines
        if not data.startswith(new, offset) and (has_missing_lines or (is_pending and not added_lines | removed_lines)):
            yield hunk.line_number
        if not is_pending:
            growth += new.count(b"\n") - old.count(b"\n")


def _compare_line_counts(old: bytes, new: bytes) -> tuple[set[bytes], set[bytes]]:
    """Return the lines that occur more often in `old`, and those that occur more often in `new`."""
    old_counts, new_counts = Counter(old.splitlines()), Counter(new.splitlines())
    return set(old_counts - new_counts), set(new_counts - old_counts)
