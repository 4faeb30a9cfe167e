"""The order of the solutions after some are removed and others added, and the update of range rules and trees."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Literal

from tunepatch.core.compact_collections import IndexSet
from tunepatch.core.splice import Splice
from tunepatch.core.text import get_line_number
from tunepatch.errors import TunepatchError
from tunepatch.tensile.model import references
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.size_table import Reference, make_reference
from tunepatch.tensile.model.solution import Solution
from tunepatch.tensile.model.validation import make_index_error
from tunepatch.yaml_cst import nodes
from tunepatch.yaml_cst.editor import Editor
from tunepatch.yaml_cst.nodes import Node, Scalar, get_items, get_python_value

ReindexMode = Literal["minimal", "compact"]
# For each existing item of the solution list: the solution that it will hold, or None if it is deleted.
Slots = list[int | None]

_OPEN_END = -1  # the threshold of a last range rule


def assign_slots_minimally(
    slots: Slots, solutions: Sequence[Solution], predecessors: Mapping[int, int], reference_counts: Counter[object]
) -> list[int]:
    """Fill the empty `slots` so that the fewest lines change. Return the added solutions that remain to append.

    `solutions` lists the existing solutions and then the added ones. `predecessors` maps an added solution to the
    existing one that it replaces.
    """
    unassigned = []
    for solution_index in range(len(slots), len(solutions)):
        slot = predecessors.get(solution_index)
        if slot is not None and slots[slot] is None:
            slots[slot] = solution_index
        else:
            unassigned.append(solution_index)
    gaps = [slot for slot, solution_index in enumerate(slots) if solution_index is None]
    for slot, solution_index in zip(gaps, unassigned, strict=False):
        slots[slot] = solution_index
    _move_last_solutions(slots, gaps[len(unassigned) :], solutions, reference_counts)
    return unassigned[len(gaps) :]


def _move_last_solutions(
    slots: Slots, gaps: list[int], solutions: Sequence[Solution], reference_counts: Counter[object]
) -> None:
    """Move the last solutions into as many of the first `gaps` as minimises the number of changed lines."""
    # A renumbered solution changes its SolutionIndex and each reference, at two diff lines each.
    costs = (0 if index is None else 2 * (1 + reference_counts[index]) for index in slots)
    cumulative_costs = list(accumulate(costs, initial=0))
    occupied = [(slot, index) for slot, index in enumerate(slots) if index is not None]
    moves: list[tuple[int, int]] = []
    totals, move_cost, end = [], 0, len(slots)
    for gap in [*gaps, len(slots)]:
        totals.append(move_cost + cumulative_costs[end] - cumulative_costs[min(gap, end)])
        if not occupied or occupied[-1][0] < gap:
            break
        end, solution_index = occupied.pop()
        moves.append((gap, end))
        differing_lines = set(solutions[gap].text.split(b"\n")) ^ set(solutions[solution_index].text.split(b"\n"))
        move_cost += len(differing_lines) + 2 * reference_counts[solution_index]
    for gap, slot in moves[: totals.index(min(totals))]:
        slots[gap], slots[slot] = slots[slot], None


class ReferenceRemapper:
    """Rewrites references by `index_map`, from old to new solution indices. A solution that it lacks is removed."""

    def __init__(self, editor: Editor, logic: LogicFile, index_map: Mapping[object, int]) -> None:
        self.editor, self.logic, self.index_map = editor, logic, index_map
        self._new_texts = {old: b"%d" % new for old, new in index_map.items() if old != new}

    def remap_references(self, indexed_references: Iterable[tuple[int, Reference]]) -> IndexSet:
        """Renumber the references, given in file order. Return the list indices of those whose solution is removed."""
        dangling_indices = IndexSet()
        self.editor.add_sorted_splices(self._iter_splices(indexed_references, dangling_indices))
        return dangling_indices

    def _iter_splices(
        self, indexed_references: Iterable[tuple[int, Reference]], dangling_indices: IndexSet
    ) -> Iterator[Splice]:
        solution_indices = range(self.logic.solution_count)
        for list_index, (solution_index, start, end) in indexed_references:
            if type(solution_index) is not int or solution_index not in solution_indices:
                raise make_index_error(self.logic, solution_index, start)
            if text := self._new_texts.get(solution_index):
                yield start, end, text
            elif solution_index not in self.index_map:
                dangling_indices.add(list_index)

    def remap_rule_references(self) -> None:
        """Update every reference outside the size table."""
        sections = self.logic.sections
        for sequence, item_references in references.iter_reference_lists(sections):
            if dangling_indices := self.remap_references(enumerate(item_references)):
                self.editor.remove_members(sequence, dangling_indices)
        rules = sections.get("RangeLogic")
        if isinstance(rules, nodes.Sequence) and rules.items and not self._remap_range_rules(rules):
            self.editor.replace_value(rules, None)
        fallbacks = references.list_fallback_references(sections)
        for index in self.remap_references(enumerate(fallbacks)):
            message = "the solution to drop is a decision tree's fallback"
            raise self._make_error(message, fallbacks[index][1], "name another with redirect-to")

    def _remap_range_rules(self, rules: nodes.Sequence) -> bool:
        """A removed rule's range passes to the next rule, or to the previous one. Return whether any rule remains."""
        items = rules.items
        removed = {index for index, rule in enumerate(items) if not all(map(self._remap_child, get_items(rule)[1:]))}
        if len(removed) == len(items):
            return False
        if removed:
            self.editor.remove_members(rules, removed)
            last_rule = get_items(items[max(set(range(len(items))) - removed)])
            if last_rule and len(items) - 1 in removed and get_python_value(get_items(items[-1])[0]) == _OPEN_END:
                self.editor.replace_value(last_rule[0], _OPEN_END)
        return True

    def _remap_child(self, node: Node) -> bool:
        """Return whether the child of a range rule remains."""
        if isinstance(node, Scalar):
            return not self.remap_references([(0, make_reference(node))])
        return not isinstance(node, nodes.Sequence) or not node.items or self._remap_range_rules(node)

    def _make_error(self, message: str, offset: int, hint: str) -> TunepatchError:
        return TunepatchError(message, line=get_line_number(self.logic.data, offset), hint=hint)
