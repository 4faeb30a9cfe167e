"""The hunks of a unified diff. They refer to the bytes of the patch, and build line objects only on demand."""

import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import groupby
from typing import NamedTuple

from tunepatch.core.text import find_line_end
from tunepatch.errors import TunepatchError

_HEADER_PATTERN = re.compile(rb"@@ -([0-9]{1,12})(?:,([0-9]{1,12}))? \+([0-9]{1,12})(?:,([0-9]{1,12}))? ?@@[^\n]*")
_BODY_END_PATTERN = re.compile(rb"\n(?![ +\\-])")
_FILE_HEADER_END_PATTERN = re.compile(rb"\n--- [^\n]*\n\+\+\+ [^\n]*\Z")
# Consecutive lines with one sign, and the marker of a missing final newline.
_RUN_PATTERN = re.compile(rb"((?>\n [^\n]*+)++|(?>\n-[^\n]*+)++|(?>\n\+[^\n]*+)++)(\n\\[^\n]*+)?")
_SIGNS = {False: {32: " ", 45: "-", 43: "+"}, True: {32: " ", 45: "+", 43: "-"}}
_MAX_FILE_HEADER_SIZE = 1 << 14
_INVALID_HUNK_HINT = "get the patch again, or correct it"


class Line(NamedTuple):
    sign: str  # " ", "-" or "+"
    text: bytes
    line_number: int  # in the patch


class HunkBody:
    """`data[start:end]` holds the lines, each with the newline before it instead of the one after it."""

    __slots__ = ("data", "end", "first_line_number", "is_reversed", "start")

    def __init__(self, data: bytes, start: int, end: int, first_line_number: int, is_reversed: bool = False) -> None:
        self.data, self.start, self.end = data, start, end
        self.first_line_number, self.is_reversed = first_line_number, is_reversed

    def iter_runs(self) -> Iterator[tuple[str, bytes]]:
        """Yield the sign and the text of each run of lines with one sign."""
        signs = _SIGNS[self.is_reversed]
        for match in _RUN_PATTERN.finditer(self.data, self.start, self.end):
            text = match[1]
            yield signs[text[1]], text[2:].replace(text[:2], b"\n") + (b"" if match[2] else b"\n")

    def count_lines(self, sign: str) -> int:
        return self.data.count(f"\n{_SIGNS[self.is_reversed][ord(sign)]}".encode(), self.start, self.end)

    def __iter__(self) -> Iterator[Line]:
        signs, texts = _SIGNS[self.is_reversed], self.data[self.start + 1 : self.end].split(b"\n")
        for index, text in enumerate(texts):
            if text[0] in signs:
                has_newline = index + 1 == len(texts) or texts[index + 1][0] in signs
                yield Line(
                    signs[text[0]], text[1:] + b"\n" if has_newline else text[1:], self.first_line_number + index
                )


class Hunk(NamedTuple):
    line_number: int  # of its @@ line in the patch
    old_line: int  # the number of lines of the old file before it
    body: HunkBody

    def get_side_text(self, sign: str) -> bytes:
        """Return the old text for "-", and the new text for "+"."""
        return b"".join([text for run_sign, text in self.body.iter_runs() if run_sign in (" ", sign)])

    def iter_changed_runs(self) -> Iterator[tuple[int, list[Line], list[Line]]]:
        """Yield each run of changed lines: its index in the hunk, its removed lines and its added lines."""
        index = 0
        for is_context, group in groupby(self.body, lambda line: line.sign == " "):
            lines = list(group)
            if not is_context:
                yield index, [line for line in lines if line.sign == "-"], [line for line in lines if line.sign == "+"]
            index += len(lines)


def reverse_hunks(hunks: Iterable[Hunk]) -> Iterator[Hunk]:
    line_shift = 0
    for hunk in hunks:
        body = hunk.body
        reversed_body = HunkBody(body.data, body.start, body.end, body.first_line_number, not body.is_reversed)
        yield Hunk(hunk.line_number, hunk.old_line + line_shift, reversed_body)
        line_shift += body.count_lines("+") - body.count_lines("-")


def parse_hunk(data: bytes, start: int, line_number: int) -> tuple[Hunk, int]:
    """Parse the hunk whose @@ line is at the offset `start`. Return it and the offset of the line after it."""
    if not (header := _HEADER_PATTERN.match(data, start)):
        raise TunepatchError("this @@ line is malformed", line=line_number, hint=_INVALID_HUNK_HINT)
    old_count, new_count = int(header[2] or 1), int(header[4] or 1)
    end = match.start() if (match := _BODY_END_PATTERN.search(data, header.end())) else len(data)
    if data.startswith(b"\n@@", end):  # the header of the next file also looks like a removed and an added line
        file_header = _FILE_HEADER_END_PATTERN.search(data, max(header.end(), end - _MAX_FILE_HEADER_SIZE), end)
        end = file_header.start() if file_header else end
    body = HunkBody(data, header.end(), end, line_number + 1)
    context_count = body.count_lines(" ")
    next_offset = end + 1
    if (old_count - context_count, new_count - context_count) != (body.count_lines("-"), body.count_lines("+")):
        body, next_offset = _parse_irregular_body(data, header.end(), old_count, new_count, line_number)
    if body.start == body.end or body.data.startswith(b"\n\\", body.start):
        raise TunepatchError("this hunk has no lines", line=line_number, hint=_INVALID_HUNK_HINT)
    return Hunk(line_number, int(header[1]) - bool(old_count), body), next_offset


def _parse_irregular_body(
    data: bytes, start: int, old_count: int, new_count: int, line_number: int
) -> tuple[HunkBody, int]:
    """Let unidiff delimit a body with blank context lines, or with trailing text such as a mail signature."""
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    end = data.find(b"\n@@ -", start)
    # Latin-1 maps each byte to one character, whatever the encoding of the patched file.
    text = data[start : end if end >= 0 else len(data)].decode("latin-1").removesuffix("\n")
    source = StringIO(f"--- a\n+++ b\n@@ -1,{old_count} +1,{new_count} @@{text}\n", newline="\n")
    try:
        lines = [line for line in PatchSet(source)[0][0] if line.line_type]
    except (UnidiffParseError, ValueError, AttributeError, IndexError) as error:
        line_number += max(source.getvalue().count("\n", 0, max(source.tell() - 1, 0)) - 2, 0)
        message = "a hunk is truncated or does not match its @@ line"
        raise TunepatchError(message, line=line_number, hint=_INVALID_HUNK_HINT) from error
    body = "".join(f"\n{line.line_type}{line.value.removesuffix(chr(10))}" for line in lines).encode("latin-1")
    offset = start + 1
    for _ in lines:
        offset = find_line_end(data, offset)
    return HunkBody(body, 0, len(body), line_number + 1), offset
