"""The derivation of `where` conditions and `paths` that select given solutions or files and no others."""

import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from tunepatch.errors import TunepatchError
from tunepatch.tensile.filter import matches_condition, parse_key_path
from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import SOLUTION_INDEX, SOLUTION_UID, Solution
from tunepatch.yaml_cst.nodes import ABSENT

Values = Mapping[Hashable, object]  # by the key as a recipe spells it
Conditions = dict[str, object]

_NAME_KEYS = ("CustomKernelName", "SolutionNameMin", "KernelNameMin")
_STORAGE_KEYS = (SOLUTION_INDEX, SOLUTION_UID, PROBLEM_TYPE)
_HARDWARE_KEYS = ("ArchitectureName", "CUCount", "LibraryType")
_MAIN_PROBLEM_KEYS = ("DataType", "DestDataType", "TransposeA", "TransposeB", "HighPrecisionAccumulate")
# For more solutions than this, a parameter that they share is more likely the reason than their names.
_MAX_PREFERRED_NAMES = 3


def find_conditions(selected: Sequence[Values], others: Sequence[Values], keys: Iterable[str]) -> Conditions | None:
    """Return conditions that hold for all of `selected` and none of `others`, from the earliest `keys` that help."""
    conditions: Conditions = {}
    remaining = others
    for key in keys:
        if not remaining:
            break
        expected = _get_expected_value(selected, key)
        if expected is not ABSENT and len(matches := _filter_matches(remaining, key, expected)) < len(remaining):
            conditions[key], remaining = expected, matches
    if remaining:
        return None
    for key in reversed(list(conditions)[1:]):  # a later condition can make an earlier one redundant
        remaining = others
        for other_key in conditions.keys() - {key}:
            remaining = _filter_matches(remaining, other_key, conditions[other_key])
        if not remaining:
            del conditions[key]
    return conditions


def _get_expected_value(selected: Sequence[Values], key: str) -> object:
    """Return the value of `key` or a list of its values, or ABSENT if no condition on it matches all of `selected`."""
    values = list({repr(value): value for value in (item.get(key, ABSENT) for item in selected)}.values())
    if any(value is ABSENT or isinstance(value, dict) for value in values):
        return ABSENT
    expected = values[0] if len(values) == 1 else values
    try:
        path = parse_key_path(key)
    except TunepatchError:
        return ABSENT
    return expected if all(matches_condition(value, path, expected) for value in values) else ABSENT


def _filter_matches(items: Sequence[Values], key: str, expected: object) -> list[Values]:
    path = parse_key_path(key)
    return [item for item in items if matches_condition(item.get(key, ABSENT), path, expected)]


def find_solution_conditions(selected: Sequence[Solution], others: Sequence[Solution]) -> Conditions | None:
    """Select by a few names, by one shared parameter, by more names, or else by several keys."""
    selected_values, other_values = ([item.effective_values for item in group] for group in (selected, others))
    first = selected_values[0]
    name_keys = [key for key in _NAME_KEYS if all(values.get(key) for values in selected_values)]
    keys = [key for key in first if isinstance(key, str) and key not in (*_STORAGE_KEYS, *_NAME_KEYS)]
    shared_keys = [key for key in keys if all(values.get(key, ABSENT) == first[key] for values in selected_values)]
    has_few_names = len({solution.name for solution in selected}) <= _MAX_PREFERRED_NAMES
    for key in (*name_keys, *shared_keys) if has_few_names else (*shared_keys, *name_keys):
        expected = _get_expected_value(selected_values, key)
        if expected is not ABSENT and not _filter_matches(other_values, key, expected):
            return {key: expected}
    return find_conditions(selected_values, other_values, (*name_keys, *shared_keys, *keys)) or None


def read_file_values(logic: LogicFile) -> Values:
    """Return the values by which `where` can select a whole file, the most descriptive first."""
    problem_type = logic.problem_type.own_values
    values: dict[Hashable, object] = {key: logic.get_value(key) for key in _HARDWARE_KEYS}
    values["CUCount"] = logic.hardware.get("CUCount")
    values |= {f"{PROBLEM_TYPE}.{key}": problem_type.get(key, ABSENT) for key in (*_MAIN_PROBLEM_KEYS, *problem_type)}
    values |= {key: logic.get_value(key) for key in ("ScheduleName", "PerfMetric", "DeviceNames")}
    return {key: value for key, value in values.items() if value is not ABSENT}


def find_covering_paths(files: Collection[str], others: Collection[str]) -> list[str]:
    """Return the fewest directories and files that contain all of `files` and none of `others`."""
    shared_directories = {""}
    for path in others:
        while (path := os.path.dirname(path)) not in shared_directories:
            shared_directories.add(path)
    covering_paths = set()
    for path in files:
        while (parent := os.path.dirname(path)) not in shared_directories:
            path = parent
        covering_paths.add(path)
    return sorted(covering_paths)
