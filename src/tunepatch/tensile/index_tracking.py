"""Repetition of an edit that selects by SolutionIndex, on a tree in which the solutions have been renumbered."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_list
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.editing.edit import Edit, EditResult
from tunepatch.errors import AlreadyAppliedError, NoMatchError, TunepatchError
from tunepatch.tensile.detection import is_logic_file
from tunepatch.tensile.filter import SolutionFilter
from tunepatch.tensile.logic_files import select_yaml_files
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.solution import SOLUTION_INDEX, Solution
from tunepatch.tensile.solution_identifiers import format_canonically

SELECTOR_NAMES = ("where", "exclude_where", "to", "redirect_to")

Selectors = dict[str, Mapping[str, object]]  # conditions, by an attribute in SELECTOR_NAMES


class SolutionFingerprint(NamedTuple):
    """Identifies a solution within its file. A file can have several solutions with one identity."""

    solution_index: int  # when it was recorded
    identity_digest: str
    name_digest: str
    duplicate_index: int  # among the solutions with this identity
    duplicate_count: int

    @classmethod
    def parse_fields(cls, fields: Sequence[Any]) -> "SolutionFingerprint":
        if list(map(type, fields)) != [int, str, str, int, int] or not 0 <= fields[3] < fields[4]:
            raise ValueError(fields)
        return cls(*fields)


SelectionRecord = dict[str, dict[str, list[SolutionFingerprint]]]  # by path, and then by selector


def get_index_selectors(edit: Edit) -> Selectors:
    """Return the selectors of `edit` that test SolutionIndex."""
    selectors = {name: getattr(edit, name, None) for name in SELECTOR_NAMES}
    return {name: value for name, value in selectors.items() if isinstance(value, Mapping) and SOLUTION_INDEX in value}


class IndexTrackingEdit(Edit):
    """Applies `edit` to the solutions in `record`. If that is None, it applies `edit` as written and sets `record`."""

    def __init__(self, edit: Edit, record: SelectionRecord | None, hint: str) -> None:
        super().__init__()
        vars(self).update({name: getattr(edit, name) for name in ("name", "unit", *Edit._parameters)})
        self.edit, self.record, self.hint = edit, record, hint
        self.selectors = get_index_selectors(edit)

    @property
    def is_destructive(self) -> bool:
        return self.edit.is_destructive

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        paths = select_yaml_files(changes, self.paths, self.exclude)
        selections = zip(paths, map_file_contents(changes, self._fingerprint_selection, paths), strict=True)
        current_record = {path: selection for path, selection in selections if selection}
        if self.record and not self.optional and (missing_paths := sorted(self.record.keys() - paths)):
            message = f"SolutionIndex selected a solution in {format_list(missing_paths)}, which no longer exists"
            raise TunepatchError(message, hint=self.hint)
        if not self.record or self.record == current_record:
            self.record = current_record
            return self.edit.apply_changes(changes)
        record = {path: self.record[path] for path in paths if path in self.record}
        return self._apply_to_recorded_files(changes, record, sorted(current_record.keys() - record.keys()))

    def _fingerprint_selection(self, path: str, data: bytes) -> dict[str, list[SolutionFingerprint]] | None:
        """Return what the selectors select as written, or None if the edit does not apply to this file."""
        where = SolutionFilter(getattr(self.edit, "where", {}))
        if not is_logic_file(path, data) or not where.matches_file(logic := parse_logic_file(data)):
            return None
        # assign-sizes adds rows even if `where` selects no solution.
        if not where.select_solutions(logic) and not hasattr(self.edit, "to"):
            return None
        return {
            name: _make_fingerprints(logic, SolutionFilter(conditions).select_solutions(logic))
            for name, conditions in self.selectors.items()
        }

    def _apply_to_recorded_files(self, changes: ChangeSet, record: SelectionRecord, new_paths: list[str]) -> EditResult:
        def resolve_file(path: str, data: bytes) -> tuple[Selectors, list[str]]:
            return self._resolve_selectors(path, parse_logic_file(data), record[path])

        change_count, notes, errors = 0, [], []
        resolutions = list(map_file_contents(changes, resolve_file, list(record)))
        for path, (selectors, file_notes) in zip(record, resolutions, strict=True):
            arguments = {name: getattr(self.edit, name) for name in self.edit._parameters}
            # Whether the edit matches anything, and `expect`, are decided for all files together.
            arguments |= {**selectors, "paths": [path], "exclude": (), "optional": True}
            file_changes = changes.create_snapshot()
            try:
                result = type(self.edit)(**arguments).apply_changes(file_changes)
            except NoMatchError as error:
                errors.append(error)
                if not isinstance(error, AlreadyAppliedError):
                    notes.append(f"{self.name} did nothing in {path}: {error}")
                continue
            changes.contents = file_changes.contents
            change_count += result.change_count
            notes += [*file_notes, *result.notes]
        if errors and len(errors) == len(record):
            raise errors[0]
        if new_paths:
            notes.append(f"skipped {format_list(new_paths)}, in which SolutionIndex previously selected nothing")
        return EditResult(change_count, list(dict.fromkeys(notes)))

    def _resolve_selectors(
        self, path: str, logic: LogicFile, fingerprints: Mapping[str, list[SolutionFingerprint]]
    ) -> tuple[Selectors, list[str]]:
        """Return selectors with the current indices of the solutions in `fingerprints`, and notes on those."""
        selectors: Selectors = {}
        notes, solutions_by_digest = [], _group_by_identity(logic)
        for name, conditions in self.selectors.items():
            solutions = []
            for fingerprint in fingerprints.get(name, ()):
                candidates = solutions_by_digest.get(fingerprint.identity_digest, [])
                subject = f"the solution that had the index {fingerprint.solution_index}"
                if solution := _choose_solution(fingerprint, candidates):
                    solutions.append(solution)
                    if solution.index != fingerprint.solution_index:
                        notes.append(f"{path}: {subject} now has the index {solution.index}")
                elif candidates or name != "where" or not self.optional:
                    cause = "cannot be distinguished from its duplicates" if candidates else "was removed or modified"
                    raise TunepatchError(f"{subject} {cause}", path, hint=self.hint)
            indices = [solution.get_effective_value((SOLUTION_INDEX,)) for solution in solutions]
            selectors[name] = {**conditions, SOLUTION_INDEX: indices}
            selected_solutions = SolutionFilter(selectors[name]).select_solutions(logic)
            if {solution.index for solution in selected_solutions} != {solution.index for solution in solutions}:
                message = f"SolutionIndex={indices} does not select exactly the recorded solutions"
                raise TunepatchError(message, path, hint=self.hint)
        return selectors, notes


def _make_fingerprints(logic: LogicFile, solutions: list[Solution]) -> list[SolutionFingerprint]:
    fingerprints = []
    for solution in solutions:
        duplicate_indices = [other.index for other in logic.solutions if other.identity == solution.identity]
        digests = _compute_digest(solution.identity), _compute_name_digest(solution)
        fingerprints.append(
            SolutionFingerprint(
                solution.index, *digests, duplicate_indices.index(solution.index), len(duplicate_indices)
            )
        )
    return fingerprints


def _group_by_identity(logic: LogicFile) -> dict[str, list[Solution]]:
    groups: dict[str, list[Solution]] = {}
    for solution in logic.solutions:
        groups.setdefault(_compute_digest(solution.identity), []).append(solution)
    return groups


def _choose_solution(fingerprint: SolutionFingerprint, candidates: list[Solution]) -> Solution | None:
    """Choose among `candidates`, which have the recorded identity: by name if that is unique, else by order."""
    same_name = [solution for solution in candidates if _compute_name_digest(solution) == fingerprint.name_digest]
    if len(same_name) == 1 and len(candidates) >= fingerprint.duplicate_count:
        return same_name[0]
    return candidates[fingerprint.duplicate_index] if len(candidates) == fingerprint.duplicate_count else None


def _compute_name_digest(solution: Solution) -> str:
    return _compute_digest(solution.name)[:8]


def _compute_digest(value: object) -> str:
    """Patches store the result, so it must not change between releases."""
    return hashlib.sha256(format_canonically(value).encode()).hexdigest()[:16]
