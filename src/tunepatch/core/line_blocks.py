"""Conversion of byte splices to blocks of whole changed lines, positioned as GNU diff positions them."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from tunepatch.core.line_matching import iter_line_differences
from tunepatch.core.splice import Splice
from tunepatch.core.text import find_line_end, find_line_start

# Adjacent replacements of at least this many bytes, such as whole solutions, are compared separately.
_MIN_SEPARATE_SIZE = 512


def compute_line_blocks(data: bytes, splices: Iterable[Splice]) -> list[Splice]:
    return list(iter_line_blocks(data, splices))


def iter_line_blocks(data: bytes, splices: Iterable[Splice]) -> Iterator[Splice]:
    """Yield equivalent splices that replace whole lines, with an unchanged line between any two."""
    return _join_adjacent_blocks(_slide_blocks(data, _join_adjacent_blocks(_iter_differences(data, splices))))


def _iter_differences(data: bytes, splices: Iterable[Splice]) -> Iterator[Splice]:
    previous_end = -1
    for block in _expand_to_lines(data, splices):
        start, end, new = block
        if 0 <= new.find(b"\n") == len(new) - 1 and data.find(b"\n", start, end) == end - 1 and start != previous_end:
            if new != data[start:end]:
                yield block
        else:
            yield from iter_line_differences(data, start, end, new)
        previous_end = end


def _expand_to_lines(data: bytes, splices: Iterable[Splice]) -> Iterator[Splice]:
    """Extend each splice to line boundaries, and merge those on the same or adjacent lines."""
    find, rfind, size = data.find, data.rfind, len(data)
    text: bytes | bytearray = b""  # of the current block, up to `offset`
    block_start, block_end, offset = 0, -1, 0
    was_large = False
    for start, end, new in splices:
        line_start = rfind(b"\n", offset and offset - 1, start) + 1  # 0 if the previous splice ends on this line
        is_large = end - start >= _MIN_SEPARATE_SIZE and len(new) >= _MIN_SEPARATE_SIZE
        if is_large and was_large and (line_start > offset or (line_start == offset and text.endswith(b"\n"))):
            text_end: int | None = min(block_end, line_start)
        else:
            text_end = block_end if line_start > block_end else None
        if text_end is None:
            text = _append_bytes(text, data[offset:start] + new)
        else:
            if block_end >= 0:
                text = b"".join((text, data[offset:text_end]))
                yield block_start, text_end, text
            block_start, text = line_start, data[line_start:start] + new
        offset, was_large = end, is_large
        if end >= block_end:
            block_end = find(b"\n", end) + 1 or size
    if block_end >= 0:
        text = b"".join((text, data[offset:block_end]))
        yield block_start, block_end, text


def _append_bytes(text: bytes | bytearray, suffix: bytes) -> bytearray:
    """Append in amortised linear time. Most blocks have one part, so they are never converted to a bytearray."""
    buffer = text if isinstance(text, bytearray) else bytearray(text)
    buffer += suffix
    return buffer


def _join_adjacent_blocks(blocks: Iterator[Splice]) -> Iterator[Splice]:
    if (pending := next(blocks, None)) is None:
        return
    text: bytearray | None = None  # of `pending`, once another block has joined it
    for block in blocks:
        if block[0] == pending[1]:
            text = _append_bytes(text or pending[2], block[2])
            pending = pending[0], block[1], b""
        else:
            yield pending if text is None else (pending[0], pending[1], bytes(text))
            pending, text = block, None
    yield pending if text is None else (pending[0], pending[1], bytes(text))


def _slide_blocks(data: bytes, blocks: Iterable[Splice]) -> Iterator[Splice]:
    """Move each pure insertion or deletion across equal lines: up if it then joins the previous block, else down."""
    previous_end = -1
    for block, next_block in pairwise(chain(blocks, [(len(data), len(data), b"")])):
        start, end, new = block
        if (start == end or not new) and start != previous_end:
            highest_block = _slide_block_up(data, block, max(previous_end, 0))
            block = highest_block if highest_block[0] == previous_end else _slide_block_down(data, block, next_block[0])
        previous_end = block[1]
        yield block


def _slide_block_up(data: bytes, block: Splice, limit: int) -> Splice:
    start, end, new = block
    while start > limit:
        line = data[find_line_start(data, start - 1) : start]
        if line != (new[find_line_start(new, len(new) - 1) :] if new else data[find_line_start(data, end - 1) : end]):
            break
        start, end, new = start - len(line), end - len(line), new and line + new[: -len(line)]
    return start, end, new


def _slide_block_down(data: bytes, block: Splice, limit: int) -> Splice:
    start, end, new = block
    while end < limit:
        line = data[end : find_line_end(data, end)]
        if not line.endswith(b"\n") or not (new.startswith(line) if new else data.startswith(line, start)):
            break
        start, end, new = start + len(line), end + len(line), new and new[len(line) :] + line
    return start, end, new
