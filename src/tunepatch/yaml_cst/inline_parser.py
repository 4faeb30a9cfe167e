"""The fast parser for scalars and flow collections, including JSON."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Self, TypeVar

from tunepatch.yaml_cst.lazy_nodes import DeferredMapping, DeferredSequence, FlatSequence, ItemLoader, make_plain_scalar
from tunepatch.yaml_cst.nodes import MAX_DEPTH, Entry, Mapping, Node, Scalar, Sequence
from tunepatch.yaml_cst.parse_state import ParseState
from tunepatch.yaml_cst.syntax import (
    COMMENT,
    FLAT_ENTRY,
    FLAT_MAPPING,
    KEY,
    WORD,
    MemberContext,
    UnsupportedSyntaxError,
    resolve_key,
)

Member = TypeVar("Member", Node, Entry)
MAX_FAST_DEPTH = MAX_DEPTH // 2
# Nodes take up to 50 times the size of their text, so in a larger file the nodes of each item are discarded.
MAX_EAGER_FILE_SIZE = 1 << 20
_MAX_DEFERRED_ITEM_SIZE = 100_000

_PLAIN_START = rb"(?>[^\0- !-'*,:<-@[\]`{-}\x7f-]|-(?=[\w.]))"
_BLOCK_PLAIN = rb"%s(?>[^\0- :\x7f]++|:(?=[!-~])| ++(?=[^\0- #:\x7f]))*+" % _PLAIN_START
_FLOW_PLAIN = rb"%s(?>[^\0- ,:?[\]{}\x7f]++|:(?=\w)|(?> *+\r?\n)? ++(?=[\w(]))*+" % _PLAIN_START
_WRAPPED_QUOTED = rb"""'(?>[^'\0-\x1f\x7f]++|''|\r?\n(?= ++[!-~]))*+'|"(?>[^"\\\0-\x1f\x7f]++|\r?\n(?= ++[!-~]))*+\""""
_WRAPPED_FLAT_LIST = re.compile(rb"\[[ \r\n]*+(?:%s(?>,[ \r\n]*+%s)*+[ \r\n]*+)?\]" % (WORD, WORD))
_FLOW_SPACE = rb"(?>[ \t]++|\r?\n(?!---|\.\.\.|%%)|(?<=\s)%s)*+" % COMMENT
_FLOW_KEY = rb"""(%s) {0,200}+:(?:(?=\s)|(?<=["']:))%s""" % (KEY, _FLOW_SPACE)
_FLOW_LINK = rb"&([\w-]++)\s%s(?![&*])|\*([\w-]++)(?=[\s,\]}])" % _FLOW_SPACE
_FLOW_DELIMITER = rb"%s(?:,%s|(?=[\]}]))" % (_FLOW_SPACE, _FLOW_SPACE)

# Most runs need few of the patterns, and compiling all of them would add to the start-up time.
compile_pattern = lru_cache(maxsize=128)(re.compile)


class InlineParser:
    """Accepts only text that PyYAML loads with the same result. Another member is passed to ruamel.yaml."""

    position = 0  # after a member of a collection: the start of the next token

    def __init__(self, state: ParseState, defer_items: bool = False) -> None:
        self.state, self.data = state, state.data
        self.defer_items = defer_items

    def parse_inline(self, start: int, depth: int, in_flow: bool) -> Node:
        """Parse the scalar or flow collection at `start`."""
        data = self.data
        indicator = data[start : start + 1]
        if indicator == b"[" and (match := _WRAPPED_FLAT_LIST.match(data, start)):
            return FlatSequence(data, start, match.end())
        if indicator == b"{" and (match := compile_pattern(FLAT_MAPPING).match(data, start)):
            return DeferredMapping(start, match.end(), True, self._load_flat_mapping, start)
        if indicator in (b"[", b"{"):
            return self._parse_flow_collection(MemberContext(start, None, depth, indicator == b"{"))
        if indicator in (b"'", b'"'):
            match = self.require_match(_WRAPPED_QUOTED, start)
            text = _join_wrapped_lines(match[0])[1:-1]
            text = text.replace("''", "'") if indicator == b"'" else text
            return Scalar(start, match.end(), text, text)
        if in_flow and indicator in (b"&", b"*"):
            link = self.require_match(_FLOW_LINK, start)
            if link[2]:
                return self.add_alias(link[2], start, depth)
            return self.add_anchor(link[1], start, self.parse_inline(link.end(), depth, in_flow))
        match = self.require_match(_FLOW_PLAIN if in_flow else _BLOCK_PLAIN, start)
        return make_plain_scalar(start, match.end(), _join_wrapped_lines(match[0]))

    def require_match(self, pattern: bytes, start: int) -> re.Match[bytes]:
        if match := compile_pattern(pattern).match(self.data, start):
            return match
        raise UnsupportedSyntaxError

    def add_alias(self, name: bytes, start: int, depth: int) -> Node:
        if name.decode() not in self.state.anchors:
            raise UnsupportedSyntaxError
        return self.state.add_alias(name.decode(), start, start + len(b"*" + name), depth)

    def add_anchor(self, name: bytes, start: int, node: Node) -> Node:
        node.start = start
        return self.state.add_anchor(name.decode(), node)

    def parse_member(
        self,
        context: MemberContext,
        parse: Callable[[MemberContext], Member],
        recover: Callable[[int, MemberContext], Member],
    ) -> Member:
        """Parse the member at `position` with `parse`, or with `recover` if its syntax is unsupported."""
        start, checkpoint = self.position, self.state.get_checkpoint()
        try:
            return parse(context)
        except UnsupportedSyntaxError:
            if not self.state.allow_ruamel:
                raise
        self.state.restore_checkpoint(checkpoint)
        return recover(start, context)

    def recover_item(self, start: int, context: MemberContext) -> Node:
        from tunepatch.yaml_cst import ruamel_parser

        item = ruamel_parser.parse_item(self.state, start, context)
        self.skip_member_suffix(item.end, context)
        return item

    def recover_entry(self, start: int, context: MemberContext) -> Entry:
        from tunepatch.yaml_cst import ruamel_parser

        entry = ruamel_parser.parse_entry(self.state, start, context)
        self.skip_member_suffix(entry.value.end, context)
        return entry

    def skip_member_suffix(self, end: int, context: MemberContext) -> None:
        """Move `position` to the next member or the closing bracket."""
        self.position = self.require_match(_FLOW_DELIMITER, end).end()

    def parse_item(self, context: MemberContext) -> Node:
        return self.parse_member(context, self._parse_flow_item, self.recover_item)

    def create_item_loader(self, context: MemberContext) -> ItemLoader:
        @lru_cache(maxsize=1)
        def load_item(start: int) -> Node:
            return self.create_parser_at(start, context).parse_item(context)

        return load_item

    def create_parser_at(self, start: int, context: MemberContext) -> Self:
        parser = type(self)(self.state)
        parser.position = start
        return parser

    def should_defer_item(self, item: Node, context: MemberContext) -> bool:
        is_eager = type(item) in (Mapping, Sequence)
        return is_eager and context.depth > 0 and not item.anchor and item.end - item.start < _MAX_DEFERRED_ITEM_SIZE

    def _load_flat_mapping(self, start: int) -> Node:
        end = self.require_match(FLAT_MAPPING, start).end()
        matches = compile_pattern(FLAT_ENTRY).finditer(self.data, start, end)
        return Mapping(start, end, True, list(map(make_word_entry, matches)))

    def _parse_flow_collection(self, context: MemberContext) -> Node:
        if context.depth > MAX_FAST_DEPTH:
            raise UnsupportedSyntaxError
        data = self.data
        self.position = self.require_match(_FLOW_SPACE, context.start + 1).end()
        if context.is_mapping:
            entries = []
            while not data.startswith(b"}", self.position):
                entries.append(self.parse_member(context, self._parse_flow_entry, self.recover_entry))
            return Mapping(context.start, self.position + 1, True, entries)
        items, load_item = [], None
        while not data.startswith(b"]", self.position):
            start, item = self.position, self.parse_item(context)
            if self.defer_items and self.should_defer_item(item, context):
                load_item = load_item or self.create_item_loader(context)
                item = make_deferred_item(item, load_item, start)
            items.append(item)
        return Sequence(context.start, self.position + 1, True, items, [item.start for item in items])

    def _parse_flow_item(self, context: MemberContext) -> Node:
        return self._parse_flow_value(self.position, context)

    def _parse_flow_entry(self, context: MemberContext) -> Entry:
        key = self.require_match(_FLOW_KEY, self.position)
        return Entry(resolve_key(key[1]), *key.span(1), self._parse_flow_value(key.end(), context))

    def _parse_flow_value(self, start: int, context: MemberContext) -> Node:
        node = self.parse_inline(start, context.depth + 1, in_flow=True)
        self.position = self.require_match(_FLOW_DELIMITER, node.end).end()
        return node


def make_deferred_item(item: Node, load_item: ItemLoader, item_start: int) -> Node:
    assert isinstance(item, Mapping | Sequence)
    node_type = DeferredMapping if isinstance(item, Mapping) else DeferredSequence
    return node_type(item.start, item.end, item.flow, load_item, item_start)


def make_word_entry(match: re.Match[bytes]) -> Entry:
    """The groups of `match` are a KEY and a WORD."""
    return Entry(resolve_key(match[1]), *match.span(1), make_plain_scalar(*match.span(2), match[2].decode()))


def _join_wrapped_lines(text: bytes) -> str:
    if b"\n" not in text:
        return text.decode()
    return b" ".join(line.strip(b" \r") for line in text.split(b"\n")).decode()
