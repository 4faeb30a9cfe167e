"""Glob patterns for `paths` and `exclude`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern


def get_literal_prefix(pattern: str) -> str:
    """Return the directory above the first wildcard."""
    return re.split(r"[*?[]", pattern)[0].rpartition("/")[0] or "."


def filter_paths(pattern: str, paths: Iterable[str]) -> list[str]:
    """Return the `paths` for which `matches_path` is true."""
    # A substring test rejects most paths at a fraction of the cost.
    literal = "" if pattern == "." else max(re.split(r"[*?/]", pattern.partition("[")[0]), key=len)
    return [path for path in paths if literal in path and matches_path(pattern, path)]


def matches_path(pattern: str, path: str) -> bool:
    """Return whether `pattern` matches `path` or an ancestor of it. `**` matches any number of directories."""
    if pattern == "." or f"{path}/".startswith(f"{pattern}/"):
        return True
    if not is_glob(pattern):
        return False
    names = path.split("/")
    depths = {0}  # the numbers of leading names that the components so far can match
    for component in pattern.split("/"):
        if component == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            depths = {depth + 1 for depth in depths if depth < len(names) and fnmatchcase(names[depth], component)}
        if not depths:
            return False
    return True
