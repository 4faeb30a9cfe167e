"""The general parser, built on ruamel.yaml's events. It parses one member of a collection, or a whole file."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate
from typing import Any, TypeVar

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from tunepatch.core.text import BOM, find_line_start, get_line_number
from tunepatch.yaml_cst.nodes import (
    MERGE,
    Document,
    Entry,
    MalformedYamlError,
    Mapping,
    Node,
    Scalar,
    Sequence,
    make_entry,
)
from tunepatch.yaml_cst.parse_state import ParseState
from tunepatch.yaml_cst.scalars import resolve_scalar
from tunepatch.yaml_cst.syntax import MemberContext, UnsupportedSyntaxError, find_block_end

Result = TypeVar("Result")
_BEFORE_DASH = re.compile(rb"(?>[^-#&!]|#[^\r\n]*|[&!]\S*)*+")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("bool", "int", "float", "null")}
_SAFE_TAGS = {None, "!", *_TYPED_TAGS, *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))}
_PARSER_ERRORS = (YAMLError, AssertionError, ValueError, OverflowError)
# The problems for which the C parser and PyYAML both reject text that the Python parser accepts.
_PYYAML_PROBLEM = re.compile(r"did not find expected (?!',')|found a tab character")
_C_ONLY_PROBLEM = "found unexpected ':'"
# The Python parser takes several seconds per MiB. A solution has about 5 kB.
MAX_WINDOW_SIZE = 2 << 20
_MIN_FLOW_WINDOW_SIZE = 256
_FLOW_WINDOW_END = re.compile(rb"[,\n]")


class _TruncatedWindowError(Exception):
    """The parser failed at the end of its window, so more of the file may complete the member."""


def parse_with_ruamel(data: bytes) -> Document:
    state = ParseState(data, allow_ruamel=True)
    start = len(BOM) if data.startswith(BOM) else 0
    return state.build_document(_Composer(state, "", start, len(data), start).run_parser(_Composer.compose_roots))


def _parse_member(
    state: ParseState, start: int, context: MemberContext, compose: Callable[["_Composer", int], Result]
) -> Result:
    """Parse the member at `start` from a window of the file, which doubles until it contains the member."""
    data, min_size = state.data, 0  # the member is known to have at least `min_size` bytes
    if context.column is None:
        # The line break keeps the scanner from searching beyond the closing bracket for a colon.
        prefix, min_end = "{\n " if context.is_mapping else "[\n ", start + _MIN_FLOW_WINDOW_SIZE
    else:
        # A placeholder member opens the collection, so that a wrong indentation is an error here too.
        placeholder = "key: []" if context.is_mapping else "- []"
        indentation = len(data[find_line_start(data, start) : start].removeprefix(BOM))
        prefix, min_end = f"{' ' * context.column}{placeholder}\n{' ' * indentation}", start
    while True:
        if context.column is None:
            end = delimiter.end() if (delimiter := _FLOW_WINDOW_END.search(data, min_end)) else len(data)
        else:
            end = find_block_end(data, min_end, context.column, context.is_mapping)
        if max(min_size, end - max(start, min_end)) > MAX_WINDOW_SIZE:
            message = (
                f"an item or entry with invalid or uncommon syntax exceeds the limit of {MAX_WINDOW_SIZE >> 20} MiB"
            )
            raise state.make_limit_error(message, start, "close its brackets and quotes, or exclude the file")
        try:
            composer = _Composer(state, prefix, start, end, context.start)
            return composer.run_parser(lambda composer: composer.compose_member(context, compose))
        except _TruncatedWindowError:
            min_size, min_end = end - start, end + (end - start)


def parse_item(state: ParseState, start: int, context: MemberContext) -> Node:
    return _parse_member(state, start, context, _Composer.compose_next_node)


def parse_entry(state: ParseState, start: int, context: MemberContext) -> Entry:
    return _parse_member(state, start, context, _Composer.compose_next_entry)


class _Composer:
    """Builds nodes for `prefix` followed by `data[start:end]`. Offsets in `prefix` map to `prefix_offset`."""

    events: Iterator[Any]

    def __init__(self, state: ParseState, prefix: str, start: int, end: int, prefix_offset: int) -> None:
        self.state, self.data = state, state.data
        self.text = text = prefix + self.data[start:end].decode()
        self.prefix_length, self.prefix_offset = len(prefix), prefix_offset
        self.is_truncated = end < len(self.data)
        # Marks count characters; these two lists convert them to byte offsets.
        self.wide_indices = [] if text.isascii() else [match.start() for match in re.finditer(r"[^\0-\x7f]", text)]
        extra_bytes = (len(text[index].encode()) - 1 for index in self.wide_indices)
        self.shifts = list(accumulate(extra_bytes, initial=start - len(prefix)))

    def run_parser(self, compose: Callable[["_Composer"], Result]) -> Result:
        self.state.used_ruamel = True
        try:
            return self._run_backend(compose, pure=False)
        except _PARSER_ERRORS as error:
            c_error = error
        if len(self.text) > MAX_WINDOW_SIZE and getattr(c_error, "problem", None) != _C_ONLY_PROBLEM:
            raise self._convert_parser_error(c_error) from c_error
        try:
            # The Python parser has clearer messages, and like PyYAML it accepts `[gfx90a:xnack-]`.
            result = self._run_backend(compose, pure=True)
        except _PARSER_ERRORS as error:
            raise self._convert_parser_error(error) from error
        if _PYYAML_PROBLEM.match(getattr(c_error, "problem", None) or ""):
            raise self._convert_parser_error(c_error) from c_error
        return result

    def _run_backend(self, compose: Callable[["_Composer"], Result], pure: bool) -> Result:
        checkpoint = self.state.get_checkpoint()
        self.events = YAML(typ="safe", pure=pure).parse(self.text)
        try:
            with warnings.catch_warnings(action="ignore"):
                return compose(self)
        except _PARSER_ERRORS as error:
            self.state.restore_checkpoint(checkpoint)
            mark = getattr(error, "problem_mark", None)
            if self.is_truncated and mark and mark.index >= len(self.text):
                raise _TruncatedWindowError from error
            raise

    def _convert_parser_error(self, error: Exception) -> MalformedYamlError:
        mark = getattr(error, "problem_mark", None)
        index = mark.index if mark else getattr(error, "position", self.prefix_length)
        offset = min(self._get_offset(index), len(self.data) - 1)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if mark and (context_mark := getattr(error, "context_mark", None)):
            context_line = get_line_number(self.data, self._get_offset(context_mark.index))
            if context_line != get_line_number(self.data, self._get_offset(index)):
                problem += f" {getattr(error, 'context', '')} from line {context_line}"
        if "'\\t'" in problem:
            problem = "a tab where YAML needs spaces"
        elif ":\N{NO-BREAK SPACE}".encode() in self.data:
            problem += ", perhaps because of a no-break space after a colon"
        elif "alphabetic or numeric" in problem:
            problem = "a value starts with * or & and needs quotes"
        elif b">=" in self.data[max(offset - 1, 0) : offset + 2]:
            problem = "a value starts with >= and needs quotes"
        return self.state.make_syntax_error(problem, offset)

    def _get_offset(self, index: int) -> int:
        if index < self.prefix_length:
            return self.prefix_offset
        return index + self.shifts[bisect_left(self.wide_indices, index)]

    def compose_roots(self) -> list[Node]:
        roots = []
        for event in self.events:
            if isinstance(event, events.DocumentStartEvent):
                self.state.anchors.clear()
                roots.append(self.compose_next_node(0))
        return roots

    def compose_member(self, context: MemberContext, compose: Callable[["_Composer", int], Result]) -> Result:
        for _ in range(3):  # the start of the stream, of the document and of the collection
            next(self.events)
        if context.column is not None:
            compose(self, 0)  # the placeholder
        member = compose(self, context.depth + 1)
        next(self.events)  # raises an error if the text after the member is invalid or truncated
        return member

    def compose_next_node(self, depth: int) -> Node:
        return self._compose_node(next(self.events), depth)

    def compose_next_entry(self, depth: int) -> Entry:
        return self._compose_entry(next(self.events), depth)

    def _compose_node(self, event: Any, depth: int) -> Node:
        if not isinstance(event, events.NodeEvent):
            raise UnsupportedSyntaxError  # the collection ends where the fast parser expected a member
        start, end = self._get_offset(event.start_mark.index), self._get_offset(event.end_mark.index)
        if isinstance(event, events.AliasEvent):
            return self.state.add_alias(event.anchor, start, end, depth)
        self.state.check_depth(depth, start)
        if event.tag not in _SAFE_TAGS:  # type: ignore[attr-defined]
            self.state.foreign_tags.add(start)
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._compose_scalar(event, start, end)
        elif isinstance(event, events.SequenceStartEvent):
            node = self._compose_sequence(start, bool(event.flow_style), depth)
        else:
            node = self._compose_mapping(start, bool(event.flow_style), depth)  # type: ignore[attr-defined]
        return self.state.add_anchor(event.anchor, node) if event.anchor else node

    def _compose_scalar(self, event: Any, start: int, end: int) -> Scalar:
        text = event.value
        if event.style in ("|", ">"):  # its end mark is after the line breaks that follow it
            end = start + len(self.data[start:end].rstrip())
        if event.tag in _TYPED_TAGS:
            return Scalar(start, end, text, resolve_scalar(text.lower()))
        return Scalar(start, end, text, text if event.style or event.tag not in (None, "!") else resolve_scalar(text))

    def _compose_sequence(self, start: int, flow: bool, depth: int) -> Sequence:
        items, dashes, end = [], [], start
        while not isinstance(event := next(self.events), events.SequenceEndEvent):
            item = self._compose_node(event, depth + 1)
            gap = None if flow else _BEFORE_DASH.match(self.data, end, item.start)
            dashes.append(gap.end() if gap else item.start)
            items.append(item)
            end = item.end
        return Sequence(start, self._get_offset(event.end_mark.index) if flow else end, flow, items, dashes)

    def _compose_mapping(self, start: int, flow: bool, depth: int) -> Mapping:
        entries: list[Entry] = []
        while not isinstance(event := next(self.events), events.MappingEndEvent):
            entries.append(self._compose_entry(event, depth + 1))
        # The end mark of a block, like that of the bare pair in `[a: 1]`, is after the comments that follow it.
        has_braces = flow and event.end_mark.index > event.start_mark.index
        end = self._get_offset(event.end_mark.index) if has_braces else entries[-1].value.end
        return Mapping(start, end, flow, entries)

    def _compose_entry(self, key_event: Any, depth: int) -> Entry:
        key_node = self._compose_node(key_event, depth)
        value = self.compose_next_node(depth)
        key = MERGE if self.data[key_node.start : key_node.end] == b"<<" else key_node.to_python()
        if key is MERGE and not _is_mergeable(value.resolve_alias()):
            raise self.state.make_syntax_error("<< takes a mapping or a list of them", key_node.start)
        return make_entry(key if isinstance(key, Hashable) else repr(key), key_node.start, key_node.end, value)


def _is_mergeable(node: Node) -> bool:
    return all(
        isinstance(item.resolve_alias(), Mapping) for item in (node.items if isinstance(node, Sequence) else [node])
    )
