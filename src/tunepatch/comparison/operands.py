"""The operands of `diff`: directories, files and git revisions."""

import os
import re
from collections.abc import Mapping, Sequence

from tunepatch.comparison.profiles import Side
from tunepatch.comparison.result import Comparison
from tunepatch.comparison.trees import Options, compare_files, compare_trees
from tunepatch.core.git_tree import GitTree
from tunepatch.core.source_tree import DirectoryTree, MemoryTree, read_file
from tunepatch.core.tree_scan import ScanSettings, configure_scans
from tunepatch.editing.parameter_types import convert_name_lists
from tunepatch.errors import TunepatchError

Operand = str | os.PathLike[str]


def diff(
    old: Operand,
    new: Operand | None = None,
    root: Operand = ".",
    *,
    paths: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    where: Mapping[str, object] | None = None,
    jobs: int | None = None,
) -> Comparison:
    """Compare two directories, files or git revisions of `root`. `new` defaults to `root`."""
    paths, exclude = convert_name_lists(paths=paths, exclude=exclude)
    with configure_scans(ScanSettings(jobs)):
        new_name = os.fspath(root if new is None else new)
        options = Options(paths, exclude, where or {}, max_listed_count=0)
        return compare_operands(os.fspath(old), new_name, os.fspath(root), options)


def compare_operands(old: str, new: str, root: str, options: Options) -> Comparison:
    if "" in (old, new):
        raise TunepatchError("OLD or NEW is an empty string", hint="name a directory, file or git revision")
    file_names = [name for name in (old, new) if os.path.exists(name) and not os.path.isdir(name)]
    if not file_names:
        return compare_trees(_open_tree("old", old, root), _open_tree("new", new, root), options)
    if len(file_names) == 1:
        other = new if old in file_names else old
        cause = "is a directory" if os.path.isdir(other) else "does not exist"
        hint = "name two files, or two trees and the file with --path"
        raise TunepatchError(f"'{file_names[0]}' is a file, but '{other}' {cause}", hint=hint)
    if options.paths or options.exclude:
        raise TunepatchError("--path and --exclude select files in a tree", hint="omit them when comparing two files")
    # git passes /dev/null for the missing side of an added or removed file.
    old_path, new_path = (None if name == os.devnull else name for name in (old, new))
    return compare_files(_open_file("old", old), _open_file("new", new), old_path, new_path, options)


def _open_file(side_name: str, path: str) -> Side:
    return Side(side_name, MemoryTree({path: read_file(path, path)[0]}, path))


def _open_tree(side_name: str, operand: str, root: str) -> Side:
    if os.path.isdir(operand):
        return Side(side_name, DirectoryTree(operand), "" if operand == "." else os.path.join(operand, ""))
    try:
        return Side(side_name, GitTree(root, operand), f"{operand}:")
    except TunepatchError as error:
        hint = "give the two revisions as OLD and NEW" if re.search(r"[^/.]\.\.[^/]", operand) else None
        raise TunepatchError(f"no such file or directory, and {error.message}", operand, hint=hint) from error
