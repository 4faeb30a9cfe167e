"""Following the solutions of the common ancestor into the two sides of a merge."""

from collections import Counter
from collections.abc import Hashable
from itertools import permutations
from typing import NamedTuple

from tunepatch.tensile.diff_values import diff_mappings
from tunepatch.tensile.merge.state import Ancestry
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import Solution, select_identity_values
from tunepatch.tensile.solution_matching import (
    TILE_KEYS,
    count_differing_keys,
    group_identical_solutions,
    match_most_similar,
    match_solutions,
)

_Pair = tuple[int, int]  # a solution index in the base, and one in a side


class _Trace(NamedTuple):
    """Each field maps an index in the base to one in `side`."""

    side: LogicFile
    indices: dict[int, int]  # of the solutions that it still has, with or without edited keys
    retuned_indices: dict[int, int]  # of new kernels that have the name and the sizes of an old one


def trace_ancestry(base: LogicFile, target: LogicFile, incoming: LogicFile) -> Ancestry:
    traces = _trace_solutions(base, target), _trace_solutions(base, incoming)
    for retuned, edited in permutations(traces):
        for index in retuned.retuned_indices.keys() & edited.indices.keys():
            versions = (
                retuned.side.solutions[retuned.retuned_indices[index]],
                edited.side.solutions[edited.indices[index]],
            )
            # As two replacements they conflict in their sizes. A merge of their keys would give an untuned kernel.
            if _has_conflicting_key(base.solutions[index], *versions):
                del edited.indices[index]
    return Ancestry(base, traces[0].indices, traces[1].indices)


def _has_conflicting_key(base: Solution, first: Solution, second: Solution) -> bool:
    base_values, *side_values = (select_identity_values(version.effective_values) for version in (base, first, second))
    changes, other_changes = (
        {change.path: change.new for change in diff_mappings(base_values, values)} for values in side_values
    )
    return any(changes[path] != other_changes[path] for path in changes.keys() & other_changes.keys())


def _trace_solutions(base: LogicFile, side: LogicFile) -> _Trace:
    """A key edit leaves the name and the stored speeds as they are, whereas a new kernel is measured again.

    So a solution is edited if it keeps its name and a row with its speed, even if it gains or loses other sizes.
    """
    matching = match_solutions(base, side)
    # Only their rows distinguish solutions with one identity.
    groups = (group for group in group_identical_solutions(base.solutions) if len(group) > 1)
    duplicates = [[solution.index for solution in group if solution.index in matching.identical] for group in groups]
    old_indices = {*matching.removed, *matching.modified}.union(*duplicates)
    if not old_indices:
        return _Trace(side, matching.identical, {})
    kept_row_counts, remeasured_pairs = _compare_rows(base, side, old_indices)
    traced = {
        pair[0]: pair[1]
        for pair in matching.modified.items()
        if pair in kept_row_counts or pair not in remeasured_pairs
    }
    unchanged_indices, used_indices = set(matching.identical.values()), set(traced.values())
    ranked_pairs = sorted(
        (-row_count, count_differing_keys(old, new), old_index, new_index)
        for (old_index, new_index), row_count in kept_row_counts.items()
        if old_index not in traced
        and _get_label(old := base.solutions[old_index]) == _get_label(new := side.solutions[new_index])
        and (new_index not in unchanged_indices or old.identity == new.identity)
    )
    for *_, old_index, new_index in ranked_pairs:
        if old_index not in traced and new_index not in used_indices:
            traced[old_index] = new_index
            used_indices.add(new_index)
    for indices in duplicates:  # one to one, since an edit of a removed duplicate must not reach another's sizes
        free_indices = sorted({matching.identical[index] for index in indices} - used_indices)
        old_rest = [base.solutions[index] for index in indices if index not in traced]
        traced |= match_most_similar(old_rest, [side.solutions[index] for index in free_indices])
    retuned = {index: matching.modified[index] for index in matching.modified.keys() - traced.keys()}
    unique = {index: matching.identical[index] for index in matching.identical.keys() - old_indices}
    return _Trace(side, unique | traced, retuned)


def _compare_rows(base: LogicFile, side: LogicFile, old_indices: set[int]) -> tuple[Counter[_Pair], set[_Pair]]:
    """Return the number of equal rows of each pair of solutions, and the pairs that share a size but not its speed."""
    old_rows: dict[bytes, list[tuple[int, bytes]]] = {}
    for size_text, index_text, speed_text in base.size_table.iter_row_texts():
        if int(index_text) in old_indices:
            old_rows.setdefault(base.size_table.get_key_text(size_text), []).append((int(index_text), speed_text))
    kept_row_counts: Counter[_Pair] = Counter()
    remeasured_pairs = set()
    for size_text, index_text, speed_text in side.size_table.iter_row_texts() if old_rows else ():
        if side.is_valid_index(new_index := int(index_text)):
            for old_index, old_speed_text in old_rows.get(side.size_table.get_key_text(size_text), ()):
                if old_speed_text == speed_text:
                    kept_row_counts[old_index, new_index] += 1
                else:
                    remeasured_pairs.add((old_index, new_index))
    return kept_row_counts, remeasured_pairs


def _get_label(solution: Solution) -> Hashable:
    return solution.name or str([solution.get_effective_value((key,)) for key in TILE_KEYS])
