"""A memoization table that is bounded by size in bytes, and whose hits run no Python code."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
MAX_TABLE_SIZE = 8 << 20
POINTER_SIZE = 8
_RECORD_SIZE = 120  # of a dictionary slot and the headers of its objects


class BoundedTable(dict[Key, Value]):
    """Clears itself when the estimated size of its content exceeds `size_factor` times MAX_TABLE_SIZE."""

    _size = 0
    size_factor = 1

    def store_value(self, key: Key, value: Value, content_size: int) -> Value:
        self._size += _RECORD_SIZE + content_size
        if self._size > self.size_factor * MAX_TABLE_SIZE:
            self.clear()
            self._size = _RECORD_SIZE + content_size
        self[key] = value
        return value


class Memo(BoundedTable[Key, Value]):
    """Calls `compute` for a missing key. `compute` decides whether to store the result."""

    def __init__(self, compute: Callable[[Key], Value], size_factor: int = 1) -> None:
        self._compute, self.size_factor = compute, size_factor

    def __missing__(self, key: Key) -> Value:
        return self._compute(key)
