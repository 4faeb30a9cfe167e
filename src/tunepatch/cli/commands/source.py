"""`tunepatch source`."""

import re
from itertools import groupby

import click

from tunepatch.cli import output
from tunepatch.cli.commands.edit_group import EditGroup
from tunepatch.cli.options import (
    add_tree_options,
    exclude_option,
    hide_progress_on_terminal,
    make_format_option,
    open_source_tree,
    paths_argument,
    print_exclude_notes,
)
from tunepatch.core.formatting import escape_control_characters


@click.group("source", cls=EditGroup, example="refs PadCopyTransposeMatrix")
def source() -> None:
    """Edit or search the code around the tuning data."""


@source.command("refs", example="flat '**/test'")
@click.argument("word")
@paths_argument
@exclude_option
@make_format_option()
@add_tree_options
def print_references(
    word: str,
    paths: tuple[str, ...],
    exclude: tuple[str, ...],
    output_format: str,
    directory: str | None,
    jobs: int | None,
) -> None:
    """Print every line that contains a whole word, as grep -rnw does.

    No match is an empty list and exit status 0.
    """
    from tunepatch.source.word_search import find_references, format_references

    with open_source_tree(directory, jobs) as tree, hide_progress_on_terminal():
        if output_format == "json":
            references = find_references(tree, word, paths, exclude)
            output.write_json([{"path": path, "line": line, "text": text} for path, line, text in references])
        elif output.is_terminal():
            for path, group in groupby(find_references(tree, word, paths, exclude), lambda reference: reference.path):
                lines = (f"{reference.line:6}  {_highlight_word(reference.text, word)}" for reference in group)
                output.write_lines([output.apply_style(escape_control_characters(path), "bold"), *lines])
        else:
            for chunk in filter(None, format_references(tree, word, paths, exclude)):
                output.write_bytes(chunk)
    print_exclude_notes(tree, paths, exclude)


def _highlight_word(line: str, word: str) -> str:
    parts = re.split(rf"(?<!\w){re.escape(word)}(?!\w)", line.removesuffix("\r"))
    return output.apply_style(escape_control_characters(word), "error").join(map(escape_control_characters, parts))
