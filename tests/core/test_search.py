"""The `strstr` search, compared with the methods of `bytes` on data that contains NUL bytes."""

from hypothesis import example, given
from hypothesis import strategies as st

from tunepatch.core.search import find_all, find_first

BYTE_VALUES = st.sampled_from(b"ab\0\xff")
DATA = st.lists(BYTE_VALUES, max_size=40).map(bytes)
NEEDLES = st.lists(BYTE_VALUES, min_size=1, max_size=3).map(bytes)


@given(DATA, NEEDLES, st.integers(0, 42))
@example(b"a\0b", b"b", 0)
@example(b"ab\0a\0b", b"a\0b", 0)
def test_find_first_equals_bytes_find(data, needle, start):
    assert find_first(data, needle, start) == data.find(needle, start)


@given(DATA, NEEDLES)
@example(b"aaa\0aa", b"aa")
def test_find_all_returns_overlapping_occurrences(data, needle):
    assert find_all(data, needle) == [offset for offset in range(len(data)) if data.startswith(needle, offset)]
