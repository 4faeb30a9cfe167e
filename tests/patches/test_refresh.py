"""`refresh` after a change to the sources or to a recipe."""

import shutil

import pytest
import yaml

from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import ARCHIVED, NAVI, RECIPE, VEGA

PATCH = "debian/patches/x.patch"
SERIES = "debian/patches/series"
DISABLE = ["tensile", "disable-replacement-kernels"]


def insert_solution(tree):
    text = (tree / ARCHIVED).read_text()
    solution = text[text.index("- - AssertMin") + 4 : text.index("- [2, 3, 0, 1]")]
    replace_text(tree / ARCHIVED, solution, f"{solution.replace('MT16', 'MT1')}  - {solution}")


@pytest.mark.slow
def test_refresh_corrects_patch_that_applies_to_wrong_solution(tree):
    run_cli(
        tree, "tensile", "set", "ReplacementKernel=false", "--where", "SolutionNameMin=*_MT16x*", "--quilt", "x.patch"
    )
    insert_solution(tree)

    def read_flags_after_push():
        run_tool(tree, "quilt", "push", "--fuzz=0")
        flags = [solution["ReplacementKernel"] for solution in yaml.safe_load((tree / ARCHIVED).read_text())[5]]
        run_tool(tree, "quilt", "pop")
        return flags

    assert read_flags_after_push() == [False, True]  # it applies, to the wrong solution
    stale = read_tree(tree)
    assert "x.patch is stale" in run_cli(tree, "refresh", "--check", status=1).err
    assert read_tree(tree) == stale
    run_cli(tree, "refresh")
    assert read_flags_after_push() == [True, False]
    run_cli(tree, "refresh", "--check")


@pytest.mark.slow
def test_patch_is_generated_on_preceding_patches(tree):
    manual_diff = run_cli(tree, "source", "replace", "DepthU: 8", "DepthU: 9", VEGA).out
    write_files(
        tree, {SERIES: "manual.patch\n", "debian/patches/manual.patch": f"Description: by hand\n\n{manual_diff}"}
    )
    run_cli(tree, "tensile", "set", "DepthU=10", "--where", "DepthU=9", "--quilt", "a.patch")
    run_cli(tree, "tensile", "set", "DepthU=11", "--where", "DepthU=10", "--quilt", "b.patch")
    replace_text(tree / VEGA, "- vega20\n", "# Moved.\n- vega20\n")
    run_cli(tree, "refresh")
    assert "offset" not in run_tool(tree, "quilt", "push", "-a", "--fuzz=0").out.partition("a.patch")[2]
    assert (tree / VEGA).read_text().count("DepthU: 11") == 3


@pytest.mark.slow
def test_refresh_reports_patch_merged_upstream(tree):
    run_cli(tree, "tensile", "remove-key", "StaggerU", "--quilt", "x.patch")
    patch_text = (tree / PATCH).read_bytes()
    run_tool(tree, "patch", "-p1", stdin=patch_text)
    assert "no longer needed" in run_cli(tree, "refresh").err
    run_cli(tree, "refresh", "--check", status=1)
    assert (tree / PATCH).read_bytes() == patch_text


def test_refresh_requires_generated_patch_and_recipe(tree):
    assert "lists no patch that tunepatch generated" in assert_cli_error(tree, "refresh", "--check")
    run_cli(tree, "run", RECIPE, "--quilt", "x.patch")
    (tree / RECIPE).unlink()
    assert "is not in the source tree" in assert_cli_error(tree, "refresh")


@pytest.mark.slow
def test_refresh_backs_up_manually_edited_patch(tree):
    run_cli(tree, *DISABLE, "--quilt", "x.patch")
    manual_diff = run_cli(tree, "source", "replace", "1,256", "1,512", "compiler").stdout
    write_files(tree, {PATCH: (edited := (tree / PATCH).read_bytes() + manual_diff)})
    assert "kept as x.patch~" in run_cli(tree, "refresh").err
    assert (tree / f"{PATCH}~").read_bytes() == edited
    run_cli(tree, "refresh", "--check")


@pytest.mark.slow
def test_refresh_rejects_outdated_quilt_backups(tree):
    run_cli(tree, *DISABLE, "--quilt", "x.patch")
    insert_solution(shutil.copytree(tree, release := tree.with_name("release")))
    run_tool(tree, "quilt", "push")
    shutil.copy(release / ARCHIVED, tree / ARCHIVED)
    assert f"{ARCHIVED}: differs from the result of the applied patches" in assert_cli_error(tree, "refresh", "--check")


def test_refresh_passes_if_all_generated_patches_are_disabled(tree):
    run_cli(tree, *DISABLE, "--quilt", "x.patch")
    write_files(tree, {SERIES: "# x.patch\n"})
    assert "no generated patch is enabled" in run_cli(tree, "refresh", "--check").err
    assert "no generated patch named x.patch" in assert_cli_error(tree, "refresh", "x.patch")


@pytest.fixture
def conflicting_tree(tree):
    """A stale generated patch, and then a manual patch that conflicts."""
    run_cli(tree, "tensile", "drop-architecture", "gfx1030", "--quilt", "x.patch")
    manual_diff = "--- a/notes\n+++ b/notes\n@@ -1 +1 @@\n-old\n+new\n"
    write_files(tree, {"notes": "old\n", "debian/patches/manual.patch": manual_diff, SERIES: "x.patch\nmanual.patch\n"})
    run_cli(tree, *DISABLE, "--quilt", "y.patch")
    replace_text(tree / NAVI, "- navi21\n", "# New.\n- navi21\n")
    return write_files(tree, {"notes": "upstream\n"})


@pytest.mark.slow
def test_refresh_writes_patches_before_first_conflict(conflicting_tree):
    run_cli(conflicting_tree, "refresh", "--check", status=1)
    for _ in range(2):
        assert "quilt push -f manual.patch" in run_cli(conflicting_tree, "refresh", status=1).err
    run_tool(conflicting_tree, "quilt", "push", "--fuzz=0", "x.patch")
    assert not (conflicting_tree / NAVI).exists()


@pytest.mark.slow
def test_refresh_by_name_fails_only_for_preceding_conflict(conflicting_tree):
    assert "tunepatch refresh x.patch" in run_cli(conflicting_tree, "refresh", "y.patch", status=1).err
    for _ in range(2):
        assert "no longer applies: debian/patches/manual.patch" in run_cli(conflicting_tree, "refresh", PATCH).err
    assert "quilt push -f manual.patch" in run_cli(conflicting_tree, "refresh", "y.patch", status=1).err


@pytest.mark.slow
def test_refresh_reports_a_conflict_after_the_last_generated_patch(conflicting_tree):
    replace_text(conflicting_tree / SERIES, "y.patch\n", "")
    assert "quilt push -f manual.patch" in run_cli(conflicting_tree, "refresh", status=1).err
    run_cli(conflicting_tree, "refresh", "--check")


@pytest.mark.slow
def test_failed_refresh_names_the_command_for_the_earlier_patches(tree):
    run_cli(tree, "tensile", "drop-architecture", "gfx1030", "--quilt", "x.patch")
    run_cli(tree, "tensile", "drop-solutions", "--where", "SolutionIndex=1", VEGA, "--quilt", "y.patch")
    replace_text(tree / NAVI, "- navi21\n", "# New.\n- navi21\n")
    replace_text(tree / VEGA, "DepthU: 8", "DepthU: 9", -1)
    assert "run 'tunepatch refresh x.patch'" in assert_cli_error(tree, "refresh")
