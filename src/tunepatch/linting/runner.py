"""A run of `check` or `lint`: the scan of the selected files, less what a baseline or a revision already had."""

import os
from collections import Counter
from collections.abc import Sequence, Set

from tunepatch.core.file_selection import get_exclude_notes, select_files
from tunepatch.core.formatting import format_count
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import NoMatchError, TunepatchError
from tunepatch.linting.checker import LINT_SUFFIXES, UnreadableFileError, get_checker_class, normalize_rule_names
from tunepatch.linting.report import BaselineEntry, Report
from tunepatch.linting.scan import Scan
from tunepatch.linting.scope import (
    Changes,
    FileGroup,
    find_changes,
    find_old_paths,
    list_deleted_paths,
    make_file_group,
)
from tunepatch.linting.settings import Settings

_NO_SETTINGS = Settings()


def lint_tree(tree: SourceTree, settings: Settings = _NO_SETTINGS, clean_paths: Set[str] = frozenset()) -> Report:
    """`clean_paths` are known to have no finding, and count as checked without being read."""
    settings = normalize_rule_names(settings)
    changes = find_changes(tree, settings)
    groups = select_lint_files(tree, settings, changes)
    return run_rules(tree, settings, groups, changes, make_no_lint_files_error(tree, settings), clean_paths)


def select_lint_files(tree: SourceTree, settings: Settings, changes: Changes | None) -> list[FileGroup]:
    all_suffixes = tuple(suffix for suffixes in LINT_SUFFIXES.values() for suffix in suffixes)
    selected_paths = select_files(tree, settings.paths, settings.exclude, all_suffixes)
    groups = []
    for family, suffixes in LINT_SUFFIXES.items():
        paths = [path for path in selected_paths if path.lower().endswith(suffixes)]
        if paths or (family == "clblast" and settings.clblast_version):
            groups.append(make_file_group(get_checker_class(family)(tree, settings), paths, changes))
    return groups


def make_no_lint_files_error(tree: SourceTree, settings: Settings) -> NoMatchError:
    message = f"no Tensile logic or CLBlast header in {tree.describe_paths(settings.paths)}"
    return NoMatchError(message, hint="check the paths, exclude and -C")


def run_rules(
    tree: SourceTree,
    settings: Settings,
    groups: Sequence[FileGroup],
    changes: Changes | None,
    no_files_error: TunepatchError,
    clean_paths: Set[str] = frozenset(),
) -> Report:
    """Check `groups`. Raise `no_files_error` if none of their files, changed or not, is of their family."""
    is_writing = settings.write_baseline is not None
    baseline = load_baseline(tree, settings)
    accepted = baseline
    if changes and changes.old_tree:
        accepted = (baseline or Counter()) | _scan_old_tree(changes.old_tree, tree, groups, changes)
    scan = Scan(accepted, reports_occurrences=not is_writing)
    for group in groups:
        scan.checked_paths |= clean_paths & set(group.paths)
        scan.check_files(group.checker, [path for path in group.paths if path not in clean_paths], group.related_paths)
    if not scan.checked_paths and settings.changed_paths is None and not any(map(has_unchanged_file, groups)):
        raise no_files_error

    notes = [*get_exclude_notes(tree, settings.paths, settings.exclude), *sorted(scan.notes)]
    stale: Counter[BaselineEntry] = Counter()
    if baseline is not None:
        stale = _select_covered_entries(baseline, tree, groups, scan) - scan.entries
    if settings.write_baseline is not None and baseline is not None:
        from tunepatch.linting.baseline import write_baseline

        write_baseline(settings.write_baseline, (baseline - stale) | scan.entries)
        notes.append(f"recorded {format_count(scan.entries.total(), 'occurrence')} in {settings.write_baseline}")
        stale, accepted = Counter(), scan.entries
    accepted_count = (scan.entries & accepted).total() if accepted else 0
    return Report(len(scan.checked_paths), sorted(scan.findings), tuple(notes), accepted_count, tuple(sorted(stale)))


def load_baseline(tree: SourceTree, settings: Settings) -> Counter[BaselineEntry] | None:
    """Return the baseline to apply or to update, if `settings` names one."""
    if (settings.write_baseline, settings.baseline, settings.configured_baseline) == (None, None, None):
        return None
    from tunepatch.linting.baseline import parse_baseline, read_baseline, require_same_root

    if {"", "-"} & {settings.write_baseline, settings.baseline}:
        raise TunepatchError("the name of the baseline is empty or '-'", hint="name a file")
    if path := settings.write_baseline or settings.baseline:
        is_writing = settings.write_baseline is not None
        if is_writing and (not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path))):
            return Counter()
        baseline = read_baseline(path, skip_conflict_markers=is_writing)
        require_same_root(baseline, path, tree)
        return baseline
    if not tree.is_file(path := tree.resolve_path(str(settings.configured_baseline))):
        raise TunepatchError("the configured baseline does not exist", path, hint="create it with --write-baseline")
    return parse_baseline(tree.read_bytes(path), path)


def has_unchanged_file(group: FileGroup) -> bool:
    """Return whether one of the files that are not checked is of the group's family."""
    checker = group.checker
    try:
        return any(checker.load_file(path, checker.tree.read_bytes(path)) for path in group.unchanged_paths)
    except UnreadableFileError:
        return True


def _scan_old_tree(
    old_tree: SourceTree, tree: SourceTree, groups: Sequence[FileGroup], changes: Changes
) -> Counter[BaselineEntry]:
    """Return the occurrences in `old_tree`, under the paths that their files have now."""
    entries: Counter[BaselineEntry] = Counter()
    for group in groups:
        deleted_paths = list_deleted_paths(group, changes)
        old_paths = find_old_paths(old_tree, tree, group.paths, deleted_paths, changes.rename_sources)
        # A copy inherits nothing: of several files with one old path, the first is taken for the moved one.
        new_paths = {old_path: path for path, old_path in reversed(old_paths.items())}
        related_paths = {name: [*paths, *deleted_paths] for name, paths in group.related_paths.items()}
        scan = Scan(Counter(), reports_occurrences=False)
        scan.skips_invalid_files = True
        scan.check_files(type(group.checker)(old_tree, group.checker.settings), sorted(new_paths), related_paths)
        for entry, count in scan.entries.items():
            entries[entry._replace(path=new_paths.get(entry.path, entry.path))] += count
    return entries


def _select_covered_entries(
    baseline: Counter[BaselineEntry], tree: SourceTree, groups: Sequence[FileGroup], scan: Scan
) -> Counter[BaselineEntry]:
    """Return the entries that this run could have found: their rule ran, and their file was checked or is deleted."""
    rule_names = {rule.name for group in groups for rule in group.checker.rules}
    checked_paths = scan.checked_paths - scan.unreadable_paths
    other_paths = {entry.path for entry in baseline} - checked_paths
    if checked_paths:  # a finding can also be in a file of no family, such as CLBlast's generator script
        suffixes = tuple(suffix for group in groups for suffix in group.checker.suffixes)
        other_paths = {path for path in other_paths if path.lower().endswith(suffixes)}
    uncovered_paths = set(filter(tree.is_file, other_paths))
    return Counter(
        {
            entry: count
            for entry, count in baseline.items()
            if entry.rule in rule_names and entry.path not in uncovered_paths
        }
    )
