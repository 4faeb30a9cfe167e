"""Validates and reads the chunks of block mappings, each distinct text once.

The parser validates one example of each entry's line shapes. Any lines of the same shapes are then a valid entry too,
with the same keys and value types.
"""

from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from tunepatch.core.splice import Span
from tunepatch.yaml_cst.line_shapes import SIMPLE_LINE, LineShapes, LineTable
from tunepatch.yaml_cst.memo import POINTER_SIZE, Memo
from tunepatch.yaml_cst.nodes import Entry, KeyPath, Mapping, Scalar
from tunepatch.yaml_cst.outline import Outline, build_outline
from tunepatch.yaml_cst.scalars import NUMBER_TYPES, resolve_scalar
from tunepatch.yaml_cst.syntax import UnsupportedSyntaxError

# Returns the only entry in a text and the spans of its wrapped values, or raises UnsupportedSyntaxError.
EntryParser = Callable[[bytes], tuple[Entry, list[Span]]]
_NAME_PLACEHOLDER = b"name"


class _EntryShape(NamedTuple):
    key: Hashable
    key_prefix: bytes  # from the preceding LF through the colon
    types: tuple[tuple[KeyPath, str], ...]
    duplicate_keys: list[KeyPath]
    suffix_length: int | None  # the number of bytes after the value; None if a comment makes it vary


class ChunkShape:
    """What all valid chunks with the same line shapes have in common."""

    def __init__(self, lines: LineShapes, line_ranges: list[slice], entries: list[_EntryShape], has_name: bool) -> None:
        self._entries = entries
        self.keys = tuple([entry.key for entry in entries])
        self.key_prefixes = {entry.key: entry.key_prefix for entry in entries}
        self.key_texts = tuple([entry.key_prefix for entry in entries])  # these distinguish the keys 1 and true
        self.suffix_length = entries[-1].suffix_length
        self.line_indices = {key: span.start for key, span in zip(self.keys, line_ranges, strict=True)}
        self.multiline_ranges = [span for span in line_ranges if span.stop - span.start > 1]
        # The chunk does not determine these values: an alias depends on the file, and a name is not part of the chunk.
        self.linked_keys = [key for key, index in self.line_indices.items() if lines[index].is_link]
        self.name_keys = self.keys[-1:] if has_name else ()

    @cached_property
    def outline(self) -> Outline:
        types = dict(chain.from_iterable([entry.types for entry in self._entries]))
        return Outline(types, [path for entry in self._entries for path in entry.duplicate_keys])


class Chunk:
    """`shape` is None if `text` has to be parsed. ChunkTable sets `values` and `checksum` on first use."""

    __slots__ = ("checksum", "checksum_exclusions", "shape", "text", "values")

    def __init__(self, text: bytes, shape: ChunkShape | None) -> None:
        self.text, self.shape = text, shape
        self.values: dict[Hashable, object] | None = None
        self.checksum = 0
        self.checksum_exclusions: frozenset[Hashable] | None = None  # the keys that `checksum` omits


class ChunkTable:
    """For mappings whose keys are at `column`."""

    def __init__(self, column: int, parse_entry: EntryParser) -> None:
        self._column, self._parse_entry = column, parse_entry
        self._indent, self._lines = b" " * column, LineTable(column)
        self.chunks = Memo(self._add_chunk, size_factor=3)
        self._chunk_shapes = Memo(self._add_chunk_shape)
        self._entry_shapes = Memo(self._add_entry_shape)
        self._entry_values = Memo(self._add_entry_value)

    def read_values(self, chunk: Chunk) -> dict[Hashable, object]:
        """The values of the shape's `linked_keys` and `name_keys` are placeholders."""
        assert chunk.shape
        texts = self._split_lines(chunk.text)
        for lines in reversed(chunk.shape.multiline_ranges):
            texts[lines] = [b"\n".join(texts[lines])]
        for key in chunk.shape.linked_keys:
            texts[chunk.shape.keys.index(key)] = b"key:"
        chunk.values = dict(zip(chunk.shape.keys, map(self._entry_values.__getitem__, texts), strict=True))
        self.chunks.store_value(chunk.text, chunk, 4 * POINTER_SIZE * len(texts))  # accounts for the values
        return chunk.values

    def compute_checksum(self, chunk: Chunk, ignored_keys: frozenset[Hashable]) -> int:
        assert chunk.shape
        lines = self._split_lines(chunk.text)
        for key in chunk.shape.line_indices.keys() & ignored_keys:
            lines[chunk.shape.line_indices[key]] = b""
        chunk.checksum, chunk.checksum_exclusions = sum(map(self._lines.hashes.__getitem__, lines)), ignored_keys
        return chunk.checksum

    def _split_lines(self, text: bytes) -> list[bytes]:
        lines = text.split(b"\n")
        lines[0] = self._indent + lines[0]
        if lines[-1]:
            lines[-1] += _NAME_PLACEHOLDER
        else:
            lines.pop()
        return lines

    def _add_chunk(self, text: bytes) -> Chunk:
        lines = tuple(map(self._lines.shapes.__getitem__, self._split_lines(text)))
        shape = self._chunk_shapes[lines, not text.endswith(b"\n")]
        return self.chunks.store_value(text, Chunk(text, shape), len(text))

    def _add_chunk_shape(self, signature: tuple[LineShapes, bool]) -> ChunkShape | None:
        lines, has_name = signature
        shape = self._build_chunk_shape(lines, has_name)
        return self._chunk_shapes.store_value(signature, shape, 8 * POINTER_SIZE * len(lines))

    def _build_chunk_shape(self, lines: LineShapes, has_name: bool) -> ChunkShape | None:
        column = self._column
        if lines[0].key_column != column or (has_name and not lines[-1].is_uncommented_entry(column)):
            return None
        starts = [index for index, line in enumerate(lines) if line.key_column == column]
        line_ranges = list(map(slice, starts, [*starts[1:], len(lines)]))
        entries = list(filter(None, [self._entry_shapes[lines[span]] for span in line_ranges]))
        return ChunkShape(lines, line_ranges, entries, has_name) if len(entries) == len(starts) else None

    def _add_entry_shape(self, lines: LineShapes) -> _EntryShape | None:
        return self._entry_shapes.store_value(lines, self._parse_entry_shape(lines), 16 * POINTER_SIZE * len(lines))

    def _parse_entry_shape(self, lines: LineShapes) -> _EntryShape | None:
        if len(lines) > 1 and any(line.is_link for line in lines):
            return None
        text = b"\n".join([line.example for line in lines])
        try:
            entry, wrapped_spans = self._parse_entry(text + b"\n")
        except UnsupportedSyntaxError:
            return None
        for start, end in wrapped_spans:
            # Inside a wrapped value, what a shape omits is not a simple value and can change the syntax.
            if not all(line.is_verbatim for line in lines[text.count(b"\n", 0, start) : text.count(b"\n", 0, end) + 1]):
                return None
        if lines[0].is_verbatim and isinstance(entry.value, Scalar) and isinstance(entry.value.value, NUMBER_TYPES):
            return None  # a checksum reads only the numbers of simple lines
        outline = build_outline(Mapping(entry.start, entry.value.end, False, [entry]))
        suffix = text[entry.value.end :]
        key_prefix = b"\n" + text[: text.index(b":", entry.key_end) + 1]
        suffix_length = None if b"#" in suffix else len(suffix)
        return _EntryShape(entry.key, key_prefix, tuple(outline.types.items()), outline.duplicate_keys, suffix_length)

    def _add_entry_value(self, text: bytes) -> object:
        if (match := SIMPLE_LINE.fullmatch(text)) and match[2]:
            value = resolve_scalar(match[2].decode())
        else:
            value = self._parse_entry(text + b"\n")[0].value.to_python()
        return self._entry_values.store_value(text, value, 4 * len(text))
