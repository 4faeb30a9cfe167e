"""The lines that differ between a span of a file and its replacement, in linear time and bounded memory."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, compress
from operator import ne

from tunepatch.core.splice import Splice
from tunepatch.core.text import find_line_end, find_line_start, skip_lines, split_lines

# The result is minimal for spans of up to this many lines. Longer ones are compared one window at a time.
WINDOW_LINE_COUNT = 4096
_MAX_COMPARISON_SIZE = 1 << 16

_Difference = tuple[int, int, int, int]  # the start and end index in the old lines, then in the new lines


def iter_line_differences(data: bytes, start: int, end: int, new: bytes) -> Iterator[Splice]:
    """Yield splices of whole lines that together replace `data[start:end]` with `new`."""
    suffix_size = _get_common_suffix_size(data, start, end, new)
    end, new_start, new_end = end - suffix_size, 0, len(new) - suffix_size
    while start < end and new_start < new_end:
        old_limit = _find_window_end(data, start, end)
        new_limit = _find_window_end(new, new_start, new_end)
        old_window, new_window = data[start:old_limit], new[new_start:new_limit]
        if old_window == new_window:
            start, new_start = old_limit, new_limit
            continue
        old_lines, new_lines = split_lines(old_window), split_lines(new_window)
        if (old_limit, new_limit) != (end, new_end):
            old_count, new_count = _find_window_cut(old_lines, new_lines)
            del old_lines[old_count:], new_lines[new_count:]
        offsets = list(accumulate(map(len, old_lines), initial=start))
        for old_first, old_last, new_first, new_last in _compare_lines(old_lines, new_lines):
            yield offsets[old_first], offsets[old_last], b"".join(new_lines[new_first:new_last])
        start, new_start = offsets[-1], new_start + sum(map(len, new_lines))
    if start < end or new_start < new_end:
        yield start, end, new[new_start:new_end]


def _get_common_suffix_size(data: bytes, start: int, end: int, new: bytes) -> int:
    """Return the size in bytes of the whole lines with which both `data[start:end]` and `new` end."""
    if not data.endswith(new[find_line_start(new, len(new) - 1) :], start, end):
        return 0
    limit = min(end - start, len(new))
    size, step = 0, min(limit, _MAX_COMPARISON_SIZE)
    while step:
        if size + step <= limit and data.endswith(new[len(new) - size - step : len(new) - size], start, end - size):
            size += step
        else:
            step //= 2
    is_old_aligned = end - size == start or data[end - size - 1] == 10
    is_new_aligned = size == len(new) or new[-size - 1] == 10
    return size if is_old_aligned and is_new_aligned else len(new) - find_line_end(new, len(new) - size)


def _find_window_end(data: bytes, start: int, end: int) -> int:
    if end - start < 16 * WINDOW_LINE_COUNT and data.count(b"\n", start, end) <= WINDOW_LINE_COUNT:
        return end
    return min(end, find_line_end(data, skip_lines(data, start, WINDOW_LINE_COUNT - 1)))


def _find_window_cut(old_lines: list[bytes], new_lines: list[bytes]) -> tuple[int, int]:
    """Return how many lines of each window to compare now: up to a line that occurs once in both, if any does."""
    old_counts, new_counts = Counter(old_lines), Counter(new_lines)
    new_indices = {line: index for index, line in enumerate(new_lines)}
    anchors = [
        (index + 1, new_indices[line] + 1)
        for index, line in enumerate(old_lines)
        if old_counts[line] == 1 == new_counts.get(line)
    ]
    if not anchors:
        return len(old_lines), len(new_lines)
    # A long line, such as a name, identifies its surroundings better than a short one, such as an index.
    late_anchors = [anchor for anchor in anchors if max(anchor) > WINDOW_LINE_COUNT // 2]
    return max(late_anchors, key=lambda anchor: len(old_lines[anchor[0] - 1]), default=anchors[-1])


def _compare_lines(old_lines: list[bytes], new_lines: list[bytes]) -> list[_Difference]:
    """Return a minimal list of differences, in order."""
    if len(old_lines) == len(new_lines):
        indices = list(compress(range(len(old_lines)), map(ne, old_lines, new_lines)))
        # If none of these old lines can be matched elsewhere, pairing lines by index is minimal.
        if {old_lines[index] for index in indices}.isdisjoint(new_lines):
            return [(index, index + 1, index, index + 1) for index in indices]
    rows = _compute_lcs_rows(old_lines, new_lines)
    differences = []
    old_size, new_size = len(old_lines), len(new_lines)
    old_start = new_start = old_index = new_index = 0
    while old_index < old_size and new_index < new_size:
        if old_lines[old_index] == new_lines[new_index]:
            if old_start < old_index or new_start < new_index:
                differences.append((old_start, old_index, new_start, new_index))
            old_start = old_index = old_index + 1
            new_start = new_index = new_index + 1
        elif rows[new_size - new_index] >> (old_size - 1 - old_index) & 1:
            old_index += 1
        else:
            new_index += 1
    if old_start < old_size or new_start < new_size:
        differences.append((old_start, old_size, new_start, new_size))
    return differences


def _compute_lcs_rows(old_lines: list[bytes], new_lines: list[bytes]) -> list[int]:
    """Return the table of longest common subsequences, computed bit-parallel (Crochemore et al., 2001).

    Row `n` is for the last `n` new lines. Its bit `k` is set if dropping the first of the last `k + 1` old lines does
    not shorten their longest common subsequence.
    """
    masks: dict[bytes, int] = {}
    for bit_index, line in enumerate(reversed(old_lines)):
        masks[line] = masks.get(line, 0) | 1 << bit_index
    rows = [row := (1 << len(old_lines)) - 1]
    for line in reversed(new_lines):
        matches = row & masks.get(line, 0)
        rows.append(row := (row + matches) | (row - matches))
    return rows
