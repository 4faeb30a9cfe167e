"""Detection of a write that was killed, after which a tree is a mixture of old and new files."""

import os
from contextlib import suppress

from tunepatch.errors import TunepatchError

TEMPORARY_PREFIX = ".tunepatch-"
JOURNAL_NAME = f"{TEMPORARY_PREFIX}journal"


def reject_interrupted_write(directory: str) -> None:
    """Raise an error if the absolute path `directory` has a journal. Wait for a write that is still running."""
    journal_path = os.path.join(directory, JOURNAL_NAME)
    if not os.path.lexists(journal_path):
        return
    import fcntl

    with suppress(OSError):  # without access to the lock, assume that the writer is dead
        lock_fd = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(lock_fd, fcntl.LOCK_SH)
            if not os.path.lexists(journal_path):
                return
        finally:
            os.close(lock_fd)
    raise TunepatchError(
        "a write was interrupted, so only some files may have been changed",
        journal_path,
        hint=f"run that command again, or any edit with --in-place and -C {directory}, which first rolls it back",
    )


def reject_interrupted_write_above(directory: str) -> None:
    while (parent := os.path.dirname(directory)) != directory:
        reject_interrupted_write(directory := parent)
