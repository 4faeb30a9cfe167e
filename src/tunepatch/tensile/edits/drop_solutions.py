from collections.abc import Mapping

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_count
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import EditResult, declare_parameter
from tunepatch.errors import AlreadyAppliedError, TunepatchError
from tunepatch.tensile.ambiguous_references import has_ambiguous_reference
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.validation import require_size_table
from tunepatch.tensile.reindexing import ReindexMode
from tunepatch.tensile.solution_edit import Selection, SolutionEdit, declare_reindex_parameter


class DropSolutions(SolutionEdit):
    """Remove solutions, and renumber every reference to the others.

    Rows, range rules and decision trees that refer to a removed solution are removed too, unless `redirect-to` selects
    a replacement in the same file. SolutionIndex is renumbered, so select by name where you can.
    """

    name = "tensile.drop-solutions"
    unit = "solution"
    example = "--where 'SolutionNameMin=*_MT64x64x8_*'"

    unreferenced: bool = declare_parameter(
        parameter_types.FLAG, "Only solutions that no row, rule or tree refers to.", default=False
    )
    redirect_to: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES, "The one solution that takes over their sizes.", default={}, metavar="KEY=VALUE"
    )
    reindex: ReindexMode = declare_reindex_parameter("compact")

    @property
    def is_destructive(self) -> bool:
        return True

    def validate_parameters(self) -> None:
        if not (self.where or self.exclude_where or self.unreferenced):
            raise TunepatchError("select the solutions to drop, with where, exclude-where or unreferenced")

    def get_reindex_mode(self) -> ReindexMode:
        return self.reindex

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        statistics = self.edit_files(changes)
        if not statistics.change_count and not (self.unreferenced and statistics.has_selection):
            raise AlreadyAppliedError(f"no solution matches {self.filter}", hint="check where, or use optional")
        return EditResult(statistics.change_count, statistics.notes)

    def edit_selection(self, editor: LogicEditor, selection: Selection) -> int:
        logic, removed_indices = selection.logic, {solution.index for solution in selection.solutions}
        if self.unreferenced and removed_indices:
            removed_indices.intersection_update(_find_unreferenced_indices(selection))
        if removed_indices:
            editor.remove_solutions(removed_indices, self._find_replacement_index(logic, removed_indices))
            if len(removed_indices) == logic.solution_count:
                selection.notes.add("no solution is left")
        return len(removed_indices)

    def _find_replacement_index(self, logic: LogicFile, removed_indices: set[int]) -> int | None:
        if not self.redirect_to or removed_indices.isdisjoint(_get_referenced_indices(logic)):
            return None
        candidates = SolutionFilter(self.redirect_to).select_solutions(logic)
        indices = [solution.index for solution in candidates if solution.index not in removed_indices]
        if len(indices) != 1:
            message = f"redirect-to selects {format_count(len(indices), 'remaining solution')} in this file"
            raise TunepatchError(message, hint="make it select exactly one")
        return indices[0]


def _get_referenced_indices(logic: LogicFile) -> set[int]:
    return {index for index in logic.list_referenced_indices() if type(index) is int}


def _find_unreferenced_indices(selection: Selection) -> list[int]:
    logic = selection.logic
    require_size_table(logic)
    if (indices := logic.find_unreferenced_solutions()) and has_ambiguous_reference(logic, indices):
        # Removing even another solution would renumber SolutionIndex, which is the only evidence.
        selection.notes.add(
            "nothing is dropped where an unreferenced solution repeats a SolutionIndex that a row uses, as after a "
            "textual merge; find it with 'tunepatch lint', and correct the row or drop the solution with where"
        )
        return []
    return indices
