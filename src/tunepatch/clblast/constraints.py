"""The constraints on each kernel's parameters, which both `lint` and the edits check."""

import operator
import re
from collections.abc import Callable
from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

from tunepatch.clblast.database import Version

# The names of rules that clblast/rules/rows.py defines.
PARAMETER_CONSTRAINT = "parameter-constraint"
UNTUNED_PARAMETERS = "untuned-parameters"
GEMMK_FAULT = "gemmk-fault"
GEMMK_FIXED_VERSION = (1, 6, 3)

_RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "divides": lambda divisor, number: divisor > 0 and number % divisor == 0,
    "is a power of": lambda number, _: number.bit_count() == 1,
    "=": operator.eq,
    ">=": operator.ge,
    "<=": operator.le,
}


class Constraint(NamedTuple):
    """Such as 'MDIMC*VWM divides MWG'. It holds for rows that have its parameters and meet all of `when`."""

    text: str
    when: str = ""
    rule_name: str = PARAMETER_CONSTRAINT

    def __str__(self) -> str:
        return f"{self.text} when {self.when}" if self.when else self.text


def _make_constraints(
    parameters: str, relation: str, when: str = "", rule_name: str = PARAMETER_CONSTRAINT
) -> list[Constraint]:
    return [Constraint(f"{term} {relation}", when, rule_name) for term in parameters.split()]


def _make_range_constraints(sizes: str = "", flags: str = "", vectors: str = "") -> list[Constraint]:
    # Kernels have vector types for the widths 1, 2, 4, 8 and 16.
    return [
        *_make_constraints(sizes, ">= 1"),
        *_make_constraints(flags, "<= 1"),
        *_make_constraints(vectors, "divides 16"),
    ]


_DIRECT_GEMM_CONSTRAINTS = [
    *_make_range_constraints("KWID MDIMAD MDIMCD NDIMBD NDIMCD WGD", "PADA PADB", "VWMD VWND"),
    *_make_constraints("KWID MDIMCD*VWMD MDIMAD*VWMD NDIMCD*VWND NDIMBD*VWND", "divides WGD"),
    *_make_constraints("MDIMCD*NDIMCD/MDIMAD MDIMCD*NDIMCD/NDIMBD", "divides WGD"),
]
CONSTRAINTS = {
    "copy": _make_range_constraints("COPY_DIMX COPY_DIMY COPY_WPT", vectors="COPY_VW"),
    "gemm_routine": [Constraint("XGEMM_MIN_INDIRECT_SIZE >= 0")],  # 0 forces the indirect kernel
    "invert": [
        Constraint("INTERNAL_BLOCK_SIZE = 16"),
        *_make_range_constraints("TMMWGSX TMMWGSY", "LOCALPAD"),
        *_make_constraints("TMMWGSX TMMWGSY", "= 4", rule_name=UNTUNED_PARAMETERS),
    ],
    "pad": _make_range_constraints("PAD_DIMX PAD_DIMY PAD_WPTX PAD_WPTY"),
    "padtranspose": _make_range_constraints("PADTRA_TILE PADTRA_WPT", "PADTRA_PAD"),
    "transpose": _make_range_constraints("TRA_DIM", "TRA_PAD TRA_SHUFFLE", "TRA_WPT"),
    "trsv_routine": _make_range_constraints("TRSV_BLOCK_SIZE"),
    "xaxpy": _make_range_constraints("WGS WPT", vectors="VW"),
    "xconvgemm": _DIRECT_GEMM_CONSTRAINTS,
    "xdot": _make_constraints("WGS1 WGS2", "is a power of 2"),  # the reduction halves them
    "xgemm": [
        *_make_range_constraints("KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG", "GEMMK SA SB STRM STRN", "VWM VWN"),
        Constraint("KWI divides KWG"),
        *_make_constraints("MDIMC*VWM MDIMA*VWM", "divides MWG"),
        *_make_constraints("NDIMC*VWN NDIMB*VWN", "divides NWG"),
        # These two shape the loads into local memory, which only SA and SB turn on.
        Constraint("MDIMC*NDIMC/MDIMA divides KWG", "GEMMK=0, SA=1"),
        Constraint("MDIMC*NDIMC/NDIMB divides KWG", "GEMMK=0, SB=1"),
        Constraint("MDIMC*NDIMC/MDIMA divides KWG", "GEMMK=0, SA=0", UNTUNED_PARAMETERS),
        Constraint("MDIMC*NDIMC/NDIMB divides KWG", "GEMMK=0, SB=0", UNTUNED_PARAMETERS),
        Constraint("KREG = 1", "GEMMK=0"),
        Constraint("VWN divides KREG", "GEMMK=1"),
        Constraint("MDIMA = MDIMC", "GEMMK=1"),
        Constraint("NDIMB = NDIMC", "GEMMK=1"),
        *_make_constraints("KWG KWI", "= 1", "GEMMK=1", UNTUNED_PARAMETERS),
        *_make_constraints("SA SB STRM STRN", "= 0", "GEMMK=1", UNTUNED_PARAMETERS),
        Constraint("MWG = NWG", "GEMMK=1", GEMMK_FAULT),
    ],
    "xgemm_direct": _DIRECT_GEMM_CONSTRAINTS,
    "xgemv": [*_make_range_constraints("WGS1 WPT1"), Constraint("UNROLL1 divides WGS1")],
    "xgemv_fast": [*_make_range_constraints("WGS2 WPT2", vectors="VW2"), Constraint("VW2 divides WPT2")],
    "xgemv_fast_rot": [
        *_make_range_constraints("WPT3", vectors="VW3"),
        Constraint("VW3 divides WPT3"),
        Constraint("WGS3 >= WPT3"),
    ],
    "xger": _make_range_constraints("WGS1 WGS2 WPT"),
}
_IMPLICIT_VALUES = {"GEMMK": 0, "UNROLL1": 32}
_NAME_PATTERN = re.compile(r"[A-Z]\w*")

_Values = tuple[int, ...]


class _CompiledConstraint(NamedTuple):
    constraint: Constraint
    relation: Callable[[int, int], bool]
    left: Callable[[_Values], int]
    right: Callable[[_Values], int]
    when: list[tuple[Callable[[_Values], int], int]]


def get_default_parameter_names(kernel: str) -> list[str]:
    """Return the parameter names in the current headers of `kernel`."""
    return sorted(
        {name for constraint in CONSTRAINTS.get(kernel, []) for name in _NAME_PATTERN.findall(constraint.text)}
        - {"UNROLL1"}
    )


def _compile_term(text: str, parameters: tuple[str, ...]) -> Callable[[_Values], int]:
    if "/" in text:
        numerator, denominator = (_compile_term(part, parameters) for part in text.split("/"))
        return lambda values: numerator(values) // (denominator(values) or 1)
    if "*" in text:
        factors = operator.itemgetter(*map(parameters.index, text.split("*")))
        return lambda values: prod(factors(values))
    if text in parameters:
        return operator.itemgetter(parameters.index(text))
    constant = int(_IMPLICIT_VALUES.get(text, text))
    return lambda _: constant


@cache
def _compile_constraints(kernel: str, parameters: tuple[str, ...]) -> list[_CompiledConstraint]:
    compiled = []
    for constraint in CONSTRAINTS.get(kernel, []):
        if set(_NAME_PATTERN.findall(str(constraint))) <= {*parameters, *_IMPLICIT_VALUES}:
            left, *relation, right = constraint.text.split()
            when = [
                (_compile_term(name, parameters), int(value))
                for name, value in re.findall(r"(\w+)=(\d)", constraint.when)
            ]
            compiled.append(
                _CompiledConstraint(
                    constraint,
                    _RELATIONS[" ".join(relation)],
                    _compile_term(left, parameters),
                    _compile_term(right, parameters),
                    when,
                )
            )
    return compiled


@lru_cache(maxsize=1 << 14)
def find_violations(
    kernel: str, parameters: tuple[str, ...], values: _Values, version: Version | None
) -> dict[str, str]:
    """Return a message by the name of each rule that `values` violates. GEMMK_FAULT needs a `version`."""
    values += (0,) * (len(parameters) - len(values))
    messages: dict[str, str] = {}
    for constraint, relation, left, right, when in _compile_constraints(kernel, parameters):
        if relation(left(values), right(values)) or any(term(values) != value for term, value in when):
            continue
        if constraint.rule_name == GEMMK_FAULT and (version is None or version >= GEMMK_FIXED_VERSION):
            continue
        operand_names = _NAME_PATTERN.findall(constraint.text)
        operands = ", ".join(f"{name}={_compile_term(name, parameters)(values)}" for name in operand_names)
        requirement = {UNTUNED_PARAMETERS: "its tuner keeps to", GEMMK_FAULT: "CLBlast before 1.6.3 needs"}.get(
            constraint.rule_name, "it needs"
        )
        messages.setdefault(constraint.rule_name, f"{kernel} has {operands}, but {requirement} '{constraint}'")
    return messages
