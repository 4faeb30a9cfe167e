"""The trees before and after patches, built in memory from sources in which some of them may already be applied."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tunepatch.core.change_set import ChangeSet, Content
from tunepatch.core.source_tree import MemoryTree, SourceTree
from tunepatch.core.text import skip_lines
from tunepatch.core.tree_scan import map_paths
from tunepatch.errors import TunepatchError
from tunepatch.patches.apply import apply_patch, get_patched_path
from tunepatch.patches.parser import FilePatch, reverse_patch
from tunepatch.review.result import Section

_Contents = dict[str, Content | None]


class PatchedTrees(NamedTuple):
    old: ChangeSet
    new: ChangeSet
    applied_groups: list[list[Section]]  # the sections of one file, also across renames
    unapplied_groups: list[list[Section]]
    has_sources: bool

    def is_unchanged(self, path: str) -> bool:
        old_data, new_data = (tree.read_bytes(path) if tree.is_file(path) else None for tree in (self.old, self.new))
        return old_data == new_data


def list_paths(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(path for _, file in sections for path in (file.old_path, file.new_path) if path))


def build_patched_trees(tree: SourceTree, sections: Sequence[Section]) -> PatchedTrees:
    """Each file is handled on its own, so one that is missing or different does not affect the others."""
    has_sources = any(_has_file_or_directory(tree, path) for path in list_paths(sections))
    base = tree if has_sources else MemoryTree({})
    trees = PatchedTrees(ChangeSet(base), ChangeSet(base), [], [], has_sources)
    groups = _group_sections(sections)
    results = map_paths(base, lambda path: _apply_group(base, [file for _, file in groups[path]]), list(groups))
    for group, contents in zip(groups.values(), results, strict=True):
        if contents:
            trees.old.contents.update(contents[0])
            trees.new.contents.update(contents[1])
        (trees.applied_groups if contents else trees.unapplied_groups).append(group)
    return trees


def _has_file_or_directory(tree: SourceTree, path: str) -> bool:
    """A patch can create directories, so an ancestor counts too, unless it is a top-level one such as src."""
    if "\0" in path:
        return False
    directory = os.path.dirname(path)
    ancestors = (os.path.dirname(directory), os.path.dirname(os.path.dirname(directory)))
    directories = [directory, *(ancestor for ancestor in ancestors if "/" in ancestor)]
    return tree.is_file(path) or any(map(tree.is_directory, filter(None, directories)))


def _group_sections(sections: Sequence[Section]) -> dict[str, list[Section]]:
    """Group the sections that share a path, directly or through a rename or copy, keeping their order."""
    parents: dict[str, str] = {}

    def find_root(path: str) -> str:
        while parents.setdefault(path, path) != path:
            path = parents[path]
        return path

    for _, file in sections:
        parents[find_root(file.path)] = find_root(file.old_path or file.path)
    groups: dict[str, list[Section]] = {}
    for section in sections:
        groups.setdefault(find_root(section.file.path), []).append(section)
    return groups


def _apply_group(tree: SourceTree, files: list[FilePatch]) -> tuple[_Contents, _Contents] | None:
    """Return the changes that turn `tree` into the old and the new state, or None if `files` do not fit."""
    fallback = None
    for applied_count in (0, *range(len(files), 0, -1)):
        old, new = ChangeSet(tree), ChangeSet(tree)
        try:
            is_exact = _apply_files(old, reverse_patch(files[:applied_count]))
            is_exact &= _apply_files(new, files[applied_count:])
        except TunepatchError:
            continue
        for file in files:  # a copy applies again over its own result
            if file.git_operation == "copy" and old.is_file(file.path):
                old.stage_deletion(file.path)
        if is_exact:
            return old.contents, new.contents
        # Solutions resemble each other, so a hunk that is already applied can fit a second time at an offset.
        fallback = fallback or (old.contents, new.contents)
    return fallback


def _apply_files(changes: ChangeSet, files: list[FilePatch]) -> bool:
    """Return whether every hunk was at the line that it names."""
    is_exact = True
    for file in files:
        changes.validate_path_in_root(file.old_path or file.path)
        path = file.old_path if file.git_operation and file.old_path else get_patched_path(changes, file)
        if changes.is_file(path):
            is_exact = is_exact and _is_exact_fit(changes.read_bytes(path), file)
        elif file.old_path:  # a rename that is already applied
            is_exact = False
        apply_patch(changes, [file])
    return is_exact


def _is_exact_fit(data: bytes, file: FilePatch) -> bool:
    offset = line_count = 0
    for hunk in file.hunks:
        offset, line_count = skip_lines(data, offset, hunk.old_line - line_count), hunk.old_line
        if not data.startswith(hunk.get_side_text("-"), offset):
            return False
    return True
