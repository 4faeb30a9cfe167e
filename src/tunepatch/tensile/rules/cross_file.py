"""Rules that compare logic files with each other."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_list
from tunepatch.core.search import find_all, find_first
from tunepatch.core.splice import Span
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.errors import add_error_location
from tunepatch.linting.rule import Diagnostic, Fix, TreeRule
from tunepatch.tensile.detection import YAML_SUFFIXES, is_logic_file
from tunepatch.tensile.model.logic_file import parse_logic_file
from tunepatch.tensile.model.solution import SOLUTION_UID, KeyMapping
from tunepatch.tensile.rules.base import LintedLogic, make_fix

_UID_PATH = (SOLUTION_UID,)
_UID_TEXT_PATTERN = re.compile(rb"""%s["']?\s*+:[\s"']*+([^\s"',}]++)""" % SOLUTION_UID.encode())


def _get_library_root(path: str) -> str:
    """Return the directory whose files one build reads together, or "" if `path` does not show it."""
    match = re.match(r"(?:.*/)?asm_full/", path) or re.match(r"(?:.*/)?Logic/(?:archive|asm_\w+|hip_\w+)/", path)
    match = match or re.match(r"(?:.*/)?Logic/", path)
    return match[0] if match else ""


class _Devices(NamedTuple):
    group: tuple[str, ...]  # equal for siblings
    names: list[str]
    span: Span


class SiblingDevices(TreeRule[LintedLogic, _Devices]):
    """Files of one name, for the same hardware, list different devices.

    Such files, for example Equality/X.yaml and GridBased/X.yaml, make one library. tensilelite of 2026 rejects a
    difference in its check of the logic. Give them the same DeviceNames.
    """

    name = "sibling-devices"
    severity = "warning"
    is_grouped = True

    def summarize_file(self, file: LintedLogic) -> _Devices:
        header, path = file.header, file.path
        chip_directory = re.search(r"(?:^|/)(gfx\w+_id\w+)/", path)
        group = (
            *(_get_library_root(path), os.path.basename(path), chip_directory[1] if chip_directory else ""),
            *(str(header.get_value("ScheduleName")), str(sorted(header.hardware.items()))),
        )
        devices = header.get_value("DeviceNames")
        names = sorted(set(map(str, devices))) if isinstance(devices, list) else []
        return _Devices(group, names, header.get_span("DeviceNames") or (0, 0))

    def compare_files(self, summaries: Mapping[str, _Devices]) -> Iterator[tuple[str, Diagnostic]]:
        first_paths: dict[tuple[str, ...], str] = {}
        for path, devices in summaries.items():
            first_path = first_paths.setdefault(devices.group, path)
            if difference := sorted(set(summaries[first_path].names) ^ set(devices.names)):
                message = f"its devices differ from those of {first_path} in {format_list(difference)}"
                yield path, Diagnostic(devices.span, message, ",".join(difference).replace("Device ", ""))

    def find_related_paths(self, summaries: Mapping[str, _Devices], paths: list[str]) -> list[str]:
        file_names = set(map(os.path.basename, summaries))
        return [path for path in paths if path.rpartition("/")[2] in file_names]


_Uids = dict[str, Span]  # the first occurrence of each in a file


class DuplicateSolutionUid(TreeRule[LintedLogic, _Uids]):
    """A SolutionUID occurs twice in one library.

    Upstream's uniqueness test fails, usually because a solution was copied with its UID. The key is optional, so the
    default fix removes it from the later solution of one file. Between files it is not certain which is the copy; on
    request, the fix keeps the UID in the first file by path.
    """

    name = "duplicate-solution-uid"
    severity = "error"
    fix_mode = "default"
    is_grouped = True

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        uids: set[str] = set()
        for uid, span, solution in file.solution_uids:
            if uid in uids:
                yield Diagnostic(span, f"SolutionUID {uid:.40} is used twice", uid, _make_uid_fix(solution))
            elif self.settings.is_fixing and self.name in self.settings.requested_rules:
                first_path = self._first_paths.get((_get_library_root(file.path), uid), file.path)
                if first_path != file.path:
                    yield Diagnostic(
                        span, f"SolutionUID {uid:.40} is also in {first_path}", uid, _make_uid_fix(solution)
                    )
            uids.add(uid)

    def summarize_file(self, file: LintedLogic) -> _Uids | None:
        if find_first(file.data, SOLUTION_UID.encode()) < 0:
            return None
        return {uid: span for uid, span, _ in reversed(file.solution_uids)}

    def compare_files(self, summaries: Mapping[str, _Uids]) -> Iterator[tuple[str, Diagnostic]]:
        first_paths: dict[tuple[str, str], str] = {}
        for path, uids in summaries.items():
            root = _get_library_root(path)
            for uid, span in uids.items():
                if (first_path := first_paths.setdefault((root, uid), path)) != path:
                    yield path, Diagnostic(span, f"SolutionUID {uid:.40} is also in {first_path}", uid)

    def find_related_paths(self, summaries: Mapping[str, _Uids], paths: list[str]) -> list[str]:
        if not (uids := set().union(*summaries.values())):
            return []
        results = map_file_contents(self.tree, lambda _, data: not uids.isdisjoint(_scan_uids(data)), paths)
        return [path for path, is_related in zip(paths, results, strict=True) if is_related]

    @cached_property
    def _first_paths(self) -> dict[tuple[str, str], str]:
        """The first selected file that has each UID. A fix needs this before the files are compared."""
        paths = select_files(self.tree, self.settings.paths, self.settings.exclude, YAML_SUFFIXES)
        first_paths: dict[tuple[str, str], str] = {}
        for path in paths:
            data, root = self.tree.read_bytes(path), _get_library_root(path)
            if find_first(data, SOLUTION_UID.encode()) >= 0 and is_logic_file(path, data):
                with add_error_location(path):
                    uids = self.summarize_file(LintedLogic(path, data, parse_logic_file))
                for uid in uids or ():
                    first_paths.setdefault((root, uid), path)
        return first_paths


def _scan_uids(data: bytes) -> Iterator[str]:
    """Yield the text after each mention of the key, which is a superset of the file's UIDs."""
    for offset in find_all(data, SOLUTION_UID.encode()):
        if match := _UID_TEXT_PATTERN.match(data, offset):
            yield match[1].decode(errors="replace")


def _make_uid_fix(solution: KeyMapping) -> Fix:
    return make_fix(lambda editor: editor.remove_key(solution, _UID_PATH))
