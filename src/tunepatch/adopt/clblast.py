"""Edits of CLBlast's database, derived from the rows, parameters and widths that differ."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress

from tunepatch.adopt.equivalence import read_database_header
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder
from tunepatch.clblast import database, devices
from tunepatch.clblast.diff import HeaderDiff, RowChange, diff_headers
from tunepatch.clblast.model import Entry
from tunepatch.clblast.names import ANY_PRECISION, DEFAULT
from tunepatch.errors import TunepatchError

_ADD, _RETUNE, _REMOVE = "clblast.add-device", "clblast.retune", "clblast.remove-device"

_Changes = list[tuple[str, RowChange]]  # each with the path of its header


def diff_database(builder: RecipeBuilder) -> dict[str, HeaderDiff]:
    diffs = {}
    for path in builder.list_modified_paths():
        if (current := read_database_header(builder.tree, path)) and (
            target := read_database_header(builder.target, path)
        ):
            with suppress(TunepatchError):
                diffs[path] = diff_headers(current, target)
    return diffs


def adopt_layout_changes(builder: RecipeBuilder) -> None:
    """Adopt changes of the width of Params, and added parameters."""
    diffs = diff_database(builder)
    for width in sorted({change.new_width for diff in diffs.values() for change in diff.width_changes}):
        _add_layout_edit(builder, Proposal("clblast.widen", {"width": width}))
    values: dict[str, dict[str, int]] = defaultdict(dict)
    for diff in diffs.values():
        for change in diff.parameters_added:
            if change.values:  # rows with another value are retuned later
                values[change.kernel].setdefault(change.name, change.values[0])
    for kernel, kernel_values in values.items():
        _add_layout_edit(builder, Proposal("clblast.add-parameter", {"kernel": kernel, "values": kernel_values}))


def _add_layout_edit(builder: RecipeBuilder, proposal: Proposal) -> None:
    builder.add_first_valid_edit([proposal], builder.list_modified_paths())


def adopt_row_changes(builder: RecipeBuilder, max_edit_count: int) -> None:
    """Additions and retunings are left to a merge if they need more than `max_edit_count` edits."""
    if not (diffs := diff_database(builder)):
        return
    try:
        entries = database.exclude_fallback_entries(database.read_entries(builder.tree, (), ()))
    except TunepatchError:  # another header is malformed
        entries = database.exclude_fallback_entries(database.read_entries(builder.tree, list(diffs), ()))
    factory = _RowEditFactory(entries)
    _add_edits(builder, factory.build_edits(_REMOVE, _select_changes(diffs, lambda diff: diff.rows_removed, False)))
    # Default rows come last, since some follow their device.
    for is_default in (False, True):
        diffs = diff_database(builder)
        edits = factory.build_edits(_RETUNE, _select_changes(diffs, lambda diff: diff.rows_modified, is_default))
        if not is_default:
            edits += factory.build_edits(_ADD, _select_changes(diffs, lambda diff: diff.rows_added, False))
        if len(edits) > max_edit_count:
            return
        _add_edits(builder, edits)


def _select_changes(
    diffs: dict[str, HeaderDiff], get_rows: Callable[[HeaderDiff], list[RowChange]], is_default: bool
) -> _Changes:
    return [
        (path, change)
        for path, diff in diffs.items()
        for change in get_rows(diff)
        if (change.device == DEFAULT) == is_default and change.precision != ANY_PRECISION
    ]


def _add_edits(builder: RecipeBuilder, edits: list[tuple[Proposal, _Changes]]) -> None:
    for proposal, changes in edits:
        paths = {path for path, _ in changes}
        if (tree := builder.try_edit(proposal)) and builder.list_changed_paths(tree) <= paths:
            builder.append_edit(proposal, tree)
        else:  # the tree has a second database, or a header that the edit rejects
            builder.add_first_valid_edit([proposal], paths)


def _group_changes(changes: _Changes, get_key: Callable[[RowChange], Hashable]) -> list[_Changes]:
    groups = defaultdict(list)
    for path, change in changes:
        groups[get_key(change)].append((path, change))
    return list(groups.values())


def _get_new_values(change: RowChange) -> dict[str, int]:
    return {name: value for name, value in change.new_values.items() if change.old_values.get(name) != value}


class _RowEditFactory:
    """Derives edits from `entries`, the database before any change of rows."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.entries_by_key = {(entry.header.path, entry.kernel, entry.precision): entry for entry in entries}

    def build_edits(self, edit_name: str, changes: _Changes) -> list[tuple[Proposal, _Changes]]:
        """For each device: one edit if possible, else one for each kernel, else one for each set of equal values."""
        changes = [item for item in changes if self._get_entry(*item)]
        edits = []
        for device_changes in _group_changes(changes, lambda change: (change.block_key, change.device)):
            groupings: list[Callable[[RowChange], Hashable]] = [
                lambda _: None,
                lambda change: change.kernel,
                lambda change: (change.kernel, repr(_get_new_values(change))),
            ]
            for get_key in groupings:
                groups, device_changes = _group_changes(device_changes, get_key), []
                for group in groups:
                    if proposal := self._build_edit(edit_name, group):
                        edits.append((proposal, group))
                    else:
                        device_changes += group
        return edits

    def _get_entry(self, path: str, change: RowChange) -> Entry | None:
        return self.entries_by_key.get((path, change.kernel, change.precision))

    def _build_edit(self, edit_name: str, changes: _Changes) -> Proposal | None:
        first = changes[0][1]
        keys: dict[str, object] = {"device": first.device}
        values = [_get_new_values(change) for _, change in changes]
        if edit_name == _REMOVE:
            source_device = first.device
        elif all(row_values == values[0] for row_values in values):
            keys["values"], source_device = values[0], first.device
        elif like_device := self._find_identical_device(changes):
            keys["like"] = like_device
            source_device = like_device if edit_name == _ADD else first.device
        else:
            return None
        is_new_device = edit_name == _ADD and "values" in keys
        entries = [
            entry
            for entry in self.entries
            if (is_new_device or entry.get_row(first.block_key, source_device))
            and ("values" not in keys or not values[0].keys().isdisjoint(entry.parameters))
        ]
        if (entry_filter := _find_entry_filter(entries, changes)) is None:
            return None
        vendor, device_type, architecture = first.block_key
        block_filters = [{"architecture": architecture}, {"vendor": vendor}]
        full_filter = {"vendor": vendor, "type": device_type, "architecture": architecture}
        selected = database.select_entries(
            self.entries, *(entry_filter.get(key, []) for key in ("kernel", "precision"))
        )
        for block_filter in () if is_new_device else ({}, *block_filters):
            rows = devices.filter_rows(selected, source_device, devices.BlockFilter(**block_filter))
            if devices.collect_block_keys(rows) == [first.block_key]:
                return Proposal(edit_name, {**keys, **entry_filter, **block_filter})
        return Proposal(edit_name, {**keys, **entry_filter, **full_filter})

    def _find_identical_device(self, changes: _Changes) -> str | None:
        """Return a device of the same block whose rows have the new values of all `changes`."""
        names: set[str] | None = None
        for path, change in changes:
            block = (entry := self._get_entry(path, change)) and entry.get_block(change.block_key)
            matches = {row.name for row in (block.rows if block else ()) if row.parameters == change.new_values}
            if not (names := matches - {DEFAULT} if names is None else names & matches):
                return None
        return min(names or (), default=None)


def _find_entry_filter(entries: list[Entry], changes: _Changes) -> dict[str, list[str]] | None:
    """Return the shortest filter that selects only kernels and precisions of `changes` among `entries`."""
    changed_keys = {(change.kernel, str(change.precision)) for _, change in changes}
    kernels, precisions = (sorted(set(column)) for column in zip(*changed_keys, strict=True))
    other_keys = {(entry.kernel, str(entry.precision)) for entry in entries} - changed_keys
    filters = [{}, {"kernel": kernels}, {"precision": precisions}, {"kernel": kernels, "precision": precisions}]
    for entry_filter in filters:
        if not any(
            kernel in entry_filter.get("kernel", [kernel]) and precision in entry_filter.get("precision", [precision])
            for kernel, precision in other_keys
        ):
            return entry_filter
    return None
