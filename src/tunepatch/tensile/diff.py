"""What differs between two versions of a logic file. Indices, order and formatting are not differences."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tunepatch.core.text import require_utf8
from tunepatch.tensile.diff_rows import has_equal_tables
from tunepatch.tensile.diff_sections import diff_headers, diff_rules
from tunepatch.tensile.diff_sizes import (
    SizeChange,
    SizeStatus,
    SolutionKeys,
    SolutionLabel,
    diff_sizes,
    get_plot_point,
    list_sizes,
    make_solution_label,
    parse_size,
)
from tunepatch.tensile.diff_values import KeyChange, diff_mappings
from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.solution import NON_IDENTITY_KEYS, SOLUTION_INDEX, Solution
from tunepatch.tensile.solution_matching import (
    SolutionMatching,
    group_identical_solutions,
    has_equal_defaults,
    match_solutions,
)
from tunepatch.yaml_cst.nodes import ABSENT

# Returns the indices of the solutions to compare.
SolutionSelector = Callable[[LogicFile], Collection[int]]


class SolutionKeyChange(NamedTuple):
    change: KeyChange
    solution_indices: list[int]  # in the old file


@dataclass
class LogicDiff:
    header_changes: list[KeyChange] = field(default_factory=list)  # ProblemType too
    rule_changes: list[str] = field(default_factory=list)  # names, such as RangeLogic or Library.mlp
    size_changes: list[SizeChange] = field(default_factory=list)
    added_solutions: list[int] = field(default_factory=list)  # one index for each identity
    removed_solutions: list[int] = field(default_factory=list)
    modified_solutions: dict[int, int] = field(default_factory=dict)  # old index to new index
    key_changes: list[SolutionKeyChange] = field(default_factory=list)  # of the modified solutions
    # If `with_metadata` asked for them: the changes to keys outside the identity, which leave the tuning equivalent.
    metadata_changes: dict[str, int] = field(default_factory=dict)  # the number of solutions, by key
    problem_type_copy_changes: list[SolutionKeyChange] = field(default_factory=list)
    reindexed_solution_count: int = 0
    unchanged_points: set[tuple[int, int]] = field(default_factory=set)  # M and N, if `with_points` asked for them
    # By index, if `add_labels` has set them.
    old_labels: dict[int, SolutionLabel] = field(default_factory=dict)
    new_labels: dict[int, SolutionLabel] = field(default_factory=dict)

    @property
    def is_equivalent(self) -> bool:
        solution_changes = self.added_solutions or self.removed_solutions or self.modified_solutions
        return not (self.header_changes or self.rule_changes or self.size_changes or solution_changes)

    def collect_assigned_indices(self) -> tuple[set[int], set[int]]:
        """Return the old and the new solutions that a changed size refers to."""
        return (
            {index for change in self.size_changes for index, _ in change.old},
            {index for change in self.size_changes for index, _ in change.new},
        )

    def list_unassigned_solutions(self) -> tuple[list[int], list[int]]:
        """Return the removed and the added solutions that no changed size refers to."""
        old_indices, new_indices = self.collect_assigned_indices()
        return (
            [index for index in self.removed_solutions if index not in old_indices],
            [index for index in self.added_solutions if index not in new_indices],
        )

    def add_labels(self, old: LogicFile, new: LogicFile, max_count: float) -> None:
        """Label the added and removed solutions and those of the changed sizes, unless they are over `max_count`.

        A report has at least one line for each of them, so one of at most `max_count` lines needs no missing label.
        """
        old_indices, new_indices = self.collect_assigned_indices()
        old_indices.update(self.removed_solutions)
        new_indices.update(self.added_solutions)
        if len(old_indices) + len(new_indices) <= max_count:
            self.old_labels = {index: make_solution_label(old, index) for index in old_indices}
            self.new_labels = {index: make_solution_label(new, index) for index in new_indices}


def are_equivalent(old_data: bytes, new_data: bytes) -> bool:
    """Compare the contents of two logic files. Raise TunepatchError if one cannot be parsed."""
    require_utf8(old_data)
    require_utf8(new_data)
    return diff_logic(parse_logic_file(old_data), parse_logic_file(new_data)).is_equivalent


def diff_logic(
    old: LogicFile,
    new: LogicFile,
    select_solutions: SolutionSelector | None = None,
    *,
    with_points: bool = False,
    with_metadata: bool = False,
) -> LogicDiff:
    """With `select_solutions`, report only the sizes and solutions that involve a selected solution on either side."""
    matching = match_solutions(old, new)
    keys = SolutionKeys(old, new, matching)
    old_selection, new_selection = (
        set(select_solutions(logic)) if select_solutions else range(logic.solution_count) for logic in (old, new)
    )
    diff = LogicDiff(
        header_changes=diff_headers(old, new),
        rule_changes=diff_rules(keys),
        added_solutions=_select_distinct_solutions(new, (index for index in matching.added if index in new_selection)),
        removed_solutions=_select_distinct_solutions(
            old, (index for index in matching.removed if index in old_selection)
        ),
        reindexed_solution_count=sum(old_index != new_index for old_index, new_index in keys.new_indices.items()),
    )
    pairs = [pair for pair in keys.new_indices.items() if pair[0] in old_selection or pair[1] in new_selection]
    _add_key_changes(diff, old, new, pairs, matching)
    if with_metadata:
        _add_metadata_changes(diff, old, new, pairs, matching)

    if keys.is_same_list and has_equal_tables(old, new):
        return diff
    diff.size_changes = list(diff_sizes(keys))
    if with_points and diff.size_changes:
        diff.unchanged_points = _find_unchanged_points(new, diff.size_changes)
    if select_solutions:
        diff.size_changes = [
            change
            for change in diff.size_changes
            if any(index in old_selection for index, _ in change.old)
            or any(index in new_selection for index, _ in change.new)
        ]
    return diff


def list_contents(logic: LogicFile, status: SizeStatus, select_solutions: SolutionSelector | None = None) -> LogicDiff:
    """Return the sizes and solutions of a file that is added or removed as a whole, as `status` says."""
    selection = select_solutions(logic) if select_solutions else range(logic.solution_count)
    size_changes = [
        change
        for change in list_sizes(logic, status)
        if not select_solutions or any(index in selection for index, _ in change.old + change.new)
    ]
    if status is SizeStatus.ADDED:
        return LogicDiff(size_changes=size_changes, added_solutions=sorted(selection))
    return LogicDiff(size_changes=size_changes, removed_solutions=sorted(selection))


def _select_distinct_solutions(logic: LogicFile, indices: Iterable[int]) -> list[int]:
    return [group[0].index for group in group_identical_solutions([logic.solutions[index] for index in indices])]


def _find_unchanged_points(logic: LogicFile, changes: list[SizeChange]) -> set[tuple[int, int]]:
    sizes, changed_sizes = map(parse_size, logic.size_table.iter_key_texts()), {change.size for change in changes}
    return {get_plot_point(size, logic.library_type) for size in sizes if size not in changed_sizes}


def _add_key_changes(
    diff: LogicDiff, old: LogicFile, new: LogicFile, pairs: list[tuple[int, int]], matching: SolutionMatching
) -> None:
    changes_by_index, has_same_defaults = {}, has_equal_defaults(old, new)
    for old_index, new_index in sorted(pair for pair in pairs if pair[0] not in matching.verbatim):
        old_solution, new_solution = old.solutions[old_index], new.solutions[new_index]
        changes = _diff_identity_keys(old_solution, new_solution, has_same_defaults)
        # Solutions with one identity can still differ in a type, as 0 does from false.
        if changes and not (
            old_index in matching.identical and _has_exact_duplicate(old_solution, new_solution, old, new)
        ):
            diff.modified_solutions[old_index] = new_index
            changes_by_index[old_index] = changes
    diff.key_changes = _group_changes(changes_by_index)


def _add_metadata_changes(
    diff: LogicDiff, old: LogicFile, new: LogicFile, pairs: list[tuple[int, int]], matching: SolutionMatching
) -> None:
    counts, copy_changes = Counter[str](), {}
    for old_index, new_index in sorted(pairs):
        old_solution, new_solution = old.solutions[old_index], new.solutions[new_index]
        if old_index in matching.verbatim:
            keys = {SOLUTION_INDEX} if old_solution.text != new_solution.text else set()
        else:
            changes = list(diff_mappings(_read_metadata(old_solution), _read_metadata(new_solution)))
            # The dict form has no copy of ProblemType, so only changes inside a copy count.
            copy_changes[old_index] = [
                change for change in changes if change.path[0] == PROBLEM_TYPE and change.path[1:]
            ]
            keys = {str(change.path[0]) for change in changes} - {PROBLEM_TYPE}
        counts.update(keys if old_index == new_index else keys - {SOLUTION_INDEX})  # already counted as reindexed
    diff.metadata_changes = dict(sorted(counts.items()))
    diff.problem_type_copy_changes = _group_changes(copy_changes)


def _read_metadata(solution: Solution) -> dict[Hashable, object]:
    values = solution.effective_values
    return {key: values[key] for key in NON_IDENTITY_KEYS if key in values}


def _group_changes(changes_by_index: dict[int, list[KeyChange]]) -> list[SolutionKeyChange]:
    """Return the most frequent change first."""
    groups: dict[Hashable, SolutionKeyChange] = {}
    for index, changes in changes_by_index.items():
        for change in changes:
            # `repr` distinguishes 0 from False, at any depth.
            key = change.path, *[value is ABSENT or repr(value) for value in change[1:]]
            if key not in groups:
                groups[key] = SolutionKeyChange(change, [])
            groups[key].solution_indices.append(index)
    return sorted(groups.values(), key=lambda group: -len(group.solution_indices))


def _diff_identity_keys(old: Solution, new: Solution, has_same_defaults: bool = False) -> list[KeyChange]:
    return list(diff_mappings(*old.read_differing_values(new, has_same_defaults)))


def _has_exact_duplicate(old_solution: Solution, new_solution: Solution, old: LogicFile, new: LogicFile) -> bool:
    """Whether each of the two solutions is in the other file with the same types, so that only the pairing differs."""

    def is_present(solution: Solution, logic: LogicFile) -> bool:
        return any(
            not _diff_identity_keys(solution, other) for other in logic.solutions if other.identity == solution.identity
        )

    return is_present(old_solution, new) and is_present(new_solution, old)
