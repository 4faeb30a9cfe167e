"""The types of edit parameters, with the conversion of values from recipes, the command line and the library."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from tunepatch.errors import TunepatchError


class ParameterType(NamedTuple):
    shape: Literal["flag", "one", "many", "pairs"]
    expected: str
    convert: Callable[[object], object]
    schema: dict[str, object]
    # Scalars keep their source text, so that a device called 7750 or the text `1.10` never becomes a number.
    textual: bool = True


def _convert_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError
    return value


def _convert_integer(value: object) -> int:
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", str(value)):
        raise ValueError
    return int(str(value))


def _convert_count(value: object) -> int:
    if (number := _convert_integer(value)) < 0:
        raise ValueError
    return number


def _convert_text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike) or "\0" in str(value):
        raise ValueError
    return str(value)


def _convert_name(value: object) -> str:
    if not (name := _convert_text(value).strip()):
        raise ValueError
    return name


def _convert_names(value: object) -> tuple[str, ...]:
    return tuple(map(_convert_name, value if isinstance(value, list | tuple) else [value]))


def _convert_pairs(value: object) -> dict[str, object]:
    if not isinstance(value, Mapping):
        raise ValueError
    return {_convert_name(name): item for name, item in value.items()}


def _convert_counts(value: object) -> dict[str, int]:
    return {name: _convert_count(item) for name, item in _convert_pairs(value).items()}


_SCALAR_SCHEMA: dict[str, object] = {"type": ["string", "number", "boolean"]}
_COUNT_SCHEMA: dict[str, object] = {"type": "integer", "minimum": 0}
_SCALARS_SCHEMA: dict[str, object] = {"anyOf": [_SCALAR_SCHEMA, {"type": "array", "items": _SCALAR_SCHEMA}]}

FLAG = ParameterType("flag", "true or false", _convert_flag, {"type": "boolean"}, textual=False)
INTEGER = ParameterType("one", "a whole number", _convert_integer, {"type": "integer"})
COUNT = ParameterType("one", "a whole number from 0", _convert_count, _COUNT_SCHEMA)
TEXT = ParameterType("one", "text", _convert_text, _SCALAR_SCHEMA)
NAME = ParameterType("one", "a name", _convert_name, _SCALAR_SCHEMA)
NAMES = ParameterType("many", "a name or a list of names", _convert_names, _SCALARS_SCHEMA)
PATHS = ParameterType("many", "a path or a list of paths", _convert_names, _SCALARS_SCHEMA)
# Files outside the source tree: relative to the recipe, or to the working directory.
INPUTS = ParameterType("many", "a file or directory, or a list of them", _convert_names, _SCALARS_SCHEMA)
VALUES = ParameterType("pairs", "a mapping of keys to values", _convert_pairs, {"type": "object"}, textual=False)
COUNTS = ParameterType(
    "pairs",
    "a mapping of names to whole numbers from 0",
    _convert_counts,
    {"type": "object", "additionalProperties": _COUNT_SCHEMA},
)


def convert_name_lists(**arguments: object) -> list[tuple[str, ...]]:
    """Return each argument as a tuple of names. A single value is accepted for a list."""
    for name, value in arguments.items():
        convert_value(NAMES, name, value)
    return list(map(_convert_names, arguments.values()))


def resolve_input_paths(directory: str, inputs: object) -> tuple[str, ...]:
    """Return `inputs`, which are relative to `directory`, as paths from the working directory."""
    return tuple(os.path.join(directory, path) for path in convert_name_lists(files=inputs)[0])


def convert_value(parameter_type: ParameterType, name: str, value: object) -> object:
    try:
        return parameter_type.convert(value)
    except ValueError:
        raise TunepatchError(f"'{name}' takes {parameter_type.expected}, not {value!r:.80}") from None


def make_choice_type(choices: tuple[str, ...]) -> ParameterType:
    def convert_choice(value: object) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError
        return choice

    return ParameterType("one", f"{', '.join(choices[:-1])} or {choices[-1]}", convert_choice, {"enum": list(choices)})
