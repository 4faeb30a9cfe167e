"""One-line descriptions of differences, which `diff` and `review` share."""

from collections.abc import Iterator

from tunepatch.clblast.diff import EntryKey, HeaderDiff, ParameterChange, RowChange, WidthChange
from tunepatch.clblast.names import ANY_PRECISION, DEFAULT
from tunepatch.core.formatting import format_list
from tunepatch.tensile.diff import LogicDiff


def describe_sections(diff: LogicDiff) -> list[str]:
    header_descriptions = [change.format_change() for change in diff.header_changes]
    return header_descriptions + [f"{name} changed" for name in diff.rule_changes]


def format_entry(item: EntryKey | RowChange) -> str:
    return item.kernel if item.precision == ANY_PRECISION else f"{item.kernel}_{item.precision}"


def format_device(row: RowChange) -> str:
    if row.device != DEFAULT:
        return row.device
    vendor, _, architecture = row.block_key
    if architecture != DEFAULT:
        return f"default of {architecture}"
    return "global default" if vendor == DEFAULT else f"default of {vendor}"


def describe_entries(diff: HeaderDiff) -> Iterator[tuple[str, EntryKey | ParameterChange | WidthChange]]:
    """Yield the description of each change that concerns a whole kernel, with the change."""
    for verb, entries in (("added", diff.entries_added), ("removed", diff.entries_removed)):
        yield from ((f"kernel {format_entry(entry)} {verb}", entry) for entry in entries)
    for parameter in diff.parameters_added:
        values = format_list(map(str, parameter.values))
        yield f"{parameter.kernel}: parameter {parameter.name} added as {values}", parameter
    for parameter in diff.parameters_removed:
        yield f"{parameter.kernel}: parameter {parameter.name} removed", parameter
    for change in diff.width_changes:
        verb = "widened" if change.new_width > change.old_width else "narrowed"
        yield f"rows {verb} from {change.old_width} to {change.new_width} values", change
