"""`adopt` on standard output: patch headers, unmatched hunks and errors."""

import shutil

import pytest
import yaml

from support.adoption import list_edit_names, make_patch
from support.running import assert_cli_error, replace_text, run_cli, run_tool, write_files
from support.samples import COPY, DISABLE, NAVI, RECIPE, VEGA, apply_edit


@pytest.mark.slow
def test_header_of_applied_patch_is_adopted(tree):
    run_cli(tree, "run", RECIPE, "--quilt", "x.patch", "--author", "Zoë <z@example.org>")
    run_tool(tree, "quilt", "push")
    assert yaml.safe_load(run_cli(tree, "adopt", "debian/patches/x.patch").out) == {
        "patch": {
            "subject": "Disable replacement kernels",
            "author": "Zoë <z@example.org>",
            "date": "Wed, 26 Jul 2023 00:00:00 +0000",
            "description": "The package ships without the prebuilt kernels, so no solution may ask for one.\n",
            "fields": {"Forwarded": "not-needed"},
        },
        "edits": [DISABLE],
    }


@pytest.mark.slow
def test_plain_dep3_header_is_adopted(tree):
    header = b"Description: Short\n Long.\n .\n More.\nAuthor: A <a@example.org>\nLast-Update: 2023-07-26\n\n"
    recipe = run_cli(tree, "adopt", "-", stdin=header + run_cli(tree, "run", RECIPE).stdout).out
    assert yaml.safe_load(recipe)["patch"] == {
        "subject": "Short",
        "author": "A <a@example.org>",
        "description": "Long.\n\nMore.\n",
        "fields": {"Last-Update": "2023-07-26"},
    }


def test_leftover_hunks_are_named(tree):
    recipe = f"edits: [{DISABLE}, source.replace: {{old: '1511.75', new: '9.5', paths: {VEGA}}}]"
    patch = run_cli(tree, "run", "-", stdin=recipe.encode()).stdout
    result = run_cli(tree, "adopt", "-", stdin=patch, status=1)
    line = max(number for number, text in enumerate(patch.splitlines(), 1) if text.startswith(b"@@"))
    assert result.err.splitlines()[:-1] == [f"tunepatch: <stdin>:{line}: no edit makes this change to {VEGA}"]
    assert yaml.safe_load(result.out) == {"edits": [DISABLE]}


def test_patch_for_another_tree_is_rejected(tree):
    patch = run_cli(tree, "tensile", "set", "DepthU=4", NAVI).stdout
    replace_text(tree / NAVI, "DepthU: 8", "DepthU: 2", count=2)
    assert "without this patch" in assert_cli_error(tree, "adopt", "-", stdin=patch)


def test_hunks_of_a_rejected_edit_are_left_over(tree):
    file_diffs = run_cli(tree, "clblast", "widen", "18").out.split("--- a/")
    patch = "--- a/".join(text for text in file_diffs if "database_structure" not in text and ".py" not in text)
    result = run_cli(tree, "adopt", "-", stdin=patch.encode(), status=1)
    assert f"{patch.count('@@ -')} hunks left over" in result.err


def test_comment_and_added_header_are_left_over_beside_a_retuned_row(tree, tmp_path):
    after = shutil.copytree(tree, tmp_path / "after")
    apply_edit(after, "clblast.retune", device="Tesla T4", values={"COPY_VW": 4}, paths=COPY)
    write_files(after, {COPY: "// Licence\n" + (after / COPY).read_text(), "new.hpp": "#pragma once\n"})
    result = run_cli(tree, "adopt", "-", stdin=make_patch(tree, after), status=1)
    assert list_edit_names(yaml.safe_load(result.out)["edits"]) == ["clblast.retune"]
    assert [line.rpartition(" ")[2] for line in result.err.splitlines()[:-1]] == [COPY, "new.hpp"]
    assert "--output" not in result.err


def test_replacement_includes_context_if_the_line_is_repeated(tmp_path):
    before = write_files(tmp_path / "before", {"a.txt": "first\nvalue = 1\nsecond\nvalue = 1\n"})
    after = write_files(tmp_path / "after", {"a.txt": "first\nvalue = 1\nsecond\nvalue = 2\n"})
    recipe = run_cli(before, "adopt", "-", stdin=make_patch(before, after)).out
    keys = {"old": "second\nvalue = 1\n", "new": "second\nvalue = 2\n"}
    assert yaml.safe_load(recipe) == {"edits": [{"source.replace": keys}]}


def test_edit_is_limited_by_path_in_a_tree_without_yaml(tmp_path):
    before = write_files(tmp_path / "before", {"a.txt": "old text\n", "b.txt": "old text text\n"})
    after = write_files(tmp_path / "after", {"a.txt": "old\n", "b.txt": "old text text\n"})
    [edit] = yaml.safe_load(run_cli(before, "adopt", "-", stdin=make_patch(before, after)).out)["edits"]
    assert edit["source.replace"]["exclude"] == "b.txt"


def test_byte_order_mark_does_not_hide_the_first_field(tmp_path):
    before = write_files(tmp_path / "before", {"a.txt": "old text\n"})
    after = write_files(tmp_path / "after", {"a.txt": "new words\n"})
    patch = "\ufeffSubject: Reword\n\n".encode() + make_patch(before, after)
    assert yaml.safe_load(run_cli(before, "adopt", "-", stdin=patch).out)["patch"] == {"subject": "Reword"}
