"""Selection of a device's rows, and the base classes of the edits that select rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tunepatch.clblast import database, names
from tunepatch.clblast.model import Entry, Row
from tunepatch.clblast.names import DEFAULT, BlockKey
from tunepatch.core.formatting import format_list
from tunepatch.core.source_tree import SourceTree
from tunepatch.editing import parameter_types
from tunepatch.editing.edit import Edit, declare_parameter
from tunepatch.errors import NoMatchError, TunepatchError, format_suggestion

WILDCARD = "*"


class BlockFilter(NamedTuple):
    vendor: str | None = None
    type: str | None = None
    architecture: str | None = None

    def normalize_names(self) -> "BlockFilter":
        vendor, device_type, architecture = self
        return BlockFilter(
            vendor and names.normalize_vendor(vendor),
            device_type and names.parse_device_type(device_type),
            architecture and names.normalize_architecture(architecture),
        )

    def matches_block(self, block_key: BlockKey) -> bool:
        return all(
            expected in (None, WILDCARD) or str(expected).casefold() == part.casefold()
            for expected, part in zip(self, block_key, strict=True)
        )


def parse_device_name(argument: str) -> str:
    return DEFAULT if argument.lower() in (DEFAULT, "kdevicenamedefault") else names.get_stored_name(argument)


def collect_device_names(entries: list[Entry]) -> set[str]:
    return {row.name for entry in entries for block in entry.blocks for row in block.rows} - {DEFAULT}


def filter_rows(entries: list[Entry], name: str, block_filter: BlockFilter) -> list[Row]:
    return [
        row
        for entry in entries
        for block in entry.blocks
        if block_filter.matches_block(block.key) and (row := block.get_row(name))
    ]


def collect_block_keys(rows: list[Row]) -> list[BlockKey]:
    return sorted({row.block.key for row in rows})


def find_device_rows(
    entries: list[Entry],
    name: str,
    block_filter: BlockFilter,
    option_name: str = "architecture",
    error_type: type[NoMatchError] = NoMatchError,
) -> list[Row]:
    """Return a device's rows. They must share one block key, unless the filter's architecture is WILDCARD."""
    rows = filter_rows(entries, name, block_filter)
    if not rows:
        if other_keys := collect_block_keys(filter_rows(entries, name, BlockFilter())):
            raise error_type(f"no row for '{name}' passes the filters; it is in {format_list(map(str, other_keys))}")
        hint = "see tunepatch clblast list"
        raise error_type(
            f"no selected header has a row for '{name}'{format_suggestion(name, collect_device_names(entries), hint)}"
        )
    if len(block_keys := collect_block_keys(rows)) > 1 and block_filter.architecture != WILDCARD:
        wildcard_hint = "" if option_name != "architecture" else f", or take all with architecture '{WILDCARD}'"
        raise TunepatchError(
            f"'{name}' is in {format_list(map(str, block_keys), 12)}; pick one with {option_name}{wildcard_hint}"
        )
    return rows


class RowEdit(Edit):
    """An edit with the filters that select entries and blocks."""

    unit = "row"

    kernel: Sequence[str] = declare_parameter(
        parameter_types.NAMES, "Only these kernels, such as xgemm_direct.", default=()
    )
    precision: Sequence[str] = declare_parameter(
        parameter_types.NAMES, "Only these precisions, such as 32 or single.", default=()
    )
    vendor: str | None = declare_parameter(parameter_types.NAME, "The device's vendor, such as NVIDIA.", default=None)
    type: str | None = declare_parameter(parameter_types.NAME, "Its type: CPU, GPU or accelerator.", default=None)
    architecture: str | None = declare_parameter(
        parameter_types.NAME, "Its architecture, such as SM7.5; `*` takes all.", default=None
    )

    def validate_parameters(self) -> None:
        self.filter = BlockFilter(self.vendor, self.type, self.architecture).normalize_names()
        for precision in self.precision:
            names.parse_precision(precision)

    def read_selected_entries(self, tree: SourceTree) -> list[Entry]:
        entries = database.exclude_fallback_entries(database.read_entries(tree, self.paths, self.exclude))
        return database.select_entries(entries, self.kernel, self.precision)


class DeviceEdit(RowEdit):
    """An edit of one device."""

    device: str = declare_parameter(
        parameter_types.NAME, "The device's name, or `default` for kDeviceNameDefault.", positional=True
    )

    @cached_property
    def row_name(self) -> str:
        return parse_device_name(self.device)


class TuningEdit(DeviceEdit):
    """An edit that sets a device's parameters from `like`, from `values`, or from `like` overridden by `values`."""

    like: str | None = declare_parameter(
        parameter_types.NAME, "Take the parameters of this device.", default=None, metavar="DEVICE"
    )
    like_architecture: str | None = declare_parameter(
        parameter_types.NAME, "The architecture of `like`, if it is under several.", default=None
    )
    values: Mapping[str, int] = declare_parameter(
        parameter_types.COUNTS, "Set these parameters.", default={}, metavar="NAME=VALUE"
    )

    def validate_parameters(self) -> None:
        super().validate_parameters()
        if not self.like and not self.values:
            raise TunepatchError(f"say which parameters '{self.device}' gets, with like DEVICE or values NAME=VALUE")

    @cached_property
    def source_name(self) -> str:
        return parse_device_name(self.like or DEFAULT)

    def find_source_rows(self, entries: list[Entry]) -> dict[Entry, Row]:
        """Return the row of `like` in each entry, regardless of the block filter."""
        block_filter = BlockFilter(architecture=self.like_architecture).normalize_names()
        return {
            row.block.entry: row
            for row in find_device_rows(entries, self.source_name, block_filter, "like-architecture")
        }

    def get_parameter_overrides(self, entry: Entry) -> dict[str, int]:
        values = {name.upper(): value for name, value in self.values.items()}
        return {name: values[name.upper()] for name in entry.parameters if name.upper() in values}

    def require_known_parameters(self, entries: list[Entry]) -> None:
        known_names = {name.upper() for entry in entries for name in entry.parameters}
        for name in self.values:
            if name.upper() not in known_names:
                hint = f"they have {format_list(sorted(known_names), 20)}"
                raise NoMatchError(
                    f"the selected rows have no parameter '{name}'{format_suggestion(name, known_names, hint)}"
                )
