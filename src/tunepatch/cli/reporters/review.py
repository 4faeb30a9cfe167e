"""A review as text, Markdown or JSON. Lines are yielded one by one, since a patch can leave millions unexplained."""

import json
from collections.abc import Iterator
from itertools import islice

from tunepatch.cli.reporters import diff_blocks, diff_report
from tunepatch.cli.reporters.diff_blocks import Block, Code, DiffLines, Heading, Items, Line, Paragraph, truncate_lines
from tunepatch.cli.reporters.findings_json import make_json_report
from tunepatch.core.formatting import format_count
from tunepatch.linting.report import Report
from tunepatch.linting.settings import Settings
from tunepatch.review.result import Change, Review

_MAX_CHANGES = 40
_MAX_FINDINGS = 40
# For tuning data that could not be compared. Other unexplained lines are always shown.
_MAX_UNCOMPARED_LINES = 10
_MAX_UNCOMPARED_FILES = 5


def render_review(review: Review, output_format: str, is_verbose: bool) -> Iterator[str]:
    if output_format == "json":
        return _print_json(review)
    blocks = _build_blocks(review, is_verbose)
    return diff_blocks.render_markdown(blocks) if output_format == "markdown" else diff_blocks.render_text(blocks)


def _build_blocks(review: Review, is_verbose: bool) -> Iterator[Block]:
    counts = f"{format_count(review.file_count, 'file')}, {format_count(review.hunk_count, 'hunk')}"
    yield Heading([f"{counts}, +{review.added_line_count:,} -{review.removed_line_count:,} lines"])
    if review.comparison.files:
        yield Items(diff_report.format_overview(review.comparison, is_verbose))
    if review.changes:
        has_several_patches = len({change.patch_name for change in review.changes}) > 1
        lines = [_format_change(change, has_several_patches) for change in review.changes]
        yield from (Heading(["Changes"]), Items(truncate_lines(lines, None if is_verbose else _MAX_CHANGES)))
    yield from diff_report.build_size_details(review.comparison, is_verbose)
    if review.notes:
        lines = [[Code(note)] for note in review.notes]
        yield from (Heading(["Notes"]), Items(truncate_lines(lines, None if is_verbose else _MAX_FINDINGS)))
    yield from _build_unexplained(review, is_verbose)
    if review.findings:
        lines = [
            [Code(f"{item.path}:{item.line}"), f": {item.severity}: ", Code(item.message), f" [{item.rule}]"]
            for item in sorted(review.findings, key=lambda finding: finding.severity)
        ]
        yield from (Heading(["New findings"]), Items(truncate_lines(lines, None if is_verbose else _MAX_FINDINGS)))


def _format_change(change: Change, has_several_patches: bool) -> Line:
    if change.times > 1:
        return [Code(change.description), f", {change.times:,} times in {format_count(len(change.files), 'file')}"]
    patch = Code(change.patch_name) if has_several_patches else "the patch"
    path = Code(next(iter(change.files)))
    return [Code(change.description), ", once in 1 file (", path, f", line {change.patch_line} of ", patch, ")"]


def _build_unexplained(review: Review, is_verbose: bool) -> Iterator[Block]:
    if not (hidden_count := sum(line_count for _, line_count in review.unexplained_sections)):
        yield Paragraph(["Every changed line is explained."])
        return
    yield Heading([f"Not explained: {format_count(hidden_count, 'line')}"])
    uncompared_count = 0
    for unexplained, line_count in review.unexplained_sections:
        if unexplained.is_uncompared and not is_verbose:
            uncompared_count += 1
            line_count = min(line_count, _MAX_UNCOMPARED_LINES) if uncompared_count <= _MAX_UNCOMPARED_FILES else 0
        if line_count:
            hidden_count -= line_count
            yield Paragraph([Code(unexplained.section.file.path), ", in ", Code(unexplained.section.patch_name)])
            yield DiffLines(islice(unexplained.iter_lines(), line_count))
    if hidden_count:
        yield Paragraph([f"--verbose shows the other {format_count(hidden_count, 'line')}."])


def _print_json(review: Review) -> Iterator[str]:
    result = {
        "files": review.file_count,
        "hunks": review.hunk_count,
        "added": review.added_line_count,
        "removed": review.removed_line_count,
        "summary": review.comparison.summary,
        "changes": [
            {
                "description": change.description,
                "times": change.times,
                "files": list(change.files),
                "patch": change.patch_name,
                "patch_line": change.patch_line,
            }
            for change in review.changes
        ],
        "findings": make_json_report(Report(0, review.findings), Settings())["findings"],
        "notes": review.notes,
        "unexplained": [],
    }
    text = json.dumps(result, indent=2)
    if not (remaining_count := sum(line_count for _, line_count in review.unexplained_sections)):
        yield text
        return
    yield text.removesuffix("]\n}")
    for unexplained, _ in review.unexplained_sections:
        patch_name, file = unexplained.section
        for line_number, line_text in unexplained.iter_lines():
            remaining_count -= 1
            item = json.dumps({"path": file.path, "patch": patch_name, "patch_line": line_number, "text": line_text})
            yield f"    {item}," if remaining_count else f"    {item}"
    yield "  ]\n}"
