"""What the rules for logic files share."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from tunepatch.core.search import find_all
from tunepatch.core.splice import Span, Splice
from tunepatch.linting.rule import Diagnostic, FileRule, Fix
from tunepatch.tensile.ambiguous_references import has_ambiguous_reference
from tunepatch.tensile.detection import read_header
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.header import PROBLEM_TYPE, LogicHeader
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.solution import SOLUTION_INDEX, SOLUTION_UID, KeyMapping
from tunepatch.tensile.solution_identifiers import format_solution_subject
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.outline import Outline

Layout = tuple[Outline, list[KeyMapping]]  # mappings that have the same keys, with values of the same types
# The fix of an occurrence that the fix of an earlier one also corrects.
COVERED_FIX = Fix(lambda _: None)


class LintedLogic:
    """A logic file, which `parse` reads on first use, and the results that several rules need."""

    def __init__(self, path: str, data: bytes, parse: Callable[[bytes], LogicFile]) -> None:
        self.path, self.data, self._parse = path, data, parse
        self.notes: list[str] = []
        self.scalar_splices: list[Splice] = []  # fixes of plain scalars, which are too many for LogicEditor

    @cached_property
    def logic(self) -> LogicFile:
        return self._parse(self.data)

    @cached_property
    def header(self) -> LogicHeader:
        """The sections up to DeviceNames, without parsing the whole file if that has not been done."""
        header = None if "logic" in vars(self) else read_header(self.data)
        return header if header and header.has_section("DeviceNames") else self.logic

    @cached_property
    def layouts(self) -> list[Layout]:
        """DefaultSolution and the solutions by layout, in the order of each layout's first mapping."""
        layouts: dict[int, Layout] = {}
        for mapping in filter(None, [self.logic.defaults, *self.logic.solutions]):
            outline = mapping.outline
            layouts.setdefault(id(outline), (outline, []))[1].append(mapping)
        return list(layouts.values())

    def has_key(self, path: KeyPath) -> bool:
        """Return whether DefaultSolution or any solution has a key at `path`."""
        return any(path in outline.types for outline, _ in self.layouts)

    def iter_own_values(self, path: KeyPath) -> Iterator[tuple[KeyMapping, object]]:
        """Yield DefaultSolution and each solution that has a key at `path`, with the value."""
        for mapping in filter(None, [self.logic.defaults, *self.logic.solutions]) if self.has_key(path) else ():
            if (value := mapping.get_own_value(path)) is not ABSENT:
                yield mapping, value

    def scan_value_spans(self, path: KeyPath) -> list[Span] | None:
        """Return the rest of the line after each key at `path`, which is a tenth of the cost of locating the values.

        Return None unless the key's name occurs exactly once for each mapping that has `path`, and no comment can
        hide or follow it. A path in ProblemType also covers the header's.
        """
        mapping_count = sum(len(mappings) for outline, mappings in self.layouts if path in outline.types)
        if path[0] == PROBLEM_TYPE and path[1:] in self.logic.problem_type.outline.types:
            mapping_count += 1
        if not mapping_count:
            return []
        data, needle = self.data, f" {path[-1]}: ".encode()
        if self.has_comment or len(offsets := find_all(data, needle)) != mapping_count:
            return None
        find, needle_size, newline = data.find, len(needle), b"\r" if self._has_carriage_return else b"\n"
        spans = [(offset + needle_size, find(newline, offset)) for offset in offsets]
        return spans if spans[-1][1] >= 0 else None

    def scan_value_texts(self, key: str) -> list[bytes] | None:
        """Return the text of each span of `scan_value_spans`. A caller must expect any text, such as an alias."""
        data, spans = self.data, self.scan_value_spans((key,))
        return None if spans is None else [data[start:end] for start, end in spans]

    @cached_property
    def has_sequential_indices(self) -> bool:
        """Whether the text shows that each SolutionIndex is the solution's position."""
        texts = self.scan_value_texts(SOLUTION_INDEX)
        return texts is not None and texts == [b"%d" % index for index in range(len(texts))]

    @cached_property
    def solution_uids(self) -> list[tuple[str, Span, KeyMapping]]:
        """Each SolutionUID that is not null, with its span and its mapping."""
        path = (SOLUTION_UID,)
        if not self.has_key(path):
            return []
        solutions, spans = self.logic.solutions, self.scan_value_spans(path)
        if spans and all(
            outline.types.get(path) == "str" for outline, mappings in self.layouts if mappings != [self.logic.defaults]
        ):
            texts = [self.data[start:end] for start, end in spans]
            if len(texts) == len(solutions) and all(map(bytes.isalnum, texts)):
                return list(zip(map(bytes.decode, texts), spans, solutions, strict=True))
        values = self.iter_own_values(path)
        return [(str(uid), get_key_span(mapping, path), mapping) for mapping, uid in values if uid is not None]

    @cached_property
    def has_ambiguous_reference(self) -> bool:
        """Whether a reference may be intended for an unreferenced solution that repeats a SolutionIndex."""
        if self.has_sequential_indices or not (indices := self.logic.find_unreferenced_solutions()):
            return False
        return has_ambiguous_reference(self.logic, indices)

    def guard_reference_fix(self, fix: Fix) -> Fix | None:
        """Return `fix`, which removes or renumbers solutions or rows, unless a reference is ambiguous."""
        if not self.has_ambiguous_reference:
            return fix
        self.notes.append(
            f"{self.path}: no fix removes or renumbers its solutions or rows, since an unreferenced solution repeats a "
            "SolutionIndex that a row uses, as after a textual merge; correct the row, or use drop-solutions --where"
        )
        return None

    @cached_property
    def has_comment(self) -> bool:
        return b"#" in self.data

    @cached_property
    def _has_carriage_return(self) -> bool:
        return b"\r" in self.data

    def get_section_span(self, name: str) -> Span:
        return self.logic.get_span(name) or (0, 0)


class LogicRule(FileRule[LintedLogic]):
    is_grouped = True


def get_key_span(mapping: KeyMapping, path: KeyPath) -> Span:
    """Return the span of the value at `path`, or of `mapping` if it has none."""
    located = mapping.locate_own_value(path) or mapping
    return located.start, located.end


def make_solution_diagnostic(
    solution: KeyMapping, span: Span | None, message: str, fix: Fix | None = None
) -> Diagnostic:
    """A `span` of None stands for the whole solution."""
    return Diagnostic(span or (solution.start, solution.end), message, partial(format_solution_subject, solution), fix)


def make_fix(change: Callable[[LogicEditor], object], requires_selection: bool = False) -> Fix:
    return Fix(change, requires_selection)


def make_set_key_fix(mapping: KeyMapping, path: KeyPath, value: object) -> Fix:
    return make_fix(lambda editor: editor.set_key(mapping, path, value))


def make_removal_fix(file: LintedLogic, solution_index: int, replacement_index: int | None = None) -> Fix | None:
    return file.guard_reference_fix(
        make_fix(lambda editor: editor.remove_solutions([solution_index], replacement_index))
    )
