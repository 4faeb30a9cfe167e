"""Rules for the size table and the other references to solutions."""

from collections.abc import Collection, Iterator
from itertools import compress, islice
from operator import eq

from tunepatch.core.formatting import format_count
from tunepatch.errors import TunepatchError
from tunepatch.linting.rule import Diagnostic, Fix
from tunepatch.tensile.detection import SIDE_FILE_SUFFIXES
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.size_table import Row, SizeTable
from tunepatch.tensile.rules.base import LintedLogic, LogicRule, make_fix
from tunepatch.yaml_cst.emitter import emit_flow


class MissingTable(LogicRule):
    """The size table is null, although the library type needs one.

    Tensile's loader fails with a TypeError. Restore the rows, or write `[]` if there are none. A file whose rows are in
    a compressed side file is not reported.
    """

    name = "missing-table"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if logic.is_size_table_missing and not any(
            self.tree.is_file(file.path + suffix) for suffix in SIDE_FILE_SUFFIXES
        ):
            span = logic.get_span("ExactLogic") or file.get_section_span("LibraryType")
            yield Diagnostic(span, f"this {logic.library_type:.40} library has no list of sizes")

    def find_dependent_paths(self, changed_paths: Collection[str], paths: list[str]) -> list[str]:
        return [
            path.removesuffix(suffix)
            for path in changed_paths
            for suffix in SIDE_FILE_SUFFIXES
            if path.endswith(suffix)
        ]


class MalformedRow(LogicRule):
    """A row of the size table is not a list of integers, a solution index and a speed.

    Write it as `[[M, N, batch, K], [solution index, speed]]`.
    """

    name = "malformed-row"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        message = "the row is not of the form [[M, N, batch, K], [solution index, speed]]"
        for offset in file.logic.size_table.find_malformed_rows():
            yield _make_row_diagnostic(file.logic, offset, message)


class ShortSize(LogicRule):
    """A size has fewer numbers than the index order uses.

    Tensile's loader fails with an IndexError. Complete the size.
    """

    name = "short-size"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        table = file.logic.size_table
        message = f"the size has fewer than the {table.key_length} numbers that the index order uses"
        for offset in table.find_short_rows():
            yield _make_row_diagnostic(file.logic, offset, message)


def _make_row_diagnostic(logic: LogicFile, offset: int, message: str) -> Diagnostic:
    """The subject is the row's text up to the end of its size."""
    size_text = logic.data[offset : offset + 200].partition(b"]")[0]
    return Diagnostic(
        (offset, offset + len(size_text)), message, size_text.decode(errors="replace").strip("-[ ").replace(" ", "")
    )


class IndexOutOfRange(LogicRule):
    """A row, range rule or decision tree refers to no solution.

    An index is a position in the list of solutions. One that is too large fails the build, and a negative one counts
    from the end. This is usually the result of removing a solution without renumbering.
    """

    name = "index-out-of-range"
    severity = "error"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        solution_count = format_count(file.logic.solution_count, "solution")
        for solution_index, start, end in file.logic.find_invalid_references():
            message = f"refers to solution {emit_flow(solution_index):.40}, but the file has {solution_count}"
            yield Diagnostic((start, end), message)


class DuplicateSize(LogicRule):
    """An Equality or GridBased table has several rows for one size.

    An Equality library tries only the fastest of them, and a GridBased library takes any. The default fix removes a row
    that repeats another's solution. On request, the fix keeps only the fastest row, or the first of equally fast ones.
    """

    name = "duplicate-size"
    severity = "warning"
    fix_mode = "default"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        logic = file.logic
        if logic.library_type not in ("Equality", "GridBased"):
            return
        try:
            groups = _group_repeated_rows(logic.size_table)
        except TunepatchError:
            return  # malformed-row reports it
        for key_text, rows in groups.items():
            yield from self._check_rows(file, key_text.decode(), rows)

    def _check_rows(self, file: LintedLogic, key_text: str, rows: dict[int, Row]) -> Iterator[Diagnostic]:
        logic = file.logic
        identities: set[object] = set()
        for rank, (row_index, row) in enumerate(sorted(rows.items(), key=lambda item: -item[1].numeric_speed)):
            index = row.solution_index
            identity = logic.solutions[index].identity if logic.is_valid_index(index) else index
            if rank:
                is_same = identity in identities
                description = "the same solution" if is_same else "a different solution"
                message = f"the size [{key_text}] has another row, with {description}"
                fix = file.guard_reference_fix(_make_row_removal_fix(row_index, requires_selection=not is_same))
                yield Diagnostic(logic.size_table.row_spans[row_index], message, key_text.replace(" ", ""), fix)
            identities.add(identity)


def _group_repeated_rows(table: SizeTable) -> dict[bytes, dict[int, Row]]:
    """Return the rows, by row index, of each size key that has several. Hashes take less memory than the keys."""
    hashes = sorted(map(hash, table.iter_key_texts()))
    repeated_hashes = set(compress(hashes, map(eq, hashes, islice(hashes, 1, None))))
    del hashes
    if not repeated_hashes:
        return {}
    groups = table.group_rows({text for text in table.iter_key_texts() if hash(text) in repeated_hashes})
    return {key_text: rows for key_text, rows in groups.items() if len(rows) > 1}


def _make_row_removal_fix(row_index: int, requires_selection: bool) -> Fix:
    return make_fix(lambda editor: editor.remove_rows([row_index]), requires_selection)
