"""The edits by name. Each family lists its edits in `FAMILY/edits/__init__.py`, and they are imported on demand."""

from collections.abc import Mapping
from importlib import import_module

from tunepatch.editing.edit import Edit
from tunepatch.errors import TunepatchError, format_suggestion

# The package of each family. `tunepatch.lint` is a function of the API, so no package can have that name.
FAMILIES = {"tensile": "tensile", "clblast": "clblast", "source": "source", "lint": "linting"}


def _get_edit_locations(family: str) -> Mapping[str, str]:
    """Return the `module:Class` of each edit name of `family`."""
    locations: Mapping[str, str] = import_module(f"tunepatch.{FAMILIES[family]}.edits").EDITS
    return locations


def list_edit_names(*families: str) -> list[str]:
    return [name for family in families or FAMILIES for name in sorted(_get_edit_locations(family))]


def get_edit_class(name: str) -> type[Edit]:
    family = name.partition(".")[0]
    if family not in FAMILIES or not (location := _get_edit_locations(family).get(name)):
        suggestion = format_suggestion(name, list_edit_names(), "see tunepatch --help")
        raise TunepatchError(f"unknown edit '{name}'{suggestion}")
    module_name, _, class_name = location.partition(":")
    edit_class: type[Edit] = getattr(import_module(f"tunepatch.{FAMILIES[family]}.edits.{module_name}"), class_name)
    return edit_class


def make_edit(name: str, arguments: dict[str, object]) -> Edit:
    """Create the edit `name` from `arguments`, which are keyed as in a recipe."""
    edit_class = get_edit_class(name)
    parameters = {parameter.name: parameter for parameter in edit_class.get_parameters()}
    for key in arguments:
        require_known_key(key, list(parameters), name)
    for parameter in parameters.values():
        if parameter.required and parameter.name not in arguments:
            raise TunepatchError(f"{name} needs '{parameter.name}' ({parameter.type.expected}); add it")
    return edit_class(**{parameters[key].attribute: value for key, value in arguments.items()})  # type: ignore[arg-type]


def require_known_key(key: str, known_keys: list[str], owner: str) -> None:
    if key not in known_keys:
        suggestion = format_suggestion(key, known_keys, "its keys are " + ", ".join(known_keys))
        raise TunepatchError(f"{owner} has no key '{key}'{suggestion}")
