"""The shape of a line is the line with a simple value replaced by its type, and a comment by a marker."""

import re

from tunepatch.yaml_cst.memo import BoundedTable, Memo
from tunepatch.yaml_cst.scalars import hash_number, resolve_scalar
from tunepatch.yaml_cst.syntax import COMMENT, FLAT_ENTRY, FLAT_LIST, FLAT_MAPPING, KEY, QUOTED, WORD, resolve_key

SIMPLE_LINE = re.compile(
    rb"( *+(?:- |%s {0,200}+: ++))(?:(%s)|(%s|%s|%s)|(&\w++ %s|\*\w++))([ \t]++%s)?(\r?)| *+%s\r?"
    % (KEY, WORD, QUOTED, FLAT_LIST, FLAT_MAPPING, FLAT_LIST, COMMENT, COMMENT)
)


class LineShape:
    """Interned, so that tuples of shapes are hashed and compared by identity."""

    __slots__ = ("example", "is_link", "is_verbatim", "key_column")

    def __init__(self, example: bytes, is_verbatim: bool, is_link: bool) -> None:
        self.example = example
        self.is_verbatim = is_verbatim  # `example` is the only line of this shape
        self.is_link = is_link  # the value has an anchor or is an alias
        content = example.lstrip(b" ")
        is_key = content.strip() and not content.startswith((b"#", b"- ")) and content.strip() != b"-"
        self.key_column = len(example) - len(content) if is_key else None

    def is_uncommented_entry(self, column: int) -> bool:
        return self.key_column == column and not self.is_verbatim and b"#" not in self.example


LineShapes = tuple[LineShape, ...]


class LineTable:
    """The shape and the checksum term of each line, in mappings whose keys are at `column`."""

    def __init__(self, column: int) -> None:
        self._column = column
        self.shapes = Memo(self._add_shape)
        self.hashes = Memo(self._add_hash)
        self._interned_shapes: BoundedTable[object, LineShape] = BoundedTable()

    def _add_shape(self, text: bytes) -> LineShape:
        signature: object = text
        example, link = text, None
        if match := SIMPLE_LINE.fullmatch(text):
            prefix, word, other, link, comment, carriage_return = match.groups()
            value_type = _get_word_type(word) if word else other and _get_inline_type(other)
            signature = (prefix, value_type, bool(comment), carriage_return)
            if link:
                example = prefix + b"[] #"
        if (shape := self._interned_shapes.get(signature)) is None:
            shape = LineShape(example, is_verbatim=match is None, is_link=bool(link))
            self._interned_shapes.store_value(signature, shape, len(text))
        return self.shapes.store_value(text, shape, len(text))

    def _add_hash(self, text: bytes) -> int:
        """Return the `hash_number` of the line's entry if that is at the column of the table, or else 0."""
        match, value_hash = SIMPLE_LINE.fullmatch(text), 0
        if match and match[2] and self.shapes[text].key_column == self._column:
            value_hash = hash_number(resolve_key(match[1].strip(b" :")), resolve_scalar(match[2].decode()))
        return self.hashes.store_value(text, value_hash, len(text))


def _get_word_type(word: bytes) -> object:
    return type(resolve_scalar(word.decode()))


def _get_inline_type(text: bytes) -> object:
    """Return the opening character of a list or quoted scalar, or the keys and value types of a flow mapping."""
    if not text.startswith(b"{"):
        return text[:1]
    return tuple((key, _get_word_type(word)) for key, word in re.findall(FLAT_ENTRY, text))
