"""Rules for the values of a row. Edits refuse new values by the same checks."""

from collections.abc import Iterator

from tunepatch.clblast import constraints, emitter, validation
from tunepatch.clblast.names import DEFAULT
from tunepatch.clblast.rules.base import (
    WIDTH_DECLARATION_NAME,
    HeaderRule,
    LintedHeader,
    RowViolation,
    format_row_subject,
)
from tunepatch.core.splice import Splice
from tunepatch.errors import TunepatchError
from tunepatch.linting.rule import Diagnostic, Fix


class _RowRule(HeaderRule):
    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        for violation in file.row_violations.get(self.name, ()):
            row, message, _ = violation
            yield Diagnostic(
                row.span, f"{row.name}: {message}", format_row_subject(row), self._make_fix(file, violation)
            )

    def _make_fix(self, file: LintedHeader, violation: RowViolation) -> Fix | None:
        return None


class RowWidth(_RowRule):
    """A row has more values than Params holds, or fewer than there are parameters.

    Too many values do not compile, and a missing one is read as zero. Correct the row, or widen Params.
    """

    name = validation.ROW_WIDTH
    severity = "error"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        if file.declared_width is None:
            note = (
                f"no {WIDTH_DECLARATION_NAME} declares the width of Params, so rows were only compared with each other"
            )
            file.notes.append(note)
        return super().check_file(file)


class ShortRow(_RowRule):
    """A row lacks some padding, which C++ fills with zeros.

    The fix appends the zeros.
    """

    name = validation.SHORT_ROW
    severity = "warning"
    fix_mode = "default"

    def _make_fix(self, file: LintedHeader, violation: RowViolation) -> Fix:
        row, _, width = violation
        values = row.values + (0,) * (width - len(row.values))
        return Fix(lambda splices: splices.extend(emitter.make_value_splices(row, values)))


class NonzeroPadding(_RowRule):
    """A row has a nonzero value after its last parameter.

    The library ignores it, so the values are probably shifted or a parameter name is missing.
    """

    name = validation.NONZERO_PADDING
    severity = "error"


class ParameterConstraint(_RowRule):
    """A row breaks a constraint of its kernel, which then computes wrong results.

    The message names the constraint. Change the values with `tunepatch clblast retune`.
    """

    name = constraints.PARAMETER_CONSTRAINT
    severity = "error"


class UntunedParameters(_RowRule):
    """A row breaks a constraint of the tuner that the kernel does not rely on.

    No tuner has measured these values. Upstream's script produces such rows as defaults.
    """

    name = constraints.UNTUNED_PARAMETERS
    severity = "warning"


class GemmkFault(_RowRule):
    """A row has GEMMK=1 with MWG != NWG, which corrupts memory before CLBlast 1.6.3.

    The fix removes the row, so that its device uses a default. An architecture's default row is removed with its block
    if no device is left there; any other default row needs `tunepatch clblast retune`.
    """

    name = constraints.GEMMK_FAULT
    severity = "error"
    fix_mode = "on request"

    def check_file(self, file: LintedHeader) -> Iterator[Diagnostic]:
        if file.version is None and any("GEMMK" in entry.parameters for entry in file.header.entries):
            if self.name in self.settings.select:
                raise TunepatchError("gemmk-fault needs CLBlast's version", hint="give it with --clblast-version")
            file.notes.append(
                "no CMakeLists.txt gives CLBlast's version, so gemmk-fault was not tried; see --clblast-version"
            )
        return super().check_file(file)

    def _make_fix(self, file: LintedHeader, violation: RowViolation) -> Fix | None:
        row, block = violation.row, violation.row.block
        invalid_spans = {other.row.span for other in file.row_violations[self.name] if other.row.block is block}
        if block.key.architecture != DEFAULT and all(
            other.is_default or other.span in invalid_spans for other in block.rows
        ):
            span = block.span
        elif row.is_default:
            return None
        else:
            span = row.span

        def add_removal(splices: list[Splice]) -> None:
            if span == row.span or row.span == min(invalid_spans):  # a block is removed once
                splices.append(emitter.make_removal(file.header, span))

        return Fix(add_removal)
