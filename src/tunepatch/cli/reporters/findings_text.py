"""Findings for a terminal: one line each, and a summary."""

from collections import Counter
from collections.abc import Collection, Iterator

from tunepatch.cli.output import apply_style
from tunepatch.core.formatting import escape_control_characters, format_count
from tunepatch.linting.report import Report

_MAX_UNFOLDED_FILE_COUNT = 4
_MAX_STALE_ENTRY_COUNT = 5


def iter_finding_lines(report: Report, verbose: bool, unfolded_rules: Collection[str]) -> Iterator[str]:
    """A warning that is in many files takes one line, unless `verbose` is set or its rule is in `unfolded_rules`."""
    labels = {severity: apply_style(severity, severity) for severity in ("error", "warning")}
    warned_files = {(finding.rule, finding.path) for finding in report.findings if finding.severity == "warning"}
    file_counts = Counter(rule for rule, _ in warned_files if not verbose and rule not in unfolded_rules)
    folded_rules = set()
    for finding in report.findings:
        suffix = ""
        if file_counts[finding.rule] > _MAX_UNFOLDED_FILE_COUNT:
            if finding.rule in folded_rules:
                continue
            folded_rules.add(finding.rule)
            suffix = f"; also in {file_counts[finding.rule] - 1:,} other files, which --verbose lists"
        path, message = map(escape_control_characters, (finding.path, finding.message))
        yield f"{path}:{finding.line}: {labels[finding.severity]}: {message}{suffix} [{finding.rule}]"


def iter_stale_notes(report: Report, verbose: bool) -> Iterator[str]:
    listed_entries = report.stale if verbose else report.stale[:_MAX_STALE_ENTRY_COUNT]
    for entry in listed_entries:
        yield f"stale baseline entry: {entry.path} {entry.rule} {entry.fingerprint}"
    if report.stale:
        yield f"{format_count(len(report.stale), 'stale line')} in the baseline; run with --write-baseline to update it"


def format_summary(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    files = format_count(report.files, "file")
    if report.findings:
        totals = " and ".join(format_count(counts[name], name) for name in sorted(counts))
        affected_count = len({finding.path for finding in report.findings})
        summary = f"{totals} in {affected_count:,} of {files}" if affected_count <= report.files else totals
    else:
        summary = f"no new findings in {files}" if report.accepted else f"no findings in {files}"
    if report.accepted:
        summary += f" ({format_count(report.accepted, 'known occurrence')} not shown)"
    if fixable_count := sum(finding.fixable for finding in report.findings):
        summary += f"; --fix can fix {fixable_count:,}"
    return summary
