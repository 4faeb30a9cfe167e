from tunepatch.clblast import devices, emitter
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.names import DEFAULT
from tunepatch.core.change_set import ChangeSet
from tunepatch.editing.edit import EditResult
from tunepatch.errors import AlreadyAppliedError, TunepatchError


class RemoveDevice(devices.DeviceEdit):
    """Remove a device's rows, so that the library selects a default row.

    An architecture's block that is left with only its default row goes too, unless it is the `default` block.
    """

    name = "clblast.remove-device"
    example = "'Tesla T4' --kernel xgemm"

    @property
    def is_destructive(self) -> bool:
        return True

    def validate_parameters(self) -> None:
        super().validate_parameters()
        if self.row_name == DEFAULT:
            raise TunepatchError("every block needs its default row; change it with clblast.retune")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        editor = DatabaseEditor(changes)
        for device_row in devices.find_device_rows(
            self.read_selected_entries(changes), self.row_name, self.filter, error_type=AlreadyAppliedError
        ):
            block, entry = device_row.block, device_row.block.entry
            removed_rows = [row for row in block.rows if row.name == self.row_name]
            editor.change_count += len(removed_rows)
            if block.key.architecture != DEFAULT and all(row.name in (self.row_name, DEFAULT) for row in block.rows):
                editor.add_splices(entry, [emitter.make_removal(entry.header, block.span)])
                continue
            editor.add_splices(entry, (emitter.make_removal(entry.header, row.span) for row in removed_rows))
            if (default := block.get_row(DEFAULT)) and default.parameters == device_row.parameters:
                editor.add_note(f"the default of {block.key} still holds the values of '{device_row.name}'", entry)
        return editor.flush_splices()
