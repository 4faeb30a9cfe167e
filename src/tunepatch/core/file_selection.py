"""Selection of files by the `paths` and `exclude` parameters."""

import os
from collections.abc import Iterator, Sequence

from tunepatch.core import globs
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.content_detection import YAML_SUFFIXES
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import NoMatchError, TunepatchError


def select_files(
    tree: SourceTree, paths: Sequence[str], exclude: Sequence[str] = (), suffixes: tuple[str, ...] = ("",)
) -> list[str]:
    """Return the sorted paths of the files that match `paths` and `suffixes`, and do not match `exclude`.

    Recipes are omitted, and so are their inputs unless `paths` names them. So is a symbolic link to a file that is
    selected under another path.
    """
    candidates = {path for path in _expand_paths(tree, paths) if path.lower().endswith(suffixes)}
    excluded: set[str] = set()
    for argument in exclude:
        pattern = _resolve_pattern(tree, argument)
        excluded.update(matches := globs.filter_paths(pattern, candidates))
        if not matches and not tree.list_files(pattern) and globs.filter_paths(f"**/{pattern}", candidates):
            raise TunepatchError(f"exclude '{pattern}' matches nothing at the root; did you mean '**/{pattern}'?")
    if isinstance(tree, ChangeSet):
        excluded.update(_iter_input_files(tree, paths, candidates))
    # An edit must not change a recipe whatever its name. Searches save opening each other file twice.
    recipe_suffixes = ("",) if isinstance(tree, ChangeSet) else YAML_SUFFIXES
    selected = [
        path
        for path in sorted(candidates - excluded)
        if not (path.lower().endswith(recipe_suffixes) and tree.is_recipe(path))
    ]
    return _filter_duplicate_links(tree, selected)


def _iter_input_files(changes: ChangeSet, paths: Sequence[str], candidates: set[str]) -> Iterator[str]:
    """An input that contains every candidate is the source tree itself."""
    for input_path in changes.input_paths:
        files = [path for path in candidates if f"{path}/".startswith(f"{input_path}/")]
        is_named = any(f"{_resolve_pattern(changes, argument)}/".startswith(f"{input_path}/") for argument in paths)
        if not is_named and len(files) < len(candidates):
            yield from files


def get_exclude_notes(tree: SourceTree, paths: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """Return a message for each pattern in `exclude` that matches no file or directory of `tree`."""
    notes = []
    for argument in exclude:
        pattern = _resolve_pattern(tree, argument)
        # `paths` may name a directory that a listing of the root skips, such as debian.
        if not (
            tree.is_directory(pattern)
            or globs.filter_paths(pattern, _expand_paths(tree, paths))
            or _expand_pattern(tree, pattern)
        ):
            notes.append(f"exclude '{argument}' matches no file or directory")
    return notes


def reject_unmatched_exclude(notes: Sequence[str], operation: str, hint: str = "correct or remove the pattern") -> None:
    """Call this with the result of `get_exclude_notes` before an `operation` that deletes data."""
    if notes:
        raise TunepatchError(f"{notes[0]}, so {operation} could delete what it should protect", hint=hint)


def find_links(tree: SourceTree, paths: Sequence[str]) -> list[str]:
    """Return the sorted symbolic links to files that match `paths`."""
    return sorted(filter(tree.is_link, _expand_paths(tree, paths)))


def _expand_paths(tree: SourceTree, paths: Sequence[str]) -> set[str]:
    files: set[str] = set()
    for argument in paths or ["."]:
        pattern = _resolve_pattern(tree, argument)
        if not (matches := _expand_pattern(tree, pattern)) and not tree.is_directory(pattern):
            message = f"no such file or directory in {tree.describe_paths([])}"
            raise NoMatchError(message, argument, hint="check the path and -C")
        files.update(matches)
    return files


def _resolve_pattern(tree: SourceTree, argument: str) -> str:
    """Like `tree.resolve_path`, except that a symbolic link to a file keeps its own name."""
    resolved_path = tree.resolve_path(argument)
    directory, name = os.path.split(argument)
    link = os.path.normpath(os.path.join(tree.resolve_path(directory), name))
    return link if link != resolved_path and tree.is_link(link) and tree.is_file(link) else resolved_path


def _expand_pattern(tree: SourceTree, pattern: str) -> list[str]:
    if (files := tree.list_files(pattern)) or not globs.is_glob(pattern):
        return files
    return globs.filter_paths(pattern, tree.list_files(globs.get_literal_prefix(pattern)))


def _filter_duplicate_links(tree: SourceTree, paths: list[str]) -> list[str]:
    if not (links := list(filter(tree.is_link, paths))):
        return paths
    path_by_target = {path: path for path in set(paths).difference(links)}
    for link in links:
        path_by_target.setdefault(tree.resolve_path(link), link)
    return sorted(path_by_target.values())
