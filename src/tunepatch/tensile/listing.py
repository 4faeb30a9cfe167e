"""`tensile list`: totals by architecture, or the solutions that a filter selects."""

import os
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import get_line_numbers
from tunepatch.errors import NoMatchError
from tunepatch.tensile import logic_files
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.yaml_cst.parser import parse_for_counting


class LogicTotals(NamedTuple):
    directory: str | None  # None for the whole tree
    architecture: str
    file_count: int
    solution_count: int
    row_count: int
    byte_count: int


class ListedSolution(NamedTuple):
    path: str
    line: int
    solution_index: int
    architecture: str
    name: str


def compute_totals(
    tree: SourceTree, paths: Sequence[str] = (), exclude: Sequence[str] = (), by_directory: bool = False
) -> list[LogicTotals]:
    """Return the totals of each architecture, or of each architecture in each directory."""

    def measure_file(path: str, data: bytes) -> tuple[tuple[str | None, str], tuple[int, ...]]:
        logic = LogicFile(parse_for_counting(data))
        directory = (os.path.dirname(path) or ".") if by_directory else None
        return (directory, logic.architecture), (1, logic.solution_count, logic.size_table.row_count, len(data))

    groups: dict[tuple[str | None, str], list[tuple[int, ...]]] = {}
    files = logic_files.select_yaml_files(tree, paths, exclude)
    for group, counts in logic_files.map_logic_files(tree, paths, files, measure_file):
        groups.setdefault(group, []).append(counts)
    totals = (LogicTotals(*group, *map(sum, zip(*counts, strict=True))) for group, counts in groups.items())
    return sorted(totals, key=_get_sort_key)


def _get_sort_key(totals: LogicTotals) -> tuple[str, bool, int, str]:
    """Within a directory, portable logic comes first, and gfx906 before gfx1030."""
    name = totals.architecture
    return totals.directory or "", name.startswith("gfx"), len(name.partition("-")[0]), name


def list_solutions(
    tree: SourceTree, solution_filter: SolutionFilter, paths: Sequence[str] = (), exclude: Sequence[str] = ()
) -> list[ListedSolution]:
    def search_file(path: str, data: bytes) -> tuple[list[ListedSolution], bool]:
        if not solution_filter.may_match(data):
            return [], False
        logic = parse_logic_file(data)
        solutions = solution_filter.select_solutions(logic)
        lines = get_line_numbers(data, (solution.start for solution in solutions))
        return [
            ListedSolution(path, line, solution.index, logic.architecture, solution.name)
            for solution, line in zip(solutions, lines, strict=True)
        ], solution_filter.excludes_any(logic)

    files = logic_files.select_yaml_files(tree, paths, exclude)
    solution_lists, exclusion_flags = zip(*logic_files.map_logic_files(tree, paths, files, search_file), strict=True)
    listed_solutions = list(chain(*solution_lists))
    unmatched_paths = [] if listed_solutions else list(solution_filter.conditions)
    unmatched_paths += [] if any(exclusion_flags) else solution_filter.excluded
    if message := logic_files.format_unknown_key_error(tree, files, unmatched_paths):
        raise NoMatchError(message)
    return listed_solutions
