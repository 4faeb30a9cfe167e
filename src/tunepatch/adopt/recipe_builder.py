"""A recipe under construction, with the tree that its edits give so far."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar

from tunepatch.adopt.conditions import Values, find_conditions, find_covering_paths, read_file_values
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import select_files
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.tree_scan import map_paths
from tunepatch.editing import parameter_types, registry
from tunepatch.errors import TunepatchError, wrap_os_error
from tunepatch.tensile.detection import YAML_SUFFIXES, is_logic_file
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file

Result = TypeVar("Result")
DISABLE_REPLACEMENT_KERNELS = "tensile.disable-replacement-kernels"


class Proposal(NamedTuple):
    """An edit as a recipe has it, with input paths relative to the recipe."""

    name: str
    keys: Mapping[str, object]

    def copy_with(self, keys: Mapping[str, object]) -> "Proposal":
        return Proposal(self.name, {**self.keys, **keys})


def list_yaml_files(tree: SourceTree) -> list[str]:
    return select_files(tree, (), (), YAML_SUFFIXES)


def read_logic(tree: SourceTree, path: str) -> LogicFile | None:
    """Return None unless `path` is a logic file that can be parsed."""
    with suppress(TunepatchError):
        if path.lower().endswith(YAML_SUFFIXES) and tree.is_file(path):
            data = tree.read_bytes(path)
            return parse_logic_file(data) if is_logic_file(path, data) else None
    return None


def are_trees_identical(first: ChangeSet, second: ChangeSet) -> bool:
    """Both have the same base. Equal splices can be packed differently, so unequal ones are compared as bytes."""
    if first.contents.keys() != second.contents.keys():
        return False
    paths = [path for path, content in first.contents.items() if content != second.contents[path]]
    return not first.find_differing_paths(second, paths)


class RecipeBuilder:
    """Input files are staged below `staging_directory`, which stands in for the recipe's directory."""

    def __init__(self, target: ChangeSet, staging_directory: str, input_directory: str) -> None:
        self.target, self.tree = target, ChangeSet(target.base)
        self.staging_directory, self.input_directory = staging_directory, input_directory
        self.proposals: list[Proposal] = []
        self._staged_files: dict[str, dict[str, bytes]] = {}  # by input path, and then by the path below it
        self._pending_paths = set(target.paths)

    def list_differing_paths(self) -> list[str]:
        """Return the files whose bytes or existence the edits so far do not reproduce."""
        self._pending_paths = set(self.tree.find_differing_paths(self.target, self._pending_paths))
        return sorted(self._pending_paths)

    def list_modified_paths(self) -> list[str]:
        return [path for path in self.list_differing_paths() if self.tree.is_file(path) and self.target.is_file(path)]

    def map_logic_pairs(self, function: Callable[[LogicFile, LogicFile], Result | None]) -> dict[str, Result]:
        """Call `function` on the current and target version of each differing logic file. Omit None and errors."""

        def compare_versions(path: str) -> Result | None:
            current, target = read_logic(self.tree, path), read_logic(self.target, path)
            with suppress(TunepatchError):
                return function(current, target) if current and target else None
            return None

        paths = [path for path in self.list_modified_paths() if path.lower().endswith(YAML_SUFFIXES)]
        results = zip(paths, map_paths(self.tree, compare_versions, paths), strict=True)
        return {path: result for path, result in results if result is not None}

    def write_temporary_inputs(self, name: str, files: Mapping[str, bytes]) -> str:
        """Write `files` to a new input directory called `name`, and return its path relative to the recipe."""
        input_path = os.path.join(self.input_directory, name)
        while input_path in self._staged_files:
            input_path = os.path.join(self.input_directory, f"{name}-{len(self._staged_files) + 1}")
        self._staged_files[input_path] = dict(files)
        for path, data in files.items():
            location = os.path.join(self.staging_directory, input_path, path)
            with wrap_os_error("write it", location, "check TMPDIR"):
                os.makedirs(os.path.dirname(location), exist_ok=True)
                with open(location, "wb") as file:
                    file.write(data)
        return input_path

    def collect_input_files(self) -> dict[str, bytes]:
        """Return the staged files that the recipe uses, by their paths relative to it."""
        input_paths = {str(proposal.keys[key]) for proposal in self.proposals for key in _list_input_keys(proposal)}
        return {
            os.path.join(input_path, path): data
            for input_path in sorted(input_paths)
            for path, data in self._staged_files[input_path].items()
        }

    def try_edit(self, proposal: Proposal, paths: Collection[str] = ()) -> ChangeSet | None:
        """Return the tree after `proposal`, limited to any `paths`, or None if the edit fails or changes nothing."""
        keys = {**proposal.keys, **({"paths": sorted(paths)} if paths else {})}
        keys |= {key: os.path.join(self.staging_directory, str(keys[key])) for key in _list_input_keys(proposal)}
        tree = self.tree.create_snapshot()
        try:
            result = registry.make_edit(proposal.name, keys).apply_changes(tree)
        except TunepatchError:
            return None
        return None if result.overwrite_errors or tree.contents == self.tree.contents else tree

    def list_changed_paths(self, tree: ChangeSet) -> set[str]:
        old, new = self.tree.contents, tree.contents
        return {path for path in old.keys() | new.keys() if old.get(path, ()) != new.get(path, ())}

    def append_edit(self, proposal: Proposal, tree: ChangeSet) -> None:
        """Add `proposal` to the recipe. `tree` is its result from `try_edit`."""
        self._pending_paths |= self.list_changed_paths(tree)
        self.proposals.append(proposal)
        self.tree = tree

    def add_first_valid_edit(
        self, proposals: Iterable[Proposal], paths: Collection[str], is_valid: Callable[[ChangeSet], bool] | None = None
    ) -> bool:
        """Add the first of `proposals` whose result for `paths` is valid, limited to those files."""
        for proposal in proposals:
            if (tree := self.try_edit(proposal, paths)) and (is_valid is None or is_valid(tree)):
                self.add_scoped_edit([proposal], tree)
                return True
        return False

    def add_scoped_edit(self, proposals: list[Proposal], expected: ChangeSet) -> None:
        """Add one of `proposals`, each of which gives `expected` when it is limited to the files that change there.

        One that affects no other file is preferred. Otherwise the first is limited by content, or else by path.
        """
        results = []
        for proposal in proposals:
            results.append(tree := self.try_edit(proposal))
            if tree and are_trees_identical(tree, expected):
                self.append_edit(proposal, tree)
                return
        proposal, paths = proposals[0], self.list_changed_paths(expected)
        other_paths = self.list_changed_paths(results[0]) if results[0] else set(list_yaml_files(self.tree))
        for scope in self._iter_scopes(proposal, paths, other_paths - paths):
            if (tree := self.try_edit(proposal.copy_with(scope))) and are_trees_identical(tree, expected):
                self.append_edit(proposal.copy_with(scope), tree)
                return
        self.append_edit(proposal.copy_with({"paths": sorted(paths)}), expected)

    def _iter_scopes(self, proposal: Proposal, paths: set[str], other_paths: set[str]) -> Iterator[dict[str, object]]:
        if not other_paths:
            return
        parameters = registry.get_edit_class(proposal.name).get_parameters()
        if any(parameter.name == "where" for parameter in parameters):
            selected, others = self._read_file_values(paths), self._read_file_values(other_paths)
            if selected and (conditions := find_conditions(selected, others, map(str, selected[0]))):
                where = proposal.keys.get("where")
                # The solutions' copies of ProblemType can spell a boolean as an integer.
                spellings = {key: [value, int(value)] for key, value in conditions.items() if isinstance(value, bool)}
                for variant in (conditions, conditions | spellings) if spellings else (conditions,):
                    yield {"where": variant | (where if isinstance(where, dict) else {})}
            # Any condition makes this edit skip YAML that is not logic, which an exclusion should not imply.
            is_excludable = proposal != Proposal(DISABLE_REPLACEMENT_KERNELS, {})
            if others and is_excludable and (conditions := find_conditions(others, selected, map(str, others[0]))):
                yield {"exclude-where": conditions}
        included, excluded = find_covering_paths(paths, other_paths), find_covering_paths(other_paths, paths)
        yield {"exclude": excluded} if len(excluded) <= len(included) else {"paths": included}

    def _read_file_values(self, paths: set[str]) -> list[Values]:
        def read_values(path: str) -> Values | None:
            return read_file_values(logic) if (logic := read_logic(self.tree, path)) else None

        return list(filter(None, map_paths(self.tree, read_values, sorted(paths))))


def _list_input_keys(proposal: Proposal) -> list[str]:
    parameters = registry.get_edit_class(proposal.name).get_parameters()
    return [item.name for item in parameters if item.type is parameter_types.INPUTS and item.name in proposal.keys]
