"""Run every command and example of the docs and of --help in a copy of fixtures/.

A command in a console block must exit with status 0, unless its line ends in `# exit status N`.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import sys

import click
import jsonschema
import pytest
import yaml

from support.corpus import PROJECT
from support.packages import commit_all
from support.running import replace_text, run_cli, run_command, write_files
from support.samples import FIXTURES, RECIPE, VEGA
from tunepatch.cli.main import tunepatch

GENERATOR = runpy.run_path(str(PROJECT / "docs/generate.py"))
PAGE_PATHS = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
COMMAND_PATHS = [
    context.command_path for context in GENERATOR["iter_contexts"](click.Context(tunepatch, info_name="tunepatch"))
]
RECIPE_SCHEMA = json.loads(GENERATOR["render_schema"]())
# The expected exit status of the example in a command's help, where it is not 0.
HELP_EXAMPLE_STATUSES = {"tunepatch check": 1, "tunepatch diff": 1}
LAST_SIZE_ROW = "  - - [256, 256, 1, 256]\n    - [1, 2134.25]\n"


def parse_expected_status(command):
    marker = re.search(r"# exit status (\d+)$", command)
    return int(marker[1]) if marker else 0


def assert_console_block(block, tree, shell_prelude):
    """Run the commands of `block`. Append each `export` to `shell_prelude`, so that it applies to later commands."""
    for command, expected_output in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
        if command.startswith("export "):
            shell_prelude.append(command)
        result = run_command(["bash", "-c", "\n".join([*shell_prelude, command])], tree, status=None)
        output = result.out + result.err
        assert result.status == parse_expected_status(command), f"{command}\n{output}"
        for line in expected_output.splitlines():
            line_pattern = ".*".join(map(re.escape, line.split("...")))
            assert not line or re.search(f"(?m)^{line_pattern}$", output), f"{command}\nexpected: {line}\n{output}"


@pytest.mark.slow
@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_page_examples_give_documented_results(page_path, tree):
    shell_prelude = ["set -o pipefail", f'tunepatch() {{ {shlex.quote(sys.executable)} -m tunepatch "$@"; }}']
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page_path.read_text()):
        if language == "python":
            run_command([sys.executable, "-c", block], tree)
        elif language == "yaml" and "edits:" in block:
            write_files(tree, {block.split()[1]: block})
            jsonschema.validate(json.loads(json.dumps(yaml.safe_load(block), default=str)), RECIPE_SCHEMA)
        elif language == "console":
            assert_console_block(block, tree, shell_prelude)
        else:
            assert not re.search(r"(?m)^\s*tunepatch ", block), "put commands in a console block, so that they are run"


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_relative_links_resolve(page_path):
    for link_target in re.findall(r"\]\(([^)#]+)", page_path.read_text()):
        assert (page_path.parent / link_target).exists()


def add_size_row(logic_text, size):
    assert LAST_SIZE_ROW in logic_text
    return logic_text.replace(LAST_SIZE_ROW, f"{LAST_SIZE_ROW}  - - [{size}, {size}, 1, 256]\n    - [0, 2500.0]\n")


def create_example_inputs(example, tree):
    """Create the inputs that `example` names and fixtures/ lacks."""
    logic_text = (FIXTURES / VEGA).read_text()
    if "old-release" in example:
        old_release = shutil.copytree(FIXTURES, tree.parent / "old-release")
        replace_text(old_release / VEGA, LAST_SIZE_ROW, "")
    if "merge-driver" in example:
        branches = {"ours.yaml": add_size_row(logic_text, 512), "theirs.yaml": add_size_row(logic_text, 1024)}
        write_files(tree, {"base.yaml": logic_text} | branches)
    if re.search("debian/patches|refresh", example):
        run_cli(tree, "run", RECIPE, "--quilt", "no-replacement-kernels.patch")
    if "HEAD" in example:
        commit_all(tree)
        replace_text(tree / VEGA, LAST_SIZE_ROW, "")


@pytest.mark.slow
@pytest.mark.parametrize("command_path", COMMAND_PATHS)
def test_help_example_exits_with_expected_status(command_path, tree):
    example = run_cli(tree, *command_path.split()[1:], "--help").out.partition("Example:\n")[2]
    assert example.strip().startswith(command_path)
    create_example_inputs(example, tree)
    arguments = shlex.split(example.partition(" > ")[0])[1:]
    run_cli(tree, *arguments, status=HELP_EXAMPLE_STATUSES.get(command_path, 0))


def test_generated_pages_are_current():
    expected_pages = GENERATOR["render_pages"]()
    assert {name: (PROJECT / "docs" / name).read_text() for name in expected_pages} == expected_pages, "run make docs"


@pytest.mark.slow
def test_schema_accepts_valid_recipes():
    validator = jsonschema.Draft7Validator(RECIPE_SCHEMA)
    recipe_paths = list(PROJECT.glob("tests/edits/*/*.yaml"))
    assert recipe_paths
    for path in recipe_paths:
        validator.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize(
    "edit", ["tensile.set", {"clblast.widen": {"width": "wide"}}, {"clblast.widen": {"width": 1, "wdth": 1}}]
)
def test_schema_rejects_invalid_edit(edit):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"edits": [edit]}, RECIPE_SCHEMA)


def test_changelogs_name_the_current_version():
    version = run_cli(os.curdir, "--version").out.split()[1]
    assert f"({version})" in (PROJECT / "debian/changelog").read_text().partition("\n")[0]
    assert f"## {version}\n" in (PROJECT / "CHANGELOG.md").read_text()
