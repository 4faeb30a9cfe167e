"""The subset of C++ that a database header uses: comments, conditional directives and string literals."""

import re
from dataclasses import dataclass

from tunepatch.core.text import decode_text, encode_text, find_line_start, get_line_number
from tunepatch.errors import TunepatchError

STRING = rb'"((?>[^"\\\n]++|\\.)*+)"'
_COMMENT = re.compile(rb"/(?:/(?>[^\\\n]++|\\(?:\r?\n)?)*+|\*(?:(?s:.*?)(\*/))?)")
_OUTSIDE_STRINGS = re.compile(rb'(?>[^"]++|%s)*+' % STRING)
_MASK_TABLE = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_CONDITIONAL = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*+#[ \t]*+((?:el)?if(?:n?def)?|else|endif)\b((?>[^\\\n]++|\\(?:\r?\n)?)*+)"
)
_CONSTANT_CONDITION = re.compile(rb"([!(\s]*+)(?:([0-9]++)[uUlL]*+|(true)|false)[)\s]*+")
_GUARD_CONDITION = re.compile(rb"(?:ifndef\s++|if\s*+!\s*+defined[(\s]++)(\w++)[)\s]*?\n\s*+#\s*+define\s++\1\b")
_ESCAPES = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def mask_comments(data: bytes) -> bytes:
    """Replace comments with spaces, preserving offsets and line breaks."""
    code = bytearray(data)
    offset = 0
    while comment := _COMMENT.search(data, offset):
        start, offset = comment.span()
        if not _OUTSIDE_STRINGS.fullmatch(code, find_line_start(data, start), start):
            offset = start + 1
        elif comment[0] == b"/*":
            raise TunepatchError("this comment is never closed; add its */", line=get_line_number(data, start))
        else:
            code[start:offset] = comment[0].translate(_MASK_TABLE)
    return bytes(code)


@dataclass
class _ConditionalGroup:
    """The state of one `#if` ... `#endif`."""

    start: int
    is_resolved: bool  # no later branch can be taken
    is_active: bool = False
    undecidable_offset: int | None = None  # of the first condition that depends on a macro


def mask_disabled_code(code: bytes, relevant_pattern: re.Pattern[bytes]) -> bytes:
    """Replace conditional directives, and the branches that they disable, with spaces. `code` has no comments.

    Only constants and include guards are evaluated. Any other condition is left in the result, and is an error if the
    code that depends on it matches `relevant_pattern`.
    """
    if not re.search(rb"#[ \t]*+(?:if|el|endif)", code):
        return code
    result = bytearray(code)
    groups: list[_ConditionalGroup] = []
    previous_end = 0
    for directive in _CONDITIONAL.finditer(code):
        keyword, (start, end) = directive[1], directive.span()
        is_active = not groups or groups[-1].is_active
        if keyword.startswith(b"if"):
            groups.append(_ConditionalGroup(start, is_resolved=not is_active))
        elif not groups:
            raise TunepatchError(
                f"#{keyword.decode()} has no matching #if; remove it", line=get_line_number(code, start)
            )
        group = groups[-1]
        if keyword != b"endif":
            condition = False if group.is_resolved else _evaluate_condition(directive)
            if condition is None and group.undecidable_offset is None:
                group.undecidable_offset = start
            group.is_active = condition is not False
            group.is_resolved |= condition is True
        mask_start = start if is_active else previous_end
        mask_end = end if group.undecidable_offset is None else start
        result[mask_start:mask_end] = code[mask_start:mask_end].translate(_MASK_TABLE)
        previous_end = end
        if keyword == b"endif":
            offset = groups.pop().undecidable_offset
            if offset is not None and relevant_pattern.search(result, offset, start):
                raise TunepatchError(
                    "cannot evaluate this preprocessor condition, on which database code depends",
                    line=get_line_number(code, offset),
                    hint="replace it with #if 0 or #if 1, or exclude the file",
                )
    if groups:
        raise TunepatchError("this #if is never closed; add its #endif", line=get_line_number(code, groups[-1].start))
    return bytes(result)


def _evaluate_condition(directive: re.Match[bytes]) -> bool | None:
    """Return None if the result depends on a macro."""
    if directive[1] == b"else" or _GUARD_CONDITION.match(directive.string, directive.start(1)):
        return True
    if directive[1] in (b"if", b"elif") and (constant := _CONSTANT_CONDITION.fullmatch(directive[2])):
        is_nonzero = bool(constant[3] or (constant[2] or b"").strip(b"0"))
        return is_nonzero != (constant[1].count(b"!") % 2 == 1)
    return None


def decode_string_literal(body: bytes) -> str:
    """The text of a string literal, given without its quotes."""
    return decode_text(
        re.sub(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))", _decode_escape, body) if b"\\" in body else body
    )


def get_literal_size(body: bytes) -> int:
    return len(encode_text(decode_string_literal(body)) if b"\\" in body else body)


def _decode_escape(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = escape.groups()
    return bytes(
        [_ESCAPES.get(letter[0], letter[0]) if letter else int(octal or hexadecimal, 8 if octal else 16) % 256]
    )


def format_string_literal(text: str) -> str:
    """A string literal that holds exactly this text. `??` would start a trigraph."""
    escaped = re.sub(r'["\\]|(?<=\?)\?', r"\\\g<0>", text)
    return (
        '"'
        + "".join(
            char if char.isprintable() else "".join(f"\\{byte:03o}" for byte in encode_text(char)) for char in escaped
        )
        + '"'
    )


def expand_pattern(pattern: bytes) -> bytes:
    """A space in the pattern allows any white space, and `"S"` is a string literal."""
    return pattern.replace(b" ", rb"[\t-\r\x20]*+").replace(b'"S"', STRING)
