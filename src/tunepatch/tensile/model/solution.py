"""Solutions, and the other mappings of a logic file that hold keys: DefaultSolution and ProblemType."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import compress, repeat, starmap
from typing import NamedTuple, cast

from tunepatch.tensile.model.header import PROBLEM_TYPE
from tunepatch.yaml_cst import nodes
from tunepatch.yaml_cst.layout_mapping import LayoutMapping
from tunepatch.yaml_cst.nodes import ABSENT, Document, KeyPath, Node, find_value
from tunepatch.yaml_cst.outline import Outline, get_outline
from tunepatch.yaml_cst.scalars import hash_number

SOLUTION_INDEX = "SolutionIndex"
SOLUTION_UID = "SolutionUID"
# The dict form of 2026 starts a solution with these keys, and sorts the rest.
LEADING_KEYS = (SOLUTION_INDEX, SOLUTION_UID, "KernelNameMin", "SolutionNameMin")
NON_IDENTITY_KEYS: frozenset[Hashable] = frozenset({*LEADING_KEYS, "BaseName", PROBLEM_TYPE})
CUSTOM_KERNEL_NAME = ("CustomKernelName",)
# The same value in some files of 2026.
NESTED_CUSTOM_KERNEL_NAME = ("CustomKernel", "name")
_CUSTOM_KERNEL_PATHS = (CUSTOM_KERNEL_NAME, NESTED_CUSTOM_KERNEL_NAME)

# Equal for two solutions with the same effective keys, apart from NON_IDENTITY_KEYS. As in Python, 0 == 0.0 == False.
Identity = frozenset[tuple[Hashable, Hashable]]


class LocatedValue(NamedTuple):
    value: object
    start: int
    end: int


def locate_node(node: Node | None) -> LocatedValue | None:
    return LocatedValue(node.to_python(), node.start, node.end) if node else None


def compute_identity(values: Mapping[Hashable, object]) -> Identity:
    identity_values = select_identity_values(values)
    for key in list(compress(identity_values, map(isinstance, identity_values.values(), repeat((list, dict))))):
        identity_values[key] = _to_hashable(identity_values[key])
    return frozenset(identity_values.items())


def select_identity_values(values: Mapping[Hashable, object]) -> dict[Hashable, object]:
    identity_values = dict(values)
    for key in NON_IDENTITY_KEYS:
        identity_values.pop(key, None)
    return identity_values


def _to_hashable(value: object) -> Hashable:
    if isinstance(value, list):
        return tuple(map(_to_hashable, value))
    if isinstance(value, dict):
        return frozenset((key, _to_hashable(item)) for key, item in value.items())
    return value


class KeyMapping:
    """A mapping of keys. `node` is for the model and LogicEditor only."""

    def __init__(self, document: Document, node: Node) -> None:
        self.document, self.node = document, node
        self.start, self.end = node.start, node.end

    @property
    def text(self) -> bytes:
        return self.document.data[self.start : self.end]

    @cached_property
    def own_values(self) -> Mapping[Hashable, object]:
        return cast(Mapping[Hashable, object], self.node.to_python())

    @property
    def outline(self) -> Outline:
        """The key paths and value types. Mappings with the same layout share one object."""
        return get_outline(cast(nodes.Mapping, self.node.resolve_alias()))

    @property
    def own_keys(self) -> frozenset[Hashable]:
        return self.node.layout.key_set if isinstance(self.node, LayoutMapping) else frozenset(self.own_values)

    def has_own_key(self, path: KeyPath) -> bool:
        return find_value(self.node, *path) is not None

    def get_own_value(self, path: KeyPath) -> object:
        """Return the value that is written at `path`, or ABSENT."""
        if len(path) == 1 and isinstance(self.node, nodes.Mapping):
            return self.node.get_value(path[0])  # builds no node
        node = find_value(self.node, *path)
        return ABSENT if node is None else node.to_python()

    def locate_own_value(self, path: KeyPath) -> LocatedValue | None:
        return locate_node(find_value(self.node, *path))


class DefaultSolution(KeyMapping):
    def __init__(self, document: Document, node: Node) -> None:
        super().__init__(document, node)
        self._checksums_by_keys: dict[frozenset[Hashable], int] = {}

    @cached_property
    def _hashes(self) -> dict[Hashable, int]:
        values = select_identity_values(self.own_values)
        return {key: value_hash for key, value in values.items() if (value_hash := hash_number(key, value))}

    def get_inherited_checksum(self, node: LayoutMapping) -> int:
        """Return the checksum of the keys that the solution `node` lacks."""
        if (checksum := self._checksums_by_keys.get(keys := node.layout.key_set)) is None:
            checksum = sum(map(self._hashes.__getitem__, self._hashes.keys() - keys))
            self._checksums_by_keys[keys] = checksum
        return checksum


class Solution(KeyMapping):
    """`index` is the position in the list, which references use whatever SolutionIndex says."""

    def __init__(
        self, document: Document, node: Node, index: int, defaults: DefaultSolution | None, problem_type: KeyMapping
    ) -> None:
        super().__init__(document, node)
        self.index, self.defaults, self.problem_type = index, defaults, problem_type

    def get_effective_value(self, path: KeyPath) -> object:
        """Return the solution's own value, else the one inherited from DefaultSolution or ProblemType, else ABSENT."""
        if len(path) == 1 and (value := self.get_own_value(path)) is not ABSENT:
            return value
        can_inherit = self.defaults or path[0] == PROBLEM_TYPE
        if not can_inherit and isinstance(self.node, LayoutMapping) and path[0] not in self.node.layout.key_set:
            return ABSENT  # without a search for the node
        node = self._find_effective_node(path)
        return ABSENT if node is None else node.to_python()

    def locate_effective_value(self, path: KeyPath) -> LocatedValue | None:
        return locate_node(self._find_effective_node(path))

    def _find_effective_node(self, path: KeyPath) -> Node | None:
        if node := find_value(self.node, *path):
            return node
        if path[0] == PROBLEM_TYPE:
            return find_value(self.problem_type.node, *path[1:])
        # Tensile takes a top-level key whole, from either the solution or the defaults.
        if self.defaults is None or (len(path) > 1 and self.has_own_key(path[:1])):
            return None
        return find_value(self.defaults.node, *path)

    @property
    def effective_values(self) -> Mapping[Hashable, object]:
        return self._add_defaults(self.own_values)

    def _add_defaults(self, values: Mapping[Hashable, object]) -> Mapping[Hashable, object]:
        return {**self.defaults.own_values, **values} if self.defaults else values

    def read_differing_values(
        self, other: "Solution", has_same_defaults: bool
    ) -> tuple[dict[Hashable, object], dict[Hashable, object]]:
        """Return the identity keys and values of both solutions, without some or all of those that are equal."""
        if has_same_defaults and isinstance(self.node, LayoutMapping) and isinstance(other.node, LayoutMapping):
            own_values, other_values = self.node.read_differing_values(other.node, NON_IDENTITY_KEYS)
            values = self._add_defaults(own_values), other._add_defaults(other_values)
        else:
            values = self.effective_values, other.effective_values
        return select_identity_values(values[0]), select_identity_values(values[1])

    @cached_property
    def identity(self) -> Identity:
        return compute_identity(self.effective_values)

    def compute_checksum(self) -> int:
        """Equal for solutions with one identity. For one with a layout, it is far cheaper than `identity`."""
        if not isinstance(node := self.node, LayoutMapping):
            return sum(starmap(hash_number, select_identity_values(self.effective_values).items()))
        checksum = node.compute_checksum(NON_IDENTITY_KEYS)
        return checksum + self.defaults.get_inherited_checksum(node) if self.defaults else checksum

    @property
    def text_without_index(self) -> bytes:
        """Equal for two solutions that differ only in SolutionIndex, and far cheaper than `identity`.

        It implies equal identities only if the defaults are equal and the text has no alias.
        """
        data, index_node = self.document.data, find_value(self.node, SOLUTION_INDEX)
        if index_node is None or not self.start <= index_node.start < self.end:
            return self.text
        return data[self.start : index_node.start] + data[index_node.end : self.end]

    @property
    def custom_kernel_name(self) -> str:
        """Empty for a generated kernel."""
        return self._get_first_string(*_CUSTOM_KERNEL_PATHS)

    @property
    def name(self) -> str:
        """The stored name, which Tensile recomputes and several solutions can share. It can be empty."""
        return self._get_first_string(*_CUSTOM_KERNEL_PATHS, ("SolutionNameMin",), ("KernelNameMin",))

    def _get_first_string(self, *paths: KeyPath) -> str:
        for path in paths:
            if (value := self.get_effective_value(path)) and isinstance(value, str):
                return value
        return ""
