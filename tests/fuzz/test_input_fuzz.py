"""Mutated C++ sources, series files, recipes and patches give an error or a correct result."""

import difflib
import json

import pytest
import yaml
from hypothesis import example, given

import tunepatch
from support.fuzzing import edit_files, mutate_bytes
from support.logic import load_with_pyyaml
from support.running import read_tree, run_cli, run_tool, write_files
from support.samples import FIXTURES, RECIPE, VEGA

SOURCE = (FIXTURES / "clblast/src/routines/xgemm.cpp").read_bytes()
SERIES = b"# Ours.\nfirst.patch\nsub/second.patch -p1 # why\n"
RECIPE_TEXT = (FIXTURES / RECIPE).read_bytes() + (
    b"  - clblast.retune: {device: T4, values: {A: 1}, precision: [32, 64]}\n"
    b"  - tensile.set:\n      values: {A.B: [1]}\n"
)
LOGIC = (FIXTURES / VEGA).read_text()
PATCHED_LOGIC = LOGIC.replace("ReplacementKernel: true", "ReplacementKernel: false")


def make_patch(path, old_text, new_text):
    old_lines, new_lines = old_text.splitlines(keepends=True), new_text.splitlines(keepends=True)
    return "".join(difflib.unified_diff(old_lines, new_lines, f"a/{path}", f"b/{path}")).encode()


PATCH = b"From: A <a@example.org>\nSubject: x\n\nText.\n---\n" + make_patch(VEGA, LOGIC, PATCHED_LOGIC)


def insert_argument(source, *, allow_error):
    edit = tunepatch.edit("source.insert-argument", function="PadCopyTransposeMatrix", text="NEW", index=-1, arity=14)
    edited_files = edit_files({"a.cpp": source}, edit, allow_error=allow_error)
    return edited_files and edited_files["a.cpp"]


def test_argument_is_inserted_in_valid_source():
    assert insert_argument(SOURCE, allow_error=False) == SOURCE.replace(b"program);", b"NEW, program);")


@pytest.mark.slow
@given(mutate_bytes(SOURCE))
@example(SOURCE)
def test_insertion_in_mutated_source_fails_or_only_adds_the_argument(source):
    if edited_source := insert_argument(source, allow_error=source != SOURCE):
        assert edited_source.replace(b"NEW, ", b"") == source
        assert insert_argument(edited_source, allow_error=False) == edited_source


def assert_patch_is_appended_to_series(directory, series, allowed_statuses):
    files = {"a.yaml": b"ReplacementKernel: true\n", "debian/patches/series": series}
    for name in ("first", "sub/second"):
        files[f"{name}.txt"] = b"old\n"
        files[f"debian/patches/{name}.patch"] = make_patch(f"{name}.txt", "old\n", "new\n")
    write_files(directory, files)
    result = run_cli(directory, "tensile", "disable-replacement-kernels", "--quilt", "new.patch", status=None)
    assert result.status in allowed_statuses, result.err
    actual_files = read_tree(directory)
    if result.status == 0:
        assert b"\n+ReplacementKernel: false\n" in actual_files.pop("debian/patches/new.patch")
        new_series = actual_files["debian/patches/series"]
        assert new_series.startswith(series)
        assert new_series.splitlines()[-1] == new_series[len(series) :].strip() == b"new.patch"
        files["debian/patches/series"] = new_series
    assert actual_files == files


def test_patch_is_appended_to_valid_series(tmp_path):
    assert_patch_is_appended_to_series(tmp_path, SERIES, {0})


@pytest.mark.slow
@given(mutate_bytes(SERIES))
def test_mutated_series_is_rejected_or_extended(tmp_path_factory, series):
    assert_patch_is_appended_to_series(tmp_path_factory.mktemp("fuzz"), series, {0, 2})


def test_valid_recipe_loads(tmp_path):
    assert len(tunepatch.load_recipe(write_files(tmp_path, {"recipe.yaml": RECIPE_TEXT}) / "recipe.yaml").edits) == 3


@pytest.mark.slow
@given(mutate_bytes(RECIPE_TEXT))
def test_mutated_recipe_is_rejected_or_loads_every_edit(tmp_path_factory, data):
    path = write_files(tmp_path_factory.mktemp("fuzz"), {"recipe.yaml": data}) / "recipe.yaml"
    try:
        edit_count = len(tunepatch.load_recipe(path).edits)
    except tunepatch.TunepatchError as error:
        assert str(error.path).endswith("recipe.yaml")
        return
    [document] = filter(None, yaml.load_all(data, yaml.CBaseLoader))
    expected_edits = document["edits"]
    assert edit_count == (len(expected_edits) if isinstance(expected_edits, list) else 1)


def test_valid_patch_is_reviewed_and_adopted(tmp_path):
    write_files(tmp_path, {VEGA: LOGIC})
    assert "ReplacementKernel" in run_cli(tmp_path, "review", "-", stdin=PATCH).out
    run_cli(tmp_path, "run", "-", "-i", stdin=run_cli(tmp_path, "adopt", "-", stdin=PATCH).stdout)
    assert (tmp_path / VEGA).read_text() == PATCHED_LOGIC


def assert_patch_is_rejected_or_adopted_like_gnu_patch(root, patch):
    write_files(root, {VEGA: LOGIC})
    review = run_cli(root, "review", "-", "--format", "json", stdin=patch, status=None)
    assert review.status in (0, 1, 2)
    assert review.status == 2 or json.loads(review.out)["files"]
    adoption = run_cli(root, "adopt", "-", stdin=patch, status=None)
    assert adoption.status in (0, 1, 2)
    assert read_tree(root) == {VEGA: LOGIC.encode()}
    if adoption.status == 0:
        expected_text = run_tool(root, "patch", "--force", "--silent", "--output=-", VEGA, stdin=patch).out
        run_cli(root, "run", "-", "-i", stdin=adoption.stdout)
        assert load_with_pyyaml((root / VEGA).read_text()) == load_with_pyyaml(expected_text)


@pytest.mark.slow
@given(mutate_bytes(PATCH))
def test_mutated_patch_is_rejected_or_adopted_like_gnu_patch(tmp_path_factory, patch):
    assert_patch_is_rejected_or_adopted_like_gnu_patch(tmp_path_factory.mktemp("fuzz"), patch)


@pytest.mark.parametrize("header", [b"@@ -73,7 +73,7@@", b"@@ -73,7 +73, @@"])
def test_hunk_with_malformed_header_is_not_skipped(tmp_path, header):
    assert_patch_is_rejected_or_adopted_like_gnu_patch(tmp_path, PATCH.replace(b"@@ -73,7 +73,7 @@", header))
