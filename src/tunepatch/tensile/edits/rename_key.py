from collections.abc import Hashable
from functools import cached_property

from tunepatch.core.text import get_line_number
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import declare_parameter
from tunepatch.errors import TunepatchError
from tunepatch.tensile.filter import format_key_path, is_file_level_path, parse_key_path
from tunepatch.tensile.key_edit import KeyEdit
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.solution import KeyMapping
from tunepatch.yaml_cst.nodes import KeyPath


class RenameKey(KeyEdit):
    """Rename a key, without changing the order of the keys."""

    name = "tensile.rename-key"
    example = "ProblemType.NumIndiciesLD NumIndicesLD"

    to: str = declare_parameter(parameter_types.NAME, "The new name.", positional=True)

    @cached_property
    def new_key(self) -> Hashable:
        return parse_key_path(format_key_path((*self.key_path[:-1], parse_key_path(self.to)[-1])))[-1]

    def validate_parameters(self) -> None:
        super().validate_parameters()
        if parse_key_path(self.to)[:-1] not in ((), self.key_path[:-1]) or self.new_key == self.key_path[-1]:
            message = f"cannot rename '{self.key}' to '{self.to}'"
            raise TunepatchError(message, hint="give another name in the same mapping")
        if len(self.key_path) == 1 and is_file_level_path((self.new_key,)):
            message = f"cannot rename '{self.key}' to '{self.to}', whose value Tensile takes from the file's header"
            raise TunepatchError(message, hint="change that with tensile.set")

    def edit_key(self, editor: LogicEditor, mapping: KeyMapping, path: KeyPath) -> None:
        if existing := mapping.locate_own_value((*path[:-1], self.new_key)):
            message = f"'{self.new_key}' already exists in the mapping that has '{path[-1]}'"
            line = get_line_number(editor.logic.data, existing.start)
            raise TunepatchError(message, line=line, hint="remove one of them first")
        editor.rename_key(mapping, path, self.new_key)
