"""The `lint` rules for logic files. An error breaks a build or selects a wrong kernel."""

from collections.abc import Callable

from tunepatch.core.splice import Splice, Splices
from tunepatch.linting.checker import Checker
from tunepatch.tensile.detection import YAML_SUFFIXES, is_logic_file
from tunepatch.tensile.logic_editor import LogicEditor, edit_logic_file
from tunepatch.tensile.rules import cross_file, custom_kernels, header, keys, solutions, syntax, table, value_types
from tunepatch.tensile.rules.base import LintedLogic


class LogicChecker(Checker[LintedLogic]):
    suffixes = YAML_SUFFIXES
    # No fix creates a finding for an earlier rule, so that one sequence of passes is enough.
    rule_classes = (
        syntax.MalformedYaml,
        syntax.MergeConflict,
        syntax.MissingItem,
        keys.DuplicateKey,
        keys.UnsupportedAlias,
        header.BadVersion,
        header.BadArchitecture,
        header.SkippedFileName,
        header.ScheduleMismatch,
        header.InvalidDeviceId,
        header.LibraryTypeMismatch,
        table.MissingTable,
        table.MalformedRow,
        table.IndexOutOfRange,
        table.ShortSize,
        keys.MissingKey,
        keys.QuotedDimension,
        keys.ProblemTypeMismatch,
        value_types.WrongType,
        value_types.MixedBoolInt,
        solutions.IsaMismatch,
        solutions.XccMismatch,
        custom_kernels.MissingCustomKernel,
        solutions.DuplicateSolution,
        table.DuplicateSize,
        solutions.UnreferencedSolution,
        solutions.DuplicateSolutionIndex,
        cross_file.DuplicateSolutionUid,
        cross_file.SiblingDevices,
    )

    def load_file(self, path: str, data: bytes) -> LintedLogic | None:
        return LintedLogic(path, data, syntax.parse_or_report) if is_logic_file(path, data) else None

    def validate_file(self, file: LintedLogic) -> None:
        _ = file.logic

    def list_notes(self, file: LintedLogic) -> list[str]:
        return file.notes

    def edit_file(self, path: str, data: bytes, change: Callable[[LintedLogic, LogicEditor], object]) -> Splices:
        def change_logic(editor: LogicEditor) -> list[Splice]:
            syntax.reject_foreign_tags(editor.logic)
            file = LintedLogic(path, data, lambda _: editor.logic)
            change(file, editor)
            return file.scalar_splices

        splices, scalar_splices = edit_logic_file(data, change_logic)
        return [*splices, *scalar_splices] if scalar_splices else splices


CHECKER = LogicChecker
