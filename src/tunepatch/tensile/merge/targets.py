"""The search of a source tree for the targets of incoming files."""

import os
from collections.abc import Iterable

from tunepatch.core.source_tree import SourceTree
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.errors import NoMatchError
from tunepatch.tensile.detection import is_logic_file, read_header
from tunepatch.tensile.merge import pairing
from tunepatch.tensile.merge.inputs import FileChange, InputFile, MergeInputs
from tunepatch.tensile.merge.pairing import LibrarySignature
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.yaml_cst.parser import parse_for_counting

_MAX_EXAMPLE_FILES = 50


class TargetFinder:
    """Parses only the files that can be targets: first those with an incoming name, then those for its hardware."""

    def __init__(self, tree: SourceTree, paths: list[str], inputs: MergeInputs) -> None:
        self.tree, self.paths, self.inputs = tree, paths, inputs
        self._signatures: dict[str, LibrarySignature] = {}
        self._has_loaded_all_names = False
        self._paths_by_name: dict[str, list[str]] = {
            file.name: [] for change in inputs.changes for file in change.files
        }
        for path in paths:
            self._paths_by_name.get(os.path.basename(path), []).append(path)
        self._load_signatures([path for named_paths in self._paths_by_name.values() for path in named_paths])

    def find_target(self, change: FileChange) -> str | None:
        if change.incoming is None:  # a file is deleted only at its own relative path, and no tie is broken
            [file] = change.files
            paths = [
                path for path in self._paths_by_name[file.name] if self._find_counterpart(path) == file.relative_path
            ]
            candidates = self._select_compatible_paths(change, paths)
            return pairing.choose_target(file.path, candidates, break_ties=False) if candidates else None
        for file in change.files:
            if candidates := self._select_compatible_paths(change, self._paths_by_name[file.name]):
                return pairing.choose_target(file.path, candidates)
        self._load_remaining_signatures()
        candidates = self._select_compatible_paths(change, self._signatures)
        return pairing.choose_target(change.files[0].path, candidates) if candidates else None

    def make_no_target_error(self, file: InputFile) -> NoMatchError:
        # If every file is for other hardware, a few of them show that.
        signatures = self._signatures or self._read_signatures(self.paths[:_MAX_EXAMPLE_FILES])
        return pairing.make_no_target_error(file.path, file.signature, signatures)

    def _find_counterpart(self, path: str) -> str | None:
        """Return the longest relative path in `base` or `from` that `path` ends with."""
        parts = path.split("/")
        suffixes = ("/".join(parts[index:]) for index in range(len(parts)))
        return next((suffix for suffix in suffixes if suffix in self.inputs.relative_paths), None)

    def _select_compatible_paths(self, change: FileChange, paths: Iterable[str]) -> list[str]:
        """In a backport, a file that corresponds to another upstream file is no target, however similar it is."""
        own_paths = {None, *(file.relative_path for file in change.files)}
        paths = [path for path in paths if path in self._signatures and self._find_counterpart(path) in own_paths]
        for file in change.files:
            if compatible := [path for path in paths if pairing.is_compatible(file.signature, self._signatures[path])]:
                return sorted(compatible)
        return []

    def _load_remaining_signatures(self) -> None:
        if not self._has_loaded_all_names:
            files = (file for change in self.inputs.changes for file in change.files)
            architectures = {file.signature.fields.get("Architecture") for file in files}
            self._load_signatures([path for path in self.paths if path not in self._signatures], architectures)
            self._has_loaded_all_names = True

    def _load_signatures(self, paths: list[str], architectures: set[object] | None = None) -> None:
        self._signatures |= self._read_signatures(paths, architectures)

    def _read_signatures(
        self, paths: list[str], architectures: set[object] | None = None
    ) -> dict[str, LibrarySignature]:
        def read_signature(path: str, data: bytes) -> LibrarySignature | None:
            if not is_logic_file(path, data):
                return None
            header = read_header(data) if architectures else None
            if architectures and header and header.hardware and header.architecture not in architectures:
                return None
            return pairing.get_signature(LogicFile(parse_for_counting(data)))  # the merge validates the target

        results = zip(paths, map_file_contents(self.tree, read_signature, paths), strict=True)
        return {path: signature for path, signature in results if signature}
