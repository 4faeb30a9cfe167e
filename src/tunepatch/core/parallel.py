"""An ordered map over forked worker processes.

This is not `concurrent.futures.ProcessPoolExecutor`, which takes seven times as long to import, start and map 1,000
trivial items on two cores (81 ms against 11 ms). It also cannot send closures, and it buffers without limit the results
that the consumer has not yet read.
"""

import gc
import os
import re
import select
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import FileIO
from types import SimpleNamespace
from typing import Any, BinaryIO, Generic, NoReturn, TypeVar

from tunepatch.errors import TunepatchError

Item = TypeVar("Item")
Result = TypeVar("Result")

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
GC_THRESHOLD = 200_000  # runs make many objects and few cycles
_BATCH_INDEX_SIZE = 2
_MAX_BATCH_COUNT = 2048  # all batch indices fit in the smallest pipe buffer, so writing them never blocks
_HEADER_FIELD_SIZE = 8  # a message's header has the index of its first item and the size of its payload
_MAX_PENDING_SIZE = 24 << 20  # of the payloads received ahead of their turn
_FLUSH_INTERVAL_SECONDS = 0.01  # a slow result may be large, so it is sent before its batch is complete
_WAIT_INTERVAL_SECONDS = 0.25


def get_default_job_count() -> int:
    """Return the number of cores available to this process, limited by `parallel=N` in DEB_BUILD_OPTIONS."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    options = os.environ.get("DEB_BUILD_OPTIONS")
    limit = options and re.search(r"\bparallel=(\d+)", options)
    return max(1, min(core_count, int(limit[1]))) if limit else core_count


@contextmanager
def defer_signals() -> Iterator[None]:
    """Block STOP_SIGNALS in this context. Pending ones are delivered when it exits."""
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def map_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], job_count: int, on_wait: Callable[[], None] | None = None
) -> Iterator[Result]:
    """Like `map`, with the same results and the same first exception for any `job_count`.

    `on_wait` is called periodically while the workers are busy. To allow that, a single item then also gets a worker.
    """
    is_serial = job_count < 2 or len(items) < (1 if on_wait else 2)
    if is_serial or threading.active_count() > 1:  # a fork would inherit other threads' locks
        return map(function, items)
    return _WorkerPool(function, items, min(job_count, len(items)), on_wait).iter_results()


class _WorkerPool(Generic[Item, Result]):
    def __init__(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        job_count: int,
        on_wait: Callable[[], None] | None,
    ) -> None:
        self.function, self.items, self.job_count, self.on_wait = function, items, job_count, on_wait
        self.batch_size = max(min(4, len(items) // (job_count * 8)), len(items) // _MAX_BATCH_COUNT + 1)
        self.pipes: list[FileIO] = []  # one from each running worker
        self.headers: dict[FileIO, tuple[int, int]] = {}  # of the messages whose payloads are still in their pipes
        self.messages: dict[int, tuple[int, Any]] = {}  # the size and content, by the index of the first item
        self.pending_size = 0

    def iter_results(self) -> Iterator[Result]:
        import pickle

        with ExitStack() as stack:
            self._start_workers(stack, pickle.dump)
            index = 0
            while index < len(self.items):
                while index not in self.messages:
                    self._receive_message(index, pickle.load)
                size, (results, error) = self.messages.pop(index)
                self.pending_size -= size
                index += len(results)
                yield from results
                if error:
                    raise error
                del results

    def _start_workers(self, stack: ExitStack, serialize: Callable[[object, Any], None]) -> None:
        batch_indices = range(-(-len(self.items) // self.batch_size))
        with defer_signals():
            queue_fd, write_fd = os.pipe()
            stack.callback(os.close, queue_fd)
            os.write(write_fd, b"".join(index.to_bytes(_BATCH_INDEX_SIZE) for index in batch_indices))
            os.close(write_fd)
            for _ in range(self.job_count):
                read_fd, write_fd = os.pipe()
                self.pipes.append(stack.enter_context(FileIO(read_fd)))
                with os.fdopen(write_fd, "wb") as output:
                    if (worker_pid := os.fork()) == 0:
                        self._run_worker(queue_fd, output, serialize)
                stack.callback(os.waitpid, worker_pid, 0)
                stack.callback(os.kill, worker_pid, signal.SIGKILL)

    def _run_worker(self, queue_fd: int, output: BinaryIO, serialize: Callable[[object, Any], None]) -> NoReturn:
        """Runs with STOP_SIGNALS blocked: the parent handles them, and kills its workers."""
        try:
            gc.set_threshold(GC_THRESHOLD)
            for pipe in self.pipes:
                pipe.close()  # so that a write fails once the parent has exited
            while batch_index := os.read(queue_fd, _BATCH_INDEX_SIZE):
                index = int.from_bytes(batch_index) * self.batch_size
                end = min(index + self.batch_size, len(self.items))
                while index < end:
                    results, error = self._process_items(index, end)
                    frames: list[bytes] = []  # unlike `pickle.dumps`, this does not copy a large bytes object
                    serialize((results, error), SimpleNamespace(write=frames.append))
                    _write_message(output, index, frames)
                    index = end if error else index + len(results)
                    del results, frames
            _write_message(output, 0, [])
        finally:
            os._exit(0)

    def _process_items(self, start: int, end: int) -> tuple[list[Result], Exception | None]:
        """Process items from `start` until `end`, an exception or the flush interval."""
        results = []
        deadline = time.monotonic() + _FLUSH_INTERVAL_SECONDS
        try:
            for index in range(start, end):
                results.append(self.function(self.items[index]))
                if time.monotonic() > deadline:
                    break
        except Exception as error:
            return results, error
        return results, None

    def _receive_message(self, next_index: int, deserialize: Callable[[Any], object]) -> None:
        """Read one payload or header. A worker whose payload exceeds the buffer limit blocks until its turn."""
        for pipe, (index, size) in self.headers.items():
            if index == next_index or self.pending_size + size <= _MAX_PENDING_SIZE:
                self.messages[index] = size, deserialize(_PipeReader(pipe))
                self.pending_size += size
                del self.headers[pipe]
                return
        busy_pipes = [pipe for pipe in self.pipes if pipe not in self.headers]
        while not (ready_pipes := select.select(busy_pipes, [], [], _WAIT_INTERVAL_SECONDS)[0]):
            if self.on_wait:
                self.on_wait()
        pipe = ready_pipes[0]
        header = _PipeReader(pipe).read(2 * _HEADER_FIELD_SIZE)
        if size := int.from_bytes(header[_HEADER_FIELD_SIZE:]):
            self.headers[pipe] = int.from_bytes(header[:_HEADER_FIELD_SIZE]), size
        else:
            self.pipes.remove(pipe)


def _write_message(output: BinaryIO, index: int, frames: list[bytes]) -> None:
    """A message without `frames` signals that the worker has finished."""
    output.write(index.to_bytes(_HEADER_FIELD_SIZE) + sum(map(len, frames)).to_bytes(_HEADER_FIELD_SIZE))
    output.writelines(frames)
    output.flush()


class _PipeReader:
    """Reads exactly the requested size, so that `pickle.load` fills a large bytes object straight from the pipe."""

    def __init__(self, pipe: FileIO) -> None:
        self.pipe, self.readline = pipe, pipe.readline

    def read(self, size: int) -> bytes:
        self.readinto(data := bytearray(size))
        return bytes(data)

    def readinto(self, buffer: bytearray | memoryview) -> int:
        remainder = memoryview(buffer)
        while remainder:
            if not (count := self.pipe.readinto(remainder)):
                raise TunepatchError("a worker process died, perhaps for lack of memory; try again with --jobs 1")
            remainder = remainder[count:]
        return len(buffer)
