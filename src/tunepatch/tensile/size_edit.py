"""The base class of the edits that select rows by size."""

from abc import abstractmethod
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.compact_collections import IndexSet
from tunepatch.core.splice import Splices
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import declare_parameter
from tunepatch.errors import NoMatchError
from tunepatch.tensile import logic_files
from tunepatch.tensile.detection import is_logic_file
from tunepatch.tensile.logic_editor import LogicEditor, edit_logic_file
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.size_table import Row, SizeKey
from tunepatch.tensile.model.validation import require_size_table
from tunepatch.tensile.reindexing import ReindexMode
from tunepatch.tensile.size_pattern import SIZES, SizePattern, is_size_word, parse_size_pattern
from tunepatch.tensile.solution_edit import FilteredEdit, declare_reindex_parameter


class SizeEditResult(NamedTuple):
    change_count: int = 0
    matched_patterns: Set[str] = frozenset()
    is_applicable: bool = True  # False if the edit has to skip the file
    has_exclusion: bool = False


class SizeEdit(FilteredEdit):
    unit = "row"

    sizes: Sequence[str] = declare_parameter(
        SIZES,
        "M,N,batch,K; a member can be * or a bound such as >=8192.",
        positional=True,
        metavar="SIZE",
        accepts_word=is_size_word,
    )
    keep_solutions: bool = declare_parameter(
        parameter_types.FLAG, "Keep the solutions that lose their last row.", default=False
    )
    reindex: ReindexMode = declare_reindex_parameter("minimal")

    @cached_property
    def patterns(self) -> list[SizePattern]:
        return list(map(parse_size_pattern, self.sizes))

    @abstractmethod
    def edit_rows(self, editor: LogicEditor) -> SizeEditResult:
        """Edit one file that the filter may select."""

    def edit_files(self, changes: ChangeSet) -> tuple[list[SizeEditResult], list[str]]:
        """Return the result of each logic file, and notes."""

        def edit_logic(editor: LogicEditor) -> SizeEditResult:
            logic = editor.logic
            if self.filter.matches_file(logic):
                require_size_table(logic)
            return self.edit_rows(editor)._replace(has_exclusion=self.filter.excludes_any(logic))

        def edit_file(path: str, data: bytes) -> tuple[Splices, SizeEditResult | None]:
            if not is_logic_file(path, data):
                return [], None
            if not self.filter.may_match(data):
                return [], SizeEditResult(is_applicable=False)
            return edit_logic_file(data, edit_logic, self.reindex)

        before = changes.create_snapshot()
        files = logic_files.select_yaml_files(changes, self.paths, self.exclude)
        if not (results := list(filter(None, changes.stage_rewrites(edit_file, files)))):
            raise logic_files.make_no_logic_error(changes, self.paths)
        is_unmatched = not any(result.matched_patterns for result in results)
        is_exclusion_unused = bool(self.exclude_where) and not any(result.has_exclusion for result in results)
        checked_paths = self.filter.key_paths if is_unmatched or is_exclusion_unused else []
        if message := logic_files.format_unknown_key_error(before, files, checked_paths):
            raise NoMatchError(message)
        has_changes = any(result.change_count for result in results)
        return results, [self.report_unused_exclusion()] if is_exclusion_unused and has_changes else []

    def find_rows(self, logic: LogicFile) -> Mapping[SizePattern, Sequence[int]]:
        """Return the indices of the rows that each pattern matches, whatever their solutions."""
        table = logic.size_table
        matches = {pattern: array("I") for pattern in self.patterns}
        exact_patterns: dict[SizeKey, list[SizePattern]] = {}
        for pattern in matches:
            if size := pattern.exact_size:
                exact_patterns.setdefault(table.get_size_key(size), []).append(pattern)
        wildcards = [pattern for pattern in matches if not pattern.exact_size]
        rows: Iterable[tuple[int, Row]] = enumerate(table.iter_rows())
        if not wildcards:  # only the rows of these sizes need to be parsed
            groups = table.group_rows({", ".join(map(str, size_key)).encode() for size_key in exact_patterns})
            rows = (item for group in groups.values() for item in group.items())
        for row_index, row in rows:
            size_key = table.get_size_key(row.size)
            for pattern in (*exact_patterns.get(size_key, ()), *wildcards):
                if pattern.matches_size(size_key) or pattern.matches_size(row.size):
                    matches[pattern].append(row_index)
        return matches

    def select_rows(self, logic: LogicFile, matches: Mapping[SizePattern, Sequence[int]]) -> IndexSet:
        """Return the indices of the rows in `matches` whose solution the filter selects."""
        row_indices = chain.from_iterable(matches.values())
        if not any(matches.values()) or self.filter.is_file_level:
            return IndexSet(row_indices if self.filter.matches_file(logic) else ())
        selected_indices = {solution.index for solution in self.filter.select_solutions(logic)}
        solution_indices = logic.size_table.solution_indices
        return IndexSet(row_index for row_index in row_indices if solution_indices[row_index] in selected_indices)

    def remove_newly_unreferenced_solutions(self, editor: LogicEditor, detached_rows: IndexSet) -> None:
        """Remove each solution to which only the rows with the indices `detached_rows` referred."""
        if self.keep_solutions or not detached_rows:
            return
        logic = editor.logic
        reference_counts = Counter(index for index in logic.list_referenced_indices() if logic.is_valid_index(index))
        detached_counts = Counter(map(logic.size_table.solution_indices.__getitem__, detached_rows))
        editor.remove_solutions(
            index for index in range(logic.solution_count) if 0 < detached_counts[index] == reference_counts[index]
        )
