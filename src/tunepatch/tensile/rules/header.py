"""Rules for the header of a logic file, and for its agreement with the file's path."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from tunepatch.core.formatting import format_list
from tunepatch.linting.rule import Diagnostic
from tunepatch.tensile import architectures
from tunepatch.tensile.architectures import CHIP_IDS, is_known_chip
from tunepatch.tensile.codename_table import read_codename_table
from tunepatch.tensile.logic_files import is_valid_version
from tunepatch.tensile.model.logic_file import Dialect
from tunepatch.tensile.rules.base import LintedLogic, LogicRule, make_fix
from tunepatch.yaml_cst.emitter import emit_flow

# Files of this version are written for the tensilelite that validates chip ids.
_CHIP_ID_MAJOR_VERSION = 5
# The two library types whose tables have the same form, by the lower-case name of their directory.
_INTERCHANGEABLE_TYPES = {"equality": "Equality", "gridbased": "GridBased"}


class BadVersion(LogicRule):
    """MinimumRequiredVersion is not three numbers.

    Tensile splits the version at its dots and fails unless there are three parts. Write it as in 4.33.0.
    """

    name = "bad-version"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        if not is_valid_version(version := file.logic.get_value("MinimumRequiredVersion")):
            message = f"the version {emit_flow(version):.40} is not three numbers, as in 4.33.0"
            yield Diagnostic(file.get_section_span("MinimumRequiredVersion"), message)


class BadArchitecture(LogicRule):
    """The header's architecture is not a gfx name.

    The build skips the file or fails. If the value is a mapping inside quotes, the fix removes the quotes, which makes
    the build use the file's tuning.
    """

    name = "bad-architecture"
    severity = "error"
    fix_mode = "on request"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic, span = file.logic, file.get_section_span("ArchitectureName")
        architecture = logic.architecture
        if not architectures.is_valid_architecture(architecture):
            message = f"the architecture {emit_flow(architecture):.40} is not a name such as gfx90a"
            yield Diagnostic(span, message, architecture)
        elif logic.has_quoted_hardware:
            message = f"the architecture {emit_flow(logic.hardware)} is inside quotes, so the build skips this file"
            fix = make_fix(lambda editor: editor.set_header_field("ArchitectureName", architecture))
            yield Diagnostic(span, message, "quoted", fix)


class SkippedFileName(LogicRule):
    """The build skips the file because of its name.

    Classic Tensile reads .yaml and .yml files whose name contains the architecture's codename or `hip`. tensilelite
    reads every .yaml file. Rename the file.
    """

    name = "skipped-file-name"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if architectures.is_valid_architecture(logic.architecture):
            codename_table = self._codename_table if logic.dialect is Dialect.CLASSIC else None
            if reason := architectures.get_skip_reason(file.path, logic, codename_table):
                yield Diagnostic(file.get_section_span("ArchitectureName"), reason)

    def find_dependent_paths(self, changed_paths: Collection[str], paths: list[str]) -> list[str]:
        return paths if any(os.path.basename(path) == "Common.py" for path in changed_paths) else []

    @cached_property
    def _codename_table(self) -> architectures.CodenameTable:
        return read_codename_table(self.tree)


class ScheduleMismatch(LogicRule):
    """The schedule name is not that of the architecture.

    This is usually left over from copying another architecture's file. Set ScheduleName.
    """

    name = "schedule-mismatch"
    severity = "warning"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        architecture = file.logic.architecture
        if architecture in architectures.PORTABLE_ARCHITECTURES or not architectures.get_isa(architecture):
            return
        # tensilelite's codename is a prefix of the classic one where they differ.
        codename = architectures.get_codename(architecture, Dialect.TENSILELITE)
        schedule = str(file.logic.get_value("ScheduleName"))
        if any(
            name in schedule
            for name in (codename, architecture, architectures.LATER_CODENAMES.get(architecture, codename))
        ):
            return
        if codename != architecture or architectures.is_known_name(schedule):
            message = f"the schedule is {schedule:.40}, but {architecture} is {codename}"
            yield Diagnostic(file.get_section_span("ScheduleName"), message, schedule)


class InvalidDeviceId(LogicRule):
    """A gfx950 file lists a device that is not a gfx950 chip id.

    In tensilelite of 2026 the ids are run-time predicates, and its check of the logic rejects an unknown one. The rule
    applies to files whose MinimumRequiredVersion is at least 5.0.0, since earlier builds ignore DeviceNames.
    """

    name = "invalid-device-id"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if logic.architecture != "gfx950" or logic.dialect is not Dialect.TENSILELITE:
            return
        version = re.match(r"([0-9]{1,9})\.", str(logic.get_value("MinimumRequiredVersion")))
        if not version or int(version[1]) < _CHIP_ID_MAJOR_VERSION:
            return
        devices = logic.get_value("DeviceNames")
        for device in map(str, devices if isinstance(devices, list) else [devices]):
            if not is_known_chip("gfx950", device):
                message = f"'{device:.40}' is not a gfx950 device; the chip ids are {format_list(CHIP_IDS['gfx950'])}"
                yield Diagnostic(file.get_section_span("DeviceNames"), message, device)


class LibraryTypeMismatch(LogicRule):
    """A file in an Equality or GridBased directory has another library type.

    The header decides how sizes are matched: Equality serves only the listed sizes, and GridBased also their
    neighbours. Move the file, or let the fix set the type to the directory's name.
    """

    name = "library-type-mismatch"
    severity = "warning"
    fix_mode = "on request"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic, directory_name = file.logic, os.path.basename(os.path.dirname(file.path))
        expected_type = _INTERCHANGEABLE_TYPES.get(directory_name.lower())
        if expected_type and logic.has_section("LibraryType") and logic.library_type != expected_type:
            fix = None
            if logic.get_value("LibraryType") in (*_INTERCHANGEABLE_TYPES.values(), "Euclidean"):
                fix = make_fix(lambda editor: editor.set_header_field("LibraryType", expected_type))
            message = f"the library type is {logic.library_type:.40}, but the directory is {directory_name}"
            yield Diagnostic(file.get_section_span("LibraryType"), message, logic.library_type, fix)
