from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_list
from tunepatch.editing.edit import EditResult
from tunepatch.errors import AlreadyAppliedError
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.size_edit import SizeEdit, SizeEditResult


class DropSizes(SizeEdit):
    """Remove the rows of sizes, and the solutions that lose their last row.

    `where` selects the files, and the solutions whose rows are removed.
    """

    name = "tensile.drop-sizes"
    example = "'128,128,1,*' --where ArchitectureName=gfx950"

    @property
    def is_destructive(self) -> bool:
        return True

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        results, notes = self.edit_files(changes)
        matched_patterns = set().union(*(result.matched_patterns for result in results))
        unmatched = [size for size in self.sizes if size not in matched_patterns]
        message = f"no selected row has the size {format_list(f'[{size}]' for size in unmatched)}"
        if not matched_patterns:
            raise AlreadyAppliedError(
                message, hint="check where and sizes (a Range row has eight numbers), or use optional"
            )
        return EditResult(sum(result.change_count for result in results), [*notes, message] if unmatched else notes)

    def edit_rows(self, editor: LogicEditor) -> SizeEditResult:
        matches = self.find_rows(editor.logic)
        rows = self.select_rows(editor.logic, matches)
        editor.remove_rows(rows)
        self.remove_newly_unreferenced_solutions(editor, rows)
        matched_patterns = {
            pattern.text for pattern, indices in matches.items() if any(index in rows for index in indices)
        }
        return SizeEditResult(len(rows), matched_patterns)
