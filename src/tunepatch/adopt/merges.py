"""Changes of logic that need input files: `tensile.merge` with increments, with `base`, or with `new-files`."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

from tunepatch.adopt.architectures import adopt_logic_deletions
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder, list_yaml_files, read_logic
from tunepatch.adopt.sizes import choose_reindex_mode
from tunepatch.core.splice import Splices, apply_splices, normalize_splices
from tunepatch.core.tree_scan import map_paths
from tunepatch.errors import TunepatchError
from tunepatch.tensile.diff import LogicDiff, diff_logic
from tunepatch.tensile.logic_editor import LogicEditor, edit_logic_file
from tunepatch.tensile.merge.file_merge import merge_logic
from tunepatch.tensile.merge.pairing import get_signature, is_compatible
from tunepatch.tensile.merge.state import MergeOptions
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.size_table import SizeKey
from tunepatch.tensile.model.validation import require_valid_references
from tunepatch.tensile.solution_matching import match_solutions

_MERGE = "tensile.merge"


class _MergeInput(NamedTuple):
    incoming: bytes
    base: bytes | None = None


def adopt_increments(builder: RecipeBuilder) -> None:
    """Merge the added and changed rows, in the files where at most the removal of unreferenced solutions remains."""
    _add_merge(builder, builder.map_logic_pairs(_make_increment))


def adopt_remaining_changes(builder: RecipeBuilder) -> None:
    """Merge with a base. A file with a change that no merge makes, such as a retrained network, is replaced."""
    _add_merge(builder, builder.map_logic_pairs(_make_base_input))
    paths = builder.map_logic_pairs(lambda current, target: _requires_replacement(current, target) or None)
    edit_count, tree = len(builder.proposals), builder.tree
    adopt_logic_deletions(builder, list(paths))
    _add_new_files(builder)
    if not all(map(builder.tree.is_file, paths)):  # a deletion without the replacement would lose the file
        builder.proposals, builder.tree = builder.proposals[:edit_count], tree


def _requires_replacement(current: LogicFile, target: LogicFile) -> bool:
    require_valid_references(target)  # otherwise the merge would refuse the new file
    return not diff_logic(current, target).is_equivalent


def _make_increment(current: LogicFile, target: LogicFile) -> _MergeInput | None:
    diff = diff_logic(current, target)
    if diff.header_changes or diff.modified_solutions or not (diff.size_changes or diff.added_solutions):
        return None
    merge_input = _MergeInput(
        _extract_tuning(target, {change.size for change in diff.size_changes}, diff.added_solutions)
    )
    merged = _merge_in_memory(current, merge_input)
    remaining_diff = diff_logic(merged, target)
    if set(remaining_diff.removed_solutions) <= set(merged.find_unreferenced_solutions()):
        remaining_diff.removed_solutions = []
    return merge_input if remaining_diff.is_equivalent else None


def _make_base_input(current: LogicFile, target: LogicFile) -> _MergeInput | None:
    """Use only the differing parts of both versions if that suffices, and otherwise the whole files."""
    if (diff := diff_logic(current, target)).is_equivalent:
        return None
    with suppress(TunepatchError):
        merge_input = _extract_differences(current, target, diff)
        if diff_logic(_merge_in_memory(current, merge_input), target).is_equivalent:
            return merge_input
    merge_input = _MergeInput(target.data, current.data)
    return merge_input if diff_logic(_merge_in_memory(current, merge_input), target).is_equivalent else None


def _extract_differences(current: LogicFile, target: LogicFile, diff: LogicDiff) -> _MergeInput:
    matching = match_solutions(current, target)
    sizes = {change.size for change in diff.size_changes}
    old_indices = diff.collect_assigned_indices()[0]
    old_indices |= {*matching.removed, *diff.modified_solutions}
    # A solution that only the base had would count as removed.
    new_indices = [new for old, new in (matching.identical | matching.modified).items() if old in old_indices]
    incoming = _extract_tuning(target, sizes, [*new_indices, *matching.added])
    return _MergeInput(incoming, _extract_tuning(current, sizes, old_indices))


def _extract_tuning(logic: LogicFile, sizes: set[SizeKey], solution_indices: Collection[int]) -> bytes:
    """Return `logic` with only the rows of `sizes`, their solutions, and those at `solution_indices`."""
    table = logic.size_table
    groups = table.group_rows({", ".join(map(str, size)).encode() for size in sizes})
    rows = {row_index: row for group in groups.values() for row_index, row in group.items()}
    kept_indices = {*solution_indices, *(row.solution_index for row in rows.values())}

    def remove_other_tuning(editor: LogicEditor) -> None:
        editor.remove_rows(index for index in range(table.row_count) if index not in rows)
        editor.remove_solutions(index for index in range(logic.solution_count) if index not in kept_indices)

    return _apply_to_logic(logic, edit_logic_file(logic, remove_other_tuning, "compact")[0])


def _apply_to_logic(logic: LogicFile, splices: Splices) -> bytes:
    return apply_splices(logic.data, normalize_splices(logic.data, splices))


def _merge_in_memory(current: LogicFile, merge_input: _MergeInput) -> LogicFile:
    require_valid_references(incoming := parse_logic_file(merge_input.incoming))
    base = parse_logic_file(merge_input.base) if merge_input.base else None
    splices, _ = merge_logic(current, [incoming], base, MergeOptions())
    return parse_logic_file(_apply_to_logic(current, splices))


def _add_merge(builder: RecipeBuilder, inputs: dict[str, _MergeInput]) -> None:
    """Each input has the path of its target, which selects it among files for the same library."""
    if not inputs:
        return
    bases = {path: item.base for path, item in inputs.items() if item.base}
    incoming_files = {path: item.incoming for path, item in inputs.items()}
    keys = {"from": builder.write_temporary_inputs("after" if bases else "tuning", incoming_files)}
    proposal = Proposal(_MERGE, keys | ({"base": builder.write_temporary_inputs("before", bases)} if bases else {}))
    if tree := builder.try_edit(proposal, inputs):
        proposal, tree = choose_reindex_mode(builder, proposal, tree, list(inputs))
        builder.add_scoped_edit([proposal], tree)
    elif len(inputs) > 1:
        for path, merge_input in inputs.items():
            _add_merge(builder, {path: merge_input})


def _add_new_files(builder: RecipeBuilder) -> None:
    files = {}
    for path in builder.list_differing_paths():
        if not builder.tree.is_file(path) and (logic := read_logic(builder.target, path)):
            with suppress(TunepatchError):
                require_valid_references(logic)
                files[path] = logic.data
    if not files:
        return
    directory = os.path.commonpath(list(map(os.path.dirname, files))) or "."
    input_path = builder.write_temporary_inputs(
        "new", {os.path.relpath(path, directory): data for path, data in files.items()}
    )
    proposal = Proposal(_MERGE, {"from": input_path, "new-files": directory})
    # A file for the same library would become the target of a merge.
    proposal = proposal.copy_with({"exclude": _find_compatible_paths(builder, files.values())})
    if (tree := builder.try_edit(proposal)) and builder.list_changed_paths(tree) == files.keys():
        builder.append_edit(proposal, tree)


def _find_compatible_paths(builder: RecipeBuilder, contents: Iterable[bytes]) -> list[str]:
    signatures = [get_signature(parse_logic_file(data)) for data in contents]

    def is_compatible_path(path: str) -> bool:
        signature = get_signature(logic) if (logic := read_logic(builder.tree, path)) else None
        return signature is not None and any(is_compatible(other, signature) for other in signatures)

    paths = list_yaml_files(builder.tree)
    return list(compress(paths, map_paths(builder.tree, is_compatible_path, paths)))
