"""Choosing the target of an incoming file: the same hardware, ProblemType, library type and PerfMetric."""

import os
from collections.abc import Hashable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from tunepatch.core.formatting import format_list
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT

_MAX_LISTED_CANDIDATES = 3
_DATA_TYPE_KEYS = ("DestDataType", "DataTypeA", "DataTypeB")  # these default to DataType


class LibrarySignature(NamedTuple):
    """What decides which library of the build a file belongs to."""

    fields: dict[str, object]
    problem_type: Mapping[Hashable, object]


def get_signature(logic: LogicFile) -> LibrarySignature:
    fields = logic.hardware | {"LibraryType": logic.library_type, "PerfMetric": logic.perf_metric}
    if isinstance(logic.index_order, list) and not logic.uses_all_solutions:
        fields["IndexOrder"] = logic.index_order
    return LibrarySignature(fields | logic.library_options, logic.problem_type.own_values)


def iter_mismatches(incoming: LibrarySignature, target: LibrarySignature) -> Iterator[str]:
    """Describe each field that prevents a merge.

    Releases of Tensile add keys to ProblemType, so a key that one side lacks counts only if it is enabled in the other.
    """
    for name in incoming.fields | target.fields:
        if (values := (incoming.fields.get(name, ABSENT), target.fields.get(name, ABSENT)))[0] != values[1]:
            yield _format_mismatch(name, *values)
    data_type = target.problem_type.get("DataType")
    for key in {**incoming.problem_type, **target.problem_type}:
        values = incoming.problem_type.get(key, ABSENT), target.problem_type.get(key, ABSENT)
        is_default = not any(map(_is_enabled, values)) or (key in _DATA_TYPE_KEYS and data_type in values)
        if values[0] != values[1] and (ABSENT not in values or not is_default):
            yield _format_mismatch(f"{PROBLEM_TYPE}.{key}", *values)


def is_compatible(incoming: LibrarySignature, target: LibrarySignature) -> bool:
    return next(iter_mismatches(incoming, target), None) is None


def list_one_sided_keys(incoming: LibrarySignature, target: LibrarySignature) -> list[str]:
    return sorted(map(str, incoming.problem_type.keys() ^ target.problem_type.keys()))


def _is_enabled(value: object) -> bool:
    return value is not ABSENT and bool(value) and value != "none"


def _format_mismatch(name: str, incoming_value: object, target_value: object) -> str:
    incoming, target = (
        "absent" if value is ABSENT else f"{emit_flow(value):.40}" for value in (incoming_value, target_value)
    )
    return f"{name} is {target} there, not {incoming}"


def choose_target(incoming_path: str, candidates: list[str], break_ties: bool = True) -> str:
    """Break a tie among compatible `candidates` by the file name, and then by the directory names."""
    ranks = {path: _rank_path(incoming_path, path) if break_ties else () for path in candidates}
    best_rank = max(ranks.values())
    if len(best_paths := [path for path, rank in ranks.items() if rank == best_rank]) > 1:
        message = f"matches several files equally: {format_list(best_paths, 5)}"
        raise TunepatchError(message, incoming_path, hint="select one with paths or exclude")
    return best_paths[0]


def _rank_path(incoming_path: str, target_path: str) -> tuple[bool, int, int]:
    *incoming_directories, incoming_name = os.path.normpath(incoming_path).split("/")
    *target_directories, target_name = target_path.split("/")
    pairs = zip(reversed(incoming_directories), reversed(target_directories), strict=False)
    common_suffix = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
    return incoming_name == target_name, len(common_suffix), len({*incoming_directories} & {*target_directories})


def make_no_target_error(
    incoming_path: str, incoming: LibrarySignature, targets: Mapping[str, LibrarySignature]
) -> NoMatchError:
    mismatches = {path: list(iter_mismatches(incoming, target)) for path, target in targets.items()}
    name = os.path.basename(incoming_path)
    nearest = sorted(mismatches, key=lambda path: (len(mismatches[path]), os.path.basename(path) != name))
    descriptions = (f"{path} ({format_list(mismatches[path], 3)})" for path in nearest[:_MAX_LISTED_CANDIDATES])
    message = "no selected logic file has its hardware, ProblemType, library type and PerfMetric"
    if nearest:
        message += f"; nearest: {', '.join(descriptions)}"
    return NoMatchError(message, incoming_path, hint="check the paths, or name a directory for it with new-files")
