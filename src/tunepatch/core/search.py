"""Byte search through the C library's vectorised `strstr`. This is the only module that uses ctypes.

`bytes.find` takes several times as long, and most runs are little more than one search of a large tree. `strstr` stops
at a NUL, so data that contains one is searched with `bytes.find`.
"""

import ctypes

_strstr = ctypes.PyDLL(None).strstr
_strstr.argtypes = (ctypes.c_void_p, ctypes.c_char_p)
_strstr.restype = ctypes.c_void_p


def find_first(data: bytes, needle: bytes, start: int = 0) -> int:
    """Return `data.find(needle, start)`, for a nonnegative `start`."""
    if b"\0" in needle or start > len(data):
        return data.find(needle, start)
    address: int = _strstr(data, b"")  # CPython terminates every bytes object with a NUL
    match_address: int | None = _strstr(address + start, needle)
    if match_address:
        return match_address - address
    nul_offset = data.find(b"\0", start)
    return data.find(needle, nul_offset) if nul_offset >= 0 else -1


def find_all(data: bytes, needle: bytes) -> list[int]:
    """Return the offset of every occurrence of the nonempty `needle`, including overlapping ones."""
    offsets = []
    if b"\0" in data or b"\0" in needle:
        offset = -1
        while (offset := data.find(needle, offset + 1)) >= 0:
            offsets.append(offset)
        return offsets
    address = _strstr(data, b"")
    match_address = address - 1
    while match_address := _strstr(match_address + 1, needle):
        offsets.append(match_address - address)
    return offsets
