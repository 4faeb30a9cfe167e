"""GitTree and find_unchanged_paths, against real git."""

import pytest

from support.packages import commit_all
from support.running import require_programs, run_tool, write_files
from tunepatch.core.git_tree import GitTree, find_unchanged_paths
from tunepatch.core.source_tree import DirectoryTree, MemoryTree
from tunepatch.core.tree_scan import ScanSettings, configure_scans, map_file_contents
from tunepatch.errors import TunepatchError

FILES = {"top.txt": "top\n", "sub/a.yaml": "a\n", "sub/é \t\n.yaml": "no newline", "sub/deep/empty": ""}


@pytest.fixture
def repository(tmp_path):
    require_programs("git")
    write_files(tmp_path, FILES)
    commit_all(tmp_path)
    return tmp_path


def read_all_files(tree):
    return {path: tree.read_bytes(path).decode() for path in tree.list_files(".")}


def test_revision_is_read_instead_of_working_copy(repository):
    (repository / "top.txt").write_text("modified\n")
    tree = GitTree(str(repository), "HEAD")
    assert read_all_files(tree) == FILES
    assert tree.get_blob_id("sub/deep/empty") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    assert tree.is_directory("sub")
    with pytest.raises(TunepatchError, match="absent: no such file in revision 'HEAD'"):
        tree.read_bytes("absent")


def test_paths_are_relative_to_subdirectory_even_in_git_hook(repository, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(repository / ".git"))
    tree = GitTree(str(repository / "sub"), "HEAD")
    assert read_all_files(tree) == {path[4:]: text for path, text in FILES.items() if path.startswith("sub/")}
    assert tree.resolve_path(str(repository / "sub/deep")) == "deep"


def test_links_to_files_are_followed(repository):
    for name, target in {"broken": "absent", "directory": "deep", "inner": "a.yaml", "outer": "../top.txt"}.items():
        (repository / "sub" / name).symlink_to(target)
    commit_all(repository)
    tree = GitTree(str(repository / "sub"), "HEAD")
    assert {path: text for path, text in read_all_files(tree).items() if tree.is_link(path)} == {
        "inner": "a\n",
        "outer": "top\n",
    }
    assert [tree.resolve_path(path) for path in ("inner", "outer", "directory")] == ["a.yaml", "outer", "deep"]


def test_forked_workers_do_not_share_reader(repository):
    files = {f"many/{index}": f"{index}\n" * 20_000 for index in range(40)}
    write_files(repository, files)
    commit_all(repository)
    tree = GitTree(str(repository), "HEAD")
    assert tree.read_bytes("top.txt") == b"top\n"
    with configure_scans(ScanSettings(job_count=3)):
        assert dict(map_file_contents(tree, lambda path, data: (path, data.decode()), list(files))) == files
    assert tree.read_bytes("sub/a.yaml") == b"a\n"


@pytest.mark.parametrize("revision", ["absent", "--all", "-h", "", "HEAD~5", "HEAD..HEAD"])
def test_unknown_revision_is_error(repository, revision):
    with pytest.raises(TunepatchError, match=f"cannot read git revision '{revision}': unknown revision"):
        GitTree(str(repository), revision)


def test_missing_repository_and_missing_git_are_errors(tmp_path, monkeypatch):
    require_programs("git")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(TunepatchError, match="not a git repository"):
        GitTree(str(tmp_path), "HEAD")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TunepatchError, match="install git"):
        GitTree(str(tmp_path), "HEAD")


def test_missing_blob_is_error(repository):
    tree = GitTree(str(repository), "HEAD")
    blob_id = tree.get_blob_id("top.txt")
    (repository / ".git/objects" / blob_id[:2] / blob_id[2:]).unlink()
    with pytest.raises(TunepatchError, match="git cannot read blob"):
        tree.read_bytes("top.txt")
    assert tree.read_bytes("sub/a.yaml") == b"a\n"


@pytest.mark.parametrize(
    "git_command",
    ["status", "add a.yaml", "update-index --assume-unchanged a.yaml", "update-index --skip-worktree a.yaml"],
)
def test_modified_and_deleted_files_are_not_unchanged(repository, git_command):
    directory = repository / "sub"
    (directory / "a.yaml").write_text("b\n")
    (directory / "deep/empty").unlink()
    run_tool(directory, "git", *git_command.split())
    revision, working_copy = GitTree(str(directory), "HEAD"), DirectoryTree(directory)
    assert find_unchanged_paths(revision, working_copy) == {"é \t\n.yaml"}
    assert find_unchanged_paths(working_copy, revision) == {"é \t\n.yaml"}


def test_revisions_are_compared_by_blob_id(repository):
    (repository / "top.txt").write_text("modified\n")
    commit_all(repository)
    old, new = GitTree(str(repository), "HEAD~"), GitTree(str(repository), "HEAD")
    assert find_unchanged_paths(old, new) == FILES.keys() - {"top.txt"}
    assert find_unchanged_paths(old, MemoryTree({"top.txt": b"top\n"})) == set()
