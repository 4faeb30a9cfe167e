"""`debian apply` and `debian restore`."""

import shutil

import pytest

from support.packages import create_source_package
from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import ARCHIVED, NAVI, RECIPE, VEGA

TRIM_RECIPE = "debian/tunepatch/trim.yaml"
STATE_DIRECTORY = "debian/.debhelper/tunepatch"


def write_trim_recipe(tree, architecture="gfx1030"):
    write_files(tree, {TRIM_RECIPE: f"edits: [tensile.drop-architecture: {{architecture: {architecture}}}]"})


@pytest.mark.slow
def test_apply_checks_only_logic_by_default(tree):
    replace_text(tree / RECIPE, "expect: 4", "exclude: rocblas/Configs")
    assert "dgemm.yaml:9: error" in run_cli(tree, "debian", "apply", "--all-yaml", status=1).out
    run_cli(tree, "debian", "apply")


def test_apply_skips_check_without_logic(tmp_path):
    write_files(tmp_path, {".ci.yml": "jobs: []\n"})
    run_cli(tmp_path, "debian", "apply")
    write_files(tmp_path, {"debian/tunepatch.toml": '[check]\nrequire-architecture = "gfx906"\n'})
    assert "no Tensile logic" in assert_cli_error(tmp_path, "debian", "apply")


@pytest.mark.slow
def test_apply_reads_debian_configuration(tree):
    replace_text(tree / RECIPE, "expect: 4", "exclude: rocblas/Logic/archive")
    assert ARCHIVED in run_cli(tree, "debian", "apply", status=1).out
    write_files(tree, {"debian/tunepatch.toml": '[check]\nexclude = "**/archive/**"\n'})
    run_cli(tree, "debian", "apply")


@pytest.mark.parametrize("is_repeated", [False, True])
@pytest.mark.slow
def test_failed_apply_changes_nothing(tree, is_repeated):
    if is_repeated:
        run_cli(tree, "debian", "apply")
    write_trim_recipe(tree)
    expected_files = read_tree(tree)
    run_cli(tree, "debian", "apply", "--require-architecture", "gfx1030", status=1)
    assert read_tree(tree) == expected_files
    assert_cli_error(tree, "debian", "apply", "absent")
    write_files(tree, {TRIM_RECIPE: "edits: [absent]"})
    assert_cli_error(tree, "debian", "apply")


@pytest.mark.slow
def test_repeated_apply_starts_from_original_files(tree):
    (tree / NAVI).chmod(0o755)
    original_files = read_tree(tree, skip=["debian"])
    write_files(tree, {TRIM_RECIPE: "edits: [tensile.retarget: {from: gfx1030, to: gfx1031, move: true}]"})
    run_cli(tree, "debian", "apply")
    applied_files = read_tree(tree)
    run_cli(tree, "debian", "apply")
    assert read_tree(tree) == applied_files
    write_trim_recipe(tree, "gfx906")
    run_cli(tree, "debian", "apply")
    assert ((tree / NAVI).exists(), (tree / VEGA).exists()) == (True, False)
    run_cli(tree, "debian", "restore")
    assert read_tree(tree, skip=["debian"]) == original_files
    assert (tree / NAVI).stat().st_mode & 0o777 == 0o755


def test_apply_skips_recipe_of_disabled_patch(tree):
    write_trim_recipe(tree)
    run_cli(tree, "run", TRIM_RECIPE, "--quilt", "trim.patch")
    write_files(tree, {"debian/patches/series": "# trim.patch\n"})
    run_cli(tree, "debian", "apply")
    assert (tree / NAVI).exists()


@pytest.mark.parametrize("command", ["restore", "apply"])
def test_original_of_modified_file_is_preserved(tree, command):
    replace_text(tree / RECIPE, "expect: 4", "optional: true")
    original_data = (tree / VEGA).read_bytes()
    run_cli(tree, "debian", "apply")
    replace_text(tree / VEGA, "- vega20\n", "# Mine.\n- vega20\n")
    assert f"debian/tunepatch-originals/{VEGA}" in run_cli(tree, "debian", command).err
    assert "# Mine." in (tree / VEGA).read_text()
    assert (tree / "debian/tunepatch-originals" / VEGA).read_bytes() == original_data


@pytest.mark.slow
def test_restore_does_not_overwrite_preserved_original(tree):
    write_files(tree, {f"debian/tunepatch-originals/{VEGA}": "older"})
    original_files = read_tree(tree)
    run_cli(tree, "debian", "apply")
    (tree / VEGA).unlink()
    run_cli(tree, "debian", "restore")
    original_files[f"debian/tunepatch-originals/{VEGA}.1"] = original_files.pop(VEGA)
    assert read_tree(tree) == original_files


@pytest.mark.slow
def test_restore_with_incomplete_state_loses_no_file(tree):
    original_data = (tree / ARCHIVED).read_bytes()
    run_cli(tree, "debian", "apply")
    (tree / STATE_DIRECTORY / "original" / VEGA).unlink()
    assert "backup is missing" in assert_cli_error(tree, "debian", "restore")
    (tree / STATE_DIRECTORY / "written.json").unlink()
    run_cli(tree, "debian", "restore")
    assert (tree / "debian/tunepatch-originals" / ARCHIVED).read_bytes() == original_data


@pytest.fixture
def patched_tree(tree):
    """dpkg-source has applied patches that create one file and modify another, and a recipe has deleted both."""
    run_cli(create_source_package(tree), "run", RECIPE, "--quilt", "x.patch")
    run_cli(tree, "tensile", "retarget", "gfx1030", "gfx1031", "--quilt", "y.patch")
    write_trim_recipe(tree, "[gfx906, gfx1031]")
    shutil.copytree(tree, tree.with_name("unpatched"))
    run_tool(tree, "dpkg-source", "--before-build", ".")
    shutil.copytree(tree, tree.with_name("patched"))
    run_cli(tree, "debian", "apply")
    return tree


@pytest.mark.slow
@pytest.mark.parametrize("expected_name", ["patched", "unpatched"])
def test_restore_follows_state_of_series(patched_tree, expected_name):
    if expected_name == "unpatched":
        run_tool(patched_tree, "dpkg-source", "--after-build", ".")
    run_cli(patched_tree, "debian", "restore")
    assert read_tree(patched_tree) == read_tree(patched_tree.with_name(expected_name))


@pytest.mark.slow
def test_restore_recovers_deleted_file_without_quilt_backups(patched_tree):
    shutil.rmtree(patched_tree / ".pc")
    run_cli(patched_tree, "debian", "restore")
    assert (patched_tree / VEGA).read_bytes() == (patched_tree.with_name("patched") / VEGA).read_bytes()


@pytest.mark.parametrize("is_pushed", [False, True])
@pytest.mark.slow
def test_patches_do_not_depend_on_changes_of_apply(tree, is_pushed):
    arguments = ["tensile", "set", "DepthU=64", "--quilt", "x.patch"]
    run_cli(tree, *arguments)
    if is_pushed:
        run_tool(tree, "quilt", "push", "-a")
    write_trim_recipe(tree)
    run_cli(tree, "debian", "apply")
    expected_files = read_tree(tree)
    for command in (["refresh", "--check"], ["refresh"], arguments):
        run_cli(tree, *command)
    assert read_tree(tree) == expected_files


def test_restore_does_not_need_valid_series(tree):
    write_trim_recipe(tree)
    run_cli(tree, "debian", "apply")
    write_files(tree, {"debian/patches/series": "x.patch\nx.patch\n"})
    run_cli(tree, "debian", "restore")
    assert (tree / NAVI).exists()


@pytest.mark.parametrize("line", ["# disabled: x.patch", "#x.patch: breaks the build", "# x.patch, see #123"])
def test_apply_skips_the_recipe_of_a_patch_that_a_comment_names(tree, line):
    run_cli(tree, "run", RECIPE, "--quilt", "x.patch")
    write_files(tree, {"debian/patches/series": f"{line}\n"})
    assert RECIPE not in run_cli(tree, "debian", "apply", status=1).err
