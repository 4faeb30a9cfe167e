"""Tables and the progress bar, which rich draws. Users' text is passed as `Text`, so it is never parsed as markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tunepatch.core.formatting import escape_control_characters


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(headings):
        is_numeric = bool(rows) and isinstance(rows[0][column], int)
        table.add_column(heading, justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(
            *(Text(f"{cell:,}" if isinstance(cell, int) else escape_control_characters(cell)) for cell in row)
        )
    Console().print(table)


class ProgressBar:
    def __init__(self) -> None:
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        # No refresh thread: workers are not forked from a multithreaded process.
        self.progress = Progress(
            *(BarColumn(), MofNCompleteColumn(), TextColumn("files")),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self.task = self.progress.add_task("")

    def update_count(self, completed_count: int, total_count: int) -> None:
        self.progress.update(self.task, completed=completed_count, total=total_count, refresh=True)
        self.progress.start()  # after the first update, which replaces the default total of 100

    def stop_display(self) -> None:
        self.progress.stop()
