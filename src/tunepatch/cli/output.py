"""Standard output and standard error. Results are written as bytes; messages and terminal output are escaped."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from tunepatch.core.formatting import escape_control_characters
from tunepatch.core.text import decode_text, encode_text
from tunepatch.errors import TunepatchError

_ANSI_CODES = {"error": "1;31", "warning": "1;33", "note": "36", "bold": "1", "-": "31", "+": "32", "@": "36"}
_PROGRESS_DELAY_SECONDS = 0.7


def is_terminal(descriptor: int = 1) -> bool:
    return os.isatty(descriptor)


def apply_style(text: str, style: str, descriptor: int = 1) -> str:
    is_color_disabled = not is_terminal(descriptor) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if is_color_disabled or style not in _ANSI_CODES else f"\x1b[{_ANSI_CODES[style]}m{text}\x1b[0m"


@contextmanager
def _handle_write_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # discard further output, so that the exit status still reports the result
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except OSError as error:
        raise TunepatchError(f"cannot write to standard output: {error.strerror}") from error


def write_bytes(data: bytes) -> None:
    view = memoryview(data)
    with _handle_write_errors():
        while view:
            view = view[os.write(1, view) :]


def flush_stdout() -> None:
    """Flush the output that click and rich have buffered."""
    with _handle_write_errors():
        if sys.stdout:
            sys.stdout.flush()


def write_lines(lines: Iterable[str]) -> None:
    write_bytes(encode_text("".join(f"{line}\n" for line in lines)))


def write_json(value: object) -> None:
    import json

    write_lines([json.dumps(value, indent=2)])


def write_diff(diff: bytes) -> None:
    """Write one file's diff unchanged or, on a terminal, colored and with control characters escaped."""
    if not is_terminal():
        write_bytes(diff)
        return
    lines = [escape_control_characters(line.removesuffix("\r")) for line in decode_text(diff).split("\n")[:-1]]
    write_lines(apply_style(line, "bold" if line_index < 2 else line[0]) for line_index, line in enumerate(lines))


def write_table(headings: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """Write an aligned table on a terminal, and tab-separated values otherwise."""
    if is_terminal():
        from tunepatch.cli.terminal import print_table

        print_table(headings, rows)
    else:
        write_lines(
            "\t".join(escape_control_characters(str(cell)).replace("\t", " ") for cell in row)
            for row in [headings, *rows]
        )


def print_message(message: str, severity: str = "") -> None:
    label = apply_style(f"{severity}:", severity, 2) + " " if severity else ""
    with suppress(OSError):
        os.write(2, encode_text(f"tunepatch: {label}{escape_control_characters(message)}\n"))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_message(note, "note")


@contextmanager
def show_progress() -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback that draws a progress bar after a delay, or None if standard error is not a terminal."""
    if not is_terminal(2):
        yield None
        return
    next_update_time = time.monotonic() + _PROGRESS_DELAY_SECONDS
    bar = None

    def report_progress(completed_count: int, total_count: int) -> None:
        nonlocal bar, next_update_time
        if completed_count == total_count and bar:
            bar.stop_display()
            bar = None
        elif completed_count < total_count and time.monotonic() > next_update_time:
            from tunepatch.cli.terminal import ProgressBar

            bar = bar or ProgressBar()
            bar.update_count(completed_count, total_count)
            next_update_time = time.monotonic() + 0.1

    try:
        yield report_progress
    finally:
        if bar:
            bar.stop_display()
