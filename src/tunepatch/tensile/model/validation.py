"""The errors for a logic file whose references cannot be followed."""

from tunepatch.core.formatting import format_count
from tunepatch.core.text import get_line_number, require_line_feeds
from tunepatch.errors import TunepatchError
from tunepatch.tensile.model.logic_file import LogicFile


def require_size_table(logic: LogicFile) -> None:
    if logic.is_size_table_missing:
        message = f"the size table of this {logic.library_type} library is null, so its references are unknown"
        hint = "restore the table (a side file may hold it), or exclude this file"
        raise TunepatchError(message, line=logic.get_line("ExactLogic"), hint=hint)


def make_index_error(logic: LogicFile, solution_index: object, offset: int) -> TunepatchError:
    count = format_count(logic.solution_count, "solution")
    message = f"solution index {solution_index!r:.40} is out of range (the file has {count})"
    return TunepatchError(message, line=get_line_number(logic.data, offset), hint="run 'tunepatch lint'")


def require_valid_references(logic: LogicFile) -> None:
    """Reject a file from which rows and solutions cannot be copied."""
    if not logic.document.used_fast_parser:
        require_line_feeds(logic.data)
    require_size_table(logic)
    for offset in logic.size_table.find_malformed_rows():
        raise TunepatchError("the row is malformed", line=get_line_number(logic.data, offset), hint="correct it")
    for offset in logic.size_table.find_short_rows():
        message = f"the size has fewer than the {logic.size_table.key_length} numbers that the index order uses"
        raise TunepatchError(message, line=get_line_number(logic.data, offset), hint="correct it")
    for solution_index, offset, _ in logic.find_invalid_references():
        raise make_index_error(logic, solution_index, offset)
