"""The state after a textual merge of two branches that each appended a solution with the same SolutionIndex."""

from collections import Counter

from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import SOLUTION_INDEX


def has_ambiguous_reference(logic: LogicFile, unreferenced_indices: list[int]) -> bool:
    """Return whether a reference may be intended for one of the solutions at `unreferenced_indices`."""
    stored_indices = [solution.get_own_value((SOLUTION_INDEX,)) for solution in logic.solutions]
    counts = Counter(index for index in stored_indices if type(index) is int)
    ambiguous_indices = {index for index in logic.list_referenced_indices() if type(index) is int and counts[index] > 1}
    candidates = (stored_indices[index] for index in unreferenced_indices)
    return any(type(index) is int and index in ambiguous_indices for index in candidates)
