"""What a family of files supplies to the runner, and the selection of its rules."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, ClassVar, Generic

from tunepatch.core.source_tree import SourceTree
from tunepatch.core.splice import Splices
from tunepatch.errors import TunepatchError, format_suggestion
from tunepatch.linting.rule import File, FileRule, RuleClass
from tunepatch.linting.settings import Settings

# The file suffixes of each family of `lint`. A family is imported only for a tree that has its files.
LINT_SUFFIXES = {"tensile": (".yaml", ".yml"), "clblast": (".hpp", ".h")}


class UnreadableFileError(Exception):
    """A file cannot be parsed. No option, baseline or revision suppresses the finding."""

    def __init__(self, rule: RuleClass, error: TunepatchError) -> None:
        self.rule, self.error = rule, error


class Checker(ABC, Generic[File]):
    """Loads the files of one family for its selected rules. An instance serves one run on one tree."""

    suffixes: ClassVar[tuple[str, ...]]
    rule_classes: ClassVar[Sequence[RuleClass]]  # in the order in which fixes are made

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        self.tree, self.settings = tree, settings
        self.rules: list[FileRule[File]] = [
            rule_class(tree, settings) for rule_class in self.rule_classes if self.is_selected(rule_class)
        ]

    def is_selected(self, rule_class: RuleClass) -> bool:
        select, name = self.settings.select, rule_class.name
        is_enabled = name in select if select else rule_class.is_default
        return (is_enabled or name in self.settings.extend_select) and name not in self.settings.ignore

    @abstractmethod
    def load_file(self, path: str, data: bytes) -> File | None:
        """Return None for a file of another kind. The result may defer parsing until a rule needs it."""

    def validate_file(self, file: File) -> None:
        """Raise UnreadableFileError if `file` cannot be parsed, whichever rules are selected."""
        return

    def list_notes(self, file: File) -> Sequence[str]:
        """Return what the selected rules could not establish about `file`."""
        return ()

    def edit_file(self, path: str, data: bytes, change: Callable[[File, Any], object]) -> Splices:
        """Call `change` with the loaded file and its editor, possibly more than once, and return the splices."""
        raise NotImplementedError


def get_checker_class(family: str) -> type[Checker[Any]]:
    checker_class: type[Checker[Any]] = import_module(f"tunepatch.{family}.rules").CHECKER
    return checker_class


def list_lint_rules() -> list[RuleClass]:
    rule_classes = [rule for family in LINT_SUFFIXES for rule in get_checker_class(family).rule_classes]
    return sorted(rule_classes, key=lambda rule: rule.name)


def normalize_rule_names(settings: Settings) -> Settings:
    """Return `settings` with its rule names in lower case. An unknown name is an error."""
    select, extend_select, ignore = (
        tuple(map(str.lower, names)) for names in (settings.select, settings.extend_select, settings.ignore)
    )
    unknown_names = {*select, *extend_select, *ignore}
    for family in LINT_SUFFIXES:
        if unknown_names:
            unknown_names -= {rule.name for rule in get_checker_class(family).rule_classes}
    for name in sorted(unknown_names):
        known_names = [rule.name for rule in list_lint_rules()]
        suggestion = format_suggestion(name, known_names, "see tunepatch lint --list-rules")
        raise TunepatchError(f"unknown rule '{name}'{suggestion}", settings.rule_origins.get(name))
    return settings._replace(select=select, extend_select=extend_select, ignore=ignore)
