"""Validation of one row's values, shared by `lint` and the edits."""

from tunepatch.clblast import constraints
from tunepatch.clblast.database import Version
from tunepatch.clblast.model import Entry
from tunepatch.core.formatting import format_count

# The names of rules that clblast/rules/rows.py defines.
ROW_WIDTH = "row-width"
SHORT_ROW = "short-row"
NONZERO_PADDING = "nonzero-padding"


def get_most_common_width(entry: Entry) -> int:
    widths = [len(row.values) for block in entry.blocks for row in block.rows]
    return max(set(widths), key=widths.count, default=len(entry.parameters))


def find_row_violations(
    entry: Entry, parameters: tuple[str, ...], values: tuple[int, ...], width: int, version: Version | None
) -> dict[str, str]:
    """Return a message by the name of each rule that `values` violates."""
    violations = (
        {} if entry.is_fallback else dict(constraints.find_violations(entry.kernel, parameters, values, version))
    )
    if len(values) < len(parameters):
        return {ROW_WIDTH: f"the row has {format_count(len(values), 'value')} for {len(parameters)} parameters"}
    if len(values) != width:
        violations[ROW_WIDTH if len(values) > width else SHORT_ROW] = (
            f"the row has {len(values)} values, and Params {width}"
        )
    if any(values[len(parameters) :]):
        violations[NONZERO_PADDING] = f"a value after the last parameter, {' '.join(parameters[-1:])}, is not zero"
    return violations
