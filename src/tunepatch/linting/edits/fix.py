from collections.abc import Sequence

from tunepatch.core.change_set import ChangeSet
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, EditResult, declare_parameter
from tunepatch.errors import TunepatchError
from tunepatch.linting.checker import list_lint_rules, normalize_rule_names
from tunepatch.linting.fixer import add_fixes
from tunepatch.linting.settings import Settings


class FixFindings(Edit):
    """Apply the fixes of lint rules.

    Without `select`, it makes only the default fixes, which change no size's kernel. It does not read tunepatch.toml,
    so a recipe alone decides the result. On the command line it is `lint --diff` or `lint --fix`.
    """

    name = "lint.fix"
    unit = "finding"
    example = "--select missing-custom-kernel"

    select: Sequence[str] = declare_parameter(
        parameter_types.NAMES, "Only these rules, including their fixes on request.", default=(), metavar="RULE"
    )
    ignore: Sequence[str] = declare_parameter(parameter_types.NAMES, "Not these rules.", default=(), metavar="RULE")

    @property
    def is_destructive(self) -> bool:
        return bool(self.select)

    def validate_parameters(self) -> None:
        selected_names = self._make_settings().select
        for rule in list_lint_rules() if selected_names else ():
            if rule.name in selected_names and not rule.fix_mode:
                raise TunepatchError(f"the rule '{rule.name}' has no fix", hint="see tunepatch lint --list-rules")

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        result = add_fixes(changes, self._make_settings())
        if result.errors:
            raise result.errors[0]
        return EditResult(result.counts.total(), sorted(result.notes))

    def _make_settings(self) -> Settings:
        settings = Settings(
            tuple(self.paths), tuple(self.exclude), select=tuple(self.select), ignore=tuple(self.ignore)
        )
        settings = normalize_rule_names(settings)
        return settings._replace(requested_rules=settings.select)
