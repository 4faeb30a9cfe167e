"""The merge of rows by size, and of the solutions that they need."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tunepatch.core.formatting import format_count
from tunepatch.tensile.diff_rows import find_differing_keys
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.merge.solution_lookup import SolutionLookup
from tunepatch.tensile.merge.state import Ancestry, MergeOptions, MergeReport, Slowdown, format_size
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.size_table import Row
from tunepatch.tensile.model.solution import Identity, Solution

# A row reduced to its solution index in one file, None if that file lacks the solution, and its speed.
_Assignment = tuple[int | None, object]


class _SizeChange(NamedTuple):
    source: LogicFile
    rows: list[Row]  # empty to remove the size
    base_rows: list[Row] | None  # None in a merge without a base


class SizeMerger:
    """Makes the changes on `editor` and describes them in `report`."""

    def __init__(
        self, editor: LogicEditor, sources: Sequence[LogicFile], ancestry: Ancestry | None, options: MergeOptions
    ) -> None:
        self.editor, self.target = editor, editor.logic
        self.sources, self.ancestry, self.options = sources, ancestry, options
        self.report = MergeReport()
        self._lookup = SolutionLookup(self.target)
        self._added_indices: dict[Identity, int] = {}
        self._found_indices: dict[Solution, int | None] = {}
        self._reference_changes: Counter[object] = Counter()
        self._retained_indices: set[int] = set()
        self._inherited_indices = set(ancestry.incoming_indices.values()) if ancestry else set()
        if ancestry:  # a solution whose keys either side has edited is still the same solution
            for base_index, index in ancestry.incoming_indices.items():
                if base_index in ancestry.target_indices:
                    self._found_indices.setdefault(sources[0].solutions[index], ancestry.target_indices[base_index])

    def merge_sizes(self) -> None:
        changes = self._collect_base_changes(self.ancestry) if self.ancestry else self._collect_incoming_sizes()
        target_groups = self.target.size_table.group_rows(changes) if changes else {}
        for key_text, change in changes.items():
            self._merge_size(key_text, change, target_groups.get(key_text, {}))
        for source in self.sources:
            self._merge_solutions_without_rows(source)
        self._remove_unreferenced_solutions()

    def _collect_incoming_sizes(self) -> dict[bytes, _SizeChange]:
        """For a size in several files, the preference decides as if they were merged one after the other."""
        changes: dict[bytes, _SizeChange] = {}
        for source in self.sources:
            for key_text, rows in source.size_table.group_rows().items():
                change, previous = _SizeChange(source, list(rows.values()), None), changes.get(key_text)
                if previous is None or self._is_preferred(change.rows, previous.rows):
                    changes[key_text] = change
        return changes

    def _collect_base_changes(self, ancestry: Ancestry) -> dict[bytes, _SizeChange]:
        [source], base, indices = self.sources, ancestry.base, ancestry.incoming_indices
        key_texts = find_differing_keys(base.size_table, source.size_table, indices)
        old_groups, new_groups = (logic.size_table.group_rows(key_texts) for logic in (base, source))
        changes = {}
        for key_text in new_groups | old_groups:
            base_rows, rows = (list(groups.get(key_text, {}).values()) for groups in (old_groups, new_groups))
            if not _are_equivalent(source, _map_rows(base_rows, indices, base, source), rows):
                changes[key_text] = _SizeChange(source, rows, base_rows)
        return changes

    def _is_preferred(self, incoming_rows: list[Row], existing_rows: list[Row]) -> bool:
        if self.options.prefer == "faster":
            return _get_best_speed(incoming_rows) > _get_best_speed(existing_rows)
        return self.options.prefer == "incoming"

    def _merge_size(self, key_text: bytes, change: _SizeChange, existing: Mapping[int, Row]) -> None:
        source, rows, base_rows = change
        existing_rows = list(existing.values())
        if self._is_merged(source, rows, existing_rows) and (base_rows is not None or len(rows) == len(existing)):
            return
        if self.ancestry and base_rows is not None:
            is_conflict = not _are_equivalent(
                self.target,
                _map_rows(base_rows, self.ancestry.target_indices, self.ancestry.base, self.target),
                existing_rows,
            )
            if is_conflict:
                self._record_conflict(key_text, change, existing_rows)
        else:
            is_conflict = bool(existing)
            if len(rows) > 1:
                rows = [max(rows, key=lambda row: row.numeric_speed)]
                self.report.notes.append("a size has several incoming rows, of which the fastest is taken")
            if len(existing) == 1 and self._is_merged(source, rows, existing_rows):
                return
        if is_conflict and not self._is_preferred(rows, existing_rows):
            return
        self.report.size_count += 1
        if rows and existing and (speeds := (_get_best_speed(existing_rows), _get_best_speed(rows)))[1] < speeds[0]:
            self.report.slowdowns.append(Slowdown(format_size(key_text), *speeds))
        self._replace_rows(existing, source, rows)

    def _is_merged(self, source: LogicFile, rows: list[Row], existing_rows: list[Row]) -> bool:
        if bool(rows) != bool(existing_rows):
            return False
        assignments = {(self._find_solution(source.solutions[row.solution_index]), row.speed) for row in rows}
        return _are_equivalent(self.target, assignments, existing_rows)

    def _record_conflict(self, key_text: bytes, change: _SizeChange, existing_rows: list[Row]) -> None:
        self.report.conflicts.append(f"size {format_size(key_text)}")
        if self.options.keep_conflicting_solutions:
            self._retained_indices.update(row.solution_index for row in existing_rows)
            for row in change.rows:
                self._retained_indices.add(self._import_solution(change.source.solutions[row.solution_index]))

    def _replace_rows(self, existing: Mapping[int, Row], source: LogicFile, rows: list[Row]) -> None:
        """Update existing rows where possible, preferring one that already has the solution."""
        unused = dict(existing)
        for row in existing.values():
            self._reference_changes[row.solution_index] -= 1
        for row in rows:
            solution = source.solutions[row.solution_index]
            known_index = self._find_solution(solution)
            matching_rows = [row_index for row_index, old in unused.items() if old.solution_index == known_index]
            row_index = next(reversed(matching_rows or unused), None)
            old_row = None if row_index is None else unused.pop(row_index)
            solution_index = self._import_solution(solution, old_row and old_row.solution_index)
            self._reference_changes[solution_index] += 1
            if row_index is None or old_row is None:
                self.editor.add_row(Row(self._trim_size(row.size), solution_index, row.speed))
            elif (solution_index, row.speed) != (old_row.solution_index, old_row.speed):
                self.editor.update_row(row_index, solution_index, row.speed)
        self.editor.remove_rows(unused)

    def _trim_size(self, size: tuple[int, ...]) -> tuple[int, ...]:
        """Drop the leading dimensions, unless the target's rows have them."""
        return size if self._has_leading_dimensions else self.target.size_table.get_size_key(size)

    @cached_property
    def _has_leading_dimensions(self) -> bool:
        first_row = next(self.target.size_table.iter_rows(), None)
        return first_row is not None and first_row.size != self.target.size_table.get_size_key(first_row.size)

    def _find_solution(self, solution: Solution) -> int | None:
        if solution not in self._found_indices:
            self._found_indices[solution] = self._lookup.find_index(solution)
        return self._found_indices[solution]

    def _import_solution(self, solution: Solution, predecessor_index: int | None = None) -> int:
        """Return the index of `solution` in the target, and copy it there if it is absent."""
        if (solution_index := self._find_solution(solution)) is not None:
            return solution_index
        identity = self._lookup.get_identity(solution)
        if identity not in self._added_indices:
            self._added_indices[identity] = self.editor.add_solution(solution, predecessor_index)
            if solution.index in self._inherited_indices:
                self._note_restored_solution(solution)
            if inherited_count := len(identity) - len(solution.identity):
                keys = format_count(inherited_count, "key")
                self.report.notes.append(f"a copied solution inherits {keys} that only the target's defaults have")
        return self._added_indices[identity]

    def _note_restored_solution(self, solution: Solution) -> None:
        name = solution.name or "a solution"
        self.report.notes.append(f"one side removed {name}, which stays for a size that the other side gives it")

    def _merge_solutions_without_rows(self, source: LogicFile) -> None:
        """Import the solutions of a library without a table, and the unreferenced ones that the incoming side added."""
        if not self.ancestry and not source.uses_all_solutions:
            return
        indices = range(source.solution_count) if source.uses_all_solutions else source.find_unreferenced_solutions()
        for index in indices:
            resolve_solution = self._find_solution if index in self._inherited_indices else self._import_solution
            if (solution_index := resolve_solution(source.solutions[index])) is not None:
                self._retained_indices.add(solution_index)

    def _remove_unreferenced_solutions(self) -> None:
        """Remove those that lost their last row here, and those that the incoming side removed and no row needs."""
        candidates = {index for index, change in self._reference_changes.items() if change < 0}
        candidates -= {index for index, _, _ in self.target.rule_references if type(index) is int}
        dropped_indices: set[int] = set()
        if self.ancestry:
            _, target_indices, incoming_indices = self.ancestry
            kept_indices = {index for base_index, index in target_indices.items() if base_index in incoming_indices}
            dropped_indices = set(target_indices.values()) - kept_indices
        candidates |= dropped_indices
        if candidates := candidates - self._retained_indices:
            row_counts = Counter(self.target.size_table.solution_indices)
            for index in sorted(dropped_indices):
                if row_counts[index] + self._reference_changes[index]:
                    self._note_restored_solution(self.target.solutions[index])
            self.editor.remove_solutions(
                index
                for index in range(self.target.solution_count)
                if index in candidates and row_counts[index] + self._reference_changes[index] == 0
            )


def _map_rows(rows: Iterable[Row], index_map: Mapping[int, int], base: LogicFile, side: LogicFile) -> set[_Assignment]:
    """Translate rows of `base` to `side`. An index that is out of range in both files stays as it is."""
    return {
        (index_map.get(index) if base.is_valid_index(index) or side.is_valid_index(index) else index, speed)
        for _, index, speed in rows
    }


def _are_equivalent(logic: LogicFile, assignments: set[_Assignment], rows: Iterable[Row]) -> bool:
    """Whether `rows` of `logic` have the solutions and speeds of `assignments`, whose indices are also of `logic`."""
    actual: set[_Assignment] = {(row.solution_index, row.speed) for row in rows}
    if actual == assignments:
        return True
    if not all(logic.is_valid_index(index) for index, _ in assignments | actual):
        return False
    first, second = (
        {(logic.solutions[index or 0].identity, speed) for index, speed in side} for side in (actual, assignments)
    )
    return first == second


def _get_best_speed(rows: Iterable[Row]) -> float:
    return max((row.numeric_speed for row in rows), default=float("-inf"))
