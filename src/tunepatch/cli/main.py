"""The `tunepatch` command, and the conversion of every error to a message and exit status 2."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from tunepatch import __version__
from tunepatch.cli import output
from tunepatch.cli.base_command import Group
from tunepatch.cli.options import directory_option
from tunepatch.core.parallel import GC_THRESHOLD
from tunepatch.errors import TunepatchError

EXIT_ERROR = 2
_COMMANDS = {
    "run": ("edit:run", "Run the edits of a recipe, in order."),
    "check": ("lint:check", "Fail if a ReplacementKernel is on, or a policy is violated."),
    "lint": ("lint:lint", "Check logic files and database headers for errors."),
    "tensile": ("tensile:tensile", "Edit or list Tensile logic."),
    "clblast": ("clblast:clblast", "Edit or query CLBlast's tuning database."),
    "source": ("source:source", "Edit or search the code around the tuning data."),
    "diff": ("diff:run_diff", "Compare the tuning of two trees, revisions or files."),
    "review": ("review:run_review", "Summarize what patches change in tuning data."),
    "adopt": ("adopt:run_adopt", "Convert a patch to a recipe."),
    "merge-driver": ("merge_driver:run_merge_driver", "Merge two branches of a logic file by size, solution and key."),
    "refresh": ("refresh:run_refresh", "Regenerate the generated patches in debian/patches."),
    "debian": ("debian:debian", "Run a package's recipes during its build, and undo them."),
}


@click.group(
    "tunepatch",
    cls=Group,
    lazy_commands=_COMMANDS,
    example="tensile disable-replacement-kernels > no-replacement-kernels.patch",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@directory_option
@click.version_option(__version__, message="%(prog)s %(version)s")
def tunepatch(directory: str | None) -> None:
    """Make exact, reviewable edits to Tensile logic and CLBlast's tuning database.

    An edit prints a diff and changes no file, unless you pass --in-place or --quilt. The exit status is 0 on success,
    1 for findings, differences or pending changes, and 2 for an error.
    """


def run_command_line(arguments: list[str]) -> int:
    try:
        status = tunepatch.main(arguments, "tunepatch", standalone_mode=False)
        output.flush_stdout()
        return int(status or 0)
    except SystemExit as exit_request:  # from click itself, after a completion
        return EXIT_ERROR if exit_request.code else 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "tunepatch"
        cause = error.format_message().rstrip(".")
        message = f"{cause}{' See' if cause.endswith(('?', '?)')) else '; see'} '{command} --help'"
    except (click.Abort, KeyboardInterrupt):
        message = "interrupted"
    except TunepatchError as error:
        message = str(error)
    except MemoryError:
        message = "out of memory; try again with --jobs 1, or exclude the largest files"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
    except Exception as error:  # Python's own exit status, 1, would read as a finding
        if os.environ.get("TUNEPATCH_DEBUG"):
            raise
        message = f"internal error ({error!r}); please report it, with the output under TUNEPATCH_DEBUG=1"
    output.print_message(message, "error")
    return EXIT_ERROR


def main() -> NoReturn:
    # After freeing a block this large, glibc reuses memory from file to file instead of faulting in new pages.
    bytes(30 << 20)
    gc.set_threshold(GC_THRESHOLD)
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop_signal) is not signal.SIG_IGN:
            signal.signal(stop_signal, signal.default_int_handler)
    status = run_command_line(sys.argv[1:])
    with suppress(OSError, AttributeError):
        sys.stderr.flush()
    os._exit(status)  # all is flushed, and tearing the interpreter down would take a tenth of a short run
