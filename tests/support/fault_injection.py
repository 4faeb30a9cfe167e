"""Run the command line with a fault injected into a function of the `os` module."""

import sys

from support.running import run_command

KILL = "os.kill(os.getpid(), signal.SIGKILL)"
_SCRIPT = """import errno, os, signal, sys
from tunepatch.cli.main import main
function_name, remaining_calls, fault = sys.argv[1], int(sys.argv[2]), sys.argv[3]
del sys.argv[1:4]
original_function = getattr(os, function_name)
def call_with_fault(*arguments, **options):
    global remaining_calls
    remaining_calls -= 1
    if remaining_calls == 0:
        exec(fault)
    return original_function(*arguments, **options)
setattr(os, function_name, call_with_fault)
signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored if the tests run in the background
main()"""


def run_with_injected_fault(tree, function_name, call_number, fault, *arguments, **options):
    """Execute the statement `fault` just before call number `call_number` of `os.<function_name>`."""
    return run_command([sys.executable, "-c", _SCRIPT, function_name, call_number, fault, *arguments], tree, **options)
