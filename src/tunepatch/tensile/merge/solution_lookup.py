"""Finding the solution of a target file that has the identity of an incoming one."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import Identity, Solution, compute_identity
from tunepatch.tensile.solution_copy import get_values_in_target
from tunepatch.yaml_cst.nodes import ABSENT

# These keys partition the solutions of a file, so that few identities need to be computed.
_PARTITION_KEYS = ("MacroTile0", "MacroTile1", "DepthU")


class SolutionLookup:
    def __init__(self, target: LogicFile) -> None:
        self.target = target
        self._indices_by_partition: dict[Identity, dict[Identity, int]] = {}

    def get_identity(self, solution: Solution) -> Identity:
        """Return the identity that a copy of `solution` has in the target."""
        if self.target.defaults is None:
            return solution.identity
        return compute_identity(get_values_in_target(solution, self.target))

    def find_index(self, solution: Solution) -> int | None:
        """Return the index of the first target solution with the identity of `solution`."""
        values = get_values_in_target(solution, self.target)
        partition = _make_partition_key(values.get(key, ABSENT) for key in _PARTITION_KEYS)
        if partition not in self._indices_by_partition:
            candidates = reversed(self._solutions_by_partition.get(partition, []))
            self._indices_by_partition[partition] = {candidate.identity: candidate.index for candidate in candidates}
        return self._indices_by_partition[partition].get(self.get_identity(solution))

    @cached_property
    def _solutions_by_partition(self) -> Mapping[Identity, list[Solution]]:
        partitions: dict[Identity, list[Solution]] = {}
        for solution in self.target.solutions:
            partition = _make_partition_key(solution.get_effective_value((key,)) for key in _PARTITION_KEYS)
            partitions.setdefault(partition, []).append(solution)
        return partitions


def _make_partition_key(values: Iterable[object]) -> Identity:
    by_key: dict[Hashable, object] = dict(zip(_PARTITION_KEYS, values, strict=True))
    return compute_identity(by_key)
