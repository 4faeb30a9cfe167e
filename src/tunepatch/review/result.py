"""The input and the result of a review."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tunepatch.comparison.result import Comparison
from tunepatch.core.text import decode_text, find_line_end, find_line_start
from tunepatch.linting.report import Finding
from tunepatch.patches.parser import FilePatch, Line


class Section(NamedTuple):
    """The part of one patch that concerns one file."""

    patch_name: str
    file: FilePatch

    def iter_changed_lines(self) -> Iterator[Line]:
        return (line for hunk in self.file.hunks for line in hunk.body if line.sign != " ")

    def count_lines(self, sign: str) -> int:
        return sum(hunk.body.count_lines(sign) for hunk in self.file.hunks)

    def find_line_number(self, text: bytes) -> int:
        """Return the first changed line that contains `text`, else one after such a line, else the first of all."""
        # A row's size is on the line before its solution index.
        for find_start in (find_line_start, find_line_end) if text else ():
            for hunk in self.file.hunks:
                body = hunk.body
                offset = body.start
                while (offset := body.data.find(text, offset + 1, body.end)) >= 0:
                    start = find_start(body.data, offset)
                    if body.data.startswith((b"-", b"+"), start, body.end):
                        return body.first_line_number + body.data.count(b"\n", body.start + 1, start)
        return next((line.line_number for line in self.iter_changed_lines()), self.file.line_number)


class Observation(NamedTuple):
    """`times` occurrences of a change in one file."""

    description: str
    line_number: int  # in the patch
    times: int = 1


@dataclass
class Change:
    """All occurrences of one description. The patch and line are those of the first."""

    description: str
    times: int
    files: dict[str, None]  # an ordered set
    patch_name: str
    patch_line: int


class UnexplainedLines(NamedTuple):
    """The unexplained lines of a section. They can be millions, so they are not stored."""

    section: Section
    is_unexplained: Callable[[Line], bool]
    attribute_change: str = ""  # what git's headers say beyond the hunks, such as a change of mode
    is_uncompared: bool = False  # whether the file may be tuning data that the differs could not read

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the line number and the text, with its sign."""
        if self.attribute_change:
            yield self.section.file.line_number, f"({self.attribute_change})"
        for line in filter(self.is_unexplained, self.section.iter_changed_lines()):
            yield line.line_number, line.sign + decode_text(line.text).removesuffix("\n")


class Review(NamedTuple):
    file_count: int
    hunk_count: int
    added_line_count: int
    removed_line_count: int
    comparison: Comparison
    changes: list[Change]
    findings: list[Finding]
    notes: list[str]
    unexplained_sections: list[tuple[UnexplainedLines, int]]  # each with its number of lines, which is not 0
