"""Rules for single solutions, and for the solutions of one file together."""

import re
from collections.abc import Iterator

from tunepatch.linting.rule import Diagnostic
from tunepatch.tensile import architectures
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.logic_file import MLP_CLASSIFICATION, Dialect, LogicFile
from tunepatch.tensile.model.solution import SOLUTION_INDEX, Solution
from tunepatch.tensile.rules.base import (
    COVERED_FIX,
    LintedLogic,
    LogicRule,
    get_key_span,
    make_fix,
    make_removal_fix,
    make_set_key_fix,
    make_solution_diagnostic,
)
from tunepatch.tensile.solution_matching import group_identical_solutions
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT

_ISA = ("ISA",)
_XCC, _XCC_GROUP = ("WorkGroupMappingXCC",), ("WorkGroupMappingXCCGroup",)
_ALL_COMPUTE_UNITS = -1
_DECIMAL_PATTERN = re.compile(rb"0|[1-9][0-9]{0,8}")  # a leading zero makes a number octal


class IsaMismatch(LogicRule):
    """A solution's ISA is not that of the header's architecture.

    Tensile replaces it with the header's, so the fix does the same. If the header is what is wrong, correct that first.
    """

    name = "isa-mismatch"
    severity = "warning"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        architecture = file.logic.architecture
        expected_isa = architectures.get_isa(architecture)
        if not expected_isa or architecture in architectures.PORTABLE_ARCHITECTURES:
            return
        texts = file.scan_value_texts(_ISA[0])
        if texts is not None and {str(expected_isa).encode(), b"[0, 0, 0]"}.issuperset(texts):
            return
        for mapping, value in file.iter_own_values(_ISA):
            if value != expected_isa and architectures.is_foreign_isa(value, expected_isa):
                message = (
                    f"ISA is {emit_flow(architectures.parse_isa(value)):.40}, but {architecture} is {expected_isa}"
                )
                fix = make_set_key_fix(mapping, _ISA, str(expected_isa) if isinstance(value, str) else expected_isa)
                yield make_solution_diagnostic(mapping, get_key_span(mapping, _ISA), message, fix)


class XccMismatch(LogicRule):
    """WorkGroupMappingXCC is not a power of two that divides WorkGroupMappingXCCGroup.

    The library never uses such a solution. A group of -1 stands for the device's number of compute units, which is
    known if the header has CUCount. The fix sets WorkGroupMappingXCC to 1, which makes the solution usable.
    """

    name = "xcc-mismatch"
    severity = "warning"
    fix_mode = "on request"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if logic.dialect is not Dialect.TENSILELITE or not file.has_key(_XCC_GROUP):
            return
        cu_count = logic.get_value("CUCount")
        for solution in _select_xcc_candidates(file):
            xcc = solution.get_effective_value(_XCC)
            if type(xcc) is not int or xcc <= 1 or (group := solution.get_effective_value(_XCC_GROUP)) is ABSENT:
                continue
            group_name, size = ("CUCount", cu_count) if group == _ALL_COMPUTE_UNITS else (_XCC_GROUP[0], group)
            if xcc.bit_count() > 1:
                problem = "is not a power of two"
            elif type(size) is int and size % xcc:
                problem = f"does not divide {group_name} {size}"
            else:
                continue
            message = f"{_XCC[0]} {xcc} {problem}, so solution {solution.index} is never used"
            yield make_solution_diagnostic(
                solution, get_key_span(solution, _XCC), message, make_set_key_fix(solution, _XCC, 1)
            )


def _select_xcc_candidates(file: LintedLogic) -> list[Solution]:
    """Return no solution if the texts of the values show that each is valid."""
    xcc_texts, group_texts = (file.scan_value_texts(path[0]) for path in (_XCC, _XCC_GROUP))
    if xcc_texts is None or group_texts is None or not all(map(_DECIMAL_PATTERN.fullmatch, set(xcc_texts))):
        return file.logic.solutions
    cu_count = file.logic.get_value("CUCount")
    size_texts = {str(cu_count).encode() if text == b"-1" and type(cu_count) is int else text for text in group_texts}
    is_valid = all(
        xcc.bit_count() <= 1
        and all(text == b"-1" or (_DECIMAL_PATTERN.fullmatch(text) and int(text) % xcc == 0) for text in size_texts)
        for xcc in map(int, set(xcc_texts) - {b"0", b"1"})
    )
    return [] if is_valid else file.logic.solutions


def _can_remove_solutions(logic: LogicFile) -> bool:
    return logic.library_type != MLP_CLASSIFICATION and not logic.is_size_table_missing


class DuplicateSolution(LogicRule):
    """Two solutions have the same keys, apart from their index, stored names and ProblemType.

    They are one kernel. The fix removes the later solution and redirects its references to the earlier one.
    """

    name = "duplicate-solution"
    severity = "warning"
    fix_mode = "on request"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        for original, *duplicates in group_identical_solutions(file.logic.solutions):
            for solution in duplicates:
                is_removable = _can_remove_solutions(file.logic)
                fix = make_removal_fix(file, solution.index, original.index) if is_removable else None
                message = f"solution {solution.index} is identical to solution {original.index}"
                yield make_solution_diagnostic(solution, None, message, fix)


class UnreferencedSolution(LogicRule):
    """No row, range rule or decision tree refers to a solution.

    Its kernel is built and shipped, but the library never selects it by size. The fix removes it.
    """

    name = "unreferenced-solution"
    severity = "warning"
    fix_mode = "on request"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        for index in file.logic.find_unreferenced_solutions():
            message = f"nothing refers to solution {index}"
            yield make_solution_diagnostic(file.logic.solutions[index], None, message, make_removal_fix(file, index))


class DuplicateSolutionIndex(LogicRule):
    """Two solutions have the same SolutionIndex.

    References use a solution's position, and Tensile renumbers on loading, as the fix does. After a merge of two
    branches that each added a solution, a row can refer to the wrong one. While that is possible, no rule's fix removes
    or renumbers the file's solutions or rows: correct the row first.
    """

    name = "duplicate-solution-index"
    severity = "warning"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        if file.has_sequential_indices:
            return
        stored_indices: set[str] = set()
        fix = make_fix(_renumber_solutions)
        for mapping, stored_index in file.iter_own_values((SOLUTION_INDEX,)):
            if mapping is file.logic.defaults:
                continue
            if (text := repr(stored_index)) in stored_indices:
                message = f"SolutionIndex {text:.40} is used twice"
                span = get_key_span(mapping, (SOLUTION_INDEX,))
                yield make_solution_diagnostic(mapping, span, message, file.guard_reference_fix(fix))
                fix = COVERED_FIX
            stored_indices.add(text)


def _renumber_solutions(editor: LogicEditor) -> None:
    for solution in editor.logic.solutions:
        if solution.get_own_value((SOLUTION_INDEX,)) not in (ABSENT, solution.index):
            editor.set_key(solution, (SOLUTION_INDEX,), solution.index)
