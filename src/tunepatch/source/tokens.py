"""Tokens of C, C++ and OpenCL source, and navigation among them. Macros are not expanded."""

import re
from typing import NamedTuple

from tunepatch.core.text import find_line_start, get_line_number
from tunepatch.errors import TunepatchError

_TOKEN = re.compile(
    rb"""(?P<comment>//(?>[^\\\n]++|\\(?:\r?\n)?)*+|/\*(?s:.*?)(?:\*/|\Z)|\\\r?\n)
    |(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\((?P<raw>(?s:.*?))(?:\)(?P=delimiter)"|\Z)
    |(?:u8|[uUL])?(?:"(?>[^"\\\n]++|\\\r?(?s:.))*+"|'(?>[^'\\\n]++|\\.)++')
    |\.?[0-9](?>[eEpP][-+]|'?[\w.])*+
    |[\w$\x80-\xff]++
    |::|->|<=>|<<=?|[<>]=|&&|\|\||\S""",
    re.VERBOSE,
)
CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
# An expression can follow these identifiers, so they are never a type.
EXPRESSION_KEYWORDS = {
    *(b"return", b"co_return", b"co_await", b"co_yield", b"throw", b"else", b"do", b"case"),
    *(b"new", b"delete", b"not", b"and", b"or", b"xor", b"sizeof", b"bitand", b"bitor", b"compl", b"not_eq"),
}


class Token(NamedTuple):
    text: bytes
    start: int
    end: int


def tokenize_source(data: bytes, start: int = 0, end: int | None = None) -> list[Token]:
    matches = _TOKEN.finditer(data, start, len(data) if end is None else end)
    return [Token(match[0], *match.span()) for match in matches if match["comment"] is None]


def get_token_texts(text: bytes) -> list[bytes]:
    return [token.text for token in tokenize_source(text)]


def tokenize_kernel(data: bytes) -> list[Token]:
    """Also tokenize the content of raw strings, since an .opencl file is one long raw string."""
    tokens = []
    for token in tokenize_source(data):
        match = _TOKEN.match(data, token.start) if token.text.startswith(b'R"') else None
        tokens += tokenize_source(data, *match.span("raw")) if match and match["raw"] else [token]
    return tokens


class TokenList:
    def __init__(self, data: bytes, tokens: list[Token]) -> None:
        self.data, self.tokens = data, tokens

    def get_text(self, index: int) -> bytes:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else b""

    def find_matching_angle_bracket(self, index: int, step: int) -> int | None:
        """Return the index of the partner of the `<` (`step` 1) or `>` (`step` -1) at `index`."""
        depth = brackets = 0
        while (text := self.get_text(index)) not in (b"", b";", b"{", b"}", b"||", b"?") and brackets >= 0:
            brackets += step * ((text in (b"(", b"[")) - (text in (b")", b"]")))
            if brackets == 0 and text in (b"<", b">") and (depth := depth + (step if text == b"<" else -step)) == 0:
                return index
            index += step
        return None

    def is_on_later_line(self, index: int, previous_index: int) -> bool:
        return b"\n" in self.data[self.tokens[previous_index].end : self.tokens[index].start]

    def is_identifier(self, index: int) -> bool:
        return re.match(rb"[A-Za-z_]\w*\Z", self.get_text(index)) is not None

    def is_directive(self, index: int) -> bool:
        start = self.tokens[index].start
        return not self.data[find_line_start(self.data, start) : start].strip() and not self.continues_line(start)

    def continues_line(self, offset: int) -> bool:
        return self.data.endswith((b"\\\n", b"\\\r\n"), 0, find_line_start(self.data, offset))

    def ends_directive(self, index: int, following: int) -> bool:
        """Whether a token is the last of a preprocessor line, or the name in a #define."""
        if self.get_text(index - 1) == b"define" and self.get_text(index - 2) == b"#":
            return True
        gap = re.sub(rb"\\\r?\n", b"", self.data[self.tokens[index].end : self.tokens[following].start])
        return b"\n" in gap and self.is_in_directive(index)

    def is_in_directive(self, index: int) -> bool:
        line_start = find_line_start(self.data, self.tokens[index].start)
        while self.continues_line(line_start):
            line_start = find_line_start(self.data, line_start - 1)
        return self.data[line_start : self.tokens[index].end].lstrip().startswith(b"#")

    def skip_qualifiers(self, index: int) -> int:
        """Return the index of the token before the name at `index` and its namespace or class qualifiers."""
        index -= 1
        while self.get_text(index) == b"::":
            index -= 1
            if self.get_text(index) == b">":
                index = (self.find_matching_angle_bracket(index, -1) or index) - 1
            if self.is_identifier(index) and self.get_text(index) not in EXPRESSION_KEYWORDS:
                index -= 1
        return index

    def make_error(self, message: str, index: int) -> TunepatchError:
        return TunepatchError(message, line=get_line_number(self.data, self.tokens[index].start))
