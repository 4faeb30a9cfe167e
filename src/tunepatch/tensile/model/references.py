"""References to solutions outside the size table: range rules, decision trees, their fallbacks and tile selection."""

from collections.abc import Iterator, Mapping

from tunepatch.tensile.model.size_table import Reference, make_reference
from tunepatch.yaml_cst import nodes
from tunepatch.yaml_cst.nodes import Alias, Node, Scalar, Sequence, find_value, get_items

# The sections that can hold a reference.
REFERENCE_SECTIONS = ("ExactLogic", "RangeLogic", "TileSelectionIndices", "Library")


def get_sequence(node: Node | None) -> Sequence | None:
    return target if node and isinstance(target := node.resolve_alias(), Sequence) else None


def iter_reference_lists(sections: Mapping[str, Node]) -> Iterator[tuple[Sequence, list[Reference]]]:
    """Yield each list in which every item refers to one solution, with the reference of each item."""
    for region in get_items(sections.get("Library")):
        if trees := get_sequence(find_value(region, "trees")):
            yield trees, [make_reference(find_value(tree, "solution") or tree) for tree in trees.items]
    section = sections.get("TileSelectionIndices")
    if tiles := get_sequence(find_value(section, "TileSelectionIndices") or section):
        yield tiles, list(map(make_reference, tiles.items))


def iter_range_references(rules: Node | None) -> Iterator[Reference]:
    """Range logic is a list of `[threshold, child]`, where the child is such a list or a solution index."""
    for rule in get_items(rules):
        for child in get_items(rule)[1:]:
            if isinstance(child.resolve_alias(), Scalar):
                yield make_reference(child)
            else:
                yield from iter_range_references(child)


def list_fallback_references(sections: Mapping[str, Node]) -> list[Reference]:
    fallbacks = (find_value(region, "fallback") for region in get_items(sections.get("Library")))
    return [make_reference(node) for node in fallbacks if node and node.to_python() not in (None, -1)]


def replace_references(node: Node, replacements: Mapping[int, object]) -> object:
    """Return the Python value of `node`, with each reference replaced by the value for its offset."""
    if node.start in replacements and isinstance(node, Scalar | Alias):
        return replacements[node.start]
    if isinstance(target := node.resolve_alias(), Sequence):
        return [replace_references(item, replacements) for item in target.items]
    if isinstance(target, nodes.Mapping):
        return {key: replace_references(entry.value, replacements) for key, entry in target.effective_entries.items()}
    return node.to_python()


def list_references(sections: Mapping[str, Node]) -> list[Reference]:
    return [
        *(reference for _, references in iter_reference_lists(sections) for reference in references),
        *iter_range_references(sections.get("RangeLogic")),
        *list_fallback_references(sections),
    ]
