"""The incoming files of `tensile.merge`, each with its counterpart in `base`."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tunepatch.core.file_selection import select_files
from tunepatch.core.interrupted_write import reject_interrupted_write_above
from tunepatch.core.source_tree import DirectoryTree, read_file
from tunepatch.errors import TunepatchError, add_error_location
from tunepatch.tensile.detection import YAML_SUFFIXES, is_logic_file
from tunepatch.tensile.merge.pairing import LibrarySignature, get_signature, is_compatible
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file


class InputFile:
    """A file outside the source tree. Its content is not kept, since `from` can be a whole release."""

    def __init__(self, path: str, relative_path: str) -> None:
        self.path, self.relative_path, self.name = path, relative_path, os.path.basename(path)

    def read_bytes(self) -> bytes:
        return read_file(self.path, self.path)[0]

    def parse_logic(self) -> LogicFile:
        with add_error_location(self.path):
            return parse_logic_file(self.read_bytes())

    @cached_property
    def signature(self) -> LibrarySignature:
        return get_signature(self.parse_logic())


class FileChange(NamedTuple):
    base: InputFile | None  # None without `base`, and for an added file
    incoming: InputFile | None  # None for a removed file
    is_in_directories: bool = False  # only then do added, removed and renamed files count

    @property
    def is_rename(self) -> bool:
        return self.is_in_directories and len({file.relative_path for file in self.files}) > 1

    @property
    def files(self) -> list[InputFile]:
        """A target matches the base before the merge, and can match only the incoming file after it."""
        return [file for file in (self.base, self.incoming) if file]


def list_input_files(argument: str) -> list[InputFile]:
    if not os.path.isdir(argument):
        reject_interrupted_write_above(os.path.realpath(argument))
        files = [InputFile(argument, os.path.basename(argument))]
    else:
        paths = select_files(DirectoryTree(argument), (), (), YAML_SUFFIXES)
        files = [InputFile(os.path.join(argument, path), path) for path in paths]
    if not (logic_files := list(filter(_is_logic_input, files))):
        raise TunepatchError("no Tensile logic file here", argument, hint="name a logic file or a directory of them")
    return logic_files


def _is_logic_input(file: InputFile) -> bool:
    with add_error_location(file.path):
        return is_logic_file(file.path, file.read_bytes())


class MergeInputs(NamedTuple):
    changes: list[FileChange]
    relative_paths: set[str]  # of all files, changed or not, if `base` and `from` are directories


def read_merge_inputs(arguments: Sequence[str], base_arguments: Sequence[str]) -> MergeInputs:
    """`base_arguments` is empty, or has the base of each of `arguments`."""
    if not base_arguments:
        return MergeInputs(
            [FileChange(None, file) for argument in arguments for file in list_input_files(argument)], set()
        )
    inputs = MergeInputs([], set())
    for argument, base_argument in zip(arguments, base_arguments, strict=True):
        files, base_files = list_input_files(argument), list_input_files(base_argument)
        if is_directory_pair := os.path.isdir(argument) and os.path.isdir(base_argument):
            inputs.relative_paths.update(file.relative_path for file in (*files, *base_files))
        for base, incoming in _pair_with_base(files, base_files, argument):
            change = FileChange(base, incoming, is_directory_pair)
            if base and incoming:
                if change.is_rename or base.read_bytes() != incoming.read_bytes():
                    inputs.changes.append(change)
            elif incoming or is_directory_pair:
                other_path = os.path.join(argument if base else base_argument, change.files[0].relative_path)
                if is_directory_pair and os.path.isfile(other_path) and not _is_logic_input(InputFile(other_path, "")):
                    message = f"not Tensile logic, unlike {change.files[0].path} (is it empty?)"
                    raise TunepatchError(message, other_path, hint="restore or delete it")
                inputs.changes.append(change)
    return inputs


def _pair_with_base(
    files: list[InputFile], base_files: list[InputFile], argument: str
) -> Iterator[tuple[InputFile | None, InputFile | None]]:
    """Pair by relative path, and the rest by signature and then by the most similar path."""
    from difflib import get_close_matches

    if len(files) == len(base_files) == 1 and not os.path.isdir(argument):
        yield base_files[0], files[0]
        return
    unpaired = {file.relative_path: file for file in base_files}
    bases = [unpaired.pop(file.relative_path, None) for file in files]
    for file, base in zip(files, bases, strict=True):
        paths = [] if base else [path for path in unpaired if is_compatible(file.signature, unpaired[path].signature)]
        yield unpaired.pop(get_close_matches(file.relative_path, paths, 1, 0)[0]) if paths else base, file
    yield from ((base, None) for base in unpaired.values())
