"""`tunepatch refresh`."""

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import add_tree_options, open_source_tree


@click.command("refresh", cls=Command, example="--check")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a patch is stale or no longer needed.")
@add_tree_options
def run_refresh(names: tuple[str, ...], check: bool, directory: str | None, jobs: int | None) -> int:
    """Regenerate the generated patches in debian/patches.

    Each is computed from its recipe, on the tree with the preceding patches applied. Its header is kept.
    NAME selects patches. If a preceding patch conflicts, the command stops there and exits 1.
    """
    from tunepatch.patches import quilt

    with open_source_tree(directory, jobs) as source_tree:
        results, conflict = quilt.refresh_patches(source_tree, check, names)
    for patch_path, state, summary, notes in results:
        output.print_notes(notes)
        messages = {"current": "is up to date", "stale": f"now changes {summary}", "unneeded": quilt.UNNEEDED_MESSAGE}
        if check:
            messages["stale"] = f"is stale: its recipe changes {summary}; run tunepatch refresh"
        output.print_message(f"{patch_path} {messages[state]}")
    if conflict is not None:
        output.print_message(str(conflict))
        return 1
    if not results:
        output.print_message("no generated patch is enabled in the series")
    return int(check and any(result.state != "current" for result in results))
