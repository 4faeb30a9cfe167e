"""The git merge driver: a three-way merge of file contents, with conflict markers around conflicting lines only."""

import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tunepatch.core.formatting import format_list
from tunepatch.core.line_blocks import compute_line_blocks
from tunepatch.core.source_tree import read_file
from tunepatch.core.splice import apply_splices
from tunepatch.core.text import detect_newline
from tunepatch.errors import TunepatchError, add_error_location, wrap_os_error
from tunepatch.tensile.detection import is_logic_file
from tunepatch.tensile.merge.file_merge import merge_logic
from tunepatch.tensile.merge.state import MergeOptions, UnmergeableError
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.validation import require_valid_references

_COMMENT_PATTERN = re.compile(rb"(?<!\S)#[^\r\n]*")
_MAX_CONFLICT_STATUS = 127  # of git merge-file


class DriverResult(NamedTuple):
    data: bytes
    conflicts: list[str]
    notes: Sequence[str] = ()


def merge_files(base_path: str, ours_path: str, theirs_path: str, display_path: str) -> DriverResult:
    paths = base_path, ours_path, theirs_path
    contents = [read_file(path, path)[0] for path in paths]
    if not all(_is_logic(display_path, data) for data in contents[1:]):
        return _merge_lines(*paths)
    try:
        sides = [
            _parse_side(data, f"{display_path} ({name})")
            for data, name in zip(contents[1:], ("ours", "theirs"), strict=True)
        ]
        with add_error_location(f"{display_path} (base)"):
            base = parse_logic_file(contents[0]) if _is_logic(display_path, contents[0]) else None
        if base is None:  # both branches added the file
            return _merge_lines(*paths)
        with add_error_location(display_path):
            result = _merge_logic_files(base, *sides)
    except TunepatchError as error:
        # A clean merge of lines can assign wrong kernels, so this is always a conflict.
        line_result = _merge_lines(*paths)
        return DriverResult(line_result.data, [f"merged only by lines, so check every solution index: {error}"])
    return _choose_result_with_comments(result, contents, paths)


def _is_logic(path: str, data: bytes) -> bool:
    with suppress(TunepatchError):  # not UTF-8
        return bool(data) and is_logic_file(path, data)
    return False


def _parse_side(data: bytes, display_name: str) -> LogicFile:
    with add_error_location(display_name):
        logic = parse_logic_file(data)
        require_valid_references(logic)
    return logic


def _merge_logic_files(base: LogicFile, ours: LogicFile, theirs: LogicFile) -> DriverResult:
    """The merge is symmetric, so the side with the changes that cannot be replayed serves as the target."""
    if not base.is_list_form == ours.is_list_form != theirs.is_list_form:
        with suppress(UnmergeableError):
            return _merge_into_target(base, ours, theirs, is_target_ours=True)
    return _merge_into_target(base, theirs, ours, is_target_ours=False)


def _merge_into_target(base: LogicFile, target: LogicFile, incoming: LogicFile, is_target_ours: bool) -> DriverResult:
    splices, report = merge_logic(target, [incoming], base, MergeOptions("existing", keep_conflicting_solutions=True))
    data = apply_splices(target.data, splices)
    if not report.conflicts:
        return DriverResult(data, [], report.notes)
    # All else is merged now, so a second merge changes only the conflicting lines.
    options = MergeOptions("incoming", keep_conflicting_solutions=True)
    splices, _ = merge_logic(parse_logic_file(data), [incoming], base, options)
    marked_blocks = []
    for start, end, incoming_text in compute_line_blocks(data, splices):
        texts = (data[start:end], incoming_text) if is_target_ours else (incoming_text, data[start:end])
        marked_blocks.append((start, end, _format_conflict(*texts, detect_newline(data, start))))
    conflicts = [f"both sides changed {format_list(report.conflicts, 20)}"]
    return DriverResult(apply_splices(data, marked_blocks), conflicts)


def _format_conflict(ours: bytes, theirs: bytes, newline: bytes) -> bytes:
    ours, theirs = (text + newline if text and not text.endswith(b"\n") else text for text in (ours, theirs))
    return b"".join((b"<<<<<<< ours", newline, ours, b"=======", newline, theirs, b">>>>>>> theirs", newline))


def _choose_result_with_comments(
    result: DriverResult, contents: list[bytes], paths: tuple[str, str, str]
) -> DriverResult:
    """Comments are no part of the model. Use git's merge of lines if that keeps them and is equivalent."""
    base, ours, theirs, merged = (
        set(_COMMENT_PATTERN.findall(data)) if b"#" in data else set() for data in (*contents, result.data)
    )
    if not (lost_comments := (ours | theirs) - base - merged):
        return result
    from tunepatch.tensile.diff import are_equivalent

    if not result.conflicts and not (line_result := _merge_lines(*paths)).conflicts:
        with suppress(TunepatchError):
            if are_equivalent(result.data, line_result.data):
                return line_result
    descriptions = [
        f"this comment has no position in the merged file: {text.decode()}" for text in sorted(lost_comments)
    ]
    return result._replace(conflicts=[*result.conflicts, *descriptions])


def _merge_lines(base_path: str, ours_path: str, theirs_path: str) -> DriverResult:
    command = ["git", "merge-file", "-p", "-Lours", "-Lbase", "-Ltheirs", "--", ours_path, base_path, theirs_path]
    with wrap_os_error("run it", "git", "install git"):
        process = subprocess.run(command, capture_output=True, check=False)
    if not 0 <= process.returncode <= _MAX_CONFLICT_STATUS:
        raise TunepatchError(f"git merge-file failed: {process.stderr.decode(errors='replace').strip()}")
    return DriverResult(process.stdout, ["both sides changed the same lines"] if process.returncode else [])
