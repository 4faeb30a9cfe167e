"""The JSON that CLBlast's tuners write, reduced to the best parameters for each device, kernel and precision."""

import io
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tunepatch.clblast import names
from tunepatch.clblast.names import BlockKey
from tunepatch.core.source_tree import read_file, validate_file_size
from tunepatch.core.text import require_utf8
from tunepatch.errors import NoMatchError, TunepatchError, add_error_location

_SCALAR_ARGUMENTS = ("arg_alpha", "arg_beta")
_RERUN_HINT = "run the tuner again"


class TuningTarget(NamedTuple):
    block_key: BlockKey
    device: str
    family: str
    precision: int

    @property
    def entry_name(self) -> str:
        return f"{self.family}_{self.precision}"


class Measurement(NamedTuple):
    path: str
    sizes: dict[str, object]
    kernel: str
    time: float
    parameters: dict[str, int]


class TunerResults(NamedTuple):
    measurements: dict[TuningTarget, list[Measurement]]  # the fastest of each kernel
    skipped_families: set[str]


def read_best_measurements(inputs: Sequence[str], families: Collection[str]) -> TunerResults:
    """Read the results for `families`. Stages with the same kernel compete; those with different kernels combine."""
    family_names = {names.normalize_name(family): family for family in families}
    best: dict[TuningTarget, dict[str, Measurement]] = {}
    skipped_families = set()
    for path, data in _iter_result_files(inputs):
        with add_error_location(path):
            report = _parse_json(data)
            family = re.sub(r"_[0-9]+$", "", _get_field(report, "kernel_family", str).strip())
            if names.normalize_name(family) not in family_names:
                skipped_families.add(family)
                continue
            target, measurements = _parse_report(path, report, family_names[names.normalize_name(family)])
            best_by_kernel = best.setdefault(target, {})
            for measurement in measurements:
                fastest = best_by_kernel.setdefault(measurement.kernel, measurement)
                _require_same_sizes(next(iter(best_by_kernel.values())), measurement)
                if measurement.time < fastest.time:
                    best_by_kernel[measurement.kernel] = measurement
    return TunerResults({target: list(by_kernel.values()) for target, by_kernel in best.items()}, skipped_families)


def _iter_result_files(inputs: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for input_path in inputs:
        if os.path.isdir(input_path):
            candidates = _iter_directory_files(input_path)
        elif input_path.lower().endswith(".zip"):
            candidates = _iter_archive_members(input_path)
        else:
            yield input_path, read_file(input_path, input_path)[0]
            continue
        file_count = 0
        for path, data in candidates:
            # Tuners often run in a build directory, which has other JSON files.
            if os.path.basename(path).lower().startswith("clblast") or b"kernel_family" in data.replace(b"\0", b""):
                file_count += 1
                yield path, data
        if not file_count:
            hint = "name the directory in which the tuners ran, or a zip archive of it"
            raise NoMatchError("contains no .json file of a tuner", input_path, hint=hint)


def _iter_directory_files(top: str) -> Iterator[tuple[str, bytes]]:
    paths = (os.path.join(directory, name) for directory, _, file_names in os.walk(top) for name in file_names)
    return ((path, read_file(path, path)[0]) for path in _select_json_paths(paths))


def _iter_archive_members(archive_path: str) -> Iterator[tuple[str, bytes]]:
    import lzma
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(read_file(archive_path, archive_path)[0])) as archive:
            member_names = _select_json_paths(archive.namelist())
            validate_file_size(sum(archive.getinfo(name).file_size for name in member_names), archive_path)
            for name in member_names:
                yield f"{archive_path}/{name}", archive.read(name)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        hint = "download it again, or unpack it and import the directory"
        raise TunepatchError(f"cannot read the zip archive: {error}", archive_path, hint=hint) from error


def _select_json_paths(paths: Iterable[str]) -> list[str]:
    """Return the JSON files that are not hidden, in stage order, since the first measurement wins a tie."""
    selected = [path for path in paths if path.lower().endswith(".json") and os.path.basename(path)[0] != "."]
    return sorted(selected, key=lambda path: re.sub(r"[0-9]+", lambda number: number[0].zfill(9), path))


def _require_same_sizes(first: Measurement, second: Measurement) -> None:
    for name in sorted(first.sizes.keys() & second.sizes.keys()) if first.sizes is not second.sizes else ():
        if first.sizes[name] != second.sizes[name]:
            raise TunepatchError(
                f"was timed with {name}={second.sizes[name]}, but {first.path} with {first.sizes[name]}, "
                "so their times cannot be compared; import only one, or tune both at the same sizes"
            )


def _parse_json(data: bytes) -> Any:
    require_utf8(data)
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise TunepatchError(
            f"not valid JSON, perhaps truncated: {error.msg}; {_RERUN_HINT}", line=error.lineno
        ) from error
    except (RecursionError, ValueError) as error:
        raise TunepatchError(
            f"not a tuner's JSON: it is nested too deeply or has a number with too many digits; {_RERUN_HINT}"
        ) from error


def _parse_report(path: str, report: Any, family: str) -> tuple[TuningTarget, list[Measurement]]:
    vendor, device_type, architecture, device = (
        str(_get_field(report, f"clblast_device_{part}", str)).strip()
        for part in ("vendor", "type", "architecture", "name")
    )
    if not vendor or names.get_stored_name(device) in ("", names.DEFAULT):
        raise TunepatchError("names no device or no vendor; fill in clblast_device_name and clblast_device_vendor")
    target = TuningTarget(
        BlockKey(
            names.normalize_vendor(vendor),
            names.parse_device_type(device_type),
            names.normalize_architecture(architecture),
        ),
        names.get_stored_name(device),
        family,
        names.parse_precision(str(_get_field(report, "precision", str, int))),
    )
    sizes = {
        name: str(value).strip()
        for name, value in report.items()
        if name.startswith("arg_") and name not in _SCALAR_ARGUMENTS
    }
    if not (results := _get_field(report, "results", list)):
        raise TunepatchError(f"its results are empty, so no configuration ran; {_RERUN_HINT}, or leave this file out")
    return target, [_parse_measurement(path, target, sizes, result) for result in results]


def _parse_measurement(path: str, target: TuningTarget, sizes: dict[str, Any], result: object) -> Measurement:
    time, parameters = _get_field(result, "time", float, int), dict(_get_field(result, "parameters", dict))
    if (precision := parameters.pop("PRECISION", target.precision)) != target.precision:
        raise TunepatchError(f"is for precision {target.precision}, but a result has {precision!r:.20}; {_RERUN_HINT}")
    if not 0 <= time < 1e300 or not all(type(value) is int and 0 <= value < 1 << 63 for value in parameters.values()):
        raise TunepatchError(f"a result has a time or a parameter that is not a number from 0; {_RERUN_HINT}")
    return Measurement(path, sizes, _get_field(result, "kernel", str), time, parameters)


def _get_field(json_object: object, name: str, *types: type) -> Any:
    if not isinstance(json_object, dict) or type(json_object.get(name)) not in types:
        raise TunepatchError(f"has no usable '{name}'; import the JSON of a tuner from CLBlast 1.1.0 or later")
    return json_object[name]
