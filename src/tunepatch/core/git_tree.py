"""A revision of a git repository as a source tree, read from the object store without a checkout."""

import os
import subprocess
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, cast

from tunepatch.core.content_detection import reject_lfs_pointer
from tunepatch.core.source_tree import DirectoryTree, SourceTree, is_listed_under, validate_file_size
from tunepatch.errors import TunepatchError, wrap_os_error

_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_FILE_MODE_PREFIX = "100"
_MAX_LINK_DEPTH = 40
# A git hook exports these, and they would make git take a subdirectory for the top of the working tree.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def _start_git(directory: str, *arguments: str, stderr: int = subprocess.PIPE) -> "subprocess.Popen[bytes]":
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    with wrap_os_error("run git", directory, "install git to read a revision"):
        return subprocess.Popen(
            ["git", "-C", directory, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment,
        )


def _run_git(directory: str, *arguments: str, input_text: str = "") -> str:
    """Return the standard output of git. If it fails, raise a TunepatchError with its first message."""
    process = _start_git(directory, *arguments)
    output, messages = map(os.fsdecode, process.communicate(os.fsencode(input_text)))
    if process.returncode:
        raise TunepatchError(messages.strip().partition("\n")[0].removeprefix("fatal: ") or "git failed")
    return output


def _stop_git(process: "subprocess.Popen[bytes]") -> None:
    # Forked workers may hold its standard input open, so end of file would not stop it.
    with suppress(BrokenPipeError), process:
        process.kill()


class GitTree(SourceTree):
    """The files of `revision` below `directory`, which may be a subdirectory of the repository."""

    def __init__(self, directory: str, revision: str) -> None:
        self.root, self.stat_signatures = revision, {}
        self.revision = revision
        self._directory = os.path.realpath(directory)
        self._blob_ids: dict[str, str] = {}
        self._link_blob_ids: dict[str, str] = {}  # of the links themselves, whose content is the target's path
        self.unread_submodules: dict[str, str] = {}  # the commit id by path
        self._submodule_trees: dict[str, GitTree] = {}  # by the path of each of their files
        self._readers: dict[tuple[int, int], subprocess.Popen[bytes]] = {}
        try:
            object_id = _run_git(self._directory, "rev-parse", "--verify", "--end-of-options", revision).strip()
            listing = _run_git(self._directory, "ls-tree", "-r", "-z", object_id)
        except TunepatchError as error:
            cause = "unknown revision" if error.cause == "Needed a single revision" else error.message
            raise TunepatchError(f"cannot read git revision '{revision}': {cause}", directory) from error
        for record in listing.split("\0")[:-1]:
            attributes, _, path = record.partition("\t")
            mode, _, blob_id = attributes.split()
            if mode.startswith(_FILE_MODE_PREFIX):
                self._blob_ids[path] = blob_id
            elif mode == _LINK_MODE and "\n" not in path:
                self._link_blob_ids[path] = blob_id
            elif mode == _SUBMODULE_MODE:
                self.unread_submodules[path] = blob_id
        if self._link_blob_ids:
            self._blob_ids |= self._find_link_target_ids(object_id)
        for path in list(self.unread_submodules):
            if os.path.exists(os.path.join(self._directory, path, ".git")):
                self._add_submodule(path)

    def _add_submodule(self, directory: str) -> None:
        with suppress(TunepatchError):  # a shallow clone may lack the commit, and most submodules have no tuning
            tree = GitTree(os.path.join(self._directory, directory), self.unread_submodules[directory])
            del self.unread_submodules[directory]
            for path, blob_id in tree._blob_ids.items():
                self._blob_ids[f"{directory}/{path}"] = blob_id
                self._submodule_trees[f"{directory}/{path}"] = tree._submodule_trees.get(path, tree)
                if tree.is_link(path):
                    self._link_blob_ids[f"{directory}/{path}"] = tree._link_blob_ids[path]

    def _find_link_target_ids(self, object_id: str) -> dict[str, str]:
        """Return the blob id of the target of each link that leads to a file in the repository."""
        # The reply for a broken link has two lines, so an empty request, answered by " missing", separates replies.
        requests = "".join(f"{object_id}:./{path}\n\n" for path in self._link_blob_ids)
        output = _run_git(self._directory, "cat-file", "--batch-check", "--follow-symlinks", input_text=requests)
        replies = zip(self._link_blob_ids, map(str.split, output.split("\n missing\n")), strict=False)
        return {path: fields[0] for path, fields in replies if fields[1] == "blob"}

    def get_blob_id(self, path: str) -> str:
        if path not in self._blob_ids:
            raise TunepatchError(f"no such file in revision '{self.revision}'", path, hint="check its name")
        return self._blob_ids[path]

    def read_bytes(self, path: str) -> bytes:
        data = self._submodule_trees.get(path, self)._read_blob(self.get_blob_id(path), path)
        reject_lfs_pointer(data, path)
        return data

    def is_recipe(self, path: str) -> bool:
        """Recipes stay selected: a revision is never edited, and recognising them would decompress every blob."""
        return False

    def is_file(self, path: str) -> bool:
        return path in self._blob_ids

    def is_link(self, path: str) -> bool:
        return path in self._link_blob_ids

    def list_files(self, top: str) -> list[str]:
        return [path for path in self._blob_ids if is_listed_under(top, path)]

    def resolve_path(self, argument: str) -> str:
        if os.path.isabs(argument):
            argument = os.path.relpath(os.path.realpath(argument), self._directory)
        path = os.path.normpath(argument)
        for _ in range(_MAX_LINK_DEPTH):
            if not self.is_link(path):
                break
            link_text = os.fsdecode(self._submodule_trees.get(path, self)._read_blob(self._link_blob_ids[path], path))
            if not self.list_files(target := os.path.normpath(os.path.join(os.path.dirname(path), link_text))):
                break  # a target outside the directory is readable only through the link
            path = target
        return path

    def _read_blob(self, blob_id: str, path: str) -> bytes:
        # Each process and thread has its own reader, so that replies cannot interleave.
        owner = os.getpid(), threading.get_ident()
        if not (reader := self._readers.pop(owner, None)):
            reader = _start_git(self._directory, "cat-file", "--batch", stderr=subprocess.DEVNULL)
            weakref.finalize(self, _stop_git, reader)
        requests, replies = cast(IO[bytes], reader.stdin), cast(IO[bytes], reader.stdout)
        with suppress(BrokenPipeError):
            os.write(requests.fileno(), f"{blob_id}\n".encode())
        if len(header := replies.readline().split()) == 3:
            validate_file_size(size := int(header[2]), path)
            data = replies.read(size)
            if replies.read(1) == b"\n":
                self._readers[owner] = reader  # reusable only after a complete reply
                return data
        message = f"git cannot read blob {blob_id} of revision '{self.revision}'"
        raise TunepatchError(message, path, hint="fetch the missing objects, or run 'git fsck'")


def _get_known_blob_ids(tree: SourceTree) -> Mapping[str, str]:
    """Return the blob id of each file of `tree` for which git knows it."""
    if isinstance(tree, GitTree):
        return tree._blob_ids
    if not isinstance(tree, DirectoryTree):
        return {}
    try:
        listing = _run_git(tree.real_root, "-c", "core.fsmonitor=false", "ls-files", "-z", "-v", "--stage", "-m")
    except TunepatchError:
        return {}  # not a working copy
    blob_ids, unverified_paths = {}, set()
    for record in listing.split("\0")[:-1]:
        attributes, _, path = record.partition("\t")
        status, mode, blob_id, _ = attributes.split()
        # Any other status means modified, unmerged, assume-unchanged or skip-worktree.
        if status == "H" and mode.startswith(_FILE_MODE_PREFIX):
            blob_ids[path] = blob_id
        else:
            unverified_paths.add(path)
    return {path: blob_id for path, blob_id in blob_ids.items() if path not in unverified_paths}


def find_unchanged_paths(old: SourceTree, new: SourceTree) -> set[str]:
    """Return paths that are known to be identical in both trees without reading them. Others may be identical too."""
    if not isinstance(old, GitTree) and not isinstance(new, GitTree):
        return set()
    new_blob_ids = _get_known_blob_ids(new)
    return {path for path, blob_id in _get_known_blob_ids(old).items() if new_blob_ids.get(path) == blob_id}


def iter_submodule_notes(old: SourceTree, new: SourceTree) -> Iterator[str]:
    """Yield a note for each submodule that a revision cannot read, and that may differ."""
    old_commits, new_commits = (tree.unread_submodules if isinstance(tree, GitTree) else {} for tree in (old, new))
    for path in sorted({path for path, _ in old_commits.items() ^ new_commits.items()}):
        if isinstance(new, GitTree) or new.list_files(path):
            yield f"the commit of the submodule {path} is not available, so its files are not compared; fetch it"
