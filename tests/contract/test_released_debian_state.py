"""What `debian apply` of release 0.1.0 wrote in fixtures/, with a second recipe that moves gfx1030 to gfx1031."""

import shutil
from pathlib import Path

import pytest

from support.running import read_tree, run_cli, write_files
from support.samples import FIXTURES, NAVI, VEGA

SAMPLE = Path(__file__).parent / "samples/debian-apply-0.1.0"


@pytest.fixture
def applied_tree(tree):
    shutil.copytree(SAMPLE / "state", tree / "debian/.debhelper/tunepatch")
    shutil.copytree(SAMPLE / "written", tree, dirs_exist_ok=True)
    (tree / NAVI).unlink()
    return tree


@pytest.mark.parametrize("commands", [["restore"], ["apply", "restore"]], ids=" ".join)
def test_released_state_restores_original_tree(applied_tree, commands):
    for command in commands:
        run_cli(applied_tree, "debian", command)
    assert read_tree(applied_tree) == read_tree(FIXTURES)


def test_released_state_preserves_original_of_modified_file(applied_tree):
    run_cli(write_files(applied_tree, {VEGA: "modified"}), "debian", "restore")
    assert (applied_tree / "debian/tunepatch-originals" / VEGA).read_bytes() == (FIXTURES / VEGA).read_bytes()
