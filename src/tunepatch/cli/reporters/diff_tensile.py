"""The parts of a comparison's report that concern Tensile logic."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tunepatch.cli.reporters.diff_blocks import (
    Block,
    Cell,
    Code,
    Heading,
    Items,
    Line,
    Paragraph,
    Table,
    truncate_lines,
)
from tunepatch.comparison.descriptions import describe_sections
from tunepatch.comparison.result import FileDiff, FileStatus, sum_counts
from tunepatch.core.formatting import format_count
from tunepatch.tensile.diff import LogicDiff
from tunepatch.tensile.diff_sizes import SizeChange, SizeStatus, SolutionLabel
from tunepatch.yaml_cst.emitter import emit_flow

_MAX_ARCHITECTURES = 24
_MAX_KEY_CHANGES = 10
_MAX_HEADER_CHANGES = 6
_MAX_DESCRIPTION_LENGTH = 160
_TOTAL_COLUMNS = {
    "+Files": "files_added",
    "-Files": "files_removed",
    "~Files": "files_modified",
    "+Sizes": "sizes_added",
    "-Sizes": "sizes_removed",
    "~Sizes": "sizes_reassigned",
    "+Solutions": "solutions_added",
    "-Solutions": "solutions_removed",
    "~Solutions": "solutions_modified",
}


def build_architecture_totals(files: Sequence[FileDiff], is_verbose: bool) -> list[Block]:
    groups = defaultdict(list)
    for file in files:
        groups[file.profile.architecture].append(file)
    names = sorted(groups, key=lambda name: (len(name), name))
    if len(names) > _MAX_ARCHITECTURES and not is_verbose:
        groups["others"] = [file for name in names[_MAX_ARCHITECTURES:] for file in groups[name]]
        names[_MAX_ARCHITECTURES:] = ["others"]
    rows: list[list[Cell]] = [
        [Code(name), *map(sum_counts(groups[name]).__getitem__, _TOTAL_COLUMNS.values())] for name in names
    ]
    heading = Heading(["By architecture (+ added, - removed, ~ modified or reassigned)"])
    return [heading, Table(("Architecture", *_TOTAL_COLUMNS), rows)] if rows else []


def build_key_changes(files: Sequence[FileDiff], is_complete: bool) -> list[Block]:
    solution_counts, paths = Counter[str](), defaultdict(set)
    for file in files:
        for change, solution_indices in file.logic.key_changes if file.logic else ():
            solution_counts[description := change.format_change()] += len(solution_indices)
            paths[description].add(file.path)
    lines: list[Line] = [
        [
            Code(description if is_complete else _truncate_description(description)),
            f": {format_count(count, 'solution')} in {format_count(len(paths[description]), 'file')}",
        ]
        for description, count in solution_counts.most_common()
    ]
    items = Items(truncate_lines(lines, None if is_complete else _MAX_KEY_CHANGES))
    return [Heading(["Modified solutions"]), items] if lines else []


def build_header_changes(files: Sequence[FileDiff]) -> list[Block]:
    counts = Counter(description for file in files if file.logic for description in describe_sections(file.logic))
    lines: list[Line] = [
        [Code(_truncate_description(description)), f": {format_count(count, 'file')}"]
        for description, count in counts.most_common()
    ]
    return [Heading(["Headers and rules"]), Items(truncate_lines(lines, _MAX_HEADER_CHANGES))] if lines else []


def _truncate_description(text: str) -> str:
    return text if len(text) <= _MAX_DESCRIPTION_LENGTH else text[: _MAX_DESCRIPTION_LENGTH - 3] + "..."


def count_report_lines(diff: LogicDiff) -> int:
    return len(diff.header_changes) + len(diff.rule_changes) + bool(diff.modified_solutions) + count_table_rows(diff)


def count_table_rows(diff: LogicDiff) -> int:
    row_count = sum(len(change.old) + len(change.new) for change in diff.size_changes)
    return row_count + sum(map(len, diff.list_unassigned_solutions()))


def build_file_details(diff: LogicDiff, is_verbose: bool) -> list[Block]:
    lines: list[Line] = [[Code(description)] for description in describe_sections(diff)]
    if diff.modified_solutions:
        lines.append([f"{format_count(len(diff.modified_solutions), 'solution')} modified"])
    if is_verbose:
        for change, indices in diff.key_changes:
            lines.append([Code(change.format_change()), f" in solutions {_format_ranges(indices)}"])
        for key, count in diff.metadata_changes.items():
            lines.append([Code(key), f" differs in {format_count(count, 'solution')}, which counts as equivalent"])
        for change, indices in diff.problem_type_copy_changes:
            copies = f" in the copies of {format_count(len(indices), 'solution')}, which counts as equivalent"
            lines.append([Code(change.format_change()), copies])
    blocks: list[Block] = [Items(lines)] if lines else []
    return blocks + build_size_table(diff, is_verbose)


def build_size_table(diff: LogicDiff, is_verbose: bool) -> list[Block]:
    rows = [row for change in diff.size_changes for row in _iter_size_rows(change, diff)]
    removed, added = (diff.removed_solutions, diff.added_solutions) if is_verbose else diff.list_unassigned_solutions()
    for verb, indices, labels in (("removed", removed, diff.old_labels), ("added", added, diff.new_labels)):
        rows += [("", f"solution {verb}", "", *_format_solution(labels[index])) for index in indices]
    return [Table(("Size", "Change", "Speed", "Tile", "Index", "Solution"), rows)] if rows else []


def _format_ranges(indices: Iterable[int]) -> str:
    """Return ascending indices as `0-3, 7`."""
    ranges: list[list[int]] = []
    for index in indices:
        if ranges and ranges[-1][-1] == index - 1:
            ranges[-1][1:] = [index]
        else:
            ranges.append([index])
    return ", ".join("-".join(map(str, bounds)) for bounds in ranges)


def _iter_size_rows(change: SizeChange, diff: LogicDiff) -> Iterator[tuple[str, ...]]:
    old_verb, new_verb = {
        SizeStatus.REASSIGNED: ("reassigned from", "reassigned to"),
        SizeStatus.SPEED_CHANGED: ("old speed", "new speed"),
    }.get(change.status, ("removed", "added"))
    size = emit_flow(change.size)
    for verb, assignments, labels in ((old_verb, change.old, diff.old_labels), (new_verb, change.new, diff.new_labels)):
        for index, speed in assignments:
            speed_text = Code(speed) if isinstance(speed, str) else emit_flow(speed)
            yield Code(size), verb, speed_text, *_format_solution(labels[index])
            size = ""


def _format_solution(solution: SolutionLabel) -> tuple[str, str, str]:
    name = Code(solution.name) if solution.is_valid else "(index out of range)"
    return solution.macro_tile, str(solution.solution_index), name


def build_notes(files: Sequence[FileDiff]) -> list[Block]:
    has_grid_change = any(
        change.status in (SizeStatus.ADDED, SizeStatus.REMOVED)
        for file in files
        if file.logic and file.status is FileStatus.MODIFIED and file.profile.library_type == "GridBased"
        for change in file.logic.size_changes
    )
    note = "In a GridBased table, a new or removed grid value also moves the neighbouring problems to another row."
    return [Paragraph([note])] if has_grid_change else []
