"""Upstream's commits and releases, adopted with --output."""

import hashlib
import re
import shutil

import pytest

import tunepatch
from support.adoption import adopt_and_run, list_edit_names, make_patch
from support.corpus import SHARED
from support.reference_model import load_reference
from support.running import read_tree, run_cli, run_tool

pytestmark = pytest.mark.slow

MERGES = "0357bb47e6 155340efa3 43582824d 5108c9f486 87bcdb1ef a11ccf64ef af5c52063 b579b6d86 cda9002f4 d0ae27514"
EDITS_BY_COMMIT = {
    **{commit: {"tensile.merge"} for commit in (*MERGES.split(), "d301de9ef7", "d85f30587", "ed380d51d5")},
    "46ee15623": {"tensile.assign-sizes"},
    "4e8c31b7fd": {"tensile.set"},
    "4f1215afc8": {"tensile.drop-solutions", "tensile.drop-sizes"},
    "68abd70c": {"lint.fix"},
    "919107bee": {"tensile.drop-solutions"},
    "c247cc3bfa": {"tensile.drop-solutions"},
    "e79c88ef9d": {"tensile.remove-key", "tensile.merge"},
}


@pytest.mark.parametrize("commit", EDITS_BY_COMMIT)
def test_tuning_commit_is_adopted(corpus, tmp_path, commit):
    before, after = (corpus("tuning-commits") / commit / side for side in ("before", "after"))
    edits, messages, result = adopt_and_run(before, make_patch(before, after), tmp_path)
    assert set(list_edit_names(edits)) == EDITS_BY_COMMIT[commit]
    assert "SolutionIndex" not in str(edits)
    actual_files, expected_files = read_tree(result), read_tree(after)
    assert actual_files.keys() == expected_files.keys()
    assert ("not byte-identical" in messages) == (actual_files != expected_files)
    for path, data in actual_files.items():
        assert data == expected_files[path] or load_reference(data).is_equivalent(load_reference(expected_files[path]))
    assert sum(map(len, read_tree(tmp_path / "adopted").values())) < 200_000


@pytest.mark.parametrize("case", sorted(path.parent.name for path in SHARED.glob("cases/*/before.tar.xz")))
def test_replay_case_is_adopted_with_its_own_edits(tmp_path, case):
    directory, before = SHARED / "cases" / case, tmp_path / "before"
    before.mkdir()
    run_tool(before, "tar", "-xf", directory / "before.tar.xz")
    recipe = tunepatch.load_recipe(directory / "recipe.yaml")
    edits, _, result = adopt_and_run(before, tunepatch.plan(recipe, before).diff(), tmp_path)
    assert set(list_edit_names(edits)) == {edit.name for edit in recipe.edits}
    assert "SolutionIndex" not in str(edits)
    checksums = {f"{hashlib.sha256(data).hexdigest()}  {path}" for path, data in read_tree(result).items()}
    assert checksums == set((directory / "after.sha256").read_text().splitlines())


def read_database_rows(directory):
    """Return each row with its file, vendor and architecture, as the generator's line format has them."""
    rows = set()
    for path in directory.glob("src/database/kernels/*/*.hpp"):
        vendor = architecture = None
        for line in map(str.strip, path.read_text().splitlines()):
            if line.startswith("kDeviceType"):
                vendor = line
            elif line.startswith('{ "'):
                architecture = line
            elif "Params{" in line:
                rows.add((path.name, vendor, architecture, re.sub(r"\s", "", line)))
    return rows


@pytest.mark.parametrize(("old", "new", "leftover_count"), [("1.5.3", "1.6.2", 0), ("1.6.2", "1.7.0", 82)])
def test_clblast_release_is_adopted_except_for_text_outside_the_rows(corpus, tmp_path, old, new, leftover_count):
    before, after = (shutil.copytree(corpus(f"clblast-{version}"), tmp_path / version) for version in (old, new))
    edits, messages, result = adopt_and_run(before, make_patch(before, after), tmp_path, status=int(leftover_count > 0))
    assert len(edits) <= 3
    assert messages.count("no edit makes this change") == leftover_count
    assert read_database_rows(result) == read_database_rows(after) != read_database_rows(before)


def test_clblast_release_requires_the_output_option(corpus, tmp_path):
    before, after = (
        shutil.copytree(corpus(f"clblast-{version}"), tmp_path / version) for version in ("1.6.2", "1.7.0")
    )
    result = run_cli(before, "adopt", "-", stdin=make_patch(before, after), status=1)
    assert "--output RECIPE would adopt more" in result.err.splitlines()[-1]
