"""`tunepatch tensile lookup`."""

import math
from typing import TYPE_CHECKING

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import (
    add_tree_options,
    exclude_option,
    make_format_option,
    open_source_tree,
    parse_pairs,
    paths_argument,
    print_exclude_notes,
)
from tunepatch.core.formatting import escape_control_characters

if TYPE_CHECKING:
    from tunepatch.tensile.lookup import Match


@click.command("lookup", cls=Command, example="100,100,1,256 --where ArchitectureName=gfx906")
@click.argument("size", metavar="M,N,BATCH,K")
@paths_argument
@click.option("--where", metavar="KEY=VALUE", multiple=True, help="Only files with a solution that has these values.")
@exclude_option
@make_format_option()
@add_tree_options
def run_lookup(
    size: str,
    paths: tuple[str, ...],
    where: tuple[str, ...],
    exclude: tuple[str, ...],
    output_format: str,
    directory: str | None,
    jobs: int | None,
) -> None:
    """Show the row and solution that the runtime would try first for a size.

    It prints one line for each library that has a row for the size, in the runtime's order. The tables of files with
    the same hardware, ProblemType and library type are joined, as in a build, so name the directory that you build.
    """
    from tunepatch.tensile.lookup import look_up_size
    from tunepatch.yaml_cst.parser import parse_value

    with open_source_tree(directory, jobs) as tree:
        matches, notes = look_up_size(tree, size, parse_pairs(where, parse_value), paths, exclude)
    if output_format == "json":
        output.write_json(list(map(_to_json, matches)))
    else:
        output.write_lines(escape_control_characters(_format_match(match)) for match in matches)
    print_exclude_notes(tree, paths, exclude)
    if matches:
        notes.append("a solution's own predicates are not evaluated; the runtime skips a solution that fails them")
    output.print_notes(notes if matches else [*notes, "no library has a row for this size"])


def _format_match(match: "Match") -> str:
    hardware = " ".join(
        str(value) if key == "Architecture" else f"{key}={value}" for key, value in match.hardware.items()
    )
    size, solution_index, speed = match.row
    solution = f"solution {solution_index} {match.solution_name}".rstrip()
    library = f"{hardware} {match.library_type} ({match.match_type})"
    return f"{match.path}:{match.line}: {library}: {list(size)} -> {solution}, speed {speed}"


def _to_json(match: "Match") -> dict[str, object]:
    return {
        "path": match.path,
        "line": match.line,
        "architecture": match.hardware.get("Architecture"),
        "cu_count": match.hardware.get("CUCount"),
        "library_type": match.library_type,
        "perf_metric": match.perf_metric,
        "matched": match.match_type,
        "size": list(match.row.size),
        "speed": match.row.numeric_speed if math.isfinite(match.row.numeric_speed) else None,
        "position": match.row.solution_index,
        "name": match.solution_name,
    }
