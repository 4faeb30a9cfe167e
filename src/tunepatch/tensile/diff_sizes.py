"""Differences between two size tables, in terms of the solutions that the rows refer to."""

from collections.abc import Hashable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import starmap
from operator import eq
from typing import NamedTuple

from tunepatch.tensile.diff_rows import find_differing_keys, read_row_texts
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.size_table import SizeKey
from tunepatch.tensile.solution_matching import TILE_KEYS, SolutionMatching
from tunepatch.yaml_cst.scalars import resolve_scalar


class SizeStatus(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    REASSIGNED = "reassigned"
    SPEED_CHANGED = "speed_changed"


class SolutionLabel(NamedTuple):
    solution_index: int
    macro_tile: str  # such as 128x64; empty if the solution has none
    name: str
    is_valid: bool = True  # False for an index that is out of range


# The solution index and the speed of a row. A plain tuple, since two releases differ in many thousands.
Assignment = tuple[int, object]


class SizeChange(NamedTuple):
    """A size can have several rows. `old` is empty for an added size, and `new` for a removed one."""

    size: SizeKey
    status: SizeStatus
    old: tuple[Assignment, ...]
    new: tuple[Assignment, ...]


class SolutionKeys:
    """Gives a solution of the old file and one of the new file equal keys if they are identical or matched."""

    def __init__(self, old: LogicFile, new: LogicFile, matching: SolutionMatching) -> None:
        self.old, self.new = old, new
        self.new_indices = matching.identical | matching.modified
        # Whether each index refers to corresponding solutions in both files.
        self.is_same_list = old.solution_count == new.solution_count == sum(starmap(eq, self.new_indices.items()))
        self.added_indices = frozenset(matching.added)
        self._modified_old_indices = {new_index: old_index for old_index, new_index in matching.modified.items()}

    def get_old_key(self, index: object) -> Hashable:
        if isinstance(index, int) and self.old.is_valid_index(index):
            return self.old.solutions[index].identity
        return repr(index)

    def get_new_key(self, index: object) -> Hashable:
        if isinstance(index, int) and self.new.is_valid_index(index):
            if index in self._modified_old_indices:
                return self.get_old_key(self._modified_old_indices[index])
            return self.new.solutions[index].identity
        return repr(index)


def make_solution_label(logic: LogicFile, index: int) -> SolutionLabel:
    if not logic.is_valid_index(index):
        return SolutionLabel(index, "", "", is_valid=False)
    solution = logic.solutions[index]
    tile = [solution.get_effective_value((key,)) for key in TILE_KEYS]
    has_tile = all(isinstance(length, int) for length in tile)
    return SolutionLabel(index, f"{tile[0]}x{tile[1]}" if has_tile else "", solution.name)


def parse_size(text: bytes) -> SizeKey:
    return tuple(map(int, text.split(b","))) if text else ()


def get_plot_point(size: SizeKey, library_type: str) -> tuple[int, int]:
    """Return M and N. A Range row has two bounds for each, of which this takes the lower."""
    padded = (*size, 1, 1, 1)
    return padded[0], padded[2 if library_type == "Range" else 1]


def diff_sizes(keys: SolutionKeys) -> Iterator[SizeChange]:
    tables = keys.old.size_table, keys.new.size_table
    if not (key_texts := find_differing_keys(*tables, keys.new_indices)):
        return
    old_rows, new_rows = (read_row_texts(table, key_texts) for table in tables)
    for size, rows in old_rows.items():
        if size not in new_rows:
            yield SizeChange(parse_size(size), SizeStatus.REMOVED, _parse_rows(rows), ())
        elif status := _compare_assignments(old := _parse_rows(rows), new := _parse_rows(new_rows[size]), keys):
            yield SizeChange(parse_size(size), status, old, new)
    for size, rows in new_rows.items():
        if size not in old_rows:
            yield SizeChange(parse_size(size), SizeStatus.ADDED, (), _parse_rows(rows))


def list_sizes(logic: LogicFile, status: SizeStatus) -> Iterator[SizeChange]:
    """Yield every size of `logic` as added or removed."""
    for size, rows in read_row_texts(logic.size_table).items():
        old, new = ((), _parse_rows(rows)) if status is SizeStatus.ADDED else (_parse_rows(rows), ())
        yield SizeChange(parse_size(size), status, old, new)


def _parse_rows(rows: list[tuple[bytes, bytes]]) -> tuple[Assignment, ...]:
    return tuple(starmap(_parse_assignment, rows))


@lru_cache(maxsize=4096)  # so that equal assignments share one object
def _parse_assignment(index_text: bytes, speed_text: bytes) -> Assignment:
    return int(index_text), resolve_scalar(speed_text.decode())


def _compare_assignments(
    old: tuple[Assignment, ...], new: tuple[Assignment, ...], keys: SolutionKeys
) -> SizeStatus | None:
    # The matching decides most sizes, without the cost of identities.
    if any(index in keys.added_indices for index, _ in new):
        return SizeStatus.REASSIGNED
    if len(old) == len(new) == 1:
        (old_index, old_speed), (new_index, new_speed) = old + new
        if keys.new_indices.get(old_index) == new_index:
            return None if {old_speed} == {new_speed} else SizeStatus.SPEED_CHANGED
    old_rows = {(keys.get_old_key(index), speed) for index, speed in old}
    new_rows = {(keys.get_new_key(index), speed) for index, speed in new}
    if old_rows == new_rows:
        return None
    has_same_solutions = {key for key, _ in old_rows} == {key for key, _ in new_rows}
    return SizeStatus.SPEED_CHANGED if has_same_solutions else SizeStatus.REASSIGNED
