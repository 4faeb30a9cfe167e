"""The header fields in which a generated patch records how to regenerate it."""

import json
import os
from typing import NamedTuple

from tunepatch.core.source_tree import DirectoryTree
from tunepatch.editing import parameter_types, registry
from tunepatch.editing.edit import Edit
from tunepatch.editing.patch_info import OWN_FIELD_PREFIX
from tunepatch.editing.plan import Recipe
from tunepatch.editing.recipe import parse_recipe, serialize_parameters
from tunepatch.errors import TunepatchError
from tunepatch.patches.dep3 import Header

_RECIPE_FIELD, _EDIT_FIELD, _OPTIONS_FIELD = (OWN_FIELD_PREFIX + name for name in ("Recipe", "Edit", "Options"))
_SHOW_FUNCTION = "show-function"


class PatchProvenance(NamedTuple):
    recipe: str | None  # a path relative to the source root
    edits: list[str]  # serialized, if there is no recipe in the source tree
    show_function: bool

    @classmethod
    def describe_recipe(cls, recipe: Recipe, source_tree: DirectoryTree, show_function: bool) -> "PatchProvenance":
        if recipe.path and os.path.isfile(recipe.path):
            path = source_tree.resolve_path(os.path.abspath(recipe.path))
            if not path.startswith("../") and path.isprintable() and path == path.strip():
                return cls(path, [], show_function)
        return cls(None, [_serialize_edit(edit, source_tree) for edit in recipe.edits], show_function)

    @classmethod
    def parse_header(cls, header: Header) -> "PatchProvenance | None":
        """Return None for a patch that tunepatch did not generate."""
        recipes, edits = header.get_values(_RECIPE_FIELD), header.get_values(_EDIT_FIELD)
        if not (recipes or edits):
            return None
        return cls(recipes[0] if recipes else None, edits, _SHOW_FUNCTION in header.get_values(_OPTIONS_FIELD))

    def set_header_fields(self, header: Header) -> None:
        header.set_field(_RECIPE_FIELD, [self.recipe] if self.recipe else [])
        header.set_field(_EDIT_FIELD, self.edits)
        header.set_field(_OPTIONS_FIELD, [_SHOW_FUNCTION] if self.show_function else [])

    def load_recipe(self, source_tree: DirectoryTree) -> Recipe:
        if self.recipe is None:
            return Recipe([_parse_edit(text, source_tree) for text in self.edits])
        if source_tree.resolve_path(self.recipe).startswith("../") or not source_tree.is_file(self.recipe):
            hint = f"restore it, or correct the {_RECIPE_FIELD} line"
            raise TunepatchError(f"its recipe {self.recipe} is not in the source tree", hint=hint)
        directory = os.path.dirname(os.path.join(source_tree.root, self.recipe))
        return parse_recipe(source_tree.read_bytes(self.recipe), self.recipe, directory)


def _serialize_edit(edit: Edit, source_tree: DirectoryTree) -> str:
    parameters = serialize_parameters(edit, source_tree.real_root)
    for name in parameters.keys() & {"paths", "exclude"}:  # an absolute path would tie the patch to this machine
        paths = getattr(edit, name)
        parameters[name] = [source_tree.resolve_path(path) if os.path.isabs(path) else path for path in paths]
    return f"{edit.name} {json.dumps(parameters)}" if parameters else edit.name


def _parse_edit(text: str, source_tree: DirectoryTree) -> Edit:
    name, _, json_text = text.partition(" ")
    try:
        arguments = dict(json.loads(json_text or "{}"))
    except (ValueError, TypeError, RecursionError) as error:
        hint = "restore it, or generate the patch again with --quilt"
        raise TunepatchError(f"its {_EDIT_FIELD} line is damaged", hint=hint) from error
    for parameter in registry.get_edit_class(name).get_parameters():
        if parameter.type is parameter_types.INPUTS and parameter.name in arguments:
            arguments[parameter.name] = parameter_types.resolve_input_paths(source_tree.root, arguments[parameter.name])
    return registry.make_edit(name, arguments)
