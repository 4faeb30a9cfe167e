"""Queries over the logic files of a tree."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, compress

from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_list
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.tree_scan import Result, map_file_contents, map_paths
from tunepatch.errors import NoMatchError, format_suggestion
from tunepatch.tensile.architectures import strip_target_features
from tunepatch.tensile.detection import YAML_SUFFIXES, detect_architecture, is_logic_file, may_contain_key, read_header
from tunepatch.tensile.filter import format_key_path, locate_value
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.solution import CUSTOM_KERNEL_NAME, NESTED_CUSTOM_KERNEL_NAME
from tunepatch.yaml_cst.nodes import KeyPath

_HEADER_SIZE = 1 << 14
_PREFIX_SIZE = 1 << 15  # enough bytes for the header and one solution


def select_yaml_files(tree: SourceTree, paths: Sequence[str], exclude: Sequence[str]) -> list[str]:
    if not (files := select_files(tree, paths, exclude, YAML_SUFFIXES)):
        message = f"no .yaml or .yml file in {tree.describe_paths(paths)}"
        raise NoMatchError(message, hint="check the paths, exclude and -C")
    return files


def make_no_logic_error(tree: SourceTree, paths: Sequence[str]) -> NoMatchError:
    message = f"no Tensile logic file in {tree.describe_paths(paths)}"
    return NoMatchError(message, hint="check the paths, exclude and -C")


def map_logic_files(
    tree: SourceTree, paths: Sequence[str], files: list[str], function: Callable[[str, bytes], Result]
) -> list[Result]:
    """Call `function` on each logic file among `files`. If there is none, raise an error that names `paths`."""

    def process_file(path: str, data: bytes) -> list[Result]:
        return [function(path, data)] if is_logic_file(path, data) else []

    if not (results := list(chain.from_iterable(map_file_contents(tree, process_file, files)))):
        raise make_no_logic_error(tree, paths)
    return results


def has_matching_file(tree: SourceTree, files: list[str], predicate: Callable[[bytes], bool]) -> bool:
    """Return whether `predicate` holds for a logic file among `files`. The search stops at the first."""

    def test_file(path: str) -> bool:
        data = tree.read_bytes(path)
        return is_logic_file(path, data) and predicate(data)

    with closing(map_paths(tree, test_file, files)) as results:
        return any(results)


def read_architecture(data: bytes) -> str:
    """Return the architecture of a logic file, without target features."""
    header = read_header(data)
    if header is None or not header.has_section("ArchitectureName"):
        header = parse_logic_file(data)
    return strip_target_features(header.architecture)


def group_by_architecture(tree: SourceTree, files: list[str]) -> dict[str, list[str]]:
    """Return the logic files among `files`, by architecture."""

    def process_file(path: str) -> str | None:
        if architecture := detect_architecture(path, tree.read_prefix(path, _HEADER_SIZE)):
            return strip_target_features(architecture)
        data = tree.read_bytes(path)
        return read_architecture(data) if is_logic_file(path, data) else None

    groups: dict[str, list[str]] = {}
    for path, architecture in zip(files, map_paths(tree, process_file, files), strict=True):
        if architecture:
            groups.setdefault(architecture, []).append(path)
    return groups


def select_files_by_architecture(
    tree: SourceTree, paths: Sequence[str], exclude: Sequence[str]
) -> dict[str, list[str]]:
    if not (groups := group_by_architecture(tree, select_yaml_files(tree, paths, exclude))):
        raise make_no_logic_error(tree, paths)
    return groups


def format_missing_architecture(architecture: str, present_architectures: Iterable[str]) -> str:
    return f"no logic file is for {architecture}; there are files for {format_list(sorted(present_architectures), 30)}"


def is_valid_version(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", value) is not None


def has_key(logic: LogicFile, path: KeyPath) -> bool:
    return any(locate_value(logic, solution, path) for solution in [None, *logic.solutions])


def format_unknown_key_error(
    tree: SourceTree, files: list[str], key_paths: Iterable[KeyPath], hint: str = ""
) -> str | None:
    """Return a message for the first of `key_paths` that no logic file has, with a suggestion."""

    def contains_key(path: KeyPath, data: bytes) -> bool:
        return may_contain_key(data, path) and has_key(parse_logic_file(data), path)

    for path in key_paths:
        name = format_key_path(path)
        if name not in HEADER_FIELDS and not has_matching_file(tree, files, partial(contains_key, path)):
            known_names = _collect_key_names(tree, files)
            nested_names = sorted(known for known in known_names if known.endswith(f".{name}"))
            suggestion = (
                f"; did you mean '{nested_names[0]}'?" if nested_names else format_suggestion(name, known_names)
            )
            suffix = f"{suggestion} {hint.capitalize()}".rstrip() if suggestion else f"; {hint or 'check where'}"
            return f"no solution has the key '{name}'{suffix}"
    return None


def find_similar_keys(tree: SourceTree, files: list[str], key_path: KeyPath) -> list[str]:
    """Return the keys that differ from `key_path` only in letter case or depth, in the first file that has one."""
    name, needle = format_key_path(key_path), f"{key_path[-1]}:".lower().encode()

    def may_have_similar_key(path: str, data: bytes) -> bool:
        return needle in data[:_PREFIX_SIZE].lower() and is_logic_file(path, data)

    candidate_files = list(compress(files, list(map_file_contents(tree, may_have_similar_key, files))))
    if name in (known_names := _collect_key_names(tree, candidate_files[:1])):
        return []
    return sorted(known for known in known_names if f".{known}".lower().endswith(f".{name}".lower()))


def _collect_key_names(tree: SourceTree, files: list[str]) -> set[str]:
    return set(HEADER_FIELDS).union(*map_file_contents(tree, _list_key_names, files))


def _list_key_names(path: str, data: bytes) -> set[str]:
    if not is_logic_file(path, data):
        return set()
    logic = parse_logic_file(data)
    key_paths: set[KeyPath] = {(PROBLEM_TYPE, *key_path) for key_path in logic.problem_type.outline.types}
    outlines = [mapping.outline for mapping in [*logic.solutions, logic.defaults] if mapping]
    key_paths.update(*(outline.types for outline in {id(outline): outline for outline in outlines}.values()))
    if NESTED_CUSTOM_KERNEL_NAME in key_paths:
        key_paths.add(CUSTOM_KERNEL_NAME)
    return set(map(format_key_path, key_paths))
