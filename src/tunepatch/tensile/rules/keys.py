"""Rules for the keys of solutions, DefaultSolution and ProblemType."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

from tunepatch.core.search import find_first
from tunepatch.linting.rule import Diagnostic, Fix
from tunepatch.tensile.filter import format_key_path
from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import Dialect
from tunepatch.tensile.model.solution import KeyMapping, Solution
from tunepatch.tensile.rules.base import (
    COVERED_FIX,
    LintedLogic,
    LogicRule,
    get_key_span,
    make_fix,
    make_set_key_fix,
    make_solution_diagnostic,
)
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import KeyPath
from tunepatch.yaml_cst.outline import Outline

_KERNEL_LANGUAGE = ("KernelLanguage",)
_KERNEL_LANGUAGES = {"A": "Assembly", "S": "Source"}  # by their letters in a stored name
# Keys that Tensile takes as written. It derives many others again, so a difference in those proves nothing.
_PROBLEM_DEFINING_KEYS = (
    *("OperationType", "DataType", "DestDataType", "TransposeA", "TransposeB", "ComplexConjugateA"),
    *("ComplexConjugateB", "Batched", "StridedBatched", "UseBeta", "HighPrecisionAccumulate"),
)
_DIMENSION_MAPPING_KEYS = (
    *("AssertStrideAEqual", "AssertStrideBEqual", "AssertStrideCEqual", "AssertStrideDEqual"),
    *("AssertSizeEqual", "AssertSizeGreaterThan", "AssertSizeLessThan", "AssertSizeMultiple"),
)


class DuplicateKey(LogicRule):
    """A mapping repeats a key.

    Tensile silently uses the last value. The fix removes the earlier ones.
    """

    name = "duplicate-key"
    severity = "warning"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        for index, name in enumerate(map(str, logic.find_duplicate_sections())):
            fix = _make_shadowed_keys_fix(None, index)
            yield Diagnostic(file.get_section_span(name), f"{name} is given twice", name, fix)
        for outline, mappings in [(logic.problem_type.outline, [logic.problem_type]), *file.layouts]:
            for index, path in enumerate(outline.duplicate_keys):
                name = format_key_path(path)
                for mapping in mappings:
                    fix = _make_shadowed_keys_fix(mapping, index)
                    yield Diagnostic(get_key_span(mapping, path), f"{name} is given twice", name, fix)


def _make_shadowed_keys_fix(mapping: KeyMapping | None, key_index: int) -> Fix:
    """The fix for the first duplicate key of `mapping` also removes the others."""
    return make_fix(lambda editor: editor.remove_shadowed_keys(mapping)) if key_index == 0 else COVERED_FIX


class UnsupportedAlias(LogicRule):
    """A tensilelite file has a YAML alias.

    The loader of tensilelite's build fails on one with an AssertionError. The fix replaces it with its value.
    """

    name = "unsupported-alias"
    severity = "error"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if not logic.alias_spans or logic.dialect is not Dialect.TENSILELITE:
            return
        spans = logic.alias_spans
        fixes: dict[int, tuple[str, Fix]] = {}
        for mapping in filter(None, [logic.problem_type, logic.defaults, *logic.solutions]):
            if bisect_left(spans, (mapping.start,)) == bisect_left(spans, (mapping.end,)):
                continue
            for key in mapping.own_values:
                located = mapping.locate_own_value((key,))
                if located and mapping.start < located.start < mapping.end:
                    enclosed = spans[bisect_left(spans, (located.start,)) : bisect_left(spans, (located.end,))]
                    for index, (start, _) in enumerate(enclosed):
                        fixes[start] = str(key), _make_expansion_fix(mapping, key, located.value, index)
        for start, end in spans:
            subject, fix = fixes.get(start, ("", None))
            message = f"tensilelite cannot load the alias {logic.data[start:end].decode():.40}"
            yield Diagnostic((start, end), message, subject, fix)


def _make_expansion_fix(mapping: KeyMapping, key: object, value: object, alias_index: int) -> Fix:
    """The fix for the first alias inside a value also expands the others."""
    return make_set_key_fix(mapping, (key,), value) if alias_index == 0 else COVERED_FIX


class MissingKey(LogicRule):
    """A solution for classic Tensile lacks KernelLanguage.

    The loader reads that key without a default, and fails with a KeyError. The fix adds it if the stored name gives the
    language, as `_KLA` and `_KLS` do.
    """

    name = "missing-key"
    severity = "error"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if logic.dialect is not Dialect.CLASSIC or (logic.defaults and logic.defaults.has_own_key(_KERNEL_LANGUAGE)):
            return
        for outline, mappings in file.layouts:
            for solution in mappings if _KERNEL_LANGUAGE not in outline.types else ():
                if isinstance(solution, Solution):
                    match = re.search(r"_KL([AS])(?:_|$)", solution.name)
                    fix = make_set_key_fix(solution, _KERNEL_LANGUAGE, _KERNEL_LANGUAGES[match[1]]) if match else None
                    yield make_solution_diagnostic(
                        solution, None, f"solution {solution.index} lacks KernelLanguage", fix
                    )


class QuotedDimension(LogicRule):
    """A dimension number in AssertStrideAEqual, AssertSizeEqual or a similar mapping is a string.

    Tensile needs an integer key, as in `{0: 1}`, and its loader fails with a TypeError on `'0'`. The fix removes the
    quotes, unless the mapping also has the integer key.
    """

    name = "quoted-dimension"
    severity = "error"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        for outline, mappings in file.layouts:
            for path in _find_quoted_dimensions(outline):
                dimension = int(str(path[1]))
                message = f"{path[0]} has the string '{dimension}' as a key, but Tensile needs the integer {dimension}"
                for mapping in mappings:
                    fix = None if (path[0], dimension) in outline.types else _make_rename_fix(mapping, path, dimension)
                    yield make_solution_diagnostic(mapping, get_key_span(mapping, path), message, fix)


@lru_cache(maxsize=4096)
def _find_quoted_dimensions(outline: Outline) -> list[KeyPath]:
    if not any((key,) in outline.types for key in _DIMENSION_MAPPING_KEYS):
        return []
    paths = (path for path in outline.types if len(path) == 2 and path[0] in _DIMENSION_MAPPING_KEYS)
    return [path for path in paths if isinstance(path[1], str) and re.fullmatch(r"0|[1-9][0-9]{0,8}", path[1])]


def _make_rename_fix(mapping: KeyMapping, path: KeyPath, new_key: int) -> Fix:
    return make_fix(lambda editor: editor.rename_key(mapping, path, new_key))


class ProblemTypeMismatch(LogicRule):
    """A solution's ProblemType differs from the file's.

    Classic Tensile stops with an error; tensilelite replaces the solution's, so its files are not reported. The rule
    compares the operation, data types, transposes and similar keys where both mappings have them. The solution usually
    belongs in another file.
    """

    name = "problem-type-mismatch"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if logic.dialect is not Dialect.CLASSIC:
            return
        expected_values = logic.problem_type.own_values
        valid_text = b""  # most solutions repeat one ProblemType byte for byte
        for solution in logic.solutions:
            if valid_text and find_first(solution.text, valid_text) >= 0:
                continue
            located = solution.locate_own_value((PROBLEM_TYPE,))
            if not located or not isinstance(values := located.value, dict):
                continue
            keys = (key for key in _PROBLEM_DEFINING_KEYS if key in values and key in expected_values)
            if key := next((key for key in keys if _is_different(values[key], expected_values[key])), None):
                actual, expected = emit_flow(values[key]), emit_flow(expected_values[key])
                message = f"{PROBLEM_TYPE}.{key} is {actual:.40} here and {expected:.40} in the header"
                yield make_solution_diagnostic(solution, get_key_span(solution, (PROBLEM_TYPE, key)), message)
            else:
                valid_text = logic.data[located.start : located.end + 1]


def _is_different(first: object, second: object) -> bool:
    """A data type can be a number or a letter, so a string is compared only with a string."""
    if isinstance(first, str) or isinstance(second, str):
        return isinstance(first, str) and isinstance(second, str) and first.lower() != second.lower()
    return first != second
