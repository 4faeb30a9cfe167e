from tunepatch.core.change_set import ChangeSet
from tunepatch.core.splice import Splices
from tunepatch.editing.edit import EditResult
from tunepatch.tensile import logic_files, replacement
from tunepatch.tensile.detection import REPLACEMENT_KERNEL, is_logic_file, scan_enabled_spans
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.solution_edit import Selection, SolutionEdit
from tunepatch.yaml_cst.editor import Editor, edit_document
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath

_KEY_PATH = (REPLACEMENT_KERNEL,)


class DisableReplacementKernels(SolutionEdit):
    """Turn off every ReplacementKernel that is on.

    It reads every .yaml and .yml file, logic or not, and finds the key at any depth and in any spelling. With `where`
    or `exclude-where`, it reads only logic files.
    """

    name = "tensile.disable-replacement-kernels"
    unit = "value"
    example = "--exclude '**/archive/**'"

    def apply_changes(self, changes: ChangeSet) -> EditResult:
        if not self.where and not self.exclude_where:
            files = logic_files.select_yaml_files(changes, self.paths, self.exclude)
            return EditResult(sum(changes.stage_rewrites(_compute_disabling_splices, files)))
        statistics = self.edit_files(changes)
        if not statistics.has_selection:
            self.require_solutions_in_scope(changes)
        return EditResult(statistics.change_count, statistics.notes)

    def get_written_paths(self) -> list[KeyPath]:
        return [_KEY_PATH]

    def edit_selection(self, editor: LogicEditor, selection: Selection) -> int:
        logic, change_count = selection.logic, 0
        # DefaultSolution is changed if all solutions are selected. Otherwise they override its value.
        for mapping, _ in selection.get_target_mappings(_KEY_PATH):
            value = mapping.get_own_value(_KEY_PATH)
            if value is ABSENT and logic.defaults and not selection.is_whole_file:
                value = logic.defaults.get_own_value(_KEY_PATH)
            if value is not ABSENT and replacement.is_enabled(value, is_logic=True):
                editor.set_key(mapping, _KEY_PATH, replacement.get_disabled_value(value, is_logic=True))
                change_count += 1
        return change_count


def _compute_disabling_splices(path: str, data: bytes) -> tuple[Splices, int]:
    if (spans := scan_enabled_spans(data)) is not None:
        return [(start, end, b"false") for start, end in spans], len(spans)
    is_logic = is_logic_file(path, data)

    def disable_values(editor: Editor) -> int:
        values = list(replacement.iter_value_nodes(editor.document))
        # Aliases of the parent mapping receive the new value. Aliases of the value node keep the old value.
        editor.should_preserve_aliases = lambda target: any(value.start <= target.start < value.end for value in values)
        enabled_nodes = [node for value in values for node in replacement.list_enabled_nodes(value, is_logic)]
        for node in enabled_nodes:
            editor.replace_value(node, replacement.get_disabled_value(node.to_python(), is_logic))
        return len(enabled_nodes)

    return edit_document(data, disable_values)
