"""The nodes that both parsers build. Every position is a byte offset into the file."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, Protocol

from tunepatch.core.splice import Span
from tunepatch.errors import TunepatchError

MAX_DEPTH = 100
KeyPath = tuple[Hashable, ...]


class _Marker(Enum):
    ABSENT = auto()  # the value of a missing key; None is the value of a null
    MERGE = auto()  # the key <<


ABSENT, MERGE = _Marker


class MalformedYamlError(TunepatchError):
    """The text is not YAML."""


class Node:
    start: int  # of its anchor or tag, if it has one
    end: int
    anchor: str | None = None
    # For a block or an empty value: the end of its key, where a replacement has to begin.
    key_end: int | None = None

    def resolve_alias(self) -> "Node":
        return self

    def load_transient(self) -> "Node":
        """Return an equal node whose children the document does not retain, for a pass over many items."""
        return self

    def to_python(self) -> object:
        """Return the value that PyYAML loads. Do not modify it: a cache may share its parts."""
        raise NotImplementedError


class Scalar(Node):
    def __init__(self, start: int, end: int, text: str, value: object) -> None:
        self.start = start
        self.end = end
        self.text = text
        self.value = value

    def to_python(self) -> object:
        return self.value


class Alias(Node):
    def __init__(self, start: int, end: int, target: Node) -> None:
        self.start = start
        self.end = end
        self.target = target

    def resolve_alias(self) -> Node:
        return self.target

    def to_python(self) -> object:
        return self.target.to_python()


class Entry(NamedTuple):
    key: Hashable
    start: int
    key_end: int
    value: Node


class Collection(Node):
    flow: bool

    def get_member_spans(self) -> list[Span]:
        """Return the span of each member, from its key or dash to the end of its value."""
        raise NotImplementedError


class Sequence(Collection):
    def __init__(self, start: int, end: int, flow: bool, items: list[Node], dashes: list[int]) -> None:
        self.start, self.end, self.flow = start, end, flow
        self.items = items
        self.dashes = dashes  # in flow style, the starts of the items

    def get_member_spans(self) -> list[Span]:
        return [(dash, item.end) for dash, item in zip(self.dashes, self.items, strict=True)]

    def to_python(self) -> list[object]:
        return [item.to_python() for item in self.items]


class PairRun(NamedTuple):
    """Consecutive items, from the first dash to the last bracket, that each have exactly this form:

        - - [INTEGER, INTEGER, ...]
          - [INTEGER, WORD]

    Lines end in LF or CRLF. An integer is decimal, without a leading zero, and only those of the first line can be
    negative. The word is a plain scalar without spaces. Regular expressions can therefore read a run in bulk.
    """

    start: int
    end: int


class ParsedItem(NamedTuple):
    """An item of a SegmentedSequence that has any other form."""

    start: int  # of its dash
    end: int
    node: Node


class SegmentedSequence(Sequence):
    """A block sequence whose item nodes are built only on demand. `segments` covers every item, in order."""

    flow = False
    column: int  # of its dashes
    segments: list[PairRun | ParsedItem]


class Outline:
    """The keys of a mapping at every depth, with the types of their values."""

    def __init__(self, types: dict[KeyPath, str], duplicate_keys: list[KeyPath]) -> None:
        self.types = types  # the type name of each scalar, and "" for any other node
        self.duplicate_keys = duplicate_keys

    @cached_property
    def keys_by_type(self) -> defaultdict[str, set[KeyPath]]:
        keys = defaultdict(set)
        for path, type_name in self.types.items():
            keys[type_name].add(path)
        return keys


class MappingLayout(Protocol):
    """Mappings that share a layout have the same keys, none of them repeated, and values of the same types."""

    @property
    def outline(self) -> Outline: ...


class Mapping(Collection):
    layout: MappingLayout | None = None

    def __init__(self, start: int, end: int, flow: bool, entries: list[Entry]) -> None:
        self.start, self.end, self.flow = start, end, flow
        self.entries = entries

    @cached_property
    def effective_entries(self) -> dict[Hashable, Entry]:
        """The entries that a loader keeps: the last of a repeated key, and those merged with `<<`."""
        return self.get_merged_entries() | {entry.key: entry for entry in self.entries if entry.key is not MERGE}

    def load_transient(self) -> "Mapping":
        return self

    def get_merged_entries(self) -> dict[Hashable, Entry]:
        merged: dict[Hashable, Entry] = {}
        for entry in self.entries:
            if entry.key is MERGE:
                source = entry.value.resolve_alias()
                for item in reversed(source.items if isinstance(source, Sequence) else [source]):
                    if isinstance(mapping := item.resolve_alias(), Mapping):
                        merged.update(mapping.effective_entries)
        return merged

    def get_entry(self, key: Hashable) -> Entry | None:
        return self.effective_entries.get(key)

    def get_value(self, key: Hashable) -> object:
        """Return the Python value of `key`, or ABSENT. Do not modify the value."""
        return entry.value.to_python() if (entry := self.get_entry(key)) else ABSENT

    def get_own_keys(self) -> tuple[Hashable, ...]:
        """Return the keys in file order, including duplicates."""
        return tuple(entry.key for entry in self.entries)

    def get_member_spans(self) -> list[Span]:
        return [(entry.start, entry.value.end) for entry in self.entries]

    def to_python(self) -> dict[Hashable, object]:
        return {key: entry.value.to_python() for key, entry in self.effective_entries.items()}


class Document(NamedTuple):
    data: bytes
    roots: list[Node]  # one for each `---` document
    aliases: list[Alias]
    used_fast_parser: bool  # False if ruamel.yaml parsed any part
    foreign_tags: tuple[int, ...] = ()  # the offsets of tags that a safe loader rejects, such as !!python/tuple


def make_entry(key: Hashable, start: int, key_end: int, value: Node) -> Entry:
    if value.start == value.end or (isinstance(value, Collection) and not value.flow):
        value.key_end = key_end
    return Entry(key, start, key_end, value)


def find_entry(node: Node | None, path: Iterable[Hashable]) -> Entry | None:
    entry = None
    for key in path:
        mapping = node and node.resolve_alias()
        if not isinstance(mapping, Mapping) or (entry := mapping.get_entry(key)) is None:
            return None
        node = entry.value
    return entry


def find_value(node: Node | None, *path: Hashable) -> Node | None:
    """Return the value at the key path `path`, or None."""
    entry = find_entry(node, path)
    return entry.value if entry else None


def get_items(node: Node | None) -> list[Node]:
    """Return the items of a sequence, or an empty list for any other node."""
    sequence = node and node.resolve_alias()
    return sequence.items if isinstance(sequence, Sequence) else []


def get_python_value(node: Node | None) -> object:
    return ABSENT if node is None else node.to_python()
