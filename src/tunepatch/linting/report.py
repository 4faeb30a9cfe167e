"""The results of `check` and `lint`."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    path: str
    line: int
    rule: str
    severity: Severity
    message: str
    occurrences: int = 1  # a rule for logic files is reported once in a file, at its first occurrence
    fixable: bool = False  # whether a default fix exists for at least one occurrence


class BaselineEntry(NamedTuple):
    path: str
    rule: str
    fingerprint: str


class Report(NamedTuple):
    files: int  # the number of files checked
    findings: list[Finding]  # sorted by path and line
    notes: tuple[str, ...] = ()
    accepted: int = 0  # the number of occurrences that a baseline or a revision already had
    stale: tuple[BaselineEntry, ...] = ()  # baseline entries that no longer occur
    fixed: int = 0  # the number of occurrences fixed

    def is_failure(self, strict: bool = False) -> bool:
        return any(strict or finding.severity == "error" for finding in self.findings)
