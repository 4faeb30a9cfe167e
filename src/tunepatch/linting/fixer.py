"""The fixes of the selected rules, as splices of a change set."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import get_exclude_notes, reject_unmatched_exclude
from tunepatch.core.formatting import format_count
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.core.splice import Splices, apply_splices, compose_splices, normalize_splices
from tunepatch.errors import TunepatchError
from tunepatch.linting.checker import Checker, UnreadableFileError, normalize_rule_names
from tunepatch.linting.report import Report
from tunepatch.linting.rule import FileRule, TreeRule
from tunepatch.linting.runner import (
    has_unchanged_file,
    lint_tree,
    load_baseline,
    make_no_lint_files_error,
    select_lint_files,
)
from tunepatch.linting.scope import find_changes
from tunepatch.linting.settings import Settings

_REFUSAL_PREFIX = "cannot fix"


class FixResult(NamedTuple):
    counts: Counter[str]  # fixed occurrences, by rule name
    errors: list[TunepatchError]  # one for each unreadable file and each fix that the editor refused
    notes: set[str]
    clean_paths: set[str]  # files that are known to have no finding or note after the fixes

    def format_summary(self, changes: ChangeSet) -> str:
        return f"{format_count(self.counts.total(), 'occurrence')} in {format_count(len(changes.paths), 'file')}"


def fix_and_lint_tree(tree: DirectoryTree, settings: Settings) -> Report:
    """Write the fixes, all of them or none, and return the findings that remain."""
    from tunepatch.core.transaction import commit_changes, lock_and_recover_directory

    with lock_and_recover_directory(tree):
        changes = ChangeSet(tree)
        result = add_fixes(changes, settings)
        if changes.paths and settings.requested_rules:
            reject_unmatched_exclude(get_exclude_notes(tree, settings.paths, settings.exclude), "--fix")
        # Checking before the write leaves the tree unchanged if the check fails.
        is_writing = settings.write_baseline is not None
        check_settings = settings._replace(write_baseline=None, configured_baseline=None) if is_writing else settings
        report = lint_tree(changes, check_settings, result.clean_paths)
        load_baseline(tree, settings)
        commit_changes(changes)
    if is_writing:  # only now, so that it never describes fixes that were not written
        report = lint_tree(DirectoryTree(tree.root), settings)
    notes = [str(error) for error in result.errors if error.cause.startswith(_REFUSAL_PREFIX)]
    notes.append(f"fixed {result.format_summary(changes)}" if changes.paths else "nothing to fix")
    return report._replace(notes=(*report.notes, *notes), fixed=result.counts.total())


def add_fixes(changes: ChangeSet, settings: Settings) -> FixResult:
    """Add the default fixes of the selected rules to `changes`, and all fixes of `settings.requested_rules`."""
    settings = normalize_rule_names(settings._replace(is_fixing=True, write_baseline=None))
    scope = find_changes(changes, settings)
    groups = select_lint_files(changes, settings, scope)
    total, file_count = FixResult(Counter(), [], set(), set()), 0
    for group in groups:
        for result in filter(None, changes.stage_rewrites(_FileFixer(group.checker).compute_fixes, group.paths)):
            file_count += 1
            total.counts.update(result.counts)
            total.notes.update(result.notes)
            total.clean_paths.update(result.clean_paths)
            total.errors.extend(result.errors)
    if not file_count and settings.changed_paths is None and not any(map(has_unchanged_file, groups)):
        raise make_no_lint_files_error(changes, settings)
    return total


class _FileFixer:
    """Fixes of different rules can overlap, so each rule that has any gets its own pass over the file."""

    def __init__(self, checker: Checker[Any]) -> None:
        self._checker, self._requested_rules = checker, checker.settings.requested_rules
        self._rules = [
            rule
            for rule in checker.rules
            if rule.fix_mode == "default" or (rule.fix_mode and rule.name in self._requested_rules)
        ]
        # One pass over a file then sees every diagnostic that the check after the fixes could report.
        self._has_single_rule = len(checker.rules) == 1 and not isinstance(checker.rules[0], TreeRule)

    def compute_fixes(self, path: str, data: bytes) -> tuple[Splices, FixResult | None]:
        """The result is None for a file of another kind."""
        result, current_data = FixResult(Counter(), [], set(), set()), data
        splices: Splices = []
        try:
            if self._checker.load_file(path, data) is None:
                return [], None
        except UnreadableFileError as failure:
            return [], FixResult(Counter(), [_locate_error(failure.error, path)], set(), set())
        remaining_rules = self._rules
        while remaining_rules:
            new_splices, remaining_rules = self._run_pass(path, current_data, remaining_rules, result)
            if new_splices:
                splices = compose_splices(data, splices, new_splices) if splices else new_splices
                current_data = apply_splices(current_data, new_splices) if remaining_rules else b""
        return splices, result

    def _run_pass(
        self, path: str, data: bytes, rules: Sequence[FileRule[Any]], result: FixResult
    ) -> tuple[Splices, list[FileRule[Any]]]:
        """Fix the first of `rules` that has fixes, counted in `result`. Return the splices and the later rules."""
        rule_index, fix_count, is_clean = -1, 0, False

        def apply_fixes(file: object, editor: object) -> None:
            nonlocal rule_index, fix_count, is_clean
            for rule_index in range(len(rules)):
                rule = rules[rule_index]
                diagnostics = list(rule.check_file(file))
                fixes = [
                    diagnostic.fix
                    for diagnostic in diagnostics
                    if diagnostic.fix and (rule.name in self._requested_rules or rule.is_default_fix(diagnostic.fix))
                ]
                result.notes.update(self._checker.list_notes(file))
                verified_count = sum(fix.apply(editor) is True for fix in fixes)
                is_clean = self._has_single_rule and verified_count == len(diagnostics) and not result.notes
                if fix_count := len(fixes):
                    return

        try:
            splices: Splices = normalize_splices(data, self._checker.edit_file(path, data, apply_fixes))
        except TunepatchError as error:
            if rule_index < 0:  # the file cannot be parsed
                result.errors.append(_locate_error(error, path))
                return [], []
            message = f"{_REFUSAL_PREFIX} {rules[rule_index].name}: {error.cause}"
            result.errors.append(TunepatchError(message, path, error.line, error.hint))
            splices, fix_count, is_clean = [], 0, False
        if is_clean:
            result.clean_paths.add(path)
        if not fix_count:
            return [], list(rules[rule_index + 1 :])
        result.counts[rules[rule_index].name] += fix_count
        return splices, list(rules[rule_index + 1 :])


def _locate_error(error: TunepatchError, path: str) -> TunepatchError:
    return TunepatchError(error.cause, path, error.line, error.hint)
