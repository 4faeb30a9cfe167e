"""Application of a recipe's edits to a tree."""

import pytest

import tunepatch
from support.running import assert_cli_error, read_tree, run_cli, write_files
from support.samples import ARCHIVED, DISABLE, VEGA

COPY_GPU = ["tensile.retarget: {from: gfx1030, to: gfx1031}", "tensile.set: {values: {DepthU: 4}, paths: '**/navi22'}"]
ADD_DEVICE = "clblast.add-device: {device: New, like: Tesla T4}"


def test_edits_apply_in_order_and_failure_discards_all(tree):
    steps = "edits:\n  - tensile.retarget: {from: gfx1030, to: gfx1031}\n"
    steps += "  - tensile.set: {values: {DepthU: 4}, paths: '**/navi22'}\n"
    write_files(tree, {"debian/r.yaml": steps + "  - clblast.widen: {width: 2}\n"})
    assert_cli_error(tree, "run", "debian/r.yaml", "-i")
    before = read_tree(tree)
    run_cli(tree, "run", "-", "-i", stdin=steps.encode())
    [new] = read_tree(tree).items() - before.items()
    assert new[1].count(b"DepthU: 4") == 2


@pytest.mark.slow
@pytest.mark.parametrize("edits", [COPY_GPU, [ADD_DEVICE, "clblast.retune: {device: New, values: {COPY_VW: 8}}"]])
def test_recipe_that_modifies_its_copy_is_idempotent(tree, edits):
    recipe = f"edits: [{', '.join(edits)}]".encode()
    run_cli(tree, "run", "-", "-i", stdin=recipe)
    assert "nothing to change" in run_cli(tree, "run", "-", "-i", stdin=recipe).err
    assert "already" in assert_cli_error(tree, "run", "-", "-i", stdin=f"edits: [{edits[0]}]".encode())


def test_renamed_device_counts_as_already_applied(tree):
    recipe = f"edits: [{ADD_DEVICE}, clblast.remove-device: {{device: Tesla T4}}]".encode()
    run_cli(tree, "run", "-", "-i", stdin=recipe)
    run_cli(tree, "run", "-", "--check", stdin=recipe)


def test_exclude_matching_only_below_root_is_rejected(tree):
    assert "'**/archive'?" in assert_cli_error(
        tree, "tensile", "drop-architecture", "gfx906", "--exclude", "archive", "-i"
    )


def test_unmatched_exclude_stops_deletion_unless_optional(tree):
    arguments = ["tensile", "drop-architecture", "gfx906", "--exclude", "**/archve/**", "-i"]
    assert "exclude '**/archve/**' matches no file or directory, so" in assert_cli_error(tree, *arguments)
    assert "matches no file" in run_cli(tree, *arguments, "--optional").err
    assert not (tree / ARCHIVED).exists()


def test_unmatched_exclude_is_note_for_other_edits(tree):
    plan = tunepatch.plan(tunepatch.edit(DISABLE, exclude=["absent", "**/archive"]), tree, jobs=1)
    assert plan.notes == ["exclude 'absent' matches no file or directory"]
    assert VEGA in plan.paths


def test_summary_counts_deleted_files_separately(tree):
    deletion = tunepatch.edit("tensile.drop-architecture", architecture="gfx1030")
    modification = tunepatch.edit("tensile.set", values={"DepthU": 77}, paths=ARCHIVED)
    assert tunepatch.plan(deletion, tree, jobs=1).summary() == "the tree by deleting 1 file"
    assert tunepatch.plan([modification, deletion], tree, jobs=1).summary() == "1 value in 1 file, deleting 1 file"


def test_deletion_that_would_break_link_is_rejected(tree):
    (tree / "link.yaml").symlink_to(VEGA)
    message = assert_cli_error(tree, "tensile", "drop-architecture", "gfx906", "-i")
    assert f"link.yaml: is a symbolic link to {VEGA}, which tensile.drop-architecture would delete" in message
