"""The merge into one logic file: first keys, if there is a base, and then sizes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tunepatch.core.splice import Splices, apply_splices, compose_splices, normalize_splices
from tunepatch.tensile.logic_editor import LogicEditor, edit_logic_file
from tunepatch.tensile.merge import keys
from tunepatch.tensile.merge.sizes import SizeMerger
from tunepatch.tensile.merge.state import Ancestry, MergeOptions, MergeReport, UnmergeableError
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.reindexing import ReindexMode
from tunepatch.yaml_cst.nodes import ABSENT

Result = TypeVar("Result")


def merge_logic(
    target: LogicFile,
    sources: Sequence[LogicFile],
    base: LogicFile | None,
    options: MergeOptions,
    reindex: ReindexMode = "minimal",
) -> tuple[Splices, MergeReport]:
    """Return the splices that merge `sources` into `target`. With `base`, there is one source."""
    passes, key_report, ancestry = _EditPasses(target, reindex), MergeReport(), None
    if base:
        from tunepatch.tensile.merge.ancestry import trace_ancestry

        [source] = sources
        ancestry = trace_ancestry(base, target, source)
        _require_mergeable_changes(target, source, ancestry)
        passes.apply_key_updates(list(keys.KeyMerger(target, source, ancestry, options, key_report).merge_keys()))
    else:
        key_report.notes += (note for source in sources for note in _check_incoming_rules(target, source))

    def merge_sizes(editor: LogicEditor) -> MergeReport:
        merger = SizeMerger(editor, sources, ancestry, options)
        merger.merge_sizes()
        return merger.report

    report = passes.run_pass(merge_sizes)
    if base and any(side.problem_type.own_values != base.problem_type.own_values for side in (target, *sources)):
        passes.apply_key_updates(list(keys.iter_problem_type_updates(passes.get_logic(), base.problem_type.own_values)))
    report.conflicts += key_report.conflicts
    report.notes += key_report.notes
    return passes.splices, report


class _EditPasses:
    """Consecutive edits of one file, as splices of its original bytes."""

    def __init__(self, logic: LogicFile, reindex: ReindexMode) -> None:
        self.splices: Splices = []
        self._data, self._reindex = logic.data, reindex
        self._logic: LogicFile | None = logic

    def get_logic(self) -> LogicFile:
        self._logic = self._logic or parse_logic_file(apply_splices(self._data, self.splices))
        return self._logic

    def run_pass(self, change: Callable[[LogicEditor], Result]) -> Result:
        logic = self.get_logic()
        splices, result = edit_logic_file(logic, change, self._reindex)
        if splices := normalize_splices(logic.data, splices):
            self.splices = compose_splices(self._data, self.splices, splices) if self.splices else splices
            self._logic = None
        return result

    def apply_key_updates(self, changes: list[keys.KeyUpdate]) -> None:
        """Removals have their own pass, since an insertion is located relative to an adjacent key."""
        for is_removal in (False, True):
            if batch := [change for change in changes if (change.value is ABSENT) == is_removal]:
                self.run_pass(lambda editor: keys.apply_key_updates(editor, batch))


def _resolve_rules(logic: LogicFile) -> dict[str, object]:
    return logic.resolve_rules(lambda index: logic.solutions[index].identity)


def _check_incoming_rules(target: LogicFile, source: LogicFile) -> list[str]:
    """Refuse trees and networks that differ from the target's. Return a note on other rules that are not merged."""
    if not (rules := _resolve_rules(source)) or rules == _resolve_rules(target):
        return []
    if "Library" in rules:
        message = f"a {source.library_type} library is trained as a whole, so another Library cannot be merged into it"
        raise UnmergeableError(message, line=target.get_line("Library"), hint="replace the file instead")
    return [f"the incoming {name} is not merged" for name in rules]


def _require_mergeable_changes(target: LogicFile, source: LogicFile, ancestry: Ancestry) -> None:
    """Refuse an incoming change that has no merge rule, unless the target has already made it."""
    base, _, incoming_indices = ancestry
    settings = [
        {"IndexOrder": logic.index_order or ABSENT, "IsAPU": logic.hardware.get("IsAPU"), **logic.library_options}
        for logic in (base, target, source)
    ]
    unmerged_names = [
        name
        for name in settings[0] | settings[2]
        if settings[2].get(name) not in (side.get(name) for side in settings[:2])
    ]
    if (rules := _resolve_rules(source)) != _resolve_rules(target):
        # Rules that went with a removed solution are also removed from the target.
        removed = set(range(base.solution_count)) - incoming_indices.keys()
        kept_indices = [incoming_indices[index] for index in sorted(incoming_indices)]
        if removed and base.rule_references:
            splices, _ = edit_logic_file(base, lambda editor: editor.remove_solutions(removed), "compact")
            base = parse_logic_file(apply_splices(base.data, normalize_splices(base.data, splices)))
        expected_rules = base.resolve_rules(lambda index: source.solutions[kept_indices[index]].identity)
        unmerged_names += [name for name in rules | expected_rules if rules.get(name) != expected_rules.get(name)]
    if unmerged_names:
        message = f"the incoming side changes {unmerged_names[0]}, which is not merged by size or key"
        raise UnmergeableError(message, line=target.get_line(unmerged_names[0]), hint="make that change by hand first")
