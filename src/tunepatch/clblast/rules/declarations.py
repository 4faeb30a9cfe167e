"""Agreement between the files that declare the width of Params."""

from collections.abc import Iterator, Mapping

from tunepatch.clblast.database import SCRIPT_WIDTH
from tunepatch.clblast.rules.base import WIDTH_DECLARATION_NAME, HeaderRule, LintedHeader
from tunepatch.linting.rule import Diagnostic, TreeRule

_SCRIPT_PATH = "scripts/database/database/clblast.py"


class WidthMismatch(HeaderRule, TreeRule[LintedHeader, tuple[str, int]]):
    """PARAMETERS_LENGTH in the generator script is not the size of Params in database_structure.hpp.

    The next run of the script then writes rows of the wrong width. `tunepatch clblast widen` sets both.
    """

    name = "width-mismatch"
    severity = "warning"

    def summarize_file(self, file: LintedHeader) -> tuple[str, int] | None:
        """Return the path of the header's script, and the declared width."""
        script_path = self.tree.find_in_ancestors(file.header.path, _SCRIPT_PATH)
        return (script_path, file.declared_width) if script_path and file.declared_width else None

    def compare_files(self, summaries: Mapping[str, tuple[str, int]]) -> Iterator[tuple[str, Diagnostic]]:
        for script_path, width in sorted(set(summaries.values())):
            match = SCRIPT_WIDTH.search(self.tree.read_bytes(script_path))
            if match and (script_width := match[1].decode()) != str(width):
                message = (
                    f"PARAMETERS_LENGTH is {script_width:.20}, but {WIDTH_DECLARATION_NAME} declares {width} values"
                )
                yield script_path, Diagnostic(match.span(1), message, f"{script_width}/{width}")

    def find_related_paths(self, summaries: Mapping[str, tuple[str, int]], paths: list[str]) -> list[str]:
        return []
