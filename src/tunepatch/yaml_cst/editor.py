"""Changes to the values of a document, as splices. A change never spreads through an anchor to other values."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from tunepatch.core.compact_collections import IndexSet, Spans
from tunepatch.core.splice import (
    PackedSplices,
    Span,
    Splice,
    Splices,
    apply_splices,
    compose_splices,
    normalize_splices,
)
from tunepatch.core.text import get_line_number, require_line_feeds
from tunepatch.errors import TunepatchError
from tunepatch.yaml_cst import member_splices, nodes
from tunepatch.yaml_cst.emitter import emit_flow, find_sorted_index
from tunepatch.yaml_cst.nodes import MERGE, Alias, Document, Entry, KeyPath, MalformedYamlError, Mapping, Node, Sequence
from tunepatch.yaml_cst.parser import parse_document
from tunepatch.yaml_cst.scalars import is_strictly_equal

Result = TypeVar("Result")

_MIN_RUN_LENGTH = 1024  # fewer splices are kept as tuples


def edit_document(source: bytes | Document, change: Callable[["Editor"], Result]) -> tuple[Splices, Result]:
    """Return the normalised splices that `change` makes, and its result.

    `change` is called again if aliases must be expanded first.
    """
    editor = Editor(source if isinstance(source, Document) else parse_document(source))
    data = editor.data
    if not editor.document.used_fast_parser:
        require_line_feeds(data)
    result = change(editor)
    if editor.alias_expansions:
        expansions = normalize_splices(data, editor.alias_expansions)
        expanded_data = apply_splices(data, expansions)
        splices, result = edit_document(expanded_data, change)
        return compose_splices(data, expansions, splices, expanded_data), result
    splices = editor.collect_splices()
    if splices and not editor.document.used_fast_parser:
        try:
            parse_document(apply_splices(data, splices))
        except MalformedYamlError as error:
            message = "cannot be edited in this style of YAML without breaking it"
            raise TunepatchError(message, line=error.line, hint="rewrite this part in block style") from error
    return splices, result


class Editor:
    """An item's text, where a method takes one, is unindented YAML with LF line endings and no final one."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.data = document.data
        self.splices: list[Splice] = []
        self.leading_keys: tuple[Hashable, ...] = ()  # keys that may start a mapping, out of sorted order
        self.alias_expansions: set[Splice] = set()
        # Whether the aliases of a node keep its old value when something inside it changes.
        self.should_preserve_aliases: Callable[[Node], bool] = lambda _: True
        self._sorted_runs: list[PackedSplices] = []
        self._added_entries: dict[Mapping, dict[Hashable, object]] = {}
        self._removed_keys: dict[Mapping, set[Hashable]] = {}
        self._discarded_spans: list[Span] = []
        self._modified_offsets: list[int] = []
        self._is_json = self.data[:20].lstrip().startswith((b"[", b"{")) and b'"' in self.data[:200]

    def replace_value(self, node: Node, value: object) -> None:
        if isinstance(node, Sequence) and not node.flow and isinstance(value, list) and len(value) == len(node.items):
            for item, new_item in zip(node.items, value, strict=True):  # a block sequence stays one
                if not is_strictly_equal(item.to_python(), new_item):
                    self.replace_value(item, new_item)
            return
        text = emit_flow(value, self._is_json).encode()
        if node.key_end is not None:
            self.replace_span(node.key_end, max(node.end, self.data.index(b":", node.key_end) + 1), b": " + text)
        else:
            self.replace_span(node.start, node.end, text if node.start < node.end else b" " + text)

    def replace_span(self, start: int, end: int, text: bytes) -> None:
        self.splices.append((start, end, text))
        self._discarded_spans.append((start, end))

    def add_sorted_splices(self, splices: Iterable[Splice]) -> None:
        """Add any number of splices in little memory. Aliases are not repaired for them."""
        iterator = iter(splices)
        if len(first_splices := list(islice(iterator, _MIN_RUN_LENGTH))) < _MIN_RUN_LENGTH:
            self.splices += first_splices
        else:
            self._sorted_runs.append(PackedSplices(chain(first_splices, iterator)))

    def set_key(self, node: Node, path: KeyPath, value: object) -> None:
        """A new key is inserted in sorted order, and so is each missing mapping on `path`."""
        if (mapping := self._get_writable_mapping(node, path[0])) is None:
            return
        if (entry := mapping.get_entry(path[0])) is None:
            self._modified_offsets.append(mapping.start)
            self._added_entries[mapping] = _merge_nested_value(self._added_entries.get(mapping), path, value)
        elif len(path) == 1:
            self.replace_value(entry.value, value)
        else:
            self.set_key(entry.value, path[1:], value)

    def is_adding_key(self, node: Node, key: Hashable) -> bool:
        return isinstance(node, Mapping) and key in self._added_entries.get(node, ())

    def remove_key(self, node: Node, path: KeyPath) -> None:
        if mapping := self._get_writable_parent(node, path):
            self._removed_keys.setdefault(mapping, set()).add(path[-1])

    def _add_key_removals(self, mapping: Mapping, removed_keys: set[Hashable]) -> None:
        """All at once, since the splices for adjacent entries depend on each other."""
        keys = mapping.get_own_keys()
        if mapping.layout and len(keys) > len(removed_keys) == 1:  # only the adjacent entries need to be parsed
            [removed_key] = removed_keys
            index = keys.index(removed_key)
            adjacent_keys = keys[max(index - 1, 0) : index + 2]
            spans = [(entry.start, entry.value.end) for entry in filter(None, map(mapping.get_entry, adjacent_keys))]
            self._remove_spans(mapping, spans, {adjacent_keys.index(removed_key)})
        else:
            self.remove_members(mapping, {index for index, key in enumerate(keys) if key in removed_keys})

    def remove_shadowed_keys(self, node: Node, recursive: bool) -> None:
        """Remove each entry whose key occurs again later in the same mapping."""
        if not isinstance(node, Mapping):
            return
        last_indices = {entry.key: index for index, entry in enumerate(node.entries)}
        entries = enumerate(node.entries)
        if shadowed := {index for index, (key, *_) in entries if key is not MERGE and last_indices[key] != index}:
            self.remove_members(node, shadowed)
        for index in last_indices.values() if recursive else ():
            self.remove_shadowed_keys(node.entries[index].value, recursive)

    def rename_key(self, node: Node, path: KeyPath, new_key: Hashable) -> None:
        if mapping := self._get_writable_parent(node, path):
            for entry in _find_entries(mapping, path[-1]):
                is_quoted = self.data[entry.start] == ord('"')
                self.replace_span(entry.start, entry.key_end, emit_flow(new_key, is_quoted).encode())

    def remove_members(self, collection: nodes.Collection, removed_indices: Collection[int]) -> None:
        spans = collection.get_member_spans()
        if len(removed_indices) == len(spans):
            self.replace_value(collection, [] if isinstance(collection, Sequence) else {})
        else:
            self._remove_spans(collection, spans, removed_indices)

    def insert_items(self, sequence: Sequence, index: int | None, texts: list[bytes]) -> None:
        """Insert items before the one at `index`, or at the end if it is None."""
        if sequence.flow and not sequence.items:
            if splice := member_splices.convert_to_block(self.data, sequence, texts):
                self.replace_span(*splice)
            else:
                self.replace_value(sequence, [_parse_item(text) for text in texts])
            return
        texts = [self._convert_item(sequence, text) for text in texts]
        self.splices.append(member_splices.insert_items(self.data, sequence, index, texts))
        self._modified_offsets.append(sequence.start)

    def update_items(
        self,
        sequence: Sequence,
        removed_indices: Collection[int],
        replacements: dict[int, bytes],
        appended: list[bytes],
        spans: Spans | None = None,
    ) -> None:
        """Remove, replace and append items of one sequence, which separate calls could make overlap.

        `spans` replaces `sequence.get_member_spans()`, for a caller that has them in a compact form.
        """
        if spans is None:
            spans = sequence.get_member_spans() if removed_indices or replacements else []
        last_index = len(spans) - 1
        if appended and last_index in removed_indices and (sequence.flow or len(removed_indices) == len(spans)):
            # The insertion needs the last item as its anchor point, so the first new item replaces it.
            removed_indices = IndexSet(index for index in removed_indices if index != last_index)
            replacements, appended = replacements | {last_index: appended[0]}, appended[1:]
        if removed_indices and len(removed_indices) == len(spans):
            self.replace_value(sequence, [])
        elif removed_indices:
            self._remove_spans(sequence, spans, removed_indices)
        for index, text in replacements.items():
            text = self._convert_item(sequence, text)
            self.replace_span(*member_splices.replace_item(self.data, sequence, spans[index], text))
        if appended:
            self.insert_items(sequence, None, appended)

    def expand_aliases(self, node: Node) -> None:
        """Request the expansion of every alias inside `node`, and of every alias of a value inside it."""
        for alias in self.document.aliases:
            if node.start <= alias.start < node.end or node.start <= alias.target.start < node.end:
                self.alias_expansions.add((alias.start, alias.end, emit_flow(alias.to_python()).encode()))

    def collect_splices(self) -> Splices:
        for mapping, removed_keys in self._removed_keys.items():
            self._add_key_removals(mapping, removed_keys)
        # Inner mappings first: one may end on the line after which its parent also gains a key.
        for mapping in sorted(self._added_entries, key=lambda mapping: -mapping.start):
            self.splices += self._iter_entry_insertions(mapping, self._added_entries[mapping])
        self.splices += list(self._iter_alias_repairs())
        return normalize_splices(self.data, self.splices, *self._sorted_runs)

    def _convert_item(self, sequence: Sequence, text: bytes) -> bytes:
        return emit_flow(_parse_item(text), self._is_json).encode() if sequence.flow else text

    def _iter_alias_repairs(self) -> Iterator[Splice]:
        """Give the old value to each alias whose anchored node was removed, replaced or modified."""
        if not self.document.aliases or not (self.splices or self._sorted_runs):
            return
        discarded_spans = sorted(self._discarded_spans)
        modified_offsets = sorted(self._modified_offsets + [start for start, _ in discarded_spans])

        def is_discarded(node: Node) -> bool:
            index = bisect_right(discarded_spans, (node.start, len(self.data)))
            return index > 0 and node.start < discarded_spans[index - 1][1]

        def is_modified(node: Node) -> bool:
            return bisect_left(modified_offsets, node.start) < bisect_left(modified_offsets, node.end)

        moved_anchors = set()
        for alias in self.document.aliases:
            target = alias.target
            if target.start in moved_anchors or is_discarded(alias):
                continue
            if is_discarded(target):
                moved_anchors.add(target.start)
                yield alias.start, alias.end, f"&{target.anchor} {emit_flow(target.to_python())}".encode()
            elif is_modified(target) and self.should_preserve_aliases(target):
                yield alias.start, alias.end, emit_flow(target.to_python()).encode()

    def _remove_spans(self, collection: nodes.Collection, spans: Spans, removed_indices: Collection[int]) -> None:
        self.add_sorted_splices(member_splices.remove_members(self.data, collection.flow, spans, removed_indices))
        if self.document.aliases:
            self._discarded_spans += (spans[index] for index in removed_indices)

    def _iter_entry_insertions(self, mapping: Mapping, entries: dict[Hashable, object]) -> Iterator[Splice]:
        texts = {key: self._emit_pair(key, entries[key]) for key in sorted(entries, key=str)}
        if not (keys := mapping.get_own_keys()):
            yield mapping.end - 1, mapping.end - 1, b", ".join(texts.values())
            return
        for key, text in texts.items():
            index = find_sorted_index(keys, key, self.leading_keys)
            adjacent_entry = _find_entries(mapping, keys[max(index - 1, 0)])[-1 if index else 0]
            insert_member = member_splices.insert_after if index else member_splices.insert_before
            yield insert_member(self.data, mapping, (adjacent_entry.start, adjacent_entry.value.end), text)

    def _emit_pair(self, key: Hashable, value: object) -> bytes:
        return f"{emit_flow(key, self._is_json)}: {emit_flow(value, self._is_json)}".encode()

    def _get_writable_parent(self, node: Node, path: KeyPath) -> Mapping | None:
        mapping = self._get_writable_mapping(node, path[0])
        if mapping and len(path) > 1:
            child = nodes.find_value(mapping, path[0])
            return self._get_writable_parent(child, path[1:]) if child else None
        return mapping

    def _get_writable_mapping(self, node: Node, key: Hashable) -> Mapping | None:
        """Return `node` as a mapping, or request an expansion and return None if it shares `key` with another node."""
        if isinstance(node, Alias):
            self.expand_aliases(node)
            return None
        if not isinstance(node, Mapping):
            message = f"this value is not a mapping, so it cannot hold '{key}'"
            raise TunepatchError(
                message, line=get_line_number(self.data, node.start), hint="narrow the edit with where"
            )
        if not self.document.used_fast_parser and not node.layout and key in node.get_merged_entries():
            self._expand_merge_keys(node)
            return None
        return node

    def _expand_merge_keys(self, mapping: Mapping) -> None:
        own_keys, merged_entries = mapping.get_own_keys(), mapping.get_merged_entries().items()
        pairs = [self._emit_pair(key, entry.value.to_python()) for key, entry in merged_entries if key not in own_keys]
        for entry in _find_entries(mapping, MERGE):
            text = member_splices.get_separator(self.data, mapping, entry.start).join(pairs) or b"<<: {}"
            self.alias_expansions.add((entry.start, entry.value.end, text))


def _parse_item(text: bytes) -> object:
    return parse_document(text + b"\n").roots[0].to_python()


def _find_entries(mapping: Mapping, key: Hashable) -> list[Entry]:
    if mapping.layout and (entry := mapping.get_entry(key)):  # a cached layout has no duplicate key
        return [entry]
    return [entry for entry in mapping.entries if entry.key == key]


def _merge_nested_value(entries: object, path: KeyPath, value: object) -> dict[Hashable, object]:
    entries = entries if isinstance(entries, dict) else {}
    return entries | {path[0]: _merge_nested_value(entries.get(path[0]), path[1:], value) if path[1:] else value}
