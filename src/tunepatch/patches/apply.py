"""Application of a patch in memory as dpkg-source does it: at an offset if necessary, but never with fuzz."""

from collections.abc import Iterator
from itertools import groupby

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.splice import Splice
from tunepatch.core.text import skip_lines, split_lines
from tunepatch.errors import TunepatchError
from tunepatch.patches.parser import FilePatch, Hunk


class PatchConflictError(TunepatchError):
    """The tree is not the one that the patch was made for."""


def apply_patch(changes: ChangeSet, files: list[FilePatch]) -> None:
    for file in files:
        if file.git_operation == "binary":
            raise TunepatchError(
                "changes a binary file, which a source package's patches cannot; remove that part",
                line=file.line_number,
            )
        for path in filter(None, (file.old_path, file.new_path)):
            changes.validate_path_in_root(path)
        path = get_patched_path(changes, file)
        if file.git_operation in ("rename", "copy") and file.old_path and changes.is_file(file.old_path):
            changes.stage_copy(file.old_path, path)
            if file.git_operation == "rename":
                changes.stage_deletion(file.old_path)
        data = changes.read_bytes(path) if changes.is_file(path) else None
        if data is None and (
            file.git_operation or any(hunk.get_side_text("-") for hunk in file.hunks) or not file.new_path
        ):
            raise PatchConflictError(f"there is no {path} to patch", line=file.line_number)
        if data and not file.old_path:
            raise PatchConflictError(f"{path} already exists", line=file.line_number)
        splices = list(_iter_splices(data or b"", path, file.hunks))
        if data is None:
            changes.stage_write(path, b"".join(new for _, _, new in splices))
        else:
            changes.stage_splices(path, data, splices)
        if not file.new_path:
            if changes.read_bytes(path):
                raise PatchConflictError(f"{path} has more lines than the patch deletes", line=file.line_number)
            changes.stage_deletion(path)


def matches_without_offset(changes: ChangeSet, files: list[FilePatch]) -> bool:
    """Return whether the old text of each hunk is at the line that its header states."""
    for file in files:
        path = get_patched_path(changes, file)
        if changes.is_file(path) != bool(file.old_path):
            return False
        data, offset, line = changes.read_bytes(path) if file.old_path else b"", 0, 0
        for hunk in file.hunks:
            offset, line = skip_lines(data, offset, hunk.old_line - line), hunk.old_line
            if not data.startswith(b"".join(text for sign, text in hunk.body.iter_runs() if sign != "+"), offset):
                return False
    return True


def get_patched_path(changes: ChangeSet, file: FilePatch) -> str:
    """The old and the new name can differ, as in `diff -u f.orig f`."""
    return (
        file.old_path
        if file.old_path
        and not file.git_operation
        and not changes.is_file(file.path)
        and changes.is_file(file.old_path)
        else file.path
    )


def _iter_splices(data: bytes, path: str, hunks: list[Hunk]) -> Iterator[Splice]:
    hunk_offset = hunk_line = 0  # of the previous hunk, with the line by the patch's numbering
    changes_end = 0  # of the previous change, which the leading context of a hunk may overlap
    for hunk in hunks:
        runs = list(hunk.body.iter_runs())
        expected_offset = skip_lines(data, hunk_offset, hunk.old_line - hunk_line)
        if (offset := _locate_hunk(data, runs, hunk.old_line, expected_offset, changes_end)) is None:
            raise PatchConflictError(f"this hunk does not fit {path}", line=hunk.line_number)
        hunk_offset, hunk_line = offset, hunk.old_line
        for is_context, group in groupby(runs, lambda run: run[0] == " "):
            texts = list(group)
            start, offset = offset, offset + sum(len(text) for sign, text in texts if sign != "+")
            if not is_context:
                changes_end = offset
                yield start, offset, b"".join(text for sign, text in texts if sign == "+")


def _locate_hunk(
    data: bytes, runs: list[tuple[str, bytes]], old_line: int, expected_offset: int, changes_end: int
) -> int | None:
    """Return the offset of the old text that is nearest in lines. The later one wins a tie, as in GNU patch."""
    old_text = b"".join([text for sign, text in runs if sign != "+"])
    leading_text, trailing_text = (text if sign == " " else b"" for sign, text in (runs[0], runs[-1]))
    leading_count, trailing_count = len(split_lines(leading_text)), len(split_lines(trailing_text))
    min_offset = max(changes_end - len(leading_text), 0)
    # Less context on one side anchors the hunk at that end of the file.
    if trailing_count < leading_count or (old_text and not old_text.endswith(b"\n")):
        candidates = [len(data) - len(old_text)]
    elif leading_count < trailing_count and old_line == 0:
        candidates = [0]
    elif data.startswith(old_text, expected_offset) and expected_offset >= min_offset:
        return expected_offset
    else:
        needle = b"\n" + old_text
        candidates = [
            0,
            data.find(needle, max(expected_offset - 1, min_offset - 1, 0)) + 1,
            data.rfind(needle, max(min_offset - 1, 0), expected_offset + len(old_text)) + 1,
        ]
    offsets = [
        offset
        for offset in sorted(candidates, reverse=True)
        if offset >= min_offset and data.startswith(old_text, offset) and data[offset - 1 : offset] in (b"\n", b"")
    ]
    return min(offsets, key=lambda offset: data.count(b"\n", *sorted((offset, expected_offset))), default=None)
