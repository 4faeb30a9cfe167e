"""Collections for millions of indices or spans, at a few bytes each."""

import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count
from typing import Protocol

from tunepatch.core.splice import Span


class IndexSet:
    """A set of nonnegative indices, at one byte for each index up to the largest. Iteration is ascending."""

    def __init__(self, indices: Iterable[int] = ()) -> None:
        self._flags = bytearray()
        self.update(indices)

    def add(self, index: int) -> None:
        if index >= len(self._flags):
            self._flags += bytes(index + 1)
        self._flags[index] = 1

    def update(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.add(index)

    def iter_runs(self) -> Iterator[tuple[int, int]]:
        """Yield the first and last index of each run of consecutive indices."""
        return ((match.start(), match.end() - 1) for match in re.finditer(rb"\x01+", self._flags))

    def __contains__(self, index: object) -> bool:
        return type(index) is int and 0 <= index < len(self._flags) and self._flags[index] == 1

    def __iter__(self) -> Iterator[int]:
        return compress(count(), self._flags)

    def __len__(self) -> int:
        return self._flags.count(1)


class Spans(Protocol):
    """A list of spans, or a SpanArray."""

    def __getitem__(self, index: int, /) -> Span: ...

    def __len__(self) -> int: ...


class SpanArray:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._offsets = array("q", chain.from_iterable(spans))

    def __getitem__(self, index: int) -> Span:
        return self._offsets[2 * index], self._offsets[2 * index + 1]

    def __len__(self) -> int:
        return len(self._offsets) // 2
