"""The conversion of one logic file, and of its path, to another architecture."""

import os
import re
from typing import NamedTuple

from tunepatch.errors import TunepatchError
from tunepatch.tensile import architectures
from tunepatch.tensile.architectures import CodenameTable
from tunepatch.tensile.detection import may_contain_key
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.logic_file import Dialect, LogicFile
from tunepatch.tensile.model.solution import SOLUTION_UID
from tunepatch.yaml_cst.nodes import ABSENT


class Conversion(NamedTuple):
    target_path: str
    notes: list[str]


class Retargeter(NamedTuple):
    source: str
    target: str
    codename: str | None  # overrides the usual one of `target`
    codename_table: CodenameTable
    devices: list[str]  # empty to keep those of the file
    keep_uids: bool

    def edit_file(self, path: str, editor: LogicEditor) -> Conversion | None:
        """Return None and change nothing if the file is specific to one stepping or chip of the source."""
        logic = editor.logic
        schedule = str(logic.get_value("ScheduleName"))
        if re.fullmatch(rf"{self.source}v[0-9]+", schedule) or re.search(rf"\b{self.source}_id[0-9a-f]{{4}}/", path):
            return None
        codename = self.codename or architectures.get_codename(self.target, logic.dialect, self.codename_table)
        replacements = {self.source: self.target} | dict.fromkeys(
            self._list_source_codenames(logic, schedule), codename
        )

        new_schedule = _replace_names(schedule, replacements)
        editor.set_header_field("ScheduleName", new_schedule if codename in new_schedule else codename)
        editor.set_header_field("ArchitectureName", self.target)
        notes = self._set_devices(editor) + self._list_codename_notes(logic)
        self._update_solutions(editor)

        directory, file_name = os.path.split(_replace_names(path, replacements))
        if codename not in file_name:  # classic Tensile would skip it
            file_name = f"{codename}_" + re.sub(r"^.*?_(?=Cij)", "", file_name)
        return Conversion(os.path.join(directory, file_name), notes)

    def _list_source_codenames(self, logic: LogicFile, schedule: str) -> list[str]:
        codename = architectures.get_codename(self.source, logic.dialect, self.codename_table)
        if codename != self.source:
            shared_codename = architectures.get_codename(self.source, Dialect.TENSILELITE)
            return [codename, shared_codename, shared_codename + self.source.removeprefix("gfx")]
        # The schedule name can be a codename that no table has.
        return [schedule if re.fullmatch(r"[a-z]{4,}[0-9]*", schedule) else codename]

    def _list_codename_notes(self, logic: LogicFile) -> list[str]:
        later_codename = architectures.LATER_CODENAMES.get(self.target)
        is_decided = self.codename or self.target in self.codename_table or logic.dialect is Dialect.TENSILELITE
        if is_decided or not later_codename:
            return []
        return [
            f"the names suit Tensile of May 2025; if yours calls {self.target} {later_codename}, give that codename"
        ]

    def _set_devices(self, editor: LogicEditor) -> list[str]:
        """Return notes."""
        logic = editor.logic
        if self.devices:
            editor.set_header_field("DeviceNames", self.devices)
        if logic.dialect is not Dialect.TENSILELITE or self.target not in architectures.CHIP_IDS:
            return []
        chip_ids = [f"Device {chip_id}" for chip_id in architectures.CHIP_IDS[self.target]]
        devices = self.devices or logic.get_value("DeviceNames")
        if (
            isinstance(devices, list)
            and devices
            and all(architectures.is_known_chip(self.target, device) for device in devices)
        ):
            return []
        message = f"tensilelite of 2026 uses {self.target} logic only on the chips in DeviceNames"
        if self.devices:
            return [f"{message}, and accepts only {', '.join(chip_ids)}"]
        hint = f"name them with devices, such as '{chip_ids[0]}'"
        raise TunepatchError(f"{message}, and these are {self.source}'s", line=logic.get_line("DeviceNames"), hint=hint)

    def _update_solutions(self, editor: LogicEditor) -> None:
        logic, target_isa = editor.logic, architectures.get_isa(self.target)
        # Upstream's CI requires each SolutionUID to be unique in the whole tree.
        removes_uids = not self.keep_uids and may_contain_key(logic.data, (SOLUTION_UID,))
        for mapping in filter(None, [*logic.solutions, logic.defaults]):
            isa = mapping.get_own_value(("ISA",))
            if isa is not ABSENT and architectures.is_foreign_isa(isa, target_isa):
                editor.set_key(mapping, ("ISA",), str(target_isa) if isinstance(isa, str) else target_isa)
            if removes_uids and mapping.has_own_key((SOLUTION_UID,)):
                editor.remove_key(mapping, (SOLUTION_UID,))


def _replace_names(text: str, replacements: dict[str, str]) -> str:
    alternatives = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    return re.sub(rf"(?:{alternatives})(?![0-9])", lambda match: replacements[match[0]], text)
