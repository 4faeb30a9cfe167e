"""The size table: rows of `[size, [solution index, speed]]`. Regular rows are read in bulk, without nodes."""

import re
from collections.abc import Container, Iterator
from functools import cache, cached_property
from itertools import chain, islice, starmap
from typing import NamedTuple

from tunepatch.core.compact_collections import SpanArray
from tunepatch.core.splice import Span
from tunepatch.core.text import get_line_number
from tunepatch.errors import TunepatchError
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import Node, PairRun, SegmentedSequence, Sequence, get_items
from tunepatch.yaml_cst.scalars import resolve_scalar

# A solution index, which is an integer in a valid file, and its span. A plain tuple, since a tree has millions.
Reference = tuple[object, int, int]
# The numbers of a size that the index order uses.
SizeKey = tuple[int, ...]

# These match only inside a PairRun, whose form the parser has verified.
_ROW_PATTERN = re.compile(rb"\[([^\]]*+)\][^\[]*+\[([0-9]++), ([^\]]*+)\]")
_INDEX_PATTERN = re.compile(rb"\]\r?\n *+- \[([0-9]++)")
_ITEM_PATTERN = re.compile(rb"-[^\]]*+\][^\]]*+\]")
_MAX_KEY_LENGTH = 1000
_WINDOW_SIZE = 1 << 20  # limits the temporary lists of `findall`


class Row(NamedTuple):
    size: tuple[int, ...]  # with any trailing leading dimensions
    solution_index: int  # not checked against the number of solutions
    speed: object  # a number, unless the file spells it in a way that YAML reads as a string

    @property
    def numeric_speed(self) -> float:
        """The speed, or 0 if it is no number. YAML reads 1e5 as a string."""
        try:
            return float(str(self.speed))
        except ValueError:
            return 0.0


def make_reference(node: Node) -> Reference:
    return node.to_python(), node.start, node.end


class SizeTable:
    """Rows are addressed by their row index. `node` is None if the file has no list of rows."""

    def __init__(self, data: bytes, node: Sequence | None, key_length: int) -> None:
        self.data, self.node = data, node
        self.key_length = min(max(key_length, 0), _MAX_KEY_LENGTH)  # 0 if the file has no index order
        self._segments: list[PairRun | Node] = []
        if isinstance(node, SegmentedSequence):
            self._segments = [item if isinstance(item, PairRun) else item.node for item in node.segments]
        elif node:
            self._segments = list(node.items)

    @cached_property
    def row_count(self) -> int:
        return sum(map(self._count_rows, self._segments))

    def _count_rows(self, segment: PairRun | Node) -> int:
        return (self.data.count(b"\n", *segment) + 1) // 2 if isinstance(segment, PairRun) else 1

    @property
    def text(self) -> bytes:
        return self.data[self.node.start : self.node.end] if self.node else b""

    def get_size_key(self, size: tuple[int, ...]) -> SizeKey:
        return size[: self.key_length] if self.key_length else size

    def iter_rows(self) -> Iterator[Row]:
        """Yield each row. A malformed row raises TunepatchError."""
        return starmap(_parse_row, self.iter_row_texts())

    def iter_row_texts(self) -> Iterator[tuple[bytes, bytes, bytes]]:
        """Like `iter_rows` and several times faster, with each field as canonical text, such as b"64, 64, 1, 8"."""
        for segment in self._segments:
            if isinstance(segment, PairRun):
                yield from map(re.Match.groups, _ROW_PATTERN.finditer(self.data, *segment))
            else:
                yield self._format_parsed_row(segment)

    def get_key_text(self, size_text: bytes) -> bytes:
        """Like `get_size_key`, for a size from `iter_row_texts`."""
        if not 0 < self.key_length <= size_text.count(b","):
            return size_text
        return b",".join(size_text.split(b",")[: self.key_length])

    def iter_key_texts(self) -> Iterator[bytes]:
        """Yield `get_key_text` of each row, in a third of the time of `iter_row_texts`."""
        repetitions = b"{0,%d}+" % (self.key_length - 1) if self.key_length else b"*+"
        pattern = re.compile(rb"- - \[([^,\]]*+(?>,[^,\]]*+)%s)" % repetitions)
        return chain.from_iterable(
            self._find_in_run(pattern, segment)
            if isinstance(segment, PairRun)
            else [self.get_key_text(self._format_parsed_row(segment)[0])]
            for segment in self._segments
        )

    def _find_in_run(self, pattern: re.Pattern[bytes], run: PairRun) -> Iterator[bytes]:
        def iter_windows(start: int) -> Iterator[list[bytes]]:
            while start < run.end:
                end = self.data.find(b"- - [", start + _WINDOW_SIZE, run.end)
                yield pattern.findall(self.data, start, start := run.end if end < 0 else end)

        return chain.from_iterable(iter_windows(run.start))

    def group_rows(self, key_texts: Container[bytes] | None = None) -> dict[bytes, dict[int, Row]]:
        """Return the rows of each size key by their row indices, for all keys or only for `key_texts`."""
        groups: dict[bytes, dict[int, Row]] = {}
        for row_index, texts in enumerate(self.iter_row_texts()):
            key_text = self.get_key_text(texts[0])
            if key_texts is None or key_text in key_texts:
                groups.setdefault(key_text, {})[row_index] = _parse_row(*texts)
        return groups

    def _format_parsed_row(self, node: Node) -> tuple[bytes, bytes, bytes]:
        match node.to_python():
            case [[*size], [solution_index, speed, *_]] if {*map(type, size), type(solution_index)} == {int}:
                speed_text = speed if isinstance(speed, str) else emit_flow(speed)
                return ", ".join(map(str, size)).encode(), str(solution_index).encode(), speed_text.encode()
        message = "the row is not of the form [[M, N, batch, K], [solution index, speed]]"
        raise TunepatchError(message, line=get_line_number(self.data, node.start), hint="correct or remove it")

    @cached_property
    def solution_indices(self) -> list[object]:
        """The solution index of each row."""
        indices: list[object] = []
        parse_index = cache(int)  # so that equal indices share one object
        for segment in self._segments:
            if isinstance(segment, PairRun):
                indices += map(parse_index, self._find_in_run(_INDEX_PATTERN, segment))
            else:
                indices.append(_get_index_node(segment).to_python())
        return indices

    def iter_references(self) -> Iterator[Reference]:
        """Yield the solution index of each row, with its span."""
        for segment in self._segments:
            if isinstance(segment, PairRun):
                for match in _INDEX_PATTERN.finditer(self.data, *segment):
                    yield int(match[1]), match.start(1), match.end()
            else:
                yield make_reference(_get_index_node(segment))

    @cached_property
    def row_spans(self) -> SpanArray:
        if not isinstance(self.node, SegmentedSequence):
            return SpanArray(self.node.get_member_spans() if self.node else [])
        segment_spans = (
            map(re.Match.span, _ITEM_PATTERN.finditer(self.data, *segment))
            if isinstance(segment, PairRun)
            else [(segment.start, segment.end)]
            for segment in self.node.segments
        )
        return SpanArray(chain.from_iterable(segment_spans))

    def locate_row(self, row_index: int) -> tuple[Row, int]:
        """Return the row at `row_index`, and an offset on the line where it starts."""
        for segment in self._segments:
            if not isinstance(segment, PairRun):
                if row_index == 0:
                    return _parse_row(*self._format_parsed_row(segment)), segment.start
            elif match := next(islice(_ROW_PATTERN.finditer(self.data, *segment), row_index, None), None):
                return _parse_row(*match.groups()), match.start()
            row_index -= self._count_rows(segment)
        raise IndexError("row_index is out of range")

    def locate_speed(self, index_end: int) -> Span:
        """Return the span of the speed in the row whose solution index ends at the offset `index_end`."""
        if span := self._parsed_speed_spans.get(index_end):
            return span
        return index_end + len(b", "), self.data.index(b"]", index_end)

    @cached_property
    def _parsed_speed_spans(self) -> dict[int, Span]:
        rows = (get_items(segment.load_transient()) for segment in self._segments if isinstance(segment, Node))
        pairs = (get_items(cells[1]) for cells in rows if len(cells) > 1)
        return {pair[0].end: (pair[1].start, pair[1].end) for pair in pairs if len(pair) > 1}

    def validate_rows(self) -> None:
        """Raise TunepatchError for a malformed row. The parser has already verified the rows of a PairRun."""
        for segment in self._segments:
            if not isinstance(segment, PairRun):
                self._format_parsed_row(segment)

    def find_malformed_rows(self) -> list[int]:
        """Return the offset of each row that is not a list of integers and a pair."""
        return [row.start for row in self._segments if isinstance(row, Node) and not _is_row(row.to_python())]

    def find_short_rows(self) -> list[int]:
        """Return the offset of each row whose size has fewer than `key_length` numbers."""
        pattern = re.compile(rb"- - \[(?!(?>[^,\]]*+,){%d})" % max(self.key_length - 1, 0))
        offsets: list[int] = []
        for segment in self._segments:
            if isinstance(segment, PairRun):
                offsets += (match.start() for match in pattern.finditer(self.data, *segment))
            elif (cells := get_items(segment.load_transient())) and len(get_items(cells[0])) < self.key_length:
                offsets.append(segment.start)
        return offsets


def _parse_row(size_text: bytes, index_text: bytes, speed_text: bytes) -> Row:
    size = tuple(map(int, size_text.split(b","))) if size_text else ()
    return Row(size, int(index_text), resolve_scalar(speed_text.decode()))


def _get_index_node(row: Node) -> Node:
    """Return the node of the row's solution index, or the row itself if it has none."""
    cells = get_items(row.load_transient())
    return next(iter(get_items(cells[1])), row) if len(cells) > 1 else row


def _is_row(value: object) -> bool:
    match value:
        case [[*size], [_, _, *_]]:
            return all(type(number) is int for number in size)
    return False
