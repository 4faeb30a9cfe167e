"""The changes of a file that the differs have compared in full, and the lines that they do not account for."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from tunepatch.clblast.diff import HeaderDiff, RowChange, WidthChange
from tunepatch.clblast.names import DEFAULT
from tunepatch.clblast.parser import parse_header
from tunepatch.comparison.descriptions import describe_entries, describe_sections, format_device
from tunepatch.comparison.result import FileDiff, FileStatus
from tunepatch.core.search import find_all
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import find_line_end
from tunepatch.patches.parser import Line
from tunepatch.tensile.diff import LogicDiff
from tunepatch.tensile.diff_sizes import SizeStatus
from tunepatch.tensile.model.solution import SOLUTION_INDEX

# A description, its number of occurrences, and text that a changed line of the first one probably contains.
Description = tuple[str, int, str]

_SIZE_DESCRIPTIONS = {
    SizeStatus.ADDED: "size added",
    SizeStatus.REMOVED: "size removed",
    SizeStatus.REASSIGNED: "size reassigned",
    SizeStatus.SPEED_CHANGED: "size has another speed",
}


def describe_file(file: FileDiff, has_hunks: bool) -> Iterator[Description]:
    if file.is_renamed:
        yield "file renamed", 1, ""
    if file.database:
        yield from _describe_database(file, file.database)
    elif file.status in (FileStatus.ADDED, FileStatus.REMOVED):
        yield f"logic file for {file.profile.architecture} {'added' if file.new else 'deleted'}", 1, ""
    elif file.logic:
        yield from _describe_logic(file.logic)
    if file.status is FileStatus.EQUIVALENT and has_hunks:
        yield "file rewritten with equivalent tuning", 1, ""


def _describe_logic(diff: LogicDiff) -> Iterator[Description]:
    for description in describe_sections(diff):
        yield description, 1, description.partition(" ")[0].rpartition(".")[2]
    for change, indices in diff.key_changes:
        yield change.format_change(), len(indices), f"{change.path[-1]}:"
    for size, status, _, _ in diff.size_changes:
        yield _SIZE_DESCRIPTIONS[status], 1, str(list(size)).removesuffix("]")
    for verb, indices, labels in (
        ("added", diff.added_solutions, diff.new_labels),
        ("removed", diff.removed_solutions, diff.old_labels),
    ):
        if indices:
            yield f"solution {verb}", len(indices), labels[indices[0]].name
    if diff.reindexed_solution_count:
        yield f"{SOLUTION_INDEX} renumbered", diff.reindexed_solution_count, SOLUTION_INDEX
    for key, count in diff.metadata_changes.items():
        yield f"{key} stored in a solution changed", count, key
    for change, indices in diff.problem_type_copy_changes:
        yield f"{change.format_change()} in a solution's copy", len(indices), f"{change.path[-1]}:"


def _describe_database(file: FileDiff, diff: HeaderDiff) -> Iterator[Description]:
    is_only_resized = diff._replace(width_changes=[]).is_empty
    for description, change in describe_entries(diff):
        if isinstance(change, WidthChange) and file.old and file.new:
            old_count = file.old.row_counts[change.kernel, change.precision, change.old_width]
            row_count = min(old_count, file.new.row_counts[change.kernel, change.precision, change.new_width])
            yield description.replace("rows", "rows only") if is_only_resized else description, row_count, "Params"
        else:
            yield description, 1, ""
    for verb, rows in (("added", diff.rows_added), ("removed", diff.rows_removed)):
        yield from ((f"{format_device(row)}: row {verb}", 1, _get_row_marker(row)) for row in rows)
    for row in diff.rows_modified:
        for name, (old_value, new_value) in row.get_modified_values().items():
            yield f"{format_device(row)}: {name} {old_value} -> {new_value}", 1, _get_row_marker(row)


def _get_row_marker(row: RowChange) -> str:
    return "kDeviceNameDefault" if row.device == DEFAULT else row.device


def make_unexplained_test(file: FileDiff, old_tree: SourceTree, new_tree: SourceTree) -> Callable[[Line], bool] | None:
    """Return a test for the changed lines that hold text which the differs ignore, or None if there is no such text."""
    list_texts = _list_code_outside_entries if file.database else _list_comments
    old_texts, new_texts = (
        Counter(list_texts(path, tree.read_bytes(path)) if path else ())
        for path, tree in ((file.old_path, old_tree), (file.new_path, new_tree))
    )
    if old_texts == new_texts or not file.new_path:
        return None
    texts_by_sign = {"-": set(old_texts - new_texts), "+": set(new_texts - old_texts)}
    if file.database:
        return lambda line: any(text in line.text for text in texts_by_sign[line.sign])
    return lambda line: not texts_by_sign[line.sign].isdisjoint(_list_comments("", line.text))


def _list_comments(_path: str, data: bytes) -> list[bytes]:
    """A # inside a quoted string counts too, which only shows one line more."""
    comments, line_end = [], 0
    for offset in find_all(data, b"#"):
        if offset >= line_end:
            line_end = find_line_end(data, offset)
            comments.append(data[offset:line_end].strip())
    return comments


def _list_code_outside_entries(path: str, data: bytes) -> list[bytes]:
    """Return the lines of C++ around the initializers of the entries."""
    if (header := parse_header(path, data)) is None:
        return []
    code, offset, parts = header.code, 0, []
    for entry in header.entries:
        parts.append(code[offset : code.index(b"{", entry.start)])
        offset = code.index(b";", entry.vendors[-1].span[1] if entry.vendors else entry.body) + 1
    return re.findall(rb"\S(?:[^\n]*\S)?", b"\n".join([*parts, code[offset:]]))
