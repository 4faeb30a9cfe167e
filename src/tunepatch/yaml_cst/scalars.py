"""Plain scalars as PyYAML resolves them.

Neither of ruamel.yaml's modes agrees with it: 1.2 reads `off` as text, and 1.1 reads `N` as false.
"""

import re
from collections.abc import Hashable
from functools import lru_cache


def _list_spellings(*words: str) -> list[str]:
    return [spelling for word in words for spelling in (word, word.capitalize(), word.upper())]


_KEYWORDS: dict[str, object] = {
    **dict.fromkeys(_list_spellings("true", "yes", "on"), True),
    **dict.fromkeys(_list_spellings("false", "no", "off"), False),
    **dict.fromkeys([*_list_spellings("null"), "~", ""], None),
    **{f"{sign}.{word}": float(f"{sign}inf") for word in _list_spellings("inf") for sign in ("", "+", "-")},
    **dict.fromkeys([".nan", ".NaN", ".NAN"], float("nan")),
}
NUMBER_TYPES = int | float  # and bool
_MAX_NUMBER_LENGTH = 400
_NUMBER_CHARACTERS = "+-.:_x0123456789abcdefABCDEF"


@lru_cache(maxsize=4096)
def resolve_scalar(text: str) -> object:
    """Return the value of a plain scalar. A date remains a string."""
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > _MAX_NUMBER_LENGTH:
        return text
    if text.isascii() and text.isdigit() and (text[0] != "0" or text == "0"):
        return int(text)
    if text.strip(_NUMBER_CHARACTERS):  # such as a SolutionUID
        return text
    unsigned = text[1:] if text[0] in "+-" else text
    number = _parse_unsigned_number(unsigned) if unsigned[:1] != "." or unsigned is text else None
    if number is None:
        return text
    return -number if text[0] == "-" else number


def _parse_unsigned_number(text: str) -> float | None:
    digits = text.replace("_", "")
    if re.fullmatch(r"0|[1-9][0-9_]*|0b_*[01][01_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*", text):
        return int(digits, 0)
    if re.fullmatch(r"(?:[0-9][0-9_]*\.|\.[0-9])[0-9_]*(?:[eE][-+][0-9]+)?", text):
        return float(digits)
    if re.fullmatch(r"0[0-7_]+", text):
        return int(digits, 8)
    if re.fullmatch(r"[1-9][0-9_]*(?::[0-5]?[0-9])+|[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*", text):
        total: float = 0
        for part in digits.split(":"):
            total = total * 60 + (float(part) if "." in part else int(part))
        return total
    return None


def hash_number(key: Hashable, value: object) -> int:
    """Return an entry's term in the checksum of its mapping. It is small enough for `sum` to add machine integers."""
    # The hash of a tuple is nearly linear in its items, so sums of those collide.
    return hash(f"{hash(key)} {hash(value)}") >> 16 if isinstance(value, NUMBER_TYPES) else 0


def is_strictly_equal(first: object, second: object) -> bool:
    """Compare values and types, so that 0, 0.0 and False differ."""
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(is_strictly_equal, first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            is_strictly_equal(value, second[name]) for name, value in first.items()
        )
    return type(first) is type(second) and (first == second or first is second)
