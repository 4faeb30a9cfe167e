"""The options that commands share, and the conversion of their values."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tunepatch.cli import output
from tunepatch.errors import TunepatchError

if TYPE_CHECKING:
    from tunepatch.core.source_tree import DirectoryTree

Function = TypeVar("Function", bound=Callable[..., Any])


directory_option = click.option(
    "-C",
    "--directory",
    metavar="DIR",
    type=click.Path(readable=False),
    help="The root of the source tree (default: .).",
)
exclude_option = click.option("--exclude", metavar="PATH", multiple=True, help="Exclude this directory, file or glob.")
paths_argument = click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))


def combine_decorators(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    return lambda function: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), function)


def add_tree_options(function: Function) -> Function:
    jobs_help = "Use N processes (default: one for each core, or parallel=N in DEB_BUILD_OPTIONS)."
    return directory_option(
        click.option("-j", "--jobs", metavar="N", type=click.IntRange(1, 256), help=jobs_help)(function)
    )


def make_format_option(*formats: str) -> Callable[[Function], Function]:
    choice = click.Choice(["text", "json", *formats], case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choice, default="text", help="The output format (default: text)."
    )


@contextmanager
def open_source_tree(directory: str | None, jobs: int | None) -> Iterator["DirectoryTree"]:
    """Yield the source tree. Scans in this context use `jobs` processes and show progress on a terminal."""
    from tunepatch.core.source_tree import DirectoryTree
    from tunepatch.core.tree_scan import ScanSettings, configure_scans

    root = click.get_current_context().find_root().params.get("directory") if directory is None else directory
    with output.show_progress() as report_progress, configure_scans(ScanSettings(jobs, report_progress)):
        yield DirectoryTree("." if root is None else root)


@contextmanager
def hide_progress_on_terminal() -> Iterator[None]:
    """Suppress the progress bar while results stream to the same terminal."""
    from tunepatch.core.tree_scan import configure_scans, get_scan_settings

    settings = get_scan_settings()
    with configure_scans(settings._replace(report_progress=None) if output.is_terminal() else settings):
        yield


def print_exclude_notes(tree: "DirectoryTree", paths: tuple[str, ...], exclude: tuple[str, ...]) -> None:
    from tunepatch.core.file_selection import get_exclude_notes

    output.print_notes(get_exclude_notes(tree, paths, exclude))


def read_input(name: str) -> tuple[bytes, str]:
    """Return the content and display name of the file `name`, or of standard input for `-`."""
    from tunepatch.core.source_tree import read_file

    return (read_file(0, "<stdin>")[0], "<stdin>") if name == "-" else (read_file(name, name)[0], name)


def split_commas(arguments: tuple[str, ...]) -> list[str]:
    """Flatten the values of a repeatable option, each of which may be a list such as `a,b`."""
    return [
        name.strip()
        for argument in arguments
        for name in argument.split(",")
        if name.strip() or not argument.strip(", ")
    ]


def parse_pairs(arguments: tuple[str, ...], parse_value: Callable[[str], object] = str) -> dict[str, object]:
    pairs = {}
    for name, separator, value in (argument.partition("=") for argument in arguments):
        if not separator or not name.strip():
            raise TunepatchError(
                f"'{name}{separator}{value}' is not of the form KEY=VALUE; write it without spaces around the ="
            )
        if name.strip() in pairs:
            raise TunepatchError(f"'{name}' is given twice; give it once (--where takes a choice, as in {name}=1,2)")
        pairs[name.strip()] = parse_value(value)
    return pairs
