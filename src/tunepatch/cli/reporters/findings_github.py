"""Findings as workflow commands, which GitHub Actions shows as annotations."""

import re

from tunepatch.core.formatting import escape_control_characters
from tunepatch.linting.report import Finding


def format_annotation(finding: Finding) -> str:
    path, message = _escape_characters(finding.path, "%\r\n:,"), _escape_characters(finding.message, "%\r\n")
    return escape_control_characters(
        f"::{finding.severity} file={path},line={finding.line},title={finding.rule}::{message}"
    )


def _escape_characters(text: str, characters: str) -> str:
    return re.sub(f"[{characters}]", lambda match: f"%{ord(match[0]):02X}", text)
