"""Parser for CLBlast's database headers."""

import os
import re
from functools import lru_cache

from tunepatch.clblast import cpp, names
from tunepatch.clblast.model import ROW, Block, Entry, Header, Vendor
from tunepatch.clblast.names import BlockKey
from tunepatch.core.text import get_line_number, require_line_feeds, require_utf8
from tunepatch.errors import TunepatchError, add_error_location

SUFFIXES = (".hpp", ".h")


_NEXT = cpp.expand_pattern(rb" (?:,|(?=\}))")
_DEFINITION = re.compile(cpp.expand_pattern(rb"DatabaseEntry\s [\w:]++ =? \{"))
_ENTRY = re.compile(cpp.expand_pattern(rb' "S" , Precision::k(\w++) , \{((?> "\w++" ,?)*+) \} , \{'))
_VENDOR = re.compile(cpp.expand_pattern(rb' (\{) kDeviceType(CPU|GPU|Accelerator|All) , "S" , \{'))
_BLOCK_START = cpp.expand_pattern(rb' (\{) "S" , \{((?> %s%s)*+)' % (re.sub(rb"\((?!\?)", b"(?:", ROW.pattern), _NEXT))
_BLOCK = re.compile(_BLOCK_START + cpp.expand_pattern(rb" \} ,? (\})") + _NEXT)
_VENDOR_END = re.compile(cpp.expand_pattern(rb" \} ,? (\})") + _NEXT)
_ENTRY_END = re.compile(cpp.expand_pattern(rb" \} ,? \} ;"))
_DATABASE_CODE = re.compile(rb"DatabaseEntry|kDevice|Params|[0-9]\s*+,")
_TYPES = {constant.encode(): name for name, constant in names.TYPES.items()}


@lru_cache(maxsize=1024)
def _make_block_key(vendor: str, device_type: str, architecture: bytes) -> BlockKey:
    return BlockKey(vendor, device_type, cpp.decode_string_literal(architecture))


def is_generated_header(path: str) -> bool:
    directory, name = os.path.split(path)
    return re.fullmatch(r"(.+)_(?:16|32|64|3232|6464)\.hpp", name) is not None and name.startswith(
        f"{os.path.basename(directory)}_"
    )


def parse_header(path: str, data: bytes) -> Header | None:
    """Return None for C++ that defines no entry."""
    is_utf16 = b"\0" in data and b"DatabaseEntry" in data.replace(b"\0", b"")  # UTF-16
    if not (is_utf16 or is_generated_header(path) or _DEFINITION.search(data)):
        return None
    with add_error_location(path):
        if b"\0" in data:
            require_utf8(data)
        require_line_feeds(data)
        code = cpp.mask_comments(data)
        if _DEFINITION.search(code):
            code = cpp.mask_disabled_code(code, _DATABASE_CODE)
    header = Header(path, data, code)
    definitions = list(_DEFINITION.finditer(code))
    if definitions and b"Params" not in code and re.search(rb'",\s*\{\s*(?:[0-9]|\{\s*"\w+",\s*[0-9])', code):
        message = "has the layout of CLBlast before 1.1.0, which tunepatch cannot read; use 1.1.0 or later"
        raise TunepatchError(message, path, get_line_number(data, definitions[0].start()))
    if not definitions and is_generated_header(path):
        raise header.make_syntax_error("a DatabaseEntry", len(data))
    header.entries = [_parse_entry(header, definition) for definition in definitions]
    return header if header.entries else None


def _parse_entry(header: Header, definition: re.Match[bytes]) -> Entry:
    match = _ENTRY.match(header.code, definition.end())
    if not match or (precision := match[2].decode()) not in (*names.PRECISIONS, "Any"):
        raise header.make_syntax_error(
            "the kernel's name, its precision and the names of its parameters", definition.end()
        )
    return Entry(
        header,
        definition.start(),
        kernel=names.get_family_name(cpp.decode_string_literal(match[1])),
        precision=names.PRECISIONS.get(precision, names.ANY_PRECISION),
        parameters=tuple(name.decode() for name in re.findall(rb"\w+", match[3])),
        parameters_span=match.span(3),
        body=match.end(),
        parse_vendors=_parse_vendors,
    )


def _parse_vendors(entry: Entry) -> list[Vendor]:
    code, offset, vendors = entry.header.code, entry.body, []
    while opener := _VENDOR.match(code, offset):
        name, device_type, offset, blocks = cpp.decode_string_literal(opener[3]), _TYPES[opener[2]], opener.end(), []
        while block := _BLOCK.match(code, offset):
            blocks.append(Block(entry, _make_block_key(name, device_type, block[2]), block))
            offset = block.end()
        if not (closer := _VENDOR_END.match(code, offset)):
            if partial := re.compile(_BLOCK_START).match(code, offset):
                raise entry.header.make_syntax_error(
                    'a row such as { Name{"..."}, Params{ 8, 4 } }, or its block\'s end', partial.end()
                )
            raise entry.header.make_syntax_error("an architecture's block or the end of the vendor", offset)
        vendors.append(Vendor(name, device_type, (opener.start(1), closer.end(1)), opener.end(), blocks))
        offset = closer.end()
    if not _ENTRY_END.match(code, offset):
        raise entry.header.make_syntax_error("a vendor's block or the end of the entry", offset)
    return vendors
