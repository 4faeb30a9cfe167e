"""How baselines and generated patches identify a solution. Users store the results, so they must not change."""

import zlib
from functools import lru_cache

from tunepatch.tensile.model.solution import KeyMapping, Solution


def format_solution_subject(solution: KeyMapping) -> str:
    """Return a subject without an index. The stored name is preferred, since it is also independent of the keys."""
    if not isinstance(solution, Solution):
        return "DefaultSolution"
    return solution.name or f"solution-{zlib.crc32(format_canonically(solution.identity).encode()):08x}"


@lru_cache(maxsize=1024)  # most pairs of key and value recur in each solution
def format_canonically(value: object) -> str:
    """Equal values give equal text, whatever their order in a set, and also for 0, 0.0 and False."""
    if isinstance(value, frozenset):
        return "{" + ",".join(sorted(map(format_canonically, value))) + "}"
    if isinstance(value, tuple):
        return "[" + ",".join(map(format_canonically, value)) + "]"
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return ascii(value)
