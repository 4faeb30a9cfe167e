"""The top-level sections of a logic file, under the same names in the list form and both dict forms."""

import re
from functools import cached_property

from tunepatch.core.splice import Span
from tunepatch.core.text import get_line_number
from tunepatch.yaml_cst.nodes import ABSENT, Document, Mapping, Node, Sequence, find_value, get_python_value

PROBLEM_TYPE = "ProblemType"
HEADER_FIELDS = (
    "MinimumRequiredVersion",
    "ScheduleName",
    "ArchitectureName",
    "CUCount",
    "DeviceNames",
    "PerfMetric",
    "LibraryType",
)
# The items of the list form whose index is the same in every dialect.
LIST_SECTIONS = (
    "MinimumRequiredVersion",
    "ScheduleName",
    "ArchitectureName",
    "DeviceNames",
    PROBLEM_TYPE,
    "Solutions",
    "IndexOrder",
    "ExactLogic",
    "RangeLogic",
    "TileSelectionIndices",
    "PerfMetric",
)
# The list form's third item when it is a mapping, or a string that holds one.
HARDWARE = "Hardware"


class LogicHeader:
    """The sections of a logic file, or of a prefix of one.

    `sections` holds YAML nodes, for the model and LogicEditor only. Other modules use the methods.
    """

    def __init__(self, document: Document) -> None:
        self.document = document
        self.data = document.data
        self.root = root = document.roots[0] if document.roots else None
        self.is_list_form = isinstance(root, Sequence)
        self.sections: dict[str, Node] = {}
        if isinstance(root, Mapping):
            self.sections = {str(key): entry.value for key, entry in root.effective_entries.items()}
        elif isinstance(root, Sequence):
            self.sections = _name_list_items(root.items)

    def has_section(self, name: str) -> bool:
        return self.get_span(name) is not None

    def get_value(self, name: str) -> object:
        """Return the Python value of the section `name`, or ABSENT. A quoted hardware mapping is read as intended."""
        if name in ("ArchitectureName", "CUCount") and self.has_quoted_hardware:
            return self.hardware.get("Architecture" if name == "ArchitectureName" else name, ABSENT)
        return get_python_value(self.sections.get(name))

    def get_span(self, name: str) -> Span | None:
        node = self.sections.get(name)
        if name == "CUCount" and self.has_quoted_hardware and name in self.hardware:
            node = self.sections[HARDWARE]
        return (node.start, node.end) if node else None

    def get_line(self, name: str) -> int:
        span = self.get_span(name)
        return get_line_number(self.data, span[0]) if span else 1

    @cached_property
    def architecture(self) -> str:
        return str(self.get_value("ArchitectureName"))

    @cached_property
    def has_quoted_hardware(self) -> bool:
        """Whether the hardware mapping is inside a string, which makes Tensile skip the file."""
        value = get_python_value(self.sections.get(HARDWARE))
        return isinstance(value, str) and re.fullmatch(r"\s*\{\s*Architecture\s*:.*\}\s*", value) is not None

    @cached_property
    def hardware(self) -> dict[str, object]:
        """Architecture and, where they are set, CUCount and IsAPU."""
        value = get_python_value(self.sections.get(HARDWARE))
        if self.has_quoted_hardware:
            pairs = re.findall(r"(\w+)\s*:\s*([\w-]+)", str(value))
            return {key: int(text) if re.fullmatch(r"[0-9]{1,9}", text) else text for key, text in pairs}
        if not isinstance(value, dict):
            names = {"Architecture": "ArchitectureName", "CUCount": "CUCount", "IsAPU": "IsAPU"}
            value = {key: get_python_value(self.sections.get(name)) for key, name in names.items()}
        return {str(key): item for key, item in value.items() if item is not None and item is not ABSENT}


def _name_list_items(items: list[Node]) -> dict[str, Node]:
    sections: dict[str, Node | None] = dict(zip(LIST_SECTIONS, items, strict=False))
    sections["MinimumRequiredVersion"] = find_value(sections.get("MinimumRequiredVersion"), "MinimumRequiredVersion")
    sections[HARDWARE] = hardware = sections.get("ArchitectureName")
    if hardware and isinstance(hardware.resolve_alias(), Mapping):
        sections["ArchitectureName"] = find_value(hardware, "Architecture")
        sections["CUCount"] = find_value(hardware, "CUCount")
    # The meaning of the remaining items depends on the dialect, which only their values show.
    for item in items[len(LIST_SECTIONS) :]:
        if isinstance(item.resolve_alias(), Mapping):
            sections["DefaultSolution"] = item
        elif isinstance(text := item.to_python(), str) and not text.startswith("Fp16AltImpl"):
            sections.setdefault("LibraryType", item)
    return {name: node for name, node in sections.items() if node}
