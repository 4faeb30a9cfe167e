"""Validates long block mappings without parsing them: a tree repeats a few layouts thousands of times."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import NamedTuple, cast

from tunepatch.core.splice import Span
from tunepatch.yaml_cst.chunk_splitter import ChunkSplitter
from tunepatch.yaml_cst.chunks import Chunk, ChunkShape, ChunkTable, EntryParser
from tunepatch.yaml_cst.memo import POINTER_SIZE, Memo
from tunepatch.yaml_cst.outline import Outline

LAYOUT_SIZES = range(200, 100_000)
_Keys = tuple[Hashable, ...]


class _KeyIndex(NamedTuple):
    """Shared by the layouts that differ only in types."""

    keys: _Keys
    key_set: frozenset[Hashable]
    chunk_indices: dict[Hashable, int]


class Layout:
    """What all block mappings with the same chunk shapes have in common. No key is repeated, and none is `<<`."""

    def __init__(self, cache: "LayoutCache", shapes: tuple[ChunkShape, ...], key_index: _KeyIndex) -> None:
        self.column, self.table, self.shapes = cache.column, cache.table, shapes
        self.keys, self.key_set, self.chunk_indices = key_index
        self.suffix_length = shapes[-1].suffix_length
        self.linked_keys = [key for shape in shapes for key in shape.linked_keys]
        # No chunk has the values of these keys.
        self.external_keys = frozenset(self.linked_keys).union(*[shape.name_keys for shape in shapes])

    @cached_property
    def outline(self) -> Outline:
        outline = Outline({}, [])
        for shape in self.shapes:
            outline.types.update(shape.outline.types)
            outline.duplicate_keys += shape.outline.duplicate_keys
        return outline


# Returns the span of the chunk with a number, counted from 1, and that of the mapping through its last LF for 0.
SpanGetter = Callable[[int], Span]
LayoutMatch = tuple[Layout, list[Chunk], SpanGetter]


class LayoutCache:
    """For mappings whose keys are at `column`. It holds no offsets, so all files of a process share it."""

    def __init__(self, column: int, parse_entry: EntryParser) -> None:
        self.column, self.table = column, ChunkTable(column, parse_entry)
        self._splitter = ChunkSplitter(column)
        self._layouts = Memo(self._add_layout)
        self._key_indices = Memo(self._add_key_index)

    def match_recent_layout(self, data: bytes, start: int) -> LayoutMatch | None:
        """Match the mapping at `start` if it resembles a recent one, without a search for its end."""
        match = self._splitter.match_chunks(data, start)
        return self._match_chunks(match.groups(), match.span) if match and match.end() - start in LAYOUT_SIZES else None

    def match_layout(self, data: bytes, start: int, end: int) -> LayoutMatch | None:
        """Match the mapping from `start` to `end`, where its last line ends. Return None if it has to be parsed."""
        spans = self._splitter.find_chunks(data, start, end)
        texts = [data[slice(*span)] for span in spans[:-1]] + [data[spans[-1][0] : end] + b"\n"]
        return self._match_chunks(texts, [(start, end + 1), *spans].__getitem__)

    def _match_chunks(self, texts: Iterable[bytes], get_span: SpanGetter) -> LayoutMatch | None:
        chunks = list(map(self.table.chunks.__getitem__, texts))
        layout = self._layouts[tuple([chunk.shape for chunk in chunks])]
        return (layout, chunks, get_span) if layout else None

    def _add_layout(self, optional_shapes: tuple[ChunkShape | None, ...]) -> Layout | None:
        shapes = cast(tuple[ChunkShape, ...], optional_shapes)
        key_index = (
            self._key_indices[tuple([(shape.keys, shape.key_texts) for shape in shapes])] if all(shapes) else None
        )
        layout = key_index and Layout(self, shapes, key_index)
        key_count = len(layout.keys) if layout else len(shapes)  # for the size of the outline
        return self._layouts.store_value(shapes, layout, 5 * POINTER_SIZE * key_count)

    def _add_key_index(self, chunk_keys: tuple[tuple[_Keys, tuple[bytes, ...]], ...]) -> _KeyIndex | None:
        """Return None if a key is repeated."""
        keys = tuple([key for own_keys, _ in chunk_keys for key in own_keys])
        chunk_indices = {key: index for index, (own_keys, _) in enumerate(chunk_keys) for key in own_keys}
        key_index = _KeyIndex(keys, frozenset(keys), chunk_indices) if len(chunk_indices) == len(keys) else None
        return self._key_indices.store_value(chunk_keys, key_index, 12 * POINTER_SIZE * len(keys))
