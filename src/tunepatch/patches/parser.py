"""A patch as a list of files with their hunks, including git's extended headers."""

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tunepatch.core.search import find_first
from tunepatch.core.text import BOM, decode_text, find_line_end, require_utf8
from tunepatch.errors import TunepatchError
from tunepatch.patches.hunks import Hunk, Line, parse_hunk, reverse_hunks

__all__ = ["FilePatch", "Hunk", "Line", "parse_patch", "require_patch", "reverse_patch"]

_SECTION_PATTERN = re.compile(
    rb"(?m)^(?:--- (?P<old>[^\n]*)\n\+\+\+ (?P<new>[^\n]*)\n?|diff --git (?P<git>[^\n]*)"
    rb"|(?P<binary>GIT binary patch|Binary files .* differ)|(?P<hunk>@@ -[0-9])"
    rb"|(?P<field>(?:rename|copy) (?:from|to)|(?:new|deleted) file mode|new mode) (?P<value>[^\r\n]*))"
)
_HUNK_START_PATTERN = re.compile(rb"\n*+(?=@@)")
_EPOCH_DATES = (b"1970-01-01", b"1969-12-31")  # diff -N gives them to a missing file


class FilePatch(NamedTuple):
    line_number: int
    old_path: str | None  # None for a new file
    new_path: str | None  # None for a deleted file
    hunks: list[Hunk]
    # What git's extended header adds to the hunks: "rename", "copy", "mode" or "binary".
    git_operation: str | None = None

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


def parse_patch(data: bytes, strip: int = 1) -> list[FilePatch]:
    """Return an empty list for text that contains no diff."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        require_utf8(data)
    data = data.removeprefix(BOM)
    if find_first(data, b"\r") >= 0 and re.search(rb"(?m)^\+\+\+ [^\n]*\r$", data):
        data = data.replace(b"\r\n", b"\n")  # the whole patch was saved with CRLF, which GNU patch strips too
    return list(_PatchParser(data, strip).iter_files())


def require_patch(data: bytes, strip: int = 1) -> list[FilePatch]:
    if not (files := parse_patch(data, strip)):
        raise TunepatchError("is not a unified diff", hint="name a patch as git diff, diff -u or quilt writes it")
    return files


def reverse_patch(files: Sequence[FilePatch]) -> list[FilePatch]:
    """Return the patch that undoes `files`."""
    return [
        file._replace(old_path=file.new_path, new_path=file.old_path, hunks=list(reverse_hunks(file.hunks)))
        for file in reversed(files)
    ]


class _PatchParser:
    def __init__(self, data: bytes, strip: int) -> None:
        self.data, self.strip = data, strip
        self.offset, self.line_number = 0, 1

    def iter_files(self) -> Iterator[FilePatch]:
        git_file: FilePatch | None = None  # a `diff --git` section whose hunks, if it has any, are still to come
        has_hunks = False
        while match := _SECTION_PATTERN.search(self.data, self.offset):
            self._advance_to(match.start())
            if match["new"] is not None:
                file = self._parse_file(match)
                yield _merge_git_header(file, git_file) if git_file else file
                git_file, has_hunks = None, True
                continue
            if match["git"] is not None:
                yield from filter(None, [git_file])
                path = _parse_path(match["git"][: len(match["git"]) // 2], self.strip)
                git_file = FilePatch(self.line_number, path, path, [])
            elif git_file and not match["hunk"]:
                git_file = _apply_git_field(git_file, match)
            elif match["binary"]:
                yield FilePatch(self.line_number, decode_text(match[0]), None, [], "binary")
            elif match["hunk"] and (has_hunks or git_file):
                message = "this hunk follows neither a file header nor a complete hunk"
                raise TunepatchError(message, line=self.line_number, hint="get the patch again, or correct it")
            self._advance_to(find_line_end(self.data, match.start()))
        yield from filter(None, [git_file])

    def _advance_to(self, offset: int) -> None:
        self.line_number += self.data.count(b"\n", self.offset, offset)
        self.offset = offset

    def _parse_file(self, header: re.Match[bytes]) -> FilePatch:
        line_number, hunks = self.line_number, []
        self._advance_to(header.end())
        while match := _HUNK_START_PATTERN.match(self.data, self.offset):
            self._advance_to(match.end())
            hunk, end = parse_hunk(self.data, self.offset, self.line_number)
            hunks.append(hunk)
            self._advance_to(end)
        if not hunks:
            message = "names a file but has no hunk for it"
            raise TunepatchError(message, line=line_number, hint="get the patch again, or correct it")
        paths = []
        for label, sign in ((header["old"], "-"), (header["new"], "+")):
            name, _, date = label.partition(b"\t")
            is_missing = date.startswith(_EPOCH_DATES) and not any(map(hunks[0].body.count_lines, (" ", sign)))
            paths.append(None if is_missing else _parse_path(name, self.strip))
        return FilePatch(line_number, paths[0], paths[1], hunks)


def _parse_path(name: bytes, strip: int) -> str | None:
    if name.startswith(b'"') and name.endswith(b'"'):
        name = codecs.escape_decode(name[1:-1], "replace")[0]
    if name == b"/dev/null":
        return None
    return decode_text(re.split(rb"/+", name, maxsplit=strip)[-1] if strip else name).removeprefix("./")


def _apply_git_field(file: FilePatch, match: re.Match[bytes]) -> FilePatch:
    if match["binary"]:
        return file._replace(git_operation="binary")
    match decode_text(match["field"]).split():
        case [operation, "from"]:
            return file._replace(old_path=_parse_path(match["value"], 0), git_operation=operation)
        case [_, "to"]:
            return file._replace(new_path=_parse_path(match["value"], 0))
        case ["new", "file", _]:
            return file._replace(old_path=None)
        case ["deleted", *_]:
            return file._replace(new_path=None)
    return file._replace(git_operation=file.git_operation or "mode")


def _merge_git_header(file: FilePatch, git_file: FilePatch) -> FilePatch:
    if git_file.git_operation in ("rename", "copy"):
        file = file._replace(old_path=git_file.old_path, new_path=git_file.new_path)
    return file._replace(git_operation=git_file.git_operation)
