from collections.abc import Mapping, Sequence
from itertools import compress

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import EditResult, declare_parameter
from tunepatch.errors import AlreadyAppliedError, NoMatchError, TunepatchError
from tunepatch.tensile import logic_files
from tunepatch.tensile.architectures import parse_architecture_list
from tunepatch.tensile.filter import format_key_path, is_file_level_path
from tunepatch.tensile.model.logic_file import parse_logic_file
from tunepatch.tensile.solution_edit import FilteredEdit


class DropArchitecture(FilteredEdit):
    """Delete the logic files of an architecture, selected by their header and not by their name."""

    name = "tensile.drop-architecture"
    unit = "file"
    example = "gfx906"

    architecture: Sequence[str] = declare_parameter(
        parameter_types.NAMES, "Gfx names or codenames, or a list as in CMake.", positional=True, metavar="GFX"
    )
    where: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES,
        "Only files whose header or ProblemType has all these values.",
        default={},
        metavar="KEY=VALUE",
    )
    exclude_where: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES,
        "Not files whose header or ProblemType has all these values.",
        default={},
        metavar="KEY=VALUE",
    )

    @property
    def is_destructive(self) -> bool:
        return True

    def validate_parameters(self) -> None:
        if not parse_architecture_list(self.architecture):
            raise TunepatchError("'architecture' is empty", hint="name at least one")
        for path in self.filter.key_paths:
            if not is_file_level_path(path):
                message = f"'{format_key_path(path)}' is not a header field or a key of ProblemType"
                raise TunepatchError(message, hint="to select by a solution's keys, use tensile.drop-solutions")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        files_by_architecture = logic_files.select_files_by_architecture(changes, self.paths, self.exclude)
        names = sorted(parse_architecture_list(self.architecture))
        files = [path for name in names for path in files_by_architecture.get(name, [])]
        notes = [
            logic_files.format_missing_architecture(name, files_by_architecture)
            for name in names
            if name not in files_by_architecture
        ]
        if not files:
            raise AlreadyAppliedError(notes[0])
        if notes and not self.optional:  # files remain to be deleted, so the edit is not already applied
            raise TunepatchError(notes[0])
        if self.filter.key_paths:
            files, has_exclusion = self._filter_files(changes, files)
            if self.exclude_where and not has_exclusion:
                notes.append(self.report_unused_exclusion())
        for path in files:
            changes.stage_deletion(path)
        return EditResult(len(files), notes)

    def _filter_files(self, changes: ChangeSet, files: list[str]) -> tuple[list[str], bool]:
        """Return the files that match, and whether `exclude-where` matched any."""

        def test_file(_: str, data: bytes) -> tuple[bool, bool]:
            if not self.filter.may_match(data):
                return False, False
            logic = parse_logic_file(data)
            return self.filter.matches_file(logic), self.filter.excludes_any(logic)

        match_flags, exclusion_flags = zip(*map_file_contents(changes, test_file, files), strict=True)
        if not any(match_flags):
            if message := logic_files.format_unknown_key_error(changes, files, self.filter.key_paths):
                raise NoMatchError(message)
            message = f"no file of {', '.join(self.architecture)} matches {self.filter}"
            raise AlreadyAppliedError(message, hint="check where, or use optional")
        return list(compress(files, match_flags)), any(exclusion_flags)
