"""Splits a block mapping into chunks: runs of whole entries, which recur in many mappings where the mapping does not.

A chunk starts at a key, without its indentation. It ends with LF, or with `key: ` if that key's value is a name.
A name seldom recurs, so it is checked here and belongs to no chunk.

The boundaries affect only the speed: the caller validates each chunk, and rejects one that is not a run of entries.
"""

import re
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple
from zlib import crc32

from tunepatch.core.splice import Span
from tunepatch.yaml_cst.memo import BoundedTable

# A WORD that resolves to a string: a long one, or an identifier such as 0u4Xk92bQz.
_NAME = rb"(?:[A-Za-z][0-9A-Za-z_.+=/-]{39,}+|[0-9][g-w][0-9A-Za-z]{6,}+)"
_NAME_ENTRY = re.compile(rb"(\w++: )%s\r?" % _NAME)
# Longer chunks recur less often, and shorter ones need more lookups.
_MIN_ENTRY_COUNT = 16
_BOUNDARY_KEY_INTERVAL = 4  # on average, one key in so many can end a chunk
_MAX_SHORT_ENTRY_LINES = 8
_SIZE_MARGIN = 32
_MAX_RECENT_PATTERNS = 32


class _Boundary(NamedTuple):
    marker: bytes  # the key, with its colon, of the line that ends a chunk
    has_name: bool


class ChunkSplitter:
    """For mappings whose keys are at `column`."""

    def __init__(self, column: int) -> None:
        self._column = column
        self._entry_separator = re.compile(rb"""\n%s(?=[\w"'])""" % (b" " * column))
        self._max_sizes: BoundedTable[tuple[_Boundary, ...], list[int]] = BoundedTable()
        self._recent_patterns: list[re.Pattern[bytes]] = []

    def match_chunks(self, data: bytes, start: int) -> re.Match[bytes] | None:
        """Match the mapping at `start` through its last LF, if it has the boundaries of a recent one.

        The groups are its chunks. This skips most bytes, so it is several times faster than any search for the end.
        """
        patterns = self._recent_patterns
        for pattern in patterns:
            if match := pattern.match(data, start):
                if pattern is not patterns[0]:
                    self._move_pattern_to_front(pattern)
                return match
        return None

    def find_chunks(self, data: bytes, start: int, end: int) -> list[Span]:
        """Return the chunks of the mapping from `start` to the LF at `end`, and record them for `match_chunks`."""
        boundaries, spans = zip(*self._iter_chunks(data[start:end], start), strict=True)
        sizes = [chunk_end - chunk_start for chunk_start, chunk_end in spans]
        known_sizes = self._max_sizes.get(boundaries)
        max_sizes = [
            max_size if size <= max_size else size + _SIZE_MARGIN
            for size, max_size in zip(sizes, known_sizes or repeat(0), strict=False)
        ]
        self._max_sizes.store_value(boundaries, max_sizes, end - start)
        if known_sizes:  # a pattern takes too long to compile for a single use
            self._move_pattern_to_front(self._compile_mapping_pattern(boundaries, max_sizes))
        return list(spans)

    def _iter_chunks(self, text: bytes, start: int) -> Iterator[tuple[_Boundary, Span]]:
        """Boundaries depend on keys and not on offsets, so that mappings with different values have the same ones."""
        entries, entry_start, entry_count = self._entry_separator.split(text), start, 0
        is_long = [entry.count(b"\n") >= _MAX_SHORT_ENTRY_LINES for entry in entries]
        for index, entry in enumerate(entries[:-1]):
            end, entry_count = entry_start + len(entry) + 1, entry_count + 1
            if name_entry := _NAME_ENTRY.fullmatch(entry):
                yield _Boundary(name_entry[1], True), (start, entry_start + name_entry.end(1))
                start, entry_count = end + self._column, 0
            elif (
                is_long[index]
                or is_long[index + 1]
                or (entry_count >= _MIN_ENTRY_COUNT and crc32(_get_marker(entry)) % _BOUNDARY_KEY_INTERVAL == 0)
            ) and (marker := _get_marker(entry.rpartition(b"\n")[2])):
                yield _Boundary(marker, False), (start, end)
                start, entry_count = end + self._column, 0
            entry_start = end + self._column
        yield _Boundary(_get_marker(entries[-1]), False), (start, entry_start + len(entries[-1]) + 1)

    def _compile_mapping_pattern(self, boundaries: tuple[_Boundary, ...], sizes: list[int]) -> re.Pattern[bytes]:
        """`.{0,size}` skips in constant time, and the marker is then searched backwards."""
        indent, parts = b" " * self._column, []
        for index, ((marker, has_name), size) in enumerate(zip(boundaries, sizes, strict=True)):
            chunk = rb"(?>.{0,%d}%s)" % (size, re.escape(marker))
            if has_name:
                parts.append(rb"(%s)%s\r?+\n" % (chunk, _NAME))
            elif index < len(boundaries) - 1:
                parts.append(rb"(%s[^\n]*+\n)" % chunk)
            else:  # through the last line that is indented, blank or a comment
                parts.append(rb"(%s[^\n]*+\n(?>(?:%s| *+(?=[#\r\n]))[^\n]*+\n)*+)" % (chunk, indent))
        return re.compile(indent.join(parts) + rb"""(?= {0,%d}+[\w"'-]|\Z)""" % (self._column - 1), re.DOTALL)

    def _move_pattern_to_front(self, pattern: re.Pattern[bytes]) -> None:
        others = [other for other in self._recent_patterns if other is not pattern]
        self._recent_patterns = [pattern, *others][:_MAX_RECENT_PATTERNS]


def _get_marker(line: bytes) -> bytes:
    return line[: line.find(b":") + 1].lstrip(b" ")
