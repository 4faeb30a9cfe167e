"""A rule is one class: its name, severity, documentation and check. Each of its diagnostics can carry a fix."""

from collections.abc import Callable, Collection, Iterable, Mapping
from inspect import cleandoc
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from tunepatch.core.source_tree import SourceTree
from tunepatch.core.splice import Span
from tunepatch.linting.report import Severity
from tunepatch.linting.settings import Settings

File = TypeVar("File")
Summary = TypeVar("Summary")


class Fix(NamedTuple):
    # Called with the editor of the file's family. It returns True if the result needs no second parse to verify it.
    apply: Callable[[Any], object]
    requires_selection: bool = False  # set by a rule whose other fixes are made by default


class Diagnostic(NamedTuple):
    """One occurrence. `subject` identifies it in its file without a line or an index, and is called only if needed."""

    span: Span
    message: str
    subject: str | Callable[[], str] = ""
    fix: Fix | None = None


class FileRule(Generic[File]):
    """The first line of a subclass's docstring is its summary, and the rest its help. An instance serves one run."""

    name: ClassVar[str]
    severity: ClassVar[Severity]
    # A default fix changes no size's kernel. Any other is made only for a rule that --select names.
    fix_mode: ClassVar[Literal["default", "on request"] | None] = None
    is_default: ClassVar[bool] = True  # whether it runs without being selected
    is_grouped: ClassVar[bool] = False  # whether all occurrences in a file make one finding

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        self.tree, self.settings = tree, settings

    @classmethod
    def get_summary(cls) -> str:
        return cleandoc(cls.__doc__ or "").partition("\n")[0]

    @classmethod
    def get_help(cls) -> str:
        return " ".join((cls.__doc__ or "").partition("\n")[2].split())

    @classmethod
    def is_default_fix(cls, fix: Fix | None) -> bool:
        return fix is not None and cls.fix_mode == "default" and not fix.requires_selection

    def check_file(self, file: File) -> Iterable[Diagnostic]:
        """Runs in a worker process."""
        return ()

    def find_dependent_paths(self, changed_paths: Collection[str], paths: list[str]) -> Iterable[str]:
        """Return those of `paths` whose diagnostics can depend on one of `changed_paths`, which include deletions."""
        return ()


class TreeRule(FileRule[File], Generic[File, Summary]):
    """A rule that compares files, each through a small picklable summary."""

    def summarize_file(self, file: File) -> Summary | None:
        raise NotImplementedError

    def compare_files(self, summaries: Mapping[str, Summary]) -> Iterable[tuple[str, Diagnostic]]:
        """Yield each diagnostic with its path. `summaries` is sorted by path."""
        raise NotImplementedError

    def find_related_paths(self, summaries: Mapping[str, Summary], paths: list[str]) -> Iterable[str]:
        """Return those of `paths` to compare with the changed files, which have `summaries`."""
        raise NotImplementedError


RuleClass = type[FileRule[Any]]
