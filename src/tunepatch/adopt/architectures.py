"""Edits for added and deleted logic files: retarget, drop-architecture and keep-architectures."""

import os
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from tunepatch.adopt.conditions import find_covering_paths
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder, are_trees_identical, list_yaml_files, read_logic
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.tree_scan import map_paths
from tunepatch.errors import TunepatchError
from tunepatch.tensile.architectures import PORTABLE_ARCHITECTURES, is_same_family, strip_target_features
from tunepatch.tensile.logic_files import select_files_by_architecture


class _FileSummary(NamedTuple):
    architecture: str
    codename: str
    devices: object
    copy_key: tuple[str, bytes]  # what retargeting preserves: the end of the file name, and the size table


def _summarize_files(tree: SourceTree, paths: list[str]) -> dict[str, _FileSummary]:
    def summarize_file(path: str) -> _FileSummary | None:
        if not (logic := read_logic(tree, path)):
            return None
        copy_key = _get_problem_name(path), sha256(logic.size_table.text).digest()
        architecture = strip_target_features(logic.architecture)
        return _FileSummary(
            architecture, str(logic.get_value("ScheduleName")), logic.get_value("DeviceNames"), copy_key
        )

    summaries = zip(paths, map_paths(tree, summarize_file, paths), strict=True)
    return {path: summary for path, summary in summaries if summary}


def _get_problem_name(path: str) -> str:
    return os.path.basename(path).partition("_C")[2]


def adopt_retargeting(builder: RecipeBuilder) -> None:
    added_paths = [path for path in builder.list_differing_paths() if not builder.tree.is_file(path)]
    if not (copies := _summarize_files(builder.target, added_paths)):
        return
    problem_names = set(map(_get_problem_name, copies))
    paths = [path for path in list_yaml_files(builder.tree) if _get_problem_name(path) in problem_names]
    originals = _summarize_files(builder.tree, paths)
    for architecture in sorted({copy.architecture for copy in copies.values()}):
        group = {path: copy for path, copy in copies.items() if copy.architecture == architecture}
        copy_keys = {copy.copy_key for copy in group.values()}
        first_copy = next(iter(group.values()))
        sources = defaultdict(list)
        for path, original in originals.items():
            if original.copy_key in copy_keys and original.architecture != architecture:
                sources[original.architecture].append(path)
        best: tuple[int, Proposal, ChangeSet] | None = None
        for source, source_paths in sorted(sources.items(), key=lambda item: -len(item[1])):
            other_paths = originals.keys() - source_paths
            for proposal in _iter_retarget_proposals(builder, source, source_paths, other_paths, first_copy):
                tree = builder.try_edit(proposal)
                if tree and all(tree.is_file(path) == builder.target.is_file(path) for path in tree.paths):
                    mismatch_count = len(tree.find_differing_paths(builder.target, group))
                    if best is None or mismatch_count < best[0]:
                        best = mismatch_count, proposal, tree
                    if not mismatch_count:
                        break
            if best and not best[0]:
                break
        if best:
            builder.append_edit(*best[1:])


def _iter_retarget_proposals(
    builder: RecipeBuilder, source: str, source_paths: list[str], other_paths: set[str], copy: _FileSummary
) -> Iterator[Proposal]:
    keys: dict[str, object] = {"from": source, "to": copy.architecture}
    if not is_same_family(source, copy.architecture):
        keys["cross-family"] = True
    if not any(map(builder.target.is_file, source_paths)):
        keys["move"] = True
    scopes: list[dict[str, object]] = [{}, {"paths": find_covering_paths(source_paths, other_paths)}]
    scopes.append({"paths": source_paths})
    for scope in scopes:
        for codename in ({}, {"codename": copy.codename}):
            for devices in ({}, {"devices": copy.devices}):
                yield Proposal("tensile.retarget", {**keys, **codename, **devices, **scope})


def adopt_deletions(builder: RecipeBuilder) -> None:
    adopt_logic_deletions(
        builder, [path for path in builder.list_differing_paths() if not builder.target.is_file(path)]
    )


def adopt_logic_deletions(builder: RecipeBuilder, paths: list[str]) -> None:
    """Add an edit that deletes the logic files among `paths`."""
    if not (summaries := _summarize_files(builder.tree, paths)):
        return
    architectures = sorted({summary.architecture for summary in summaries.values()})
    proposals = [Proposal("tensile.drop-architecture", {"architecture": architectures})]
    if not (expected := builder.try_edit(proposals[0], summaries)):
        return
    remaining_architectures = _find_architectures(builder.target)
    if not remaining_architectures.isdisjoint(architectures):
        # The patch keeps the architecture, so the edit must not delete the files that a later release adds for it.
        scope = {"paths": find_covering_paths(summaries, list_yaml_files(builder.target))}
        builder.append_edit(proposals[0].copy_with(scope), expected)
        return
    kept_architectures = sorted(remaining_architectures.difference(PORTABLE_ARCHITECTURES))
    if 0 < len(kept_architectures) < len(architectures):
        proposal = Proposal("tensile.keep-architectures", {"architectures": kept_architectures})
        if (tree := builder.try_edit(proposal)) and are_trees_identical(tree, expected):
            builder.append_edit(proposal, tree)
            return
    builder.add_scoped_edit(proposals, expected)


def _find_architectures(tree: SourceTree) -> set[str]:
    try:
        return set(select_files_by_architecture(ChangeSet(tree), (), ()))
    except TunepatchError:  # a file is malformed, or none is logic
        return set()
