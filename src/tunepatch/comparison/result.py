"""The result of a comparison, from which every output format is made."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from tunepatch.clblast.diff import HeaderDiff
from tunepatch.comparison.profiles import Profile, Target
from tunepatch.tensile.diff import LogicDiff

SUMMARY_KEYS = (
    *("files_added", "files_removed", "files_renamed", "files_modified", "files_equivalent"),
    *("sizes_added", "sizes_removed", "sizes_reassigned", "sizes_speed_changed"),
    *("solutions_added", "solutions_removed", "solutions_modified"),
    *("rows_added", "rows_removed", "rows_modified"),
)


class FileStatus(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    MODIFIED = "modified"
    EQUIVALENT = "equivalent"


@dataclass
class FileDiff:
    """The old fields are None for an added file, and the new fields for a removed one."""

    old_path: str | None
    new_path: str | None
    old: Profile | None
    new: Profile | None
    is_renamed: bool = False
    is_selected: bool = True  # False if `where` matches nothing in it
    logic: LogicDiff | None = None  # None for an added or removed logic file whose contents are not listed
    database: HeaderDiff | None = None  # for a CLBlast header

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def profile(self) -> Profile:
        return self.new or self.old or Profile(frozenset(), None)

    @cached_property
    def status(self) -> FileStatus:
        if self.old is None or self.new is None:
            return FileStatus.REMOVED if self.old else FileStatus.ADDED
        is_modified = (self.logic and not self.logic.is_equivalent) or (self.database and not self.database.is_empty)
        return FileStatus.MODIFIED if is_modified else FileStatus.EQUIVALENT

    @cached_property
    def change_counts(self) -> dict[str, int]:
        """The file's share of some of SUMMARY_KEYS. That of the others is 0."""
        counts = {f"files_{self.status}": 1, "files_renamed": int(self.is_renamed)}
        if self.database:
            counts["rows_added"] = len(self.database.rows_added)
            counts["rows_removed"] = len(self.database.rows_removed)
            counts["rows_modified"] = len(self.database.rows_modified)
        elif self.logic:
            for status, count in Counter(change.status for change in self.logic.size_changes).items():
                counts[f"sizes_{status}"] = count
            counts["solutions_added"] = len(self.logic.added_solutions)
            counts["solutions_removed"] = len(self.logic.removed_solutions)
            counts["solutions_modified"] = len(self.logic.modified_solutions)
        else:
            counts[f"sizes_{self.status}"] = self.profile.size_count
            counts[f"solutions_{self.status}"] = self.profile.solution_count
        return counts


@dataclass
class Comparison:
    """`files` omits the files whose path and bytes are the same on both sides."""

    files: list[FileDiff]
    added_targets: list[Target]
    removed_targets: list[Target]
    is_partial: bool = False  # whether files outside the selection may have the added or removed hardware
    notes: Sequence[str] = ()

    @property
    def is_equivalent(self) -> bool:
        return all(file.status is FileStatus.EQUIVALENT for file in self.files)

    @property
    def summary(self) -> dict[str, int]:
        return sum_counts(self.files)


def sum_counts(files: Iterable[FileDiff]) -> dict[str, int]:
    totals = dict.fromkeys(SUMMARY_KEYS, 0)
    for file in files:
        for key, count in file.change_counts.items():
            totals[key] += count
    return totals
