"""The state that the fast parser and the ruamel.yaml parser share while they parse parts of one file."""

from typing import NamedTuple

from tunepatch.core.text import get_line_number
from tunepatch.errors import TunepatchError
from tunepatch.yaml_cst.nodes import MAX_DEPTH, Alias, Document, MalformedYamlError, Mapping, Node, Sequence, get_items

MAX_ALIASED_VALUES = 2_000_000  # or one for each byte of the file, if that is more


class _ExpandedSize(NamedTuple):
    value_count: int
    height: int


class ParseState:
    """Anchors and aliases are identified by offset, so parsing a span again returns the same nodes for them."""

    def __init__(self, data: bytes, allow_ruamel: bool) -> None:
        self.data = data
        self.allow_ruamel = allow_ruamel
        self.used_ruamel = False
        self.anchors: dict[str, Node] = {}
        self.aliases: dict[int, Alias] = {}
        self.foreign_tags: set[int] = set()
        self._expanded_sizes: dict[Node, _ExpandedSize] = {}
        self._aliased_value_count = 0

    def build_document(self, roots: list[Node]) -> Document:
        aliases = list(self.aliases.values())
        return Document(self.data, roots, aliases, not self.used_ruamel, tuple(sorted(self.foreign_tags)))

    def get_checkpoint(self) -> tuple[int, int, int]:
        return len(self.anchors), len(self.aliases), self._aliased_value_count

    def restore_checkpoint(self, checkpoint: tuple[int, int, int]) -> None:
        """Discard the anchors and aliases of a failed parse."""
        anchor_count, alias_count, self._aliased_value_count = checkpoint
        while len(self.anchors) > anchor_count:
            self.anchors.popitem()
        while len(self.aliases) > alias_count:
            self.aliases.popitem()

    def add_anchor(self, name: str, node: Node) -> Node:
        """Return the node that aliases of `name` refer to."""
        node.anchor = name
        target = self.anchors.setdefault(name, node)
        if target.start != node.start:
            raise self.make_syntax_error(f"the anchor &{name} is defined twice", node.start)
        return target

    def add_alias(self, name: str, start: int, end: int, depth: int) -> Alias:
        if start in self.aliases:
            return self.aliases[start]
        if name not in self.anchors:
            raise self.make_syntax_error(f"*{name} has no complete anchor before it (a glob needs quotes)", start)
        size = self._measure_node(self.anchors[name])
        self.check_depth(depth + size.height, start)
        self._aliased_value_count += size.value_count
        if self._aliased_value_count > (limit := max(MAX_ALIASED_VALUES, len(self.data))):
            raise self.make_limit_error(f"aliases expand to more than the limit of {limit:,} values", start)
        alias = self.aliases[start] = Alias(start, end, self.anchors[name])
        return alias

    def check_depth(self, depth: int, offset: int) -> None:
        if depth > MAX_DEPTH:
            raise self.make_limit_error(f"nested deeper than the limit of {MAX_DEPTH} levels", offset)

    def make_syntax_error(self, problem: str, offset: int) -> MalformedYamlError:
        line = get_line_number(self.data, offset)
        return MalformedYamlError(f"not valid YAML: {problem}", line=line, hint="correct the syntax")

    def make_limit_error(self, message: str, offset: int, hint: str = "exclude the file") -> TunepatchError:
        return TunepatchError(message, line=get_line_number(self.data, offset), hint=hint)

    def _measure_node(self, node: Node) -> _ExpandedSize:
        node = node.resolve_alias()
        if not isinstance(node, Mapping | Sequence):
            return _ExpandedSize(1, 0)
        if node not in self._expanded_sizes:
            children = [entry.value for entry in node.entries] if isinstance(node, Mapping) else get_items(node)
            sizes = list(map(self._measure_node, children))
            value_count = 1 + sum(size.value_count for size in sizes)
            self._expanded_sizes[node] = _ExpandedSize(value_count, max((size.height + 1 for size in sizes), default=0))
        return self._expanded_sizes[node]
