"""Patches that release 0.1.0 generated from fixtures/ with --quilt: one for each of its edits, and one for a recipe."""

from pathlib import Path

import pytest

from support.running import replace_text, run_cli, write_files
from support.samples import RECIPE

SAMPLES = Path(__file__).parent / "samples/patches-0.1.0"
PATCH = "debian/patches/x.patch"
NAMES = [
    "recipe",
    *(f"tensile.{name}" for name in ("disable-replacement-kernels", "drop-architecture", "drop-solutions")),
    *(f"tensile.{name}" for name in ("remove-key", "rename-key", "retarget", "set")),
    *(f"clblast.{name}" for name in ("add-device", "add-parameter", "import", "remove-device", "retune", "widen")),
    *("source.insert-argument", "source.replace"),
]


def install_sample(tree, name):
    patch_data = (SAMPLES / f"{name}.patch").read_bytes()
    write_files(tree, {PATCH: patch_data, "debian/patches/series": "x.patch\n"})
    return patch_data


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_released_patch_is_current_and_can_be_regenerated(tree, name):
    patch_data = install_sample(tree, name)
    assert "is up to date" in run_cli(tree, "refresh", "--check").err
    write_files(tree, {PATCH: patch_data[: patch_data.index(b"\n--- ") + 1]})  # only the header
    run_cli(tree, "refresh")
    lines = (tree / PATCH).read_bytes().splitlines(keepends=True)
    assert b"".join(line for line in lines if not line.startswith(b"Tunepatch-Solutions:")) == patch_data


def test_refresh_adds_solution_record_to_released_patch(tree):
    install_sample(tree, "tensile.drop-solutions")
    run_cli(tree, "refresh")
    assert "\nTunepatch-Solutions: " in (tree / PATCH).read_text()


def test_released_checksums_identify_generated_description_and_hunks(tree):
    install_sample(tree, "recipe")
    replace_text(tree / RECIPE, "The package ships", "Debian ships")
    replace_text(tree / RECIPE, "expect: 4", "exclude: rocblas/Configs")
    run_cli(tree, "run", RECIPE, "--quilt", "x.patch")
    assert "Debian ships" in (tree / PATCH).read_text()
    assert "The package ships" not in (tree / PATCH).read_text()
    assert not (tree / f"{PATCH}~").exists()
