"""Run tunepatch and other real programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support.fork_server import TIMEOUT_SECONDS, ForkServer

TUNEPATCH = [sys.executable, "-m", "tunepatch"]
FORK_SERVER = ForkServer()


class Result(NamedTuple):
    status: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode(errors="surrogateescape")


def skip_or_fail(requirement):
    """Skip the test for lack of `requirement`, or fail it if TUNEPATCH_TEST_ALL is set, as in CI."""
    (pytest.fail if os.environ.get("TUNEPATCH_TEST_ALL") else pytest.skip)(f"{requirement} is not available")


def require_programs(*programs):
    for program in programs:
        if not shutil.which(program):
            skip_or_fail(program)


def run_command(command, cwd, status=0, stdin=b"", env=None, **options):
    process = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=TIMEOUT_SECONDS,
        **options,
    )
    return _check_result(process.returncode, process.stdout, process.stderr, status)


def _check_result(actual_status, stdout, stderr, expected_status):
    result = Result(actual_status, stdout, stderr.decode(errors="replace"))
    assert expected_status is None or actual_status == expected_status, result.err + result.out[-2000:]
    return result


def run_tool(cwd, *command, **options):
    require_programs(command[0])
    return run_command(command, cwd, **options)


def run_cli(cwd, *arguments, status=0, stdin=b"", **options):
    """Run tunepatch and assert its exit `status`, unless that is None. Any of `options` forces a new interpreter."""
    if not options and FORK_SERVER.is_running() and FORK_SERVER.lock.acquire(blocking=False):
        try:
            result = _check_result(*FORK_SERVER.run_cli(arguments, cwd, stdin), status)
        finally:
            FORK_SERVER.lock.release()
    else:
        result = run_command([*TUNEPATCH, *arguments], cwd, status, stdin, **options)
    assert "Traceback" not in result.err
    assert "internal error" not in result.err
    return result


def assert_cli_error(cwd, *arguments, **options):
    """Assert exit status 2, a one-line message and an unchanged tree. Return the message."""
    original_files = read_tree(cwd)
    result = run_cli(cwd, *arguments, status=2, **options)
    assert (result.out, result.err.count("\n")) == ("", 1), result.err
    assert read_tree(cwd) == original_files
    return result.err


def read_tree(directory, skip=()):
    """Return each file's content by relative path, without the top-level names in `skip`."""
    files = (path for path in Path(directory).rglob("*") if path.is_file() and not path.is_symlink())
    paths_by_name = {str(path.relative_to(directory)): path for path in files}
    return {name: path.read_bytes() for name, path in paths_by_name.items() if name.split("/")[0] not in skip}


def write_files(directory, files):
    for name, content in files.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(directory)


def replace_text(path, old, new, count=1):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new, count).encode())
