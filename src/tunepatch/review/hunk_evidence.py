"""What hunks prove about a file that cannot be compared in full.

A line diff aligns unrelated solutions, since they resemble each other. So a removed and an added line are paired
only if the whole section leaves every solution, or every CLBlast block, where it was.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tunepatch.clblast import cpp, database
from tunepatch.clblast.model import ROW, parse_values
from tunepatch.clblast.parser import SUFFIXES
from tunepatch.core.text import decode_text
from tunepatch.errors import TunepatchError
from tunepatch.patches.parser import FilePatch, Line
from tunepatch.review.result import Observation
from tunepatch.tensile.detection import YAML_SUFFIXES
from tunepatch.tensile.diff_values import diff_mappings
from tunepatch.tensile.model.solution import NON_IDENTITY_KEYS
from tunepatch.yaml_cst.parser import parse_document

# Returns the descriptions of a run of removed and added lines, or None if it is not of the function's kind.
_RunDescriber = Callable[[list[Line], list[Line]], list[str] | None]

_WIDTH_PATTERNS = {"the width of Params": database.WIDTH_ALIAS, "PARAMETERS_LENGTH": database.SCRIPT_WIDTH}
_SOLUTION_LABELS = NON_IDENTITY_KEYS | {"CustomKernelName"}
_MIN_SIZE_LENGTH = 3
_MAX_LINE_LENGTH = 1000


class Evidence(NamedTuple):
    observations: list[Observation]
    explained_lines: set[int] | None  # their numbers in the patch; None for all


def find_evidence(file: FilePatch) -> Evidence:
    if not file.old_path or not file.new_path:
        return Evidence([], set())
    if file.path.lower().endswith(YAML_SUFFIXES):
        observations = _describe_all_runs(file, _describe_keys_or_rows)
        size_observations = list(_describe_sizes(file))
        if observations is None or _has_duplicate_key(file):
            return Evidence(size_observations, set())
        return Evidence(observations + size_observations, None)
    if file.path.endswith(SUFFIXES) and (observations := _describe_all_runs(file, _describe_clblast_rows)):
        return Evidence(observations, None)
    evidence = Evidence([], explained_lines := set[int]())
    for removed, added in _iter_runs(file) if file.path.endswith((*SUFFIXES, ".py")) else ():
        if description := _describe_width(removed, added):
            evidence.observations.append(Observation(description, removed[0].line_number))
            explained_lines.update(line.line_number for line in removed + added)
    return evidence


def _iter_runs(file: FilePatch) -> Iterator[tuple[list[Line], list[Line]]]:
    return ((removed, added) for hunk in file.hunks for _, removed, added in hunk.iter_changed_runs())


def _describe_all_runs(file: FilePatch, describe_run: _RunDescriber) -> list[Observation] | None:
    counts, first_lines = Counter[str](), dict[str, int]()
    for removed, added in _iter_runs(file):
        if (descriptions := describe_run(removed, added)) is None:
            return None
        counts.update(descriptions)
        for description in descriptions:
            first_lines.setdefault(description, (removed or added)[0].line_number)
    return [Observation(description, first_lines[description], count) for description, count in counts.items()]


@lru_cache(maxsize=1 << 12)
def _parse_yaml_line(text: bytes) -> tuple[bytes, object]:
    """Return the indentation with its dashes, and the value of the rest, which is None unless it stands on its own."""
    content = re.sub(rb"^(?> |- )*+", b"", text)
    prefix, content = text[: len(text) - len(content)], content.rstrip()
    has_open_collection = content.endswith((b",", b":")) or content.count(b"{") != content.count(b"}")
    if has_open_collection or len(content) > _MAX_LINE_LENGTH or re.search(rb"[^ -~]|[&*#|>!]", content):
        return prefix, None
    try:
        return prefix, next((root.to_python() for root in parse_document(content + b"\n").roots), None)
    except TunepatchError:
        return prefix, None


def _parse_size(line: Line) -> tuple[int, ...] | None:
    if b"- - [" not in line.text:
        return None
    value = _parse_yaml_line(line.text)[1]
    is_size = isinstance(value, list) and len(value) >= _MIN_SIZE_LENGTH and all(type(item) is int for item in value)
    return tuple(value) if is_size and isinstance(value, list) else None


def _describe_sizes(file: FilePatch) -> Iterator[Observation]:
    """A row that is removed in one hunk and added in another has only moved."""
    balances, first_lines = Counter[tuple[int, ...]](), dict[tuple[int, ...], int]()
    for removed, added in _iter_runs(file):
        for line in removed + added:
            if size := _parse_size(line):
                balances[size] += 1 if line.sign == "+" else -1
                first_lines.setdefault(size, line.line_number)
    for size, balance in balances.items():
        if balance:
            verb = "added" if balance > 0 else "removed"
            yield Observation(f"row for size {list(size)} {verb}", first_lines[size], abs(balance))


def _has_duplicate_key(file: FilePatch) -> bool:
    """Whether a changed line is next to an unchanged one with the same key, which may be the one that counts."""
    return any(
        (first.sign == " ") != (second.sign == " ")
        and first.text.partition(b":")[:2] == second.text.partition(b":")[:2]
        for hunk in file.hunks
        for first, second in pairwise(hunk.body)
    )


def _describe_keys_or_rows(removed: list[Line], added: list[Line]) -> list[str] | None:
    if not (removed and added) and _are_whole_rows(removed or added):
        return []
    old, new = _parse_entries(removed), _parse_entries(added)
    # Equal prefixes keep the number of list items, and so the index of each solution.
    if old is None or new is None or (old[0] != new[0] if removed and added else b"-" in old[0] + new[0]):
        return None
    changes = list(diff_mappings(old[1], new[1]))
    if not changes or any(change.path[0] in _SOLUTION_LABELS for change in changes):
        return None
    return [change.format_change() for change in changes]


def _are_whole_rows(lines: list[Line]) -> bool:
    references = (_parse_yaml_line(line.text)[1] for line in lines[1::2])
    return (
        len(lines) % 2 == 0
        and all(map(_parse_size, lines[::2]))
        and all(isinstance(reference, list) and len(reference) == 2 for reference in references)
    )


def _parse_entries(lines: list[Line]) -> tuple[bytes, dict[Hashable, object]] | None:
    """Return the prefix of the first line and the values, if `lines` are whole entries of one mapping."""
    values: dict[Hashable, object] = {}
    first_prefix = _parse_yaml_line(lines[0].text)[0] if lines else b""
    for line in lines:
        prefix, entry = _parse_yaml_line(line.text)
        if not isinstance(entry, dict) or (line is not lines[0] and prefix != b" " * len(first_prefix)):
            return None
        # Tensile's keys start with a capital, a digit or an underscore, unlike those of most other YAML.
        if not all(re.fullmatch(r"[A-Z0-9_]\w*", str(key)) and key not in values for key in entry):
            return None
        values |= entry
    return first_prefix, values


def _parse_clblast_rows(lines: list[Line]) -> dict[str, tuple[int, ...]] | None:
    rows = {}
    for line in lines:
        text = line.text.strip()
        match = ROW.fullmatch(text[:-1]) if text.endswith(b",") else None
        if not match or (values := parse_values(match[2])) is None:
            return None
        rows[cpp.decode_string_literal(match[1]).rstrip() if match[1] is not None else "default row"] = values
    return rows if len(rows) == len(lines) else None


def _describe_clblast_rows(removed: list[Line], added: list[Line]) -> list[str] | None:
    """The hunks do not name the parameters, so values are numbered."""
    old_rows, new_rows = _parse_clblast_rows(removed), _parse_clblast_rows(added)
    if old_rows is None or new_rows is None:
        return None
    descriptions = []
    for name in old_rows | new_rows:
        old, new = old_rows.get(name), new_rows.get(name)
        if old is None or new is None:
            descriptions.append(f"{name}: row {'added' if old is None else 'removed'}")
            continue
        # C++ fills a short row with zeros.
        pairs = enumerate(zip(old + (0,) * (len(new) - len(old)), new + (0,) * (len(old) - len(new)), strict=True), 1)
        changes = [
            f"{name}: value {number} changed from {pair[0]} to {pair[1]}"
            for number, pair in pairs
            if pair[0] != pair[1]
        ]
        if len(old) != len(new):
            verb = ("" if changes else "only ") + ("widened" if len(new) > len(old) else "narrowed")
            changes.append(f"rows {verb} from {len(old)} to {len(new)} values")
        descriptions += changes or ["row moved or reformatted"]
    return descriptions


def _describe_width(removed: list[Line], added: list[Line]) -> str | None:
    if len(removed) != 1 or len(added) != 1:
        return None
    old_text, new_text = removed[0].text, added[0].text
    for name, pattern in _WIDTH_PATTERNS.items():
        old, new = pattern.search(old_text), pattern.search(new_text)
        if old and new and old_text[: old.start(1)] + new[1] + old_text[old.end(1) :] == new_text:
            return f"{name} {decode_text(old[1])} -> {decode_text(new[1])}"
    return None
