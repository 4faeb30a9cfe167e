"""Python values and existing nodes as YAML text that any loader reads back unchanged."""

import re
from collections.abc import Hashable
from functools import lru_cache

from tunepatch.errors import TunepatchError
from tunepatch.yaml_cst.member_splices import get_column
from tunepatch.yaml_cst.nodes import Document, Mapping, Node
from tunepatch.yaml_cst.scalars import resolve_scalar

# Anchors, aliases, block scalars, explicit keys, escapes, and booleans in another case than Tensile writes.
_EMITTED_TEXT_PATTERN = re.compile(rb"[&*|>?\\]|: (?:True|TRUE|False|FALSE)\b")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def emit_flow(value: object, quoted: bool = False) -> str:
    """Return `value` on one line. `quoted` puts every string in double quotes, as in JSON."""
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            # PyYAML reads 1e-05 as a string unless it has a decimal point.
            return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value)).replace("inf", ".inf").replace("nan", ".nan")
        case str():
            return _emit_string(value, quoted)
        case list() | tuple():
            return "[" + ", ".join(emit_flow(item, quoted) for item in value) + "]"
        case dict():
            return (
                "{"
                + ", ".join(f"{emit_flow(key, quoted)}: {emit_flow(item, quoted)}" for key, item in value.items())
                + "}"
            )
    raise TunepatchError(f"cannot write a {type(value).__name__} as YAML; use text, numbers, lists or mappings")


def _emit_string(text: str, quoted: bool) -> str:
    if not quoted and text.isascii() and text.isprintable():
        is_plain = re.fullmatch(r"(?!\d{4}-\d)\w[\w./+()-]*(?: [\w./+()-]+)*", text)
        return text if is_plain and resolve_scalar(text) == text else "'" + text.replace("'", "''") + "'"
    return (
        '"'
        + "".join(_ESCAPES.get(char) or (char if char.isprintable() else _escape_character(char)) for char in text)
        + '"'
    )


def _escape_character(char: str) -> str:
    if 0xD800 <= ord(char) < 0xE000:
        raise TunepatchError("a value is not UTF-8 text; type it in UTF-8")
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"


def emit_entry(key: Hashable, value: object) -> bytes:
    """Return one entry of a block mapping. As in Tensile's files, only collections of scalars are in flow style."""
    key_text = emit_flow(key).encode()
    if isinstance(value, dict) and any(isinstance(item, list | dict) for item in value.values()):
        text = b"".join(b"\n" + emit_entry(*item) for item in value.items())
        return key_text + b":" + text.replace(b"\n", b"\n  ")
    if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
        return key_text + b":" + b"".join(b"\n- " + emit_flow(item).encode() for item in value)
    return key_text + b": " + emit_flow(value).encode()


def copy_entries(document: Document, node: Node) -> dict[Hashable, bytes]:
    """Return the text of each entry of a mapping, unindented and with LF line endings, for use in any document.

    An entry keeps its spelling, unless it is in flow style or matches _EMITTED_TEXT_PATTERN.
    """
    mapping, data = node.resolve_alias(), document.data
    if not isinstance(mapping, Mapping):
        raise TypeError(f"expected a mapping, not {type(mapping).__name__}")
    texts = {}
    for key, entry in mapping.effective_entries.items():
        text = data[entry.start : entry.value.end]
        text = re.sub(rb"[ \t\r]+\n", b"\n", text) if b"\n" in text else text
        line_break = b"\n" + b" " * get_column(data, entry.start)
        is_own_block_entry = not mapping.flow and mapping.start <= entry.start < mapping.end
        is_indented = text.count(b"\n") == text.count(line_break)
        if (
            is_own_block_entry
            and is_indented
            and entry.value.end > entry.key_end
            and not _EMITTED_TEXT_PATTERN.search(text)
        ):
            texts[key] = text.replace(line_break, b"\n")
        else:
            texts[key] = emit_entry(key, entry.value.to_python())
    return texts


@lru_cache(maxsize=256)
def find_sorted_index(keys: tuple[Hashable, ...], key: Hashable, leading_keys: tuple[Hashable, ...]) -> int:
    """Return the index after the greatest smaller key, which is correct even if a few `keys` are out of order."""
    first_sorted = next((index for index, other in enumerate(keys) if other not in leading_keys), len(keys))
    smaller_keys = [
        (str(other), index + 1) for index, other in enumerate(keys) if index >= first_sorted and str(other) < str(key)
    ]
    return max(smaller_keys)[1] if smaller_keys else first_sorted
