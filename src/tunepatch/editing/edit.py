"""The base class of edits. An edit's parameters define its recipe keys, options, help and reference page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, dataclass_transform

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.formatting import escape_control_characters
from tunepatch.editing import parameter_types
from tunepatch.errors import TunepatchError

_REQUIRED = object()  # the default of a parameter that has none


class EditParameter(NamedTuple):
    attribute: str
    type: parameter_types.ParameterType
    help: str
    default: object
    positional: bool
    metavar: str | None
    # For a last positional list that paths can follow: whether a further command-line word belongs to the list.
    accepts_word: Callable[[str], bool] | None

    @property
    def name(self) -> str:
        return to_public_name(self.attribute)

    @property
    def required(self) -> bool:
        return self.default is _REQUIRED


class EditResult(NamedTuple):
    """The number of units that an edit changed, and its notes for the user."""

    change_count: int
    notes: Sequence[str] = ()
    # One deferred error per overwritten file. Raised after the last edit unless the file's content is unchanged.
    overwrite_errors: Sequence[TunepatchError] = ()


def to_public_name(identifier: str) -> str:
    return identifier.rstrip("_").replace("_", "-")


def declare_parameter(
    parameter_type: parameter_types.ParameterType,
    help: str,
    *,
    default: object = _REQUIRED,
    positional: bool = False,
    metavar: str | None = None,
    accepts_word: Callable[[str], bool] | None = None,
) -> Any:
    """Declare a recipe key, which is also a command-line argument if `positional` is true, and otherwise an option."""
    return EditParameter("", parameter_type, help, default, positional, metavar, accepts_word)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(declare_parameter,))
class _ParameterContainer(ABC):
    """Typed like a dataclass, but without the start-up time of `dataclasses` and its generated code."""

    _parameters: ClassVar[dict[str, EditParameter]]  # by attribute, those of base classes first

    def __init_subclass__(cls) -> None:
        cls._parameters = {
            attribute: value._replace(attribute=attribute)
            for base in reversed(cls.__mro__)
            for attribute, value in vars(base).items()
            if isinstance(value, EditParameter)
        }

    def __init__(self, **arguments: object) -> None:
        if unknown_names := sorted(arguments.keys() - self._parameters.keys()):
            raise TypeError(f"{type(self).__name__} has no parameter '{unknown_names[0]}'")
        for attribute, parameter in self._parameters.items():
            value = arguments.get(attribute, parameter.default)
            if value is _REQUIRED:
                raise TypeError(f"{type(self).__name__} requires the parameter '{attribute}'")
            if value is not parameter.default or value == {}:  # conversion copies a mutable default
                value = parameter_types.convert_value(parameter.type, parameter.name, value)
            setattr(self, attribute, value)
        self.validate_parameters()

    def validate_parameters(self) -> None:  # noqa: B027
        """Reject invalid combinations of parameters, before any file is read."""


class Edit(_ParameterContainer):
    """A subclass declares its parameters as attributes. Its docstring is its help, whose first line is the summary."""

    name: ClassVar[str]  # in recipes and patch headers, such as tensile.set
    unit: ClassVar[str]  # what `expect` counts
    example: ClassVar[str]  # arguments for the command

    paths: Sequence[str] = declare_parameter(
        parameter_types.PATHS, "Only these directories, files or globs.", default=(), metavar="PATH"
    )
    exclude: Sequence[str] = declare_parameter(
        parameter_types.PATHS, "Not these directories, files or globs.", default=(), metavar="PATH"
    )
    expect: int | None = declare_parameter(
        parameter_types.COUNT, "Fail unless the number of changes is this or 0.", default=None
    )
    optional: bool = declare_parameter(parameter_types.FLAG, "Succeed even if nothing matches.", default=False)

    def __repr__(self) -> str:
        return f"<{self.name} {self.get_explicit_parameters()}>"

    @classmethod
    def get_description(cls) -> str:
        from inspect import cleandoc

        return cleandoc(cls.__doc__ or "")

    @classmethod
    def get_parameters(cls) -> list[EditParameter]:
        """Return the edit's own parameters, positional ones first, and then those common to all edits."""
        return sorted(
            cls._parameters.values(),
            key=lambda parameter: (parameter.attribute in Edit._parameters, not parameter.positional),
        )

    def get_explicit_parameters(self) -> dict[str, object]:
        """Return the values that differ from their defaults, by recipe key."""
        values = ((parameter, getattr(self, parameter.attribute)) for parameter in self.get_parameters())
        return {parameter.name: value for parameter, value in values if value not in (parameter.default, {})}

    def format_subject(self) -> str:
        """Return the default subject of a patch, such as 'tensile: set StaggerU=0'."""
        words = [self.name.replace("-", " ").replace(".", ": ")]
        for parameter in self.get_parameters():
            if parameter.positional and parameter.type is not parameter_types.INPUTS:
                value = getattr(self, parameter.attribute)
                pairs = [f"{name}={item}" for name, item in value.items()] if isinstance(value, dict) else None
                words += pairs or (value if isinstance(value, tuple) else [str(value)])
        return escape_control_characters(" ".join(words))

    @property
    def is_destructive(self) -> bool:
        """Whether the edit deletes files, solutions, rows or keys."""
        return False

    @abstractmethod
    def apply_changes(self, changes: ChangeSet) -> EditResult:
        """Add this edit to `changes`, through which it also reads the tree."""
