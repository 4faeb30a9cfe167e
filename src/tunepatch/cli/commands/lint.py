"""`check` and `lint`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from tunepatch.cli import output
from tunepatch.cli.base_command import Command
from tunepatch.cli.options import (
    add_tree_options,
    combine_decorators,
    exclude_option,
    hide_progress_on_terminal,
    open_source_tree,
    paths_argument,
    split_commas,
)
from tunepatch.cli.reporters import findings_text
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.errors import TunepatchError
from tunepatch.linting.report import Report
from tunepatch.linting.settings import OUTPUT_FORMATS, CommandName, Settings, apply_job_count, load_settings

if TYPE_CHECKING:
    from tunepatch.linting.rule import RuleClass

_file_type = click.Path(readable=False)
_add_common_options = combine_decorators(
    paths_argument,
    exclude_option,
    click.option("--baseline", metavar="FILE", type=_file_type, help="Report only findings that are not in FILE."),
    click.option("--write-baseline", metavar="FILE", type=_file_type, help="Record the current findings in FILE."),
    click.option("--since", metavar="REVISION", help="Report only findings that this git revision did not have."),
    click.option("--changed", is_flag=True, help="The PATHs are the files of a commit, as a git hook passes them."),
    click.option("--no-config", is_flag=True, help="Ignore tunepatch.toml and debian/tunepatch.toml."),
    click.option(
        "--format",
        type=click.Choice(OUTPUT_FORMATS, case_sensitive=False),
        help="The output format (default: text).",
    ),
    add_tree_options,
)


@click.command("check", cls=Command, example="--forbid AssertMinApproxSize --require-architecture gfx906")
@click.option(
    "--forbid", metavar="KEY[=VALUE]", multiple=True, help="Also fail if logic has this key, or this value of it."
)
@click.option("--require-architecture", metavar="GFX", multiple=True, help="Also fail if no logic is for this GPU.")
@click.option("--logic-only/--all-yaml", default=None, help="Read only logic files, or all YAML (the default).")
@_add_common_options
def check(**options: Any) -> int:
    """Fail if a ReplacementKernel is on, or a policy is violated.

    It reads every .yaml and .yml file. If there is none, or one cannot be read, it exits with status 2. Options
    override the table [check] of tunepatch.toml.
    """
    from tunepatch.tensile import policy

    with open_run("check", options) as (tree, settings):
        report = policy.run_check(tree, settings)
    print_report(report, settings, lambda: policy.PolicyChecker.rule_classes)
    return int(report.is_failure())


@click.command("lint", cls=Command, example="--ignore unreferenced-solution")
@click.option("--strict/--no-strict", default=None, help="Exit 1 on warnings too, or only on errors (the default).")
@click.option("--select", metavar="RULE", multiple=True, help="Only these rules, and those for unreadable files.")
@click.option("--extend-select", metavar="RULE", multiple=True, help="Also these rules.")
@click.option("--ignore", metavar="RULE", multiple=True, help="Not these rules.")
@click.option("--fix", is_flag=True, help="Make the default fixes in place, and all fixes of rules in --select.")
@click.option("--diff", is_flag=True, help="Print those fixes as a diff, and exit 1 if there are any.")
@click.option("-v", "--verbose/--no-verbose", default=None, help="List each file of a warning that is in many.")
@click.option("--list-rules", is_flag=True, help="Print the rules and exit.")
@click.option("--clblast-version", metavar="X.Y.Z", help="CLBlast's version (default: that in CMakeLists.txt).")
@_add_common_options
def lint(fix: bool, diff: bool, list_rules: bool, **options: Any) -> int:
    """Check logic files and database headers for errors.

    An error breaks a build or selects a wrong kernel. A warning is something that shipped files do too. Options
    override the table [lint] of tunepatch.toml.
    """
    from tunepatch.linting import runner
    from tunepatch.linting.checker import list_lint_rules

    if list_rules:
        rows = [(rule.name, rule.severity, rule.get_summary(), rule.fix_mode or "none") for rule in list_lint_rules()]
        output.write_table(("name", "severity", "description", "fix"), rows)
        return 0
    if diff and (fix or options["write_baseline"] is not None or options["format"] not in (None, "text")):
        raise TunepatchError("--diff only prints a diff", hint="omit --fix, --write-baseline and --format")
    with open_run("lint", options) as (tree, settings):
        if diff:
            return _print_fixes(tree, settings)
        if fix:
            from tunepatch.linting.fixer import fix_and_lint_tree

            report = fix_and_lint_tree(tree, settings)
        else:
            report = runner.lint_tree(tree, settings)
    print_report(report, settings._replace(is_fixing=fix), list_lint_rules)
    return int(report.is_failure(settings.strict))


@contextmanager
def open_run(command: CommandName, options: dict[str, Any]) -> Iterator[tuple[DirectoryTree, Settings]]:
    options = dict(options)
    for name in options.keys() & {"select", "extend_select", "ignore", "require_architecture"}:
        options[name] = tuple(split_commas(options[name]))
    if options.pop("changed"):
        options["changed_paths"] = options.pop("paths")
    with open_source_tree(options.pop("directory"), options["jobs"]) as tree:
        settings = load_settings(tree, command, not options.pop("no_config"), **options)
        with apply_job_count(settings):
            yield tree, settings


def _print_fixes(tree: DirectoryTree, settings: Settings) -> int:
    from tunepatch.core.change_set import ChangeSet
    from tunepatch.core.file_selection import get_exclude_notes
    from tunepatch.core.unified_diff import iter_file_diffs
    from tunepatch.linting.fixer import add_fixes

    changes = ChangeSet(tree)
    result = add_fixes(changes, settings)
    with hide_progress_on_terminal():
        for file_diff in iter_file_diffs(changes):
            output.write_diff(file_diff.text)
    output.print_notes([*get_exclude_notes(tree, settings.paths, settings.exclude), *sorted(result.notes)])
    for error in result.errors:
        output.print_message(str(error), "error")
    output.print_message(f"would fix {result.format_summary(changes)}" if changes.paths else "nothing to fix")
    return int(bool(changes.paths or result.errors))


def print_report(report: Report, settings: Settings, list_rules: Callable[[], Sequence["RuleClass"]]) -> None:
    """Write the findings to standard output in `settings.format`, and the notes and summary to standard error."""
    notes = [*report.notes, *findings_text.iter_stale_notes(report, settings.verbose)]
    if settings.format == "text":
        output.write_lines(findings_text.iter_finding_lines(report, settings.verbose, settings.requested_rules))
    elif settings.format == "json":
        from tunepatch.cli.reporters.findings_json import make_json_report

        output.write_json(make_json_report(report, settings))
    elif settings.format == "github":
        from tunepatch.cli.reporters.findings_github import format_annotation

        output.write_lines(map(format_annotation, report.findings))
    else:
        from tunepatch.cli.reporters.findings_sarif import format_omission_note, make_sarif_log

        output.write_json(make_sarif_log(report, list_rules()))
        notes += filter(None, [format_omission_note(report)])
    output.print_notes(notes)
    output.print_message(findings_text.format_summary(report))
