"""Storing an adopted recipe and its input files."""

import os
from collections.abc import Mapping

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.core.transaction import commit_changes, lock_and_recover_directory
from tunepatch.errors import TunepatchError


def get_input_directory(recipe_path: str) -> str:
    """Return the absolute path of the directory for a recipe's input files: NAME.d for NAME.yaml."""
    return os.path.splitext(os.path.abspath(recipe_path))[0] + ".d"


def require_unused_paths(recipe_path: str) -> None:
    if os.path.basename(recipe_path) in ("", ".", "..", "-") or recipe_path.endswith(".d"):
        raise TunepatchError(f"--output cannot be '{recipe_path}'", hint="name a new file, such as recipe.yaml")
    for path in (recipe_path, os.path.splitext(recipe_path)[0] + ".d"):
        if os.path.lexists(path):
            raise TunepatchError("exists already", path, hint="remove it, or give --output another name")


def write_recipe(recipe_path: str, recipe: bytes, input_files: Mapping[str, bytes]) -> None:
    """Write all files or none. `input_files` are keyed by their paths relative to the recipe."""
    directory, name = os.path.split(os.path.abspath(recipe_path))
    root = directory
    while not os.path.lexists(root):
        root = os.path.dirname(root)
    tree = DirectoryTree(root)
    with lock_and_recover_directory(tree):
        require_unused_paths(recipe_path)
        changes = ChangeSet(tree)
        for path, data in {name: recipe, **input_files}.items():
            changes.stage_write(os.path.relpath(os.path.join(directory, path), root), data)
        commit_changes(changes)
