"""Edits of keys: set, remove-key, rename-key and disable-replacement-kernels."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from tunepatch.adopt.conditions import Conditions, Values, find_conditions, find_solution_conditions
from tunepatch.adopt.recipe_builder import DISABLE_REPLACEMENT_KERNELS, Proposal, RecipeBuilder
from tunepatch.core.change_set import ChangeSet
from tunepatch.editing import registry
from tunepatch.errors import TunepatchError
from tunepatch.tensile.detection import REPLACEMENT_KERNEL, YAML_SUFFIXES
from tunepatch.tensile.diff_sections import diff_headers
from tunepatch.tensile.diff_values import KeyChange, diff_mappings
from tunepatch.tensile.filter import format_key_path, is_file_level_path
from tunepatch.tensile.logic_files import has_key
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.solution import NON_IDENTITY_KEYS, SOLUTION_INDEX, Solution
from tunepatch.tensile.solution_matching import has_equal_defaults, match_solutions
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.scalars import is_strictly_equal

_SET, _REMOVE, _RENAME = "tensile.set", "tensile.remove-key", "tensile.rename-key"
_DISABLE = DISABLE_REPLACEMENT_KERNELS
# A file whose solutions change in more different ways than this has been retuned, which a merge expresses.
_MAX_SELECTIONS_PER_FILE = 50

# Solution indices by file. They are empty for a key of the header or of ProblemType.
_Selection = dict[str, frozenset[int]]


class _Action(NamedTuple):
    edit_name: str
    path: KeyPath
    argument: object  # the new value or the new key


class _FileActions(NamedTuple):
    actions: list[tuple[_Action, frozenset[int]]]
    kept_indices: set[int]  # of the solutions that the target still has


def adopt_replacement_kernels(builder: RecipeBuilder) -> None:
    """Adopt the most common patch without comparing values. This edit also changes YAML that is not logic."""
    proposal = Proposal(_DISABLE, {})
    paths = [path for path in builder.list_modified_paths() if path.lower().endswith(YAML_SUFFIXES)]
    if not paths or not (tree := builder.try_edit(proposal, paths)):
        return
    changed_paths = builder.list_changed_paths(tree)
    incomplete_paths = tree.find_differing_paths(builder.target, changed_paths)
    if not incomplete_paths:
        builder.add_scoped_edit([proposal], tree)
        return
    # A file with further changes qualifies if the patch leaves no ReplacementKernel enabled in it.
    patched_tree = ChangeSet(builder.target)
    with suppress(TunepatchError):
        registry.make_edit(_DISABLE, {"paths": incomplete_paths}).apply_changes(patched_tree)
        if disabled_paths := changed_paths - set(patched_tree.paths):
            builder.add_first_valid_edit([proposal], disabled_paths)


def adopt_key_changes(builder: RecipeBuilder) -> None:
    files = builder.map_logic_pairs(_list_file_actions)
    selections: dict[str, tuple[_Action, _Selection]] = {}
    for path, file in files.items():
        for action, indices in file.actions:
            selections.setdefault(repr(action), (action, {}))[1][path] = indices
    # Values that are set in the same solutions share an edit.
    groups: dict[object, tuple[list[_Action], _Selection]] = {}
    for action, selection in sorted(selections.values(), key=lambda item: item[0].edit_name == _SET):
        group_key = frozenset(selection.items()) if action.edit_name == _SET else repr(action)
        groups.setdefault(group_key, ([], selection))[0].append(action)
    for actions, selection in groups.values():
        _add_edits(builder, actions, selection, files)


def _list_file_actions(current: LogicFile, target: LogicFile) -> _FileActions:
    header_changes = [change for change in diff_headers(current, target) if is_file_level_path(change.path)]
    actions = {repr(action): action for action in _iter_actions(header_changes)}
    indices: dict[str, set[int]] = defaultdict(set)
    kept_indices = set()
    for index, changes in _iter_solution_changes(current, target):
        kept_indices.add(index)
        for action in _iter_actions(changes):
            if not _is_expressible(action, target):
                continue
            actions.setdefault(action_key := repr(action), action)
            if not is_file_level_path(action.path):
                indices[action_key].add(index)
    file_actions = [(action, frozenset(indices[action_key])) for action_key, action in actions.items()]
    if len({action_indices for _, action_indices in file_actions}) > _MAX_SELECTIONS_PER_FILE:
        file_actions = [(action, action_indices) for action, action_indices in file_actions if not action_indices]
    return _FileActions(file_actions, kept_indices)


def _iter_solution_changes(current: LogicFile, target: LogicFile) -> Iterator[tuple[int, list[KeyChange]]]:
    """Yield the index and the changes of each solution that has a counterpart in `target`."""
    has_same_defaults = has_equal_defaults(current, target)
    # Pairing by index is exact also where a change makes two solutions identical.
    has_same_indices = (
        current.solution_count == target.solution_count and current.size_table.text == target.size_table.text
    )
    if has_same_indices:
        pairs = {index: index for index in range(current.solution_count)}
    else:
        matching = match_solutions(current, target)
        pairs = matching.identical | matching.modified
    for old_index, new_index in pairs.items():
        old, new = current.solutions[old_index], target.solutions[new_index]
        if has_same_defaults and old.text_without_index == new.text_without_index and b"*" not in old.text:
            yield old_index, []
            continue
        old_values, new_values = (
            side.own_values if has_same_defaults else side.effective_values for side in (old, new)
        )
        changes = [change for change in diff_mappings(old_values, new_values) if change.path[0] != SOLUTION_INDEX]
        identity_changes = [change for change in changes if change.path[0] not in NON_IDENTITY_KEYS]
        if not has_same_indices:
            yield old_index, identity_changes
        elif old.name == new.name or len(identity_changes) <= 1:  # otherwise another solution has taken its index
            yield old_index, changes


def _is_expressible(action: _Action, target: LogicFile) -> bool:
    """An edit changes a solution's copy of ProblemType only together with the file's."""
    if action.path[0] != PROBLEM_TYPE:
        return True
    expected = action.argument if action.edit_name == _SET else ABSENT
    return len(action.path) > 1 and is_strictly_equal(target.problem_type.get_own_value(action.path[1:]), expected)


def _iter_actions(changes: list[KeyChange]) -> Iterator[_Action]:
    additions = [change for change in changes if change.old is ABSENT]
    for path, old, new in changes:
        if path == ("CUCount",) and new is ABSENT:
            yield _Action(_SET, path, None)
        elif new is ABSENT:
            candidates = [
                item for item in additions if item.path[:-1] == path[:-1] and is_strictly_equal(item.new, old)
            ]
            if len(candidates) == 1:
                additions.remove(candidates[0])
                yield _Action(_RENAME, path, candidates[0].path[-1])
            else:
                yield _Action(_REMOVE, path, None)
        elif path == (REPLACEMENT_KERNEL,) and old is True and new is False:
            yield _Action(_DISABLE, path, False)
        elif old is not ABSENT:
            yield _Action(_SET, path, new)
    yield from (_Action(_SET, path, new) for path, _, new in additions)


def _add_edits(
    builder: RecipeBuilder, actions: list[_Action], selection: _Selection, files: dict[str, _FileActions]
) -> None:
    """Add one edit for `selection` if conditions describe it, else one for each file, else one for each solution."""
    logics = {path: parse_logic_file(builder.tree.read_bytes(path)) for path in selection}
    selected = [logics[path].solutions[index] for path, indices in selection.items() for index in sorted(indices)]
    others = [
        logics[path].solutions[index]
        for path, indices in selection.items()
        for index in (files[path].kept_indices - indices if indices else ())
        if any(_is_changed_by(action, logics[path].solutions[index]) for action in actions)
    ]
    key_path = actions[0].path
    old_values = [_get_key_values(solution, key_path) for solution in selected]
    if all_conditions := _list_conditions(selected, others, key_path, old_values):
        proposal = _make_proposal(actions, logics.values())
        proposals = [proposal.copy_with({"where": conditions}) for conditions in all_conditions]
        if tree := builder.try_edit(proposals[0], selection):
            builder.add_scoped_edit(proposals, tree)
            return
    if len(selection) > 1:
        for path, indices in selection.items():
            _add_edits(builder, actions, {path: indices}, files)
    elif not all_conditions and len(selected) <= _MAX_SELECTIONS_PER_FILE:
        for solution in selected:
            if conditions := find_solution_conditions([solution], others):
                proposal = _make_proposal(actions, logics.values()).copy_with({"where": conditions})
                builder.add_first_valid_edit([proposal], selection)


def _get_key_values(solution: Solution, path: KeyPath) -> Values:
    return {format_key_path(path): solution.get_effective_value(path)}


def _list_conditions(
    selected: list[Solution], others: list[Solution], path: KeyPath, old_values: list[Values]
) -> list[Conditions]:
    """Return the alternative values of `where`, the simplest first."""
    key = format_key_path(path)
    if not others:
        by_old_value = find_conditions(old_values, [{}], [key]) if selected else None
        return [{}, by_old_value] if by_old_value else [{}]
    conditions = find_conditions(old_values, [_get_key_values(solution, path) for solution in others], [key])
    conditions = conditions or find_solution_conditions(selected, others)
    return [conditions] if conditions else []


def _is_changed_by(action: _Action, solution: Solution) -> bool:
    if action.edit_name == _DISABLE:
        return solution.get_effective_value(action.path) not in (ABSENT, False)
    if action.edit_name == _SET:
        return not is_strictly_equal(solution.get_effective_value(action.path), action.argument)
    return solution.has_own_key(action.path)


def _make_proposal(actions: list[_Action], logics: Collection[LogicFile]) -> Proposal:
    edit_name, path, argument = actions[0]
    if edit_name == _DISABLE:
        return Proposal(_DISABLE, {})
    if edit_name != _SET:
        return Proposal(edit_name, {"key": format_key_path(path)} | ({"to": argument} if edit_name == _RENAME else {}))
    values = {format_key_path(action.path): action.argument for action in actions}
    paths = [action.path for action in actions if action.path[0] not in HEADER_FIELDS]
    is_new_key = not all(any(has_key(logic, path) for logic in logics) for path in paths)
    return Proposal(_SET, {"values": values, "new-key": is_new_key})
