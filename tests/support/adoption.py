"""Running `adopt` on the difference between two directories."""

import shutil

import yaml

import tunepatch
from support.running import run_cli, run_tool


def make_patch(before, after):
    """`before` and `after` have one parent directory."""
    return run_tool(before.parent, "diff", "-ruN", before.name, after.name, status=1).stdout


def adopt_and_run(before, patch, directory, status=0):
    """Return the edits that `adopt --output` writes, its messages, and a copy of `before` with the recipe applied."""
    recipe_path = directory / "adopted/recipe.yaml"
    messages = run_cli(before, "adopt", "-", "--output", recipe_path, stdin=patch, status=status).err
    result = shutil.copytree(before, directory / "result")
    tunepatch.plan(tunepatch.load_recipe(recipe_path), result, jobs=1).write()
    return yaml.safe_load(recipe_path.read_text())["edits"], messages, result


def list_edit_names(edits):
    return [edit if isinstance(edit, str) else next(iter(edit)) for edit in edits]
