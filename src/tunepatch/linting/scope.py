"""Which files a run checks: all that are selected, or those that a commit or a revision's changes affect."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from tunepatch.core.file_selection import select_files
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import TunepatchError
from tunepatch.linting.checker import Checker
from tunepatch.linting.rule import TreeRule
from tunepatch.linting.scan import summarize_files
from tunepatch.linting.settings import Settings


class Changes(NamedTuple):
    paths: Collection[str]  # added, modified and deleted files of any kind
    old_tree: SourceTree | None = None
    rename_sources: Mapping[str, str] = MappingProxyType({})  # the old path by the new one, where the caller knows it


class FileGroup(NamedTuple):
    """The selected files of one family."""

    checker: Checker[Any]
    paths: list[str]  # to check
    unchanged_paths: list[str]  # the others
    related_paths: dict[str, list[str]]  # by rule name: the unchanged files that the rule compares with `paths`


def find_changes(tree: SourceTree, settings: Settings) -> Changes | None:
    """Return None if every selected file is to be checked."""
    old_tree, changed_paths = None, None
    if settings.since is not None:
        from tunepatch.core.change_set import ChangeSet
        from tunepatch.core.git_tree import GitTree, find_unchanged_paths

        old_tree = GitTree(tree.root, settings.since)
        tops = {".", *(tree.resolve_path(path) for path in settings.paths)}
        for top in sorted(tops):
            if os.path.isabs(top) or top.partition("/")[0] == "..":
                message = "--since cannot compare a path outside the root"
                raise TunepatchError(message, top, hint="name a directory that contains it with -C")
        all_paths = {path for top in tops for side in (old_tree, tree) for path in side.list_files(top)}
        base_tree, pending_paths = tree, set[str]()
        while isinstance(base_tree, ChangeSet):
            pending_paths.update(base_tree.paths)
            base_tree = base_tree.base
        changed_paths = (all_paths - find_unchanged_paths(old_tree, base_tree)) | pending_paths
    if settings.changed_paths is not None:
        deleted_paths = {path for path in changed_paths or () if not tree.is_file(path)}
        changed_paths = deleted_paths.union(
            select_files(tree, settings.changed_paths) if settings.changed_paths else ()
        )
    if changed_paths is not None and settings.write_baseline is not None:
        raise TunepatchError("--write-baseline records all findings", hint="omit --since and --changed")
    return None if changed_paths is None else Changes(changed_paths, old_tree)


def make_file_group(checker: Checker[Any], paths: list[str], changes: Changes | None) -> FileGroup:
    if changes is None:
        return FileGroup(checker, paths, [], {})
    affected_paths = set(changes.paths).union(
        *(rule.find_dependent_paths(changes.paths, paths) for rule in checker.rules)
    )
    checked_paths = [path for path in paths if path in affected_paths]
    unchanged_paths = [path for path in paths if path not in affected_paths]
    related_paths = {
        rule.name: list(rule.find_related_paths(summarize_files(checker, rule, checked_paths), unchanged_paths))
        for rule in checker.rules
        if isinstance(rule, TreeRule)
    }
    return FileGroup(checker, checked_paths, unchanged_paths, related_paths)


def list_deleted_paths(group: FileGroup, changes: Changes) -> list[str]:
    checker = group.checker
    candidates = (path for path in changes.paths if path.lower().endswith(checker.suffixes))
    return sorted(path for path in candidates if not checker.tree.is_file(path))


def find_old_paths(
    old_tree: SourceTree,
    tree: SourceTree,
    paths: list[str],
    deleted_paths: list[str],
    rename_sources: Mapping[str, str],
) -> dict[str, str]:
    """Map each of `paths` that existed in `old_tree` to its old path.

    A moved file is in `rename_sources`, or keeps its name or its content.
    """
    old_paths = {
        path: rename_sources.get(path, path) for path in paths if path in rename_sources or old_tree.is_file(path)
    }
    added_paths = [path for path in paths if path not in old_paths]
    if not added_paths or not deleted_paths:
        return old_paths
    by_content = {hash(old_tree.read_bytes(path)): path for path in deleted_paths}
    by_name = {os.path.basename(path): path for path in deleted_paths}
    name_counts = Counter(map(os.path.basename, deleted_paths))
    for path in added_paths:
        name = os.path.basename(path)
        if old_path := by_content.get(hash(tree.read_bytes(path))):
            old_paths[path] = old_path
        elif name_counts[name] == 1:
            old_paths[path] = by_name[name]
    return old_paths
