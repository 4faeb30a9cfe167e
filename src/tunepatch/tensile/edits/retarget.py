import re
from collections.abc import Sequence
from functools import cached_property, partial

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_count
from tunepatch.core.splice import Splices
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import AlreadyAppliedError, NoMatchError, TunepatchError
from tunepatch.tensile import architectures, logic_files
from tunepatch.tensile.codename_table import read_codename_table
from tunepatch.tensile.detection import SIDE_FILE_SUFFIXES
from tunepatch.tensile.logic_editor import edit_logic_file
from tunepatch.tensile.retargeting import Conversion, Retargeter


def _convert_targets(value: object) -> object:
    return (parameter_types.NAMES if isinstance(value, list | tuple) else parameter_types.NAME).convert(value)


# One argument on the command line, since paths follow it.
_TARGETS = parameter_types.NAMES._replace(shape="one", convert=_convert_targets)


class Retarget(Edit):
    """Copy an architecture's logic for other GPUs.

    The directory, the file name, the schedule name, the architecture and each ISA change, and a copy has no
    SolutionUID. The tuning stays that of the old GPU. A file with other content is never overwritten.
    """

    name = "tensile.retarget"
    unit = "file"
    example = "gfx1030 gfx1031,gfx1032"

    from_: str = declare_parameter(parameter_types.NAME, "The architecture to copy.", positional=True)
    to: str | Sequence[str] = declare_parameter(
        _TARGETS, "The new architecture, or several separated by commas or semicolons.", positional=True
    )
    codename: str | None = declare_parameter(
        parameter_types.NAME, "Tensile's name for the new architecture, if not the usual one.", default=None
    )
    devices: Sequence[str] = declare_parameter(
        parameter_types.NAMES, "The new DeviceNames, such as 'Device 75a0'.", default=(), metavar="DEVICE"
    )
    cross_family: bool = declare_parameter(
        parameter_types.FLAG, "Allow a copy between gfx9 or older and gfx10 or later.", default=False
    )
    move: bool = declare_parameter(parameter_types.FLAG, "Delete the old files.", default=False)

    @property
    def is_destructive(self) -> bool:
        return self.move

    @cached_property
    def source(self) -> str:
        return architectures.parse_architecture(self.from_)

    @cached_property
    def targets(self) -> list[str]:
        return architectures.parse_architecture_list([self.to] if isinstance(self.to, str) else self.to)

    def validate_parameters(self) -> None:
        source, targets = self.source, self.targets
        if not targets or source in targets:
            message = f"{source} is both the source and a target" if targets else "'to' is empty"
            raise TunepatchError(message, hint="name two different GPU architectures, such as gfx1030 and gfx1031")
        for name in (source, *targets):
            if name in architectures.PORTABLE_ARCHITECTURES or not architectures.get_isa(name):
                message = f"{name} is not one GPU, so it has no ISA"
                raise TunepatchError(message, hint="name two different GPU architectures, such as gfx1030 and gfx1031")
        if self.codename and not re.fullmatch(r"[A-Za-z0-9][\w.+-]*", self.codename, re.ASCII):
            message = f"the codename '{self.codename}' is not valid in a file name"
            raise TunepatchError(message, hint="use letters and digits")
        if self.codename and len(targets) > 1:
            raise TunepatchError("one codename cannot name several targets", hint="use one edit for each target")
        for target in targets:
            if not self.cross_family and not architectures.is_same_family(source, target):
                message = f"{source} and {target} are of different GPU families, so the kernels may not build or run"
                raise TunepatchError(message, hint="copy from a GPU of the same family, or use cross-family")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        for path in self.paths:
            if architectures.get_isa(path) and not changes.is_directory(path):
                raise NoMatchError("no such directory", path, hint="separate several targets with commas, not spaces")
        files_by_architecture = logic_files.select_files_by_architecture(changes, self.paths, self.exclude)
        source_paths = files_by_architecture.get(self.source, [])
        copies, notes = self._convert_files(changes, source_paths)
        if not copies:
            is_applied = self.move and files_by_architecture.keys() >= set(self.targets)
            message = logic_files.format_missing_architecture(self.source, files_by_architecture)
            raise (AlreadyAppliedError if is_applied else NoMatchError)(notes[0] if source_paths else message)

        before = changes.create_snapshot()
        origins = {path: source_path for path, (source_path, _) in copies.items()}
        for path, source_path in origins.items():
            for side_path in filter(changes.is_file, (source_path + suffix for suffix in SIDE_FILE_SUFFIXES)):
                message = f"its rows are in {side_path}, which a patch cannot copy, since it is binary"
                raise TunepatchError(message, source_path, hint="exclude this file")
            changes.stage_copy(source_path, path)
        changes.stage_rewrites(lambda path, _: (copies[path][1], None), list(copies))
        existing_paths = [path for path in copies if path != origins[path] and before.is_file(path)]
        hint = "exclude that file, or drop this one first"
        overwrite_errors = [
            TunepatchError(f"exists already and is not a copy of {origins[path]}", path, hint=hint)
            for path in changes.find_differing_paths(before, existing_paths)
        ]
        if not self.move:
            return EditResult(len(copies) - len(existing_paths), notes, overwrite_errors)
        for path in sorted(set(origins.values()) - copies.keys()):
            changes.stage_deletion(path)
        return EditResult(len(copies), notes, overwrite_errors)

    def _convert_files(
        self, changes: ChangeSet, source_paths: list[str]
    ) -> tuple[dict[str, tuple[str, Splices]], list[str]]:
        """Return the source path and the splices of each new path, and notes."""
        codename_table = read_codename_table(changes)
        devices = [_normalize_device(name) for text in self.devices for name in re.split(r"[,;]", text) if name.strip()]
        keep_uids = self.move and len(self.targets) == 1
        retargeters = [
            Retargeter(self.source, target, self.codename, codename_table, devices, keep_uids)
            for target in self.targets
        ]

        def edit_file(path: str, data: bytes) -> list[tuple[Splices, Conversion | None]]:
            return [edit_logic_file(data, partial(retargeter.edit_file, path)) for retargeter in retargeters]

        copies: dict[str, tuple[str, Splices]] = {}
        notes, skipped_paths = set(), set()
        for source_path, results in zip(source_paths, map_file_contents(changes, edit_file, source_paths), strict=True):
            for splices, conversion in results:
                if conversion is None:
                    skipped_paths.add(source_path)
                    continue
                path = conversion.target_path
                if path == source_path and not self.move:
                    message = f"its copy would overwrite it, since no part of its path is specific to {self.source}"
                    hint = f"choose a codename, use move, or put it in a directory named {self.source}"
                    raise TunepatchError(message, source_path, hint=hint)
                if path in copies:
                    message = f"its copy would have the name {path}, which another file has"
                    raise TunepatchError(message, source_path, hint="choose a codename, or exclude it")
                copies[path] = source_path, splices
                notes.update(conversion.notes)
        if skipped_paths:
            file_count = format_count(len(skipped_paths), "file")
            notes.add(f"skipped {file_count} for one stepping or chip of {self.source}, such as {min(skipped_paths)}")
        return copies, sorted(notes)


def _normalize_device(name: str) -> str:
    match = re.fullmatch(r"(?:device +)?(?:0x)?([0-9a-f]{4})", name.strip().lower())
    return f"Device {match[1]}" if match else name.strip()
