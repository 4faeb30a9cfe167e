"""Measure each job against its peer and print a Markdown table. Exit with status 1 if a job cannot be run."""

import argparse
import compileall
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import tunepatch
from bench.inputs import prepare_input
from bench.jobs import JOBS
from bench.timing import BenchmarkError, Command, compute_median_ratio, measure_alternately, summarize_measurements

HEADINGS = ("Job", "tunepatch", "Peer", "Peer's time", "Ratio", "Target", "Result")


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def format_verdict(job, ratio, peak_megabytes):
    if job.max_megabytes and peak_megabytes > job.max_megabytes:
        return f"MISSED: over {job.max_megabytes} MB"
    if job.target_ratio and ratio > job.target_ratio:
        return "MISSED"
    return "met" if job.target_ratio or job.max_megabytes else ""


def run_job(job, work_directory, repetitions):
    commands = [Command(job.name, f"tunepatch {job.arguments}", job.expected_statuses)]
    if job.library_call:
        code = shlex.quote(f"import tunepatch as t; {job.library_call}")
        commands.append(Command(f"{job.name} (library)", f"python -c {code}"))
    directory = prepare_input(job.corpus, work_directory)
    *own_runs, peer_runs = measure_alternately([*commands, job.peer], directory, repetitions, job.setup, job.teardown)
    for command, runs in zip(commands, own_runs, strict=True):
        summary, ratio = summarize_measurements(runs), compute_median_ratio(runs, peer_runs)
        cells = [command.label, str(summary), job.peer.label, str(summarize_measurements(peer_runs)), f"{ratio:.2f}"]
        print_row([*cells, str(job.target_ratio or ""), format_verdict(job, ratio, summary.peak_megabytes)])


def select_jobs(names):
    """Select jobs by full name or by the part before the slash. By default, select all but the scale jobs."""
    if not names:
        return [job for job in JOBS if not job.name.startswith("scale-")]
    selected_jobs = []
    for name in names:
        if not (matching_jobs := [job for job in JOBS if name in (job.name, job.name.partition("/")[0])]):
            raise SystemExit(f"unknown job '{name}'; see --list")
        selected_jobs += matching_jobs
    return list(dict.fromkeys(selected_jobs))


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help=select_jobs.__doc__)
    parser.add_argument("--list", action="store_true", help="List the jobs.")
    parser.add_argument("--repetitions", type=int, default=5, help="The number of paired runs (default: 5).")
    parser.add_argument("--work-directory", type=Path, help="Keep the inputs here, and reuse those of earlier runs.")
    options = parser.parse_args()
    if options.list:
        print("\n".join(f"{job.name}\ttunepatch {job.arguments}" for job in JOBS))
        return
    jobs = select_jobs(options.names)
    if missing_programs := [program for program in ("time", "git") if not shutil.which(program)]:
        raise SystemExit(f"the benchmark needs {', '.join(missing_programs)}; see docs/performance.md")
    compileall.compile_dir(Path(tunepatch.__file__).parent, quiet=1)  # as an installation would have
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    print_row(HEADINGS)
    print_row(["---"] * len(HEADINGS))
    failed_names = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = (options.work_directory or Path(temporary_directory)).resolve()
        work_directory.mkdir(parents=True, exist_ok=True)
        for job in jobs:
            try:
                run_job(job, work_directory, options.repetitions)
            except BenchmarkError as error:
                failed_names.append(job.name)
                print_row([job.name, "", "", "", "", "", "FAILED"])
                print(f"{job.name}: {error}", file=sys.stderr)
    if failed_names:
        raise SystemExit(f"failed jobs: {', '.join(failed_names)}")


main()
