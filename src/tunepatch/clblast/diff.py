"""Typed comparison of two versions of a database header. The result is plain data, which can be pickled."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeVar

from tunepatch.clblast.model import Entry, Header, Row
from tunepatch.clblast.names import BlockKey
from tunepatch.clblast.validation import get_most_common_width

_Key = TypeVar("_Key", bound=Hashable)
_Item = TypeVar("_Item")


class RowChange(NamedTuple):
    """An added, removed or modified row. On a side that lacks the row, the values are empty and the line is None."""

    kernel: str
    precision: int  # names.ANY_PRECISION in Apple's fallback
    block_key: BlockKey
    device: str  # names.DEFAULT for a default row
    old_values: dict[str, int]
    new_values: dict[str, int]
    old_line: int | None
    new_line: int | None

    def get_modified_values(self) -> dict[str, tuple[int, int]]:
        """Return the old and new value of each parameter that both sides have and that differs."""
        return {
            name: (old_value, self.new_values[name])
            for name, old_value in self.old_values.items()
            if self.new_values.get(name, old_value) != old_value
        }


class ParameterChange(NamedTuple):
    """A parameter that only one side of an entry declares."""

    kernel: str
    precision: int
    name: str
    values: tuple[int, ...]  # its distinct values in that side's rows, sorted


class WidthChange(NamedTuple):
    """A change of the most common number of values in an entry's rows, padding included."""

    kernel: str
    precision: int
    old_width: int
    new_width: int


class EntryKey(NamedTuple):
    kernel: str
    precision: int


class HeaderDiff(NamedTuple):
    """The rows of an added or removed entry are also in `rows_added` or `rows_removed`."""

    rows_added: list[RowChange]
    rows_removed: list[RowChange]
    rows_modified: list[RowChange]
    parameters_added: list[ParameterChange]
    parameters_removed: list[ParameterChange]
    width_changes: list[WidthChange]
    entries_added: list[EntryKey]
    entries_removed: list[EntryKey]

    @property
    def is_empty(self) -> bool:
        return not any(self)


def diff_headers(old: Header | None, new: Header | None) -> HeaderDiff:
    """Compare rows by block key and device, and values by parameter name. None stands for an absent file.

    Order, comments and spacing are ignored. Raises MalformedHeader if a row of either side cannot be parsed.
    """
    result = HeaderDiff([], [], [], [], [], [], [], [])
    old_entries, new_entries = _index_entries(old), _index_entries(new)
    for key in old_entries | new_entries:
        entry_key, old_entry, new_entry = key[0], old_entries.get(key), new_entries.get(key)
        if old_entry and new_entry:
            result.parameters_added.extend(_find_exclusive_parameters(new_entry, old_entry))
            result.parameters_removed.extend(_find_exclusive_parameters(old_entry, new_entry))
            old_width, new_width = get_most_common_width(old_entry), get_most_common_width(new_entry)
            if old_width != new_width:
                result.width_changes.append(WidthChange(*entry_key, old_width, new_width))
        else:
            (result.entries_added if new_entry else result.entries_removed).append(entry_key)
        _add_row_changes(result, entry_key, old_entry, new_entry)
    return result


def _add_row_changes(result: HeaderDiff, entry_key: EntryKey, old_entry: Entry | None, new_entry: Entry | None) -> None:
    old_rows, new_rows = _index_rows(old_entry), _index_rows(new_entry)
    for key in old_rows | new_rows:
        old_row, new_row = old_rows.get(key), new_rows.get(key)
        old_values, new_values = (row.parameters if row else {} for row in (old_row, new_row))
        if old_row and new_row:
            if all(new_values.get(name, value) == value for name, value in old_values.items()):
                continue
            changes = result.rows_modified
        else:
            changes = result.rows_added if new_row else result.rows_removed
        old_line, new_line = (row.line if row else None for row in (old_row, new_row))
        changes.append(RowChange(*entry_key, *key[0], old_values, new_values, old_line, new_line))


def _find_exclusive_parameters(entry: Entry, other: Entry) -> list[ParameterChange]:
    return [
        ParameterChange(
            entry.kernel, entry.precision, name, tuple(sorted({row.parameters[name] for row in entry.iter_rows()}))
        )
        for name in entry.parameters
        if name not in other.parameters
    ]


def _index_entries(header: Header | None) -> dict[tuple[EntryKey, int], Entry]:
    entries = header.entries if header else []
    return _index_occurrences((EntryKey(entry.kernel, entry.precision), entry) for entry in entries)


def _index_rows(entry: Entry | None) -> dict[tuple[tuple[BlockKey, str], int], Row]:
    rows = entry.iter_rows() if entry else []
    return _index_occurrences(((row.block.key, row.name), row) for row in rows)


def _index_occurrences(pairs: Iterable[tuple[_Key, _Item]]) -> dict[tuple[_Key, int], _Item]:
    """Number the occurrences of each key, so that a duplicate is compared too and does not replace the first."""
    counts: Counter[_Key] = Counter()
    index = {}
    for key, item in pairs:
        index[key, counts[key]] = item
        counts[key] += 1
    return index
