"""Changes to header fields, which the list form identifies by index instead of by key."""

from collections.abc import Mapping

from tunepatch.errors import TunepatchError
from tunepatch.tensile.model.header import HARDWARE, LIST_SECTIONS
from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.yaml_cst import nodes
from tunepatch.yaml_cst.editor import Editor
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT

_HARDWARE_KEYS = {"ArchitectureName": "Architecture", "CUCount": "CUCount"}


def set_header_fields(editor: Editor, logic: LogicFile, fields: Mapping[str, object]) -> None:
    """Set each of `fields`. Only CUCount can be ABSENT, which removes it."""
    root = logic.root
    if isinstance(root, nodes.Mapping):
        for name, value in fields.items():
            if value is ABSENT:
                editor.remove_key(root, (name,))
            else:
                editor.set_key(root, (name,), value)
        return
    if hardware_changes := {key: fields[name] for name, key in _HARDWARE_KEYS.items() if name in fields}:
        _set_hardware(editor, logic, hardware_changes)
    for name, value in fields.items():
        if name in _HARDWARE_KEYS:
            continue
        if name in logic.sections:
            editor.replace_value(logic.sections[name], value)
        elif name in LIST_SECTIONS and isinstance(root, nodes.Sequence):
            items = [None] * (LIST_SECTIONS.index(name) - len(root.items)) + [value]
            editor.insert_items(root, None, [emit_flow(item).encode() for item in items])
        else:
            message = f"has no {name}, and its index in the list depends on the Tensile that will read the file"
            raise TunepatchError(message, hint=f"select only files that have one, with {name}='*' in where")


def _set_hardware(editor: Editor, logic: LogicFile, changes: dict[str, object]) -> None:
    """Tensile's header scan accepts neither a null CUCount nor a mapping that has only Architecture."""
    node = logic.sections[HARDWARE]
    hardware = {key: value for key, value in (logic.hardware | changes).items() if value not in (None, ABSENT)}
    if list(hardware) == ["Architecture"]:
        editor.replace_value(node, hardware["Architecture"])
    elif not isinstance(node.resolve_alias(), nodes.Mapping):
        editor.replace_value(node, hardware)
    else:
        for key, value in changes.items():
            if key in hardware:
                editor.set_key(node, (key,), value)
            elif nodes.find_value(node, key):
                editor.remove_key(node, (key,))
