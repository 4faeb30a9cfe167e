"""The parts of YAML's grammar that several parser modules use."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from tunepatch.yaml_cst.scalars import resolve_scalar

# A plain scalar that has the same meaning in a block and in a flow collection.
WORD = rb"-?+\.?+\w[0-9A-Za-z_.+=/-]*+"  # a set without \w is matched faster
# A quoted scalar on one line, without escapes.
QUOTED = rb"""'[^'\0-\x1f\x7f]*+'|"[^"\\\0-\x1f\x7f]*+\""""
# YAML limits an implicit key to 1024 characters.
KEY = rb"""(?>-?\w[\w.-]{0,200}+|'[ -&(-~]{0,200}+'|"[ !#-[\]-~]{0,200}+")"""
FLAT_LIST = rb"\[(?:%s(?>, %s)*+)?\]" % (WORD, WORD)
FLAT_MAPPING = rb"\{%s: %s(?>, %s: %s)*+\}" % (KEY, WORD, KEY, WORD)
FLAT_ENTRY = rb"(%s): (%s)" % (KEY, WORD)  # finds the entries of a FLAT_MAPPING
COMMENT = rb"#[^\0-\x08\n-\x1f\x7f]*+"
_QUOTED_VALUE = re.compile(rb"""(?<=: )(?:'[^'"\n]*+'|"[^'"\\\n]*+")(?![^\r\n])""")


class UnsupportedSyntaxError(Exception):
    """The fast parser does not accept the text, which may be valid YAML or not."""


class MemberContext(NamedTuple):
    """The collection that contains a member."""

    start: int
    column: int | None  # of its keys or dashes; None in flow style
    depth: int
    is_mapping: bool


@lru_cache(maxsize=4096)
def resolve_key(text: bytes) -> Hashable:
    """Return the value of a match of KEY."""
    return text[1:-1].decode() if text.startswith((b"'", b'"')) else resolve_scalar(text.decode())


def has_only_single_line_quotes(text: bytes) -> bool:
    """Return True only if each quote in `text` belongs to a value that ends on its line."""
    for quote in (b"'", b'"'):
        offset = 0
        while (offset := text.find(quote, offset)) >= 0:
            if not (match := _QUOTED_VALUE.match(text, offset)):
                return False
            offset = match.end()
    return True


def find_block_end(data: bytes, start: int, column: int, is_entry: bool = False) -> int:
    """Return the start of the first line after `start` that has content at or before `column`, or `len(data)`.

    The header of a block scalar at `column` continues the block. With `is_entry`, so does a dash or a colon.
    """
    match = _compile_block_end_pattern(column, is_entry).search(data, start)
    return match.start() + 1 if match else len(data)


@lru_cache(maxsize=64)
def _compile_block_end_pattern(column: int, is_entry: bool) -> re.Pattern[bytes]:
    continuation = rb"(?:[|>]|[-:]\s)" if is_entry else rb"[|>]"
    return re.compile(rb"\n(?! {%d}| {%d}%s) *+[^\t\r\n#]" % (column + 1, column, continuation))
