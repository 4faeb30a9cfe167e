"""What the text, Markdown and HTML reports of a comparison say. Without `is_verbose`, their length is bounded."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

from tunepatch.cli.reporters import diff_clblast, diff_tensile
from tunepatch.cli.reporters.diff_blocks import Block, Code, Heading, Items, Line, Paragraph, Table, truncate_lines
from tunepatch.comparison.profiles import Target
from tunepatch.comparison.result import Comparison, FileDiff, FileStatus
from tunepatch.core.formatting import format_count, format_list

MAX_DETAIL_LINES = 70
_MAX_LISTED_FILES = 10
_MAX_MOVED_DIRECTORIES = 4
_MAX_TARGET_LINES = 8
_MAX_TARGET_NAMES = 50


def build_overview(comparison: Comparison, is_verbose: bool) -> list[Block]:
    lines = format_overview(comparison, is_verbose)
    return [Items([*lines, ["The tuning is equivalent."]] if comparison.is_equivalent else lines)]


def format_overview(comparison: Comparison, is_verbose: bool) -> list[Line]:
    """Return the totals, and the hardware that was added and removed."""
    lines = [*_format_totals(comparison.summary)]
    for verb, targets in (("added", comparison.added_targets), ("removed", comparison.removed_targets)):
        target_lines = list(_format_targets(verb, targets, len(targets) if is_verbose else _MAX_TARGET_NAMES))
        lines += truncate_lines(target_lines, None if is_verbose else _MAX_TARGET_LINES)
    if comparison.is_partial and (comparison.added_targets or comparison.removed_targets):
        lines.append(["Hardware is compared only within the selected files."])
    return lines


def _format_totals(summary: Mapping[str, int]) -> Iterator[Line]:
    counts = defaultdict(list)
    for key, count in summary.items():
        noun, _, status = key.partition("_")
        if count:
            counts[noun].append(f"{count:,} {status.replace('speed_changed', 'with another speed')}")
    return ([f"{noun.capitalize()}: {', '.join(texts)}"] for noun, texts in counts.items())


def _format_targets(verb: str, targets: Sequence[Target], max_count: int) -> Iterator[Line]:
    architectures = [target.name for target in targets if target.kind == "architecture"]
    if architectures:
        yield [f"Architectures {verb}: ", Code(format_list(architectures, max_count))]
    groups = defaultdict(list)
    for target in targets:
        # The devices of an architecture come and go with it.
        if target.kind != "architecture" and (target.group not in architectures or verb == "added"):
            groups[target.kind == "variant", target.group].append(target.name)
    for (is_variant, group), names in groups.items():
        names.sort(key=lambda name: (len(name), name) if is_variant else (0, name))
        noun = "Variants" if is_variant else "Devices"
        yield [f"{noun} {verb} for ", Code(group), ": ", Code(format_list(names, max_count))]


def build_details(comparison: Comparison, is_verbose: bool) -> list[Block]:
    """Return each change if `is_verbose` or if they are few, and otherwise totals and the largest changes."""
    files = [file for file in comparison.files if file.status is not FileStatus.EQUIVALENT or file.is_renamed]
    logic_files = [file for file in files if not file.database and file.status is not FileStatus.EQUIVALENT]
    database_files = [file for file in files if file.database]
    listed_files = comparison.files if is_verbose else files
    is_complete = is_verbose or _count_report_lines(files) <= MAX_DETAIL_LINES
    blocks: list[Block] = []
    if not is_complete or len({file.profile.architecture for file in logic_files}) > 1:
        blocks += diff_tensile.build_architecture_totals(logic_files, is_verbose)
    blocks += diff_tensile.build_key_changes(logic_files, is_complete)
    if is_complete:
        for file in listed_files:
            if file.logic and (file.status is not FileStatus.EQUIVALENT or is_verbose):
                blocks += [Heading(_format_file(file)), *diff_tensile.build_file_details(file.logic, is_verbose)]
        if other_files := [file for file in listed_files if _is_listed_by_name(file, is_verbose)]:
            blocks += [Heading(["Files"]), Items([_format_file(file) for file in other_files])]
    else:
        blocks += diff_tensile.build_header_changes(logic_files)
        blocks += _build_largest_changes(logic_files)
        blocks += _build_moved_directories(files)
    blocks += diff_clblast.build_changes(database_files, is_complete)
    blocks += diff_tensile.build_notes(logic_files)
    if not is_complete:
        blocks.append(Paragraph(["--verbose lists every change."]))
    return blocks


def build_size_details(comparison: Comparison, is_verbose: bool) -> list[Block]:
    """Like `build_details`, for only the sizes and solutions that were added, removed or reassigned."""
    tables = [
        (file, file.logic) for file in comparison.files if file.logic and file.status is not FileStatus.EQUIVALENT
    ]
    files = [file for file in comparison.files if not file.database and file.status is not FileStatus.EQUIVALENT]
    line_counts = [diff_tensile.count_table_rows(diff) for _, diff in tables]
    blocks: list[Block] = []
    if is_verbose:
        for file, diff in tables:
            blocks += [Heading(_format_file(file)), *diff_tensile.build_file_details(diff, is_verbose)]
    elif sum(count + 3 for count in line_counts if count) <= MAX_DETAIL_LINES:
        for file, diff in compress(tables, line_counts):
            blocks += [Heading(_format_file(file)), *diff_tensile.build_size_table(diff, is_verbose)]
    else:
        blocks += diff_tensile.build_architecture_totals(files, is_verbose)
    return blocks + diff_tensile.build_notes(files)


def _is_listed_by_name(file: FileDiff, is_verbose: bool) -> bool:
    if file.logic:
        return file.status is FileStatus.EQUIVALENT and not is_verbose
    return file.status is not FileStatus.MODIFIED or file.is_renamed


def _count_report_lines(files: Sequence[FileDiff]) -> int:
    """Stop counting beyond MAX_DETAIL_LINES."""
    line_count = diff_clblast.count_report_lines([file.database for file in files if file.database])
    key_changes = set[str]()
    for file in files:
        if file.logic and file.status is not FileStatus.EQUIVALENT:
            line_count += 3 + diff_tensile.count_report_lines(file.logic)
            key_changes.update(change.format_change() for change, _ in file.logic.key_changes)
        else:
            line_count += _is_listed_by_name(file, is_verbose=False)
        if line_count > MAX_DETAIL_LINES:
            break
    return line_count + len(key_changes)


def _format_file(file: FileDiff) -> Line:
    if file.is_renamed:
        return [Code(file.path), f" ({file.status}, renamed from ", Code(file.old_path), ")"]
    if file.status is FileStatus.MODIFIED:
        return [Code(file.path)]
    if file.logic or file.database:
        return [Code(file.path), f" ({file.status})"]
    counts = f"{format_count(file.profile.size_count, 'size')}, {format_count(file.profile.solution_count, 'solution')}"
    return [Code(file.path), f" ({file.status}: {counts})"]


def _build_largest_changes(files: Sequence[FileDiff]) -> list[Block]:
    rows = []
    for file in files:
        counts = file.change_counts
        size_count, solution_count = (
            sum(count for key, count in counts.items() if key.startswith(prefix)) for prefix in ("sizes", "solutions")
        )
        rows.append((size_count, solution_count, file))
    # Files on only one side mostly follow from the hardware that the overview lists.
    rows.sort(key=lambda row: (row[2].status is not FileStatus.MODIFIED, -row[0] - row[1]))
    largest = rows[:_MAX_LISTED_FILES]
    if not largest:
        return []
    prefix = find_common_directory([file.path for _, _, file in largest])
    heading = ["Largest changes, in ", Code(prefix)] if prefix else ["Largest changes"]
    table_rows = [
        (size_count, solution_count, str(file.status), Code(file.path.removeprefix(prefix)))
        for size_count, solution_count, file in largest
    ]
    return [Heading(heading), Table(("Sizes", "Solutions", "Status", "File"), table_rows)]


def _build_moved_directories(files: Sequence[FileDiff]) -> list[Block]:
    counts = Counter(_find_moved_directory(file.old_path or "", file.path) for file in files if file.is_renamed)
    lines: list[Line] = [
        [Code(old or "."), " -> ", Code(new or "."), f": {format_count(count, 'file')}"]
        for (old, new), count in counts.most_common()
        if old != new
    ]
    return [Heading(["Moved files"]), Items(truncate_lines(lines, _MAX_MOVED_DIRECTORIES))] if lines else []


def _find_moved_directory(old_path: str, new_path: str) -> tuple[str, str]:
    """Return the directories of both paths, without the trailing components that they share."""
    old, new = os.path.dirname(old_path), os.path.dirname(new_path)
    while old and os.path.basename(old) == os.path.basename(new):
        old, new = os.path.dirname(old), os.path.dirname(new)
    return old, new


def find_common_directory(paths: Sequence[str]) -> str:
    """Return it with a final slash, or an empty string."""
    return os.path.join(os.path.commonpath([os.path.dirname(path) for path in paths]), "")
