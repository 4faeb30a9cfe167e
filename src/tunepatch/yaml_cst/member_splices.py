"""The splices that insert, replace or remove members of a collection, in the style of the adjacent members."""

import re
from collections.abc import Iterable, Iterator

from tunepatch.core.compact_collections import IndexSet, Spans
from tunepatch.core.splice import Span, Splice
from tunepatch.core.text import BOM, begins_line, detect_newline, find_line_end, find_line_start
from tunepatch.yaml_cst.nodes import Collection, SegmentedSequence, Sequence

_TRAILING_COMMA_PATTERN = re.compile(rb"(?>\s++|#[^\n]*+)*+(,?)")
_DASH_PATTERN = re.compile(rb"-(?: ++(?=[^\s#]))?")
# What can precede a block sequence on its line: dashes, and perhaps a key.
_BLOCK_CONTEXT_PATTERN = re.compile(rb"(?P<dashes> *+(?>- ++)*+)(?:\w++:(?P<space> ++))?")


def get_column(data: bytes, offset: int) -> int:
    return len(data[find_line_start(data, offset) : offset].removeprefix(BOM))


def _make_line_break(data: bytes, offset: int, column: int) -> bytes:
    return detect_newline(data, offset) + b" " * column


def get_separator(data: bytes, collection: Collection, start: int) -> bytes:
    """Return the bytes between the member at `start` and a new adjacent member."""
    if collection.flow and not begins_line(data, start):
        return b", "
    return (b"," if collection.flow else b"") + _make_line_break(data, start, get_column(data, start))


def insert_before(data: bytes, collection: Collection, member: Span, text: bytes) -> Splice:
    return member[0], member[0], text + get_separator(data, collection, member[0])


def insert_after(data: bytes, collection: Collection, member: Span, text: bytes) -> Splice:
    start, end = member
    if not collection.flow:  # a trailing comment stays on its line
        end += len(data[end : find_line_end(data, end)].rstrip(b"\r\n"))
    return end, end, get_separator(data, collection, start) + text


def _format_block_items(data: bytes, offset: int, column: int, texts: list[bytes]) -> bytes:
    """Return `texts` as the items of a block sequence whose dashes are in `column`, from the first dash on."""
    items = b"\n".join(b"- " + text.replace(b"\n", b"\n  ") for text in texts)
    return items.replace(b"\n", _make_line_break(data, offset, column))


def insert_items(data: bytes, sequence: Sequence, index: int | None, texts: list[bytes]) -> Splice:
    """Insert into a nonempty sequence, before the item at `index` or at the end."""
    if sequence.flow:
        span = sequence.get_member_spans()[-1 if index is None else index]
        text = get_separator(data, sequence, span[0]).join(texts)
        return (insert_after if index is None else insert_before)(data, sequence, span, text)
    column = sequence.column if isinstance(sequence, SegmentedSequence) else get_column(data, sequence.dashes[0])
    text = _format_block_items(data, sequence.end, column, texts)
    if index is not None:
        return insert_before(data, sequence, sequence.get_member_spans()[index], text)
    # After the last line, which stays free to be removed.
    end, newline = find_line_end(data, sequence.end), detect_newline(data, sequence.end)
    text = b" " * column + text
    return end, end, text + newline if data.endswith(b"\n", 0, end) else newline + text


def convert_to_block(data: bytes, empty_sequence: Sequence, texts: list[bytes]) -> Splice | None:
    """Replace `[]` by a block sequence of `texts`. Return None if it is inside a flow collection."""
    start, end = empty_sequence.start, empty_sequence.end
    line_start = find_line_start(data, start)
    context = _BLOCK_CONTEXT_PATTERN.fullmatch(data, line_start, start)
    is_flow_document = data[:200].removeprefix(BOM).lstrip().startswith((b"[", b"{"))
    if not context or is_flow_document or data[end : find_line_end(data, end)].strip()[:1] not in (b"", b"#"):
        return None
    column = len(context["dashes"])
    text = _format_block_items(data, start, column, texts)
    if context["space"]:
        return context.start("space"), end, _make_line_break(data, start, column) + text
    return start, end, text


def replace_item(data: bytes, sequence: Sequence, span: Span, text: bytes) -> Splice:
    """The dash stays, since the removal of the preceding items may move it."""
    start, end = span
    if sequence.flow or not (dash := _DASH_PATTERN.match(data, start)):
        return start, end, text
    padding = b" " if dash[0] == b"-" else b""
    line_break = _make_line_break(data, start, get_column(data, dash.end()) + len(padding))
    return dash.end(), end, padding + text.replace(b"\n", line_break)


def remove_members(data: bytes, flow: bool, spans: Spans, removed_indices: Iterable[int]) -> Iterator[Splice]:
    """Yield sorted splices. At least one member must remain. Comment lines between the removed members stay."""
    for first, last in IndexSet(removed_indices).iter_runs():
        yield from (_remove_flow_members if flow else _remove_block_members)(data, spans, first, last)


def _remove_block_members(data: bytes, spans: Spans, first: int, last: int) -> Iterator[Splice]:
    start = spans[first][0]
    if not begins_line(data, start):
        # The line starts with the parent's dash, which moves to the next member.
        next_start = spans[last + 1][0]
        comments = data[find_line_end(data, spans[last][1]) : find_line_start(data, next_start)]
        line_start = find_line_start(data, start)
        if data.startswith(BOM, line_start):
            line_start += len(BOM)
        yield line_start, next_start, comments + data[line_start:start]
    elif last == len(spans) - 1 and data.find(b"\n", spans[last][1]) < 0:
        yield find_line_start(data, start) - len(detect_newline(data, start)), len(data), b""
    else:
        for start, end in map(spans.__getitem__, range(first, last + 1)):
            yield find_line_start(data, start), find_line_end(data, end), b""


def _remove_flow_members(data: bytes, spans: Spans, first: int, last: int) -> Iterator[Splice]:
    start, end = spans[first][0], spans[last][1]
    if first == 0:
        yield start, spans[last + 1][0], b""
        return
    previous_end = spans[first - 1][1]
    if b"#" not in data[previous_end:start] and (last == len(spans) - 1 or b"\n" in data[end : spans[last + 1][0]]):
        yield previous_end, end, b""
    elif last < len(spans) - 1:
        yield start, spans[last + 1][0], b""
    else:  # the comma before the comment stays, which YAML allows
        match = _TRAILING_COMMA_PATTERN.match(data, end)
        yield start, match.end() if match and match[1] else end, b""
