import json
import os
import pty
import subprocess

import pytest

from support.logic_text import make_list_logic
from support.running import TUNEPATCH, assert_cli_error, run_cli, write_files

TEXT = make_list_logic()
FILES = {"archive/a.yaml": TEXT, "full/a.yaml": TEXT, "full/b.yaml": TEXT}


def test_totals_are_grouped_by_directory(tmp_path):
    result = run_cli(write_files(tmp_path, FILES), "tensile", "list", "--group-by", "directory", "--format", "json")
    assert json.loads(result.out) == [
        {"directory": "archive", "architecture": "gfx906", "files": 1, "solutions": 2, "sizes": 2, "bytes": len(TEXT)},
        {"directory": "full", "architecture": "gfx906", "files": 2, "solutions": 4, "sizes": 4, "bytes": 2 * len(TEXT)},
    ]


@pytest.mark.slow
def test_byte_count_is_exact_in_a_pipe_and_rounded_on_a_terminal(tmp_path):
    write_files(tmp_path, {"a.yaml": TEXT + "#" * (2500 - len(TEXT))})
    assert run_cli(tmp_path, "tensile", "list").out.endswith("gfx906\t1\t2\t2\t2500\n")
    controller_fd, terminal_fd = pty.openpty()
    with open(controller_fd, "rb", buffering=0) as controller, open(terminal_fd, "wb") as terminal:
        subprocess.run([*TUNEPATCH, "tensile", "list"], cwd=tmp_path, stdout=terminal, check=True)
        assert b"2.5 kB" in os.read(controller.fileno(), 1 << 16)


def test_excluded_solutions_are_omitted(tmp_path):
    write_files(tmp_path, FILES)
    assert (
        run_cli(tmp_path, "tensile", "list", "archive", "--exclude-where", "StaggerU=32").out
        == "archive/a.yaml:12: second\n"
    )
    assert "did you mean 'StaggerU'" in assert_cli_error(tmp_path, "tensile", "list", "--exclude-where", "StagerU=32")
    assert "--group-by" in assert_cli_error(
        tmp_path, "tensile", "list", "--where", "StaggerU=32", "--group-by", "directory"
    )
