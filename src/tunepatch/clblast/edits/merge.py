import os
from collections.abc import Sequence
from typing import NamedTuple

from tunepatch.clblast import database, devices
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.model import Entry, Row
from tunepatch.clblast.names import DEFAULT, BlockKey, normalize_architecture, normalize_vendor
from tunepatch.clblast.parser import SUFFIXES, parse_header
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_list
from tunepatch.core.source_tree import DirectoryTree, read_file
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import EditResult, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError, format_suggestion

# Not NAMES itself, which the command line splits at commas: a device name can contain one.
_DEVICE_NAMES = parameter_types.NAMES._replace(expected="a device name or a list of them")
# The values that the kernels of releases without these parameters behave as.
_IMPLICIT_VALUES = {("xgemm", "GEMMK"): 0, ("xgemm", "KREG"): 1}


class _RowKey(NamedTuple):
    block_key: BlockKey
    device: str


class Merge(devices.RowEdit):
    """Copy devices' rows from another CLBlast tree.

    Parameters are matched by name, so the trees may differ in width and in parameter order. A missing row is added and
    an existing one is overwritten; nothing is removed. Default rows are copied only if `device` names `default`.
    """

    name = "clblast.merge"
    example = "clblast --device 'Tesla T4'"

    from_: Sequence[str] = declare_parameter(
        parameter_types.INPUTS,
        "The other tree, or headers of it.",
        positional=True,
        metavar="FROM",
        accepts_word=lambda _: False,
    )
    device: Sequence[str] = declare_parameter(
        _DEVICE_NAMES, "Only these devices; without it, all that match the filters.", default=(), metavar="NAME"
    )

    def validate_parameters(self) -> None:
        super().validate_parameters()
        if not self.from_:
            raise TunepatchError("'from' is empty; name the directory of the other CLBlast tree")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        source_entries = [entry for input_path in self.from_ for entry in _read_source_entries(input_path)]
        source_paths = {os.path.realpath(entry.header.path) for entry in source_entries}
        source_rows = self._select_source_rows(source_entries)
        entries = self._read_target_entries(changes, source_paths)
        skipped_names = source_rows.keys() - set(map(str, entries))
        skipped_list = format_list(sorted(skipped_names))
        if len(skipped_names) == len(source_rows):
            raise NoMatchError(f"no selected header is for the rows of {skipped_list}; check paths, exclude and -C")
        editor = DatabaseEditor(changes)
        # A row can only be inserted into a block that has been parsed, so each level takes one pass.
        for merge_pass in (_update_devices_and_add_vendors, _add_blocks, _add_devices, _update_defaults):
            for entry in entries:
                merge_pass(editor, entry, _normalize_block_keys(source_rows.get(str(entry), {}), entry))
            editor.flush_splices()
            entries = self._read_target_entries(changes, source_paths)
        if skipped_names:
            editor.notes.append(f"no selected header, so not merged: {skipped_list}")
        return editor.flush_splices()

    def _read_target_entries(self, changes: ChangeSet, source_paths: set[str]) -> list[Entry]:
        """Omit the headers of `from`, unless it is the tree itself, whose rows on disk are then restored."""
        entries = self.read_selected_entries(changes)
        other_entries = [
            entry
            for entry in entries
            if os.path.realpath(os.path.join(changes.root, entry.header.path)) not in source_paths
        ]
        return other_entries or entries

    def _select_source_rows(self, entries: list[Entry]) -> dict[str, dict[_RowKey, Row]]:
        """Return the selected rows of `from` by entry name, each in sorted order."""
        entries = database.select_entries(entries, self.kernel, self.precision)
        device_names = set(map(devices.parse_device_name, self.device))
        rows = [
            row
            for entry in entries
            for row in entry.iter_rows()
            if (row.name in device_names if device_names else not row.is_default)
            and self.filter.matches_block(row.block.key)
            and entry.get_row(row.block.key, row.name) is row  # the library never reads a duplicate
        ]
        if missing_names := device_names - {row.name for row in rows}:
            name, known_names = min(missing_names), devices.collect_device_names(entries)
            suggestion = format_suggestion(name, known_names - {name}, "see tunepatch clblast list")
            raise NoMatchError(f"'from' has no row for '{name}' that matches the filters{suggestion}")
        if not rows:
            raise NoMatchError("'from' has no device row that matches the filters; see tunepatch clblast list")
        rows_by_entry: dict[str, dict[_RowKey, Row]] = {}
        for row in sorted(rows, key=lambda row: (row.block.key, row.name)):
            first_row = rows_by_entry.setdefault(str(row.block.entry), {}).setdefault(
                _RowKey(row.block.key, row.name), row
            )
            if first_row is not row and first_row.parameters != row.parameters:
                message = f"'{row.name}' has other values in {first_row.block.entry.header.path}:{first_row.line}"
                raise TunepatchError(message, row.block.entry.header.path, row.line, "give only one of them in 'from'")
        return rows_by_entry


def _read_source_entries(input_path: str) -> list[Entry]:
    paths = [input_path]
    if os.path.isdir(input_path):
        paths = [os.path.join(input_path, path) for path in select_files(DirectoryTree(input_path), (), (), SUFFIXES)]
    headers = filter(None, (parse_header(path, read_file(path, path)[0]) for path in paths))
    if not (entries := database.exclude_fallback_entries([entry for header in headers for entry in header.entries])):
        raise TunepatchError("contains no CLBlast database header", input_path, hint="check 'from'")
    return entries


def _normalize_block_keys(source_rows: dict[_RowKey, Row], entry: Entry) -> dict[_RowKey, Row]:
    """Avoid adding a block that the library never searches, such as 'NVIDIA Corporation' of CLBlast 1.2.0."""
    rows = {}
    for key, row in source_rows.items():
        vendor, device_type, architecture = key.block_key
        searched_key = BlockKey(
            normalize_vendor(vendor), device_type, architecture and normalize_architecture(architecture)
        )
        if searched_key == key.block_key or entry.get_block(key.block_key):
            rows[key] = row
        elif (normalized_key := _RowKey(searched_key, key.device)) not in source_rows:
            rows[normalized_key] = row
    return rows


def _update_devices_and_add_vendors(editor: DatabaseEditor, entry: Entry, source_rows: dict[_RowKey, Row]) -> None:
    vendor_keys = {(vendor.name, vendor.type) for vendor in entry.vendors}
    for key, source_row in source_rows.items():
        if key.device == DEFAULT:
            continue
        if row := entry.get_row(*key):
            editor.update_row(row, _convert_parameters(editor, source_row, entry))
        elif key.block_key[:2] not in vendor_keys:
            vendor_keys.add(key.block_key[:2])
            editor.add_row(entry, *key, _convert_parameters(editor, source_row, entry))


def _add_blocks(editor: DatabaseEditor, entry: Entry, source_rows: dict[_RowKey, Row]) -> None:
    block_keys = {block.key for block in entry.blocks if entry.get_block(block.key)}
    for key, source_row in source_rows.items():
        if key.device != DEFAULT and key.block_key not in block_keys:
            block_keys.add(key.block_key)
            editor.add_row(entry, *key, _convert_parameters(editor, source_row, entry))


def _add_devices(editor: DatabaseEditor, entry: Entry, source_rows: dict[_RowKey, Row]) -> None:
    for key, source_row in source_rows.items():
        if key.device != DEFAULT and not entry.get_row(*key):
            editor.add_row(entry, *key, _convert_parameters(editor, source_row, entry))


def _update_defaults(editor: DatabaseEditor, entry: Entry, source_rows: dict[_RowKey, Row]) -> None:
    for key, source_row in source_rows.items():
        if key.device != DEFAULT:
            continue
        if row := entry.get_row(*key):
            editor.update_row(row, _convert_parameters(editor, source_row, entry))
        else:
            editor.add_note("default rows of blocks that the target lacks are not copied", entry)


def _convert_parameters(editor: DatabaseEditor, source_row: Row, entry: Entry) -> dict[str, int]:
    """Return the values of `source_row` for the parameters of `entry`. Raise if that would lose or invent a value."""
    values = source_row.parameters
    for name in sorted(values.keys() ^ set(entry.parameters)):
        implicit_value = _IMPLICIT_VALUES.get((entry.kernel, name))
        if name in values:
            if (value := values.pop(name)) == implicit_value:
                continue
            cause = f"has {name}={value}, but the target's {entry} has no such parameter"
        elif implicit_value is not None:
            values[name] = implicit_value
            continue
        elif len(target_values := {row.parameters[name] for row in entry.iter_rows()}) == 1:
            values[name] = target_values.pop()
            editor.add_note(f"'from' lacks {name}, so it is {values[name]}, as in all other rows", entry)
            continue
        else:
            cause = f"lacks {name}, which the target's {entry} requires"
        hint = "add it with clblast.add-parameter, or leave this row out with kernel, device or exclude"
        raise TunepatchError(f"'{source_row.name}' {cause}", source_row.block.entry.header.path, source_row.line, hint)
    return values
