"""`paths` and `exclude` for two trees, where a pattern has to match in only one."""

import os
from collections.abc import Sequence

from tunepatch.comparison.profiles import TUNING_SUFFIXES, Side
from tunepatch.core.file_selection import get_exclude_notes, select_files
from tunepatch.errors import NoMatchError, TunepatchError


def select_paths(
    old: Side, new: Side, paths: Sequence[str], exclude: Sequence[str]
) -> tuple[set[str], set[str], list[str]]:
    """Return the selected paths of each side, and a note for each of `exclude` that matches on neither side."""
    patterns = [_make_relative(pattern, old, new) for pattern in paths or ["."]]
    exclude = [_make_relative(pattern, old, new) for pattern in exclude]
    old_patterns, new_patterns = ([pattern for pattern in patterns if _has_match(side, pattern)] for side in (old, new))
    for pattern in patterns:
        if pattern not in old_patterns + new_patterns:
            raise NoMatchError("no such file or directory on either side", pattern, hint="check --path")
    old_exclude, new_exclude = _filter_exclude(old, old_patterns, exclude), _filter_exclude(new, new_patterns, exclude)
    unmatched = [pattern for pattern in exclude if pattern not in old_exclude + new_exclude]

    def select_side(side: Side, side_patterns: list[str], side_exclude: list[str]) -> set[str]:
        # select_files rejects some patterns without a match, so it gets them only if the other side has none either.
        return set(
            select_files(side.tree, side_patterns, side_exclude + unmatched, TUNING_SUFFIXES) if side_patterns else ()
        )

    side, side_patterns = (new, new_patterns) if new_patterns else (old, old_patterns)
    notes = get_exclude_notes(side.tree, side_patterns, unmatched)
    return select_side(old, old_patterns, old_exclude), select_side(new, new_patterns, new_exclude), notes


def _filter_exclude(side: Side, paths: list[str], exclude: list[str]) -> list[str]:
    """Return the patterns that match something in `side`, which has no file if a revision lacks the directory."""
    if not paths and not _has_match(side, "."):
        return []
    return [pattern for pattern in exclude if not get_exclude_notes(side.tree, paths, [pattern])]


def _make_relative(pattern: str, old: Side, new: Side) -> str:
    """Return a pattern that names the same relative path in both trees."""
    if not os.path.isabs(pattern) and not _is_outside_root(os.path.normpath(pattern)):
        return pattern
    for side in (new, old):
        if not _is_outside_root(path := side.tree.resolve_path(pattern)):
            return path
    raise TunepatchError("is outside both trees", pattern, hint="give a path from the root of each tree")


def _is_outside_root(path: str) -> bool:
    return path.partition("/")[0] == ".."


def _has_match(side: Side, pattern: str) -> bool:
    try:
        select_files(side.tree, [pattern], suffixes=())
    except NoMatchError:
        return False
    return True
