"""`tunepatch diff`."""

import math

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import add_tree_options, exclude_option, make_format_option, open_source_tree, parse_pairs


@click.command("diff", cls=Command, example="HEAD --where ArchitectureName=gfx906")
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False), required=False)
@click.option("--path", "paths", metavar="PATH", multiple=True, help="Compare only this directory, file or glob.")
@exclude_option
@click.option(
    "--where", metavar="KEY=VALUE", multiple=True, help="Compare only the solutions whose keys have all these values."
)
@click.option("-v", "--verbose", "is_verbose", is_flag=True, help="List every change.")
@make_format_option("markdown", "html")
@add_tree_options
def run_diff(
    old: str,
    new: str | None,
    paths: tuple[str, ...],
    exclude: tuple[str, ...],
    where: tuple[str, ...],
    is_verbose: bool,
    output_format: str,
    directory: str | None,
    jobs: int | None,
) -> int:
    """Compare the tuning of two trees, revisions or files.

    OLD and NEW are each a directory, a file or, if no such path exists, a git revision of the source tree. NEW defaults
    to the source tree. The exit status is 0 if the tuning is equivalent, and 1 if it differs.
    """
    from tunepatch.cli.reporters import diff_blocks, diff_html, diff_json, diff_report
    from tunepatch.comparison.operands import compare_operands
    from tunepatch.comparison.trees import Options
    from tunepatch.yaml_cst.parser import parse_value

    options = Options(
        paths,
        exclude,
        parse_pairs(where, parse_value),
        is_verbose,
        with_points=output_format == "html",
        with_metadata=is_verbose,
        max_listed_count=math.inf if is_verbose or output_format == "json" else diff_report.MAX_DETAIL_LINES,
    )
    with open_source_tree(directory, jobs) as tree:
        comparison = compare_operands(old, tree.root if new is None else new, tree.root, options)
    output.print_notes(comparison.notes)
    if output_format == "json":
        output.write_json(diff_json.convert_comparison(comparison))
    elif output_format == "html":
        output.write_lines(diff_html.render_html(comparison, is_verbose))
    else:
        blocks = diff_report.build_overview(comparison, is_verbose) + diff_report.build_details(comparison, is_verbose)
        output.write_lines(
            diff_blocks.render_markdown(blocks) if output_format == "markdown" else diff_blocks.render_text(blocks)
        )
    return 0 if comparison.is_equivalent else 1
