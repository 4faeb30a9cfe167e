"""The `lint` rules for database headers."""

from collections.abc import Callable

from tunepatch.clblast.database import ProjectMetadata, parse_version
from tunepatch.clblast.model import MalformedHeader
from tunepatch.clblast.parser import SUFFIXES
from tunepatch.clblast.rules import declarations, rows, structure
from tunepatch.clblast.rules.base import LintedHeader, load_header
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.splice import Splice
from tunepatch.linting.checker import Checker, UnreadableFileError
from tunepatch.linting.settings import Settings


class HeaderChecker(Checker[LintedHeader]):
    suffixes = SUFFIXES
    rule_classes = (
        structure.MalformedHeaderRule,
        structure.MisnamedEntry,
        structure.UnknownParameter,
        structure.DuplicateRow,
        structure.MissingDefault,
        structure.NameLength,
        structure.UnreachableBlock,
        declarations.WidthMismatch,
        rows.GemmkFault,
        rows.RowWidth,
        rows.ShortRow,
        rows.NonzeroPadding,
        rows.ParameterConstraint,
        rows.UntunedParameters,
    )

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        super().__init__(tree, settings)
        self._metadata = ProjectMetadata(tree)
        self._version = parse_version(str(settings.clblast_version)) if settings.clblast_version else None

    def load_file(self, path: str, data: bytes) -> LintedHeader | None:
        try:
            return load_header(path, data, self._metadata, self._version)
        except MalformedHeader as error:
            raise UnreadableFileError(structure.MalformedHeaderRule, error) from error

    def list_notes(self, file: LintedHeader) -> list[str]:
        return file.notes

    def edit_file(self, path: str, data: bytes, change: Callable[[LintedHeader, list[Splice]], object]) -> list[Splice]:
        """The editor of a header is the list that collects its splices."""
        splices: list[Splice] = []
        if file := self.load_file(path, data):
            change(file, splices)
        return splices


CHECKER = HeaderChecker
