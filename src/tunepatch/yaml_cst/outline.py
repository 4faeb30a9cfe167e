"""The keys of a mapping at every depth, with the types of their values."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache

from tunepatch.yaml_cst.nodes import KeyPath, Mapping, Scalar
from tunepatch.yaml_cst.nodes import Outline as Outline


def get_outline(mapping: Mapping) -> Outline:
    """Return the outline of `mapping`. Mappings with the same keys and types usually share one object."""
    if mapping.layout:
        return mapping.layout.outline
    outline = build_outline(mapping.load_transient())
    return _get_shared_outline(tuple(outline.types.items()), tuple(outline.duplicate_keys))


def build_outline(mapping: Mapping) -> Outline:
    types: dict[KeyPath, str] = {}
    duplicate_keys: list[KeyPath] = []
    for key, entry in mapping.effective_entries.items():
        value = entry.value
        types[key,] = type(value.value).__name__ if isinstance(value, Scalar) else ""
        if isinstance(child := value.resolve_alias(), Mapping):
            child_outline = child.layout.outline if child.layout else build_outline(child)
            types.update({(key, *path): type_name for path, type_name in child_outline.types.items()})
            if child is value:
                duplicate_keys += [(key, *path) for path in child_outline.duplicate_keys]
    return Outline(types, duplicate_keys + [(key,) for key in find_duplicate_keys(mapping)])


def find_duplicate_keys(mapping: Mapping) -> list[Hashable]:
    return [key for key, count in Counter(mapping.get_own_keys()).items() if count > 1]


@lru_cache(maxsize=128)
def _get_shared_outline(types: tuple[tuple[KeyPath, str], ...], duplicate_keys: tuple[KeyPath, ...]) -> Outline:
    return Outline(dict(types), list(duplicate_keys))
