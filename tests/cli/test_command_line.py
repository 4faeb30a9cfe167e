import json
import os
import pty
import subprocess
import sys

import jsonschema
import pytest

from support.running import TUNEPATCH, assert_cli_error, run_cli, skip_or_fail, write_files
from support.samples import NAVI
from tunepatch.core.parallel import get_default_job_count

SPECIAL_FILE_NAME = "é [red]\x1b[2J,%: x.yaml"


def run_on_terminal(tree, *command):
    master_fd, slave_fd = pty.openpty()
    with subprocess.Popen(
        command, cwd=tree, stdout=slave_fd, stderr=slave_fd, env=os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    ):
        os.close(slave_fd)
        output = b""
        with open(master_fd, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):
            while True:
                output += terminal.read(4096)
    return output.decode()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Missing command"),
        (["chek"], "did you mean 'check'?"),
        (["check", "--jobs", "0"], "--jobs"),
        (["tensile", "set"], "Missing KEY=VALUE"),
        (["tensile", "set", "StaggerU", "0"], "not of the form KEY=VALUE"),
        (["tensile", "set", "WorkGroup=[8, 8"], "close its brackets"),
        (["tensile", "set", "DepthU=4", "-i", "--check"], "choose one"),
        (["tensile", "set", "DepthU=4", "--subject", "x", "-i"], "write no patch header"),
        (["clblast", "widen", "wide"], "takes a whole number"),
        (["clblast", "retune", "Tesla T4", "--like", "x", "--precision", "float"], "unknown precision"),
        (["clblast", "list", "compiler"], "no CLBlast database header"),
        (["run", "absent.yaml"], "absent.yaml: cannot read it"),
        (["run", "rocblas"], "rocblas: cannot read it"),
    ],
)
def test_invalid_arguments_exit_with_status_2(tree, arguments, cause):
    assert cause in assert_cli_error(tree, *arguments)


def test_options_are_equivalent_to_positional_arguments(tree):
    expected = run_cli(tree, "tensile", "set", "DepthU=4", NAVI).out
    assert (
        run_cli(tree.parent, "-C", tree, "tensile", "set", "--values", "DepthU=4", "--path", tree / NAVI).out
        == expected
    )


def test_traversal_skips_symlinks_and_packaging_directories(tree):
    write_files(tree, dict.fromkeys(["debian/a.yaml", ".pc/x/a.yaml", ".git/a.yaml"], "ReplacementKernel: true\n"))
    (tree / "rocblas/Logic/aldebaran").symlink_to("asm_full")
    assert "4 errors in 3 of 7 files" in run_cli(tree, "check", status=1).err


def test_utf8_is_preserved_in_c_locale(tmp_path):
    write_files(tmp_path, {"é.yaml": "# é\nReplacementKernel: true\n"})
    assert (
        "+++ b/é.yaml\n@@ -1,2 +1,2 @@\n # é\n"
        in run_cli(tmp_path, "tensile", "disable-replacement-kernels", env={"LC_ALL": "C"}).out
    )


@pytest.mark.slow
def test_terminal_output_is_colored_and_escapes_control_characters(tmp_path):
    write_files(tmp_path, {SPECIAL_FILE_NAME: "ReplacementKernel: true\n", "a.c": "x \x1b[2J\n"})
    for arguments in (
        ["tensile", "disable-replacement-kernels"],
        ["check"],
        ["source", "refs", "x"],
        ["source", "replace", "x", "y"],
    ):
        output = run_on_terminal(tmp_path, *TUNEPATCH, *arguments)
        assert "\x1b[0m" in output
        assert "\x1b[2J" not in output
    assert "\x1b" not in run_cli(tmp_path, "check", status=1).out


@pytest.mark.slow
def test_table_cells_are_not_parsed_as_markup(tree):
    run_cli(tree, "clblast", "add-device", "[/x] :smile:", "--like", "Tesla T4", "-i")
    assert "[/x] :smile:" in run_on_terminal(tree, *TUNEPATCH, "clblast", "list")


@pytest.mark.slow
def test_long_run_shows_progress_on_a_terminal(tree):
    zero_delay_script = "from tunepatch.cli import main, output; output._PROGRESS_DELAY_SECONDS = 0; main.main()"
    assert "1/7" in run_on_terminal(tree, sys.executable, "-c", zero_delay_script, "check")


def test_github_annotations_escape_their_text(tmp_path):
    write_files(tmp_path, {SPECIAL_FILE_NAME: 'ReplacementKernel: "50%\\n::stop"\n'})
    assert run_cli(tmp_path, "check", "--format", "github", status=1).out == (
        "::error file=é [red]\\x1b[2J%2C%25%3A x.yaml,line=1,title=replacement-kernel::"
        'ReplacementKernel is on ("50%25\\n::stop")\n'
    )


def create_sarif_log(directory):
    write_files(directory, {"a b.yaml": "\nReplacementKernel: true\n"})
    return json.loads(run_cli(directory, "check", "--format", "sarif", status=1).out)


def test_sarif_location_has_encoded_uri_and_line(tmp_path):
    log = create_sarif_log(tmp_path)
    [[result]] = [run["results"] for run in log["runs"]]
    assert result["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": "a%20b.yaml"}, "region": {"startLine": 2}}}
    ]


def test_sarif_log_matches_schema(tmp_path):
    if not (schema_path := os.environ.get("TUNEPATCH_SARIF_SCHEMA")):
        skip_or_fail("the SARIF schema (TUNEPATCH_SARIF_SCHEMA)")
    with open(schema_path) as file:
        jsonschema.validate(create_sarif_log(tmp_path), json.load(file))


def test_shell_completion_lists_subcommands(tree):
    env = {"_TUNEPATCH_COMPLETE": "bash_complete", "COMP_WORDS": "tunepatch tensile re", "COMP_CWORD": "2"}
    assert run_cli(tree, env=env).out.split() == ["plain,remove-key", "plain,rename-key", "plain,retarget"]


def test_deb_build_options_limits_job_count(monkeypatch):
    monkeypatch.setenv("DEB_BUILD_OPTIONS", "nocheck parallel=1")
    assert get_default_job_count() == 1
