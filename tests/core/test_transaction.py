"""A write changes every file or none, and only inside the root."""

import os
import resource
import signal
import subprocess

import pytest

import tunepatch
from support.fault_injection import KILL, run_with_injected_fault
from support.running import TUNEPATCH, assert_cli_error, read_tree, replace_text, run_cli, run_command, write_files
from support.samples import ARCHIVED, DISABLE, VEGA

EDIT = ["tensile", "disable-replacement-kernels", "-i"]
MIXED_RECIPE = b"""edits:
  - tensile.disable-replacement-kernels
  - tensile.retarget: {from: gfx1030, to: gfx1031, move: true, optional: true}
"""


def list_entries(tree):
    return sorted(tree.rglob("*"))


def get_unprivileged_prefix():
    """Return a command prefix that drops the capabilities with which root bypasses file permissions."""
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function_name", "call_number"),
    [("fchmod", 1), ("fchmod", 4), ("fsync", 1), ("fsync", 7), ("rename", 1), ("rename", 3), ("rename", 5)],
)
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))", "No space left on device; nothing was changed"),
        ("os.kill(os.getpid(), signal.SIGINT)", "interrupted"),
        ("os.kill(os.getpid(), signal.SIGTERM)", "interrupted"),
    ],
)
def test_fault_during_write_leaves_tree_unchanged(tree, function_name, call_number, fault, message):
    original_state = read_tree(tree), list_entries(tree)
    result = run_with_injected_fault(
        tree, function_name, call_number, fault, "run", "-", "-i", "-j1", stdin=MIXED_RECIPE, status=2
    )
    assert message in result.err
    assert (read_tree(tree), list_entries(tree)) == original_state


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function_name", "call_number"), [("fchmod", 2), ("link", 2), ("rename", 2), ("rename", 4), ("unlink", 2)]
)
def test_sigkill_leaves_complete_files_and_next_run_recovers(tree, function_name, call_number):
    old = read_tree(tree)
    plan = tunepatch.plan(
        [tunepatch.edit(DISABLE), tunepatch.edit("tensile.retarget", from_="gfx1030", to="gfx1031", move=True)], tree
    )
    new = {path: plan.changes.read_bytes(path) for path in {*old, *plan.paths} if plan.changes.is_file(path)}
    run_with_injected_fault(
        tree,
        function_name,
        call_number,
        KILL,
        "run",
        "-",
        "-i",
        "-j1",
        stdin=MIXED_RECIPE,
        status=-signal.SIGKILL,
    )
    for path, content in read_tree(tree).items():
        assert ".tunepatch-" in path or content in (old.get(path), new.get(path))
    run_cli(tree, "run", "-", "-i", stdin=MIXED_RECIPE)
    assert read_tree(tree) == new


@pytest.mark.slow
def test_file_size_limit_leaves_tree_unchanged(tree):
    # Under the limit Python would cache truncated bytecode, and every later run would fail to import it.
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    message = assert_cli_error(
        tree, *EDIT, env=env, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    )
    assert f"{VEGA}: cannot write it: File too large" in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "mode", "cause"),
    [
        (VEGA, 0o444, "is read-only"),
        (os.path.dirname(VEGA), 0o555, "cannot write it"),
        (VEGA, 0, "cannot read it"),
        (os.path.dirname(VEGA), 0, "cannot list it"),
    ],
)
def test_missing_permission_leaves_tree_unchanged(tree, path, mode, cause):
    original_state = read_tree(tree)
    (tree / path).chmod(mode)
    assert cause in run_command([*get_unprivileged_prefix(), *TUNEPATCH, *EDIT], tree, status=2).err
    (tree / path).chmod(0o755)
    assert read_tree(tree) == original_state


def test_file_modified_after_read_is_not_overwritten(tree):
    plan = tunepatch.plan(tunepatch.edit(DISABLE), tree)
    replace_text(tree / VEGA, "DepthU: 8", "DepthU: 16")
    original_state = read_tree(tree)
    with pytest.raises(tunepatch.TunepatchError, match="changed while tunepatch was running"):
        plan.write()
    assert read_tree(tree) == original_state


@pytest.mark.slow
def test_file_modified_during_commit_is_not_overwritten(tree):
    original_state = read_tree(tree)
    run_with_injected_fault(tree, "link", 1, f"open({VEGA!r}, 'a').write('# mine')", *EDIT, "-j1", status=2)
    assert read_tree(tree) == original_state | {VEGA: original_state[VEGA] + b"# mine"}


@pytest.mark.slow
@pytest.mark.parametrize("output", [["-i"], ["--quilt"]])
def test_concurrent_writes_are_serialized(tree, output):
    keys = ["DepthU", "GlobalSplitU", "MacroTile0", "MacroTile1"]
    commands = [
        [*TUNEPATCH, "tensile", "set", f"{key}=77", ARCHIVED, *output, *[key] * (output != ["-i"])] for key in keys
    ]
    assert [run.wait() for run in [subprocess.Popen(command, cwd=tree) for command in commands]] == [0] * 4
    if output == ["-i"]:
        assert (tree / ARCHIVED).read_text().count(": 77\n") == 4
    else:
        assert sorted((tree / "debian/patches/series").read_text().split()) == keys
        run_cli(tree, "refresh", "--check")


def test_write_preserves_mode_and_breaks_hard_link(tree, tmp_path):
    (tree / VEGA).chmod(0o640)
    os.link(tree / VEGA, tmp_path / "original")
    run_cli(tree, *EDIT)
    assert (tree / VEGA).stat().st_mode & 0o777 == 0o640
    assert "Kernel: true" in (tmp_path / "original").read_text()
    assert "Kernel: true" not in (tree / VEGA).read_text()


@pytest.mark.slow
def test_write_outside_root_is_rejected(tree, tmp_path):
    outside = write_files(tmp_path / "outside", {"a.yaml": "ReplacementKernel: true\n"})
    (tree / "link").symlink_to(outside)
    (tree / "link.yaml").symlink_to(outside / "a.yaml")
    assert "link.yaml: is a symbolic link" in assert_cli_error(tree, *EDIT)
    (tree / "link.yaml").unlink()
    for path in ("../outside", "link", outside):
        assert "outside the source tree" in assert_cli_error(tree, *EDIT, path)
    for name in ("../../../outside/x", "/x", "series", "a b"):
        assert "cannot name a patch" in assert_cli_error(tree, *EDIT[:2], "--quilt", name)
    patch = b"--- a/../outside/a.yaml\n+++ b/../outside/a.yaml\n@@ -1 +1 @@\n-ReplacementKernel: true\n+x\n"
    assert "outside the source tree" in assert_cli_error(tree, "adopt", "-", stdin=patch)
    (tree / "debian/patches").symlink_to(outside)
    assert "behind a link" in assert_cli_error(tree, *EDIT[:2], "--quilt", "x.patch")
    run_cli(tree, *EDIT)
    assert read_tree(outside) == {"a.yaml": b"ReplacementKernel: true\n"}


def test_write_and_rollback_need_no_hard_links(tmp_path, monkeypatch):
    def reject_link(source, target):
        raise PermissionError

    monkeypatch.setattr(os, "link", reject_link)
    write_files(tmp_path, {"a": "old", "b": "old"})
    edit = tunepatch.edit("source.replace", old="old", new="new")
    plan = tunepatch.plan(edit, tmp_path, jobs=1)
    rename = os.rename

    def rename_unless_second_file(source, target):
        if target.endswith("/b"):
            raise PermissionError
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", rename_unless_second_file)
        with pytest.raises(tunepatch.TunepatchError, match="b: cannot replace it"):
            plan.write()
    assert read_tree(tmp_path) == {"a": b"old", "b": b"old"}
    tunepatch.plan(edit, tmp_path, jobs=1).write()
    assert read_tree(tmp_path) == {"a": b"new", "b": b"new"}


def test_staged_files_and_journal_are_synced_before_first_rename(tmp_path, monkeypatch):
    synced_inodes, expected_inodes = set(), set()
    rename = os.rename

    def rename_if_synced(source, target):
        expected_inodes.update(path.stat().st_ino for path in tmp_path.glob(".tunepatch-*") if path.suffix != ".old")
        assert expected_inodes <= synced_inodes
        rename(source, target)

    monkeypatch.setattr(os, "fsync", lambda fd: synced_inodes.add(os.fstat(fd).st_ino))
    monkeypatch.setattr(os, "rename", rename_if_synced)
    write_files(tmp_path, {"a": "old", "b": "old"})
    tunepatch.plan(tunepatch.edit("source.replace", old="old", new="new"), tmp_path, jobs=1).write()
    assert len(expected_inodes) == 3
