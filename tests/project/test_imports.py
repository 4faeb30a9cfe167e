"""The layering of docs/architecture.md, between packages and within each."""

import ast
import functools
import graphlib
import sys

import pytest

from support.corpus import PROJECT
from support.running import run_command

SOURCE_DIRECTORY = PROJECT / "src"
# From the lowest layer up. A module may import from a lower layer, and from its own entry.
LAYERS = {
    "tunepatch": [
        *("errors", "core", "yaml_cst", "editing", "linting", "tensile clblast source"),
        *("patches comparison", "review adopt", "api", "cli"),
    ],
    "tunepatch.tensile": [
        *("model", "detection", "header_editor reindexing solution_copy", "logic_editor"),
        "*",
        "rules",
        "edits",
    ],
    "tunepatch.clblast": ["cpp names", "model", "parser", "*", "edits"],
    "tunepatch.source": ["*", "edits"],
    "tunepatch.cli": ["terminal", "output", "* reporters", "commands", "main"],
}
LIBRARY_USERS = {"click": "cli", "rich": "cli", "unidiff": "patches", "ruamel": "yaml_cst", "ctypes": "core.search"}
MODULE_PATHS = {
    ".".join(path.relative_to(SOURCE_DIRECTORY).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE_DIRECTORY.rglob("*.py")
    if path.parent.name != "tunepatch" or not path.name.startswith("__")
}


@functools.cache
def list_imported_modules(module):
    return list(iter_imported_modules(module))


def iter_imported_modules(module):
    """Includes imports inside functions."""
    for node in ast.walk(ast.parse(MODULE_PATHS[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULE_PATHS else node.module for name in names)


def get_layer_index(package, name):
    """The entry `*` stands for every module that the package's list does not name."""
    indices = {entry: index for index, entries in enumerate(LAYERS[package]) for entry in entries.split()}
    return indices[name if name in indices else "*"]


@pytest.mark.slow
def test_import_graph_has_no_cycle():
    graph = {module: set(list_imported_modules(module)) & MODULE_PATHS.keys() for module in MODULE_PATHS}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(MODULE_PATHS)


@pytest.mark.slow
@pytest.mark.parametrize("package", LAYERS)
def test_modules_import_only_from_lower_layers(package):
    imports = [
        (module, imported)
        for module in MODULE_PATHS
        for imported in list_imported_modules(module)
        if module.startswith(f"{package}.") and imported.startswith(f"{package}.")
    ]
    assert imports
    for module, imported in imports:
        importer_name, imported_name = (name.removeprefix(f"{package}.").split(".")[0] for name in (module, imported))
        importer_index, imported_index = (get_layer_index(package, name) for name in (importer_name, imported_name))
        is_own_entry = importer_name == imported_name or "*" in LAYERS[package][importer_index]
        assert imported_index < importer_index + is_own_entry, f"{module} imports {imported}"


def test_each_library_has_one_user():
    for module in MODULE_PATHS:
        for imported in list_imported_modules(module):
            user = LIBRARY_USERS.get(imported.split(".")[0], "")
            assert module.startswith(f"tunepatch.{user}"), f"{module} imports {imported}"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["--help", "check rocblas/Logic", "clblast widen 18 --quilt x", "clblast list"])
def test_common_commands_load_no_heavy_library(tree, command):
    arguments = [sys.executable, "-X", "importtime", "-m", "tunepatch", *command.split()]
    log = run_command(arguments, tree, status=None).err
    assert "click" in log
    assert not [name for name in ("ruamel.yaml", "rich", "unidiff") if f" {name}\n" in log]
