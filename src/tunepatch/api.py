"""The functions that `tunepatch` offers to programs. Each takes the source root as `root`, like -C."""

import os
from collections.abc import Sequence

from tunepatch.core.source_tree import DirectoryTree
from tunepatch.core.tree_scan import ScanSettings, configure_scans
from tunepatch.editing import parameter_types, registry
from tunepatch.editing.edit import Edit, to_public_name
from tunepatch.editing.plan import Plan, Recipe, make_plan
from tunepatch.errors import TunepatchError
from tunepatch.linting.report import Report
from tunepatch.linting.settings import apply_job_count, load_settings

FilePath = str | os.PathLike[str]
Names = str | Sequence[str]


def edit(name: str, /, **keys: object) -> Edit:
    """Return the edit that recipes call `name`. In a key, write `_` for `-`, and `from_` for `from`."""
    return registry.make_edit(name, {to_public_name(key): value for key, value in keys.items()})


def plan(edits: Recipe | Edit | Sequence[Edit], root: FilePath = ".", *, jobs: int | None = None) -> Plan:
    """Compute the changes of `edits`. Nothing is written until the plan's `write` is called."""
    recipe = edits if isinstance(edits, Recipe) else Recipe([edits] if isinstance(edits, Edit) else list(edits))
    if not all(isinstance(item, Edit) for item in recipe.edits):
        raise TunepatchError("plan takes a recipe or edits; make them with load_recipe or edit")
    with configure_scans(ScanSettings(jobs)):
        return make_plan(recipe, DirectoryTree(root))


def check(
    root: FilePath = ".",
    *,
    paths: Names = (),
    exclude: Names = (),
    forbid: Names = (),
    require_architecture: Names = (),
    logic_only: bool | None = None,
    baseline: FilePath | None = None,
    write_baseline: FilePath | None = None,
    since: str | None = None,
    config: bool = True,
    jobs: int | None = None,
) -> Report:
    """Run `check`. Each argument that is set overrides tunepatch.toml, which is read unless `config` is false."""
    from tunepatch.tensile import policy

    tree = DirectoryTree(root)
    options = _convert_names(paths=paths, exclude=exclude, forbid=forbid, require_architecture=require_architecture)
    options |= _convert_paths(baseline=baseline, write_baseline=write_baseline)
    settings = load_settings(tree, "check", config, logic_only=logic_only, since=since, jobs=jobs, **options)
    with apply_job_count(settings):
        return policy.run_check(tree, settings)


def lint(
    root: FilePath = ".",
    *,
    paths: Names = (),
    exclude: Names = (),
    select: Names = (),
    extend_select: Names = (),
    ignore: Names = (),
    clblast_version: str | None = None,
    baseline: FilePath | None = None,
    write_baseline: FilePath | None = None,
    since: str | None = None,
    fix: bool = False,
    config: bool = True,
    jobs: int | None = None,
) -> Report:
    """Run `lint`, configured like `check`. With `fix`, write the fixes and report the findings that remain."""
    from tunepatch.linting.fixer import fix_and_lint_tree
    from tunepatch.linting.runner import lint_tree

    tree = DirectoryTree(root)
    options = _convert_names(paths=paths, exclude=exclude, select=select, extend_select=extend_select, ignore=ignore)
    options |= _convert_paths(baseline=baseline, write_baseline=write_baseline)
    settings = load_settings(tree, "lint", config, clblast_version=clblast_version, since=since, jobs=jobs, **options)
    with apply_job_count(settings):
        return fix_and_lint_tree(tree, settings) if fix else lint_tree(tree, settings)


def _convert_names(**arguments: Names) -> dict[str, object]:
    return dict(zip(arguments, parameter_types.convert_name_lists(**arguments), strict=True))


def _convert_paths(**arguments: FilePath | None) -> dict[str, object]:
    return {name: os.fspath(path) for name, path in arguments.items() if path is not None}
