"""`tunepatch merge-driver`, which git calls."""

import os

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command

_FILE = click.Path(readable=False)


@click.command("merge-driver", cls=Command, example="base.yaml ours.yaml theirs.yaml")
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
@click.argument("path", type=_FILE, required=False)
def run_merge_driver(base: str, ours: str, theirs: str, path: str | None) -> int:
    """Merge two branches of a logic file by size, solution and key.

    For git, the arguments are %O %A %B %P. The result is written to OURS. A size or key that both sides changed
    differently gets conflict markers, and the exit status is 1. Any other file is merged by git merge-file.
    """
    from tunepatch.core.change_set import ChangeSet
    from tunepatch.core.source_tree import DirectoryTree
    from tunepatch.core.transaction import commit_changes, lock_and_recover_directory
    from tunepatch.tensile.merge.driver import merge_files

    result = merge_files(base, ours, theirs, path or ours)
    directory, name = os.path.split(os.path.realpath(ours))
    tree = DirectoryTree(directory)
    with lock_and_recover_directory(tree):
        changes = ChangeSet(tree)
        changes.stage_write(name, result.data)
        commit_changes(changes)
    output.print_notes(f"{path or ours}: {note}" for note in result.notes)
    for conflict in result.conflicts:
        output.print_message(f"{path or ours}: {conflict}", "conflict")
    return int(bool(result.conflicts))
