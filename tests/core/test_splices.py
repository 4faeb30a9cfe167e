"""Packed splices and compact collections behave like the lists and sets that they replace."""

import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunepatch.core.compact_collections import IndexSet
from tunepatch.core.parallel import map_parallel
from tunepatch.core.splice import PackedSplices, apply_splices, compose_splices, normalize_splices
from tunepatch.errors import TunepatchError

TEXT = st.text("ab", max_size=12).map(str.encode)


def draw_splices(data, text):
    offsets = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
    splices = [(start, end, data.draw(TEXT)) for start, end in pairwise(offsets) if data.draw(st.booleans())]
    return normalize_splices(text, splices)


@pytest.mark.parametrize("count", [0, 1, 255, 256, 4096, 4097, 10_000])
def test_packed_splices_are_equal_after_pickling_and_repeated_iteration(count):
    splices = [(index * 50 + index % 7, index * 50 + 7 + index % 3, b"%d" % (index % 90)) for index in range(count)]
    packed = pickle.loads(pickle.dumps(PackedSplices(splices)))
    assert (list(packed), list(packed), bool(packed)) == (splices, splices, count > 0)


def test_renumbered_row_takes_at_most_four_bytes():
    splices = ((index * 52, index * 52 + 3, b"%d" % (index * index % 499)) for index in range(20_000))
    assert len(pickle.dumps(PackedSplices(splices))) < 4 * 20_000


def test_sorted_runs_are_merged_and_checked_for_overlaps():
    run = PackedSplices([(0, 1, b"A"), (2, 3, b"c"), (4, 6, b"")])
    splices = normalize_splices(b"abcdef", [(3, 3, b"2"), (3, 3, b"1")], run)
    assert list(splices) == [(0, 1, b"A"), (3, 3, b"2"), (3, 3, b"1"), (4, 6, b"")]
    with pytest.raises(TunepatchError, match="overlap"):
        normalize_splices(b"abcdef", [(5, 6, b"F")], run)


@given(TEXT, st.data())
def test_composed_splices_equal_consecutive_application(text, data):
    intermediate = apply_splices(text, first := draw_splices(data, text))
    expected = apply_splices(intermediate, second := draw_splices(data, intermediate))
    composed = compose_splices(text, first, second)
    assert (apply_splices(text, composed), bool(composed)) == (expected, expected != text)


@given(st.lists(st.integers(0, 40)))
def test_index_set_equals_builtin_set(indices):
    index_set, expected = IndexSet(indices), sorted(set(indices))
    assert (list(index_set), len(index_set)) == (expected, len(expected))
    assert [index for index in range(-2, 100) if index in index_set] == expected
    assert [index for first, last in index_set.iter_runs() for index in range(first, last + 1)] == expected


def test_results_larger_than_the_pipe_buffer_arrive_intact():
    def make_result(size):
        return bytes(range(256)) * size, "text" * size, list(range(size))

    sizes = [0, 20_000, 1, 300, 20_000]
    assert list(map_parallel(make_result, sizes, 2)) == list(map(make_result, sizes))
