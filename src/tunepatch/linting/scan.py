"""One pass of the selected rules over files, which turns their diagnostics into findings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from tunepatch.core.text import get_line_numbers
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.errors import TunepatchError
from tunepatch.linting.checker import Checker, UnreadableFileError
from tunepatch.linting.report import BaselineEntry, Finding
from tunepatch.linting.rule import Diagnostic, FileRule, TreeRule


class _FileResult(NamedTuple):
    findings: list[Finding]
    entries: list[BaselineEntry]
    summaries: dict[str, object]  # by rule name
    notes: Iterable[str] = ()
    is_readable: bool = True


class Scan:
    """`accepted` counts the occurrences that are not reported. If it is None, no fingerprint is computed."""

    def __init__(self, accepted: Mapping[BaselineEntry, int] | None, reports_occurrences: bool = True) -> None:
        self._accepted, self._reports_occurrences = accepted, reports_occurrences
        self.findings: list[Finding] = []
        self.entries: Counter[BaselineEntry] = Counter()  # every occurrence, accepted or not
        self.notes: set[str] = set()
        self.checked_paths: set[str] = set()
        self.unreadable_paths: set[str] = set()
        self.skips_invalid_files = False  # whether a TunepatchError only omits its file

    def check_files(self, checker: Checker[Any], paths: list[str], related_paths: Mapping[str, list[str]]) -> None:
        """Check `paths`. A rule that compares files also sees the `related_paths` under its name."""
        tree_rules = [rule for rule in checker.rules if isinstance(rule, TreeRule)]
        summaries: dict[str, dict[str, object]] = {rule.name: {} for rule in tree_rules}
        results = map_file_contents(checker.tree, lambda path, data: self._check_file(checker, path, data), paths)
        for path, result in zip(paths, results, strict=True):
            if result is None:
                continue
            self.checked_paths.add(path)
            if not result.is_readable:
                self.unreadable_paths.add(path)
            self._add_result(result)
            for rule_name, summary in result.summaries.items():
                summaries[rule_name][path] = summary
        for rule in tree_rules:
            related_summaries = summarize_files(checker, rule, related_paths.get(rule.name, []))
            self._compare_files(rule, summaries[rule.name] | related_summaries)

    def _add_result(self, result: _FileResult) -> None:
        self.findings += result.findings
        self.entries.update(result.entries)
        self.notes.update(result.notes)

    def _check_file(self, checker: Checker[Any], path: str, data: bytes) -> _FileResult | None:
        try:
            file = checker.load_file(path, data)
            return None if file is None else self._run_rules(checker, path, data, file)
        except UnreadableFileError as failure:
            rule_class, error = failure.rule, failure.error
            finding = Finding(path, error.line or 1, rule_class.name, rule_class.severity, error.message)
            return _FileResult([finding], [], {}, is_readable=False)
        except TunepatchError:
            if self.skips_invalid_files:
                return None
            raise

    def _run_rules(self, checker: Checker[Any], path: str, data: bytes, file: object) -> _FileResult:
        checker.validate_file(file)
        result = self._make_result(path, data, [(rule, rule.check_file(file)) for rule in checker.rules])
        for rule in checker.rules:
            if isinstance(rule, TreeRule) and (summary := rule.summarize_file(file)) is not None:
                result.summaries[rule.name] = summary
        return result._replace(notes=checker.list_notes(file))

    def _compare_files(self, rule: TreeRule[Any, Any], summaries: Mapping[str, object]) -> None:
        diagnostics_by_path: dict[str, list[Diagnostic]] = {}
        for path, diagnostic in rule.compare_files(dict(sorted(summaries.items()))):
            diagnostics_by_path.setdefault(path, []).append(diagnostic)
        for path, diagnostics in diagnostics_by_path.items():
            data = rule.tree.read_bytes(path) if rule.tree.is_file(path) else b""
            self._add_result(self._make_result(path, data, [(rule, diagnostics)]))

    def _make_result(
        self, path: str, data: bytes, diagnostics_by_rule: list[tuple[FileRule[Any], Iterable[Diagnostic]]]
    ) -> _FileResult:
        entries: list[BaselineEntry] = []
        groups: list[tuple[FileRule[Any], list[Diagnostic]]] = []
        for rule, unsorted_diagnostics in diagnostics_by_rule:
            diagnostics = sorted(unsorted_diagnostics, key=attrgetter("span", "message"))
            if diagnostics and self._accepted is not None:
                rule_entries = _make_entries(path, rule.name, diagnostics)
                entries += rule_entries
                diagnostics = _remove_accepted(diagnostics, rule_entries, self._accepted)
            if diagnostics and self._reports_occurrences:
                groups += [(rule, diagnostics)] if rule.is_grouped else [(rule, [item]) for item in diagnostics]
        groups.sort(key=lambda group: group[1][0].span)
        lines = get_line_numbers(data, (diagnostics[0].span[0] for _, diagnostics in groups))
        findings = [_make_finding(path, line, *group) for line, group in zip(lines, groups, strict=True)]
        return _FileResult(findings, entries, {})


def summarize_files(checker: Checker[Any], rule: TreeRule[Any, Any], paths: list[str]) -> dict[str, object]:
    def summarize_file(path: str, data: bytes) -> object:
        try:
            file = checker.load_file(path, data)
            return None if file is None else rule.summarize_file(file)
        except (UnreadableFileError, TunepatchError):
            return None  # a run that checks the file reports it

    summaries = zip(paths, map_file_contents(checker.tree, summarize_file, paths), strict=True)
    return {path: summary for path, summary in summaries if summary is not None}


def _make_entries(path: str, rule_name: str, diagnostics: list[Diagnostic]) -> list[BaselineEntry]:
    from tunepatch.linting.baseline import compute_fingerprint

    subjects = (item.subject if isinstance(item.subject, str) else item.subject() for item in diagnostics)
    return [BaselineEntry(path, rule_name, compute_fingerprint(subject)) for subject in subjects]


def _remove_accepted(
    diagnostics: list[Diagnostic], entries: list[BaselineEntry], accepted: Mapping[BaselineEntry, int]
) -> list[Diagnostic]:
    """Of the occurrences that share a fingerprint, the first ones are taken for the accepted ones."""
    counts: Counter[BaselineEntry] = Counter()
    new_diagnostics = []
    for diagnostic, entry in zip(diagnostics, entries, strict=True):
        counts[entry] += 1
        if counts[entry] > accepted.get(entry, 0):
            new_diagnostics.append(diagnostic)
    return new_diagnostics


def _make_finding(path: str, line: int, rule: FileRule[Any], diagnostics: list[Diagnostic]) -> Finding:
    message = diagnostics[0].message
    if len(diagnostics) > 1:
        message += f" (and {len(diagnostics) - 1:,} more in this file)"
    is_fixable = any(rule.is_default_fix(diagnostic.fix) for diagnostic in diagnostics)
    return Finding(path, line, rule.name, rule.severity, message, len(diagnostics), is_fixable)
