"""The recipe for a whole patch, verified by running it as written."""

import os
from codecs import BOM_UTF8
from itertools import compress
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tunepatch.adopt import architectures, clblast, clblast_merges, fixes, keys, merges, source
from tunepatch.adopt.equivalence import are_files_equivalent
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder
from tunepatch.adopt.recipe_output import get_input_directory
from tunepatch.adopt.sizes import SizeAdopter
from tunepatch.adopt.unmatched_hunks import UnmatchedHunk, list_unmatched_hunks
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree, SourceTree, is_listed_under
from tunepatch.core.text import encode_text
from tunepatch.core.tree_scan import map_paths
from tunepatch.editing import parameter_types, registry
from tunepatch.editing.patch_info import PatchInfo
from tunepatch.editing.plan import Recipe, make_plan
from tunepatch.editing.recipe import format_recipe, parse_recipe
from tunepatch.patches.apply import PatchConflictError, apply_patch
from tunepatch.patches.dep3 import Header
from tunepatch.patches.parser import require_patch
from tunepatch.patches.series import Series

# If input files can be written, a merge replaces more assignments per file, or more CLBlast edits, than this.
_MAX_EDITS_WITHOUT_MERGE = 10
# Otherwise, more edits than this are left over: each one is run on the tree, which would take minutes.
_MAX_EDITS_WITHOUT_OUTPUT = 500


class Adoption(NamedTuple):
    recipe: bytes  # empty if there is no edit
    input_files: dict[str, bytes]  # by their paths relative to the recipe
    unmatched_hunks: list[UnmatchedHunk]
    equivalent_paths: list[str]  # files that are equivalent to the patched ones, but have other bytes
    can_adopt_more: bool  # with input files


def adopt_patch(patch: bytes, tree: DirectoryTree, recipe_path: str | None = None) -> Adoption:
    """Derive a recipe, which has input files only if `recipe_path` says where it will be stored."""
    base, strip = _find_base_tree(patch, tree)
    files, target = require_patch(patch, strip), ChangeSet(base)
    try:
        apply_patch(target, files)
    except PatchConflictError as error:
        raise error.copy_with_hint("give the sources without this patch, with -C") from error
    input_directory = get_input_directory(recipe_path or "recipe.yaml")
    with TemporaryDirectory(prefix="tunepatch-") as staging_directory:
        builder = RecipeBuilder(target, staging_directory, os.path.basename(input_directory))
        _add_self_contained_edits(builder, _MAX_EDITS_WITHOUT_MERGE if recipe_path else _MAX_EDITS_WITHOUT_OUTPUT)
        if recipe_path:
            _add_merges(builder)
        input_files = builder.collect_input_files()
        patch_info = Header(patch.removeprefix(BOM_UTF8)).to_patch_info()
        recipe, result = _render_and_plan_recipe(builder, patch_info, tree.resolve_path(input_directory))
        differing_paths = result.find_differing_paths(target, {*result.paths, *target.paths})
        flags = map_paths(result, lambda path: are_files_equivalent(result, target, path), differing_paths)
        equivalent_paths = list(compress(differing_paths, flags))
        unmatched_hunks = list_unmatched_hunks(files, result, target, set(differing_paths) - set(equivalent_paths))
        edit_count = len(builder.proposals)
        if unmatched_hunks and not recipe_path:
            _add_merges(builder)
        return Adoption(recipe, input_files, unmatched_hunks, equivalent_paths, len(builder.proposals) > edit_count)


def _find_base_tree(patch: bytes, tree: DirectoryTree) -> tuple[SourceTree, int]:
    """For a patch of the package's series, applied or not, return the tree before it and its -p level."""
    series = Series(tree)
    for entry in series.patches:
        if tree.is_file(entry.path) and tree.read_bytes(entry.path) == patch:
            return series.get_tree_before(entry.name), entry.strip
    return tree, 1


def _add_self_contained_edits(builder: RecipeBuilder, max_edit_count: int) -> None:
    """Each step sees only the differences that the steps before it have left."""
    architectures.adopt_retargeting(builder)
    architectures.adopt_deletions(builder)
    keys.adopt_replacement_kernels(builder)
    fixes.adopt_type_fixes(builder)
    keys.adopt_key_changes(builder)
    fixes.adopt_duplicate_fixes(builder)
    size_adopter = SizeAdopter(builder)
    size_adopter.adopt_dropped_solutions()
    size_adopter.adopt_dropped_sizes()
    size_adopter.adopt_assignments(max_edit_count)
    size_adopter.adopt_unreferenced_solutions()
    clblast.adopt_layout_changes(builder)
    clblast.adopt_row_changes(builder, max_edit_count)
    source.adopt_text_changes(builder)


def _add_merges(builder: RecipeBuilder) -> None:
    merges.adopt_increments(builder)
    SizeAdopter(builder).adopt_unreferenced_solutions()
    merges.adopt_remaining_changes(builder)
    clblast_merges.adopt_row_increments(builder)


def _render_and_plan_recipe(builder: RecipeBuilder, patch_info: PatchInfo, input_path: str) -> tuple[bytes, ChangeSet]:
    """Return the recipe's text and its result. `input_path` is the input directory, relative to the source root."""
    base, proposals = builder.target.base, builder.proposals
    if not proposals:
        return b"", ChangeSet(base)
    input_files = builder.collect_input_files()
    if input_files and not input_path.startswith("../") and is_listed_under(".", f"{input_path}/file"):
        # The input files will be part of the tree, where no edit may treat them as sources.
        proposals = [_add_exclusion(proposal, input_path) for proposal in proposals]
        base = ChangeSet(base)
        for path, data in input_files.items():
            base.stage_write(os.path.join(os.path.dirname(input_path), path), data)
    edits = [registry.make_edit(proposal.name, dict(proposal.keys)) for proposal in proposals]
    text = encode_text(format_recipe(Recipe(edits, patch_info)))
    return text, make_plan(parse_recipe(text, "the derived recipe", builder.staging_directory), base).changes


def _add_exclusion(proposal: Proposal, path: str) -> Proposal:
    [excluded_paths] = parameter_types.convert_name_lists(exclude=proposal.keys.get("exclude", ()))
    return proposal.copy_with({"exclude": [*excluded_paths, path]})
