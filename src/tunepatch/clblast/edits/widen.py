import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tunepatch.clblast import database, emitter
from tunepatch.clblast.model import Header, parse_values
from tunepatch.clblast.parser import SUFFIXES, parse_header
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.file_selection import select_files
from tunepatch.core.splice import Splice
from tunepatch.core.text import get_line_number
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import TunepatchError

MAX_WIDTH = 256


class _FileResult(NamedTuple):
    is_database_header: bool = False
    row_count: int = 0
    narrows_declaration: bool = False


class Widen(Edit):
    """Change how many values every Params holds.

    It pads each row with zeros, and changes the std::array alias and the generator's PARAMETERS_LENGTH to match. It
    narrows only over padding, and only if no unselected header would keep a wider row.
    """

    name = "clblast.widen"
    unit = "row"
    example = "18"

    width: int = declare_parameter(parameter_types.COUNT, "The new number of values.", positional=True)

    def validate_parameters(self) -> None:
        if not 1 <= self.width <= MAX_WIDTH:
            raise TunepatchError(f"a width of {self.width} is out of range; give one from 1 to {MAX_WIDTH}")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        paths = select_files(changes, self.paths, self.exclude, (*SUFFIXES, ".py"))
        results = dict(zip(paths, changes.stage_rewrites(self._compute_widening_splices, paths), strict=True))
        if not (header_paths := [path for path, result in results.items() if result.is_database_header]):
            raise database.make_no_database_error(changes, self.paths)
        declared_widths = set(map(database.ProjectMetadata(changes).get_declared_width, header_paths))
        if narrower_widths := [width for width in declared_widths if width is not None and width < self.width]:
            raise TunepatchError(
                f"the rows would not fit a Params of {min(narrower_widths)}; let paths include database_structure.hpp"
            )
        for path, result in results.items():
            if result.narrows_declaration:
                self._reject_wider_rows(changes, path, set(paths))
        notes = []
        if declared_widths != {self.width}:
            notes.append("no declaration of Params is among the files, so it is not changed")
        return EditResult(sum(result.row_count for result in results.values()), notes)

    def _reject_wider_rows(self, changes: ChangeSet, declaration_path: str, selected_paths: set[str]) -> None:
        """Check the unselected headers that the narrowed declaration applies to."""
        metadata = database.ProjectMetadata(changes)
        for path in select_files(changes, [os.path.dirname(declaration_path) or "."], suffixes=SUFFIXES):
            if path in selected_paths or (metadata.get_declared_width(path) or 0) > self.width:
                continue
            header = parse_header(path, changes.read_bytes(path))
            for row in (row for entry in (header.entries if header else []) for row in entry.iter_rows()):
                if len(row.values) > self.width:
                    message = f"this row has {len(row.values)} values and would not fit a Params of {self.width}"
                    raise TunepatchError(message, path, row.line, "let paths and exclude select this header too")

    def _compute_widening_splices(self, path: str, data: bytes) -> tuple[list[Splice], _FileResult]:
        if path.endswith(".py"):
            declarations, result = list(database.SCRIPT_WIDTH.finditer(data)), _FileResult()
        elif header := parse_header(path, data):
            splices = list(self._widen_rows(header))
            return splices, _FileResult(is_database_header=True, row_count=len(splices))
        else:
            declarations = database.find_width_declarations(data)
            result = _FileResult(narrows_declaration=any(int(match[1]) > self.width for match in declarations))
        return [(*match.span(1), b"%d" % self.width) for match in declarations], result

    def _widen_rows(self, header: Header) -> Iterator[Splice]:
        for entry in header.entries:
            if len(entry.parameters) > self.width:
                message = f"{entry} has {len(entry.parameters)} parameters; give a width of at least that"
                raise TunepatchError(message, line=get_line_number(header.data, entry.parameters_span[0]))
            for span, params_text in entry.find_params_spans():
                if (text := _try_resize_params(params_text, self.width)) is None:
                    message = (
                        "this row has a malformed value, or one beyond the new width that is not zero; correct it first"
                    )
                    raise TunepatchError(message, line=get_line_number(header.data, span[0]))
                if text != params_text:
                    yield emitter.make_params_splice(header, span, text)


@lru_cache(maxsize=1 << 14)
def _try_resize_params(params_text: bytes, width: int) -> bytes | None:
    values = parse_values(params_text)
    return None if values is None or any(values[width:]) else emitter.resize_params(params_text, width)
