"""Patches that are applied without .pc, and patches that upstream has merged."""

import pytest

from support.packages import commit_all, create_source_package
from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import VEGA

pytestmark = pytest.mark.slow

PATCH = "debian/patches/x.patch"
DISABLE = ["tensile", "disable-replacement-kernels"]
AUTHOR = ["--author", "Example Packager <packager@example.org>"]


def format_value_patch(line_number):
    """Return a patch to values.txt whose context matches each of its blocks."""
    header = "From: A <a@example.org>\nSubject: Enable\n\n--- a/values.txt\n+++ b/values.txt\n"
    return f"{header}@@ -{line_number},3 +{line_number},3 @@\n begin\n-off\n+on\n end\n"


def write_values(root, *values):
    write_files(root, {"values.txt": "".join(f"begin\n{value}\nend\n" for value in values)})


@pytest.mark.parametrize("command", [["patch", "-p1", "-i"], ["git", "am"]])
@pytest.mark.parametrize("has_unapplied_patch", [False, True])
def test_git_distinguishes_applied_patch_from_merged_patch(tree, command, has_unapplied_patch):
    run_cli(tree, *DISABLE, *AUTHOR, "--quilt", "x.patch")
    if has_unapplied_patch:
        run_cli(tree, "tensile", "drop-architecture", "gfx1030", "--quilt", "y.patch")
    commit_all(write_files(tree, {"VERSION": "1\n"}))
    run_tool(tree, *command, PATCH)
    assert "x.patch is up to date" in run_cli(tree, "refresh", "--check").err
    write_files(tree, {"VERSION": "2\n"})
    assert "x.patch is no longer needed" in run_cli(tree, "refresh", "--check", status=1).err


def test_applied_series_is_recognized_if_first_patch_applies_again_at_offset(tree):
    write_values(tree, "off", "off")
    write_files(tree, {"debian/patches/series": "a.patch\n", "debian/patches/a.patch": format_value_patch(1)})
    run_cli(tree, *DISABLE, "--quilt", "x.patch")
    for path in ("debian/patches/a.patch", PATCH):
        run_tool(tree, "patch", "-p1", "-i", path)
    assert "x.patch is up to date" in run_cli(tree, "refresh", "--check").err


def test_new_patch_on_queue_branch_is_not_reversed_at_offset(tree):
    write_values(tree, "on", "off")
    run_cli(create_source_package(tree), *DISABLE, "--quilt", "x.patch")
    commit_all(tree)
    run_tool(tree, "gbp", "pq", "import")
    write_files(tree, {"debian/patches/series": "x.patch\na.patch\n", "debian/patches/a.patch": format_value_patch(4)})
    run_cli(tree, "source", "replace", "on", "yes", "values.txt", "--expect", "2", "--quilt", "y.patch")


def test_refresh_reports_merged_manual_patch(tree):
    write_values(tree, "off")
    write_files(tree, {"debian/patches/series": "a.patch\n", "debian/patches/a.patch": format_value_patch(1)})
    run_cli(tree, *DISABLE, "--quilt", "x.patch")
    write_values(tree, "on")
    message = run_cli(tree, "refresh", status=1).err
    assert "quilt delete -r a.patch" in message
    assert "quilt push" not in message


def test_refresh_reports_merged_patch_that_selects_by_index(tree):
    arguments = ["tensile", "set", "DepthU=64", "--where", "SolutionIndex=0", VEGA]
    run_cli(tree, *arguments, "--quilt", "x.patch")
    run_cli(tree, *arguments, "-i")
    expected_files = read_tree(tree)
    assert "quilt delete -r x.patch" in assert_cli_error(tree, "refresh")
    assert read_tree(tree) == expected_files
    replace_text(tree / VEGA, "DepthU: 64", "DepthU: 128")
    assert "quilt delete" not in assert_cli_error(tree, "refresh")


def test_mail_patch_notes_subject_tag_that_git_removes(tree):
    assert "git am removes '[gfx906]'" in run_cli(tree, *DISABLE, *AUTHOR, "--subject", "[gfx906] Fix").err
