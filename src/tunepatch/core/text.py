"""Lines, line numbers and encodings of byte strings."""

import re
from collections.abc import Iterable
from io import BytesIO

from tunepatch.errors import TunepatchError

BOM = b"\xef\xbb\xbf"


def require_utf8(data: bytes) -> None:
    """Reject other encodings, such as UTF-16, in which a byte search could miss ASCII words."""
    invalid_offset = data.find(b"\0")
    if invalid_offset < 0 and not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            invalid_offset = error.start
    if invalid_offset >= 0:
        raise TunepatchError(
            "not UTF-8 text (is it UTF-16 or Latin-1?); save it as UTF-8", line=get_line_number(data, invalid_offset)
        )


def require_line_feeds(data: bytes) -> None:
    """Reject a CR without LF, which ends a line in YAML and C++ but not for diff and patch."""
    if b"\r" in data and (match := re.search(rb"\r(?!\n)", data)):
        raise TunepatchError(
            "a line ends in CR alone; save it with LF or CRLF", line=get_line_number(data, match.start())
        )


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def decode_text(data: bytes) -> str:
    """Decode any bytes, such that `encode_text` restores them."""
    return data.decode(errors="surrogateescape")


def encode_text(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def get_line_number(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def get_line_numbers(data: bytes, offsets: Iterable[int]) -> list[int]:
    """Return the line number of each of the ascending `offsets`, in one pass."""
    lines, line, previous_offset = [], 1, 0
    for offset in offsets:
        line += data.count(b"\n", previous_offset, offset)
        previous_offset = offset
        lines.append(line)
    return lines


def find_line_start(data: bytes, offset: int) -> int:
    return data.rfind(b"\n", 0, offset) + 1


def find_line_end(data: bytes, offset: int) -> int:
    """Return the offset after the newline of the line that contains `offset`, or the length of `data`."""
    return data.find(b"\n", offset) + 1 or len(data)


def skip_lines(data: bytes, offset: int, count: int) -> int:
    """Return the offset `count` lines after the line that starts at `offset`, or the length of `data`."""
    while count > 16 and offset < len(data):
        # Few lines are shorter than this, so the stride seldom has to be halved.
        stride = count * 16
        while (skipped_count := data.count(b"\n", offset, offset + stride)) >= count:
            stride //= 2
        offset, count = offset + stride, count - skipped_count
    for _ in range(count if offset < len(data) else 0):
        offset = find_line_end(data, offset)
    return min(offset, len(data))


def begins_line(data: bytes, offset: int) -> bool:
    return not data[find_line_start(data, offset) : offset].strip()


def split_lines(data: bytes) -> list[bytes]:
    """Return the lines with their terminators. Only LF ends a line, as for diff and patch."""
    return BytesIO(data).readlines()


def detect_newline(data: bytes, offset: int) -> bytes:
    """Return the line ending in use at `offset`."""
    end = data.find(b"\n", offset)
    if end < 0:
        end = data.rfind(b"\n")
    return b"\r\n" if end > 0 and data[end - 1 : end] == b"\r" else b"\n"
