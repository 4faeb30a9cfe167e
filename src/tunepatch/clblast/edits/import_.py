from collections.abc import Sequence

from tunepatch.clblast import database, queries, tuner_results
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.model import Entry
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_list
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError, add_error_location

_MULTI_KERNEL_FAMILIES = ("xdot",)


class Import(Edit):
    """Turn the JSON that CLBlast's tuners write into rows.

    The lowest time wins. Stages of xgemm compete; stages of xdot complete each other, and one alone keeps the other
    parameter from the row that the library currently selects. Results for a kernel without a header are skipped
    and named.
    """

    name = "clblast.import"
    unit = "row"
    example = "tuner-results"

    files: Sequence[str] = declare_parameter(
        parameter_types.INPUTS,
        "The JSON files, or directories or zip archives of them.",
        positional=True,
        metavar="FILE",
    )

    def validate_parameters(self) -> None:
        if not self.files:
            raise TunepatchError("'files' is empty; name the tuners' JSON files or their directory")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        entries = self._read_entries(changes)
        results = tuner_results.read_best_measurements(self.files, {entry.kernel for entry in entries})
        targets, skipped_names = list(results.measurements), set(results.skipped_families)
        if self.paths or self.exclude:
            entry_names = set(map(str, entries))
            skipped_names |= {target.entry_name for target in targets} - entry_names
            targets = [target for target in targets if target.entry_name in entry_names]
        skipped_list = format_list(sorted(skipped_names))
        if not targets:
            raise NoMatchError(f"no selected header is for the results of {skipped_list}; check paths, exclude and -C")
        editor = DatabaseEditor(changes)
        # One device at a time, since the next may belong in a block that this one creates.
        for device in sorted({target[:2] for target in targets}):
            entries = self._read_entries(changes)
            for target in (target for target in targets if target[:2] == device):
                measurements = results.measurements[target]
                with add_error_location(measurements[0].path):
                    for entry in database.select_entries(entries, [target.family], [str(target.precision)]):
                        _import_measurements(editor, entry, target, measurements)
            editor.flush_splices()
        if skipped_names:
            editor.notes.append(f"no selected header, so not imported: {skipped_list}")
        return editor.flush_splices()

    def _read_entries(self, changes: ChangeSet) -> list[Entry]:
        return database.exclude_fallback_entries(database.read_entries(changes, self.paths, self.exclude))


def _import_measurements(
    editor: DatabaseEditor,
    entry: Entry,
    target: tuner_results.TuningTarget,
    measurements: list[tuner_results.Measurement],
) -> None:
    values = {name: value for measurement in measurements for name, value in measurement.parameters.items()}
    if extra := [name for name in values if name not in entry.parameters]:
        raise TunepatchError(
            f"has {', '.join(extra)}, which {entry} lacks; tune with this version of CLBlast, or use add-parameter"
        )
    current_row = queries.find_effective_row(entry, target.block_key, target.device)
    if missing := ", ".join(name for name in entry.parameters if name not in values):
        if entry.kernel not in _MULTI_KERNEL_FAMILIES or not values:
            raise TunepatchError(f"lacks {missing}, which {entry} needs; tune with this version of CLBlast")
        editor.add_note(f"no stage tuned {missing}, so it is kept from the current row of '{target.device}'", entry)
    for measurement in measurements:
        if measurement.time == 0:
            editor.add_note(
                f"the best time in {measurement.path} is zero, too short to rank by; tune at a larger size", entry
            )
    if current_row.name == target.device and current_row.block.key == target.block_key:
        editor.update_row(current_row, values)
    else:
        editor.add_row(entry, target.block_key, target.device, current_row.parameters | values)
