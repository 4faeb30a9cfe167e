"""Changes to a logic file in the terms of its model. Solutions are reindexed once, at the end."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar, cast

from tunepatch.core.compact_collections import IndexSet
from tunepatch.core.splice import Splice, Splices
from tunepatch.errors import TunepatchError
from tunepatch.tensile.header_editor import set_header_fields
from tunepatch.tensile.model.logic_file import MLP_CLASSIFICATION, LogicFile
from tunepatch.tensile.model.references import REFERENCE_SECTIONS
from tunepatch.tensile.model.size_table import Reference, Row
from tunepatch.tensile.model.solution import LEADING_KEYS, SOLUTION_INDEX, SOLUTION_UID, KeyMapping, Solution
from tunepatch.tensile.model.validation import require_size_table
from tunepatch.tensile.reindexing import ReferenceRemapper, ReindexMode, Slots, assign_slots_minimally
from tunepatch.tensile.solution_copy import format_solution
from tunepatch.yaml_cst.editor import Editor, edit_document
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT, Alias, KeyPath, Sequence
from tunepatch.yaml_cst.scalars import is_strictly_equal

Result = TypeVar("Result")


def edit_logic_file(
    source: bytes | LogicFile, change: Callable[["LogicEditor"], Result], reindex: ReindexMode = "minimal"
) -> tuple[Splices, Result]:
    """Return the splices of the changes that `change` makes, and its result.

    `change` is called again if aliases must be expanded first, so it must have no other side effect.
    """

    def change_document(editor: Editor) -> Result:
        logic_editor = LogicEditor(editor, reindex)
        result = change(logic_editor)
        logic_editor.apply_pending_changes()
        return result

    return edit_document(source.document if isinstance(source, LogicFile) else source, change_document)


class LogicEditor:
    """Every solution index and row index is that of `logic`, which stays unchanged, or one from `add_solution`.

    One pass either changes the keys of solutions, or adds and removes solutions; both need two passes.
    """

    def __init__(self, editor: Editor, reindex: ReindexMode) -> None:
        self.logic = LogicFile(editor.document)
        self._editor, self._reindex = editor, reindex
        self._header_fields: dict[str, object] = {}
        self._added_solutions: list[Solution] = []
        self._predecessors: dict[int, int] = {}
        self._removed_solutions: dict[int, int | None] = {}  # with the index that takes over the references
        self._added_rows: list[Row] = []
        self._updated_rows = IndexSet()
        self._new_speeds: dict[int, object] = {}  # by row index
        self._removed_rows = IndexSet()
        editor.leading_keys = LEADING_KEYS
        if isinstance(solutions := self.logic.sections["Solutions"], Alias):
            editor.expand_aliases(solutions)

    def set_header_field(self, name: str, value: object) -> None:
        """A `value` of ABSENT removes CUCount."""
        self._header_fields[name] = value

    def set_key(self, mapping: KeyMapping, path: KeyPath, value: object) -> None:
        """A new key is inserted in sorted order. An inherited mapping is copied into the solution first."""
        defaults = mapping.defaults if isinstance(mapping, Solution) else None
        if defaults and path[1:] and not mapping.has_own_key(path[:1]):
            inherited_value = defaults.get_own_value(path[:1])
            if inherited_value is not ABSENT and not self._editor.is_adding_key(mapping.node, path[0]):
                self._editor.set_key(mapping.node, path[:1], inherited_value)
        self._editor.set_key(mapping.node, path, value)

    def remove_key(self, mapping: KeyMapping, path: KeyPath) -> None:
        self._editor.remove_key(mapping.node, path)

    def rename_key(self, mapping: KeyMapping, path: KeyPath, new_key: Hashable) -> None:
        self._editor.rename_key(mapping.node, path, new_key)

    def remove_shadowed_keys(self, mapping: KeyMapping | None) -> None:
        """Remove all but the last of each duplicate key, at any depth of `mapping`, or among the sections if None."""
        if node := mapping.node if mapping else self.logic.root:
            self._editor.remove_shadowed_keys(node, recursive=mapping is not None)

    def add_solution(self, solution: Solution, predecessor_index: int | None = None) -> int:
        """Copy `solution` from any logic file, and return an index for rows to refer to.

        With minimal reindexing, it takes the position of `predecessor_index` if that solution is removed.
        """
        solution_index = self.logic.solution_count + len(self._added_solutions)
        self._added_solutions.append(solution)
        if predecessor_index is not None:
            self._predecessors[solution_index] = predecessor_index
        return solution_index

    def remove_solutions(self, solution_indices: Iterable[int], replacement_index: int | None = None) -> None:
        """Remove existing solutions. Redirect their references to `replacement_index`, or delete them if it is None."""
        self._removed_solutions |= dict.fromkeys(solution_indices, replacement_index)

    def add_row(self, row: Row) -> None:
        self._added_rows.append(row)

    def update_row(self, row_index: int, solution_index: int, speed: object = ABSENT) -> None:
        """A `speed` of ABSENT keeps the stored one."""
        self._updated_rows.add(row_index)
        self._new_solution_indices[row_index] = solution_index
        if speed is not ABSENT:
            self._new_speeds[row_index] = speed

    @cached_property
    def _new_solution_indices(self) -> list[int]:
        """By row index, for `_updated_rows`. A dictionary would take ten times the memory."""
        return [0] * self.logic.size_table.row_count

    def remove_rows(self, row_indices: Iterable[int]) -> None:
        self._removed_rows.update(row_indices)

    def apply_pending_changes(self) -> None:
        """Called once, by `edit_logic_file`."""
        set_header_fields(self._editor, self.logic, self._header_fields)
        changes_rows = bool(self._added_rows or self._updated_rows or self._removed_rows)
        if not (changes_rows or self._added_solutions or self._removed_solutions):
            return
        self._require_editable_references()
        for name in REFERENCE_SECTIONS:
            if name in self.logic.sections:
                self._editor.expand_aliases(self.logic.sections[name])
        if self._editor.alias_expansions:
            return
        index_map = self._update_solutions()
        remapper = ReferenceRemapper(self._editor, self.logic, index_map)
        # The remapper also rejects an out-of-range index, which an added solution could silently make valid.
        is_renumbered = bool(
            self._removed_solutions or (self._added_solutions and self.logic.find_invalid_references())
        )
        self._update_rows(remapper, is_renumbered)
        if is_renumbered:
            remapper.remap_rule_references()

    def _require_editable_references(self) -> None:
        logic = self.logic
        if logic.library_type == MLP_CLASSIFICATION:
            message = "the MLP network has one output for each solution, so its solutions cannot be added or removed"
            raise TunepatchError(message, line=logic.get_line("LibraryType"), hint="exclude this file, or delete it")
        require_size_table(logic)
        if self._added_rows and logic.size_table.node is None:
            message = f"a {logic.library_type} library has no size table to add a row to"
            raise TunepatchError(message, line=logic.get_line("LibraryType"), hint="exclude this file")

    def _update_solutions(self) -> dict[object, int]:
        """Return the new index of every solution that a reference can keep."""
        logic, solution_count = self.logic, self.logic.solution_count
        if not self._added_solutions and not self._removed_solutions:
            return {index: index for index in range(solution_count)}
        solutions = [*logic.solutions, *self._added_solutions]
        slots: Slots = [None if index in self._removed_solutions else index for index in range(solution_count)]
        appended = list(range(solution_count, len(solutions)))
        if self._reindex == "minimal" and self._removed_solutions:
            counts: Counter[object] = Counter(index for index in logic.list_referenced_indices() if type(index) is int)
            appended = assign_slots_minimally(slots, solutions, self._predecessors, counts)
        order = [index for index in slots if index is not None] + appended
        index_map: dict[object, int] = {old_index: new_index for new_index, old_index in enumerate(order)}

        def format_item(index: int) -> bytes:
            keep_uid = index < solution_count or self._reserve_uid(solutions[index])
            return format_solution(solutions[index], logic, index_map[index], keep_uid)

        replacements = {}
        for slot, index in enumerate(slots):
            if index is not None and index != slot:
                replacements[slot] = format_item(index)
            elif index is not None and (self._reindex == "compact" or index_map[index] != index):
                self._set_solution_index(solutions[index], index_map[index])
        empty_slots = {slot for slot, index in enumerate(slots) if index is None}
        sequence = cast(Sequence, logic.sections["Solutions"])
        self._editor.update_items(sequence, empty_slots, replacements, list(map(format_item, appended)))
        redirections = self._removed_solutions.items()
        return index_map | {index: index_map[target] for index, target in redirections if target is not None}

    def _set_solution_index(self, solution: Solution, new_index: int) -> None:
        stored_index = solution.get_own_value((SOLUTION_INDEX,))
        if stored_index is not ABSENT and not is_strictly_equal(stored_index, new_index):
            self._editor.set_key(solution.node, (SOLUTION_INDEX,), new_index)

    def _reserve_uid(self, solution: Solution) -> bool:
        """Record the SolutionUID of an added solution. Return False if the file already has that value."""
        if (uid := solution.get_own_value((SOLUTION_UID,))) is ABSENT:
            return True
        is_unused = str(uid) not in self._used_uids
        self._used_uids.add(str(uid))
        return is_unused

    @cached_property
    def _used_uids(self) -> set[str]:
        kept = (solution for solution in self.logic.solutions if solution.index not in self._removed_solutions)
        return {str(solution.get_own_value((SOLUTION_UID,))) for solution in kept}

    def _update_rows(self, remapper: ReferenceRemapper, is_renumbered: bool) -> None:
        table, index_map = self.logic.size_table, remapper.index_map
        if table.node is None:
            return
        removed_rows, updated_rows = self._removed_rows, self._updated_rows
        if updated_rows:
            self._editor.add_sorted_splices(self._iter_row_updates(index_map))
        if is_renumbered:
            rows: Iterable[tuple[int, Reference]] = enumerate(table.iter_references())
            if removed_rows or updated_rows:
                rows = (row for row in rows if row[0] not in updated_rows and row[0] not in removed_rows)
            removed_rows.update(remapper.remap_references(rows))
        new_items = [
            f"- {emit_flow(size)}\n- {emit_flow([index_map[solution_index], speed])}".encode()
            for size, solution_index, speed in self._added_rows
        ]
        self._editor.update_items(table.node, removed_rows, {}, new_items, table.row_spans if removed_rows else [])

    def _iter_row_updates(self, index_map: Mapping[object, int]) -> Iterator[Splice]:
        table = self.logic.size_table
        for row_index, (_, start, end) in enumerate(table.iter_references()):
            if row_index in self._updated_rows and row_index not in self._removed_rows:
                yield start, end, b"%d" % index_map[self._new_solution_indices[row_index]]
                if row_index in self._new_speeds:
                    yield *table.locate_speed(end), emit_flow(self._new_speeds[row_index]).encode()
