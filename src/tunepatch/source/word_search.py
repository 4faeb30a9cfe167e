"""`source refs`: the lines that contain a whole word, as `grep -rnw` finds them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tunepatch.core.file_selection import select_files
from tunepatch.core.search import find_all
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import decode_text, encode_text, get_line_numbers, is_binary
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.errors import NoMatchError, TunepatchError

_WORD_BYTES = frozenset(byte for byte in range(128) if re.match(rb"\w", bytes([byte])))
_Lines = list[tuple[int, bytes]]  # line numbers and texts
_Result = TypeVar("_Result")


class Reference(NamedTuple):
    path: str
    line: int
    text: str


def find_references(
    tree: SourceTree, word: str, paths: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Iterator[Reference]:
    results = _map_matching_lines(tree, word, paths, exclude, lambda path, lines: (path, lines))
    return (Reference(path, number, decode_text(text)) for path, lines in results for number, text in lines)


def format_references(
    tree: SourceTree, word: str, paths: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Iterator[bytes]:
    """Yield each file's references as `path:line:text` lines. The workers format them, which avoids an object each."""

    def format_lines(path: str, lines: _Lines) -> bytes:
        template = encode_text(path).replace(b"%", b"%%") + b":%d:%b\n"
        return b"".join([template % line for line in lines])

    return _map_matching_lines(tree, word, paths, exclude, format_lines)


def _map_matching_lines(
    tree: SourceTree, word: str, paths: Sequence[str], exclude: Sequence[str], convert: Callable[[str, _Lines], _Result]
) -> Iterator[_Result]:
    if not word or "\n" in word or "\0" in word:
        raise TunepatchError("the word is empty or spans lines; give one word")
    if not (files := select_files(tree, paths, exclude)):
        raise NoMatchError(f"no file in {tree.describe_paths(paths)}; check the paths, exclude and -C")
    needle = encode_text(word)
    return map_file_contents(tree, lambda path, data: convert(path, _find_matching_lines(data, needle)), files)


def _find_matching_lines(data: bytes, word: bytes) -> _Lines:
    if is_binary(data):
        return []
    starts, texts = [], []
    word_size, data_size, line_end = len(word), len(data), 0
    # This loop runs for each occurrence, so it calls a Python function only next to non-ASCII text.
    for start in find_all(data, word):
        end = start + word_size
        before, after = data[start - 1] if start else 0, data[end] if end < data_size else 0
        if start < line_end or before in _WORD_BYTES or after in _WORD_BYTES:
            continue
        if (before > 127 or after > 127) and _has_alphanumeric_neighbour(data, start, end):
            continue
        line_start, line_end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", end)
        if line_end < 0:
            line_end = data_size
        starts.append(line_start)
        texts.append(data[line_start:line_end])
    return list(zip(get_line_numbers(data, starts), texts, strict=True))


def _has_alphanumeric_neighbour(data: bytes, start: int, end: int) -> bool:
    """Check the characters before `start` and at `end`. One takes at most 4 bytes in UTF-8."""
    return decode_text(data[max(start - 4, 0) : start])[-1:].isalnum() or decode_text(data[end : end + 4])[:1].isalnum()
