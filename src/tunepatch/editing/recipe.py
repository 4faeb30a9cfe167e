"""Parsing and formatting of recipe files."""

import os
from collections.abc import Iterator

from tunepatch.core.source_tree import read_file
from tunepatch.core.text import get_line_number, require_utf8
from tunepatch.editing import parameter_types, registry
from tunepatch.editing.edit import Edit
from tunepatch.editing.patch_info import PatchInfo, validate_field
from tunepatch.editing.plan import Recipe
from tunepatch.errors import TunepatchError, add_error_location
from tunepatch.yaml_cst import nodes
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import Node, Scalar
from tunepatch.yaml_cst.parser import parse_document

_STRUCTURE_HINT = "a recipe is a mapping with 'edits', a list of edits"


def load_recipe(path: str | os.PathLike[str]) -> Recipe:
    path = os.fspath(path)
    return parse_recipe(read_file(path, path)[0], path)


def parse_recipe(data: bytes, path: str, directory: str | None = None) -> Recipe:
    """The input files of edits are relative to `directory`, by default the recipe's."""
    with add_error_location(path):
        require_utf8(data)
        return _RecipeParser(data, path, os.path.dirname(path) if directory is None else directory).parse_root()


class _RecipeParser:
    def __init__(self, data: bytes, path: str, directory: str) -> None:
        self.data, self.path, self.directory = data, path, directory

    def get_line(self, node: Node) -> int:
        return get_line_number(self.data, node.start if node.key_end is None else node.key_end)

    def parse_root(self) -> Recipe:
        roots = [root for root in parse_document(self.data).roots if root.to_python() is not None]
        if len(roots) != 1:
            cause, line = ("contains a second YAML document", self.get_line(roots[1])) if roots else ("is empty", 1)
            raise TunepatchError(f"{cause}; {_STRUCTURE_HINT}", line=line)
        entries = self.parse_mapping(roots[0], "a recipe", ["patch", "edits"], _STRUCTURE_HINT)
        if not (items := self.get_items(entries.get("edits"))):
            raise TunepatchError(f"has no edits; {_STRUCTURE_HINT}", line=self.get_line(entries.get("edits", roots[0])))
        patch = self.parse_patch_info(entries["patch"]) if "patch" in entries else PatchInfo()
        return Recipe(list(map(self.parse_edit, items)), patch, self.path, list(map(self.get_line, items)))

    def get_items(self, node: Node | None) -> list[Node]:
        if node is None or node.to_python() is None:
            return []
        return resolved.items if isinstance(resolved := node.resolve_alias(), nodes.Sequence) else [node]

    def parse_mapping(self, node: Node, owner: str, known_keys: list[str] | None, hint: str = "") -> dict[str, Node]:
        if node.to_python() is None:
            return {}
        if not isinstance(mapping := node.resolve_alias(), nodes.Mapping):
            hint = hint or "write each as 'key: value' on a line of its own, indented"
            raise TunepatchError(f"{owner} takes keys with values; {hint}", line=self.get_line(node))
        for entry in mapping.entries:
            with add_error_location(self.path, get_line_number(self.data, entry.start)):
                if entry.key is not nodes.MERGE and mapping.get_entry(entry.key) is not entry:
                    raise TunepatchError(f"'{entry.key}' is given twice; keep one")
                if known_keys and entry.key is not nodes.MERGE:
                    registry.require_known_key(str(entry.key), known_keys, owner)
        return {str(key): entry.value for key, entry in mapping.effective_entries.items()}

    def parse_edit(self, item: Node) -> Edit:
        with add_error_location(self.path, self.get_line(item)):
            if isinstance(scalar := item.resolve_alias(), Scalar):
                return registry.make_edit(scalar.text.strip(), {})
            entries = self.parse_mapping(item, "an edit", None)
            if len(entries) != 1:
                raise TunepatchError("an item of 'edits' names one edit; indent its keys further than its name")
            [(name, body)] = entries.items()
            types = {parameter.name: parameter.type for parameter in registry.get_edit_class(name).get_parameters()}
            value_nodes = self.parse_mapping(body, name, list(types))
            return registry.make_edit(
                name, {key: self.parse_value(key, node, types[key]) for key, node in value_nodes.items()}
            )

    def parse_value(self, name: str, node: Node, parameter_type: parameter_types.ParameterType) -> object:
        with add_error_location(self.path, self.get_line(node)):
            if node.to_python() is None:
                raise TunepatchError(
                    f"'{name}' has no value; it takes {parameter_type.expected} (text with # needs quotes)"
                )
            if parameter_type.shape == "pairs":
                self.parse_mapping(node, f"'{name}'", None)
            value = parameter_types.convert_value(
                parameter_type, name, _get_source_value(node) if parameter_type.textual else node.to_python()
            )
        return (
            parameter_types.resolve_input_paths(self.directory, value)
            if parameter_type is parameter_types.INPUTS
            else value
        )

    def parse_patch_info(self, node: Node) -> PatchInfo:
        entries = self.parse_mapping(node, "'patch'", list(PatchInfo._fields))
        info = PatchInfo(fields=tuple(self.parse_fields(entries.pop("fields"))) if "fields" in entries else ())
        for name, value_node in entries.items():
            with add_error_location(self.path, self.get_line(value_node)):
                info = info.merge_values(**{name: str(self.parse_value(name, value_node, parameter_types.TEXT))})
        return info

    def parse_fields(self, node: Node) -> Iterator[tuple[str, str]]:
        for name, values in self.parse_mapping(node, "'fields'", None).items():
            for item in self.get_items(values) or [values]:
                with add_error_location(self.path, self.get_line(item)):
                    yield validate_field(name, str(self.parse_value(name, item, parameter_types.TEXT)))


def _get_source_value(node: Node) -> object:
    """Like `node.to_python`, with every scalar as its source text."""
    node = node.resolve_alias()
    if isinstance(node, nodes.Mapping):
        return {key: _get_source_value(entry.value) for key, entry in node.effective_entries.items()}
    return node.text if isinstance(node, Scalar) else list(map(_get_source_value, nodes.get_items(node)))


def serialize_parameters(edit: Edit, directory: str) -> dict[str, object]:
    """Return the explicit parameters of `edit` as they are written in a recipe in `directory`."""
    keys = edit.get_explicit_parameters()
    for parameter in edit.get_parameters():
        if isinstance(value := keys.get(parameter.name), tuple):
            value = [
                os.path.relpath(item, directory) if parameter.type is parameter_types.INPUTS else item for item in value
            ]
            keys[parameter.name] = value[0] if len(value) == 1 else value
    return keys


def format_recipe(recipe: Recipe) -> str:
    lines = []
    info = recipe.patch
    for name in ("subject", "author", "date"):
        if text := getattr(info, name):
            lines.append(f"  {name}: {emit_flow(text)}")
    if info.description:
        paragraph = info.description.split("\n")
        if all(line.isprintable() for line in paragraph) and not paragraph[0].startswith(" "):
            lines += ["  description: |", *(f"    {line}".rstrip() for line in paragraph)]
        else:
            lines.append(f"  description: {emit_flow(info.description)}")
    fields = {name: [value for other, value in info.fields if other == name] for name, _ in info.fields}
    if fields:
        lines += [
            "  fields:",
            *(
                f"    {emit_flow(name)}: {emit_flow(values if values[1:] else values[0])}"
                for name, values in fields.items()
            ),
        ]
    lines = ["patch:", *lines, "edits:"] if lines else ["edits:"]
    for edit in recipe.edits:
        keys = serialize_parameters(edit, ".")
        lines += [
            f"  - {edit.name}{':' if keys else ''}",
            *(f"      {name}: {emit_flow(value)}" for name, value in keys.items()),
        ]
    return "\n".join(lines) + "\n"
