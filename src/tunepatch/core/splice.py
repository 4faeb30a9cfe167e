"""A splice replaces one span of a file. Edits change bytes only through splices."""

import heapq
import marshal
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import accumulate, chain, islice
from operator import add, itemgetter, sub

from tunepatch.core.text import get_line_number
from tunepatch.errors import TunepatchError

# Start, end and the new bytes. A plain tuple, since one run can make millions.
Splice = tuple[int, int, bytes]
Span = tuple[int, int]

_BATCH_SIZE = 4096
_MIN_COMPRESSED_COUNT = 256


class PackedSplices:
    """Sorted splices, serialised in batches. A renumbered row takes about 2 bytes, and 140 as a tuple."""

    def __init__(self, splices: Iterable[Splice]) -> None:
        iterator = iter(splices)
        self._batches = list(map(_pack_batch, iter(lambda: list(islice(iterator, _BATCH_SIZE)), [])))

    def __bool__(self) -> bool:
        return bool(self._batches)

    def __iter__(self) -> Iterator[Splice]:
        return chain.from_iterable(map(_unpack_batch, self._batches))


# These can be iterated repeatedly, and are false if empty.
Splices = list[Splice] | PackedSplices


def _pack_batch(splices: list[Splice]) -> bytes:
    if len(splices) < _MIN_COMPRESSED_COUNT:
        return marshal.dumps(splices)
    starts, ends, texts = zip(*splices, strict=True)
    # Distances and lengths repeat from row to row, so they compress far better than offsets.
    columns = list(map(sub, starts, (0, *starts))), list(map(sub, ends, starts)), texts
    return marshal.dumps(zlib.compress(marshal.dumps(columns, 2), 1))


def _unpack_batch(batch: bytes) -> Iterable[Splice]:
    if isinstance(content := marshal.loads(batch), list):
        return content
    distances, lengths, texts = marshal.loads(zlib.decompress(content))
    starts = list(accumulate(distances))
    return zip(starts, map(add, starts, lengths), texts, strict=True)


def normalize_splices(data: bytes, splices: Iterable[Splice], *sorted_runs: Iterable[Splice]) -> PackedSplices:
    """Return the `splices` and `sorted_runs` that change `data`, sorted. Insertions at one offset keep their order."""
    if sorted_runs or not isinstance(splices, PackedSplices):
        sorted_splices = heapq.merge(sorted(splices, key=itemgetter(0, 1)), *sorted_runs)
        splices = PackedSplices(_iter_effective_splices(data, sorted_splices))
    return splices


def _iter_effective_splices(data: bytes, splices: Iterable[Splice]) -> Iterator[Splice]:
    previous_end = 0
    for splice in splices:
        start, end, new = splice
        if end - start != len(new) or not data.startswith(new, start):
            if start < previous_end:
                message = "two changes overlap here; make them separate edits"
                raise TunepatchError(message, line=get_line_number(data, start))
            previous_end = end
            yield splice


def iter_chunks(data: bytes, splices: Iterable[Splice]) -> Iterator[bytes | memoryview]:
    """Yield the result of applying the sorted `splices`, without copying the unchanged spans."""
    view = memoryview(data)
    previous_end = 0
    for start, end, new in splices:
        yield view[previous_end:start]
        yield new
        previous_end = end
    yield view[previous_end:]


def apply_splices(data: bytes, splices: Iterable[Splice]) -> bytes:
    output = BytesIO()  # `bytes.join` would hold every chunk at once
    output.writelines(iter_chunks(data, splices))
    return output.getvalue()


def compose_splices(
    data: bytes, first: Iterable[Splice], second: Iterable[Splice], intermediate: bytes | None = None
) -> PackedSplices:
    """Return splices of `data` that are equivalent to applying `first` and then `second`.

    Both are iterated twice. `intermediate` is the result of `first`, if the caller already has it in memory.
    """
    result = apply_splices(apply_splices(data, first) if intermediate is None else intermediate, second)
    return normalize_splices(data, [], () if result == data else _iter_composed_splices(first, second, result))


def _iter_composed_splices(first: Iterable[Splice], second: Iterable[Splice], result: bytes) -> Iterator[Splice]:
    """Yield one splice for each group of splices that touch or overlap in the intermediate text."""

    # For each splice: its span in the intermediate text, and the growth that it causes in the first or second step.
    def iter_first_spans() -> Iterator[tuple[int, int, int, int]]:
        shift = 0
        for start, end, new in first:
            growth = len(new) - (end - start)
            yield start + shift, start + shift + len(new), growth, 0
            shift += growth

    second_spans = ((start, end, 0, len(new) - (end - start)) for start, end, new in second)
    first_shift = second_shift = old_start = new_start = 0
    group_end = -1
    for start, end, first_growth, second_growth in heapq.merge(iter_first_spans(), second_spans):
        if start > group_end:
            if group_end >= 0:
                yield old_start, group_end - first_shift, result[new_start : group_end + second_shift]
            old_start, new_start = start - first_shift, start + second_shift
        group_end = max(group_end, end)
        first_shift += first_growth
        second_shift += second_growth
    yield old_start, group_end - first_shift, result[new_start : group_end + second_shift]
