"""A database header as entries, vendors, architecture blocks and rows, each with its span.

Vendors and rows are built on first access, since most commands read few of the 12,000 rows.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from tunepatch.clblast import cpp, names
from tunepatch.clblast.names import DEFAULT, BlockKey
from tunepatch.core.splice import Span
from tunepatch.core.text import get_line_number
from tunepatch.errors import TunepatchError

# Group 1 is the device name, and group 2 the values.
ROW = re.compile(
    cpp.expand_pattern(rb'\{ (?:Name \{ "S" \}|kDeviceNameDefault) , Params \{([0-9,\t-\r\x20]*+)\} ,? \}')
)


class MalformedHeader(TunepatchError):
    """The text is not a database entry."""


class Row(NamedTuple):
    block: "Block"
    name: str  # without its padding; DEFAULT for kDeviceNameDefault
    match: re.Match[bytes]

    @property
    def span(self) -> Span:
        return self.match.span()

    @property
    def is_default(self) -> bool:
        return self.match[1] is None

    @property
    def line(self) -> int:
        return get_line_number(self.match.string, self.match.start())

    @property
    def values(self) -> tuple[int, ...]:
        """As written, padding included."""
        if (values := parse_values(self.match[2])) is None:
            raise self.block.entry.header.make_syntax_error(
                "decimal numbers with commas between them", self.match.start(2)
            )
        return values

    @property
    def parameters(self) -> dict[str, int]:
        parameter_names, values = self.block.entry.parameters, self.values
        return dict(
            zip(parameter_names, values + (0,) * len(parameter_names), strict=False)
        )  # C++ fills a short row with zeros


_VALUES = re.compile(cpp.expand_pattern(rb"(?> (?:0|[1-9][0-9]{0,18}+) (?:,|\Z))*+ "))


@lru_cache(maxsize=1 << 14)
def parse_values(text: bytes) -> tuple[int, ...] | None:
    return tuple(map(int, text.replace(b",", b" ").split())) if _VALUES.fullmatch(text) else None


class Block:
    """The rows of one architecture."""

    def __init__(self, entry: "Entry", block_key: BlockKey, match: re.Match[bytes]) -> None:
        self.entry, self.key, self.match = entry, block_key, match

    @property
    def span(self) -> Span:
        return self.match.start(1), self.match.end(4)

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(self, DEFAULT if match[1] is None else cpp.decode_string_literal(match[1]).rstrip(), match)
            for match in ROW.finditer(self.match.string, *self.match.span(3))
        ]

    def get_row(self, name: str) -> Row | None:
        """The first one wins, as in the library."""
        is_literal = (text := self.match[3]).isascii() and b"\\" not in text
        if name != DEFAULT and is_literal and name.encode(errors="replace") not in text:
            return None
        return next((row for row in self.rows if row.name == name), None)


class Vendor(NamedTuple):
    name: str
    type: str
    span: Span
    body: int  # the offset after the opening brace of the block list
    blocks: list[Block]


@dataclass(eq=False)
class Entry:
    """One kernel at one precision."""

    header: "Header"
    start: int
    kernel: str
    precision: int
    parameters: tuple[str, ...]
    parameters_span: Span
    body: int  # the offset after the opening brace of the vendor list
    parse_vendors: Callable[["Entry"], list[Vendor]]

    def __str__(self) -> str:
        return self.kernel if self.is_fallback else f"{self.kernel}_{self.precision}"

    @property
    def is_fallback(self) -> bool:
        """Apple's hand-written values, which only keep its CPU driver from crashing."""
        return self.precision == names.ANY_PRECISION

    @cached_property
    def vendors(self) -> list[Vendor]:
        return self.parse_vendors(self)

    @cached_property
    def blocks(self) -> list[Block]:
        return [block for vendor in self.vendors for block in vendor.blocks]

    def find_params_spans(self) -> list[tuple[Span, bytes]]:
        """Return the span and content of each Params, without building Row objects."""
        end = self.vendors[-1].span[1] if self.vendors else self.body
        return [(match.span(2), match[2]) for match in ROW.finditer(self.header.code, self.body, end)]

    def get_block(self, block_key: BlockKey) -> Block | None:
        """As in the library, only the first block list of the vendor and type is searched."""
        blocks = next((vendor.blocks for vendor in self.vendors if (vendor.name, vendor.type) == block_key[:2]), [])
        return next((block for block in blocks if block.key == block_key), None)

    def get_row(self, block_key: BlockKey, name: str) -> Row | None:
        return block.get_row(name) if (block := self.get_block(block_key)) else None

    def iter_rows(self) -> Iterator[Row]:
        return (row for block in self.blocks for row in block.rows)


class Header:
    def __init__(self, path: str, data: bytes, code: bytes) -> None:
        self.path, self.data = path, data
        self.code = code  # `data` with spaces in place of everything that the compiler ignores
        self.entries: list[Entry] = []

    def make_syntax_error(self, expected: str, offset: int) -> MalformedHeader:
        rest = self.code[offset:].lstrip()
        cause = "" if rest else ", but the file ends"
        if rest.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
            cause = ", but found a merge-conflict marker"
        elif rest.startswith(b"#"):
            cause = ", but found a preprocessor directive that tunepatch cannot evaluate"
        line = get_line_number(self.data, max(len(self.code) - max(len(rest), 1), 0))
        return MalformedHeader(f"expected {expected}{cause}; correct the header", self.path, line)
