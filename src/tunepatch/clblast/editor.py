"""Changes to rows, checked against the rules of `lint` before they are made."""

from collections.abc import Iterable, Mapping

from tunepatch.clblast import constraints, emitter, validation
from tunepatch.clblast.database import ProjectMetadata
from tunepatch.clblast.model import Entry, Header, Row
from tunepatch.clblast.names import DEFAULT, GLOBAL, BlockKey
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import format_list
from tunepatch.core.splice import Splice
from tunepatch.editing.edit import EditResult
from tunepatch.errors import TunepatchError

_OLDEST_VERSION = (0,)  # assumed if the version is unknown, so that every version-dependent rule applies


class DatabaseEditor:
    def __init__(self, changes: ChangeSet) -> None:
        self.changes = changes
        self.metadata = ProjectMetadata(changes)
        self.splices: dict[Header, list[Splice]] = {}
        self.insertions: dict[tuple[Header, int], bytes] = {}
        self.change_count = 0
        self.notes: list[str] = []
        self.entries_by_note: dict[str, list[str]] = {}
        self.overwrite_errors: list[TunepatchError] = []

    def add_note(self, message: str, entry: Entry) -> None:
        """Entries with the same note share one line."""
        self.entries_by_note.setdefault(message, []).append(str(entry))

    def get_width(self, entry: Entry) -> int:
        return self.metadata.get_declared_width(entry.header.path) or validation.get_most_common_width(entry)

    def add_splices(self, entry: Entry, splices: Iterable[Splice]) -> None:
        self.splices.setdefault(entry.header, []).extend(splices)

    def update_row(self, row: Row, parameters: Mapping[str, int]) -> None:
        entry = row.block.entry
        old_values, new_values = row.parameters, row.parameters | dict(parameters)
        if new_values == old_values:
            return
        values = (*new_values.values(), *row.values[len(new_values) :])
        self.validate_row(entry, row.name, entry.parameters, values, row)
        self.add_splices(entry, emitter.make_value_splices(row, values))
        self.change_count += 1
        if row.is_default:
            return
        block_key = row.block.key
        for candidate_key in dict.fromkeys((block_key, block_key._replace(architecture=DEFAULT), GLOBAL)):
            default = entry.get_row(candidate_key, DEFAULT)
            if not default or default.parameters != old_values:
                continue
            if candidate_key == block_key and len(row.block.rows) == 2:
                self.add_splices(
                    entry,
                    emitter.make_value_splices(default, (*new_values.values(), *default.values[len(new_values) :])),
                )
            else:
                subject = candidate_key if candidate_key == GLOBAL else f"the default of {candidate_key}"
                self.add_note(f"{subject} still holds the old values of '{row.name}'", entry)

    def add_row(self, entry: Entry, block_key: BlockKey, name: str, parameters: Mapping[str, int]) -> None:
        values = tuple(parameters[parameter] for parameter in entry.parameters)
        values += (0,) * (self.get_width(entry) - len(values))
        self.validate_row(entry, name, entry.parameters, values, None)
        if not entry.get_block(block_key):
            self.add_note(f"{block_key} gets a new block", entry)
        offset, _, text = emitter.make_row_insertion(entry, block_key, name, values)
        # Insertions at one offset keep their order. Only the first adds a missing comma.
        previous_text = self.insertions.get((entry.header, offset))
        self.insertions[entry.header, offset] = previous_text + text.removeprefix(b",") if previous_text else text
        self.change_count += 1

    def validate_row(
        self, entry: Entry, name: str, parameters: tuple[str, ...], values: tuple[int, ...], old_row: Row | None
    ) -> None:
        """Raise if `values` violates an error rule, unless `old_row` has the identical violation."""
        version = self.metadata.get_version(entry.header.path)
        context = len(values), version or _OLDEST_VERSION
        violations = validation.find_row_violations(entry, parameters, values, *context)
        existing_violations = (
            validation.find_row_violations(entry, entry.parameters, old_row.values, *context)
            if violations and old_row
            else {}
        )
        for rule_name, message in violations.items():
            if existing_violations.get(rule_name) == message:
                continue
            if rule_name == constraints.GEMMK_FAULT and not version:
                message += "; no CMakeLists.txt gives the version of this tree"
            elif _is_error_rule(rule_name):
                line = old_row.line if old_row else None
                raise TunepatchError(f"refused for '{name}': {message}; choose other values", entry.header.path, line)
            self.add_note(f"'{name}': {message}", entry)

    def flush_splices(self) -> EditResult:
        """Apply the pending splices to the change set, which invalidates their entries, and return the totals."""
        for (header, offset), text in self.insertions.items():
            self.splices.setdefault(header, []).append((offset, offset, text))
        self.insertions.clear()
        for header, splices in self.splices.items():
            self.changes.stage_splices(header.path, header.data, splices)
        self.splices.clear()
        notes = [
            f"{message} ({format_list(dict.fromkeys(entry_names), 4)})"
            for message, entry_names in self.entries_by_note.items()
        ]
        return EditResult(self.change_count, notes + self.notes, self.overwrite_errors)


def _is_error_rule(rule_name: str) -> bool:
    from tunepatch.clblast.rules import HeaderChecker  # most edits violate no rule

    return any(rule.name == rule_name and rule.severity == "error" for rule in HeaderChecker.rule_classes)
