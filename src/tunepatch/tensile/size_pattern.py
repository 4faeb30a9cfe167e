"""Patterns for sizes, such as `4096,>=8192,1,*`."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from tunepatch.editing.parameter_types import ParameterType
from tunepatch.errors import TunepatchError
from tunepatch.tensile.model.size_table import SizeKey

_OPERATORS: dict[str, Callable[[int, int], bool]] = {
    "": operator.eq,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_MEMBER_PATTERN = re.compile(r"\*|([<>]=?|)(-?[0-9]{1,18})")
_KEY_LENGTHS = (3, 4, 8)  # unbatched, batched, and the bounds of a Range row


class SizePattern(NamedTuple):
    text: str
    length: int
    conditions: tuple[tuple[int, str, int], ...]  # the index in the size, an operator and its operand

    def matches_size(self, size_key: SizeKey) -> bool:
        return len(size_key) == self.length and all(
            _OPERATORS[symbol](size_key[index], operand) for index, symbol, operand in self.conditions
        )

    @property
    def exact_size(self) -> SizeKey | None:
        numbers = tuple(operand for _, symbol, operand in self.conditions if not symbol)
        return numbers if len(numbers) == self.length else None


def parse_size_pattern(text: str) -> SizePattern:
    """Members are separated by commas or by `x`. Brackets and spaces, as in a row of a logic file, are ignored."""
    members = re.split(r"[,xX\N{MULTIPLICATION SIGN}]", re.sub(r"\s", "", text).removeprefix("[").removesuffix("]"))
    matches = [match for member in members if (match := _MEMBER_PATTERN.fullmatch(member))]
    if len(matches) != len(members) or len(members) not in _KEY_LENGTHS:
        raise TunepatchError(f"'{text:.80}' is not a size", hint="write M,N,batch,K, as in 4096,4096,1,1024")
    conditions = tuple((index, match[1], int(match[2])) for index, match in enumerate(matches) if match[2])
    return SizePattern(",".join(members), len(members), conditions)


def is_size_word(word: str) -> bool:
    return "," in word or re.fullmatch(r"[0-9xX*<>=]+", word) is not None


def _convert_sizes(value: object) -> tuple[str, ...]:
    """Accept a list of sizes or a single size, where each size is a list of members or a string."""
    sizes = value if isinstance(value, list | tuple) else [value]
    if len(sizes) > 1 and all(_MEMBER_PATTERN.fullmatch(re.sub(r"\s", "", str(member))) for member in sizes):
        sizes = [sizes]
    if not sizes:
        raise ValueError
    texts = (",".join(map(str, size)) if isinstance(size, list | tuple) else str(size) for size in sizes)
    return tuple(parse_size_pattern(text).text for text in texts)


_MEMBER_SCHEMA: dict[str, object] = {"type": ["integer", "string"]}
_SIZE_SCHEMA = {"anyOf": [_MEMBER_SCHEMA, {"type": "array", "items": _MEMBER_SCHEMA}]}
SIZES = ParameterType(
    "many",
    "a list of sizes [M, N, batch, K]",
    _convert_sizes,
    {"anyOf": [{"type": "string"}, {"type": "array", "items": _SIZE_SCHEMA}]},
)
