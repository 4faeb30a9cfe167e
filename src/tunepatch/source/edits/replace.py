from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import select_files
from tunepatch.core.search import find_all, find_first
from tunepatch.core.splice import Splice, apply_splices
from tunepatch.core.text import detect_newline, encode_text, get_line_number, is_binary, require_utf8
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import AlreadyAppliedError, NoMatchError, TunepatchError


class Replace(Edit):
    """Replace literal text.

    Old text that is already inside the new text is not changed, so a second run changes nothing. Binary files
    are left alone too.
    """

    name = "source.replace"
    unit = "value"
    example = """'"1,256"' '"1,1024"' '**/test'"""

    old: str = declare_parameter(parameter_types.TEXT, "The text to find.", positional=True)
    new: str = declare_parameter(parameter_types.TEXT, "The text that replaces it.", positional=True)

    def validate_parameters(self) -> None:
        if not self.old or self.old == self.new:
            raise TunepatchError("'old' is empty or the same as 'new'; give the text to replace")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        counts = changes.stage_rewrites(self._compute_replacements, select_files(changes, self.paths, self.exclude))
        if all(count is None for count in counts):
            message = f"no text file in {changes.describe_paths(self.paths)} contains {self.old!r:.80}"
            raise (NoMatchError if self.new else AlreadyAppliedError)(message, hint="check old and the paths")
        changed = sum(filter(None, counts))
        return EditResult(changed, [] if changed else [f"found the new text, but no {self.old!r:.80} to replace"])

    def _compute_replacements(self, _: str, data: bytes) -> tuple[list[Splice], int | None]:
        """The count is None if the file holds neither text."""
        if is_binary(data):
            if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and self.old in data.decode("utf-16", "replace"):
                require_utf8(data)
            return [], None
        old, new = (
            encode_text(text).replace(b"\r\n", b"\n").replace(b"\n", detect_newline(data, 0))
            for text in (self.old, self.new)
        )
        if not (splices := _find_replacements(data, old, new)):
            return [], 0 if new and find_first(data, new) >= 0 else None
        if remaining := _find_replacements(result := apply_splices(data, splices), old, new):
            message = "the result would contain the old text again, and change in every run; give more text around it"
            raise TunepatchError(message, line=get_line_number(result, remaining[0][0]))
        return splices, len(splices)


def _find_replacements(data: bytes, old: bytes, new: bytes) -> list[Splice]:
    offsets_in_new = find_all(new, old)
    splices, previous_end = [], 0
    for start in find_all(data, old):
        if start >= previous_end and not any(
            shift <= start and data.startswith(new, start - shift) for shift in offsets_in_new
        ):
            previous_end = start + len(old)
            splices.append((start, previous_end, new))
    return splices
