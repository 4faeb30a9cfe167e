"""`tunepatch clblast`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from tunepatch.cli import output
from tunepatch.cli.commands.edit_group import EditGroup
from tunepatch.cli.options import (
    add_tree_options,
    combine_decorators,
    make_format_option,
    open_source_tree,
    paths_argument,
    split_commas,
)
from tunepatch.core.formatting import escape_control_characters

if TYPE_CHECKING:
    from tunepatch.clblast.queries import LookupMatch, TunedDevice

_NONE = "none"


@click.group("clblast", cls=EditGroup, example="retune 'Tesla T4' --like 'Quadro T2000'")
def clblast() -> None:
    """Edit or query CLBlast's tuning database."""


_query_options = combine_decorators(
    paths_argument,
    click.option("--vendor", metavar="NAME", help="The device's vendor, such as NVIDIA."),
    click.option("--type", metavar="NAME", help="Its type: CPU, GPU or accelerator."),
    click.option("--architecture", metavar="NAME", help="Its architecture, such as SM7.5."),
    click.option("--kernel", metavar="NAME", multiple=True, help="Only these kernels, such as xgemm_direct."),
    click.option("--precision", metavar="NAME", multiple=True, help="Only these precisions, such as 32 or single."),
    make_format_option(),
    add_tree_options,
)


def _split_list_options(options: dict[str, Any]) -> dict[str, Any]:
    return options | {name: split_commas(options[name]) for name in ("kernel", "precision")}


@clblast.command("list", example="--vendor NVIDIA")
@_query_options
def list_devices(output_format: str, directory: str | None, jobs: int | None, **options: Any) -> None:
    """List the devices, and the kernels and precisions that each is tuned for."""
    from tunepatch.clblast import queries

    with open_source_tree(directory, jobs) as tree:
        devices = queries.list_devices(tree, **_split_list_options(options))
    if output_format == "json":
        output.write_json(list(map(_serialize_device, devices)))
    elif output.is_terminal():
        output.write_lines(_format_device_groups(devices))
    else:
        rows = [(*device[:-1], _format_coverage(device.kernels)) for device in devices]
        output.write_table(("device", "vendor", "type", "architecture", "tuned for"), rows)


def _serialize_device(device: "TunedDevice") -> dict[str, object]:
    return {
        "device": device.device,
        "vendor": device.vendor,
        "type": device.type,
        "architecture": device.architecture,
        "kernels": device.kernels,
    }


def _serialize_match(match: "LookupMatch") -> dict[str, object]:
    return {
        "kernel": match.kernel,
        "precision": match.precision,
        "path": match.path,
        "line": match.line,
        "matched": match.matched,
        "parameters": match.parameters,
    }


def _format_device_groups(devices: list["TunedDevice"]) -> Iterator[str]:
    """Group by block key, since a table with all columns is wider than a terminal."""
    kernels = sorted({kernel for device in devices for kernel in device.kernels})
    for block_key, group in groupby(devices, lambda device: device[1:4]):
        yield output.apply_style(escape_control_characters(" ".join(block_key)), "bold")
        yield from (
            escape_control_characters(f"  {device.device:24}  {_format_coverage(device.kernels, kernels)}")
            for device in group
        )


def _format_coverage(precisions_by_kernel: dict[str, list[int]], all_kernels: Sequence[str] = ()) -> str:
    """Such as 'copy, pad: 32 64; xgemm: 32'. Given all kernels, the largest group is just 'others'."""
    groups: dict[str, list[str]] = {}
    for kernel in all_kernels or precisions_by_kernel:
        groups.setdefault(" ".join(map(str, precisions_by_kernel.get(kernel, [_NONE]))), []).append(kernel)
    most_common = max(groups, key=lambda precisions: len(groups[precisions]))
    if most_common != _NONE and len(groups[most_common]) > 2 and all_kernels:
        del groups[most_common]
        groups[most_common] = ["others" if groups else "all kernels"]
    else:
        groups.pop(_NONE, None)
    return "; ".join(f"{', '.join(names)}: {precisions}" for precisions, names in groups.items())


@clblast.command("lookup", example="'Tesla T4' --vendor NVIDIA --type GPU --architecture SM7.5 --kernel copy")
@click.argument("device")
@_query_options
@click.option("--apple-fallback", is_flag=True, help="As on a Mac with Apple's CPU driver.")
def show_lookup(output_format: str, directory: str | None, jobs: int | None, **options: Any) -> None:
    """Show the parameters that the library would pick for a device.

    Give DEVICE and the options as OpenCL reports them. Without --vendor, the device is taken to be where its rows are.
    """
    from tunepatch.clblast.queries import look_up_device

    with open_source_tree(directory, jobs) as tree:
        matches, notes = look_up_device(tree, **_split_list_options(options))
    if output_format == "json":
        output.write_json(list(map(_serialize_match, matches)))
    else:
        output.write_lines(
            escape_control_characters(
                f"{path}:{line}: {kernel} {precision} ({matched}): "
                + " ".join(f"{name}={value}" for name, value in values.items())
            )
            for kernel, precision, path, line, matched, values in matches
        )
    output.print_notes(notes)
