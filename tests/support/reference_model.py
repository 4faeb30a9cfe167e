"""An independent model of a logic file, built with PyYAML. It must import nothing from tunepatch."""

from typing import NamedTuple

import yaml

NON_IDENTITY_KEYS = {"SolutionIndex", "SolutionUID", "SolutionNameMin", "KernelNameMin", "BaseName", "ProblemType"}
_LIST_SECTIONS = [
    "MinimumRequiredVersion",
    "ScheduleName",
    "ArchitectureName",
    "DeviceNames",
    "ProblemType",
    "Solutions",
    "IndexOrder",
    "ExactLogic",
    "RangeLogic",
    "TileSelectionIndices",
    "PerfMetric",
]
_HEADER_KEYS = (*_LIST_SECTIONS[:5], "CUCount", "IndexOrder", "PerfMetric", "LibraryType")


class ReferenceModel(NamedTuple):
    header: dict
    sizes: dict  # size key to a list of (identity, speed), in file order
    identities: set

    def get_size_sets(self):
        return {size: set(rows) for size, rows in self.sizes.items()}

    def is_equivalent(self, other):
        return (self.header, self.get_size_sets(), self.identities) == (
            other.header,
            other.get_size_sets(),
            other.identities,
        )


def load_reference(data):
    """An index that is out of range has the identity ("invalid", index)."""
    sections = _read_sections(yaml.load(data, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader))
    defaults = sections.get("DefaultSolution") or {}
    identities = [
        _to_hashable({key: value for key, value in (defaults | solution).items() if key not in NON_IDENTITY_KEYS})
        for solution in sections["Solutions"]
    ]
    key_length = max(sections["IndexOrder"]) + 1 if sections.get("IndexOrder") else None
    sizes = {}
    for size, (index, speed) in sections.get("ExactLogic") or []:
        identity = identities[index] if 0 <= index < len(identities) else ("invalid", index)
        sizes.setdefault(tuple(size[:key_length]), []).append((identity, speed))
    header = {key: sections.get(key) for key in _HEADER_KEYS}
    header["PerfMetric"] = header["PerfMetric"] or "DeviceEfficiency"
    header["LibraryType"] = header["LibraryType"] or "Euclidean"
    return ReferenceModel(header, sizes, set(identities))


def count_differences(old, new):
    """Return the sizes added, removed and reassigned, and the solutions added and removed."""
    reassigned = [
        size
        for size in old.sizes.keys() & new.sizes.keys()
        if {identity for identity, _ in old.sizes[size]} != {identity for identity, _ in new.sizes[size]}
    ]
    return (
        len(new.sizes.keys() - old.sizes.keys()),
        len(old.sizes.keys() - new.sizes.keys()),
        len(reassigned),
        len(new.identities - old.identities),
        len(old.identities - new.identities),
    )


def _read_sections(root):
    if isinstance(root, dict):
        library = root.get("Library")
        if isinstance(library, dict) and root.get("LibraryType") == "Matching":
            table = {"IndexOrder": library.get("indexOrder"), "ExactLogic": library.get("table")}
            return root | table | {"LibraryType": library.get("distance")}
        return root
    sections = dict(zip(_LIST_SECTIONS, root, strict=False))
    sections |= root[0]
    if isinstance(root[2], dict):
        sections |= {"ArchitectureName": root[2]["Architecture"], "CUCount": root[2].get("CUCount")}
    for item in root[len(_LIST_SECTIONS) :]:
        if isinstance(item, dict):
            sections["DefaultSolution"] = item
        elif isinstance(item, str) and not item.startswith("Fp16AltImpl"):
            sections.setdefault("LibraryType", item)
    return sections


def _to_hashable(value):
    if isinstance(value, dict):
        return frozenset((key, _to_hashable(item)) for key, item in value.items())
    return tuple(map(_to_hashable, value)) if isinstance(value, list) else value
