"""A baseline: the accepted occurrences, as sorted lines that merge well in git.

After the version line, each line has a path, a rule, a fingerprint and a count, separated by spaces. The path and the
fingerprint are percent-encoded. Order does not matter to the reader, and of two lines for one entry the larger count
applies, so git's union merge gives a valid file.
"""

import os
import re
import zlib
from collections import Counter
from pathlib import Path
from urllib.parse import quote, unquote

from tunepatch.core.interrupted_write import TEMPORARY_PREFIX
from tunepatch.core.source_tree import SourceTree, read_file
from tunepatch.core.text import encode_text, require_line_feeds, require_utf8
from tunepatch.errors import TunepatchError, add_error_location, wrap_os_error
from tunepatch.linting.report import BaselineEntry

Baseline = Counter[BaselineEntry]

_VERSION = "1"
_VERSION_PREFIX = "# tunepatch baseline, version "
_ENTRY_PATTERN = re.compile(r"(\S+)\s+([a-z-]+)\s+(\S+)\s+([1-9][0-9]{0,8})")
_CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_UNQUOTED_CHARACTERS = "/:,=+@[]{}()'*"
_MAX_FINGERPRINT_LENGTH = 56


def compute_fingerprint(subject: str) -> str:
    """Return `subject`, which a reviewer of the baseline can read, shortened with a checksum if it is long."""
    if len(subject) <= _MAX_FINGERPRINT_LENGTH:
        return subject or "-"
    return f"{subject[: _MAX_FINGERPRINT_LENGTH - 9]}~{zlib.crc32(encode_text(subject)):08x}"


def read_baseline(path: str, skip_conflict_markers: bool = False) -> Baseline:
    if not os.path.exists(path):
        raise TunepatchError("no such baseline", path, hint="create it with --write-baseline")
    return parse_baseline(read_file(path, path)[0], path, skip_conflict_markers)


def parse_baseline(data: bytes, path: str, skip_conflict_markers: bool = False) -> Baseline:
    with add_error_location(path):
        require_utf8(data)
        require_line_feeds(data)
    version_line, *lines = map(str.strip, data.decode("utf-8-sig").split("\n"))
    if not version_line.startswith(_VERSION_PREFIX):
        message = f"not a baseline: its first line is not '{_VERSION_PREFIX}{_VERSION}'"
        raise TunepatchError(message, path, 1, "name a file that --write-baseline wrote, or a new one to write")
    if (version := version_line.removeprefix(_VERSION_PREFIX)) != _VERSION:
        message = f"the baseline has version {version:.20}, and this tunepatch reads version {_VERSION}"
        raise TunepatchError(message, path, 1, "upgrade tunepatch")
    baseline: Baseline = Counter()
    for line_number, line in enumerate(lines, 2):
        if line.startswith(_CONFLICT_MARKERS):
            if not skip_conflict_markers:
                raise TunepatchError("a merge-conflict marker", path, line_number, "finish the merge")
        elif match := _ENTRY_PATTERN.fullmatch(line) if not line.startswith("#") else None:
            entry = BaselineEntry(_decode_field(match[1]), match[2], _decode_field(match[3]))
            baseline[entry] = max(baseline[entry], int(match[4]))
        elif line and not line.startswith("#"):
            message = "the baseline entry is not of the form 'PATH RULE FINGERPRINT COUNT'"
            raise TunepatchError(message, path, line_number, "correct or remove the line")
    return baseline


def require_same_root(baseline: Baseline, path: str, tree: SourceTree) -> None:
    """Reject a baseline whose paths are relative to another directory. All of its entries would seem stale."""
    entry_paths = {entry.path for entry in baseline}
    if any(map(tree.is_file, entry_paths)):
        return
    for directory in (*Path(path).resolve().parents, *Path(tree.root).resolve().parents):
        if any(os.path.isfile(directory / entry_path) for entry_path in entry_paths):
            message = f"the paths in the baseline are relative to {directory}, which is not the root"
            raise TunepatchError(message, path, hint="run tunepatch in that directory, or name it with -C")


def format_baseline(baseline: Baseline) -> bytes:
    lines = sorted(
        f"{_encode_field(entry.path)} {entry.rule} {_encode_field(entry.fingerprint)} {count}\n"
        for entry, count in baseline.items()
    )
    return "".join([f"{_VERSION_PREFIX}{_VERSION}\n", *lines]).encode()


def write_baseline(path: str, baseline: Baseline) -> None:
    """Replace the file at `path` atomically."""
    directory, name = os.path.split(target := os.path.realpath(path))
    temporary_path = os.path.join(directory, f"{TEMPORARY_PREFIX}{os.getpid()}-{name}")
    with wrap_os_error("write it", path, "check its directory and permissions"):
        try:
            with open(temporary_path, "xb") as file:
                file.write(format_baseline(baseline))
                file.flush()
                os.fsync(file.fileno())
            os.replace(temporary_path, target)
        finally:
            if os.path.exists(temporary_path):
                os.remove(temporary_path)


def _encode_field(text: str) -> str:
    return quote(text, _UNQUOTED_CHARACTERS, errors="surrogateescape")


def _decode_field(text: str) -> str:
    return unquote(text, errors="surrogateescape")
