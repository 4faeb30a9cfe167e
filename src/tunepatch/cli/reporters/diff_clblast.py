"""The parts of a comparison's report that concern CLBlast's database."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from tunepatch.clblast.diff import HeaderDiff, RowChange
from tunepatch.cli.reporters.diff_blocks import Block, Code, Heading, Items, Line, Table, truncate_lines
from tunepatch.comparison.descriptions import describe_entries, format_device, format_entry
from tunepatch.comparison.result import FileDiff
from tunepatch.core.formatting import format_list

_MAX_DEVICES = 25
_MAX_ENTRY_CHANGES = 10
_MAX_PARAMETER_NAMES = 4


def _iter_row_changes(diff: HeaderDiff) -> Iterator[tuple[str, RowChange]]:
    for status, rows in (("added", diff.rows_added), ("removed", diff.rows_removed), ("modified", diff.rows_modified)):
        yield from ((status, row) for row in rows)


def count_report_lines(diffs: Sequence[HeaderDiff]) -> int:
    """Each device has a heading, with a blank line, and column headings."""
    devices = Counter(
        (row.block_key.vendor, format_device(row)) for diff in diffs for _, row in _iter_row_changes(diff)
    )
    descriptions = {description for diff in diffs for description, _ in describe_entries(diff)}
    return devices.total() + 3 * len(devices) + len(descriptions)


def build_changes(files: Sequence[FileDiff], is_complete: bool) -> list[Block]:
    diffs = [file.database for file in files if file.database]
    counts = Counter(description for diff in diffs for description, _ in describe_entries(diff))
    lines: list[Line] = [
        [Code(text), f": {count:,} times" if count > 1 else ""] for text, count in counts.most_common()
    ]
    blocks: list[Block] = []
    if lines:
        blocks += [
            Heading(["CLBlast kernels"]),
            Items(truncate_lines(lines, None if is_complete else _MAX_ENTRY_CHANGES)),
        ]
    devices = defaultdict(list)
    for diff in diffs:
        for status, row in _iter_row_changes(diff):
            devices[row.block_key.vendor, format_device(row)].append((status, row))
    if not is_complete:
        return blocks + _build_device_totals(devices)
    for (vendor, device), changes in sorted(devices.items()):
        rows = [
            (
                Code(format_entry(row)),
                Code(f"{row.block_key.type} {row.block_key.architecture}"),
                status,
                _format_values(row),
            )
            for status, row in changes
        ]
        blocks += [Heading([Code(device), " (", Code(vendor), ")"]), Table(("Kernel", "Block", "Row", "Values"), rows)]
    return blocks


def _format_values(row: RowChange) -> Code:
    if modified_values := row.get_modified_values():
        return Code(", ".join(f"{name} {old} -> {new}" for name, (old, new) in modified_values.items()))
    return Code(" ".join(f"{name}={value}" for name, value in (row.new_values or row.old_values).items()))


def _build_device_totals(devices: dict[tuple[str, str], list[tuple[str, RowChange]]]) -> list[Block]:
    rows = []
    for (vendor, device), changes in devices.items():
        counts = Counter(status for status, _ in changes)
        parameters = Counter(name for _, row in changes for name in row.get_modified_values())
        names = format_list((name for name, _ in parameters.most_common()), _MAX_PARAMETER_NAMES)
        rows.append((Code(vendor), Code(device), counts["added"], counts["removed"], counts["modified"], Code(names)))
    # The overview already names the new devices, so changes to existing rows come first.
    rows.sort(key=lambda row: (-row[3] - row[4], -row[2], row[:2]))
    heading = "Rows by device" + (f", for {_MAX_DEVICES} of {len(rows):,}" if len(rows) > _MAX_DEVICES else "")
    table = Table(("Vendor", "Device", "Added", "Removed", "Modified", "Parameters"), rows[:_MAX_DEVICES])
    return [Heading([heading]), table] if rows else []


def convert_header_diff(diff: HeaderDiff) -> dict[str, object]:
    return {
        "kernel_changes": [description for description, _ in describe_entries(diff)],
        "rows": [
            {
                "status": status,
                "kernel": row.kernel,
                "precision": row.precision,
                "vendor": row.block_key.vendor,
                "type": row.block_key.type,
                "architecture": row.block_key.architecture,
                "device": row.device,
                "old": row.old_values,
                "new": row.new_values,
            }
            for status, row in _iter_row_changes(diff)
        ],
    }
