"""A whole logic file: a header, a list of solutions, and references to the solutions by index."""

from collections.abc import Callable, Hashable, Iterator
from enum import Enum
from functools import cached_property

from tunepatch.core.splice import Span
from tunepatch.core.text import find_line_start, get_line_number
from tunepatch.errors import TunepatchError
from tunepatch.tensile.model import references
from tunepatch.tensile.model.header import HEADER_FIELDS, LIST_SECTIONS, PROBLEM_TYPE, LogicHeader
from tunepatch.tensile.model.size_table import Reference, SizeTable
from tunepatch.tensile.model.solution import DefaultSolution, KeyMapping, LocatedValue, Solution, locate_node
from tunepatch.yaml_cst.nodes import (
    ABSENT,
    Document,
    KeyPath,
    Mapping,
    Sequence,
    find_value,
    get_items,
    get_python_value,
)
from tunepatch.yaml_cst.outline import find_duplicate_keys
from tunepatch.yaml_cst.parser import parse_document

MLP_CLASSIFICATION = "MLPClassification"
# These library types use every solution and have no rows.
SOLUTION_SET_TYPES = ("FreeSize", "Prediction", MLP_CLASSIFICATION)
_REQUIRED_LIST_SECTIONS = LIST_SECTIONS[:9]
_REQUIRED_DICT_SECTIONS = LIST_SECTIONS[:6]


class Dialect(Enum):
    CLASSIC = "classic"  # rocBLAS
    TENSILELITE = "tensilelite"  # hipBLASLt and hipSPARSELt


class IncompleteLogicError(TunepatchError):
    """A logic file lacks a section that Tensile needs."""


def parse_logic_file(data: bytes) -> "LogicFile":
    """Parse `data`, which has passed `require_utf8`, as `is_logic_file` ensures."""
    return LogicFile(parse_document(data))


class LogicFile(LogicHeader):
    """Solutions, rows and references are built on first use."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._validate_structure()

    def _validate_structure(self) -> None:
        end = len(self.data) - 1
        if len(self.document.roots) > 1:
            raise self._make_error("has a second YAML document", self.document.roots[1].start)
        required_sections = _REQUIRED_LIST_SECTIONS if self.is_list_form else _REQUIRED_DICT_SECTIONS
        if missing := [name for name in required_sections if name not in self.sections]:
            cause = "is it truncated, or is an earlier item missing" if self.is_list_form else "is it truncated"
            raise self._make_error(f"lacks {', '.join(missing)} ({cause}?)", end)
        if not self.is_list_form and self.sections.keys().isdisjoint(("Library", "ExactLogic", "LibraryType")):
            raise self._make_error("lacks its size table (is it truncated?)", end)
        for name, node_type, description in ((PROBLEM_TYPE, Mapping, "a mapping"), ("Solutions", Sequence, "a list")):
            if not isinstance(self.sections[name].resolve_alias(), node_type):
                raise self._make_error(f"has no {name} here, which is {description}", self.sections[name].start)
        for node in get_items(self.sections["Solutions"]):
            if not isinstance(node.resolve_alias(), Mapping):
                raise self._make_error("has a solution that is not a mapping", node.start)

    def _make_error(self, problem: str, offset: int) -> IncompleteLogicError:
        line = get_line_number(self.data, max(offset, 0))
        return IncompleteLogicError(f"the logic file {problem}", line=line, hint="restore or correct it")

    @cached_property
    def dialect(self) -> Dialect:
        if self.is_list_form:
            # Classic Tensile has its distance one item later. So had tensilelite in 2023, with GridBased its own.
            type_node, items = self.sections.get("LibraryType"), get_items(self.root)
            is_tensilelite = type_node in items[len(LIST_SECTIONS) :][:1] or self.library_type == "GridBased"
        else:
            is_tensilelite = self.library_type in SOLUTION_SET_TYPES or "ExactLogic" in self.sections
        return Dialect.TENSILELITE if is_tensilelite else Dialect.CLASSIC

    @cached_property
    def library_type(self) -> str:
        """Such as Equality, GridBased, Range or DecisionTree. Classic Tensile's default is Euclidean."""
        value = self.get_value("LibraryType")
        if value == "Matching":
            value = get_python_value(find_value(self.sections.get("Library"), "distance"))
        return value if isinstance(value, str) else "Euclidean"

    @property
    def perf_metric(self) -> str:
        value = self.get_value("PerfMetric")
        return value if isinstance(value, str) else "DeviceEfficiency"

    @cached_property
    def library_options(self) -> dict[str, object]:
        """The enabled top-level settings that have no section of their own here, such as Fp16AltImpl."""
        if not self.is_list_form:
            names = self.sections.keys() - {*LIST_SECTIONS, *HEADER_FIELDS, "DefaultSolution", "Library", "IsAPU"}
            return {name: value for name in sorted(names) if (value := self.get_value(name))}
        named_nodes = self.sections.get("LibraryType"), self.sections.get("DefaultSolution")
        values = (item.to_python() for item in get_items(self.root)[len(LIST_SECTIONS) :] if item not in named_nodes)
        return {"Fp16AltImpl" if value is True else str(value): True for value in values if value}

    @cached_property
    def problem_type(self) -> KeyMapping:
        return KeyMapping(self.document, self.sections[PROBLEM_TYPE])

    @cached_property
    def defaults(self) -> DefaultSolution | None:
        node = self.sections.get("DefaultSolution")
        return DefaultSolution(self.document, node) if node and isinstance(node.resolve_alias(), Mapping) else None

    @property
    def solution_count(self) -> int:
        return len(get_items(self.sections["Solutions"]))

    @cached_property
    def solutions(self) -> list[Solution]:
        document, defaults, problem_type = self.document, self.defaults, self.problem_type
        nodes = get_items(self.sections["Solutions"])
        return [Solution(document, node, index, defaults, problem_type) for index, node in enumerate(nodes)]

    def locate_file_value(self, path: KeyPath) -> LocatedValue | None:
        """Return the value at `path` in the header, the file's ProblemType or DefaultSolution."""
        name = str(path[0])
        if name in HEADER_FIELDS and len(path) == 1:
            span = self.get_span(name)
            return LocatedValue(self.get_value(name), *span) if span else None
        if name in HEADER_FIELDS or name == PROBLEM_TYPE:
            return locate_node(find_value(self.sections[name], *path[1:]) if path[1:] else self.sections[name])
        return self.defaults.locate_own_value(path) if self.defaults else None

    @cached_property
    def alias_spans(self) -> list[Span]:
        return sorted((alias.start, alias.end) for alias in self.document.aliases)

    @property
    def foreign_tag_offsets(self) -> tuple[int, ...]:
        """The offset of each tag that a safe loader rejects, such as !!python/tuple."""
        return tuple(self.document.foreign_tags)

    def find_duplicate_sections(self) -> list[Hashable]:
        return find_duplicate_keys(self.root) if isinstance(self.root, Mapping) else []

    @cached_property
    def index_order(self) -> object:
        """The value of IndexOrder, or ABSENT."""
        return get_python_value(
            self.sections.get("IndexOrder") or find_value(self.sections.get("Library"), "indexOrder")
        )

    @cached_property
    def size_table(self) -> SizeTable:
        """Empty for the library types that have no rows."""
        node = self.sections.get("ExactLogic") or find_value(self.sections.get("Library"), "table")
        indices = self.index_order if isinstance(self.index_order, list) else []
        key_length = max((index + 1 for index in indices if type(index) is int), default=0)
        is_span = self.library_type == MLP_CLASSIFICATION  # its table is [first solution index, solution count]
        return SizeTable(self.data, None if is_span else references.get_sequence(node), key_length)

    @property
    def uses_all_solutions(self) -> bool:
        return self.library_type in SOLUTION_SET_TYPES

    @property
    def is_size_table_missing(self) -> bool:
        """Whether the library type needs rows and the table is null, as it is when a side file holds the rows."""
        return self.size_table.node is None and not self.uses_all_solutions and self.library_type != "DecisionTree"

    @cached_property
    def rule_references(self) -> list[Reference]:
        """The references outside the size table."""
        return references.list_references(self.sections)

    def iter_rule_sections(self) -> Iterator[tuple[str, object]]:
        """Yield the name and value of each section, other than the size table, that takes part in selection."""
        for name in references.REFERENCE_SECTIONS[1:]:
            node = self.sections.get(name)
            if isinstance(node, Mapping) and self.size_table.node and name == "Library":
                continue
            if (value := get_python_value(node)) not in (ABSENT, None, []):
                yield name, value

    def get_rule_texts(self) -> dict[str, bytes]:
        """Return the text of each section that can have rules, from the start of its line."""
        nodes = {name: node for name in references.REFERENCE_SECTIONS[1:] if (node := self.sections.get(name))}
        return {name: self.data[find_line_start(self.data, node.start) : node.end] for name, node in nodes.items()}

    def resolve_rules(self, resolve_index: Callable[[int], object]) -> dict[str, object]:
        """Return those sections with each valid solution index replaced by `resolve_index` of it."""
        replacements = {
            start: resolve_index(index)
            for index, start, _ in self.rule_references
            if isinstance(index, int) and self.is_valid_index(index)
        }
        return {
            name: references.replace_references(self.sections[name], replacements) if replacements else value
            for name, value in self.iter_rule_sections()
        }

    def list_referenced_indices(self) -> list[object]:
        """Return the solution index of every reference, which can be invalid."""
        return self.size_table.solution_indices + [index for index, _, _ in self.rule_references]

    def is_valid_index(self, solution_index: object) -> bool:
        return type(solution_index) is int and 0 <= solution_index < self.solution_count

    def find_invalid_references(self) -> list[Reference]:
        indices = self.list_referenced_indices()
        if set(map(type, indices)) <= {int} and all(map(self.is_valid_index, set(indices))):
            return []
        all_references = (*self.size_table.iter_references(), *self.rule_references)
        return [reference for reference in all_references if not self.is_valid_index(reference[0])]

    def find_unreferenced_solutions(self) -> list[int]:
        """Return their indices. Where the references are not in the file, no solution is known to be unreferenced."""
        if self.uses_all_solutions or self.is_size_table_missing:
            return []
        referenced = {index for index in self.list_referenced_indices() if type(index) is int}
        return [index for index in range(self.solution_count) if index not in referenced]
