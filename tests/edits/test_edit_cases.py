"""Each directory EDIT/ holds cases: a recipe CASE.yaml, and its expected output on fixtures/ in CASE.out.

With TUNEPATCH_RECORD=1 the .out files are written instead, for review with git diff.
"""

import os
import shutil
from pathlib import Path

import pytest

from support.running import read_tree, run_cli, run_tool
from tunepatch.editing import registry

CASES_DIRECTORY = Path(__file__).parent


def test_every_edit_has_cases():
    assert sorted({path.parent.name for path in CASES_DIRECTORY.glob("*/*.yaml")}) == sorted(registry.list_edit_names())


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", sorted(CASES_DIRECTORY.glob("*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_recipe_prints_expected_diff_and_is_idempotent(case, tree):
    original_files = read_tree(tree)
    result = run_cli(tree, "run", "-", stdin=case.read_bytes(), status=None)
    if os.environ.get("TUNEPATCH_RECORD"):
        case.with_suffix(".out").write_text(result.err + result.out)
    expected_output = case.with_suffix(".out").read_text()
    assert result.err + result.out == expected_output
    assert result.status == (2 if "tunepatch: error:" in expected_output else 0)
    assert read_tree(tree) == original_files
    if result.out:
        patched_tree = shutil.copytree(tree, tree.with_name("patched"))
        run_tool(patched_tree, "patch", "-p1", "-F0", stdin=result.stdout)
        run_cli(tree, "run", "-", "-i", stdin=case.read_bytes())
        assert read_tree(tree) == read_tree(patched_tree)
        run_cli(tree, "run", "-", "--check", stdin=case.read_bytes())
        run_cli(tree, "lint")
