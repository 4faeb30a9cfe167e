from collections.abc import Mapping
from functools import cached_property

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.compact_collections import IndexSet
from tunepatch.core.formatting import format_count, format_list
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import EditResult, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.size_table import Row
from tunepatch.tensile.size_edit import SizeEdit, SizeEditResult

_UNMEASURED_SPEED = 0.0
_OPEN_BOUND = -1


class AssignSizes(SizeEdit):
    """Point sizes at the one solution that `to` selects.

    It changes the files that have such a solution. An exact size that a file lacks is added with the speed 0, and
    other rows keep their stored speed. `where` selects the files, and the solutions whose rows are reassigned.
    SolutionIndex changes when a solution is removed, so select by name where you can.
    """

    name = "tensile.assign-sizes"
    example = "64,64,1,256 --to 'SolutionNameMin=*_MT256x256x32_*'"

    to: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES, "The solution that gets the sizes.", metavar="KEY=VALUE"
    )

    @cached_property
    def target_filter(self) -> SolutionFilter:
        return SolutionFilter(self.to)

    @property
    def is_destructive(self) -> bool:
        return not self.keep_solutions

    def validate_parameters(self) -> None:
        if not self.to:
            raise TunepatchError("'to' is empty", hint="select a solution, as in SolutionNameMin=NAME")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        results, notes = self.edit_files(changes)
        if not (applicable := [result for result in results if result.is_applicable]):
            files = f"file that matches {self.filter}" if self.where else "selected file"
            raise NoMatchError(
                f"no {files} has a size table and a solution with {self.target_filter}", hint="check to and where"
            )
        matched_patterns = set().union(*(result.matched_patterns for result in applicable))
        if unmatched := [f"[{size}]" for size in self.sizes if size not in matched_patterns]:
            notes.append(f"no file with that solution has the size {format_list(unmatched)}")
            if not matched_patterns:
                raise NoMatchError(notes[-1], hint="check sizes")
        if skipped_count := sum(bool(result.matched_patterns) for result in results if not result.is_applicable):
            notes.append(f"skipped {format_count(skipped_count, 'file')} with such a size but without that solution")
        return EditResult(sum(result.change_count for result in results), notes)

    def edit_rows(self, editor: LogicEditor) -> SizeEditResult:
        logic, table = editor.logic, editor.logic.size_table
        if not self.filter.matches_file(logic):
            return SizeEditResult(is_applicable=False)
        matches = self.find_rows(logic)
        matched_patterns = {pattern.text for pattern, rows in matches.items() if rows}
        if not (targets := self.target_filter.select_solutions(logic)) or not table.key_length:
            return SizeEditResult(0, matched_patterns, is_applicable=False)
        rows = self.select_rows(logic, matches)
        new_sizes = {
            pattern.text: size
            for pattern, existing_rows in matches.items()
            if not existing_rows and (size := pattern.exact_size) and len(size) == table.key_length
        }
        for text, size in new_sizes.items():
            if min(size) < (_OPEN_BOUND if logic.library_type == "Range" else 1):
                raise TunepatchError(f"cannot add the size [{text}]", hint="give positive numbers")
        if (rows or new_sizes) and len({solution.identity for solution in targets}) > 1:
            message = f"'to' selects {format_count(len(targets), 'solution')} in this file"
            raise TunepatchError(
                message, hint="add a key that distinguishes them; see 'tunepatch tensile list --where'"
            )
        target_indices = {solution.index for solution in targets}
        rows = IndexSet(row_index for row_index in rows if table.solution_indices[row_index] not in target_indices)
        for row_index in rows:
            editor.update_row(row_index, targets[0].index)
        for size in new_sizes.values():
            editor.add_row(Row(size, targets[0].index, _UNMEASURED_SPEED))
        self.remove_newly_unreferenced_solutions(editor, rows)
        return SizeEditResult(len(rows) + len(new_sizes), matched_patterns | new_sizes.keys())
