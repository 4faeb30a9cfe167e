"""The file debian/patches/series, and the source tree before and after each of its patches."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree, SourceTree
from tunepatch.core.text import BOM, decode_text, detect_newline, encode_text, is_binary, require_utf8
from tunepatch.errors import TunepatchError, add_error_location
from tunepatch.patches.environment import get_vendor_name

PATCH_DIRECTORY = "debian/patches"
QUILT_DIRECTORY = ".pc"


class SeriesEntry(NamedTuple):
    name: str
    strip: int = 1

    @property
    def path(self) -> str:
        return f"{PATCH_DIRECTORY}/{self.name}"


class AppliedState(NamedTuple):
    names: list[str]  # of the patches that are applied to the files on disk
    unpatched_tree: SourceTree


def parse_patch_name(argument: str) -> str:
    """Return the name of a patch in the series. `argument` may include the directory, as a shell completes it."""
    name = argument.strip().removeprefix("./").removeprefix(f"{PATCH_DIRECTORY}/")
    if (
        not name.isprintable()
        or re.search(r"[\s#]|^-|(?:^|\.)series$", name)
        or any(part in ("", ".", "..") for part in name.split("/"))
    ):
        hint = "use a name such as fix.patch, without spaces, # or .."
        raise TunepatchError(f"'{name}' cannot name a patch in {PATCH_DIRECTORY}", hint=hint)
    return name


def parse_series(data: bytes) -> list[SeriesEntry]:
    """Parse a series file. dpkg-source accepts any options and ignores them; only quilt's strip level is kept."""
    if is_binary(data):
        require_utf8(data)
    entries: dict[str, SeriesEntry] = {}
    for line_number, words in _split_lines(data):
        name = os.path.normpath(words[0])
        if name.split("/")[0] in ("..", ""):
            raise TunepatchError(
                f"{name} is outside the directory of the series", line=line_number, hint="move it there"
            )
        if name in entries:
            raise TunepatchError(f"{name} is listed twice", line=line_number, hint="remove one line")
        level = re.search(r"-p ?([0-9]{1,2})\b", " ".join(words[1:]))
        entries[name] = SeriesEntry(name, int(level[1]) if level else 1)
    return list(entries.values())


def read_pushed_names(source_tree: SourceTree) -> list[str]:
    """Return the names of the patches that quilt or dpkg-source has applied."""
    path = f"{QUILT_DIRECTORY}/applied-patches"
    return [words[0] for _, words in _split_lines(source_tree.read_bytes(path))] if source_tree.is_file(path) else []


class Series:
    def __init__(self, source_tree: DirectoryTree, working_tree: SourceTree | None = None) -> None:
        """`working_tree` replaces `source_tree` as the sources to which the patches may be applied."""
        self.source_tree, self.working_tree = source_tree, working_tree or source_tree
        vendor_path = f"{PATCH_DIRECTORY}/{get_vendor_name()}.series"  # dpkg-source prefers it
        path = vendor_path if source_tree.is_file(vendor_path) else f"{PATCH_DIRECTORY}/series"
        self.path = source_tree.resolve_path(path) if source_tree.is_link(path) else path
        self.data = source_tree.read_bytes(self.path) if source_tree.is_file(self.path) else b""
        with add_error_location(self.path):
            self.patches = parse_series(self.data)
        self.pushed_names = read_pushed_names(source_tree)

    def list_disabled_patches(self) -> list[SeriesEntry]:
        """Return the patch files that a comment line of the series names, with any text around the name."""
        comments = re.findall(r"(?m)^[ \t]*#(.*)", decode_text(self.data.removeprefix(BOM)))
        words = " ".join(comments).replace("#", " ").split()
        names = dict.fromkeys(name for word in words for name in (word, *re.findall(r"[\w.+/-]*[\w+-]", word)))
        paths = set(self.source_tree.list_files(PATCH_DIRECTORY)) if names else set()
        return [entry for name in names if (entry := SeriesEntry(os.path.normpath(name))).path in paths]

    @property
    def names(self) -> list[str]:
        return [patch.name for patch in self.patches]

    def format_with_entry(self, name: str) -> bytes:
        """Return the content of the series file with `name` as its last line."""
        newline = detect_newline(self.data, 0)
        separator = b"" if self.data[-1:] in (b"", b"\n") else newline
        return self.data + separator + encode_text(name) + newline

    @cached_property
    def applied_state(self) -> AppliedState:
        if self.pushed_names:
            return AppliedState(self.pushed_names, self._read_quilt_backups())
        from tunepatch.patches.applied_patches import unapply_series

        patch_count, tree = unapply_series(self.working_tree, self.patches, self.path)
        return AppliedState(self.names[:patch_count], tree)

    def _read_quilt_backups(self) -> ChangeSet:
        """Return the source tree without the pushed patches, from the backups in .pc."""
        source_tree, tree = self.source_tree, ChangeSet(self.working_tree)
        for name in reversed(self.pushed_names):
            directory = os.path.normpath(f"{QUILT_DIRECTORY}/{name}")
            if not directory.startswith(f"{QUILT_DIRECTORY}/") or not source_tree.is_directory(directory):
                message = f"{name} is applied, but its backups are missing"
                raise TunepatchError(message, QUILT_DIRECTORY, hint="unpack the sources again")
            for parent, _, file_names in os.walk(source_tree.get_absolute_path(directory)):
                for file_name in file_names:
                    backup_path = os.path.relpath(os.path.join(parent, file_name), source_tree.real_root)
                    if (path := backup_path[len(directory) + 1 :]) == ".timestamp":
                        continue
                    if os.path.getsize(source_tree.get_absolute_path(backup_path)):
                        tree.stage_copy(backup_path, path)
                    elif tree.is_file(path):  # an empty backup means that the patch created the file
                        tree.stage_deletion(path)
        self._verify_quilt_backups(tree)
        return tree

    def _verify_quilt_backups(self, unpatched_tree: ChangeSet) -> None:
        """The backups are outdated if a new release was unpacked over applied patches."""
        tree, entries_by_name = unpatched_tree, dict(zip(self.names, self.patches, strict=True))
        try:
            for name in self.pushed_names:
                tree = self.get_patched_tree(tree, entries_by_name.get(name, SeriesEntry(name)))
        except TunepatchError:
            return  # a patch that was applied with fuzz, or has been deleted, cannot be verified
        for path in tree.find_differing_paths(self.working_tree, unpatched_tree.paths):
            hint = "keep your edits with 'quilt refresh', or remove .pc if these are new, unpatched sources"
            raise TunepatchError("differs from the result of the applied patches", path, hint=hint)

    def get_tree_before(self, name: str) -> SourceTree:
        """Return the sources with the patches before `name` applied, or all of them if it is not listed."""
        tree = self.applied_state.unpatched_tree
        for patch in self.patches[: self.names.index(name)] if name in self.names else self.patches:
            tree = self.get_patched_tree(tree, patch)
        return tree

    def find_later_error(self, patch: SeriesEntry, tree: SourceTree) -> TunepatchError | None:
        """Return the error of the first patch after `patch` that does not apply. `tree` has `patch` applied."""
        try:
            for later_patch in self.patches[self.patches.index(patch) + 1 :] if patch in self.patches else ():
                tree = self.get_patched_tree(tree, later_patch)
        except TunepatchError as error:
            return error
        return None

    def get_patched_tree(self, base: SourceTree, patch: SeriesEntry) -> ChangeSet:
        """Return `base` with `patch` applied in memory."""
        from tunepatch.patches.apply import PatchConflictError, apply_patch
        from tunepatch.patches.parser import parse_patch

        tree = base.create_snapshot() if isinstance(base, ChangeSet) else ChangeSet(base)
        try:
            with add_error_location(patch.path):
                apply_patch(tree, parse_patch(self.source_tree.read_bytes(patch.path), patch.strip))
        except PatchConflictError as error:
            if patch.strip != 1:  # dpkg-source always uses -p1
                return self.get_patched_tree(base, patch._replace(strip=1))
            raise error.copy_with_hint(self._format_conflict_hint(base, patch)) from error
        return tree

    def _format_conflict_hint(self, base: SourceTree, patch: SeriesEntry) -> str:
        from tunepatch.patches.applied_patches import unapply_patches
        from tunepatch.patches.dep3 import Header
        from tunepatch.patches.provenance import PatchProvenance

        if PatchProvenance.parse_header(Header(self.source_tree.read_bytes(patch.path))):
            return f"run 'tunepatch refresh {patch.name}'"
        if unapply_patches(base, [patch]):
            return (
                f"the sources already have its changes: if upstream has merged it, run 'quilt delete -r {patch.name}'"
            )
        return f"run 'quilt push -f {patch.name}', resolve the conflict, and run 'quilt refresh' and 'quilt pop -a'"


def _split_lines(data: bytes) -> list[tuple[int, list[str]]]:
    """Return the number and the words of each line that is not blank or a comment."""
    lines = (re.sub(r"(?:^|\s)#.*", "", line).split() for line in decode_text(data.removeprefix(BOM)).split("\n"))
    return [(line_number, words) for line_number, words in enumerate(lines, 1) if words]
