import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from tunepatch.core.change_set import ChangeSet
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import EditResult, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile import architectures, loader_behaviour, logic_files
from tunepatch.tensile.filter import format_key_path, parse_key_path, resolve_key_path
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import SOLUTION_SET_TYPES
from tunepatch.tensile.model.solution import KeyMapping, Solution
from tunepatch.tensile.solution_edit import Selection, SolutionEdit
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.scalars import is_strictly_equal

_LIBRARY_TYPES = {name.lower(): name for name in ("Equality", "GridBased", "Range", "Euclidean", *SOLUTION_SET_TYPES)}
_TYPE_NAMES = {bool: "a boolean", int: "an integer", float: "a float", str: "a string", dict: "a mapping"}


class Set(SolutionEdit):
    """Set keys of solutions, of ProblemType or of the header.

    If all solutions of a file are selected, a key of DefaultSolution is changed there. Otherwise a solution that lacks
    the key gets it in sorted position, unless it inherits the same value.
    """

    name = "tensile.set"
    unit = "value"
    example = "StaggerU=0 --where StaggerU=32 --where ArchitectureName=gfx906"

    values: Mapping[str, object] = declare_parameter(
        parameter_types.VALUES, "The keys and their new values.", positional=True, metavar="KEY=VALUE"
    )
    new_key: bool = declare_parameter(parameter_types.FLAG, "Allow a key that no solution has yet.", default=False)

    @cached_property
    def new_values(self) -> dict[KeyPath, object]:
        new_values = {parse_key_path(name): _convert_integer_keys(value) for name, value in self.values.items()}
        if isinstance(device := new_values.get(("DeviceNames",)), str):
            new_values["DeviceNames",] = [device]
        if not architectures.is_valid_architecture(name := new_values.get(("ArchitectureName",), "fallback")):
            new_values["ArchitectureName",] = architectures.parse_architecture(str(name))
        return new_values

    def validate_parameters(self) -> None:
        if not self.values:
            raise TunepatchError("'values' is empty", hint="give at least one key and its value")
        for path, value in self.new_values.items():
            _validate_value(path, value)

    def get_written_paths(self) -> list[KeyPath]:
        return list(self.new_values)

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        before = changes.create_snapshot()
        statistics = self.edit_files(changes)
        if not statistics.has_selection:
            self.require_solutions_in_scope(changes)
        if not self.new_key and (paths := [path for path in self.new_values if path not in statistics.present_paths]):
            files = logic_files.select_yaml_files(before, self.paths, self.exclude)
            if message := logic_files.format_unknown_key_error(before, files, paths, "to add it, use new-key"):
                raise NoMatchError(message)
        notes = statistics.notes if statistics.has_selection else [f"no solution matches {self.filter}"]
        return EditResult(statistics.change_count, notes)

    def edit_selection(self, editor: LogicEditor, selection: Selection) -> int:
        change_count = 0
        for path, value in self.new_values.items():
            if path[0] in HEADER_FIELDS:
                old_values = _set_header_field(editor, str(path[0]), value)
            else:
                old_values = self._set_key(editor, selection, path, value)
            change_count += len(old_values)
            selection.notes.update(self._iter_type_notes(path, old_values, value))
        return change_count

    def _set_key(self, editor: LogicEditor, selection: Selection, path: KeyPath, value: object) -> list[object]:
        """Return the old value of each effective value that changes."""
        logic, defaults = selection.logic, selection.logic.defaults
        updates_defaults = self._should_update_defaults(selection, path)
        old_values: dict[KeyMapping, object] = {}
        for mapping, relative_path in selection.get_target_mappings(path):
            if isinstance(mapping, Solution) and path[0] != PROBLEM_TYPE:
                relative_path = resolve_key_path(mapping, path)
                old_value = mapping.get_effective_value(relative_path)
                is_inherited = updates_defaults and relative_path == path and not mapping.has_own_key(path[:1])
            elif mapping is defaults:
                continue
            else:
                old_value, is_inherited = mapping.get_own_value(relative_path), False
            if not is_strictly_equal(old_value, value):
                old_values[mapping] = old_value
                if not is_inherited:
                    editor.set_key(mapping, relative_path, value)
        if defaults and updates_defaults and not is_strictly_equal(old_value := defaults.get_own_value(path), value):
            editor.set_key(defaults, path, value)
            old_values = old_values or {defaults: old_value}
        if old_values:
            selection.notes.update(loader_behaviour.iter_ineffective_notes(logic, path, old_values))
        return list(old_values.values())

    def _should_update_defaults(self, selection: Selection, path: KeyPath) -> bool:
        defaults = selection.logic.defaults
        if not (selection.is_whole_file and defaults and path[0] != PROBLEM_TYPE and defaults.has_own_key(path[:1])):
            return False
        return self.filter.is_file_level or not all(solution.has_own_key(path[:1]) for solution in selection.solutions)

    def _iter_type_notes(self, path: KeyPath, old_values: list[object], value: object) -> Iterator[str]:
        name = format_key_path(path)
        for old_value in {type(old_value): old_value for old_value in old_values}.values():
            if old_value is ABSENT:
                if not self.new_key:
                    yield f"{name} is added where it was absent"
            elif type(old_value) is not type(value) and name != "CUCount":
                yield f"{name} was {_describe_type(old_value)} and becomes {_describe_type(value)}, {emit_flow(value)}"


def _validate_value(path: KeyPath, value: object) -> None:
    text = emit_flow(value)
    if path == (PROBLEM_TYPE,) or (path[0] in HEADER_FIELDS and len(path) > 1):
        hint = "name a header field, or a key such as ProblemType.Batched"
        raise TunepatchError(f"cannot set '{format_key_path(path)}'", hint=hint)
    if path == ("MinimumRequiredVersion",) and not logic_files.is_valid_version(value):
        raise TunepatchError(f"Tensile cannot read the version {text}", hint="give three numbers, as in 4.33.0")
    if path == ("CUCount",) and value is not None and not (type(value) is int and value > 0):
        raise TunepatchError(f"Tensile cannot read the CUCount {text}", hint="give a positive integer or null")
    if path == ("LibraryType",) and (not isinstance(value, str) or _LIBRARY_TYPES.get(value.lower(), value) != value):
        hint = f"spell it as in {', '.join(_LIBRARY_TYPES.values())}"
        raise TunepatchError(f"Tensile cannot read the LibraryType {text}", hint=hint)
    if path == ("DeviceNames",) and re.search(r"(?i)(?:^|\[|, )'?(?:0x)?[0-9a-f]{4}'?(?:,|\]|$)", text):
        raise TunepatchError(f"Tensile cannot read the devices {text}", hint="write each as in 'Device 75a0'")
    # YAML reads {0:2} as a key without a value, and {1:2} as the sexagesimal key 62.
    if isinstance(value, dict) and any(
        item is None and (isinstance(key, int) or ":" in str(key)) for key, item in value.items()
    ):
        raise TunepatchError(f"YAML reads the mapping as {text}", hint="put a space after each colon")


def _set_header_field(editor: LogicEditor, name: str, value: object) -> list[object]:
    """Return the old value in a list, which is empty if nothing changes."""
    logic = editor.logic
    is_unchanged = is_strictly_equal(old_value := logic.get_value(name), value)
    if name == "CUCount" and value is None and logic.is_list_form:
        is_unchanged = old_value is ABSENT  # the list form has no null count
    if is_unchanged and not (logic.has_quoted_hardware and name in ("ArchitectureName", "CUCount")):
        return []
    editor.set_header_field(name, value)
    return [old_value]


def _describe_type(value: object) -> str:
    return "null" if value is None else _TYPE_NAMES.get(type(value), "a list")


def _convert_integer_keys(value: object) -> object:
    """JSON, as in the header of a generated patch, has only string keys. Tensile cannot load the key '0'."""
    if not isinstance(value, dict):
        return value
    return {
        int(key) if re.fullmatch(r"0|[1-9][0-9]{0,8}", str(key)) else key: _convert_integer_keys(item)
        for key, item in value.items()
    }
