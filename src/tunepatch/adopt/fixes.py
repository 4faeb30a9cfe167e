"""Corrections of types and removals of duplicates, which read best as `lint.fix`."""

from contextlib import suppress

from tunepatch.adopt.equivalence import are_files_equivalent
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder, read_logic
from tunepatch.errors import TunepatchError
from tunepatch.tensile.detection import YAML_SUFFIXES
from tunepatch.tensile.diff import diff_logic
from tunepatch.tensile.model.logic_file import LogicFile

_TYPE_RULES = ("wrong-type", "mixed-bool-int")
_DUPLICATE_RULES = ("duplicate-key", "duplicate-size", "duplicate-solution", "duplicate-solution-index")
_SAMPLE_FILE_COUNT = 3
_MAX_SET_TYPE_CHANGES = 3  # up to this many read better as tensile.set


def adopt_type_fixes(builder: RecipeBuilder) -> None:
    """If a sample of the files shows many changes of type and none of value, try the rules for types on all files."""
    paths = [path for path in builder.list_modified_paths() if path.lower().endswith(YAML_SUFFIXES)]
    type_changes: set[str] = set()
    for path in paths[:: len(paths) // _SAMPLE_FILE_COUNT + 1]:
        if (current := read_logic(builder.tree, path)) and (target := read_logic(builder.target, path)):
            with suppress(TunepatchError):
                diff = diff_logic(current, target)
                changes = [*diff.header_changes, *(group.change for group in diff.key_changes)]
                if any(change.old != change.new for change in changes):
                    return
                type_changes.update(map(repr, changes))
    if len(type_changes) > _MAX_SET_TYPE_CHANGES:
        _add_fixes(builder, set(paths), [[name] for name in _TYPE_RULES])


def adopt_duplicate_fixes(builder: RecipeBuilder) -> None:
    paths = {path for path, is_candidate in builder.map_logic_pairs(_has_no_new_lines).items() if is_candidate}
    _add_fixes(builder, paths, [*([name] for name in _DUPLICATE_RULES), []])


def _add_fixes(builder: RecipeBuilder, paths: set[str], selections: list[list[str]]) -> None:
    """Adopt each selection of rules for the files that it completes: byte for byte, or by making them equivalent."""
    for rule_names in selections:
        proposal = Proposal("lint.fix", {"select": rule_names} if rule_names else {})
        if not paths or not (tree := builder.try_edit(proposal, paths)):
            continue
        changed_paths = builder.list_changed_paths(tree)
        fixed_paths = changed_paths - {
            path
            for path in tree.find_differing_paths(builder.target, changed_paths)
            if not are_files_equivalent(tree, builder.target, path)
            or are_files_equivalent(builder.tree, builder.target, path)
        }
        if fixed_paths == changed_paths:
            builder.add_scoped_edit([proposal], tree)
            paths -= fixed_paths
        elif fixed_paths and builder.add_first_valid_edit([proposal], fixed_paths):
            paths -= fixed_paths


def _has_no_new_lines(current: LogicFile, target: LogicFile) -> bool:
    return target.data.count(b"\n") <= current.data.count(b"\n")
