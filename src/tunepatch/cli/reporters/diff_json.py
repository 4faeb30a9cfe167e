"""A comparison as JSON."""

import math

from tunepatch.cli.reporters import diff_clblast
from tunepatch.comparison.profiles import Target
from tunepatch.comparison.result import Comparison, FileDiff, sum_counts
from tunepatch.tensile.diff import LogicDiff
from tunepatch.tensile.diff_sizes import SolutionLabel
from tunepatch.tensile.diff_values import KeyChange
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT

JsonObject = dict[str, object]


def convert_comparison(comparison: Comparison) -> JsonObject:
    return {
        "summary": comparison.summary,
        "hardware_added": list(map(_convert_target, comparison.added_targets)),
        "hardware_removed": list(map(_convert_target, comparison.removed_targets)),
        "files": list(map(_convert_file, comparison.files)),
    }


def _convert_target(target: Target) -> JsonObject:
    if target.kind == "clblast_device":
        return {"kind": target.kind, "vendor": target.group, "name": target.name}
    return {"kind": target.kind, "architecture": target.group, "name": target.name}


def _convert_file(file: FileDiff) -> JsonObject:
    result: JsonObject = {
        "path": file.path,
        "old_path": file.old_path,
        "new_path": file.new_path,
        "status": file.status,
        "renamed": file.is_renamed,
        "format": "clblast" if file.database else "tensile",
        "summary": sum_counts([file]),
    }
    if file.database:
        return result | diff_clblast.convert_header_diff(file.database)
    result |= {"architecture": file.profile.architecture, "library_type": file.profile.library_type}
    return result | _convert_logic_diff(file.logic or LogicDiff())


def _convert_logic_diff(diff: LogicDiff) -> JsonObject:
    return {
        "header_changes": list(map(_convert_key_change, diff.header_changes)),
        "rule_changes": diff.rule_changes,
        "sizes": [
            {
                "size": change.size,
                "status": change.status,
                "old": [_convert_assignment(diff.old_labels[index], speed) for index, speed in change.old],
                "new": [_convert_assignment(diff.new_labels[index], speed) for index, speed in change.new],
            }
            for change in diff.size_changes
        ],
        "solutions_added": [_convert_solution(diff.new_labels[index]) for index in diff.added_solutions],
        "solutions_removed": [_convert_solution(diff.old_labels[index]) for index in diff.removed_solutions],
        "key_changes": [_convert_key_change(change) | {"positions": indices} for change, indices in diff.key_changes],
    }


def _convert_key_change(change: KeyChange) -> JsonObject:
    values = {"old": change.old, "new": change.new}
    return {"key": change.key} | {side: _convert_value(value) for side, value in values.items() if value is not ABSENT}


def _convert_solution(solution: SolutionLabel) -> JsonObject:
    return {
        "position": solution.solution_index,
        "macro_tile": solution.macro_tile,
        "name": solution.name,
        "valid": solution.is_valid,
    }


def _convert_assignment(solution: SolutionLabel, speed: object) -> JsonObject:
    return _convert_solution(solution) | {"speed": _convert_value(speed)}


def _convert_value(value: object) -> object:
    """JSON has no infinity or NaN, so those become their YAML text."""
    if isinstance(value, list):
        return list(map(_convert_value, value))
    if isinstance(value, dict):
        return {str(key): _convert_value(item) for key, item in value.items()}
    return emit_flow(value) if isinstance(value, float) and not math.isfinite(value) else value
