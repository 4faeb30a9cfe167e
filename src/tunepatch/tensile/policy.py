"""The rules of `check`: what a project has decided that its logic must not contain, or must."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from tunepatch.core.file_selection import select_files
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.tree_scan import map_file_contents
from tunepatch.errors import TunepatchError, add_error_location
from tunepatch.linting.checker import Checker
from tunepatch.linting.report import Report
from tunepatch.linting.rule import Diagnostic, FileRule, RuleClass, TreeRule
from tunepatch.linting.runner import run_rules
from tunepatch.linting.scope import find_changes, make_file_group
from tunepatch.linting.settings import Settings
from tunepatch.tensile import logic_files
from tunepatch.tensile.architectures import CodenameTable, get_skip_reason, parse_architecture_list
from tunepatch.tensile.detection import REPLACEMENT_KERNEL, YAML_SUFFIXES, is_logic_file, may_contain_key
from tunepatch.tensile.filter import SolutionFilter, format_key_path, locate_value, matches_condition, parse_key_path
from tunepatch.tensile.model.header import HEADER_FIELDS, PROBLEM_TYPE
from tunepatch.tensile.model.logic_file import Dialect, LogicFile, parse_logic_file
from tunepatch.tensile.replacement import find_enabled_values
from tunepatch.tensile.solution_identifiers import format_solution_subject
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.parser import parse_value

_MAX_VALUE_LENGTH = 60
_MIN_SIMILARITY = 0.8


class YamlFile:
    """Any YAML file. It is parsed only if a byte search cannot decide a rule."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data

    @cached_property
    def is_logic(self) -> bool:
        return is_logic_file(self.path, self.data)

    @cached_property
    def logic(self) -> LogicFile:
        return parse_logic_file(self.data)

    @cached_property
    def _solution_starts(self) -> list[int]:
        with suppress(TunepatchError):  # `check` accepts a damaged file in which a byte search decides
            return [solution.start for solution in self.logic.solutions] if self.is_logic else []
        return []

    def format_value_subject(self, name: str, offset: int) -> str:
        """Return a subject for the value of the key `name` at `offset`, which names its solution if it is in one."""
        index = bisect_right(self._solution_starts, offset) - 1
        if index < 0 or offset >= (solution := self.logic.solutions[index]).end:
            return name
        return f"{name}:{format_solution_subject(solution)}"


class ReplacementKernel(FileRule[YamlFile]):
    """ReplacementKernel is on.

    Tensile then copies a precompiled kernel instead of generating one, which fails where those kernels are stripped.
    Run `tunepatch tensile disable-replacement-kernels`.
    """

    name = "replacement-kernel"
    severity = "error"

    def check_file(self, file: YamlFile) -> Iterator[Diagnostic]:
        for value, start, end in find_enabled_values(file.path, file.data):
            message = f"{REPLACEMENT_KERNEL} is on ({emit_flow(value):.{_MAX_VALUE_LENGTH}})"
            yield Diagnostic((start, end), message, partial(file.format_value_subject, "on", start))


class ForbiddenKey(FileRule[YamlFile]):
    """A key or value that --forbid names is present.

    Remove the key with `tunepatch tensile remove-key`, or change its value with `tunepatch tensile set`.
    """

    name = "forbidden-key"
    severity = "error"

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        super().__init__(tree, settings)
        self.conditions = list(map(_parse_condition, settings.forbid))

    def check_file(self, file: YamlFile) -> Iterator[Diagnostic]:
        reported_values: set[tuple[KeyPath, int]] = set()  # an inherited value is reported once
        for path, expected in self.conditions if file.is_logic else ():
            if not _may_violate(file.data, path, expected):
                continue
            name = format_key_path(path)
            for solution in [None] if path[0] in HEADER_FIELDS else [None, *file.logic.solutions]:
                if not (located := locate_value(file.logic, solution, path)):
                    continue
                value, start, end = located
                if (path, start) not in reported_values and (
                    expected is ABSENT or matches_condition(value, path, expected)
                ):
                    reported_values.add((path, start))
                    message = f"{name} {_describe_value(value, path, expected)}, which is forbidden"
                    yield Diagnostic((start, end), message, partial(file.format_value_subject, name, start))


def _parse_condition(text: str) -> tuple[KeyPath, object]:
    """Return the key path and the forbidden value, which is ABSENT if every value is forbidden."""
    name, separator, value_text = text.partition("=")
    return parse_key_path(name), parse_value(value_text) if separator else ABSENT


def _may_violate(data: bytes, path: KeyPath, expected: object) -> bool:
    if expected is ABSENT:
        return path[0] in HEADER_FIELDS or may_contain_key(data, path)
    return SolutionFilter({format_key_path(path): expected}).may_match(data)


def _describe_value(value: object, path: KeyPath, expected: object) -> str:
    if isinstance(value, list) and isinstance(expected, str):
        for member in value:
            if matches_condition(member, path, expected):
                return f"includes {emit_flow(member):.{_MAX_VALUE_LENGTH}}"
    return f"is {emit_flow(value):.{_MAX_VALUE_LENGTH}}"


class _ArchitectureSummary(NamedTuple):
    architecture: str
    byte_count: int


class MissingArchitecture(TreeRule[YamlFile, _ArchitectureSummary]):
    """No logic file that the build reads is for a GPU that --require-architecture names.

    The build makes no library for such a GPU. Add logic for it, for example with `tunepatch tensile retarget`. A file
    does not count if the build skips it because of its path or a quoted architecture mapping, or cannot parse it.
    """

    name = "missing-architecture"
    severity = "error"

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        super().__init__(tree, settings)
        self._architectures = parse_architecture_list(settings.require_architecture)

    def summarize_file(self, file: YamlFile) -> _ArchitectureSummary | None:
        return _ArchitectureSummary(logic_files.read_architecture(file.data), len(file.data)) if file.is_logic else None

    def compare_files(self, summaries: Mapping[str, _ArchitectureSummary]) -> Iterator[tuple[str, Diagnostic]]:
        paths_by_architecture: dict[str, list[str]] = {}
        # Files are parsed until one is usable, so the smallest come first.
        for path in sorted(summaries, key=lambda path: summaries[path].byte_count):
            paths_by_architecture.setdefault(summaries[path].architecture, []).append(path)
        report_path = self.tree.resolve_path(self.settings.paths[0]) if self.settings.paths else "."
        for architecture in sorted(set(self._architectures)):
            if not (paths := paths_by_architecture.get(architecture)):
                message = logic_files.format_missing_architecture(architecture, paths_by_architecture or ["none"])
            elif all(map(self._find_unusable_reason, paths)):
                reason = self._find_unusable_reason(paths[0])
                message = f"the build can use no logic file for {architecture}; {paths[0]}: {reason}"
            else:
                continue
            yield report_path, Diagnostic((0, 0), message, architecture)

    def _find_unusable_reason(self, path: str) -> str | None:
        try:
            logic = parse_logic_file(self.tree.read_bytes(path))
        except TunepatchError as error:
            return error.message
        if logic.has_quoted_hardware:
            return "its architecture mapping is inside quotes; run 'tunepatch lint --select bad-architecture --fix'"
        if logic.dialect is Dialect.TENSILELITE and "experimental" in path.lower().split("/"):
            return "tensilelite omits directories named Experimental by default"
        return get_skip_reason(path, logic, self._codename_table if logic.dialect is Dialect.CLASSIC else None)

    @cached_property
    def _codename_table(self) -> CodenameTable:
        from tunepatch.tensile.codename_table import read_codename_table

        return read_codename_table(self.tree)

    def find_related_paths(self, summaries: Mapping[str, _ArchitectureSummary], paths: list[str]) -> list[str]:
        return paths


class PolicyChecker(Checker[YamlFile]):
    suffixes = YAML_SUFFIXES
    rule_classes = (ReplacementKernel, ForbiddenKey, MissingArchitecture)

    def is_selected(self, rule_class: RuleClass) -> bool:
        arguments = {ForbiddenKey: self.settings.forbid, MissingArchitecture: self.settings.require_architecture}
        return bool(arguments.get(rule_class, True))

    def load_file(self, path: str, data: bytes) -> YamlFile | None:
        file = YamlFile(path, data)
        return None if self.settings.logic_only and not file.is_logic else file


def run_check(tree: SourceTree, settings: Settings) -> Report:
    checker = PolicyChecker(tree, settings)
    changes = find_changes(tree, settings)
    if settings.changed_paths is None:
        paths = logic_files.select_yaml_files(tree, settings.paths, settings.exclude)
    else:
        paths = select_files(tree, settings.paths, settings.exclude, YAML_SUFFIXES)
    no_logic_error = logic_files.make_no_logic_error(tree, settings.paths)
    needs_logic = (settings.forbid or settings.require_architecture) and settings.changed_paths is None
    if needs_logic and not any(_iter_logic_files(tree, paths)):
        raise no_logic_error
    group = make_file_group(checker, paths, changes)
    report = run_rules(tree, settings, [group], changes, no_logic_error)
    return report._replace(notes=(*report.notes, *_iter_forbid_notes(tree, group.paths, settings)))


def _iter_logic_files(tree: SourceTree, paths: list[str]) -> Iterator[YamlFile]:
    for path in paths:
        with add_error_location(path):
            file = YamlFile(path, tree.read_bytes(path))
            is_logic = file.is_logic
        if is_logic:
            yield file


def _iter_forbid_notes(tree: SourceTree, paths: list[str], settings: Settings) -> Iterator[str]:
    """A forbidden key is expected to be absent, so a misspelled one can only be noted."""
    for key_path in dict.fromkeys(_parse_condition(text)[0] for text in settings.forbid):
        name = format_key_path(key_path)
        similar_names = logic_files.find_similar_keys(tree, paths, key_path) or _find_misspelling(tree, paths, key_path)
        for similar_name in similar_names:
            yield f"{similar_name} is present, which --forbid {name} does not cover"


def _find_misspelling(tree: SourceTree, paths: list[str], key_path: KeyPath) -> list[str]:
    """Return the closest key of the first logic file, if no file can have `key_path`."""
    from difflib import get_close_matches

    name, names = format_key_path(key_path), set(HEADER_FIELDS)
    for file in islice(_iter_logic_files(tree, paths), 1):
        with suppress(TunepatchError):
            names.update(format_key_path((PROBLEM_TYPE, *path)) for path in file.logic.problem_type.outline.types)
            for mapping in filter(None, [file.logic.defaults, *file.logic.solutions]):
                names.update(map(format_key_path, mapping.outline.types))
    if name in names or not (matches := get_close_matches(name, names, n=1, cutoff=_MIN_SIMILARITY)):
        return []
    return [] if any(list(map_file_contents(tree, lambda _, data: may_contain_key(data, key_path), paths))) else matches
