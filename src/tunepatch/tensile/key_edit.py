"""The base class of the edits that remove or rename a key."""

from abc import abstractmethod
from functools import cached_property

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.text import get_line_number
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import EditResult, declare_parameter
from tunepatch.errors import AlreadyAppliedError, TunepatchError
from tunepatch.tensile import loader_behaviour, logic_files
from tunepatch.tensile.detection import may_contain_key
from tunepatch.tensile.filter import format_key_path, parse_key_path
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.solution import KeyMapping
from tunepatch.tensile.solution_edit import Selection, SolutionEdit
from tunepatch.yaml_cst.nodes import KeyPath


class KeyEdit(SolutionEdit):
    unit = "value"

    key: str = declare_parameter(
        parameter_types.NAME, "The key. Dots separate nested keys, as in ProblemType.Batched.", positional=True
    )

    @cached_property
    def key_path(self) -> KeyPath:
        return parse_key_path(self.key)

    def validate_parameters(self) -> None:
        if self.key_path[0] in HEADER_FIELDS or self.key_path == (PROBLEM_TYPE,):
            message = f"Tensile cannot load a file without {self.key_path[0]}"
            raise TunepatchError(message, hint="change it with tensile.set")

    def get_written_paths(self) -> list[KeyPath]:
        return [self.key_path]

    def may_change(self, data: bytes) -> bool:
        return self.key_path[0] in HEADER_FIELDS or may_contain_key(data, self.key_path)

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        statistics = self.edit_files(changes)
        if statistics.change_count:
            return EditResult(statistics.change_count, statistics.notes)
        files = logic_files.select_yaml_files(changes, self.paths, self.exclude)
        hint = "if it may have been removed already, use optional"
        if message := logic_files.format_unknown_key_error(changes, files, [self.key_path], hint):
            raise AlreadyAppliedError(message)
        message = f"no selected solution has its own '{format_key_path(self.key_path)}'"
        raise AlreadyAppliedError(message, hint="check where, or use optional")

    def find_targets(self, selection: Selection) -> list[tuple[KeyMapping, KeyPath]]:
        """Return each selected mapping that has the key, with the path relative to that mapping."""
        candidates = selection.get_target_mappings(self.key_path)
        return [(mapping, path) for mapping, path in candidates if mapping.has_own_key(path)]

    def edit_selection(self, editor: LogicEditor, selection: Selection) -> int:
        logic = selection.logic
        if not (targets := self.find_targets(selection)):
            return 0
        mappings = [mapping for mapping, _ in targets]
        if loader_behaviour.is_required_key(logic, self.key_path):
            message = f"Tensile cannot load a solution without {self.key_path[0]}"
            line = get_line_number(logic.data, mappings[0].start)
            raise TunepatchError(message, line=line, hint="change it with tensile.set")
        for mapping, path in targets:
            self.edit_key(editor, mapping, path)
        selection.notes.update(loader_behaviour.iter_ineffective_notes(logic, self.key_path, mappings))
        return len(targets)

    @abstractmethod
    def edit_key(self, editor: LogicEditor, mapping: KeyMapping, path: KeyPath) -> None: ...
