from collections.abc import Sequence

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_list
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile import logic_files
from tunepatch.tensile.architectures import (
    PORTABLE_ARCHITECTURES,
    is_released_target,
    is_valid_architecture,
    parse_architecture_list,
)

_MIN_SIMILARITY = 0.75  # one wrong or transposed character reaches this


class KeepArchitectures(Edit):
    """Delete the logic files of all other architectures.

    Portable `hip` logic stays. Files are selected by their header and not by their name. At least one of the
    architectures must have logic; to keep only the portable logic, name `fallback`. An unknown GPU whose name
    resembles that of deleted logic counts as a misspelling, and is an error unless the edit is `optional`.
    """

    name = "tensile.keep-architectures"
    unit = "file"
    example = "'gfx906:xnack-;gfx1030'"

    architectures: Sequence[str] = declare_parameter(
        parameter_types.NAMES, "Gfx names or codenames, or a list as in CMake.", positional=True, metavar="GFX"
    )

    @property
    def is_destructive(self) -> bool:
        return True

    def validate_parameters(self) -> None:
        if not parse_architecture_list(self.architectures):
            raise TunepatchError("'architectures' is empty", hint="name at least one")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        files_by_architecture = logic_files.select_files_by_architecture(changes, self.paths, self.exclude)
        kept_names = parse_architecture_list(self.architectures)
        missing_names = [name for name in kept_names if name not in (*files_by_architecture, *PORTABLE_ARCHITECTURES)]
        if missing_names == kept_names:
            message = logic_files.format_missing_architecture(format_list(missing_names, 30), files_by_architecture)
            raise NoMatchError(message, hint="to keep only the portable logic, add 'fallback'")
        notes = [f"no logic file is for {format_list(missing_names, 30)}"] if missing_names else []
        if not self.optional:
            _reject_misspellings(missing_names, files_by_architecture.keys() - {*kept_names, *PORTABLE_ARCHITECTURES})
        deleted_count = 0
        for name, files in files_by_architecture.items():
            if not is_valid_architecture(name):
                notes += (f"{path} is kept, since its architecture '{name:.40}' is not a gfx name" for path in files)
            elif name not in (*kept_names, *PORTABLE_ARCHITECTURES):
                for path in files:
                    changes.stage_deletion(path)
                deleted_count += len(files)
        return EditResult(deleted_count, notes)


def _reject_misspellings(missing_names: list[str], deleted_names: set[str]) -> None:
    for name in missing_names:
        if is_released_target(name):
            continue
        from difflib import get_close_matches

        spellings = (name, name.partition("-")[0])
        if matches := [
            match for text in spellings for match in get_close_matches(text, deleted_names, cutoff=_MIN_SIMILARITY)
        ]:
            message = f"{name} is not a known GPU and has no logic, and the logic of {matches[0]} would be deleted"
            raise TunepatchError(message, hint="correct or remove that name, or use optional")
