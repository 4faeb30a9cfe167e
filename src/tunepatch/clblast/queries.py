"""Read-only queries: the tuned devices, and the row that the library selects for a device."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tunepatch.clblast import database, devices, names
from tunepatch.clblast.model import Entry, Row
from tunepatch.clblast.names import DEFAULT, GLOBAL, BlockKey
from tunepatch.core.formatting import format_list
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import NoMatchError, TunepatchError, format_suggestion


class LookupMatch(NamedTuple):
    kernel: str
    precision: int
    path: str
    line: int
    matched: str
    parameters: dict[str, int]


class LookupResult(NamedTuple):
    matches: list[LookupMatch]
    notes: list[str]


def find_effective_row(entry: Entry, block_key: BlockKey, name: str) -> Row:
    """Search as the library does: the name and then the default row, from the most specific block to the least."""
    for vendor in (block_key, GLOBAL):
        for architecture in (block_key.architecture, DEFAULT):
            candidate_key = vendor._replace(architecture=architecture)
            if row := entry.get_row(candidate_key, name) or entry.get_row(candidate_key, DEFAULT):
                return row
    raise TunepatchError(
        f"{entry} has no default row, so the library would fail; see tunepatch lint", entry.header.path
    )


def describe_match(row: Row) -> str:
    block_key = row.block.key
    if row.block.entry.is_fallback:
        return "Apple fallback"
    if not row.is_default:
        return "device"
    if block_key.architecture != DEFAULT:
        return "architecture default"
    return "global default" if block_key == GLOBAL else "vendor default"


def look_up_device(
    tree: SourceTree,
    device: str,
    vendor: str | None = None,
    type: str | None = None,
    architecture: str | None = None,
    kernel: Sequence[str] = (),
    precision: Sequence[str] = (),
    apple_fallback: bool = False,
    paths: Sequence[str] = (),
) -> LookupResult:
    all_entries = database.read_entries(tree, paths, ())
    entries = database.select_entries(all_entries, kernel, precision)
    name = names.get_lookup_name(device)
    block_key = _resolve_block_key(
        database.exclude_fallback_entries(all_entries),
        name,
        devices.BlockFilter(vendor, type, architecture).normalize_names(),
    )
    fallbacks = {entry.kernel: entry for entry in entries if entry.is_fallback and apple_fallback}
    rows: dict[tuple[str, int], Row] = {}
    for entry in database.exclude_fallback_entries(entries):
        rows.setdefault(
            (entry.kernel, entry.precision), find_effective_row(fallbacks.get(entry.kernel, entry), block_key, name)
        )
    matches = [
        LookupMatch(*entry_key, row.block.entry.header.path, row.line, describe_match(row), row.parameters)
        for entry_key, row in sorted(rows.items())
    ]
    unmatched_entries = [row.block.entry for row in rows.values() if row.is_default and not row.block.entry.is_fallback]
    return LookupResult(matches, list(_describe_near_matches(unmatched_entries, block_key, name)))


def _resolve_block_key(entries: list[Entry], name: str, block_filter: devices.BlockFilter) -> BlockKey:
    """Without a vendor, use the block key of the device's existing rows."""
    if block_filter.vendor is None:
        try:
            return devices.find_device_rows(entries, name, block_filter, "--architecture")[0].block.key
        except TunepatchError as error:
            raise error.copy_with_hint("for any other device, give --vendor") from error
    return BlockKey(
        block_filter.vendor,
        block_filter.type or infer_device_type(entries, block_filter.vendor, name),
        block_filter.architecture or DEFAULT,
    )


def infer_device_type(entries: list[Entry], vendor: str, name: str) -> str:
    """Return the type of the device's rows or, if it has none, the only type that `vendor` has."""
    block_keys = devices.collect_block_keys(devices.filter_rows(entries, name, devices.BlockFilter(vendor)))
    types = {block_key.type for block_key in block_keys} or {
        candidate.type for entry in entries for candidate in entry.vendors if candidate.name == vendor
    }
    if len(types) != 1:
        raise TunepatchError(
            f"the headers do not determine the type of this {vendor} device; give type: CPU, GPU or accelerator"
        )
    return types.pop()


def _describe_near_matches(unmatched_entries: list[Entry], block_key: BlockKey, name: str) -> Iterator[str]:
    if not unmatched_entries or name == DEFAULT:
        return
    vendors = {vendor.name for entry in unmatched_entries for vendor in entry.vendors}
    if block_key.vendor not in vendors and (suggestion := format_suggestion(block_key.vendor, vendors)):
        yield f"no block is for the vendor '{block_key.vendor}'{suggestion}"
    if other_keys := devices.collect_block_keys(devices.filter_rows(unmatched_entries, name, devices.BlockFilter())):
        key_list = format_list(map(str, other_keys))
        yield f"'{name}' has rows in {key_list}, but the library looks for it only in {block_key}"
        return
    normalized_name = names.normalize_name(name)
    similar = [
        other
        for other in devices.collect_device_names(unmatched_entries)
        if names.normalize_name(other) in normalized_name or normalized_name in names.normalize_name(other)
    ]
    if similar and normalized_name:
        nearest = min(similar, key=lambda other: (abs(len(other) - len(name)), other))
        yield f"'{name}' falls to a default although '{nearest}' has a row; the library needs the exact name"


class TunedDevice(NamedTuple):
    device: str
    vendor: str
    type: str
    architecture: str
    kernels: dict[str, list[int]]  # with their precisions


def list_devices(
    tree: SourceTree,
    vendor: str | None = None,
    type: str | None = None,
    architecture: str | None = None,
    kernel: Sequence[str] = (),
    precision: Sequence[str] = (),
    paths: Sequence[str] = (),
) -> list[TunedDevice]:
    entries = database.select_entries(
        database.exclude_fallback_entries(database.read_entries(tree, paths, ())), kernel, precision
    )
    kernels_by_device: dict[tuple[BlockKey, str], dict[str, list[int]]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.kernel, entry.precision)):
        for block in entry.blocks:
            for row in block.rows:
                if not row.is_default:
                    kernels_by_device.setdefault((block.key, row.name), {}).setdefault(entry.kernel, []).append(
                        entry.precision
                    )
    block_filter = devices.BlockFilter(vendor, type, architecture).normalize_names()
    listing = [
        TunedDevice(name, *block_key, kernels_by_device[block_key, name])
        for block_key, name in sorted(kernels_by_device)
        if block_filter.matches_block(block_key)
    ]
    if kernels_by_device and not listing:
        raise NoMatchError("no device passes the filters; list them all to see their vendors and architectures")
    return listing
