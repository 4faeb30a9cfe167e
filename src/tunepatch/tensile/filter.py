"""Key paths, and the selection of solutions by the values of their keys."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from types import MappingProxyType

from tunepatch.errors import TunepatchError
from tunepatch.tensile.architectures import parse_architecture_list, parse_isa, strip_target_features
from tunepatch.tensile.detection import may_contain_value, read_header
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import CUSTOM_KERNEL_NAME, NESTED_CUSTOM_KERNEL_NAME, LocatedValue, Solution
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.scalars import is_strictly_equal

Conditions = dict[KeyPath, object]


def parse_key_path(text: str) -> KeyPath:
    """A number after a dot is an integer key, as in AssertStrideAEqual.0."""
    name, *nested_names = parts = [part.strip() for part in text.split(".")]
    if not all(re.fullmatch(r"[\w-]+", part) for part in parts):
        hint = "write a name, or names joined by dots, and any value after ="
        raise TunepatchError(f"'{text}' is not a key", hint=hint)
    return (name, *(int(part) if re.fullmatch(r"-?[0-9]{1,18}", part) else part for part in nested_names))


def format_key_path(path: KeyPath) -> str:
    return ".".join(map(str, path))


def is_file_level_path(path: KeyPath) -> bool:
    return path[0] in HEADER_FIELDS or path[0] == PROBLEM_TYPE


def resolve_key_path(solution: Solution, path: KeyPath) -> KeyPath:
    """Return the path at which `solution` stores the key. It differs only for CustomKernelName."""
    if path != CUSTOM_KERNEL_NAME or solution.get_effective_value(NESTED_CUSTOM_KERNEL_NAME) is ABSENT:
        return path
    return path if solution.get_effective_value(path) not in (ABSENT, "") else NESTED_CUSTOM_KERNEL_NAME


def locate_value(logic: LogicFile, solution: Solution | None, path: KeyPath) -> LocatedValue | None:
    """Return the value that a condition on `path` tests: that of `solution`, or of the file if `solution` is None."""
    if solution is None or path[0] in HEADER_FIELDS:
        return logic.locate_file_value(path)
    return solution.locate_effective_value(resolve_key_path(solution, path))


def matches_condition(value: object, path: KeyPath, expected: object) -> bool:
    """Return whether `value`, which is ABSENT if there is no key at `path`, satisfies `expected`."""
    if value is ABSENT:
        return False
    if path == ("ArchitectureName",) and strip_target_features(str(value)) in _list_named_architectures(expected):
        return True
    return _matches_value(parse_isa(value) if path == ("ISA",) else value, expected)


def _matches_value(actual: object, expected: object) -> bool:
    """Values are equal with their types, or text matches a glob. Against a scalar, a list means any of its items."""
    if isinstance(expected, str) and isinstance(actual, str):
        return actual == expected or fnmatchcase(actual, expected)
    if isinstance(actual, list):
        if isinstance(expected, str):
            return any(_matches_value(item, expected) for item in actual)
    elif isinstance(expected, list | tuple):
        return any(_matches_value(actual, item) for item in expected)
    return is_strictly_equal(actual, expected)


def _list_named_architectures(expected: object) -> list[str]:
    architectures = []
    for name in expected if isinstance(expected, list | tuple) else [expected]:
        with suppress(TunepatchError):  # such as a glob
            architectures += parse_architecture_list([str(name)])
    return architectures


def _iter_conditions(conditions: Mapping[str, object], prefix: str = "") -> Iterator[tuple[KeyPath, object]]:
    for name, expected in conditions.items():
        if isinstance(expected, Mapping) and expected:
            yield from _iter_conditions(expected, f"{prefix}{name}.")
        else:
            yield parse_key_path(f"{prefix}{name}"), expected


def format_conditions(conditions: Conditions) -> str:
    return ", ".join(f"{format_key_path(path)}={emit_flow(expected)}" for path, expected in conditions.items())


class SolutionFilter:
    """Selects the solutions that satisfy all `conditions`, except those that satisfy all of `excluded`."""

    def __init__(self, conditions: Mapping[str, object], excluded: Mapping[str, object] = MappingProxyType({})) -> None:
        self.conditions: Conditions = dict(_iter_conditions(conditions))
        self.excluded: Conditions = dict(_iter_conditions(excluded))

    def __str__(self) -> str:
        if not self.excluded:
            return format_conditions(self.conditions)
        return f"{format_conditions(self.conditions) or 'anything'} except {format_conditions(self.excluded)}"

    @property
    def key_paths(self) -> list[KeyPath]:
        return list(self.conditions | self.excluded)

    @property
    def is_file_level(self) -> bool:
        """Whether the filter tests only the header and ProblemType."""
        return all(map(is_file_level_path, self.key_paths))

    def copy_without(self, paths: Collection[KeyPath]) -> "SolutionFilter":
        """Return a filter that does not test `paths`, and selects at least what this one does."""
        copy = SolutionFilter({})
        copy.conditions = {path: expected for path, expected in self.conditions.items() if path not in paths}
        copy.excluded = self.excluded if self.excluded.keys().isdisjoint(paths) else {}
        return copy

    def may_match(self, data: bytes) -> bool:
        """Return False if the bytes or the header of a logic file show that nothing in it matches."""
        header_paths = [path for path in self.conditions if path[0] in HEADER_FIELDS]
        if header_paths and (header := read_header(data)):
            for path in header_paths:
                value = header.get_value(format_key_path(path))
                if value is not ABSENT and not matches_condition(value, path, self.conditions[path]):
                    return False
        return all(
            path in header_paths
            or may_contain_value(data, path, partial(matches_condition, path=path, expected=expected))
            for path, expected in self.conditions.items()
        )

    def matches_file(self, logic: LogicFile) -> bool:
        """Return whether the conditions on the header and ProblemType hold, and `excluded` leaves the file in."""
        conditions = self.conditions.items()
        if not all(_matches_file(logic, path, expected) for path, expected in conditions if is_file_level_path(path)):
            return False
        return not self._excludes_file(logic)

    def excludes_any(self, logic: LogicFile) -> bool:
        """Return whether `excluded` matches the file or any of its solutions."""
        return bool(self.excluded) and (
            self._excludes_file(logic) or bool(_select_matching(logic, logic.solutions, self.excluded))
        )

    def _excludes_file(self, logic: LogicFile) -> bool:
        return bool(self.excluded) and all(
            is_file_level_path(path) and _matches_file(logic, path, expected)
            for path, expected in self.excluded.items()
        )

    def select_solutions(self, logic: LogicFile) -> list[Solution]:
        solutions = _select_matching(logic, logic.solutions, self.conditions)
        if not self.excluded:
            return solutions
        excluded_indices = {solution.index for solution in _select_matching(logic, solutions, self.excluded)}
        return [solution for solution in solutions if solution.index not in excluded_indices]


def _matches_file(logic: LogicFile, path: KeyPath, expected: object) -> bool:
    located = logic.locate_file_value(path)
    if located is None:  # the list form omits the count where the dict form has null
        return path == ("CUCount",) and matches_condition(None, path, expected)
    return matches_condition(located.value, path, expected)


def _select_matching(logic: LogicFile, solutions: list[Solution], conditions: Conditions) -> list[Solution]:
    for path, expected in conditions.items():
        if path[0] in HEADER_FIELDS:
            solutions = solutions if _matches_file(logic, path, expected) else []
        else:
            solutions = [
                solution
                for solution in solutions
                if matches_condition(solution.get_effective_value(resolve_key_path(solution, path)), path, expected)
            ]
    return list(solutions)
