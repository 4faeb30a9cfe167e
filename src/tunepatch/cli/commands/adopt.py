"""`tunepatch adopt`."""

from typing import TYPE_CHECKING

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import add_tree_options, open_source_tree, read_input
from tunepatch.core.formatting import format_count, format_list
from tunepatch.errors import add_error_location

if TYPE_CHECKING:
    from tunepatch.adopt.adoption import Adoption


@click.command("adopt", cls=Command, example="debian/patches/no-replacement-kernels.patch > recipe.yaml")
@click.argument("patch", type=click.Path(readable=False))
@click.option(
    "-o",
    "--output",
    "recipe_path",
    type=click.Path(readable=False),
    metavar="RECIPE",
    help="Write the recipe to this new file, and any new tuning to a directory beside it.",
)
@add_tree_options
def run_adopt(patch: str, recipe_path: str | None, directory: str | None, jobs: int | None) -> int:
    """Print a recipe that does what a patch does.

    The recipe is run, and its result is compared with the patched tree. If they are not equivalent, it names the hunks
    that are left over and exits 1. PATCH and RECIPE are relative to the working directory; PATCH can be - for standard
    input.
    """
    from tunepatch.adopt import recipe_output
    from tunepatch.adopt.adoption import adopt_patch

    if recipe_path is not None:
        recipe_output.require_unused_paths(recipe_path)
    data, patch_name = read_input(patch)
    with open_source_tree(directory, jobs) as tree, add_error_location(patch_name):
        adoption = adopt_patch(data, tree, recipe_path)
    if recipe_path is None:
        output.write_bytes(adoption.recipe)
    elif adoption.recipe:
        recipe_output.write_recipe(recipe_path, adoption.recipe, adoption.input_files)
        file_count = format_count(len(adoption.input_files), "input file")
        output.print_message(
            f"wrote {recipe_path} and {file_count}" if adoption.input_files else f"wrote {recipe_path}"
        )
    else:
        output.print_message(f"there is no edit, so {recipe_path} is not written")
    for path, line in adoption.unmatched_hunks:
        output.print_message(f"{patch_name}:{line}: no edit makes this change to {path}")
    output.print_message(_format_summary(adoption))
    if adoption.recipe and not adoption.unmatched_hunks and not adoption.equivalent_paths:
        output.print_message("every file is byte-identical")
    return int(bool(adoption.unmatched_hunks))


def _format_summary(adoption: "Adoption") -> str:
    if adoption.unmatched_hunks:
        advice = "keep that part as a patch of its own"
        if adoption.can_adopt_more:
            advice = "--output RECIPE would adopt more, by writing the tuning to files"
        return f"{format_count(len(adoption.unmatched_hunks), 'hunk')} left over; {advice}"
    if paths := adoption.equivalent_paths:
        subject = "the recipe's result" if adoption.recipe else "the unpatched tree"
        files = f"{format_count(len(paths), 'file')}: {format_list(paths, 3)}"
        return f"{subject} is equivalent to the patched tree, but not byte-identical in {files}"
    if not adoption.recipe:
        return "the patch changes nothing"
    return "the recipe gives the same tree as the patch"
