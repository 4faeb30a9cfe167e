"""The hooks of .pre-commit-hooks.yaml under real pre-commit, with this tunepatch instead of an installed one."""

import importlib.util
import os
import shlex
import sys

import pytest
import yaml

from support.corpus import PROJECT
from support.packages import commit_all
from support.running import (
    TUNEPATCH,
    assert_cli_error,
    replace_text,
    run_cli,
    run_command,
    run_tool,
    skip_or_fail,
    write_files,
)
from support.samples import ARCHIVED, NAVI, RECIPE, VEGA

pytestmark = pytest.mark.slow

HOOK_ARGUMENTS = {
    "tunepatch-check": ["--forbid=Obsolete", "--require-architecture=gfx1030,gfx950", "--exclude=**/archive/**"],
    "tunepatch-lint": ["--exclude=**/archive/**"],
    "tunepatch-refresh": [],
}


@pytest.fixture
def run_hooks(tree):
    """Return a function that stages all changes in `tree`, and runs the hooks on them."""
    if not importlib.util.find_spec("pre_commit"):
        skip_or_fail("pre-commit")
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    hooks = [hook | {"language": "system", "args": HOOK_ARGUMENTS[hook["id"]]} for hook in hooks]
    write_files(tree, {".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": hooks}]})})
    commit_all(tree)
    directory = write_files(tree.parent / "bin", {"tunepatch": f'#!/bin/sh\nexec {shlex.join(TUNEPATCH)} "$@"\n'})
    (directory / "tunepatch").chmod(0o755)
    env = {"PATH": f"{directory}:{os.environ['PATH']}", "PRE_COMMIT_HOME": str(tree.parent / "cache")}

    def run_on_staged_files(status):
        run_tool(tree, "git", "add", "-A")
        return run_command([sys.executable, "-m", "pre_commit", "run"], tree, status=status, env=env).out

    return run_on_staged_files


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", ARCHIVED, NAVI])
def test_commit_of_a_workflow_an_excluded_file_or_one_architecture_passes(tree, run_hooks, path):
    old_text = (tree / path).read_text() if (tree / path).exists() else "on: push\n"
    write_files(tree, {path: f"{old_text}# A comment.\n"})
    assert run_hooks(status=0).count("Passed") == 3


def test_bad_logic_file_fails_both_hooks(tree, run_hooks):
    replace_text(tree / VEGA, "[2, 1823.0]", "[3, 1823.0]")
    output = run_hooks(status=1)
    assert "[replacement-kernel]" in output
    assert "[index-out-of-range]" in output


def test_deleting_a_required_architecture_fails(tree, run_hooks):
    (tree / NAVI).unlink()
    assert "no logic file is for gfx1030" in run_hooks(status=1)


def test_stale_generated_patch_fails(tree, run_hooks):
    run_cli(tree, "run", RECIPE, "--quilt", "dfsg.patch")
    run_hooks(status=0)
    replace_text(tree / VEGA, "ScheduleGlobalRead: 1", "ScheduleGlobalRead: 0")
    assert "dfsg.patch is stale" in run_hooks(status=1)


@pytest.mark.parametrize("arguments", [["check"], ["lint"], ["check", "--changed"], ["lint", "--changed"]])
def test_mistyped_path_exits_with_status_2(tree, arguments):
    assert "no such file or directory" in assert_cli_error(tree, *arguments, "rocblas/Logik")
