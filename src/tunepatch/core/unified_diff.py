"""Unified diffs, generated from splices without comparing whole files."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.line_blocks import iter_line_blocks
from tunepatch.core.splice import Splice, iter_chunks
from tunepatch.core.tree_scan import map_paths

CONTEXT_LINE_COUNT = 3
_CHUNK_SIZE = 1 << 18  # limits the temporary copies of a long run of lines
_NO_NEWLINE_MARKER = b"\n\\ No newline at end of file\n"


class FileDiff(NamedTuple):
    path: str
    text: bytes
    added: int
    removed: int


def iter_file_diffs(changes: ChangeSet, show_function: bool = False) -> Iterator[FileDiff]:
    """Yield the diff of each changed file, sorted by path."""
    return map_paths(changes, lambda path: _make_file_diff(changes, path, show_function), changes.paths)


def needs_quotes(path: str) -> bool:
    return path.endswith(" ") or min(path, default=" ") < " "


def _make_file_diff(changes: ChangeSet, path: str, show_function: bool) -> FileDiff:
    content = changes.contents[path]
    is_spliced = content is not None and content.origin == path
    old_exists = is_spliced or changes.base.is_file(path)
    header = b"--- %s\n+++ %s\n" % (_format_label("a", path, old_exists), _format_label("b", path, content is not None))
    if content is None:
        return _make_whole_file_diff(path, header, b"-", changes.base.read_bytes(path), [])
    if not old_exists:
        return _make_whole_file_diff(path, header, b"+", *changes.get_base_and_splices(path))
    if is_spliced:
        old, splices = changes.get_base_and_splices(path)
    else:
        old = changes.base.read_bytes(path)
        splices = [(0, len(old), changes.read_bytes(path))]
    output = bytearray(header)
    added_count, removed_count = _append_hunks(output, old, iter_line_blocks(old, splices), show_function)
    del old, splices  # before the output is copied
    return FileDiff(path, bytes(output), added_count, removed_count)


def _format_label(side: str, path: str, exists: bool) -> bytes:
    if not exists:
        return b"/dev/null"
    name = os.fsencode(f"{side}/{path}")
    if needs_quotes(path):
        return b'"%s"' % re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % match[0][0], name)
    return name + b"\t" if b" " in name else name  # without the tab, patch ends the name at the space


def _make_whole_file_diff(path: str, header: bytes, marker: bytes, data: bytes, splices: Iterable[Splice]) -> FileDiff:
    """Return the diff that creates (`marker` is +) or deletes (-) the file that is `data` with `splices` applied."""
    parts = []
    line_count = 0
    for chunk in iter_chunks(data, splices):
        for offset in range(0, len(chunk), _CHUNK_SIZE):
            text = bytes(chunk[offset : offset + _CHUNK_SIZE])
            parts.append(text.replace(b"\n", b"\n" + marker))
            line_count += len(parts[-1]) - len(text)
    if not parts:
        return FileDiff(path, header, 0, 0)
    if text.endswith(b"\n"):
        parts[-1] = parts[-1][:-1]
    else:
        parts.append(_NO_NEWLINE_MARKER)
        line_count += 1
    added_count, removed_count = (line_count, 0) if marker == b"+" else (0, line_count)
    hunk_header = b"@@ -%s +%s @@\n" % (_format_range(1, removed_count), _format_range(1, added_count))
    return FileDiff(path, b"".join([header, hunk_header, marker, *parts]), added_count, removed_count)


def _append_hunks(output: bytearray, data: bytes, blocks: Iterator[Splice], show_function: bool) -> tuple[int, int]:
    """Append the hunks for `blocks`, and return the numbers of added and removed lines."""
    find, rfind, count, size = data.find, data.rfind, data.count, len(data)
    total_added = total_removed = 0
    block = next(blocks, None)
    line_number = 1 + count(b"\n", 0, block[0]) if block else 1  # in the old file, of the next block
    function_line, function_search_start = b"", 0
    while block:
        hunk_start = block[0]
        old_count = 0
        while hunk_start and old_count < CONTEXT_LINE_COUNT:
            hunk_start = rfind(b"\n", 0, hunk_start - 1) + 1
            old_count += 1
        first_line_number = line_number - old_count
        if show_function:
            function_line = _find_function_line(data, function_search_start, hunk_start) or function_line
            function_search_start = hunk_start

        header_offset = len(output)
        offset, added_count, removed_count = hunk_start, 0, 0
        while True:
            start, end, new = block
            if offset and end < size and end - offset + len(new) < _CHUNK_SIZE:
                # The common case, without calls: every line has a newline before it, to which its marker is added.
                output += data[offset - 1 : start - 1].replace(b"\n", b"\n ")
                output += (removed := data[start - 1 : end - 1].replace(b"\n", b"\n-"))
                output += (added := (b"\n" + new)[:-1].replace(b"\n", b"\n+"))
                removed_count += len(removed) - (end - start)
                added_count += len(added) - len(new)
            else:
                _append_lines(output, b"\n ", data, offset, start)
                removed_count += _append_lines(output, b"\n-", data, start, end)
                added_count += _append_lines(output, b"\n+", new, 0, len(new))
            offset, block = end, next(blocks, None)
            if not block:
                break
            if (gap := count(b"\n", end, block[0])) > 2 * CONTEXT_LINE_COUNT:
                line_number = first_line_number + old_count + removed_count + gap
                break
            old_count += gap
        hunk_end = offset
        for _ in range(CONTEXT_LINE_COUNT):
            hunk_end = find(b"\n", hunk_end) + 1 or size
        old_count += removed_count + _append_lines(output, b"\n ", data, offset, hunk_end)

        old_range = _format_range(first_line_number, old_count)
        new_first_line_number = first_line_number + total_added - total_removed
        new_range = _format_range(new_first_line_number, old_count + added_count - removed_count)
        output[header_offset:header_offset] = b"@@ -%s +%s @@%s" % (old_range, new_range, function_line)
        output += b"\n"
        total_added += added_count
        total_removed += removed_count
    return total_added, total_removed


def _append_lines(output: bytearray, prefix: bytes, data: bytes, start: int, end: int) -> int:
    """Append the lines of `data[start:end]` to `output`, and return their number.

    Each line is preceded by `prefix`, which is a newline and a marker, instead of being followed by its newline.
    """
    if start == end:
        return 0
    has_final_newline = data[end - 1] == 10
    end -= has_final_newline
    old_size = len(output) + end - start
    output += prefix
    while end - start > _CHUNK_SIZE:
        output += data[start : (start := start + _CHUNK_SIZE)].replace(b"\n", prefix)
    output += data[start:end].replace(b"\n", prefix)
    line_count = len(output) - old_size - 1  # each marker adds a byte, and so does the first newline
    if not has_final_newline:
        output += _NO_NEWLINE_MARKER[:-1]
    return line_count


def _format_range(first_line_number: int, line_count: int) -> bytes:
    if line_count == 1:
        return b"%d" % first_line_number
    return b"%d,%d" % (first_line_number if line_count else first_line_number - 1, line_count)


def _find_function_line(data: bytes, start: int, end: int) -> bytes:
    """Return what `diff -p` shows: the last line that starts like a C identifier, truncated to 40 bytes."""
    lines = re.compile(rb"^[A-Za-z$_].{0,39}", re.MULTILINE).findall(data, start, end)
    return b" " + lines[-1].rstrip() if lines else b""
