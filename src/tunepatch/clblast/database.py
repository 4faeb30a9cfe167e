"""The entries of a tree, and the project metadata that other files declare."""

import re
from collections.abc import Sequence
from functools import cache

from tunepatch.clblast import cpp, names
from tunepatch.clblast.model import Entry
from tunepatch.clblast.parser import SUFFIXES, parse_header
from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_list
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import NoMatchError, TunepatchError, add_error_location, format_suggestion

Version = tuple[int, ...]

WIDTH_ALIAS = re.compile(rb"using\s+Params\s*=\s*std::array\s*<\s*(?:std::)?size_t\s*,\s*([0-9]{1,9})\s*>")
SCRIPT_WIDTH = re.compile(rb"(?m)^PARAMETERS_LENGTH[ \t]*=[ \t]*([0-9]+)")
_PROJECT_VERSION = re.compile(rb'(?im)^\s*project\s*\(\s*"?clblast\b[^)]*?VERSION\s+"?((?:[0-9]{1,9}\.){2}[0-9]{1,9})')


def parse_version(text: str) -> Version:
    if not (match := re.match(r"\s*[vV]?([0-9]{1,9})\.([0-9]{1,9})(?:\.([0-9]{1,9}))?(?![0-9.])", text)):
        raise TunepatchError(f"'{text}' is not a CLBlast version; give one such as 1.6.2")
    return tuple(map(int, match.groups("0")))


def make_no_database_error(tree: SourceTree, paths: Sequence[str]) -> NoMatchError:
    return NoMatchError(f"no CLBlast database header in {tree.describe_paths(paths)}; check the paths, exclude and -C")


def find_width_declarations(data: bytes) -> list[re.Match[bytes]]:
    """Return the `using Params` declarations that the compiler sees. Group 1 is the width."""
    if b"Params" not in data or not WIDTH_ALIAS.search(code := cpp.mask_comments(data)):
        return []
    return list(WIDTH_ALIAS.finditer(cpp.mask_disabled_code(code, WIDTH_ALIAS)))


class ProjectMetadata:
    """The width of Params and CLBlast's version, from the files in a header's ancestor directories."""

    def __init__(self, tree: SourceTree) -> None:
        self.tree = tree
        self._declared_width = cache(self._read_width)
        self._version = cache(self._read_version)

    def get_declared_width(self, path: str) -> int | None:
        declaration = self.tree.find_in_ancestors(path, "database_structure.hpp")
        return self._declared_width(declaration) if declaration else None

    def get_version(self, path: str) -> Version | None:
        build_file = self.tree.find_in_ancestors(path, "CMakeLists.txt")
        return self._version(build_file) if build_file else None

    def _read_width(self, path: str) -> int | None:
        with add_error_location(path):
            matches = find_width_declarations(self.tree.read_bytes(path))
        return int(matches[0][1]) if matches else None

    def _read_version(self, path: str) -> Version | None:
        data = self.tree.read_bytes(path)
        parts = dict(re.findall(rb'(?im)^\s*set\s*\(\s*clblast_VERSION_(MAJOR|MINOR|PATCH)\s+"?([0-9]{1,9})', data))
        if len(parts) == 3:
            return tuple(map(int, parts.values()))
        return parse_version(match[1].decode()) if (match := _PROJECT_VERSION.search(data)) else None


def read_entries(tree: SourceTree, paths: Sequence[str], exclude: Sequence[str]) -> list[Entry]:
    headers = filter(
        None, (parse_header(path, tree.read_bytes(path)) for path in select_files(tree, paths, exclude, SUFFIXES))
    )
    if not (entries := [entry for header in headers for entry in header.entries]):
        raise make_no_database_error(tree, paths)
    return entries


def select_entries(entries: list[Entry], kernels: Sequence[str], precisions: Sequence[str] = ()) -> list[Entry]:
    """Filter `entries`; an empty filter matches all. Apple's fallback matches every precision."""
    kernel_names = {names.normalize_name(entry.kernel): entry.kernel for entry in entries}
    for kernel in kernels:
        if names.normalize_name(kernel) not in kernel_names:
            hint = f"the kernels are {format_list(sorted(kernel_names.values()), 30)}"
            raise NoMatchError(f"unknown kernel '{kernel}'{format_suggestion(kernel, kernel_names.values(), hint)}")
    families = {kernel_names[names.normalize_name(kernel)] for kernel in kernels} or set(kernel_names.values())
    precision_values = set(map(names.parse_precision, precisions))
    selected = [entry for entry in entries if entry.kernel in families]
    if missing := precision_values - {entry.precision for entry in selected}:
        raise NoMatchError(f"no selected header has precision {min(missing)}; check kernel, precision and paths")
    return [
        entry for entry in selected if not precision_values or entry.precision in precision_values or entry.is_fallback
    ]


def exclude_fallback_entries(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.is_fallback]
