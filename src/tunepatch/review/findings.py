"""The findings of `check` and `lint` that are in the patched tree and not in the original one."""

from collections.abc import Collection, Mapping

from tunepatch.core.file_selection import select_files
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.linting.checker import normalize_rule_names
from tunepatch.linting.report import Finding, Report
from tunepatch.linting.runner import run_rules, select_lint_files
from tunepatch.linting.scope import Changes, make_file_group
from tunepatch.linting.settings import CommandName, load_settings
from tunepatch.tensile.policy import PolicyChecker


def find_new_findings(
    old: SourceTree,
    new: SourceTree,
    paths: set[str],
    unreadable_paths: Collection[str],
    rename_sources: Mapping[str, str],
) -> tuple[list[Finding], list[str]]:
    """Return the findings that changing `paths` introduces, and a note for each command that could not run."""
    findings, notes = set[Finding](), []
    # In a file that cannot be parsed, check cannot distinguish old from new findings. lint reports the syntax error.
    paths_by_command: dict[CommandName, set[str]] = {"check": paths.difference(unreadable_paths), "lint": paths}
    for command, changed_paths in paths_by_command.items():
        try:
            # Most trees pass check, which makes a scan of the old tree needless. Most large files have lint warnings.
            if command == "lint" or _run_command(command, old, new, Changes(changed_paths)).findings:
                findings.update(_run_command(command, old, new, Changes(changed_paths, old, rename_sources)).findings)
        except TunepatchError as error:
            notes.append(f"{command} could not run on the patched tree: {error}")
    return sorted(findings), notes


def _run_command(command: CommandName, old: SourceTree, new: SourceTree, changes: Changes) -> Report:
    # The configuration is the old tree's, so that a patch cannot hide its own findings.
    settings = load_settings(old, command)._replace(configured_baseline=None, changed_paths=tuple(changes.paths))
    if command == "lint":
        settings = normalize_rule_names(settings)
        groups = select_lint_files(new, settings, changes)
    else:
        paths = select_files(new, settings.paths, settings.exclude, PolicyChecker.suffixes)
        groups = [make_file_group(PolicyChecker(new, settings), paths, changes)]
    return run_rules(new, settings, groups, changes, NoMatchError("no file to check"))
