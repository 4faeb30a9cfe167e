"""`tunepatch tensile`."""

from typing import TYPE_CHECKING

import click

from tunepatch.cli import output
from tunepatch.cli.commands.edit_group import EditGroup
from tunepatch.cli.options import (
    add_tree_options,
    exclude_option,
    make_format_option,
    open_source_tree,
    parse_pairs,
    paths_argument,
    print_exclude_notes,
)
from tunepatch.core.formatting import escape_control_characters, format_count
from tunepatch.errors import TunepatchError

if TYPE_CHECKING:
    from tunepatch.tensile.listing import ListedSolution, LogicTotals


_COMMANDS = {
    "lookup": ("tensile_lookup:run_lookup", "Show the row and solution that the runtime would try first for a size."),
}


@click.group("tensile", cls=EditGroup, lazy_commands=_COMMANDS, example="set StaggerU=0 --where StaggerU=32")
def tensile() -> None:
    """Edit or list Tensile logic."""


@tensile.command("list", example="--where ReplacementKernel=true")
@paths_argument
@click.option(
    "--where", metavar="KEY=VALUE", multiple=True, help="List the solutions whose keys have all these values."
)
@click.option(
    "--exclude-where", metavar="KEY=VALUE", multiple=True, help="Omit the solutions whose keys have all these values."
)
@click.option(
    "--group-by",
    type=click.Choice(["architecture", "directory"]),
    help="Give totals for each architecture (the default), or for each architecture in each directory.",
)
@exclude_option
@make_format_option()
@add_tree_options
def list_logic(
    paths: tuple[str, ...],
    where: tuple[str, ...],
    exclude_where: tuple[str, ...],
    group_by: str | None,
    exclude: tuple[str, ...],
    output_format: str,
    directory: str | None,
    jobs: int | None,
) -> None:
    """List the architectures, or with --where the matching solutions."""
    from tunepatch.tensile import listing
    from tunepatch.tensile.filter import SolutionFilter
    from tunepatch.yaml_cst.parser import parse_value

    solution_filter = SolutionFilter(parse_pairs(where, parse_value), parse_pairs(exclude_where, parse_value))
    if not solution_filter.key_paths:
        with open_source_tree(directory, jobs) as tree:
            totals = listing.compute_totals(tree, paths, exclude, by_directory=group_by == "directory")
        _print_totals(totals, output_format)
    elif group_by:
        raise TunepatchError("--group-by applies to totals, but --where and --exclude-where list single solutions")
    else:
        with open_source_tree(directory, jobs) as tree:
            solutions = listing.list_solutions(tree, solution_filter, paths, exclude)
        _print_solutions(solutions, output_format)
    print_exclude_notes(tree, paths, exclude)


def _print_totals(all_totals: "list[LogicTotals]", output_format: str) -> None:
    records: list[dict[str, str | int]] = [
        {
            **({} if totals.directory is None else {"directory": totals.directory}),
            "architecture": totals.architecture,
            "files": totals.file_count,
            "solutions": totals.solution_count,
            "sizes": totals.row_count,
            "bytes": totals.byte_count,
        }
        for totals in all_totals
    ]
    if output_format == "json":
        output.write_json(records)
        return
    if output.is_terminal():
        sizes = [_format_byte_count(totals.byte_count) for totals in all_totals]
        for record, size in zip(records, sizes, strict=True):
            record["bytes"] = size.rjust(max(map(len, sizes)))
    output.write_table(list(records[0]), [list(record.values()) for record in records])


def _format_byte_count(byte_count: int) -> str:
    for unit, unit_size in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if byte_count >= unit_size:
            return f"{byte_count / unit_size:.1f} {unit}"
    return f"{byte_count} B "


def _print_solutions(solutions: "list[ListedSolution]", output_format: str) -> None:
    if output_format == "json":
        output.write_json(
            [
                {"path": path, "line": line, "position": solution_index, "architecture": architecture, "name": name}
                for path, line, solution_index, architecture, name in solutions
            ]
        )
        return
    output.write_lines(
        escape_control_characters(f"{path}:{line}: {name or f'solution {solution_index}'}")
        for path, line, solution_index, _, name in solutions
    )
    file_count = len({solution.path for solution in solutions})
    output.print_message(f"{format_count(len(solutions), 'solution')} in {format_count(file_count, 'file')}")
