"""Pairing the solutions of two versions of a logic file, independently of their indices."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, product

from tunepatch.tensile.diff_rows import has_equal_tables, hash_common_sizes
from tunepatch.tensile.diff_values import diff_mappings
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import NON_IDENTITY_KEYS, SOLUTION_INDEX, Solution
from tunepatch.yaml_cst.scalars import is_strictly_equal

TILE_KEYS = ("MacroTile0", "MacroTile1")
_MAX_RANKED_PAIRS = 2_500  # keeps the time linear; a larger group is paired by order
_KeyFunction = Callable[[Solution], Hashable]


@dataclass(frozen=True)
class SolutionMatching:
    """`identical` and `modified` map an old index to a new index.

    Duplicates are paired one to one as far as possible, as identical or else as modified. The remaining old duplicates
    share a partner, and the remaining new duplicates appear in no field, since their identity is not new.
    """

    identical: dict[int, int]
    modified: dict[int, int]
    removed: list[int]
    added: list[int]
    # The old indices in `identical` whose text differs at most in SolutionIndex.
    verbatim: frozenset[int] = field(default=frozenset(), compare=False)


def match_solutions(old: LogicFile, new: LogicFile) -> SolutionMatching:
    # Between releases most solutions gain or lose a key, which their layouts show without reading any value.
    candidates = _select_candidates(old.solutions, new.solutions, _get_identity_keys)
    identical = {}
    if has_equal_defaults(old, new):
        identical = _match_by_key(*candidates, _get_text_key, _get_text_key, _match_in_order)
    verbatim = frozenset(identical)
    candidates = _select_candidates(*_exclude_pairs(*candidates, identical))
    identical |= _match_by_key(*candidates, _get_identity, _get_identity, match_most_similar)
    old_rest, new_rest = _exclude_pairs(old.solutions, new.solutions, identical)

    # This precedes the search for duplicates, since a key change can turn a solution into a duplicate of another.
    modified = _match_modified(old, new, old_rest, new_rest) if old_rest and new_rest else {}
    old_rest, new_rest = _exclude_pairs(old_rest, new_rest, modified)
    partners = [new.solutions[index] for index in identical.values()]
    duplicates = dict(_find_duplicates(old_rest + new_rest, partners))
    identical |= {solution.index: duplicates[solution] for solution in old_rest if solution in duplicates}
    return SolutionMatching(
        dict(sorted(identical.items())),
        dict(sorted(modified.items())),
        [solution.index for solution in old_rest if solution not in duplicates],
        [solution.index for solution in new_rest if solution not in duplicates],
        verbatim,
    )


def group_identical_solutions(solutions: list[Solution]) -> list[list[Solution]]:
    """Partition `solutions` by identity, keeping their order."""
    checksums = list(map(Solution.compute_checksum, solutions))
    counts, groups = Counter(checksums), defaultdict(list)
    for solution, checksum in zip(solutions, checksums, strict=True):
        groups[solution.identity if counts[checksum] > 1 else checksum].append(solution)
    return list(groups.values())


def has_equal_defaults(old: LogicFile, new: LogicFile) -> bool:
    """Whether solutions with equal text and no alias have the same effective values."""
    return is_strictly_equal(old.defaults and old.defaults.own_values, new.defaults and new.defaults.own_values)


def _get_text_key(solution: Solution) -> Hashable:
    """A solution that may contain an alias gets a key that equals no other."""
    text = solution.text_without_index
    return solution if b"*" in text else text


def _get_identity(solution: Solution) -> Hashable:
    return solution.identity


def _read_tile(solution: Solution) -> Hashable:
    values = (solution.get_effective_value((key,)) for key in TILE_KEYS)
    return tuple(value if isinstance(value, Hashable) else None for value in values)


def _select_candidates(
    first: list[Solution], second: list[Solution], get_signature: _KeyFunction = Solution.compute_checksum
) -> tuple[list[Solution], list[Solution]]:
    """Omit the solutions whose signature, which is equal for equal identities, is not in the other list."""
    if not first or not second:
        return [], []
    first_signatures, second_signatures = list(map(get_signature, first)), list(map(get_signature, second))
    return (
        list(compress(first, map(set(second_signatures).__contains__, first_signatures))),
        list(compress(second, map(set(first_signatures).__contains__, second_signatures))),
    )


def _get_identity_keys(solution: Solution) -> frozenset[Hashable]:
    return _merge_identity_keys(solution.own_keys, solution.defaults and solution.defaults.own_keys)


@lru_cache(maxsize=256)
def _merge_identity_keys(keys: frozenset[Hashable], default_keys: frozenset[Hashable] | None) -> frozenset[Hashable]:
    return keys.union(default_keys or ()) - NON_IDENTITY_KEYS


def _exclude_pairs(
    old: list[Solution], new: list[Solution], pairs: dict[int, int]
) -> tuple[list[Solution], list[Solution]]:
    new_indices = set(pairs.values())
    return (
        [solution for solution in old if solution.index not in pairs],
        [solution for solution in new if solution.index not in new_indices],
    )


def _group_solutions(solutions: list[Solution], get_key: _KeyFunction) -> dict[Hashable, list[Solution]]:
    groups = defaultdict(list)
    for solution in solutions:
        groups[get_key(solution)].append(solution)
    return groups


def _match_by_key(
    old: list[Solution],
    new: list[Solution],
    get_old_key: _KeyFunction,
    get_new_key: _KeyFunction,
    match_group: Callable[[list[Solution], list[Solution]], dict[int, int]],
) -> dict[int, int]:
    """Pair solutions with equal keys one to one."""
    if not old or not new:
        return {}
    new_groups = _group_solutions(new, get_new_key)
    pairs: dict[int, int] = {}
    for key, old_group in _group_solutions(old, get_old_key).items():
        if new_group := new_groups.get(key):
            pairs |= match_group(old_group, new_group)
    return pairs


def _match_in_order(old: list[Solution], new: list[Solution]) -> dict[int, int]:
    pairs = {}
    if len(old) != len(new):  # the order is ambiguous, so an unchanged index decides first
        pairs = {index: index for index in {solution.index for solution in old} & {solution.index for solution in new}}
        old, new = _exclude_pairs(old, new, pairs)
    return pairs | {first.index: second.index for first, second in zip(old, new, strict=False)}


def match_most_similar(old: list[Solution], new: list[Solution]) -> dict[int, int]:
    """Pair those that differ in the fewest keys first. Of equally similar ones, prefer the pairing by order."""
    ordered_pairs = _match_in_order(old, new)
    if not 1 < len(old) * len(new) <= _MAX_RANKED_PAIRS:
        return ordered_pairs
    ranked_pairs = sorted(
        (count_differing_keys(first, second), ordered_pairs.get(first.index) != second.index, first.index, second.index)
        for first, second in product(old, new)
    )
    pairs: dict[int, int] = {}
    for *_, old_index, new_index in ranked_pairs:
        if old_index not in pairs and new_index not in pairs.values():
            pairs[old_index] = new_index
    return pairs


def count_differing_keys(old: Solution, new: Solution) -> int:
    """Count the keys, other than SolutionIndex, that differ in value or type."""
    return sum(change.path[0] != SOLUTION_INDEX for change in diff_mappings(old.effective_values, new.effective_values))


def _find_duplicates(solutions: list[Solution], partners: list[Solution]) -> Iterator[tuple[Solution, int]]:
    """Yield each of `solutions` that has the identity of one of `partners`, with that partner's index."""
    solutions, partners = _select_candidates(solutions, partners)
    groups = _group_solutions(partners, _get_identity)
    for solution in solutions:
        if group := groups.get(solution.identity):
            yield solution, group[0].index


def _match_modified(
    old: LogicFile, new: LogicFile, old_rest: list[Solution], new_rest: list[Solution]
) -> dict[int, int]:
    old_names, new_names = (
        # For a solution without a name, the tile distinguishes a changed kernel from a replaced one.
        {solution.index: solution.name or _read_tile(solution) for solution in solutions}
        for solutions in (old_rest, new_rest)
    )
    pairs = {}
    if has_equal_tables(old, new):  # an index then serves the same sizes in both files
        name_counts = Counter([*old_names.values(), *new_names.values()])
        pairs = {
            index: index for index, name in old_names.items() if new_names.get(index) == name and name_counts[name] == 2
        }
        old_rest, new_rest = _exclude_pairs(old_rest, new_rest, pairs)
    if {old_names[solution.index] for solution in old_rest}.isdisjoint(
        new_names[solution.index] for solution in new_rest
    ):
        return pairs
    old_sizes = hash_common_sizes(old.size_table, new.size_table, old_names)
    new_sizes = hash_common_sizes(new.size_table, old.size_table, new_names)
    return pairs | _match_by_key(
        old_rest,
        new_rest,
        lambda solution: (old_names[solution.index], old_sizes[solution.index]),
        lambda solution: (new_names[solution.index], new_sizes[solution.index]),
        match_most_similar,
    )
