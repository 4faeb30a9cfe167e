"""Detection of, and recovery from, a write that was killed."""

import os
import shutil
import signal
import threading

import pytest

from support.fault_injection import KILL, run_with_injected_fault
from support.running import assert_cli_error, read_tree, run_cli, write_files
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.core.transaction import lock_and_recover_directory

ORIGINAL_FILES = {"sub/a": b"old", "sub/b": b"old", "sub/c": b"old"}
REPLACE = ["source", "replace", "old", "new", "-i", "-j1"]


@pytest.fixture
def interrupted_tree(tmp_path):
    """A tree in which sub/a and sub/b are replaced, and sub/c is not."""
    root = write_files(tmp_path / "parent/tree", ORIGINAL_FILES)
    run_with_injected_fault(root, "rename", 3, KILL, *REPLACE, status=-signal.SIGKILL)
    return root


def recover_tree(root):
    with lock_and_recover_directory(tree := DirectoryTree(root)):
        return tree.recovery_notes


@pytest.mark.slow
def test_commands_reject_interrupted_write_in_above_or_below_root(interrupted_tree):
    for directory in (interrupted_tree, interrupted_tree / "sub", interrupted_tree.parent):
        for arguments in (["check"], ["lint"], REPLACE[:4]):
            assert "a write was interrupted" in assert_cli_error(directory, *arguments)
    for directory in (interrupted_tree / "sub", interrupted_tree.parent):
        assert f"-C {interrupted_tree}," in assert_cli_error(directory, *REPLACE)


def test_next_write_reports_rollback(interrupted_tree):
    assert "rolled back 2 files of an interrupted write" in run_cli(interrupted_tree, *REPLACE).err
    assert read_tree(interrupted_tree) == dict.fromkeys(ORIGINAL_FILES, b"new")


def test_failed_write_reports_rollback(interrupted_tree):
    assert "rolled back 2 files" in run_cli(interrupted_tree, *REPLACE, "absent", status=2).err
    assert read_tree(interrupted_tree) == ORIGINAL_FILES


def test_copy_of_interrupted_tree_is_rolled_back(interrupted_tree, tmp_path):
    recover_tree(copy := shutil.copytree(interrupted_tree, tmp_path / "copy"))
    assert read_tree(copy) == ORIGINAL_FILES


def test_modified_file_is_kept_despite_equal_size_and_time(interrupted_tree):
    status = (path := interrupted_tree / "sub/a").stat()
    path.write_bytes(b"own")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert recover_tree(interrupted_tree)[1].endswith("modified after the interrupted write: sub/a")
    assert read_tree(interrupted_tree) == ORIGINAL_FILES | {"sub/a": b"own"}


def test_deleted_file_and_new_link_are_kept(interrupted_tree):
    for name in "ab":
        (interrupted_tree / "sub" / name).unlink()
    (interrupted_tree / "sub/b").symlink_to("c")
    recover_tree(interrupted_tree)
    assert read_tree(interrupted_tree) == {"sub/c": b"old"}
    assert (interrupted_tree / "sub/b").is_symlink()


@pytest.mark.parametrize("content", ["not JSON\n", '{"paths": ["a"], "staged": []}\n'])
def test_invalid_journal_is_reported(tmp_path, content):
    write_files(tmp_path, {"a": "old", ".tunepatch-journal": content})
    assert "is not a valid tunepatch journal" in assert_cli_error(tmp_path, *REPLACE)


def test_reader_waits_for_running_write(tmp_path):
    listings = []
    reader = threading.Thread(target=lambda: listings.append(DirectoryTree(tmp_path).list_files(".")))
    with lock_and_recover_directory(DirectoryTree(tmp_path)):
        (tmp_path / ".tunepatch-journal").touch()
        reader.start()
        reader.join(timeout=0.1)
        (tmp_path / ".tunepatch-journal").rename(tmp_path / "written")
    reader.join()
    assert listings == [["written"]]
