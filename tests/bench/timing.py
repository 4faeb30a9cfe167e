"""Measure shell commands as whole processes, in paired runs."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class BenchmarkError(Exception):
    """A command has exited with an unexpected status, or an input cannot be built."""


class Command(NamedTuple):
    label: str
    shell_line: str
    expected_statuses: tuple[int, ...] = (0,)


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float  # of the largest process

    def __str__(self):
        return f"{self.seconds * 1000:,.0f} ms, {self.peak_megabytes:,.0f} MB"


def run_shell(shell_line, directory):
    process = subprocess.run(["bash", "-e", "-c", shell_line], cwd=directory, capture_output=True)
    if process.returncode:
        raise BenchmarkError(f"{shell_line}: exit status {process.returncode}\n{process.stderr.decode()}")


def measure_command(command, directory):
    # GNU time, since a child of Python would count Python's own memory. A file, since grep stops early for /dev/null.
    with tempfile.NamedTemporaryFile() as memory_file, tempfile.TemporaryFile() as output_file:
        arguments = ["time", "-f", "%M", "-o", memory_file.name, "sh", "-c", command.shell_line]
        start_time = time.perf_counter()
        process = subprocess.run(
            arguments, cwd=directory, stdin=subprocess.DEVNULL, stdout=output_file, stderr=subprocess.PIPE
        )
        seconds = time.perf_counter() - start_time
        # An uncaught exception exits with status 1, which also means findings or differences.
        if process.returncode not in command.expected_statuses or b"Traceback" in process.stderr:
            raise BenchmarkError(
                f"{command.shell_line}: exit status {process.returncode}, expected {command.expected_statuses}\n"
                + process.stderr.decode(errors="replace")[-2000:]
            )
        return Measurement(seconds, int(Path(memory_file.name).read_text().split()[-1]) * 1024 / 10**6)


def measure_alternately(commands, directory, repetitions, setup="", teardown=""):
    """Return one list of measurements per command. `setup` and `teardown` run around each run, untimed."""
    measurements = [[] for _ in commands]
    for _ in range(repetitions):
        for command, command_measurements in zip(commands, measurements, strict=True):
            run_shell(setup, directory)
            try:
                command_measurements.append(measure_command(command, directory))
            finally:
                run_shell(teardown, directory)
    return measurements


def summarize_measurements(measurements):
    """Return the median time and the maximum memory."""
    return Measurement(
        statistics.median(run.seconds for run in measurements), max(run.peak_megabytes for run in measurements)
    )


def compute_median_ratio(measurements, peer_measurements):
    pairs = zip(measurements, peer_measurements, strict=True)
    return statistics.median(run.seconds / peer_run.seconds for run, peer_run in pairs)
