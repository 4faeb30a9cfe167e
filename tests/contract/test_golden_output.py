"""Golden output of every JSON format and every --help. TUNEPATCH_RECORD=1 rewrites the files in golden/."""

import os
import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

from support.corpus import PROJECT
from support.running import run_cli
from support.samples import RECIPE
from tunepatch.cli.main import tunepatch

GOLDEN_DIRECTORY = Path(__file__).parent / "golden"
_iter_contexts = runpy.run_path(str(PROJECT / "docs/generate.py"))["iter_contexts"]
COMMAND_PATHS = [context.command_path for context in _iter_contexts(click.Context(tunepatch, info_name="tunepatch"))]
# golden/json/NAME.command holds the expected exit status and the arguments; NAME.json holds the output.
JSON_COMMAND_FILES = sorted(GOLDEN_DIRECTORY.glob("json/*.command"))


def assert_golden(path, actual):
    if os.environ.get("TUNEPATCH_RECORD"):
        path.write_text(actual)
    assert actual == path.read_text()


@pytest.mark.parametrize("command_file", JSON_COMMAND_FILES, ids=lambda path: path.stem)
def test_json_output_matches_golden_file(command_file, tree):
    expected_status, *arguments = shlex.split(command_file.read_text())
    (tree.parent / "example.patch").write_bytes(run_cli(tree, "run", RECIPE).stdout)
    actual = run_cli(tree, *arguments, status=int(expected_status)).out
    version = run_cli(tree, "--version").out.split()[1]
    assert_golden(command_file.with_suffix(".json"), actual.replace(f'"version": "{version}"', '"version": "VERSION"'))


@pytest.mark.parametrize("command_path", COMMAND_PATHS)
def test_help_matches_golden_file(command_path, tmp_path):
    actual = run_cli(tmp_path, *command_path.split()[1:], "--help").out
    golden_path = GOLDEN_DIRECTORY / "help" / f"{command_path.replace(' ', '_')}.txt"
    if os.environ.get("TUNEPATCH_RECORD"):
        golden_path.write_text(actual)
    # Releases of click wrap lines differently.
    assert re.sub(r"\s", "", actual) == re.sub(r"\s", "", golden_path.read_text())
