"""Comparing the tuning files of two trees. A worker holds one pair of files, and returns only the differences."""

import math
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from tunepatch.clblast.diff import diff_headers
from tunepatch.clblast.model import Header
from tunepatch.comparison.profiles import (
    Profile,
    Side,
    Target,
    TuningFile,
    make_profile,
    parse_tuning_file,
    read_targets,
)
from tunepatch.comparison.renames import find_renames, predict_renames
from tunepatch.comparison.result import Comparison, FileDiff
from tunepatch.comparison.selection import select_paths
from tunepatch.core.git_tree import find_unchanged_paths, iter_submodule_notes
from tunepatch.core.tree_scan import map_paths
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile.diff import diff_logic, list_contents
from tunepatch.tensile.diff_sizes import SizeStatus
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.model.logic_file import LogicFile

_MAX_CONTENT_COUNT = 40  # sizes and solutions of an added or removed file
_PathPair = tuple[str | None, str | None]  # the old and the new path
_PairResult = FileDiff | TunepatchError | str | None  # the path if the bytes are the same; None for other data


class Options(NamedTuple):
    paths: Sequence[str] = ()
    exclude: Sequence[str] = ()
    where: Mapping[str, object] = MappingProxyType({})
    is_verbose: bool = False  # list the sizes and solutions of an added or removed file, however many
    with_points: bool = False  # collect the unchanged sizes of each changed table, for plots
    with_metadata: bool = False  # collect the changes to stored names and the like
    # Solutions are labelled, and the contents of an added or removed file listed, only up to this number in one file.
    max_listed_count: float = math.inf


def compare_trees(old: Side, new: Side, options: Options) -> Comparison:
    old_paths, new_paths, notes = select_paths(old, new, options.paths, options.exclude)
    unchanged_paths = find_unchanged_paths(old.tree, new.tree) & old_paths & new_paths
    notes += iter_submodule_notes(old.tree, new.tree)
    comparer = FileComparer(old, new, options)
    files, identical_paths = comparer.compare_paths(old_paths - unchanged_paths, new_paths - unchanged_paths)
    identical_paths = sorted({*identical_paths, *unchanged_paths})
    if not any(file.is_selected for file in files) and not any(map(comparer.is_selected, identical_paths)):
        raise comparer.make_no_match_error()
    comparison = make_comparison(files, new, identical_paths)
    comparison.notes, comparison.is_partial = notes, bool(options.paths or options.exclude)
    return comparison


def compare_files(old: Side, new: Side, old_path: str | None, new_path: str | None, options: Options) -> Comparison:
    comparer = FileComparer(old, new, options)
    file = comparer.compare_pair(old_path, new_path)
    if file is None or not file.is_selected:
        raise comparer.make_no_match_error()
    file.is_renamed = False  # the two names are the user's choice, or git's temporary files
    # One added or removed file says nothing about the hardware of its tree.
    return make_comparison([file], new, []) if old_path and new_path else Comparison([file], [], [])


def make_comparison(files: list[FileDiff], side: Side, identical_paths: Sequence[str]) -> Comparison:
    """The files at `identical_paths` in `side` are read only to confirm that hardware was added or removed."""
    selected_files = [file for file in files if file.is_selected]
    old_targets, new_targets = (
        _collect_targets(file.old for file in files),
        _collect_targets(file.new for file in files),
    )
    added = _collect_targets(file.new for file in selected_files) - old_targets
    removed = _collect_targets(file.old for file in selected_files) - new_targets

    def read_file_targets(path: str) -> frozenset[Target]:
        with side.locate_errors(path):
            return read_targets(path, side.tree.read_bytes(path))

    if added or removed:
        retained = frozenset[Target]().union(*map_paths(side.tree, read_file_targets, identical_paths))
        added, removed = added - retained, removed - retained
    return Comparison(sorted(selected_files, key=lambda file: file.path), sorted(added), sorted(removed))


def _collect_targets(profiles: Iterable[Profile | None]) -> set[Target]:
    return {target for profile in profiles if profile for target in profile.targets}


class FileComparer:
    """If `errors` is given, it receives the error of each path that cannot be parsed, which is otherwise raised."""

    def __init__(self, old: Side, new: Side, options: Options, errors: dict[str, TunepatchError] | None = None) -> None:
        self.old, self.new, self.options, self.errors = old, new, options, errors
        self.filter = SolutionFilter(options.where) if options.where else None

    def compare_paths(self, old_paths: set[str], new_paths: set[str]) -> tuple[list[FileDiff], list[str]]:
        """Return the differences of the tuning files, and the paths whose bytes are the same on both sides."""
        removed, added = old_paths - new_paths, new_paths - old_paths
        # An error of a predicted pair could not be assigned to one of its paths.
        predictions = predict_renames(self.old, self.new, removed, added) if self.errors is None else {}
        results = self._compare_pairs(_list_pairs(old_paths, new_paths, predictions))
        files = [result for result in results.values() if isinstance(result, FileDiff)]
        renames = find_renames(
            {file.old_path: file.old for file in files if file.old and file.old_path in removed},
            {file.new_path: file.new for file in files if file.new and file.new_path in added},
        )
        pairs = _list_pairs(old_paths, new_paths, renames)
        results |= self._compare_pairs([pair for pair in pairs if pair not in results])
        files, identical_paths = [], []
        for old_path, new_path in pairs:
            if isinstance(result := results[old_path, new_path], FileDiff):
                files.append(result)
            elif isinstance(result, str):
                identical_paths.append(result)
            elif result and self.errors is not None:
                self.errors[new_path or old_path or ""] = result
        return files, identical_paths

    def _compare_pairs(self, pairs: list[_PathPair]) -> dict[_PathPair, _PairResult]:
        pairs_by_path = {pair[1] or pair[0] or "": pair for pair in pairs}

        def compare_path(path: str) -> _PairResult:
            old_path, new_path = pairs_by_path[path]
            old_data, new_data = _read_side(self.old, old_path), _read_side(self.new, new_path)
            if old_path == new_path and old_data == new_data:
                return path
            try:
                return self._compare_contents(old_path, old_data, new_path, new_data)
            except TunepatchError as error:
                if self.errors is None:
                    raise
                return error

        return dict(zip(pairs, map_paths(self.new.tree, compare_path, list(pairs_by_path)), strict=True))

    def compare_pair(self, old_path: str | None, new_path: str | None) -> FileDiff | None:
        """Return None if neither file is tuning data."""
        return self._compare_contents(
            old_path, _read_side(self.old, old_path), new_path, _read_side(self.new, new_path)
        )

    def _compare_contents(
        self, old_path: str | None, old_data: bytes, new_path: str | None, new_data: bytes
    ) -> FileDiff | None:
        old_file, new_file = _parse_side(self.old, old_path, old_data), _parse_side(self.new, new_path, new_data)
        if old_file is None and new_file is None:
            return None
        if old_path and new_path and type(old_file) is not type(new_file):
            side, path = (self.new, new_path) if old_file else (self.old, old_path)
            is_logic = isinstance(old_file or new_file, LogicFile)
            cause = f"not {'Tensile logic' if is_logic else 'a CLBlast database header'}, unlike the other side"
            with side.locate_errors(path):
                raise TunepatchError(cause, line=1, hint="restore it, or exclude it")
        file = FileDiff(
            old_path,
            new_path,
            _make_profile(self.old, old_path, old_file, new_path),
            _make_profile(self.new, new_path, new_file, old_path),
            is_renamed=bool(old_path and new_path) and old_path != new_path,
            is_selected=self._has_selected_solution(old_file) or self._has_selected_solution(new_file),
        )
        if not file.is_selected:
            return file
        select_solutions = self._select_indices if self.filter and not self.filter.is_file_level else None
        if isinstance(old_file, LogicFile) and isinstance(new_file, LogicFile):
            file.logic = diff_logic(
                old_file,
                new_file,
                select_solutions,
                with_points=self.options.with_points,
                with_metadata=self.options.with_metadata,
            )
            file.logic.add_labels(old_file, new_file, self.options.max_listed_count)
        elif not isinstance(old_file, LogicFile) and not isinstance(new_file, LogicFile):
            file.database = diff_headers(old_file, new_file)
        elif isinstance(logic := old_file or new_file, LogicFile) and (
            self._should_list_contents(file) or select_solutions
        ):
            status = SizeStatus.REMOVED if old_file else SizeStatus.ADDED
            file.logic = list_contents(logic, status, select_solutions)
            file.logic.add_labels(logic, logic, self.options.max_listed_count)
        return file

    def _should_list_contents(self, file: FileDiff) -> bool:
        max_count = min(_MAX_CONTENT_COUNT, self.options.max_listed_count)
        return self.options.is_verbose or file.profile.size_count + file.profile.solution_count <= max_count

    def _select_indices(self, logic: LogicFile) -> set[int]:
        return {solution.index for solution in self.filter.select_solutions(logic)} if self.filter else set()

    def _has_selected_solution(self, file: TuningFile | None) -> bool:
        if self.filter is None or file is None:
            return file is not None
        if isinstance(file, Header):
            return False
        return self.filter.matches_file(file) if self.filter.is_file_level else bool(self._select_indices(file))

    def is_selected(self, path: str) -> bool:
        return self._has_selected_solution(_parse_side(self.new, path, _read_side(self.new, path)))

    def make_no_match_error(self) -> NoMatchError:
        sides = f"'{self.old.tree.root}' or '{self.new.tree.root}'"
        if self.filter:
            return NoMatchError(f"no solution in {sides} matches {self.filter}", hint="check --where")
        return NoMatchError(f"no Tensile logic or CLBlast database in {sides}", hint="check the arguments")


def _list_pairs(old_paths: set[str], new_paths: set[str], renames: Mapping[str, str]) -> list[_PathPair]:
    """Sorted by the new path, or by the old path of a removed file."""
    rename_sources = {new_path: old_path for old_path, new_path in renames.items()}
    return [
        (path if path in old_paths else rename_sources.get(path), path if path in new_paths else None)
        for path in sorted((old_paths - renames.keys()) | new_paths)
    ]


def _read_side(side: Side, path: str | None) -> bytes:
    if path is None:
        return b""
    with side.locate_errors(path):
        return side.tree.read_bytes(path)


def _parse_side(side: Side, path: str | None, data: bytes) -> TuningFile | None:
    if path is None:
        return None
    with side.locate_errors(path):
        return parse_tuning_file(path, data)


def _make_profile(side: Side, path: str | None, file: TuningFile | None, other_path: str | None) -> Profile | None:
    if path is None or file is None:
        return None
    with side.locate_errors(path):
        return make_profile(file, is_paired=other_path is not None, may_be_renamed=other_path != path)
