"""The work of dh_tunepatch: recipes are run in place during a build, and undone by the clean target."""

import hashlib
import json
import re
from itertools import count
from typing import Any, NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree, SourceTree
from tunepatch.editing.plan import Plan
from tunepatch.errors import TunepatchError
from tunepatch.patches.dep3 import Header
from tunepatch.patches.provenance import PatchProvenance
from tunepatch.patches.series import QUILT_DIRECTORY, Series, read_pushed_names

RECIPE_DIRECTORY = "debian/tunepatch"
# For originals that cannot be restored. dh_clean deletes debian/.debhelper, *.orig, *.bak and *~.
PRESERVED_DIRECTORY = "debian/tunepatch-originals"
# debhelper's own store cannot restore a deleted directory or remove a new file.
_STATE_DIRECTORY = "debian/.debhelper/tunepatch"
_BACKUP_DIRECTORY = f"{_STATE_DIRECTORY}/original"
_MANIFEST_PATH = f"{_STATE_DIRECTORY}/written.json"  # path: digest of the written content, or null if deleted
# Release 0.1.0 wrote neither of these.
_CREATED_PATH = f"{_STATE_DIRECTORY}/created.json"  # path: whether the recipes created the file
_UNPATCHED_PATH = f"{_STATE_DIRECTORY}/unpatched.json"  # path: {applied patch: digest of the file before it}


class RestorePlan(NamedTuple):
    changes: ChangeSet
    restored_paths: list[str]
    modified_paths: list[str]  # changed since the recipes ran, and therefore not restored
    preserved_paths: list[str]  # the originals that are moved to PRESERVED_DIRECTORY


class ApplyPlan(NamedTuple):
    changes: ChangeSet  # including the backups, and the reversal of an earlier run
    recipe_paths: list[str]
    plan: Plan
    restore_plan: RestorePlan


def plan_apply(source_tree: DirectoryTree) -> ApplyPlan:
    """Plan the package's recipes in the order of their names, on the tree without the changes of an earlier run."""
    series, restore_plan = Series(source_tree), plan_restore(source_tree)
    is_repeated = bool(restore_plan.changes.paths)
    base = restore_plan.changes if is_repeated else source_tree
    recipe_paths, plan = _list_build_recipes(series), Plan(base)
    for path in recipe_paths:
        plan.apply_recipe(PatchProvenance(path, [], False).load_recipe(source_tree))

    changes = restore_plan.changes.create_snapshot()
    for path in filter(base.is_file, plan.paths):
        changes.stage_copy(path, f"{_BACKUP_DIRECTORY}/{path}")
    if not is_repeated:
        changes.contents |= plan.changes.contents
    else:  # the plan's splices refer to the restored files, which are not on disk
        for path in plan.paths:
            if plan.changes.is_file(path):
                changes.stage_write(path, plan.changes.read_bytes(path))
            else:
                changes.stage_deletion(path)
    if plan.paths:
        for state_path, state in (
            (_MANIFEST_PATH, {path: _compute_digest(changes, path) for path in plan.paths}),
            (_CREATED_PATH, {path: not base.is_file(path) for path in plan.paths}),
            (_UNPATCHED_PATH, {path: _compute_unpatched_digests(series, path) for path in plan.paths}),
        ):
            changes.stage_write(state_path, json.dumps(state).encode())
    return ApplyPlan(changes, recipe_paths, plan, restore_plan)


def _list_build_recipes(series: Series) -> list[str]:
    """Return the recipes, except those of the patches in the series, commented out or not."""
    tree, patches = series.source_tree, series.patches + series.list_disabled_patches()
    provenances = filter(None, (PatchProvenance.parse_header(Header(tree.read_bytes(patch.path))) for patch in patches))
    patch_recipes = {tree.resolve_path(provenance.recipe) for provenance in provenances if provenance.recipe}
    return sorted(
        path
        for path in tree.list_files(RECIPE_DIRECTORY)
        if re.fullmatch(rf"{RECIPE_DIRECTORY}/[^./][^/]*\.ya?ml", path) and path not in patch_recipes
    )


def plan_restore(source_tree: DirectoryTree) -> RestorePlan:
    """Plan the reversal of `plan_apply`. A backup is deleted only if its content remains available."""
    changes, restored_paths, modified_paths = ChangeSet(source_tree), [], []
    if not (state_paths := source_tree.list_files(_STATE_DIRECTORY)):
        return RestorePlan(changes, [], [], [])
    written_digests, created_flags, unpatched_digests = (
        _read_state_file(source_tree, path) for path in (_MANIFEST_PATH, _CREATED_PATH, _UNPATCHED_PATH)
    )
    pushed_names = read_pushed_names(source_tree)
    prefix = f"{_BACKUP_DIRECTORY}/"
    unrestored_paths = {path.removeprefix(prefix) for path in state_paths if path.startswith(prefix)}
    for path, written_digest in written_digests.items():
        source_tree.validate_path_in_root(path)
        current_digest, has_backup = _compute_digest(source_tree, path), source_tree.is_file(prefix + path)
        popped_digests = [
            digest for name, digest in unpatched_digests.get(path, {}).items() if name not in pushed_names
        ]
        if current_digest in popped_digests:
            pass  # a patch has been unapplied, and applying it again reproduces the backup
        elif current_digest == written_digest:
            if has_backup:
                changes.stage_copy(prefix + path, path)
            elif not created_flags.get(path, True):
                raise TunepatchError("this backup is missing", prefix + path, hint="unpack the sources again")
            elif current_digest:
                changes.stage_deletion(path)
            restored_paths.append(path)
        elif current_digest != _compute_digest(source_tree, prefix + path):
            modified_paths.append(path)
            if has_backup:
                unrestored_paths.add(path)
            continue
        unrestored_paths.discard(path)
    preserved_paths = [_stage_unrestored_backup(changes, path) for path in sorted(unrestored_paths)]
    for path in state_paths:
        changes.stage_deletion(path)
    return RestorePlan(changes, restored_paths, modified_paths, preserved_paths)


def _stage_unrestored_backup(changes: ChangeSet, path: str) -> str:
    """Copy the backup of `path` to a name in PRESERVED_DIRECTORY that holds no other content, and return that name."""
    backup_path, target = f"{_BACKUP_DIRECTORY}/{path}", f"{PRESERVED_DIRECTORY}/{path}"
    suffixes = count(1)
    while changes.is_file(target) and changes.read_bytes(target) != changes.read_bytes(backup_path):
        target = f"{PRESERVED_DIRECTORY}/{path}.{next(suffixes)}"
    changes.stage_copy(backup_path, target)
    return target


def _read_state_file(source_tree: DirectoryTree, path: str) -> dict[str, Any]:
    try:
        state = dict(json.loads(source_tree.read_bytes(path))) if source_tree.is_file(path) else {}
        return {key: dict(value) for key, value in state.items()} if path == _UNPATCHED_PATH else state
    except (ValueError, TypeError) as error:
        raise TunepatchError("is damaged", path, hint="unpack the sources again") from error


def _compute_unpatched_digests(series: Series, path: str) -> dict[str, str | None]:
    """Return the digest of quilt's backup of `path`, by patch. It is None if that patch created the file."""
    tree = series.source_tree
    return {
        name: _compute_digest(tree, backup_path) if tree.read_bytes(backup_path) else None
        for name in series.pushed_names
        if tree.is_file(backup_path := f"{QUILT_DIRECTORY}/{name}/{path}")
    }


def _compute_digest(tree: SourceTree, path: str) -> str | None:
    return hashlib.sha256(tree.read_bytes(path)).hexdigest() if tree.is_file(path) else None
