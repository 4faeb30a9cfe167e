"""Recipes that `tunepatch adopt` of release 0.1.0 printed, each beside the patch of fixtures/ that it was given."""

from pathlib import Path

import pytest

import tunepatch
from support.samples import FIXTURES
from tunepatch.editing.patch_info import PatchInfo

SAMPLES = Path(__file__).parent / "samples/recipes-0.1.0"


@pytest.mark.parametrize("name", ["disable", "set", "remove-device", "retune"])
def test_released_recipe_reproduces_its_patch(name):
    diff = tunepatch.plan(tunepatch.load_recipe(SAMPLES / f"{name}.yaml"), FIXTURES, jobs=1).diff()
    patch = (SAMPLES / f"{name}.patch").read_bytes()
    assert diff == patch[patch.index(b"--- a/") :]


def test_released_recipe_keeps_patch_header():
    assert tunepatch.load_recipe(SAMPLES / "retune.yaml").patch == PatchInfo(
        subject="Retune for the Tesla T4",
        author="Example Packager <packager@example.org>",
        date="Wed, 26 Jul 2023 00:00:00 +0000",
        description="The shipped parameters give wrong results.",
        fields=(("Forwarded", "not-needed"),),
    )
