"""map_parallel: order, exceptions and memory."""

import os
import select
import time
import tracemalloc

import pytest

from tunepatch.core import parallel
from tunepatch.core.parallel import map_parallel
from tunepatch.core.source_tree import MemoryTree
from tunepatch.core.tree_scan import ScanSettings, configure_scans, map_paths


@pytest.mark.parametrize("flush_interval", [0, 1])
def test_results_are_ordered_up_to_first_exception(monkeypatch, flush_interval):
    def check_item(item):
        if item in (150, 190):
            raise ValueError(item)
        return item

    monkeypatch.setattr(parallel, "_FLUSH_INTERVAL_SECONDS", flush_interval)
    results = []
    with pytest.raises(ValueError, match="150"):
        results.extend(map_parallel(check_item, range(200), 3))
    assert results == list(range(150))


@pytest.mark.slow
def test_results_behind_slow_item_are_not_buffered_without_limit(monkeypatch):
    def make_result(item):
        time.sleep(0.3 if item == 0 else 0)
        return bytes(1 << 20)

    monkeypatch.setattr(parallel, "_MAX_PENDING_SIZE", 2 << 20)
    tracemalloc.start()
    try:
        assert sum(map(len, map_parallel(make_result, range(30), 2))) == 30 << 20
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_progress_is_reported_while_a_single_file_is_processed():
    read_fd, write_fd = os.pipe()
    counts = []

    def report_progress(*count):
        counts.append(count)
        os.write(write_fd, b"x")

    def wait_for_report(_):
        return bool(select.select([read_fd], [], [], 30)[0])

    with open(read_fd), open(write_fd, "w"), configure_scans(ScanSettings(2, report_progress)):
        assert list(map_paths(MemoryTree({}), wait_for_report, ["a"])) == [True]
    assert (counts[0], counts[-1]) == ((0, 1), (1, 1))
