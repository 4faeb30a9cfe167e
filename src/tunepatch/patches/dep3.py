"""The header of a patch: DEP-3 in the mail form, which quilt, dpkg-source, git am and gbp all accept."""

import re
import zlib
from contextlib import suppress
from itertools import takewhile

from tunepatch.core.text import BOM, decode_text, encode_text
from tunepatch.editing.patch_info import OWN_FIELD_PREFIX, PatchInfo, validate_field
from tunepatch.errors import TunepatchError

DIFF_START_PATTERN = re.compile(rb"(?m)^(?:diff -|Index: |--- [^\n]*\n\+\+\+ )")
DESCRIPTION_CHECKSUM_FIELD = f"{OWN_FIELD_PREFIX}Description"
_FIELD_PATTERN = re.compile(r"([A-Za-z][A-Za-z0-9-]*):[ \t]*(.*)")
_DEP3_FIELD_PATTERN = re.compile(
    r"(?i)(?:Origin|Bug|Bug-[\w-]+|Forwarded|Last-Update|Applied-Upstream|[\w-]+-by|Gbp[\w-]*|Tunepatch-[\w-]+):"
)
_DIFFSTAT_LINE_PATTERN = re.compile(
    r" .*\|\s*(?:\d+ ?[-+!]*|Bin\b.*)| \d+ files? changed.*| (?:create|delete) mode .*| rename .*"
)
# GNU patch finds a diff even if it is indented, and git am interprets these fields.
_PATCH_SYNTAX_PATTERN = re.compile(
    r"[ \tX]*(?:- )*(?:---|\+\+\+|\*\*\*|@@|diff\s|Index:|Prereq:|====|\d+(?:,\d+)?[acd][\d,]*$)"
    rf"|From |(?i:From|Date|Subject|{OWN_FIELD_PREFIX}\w+):"
)


class Header:
    """The text before the diff, without its diffstat. Setting a field preserves all other lines."""

    def __init__(self, patch: bytes = b"") -> None:
        patch = patch.removeprefix(BOM)
        start = DIFF_START_PATTERN.search(patch)
        lines = decode_text(patch[: start.start()] if start else patch).replace("\r\n", "\n").split("\n")
        separator_index = lines.index("---") if "---" in lines else len(lines)
        self.lines = _strip_blank_lines(lines[:separator_index])
        self.trailer_lines = _strip_blank_lines(
            [line for line in lines[separator_index + 1 :] if not _DIFFSTAT_LINE_PATTERN.fullmatch(line)]
        )

    def render_text(self, diffstat: str) -> bytes:
        return encode_text("".join(f"{line}\n" for line in [*self.lines, "---", *self.trailer_lines]) + f"{diffstat}\n")

    def get_values(self, name: str) -> list[str]:
        return [line[len(name) + 1 :].strip() for line in self.lines if line.startswith(f"{name}:")]

    def update_fields(self, info: PatchInfo) -> None:
        mail_lines, body = self._split_sections()
        for name, value in (("From", info.author), ("Date", info.date), ("Subject", info.subject)):
            if value:
                mail_lines = _replace_field(
                    mail_lines, name, [value], before={"From": "Date|Subject", "Date": "Subject"}.get(name)
                )
        self.lines = [*mail_lines, "", *body]
        if info.description:
            self._set_description(
                [f"> {line}" if _PATCH_SYNTAX_PATTERN.match(line) else line for line in info.description.split("\n")]
            )
        for name in dict(info.fields):
            self.set_field(name, [value for field_name, value in info.fields if field_name == name])

    def set_field(self, name: str, values: list[str]) -> None:
        mail_lines, body = self._split_sections()
        if any(line.startswith(f"{name}:") for line in mail_lines):  # gbp or a maintainer moved it into the mail header
            mail_lines = _replace_field(mail_lines, name, values)
        else:
            is_new = values and not self.get_values(name)
            if is_new and body and not _DEP3_FIELD_PATTERN.match(body[-1]) and not self._has_trailing_fields(body):
                body.append("")
            own_fields = None if name.startswith(OWN_FIELD_PREFIX) else rf"{OWN_FIELD_PREFIX}\w+"
            body = _replace_field(body, name, values, before=own_fields)
        self.lines = _strip_blank_lines([*mail_lines, "", *body])

    def _has_trailing_fields(self, body: list[str]) -> bool:
        return all(_FIELD_PATTERN.fullmatch(line) for line in takewhile(bool, reversed(body)))

    def _split_sections(self) -> tuple[list[str], list[str]]:
        blank_index = self.lines.index("") if "" in self.lines else len(self.lines)
        return self.lines[:blank_index], _strip_blank_lines(self.lines[blank_index:])

    def _set_description(self, description: list[str]) -> None:
        """Replace the generated description, which its checksum locates among the lines that a maintainer added."""
        if (recorded_checksums := self.get_values(DESCRIPTION_CHECKSUM_FIELD)) == [_compute_checksum(description)]:
            return
        mail_lines, body = self._split_sections()
        spans = ((start, end) for start in range(len(body)) for end in range(start + 1, len(body) + 1))
        if span := next(
            ((start, end) for start, end in spans if [_compute_checksum(body[start:end])] == recorded_checksums), None
        ):
            body[span[0] : span[1]] = description
        else:
            body[:0] = [*description, ""]
        self.lines = _strip_blank_lines([*mail_lines, "", *body])
        self.set_field(DESCRIPTION_CHECKSUM_FIELD, [_compute_checksum(description)])

    def to_patch_info(self) -> PatchInfo:
        """Return the equivalent `patch` block of a recipe, for a header in the mail form or the plain DEP-3 form."""
        from email.header import decode_header, make_header

        parts: dict[str, str] = {}
        fields, description = [], []
        mail_lines = self._split_sections()[0]
        for index, (line, continuation) in enumerate(_group_continuation_lines(self.lines)):
            name, value = field.groups() if (field := _FIELD_PATTERN.fullmatch(line)) else ("", "")
            part = {"from": "author", "author": "author", "date": "date", "subject": "subject"}.get(name.lower())
            if part and part not in parts:
                parts[part] = " ".join([value, *continuation])
                with suppress(ValueError, LookupError):
                    parts[part] = str(make_header(decode_header(parts[part])))
            elif name.lower() == "description":
                description += [value] * ("subject" in parts) + [
                    "" if text == " ." else text[1:] for text in continuation
                ]
                parts.setdefault("subject", value)
            elif _DEP3_FIELD_PATTERN.match(line) or part == "author":
                with suppress(TunepatchError):
                    fields.append(validate_field("Author" if part else name, " ".join([value, *continuation])))
            elif not (
                line in mail_lines
                and (name.lower().startswith(("mime-", "content-")) or (index == 0 and line.startswith("From ")))
            ):
                description += [line, *continuation]
        parts["subject"] = re.sub(r"^\[PATCH[^\]]*\]\s*", "", parts.get("subject", ""))
        info = PatchInfo(fields=tuple(fields))
        for name, text in (parts | {"description": re.sub(r"\n{3,}", "\n\n", "\n".join(description))}).items():
            with suppress(TunepatchError):
                info = info.merge_values(**{name: text})
        return info


def _strip_blank_lines(lines: list[str]) -> list[str]:
    nonblank_indices = [index for index, line in enumerate(lines) if line.strip()]
    return lines[nonblank_indices[0] : nonblank_indices[-1] + 1] if nonblank_indices else []


def _group_continuation_lines(lines: list[str]) -> list[tuple[str, list[str]]]:
    """Return each line, with the indented lines that continue it if it is a field."""
    groups: list[tuple[str, list[str]]] = []
    for line in lines:
        if groups and line.startswith((" ", "\t")) and _FIELD_PATTERN.fullmatch(groups[-1][0]):
            groups[-1][1].append(line)
        else:
            groups.append((line, []))
    return groups


def _replace_field(lines: list[str], name: str, values: list[str], before: str | None = None) -> list[str]:
    """Return `lines` with the field at its old index, else before the first field that `before` matches, else last."""
    groups = _group_continuation_lines(lines)
    field_indices = [index for index, (line, _) in enumerate(groups) if line.startswith(f"{name}:")]
    successor_indices = [index for index, (line, _) in enumerate(groups) if before and re.match(f"(?:{before}):", line)]
    insertion_index = [*field_indices, *successor_indices, len(groups)][0]
    groups = [*groups[:insertion_index], *((f"{name}: {value}", []) for value in values)] + [
        group for index, group in enumerate(groups) if index >= insertion_index and index not in field_indices
    ]
    return [text for line, continuation in groups for text in (line, *continuation)]


def _compute_checksum(lines: list[str]) -> str:
    return f"{zlib.crc32(encode_text(chr(10).join(lines))):08x}"
