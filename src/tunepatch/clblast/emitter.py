"""Rows and blocks as CLBlast's generator writes them, and the splices that insert, modify or remove them."""

import re
from collections.abc import Iterator, Sequence

from tunepatch.clblast import cpp, names
from tunepatch.clblast.model import Entry, Header, Row
from tunepatch.clblast.names import DEFAULT, NAME_LENGTH, BlockKey
from tunepatch.core.formatting import escape_control_characters
from tunepatch.core.splice import Span, Splice
from tunepatch.core.text import begins_line, detect_newline, encode_text, find_line_end, find_line_start, split_lines

_NAME_COLUMN = len('Name{""}') + NAME_LENGTH
_NUMBER = re.compile(rb"[0-9]+")
_GAP = re.compile(rb"[^0-9]+|(?<=[0-9])\Z")
_COMMA = re.compile(rb"(?:\s*+,)?")


def make_value_splices(row: Row, values: Sequence[int]) -> Iterator[Splice]:
    """Replace the values of `row`, keeping its spacing. `values` must not be shorter than the row."""
    numbers = iter(values)
    params_text = _NUMBER.sub(lambda _: b"%d" % next(numbers), row.match[2])
    if (text := _append_values(params_text, list(numbers))) != row.match[2]:
        yield make_params_splice(row.block.entry.header, row.match.span(2), text)


def make_params_splice(header: Header, span: Span, code: bytes) -> Splice:
    """Replace the content of a Params with `code`, restoring the comments and directives between its values."""
    start, end = span
    if header.data[start:end] != header.code[start:end]:
        spans = [gap.span() for gap in _GAP.finditer(header.code, start, end)]
        gaps = [header.data[slice(*span)] for span in spans]
        removed_spans = spans[len(_GAP.findall(code)) - 1 : -1]
        gaps[-1] = b"".join(_extract_masked_text(header, *span) for span in removed_spans) + gaps[-1]
        inner = iter(gaps[:-1])
        code = _GAP.sub(lambda gap: gaps[-1] if gap.end() == len(code) else next(inner, gap[0]), code)
    return start, end, code


def resize_params(params_text: bytes, width: int) -> bytes:
    """Add or remove padding, so that the content of a Params has `width` values."""
    count = len(params_text.replace(b",", b" ").split())
    if count <= width:
        return _append_values(params_text, [0] * (width - count))
    ends = [number.end() for number in _NUMBER.finditer(params_text)]
    return params_text[: ends[width - 1]] + params_text[ends[-1] :]


def _append_values(params_text: bytes, values: list[int]) -> bytes:
    head = params_text.rstrip(b", \t\r\n")
    separator = b"," if b"," in head and b", " not in head else b", "
    return separator.join(([head] if head else []) + [b"%d" % value for value in values]) + params_text[len(head) :]


def make_row_insertion(entry: Entry, block_key: BlockKey, name: str, values: Sequence[int]) -> Splice:
    """A new block's default, and a new vendor's, copies its first device."""
    header = entry.header
    if block := entry.get_block(block_key):
        index = _find_insertion_index([row.name for row in block.rows if not row.is_default], name)
        return _make_insertion(
            header, block.match.start(3), [row.span for row in block.rows], index, [_format_row(name, values)]
        )
    lines = _format_block(block_key.architecture, [name, DEFAULT], values)
    for vendor in entry.vendors:
        if (vendor.name, vendor.type) == block_key[:2]:
            index = _find_insertion_index([block.key.architecture for block in vendor.blocks], block_key.architecture)
            return _make_insertion(header, vendor.body, [block.span for block in vendor.blocks], index, lines)
    blocks = {DEFAULT: _format_block(DEFAULT, [DEFAULT], values), block_key.architecture: lines}
    lines = _format_vendor(block_key, [line for architecture in sorted(blocks) for line in blocks[architecture]])
    vendor_keys = [f"{vendor.name}\0{vendor.type}" for vendor in entry.vendors if vendor.name != DEFAULT]
    index = _find_insertion_index(vendor_keys, f"{block_key.vendor}\0{block_key.type}")
    return _make_insertion(header, entry.body, [vendor.span for vendor in entry.vendors], index, lines)


def _format_row(name: str, values: Sequence[int]) -> str:
    padded = name + " " * (NAME_LENGTH - len(encode_text(name)))
    device = (
        "kDeviceNameDefault".ljust(_NAME_COLUMN) if name == DEFAULT else f"Name{{{cpp.format_string_literal(padded)}}}"
    )
    return f"{{ {device}, Params{{ {', '.join(map(str, values))} }} }},"


def _format_block(architecture: str, devices: list[str], values: Sequence[int]) -> list[str]:
    return [
        f"{{ {cpp.format_string_literal(architecture)}, {{",
        *(f"  {_format_row(name, values)}" for name in devices),
        "} },",
    ]


def _format_vendor(block_key: BlockKey, blocks: list[str]) -> list[str]:
    return [
        f"{{ // {escape_control_characters(block_key.vendor)} {block_key.type}s",
        f"  kDeviceType{names.TYPES[block_key.type]}, {cpp.format_string_literal(block_key.vendor)}, {{",
        *(f"    {line}" for line in blocks),
        "  }",
        "},",
    ]


def _find_insertion_index(existing_names: list[str], new_name: str) -> int:
    """Return the index after the last smaller name. Upstream's names are not entirely sorted."""
    candidate_indices = [index + 1 for index, name in enumerate(existing_names) if name < new_name]
    return (
        candidate_indices[-1]
        if candidate_indices
        else existing_names.index(min(existing_names))
        if existing_names
        else 0
    )


def _make_insertion(header: Header, body: int, members: list[Span], index: int, lines: list[str]) -> Splice:
    code = header.code
    sibling_offset = members[min(index, len(members) - 1)][0] if members else body
    indentation = code[find_line_start(code, sibling_offset) : sibling_offset]
    line_break = detect_newline(code, sibling_offset) + indentation[: len(indentation) - len(indentation.lstrip())]
    text = line_break.join(map(encode_text, lines))
    if index < len(members):
        start = find_line_start(code, sibling_offset)
        if begins_line(header.data, sibling_offset):
            return start, start, indentation + text + detect_newline(code, sibling_offset)
        return sibling_offset, sibling_offset, text + b" "
    end = members[-1][1] if members else body
    after = _skip_comma(code, end)
    if members and after == end:
        text = b"," + line_break + text
    else:
        if not (rest := code[after : find_line_end(code, after)]).strip():  # a comment stays on its row's line
            after += len(rest.rstrip(b"\r\n"))
        text = line_break + text
    return after, after, text


def _skip_comma(code: bytes, end: int) -> int:
    return match.end() if (match := _COMMA.match(code, end)) else end


def make_removal(header: Header, span: Span) -> Splice:
    """Remove a row or a block. Lines with only a comment, a directive or disabled code are kept."""
    code, start, end = header.code, span[0], _skip_comma(header.code, span[1])
    line_start, line_end = find_line_start(code, start), find_line_end(code, end)
    lines = list(
        zip(split_lines(header.data[line_start:line_end]), split_lines(code[line_start:line_end]), strict=True)
    )
    overlaps_block_comment = any(masked_line.strip() and re.search(rb"/\*|\*/", line) for line, masked_line in lines)
    if begins_line(code, start) and not code[end:line_end].strip() and not overlaps_block_comment:
        return (
            line_start,
            line_end,
            b"".join(line for line, masked_line in lines if line.strip() and not masked_line.strip()),
        )
    return start, end, _extract_masked_text(header, start, end)


def _extract_masked_text(header: Header, start: int, end: int) -> bytes:
    """Return the comments, directives and disabled code between `start` and `end`."""
    gaps = (header.data[slice(*gap.span())] for gap in re.compile(rb"\s+").finditer(header.code, start, end))
    return b"".join(gap for gap in gaps if gap.strip())
