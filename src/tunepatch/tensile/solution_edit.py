"""Base classes of the edits that take `where` and `exclude-where`."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, get_args

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_count
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.splice import Splices
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile import logic_files
from tunepatch.tensile.detection import is_logic_file
from tunepatch.tensile.filter import SolutionFilter, format_conditions, format_key_path
from tunepatch.tensile.logic_editor import LogicEditor, edit_logic_file
from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.solution import KeyMapping, Solution
from tunepatch.tensile.reindexing import ReindexMode
from tunepatch.yaml_cst.nodes import KeyPath


def declare_reindex_parameter(default: ReindexMode) -> Any:
    """Declare a field `reindex: ReindexMode`."""
    mode_type = parameter_types.make_choice_type(get_args(ReindexMode))
    help_text = "minimal changes the fewest lines; compact keeps the order of the solutions, as upstream does."
    return declare_parameter(mode_type, help_text, default=default, metavar="MODE")


class FilteredEdit(Edit):
    where: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES, "Only solutions whose keys have all these values.", default={}, metavar="KEY=VALUE"
    )
    exclude_where: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES, "Not solutions whose keys have all these values.", default={}, metavar="KEY=VALUE"
    )

    @cached_property
    def filter(self) -> SolutionFilter:
        return SolutionFilter(self.where, self.exclude_where)

    def report_unused_exclusion(self) -> str:
        """Call this if the edit makes changes and `exclude-where` matched nothing. Return a note, or raise an error."""
        message = f"exclude-where {format_conditions(self.filter.excluded)} excludes nothing"
        if self.is_destructive and not self.optional:
            raise TunepatchError(message, hint="correct or remove it, or use optional")
        return message


class Selection(NamedTuple):
    """What the filter selects in one file."""

    logic: LogicFile
    solutions: list[Solution]
    is_whole_file: bool
    matches_file: bool
    notes: set[str]  # the edit adds to these

    def get_target_mappings(self, path: KeyPath) -> list[tuple[KeyMapping, KeyPath]]:
        """Return each selected mapping that can hold the key at `path`, with the path relative to that mapping."""
        logic = self.logic
        if path[0] != PROBLEM_TYPE:
            defaults = [logic.defaults] if logic.defaults and self.is_whole_file else []
            return [(mapping, path) for mapping in (*self.solutions, *defaults)]
        if self.solutions and self.matches_file and not self.is_whole_file:
            message = f"{format_key_path(path)} must be the same in all solutions of a file, but only some are selected"
            raise TunepatchError(message, line=logic.get_line(PROBLEM_TYPE), hint="select whole files with where")
        copies: list[tuple[KeyMapping, KeyPath]] = [
            (solution, path) for solution in self.solutions if _has_own_problem_type(solution)
        ]
        return [(logic.problem_type, path[1:]), *copies] if self.is_whole_file else copies


def _has_own_problem_type(solution: Solution) -> bool:
    """It can also be absent, or the string `derive`."""
    return solution.outline.types.get((PROBLEM_TYPE,)) == ""


class EditStatistics(NamedTuple):
    """The result of an edit in one file or in a tree."""

    change_count: int = 0
    has_selection: bool = False
    has_exclusion: bool = False
    present_paths: frozenset[KeyPath] = frozenset()  # those of the tested and written keys that exist
    notes: tuple[str, ...] = ()


class SolutionEdit(FilteredEdit):
    """An edit that changes the selected solutions of each file, independently of other files."""

    @cached_property
    def scope(self) -> SolutionFilter:
        """The conditions that still hold after the edit."""
        return self.filter.copy_without(self.get_written_paths())

    def get_written_paths(self) -> list[KeyPath]:
        return []

    def get_reindex_mode(self) -> ReindexMode:
        return "compact"

    def may_change(self, data: bytes) -> bool:
        return True

    @abstractmethod
    def edit_selection(self, editor: LogicEditor, selection: Selection) -> int:
        """Edit one file, and return the number of changes."""

    def edit_files(self, changes: ChangeSet) -> EditStatistics:
        before = changes.create_snapshot()
        files = logic_files.select_yaml_files(changes, self.paths, self.exclude)
        results = [result for result in changes.stage_rewrites(self._edit_file, files) if result is not None]
        if not results:
            raise logic_files.make_no_logic_error(changes, self.paths)
        change_counts, selection_flags, exclusion_flags, path_sets, note_lists = zip(*results, strict=True)
        present_paths: frozenset[KeyPath] = frozenset().union(*path_sets)
        missing_paths = [path for path in self.scope.key_paths if path not in present_paths]
        if message := logic_files.format_unknown_key_error(before, files, missing_paths):
            raise NoMatchError(message)
        note_counts = sorted(Counter(chain(*note_lists)).items())
        notes = tuple(f"{note} (in {format_count(file_count, 'file')})" for note, file_count in note_counts)
        change_count, has_exclusion = sum(change_counts), any(exclusion_flags)
        if change_count and self.exclude_where and not has_exclusion:
            notes += (self.report_unused_exclusion(),)
        return EditStatistics(change_count, any(selection_flags), has_exclusion, present_paths, notes)

    def require_solutions_in_scope(self, tree: SourceTree) -> None:
        """Where nothing is selected, distinguish an edit that is already applied from one that matches nothing."""

        def is_in_scope(data: bytes) -> bool:
            if not self.scope.may_match(data):
                return False
            logic = parse_logic_file(data)
            return (self.scope.is_file_level and self.scope.matches_file(logic)) or bool(
                self.scope.select_solutions(logic)
            )

        files = logic_files.select_yaml_files(tree, self.paths, self.exclude)
        if not logic_files.has_matching_file(tree, files, is_in_scope):
            raise NoMatchError(f"no solution matches {self.scope}", hint="check where")

    def _edit_file(self, path: str, data: bytes) -> tuple[Splices, EditStatistics | None]:
        if not is_logic_file(path, data):
            return [], None
        if not self.may_change(data) or not self.filter.may_match(data):
            return [], EditStatistics()
        return edit_logic_file(data, self._edit_logic, self.get_reindex_mode())

    def _edit_logic(self, editor: LogicEditor) -> EditStatistics:
        logic = editor.logic
        solutions, matches_file = self.filter.select_solutions(logic), self.filter.matches_file(logic)
        is_whole_file = matches_file and (self.filter.is_file_level or 0 < len(solutions) == logic.solution_count)
        has_selection = is_whole_file or bool(solutions)
        selection = Selection(logic, solutions, is_whole_file, matches_file, set())
        change_count = self.edit_selection(editor, selection) if has_selection else 0
        paths = {*self.filter.key_paths, *self.get_written_paths()}
        present_paths = frozenset(path for path in paths if logic_files.has_key(logic, path))
        has_exclusion, notes = self.filter.excludes_any(logic), tuple(selection.notes)
        return EditStatistics(change_count, has_selection, has_exclusion, present_paths, notes)
