"""What the rules for database headers share."""

import os
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from tunepatch.clblast.database import ProjectMetadata, Version
from tunepatch.clblast.model import Entry, Header, Row
from tunepatch.clblast.names import BlockKey
from tunepatch.clblast.parser import parse_header
from tunepatch.clblast.validation import find_row_violations, get_most_common_width
from tunepatch.linting.rule import FileRule

WIDTH_DECLARATION_NAME = "database_structure.hpp"
_PROJECT_FILE_NAMES = (WIDTH_DECLARATION_NAME, "CMakeLists.txt", "clblast.py")


class RowViolation(NamedTuple):
    row: Row
    message: str
    width: int  # of Params


class LintedHeader:
    def __init__(self, header: Header, declared_width: int | None, version: Version | None) -> None:
        self.header, self.declared_width, self.version = header, declared_width, version
        self.notes: list[str] = []
        # Reading the values here reports a malformed row whichever rules are selected.
        self._row_groups = [
            (entry, rows[0].values, rows) for entry in header.entries for rows in _group_rows_by_values(entry)
        ]

    @cached_property
    def row_violations(self) -> dict[str, list[RowViolation]]:
        """By rule name."""
        entries = self.header.entries
        widths = {entry: self.declared_width or get_most_common_width(entry) for entry in entries}
        violations: dict[str, list[RowViolation]] = {}
        for entry, values, rows in self._row_groups:
            width = widths[entry]
            messages = find_row_violations(entry, entry.parameters, values, width, self.version)
            for rule_name, message in messages.items():
                violations.setdefault(rule_name, []).extend(RowViolation(row, message, width) for row in rows)
        return violations


def _group_rows_by_values(entry: Entry) -> Collection[list[Row]]:
    groups: dict[bytes, list[Row]] = {}
    for row in entry.iter_rows():
        groups.setdefault(row.match[2], []).append(row)
    return groups.values()


def load_header(path: str, data: bytes, metadata: ProjectMetadata, version: Version | None) -> LintedHeader | None:
    """Return None for C++ that defines no entry. `version` overrides that of the tree."""
    if not (header := parse_header(path, data)):
        return None
    return LintedHeader(header, metadata.get_declared_width(path), version or metadata.get_version(path))


class HeaderRule(FileRule[LintedHeader]):
    def find_dependent_paths(self, changed_paths: Collection[str], paths: list[str]) -> list[str]:
        return paths if any(os.path.basename(path) in _PROJECT_FILE_NAMES for path in changed_paths) else []


def format_block_subject(entry: Entry, key: BlockKey) -> str:
    return "/".join((*key, str(entry)))


def format_row_subject(row: Row) -> str:
    return f"{row.name}/{format_block_subject(row.block.entry, row.block.key)}"
