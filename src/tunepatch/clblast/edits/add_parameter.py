import re
from collections.abc import Iterator, Mapping, Sequence

from tunepatch.clblast import database, emitter
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.model import Entry
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.splice import Splice
from tunepatch.core.text import get_line_number
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import TunepatchError


class AddParameter(Edit):
    """Add parameters to a kernel, with the same value in every row.

    Each is sorted into the list of names and uses up one value of padding. One that the kernel has is left as it is.
    """

    name = "clblast.add-parameter"
    unit = "row"
    example = "xaxpy UNROLL=1"

    kernel: Sequence[str] = declare_parameter(parameter_types.NAMES, "The kernel, such as xgemm.", positional=True)
    values: Mapping[str, int] = declare_parameter(
        parameter_types.COUNTS, "The new parameters.", positional=True, metavar="NAME=VALUE"
    )

    def validate_parameters(self) -> None:
        if not self.kernel or not self.values:
            raise TunepatchError("name a kernel and at least one parameter with its value")
        for name in self.values:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise TunepatchError(f"'{name}' cannot be a macro in a kernel; use letters, digits and underscores")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        editor = DatabaseEditor(changes)
        for entry in database.select_entries(database.read_entries(changes, self.paths, self.exclude), self.kernel):
            if new := sorted(name for name in self.values if name not in entry.parameters):
                self._add_parameters(editor, entry, new)
            for name in self.values.keys() & set(entry.parameters):
                if any(row.parameters[name] != self.values[name] for row in entry.iter_rows()):
                    editor.add_note(f"{name} is there already, and its values are kept", entry)
        return editor.flush_splices()

    def _add_parameters(self, editor: DatabaseEditor, entry: Entry, new: list[str]) -> None:
        names = list(entry.parameters)
        for name in new:
            if case_conflict := next((other for other in names if other.upper() == name.upper()), None):
                raise TunepatchError(
                    f"{entry} has {case_conflict}, which differs from {name} only in case; choose another name"
                )
            names.insert(max((index + 1 for index, other in enumerate(names) if other < name), default=0), name)
        if len(names) > (width := editor.get_width(entry)):
            message = (
                f"{entry} needs {len(names)} values, but Params holds {width}; first run clblast widen {len(names)}"
            )
            raise TunepatchError(
                message, entry.header.path, get_line_number(entry.header.data, entry.parameters_span[0])
            )
        editor.add_splices(entry, _make_name_splices(entry, names))
        for row in entry.iter_rows():
            for index in range(len(entry.parameters), len(row.values)):
                if value := row.values[index]:
                    message = f"row '{row.name}' has nonzero padding (value {index + 1} is {value}, expected 0)"
                    raise TunepatchError(message, entry.header.path, row.line, "set it to 0 before adding parameters")
            parameters = {**self.values, **row.parameters}
            values = (*(parameters[name] for name in names), *row.values[len(names) :])
            editor.validate_row(entry, row.name, tuple(names), values, row)
            editor.add_splices(entry, emitter.make_value_splices(row, values))
            editor.change_count += 1


def _make_name_splices(entry: Entry, names: list[str]) -> Iterator[Splice]:
    name_matches = list(re.compile(rb'"\w+"').finditer(entry.header.code, *entry.parameters_span))
    name_index = 0
    for name in names:
        if name in entry.parameters:
            name_index += 1
        elif name_index < len(name_matches):
            yield name_matches[name_index].start(), name_matches[name_index].start(), f'"{name}", '.encode()
        else:
            end = name_matches[-1].end() if name_matches else entry.parameters_span[0]
            yield end, end, f'{", " if name != names[0] else ""}"{name}"'.encode()
