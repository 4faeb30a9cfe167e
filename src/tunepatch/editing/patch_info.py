"""The values of a patch's DEP-3 header, validated so that none can inject another header line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from tunepatch.errors import TunepatchError

if TYPE_CHECKING:
    from datetime import datetime

OWN_FIELD_PREFIX = "Tunepatch-"
_RESERVED_FIELDS = ("from", "date", "subject", "index", "prereq")
_DATE_FORMATS = (
    *("%d %b %Y %H:%M:%S %z", "%d %b %Y %H:%M %z", "%b %d %H:%M:%S %Y %z"),
    *("%d %b %Y", "%b %d %Y", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"),
)
# Removed before parsing: a weekday, a month name's letters after the third, an ordinal suffix, or a comma.
_DATE_NOISE_PATTERN = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=[a-z]{3})[a-z]+|(?<=\d)(?:st|nd|rd|th)|,"


class PatchInfo(NamedTuple):
    subject: str | None = None
    author: str | None = None
    date: str | None = None  # as in a mail header
    description: str | None = None
    fields: tuple[tuple[str, str], ...] = ()

    def merge_values(self, **values: str | None) -> "PatchInfo":
        """Return a copy in which each nonblank one of `values`, normalised, replaces the attribute of its name."""
        normalizers = {"date": format_mail_date, "description": _normalize_paragraphs}
        replacements = {
            name: normalizers.get(name, normalize_line)(text) for name, text in values.items() if text and text.strip()
        }
        return self._replace(**replacements)  # type: ignore[arg-type]


def normalize_line(text: str) -> str:
    return _normalize_paragraphs(" ".join(text.split()))


def _normalize_paragraphs(text: str) -> str:
    lines = text.splitlines()
    if control := re.search(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise TunepatchError(f"the character {control[0]!a} cannot go into a patch's header; use plain UTF-8 text")
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def validate_field(name: str, value: str) -> tuple[str, str]:
    name = name.strip()
    is_reserved = name.lower() in _RESERVED_FIELDS or name.lower().startswith(OWN_FIELD_PREFIX.lower())
    if is_reserved or not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", name) or not value.strip():
        raise TunepatchError(f"'{name}' cannot be a field of the header; give a name such as Forwarded, with a value")
    return name, normalize_line(value)


def format_mail_date(date: str | int) -> str:
    """Return `date`, a Unix time or a date in any unambiguous format, as in RFC 5322. The default zone is UTC."""
    from datetime import UTC, datetime

    candidates = {datetime.fromtimestamp(date, UTC)} if isinstance(date, int) else set(_parse_date_candidates(date))
    if len(candidates) != 1:
        raise TunepatchError(f"'{date}' is not an unambiguous date; use the format 2023-07-26")
    timestamp = candidates.pop()
    return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).strftime("%a, %d %b %Y %H:%M:%S %z")


def _parse_date_candidates(date: str) -> Iterator["datetime"]:
    from datetime import datetime

    text = re.sub(r"\s+(?:UTC?|GMT)$", " +0000", " ".join(date.split()))
    iso = re.sub(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)", lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", text)
    with suppress(ValueError):
        yield datetime.fromisoformat(re.sub(r" (?=[-+])", "", iso))
        return
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            yield datetime.strptime(re.sub(_DATE_NOISE_PATTERN, "", text), date_format)
