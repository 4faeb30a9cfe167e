"""The search for enabled values of ReplacementKernel, at any depth of any YAML file."""

from collections.abc import Iterator

from tunepatch.tensile.detection import REPLACEMENT_KERNEL, is_logic_file, scan_enabled_spans
from tunepatch.tensile.model.solution import LocatedValue
from tunepatch.yaml_cst.nodes import Document, Mapping, Node, Scalar, Sequence
from tunepatch.yaml_cst.parser import parse_document
from tunepatch.yaml_cst.scalars import resolve_scalar

_NEEDLE = REPLACEMENT_KERNEL.encode()


def find_enabled_values(path: str, data: bytes) -> list[LocatedValue]:
    """Return each enabled value of ReplacementKernel, in file order. A byte scan usually avoids parsing."""
    if (spans := scan_enabled_spans(data)) is not None:
        return [LocatedValue(True, start, end) for start, end in spans]
    is_logic = is_logic_file(path, data)
    value_nodes = iter_value_nodes(parse_document(data))
    nodes = {node.start: node for value_node in value_nodes for node in list_enabled_nodes(value_node, is_logic)}
    return [LocatedValue(nodes[start].to_python(), start, nodes[start].end) for start in sorted(nodes)]


def iter_value_nodes(document: Document) -> Iterator[Node]:
    """Yield the value of each ReplacementKernel that a loader would see, once however many aliases share it."""
    visited_ids = set()
    pending_nodes = list(document.roots)
    while pending_nodes:
        node = pending_nodes.pop().resolve_alias()
        if id(node) in visited_ids or isinstance(node, Scalar):
            continue
        visited_ids.add(id(node))
        if document.used_fast_parser and not document.aliases and document.data.find(_NEEDLE, node.start, node.end) < 0:
            continue
        if isinstance(node, Sequence):
            pending_nodes += node.items
        elif isinstance(node, Mapping):
            if (entry := node.get_entry(REPLACEMENT_KERNEL)) and id(entry) not in visited_ids:
                visited_ids.add(id(entry))
                yield entry.value
            if not node.layout or document.data.count(_NEEDLE, node.start, node.end) > bool(entry):
                entries = node.effective_entries.values()
                pending_nodes += (other.value for other in entries if other.key != REPLACEMENT_KERNEL)


def list_enabled_nodes(value_node: Node, is_logic: bool) -> list[Node]:
    """Return `value_node` if it is enabled, or the enabled items if it is a list."""
    if isinstance(value_node, Sequence):
        return [node for item in value_node.items for node in list_enabled_nodes(item, is_logic)]
    return [value_node] if is_enabled(value_node.to_python(), is_logic) else []


def is_enabled(value: object, is_logic: bool) -> bool:
    if isinstance(value, list):
        return any(is_enabled(item, is_logic) for item in value)
    # Tensile tests the truth value in a logic file, so there the string "false" is enabled.
    return bool(value) and (is_logic or not isinstance(value, str) or resolve_scalar(value) is not False)


def get_disabled_value(value: object, is_logic: bool) -> object:
    if isinstance(value, list):
        return [get_disabled_value(item, is_logic) for item in value]
    return False if is_enabled(value, is_logic) else value
