"""The summary of a patch as diffstat(1) prints it, so that `quilt refresh --diffstat` changes nothing."""

from collections.abc import Sequence

from tunepatch.core.text import encode_text
from tunepatch.core.unified_diff import FileDiff

_COLUMN_COUNT = 80
_MIN_PLOT_WIDTH = 10


def format_diffstat(diffs: Sequence[FileDiff]) -> str:
    name_width = max(len(encode_text(diff.path)) for diff in diffs)
    plot_width = max(_COLUMN_COUNT - name_width - 9, _MIN_PLOT_WIDTH)
    scale = max(plot_width, *(diff.added + diff.removed for diff in diffs))
    lines = []
    for diff in diffs:
        plus_count, remainder = divmod(plot_width * diff.added, scale)
        minus_count = (plot_width * diff.removed + remainder) // scale if diff.removed else 0
        padding = " " * (name_width - len(encode_text(diff.path)))
        lines.append(f" {diff.path}{padding} |{diff.added + diff.removed:5} {'+' * plus_count}{'-' * minus_count}")
    totals = [f" {_format_plain_count(len(diffs), 'file')} changed"]
    for count, noun, sign in (
        (sum(diff.added for diff in diffs), "insertion", "+"),
        (sum(diff.removed for diff in diffs), "deletion", "-"),
    ):
        if count:
            totals.append(f"{_format_plain_count(count, noun)}({sign})")
    return "".join(f"{line}\n" for line in [*lines, ", ".join(totals)])


def _format_plain_count(count: int, noun: str) -> str:
    """Unlike `format_count`, diffstat writes no thousands separator."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
