"""Detection of patches that are applied without a record in .pc."""

from collections.abc import Sequence
from typing import Protocol

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import TunepatchError
from tunepatch.patches.apply import apply_patch, matches_without_offset
from tunepatch.patches.dep3 import Header
from tunepatch.patches.environment import is_patch_queue_branch, matches_git_revision
from tunepatch.patches.parser import parse_patch, reverse_patch


class PatchReference(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def strip(self) -> int: ...


def unapply_series(
    source_tree: SourceTree, patches: Sequence[PatchReference], series_path: str
) -> tuple[int, SourceTree]:
    """Return how many leading `patches` are applied to `source_tree`, and the tree without them."""
    if not patches:
        return 0, source_tree
    is_queue_branch = is_patch_queue_branch(source_tree.root)
    try:
        files = parse_patch(source_tree.read_bytes(patches[0].path), patches[0].strip)
        apply_patch(ChangeSet(source_tree), files)
    except TunepatchError:
        is_applicable = False
    else:
        # Logic repeats itself, so an applied patch may apply again at an offset, to another solution.
        is_applicable = True
        if not is_queue_branch and matches_without_offset(ChangeSet(source_tree), files):
            return 0, source_tree
    for patch_count in range(len(patches), 0, -1):
        if not (tree := unapply_patches(source_tree, patches[:patch_count])):
            continue
        # dpkg-source also takes a whole series as applied if its first patch fails. Only git can
        # distinguish a single patch, or part of a series, from patches that upstream has merged.
        is_whole_series = patch_count == len(patches) > 1 and (
            not is_applicable or unapply_patches(source_tree, patches, allow_offset=False)
        )
        subject = Header(source_tree.read_bytes(patches[0].path)).to_patch_info().subject or ""
        if is_queue_branch or is_whole_series or matches_git_revision(source_tree.root, tree, subject):
            return patch_count, tree
    if is_queue_branch:
        hint = "run 'gbp pq export', and repeat this command on the packaging branch"
        raise TunepatchError("does not match the commits of this patch-queue branch", series_path, hint=hint)
    return 0, source_tree


def unapply_patches(base: SourceTree, patches: Sequence[PatchReference], allow_offset: bool = True) -> ChangeSet | None:
    """Return `base` with `patches` unapplied in memory, or None if one of them is not applied."""
    tree = base.create_snapshot() if isinstance(base, ChangeSet) else ChangeSet(base)
    try:
        for patch in reversed(patches):
            files = parse_patch(base.read_bytes(patch.path), patch.strip)
            reversed_files = reverse_patch(files)
            # If the patch itself matches exactly, its reverse could only match another solution.
            if not matches_without_offset(tree, reversed_files) and (
                not allow_offset or matches_without_offset(tree, files)
            ):
                return None
            apply_patch(tree, reversed_files)
    except TunepatchError:
        return None
    return tree
