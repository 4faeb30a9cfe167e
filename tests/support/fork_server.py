"""Run the command line in forks of one preloaded interpreter, which saves the start-up time of each run.

Each run is still a process of its own, with its own directory, environment and standard streams. The server is a fresh
interpreter and runs no command itself, so no state of a test or of an earlier run reaches a fork.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

TIMEOUT_SECONDS = 600
_STREAM_NAMES = ("stdin", "stdout", "stderr")


class ForkServer:
    """The client side. Hold `lock` while calling `run_cli`."""

    def __init__(self):
        self.lock = threading.Lock()
        self._process = None

    def start_process(self):
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def stop_process(self):
        self._process.communicate()
        self._process = None

    def is_running(self):
        return self._process is not None

    def run_cli(self, arguments, cwd, stdin):
        """Return the exit status, standard output and standard error of `tunepatch ARGUMENTS`."""
        with tempfile.TemporaryDirectory() as stream_directory:
            stream_paths = [Path(stream_directory, name) for name in _STREAM_NAMES]
            for path, content in zip(stream_paths, (stdin, b"", b""), strict=True):
                path.write_bytes(content)
            request = [list(map(str, arguments)), os.path.abspath(cwd), dict(os.environ), stream_directory]
            print(json.dumps(request), file=self._process.stdin, flush=True)
            response = self._process.stdout.readline()
            assert response, "the fork server has exited"
            return int(response), stream_paths[1].read_bytes(), stream_paths[2].read_bytes()


def _preload_modules():
    import tunepatch

    for module in pkgutil.walk_packages(tunepatch.__path__, "tunepatch."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def _run_forked_cli(arguments, cwd, environment, stream_directory):
    from tunepatch.cli.main import main

    for fd, name in enumerate(_STREAM_NAMES):
        stream_fd = os.open(Path(stream_directory, name), os.O_WRONLY | os.O_APPEND if fd else os.O_RDONLY)
        os.dup2(stream_fd, fd)
        os.close(stream_fd)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["tunepatch", *arguments]
    signal.alarm(TIMEOUT_SECONDS)
    main()


def serve_requests():
    _preload_modules()
    gc.freeze()  # a collection in a fork would copy the pages of every preloaded object
    # Duplicates leave sys.stdin and sys.stdout unused, with empty buffers, for the forks.
    with open(os.dup(0)) as requests, open(os.dup(1), "w") as responses:
        for line in requests:
            if (pid := os.fork()) == 0:
                # An exception ends the fork with a traceback and status 1, as it would end a new interpreter.
                _run_forked_cli(*json.loads(line))
                return
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=responses, flush=True)


if __name__ == "__main__":
    serve_requests()
