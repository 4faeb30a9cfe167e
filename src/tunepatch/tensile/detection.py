"""Shortcuts that answer a question about a file from its bytes, without parsing all of it."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from tunepatch.core import content_detection
from tunepatch.core.search import find_all, find_first
from tunepatch.core.splice import Span
from tunepatch.core.text import is_binary, require_utf8
from tunepatch.tensile.model.header import LogicHeader
from tunepatch.tensile.model.solution import CUSTOM_KERNEL_NAME, NESTED_CUSTOM_KERNEL_NAME
from tunepatch.yaml_cst.fast_parser import parse_fast
from tunepatch.yaml_cst.nodes import KeyPath
from tunepatch.yaml_cst.scalars import resolve_scalar
from tunepatch.yaml_cst.syntax import UnsupportedSyntaxError

YAML_SUFFIXES = content_detection.YAML_SUFFIXES
# Appended to the name of a logic file, for a file that holds its rows.
SIDE_FILE_SUFFIXES = (".csv.gz", ".exactlogic.csv.xz", ".exactlogic.bin.xz")
REPLACEMENT_KERNEL = "ReplacementKernel"

PREFIX_SIZE = 1 << 14
_LIST_START_PATTERN = re.compile(
    rb"""(?>\xef\xbb\xbf|\s|[#%][^\n]*+|---)*+[-\[](?>[\s{"']|#[^\n]*+)*+MinimumRequiredVersion"""
)
_DICT_START_PATTERN = re.compile(rb"(?>\xef\xbb\xbf|\s|[#%][^\n]*+|---)*+MinimumRequiredVersion:")
_LIST_HEADER_PATTERN = re.compile(rb"(?:(?>(?!- )[^\n]*+\n)*+- [^\n]*+\n){4}(?>(?!- )[^\n]*+\n)*+")
_PROBLEM_TYPE_PATTERN = re.compile(rb"\n(?:- \w++: [^\n]*+|ProblemType:\r?)(?>\n  [^\n]*+){8,}+")
_DICT_HEADER_END_PATTERN = re.compile(rb"\n(?=Solutions:|Library:)")
# A key of a benchmark configuration or of benchmark results, at the start of its line.
_BENCHMARK_KEY_PATTERN = re.compile(
    rb"""(?m)^(?:\xef\xbb\xbf)?[ {"']*+(?:GlobalParameters|- ProblemSizes)["']?[ \t]*+:"""
)
_DICT_FORM_KEYS = (b"MinimumRequiredVersion", b"ScheduleName", b"ProblemType", b"Solutions")

# What follows a key's name: more of a longer name, or a plain value. The next line shows that it does not continue.
_KEY_SUFFIX_PATTERN = re.compile(rb"\w|: (-?[\w.=+-]++)\r?\n(?:- |[ -]*+\w++:\s)")

_NEEDLE = REPLACEMENT_KERNEL.encode()
_BOOLEAN = rb"(?:[Tt]rue|[Ff]alse)"
# A key on the next line proves that the value does not continue there.
_PLAIN_VALUE_PATTERN = re.compile(rb"%s: (false|true)\r?\n *+\w++:\s" % _NEEDLE)
# A parameter of a benchmark configuration, followed by a line that is indented no further. Or a comment line.
_PARAMETER_PATTERN = (
    rb"[ \t]*+#|( *+)- %s: *+\[( *+%s(?> *+, *+%s)*+ *+)\](?: ++#[^\n]*+| *+\r?)(?>\n *+(?:#[^\n]*+|\r?))*?"
    rb"(?:\Z|\n(?!\1 ) *+[^\s#])" % (_NEEDLE, _BOOLEAN, _BOOLEAN)
)
# Text in which no scalar has several lines.
_SINGLE_LINE_SCALARS_PATTERN = (
    rb"""(?>[^"'|>#]++|(?<![^\s])#[^\r\n]*+|(?<=[ \[,])(?:"[^"\n]*+"|'[^'\n]*+')(?=[\s\],}:]))*+"""
)
_WINDOW_SIZE = 80
_SOLUTION_KEY_INDENT = b"\n    "
_SOLUTION_START = b"\n  - "


def is_logic_file(path: str, data: bytes) -> bool:
    """Decided without parsing, so that a damaged logic file is reported and not skipped as other YAML."""
    is_logic = _has_logic_keys(path, data)
    if is_logic or is_binary(data):  # UTF-16 would hide the keys
        require_utf8(data)
    return is_logic


def _has_logic_keys(path: str, data: bytes) -> bool:
    prefix = data[:PREFIX_SIZE]
    has_benchmark_word = find_first(prefix, b"GlobalParameters") >= 0 or find_first(prefix, b"- ProblemSizes") >= 0
    if has_benchmark_word and _BENCHMARK_KEY_PATTERN.search(prefix):
        return False
    if _LIST_START_PATTERN.match(data) or _DICT_START_PATTERN.match(data) or "_Cij" in os.path.basename(path):
        return True
    return all(_occurs_outside_comment_lines(data, key) for key in _DICT_FORM_KEYS)


def _occurs_outside_comment_lines(data: bytes, word: bytes) -> bool:
    offset = find_first(data, word)
    while offset >= 0 and data[data.rfind(b"\n", 0, offset) + 1 : offset].lstrip(b"\xef\xbb\xbf \t").startswith(b"#"):
        line_end = data.find(b"\n", offset)
        offset = find_first(data, word, line_end) if line_end >= 0 else -1
    return offset >= 0


def read_header(data: bytes) -> LogicHeader | None:
    """Return the sections before Solutions and Library, or None if they cannot be read without the rest of the file."""
    if _LIST_START_PATTERN.match(data):
        end = match.end() if (match := _LIST_HEADER_PATTERN.match(data, 0, PREFIX_SIZE)) else 0
    else:
        end = match.end() if (match := _DICT_HEADER_END_PATTERN.search(data, 0, PREFIX_SIZE)) else 0
    return _parse_header(data[:end]) if end else None


def split_header_text(path: str, prefix: bytes) -> tuple[bytes, bytes] | None:
    """Return the lines between the version and ProblemType, and those of ProblemType, without validating them.

    `prefix` is the first PREFIX_SIZE bytes of the file. Return None unless it shows that `is_logic_file` holds.
    """
    match = _PROBLEM_TYPE_PATTERN.search(prefix) if prefix.isascii() and _has_logic_keys(path, prefix) else None
    return (prefix[prefix.index(b"\n") : match.start()], match[0]) if match else None


def detect_architecture(path: str, prefix: bytes) -> str | None:
    """Return the architecture if `prefix` shows that the file is logic and has its header; otherwise None."""
    header = read_header(prefix) if prefix.isascii() and is_logic_file(path, prefix) else None
    return header.architecture if header and header.has_section("ArchitectureName") else None


@lru_cache(maxsize=256)  # a tree has few distinct headers
def _parse_header(text: bytes) -> LogicHeader | None:
    try:
        return LogicHeader(parse_fast(text))
    except UnsupportedSyntaxError:
        return None


def may_contain_key(data: bytes, path: KeyPath) -> bool:
    """Return False only if no solution, DefaultSolution or ProblemType in `data` can have the key at `path`."""
    names = NESTED_CUSTOM_KERNEL_NAME[:1] if path == CUSTOM_KERNEL_NAME else path
    name = next((part for part in reversed(names) if isinstance(part, str)), "")
    return find_first(data, name.encode(errors="replace")) >= 0 or _may_have_escaped_key(data)


def _may_have_escaped_key(data: bytes) -> bool:
    """Only character codes and escaped line breaks can spell a word."""
    return b"\\" in data and b'"' in data and re.search(rb"\\[xuU\r\n]", data) is not None


def may_contain_value(data: bytes, path: KeyPath, accepts: Callable[[object], bool]) -> bool:
    """Like `may_contain_key`, and also False if every value of that key is a plain scalar that `accepts` rejects."""
    name = path[-1]
    if not isinstance(name, str) or path == CUSTOM_KERNEL_NAME:
        return may_contain_key(data, path)
    needle, offset = name.encode(errors="replace"), -1
    rejected_texts: set[bytes | None] = {None}  # None: the suffix of a longer name
    while (offset := find_first(data, needle, offset + 1)) >= 0:
        if not (match := _KEY_SUFFIX_PATTERN.match(data, offset + len(needle))):
            return True
        if match[1] not in rejected_texts and accepts(resolve_scalar(match[1].decode())):
            return True
        rejected_texts.add(match[1])
    return b"\\" in data


def scan_enabled_spans(data: bytes) -> list[Span] | None:
    """Return the span of each true value of ReplacementKernel, or None if `data` must be parsed to find them."""
    require_utf8(data)
    if _may_have_escaped_key(data):
        return None
    offsets = find_all(data, _NEEDLE)
    values = [_parse_plain_value(data[offset : offset + _WINDOW_SIZE]) for offset in offsets]
    if None in values:
        return _scan_benchmark_parameters(data, offsets)
    if True not in values:
        return []
    if not _has_only_single_line_strings(data):
        return None
    spans = []
    for offset, next_offset, is_enabled in zip(offsets, [*offsets[1:], -1], values, strict=True):
        if is_enabled:
            is_shadowed = next_offset >= 0 and data.find(_SOLUTION_START, offset, next_offset) < 0
            if is_shadowed or not data.endswith(_SOLUTION_KEY_INDENT, 0, offset):
                return None
            start = offset + len(f"{REPLACEMENT_KERNEL}: ")
            spans.append((start, start + len("true")))
    return spans


def _scan_benchmark_parameters(data: bytes, offsets: list[int]) -> list[Span] | None:
    """The key at each of `offsets` must be in a line such as `- ReplacementKernel: [False, True]`, or in a comment."""
    spans: list[Span] = []
    for offset in offsets:
        line_start = data.rfind(b"\n", max(offset - _WINDOW_SIZE, 0), offset) + 1
        if offset - line_start > _WINDOW_SIZE or not (match := re.compile(_PARAMETER_PATTERN).match(data, line_start)):
            return None
        if match[2] and offset < match.start(2):
            spans += (value.span() for value in re.compile(rb"[Tt]rue").finditer(data, *match.span(2)))
    has_other_line_breaks = not data.isascii() or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n"))
    return (
        None if has_other_line_breaks or not re.fullmatch(_SINGLE_LINE_SCALARS_PATTERN, data[: offsets[-1]]) else spans
    )


@lru_cache(maxsize=1024)
def _parse_plain_value(window: bytes) -> bool | None:
    return match[1] == b"true" if (match := _PLAIN_VALUE_PATTERN.match(window)) else None


def _has_only_single_line_strings(data: bytes) -> bool:
    """In such a logic file, a line that looks like a key is one."""
    if not data.startswith(b"- {MinimumRequiredVersion") or any(mark in data for mark in (b'"', b"|", b">", b"#")):
        return False
    quote_offsets = find_all(data, b"'")
    quote_pairs = zip(quote_offsets[::2], quote_offsets[1::2], strict=False)
    return len(quote_offsets) % 2 == 0 and all(
        data[start - 1] == ord(" ") and data[end + 1 : end + 2] in b"\r\n" and b"\n" not in data[start:end]
        for start, end in quote_pairs
    )
