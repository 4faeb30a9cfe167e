"""Parallel iteration over the files of a tree, with the job count and progress callback of the current context."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from tunepatch.core.parallel import get_default_job_count, map_parallel
from tunepatch.core.source_tree import SourceTree, StatSignature
from tunepatch.errors import add_error_location

Result = TypeVar("Result")


class ScanSettings(NamedTuple):
    job_count: int | None = None  # None: one for each core
    report_progress: Callable[[int, int], None] | None = None  # called with the completed and total file counts


_DEFAULT_SETTINGS = ScanSettings()
_settings = ContextVar("scan_settings", default=_DEFAULT_SETTINGS)


def get_scan_settings() -> ScanSettings:
    return _settings.get()


@contextmanager
def configure_scans(settings: ScanSettings) -> Iterator[None]:
    """Apply `settings` to every `map_paths` call in this context."""
    token = _settings.set(settings)
    try:
        yield
    finally:
        _settings.reset(token)


def map_paths(
    tree: SourceTree, function: Callable[[str], Result], paths: Sequence[str]
) -> Generator[Result, None, None]:
    """Call `function` on each of `paths` in worker processes, and yield the results in order."""
    job_count, report_progress = get_scan_settings()
    stat_signatures = tree.stat_signatures
    completed_count = 0

    def process_path(path: str) -> tuple[Result, StatSignature | None]:
        with add_error_location(path):
            return function(path), stat_signatures.get(path)

    def report_count() -> None:
        if report_progress:
            report_progress(completed_count, len(paths))

    def iter_results() -> Generator[Result, None, None]:
        nonlocal completed_count
        on_wait = report_count if report_progress else None
        for result, signature in map_parallel(process_path, paths, job_count or get_default_job_count(), on_wait):
            if signature:  # recorded by the worker, whose memory the parent does not share
                stat_signatures[paths[completed_count]] = signature
            completed_count += 1
            report_count()
            yield result
            del result  # it can be as large as a file

    return iter_results()


def map_file_contents(
    tree: SourceTree, function: Callable[[str, bytes], Result], paths: Sequence[str]
) -> Iterator[Result]:
    """Like `map_paths`, with the content of the file as the second argument of `function`."""
    return map_paths(tree, lambda path: function(path, tree.read_bytes(path)), paths)
