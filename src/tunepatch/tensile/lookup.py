"""`tensile lookup`: the row that the runtime tries first for a problem size, in each library."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tunepatch.core.formatting import format_count
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import get_line_number
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile import logic_files
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.model.logic_file import Dialect, LogicFile, parse_logic_file
from tunepatch.tensile.model.size_table import Row, SizeKey
from tunepatch.tensile.model.solution import compute_identity
from tunepatch.tensile.model.validation import make_index_error
from tunepatch.tensile.size_pattern import parse_size_pattern

# The row with the least rank is tried first. None excludes a row.
_Rank = tuple[object, ...]
_OPEN_BOUND = -1


class Match(NamedTuple):
    path: str
    line: int
    hardware: dict[str, object]
    library_type: str
    perf_metric: str
    match_type: str  # exact, range, grid or nearest
    row: Row
    solution_name: str


class LookupResult(NamedTuple):
    matches: list[Match]
    notes: list[str]


def _rank_equality(problem: SizeKey, key: SizeKey, speed: float) -> _Rank | None:
    return (-speed,) if key == problem else None


def _rank_range(problem: SizeKey, bounds: SizeKey, speed: float) -> _Rank | None:
    is_inside = len(bounds) == 2 * len(problem) and all(
        low <= number and (high == _OPEN_BOUND or number <= high)
        for number, low, high in zip(problem, bounds[::2], bounds[1::2], strict=True)
    )
    return (bounds, -speed) if is_inside else None


def _rank_grid(problem: SizeKey, key: SizeKey, _speed: float) -> _Rank | None:
    """For M, N and batch in turn, the least value that is not smaller, else the greatest. Then the nearest K."""
    steps = [(value < number, abs(value - number)) for number, value in zip(problem[:3], key, strict=False)]
    return *steps, abs(key[-1] - problem[-1]), -key[-1]


def _rank_euclidean(problem: SizeKey, key: SizeKey, speed: float) -> _Rank | None:
    """The batch count is ignored."""
    return sum((key[index] - problem[index]) ** 2 for index in (0, 1, -1)), -speed


# In the order in which the runtime tries the library types, with the name of an inexact match.
_STRATEGIES: dict[str, tuple[Callable[[SizeKey, SizeKey, float], _Rank | None], str]] = {
    "Equality": (_rank_equality, "exact"),
    "Range": (_rank_range, "range"),
    "GridBased": (_rank_grid, "grid"),
    "Euclidean": (_rank_euclidean, "nearest"),
}


class _FileResult(NamedTuple):
    library_key: object  # equal for the files whose tables the build joins
    library_order: _Rank
    candidates: list[tuple[_Rank, Match]]  # for the problem, and for a GridBased table also with its batch folded
    skipped_type: str = ""


def look_up_size(
    tree: SourceTree, size: str, conditions: Mapping[str, object], paths: Sequence[str], exclude: Sequence[str]
) -> LookupResult:
    problem = parse_size_pattern(size).exact_size
    if problem is None or len(problem) != 4 or min(problem) < 1:
        raise TunepatchError(f"'{size}' is not a problem size", hint="give four positive numbers: M,N,batch,K")
    solution_filter = SolutionFilter(conditions)

    def search_file(path: str, data: bytes) -> _FileResult | None:
        if not solution_filter.may_match(data):
            return None
        logic = parse_logic_file(data)
        is_selected = solution_filter.matches_file(logic) and (
            solution_filter.is_file_level or solution_filter.select_solutions(logic)
        )
        return _search_table(path, logic, problem) if is_selected else None

    files = logic_files.select_yaml_files(tree, paths, exclude)
    if not (results := list(filter(None, logic_files.map_logic_files(tree, paths, files, search_file)))):
        message = logic_files.format_unknown_key_error(tree, files, solution_filter.key_paths)
        raise NoMatchError(message or f"no logic file matches {solution_filter}; check where")
    libraries: dict[object, list[_FileResult]] = {}
    for result in sorted(results, key=lambda result: result.library_order):
        if result.candidates:
            libraries.setdefault(result.library_key, []).append(result)
    skipped_counts = Counter(result.skipped_type for result in results if result.skipped_type)
    notes = [
        f"{format_count(count, 'file')} not searched: {library_type} libraries do not select by these rules"
        for library_type, count in sorted(skipped_counts.items())
    ]
    return LookupResult([_choose_match(library) for library in libraries.values()], notes)


def _choose_match(library: list[_FileResult]) -> Match:
    def find_best(index: int) -> Match:
        return min((result.candidates[index] for result in library), key=lambda candidate: candidate[0])[1]

    match = find_best(0)
    return find_best(1) if len(library[0].candidates) > 1 and match.row.size[2] == 1 else match


def _fold_batch(problem: SizeKey) -> SizeKey:
    """The problem that a GridBased table is searched for again if the first search finds a row with batch 1."""
    m, n, batch, k = problem
    return (m * batch, n, 1, k) if m > n else (m, n * batch, 1, k)


def _search_table(path: str, logic: LogicFile, problem: SizeKey) -> _FileResult:
    library_type, table = logic.library_type, logic.size_table
    if library_type not in _STRATEGIES or (library_type == "GridBased" and logic.dialect is Dialect.CLASSIC):
        return _FileResult(None, (), [], library_type)
    if logic.is_size_table_missing or table.find_short_rows() or (table.row_count and table.key_length < 3):
        raise TunepatchError(
            "the size table is null or incomplete", line=logic.get_line("ExactLogic"), hint="run 'tunepatch lint'"
        )
    rank_row, match_type = _STRATEGIES[library_type]
    if table.key_length == 3:  # an unbatched problem type
        problems = [(*problem[:2], problem[3])] if problem[2] == 1 else []
    else:
        problems = [problem, _fold_batch(problem)] if library_type == "GridBased" and problem[2] != 1 else [problem]
    candidates = []
    for searched in problems:
        ranks = (rank_row(searched, table.get_size_key(row.size), row.numeric_speed) for row in table.iter_rows())
        if best := min(((rank, index) for index, rank in enumerate(ranks) if rank is not None), default=None):
            candidates.append((best[0], _make_match(path, logic, best[1], problems[0], match_type)))
    values = {key: value for key, value in logic.problem_type.own_values.items() if value}
    # A stepping, such as gfx1250v0, differs from its architecture only in the schedule name.
    schedule = str(logic.get_value("ScheduleName"))
    hardware = logic.hardware, schedule if re.fullmatch(r"gfx\w+v[0-9]+", schedule) else ""
    library_key = str(hardware), logic.perf_metric, library_type, compute_identity(values), str(logic.library_options)
    return _FileResult(library_key, _get_library_order(path, logic), candidates)


def _get_library_order(path: str, logic: LogicFile) -> _Rank:
    cu_count, problem_type, name = logic.hardware.get("CUCount"), logic.problem_type, os.path.basename(path)
    problem_name = name.partition("_Cij")[2] or name
    return (
        (logic.architecture in ("fallback", "gfx000"), len(logic.architecture), logic.architecture),
        -cu_count if isinstance(cu_count, int) else 0,
        tuple(str(problem_type.get_own_value((key,))) for key in ("IndexAssignmentsA", "IndexAssignmentsB")),
        (logic.perf_metric == "DeviceEfficiency", logic.perf_metric),
        (len(problem_name), problem_name),  # with lazy loading, the shorter library name is tried first
        list(_STRATEGIES).index(logic.library_type),
    )


def _make_match(path: str, logic: LogicFile, row_index: int, problem: SizeKey, match_type: str) -> Match:
    row, offset = logic.size_table.locate_row(row_index)
    if not logic.is_valid_index(row.solution_index):
        raise make_index_error(logic, row.solution_index, offset)
    line = get_line_number(logic.data, offset)
    match_type = "exact" if logic.size_table.get_size_key(row.size) == problem else match_type
    name = logic.solutions[row.solution_index].name
    return Match(path, line, logic.hardware, logic.library_type, logic.perf_metric, match_type, row, name)
