"""Files that Tensile cannot load at all."""

import os
from collections.abc import Iterator

from tunepatch.core.text import get_line_number
from tunepatch.linting.checker import UnreadableFileError
from tunepatch.linting.rule import Diagnostic
from tunepatch.tensile.model.logic_file import IncompleteLogicError, LogicFile, parse_logic_file
from tunepatch.tensile.rules.base import LintedLogic, LogicRule
from tunepatch.yaml_cst.nodes import MalformedYamlError
from tunepatch.yaml_cst.parser import MergeConflictError

# Only tensilelite has these, so they show the dialect of a file that has lost its library type.
_TENSILELITE_DIRECTORIES = ("Equality", "GridBased", "FreeSize", "Range", "Origami")
_TENSILELITE_PROBLEM_KEY = ("GroupedGemm",)


class MalformedYaml(LogicRule):
    """The file is not YAML, or is truncated inside a value.

    No other rule can check such a file, so no option or baseline suppresses this finding. Correct the syntax, or
    exclude the file.
    """

    name = "malformed-yaml"
    severity = "error"


class MergeConflict(LogicRule):
    """The file contains merge-conflict markers.

    Finish the merge. No option or baseline suppresses this finding.
    """

    name = "merge-conflict"
    severity = "error"


class MissingItem(LogicRule):
    """An item that Tensile needs is absent, as in a truncated file.

    The list form needs nine items, a size table needs an index order, and tensilelite needs a library type.
    Restore the item from version control.
    """

    name = "missing-item"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if not logic.size_table.key_length and logic.has_section("IndexOrder") and logic.size_table.row_count:
            yield Diagnostic(file.get_section_span("IndexOrder"), "the size table has no index order", "IndexOrder")
        if not logic.has_section("LibraryType") and _is_for_tensilelite(file):
            end, source = len(file.data.rstrip()), "item 11" if logic.is_list_form else "the key LibraryType"
            message = f"the logic file lacks its library type, which tensilelite reads from {source} (is it truncated?)"
            yield Diagnostic((end, end), message, "LibraryType")


def _is_for_tensilelite(file: LintedLogic) -> bool:
    if not file.logic.is_list_form:
        return file.logic.defaults is not None
    directory_name = os.path.basename(os.path.dirname(file.path))
    return directory_name in _TENSILELITE_DIRECTORIES or file.logic.problem_type.has_own_key(_TENSILELITE_PROBLEM_KEY)


def parse_or_report(data: bytes) -> LogicFile:
    """Parse `data`, or raise UnreadableFileError with the rule that describes the cause."""
    try:
        logic = parse_logic_file(data)
        reject_foreign_tags(logic)
    except MergeConflictError as error:
        raise UnreadableFileError(MergeConflict, error) from error
    except MalformedYamlError as error:
        raise UnreadableFileError(MalformedYaml, error) from error
    except IncompleteLogicError as error:
        raise UnreadableFileError(MissingItem, error) from error
    return logic


def reject_foreign_tags(logic: LogicFile) -> None:
    for offset in logic.foreign_tag_offsets:
        line = get_line_number(logic.data, offset)
        raise MalformedYamlError("Tensile cannot load a value with this tag", line=line, hint="remove it")
