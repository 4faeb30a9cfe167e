"""Differences in the parts of a logic file other than its solutions and size table."""

from collections.abc import Callable, Hashable

from tunepatch.tensile.diff_sizes import SolutionKeys
from tunepatch.tensile.diff_values import KeyChange, diff_mappings
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import MLP_CLASSIFICATION, LogicFile
from tunepatch.yaml_cst.nodes import ABSENT


def diff_headers(old: LogicFile, new: LogicFile) -> list[KeyChange]:
    return list(diff_mappings(_read_header_values(old), _read_header_values(new)))


def _read_header_values(logic: LogicFile) -> dict[Hashable, object]:
    """Return the same mapping for every form of a file. A null field counts as absent."""
    values: dict[Hashable, object] = {name: logic.get_value(name) for name in HEADER_FIELDS}
    values.update((key, value) for key, value in logic.hardware.items() if key != "Architecture")
    values["ArchitectureIsQuoted"] = logic.has_quoted_hardware
    for name, effective_value in (("PerfMetric", logic.perf_metric), ("LibraryType", logic.library_type)):
        if isinstance(values[name], str | None) or values[name] is ABSENT:  # a value of another type is kept
            values[name] = effective_value
    values["IndexOrder"] = logic.index_order
    values["SizeTableIsNull"] = logic.is_size_table_missing
    values[PROBLEM_TYPE] = logic.problem_type.own_values
    values.update(logic.library_options)
    return {key: value for key, value in values.items() if value is not None and value is not ABSENT}


def diff_rules(keys: SolutionKeys) -> list[str]:
    """Return the names of the range rules, decision trees, tile selections and network parts that differ."""
    if keys.is_same_list and _has_equal_rule_texts(keys.old, keys.new):
        return []
    old_rules, new_rules = _read_rules(keys.old, keys.get_old_key), _read_rules(keys.new, keys.get_new_key)
    return [change.key for change in diff_mappings(old_rules, new_rules)]


def _has_equal_rule_texts(old: LogicFile, new: LogicFile) -> bool:
    """An alias can have a different value in each file."""
    texts = old.get_rule_texts()
    is_equal = old.library_type == new.library_type and texts == new.get_rule_texts()
    return is_equal and not any(b"*" in text for text in texts.values())


def _read_rules(logic: LogicFile, get_key: Callable[[int], Hashable]) -> dict[Hashable, object]:
    rules: dict[Hashable, object] = dict(logic.resolve_rules(get_key).items())
    if logic.library_type == MLP_CLASSIFICATION:  # the network's outputs are solution indices
        rules["solution order"] = list(map(get_key, range(logic.solution_count)))
    return rules
