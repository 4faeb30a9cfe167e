"""The fast parser for block collections."""

import re
from typing import Self

from tunepatch.core.splice import Span
from tunepatch.core.text import BOM, find_line_start
from tunepatch.yaml_cst.inline_parser import (
    MAX_FAST_DEPTH,
    InlineParser,
    compile_pattern,
    make_deferred_item,
    make_word_entry,
)
from tunepatch.yaml_cst.lazy_nodes import PairSequence
from tunepatch.yaml_cst.nodes import Entry, Mapping, Node, PairRun, ParsedItem, Scalar, Sequence, make_entry
from tunepatch.yaml_cst.parse_state import ParseState
from tunepatch.yaml_cst.syntax import (
    COMMENT,
    KEY,
    WORD,
    MemberContext,
    UnsupportedSyntaxError,
    resolve_key,
)

_BLANK_LINES = rb"(?> *+(?:%s)?(?:\r?\n|\Z))*+" % COMMENT
_DOCUMENT_START = rb"%s(?:(?:%%YAML 1\.[12]\r?\n)?---(?=\s)%s)?( *+)" % (_BLANK_LINES, _BLANK_LINES)
_DOCUMENT_END = rb"\.\.\.(?!\S)%s\Z" % _BLANK_LINES
_NEXT_LINE = re.compile(rb"(?:[ \t]*+(?:\r?\n|\Z)|[ \t]*+(?<=[ \t])(?=#))%s( *+)(?!\t)" % _BLANK_LINES)
_KEY = re.compile(rb"(%s) {0,200}+:(?!\S)(?:[ \t]++(?=[^\s#]))?(?:(%s)(?=\r?\n))?" % (KEY, WORD))
_DASH = re.compile(rb"-(?!\S)( *+)")
_LINK = rb"([&*])([\w-]++)(?!\S)(?: ++(?=[^\s#]))?"
_POSITIVE = rb"[1-9][0-9]{0,17}+"
_INTEGER = rb"(?:%s|0|-%s)" % (_POSITIVE, _POSITIVE)
# The optional groups only match the usual four or eight integers faster than the repetition does.
_INTEGERS = rb"%s(?>%s(?>%s|)|)(?>, %s)*+" % (_INTEGER, (b", " + _POSITIVE) * 3, (b", " + _POSITIVE) * 4, _INTEGER)
_PAIR = rb"- - \[%s\]\r?+\n%%s  - \[(?:%s|0), %s\](?![^\r\n])" % (_INTEGERS, _POSITIVE, WORD)
_END_COLUMN = -1
ISOLATED_ENTRY_DEPTH = 2  # assumed for an entry that is parsed without the collections around it


class BlockParser(InlineParser):
    """After a block node, `position` and `column` are those of the first token on the next line with content."""

    column = 0

    def __init__(self, state: ParseState, defer_items: bool = False) -> None:
        super().__init__(state, defer_items)
        self.wrapped_spans: list[Span] = []

    def parse_root(self, start: int) -> Node:
        self._set_position(*self.require_match(_DOCUMENT_START, start).span(1))
        # After `--- `, a block collection cannot start on the same line.
        if self.column == _END_COLUMN or self._get_line_prefix(self.position).strip():
            raise UnsupportedSyntaxError
        root = self._parse_node(_END_COLUMN, 0)
        if self.position < len(self.data):
            if self.column != _END_COLUMN:
                raise UnsupportedSyntaxError
            self.require_match(_DOCUMENT_END, self.position)
        return root

    def create_parser_at(self, start: int, context: MemberContext) -> Self:
        parser = super().create_parser_at(start, context)
        parser.column = context.column or 0
        return parser

    def skip_member_suffix(self, end: int, context: MemberContext) -> None:
        if context.column is None:
            super().skip_member_suffix(end, context)
            return
        position = self.require_match(rb"(?>\s++|#[^\n]*+)*+", end).end()
        prefix = self._get_line_prefix(position)
        if position < len(self.data) and prefix.strip(b" "):
            raise UnsupportedSyntaxError
        self._set_position(position - len(prefix), position)

    def _get_line_prefix(self, offset: int) -> bytes:
        return self.data[find_line_start(self.data, offset) : offset].removeprefix(BOM)

    def _advance_line(self, end: int, max_column: int) -> None:
        """Move to the next line with content, which must not continue the value that ends at `end`."""
        if not (next_line := _NEXT_LINE.match(self.data, end)):
            raise UnsupportedSyntaxError
        self._set_position(*next_line.span(1))
        if self.column > max_column:
            raise UnsupportedSyntaxError

    def _set_position(self, line_start: int, position: int) -> None:
        self.position, self.column = position, position - line_start
        if position == len(self.data) or (
            position == line_start and compile_pattern(rb"(?:---|\.\.\.)(?!\S)|%").match(self.data, position)
        ):
            self.column = _END_COLUMN

    def _parse_node(self, parent_column: int, depth: int) -> Node:
        if depth > MAX_FAST_DEPTH:
            raise UnsupportedSyntaxError
        start, column = self.position, self.column
        if _KEY.match(self.data, start):
            return self._parse_mapping(MemberContext(start, column, depth, True))
        if _DASH.match(self.data, start):
            return self._parse_sequence(MemberContext(start, column, depth, False), column == parent_column)
        return self._parse_inline_value(start, parent_column, depth)

    def _parse_inline_value(self, start: int, parent_column: int, depth: int) -> Node:
        node = self.parse_inline(start, depth, in_flow=False)
        if depth and self.data.find(b"\n", start, node.end) >= 0:
            self.wrapped_spans.append((start, node.end))
            has_tab = self.data.find(b"\t", start, node.end) >= 0
            if has_tab and compile_pattern(rb"\n *+\t").search(self.data, start, node.end):
                raise UnsupportedSyntaxError  # whether a tab may indent depends on the enclosing block
        self._advance_line(node.end, parent_column)
        return node

    def _parse_sequence(self, context: MemberContext, is_indentless: bool) -> Sequence:
        data, column, load_item = self.data, self.column, None
        segments: list[PairRun | ParsedItem] = []
        while self.column >= column:
            start = self.position
            if is_indentless and self.column == column and not _DASH.match(data, start):
                break
            if data.startswith(b"- - [", start) and self.column == column and (run := self._match_pair_run()):
                segments.append(run)
                continue
            item = self.parse_item(context)
            if self.defer_items and self.should_defer_item(item, context):
                load_item = load_item or self.create_item_loader(context)
                item = make_deferred_item(item, load_item, start)
            segments.append(ParsedItem(start, item.end, item))
            segments += self._match_similar_items(item, context)
        items = [segment.node for segment in segments if isinstance(segment, ParsedItem)]
        if len(items) < len(segments):
            return PairSequence(data, column, segments, self.create_item_loader(context))
        return Sequence(context.start, items[-1].end, False, items, [segment.start for segment in segments])

    def _match_similar_items(self, previous_item: Node, context: MemberContext) -> list[ParsedItem]:
        """Skip and return the items at `position` for which a subclass has a shortcut."""
        return []

    def _match_pair_run(self) -> PairRun | None:
        data, start, column = self.data, self.position, self.column
        pair = _PAIR % (b" " * column)
        if not (run := compile_pattern(rb"%s(?>\r?+\n%s%s)*+" % (pair, b" " * column, pair)).match(data, start)):
            return None
        try:
            self._advance_line(run.end(), column)
        except UnsupportedSyntaxError:  # the last item continues, so it is not part of the run
            self.position, self.column = data.rindex(b"- - [", start, run.end()), column
            return PairRun(start, data.rindex(b"]", start, self.position) + 1) if self.position > start else None
        return PairRun(start, run.end())

    def parse_item(self, context: MemberContext) -> Node:
        if context.column is None:
            return super().parse_item(context)
        return self.parse_member(context, self._parse_block_item, self.recover_item)

    def _parse_block_item(self, context: MemberContext) -> Node:
        data, column = self.data, self.column
        if column != context.column or not (dash := _DASH.match(data, self.position)):
            raise UnsupportedSyntaxError
        start = dash.end()
        indicator = data[start : start + 1]
        if indicator == b"\t":
            raise UnsupportedSyntaxError
        if indicator in b"&*#\r\n":
            return self._parse_value(start if indicator in (b"&", b"*") else dash.start(1), column, context)
        self.position, self.column = start, column + start - dash.start()
        return self._parse_node(column, context.depth + 1)

    def _parse_mapping(self, context: MemberContext) -> Mapping:
        entries, column = [], self.column
        while self.column >= column:
            entries.append(self.parse_member(context, self.parse_block_entry, self.recover_entry))
        return Mapping(context.start, entries[-1].value.end, False, entries)

    def parse_block_entry(self, context: MemberContext) -> Entry:
        start, column = self.position, self.column
        if column != context.column or not (key := _KEY.match(self.data, start)):
            raise UnsupportedSyntaxError
        if key[2]:
            self._advance_line(key.end(), column)
            return make_word_entry(key)
        return make_entry(resolve_key(key[1]), start, key.end(1), self._parse_value(key.end(), column, context))

    def _parse_value(self, start: int, column: int, context: MemberContext) -> Node:
        """Parse the node after a colon or a dash, with its anchor."""
        if not self.data.startswith((b"&", b"*"), start):
            return self._parse_content(start, column, context)
        link = self.require_match(_LINK, start)
        if link[1] == b"&":
            return self.add_anchor(link[2], start, self._parse_content(link.end(), column, context))
        self._advance_line(link.end(2), column)
        return self.add_alias(link[2], start, context.depth + 1)

    def _parse_content(self, start: int, column: int, context: MemberContext) -> Node:
        if not (next_line := _NEXT_LINE.match(self.data, start)):
            return self._parse_inline_value(start, column, context.depth + 1)
        self._set_position(*next_line.span(1))
        if self.column > column or (
            context.is_mapping and self.column == column and _DASH.match(self.data, self.position)
        ):
            return self._parse_node(column, context.depth + 1)
        if self.column == column and self.data.startswith((b"|", b">"), self.position):
            raise UnsupportedSyntaxError  # a block scalar need not be indented
        return Scalar(start, start, "", None)

    def _parse_entry_at(self, start: int, column: int) -> Entry:
        if (key := _KEY.match(self.data, start)) and key[2]:
            return make_word_entry(key)
        context = MemberContext(start, column, ISOLATED_ENTRY_DEPTH, True)
        return self.create_parser_at(start, context).parse_block_entry(context)
