"""Exact, reviewable edits to Tensile logic and CLBlast's tuning database."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "Comparison",
    "Edit",
    "Finding",
    "Plan",
    "Recipe",
    "Report",
    "TunepatchError",
    "check",
    "diff",
    "edit",
    "lint",
    "load_recipe",
    "plan",
]

if TYPE_CHECKING:
    from tunepatch.api import check, edit, lint, plan
    from tunepatch.comparison.operands import diff
    from tunepatch.comparison.result import Comparison
    from tunepatch.editing.edit import Edit
    from tunepatch.editing.plan import Plan, Recipe
    from tunepatch.editing.recipe import load_recipe
    from tunepatch.errors import TunepatchError
    from tunepatch.linting.report import Finding, Report
else:

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> object:
        """Imported on first use, so that the command line loads only what a command needs."""
        if name not in __all__:
            raise AttributeError(f"module 'tunepatch' has no attribute '{name}'")
        module_names = {
            "Comparison": "comparison.result",
            "Finding": "linting.report",
            "TunepatchError": "errors",
            "diff": "comparison.operands",
            "load_recipe": "editing.recipe",
        }
        return getattr(import_module(f"tunepatch.{module_names.get(name, 'api')}"), name)
