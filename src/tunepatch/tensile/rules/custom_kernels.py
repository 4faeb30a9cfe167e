"""Solutions that name a hand-written kernel."""

import os
from collections.abc import Collection, Iterator
from functools import cached_property

from tunepatch.linting.rule import Diagnostic
from tunepatch.tensile.filter import resolve_key_path
from tunepatch.tensile.model.logic_file import Dialect
from tunepatch.tensile.model.solution import CUSTOM_KERNEL_NAME, NESTED_CUSTOM_KERNEL_NAME
from tunepatch.tensile.rules.base import LintedLogic, LogicRule, get_key_span, make_removal_fix

_DIRECTORY_NAME = "CustomKernels"
_SUFFIX = ".s"


class MissingCustomKernel(LogicRule):
    """A solution names a custom kernel whose .s file is not in the tree's CustomKernels directory.

    The build fails, as it does after a distribution has stripped those files. The fix removes the solution and its
    rows, so that other kernels serve their sizes. In a tree without such a directory, nothing is reported.
    """

    name = "missing-custom-kernel"
    severity = "error"
    fix_mode = "on request"

    def check_file(self, file: LintedLogic) -> Iterator[Diagnostic]:
        if not file.has_key(CUSTOM_KERNEL_NAME) and not file.has_key(NESTED_CUSTOM_KERNEL_NAME):
            return
        kernel_names = self._kernel_names[file.logic.dialect]
        if kernel_names is None:
            if self.name in self.settings.select:
                file.notes.append(f"the tree has no {_DIRECTORY_NAME} directory, so {self.name} did not run")
            return
        for solution in file.logic.solutions:
            if (kernel_name := solution.custom_kernel_name) and kernel_name not in kernel_names:
                span = get_key_span(solution, resolve_key_path(solution, CUSTOM_KERNEL_NAME))
                message = f"{_DIRECTORY_NAME} has no {kernel_name}{_SUFFIX}, which solution {solution.index} names"
                yield Diagnostic(span, message, kernel_name, make_removal_fix(file, solution.index))

    def find_dependent_paths(self, changed_paths: Collection[str], paths: list[str]) -> list[str]:
        return paths if any(_DIRECTORY_NAME in path.split("/") for path in changed_paths) else []

    @cached_property
    def _kernel_names(self) -> dict[Dialect, set[str] | None]:
        """The kernels that each dialect's build can find, or None if the tree has no directory for it."""
        names_by_parent: dict[str, set[str]] = {}
        candidate_parents = {"/"}
        for path in self.tree.list_files("."):
            parent, separator, relative_path = f"/{path}".partition(f"/{_DIRECTORY_NAME}/")
            if separator:
                names = names_by_parent.setdefault(f"{parent}/", set())
                if relative_path.endswith(_SUFFIX):
                    names.add(os.path.basename(relative_path).removesuffix(_SUFFIX))
            elif "/Tensile/" in parent:
                candidate_parents.add(parent.rpartition("/Tensile/")[0] + "/Tensile/")
        # Stripping every kernel leaves an empty directory, which no file's path shows.
        for parent in candidate_parents:
            if self.tree.is_directory(parent[1:] + _DIRECTORY_NAME):
                names_by_parent.setdefault(parent, set())
        classic = [names for parent, names in names_by_parent.items() if "/tensilelite/" not in parent]
        tensilelite = [names for parent, names in names_by_parent.items() if "/tensilelite/" in parent] or classic
        directories = {Dialect.CLASSIC: classic, Dialect.TENSILELITE: tensilelite}
        return {dialect: set().union(*sets) if sets else None for dialect, sets in directories.items()}
