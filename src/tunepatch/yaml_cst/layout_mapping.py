"""A block mapping that the layout cache has validated."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import filterfalse

from tunepatch.yaml_cst.chunks import Chunk
from tunepatch.yaml_cst.layout_cache import Layout, LayoutMatch
from tunepatch.yaml_cst.nodes import ABSENT, Entry, Mapping


class LayoutMapping(Mapping):
    """Each entry is located and parsed on demand. `lines_end` is the offset after the last LF."""

    flow = False
    layout: Layout

    def __init__(self, data: bytes, match: LayoutMatch, parse_entry: Callable[[int, int], Entry]) -> None:
        self.layout, self._chunks, self._get_span = match
        self.start, self.lines_end = self._get_span(0)
        self._data, self._parse_entry = data, parse_entry
        self._parsed_entries: dict[Hashable, Entry] = {}
        if self.layout.suffix_length is not None:
            self.end = self.lines_end - 1 - self.layout.suffix_length

    @cached_property
    def end(self) -> int:  # type: ignore[override]
        return self._load_entry(self.layout.keys[-1]).value.end

    def _find_key(self, key: Hashable) -> int:
        layout = self.layout
        index = layout.chunk_indices[key]
        shape, (start, _) = layout.shapes[index], self._get_span(index + 1)
        return start if key == shape.keys[0] else self._data.index(shape.key_prefixes[key], start) + 1 + layout.column

    def _load_entry(self, key: Hashable) -> Entry:
        if (entry := self._parsed_entries.get(key)) is None:
            entry = self._parsed_entries[key] = self._parse_entry(self._find_key(key), self.layout.column)
        return entry

    @cached_property
    def entries(self) -> list[Entry]:  # type: ignore[override]
        return list(map(self._load_entry, self.layout.keys))

    def get_entry(self, key: Hashable) -> Entry | None:
        return self._load_entry(key) if key in self.layout.chunk_indices else None

    def get_merged_entries(self) -> dict[Hashable, Entry]:
        return {}

    def get_own_keys(self) -> tuple[Hashable, ...]:
        return self.layout.keys

    def get_value(self, key: Hashable) -> object:
        layout = self.layout
        if (index := layout.chunk_indices.get(key)) is None:
            return ABSENT
        if key not in layout.external_keys:
            chunk = self._chunks[index]
            return (chunk.values or layout.table.read_values(chunk))[key]
        if key in layout.linked_keys:
            return self._load_entry(key).value.to_python()
        _, name_start = self._get_span(index + 1)
        return self._data[name_start : self._data.index(b"\n", name_start)].decode().removesuffix("\r")

    def compute_checksum(self, ignored_keys: frozenset[Hashable]) -> int:
        """Return the sum of `hash_number` over the entries other than `ignored_keys`, without loading them."""
        checksum, compute = 0, self.layout.table.compute_checksum
        for chunk in self._chunks:
            checksum += chunk.checksum if chunk.checksum_exclusions is ignored_keys else compute(chunk, ignored_keys)
        return checksum

    def to_python(self) -> dict[Hashable, object]:
        return self._read_chunks(self._chunks, self.layout.external_keys)

    def read_differing_values(
        self, other: "LayoutMapping", ignored_keys: frozenset[Hashable]
    ) -> tuple[dict[Hashable, object], dict[Hashable, object]]:
        """Return `to_python` of both, without most of their equal entries. Values of `ignored_keys` can be wrong."""
        shared_chunks = set(self._chunks).intersection(other._chunks)
        for key in (external_keys := self.layout.external_keys - ignored_keys):
            shared_chunks.discard(self._chunks[self.layout.chunk_indices[key]])
        return (
            self._read_chunks(filterfalse(shared_chunks.__contains__, self._chunks), external_keys),
            other._read_chunks(
                filterfalse(shared_chunks.__contains__, other._chunks), other.layout.external_keys - ignored_keys
            ),
        )

    def _read_chunks(self, chunks: Iterable[Chunk], external_keys: Iterable[Hashable]) -> dict[Hashable, object]:
        values: dict[Hashable, object] = {}
        for chunk in chunks:
            values |= chunk.values or self.layout.table.read_values(chunk)
        for key in external_keys:
            values[key] = self.get_value(key)
        return values
