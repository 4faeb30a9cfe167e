"""Collections that were validated by the parser, and build their child nodes only on demand.

A child node that has been returned is retained, so its identity is stable. `to_python` and `get_value` retain nothing.
"""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import cast

from tunepatch.core.splice import Span
from tunepatch.yaml_cst.nodes import Entry, Mapping, Node, PairRun, ParsedItem, Scalar, SegmentedSequence, Sequence
from tunepatch.yaml_cst.scalars import resolve_scalar

# Parses the sequence item whose dash, or first byte in flow style, is at the given offset.
ItemLoader = Callable[[int], Node]
_PAIR = rb"- - \[([^\]]*+)\][^\[]*+\[([^\]]*+)\]"


class FlatSequence(Sequence):
    """A flow sequence of words."""

    flow = True

    def __init__(self, data: bytes, start: int, end: int) -> None:
        self.start, self.end = start, end
        self._data, self._content_start = data, start + 1  # an anchor moves `start`

    @cached_property
    def items(self) -> list[Node]:  # type: ignore[override]
        words = re.compile(rb"[^\s,]+").finditer(self._data, self._content_start, self.end - 1)
        return [make_plain_scalar(*word.span(), word[0].decode()) for word in words]

    @cached_property
    def dashes(self) -> list[int]:  # type: ignore[override]
        return [item.start for item in self.items]

    def to_python(self) -> list[object]:
        return _resolve_words(self._data[self._content_start : self.end - 1])


class FlatBlockSequence(Sequence):
    """A block sequence of words, each on one line after a dash and one space."""

    flow = False

    def __init__(self, data: bytes, start: int, end: int) -> None:
        self.start, self.end = start, end
        self._data, self._content_start = data, start  # an anchor moves `start`

    @cached_property
    def items(self) -> list[Node]:  # type: ignore[override]
        lines = re.compile(rb"- (\S+)").finditer(self._data, self._content_start, self.end)
        return [make_plain_scalar(*line.span(1), line[1].decode()) for line in lines]

    @cached_property
    def dashes(self) -> list[int]:  # type: ignore[override]
        return [item.start - len(b"- ") for item in self.items]

    def to_python(self) -> list[object]:
        return list(map(resolve_scalar, self._data[self._content_start : self.end].decode().split()[1::2]))


class DeferredSequence(Sequence):
    """A sequence item that is parsed again when its content is needed."""

    def __init__(self, start: int, end: int, flow: bool, load_item: ItemLoader, item_start: int) -> None:
        self.start, self.end, self.flow = start, end, flow
        self._load_item, self._item_start = load_item, item_start

    def load_transient(self) -> Sequence:
        return cast(Sequence, self._load_item(self._item_start))

    @cached_property
    def items(self) -> list[Node]:  # type: ignore[override]
        return self.load_transient().items

    @cached_property
    def dashes(self) -> list[int]:  # type: ignore[override]
        return self.load_transient().dashes

    def to_python(self) -> list[object]:
        return self.load_transient().to_python()


class DeferredMapping(Mapping):
    """A sequence item or a one-line flow mapping that is parsed again when its content is needed."""

    def __init__(self, start: int, end: int, flow: bool, load_item: ItemLoader, item_start: int) -> None:
        self.start, self.end, self.flow = start, end, flow
        self._load_item, self._item_start = load_item, item_start
        self._entries_by_start: dict[int, Entry] = {}

    def load_transient(self) -> Mapping:
        return cast(Mapping, self._load_item(self._item_start))

    def _store_entry(self, entry: Entry) -> Entry:
        return self._entries_by_start.setdefault(entry.start, entry)

    @cached_property
    def entries(self) -> list[Entry]:  # type: ignore[override]
        return list(map(self._store_entry, self.load_transient().entries))

    def get_entry(self, key: Hashable) -> Entry | None:
        entry = self.load_transient().get_entry(key)
        return entry and self._store_entry(entry)

    def get_merged_entries(self) -> dict[Hashable, Entry]:
        return self.load_transient().get_merged_entries()

    def get_value(self, key: Hashable) -> object:
        return self.load_transient().get_value(key)

    def get_own_keys(self) -> tuple[Hashable, ...]:
        return self.load_transient().get_own_keys()

    def to_python(self) -> dict[Hashable, object]:
        return self.load_transient().to_python()


class PairSequence(SegmentedSequence):
    """A block sequence that contains at least one PairRun."""

    def __init__(self, data: bytes, column: int, segments: list[PairRun | ParsedItem], load_item: ItemLoader) -> None:
        self.start, self.end, self.column, self.segments = segments[0].start, segments[-1].end, column, segments
        self._data, self._load_item = data, load_item

    def _iter_members(self) -> Iterator[ParsedItem | re.Match[bytes]]:
        for segment in self.segments:
            if isinstance(segment, ParsedItem):
                yield segment
            else:
                yield from re.compile(_PAIR).finditer(self._data, segment.start, segment.end)

    @cached_property
    def items(self) -> list[Node]:  # type: ignore[override]
        return [
            member.node
            if isinstance(member, ParsedItem)
            else DeferredSequence(member.start() + len(b"- "), member.end(), False, self._load_item, member.start())
            for member in self._iter_members()
        ]

    @cached_property
    def dashes(self) -> list[int]:  # type: ignore[override]
        return [start for start, _ in self.get_member_spans()]

    def get_member_spans(self) -> list[Span]:
        return [
            (member.start, member.end) if isinstance(member, ParsedItem) else member.span()
            for member in self._iter_members()
        ]

    def to_python(self) -> list[object]:
        return [
            member.node.to_python() if isinstance(member, ParsedItem) else list(map(_resolve_words, member.groups()))
            for member in self._iter_members()
        ]


def make_plain_scalar(start: int, end: int, text: str) -> Scalar:
    return Scalar(start, end, text, resolve_scalar(text))


def _resolve_words(text: bytes) -> list[object]:
    return list(map(resolve_scalar, text.decode().replace(",", " ").split()))
