"""Findings as SARIF 2.1.0, within the limits of GitHub code scanning."""

import os
from collections.abc import Sequence
from urllib.parse import quote

from tunepatch import __version__
from tunepatch.core.formatting import format_count
from tunepatch.linting.report import Finding, Report
from tunepatch.linting.rule import RuleClass

MAX_RESULT_COUNT = 25_000  # GitHub rejects a run with more


def format_omission_note(report: Report) -> str | None:
    if (omitted_count := len(report.findings) - MAX_RESULT_COUNT) <= 0:
        return None
    omitted_results = format_count(omitted_count, "result")
    return f"the SARIF log omits {omitted_results}, since GitHub accepts at most {MAX_RESULT_COUNT:,}"


def make_sarif_log(report: Report, rules: Sequence[RuleClass]) -> dict[str, object]:
    """Errors come first, so that only warnings are omitted where that is enough."""
    findings = sorted(report.findings, key=lambda finding: finding.severity != "error")[:MAX_RESULT_COUNT]
    driver = {"name": "tunepatch", "version": __version__, "rules": list(map(_make_rule_descriptor, rules))}
    run: dict[str, object] = {"tool": {"driver": driver}, "results": list(map(_make_result, findings))}
    if note := format_omission_note(report):
        notification = {"level": "warning", "message": {"text": note}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notification]}]
        run["properties"] = {"omittedResults": len(report.findings) - len(findings)}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _escape_message(text: str) -> str:
    """In SARIF, a single brace starts a placeholder, and `[text](target)` is a link."""
    return text.replace("{", "{{").replace("}", "}}").replace("](", "\\](")


def _make_rule_descriptor(rule: RuleClass) -> dict[str, object]:
    summary, help_text = _escape_message(rule.get_summary()), _escape_message(rule.get_help())
    return {
        "id": rule.name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": f"{summary} {help_text}"},
        "help": {"text": help_text},
        "defaultConfiguration": {"level": rule.severity},
    }


def _make_result(finding: Finding) -> dict[str, object]:
    location = {"artifactLocation": {"uri": quote(os.fsencode(finding.path))}, "region": {"startLine": finding.line}}
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": _escape_message(finding.message)},
        "locations": [{"physicalLocation": location}],
        "occurrenceCount": finding.occurrences,
    }
