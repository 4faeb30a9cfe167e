from tunepatch.tensile.key_edit import KeyEdit
from tunepatch.tensile.logic_editor import LogicEditor
from tunepatch.tensile.model.solution import CUSTOM_KERNEL_NAME, NESTED_CUSTOM_KERNEL_NAME, KeyMapping
from tunepatch.tensile.solution_edit import Selection
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath

_CU_COUNT = "CUCount"


class RemoveKey(KeyEdit):
    """Remove a key, so that Tensile's default applies.

    If all solutions of a file are selected, the key is also removed from DefaultSolution. A key that Tensile needs,
    such as KernelLanguage or any header field but CUCount, cannot be removed. Removing CustomKernelName also removes
    the CustomKernel mapping that holds the name in some files of 2026.
    """

    name = "tensile.remove-key"
    example = "InternalSupportParams.KernArgsVersion"

    @property
    def is_destructive(self) -> bool:
        return True

    def validate_parameters(self) -> None:
        if self.key != _CU_COUNT:
            super().validate_parameters()

    def edit_selection(self, editor: LogicEditor, selection: Selection) -> int:
        if self.key != _CU_COUNT:
            return super().edit_selection(editor, selection)
        if not selection.logic.has_section(_CU_COUNT):
            return 0
        editor.set_header_field(_CU_COUNT, ABSENT)
        return 1

    def find_targets(self, selection: Selection) -> list[tuple[KeyMapping, KeyPath]]:
        targets = super().find_targets(selection)
        if self.key_path == CUSTOM_KERNEL_NAME:  # the rest of the mapping describes that kernel
            candidates = selection.get_target_mappings(NESTED_CUSTOM_KERNEL_NAME)
            targets += [(mapping, path[:1]) for mapping, path in candidates if mapping.has_own_key(path)]
        return targets

    def edit_key(self, editor: LogicEditor, mapping: KeyMapping, path: KeyPath) -> None:
        editor.remove_key(mapping, path)
