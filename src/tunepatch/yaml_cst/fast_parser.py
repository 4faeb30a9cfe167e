"""The entry points of the fast parser, and the shortcuts that validate a block collection without building nodes."""

import re
from functools import cache, lru_cache, partial

from tunepatch.core.search import find_first
from tunepatch.core.splice import Span
from tunepatch.core.text import BOM
from tunepatch.yaml_cst import inline_parser
from tunepatch.yaml_cst.block_parser import ISOLATED_ENTRY_DEPTH, BlockParser
from tunepatch.yaml_cst.inline_parser import compile_pattern
from tunepatch.yaml_cst.layout_cache import LAYOUT_SIZES, LayoutCache, LayoutMatch
from tunepatch.yaml_cst.layout_mapping import LayoutMapping
from tunepatch.yaml_cst.lazy_nodes import DeferredMapping, FlatBlockSequence, FlatSequence, make_plain_scalar
from tunepatch.yaml_cst.nodes import Document, Entry, Mapping, Node, ParsedItem, Sequence
from tunepatch.yaml_cst.parse_state import ParseState
from tunepatch.yaml_cst.syntax import (
    FLAT_LIST,
    FLAT_MAPPING,
    KEY,
    WORD,
    MemberContext,
    UnsupportedSyntaxError,
    find_block_end,
    has_only_single_line_quotes,
)

# YAML rejects these characters or treats them as line breaks, even in a comment. The last is the byte-order mark.
_SPECIAL_CHARACTER = rb"\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]|\xef\xbf[\xbe\xbf]|\xef\xbb\xbf"
_MAPPING_ITEM = re.compile(rb"- %s:\s" % KEY)
_LAYOUT_COLUMNS = range(1, 13)  # also bounds the recursion when a layout contains layouts


def parse_fast(data: bytes) -> Document:
    """Parse `data` without ruamel.yaml, or raise UnsupportedSyntaxError."""
    return parse_mixed(data, allow_ruamel=False)


def parse_mixed(data: bytes, allow_ruamel: bool = True) -> Document:
    """Parse `data`, with ruamel.yaml for each unsupported member.

    Raise UnsupportedSyntaxError if the unsupported syntax is not confined to a member of the root.
    """
    return _parse_with(_ShortcutParser, data, allow_ruamel)


def parse_partially(data: bytes) -> Document:
    """Like `parse_fast`, but assume that a mapping is valid if it follows another long mapping in a sequence."""
    return _parse_with(_CountingParser, data, allow_ruamel=False)


def _parse_with(parser_type: type["_ShortcutParser"], data: bytes, allow_ruamel: bool) -> Document:
    start = len(BOM) if data.startswith(BOM) else 0
    if not data.isascii() and compile_pattern(_SPECIAL_CHARACTER).search(data, start):
        raise UnsupportedSyntaxError
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        raise UnsupportedSyntaxError
    state = ParseState(data, allow_ruamel)
    parser = parser_type(state, defer_items=len(data) > inline_parser.MAX_EAGER_FILE_SIZE)
    return state.build_document([parser.parse_root(start)])


def _parse_isolated_entry(text: bytes) -> tuple[Entry, list[Span]]:
    """Return the only entry in `text`, which must have no anchor, and the spans of its wrapped values."""
    parser = _ShortcutParser(ParseState(text, allow_ruamel=False))
    start = len(text) - len(text.lstrip(b" "))
    parser.position = parser.column = start
    entry = parser.parse_block_entry(MemberContext(start, start, ISOLATED_ENTRY_DEPTH, True))
    if parser.position < len(text) or parser.state.anchors:
        raise UnsupportedSyntaxError
    return entry, parser.wrapped_spans


@cache
def _get_layout_cache(column: int) -> LayoutCache:
    return LayoutCache(column, _parse_isolated_entry)


class _ShortcutParser(BlockParser):
    def _parse_mapping(self, context: MemberContext) -> Mapping:
        return (self._match_layout() if context.depth else None) or super()._parse_mapping(context)

    def _parse_sequence(self, context: MemberContext, is_indentless: bool) -> Sequence:
        return self._match_flat_sequence() or super()._parse_sequence(context, is_indentless)

    def _match_similar_items(self, previous_item: Node, context: MemberContext) -> list[ParsedItem]:
        """Skip the items that end at the next dash, without the cost of `parse_item` for each."""
        if self.column != context.column:
            return []
        if isinstance(previous_item, LayoutMapping) and context.depth:
            return self._match_long_mappings(context)
        return self._match_flat_items()

    def _match_flat_items(self) -> list[ParsedItem]:
        data, pattern, items = self.data, _compile_flat_item_pattern(self.column), []
        while match := pattern.match(data, dash := self.position):
            start, end = match.span(1)
            if match[2]:
                node: Node = make_plain_scalar(start, end, match[2].decode())
            elif data.startswith(b"[", start):
                node = FlatSequence(data, start, end)
            else:
                node = DeferredMapping(start, end, True, self._load_flat_mapping, start)
            items.append(ParsedItem(dash, end, node))
            self.position = match.end()
        return items

    def _match_long_mappings(self, context: MemberContext) -> list[ParsedItem]:
        data, items = self.data, []
        next_dash = b" " * self.column + b"- "
        match_layout = _get_layout_cache(self.column + len(b"- ")).match_recent_layout
        dash, parse_entry = self.position, self._parse_entry_at
        while data.startswith(b"- ", dash) and (match := match_layout(data, dash + len(b"- "))):
            mapping = LayoutMapping(data, match, parse_entry)
            if not data.startswith(next_dash, mapping.lines_end):
                break
            try:
                if mapping.layout.linked_keys and not self._resolve_links(mapping):
                    break
            except UnsupportedSyntaxError:  # `parse_item` reports the undefined alias
                break
            items.append(ParsedItem(dash, mapping.end, mapping))
            dash = mapping.lines_end + self.column
        self.position = dash
        return items

    def _match_flat_sequence(self) -> Sequence | None:
        """Skip a sequence of words, if the next line with content is indented less than its dashes."""
        start, column = self.position, self.column
        if not (words := _compile_flat_sequence_pattern(column).match(self.data, start)):
            return None
        try:
            self._advance_line(words.end(), column - 1)
        except UnsupportedSyntaxError:
            self.position, self.column = start, column
            return None
        return FlatBlockSequence(self.data, start, words.end())

    def _match_layout(self) -> Mapping | None:
        """Skip the block mapping at `position` if the layout cache can validate its lines."""
        data, start, column = self.data, self.position, self.column
        if column not in _LAYOUT_COLUMNS or not _compile_short_entries_pattern(column).match(data, start):
            return None
        match = _get_layout_cache(column).match_recent_layout(data, start) or self._match_new_layout()
        if match is None:
            return None
        mapping = LayoutMapping(data, match, self._parse_entry_at)
        if not self._resolve_links(mapping):
            return None
        self._advance_line(mapping.lines_end - 1, column)
        return mapping

    def _match_new_layout(self) -> LayoutMatch | None:
        data, start, column = self.data, self.position, self.column
        end = find_block_end(data, start, column - 1)
        if data.startswith(b"\n", end - 1):
            end -= 1
        # A PairRun is cheaper to match than to look up line by line.
        if end - start not in LAYOUT_SIZES or data.find(b"- - [", start, end) >= 0:
            return None
        return _get_layout_cache(column).match_layout(data, start, end)

    def _resolve_links(self, mapping: LayoutMapping) -> bool:
        """Register the anchors and aliases. Return whether all their values are sequences, as the layout states."""
        entries = list(map(mapping.get_entry, mapping.layout.linked_keys))
        return all(entry and isinstance(entry.value.resolve_alias(), Sequence) for entry in entries)


class _CountingParser(_ShortcutParser):
    """Proves only that an item ends at the next dash, if the text is valid. `end` is that of the item's last line."""

    _sequence_end = 0

    def _match_long_mappings(self, context: MemberContext) -> list[ParsedItem]:
        if context.depth != 1:
            return super()._match_long_mappings(context)
        data, items = self.data, []
        separator = b"\n%s-" % (b" " * self.column)
        while _MAPPING_ITEM.match(data, dash := self.position):
            end = find_first(data, separator, dash)
            if end - dash not in LAYOUT_SIZES or not (mapping := self._skip_item(dash + len(b"- "), end, context)):
                break
            items.append(ParsedItem(dash, end, mapping))
            self.position = end + len(separator) - 1
        return items

    def _skip_item(self, start: int, end: int, context: MemberContext) -> Mapping | None:
        if self._sequence_end < start:
            self._sequence_end = self._find_sequence_end(start, context)
        if end >= self._sequence_end or not _MAPPING_ITEM.match(self.data, end + 1 + self.column):
            return None
        # The line `- key:` can continue only a quoted scalar or a key after `?`. `<` or `>` can mark a conflict.
        text = self.data[start:end]
        if b"?" in text or b"<" in text or b">" in text or not has_only_single_line_quotes(text):
            return None
        return DeferredMapping(start, end, False, partial(self._load_item, context), self.position)

    def _find_sequence_end(self, start: int, context: MemberContext) -> int:
        if self._get_line_prefix(context.start) == b"- ":  # only a dash can follow an item of the root
            return find_first(self.data, b"\n-", start)
        return find_block_end(self.data, start, self.column, is_entry=True)

    def _load_item(self, context: MemberContext, dash: int) -> Node:
        return self.create_parser_at(dash, context).parse_item(context)


@lru_cache(maxsize=64)
def _compile_flat_sequence_pattern(column: int) -> re.Pattern[bytes]:
    return re.compile(rb"- %s(?>\r?+\n {%d}- %s)*+" % (WORD, column, WORD))


@lru_cache(maxsize=64)
def _compile_flat_item_pattern(column: int) -> re.Pattern[bytes]:
    return re.compile(rb"- ((%s)|%s|%s)\r?\n {%d}(?=- )" % (WORD, FLAT_LIST, FLAT_MAPPING, column))


@cache
def _compile_short_entries_pattern(column: int) -> re.Pattern[bytes]:
    """Match four entries of a few lines each. A mapping of few, long values is cheaper to parse than to look up."""
    key_start = rb""" {%d}[\w"']""" % column
    return re.compile(rb"(?>[^\n]*+\n(?>(?!%s)[^\n]*+\n){0,8}+%s){4}" % (key_start, key_start))
