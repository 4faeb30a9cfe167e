"""Application of a recipe's edits in memory. Files change only when the plan is written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from operator import attrgetter
from typing import NamedTuple

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import find_links, get_exclude_notes, reject_unmatched_exclude
from tunepatch.core.formatting import format_count
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.tree_scan import configure_scans, get_scan_settings
from tunepatch.editing.edit import Edit, EditResult
from tunepatch.editing.parameter_types import INPUTS
from tunepatch.editing.patch_info import PatchInfo
from tunepatch.errors import AlreadyAppliedError, NoMatchError, TunepatchError, add_error_location


class Recipe(NamedTuple):
    edits: Sequence[Edit]
    patch: PatchInfo = PatchInfo()
    path: str | None = None
    lines: Sequence[int] = ()  # the line number of each edit


class Plan:
    """The changes that a recipe would make to a tree."""

    def __init__(self, base: SourceTree) -> None:
        self.changes = ChangeSet(base)
        self.counts: dict[str, int] = {}  # by unit: value, row, solution, call or file
        self.notes = list(base.recovery_notes)
        self._scan_settings = get_scan_settings()  # the diff and the write may run outside the caller's context

    @property
    def paths(self) -> list[str]:
        """The files that would be modified, created or deleted."""
        return self.changes.paths

    def summary(self) -> str:
        """Return the object of the verb 'change', such as '306 values in 6 files, deleting 2 files'."""
        deleted_count = list(self.changes.contents.values()).count(None)
        written_count = len(self.changes.contents) - deleted_count
        deletion = f"deleting {format_count(deleted_count, 'file')}"
        if deleted_count and not written_count:
            return f"the tree by {deletion}"
        text = format_count(written_count, "file")
        if unit_counts := [
            format_count(count, unit) for unit, count in self.counts.items() if count and unit != "file"
        ]:
            text = f"{', '.join(unit_counts)} in {text}"
        return f"{text}, {deletion}" if deleted_count else text

    def file_diffs(self, show_function: bool = False) -> Iterator[bytes]:
        from tunepatch.core.unified_diff import iter_file_diffs

        with configure_scans(self._scan_settings):
            return map(attrgetter("text"), iter_file_diffs(self.changes, show_function))

    def diff(self, show_function: bool = False) -> bytes:
        return b"".join(self.file_diffs(show_function))

    def write(self) -> None:
        """Write all of the changes or none. A file that was modified since it was read is an error."""
        from tunepatch.core.transaction import commit_changes, lock_and_recover_directory

        with configure_scans(self._scan_settings), lock_and_recover_directory(self.changes.get_directory()):
            commit_changes(self.changes)

    def apply_recipe(self, recipe: Recipe, allow_already_applied: bool = False) -> None:
        """If `allow_already_applied` is true, a removal or rename that matches nothing counts as already applied."""
        overwrites = []
        self.changes.input_paths |= _list_input_paths(recipe, self.changes)
        for index, edit in enumerate(recipe.edits):
            previous_changes = self.changes
            with add_error_location(recipe.path, recipe.lines[index]) if recipe.path else nullcontext():
                result = self._apply_edit(edit, allow_already_applied)
            overwrites += [(previous_changes, error) for error in result.overwrite_errors]
        # In a second run, the edits after a copy modify it again, which restores the overwritten content.
        for previous_changes, error in overwrites:
            if self.changes.find_differing_paths(previous_changes, [str(error.path)]):
                raise error

    def _apply_edit(self, edit: Edit, allow_already_applied: bool) -> EditResult:
        new_changes = self.changes.create_snapshot()
        try:
            result = edit.apply_changes(new_changes)
        except NoMatchError as error:
            if not edit.optional and not (allow_already_applied and isinstance(error, AlreadyAppliedError)):
                raise
            new_changes = self.changes
            result = EditResult(0, [f"{edit.name} did nothing: {str(error).partition(';')[0]}"])
        else:
            self.notes += _check_excludes(edit, self.changes)
            _reject_broken_links(edit, self.changes, new_changes)
        if edit.expect is not None and result.change_count not in (0, edit.expect):
            actual = format_count(result.change_count, edit.unit)
            raise TunepatchError(
                f"{edit.name} would change {actual}, but expect is {edit.expect}; review them and update it"
            )
        self.changes = new_changes
        self.counts[edit.unit] = self.counts.get(edit.unit, 0) + result.change_count
        self.notes += result.notes
        return result


def _list_input_paths(recipe: Recipe, tree: SourceTree) -> set[str]:
    return {
        tree.resolve_path(os.path.abspath(path))
        for edit in recipe.edits
        for parameter in edit.get_parameters()
        if parameter.type is INPUTS
        for path in getattr(edit, parameter.attribute)
    }


def _check_excludes(edit: Edit, tree: SourceTree) -> list[str]:
    """Return notes on the unmatched `exclude` patterns. If `edit` deletes data, they are an error."""
    notes = get_exclude_notes(tree, edit.paths, edit.exclude)
    if edit.is_destructive and not edit.optional:
        reject_unmatched_exclude(notes, edit.name, "correct or remove the pattern, or set optional")
    return notes


def _reject_broken_links(edit: Edit, old: ChangeSet, new: ChangeSet) -> None:
    """Reject the deletion of a file that a symbolic link in `edit.paths` refers to."""
    if deleted_paths := {path for path, content in new.contents.items() if content is None and old.is_file(path)}:
        for link in find_links(old, edit.paths):
            if (target := old.resolve_path(link)) in deleted_paths:
                message = f"is a symbolic link to {target}, which {edit.name} would delete"
                raise TunepatchError(message, link, hint="remove the link, or exclude its target")


def make_plan(recipe: Recipe, base: SourceTree, allow_already_applied: bool = False) -> Plan:
    plan = Plan(base)
    plan.apply_recipe(recipe, allow_already_applied)
    return plan
