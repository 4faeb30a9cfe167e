"""MemoryTree, which must behave as DirectoryTree does."""

import pytest

from support.running import write_files
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree, MemoryTree
from tunepatch.core.unified_diff import iter_file_diffs
from tunepatch.errors import TunepatchError

PATHS = ["a", "ab/c", "sub/a", "sub/deep/b", "sub/.git", "sub/debian/rules", "debian/control", ".pc/a", ".git/HEAD"]
FILES = {path: f"{path}\n".encode() for path in PATHS}


@pytest.mark.parametrize("path", [".", "a", "sub", "sub/deep", "sub/debian", "debian", "su", "sub/.git"])
def test_memory_tree_lists_same_files_as_directory_tree(tmp_path, path):
    memory_tree, directory_tree = MemoryTree(FILES), DirectoryTree(write_files(tmp_path, FILES))
    assert sorted(memory_tree.list_files(path)) == sorted(directory_tree.list_files(path))
    assert memory_tree.is_directory(path) == directory_tree.is_directory(path)
    assert memory_tree.is_file(path) == directory_tree.is_file(path)


def test_memory_tree_reports_missing_file():
    with pytest.raises(TunepatchError, match="absent: no such file"):
        MemoryTree(FILES).read_bytes("absent")


def test_change_set_does_not_modify_memory_tree():
    changes = ChangeSet(tree := MemoryTree(FILES))
    changes.stage_write("a", b"new\n")
    assert [diff.text for diff in iter_file_diffs(changes)] == [b"--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+new\n"]
    assert tree.read_bytes("a") == b"a\n"


@pytest.mark.parametrize("path", ["../a", "/a", "sub/../../a", "sub//a", "sub/..", "sub/", "."])
def test_path_outside_root_or_not_normalized_is_rejected(tmp_path, path):
    for tree in (MemoryTree(FILES), DirectoryTree(tmp_path)):
        with pytest.raises(TunepatchError, match="outside the source tree"):
            tree.validate_path_in_root(path)
