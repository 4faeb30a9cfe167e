"""The text of a solution in the form of the file that it is copied to."""

from collections.abc import Hashable, Mapping

from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import LEADING_KEYS, SOLUTION_INDEX, SOLUTION_UID, Solution
from tunepatch.yaml_cst.emitter import copy_entries, emit_entry, find_sorted_index
from tunepatch.yaml_cst.nodes import ABSENT
from tunepatch.yaml_cst.scalars import is_strictly_equal


def get_values_in_target(solution: Solution, target: LogicFile) -> Mapping[Hashable, object]:
    """Return the effective values of a copy of `solution`, which also inherits the defaults of `target`."""
    return {**target.defaults.own_values, **solution.effective_values} if target.defaults else solution.effective_values


def format_solution(solution: Solution, target: LogicFile, solution_index: int, keep_uid: bool = True) -> bytes:
    """Return `solution` as an unindented block mapping for `target`. Entries that need no change keep their text."""
    entries = copy_entries(solution.document, solution.node)
    template = target.solutions[0] if target.solutions else None
    if SOLUTION_INDEX in entries or (template and template.has_own_key((SOLUTION_INDEX,))):
        entries = _set_entry(entries, SOLUTION_INDEX, emit_entry(SOLUTION_INDEX, solution_index))
    if not keep_uid:
        entries.pop(SOLUTION_UID, None)
    if solution.document is not target.document:
        entries = _convert_defaults(entries, solution, target)
        entries = _convert_problem_type(entries, solution, template, target)
        entries = _convert_key_order(entries, solution, template)
    return b"\n".join(entries.values()) or b"{}"


def _set_entry(entries: dict[Hashable, bytes], key: Hashable, text: bytes) -> dict[Hashable, bytes]:
    if key in entries:
        return entries | {key: text}
    items = list(entries.items())
    items.insert(find_sorted_index(tuple(entries), key, LEADING_KEYS), (key, text))
    return dict(items)


def _convert_defaults(entries: dict[Hashable, bytes], solution: Solution, target: LogicFile) -> dict[Hashable, bytes]:
    """Write out each default on which the files differ. Omit a value that only the target has as a default."""
    source_defaults = solution.defaults.own_values if solution.defaults else {}
    target_defaults = target.defaults.own_values if target.defaults else {}
    for key, value in source_defaults.items():
        if key not in entries and not is_strictly_equal(value, target_defaults.get(key, ABSENT)):
            entries = _set_entry(entries, key, emit_entry(key, value))
    for key, value in target_defaults.items():
        is_new_default = not is_strictly_equal(value, source_defaults.get(key, ABSENT))
        if is_new_default and key not in LEADING_KEYS and is_strictly_equal(solution.get_own_value((key,)), value):
            del entries[key]
    return entries


def _convert_problem_type(
    entries: dict[Hashable, bytes], solution: Solution, template: Solution | None, target: LogicFile
) -> dict[Hashable, bytes]:
    """Follow the target's solutions, which have a nested ProblemType, the word `derive`, or neither."""
    if template:
        expected = template.get_own_value((PROBLEM_TYPE,))
    else:
        expected = target.problem_type.own_values if target.is_list_form else ABSENT
    if expected is ABSENT:
        return {key: text for key, text in entries.items() if key != PROBLEM_TYPE}
    if isinstance(expected, dict) and isinstance(solution.get_own_value((PROBLEM_TYPE,)), dict):
        return entries
    return _set_entry(entries, PROBLEM_TYPE, emit_entry(PROBLEM_TYPE, expected))


def _convert_key_order(
    entries: dict[Hashable, bytes], solution: Solution, template: Solution | None
) -> dict[Hashable, bytes]:
    """Start with LEADING_KEYS if and only if the target's solutions do."""
    if template is None or _starts_with_index(template) == _starts_with_index(solution):
        return entries
    leading_keys = [key for key in LEADING_KEYS if key in entries and _starts_with_index(template)]
    return {key: entries[key] for key in (*leading_keys, *sorted(entries.keys() - {*leading_keys}, key=str))}


def _starts_with_index(solution: Solution) -> bool:
    return next(iter(solution.own_values), None) == SOLUTION_INDEX
