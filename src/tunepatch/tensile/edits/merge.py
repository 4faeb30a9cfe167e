import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_count, format_list
from tunepatch.core.splice import Splices
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import TunepatchError, add_error_location
from tunepatch.tensile.detection import YAML_SUFFIXES
from tunepatch.tensile.merge import pairing
from tunepatch.tensile.merge.file_merge import merge_logic
from tunepatch.tensile.merge.inputs import FileChange, InputFile, read_merge_inputs
from tunepatch.tensile.merge.state import MergeOptions, MergeReport, Preference, UnmergeableError
from tunepatch.tensile.merge.targets import TargetFinder
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.validation import require_valid_references
from tunepatch.tensile.reindexing import ReindexMode
from tunepatch.tensile.solution_edit import declare_reindex_parameter


class Merge(Edit):
    """Merge the sizes of other logic files, with their solutions.

    An incoming file pairs with the file that has the same hardware, ProblemType, library type and PerfMetric. A winning
    row replaces all rows of its size. A solution that the file already has is reused, and one that loses its last row
    is removed. With `base`, only the changes from `base` to `from` are applied, including removals and changed keys.
    """

    name = "tensile.merge"
    unit = "size"
    example = "debian/tunepatch/tuning"

    from_: Sequence[str] = declare_parameter(
        parameter_types.INPUTS,
        "The incoming logic file, or a directory of them.",
        positional=True,
        accepts_word=lambda _: False,
    )
    base: Sequence[str] = declare_parameter(
        parameter_types.INPUTS, "The file or directory that `from` was derived from.", default=(), metavar="PATH"
    )
    prefer: Preference | None = declare_parameter(
        parameter_types.make_choice_type(get_args(Preference)),
        "Which row wins: incoming (the default), faster or existing. With `base` it resolves conflicts.",
        default=None,
        metavar="SIDE",
    )
    new_files: str | None = declare_parameter(
        parameter_types.NAME._replace(expected="a directory"),
        "Copy files without a target into this directory.",
        default=None,
        metavar="DIR",
    )
    reindex: ReindexMode = declare_reindex_parameter("minimal")

    @property
    def is_destructive(self) -> bool:
        return True

    def validate_parameters(self) -> None:
        if not self.from_:
            raise TunepatchError("'from' is empty", hint="name a logic file or a directory of them")
        if self.base and len(self.base) != len(self.from_):
            counts = f"'from' has {format_count(len(self.from_), 'path')} and 'base' has {len(self.base)}"
            raise TunepatchError(counts, hint="give one base for each")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        inputs = read_merge_inputs(self.from_, self.base)
        if not inputs.changes:
            return EditResult(0, ["'from' and 'base' have the same logic files"])
        finder = TargetFinder(changes, self._select_candidates(changes), inputs)
        changes_by_target: dict[str, list[FileChange]] = {}
        reports: list[tuple[str, MergeReport]] = []
        for change in inputs.changes:
            target = finder.find_target(change)
            if change.incoming is None:
                reports += [(target, self._stage_target_deletion(changes, target, change.files[0]))] if target else []
            elif target:
                changes_by_target.setdefault(target, []).append(change)
            elif self.new_files:
                reports.append(self._add_file(changes, change.incoming, self.new_files))
            else:
                raise finder.make_no_target_error(change.files[0])

        def merge_file(path: str, data: bytes) -> tuple[Splices, MergeReport]:
            return self._merge_file(parse_logic_file(data), changes_by_target[path])

        reports += zip(changes_by_target, changes.stage_rewrites(merge_file, list(changes_by_target)), strict=True)
        self._reject_conflicts(reports)
        for target, [change, *_] in changes_by_target.items():
            _stage_target_rename(changes, target, change)
        return EditResult(sum(report.size_count for _, report in reports), list(self._iter_notes(reports)))

    def _select_candidates(self, changes: ChangeSet) -> list[str]:
        """An input that lies inside the source tree is not its own target."""
        inputs = tuple(f"{changes.resolve_path(os.path.abspath(path))}/" for path in (*self.from_, *self.base))
        paths = select_files(changes, self.paths, self.exclude, YAML_SUFFIXES)
        return [path for path in paths if not f"{path}/".startswith(inputs)]

    def _merge_file(self, target: LogicFile, file_changes: list[FileChange]) -> tuple[Splices, MergeReport]:
        base_files = [change.base for change in file_changes if change.base]
        incoming_files = [change.incoming for change in file_changes if change.incoming]
        if base_files and len(file_changes) > 1:
            message = f"is the target of several changed files: {format_list(file.path for file in incoming_files)}"
            raise TunepatchError(message, hint="merge them in separate edits")
        sources = [_load_incoming_file(file) for file in incoming_files]
        options = MergeOptions(self.prefer or "incoming")
        base = base_files[0].parse_logic() if base_files else None
        try:
            splices, report = merge_logic(target, sources, base, options, self.reindex)
        except UnmergeableError:
            if not base or base.data != target.data:
                raise
            return [(0, len(target.data), sources[0].data)], MergeReport()  # the target has nothing of its own
        for source in sources if splices and not base else ():
            if keys := pairing.list_one_sided_keys(pairing.get_signature(source), pairing.get_signature(target)):
                report.notes.append(f"only one side's ProblemType has {format_list(keys)}; the target's is kept")
        return splices, report

    def _add_file(self, changes: ChangeSet, file: InputFile, directory: str) -> tuple[str, MergeReport]:
        path = changes.resolve_path(os.path.join(directory, file.relative_path))
        logic = _load_incoming_file(file)
        if not changes.is_file(path):
            changes.stage_write(path, logic.data)
            return path, MergeReport(len(logic.size_table.group_rows()))
        if changes.read_bytes(path) != logic.data:
            message = f"exists, and is not a selected target for {file.path}"
            raise TunepatchError(message, path, hint="check paths and exclude, or give new-files another directory")
        return path, MergeReport()

    def _stage_target_deletion(self, changes: ChangeSet, path: str, base: InputFile) -> MergeReport:
        from tunepatch.tensile.diff import are_equivalent

        data, report = changes.read_bytes(path), MergeReport()
        if not are_equivalent(base.read_bytes(), data):
            report.conflicts.append("the whole file, which the incoming side removes")
        if not report.conflicts or self.prefer == "incoming":
            report.size_count = len(parse_logic_file(data).size_table.group_rows())
            changes.stage_deletion(path)
        return report

    def _reject_conflicts(self, reports: list[tuple[str, MergeReport]]) -> None:
        conflicts = [(path, report.conflicts) for path, report in reports if report.conflicts]
        if conflicts and not self.prefer:
            (path, descriptions), *others = conflicts
            message = f"changed differently here and from 'base' to 'from': {format_list(descriptions, 20)}"
            if others:
                message += f"; also in {format_list(f'{path} ({format_list(items, 3)})' for path, items in others)}"
            raise TunepatchError(message, path, hint="choose a side with prefer")

    def _iter_notes(self, reports: list[tuple[str, MergeReport]]) -> Iterator[str]:
        for path, report in reports:
            if report.conflicts:
                yield f"{path}: prefer={self.prefer} decides {format_list(report.conflicts)}"
            if report.slowdowns:
                sizes = format_list(f"{size} {old:g} -> {new:g}" for size, old, new in report.slowdowns)
                yield f"{path}: the stored speed goes down for {format_count(len(report.slowdowns), 'size')}: {sizes}"
        file_counts = Counter(note for _, report in reports for note in set(report.notes))
        yield from (f"{note} (in {format_count(count, 'file')})" for note, count in sorted(file_counts.items()))


def _stage_target_rename(changes: ChangeSet, target: str, change: FileChange) -> None:
    """Follow a rename from `base` to `from`, unless the target has another name than its base."""
    if not change.is_rename:
        return
    old_suffix, new_suffix = (file.relative_path for file in change.files)
    if f"/{target}".endswith(f"/{old_suffix}"):
        new_path = target.removesuffix(old_suffix) + new_suffix
        if changes.is_file(new_path):
            raise TunepatchError(f"exists, so {target} cannot be renamed to it", new_path, hint="remove one of them")
        changes.stage_copy(target, new_path)
        changes.stage_deletion(target)


def _load_incoming_file(file: InputFile) -> LogicFile:
    logic = file.parse_logic()
    with add_error_location(file.path):
        require_valid_references(logic)
    return logic
