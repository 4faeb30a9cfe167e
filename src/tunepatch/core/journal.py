"""The journal of a write, and recovery from it.

The journal has one JSON line for each completed phase:

1. `token`, `paths`, `folders` and `created`: the temporary names, the changed files, and the new directories and files.
2. `staged` and `checksums`: the stat signature and CRC-32 of each staged file, or null for a deletion.
3. `done`: every file is replaced, and only the backups remain to be removed.

Release 0.1.0 wrote neither `created` nor `checksums`.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tunepatch.core.formatting import format_count, format_list
from tunepatch.core.interrupted_write import JOURNAL_NAME, TEMPORARY_PREFIX
from tunepatch.core.source_tree import DirectoryTree, get_stat_signature, read_file
from tunepatch.errors import TunepatchError

STAGED_SUFFIX = ".new"
BACKUP_SUFFIX = ".old"


def get_temporary_stems(tree: DirectoryTree, token: str, paths: list[str]) -> dict[str, str]:
    """Return, for each of `paths`, the absolute path of its staged file and backup without their suffixes."""
    return {
        path: tree.get_absolute_path(f"{path[: path.rfind('/') + 1]}{TEMPORARY_PREFIX}{token}-{index}")
        for index, path in enumerate(paths)
    }


def get_ancestor_directories(paths: Iterable[str]) -> set[str]:
    directories = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in directories:
            directories.add(path)
    return directories


def append_record(tree: DirectoryTree, record: dict[str, object]) -> None:
    with open(tree.get_absolute_path(JOURNAL_NAME), "a") as journal:
        journal.write(json.dumps(record) + "\n")


def recover_journal(tree: DirectoryTree) -> list[str]:
    """Roll back the journal's write unless it is done, and remove its temporary files. Return notes for the user."""
    if not os.path.lexists(tree.get_absolute_path(JOURNAL_NAME)):
        return []
    journal = _read_journal(tree)
    stems = get_temporary_stems(tree, journal["token"], journal["paths"])
    notes = _roll_back_files(tree, journal, stems) if "staged" in journal and "done" not in journal else []
    for stem in stems.values():
        for temporary_path in (stem + STAGED_SUFFIX, stem + BACKUP_SUFFIX):
            if os.path.lexists(temporary_path):
                os.unlink(temporary_path)
    # Like patch and git, remove each directory that a deletion emptied.
    directories = get_ancestor_directories(journal["paths"]) if "done" in journal else journal["folders"]
    for directory in sorted(directories, reverse=True):
        with suppress(OSError):
            os.rmdir(tree.get_absolute_path(directory))
    os.unlink(tree.get_absolute_path(JOURNAL_NAME))
    return notes


def _read_journal(tree: DirectoryTree) -> dict[str, Any]:
    tree.validate_path_in_root(JOURNAL_NAME)
    journal: dict[str, Any] = {"token": "", "paths": [], "folders": []}
    try:
        with open(tree.get_absolute_path(JOURNAL_NAME)) as lines:
            for line in lines:
                if line.endswith("\n"):  # an incomplete line belongs to a phase that did not complete
                    journal.update(json.loads(line))
        bytes.fromhex(journal["token"])
        # A file may have been replaced by a symbolic link since; recovery leaves it alone.
        for path in journal["paths"]:
            tree.validate_path_in_root(os.path.join(os.path.dirname(path), JOURNAL_NAME))
        for directory in journal["folders"]:
            tree.validate_path_in_root(directory)
        if any(len(journal[key]) != len(journal["paths"]) for key in ("staged", "checksums") if key in journal):
            raise ValueError("lists of different lengths")
    except (ValueError, TypeError, AttributeError) as error:
        raise TunepatchError("is not a valid tunepatch journal", JOURNAL_NAME, hint="remove it") from error
    return journal


def _roll_back_files(tree: DirectoryTree, journal: dict[str, Any], stems: dict[str, str]) -> list[str]:
    restored_count, modified_paths = 0, []
    created_paths = set(journal.get("created", journal["paths"]))
    for index, path in enumerate(journal["paths"]):
        location, backup = tree.get_absolute_path(path), stems[path] + BACKUP_SUFFIX
        has_backup = os.path.lexists(backup)
        is_created = path in created_paths and os.path.lexists(location) and journal["staged"][index] is not None
        if os.path.lexists(stems[path] + STAGED_SUFFIX) or not (has_backup or is_created):
            continue  # never replaced, or already restored
        if not _is_as_written(location, journal, index):
            modified_paths.append(path)
            continue
        if has_backup:
            os.rename(backup, location)
        else:
            os.unlink(location)
        restored_count += 1
    notes = [f"rolled back {format_count(restored_count, 'file')} of an interrupted write"] if restored_count else []
    if modified_paths:
        notes.append(f"not rolled back, because modified after the interrupted write: {format_list(modified_paths)}")
    return notes


def _is_as_written(location: str, journal: dict[str, Any], index: int) -> bool:
    """Return whether `location` is still as the write left it. Unlike a signature, a checksum survives a copy."""
    if (signature := journal["staged"][index]) is None:
        return not os.path.lexists(location)
    if os.path.islink(location) or not os.path.isfile(location):
        return False
    if "checksums" in journal:
        return bool(zlib.crc32(read_file(location, location)[0]) == journal["checksums"][index])
    return bool(list(get_stat_signature(os.lstat(location))) == signature)
