"""A review: the differs' result for the files that the patches fit, and what the hunks prove for the others."""

from collections.abc import Callable, Iterable, Sequence

from tunepatch.comparison.profiles import TUNING_SUFFIXES, Side
from tunepatch.comparison.result import Comparison, FileDiff
from tunepatch.comparison.trees import FileComparer, Options, make_comparison
from tunepatch.core.file_selection import select_files
from tunepatch.core.formatting import format_count, format_list
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import encode_text
from tunepatch.errors import TunepatchError
from tunepatch.patches.parser import FilePatch, Line
from tunepatch.review.compared_files import describe_file, make_unexplained_test
from tunepatch.review.findings import find_new_findings
from tunepatch.review.hunk_evidence import Evidence, find_evidence
from tunepatch.review.result import Change, Observation, Review, Section, UnexplainedLines
from tunepatch.review.sources import PatchedTrees, build_patched_trees, list_paths

_MAX_LISTED_PATHS = 3


def review_sections(sections: Sequence[Section], tree: SourceTree, is_verbose: bool = False) -> Review:
    trees = build_patched_trees(tree, sections)
    paths = [path for group in trees.applied_groups for path in list_paths(group)]
    comparison, errors = _compare_trees(trees, paths, is_verbose)
    has_files = bool(paths) if trees.has_sources else any(map(trees.new.is_file, paths))
    rename_sources = _find_declared_renames(trees, comparison)
    findings, lint_notes = (
        find_new_findings(trees.old, trees.new, set(paths), errors, rename_sources) if has_files else ([], [])
    )

    collector = _Collector(trees)
    files_by_path = {path: file for file in comparison.files for path in (file.old_path, file.new_path) if path}
    for group in trees.applied_groups:
        group_paths = list_paths(group)
        files = [files_by_path[path] for path in group_paths if path in files_by_path]
        if files:
            collector.add_compared_files(group, files)
        elif (
            len(group) > 1
            and not any(section.file.git_operation for section in group)
            and all(map(trees.is_unchanged, group_paths))
        ):
            collector.add_reverted_file(group)
        else:
            is_unreadable = not errors.keys().isdisjoint(group_paths)
            for section in group:
                evidence = Evidence([], set()) if is_unreadable else find_evidence(section.file)
                collector.add_evidence(section, evidence, is_unreadable)
    unapplied_sections = [section for group in trees.unapplied_groups for section in group]
    for section in unapplied_sections:
        collector.add_evidence(section, find_evidence(section.file), _may_be_tuning(section.file.path))

    notes = [f"not compared: {error}" for error in errors.values()] + lint_notes
    if unapplied_paths := list(filter(_may_be_tuning, list_paths(unapplied_sections))):
        notes.insert(0, _format_missing_sources(tree, unapplied_paths))
    return Review(
        file_count=len({section.file.path for section in sections}),
        hunk_count=sum(len(section.file.hunks) for section in sections),
        added_line_count=sum(section.count_lines("+") for section in sections),
        removed_line_count=sum(section.count_lines("-") for section in sections),
        comparison=comparison,
        changes=sorted(collector.changes.values(), key=lambda change: -change.times),
        findings=findings,
        notes=notes,
        unexplained_sections=collector.list_unexplained_sections(sections),
    )


def _find_declared_renames(trees: PatchedTrees, comparison: Comparison) -> dict[str, str]:
    """Return the old path by the new one. A file that only replaces another must not inherit its findings."""
    group_indices = {path: index for index, group in enumerate(trees.applied_groups) for path in list_paths(group)}
    return {
        file.path: file.old_path
        for file in comparison.files
        if file.is_renamed and file.old_path and group_indices[file.old_path] == group_indices[file.path]
    }


def _may_be_tuning(path: str) -> bool:
    return path.lower().endswith(TUNING_SUFFIXES)


def _format_missing_sources(tree: SourceTree, paths: list[str]) -> str:
    return (
        f"{tree.describe_paths([])} lacks the sources of {format_count(len(paths), 'file')}, or has another version "
        f"({format_list(paths, _MAX_LISTED_PATHS)}). Only what the hunks prove is reported for them, "
        "without totals or findings; name the sources with -C"
    )


def _compare_trees(
    trees: PatchedTrees, paths: list[str], is_verbose: bool
) -> tuple[Comparison, dict[str, TunepatchError]]:
    """Also return the error of each path that cannot be parsed."""
    old, new = Side("old", trees.old), Side("new", trees.new)
    errors: dict[str, TunepatchError] = {}
    comparer = FileComparer(old, new, Options(is_verbose=is_verbose, with_metadata=True), errors)
    candidates = set(filter(_may_be_tuning, paths))
    files, _ = comparer.compare_paths(
        set(filter(old.tree.is_file, candidates)), set(filter(new.tree.is_file, candidates))
    )
    # If one side of a rename cannot be parsed, the other side has no partner, but it was not added or removed.
    uncompared_paths = {
        path
        for group in trees.applied_groups
        if any(section.file.git_operation == "rename" for section in group) and errors.keys() & list_paths(group)
        for path in list_paths(group)
    }
    files = [file for file in files if (file.old and file.new) or file.path not in uncompared_paths]
    # Whether hardware is new can be known only from all the other files.
    if trees.has_sources and not trees.unapplied_groups and not errors:
        try:
            other_paths = set(select_files(new.tree, (), (), TUNING_SUFFIXES)).difference(file.path for file in files)
            return make_comparison(files, new, sorted(other_paths)), errors
        except TunepatchError:
            pass  # a damaged file that the patches do not touch
    return Comparison(sorted(files, key=lambda file: file.path), [], []), errors


class _Collector:
    def __init__(self, trees: PatchedTrees) -> None:
        self.trees = trees
        self.changes: dict[str, Change] = {}
        self._unexplained_lines: dict[int, UnexplainedLines] = {}  # by the id of the section
        self._described_paths: set[str] = set()

    def add_evidence(self, section: Section, evidence: Evidence, is_uncompared: bool) -> None:
        self._add_observations(section, section.file.path, evidence.observations)
        lines = evidence.explained_lines
        test = None if lines is None else lambda line: line.line_number not in lines
        self._add_remainder(section, test, _describe_attributes(section.file), is_uncompared)

    def add_compared_files(self, group: list[Section], files: list[FileDiff]) -> None:
        tests = []
        has_hunks = any(section.file.hunks for section in group)
        for file in files:
            if file.path not in self._described_paths:
                self._described_paths.add(file.path)
                section = next((section for section in group if section.file.path == file.path), group[0])
                observations = (
                    Observation(
                        text, 0 if text in self.changes else section.find_line_number(encode_text(marker)), times
                    )
                    for text, times, marker in describe_file(file, has_hunks)
                )
                self._add_observations(section, file.path, observations)
            if test := make_unexplained_test(file, self.trees.old, self.trees.new):
                tests.append(test)
        compared_paths = {path for file in files for path in (file.old_path, file.new_path)}
        # A rename or copy can lead to a file that is not tuning data, whose lines the differs have not seen.
        other_paths = {
            path
            for path in set(list_paths(group)) - compared_paths
            if self.trees.new.is_file(path) and not self.trees.is_unchanged(path)
        }
        for section in group:
            if section.file.path in other_paths:
                self.add_evidence(section, Evidence([], set()), is_uncompared=False)
                continue
            attribute_change = _describe_attributes(section.file) if section.file.git_operation == "mode" else ""
            test = (lambda line: any(test(line) for test in tests)) if tests else None
            self._add_remainder(section, test, attribute_change, is_uncompared=False)

    def add_reverted_file(self, group: list[Section]) -> None:
        observation = Observation("file changed and restored", group[0].find_line_number(b""))
        self._add_observations(group[0], group[0].file.path, [observation])

    def _add_observations(self, section: Section, path: str, observations: Iterable[Observation]) -> None:
        for description, line_number, times in observations:
            change = self.changes.setdefault(description, Change(description, 0, {}, section.patch_name, line_number))
            change.times += times
            change.files[path] = None

    def _add_remainder(
        self, section: Section, test: Callable[[Line], bool] | None, attribute_change: str, is_uncompared: bool
    ) -> None:
        if test or attribute_change:
            self._unexplained_lines[id(section)] = UnexplainedLines(
                section, test or (lambda _: False), attribute_change, is_uncompared
            )

    def list_unexplained_sections(self, sections: Sequence[Section]) -> list[tuple[UnexplainedLines, int]]:
        """Return those that have lines, in the order of `sections`."""
        unexplained_sections = [
            self._unexplained_lines[id(section)] for section in sections if id(section) in self._unexplained_lines
        ]
        line_counts = (sum(1 for _ in unexplained.iter_lines()) for unexplained in unexplained_sections)
        return [pair for pair in zip(unexplained_sections, line_counts, strict=True) if pair[1]]


def _describe_attributes(file: FilePatch) -> str:
    descriptions = {
        "binary": "binary change",
        "mode": "change of mode",
        "rename": f"renamed from {file.old_path}",
        "copy": f"copied from {file.old_path}",
    }
    if file.git_operation:
        return descriptions[file.git_operation]
    return "" if file.hunks else f"empty file {'added' if file.new_path else 'deleted'}"
