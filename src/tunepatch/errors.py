"""The errors that users see: a location, a cause and a hint."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self


class TunepatchError(Exception):
    """Invalid input, or a run that cannot continue. The command line exits with status 2."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.cause = message
        self.path = path
        self.line = line
        self.hint = hint

    @property
    def message(self) -> str:
        """The cause and the hint, without the location."""
        return f"{self.cause}; {self.hint}" if self.hint else self.cause

    def copy_with_hint(self, hint: str) -> Self:
        """Return an error of the same type and location, with `hint` after this error's message."""
        return type(self)(self.message, self.path, self.line, hint)

    def __str__(self) -> str:
        if self.path is None:
            return self.message
        return f"{self.path}:{self.line}: {self.message}" if self.line else f"{self.path}: {self.message}"


class NoMatchError(TunepatchError):
    """An edit matched no files or entries. The `optional` parameter suppresses it."""


class AlreadyAppliedError(NoMatchError):
    """A removal or rename matched nothing. `--check` and `refresh` treat the edit as already applied."""


@contextmanager
def add_error_location(path: str, line: int | None = None) -> Iterator[None]:
    """Set `path` and `line` on a TunepatchError raised in this context, unless it already has a path."""
    try:
        yield
    except TunepatchError as error:
        if error.path is None:
            error.path, error.line = path, error.line or line
        raise


@contextmanager
def wrap_os_error(action: str, path: str, hint: str | None = None) -> Iterator[None]:
    """Convert an OSError raised in this context to a TunepatchError for `path`."""
    try:
        yield
    except OSError as error:
        raise TunepatchError(f"cannot {action}: {error.strerror}", path, hint=hint) from error


def format_suggestion(name: str, known_names: Iterable[str], fallback_hint: str = "") -> str:
    """Return a message suffix for an unknown `name`: the closest of `known_names`, else `fallback_hint`."""
    from difflib import get_close_matches

    by_folded_name = {known.casefold(): known for known in sorted(known_names)}
    if matches := get_close_matches(name.casefold(), by_folded_name, n=1):
        return f"; did you mean '{by_folded_name[matches[0]]}'?"
    return f"; {fallback_hint}" if fallback_hint else ""
