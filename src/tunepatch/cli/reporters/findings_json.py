"""Findings as JSON. The keys are part of the documented interface."""

from tunepatch.linting.report import Report
from tunepatch.linting.settings import Settings


def make_json_report(report: Report, settings: Settings) -> dict[str, object]:
    findings = [
        {
            "path": finding.path,
            "line": finding.line,
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "occurrences": finding.occurrences,
            "fixable": finding.fixable,
        }
        for finding in report.findings
    ]
    result: dict[str, object] = {"files": report.files, "findings": findings}
    if settings.baseline or settings.configured_baseline or settings.write_baseline or settings.since:
        result["accepted"] = report.accepted
        result["stale"] = [
            {"path": entry.path, "rule": entry.rule, "fingerprint": entry.fingerprint} for entry in report.stale
        ]
    if settings.is_fixing:
        result["fixed"] = report.fixed
    return result
