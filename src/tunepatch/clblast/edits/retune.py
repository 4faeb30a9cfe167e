from tunepatch.clblast import devices
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.model import Entry, Row
from tunepatch.core.change_set import ChangeSet
from tunepatch.editing.edit import EditResult
from tunepatch.errors import NoMatchError


class Retune(devices.TuningEdit):
    """Change the parameters in a device's rows.

    A default row changes only on request, unless it equalled the only device of its block: then it follows.
    """

    name = "clblast.retune"
    example = "'Tesla T4' --like 'Quadro T2000' --kernel padtranspose"

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        entries = self.read_selected_entries(changes)
        rows = devices.find_device_rows(entries, self.row_name, self.filter)
        self.require_known_parameters([row.block.entry for row in rows])
        source_rows = self._select_source_rows(entries, rows) if self.like else [None] * len(rows)
        if self.like and not any(source_rows):
            raise NoMatchError(
                f"no selected header has rows for both '{self.device}' and '{self.like}'; check the filters"
            )
        editor = DatabaseEditor(changes)
        for row, source_row in zip(rows, source_rows, strict=True):
            if self.like and not source_row:
                editor.add_note(f"'{self.like}' has no row to copy", row.block.entry)
            editor.update_row(
                row, (source_row.parameters if source_row else {}) | self.get_parameter_overrides(row.block.entry)
            )
        return editor.flush_splices()

    def _select_source_rows(self, entries: list[Entry], rows: list[Row]) -> list[Row | None]:
        """Return the row of `like` for each of `rows`, preferring one in the same block."""
        sibling_rows = [row.block.get_row(self.source_name) for row in rows]
        if (
            any(sibling_rows)
            and not self.like_architecture
            and (all(sibling_rows) or len(devices.collect_block_keys(rows)) == 1)
        ):
            return sibling_rows
        source_rows = self.find_source_rows(entries)
        return [source_rows.get(row.block.entry) for row in rows]
