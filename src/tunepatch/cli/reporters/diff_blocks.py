"""A report as a list of blocks, and the printers for text and Markdown. Every string in a block is literal text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tunepatch.cli.output import apply_style
from tunepatch.core.formatting import escape_control_characters


class Code(str):
    """Text from the compared files, such as a path or a key, which Markdown and HTML set in a monospaced font."""

    __slots__ = ()


Cell = str | int
Line = Sequence[str]  # its parts are concatenated


class Heading(NamedTuple):
    parts: Line


class Paragraph(NamedTuple):
    parts: Line


class Items(NamedTuple):
    lines: Sequence[Line]


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]


class DiffLines(NamedTuple):
    """Lines of a patch, each with its line number and its text from the sign on."""

    lines: Iterable[tuple[int, str]]


Block = Heading | Paragraph | Items | Table | DiffLines


def truncate_lines(lines: list[Line], max_count: int | None) -> list[Line]:
    if max_count is None or len(lines) <= max_count + 1:
        return lines
    return [*lines[:max_count], [f"and {len(lines) - max_count:,} more"]]


def format_cell(cell: Cell) -> str:
    return f"{cell:,}" if isinstance(cell, int) else escape_control_characters(cell).replace("\t", " ")


def find_numeric_columns(table: Table) -> list[bool]:
    return [isinstance(cell, int) for cell in table.rows[0]]


def render_text(blocks: Iterable[Block]) -> Iterator[str]:
    indent = ""
    for block_index, block in enumerate(blocks):
        match block:
            case Heading(parts) | Paragraph(parts):
                if block_index:
                    yield ""
                indent = "  "
                yield apply_style("".join(map(format_cell, parts)), "bold" if isinstance(block, Heading) else "")
            case Items(lines):
                yield from (indent + "".join(map(format_cell, parts)) for parts in lines)
            case Table():
                yield from (indent + line for line in _format_table(block))
            case DiffLines(lines):
                for number, text in lines:
                    yield f"  {number:6}  {apply_style(escape_control_characters(text), text[0])}"


def _format_table(table: Table) -> Iterator[str]:
    rows = [list(map(format_cell, row)) for row in (table.headings, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.rjust if is_numeric else str.ljust for is_numeric in find_numeric_columns(table)]
    for row in rows:
        yield "  ".join(align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)).rstrip()


def render_markdown(blocks: Iterable[Block]) -> Iterator[str]:
    for block_index, block in enumerate(blocks):
        if block_index:
            yield ""
        match block:
            case Heading(parts):
                yield "#### " + "".join(map(_format_markdown, parts))
            case Paragraph(parts):
                yield "".join(map(_format_markdown, parts))
            case Items(lines):
                yield from ("- " + "".join(map(_format_markdown, parts)) for parts in lines)
            case Table(headings, rows):
                yield _join_markdown_cells(headings)
                yield "|" + "".join(" ---: |" if is_numeric else " --- |" for is_numeric in find_numeric_columns(block))
                yield from map(_join_markdown_cells, rows)
            case DiffLines(lines):
                # Each line starts with its sign, so none can close the fence.
                yield "```diff"
                yield from (escape_control_characters(text) for _, text in lines)
                yield "```"


def _join_markdown_cells(cells: Sequence[Cell]) -> str:
    return "| " + " | ".join(_format_markdown(cell).replace("|", "\\|") for cell in cells) + " |"


def _format_markdown(cell: Cell) -> str:
    text = format_cell(cell)
    if not isinstance(cell, Code) or not text:
        return re.sub(r"[\\`*_\[\]<&~$]", r"\\\g<0>", text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
