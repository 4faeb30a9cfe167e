"""Atomic commit of a change set to disk.

New content is staged beside each file, synced, and renamed over it, while a backup keeps the old content. A journal in
the root records each phase, so that the run after a SIGKILL or a power failure can roll the write back.
"""

import errno
import fcntl
import os
import signal
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice

from tunepatch.core import journal
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.interrupted_write import JOURNAL_NAME, reject_interrupted_write_above
from tunepatch.core.journal import BACKUP_SUFFIX, STAGED_SUFFIX
from tunepatch.core.parallel import STOP_SIGNALS, defer_signals
from tunepatch.core.source_tree import DirectoryTree, StatSignature, get_stat_signature
from tunepatch.core.splice import iter_chunks
from tunepatch.core.tree_scan import map_paths
from tunepatch.errors import TunepatchError, wrap_os_error

_BATCH_SIZE = 1024  # chunks in one write
_UNCHANGED_HINT = "nothing was changed"


@contextmanager
def lock_and_recover_directory(tree: DirectoryTree) -> Iterator[None]:
    """Hold the exclusive write lock on `tree`, after recovering from any interrupted write in its root."""
    reject_interrupted_write_above(tree.real_root)
    with ExitStack() as stack:
        with wrap_os_error("lock it", tree.root):
            lock_fd = os.open(tree.real_root, os.O_RDONLY)
            stack.callback(os.close, lock_fd)
            fcntl.flock(lock_fd, fcntl.LOCK_EX)
        with wrap_os_error("recover from an interrupted write", JOURNAL_NAME):
            notes = journal.recover_journal(tree)
        tree.recovery_notes = [*tree.recovery_notes, *notes]
        tree.is_journal_checked = True
        try:
            yield
        except TunepatchError as error:
            if notes:  # a failed command prints no notes, but the recovery has modified files
                raise error.copy_with_hint(f"before this error: {'; '.join(notes)}") from error
            raise


def commit_changes(changes: ChangeSet) -> None:
    """Write `changes`, whose base is a DirectoryTree. The caller holds `lock_and_recover_directory`."""
    tree, paths = changes.get_directory(), changes.paths
    if not paths:
        return
    tree.check_journals()  # before this write has a journal of its own
    token = os.urandom(4).hex()
    stems = journal.get_temporary_stems(tree, token, paths)
    directories = sorted(journal.get_ancestor_directories(paths))
    new_directories = [path for path in directories if not os.path.lexists(tree.get_absolute_path(path))]
    new_files = [path for path in paths if not tree.is_file(path)]
    try:
        with wrap_os_error("write in it", tree.root, _UNCHANGED_HINT):
            journal.append_record(
                tree, {"token": token, "paths": paths, "folders": new_directories, "created": new_files}
            )
            with closing(
                map_paths(changes, lambda path: _write_staged_file(changes, path, stems[path]), paths)
            ) as results:
                signatures, checksums = zip(*results, strict=True)
            # A separate pass lets the disk write all the files concurrently.
            _flush_to_disk(tree, (stems[path] + STAGED_SUFFIX for path in paths if changes.is_file(path)))
            journal.append_record(tree, {"staged": signatures, "checksums": checksums})
            _flush_to_disk(tree, [JOURNAL_NAME, "."])
            with defer_signals():
                for path, signature in zip(paths, signatures, strict=True):
                    _replace_file(tree, path, stems[path], is_deletion=signature is None)
                _flush_to_disk(tree, [".", *directories])
                if signal.sigpending() & STOP_SIGNALS:
                    journal.recover_journal(tree)
                    raise TunepatchError("interrupted", hint=_UNCHANGED_HINT)
                journal.append_record(tree, {"done": True})
        # The write is committed, so a failure here must not be reported as a rollback.
        with suppress(OSError):
            _flush_to_disk(tree, [JOURNAL_NAME])
    finally:
        with defer_signals():
            journal.recover_journal(tree)


def _flush_to_disk(tree: DirectoryTree, paths: Iterable[str]) -> None:
    for path in paths:
        fd = os.open(tree.get_absolute_path(path), os.O_RDONLY)
        try:
            os.fsync(fd)
        except OSError as error:
            if error.errno != errno.EINVAL:  # some file systems cannot sync a directory
                raise
        finally:
            os.close(fd)


def _write_staged_file(changes: ChangeSet, path: str, stem: str) -> tuple[StatSignature | None, int | None]:
    """Write the new content of `path` to its staged file. Return its signature and checksum, or None for a deletion."""
    location = changes.get_directory().get_absolute_path(path)
    with wrap_os_error("write it", path, _UNCHANGED_HINT):
        old_status = os.stat(location) if os.path.exists(location) else None
        if old_status and not os.access(location, os.W_OK):
            raise TunepatchError(f"is read-only; make it writable or exclude it; {_UNCHANGED_HINT}", path)
        if not changes.is_file(path):
            return None, None
        if not old_status:
            os.makedirs(os.path.dirname(location), exist_ok=True)
        checksum = 0
        with open(stem + STAGED_SUFFIX, "xb") as file:
            if old_status:
                with suppress(PermissionError):  # only root can change the owner
                    os.fchown(file.fileno(), old_status.st_uid, old_status.st_gid)
            if (mode := changes.get_mode(path)) is not None:
                os.fchmod(file.fileno(), mode)
            chunks = iter_chunks(*changes.get_base_and_splices(path))
            while batch := list(islice(chunks, _BATCH_SIZE)):
                file.write(data := b"".join(batch))
                checksum = zlib.crc32(data, checksum)
            file.flush()
            if hasattr(os, "posix_fadvise"):  # on Linux, this starts writeback without waiting for it
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return get_stat_signature(os.stat(stem + STAGED_SUFFIX)), checksum


def _replace_file(tree: DirectoryTree, path: str, stem: str, is_deletion: bool) -> None:
    location = tree.get_absolute_path(path)
    with wrap_os_error("replace it", path, _UNCHANGED_HINT):
        if path in tree.stat_signatures:
            tree.require_unchanged(path, get_stat_signature(os.lstat(location)))
        elif not is_deletion and os.path.lexists(location):
            raise TunepatchError(f"already exists, so a new file cannot be created; move it; {_UNCHANGED_HINT}", path)
        if is_deletion:
            os.rename(location, stem + BACKUP_SUFFIX)
            return
        if path in tree.stat_signatures:
            _create_backup(tree, path, stem + BACKUP_SUFFIX)
        os.rename(stem + STAGED_SUFFIX, location)


def _create_backup(tree: DirectoryTree, path: str, backup: str) -> None:
    """Link or copy `path` to `backup`. A rename would leave `path` missing after a SIGKILL."""
    location = tree.get_absolute_path(path)
    try:
        os.link(location, backup)
    except OSError:
        import shutil

        shutil.copy2(location, backup)
        _flush_to_disk(tree, [backup])
        tree.require_unchanged(path, get_stat_signature(os.lstat(location)))
