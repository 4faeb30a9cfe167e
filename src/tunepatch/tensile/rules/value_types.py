"""Rules for the types of values, which the built library stores differently. Each reports a key once in a file."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tunepatch.core.formatting import format_count
from tunepatch.linting.rule import Diagnostic, Fix
from tunepatch.tensile.filter import format_key_path
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import Dialect
from tunepatch.tensile.model.solution import KeyMapping, LocatedValue
from tunepatch.tensile.rules.base import LintedLogic, LogicRule, get_key_span, make_fix
from tunepatch.yaml_cst.nodes import KeyPath
from tunepatch.yaml_cst.outline import Outline

_Values = tuple[list[KeyMapping], KeyPath]  # mappings, and the path of a value in each

_BOOLEAN_KEYS = (
    *("ActivationAlt", "ActivationFuncCall", "BufferStore", "ConvertAfterDS", "DirectToVgprA", "DirectToVgprB"),
    *("DirectToVgprSparseMetadata", "ExpandPointerSwap", "ForceDisableShadowInit", "GroupLoadStore", "LDSTrInst"),
    *("MIArchVgpr", "NoReject", "PreloadKernArgs", "SourceSwap", "StorePriorityOpt", "SuppressNoLoadLoop"),
    *("TailloopInNll", "Use64bShadowLimit", "Use64bShadowLimitMX", "UseSubtileImpl", "WaveSplitK"),
)
_INTEGER_KEYS = (
    *("ClusterLocalRead", "DirectToLds", "DirectToLdsMetadata", "PrefetchGlobalRead", "PrefetchLocalRead"),
    *("StaggerUStride", "SwapGlobalReadOrder", "TransposeLDS", "TransposeLDSMetadata", "UseCustomMainLoopSchedule"),
    "UsePLRPack",
)
# The types that tensilelite of 2026 requires.
_EXPECTED_TYPES: dict[KeyPath, str] = {
    **{(key,): "bool" for key in _BOOLEAN_KEYS},
    **{(PROBLEM_TYPE, key): "bool" for key in ("Activation", "TransposeA", "TransposeB")},
    **{(key,): "int" for key in _INTEGER_KEYS},
    ("GlobalReadPerMfma",): "float",
}
_TYPE_DESCRIPTIONS = {
    "bool": "a boolean",
    "int": "an integer",
    "float": "a float",
    "str": "a string",
    "NoneType": "null",
}


_TEXT_CONVERSIONS = {
    "bool": {b"0": b"false", b"1": b"true"},
    "int": {b"false": b"0", b"true": b"1"},
    "float": {b"0": b"0.0", b"1": b"1.0"},
}
# The usual spellings of a value that needs no conversion.
_TEXT_PATTERNS = {
    "bool": re.compile(rb"false|true"),
    "int": re.compile(rb"-?[0-9]+"),
    "float": re.compile(rb"-?[0-9]+\.[0-9]+"),
}


def _convert_value(value: object, type_name: str) -> bool | int | float | None:
    """Return the value of type `type_name` that equals `value`, if there is one."""
    if not isinstance(value, int | float) or not abs(value) < 1 << 53:
        return None
    converted = bool(value) if type_name == "bool" else int(value) if type_name == "int" else float(value)
    return converted if converted == value else None


def _convert_values(editor: LogicEditor, mappings: Sequence[KeyMapping], path: KeyPath, type_name: str) -> None:
    for mapping in mappings:
        if (value := _convert_value(mapping.get_own_value(path), type_name)) is not None:
            editor.set_key(mapping, path, value)


def _try_converting_texts(file: LintedLogic, path: KeyPath, type_name: str) -> bool:
    """Convert every value at `path` by its text. Return False, and change nothing, if any has another spelling."""
    outline_types = {outline.types.get(path, type_name) for outline, _ in file.layouts}
    if file.logic.alias_spans or not outline_types <= {"bool", "int", "float"}:
        return False
    if (spans := file.scan_value_spans(path)) is None:
        return False
    data, conversions = file.data, _TEXT_CONVERSIONS[type_name]
    texts = [data[start:end] for start, end in spans]
    if not all(text in conversions or _TEXT_PATTERNS[type_name].fullmatch(text) for text in set(texts)):
        return False
    pairs = zip(spans, map(conversions.get, texts), strict=True)
    file.scalar_splices += [(start, end, new_text) for (start, end), new_text in pairs if new_text]
    return True


class WrongType(LogicRule):
    """A value has a type that tensilelite of 2026 rejects.

    The built library stores booleans, integers and floats differently, and crashes when it loads the wrong one. Earlier
    versions expect other types for some keys, so this rule runs only when selected. The fix converts each value that
    has an equal one of the right type, such as 1 to true. Correct any other, such as null, with `tensile set`.
    """

    name = "wrong-type"
    severity = "error"
    fix_mode = "on request"
    is_default = False

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        if file.logic.dialect is not Dialect.TENSILELITE:
            return
        problem_type = file.logic.problem_type
        values_by_path: dict[KeyPath, list[_Values]] = {}
        for path, type_name in _EXPECTED_TYPES.items():
            if path[0] == PROBLEM_TYPE and problem_type.outline.types.get(path[1:], type_name) != type_name:
                values_by_path[path] = [([problem_type], path[1:])]
        for outline, mappings in file.layouts:
            for path in _find_wrongly_typed_keys(outline):
                values_by_path.setdefault(path, []).append((mappings, path))
        for path, values in values_by_path.items():
            yield from self._check_values(file, path, values)

    def _check_values(self, file: LintedLogic, path: KeyPath, values: list[_Values]) -> Iterator[Diagnostic]:
        type_name, name = _EXPECTED_TYPES[path], format_key_path(path)

        def iter_wrong_values() -> Iterator[LocatedValue]:
            for mappings, own_path in values:
                for located in (mapping.locate_own_value(own_path) for mapping in mappings):
                    # The outline does not give the type of an alias.
                    if located and type(located.value).__name__ != type_name:
                        yield located

        def convert_values(editor: LogicEditor) -> bool:
            if _try_converting_texts(file, path, type_name):
                return True
            for mappings, own_path in values:
                _convert_values(editor, mappings, own_path, type_name)
            return False

        if first := next(iter_wrong_values(), None):
            actual = _TYPE_DESCRIPTIONS.get(type(first.value).__name__, "a collection")
            value_count = format_count(sum(len(mappings) for mappings, _ in values), "value")
            message = f"{name} is {actual}, but must be {_TYPE_DESCRIPTIONS[type_name]} ({value_count})"
            is_fixable = any(_convert_value(located.value, type_name) is not None for located in iter_wrong_values())
            yield Diagnostic((first.start, first.end), message, name, make_fix(convert_values) if is_fixable else None)


@lru_cache(maxsize=4096)
def _find_wrongly_typed_keys(outline: Outline) -> list[KeyPath]:
    return [path for path, type_name in _EXPECTED_TYPES.items() if outline.types.get(path, type_name) != type_name]


class MixedBoolInt(LogicRule):
    """One key is a boolean in some solutions and an integer in others.

    The built library stores the two differently. The fix converts to the type that tensilelite of 2026 expects for the
    key, or else to the more frequent one. If an integer is neither 0 nor 1, it converts the booleans.
    """

    name = "mixed-bool-int"
    severity = "warning"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        if len(layouts := file.layouts) < 2:
            return
        boolean_paths, integer_paths = (
            set().union(*(outline.keys_by_type[type_name] for outline, _ in layouts)) for type_name in ("bool", "int")
        )
        for path in boolean_paths & integer_paths:
            first_mapping = next(mappings[0] for outline, mappings in layouts if outline.types.get(path) == "int")
            name = format_key_path(path)
            message = f"{name} is a number here and a boolean elsewhere"
            yield Diagnostic(get_key_span(first_mapping, path), message, name, self._make_fix(file, path))

    def _make_fix(self, file: LintedLogic, path: KeyPath) -> Fix:
        def convert_values(editor: LogicEditor) -> None:
            booleans, integers = (
                [
                    mapping
                    for outline, mappings in file.layouts
                    if outline.types.get(path) == name
                    for mapping in mappings
                ]
                for name in ("bool", "int")
            )
            expected_type = _EXPECTED_TYPES.get(path) if file.logic.dialect is Dialect.TENSILELITE else None
            prefers_boolean = expected_type == "bool" if expected_type else len(booleans) >= len(integers)
            if prefers_boolean and all(mapping.get_own_value(path) in (0, 1) for mapping in integers):
                _convert_values(editor, integers, path, "bool")
            else:
                _convert_values(editor, booleans, path, "int")

        return make_fix(convert_values)
