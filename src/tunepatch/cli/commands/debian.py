"""`tunepatch debian`, which dh_tunepatch calls."""

from typing import TYPE_CHECKING, Any

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Group
from tunepatch.cli.commands import lint
from tunepatch.cli.options import add_tree_options, open_source_tree
from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_count, format_list
from tunepatch.core.source_tree import SourceTree
from tunepatch.linting.report import Report
from tunepatch.linting.settings import Settings

if TYPE_CHECKING:
    from tunepatch.patches.debhelper import RestorePlan


@click.group("debian", cls=Group, example="apply")
def debian() -> None:
    """Run a package's recipes during its build, and undo them."""


_all_yaml_option = click.Option(
    ["--logic-only/--all-yaml"], default=True, help="Check only logic files (the default), or all YAML."
)


@debian.command(
    "apply",
    example="--exclude '**/archive/**'",
    params=[_all_yaml_option if option.name == "logic_only" else option for option in lint.check.params],
)
def run_apply(**options: Any) -> int:
    """Run the recipes in debian/tunepatch in place, if their result passes check.

    The recipe of a patch in the series is not run. The arguments are those of check, and override tunepatch.toml and
    debian/tunepatch.toml. The check is skipped if it has no policy to enforce and the tree has no logic.
    """
    from tunepatch.core.transaction import commit_changes, lock_and_recover_directory
    from tunepatch.patches import debhelper
    from tunepatch.tensile.policy import PolicyChecker

    with lint.open_run("check", options) as (source_tree, settings), lock_and_recover_directory(source_tree):
        changes, recipe_paths, plan, restore_plan = debhelper.plan_apply(source_tree)
        report = _check_planned_tree(changes, settings)
        is_failure = report is not None and report.is_failure()
        if not is_failure:
            commit_changes(changes)
            _print_restore_notes(restore_plan)
    output.print_notes(plan.notes)
    if recipe_paths:
        verb = "would change" if is_failure else "changed"
        output.print_message(f"{format_list(recipe_paths)} {verb} {plan.summary()}")
    else:
        output.print_message(f"no recipe to run in {debhelper.RECIPE_DIRECTORY}")
    if report is not None:
        lint.print_report(report, settings, lambda: PolicyChecker.rule_classes)
    if is_failure and plan.paths:
        output.print_message("no file was changed; the findings refer to the result of the recipes")
    return int(is_failure)


def _check_planned_tree(tree: SourceTree, settings: Settings) -> Report | None:
    """Return None if there is nothing to check, as in a package of CLBlast."""
    from tunepatch.tensile.detection import YAML_SUFFIXES
    from tunepatch.tensile.logic_files import has_matching_file
    from tunepatch.tensile.policy import run_check

    if not (settings.paths or settings.forbid or settings.require_architecture):
        yaml_paths = select_files(tree, [], [], YAML_SUFFIXES)
        if not yaml_paths or (settings.logic_only and not has_matching_file(tree, yaml_paths, lambda _: True)):
            return None
    return run_check(tree, settings)


@debian.command("restore", example="")
@add_tree_options
def run_restore(directory: str | None, jobs: int | None) -> None:
    """Restore the files that apply modified or deleted, and delete those that it created.

    A file that has been modified since is kept, and its original is moved to debian/tunepatch-originals.
    """
    from tunepatch.core.transaction import commit_changes, lock_and_recover_directory
    from tunepatch.patches import debhelper

    with open_source_tree(directory, jobs) as source_tree, lock_and_recover_directory(source_tree):
        restore_plan = debhelper.plan_restore(source_tree)
        commit_changes(restore_plan.changes)
    _print_restore_notes(restore_plan)
    output.print_message(f"restored {format_count(len(restore_plan.restored_paths), 'file')}")


def _print_restore_notes(restore_plan: "RestorePlan") -> None:
    if restore_plan.modified_paths:
        output.print_notes([f"modified since the build, so not restored: {format_list(restore_plan.modified_paths)}"])
    if restore_plan.preserved_paths:
        paths = format_list(restore_plan.preserved_paths)
        output.print_notes([f"kept originals that could not be restored; delete them after review: {paths}"])
