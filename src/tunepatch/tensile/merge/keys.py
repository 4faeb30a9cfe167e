"""The three-way merge of keys: header fields, ProblemType, DefaultSolution and the keys of each solution."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple, cast

from tunepatch.core.formatting import format_list
from tunepatch.tensile.diff_values import diff_mappings
from tunepatch.tensile.filter import format_key_path
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.merge.state import Ancestry, MergeOptions, MergeReport
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import SOLUTION_INDEX, KeyMapping, Solution
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.scalars import is_strictly_equal

Values = Mapping[Hashable, object]
_HEADER, _DEFAULTS = "header", "DefaultSolution"


class KeyUpdate(NamedTuple):
    owner: int | str  # a solution index, or the name of a file-level mapping
    path: KeyPath
    value: object  # ABSENT removes the key


def apply_key_updates(editor: LogicEditor, changes: list[KeyUpdate]) -> None:
    logic = editor.logic
    for owner, path, value in changes:
        if owner == _HEADER:
            editor.set_header_field(str(path[0]), value)
            continue
        file_mapping = logic.defaults if owner == _DEFAULTS else logic.problem_type
        mapping = logic.solutions[owner] if isinstance(owner, int) else cast(KeyMapping, file_mapping)
        if value is ABSENT:
            editor.remove_key(mapping, path)
        else:
            editor.set_key(mapping, path, value)


def iter_differences(path: KeyPath, old: object, new: object) -> Iterator[tuple[KeyPath, object]]:
    """Yield the path and new value of each difference, in value or type."""
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ((change.path, change.new) for change in diff_mappings(old, new, path))
    elif not is_strictly_equal(old, new):
        yield path, new


def iter_problem_type_updates(logic: LogicFile, old_problem_type: Values) -> Iterator[KeyUpdate]:
    """Update each solution's copy of ProblemType that still has an old value. Classic Tensile rejects a mismatch."""
    for path, value in iter_differences((PROBLEM_TYPE,), old_problem_type, logic.problem_type.own_values):
        old_value: object = old_problem_type
        for key in path[1:]:
            old_value = cast(Values, old_value).get(key, ABSENT)
        for solution in logic.solutions:
            has_parent = isinstance(solution.get_own_value(path[:-1]), dict)
            if has_parent and is_strictly_equal(solution.get_own_value(path), old_value):
                yield KeyUpdate(solution.index, path, value)


class KeyMerger:
    def __init__(
        self, target: LogicFile, incoming: LogicFile, ancestry: Ancestry, options: MergeOptions, report: MergeReport
    ) -> None:
        self.target, self.incoming, self.ancestry = target, incoming, ancestry
        self.options, self.report = options, report

    def merge_keys(self) -> Iterator[KeyUpdate]:
        """Yield the changes to the target, and record conflicts in `report`."""
        files = self.ancestry.base, self.target, self.incoming
        for name in HEADER_FIELDS:
            base, current, incoming = (_get_header_value(logic, name) for logic in files)
            if not is_strictly_equal(merged := self._merge_values(_HEADER, (name,), base, current, incoming), current):
                yield KeyUpdate(_HEADER, (name,), merged)

        merged = self._merge_values(PROBLEM_TYPE, (), *(logic.problem_type.own_values for logic in files))
        for path, value in iter_differences((), self.target.problem_type.own_values, merged):
            yield KeyUpdate(PROBLEM_TYPE, path, value)

        base_defaults, old_defaults, incoming_defaults = (_get_default_values(logic) for logic in files)
        new_defaults = old_defaults
        if all(logic.defaults for logic in files):
            merged = self._merge_values(_DEFAULTS, (), base_defaults, old_defaults, incoming_defaults)
            new_defaults = cast(Values, merged)
        default_changes = [KeyUpdate(_DEFAULTS, *change) for change in iter_differences((), old_defaults, new_defaults)]
        yield from default_changes

        merged_solutions = dict(self._iter_merged_solutions(is_strictly_equal(base_defaults, incoming_defaults)))
        self.report.notes += self._iter_superseded_edit_notes()
        if any(new_defaults.keys() - values.keys() for values in merged_solutions.values()):
            self.report.notes.append(
                "a solution still inherits keys from DefaultSolution that the incoming side removes"
            )
        # A changed default must not alter a solution that only the target has.
        for index in range(self.target.solution_count) if default_changes else merged_solutions:
            solution = self.target.solutions[index]
            yield from _iter_solution_changes(solution, merged_solutions.get(index), new_defaults)

    def _iter_superseded_edit_notes(self) -> Iterator[str]:
        base, target_indices, incoming_indices = self.ancestry
        for side, indices, other_indices in (
            (self.target, target_indices, incoming_indices),
            (self.incoming, incoming_indices, target_indices),
        ):
            pairs = (
                (base.solutions[index], side.solutions[indices[index]])
                for index in indices.keys() - other_indices.keys()
            )
            if names := sorted(
                old.name or f"solution {old.index}" for old, new in pairs if old.identity != new.identity
            ):
                yield f"one side edited keys of {format_list(names, 3)}, which the other side replaced or removed"

    def _iter_merged_solutions(self, has_same_defaults: bool) -> Iterator[tuple[int, Values]]:
        """Yield the effective values for each target solution whose keys the incoming side may have changed."""
        base, target_indices, incoming_indices = self.ancestry
        can_compare_text = has_same_defaults and not base.alias_spans and not self.incoming.alias_spans
        for base_index in sorted(target_indices.keys() & incoming_indices.keys()):
            old, new = base.solutions[base_index], self.incoming.solutions[incoming_indices[base_index]]
            if can_compare_text and old.text_without_index == new.text_without_index:
                continue
            current = self.target.solutions[target_indices[base_index]]
            values = [solution.effective_values for solution in (old, current, new)]
            # Whether a solution has a copy of ProblemType is a matter of the file's form.
            has_copies = all(isinstance(side.get(PROBLEM_TYPE), dict) for side in values)
            ignored_keys: set[Hashable] = {SOLUTION_INDEX} if has_copies else {SOLUTION_INDEX, PROBLEM_TYPE}
            values[2] = {**values[2], **{key: values[0].get(key, ABSENT) for key in ignored_keys}}
            yield current.index, cast(Values, self._merge_values(f"solution {current.index}", (), *values))

    def _merge_values(self, owner: str, path: KeyPath, *values: object) -> object:
        base, current, incoming = values
        if is_strictly_equal(base, incoming) or is_strictly_equal(current, incoming):
            return current
        if is_strictly_equal(base, current):
            return incoming
        if isinstance(current, dict) and isinstance(incoming, dict):
            sides = base if isinstance(base, dict) else {}, current, incoming
            merged = {
                key: self._merge_values(owner, (*path, key), *(side.get(key, ABSENT) for side in sides))
                for key in current | incoming
            }
            return {key: value for key, value in merged.items() if value is not ABSENT}
        self.report.conflicts.append(f"{format_key_path(path)} of {owner}")
        return incoming if self.options.prefer == "incoming" else current


def _iter_solution_changes(solution: Solution, merged: Values | None, defaults: Values) -> Iterator[KeyUpdate]:
    """Yield the changes to own keys that give the effective values `merged`, or keep the present ones if None."""
    own_values, expected = solution.own_values, solution.effective_values if merged is None else merged
    for key in {**own_values, **expected}:
        value = expected.get(key, ABSENT)
        if key in own_values or not is_strictly_equal(value, defaults.get(key, ABSENT)):
            for path, new_value in iter_differences((key,), own_values.get(key, ABSENT), value):
                yield KeyUpdate(solution.index, path, new_value)


def _get_default_values(logic: LogicFile) -> Values:
    return logic.defaults.own_values if logic.defaults else {}


def _get_header_value(logic: LogicFile, name: str) -> object:
    """The same for the list and the dict form of one file."""
    if name == "CUCount":
        return logic.hardware.get(name, ABSENT)
    return {"LibraryType": logic.library_type, "PerfMetric": logic.perf_metric}.get(name) or logic.get_value(name)
