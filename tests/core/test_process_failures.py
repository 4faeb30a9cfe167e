"""Failures of worker processes and of standard output."""

import os
import subprocess

import pytest

from support.fault_injection import KILL, run_with_injected_fault
from support.running import TUNEPATCH, run_cli

EDIT = ["tensile", "disable-replacement-kernels", "-i"]


@pytest.mark.slow
def test_killed_worker_exits_with_status_2(tree):
    run_cli(tree, *EDIT)
    in_worker = f"os.getpid() != os.getpgid(0) and {KILL}"
    assert (
        "a worker process died"
        in run_with_injected_fault(tree, "fstat", 2, in_worker, "check", "-j2", status=2, start_new_session=True).err
    )


@pytest.mark.slow
@pytest.mark.parametrize(("arguments", "status"), [(["check"], 1), (EDIT[:2], 0), (["--help"], 0)])
def test_closed_pipe_is_ignored_and_full_device_is_error(tree, arguments, status):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = subprocess.run([*TUNEPATCH, *arguments], cwd=tree, stdout=write_fd, stderr=subprocess.PIPE)
    assert (process.returncode, b"pipe" in process.stderr) == (status, False)
    with open("/dev/full", "wb") as full:
        process = subprocess.run([*TUNEPATCH, *arguments], cwd=tree, stdout=full, stderr=subprocess.PIPE)
    assert (process.returncode, b"No space left" in process.stderr) == (2, True)


@pytest.mark.slow
def test_output_is_independent_of_job_count(tree):
    for arguments in (["tensile", "set", "DepthU=4"], ["clblast", "widen", "18"], ["source", "refs", "8"]):
        assert len({run_cli(tree, *arguments, f"-j{jobs}") for jobs in (1, 2, 5)}) == 1
