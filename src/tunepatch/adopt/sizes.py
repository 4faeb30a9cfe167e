"""Edits that remove or reassign existing tuning: drop-solutions, drop-sizes and assign-sizes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from tunepatch.adopt.conditions import Conditions, find_solution_conditions
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.tensile.diff import LogicDiff, diff_logic
from tunepatch.tensile.diff_sizes import SizeChange
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.size_table import SizeKey
from tunepatch.tensile.solution_matching import match_solutions

_DROP_SOLUTIONS = "tensile.drop-solutions"
_MAX_LISTED_SIZES = 4  # for more, a pattern is tried first

# The indices of solutions by file. They are valid until an edit changes that file.
_Indices = dict[str, list[int]]
_Value = TypeVar("_Value")


class _Analysis(NamedTuple):
    """What remains to be done in one file. Solution indices are those of its current version."""

    differing_sizes: set[SizeKey]
    missing_solution_count: int
    surplus_indices: set[int]
    removed_sizes: list[SizeKey]
    unreferenced_indices: list[int]
    # Surplus solutions whose rows are all removed (None), or all go to the solution with this index.
    droppable_indices: dict[int | None, list[int]]
    assignments: dict[int, list[SizeKey]]  # empty if the file also needs new solutions or speeds

    def is_closer_than(self, other: "_Analysis") -> bool:
        return (
            self.differing_sizes <= other.differing_sizes
            and self.missing_solution_count <= other.missing_solution_count
            and (
                self.differing_sizes != other.differing_sizes or len(self.surplus_indices) < len(other.surplus_indices)
            )
        )


def _compute_analysis(current: LogicFile, target: LogicFile) -> _Analysis:
    diff, matching = diff_logic(current, target), match_solutions(current, target)
    old_indices = {new: old for old, new in reversed((matching.identical | matching.modified).items())}
    assignments: dict[int, list[SizeKey]] = defaultdict(list)
    successors: dict[int, set[int | None]] = defaultdict(set)
    needs_merge = bool(matching.added)
    for change in diff.size_changes:
        successor = old_indices.get(change.new[0][0], -1) if change.new else None
        if successor is not None:
            needs_merge |= successor < 0 or not _is_assignment(change)
            assignments[successor].append(change.size)
        remaining_indices = {old_indices.get(index) for index, _ in change.new}
        for index, _ in change.old:
            successors[index].add(None if len(change.old) > 1 and remaining_indices else successor)
    if len(current.rule_references) == len(target.rule_references):  # no rule is removed, so each has a successor
        for (old, _, _), (new, _, _) in zip(current.rule_references, target.rule_references, strict=True):
            if isinstance(old, int) and isinstance(new, int):
                successors[old].add(old_indices.get(new))
    unreferenced_indices = current.find_unreferenced_solutions()
    droppable_indices = defaultdict(list)
    for index in sorted(set(matching.removed) - set(unreferenced_indices)):
        successor, *other_successors = successors[index] or {None}
        if not other_successors and (not needs_merge or current.uses_all_solutions):
            droppable_indices[successor].append(index)
    removed_sizes = [change.size for change in diff.size_changes if not change.new]
    return _Analysis(
        {change.size for change in diff.size_changes},
        len(diff.added_solutions),
        set(matching.removed),
        removed_sizes,
        unreferenced_indices,
        dict(droppable_indices) if _is_about_solutions(current, diff, droppable_indices.values()) else {},
        {} if needs_merge else dict(assignments),
    )


def _is_assignment(change: SizeChange) -> bool:
    """assign-sizes keeps the stored speeds, and gives a new size the speed 0."""
    has_one_solution = len({index for index, _ in change.new}) == 1
    return has_one_solution and {speed for _, speed in change.new} == ({speed for _, speed in change.old} or {0})


def _is_about_solutions(logic: LogicFile, diff: LogicDiff, index_lists: Iterable[list[int]]) -> bool:
    """Return False if some changed sizes keep their solution in the file, so that the others' went as a side effect."""
    indices = {index for index_list in index_lists for index in index_list}
    return bool(logic.rule_references) or all(
        any(index in indices for index, _ in change.old) for change in diff.size_changes
    )


class SizeAdopter:
    def __init__(self, builder: RecipeBuilder) -> None:
        self.builder = builder
        self.files = builder.map_logic_pairs(_compute_analysis)

    def adopt_dropped_solutions(self) -> None:
        dropped = {path: file.droppable_indices.get(None, []) for path, file in self.files.items()}
        self._add_edits(self._list_solution_drops, dropped)
        for path in self.files:
            while redirections := [item for item in self.files[path].droppable_indices.items() if item[0] is not None]:
                if not self._add_redirection(path, *redirections[0]):
                    break

    def adopt_dropped_sizes(self) -> None:
        self._add_edits(_iter_size_drops, {path: file.removed_sizes for path, file in self.files.items()})

    def adopt_assignments(self, max_edit_count: int) -> None:
        """Skip a file that needs more than `max_edit_count` edits."""
        for path in self.files:
            while 0 < len(assignments := self.files[path].assignments) <= max_edit_count:
                index, sizes = next(iter(assignments.items()))
                conditions = self._find_conditions({path: [index]}, ignore_duplicates=True)
                proposals = list(_iter_size_variants("tensile.assign-sizes", sizes, {"to": conditions}))
                paths = [other for other, file in self.files.items() if sizes in file.assignments.values()]
                if not (conditions and self._add_shared_edit(proposals, paths, path)):
                    break

    def adopt_unreferenced_solutions(self) -> None:
        surplus = self._list_unreferenced_surplus()
        complete = {
            path: indices for path, indices in surplus.items() if indices == self.files[path].unreferenced_indices
        }
        self._add_edits(lambda _: [Proposal(_DROP_SOLUTIONS, {"unreferenced": True})], complete)
        self._add_edits(self._list_solution_drops, self._list_unreferenced_surplus())
        self._add_edits(partial(self._list_solution_drops, unreferenced=True), self._list_unreferenced_surplus())

    def _list_unreferenced_surplus(self) -> _Indices:
        return {path: sorted(file.surplus_indices & {*file.unreferenced_indices}) for path, file in self.files.items()}

    def _add_redirection(self, path: str, successor: int | None, indices: list[int]) -> bool:
        conditions = self._find_conditions({path: [successor or 0]})
        proposals = [item.copy_with({"redirect-to": conditions}) for item in self._list_solution_drops({path: indices})]
        paths = [other for other, file in self.files.items() if file.droppable_indices.keys() - {None}]
        return bool(conditions) and self._add_shared_edit(proposals, paths, path)

    def _add_shared_edit(self, proposals: list[Proposal], paths: list[str], path: str) -> bool:
        """Add an edit that was derived from the file `path`: for all of `paths`, or else for that file."""
        return (len(paths) > 1 and self._add_edit(proposals, paths)) or self._add_edit(proposals, [path])

    def _list_solution_drops(self, indices: _Indices, unreferenced: bool = False) -> list[Proposal]:
        conditions = self._find_conditions(indices, unreferenced=unreferenced)
        return [Proposal(_DROP_SOLUTIONS, {"where": conditions, "unreferenced": unreferenced})] if conditions else []

    def _find_conditions(
        self, indices: _Indices, unreferenced: bool = False, ignore_duplicates: bool = False
    ) -> Conditions | None:
        """With `unreferenced`, the conditions need not exclude referenced solutions."""
        selected, others = [], []
        for path, selected_indices in indices.items():
            solutions = parse_logic_file(self.builder.tree.read_bytes(path)).solutions
            selected += [solutions[index] for index in selected_indices]
            candidates = self.files[path].unreferenced_indices if unreferenced else range(len(solutions))
            others += [solutions[index] for index in sorted(set(candidates) - set(selected_indices))]
        conditions = find_solution_conditions(selected, others)
        if conditions or not ignore_duplicates:
            return conditions
        return find_solution_conditions(selected, [other for other in others if other.identity != selected[0].identity])

    def _add_edits(
        self, make_proposals: Callable[[dict[str, list[_Value]]], Iterable[Proposal]], values: dict[str, list[_Value]]
    ) -> None:
        """Add one edit for all files that have `values`, or else one for each."""
        values = {path: file_values for path, file_values in values.items() if file_values}
        if values and not self._add_edit(make_proposals(values), list(values)) and len(values) > 1:
            for path, file_values in values.items():
                self._add_edit(make_proposals({path: file_values}), [path])

    def _add_edit(self, proposals: Iterable[Proposal], paths: list[str]) -> bool:
        """Add the first of `proposals` that brings each of `paths` closer to the target."""
        for proposal in proposals:
            if not (tree := self.builder.try_edit(proposal, paths)):
                continue
            analyses = self._compute_analyses(tree, paths)
            if all(analysis.is_closer_than(self.files[path]) for path, analysis in analyses.items()):
                chosen_proposal, chosen_tree = choose_reindex_mode(self.builder, proposal, tree, paths)
                self.builder.add_scoped_edit([chosen_proposal], chosen_tree)
                self.files |= analyses if chosen_tree is tree else self._compute_analyses(chosen_tree, paths)
                return True
        return False

    def _compute_analyses(self, tree: ChangeSet, paths: list[str]) -> dict[str, _Analysis]:
        def compare_content(path: str, data: bytes) -> _Analysis:
            if data == (target_data := self.builder.target.read_bytes(path)):
                return _Analysis(set(), 0, set(), [], [], {}, {})
            return _compute_analysis(parse_logic_file(data), parse_logic_file(target_data))

        return dict(zip(paths, map_file_contents(tree, compare_content, paths), strict=True))


def choose_reindex_mode(
    builder: RecipeBuilder, proposal: Proposal, tree: ChangeSet, paths: list[str]
) -> tuple[Proposal, ChangeSet]:
    """Return `proposal` and its result `tree`, or those with the other `reindex` if more files become identical."""
    if mismatches := tree.find_differing_paths(builder.target, paths):
        variant = proposal.copy_with({"reindex": "minimal" if proposal.name == _DROP_SOLUTIONS else "compact"})
        variant_tree = builder.try_edit(variant, paths)
        if variant_tree and len(variant_tree.find_differing_paths(builder.target, paths)) < len(mismatches):
            return variant, variant_tree
    return proposal, tree


def _iter_size_drops(sizes: dict[str, list[SizeKey]]) -> Iterator[Proposal]:
    all_sizes = sorted({size for file_sizes in sizes.values() for size in file_sizes})
    if len(all_sizes) > _MAX_LISTED_SIZES and len(set(map(len, all_sizes))) == 1:
        columns = [set(column) for column in zip(*all_sizes, strict=True)]
        members = [str(min(column)) if len(column) == 1 else "*" for column in columns]
        # A pattern is preferred only if it is also exact: `_add_edit` rejects one that removes another size.
        patterns = [members] + [
            [*members[:index], f">={min(column)}", *members[index + 1 :]]
            for index, column in enumerate(columns)
            if len(column) > 1
        ]
        for pattern in patterns:
            yield from _iter_size_variants("tensile.drop-sizes", [pattern], {})
    yield from _iter_size_variants("tensile.drop-sizes", all_sizes, {})


def _iter_size_variants(
    edit_name: str, sizes: Iterable[Iterable[object]], keys: dict[str, object]
) -> Iterator[Proposal]:
    proposal = Proposal(edit_name, {"sizes": [",".join(map(str, size)) for size in sizes], **keys})
    yield proposal
    yield proposal.copy_with({"keep-solutions": True})
