"""Classification of `name(...)` as a call or a declaration, from its arguments, its neighbours and its scope.

Without expanding macros and resolving types some uses are ambiguous. Those are reported as such, never guessed.
"""

import re
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tunepatch.source.tokens import CLOSERS, EXPRESSION_KEYWORDS, TokenList

_TYPE_KEYWORDS = {
    *(b"void", b"bool", b"char", b"short", b"int", b"long", b"float", b"double", b"signed", b"unsigned", b"auto"),
    *(b"const", b"volatile", b"struct", b"class", b"union", b"enum", b"size_t"),
}
_DECLARATION_KEYWORDS = {
    *_TYPE_KEYWORDS,
    *(b"static", b"inline", b"extern", b"virtual", b"explicit", b"constexpr", b"friend", b"typedef"),
}
_VALUE_KEYWORDS = {
    *EXPRESSION_KEYWORDS,
    *(b"nullptr", b"NULL", b"true", b"false", b"static_cast", b"dynamic_cast", b"const_cast", b"reinterpret_cast"),
}
_STATEMENT_KEYWORDS = {*EXPRESSION_KEYWORDS, b"if", b"elif", b"while", b"for", b"switch", b"constexpr", b"emit"}
_FUNCTION_SPECIFIERS = {b"const", b"volatile", b"noexcept", b"override", b"final", b"try", b"requires", b"throw"}
_ACCESS_SPECIFIERS = {b"public", b"protected", b"private", b"signals", b"slots"}
_MACRO_NAME = re.compile(rb"[A-Z_][A-Z0-9_]++|__\w++")
_VALUE_START = re.compile(rb"""[0-9"'&*(!~{+-]|\.[0-9]|\w++["']""")


class Usage(Enum):
    CALL = auto()
    DECLARATION = auto()
    AMBIGUOUS = auto()


class _Scope(Enum):
    NAMESPACE = auto()
    CLASS = auto()
    BLOCK = auto()  # a function body or a braced initialiser
    PARENTHESES = auto()  # or square brackets


class _Position(NamedTuple):
    scope: _Scope
    statement_start: int  # the index of the first token after the previous `;`, brace or label
    head: range  # the tokens that introduce the scope


class CallClassifier:
    def __init__(self, source: TokenList) -> None:
        self.source = source
        self.get_text = source.get_text

    def classify_usage(self, name: int, arguments: list[range], closer: int) -> Usage:
        """`name` and `closer` are the token indices of the function's name and of the `)` after `arguments`."""
        source, previous = self.source, self.source.skip_qualifiers(name)
        text, follower, position = self.get_text(previous), self.get_text(closer + 1), self._positions[name]
        evidence = {self._classify_argument(argument) for argument in arguments} - {Usage.AMBIGUOUS}
        if text == b"define" and self.get_text(previous - 1) == b"#":
            return Usage.DECLARATION
        if (
            text == b"~"
            and self.get_text(previous - 1) in (b";", b"{", b"}", b"::", b"virtual", b":")
            and not arguments
        ):
            return Usage.DECLARATION
        if text == b"," and Usage.CALL not in evidence and self._is_in_declarator_list(previous, position):
            return Usage.AMBIGUOUS
        if text == b"<" and follower in (b">", b">>") and Usage.CALL not in evidence:
            return Usage.AMBIGUOUS  # `std::function<F(A, B)>` names a type
        starts_statement = previous < position.statement_start or source.ends_directive(previous, previous + 1)
        if not starts_statement and not self._may_be_declaration_prefix(previous, position):
            # `void g(), f(int)` declares f, and so may `MACRO(f(int))`.
            may_declare = text in (b",", b"(", b")", b"<") and evidence == {Usage.DECLARATION}
            return Usage.AMBIGUOUS if may_declare else Usage.CALL
        if len(evidence) == 2:
            # A declaration has no values, but `f(PREFIX NAME, 1)` only resembles one.
            return Usage.CALL if starts_statement and position.scope is _Scope.BLOCK else Usage.AMBIGUOUS
        has_body = follower in (b"{", b":") or follower in _FUNCTION_SPECIFIERS
        if evidence == {Usage.DECLARATION} or (has_body and not evidence):
            is_statement = starts_statement and position.scope is _Scope.BLOCK and not has_body
            return Usage.AMBIGUOUS if is_statement else Usage.DECLARATION
        if not starts_statement:
            return self._classify_after_prefix(previous, bool(evidence), follower, position)
        if evidence or position.scope is not _Scope.CLASS:
            is_constructor = self.get_text(name - 1) == b"::" and self.get_text(name - 2) == self.get_text(name)
            return Usage.DECLARATION if is_constructor and not evidence else Usage.CALL
        is_constructor = any(self.get_text(index) == self.get_text(name) for index in position.head)
        return Usage.DECLARATION if is_constructor else Usage.AMBIGUOUS

    def _classify_after_prefix(self, previous: int, has_values: bool, follower: bytes, position: _Position) -> Usage:
        """Classify a use that has no typed parameter and follows a possible type, which ends at `previous`."""
        text = self.get_text(previous)
        is_in_block = position.scope in (_Scope.BLOCK, _Scope.PARENTHESES) or self.source.is_in_directive(previous)
        if text in (b"*", b"&", b"&&", b">"):
            if follower != b";" and is_in_block:
                return Usage.CALL
            if any(
                self.get_text(index) in _DECLARATION_KEYWORDS for index in range(position.statement_start, previous)
            ):
                return Usage.DECLARATION
            if text == b"&&" and (has_values or is_in_block):
                return Usage.CALL
            return Usage.AMBIGUOUS if is_in_block and text != b">" else Usage.DECLARATION
        if text in _DECLARATION_KEYWORDS:
            return Usage.DECLARATION
        is_on_later_line = self.source.is_on_later_line(previous + 1, previous)
        if text in (b")", b"]") or _MACRO_NAME.fullmatch(text):  # a macro expands to a type or to a statement
            if has_values:
                return Usage.CALL if is_on_later_line or text in (b")", b"]") else Usage.AMBIGUOUS
            return Usage.AMBIGUOUS if is_in_block else Usage.DECLARATION
        # `Type f(1, 2)` declares a variable.
        return Usage.AMBIGUOUS if is_on_later_line and (has_values or is_in_block) else Usage.DECLARATION

    def _may_be_declaration_prefix(self, last: int, position: _Position) -> bool:
        """Return whether the tokens up to `last` could be a type, with specifiers, attributes and macros."""
        source, text = self.source, self.get_text(last)
        if source.is_identifier(last):
            is_member_template = text == b"template" and self.get_text(last - 1) in (b"::", b".", b"->")
            return not is_member_template and (text not in _STATEMENT_KEYWORDS or text == b"constexpr")
        if position.scope is _Scope.PARENTHESES:
            return False
        index, has_name = last, False
        while index >= position.statement_start and not source.ends_directive(index, index + 1):
            text = self.get_text(index)
            if text == b">" and (opener := source.find_matching_angle_bracket(index, -1)):
                index = opener
            elif text in (b")", b"]"):
                index = self._positions[index].head.stop
                if text == b")" and not source.is_identifier(index - 1):
                    return False  # a cast or a parenthesised operand
                has_name |= text == b"]"
            elif text == b'"C"' or (source.is_identifier(index) and self._may_be_in_type(index)):
                has_name = True
            elif text not in (b"*", b"&", b"&&", b"::"):
                return False
            index -= 1
        return has_name

    def _is_in_declarator_list(self, comma: int, position: _Position) -> bool:
        """Return whether the token `comma` is like that in `int x, f(A, B);`."""
        start = position.statement_start
        if self.get_text(start) not in _TYPE_KEYWORDS or self.get_text(start + 1) in (b"(", b"{"):
            return False
        return all(self.get_text(index) not in (b"<", b":", b"#") for index in range(start, comma))

    def _may_be_in_type(self, index: int) -> bool:
        return self.get_text(index) == b"constexpr" or self.get_text(index) not in _STATEMENT_KEYWORDS

    def _classify_argument(self, argument: range) -> Usage:
        """Return DECLARATION for what can only be a parameter, and CALL for what can only be a value."""
        if not argument:
            return Usage.AMBIGUOUS
        first = self.get_text(argument.start)
        if first in _VALUE_KEYWORDS or _VALUE_START.match(first):
            return Usage.CALL
        if first == b"." or (first in _TYPE_KEYWORDS and self.get_text(argument.start + 1) not in (b"(", b"{")):
            return Usage.DECLARATION
        index = argument.start
        while index < argument.stop and (text := self.get_text(index)) not in (*CLOSERS, b"="):
            is_last, next_text = index + 1 == argument.stop, self.get_text(index + 1)
            if text == b"<":
                index = self.source.find_matching_angle_bracket(index, 1) or index
                if self.get_text(index) == b">" and self.source.is_identifier(index + 1):
                    return Usage.DECLARATION
            elif text in (b"*", b"&", b"&&") and (is_last or next_text == b"="):
                return Usage.DECLARATION
            elif self.source.is_identifier(index) and self.source.is_identifier(index + 1):
                return Usage.CALL if next_text in _VALUE_KEYWORDS else Usage.DECLARATION
            elif text in (b"->", b"+", b"-", b"/", b"%", b"?", b"|", b"||", b"<<") or (
                text == b"." and self.source.is_identifier(index + 1) and self.get_text(index - 1) != b"."
            ):
                return Usage.CALL
            index += 1
        return Usage.AMBIGUOUS

    @cached_property
    def _positions(self) -> list[_Position]:
        """The position of each token. A closing bracket belongs to the scope that it closes."""
        positions, outer_positions = [], []
        position = _Position(_Scope.NAMESPACE, 0, range(0))
        for index, token in enumerate(self.source.tokens):
            positions.append(position)
            text = token.text
            if text in CLOSERS:
                outer_positions.append(position)
                head = range(position.statement_start, index)
                if text == b"{":
                    position = _Position(self._classify_scope(head), index + 1, head)
                else:
                    position = _Position(_Scope.PARENTHESES, index, head)
            elif text in (b")", b"]", b"}") and outer_positions:
                position = outer_positions.pop()
            if text in (b";", b"}") or (text == b":" and self._is_label_colon(index, position)):
                position = position._replace(statement_start=index + 1)
        return positions

    def _is_label_colon(self, index: int, position: _Position) -> bool:
        if self.get_text(index - 1) in _ACCESS_SPECIFIERS:
            return True
        start = position.statement_start
        return position.scope is _Scope.BLOCK and (index == start + 1 or self.get_text(start) == b"case")

    def _classify_scope(self, head: range) -> _Scope:
        """Classify the braces that follow the tokens `head`."""
        texts = [self.get_text(index) for index in head]
        if b"namespace" in texts or texts[-1:] == [b'"C"']:
            return _Scope.NAMESPACE
        keyword_indices = [index for index, text in enumerate(texts) if text in (b"class", b"struct", b"union")]
        if not keyword_indices:
            return _Scope.BLOCK
        suffix = texts[keyword_indices[-1] :]
        is_function = b")" in suffix and (suffix[-1] in (b")", *_FUNCTION_SPECIFIERS - {b"final"}) or b"->" in suffix)
        return _Scope.BLOCK if is_function or b"=" in suffix else _Scope.CLASS
