"""Read access to a source tree, on disk or in memory."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from tunepatch.core.content_detection import is_recipe_content, may_be_recipe, reject_lfs_pointer
from tunepatch.core.formatting import format_list
from tunepatch.core.interrupted_write import (
    JOURNAL_NAME,
    TEMPORARY_PREFIX,
    reject_interrupted_write,
    reject_interrupted_write_above,
)
from tunepatch.errors import TunepatchError, wrap_os_error

StatSignature = tuple[int, int, int]  # inode, size and modification time

SKIPPED_DIRECTORIES = frozenset({".git", ".pc", "debian"})
MAX_FILE_SIZE = 1 << 30


def get_stat_signature(status: os.stat_result) -> StatSignature:
    return status.st_ino, status.st_size, status.st_mtime_ns


def validate_file_size(size: int, path: str) -> None:
    if size > MAX_FILE_SIZE:
        raise TunepatchError(f"larger than the limit of {MAX_FILE_SIZE >> 30} GiB; exclude it", path)


def read_file(location: str | int, display_name: str, max_size: int = -1) -> tuple[bytes, StatSignature]:
    """Read the file at `location`, a path or a file descriptor. Errors name it as `display_name`."""
    try:
        with open(location, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            validate_file_size(status.st_size, display_name)
            data = file.read(max_size)
    except OSError:
        with wrap_os_error("read it", display_name, "check its name and permissions"):
            raise
    reject_lfs_pointer(data, display_name)
    return data, get_stat_signature(status)


def is_listed_under(top: str, path: str) -> bool:
    """Return whether `list_files(top)` includes a file at `path`."""
    if top != "." and not f"{path}/".startswith(f"{top}/"):
        return False
    names = path.split("/")
    depth = 0 if top == "." else top.count("/") + 1
    return ".git" not in names and SKIPPED_DIRECTORIES.isdisjoint(names[depth:-1])


def _reject_nul(path: str) -> None:
    if "\0" in path:
        raise TunepatchError(f"the path {path!r:.80} contains a NUL; is the file that names it corrupt, or UTF-16?")


class SourceTree(ABC):
    """Files by their paths relative to the source root."""

    root: str  # the name of the root in messages
    stat_signatures: dict[str, StatSignature]  # of each file on disk when it was first read
    recovery_notes: Sequence[str] = ()  # about an interrupted write that `lock_and_recover_directory` rolled back

    @abstractmethod
    def read_bytes(self, path: str) -> bytes: ...

    @abstractmethod
    def is_file(self, path: str) -> bool: ...

    @abstractmethod
    def list_files(self, top: str) -> list[str]:
        """Return the file `top`, or the files below the directory `top`, including symbolic links to files."""

    def read_prefix(self, path: str, max_size: int) -> bytes:
        return self.read_bytes(path)[:max_size]

    def is_directory(self, path: str) -> bool:
        return not self.is_file(path) and bool(self.list_files(path))

    def is_link(self, path: str) -> bool:
        """Return whether `path` itself is a symbolic link. `resolve_path` returns its target."""
        return False

    def is_recipe(self, path: str) -> bool:
        return is_recipe_content(self.read_bytes(path))

    def get_mode(self, path: str) -> int | None:
        """Return the permission bits, or None for a file that is not on disk."""
        return None

    def resolve_path(self, argument: str) -> str:
        """Return the normalised path from the root for a user's `argument`."""
        return os.path.normpath(argument)

    def validate_path_in_root(self, path: str) -> None:
        """Reject a path that leaves the root or passes through a symbolic link."""
        _reject_nul(path)
        directory, _, name = path.rpartition("/")
        names = path.split("/")
        if ".git" in names:
            raise TunepatchError("belongs to git, so it may not be changed", path)
        if names[0] in ("", "..", ".") or name in ("", "..", ".") or not self.is_real_directory(directory or "."):
            raise TunepatchError("is outside the source tree or behind a link, so it may not be changed; see -C", path)
        if self.is_link(path):
            message = f"is a symbolic link to {self.resolve_path(path)}, so it may not be changed"
            raise TunepatchError(message, path, hint="edit its target, replace it with a copy, or exclude it")

    def is_real_directory(self, directory: str) -> bool:
        """Return whether `directory`, which need not exist, is a normalised path without symbolic links."""
        return self.resolve_path(directory) == directory

    def describe_paths(self, paths: Sequence[str]) -> str:
        if not paths and self.root == ".":
            return "the current directory"
        return format_list(f"'{path}'" for path in paths or [self.root])

    def find_in_ancestors(self, path: str, name: str) -> str | None:
        """Return the path of the file called `name` in the closest ancestor directory of `path`."""
        while path.strip("/"):
            path = os.path.dirname(path)
            if self.is_file(candidate := os.path.join(path, name)):
                return candidate
        return None


class MemoryTree(SourceTree):
    def __init__(self, files: Mapping[str, bytes], root: str = ".") -> None:
        self.files, self.root, self.stat_signatures = files, root, {}

    def read_bytes(self, path: str) -> bytes:
        if path not in self.files:
            raise TunepatchError("no such file", path, hint="check its name")
        return self.files[path]

    def is_file(self, path: str) -> bool:
        return path in self.files

    def list_files(self, top: str) -> list[str]:
        return [path for path in self.files if is_listed_under(top, path)]


class DirectoryTree(SourceTree):
    """A tree on disk. Reading a file that has changed since its first read is an error."""

    def __init__(self, root: str | os.PathLike[str] = ".") -> None:
        self.root = os.fspath(root)
        if not os.path.isdir(self.root):
            raise TunepatchError("no such directory; name the root of the source tree", self.root)
        self.real_root = os.path.realpath(self.root)
        self.stat_signatures = {}
        self.is_journal_checked = False
        self._root_prefix = os.path.join(self.real_root, "")
        self._regular_files: set[str] = set()  # seen by `list_files`, so known not to be links
        self._real_directories: set[str] = set()
        self._recipe_flags: dict[str, bool] = {}

    def get_absolute_path(self, path: str) -> str:
        return path if path.startswith("/") else self._root_prefix + path

    def check_journals(self) -> None:
        """Refuse to read a partly written tree. This waits for the first read, so that a writer can recover first."""
        if not self.is_journal_checked:
            reject_interrupted_write(self.real_root)
            reject_interrupted_write_above(self.real_root)
            self.is_journal_checked = True

    def is_real_directory(self, directory: str) -> bool:
        if directory not in self._real_directories and super().is_real_directory(directory):
            self._real_directories.add(directory)
        return directory in self._real_directories

    def is_recipe(self, path: str) -> bool:
        if path not in self._recipe_flags:
            try:
                self._recipe_flags[path] = may_be_recipe(self.get_absolute_path(path)) and super().is_recipe(path)
            except OSError:
                return False  # `read_bytes` reports the error
        return self._recipe_flags[path]

    def resolve_path(self, argument: str) -> str:
        _reject_nul(argument)
        return os.path.relpath(os.path.realpath(self.get_absolute_path(argument)), self.real_root)

    def read_bytes(self, path: str) -> bytes:
        return self.read_prefix(path, -1)

    def read_prefix(self, path: str, max_size: int) -> bytes:
        self.check_journals()
        data, signature = read_file(self.get_absolute_path(path), path, max_size)
        self.require_unchanged(path, signature)
        return data

    def require_unchanged(self, path: str, signature: StatSignature) -> None:
        if self.stat_signatures.setdefault(path, signature) != signature:
            raise TunepatchError("changed while tunepatch was running; run the command again", path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(self.get_absolute_path(path))

    def is_directory(self, path: str) -> bool:
        return os.path.isdir(self.get_absolute_path(path))

    def is_link(self, path: str) -> bool:
        return path not in self._regular_files and os.path.islink(self.get_absolute_path(path))

    def get_mode(self, path: str) -> int:
        return stat.S_IMODE(os.stat(self.get_absolute_path(path)).st_mode)

    def list_files(self, top: str) -> list[str]:
        self.check_journals()
        if ".git" in top.split("/"):
            return []
        if top != ".":
            reject_interrupted_write_above(self.get_absolute_path(top))
        if not self.is_directory(top):
            return [top] if self.is_file(top) else []
        files, links = [], []
        pending_prefixes = ["" if top == "." else f"{top}/"]
        while pending_prefixes:
            prefix = pending_prefixes.pop()
            with (
                wrap_os_error("list it", prefix or ".", "check its permissions"),
                os.scandir(self.get_absolute_path(prefix)) as entries,
            ):
                for entry in entries:
                    name = entry.name
                    if name[0] == "." and (name == ".git" or name.startswith(TEMPORARY_PREFIX)):
                        if name == JOURNAL_NAME and prefix:
                            reject_interrupted_write(os.path.dirname(entry.path))
                    elif entry.is_file(follow_symlinks=False):
                        files.append(prefix + name)
                    elif entry.is_dir(follow_symlinks=False):
                        if name not in SKIPPED_DIRECTORIES:
                            pending_prefixes.append(f"{prefix}{name}/")
                    elif os.path.isfile(entry.path):
                        links.append(prefix + name)
        self._regular_files.update(files)
        return files + links
