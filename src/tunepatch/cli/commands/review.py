"""`tunepatch review`."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import add_tree_options, make_format_option, open_source_tree, read_input
from tunepatch.errors import TunepatchError, add_error_location

if TYPE_CHECKING:
    from tunepatch.review.result import Section

_LINES_PER_WRITE = 10_000


@click.command("review", cls=Command, example="debian/patches/no-replacement-kernels.patch")
@click.argument("patches", metavar="PATCH...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("-v", "--verbose", "is_verbose", is_flag=True, help="List every change.")
@make_format_option("markdown")
@add_tree_options
def run_review(
    patches: tuple[str, ...], is_verbose: bool, output_format: str, directory: str | None, jobs: int | None
) -> None:
    """Summarize what patches change in tuning data.

    The patches are applied in memory to the source tree, which may already contain them. The report gives their
    combined effect, the findings of check and lint that they introduce, and the changed lines that it cannot explain.
    Without the sources, it gives only what the hunks prove.

    PATCH is relative to the working directory. It is a patch, a quilt series file, or - for standard input.
    """
    from tunepatch.cli.reporters import review as reporter
    from tunepatch.review.runner import review_sections

    sections = [section for name in patches for section in _read_sections(name)]
    with open_source_tree(directory, jobs) as tree:
        review = review_sections(sections, tree, is_verbose)
    lines = reporter.render_review(review, output_format, is_verbose)
    while batch := list(islice(lines, _LINES_PER_WRITE)):
        output.write_lines(batch)


def _read_sections(name: str) -> Iterator["Section"]:
    from tunepatch.patches.parser import require_patch
    from tunepatch.patches.series import parse_series
    from tunepatch.review.result import Section

    data, display_name = read_input(name)
    with add_error_location(display_name):
        if os.path.basename(name).rpartition(".")[2] != "series":
            yield from (Section(display_name, file) for file in require_patch(data))
            return
        if not (entries := parse_series(data)):
            raise TunepatchError("the series lists no patch")
    for patch_name, strip_count in entries:
        path = os.path.join(os.path.dirname(name), patch_name)
        with add_error_location(path):
            yield from (Section(path, file) for file in require_patch(read_input(path)[0], strip_count))
