"""An edit of a mutated header or tuner result raises TunepatchError, or gives the expected rows."""

import json
import re
from typing import NamedTuple

import pytest
from hypothesis import example, given

import tunepatch
from support.fuzzing import edit_files, mutate_bytes
from support.running import run_cli, write_files
from support.samples import COPY, FIXTURES

HEADER = (FIXTURES / COPY).read_bytes()
TUNER_RESULT = (FIXTURES / "tuner-results/clblast_copy_32.json").read_bytes()
COMMENT_OR_STRING_PATTERN = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
ROW_PATTERN = re.compile(r'(?:Name\s*\{\s*"((?:\\.|[^"\\])*)"\s*\}|kDeviceNameDefault)\s*,\s*Params\s*\{([^}]*)\}')


class Row(NamedTuple):
    device: str  # empty for a default row
    values: list[int]


def parse_rows(header):
    """The reference parser: return the rows of `header` in file order."""
    code = COMMENT_OR_STRING_PATTERN.sub(lambda match: match[1] or " ", header.decode(errors="replace"))
    return [
        Row(device.strip(), [int(value) for value in re.findall(r"-?\d+", values)])
        for device, values in ROW_PATTERN.findall(code)
    ]


def replace_value(row, index, value):
    return Row(row.device, [*row.values[:index], value, *row.values[index + 1 :]])


def widen_rows(rows):
    return [Row(device, values + [0] * (18 - len(values))) for device, values in rows]


def retune_row(rows):
    return [replace_value(row, 2, 1) if row.device == "Tesla T4" else row for row in rows]


def add_row(rows):
    [index] = [index for index, row in enumerate(rows) if row.device == "Tesla T4"]
    return [*rows, Row("Tesla T5", rows[index].values)]


def remove_row(rows):
    return [row for row in rows if row.device != "Quadro T2000"]


def add_parameter(rows):
    return [replace_value(row, 4, 7) for row in rows]


# The edit's name and keys, and the reference implementation.
CASES = {
    "clblast.widen": ({"width": 18}, widen_rows),
    "clblast.retune": ({"device": "Tesla T4", "values": {"COPY_VW": 1}}, retune_row),
    "clblast.add-device": ({"device": "Tesla T5", "like": "Tesla T4"}, add_row),
    "clblast.remove-device": ({"device": "Quadro T2000"}, remove_row),
    "clblast.add-parameter": ({"kernel": "copy", "values": {"NEW": 7}}, add_parameter),
}


def assert_edit_matches_reference(edit_name, header, *, allow_error):
    keys, apply_reference_edit = CASES[edit_name]
    edited_files = edit_files({COPY: header}, tunepatch.edit(edit_name, **keys), allow_error=allow_error)
    if edited_files is None:
        return
    actual_rows, expected_rows = parse_rows(edited_files[COPY]), apply_reference_edit(parse_rows(header))
    if edit_name == "clblast.add-device":  # the position of a new row depends on its neighbors' names
        actual_rows, expected_rows = sorted(actual_rows), sorted(expected_rows)
    assert actual_rows == expected_rows
    # A second run must parse the result, and find nothing to change.
    if edit_name != "clblast.remove-device":  # which reports an absent device as an error
        assert edit_files(edited_files, tunepatch.edit(edit_name, **keys), allow_error=False) == edited_files


@pytest.mark.parametrize("edit_name", CASES)
def test_edit_of_valid_header_succeeds(edit_name):
    assert len(parse_rows(HEADER)) == HEADER.count(b"Params{")
    for header in (HEADER, HEADER.replace(b"\n", b"\r\n")):
        assert_edit_matches_reference(edit_name, header, allow_error=False)


@pytest.mark.slow
@pytest.mark.parametrize("edit_name", CASES)
@given(header=mutate_bytes(HEADER))
@example(header=HEADER)
def test_edit_of_mutated_header_fails_or_matches_reference(edit_name, header):
    assert_edit_matches_reference(edit_name, header, allow_error=header != HEADER)


@pytest.mark.slow
@given(header=mutate_bytes(HEADER))
@example(header=HEADER)
def test_lookup_in_mutated_header_fails_or_returns_existing_row(tmp_path_factory, header):
    root = write_files(tmp_path_factory.mktemp("fuzz"), {COPY: header})
    result = run_cli(root, "clblast", "lookup", "Tesla T4", "--format", "json", status=None)
    assert result.status in ((0,) if header == HEADER else (0, 2))
    for match in json.loads(result.out) if result.status == 0 else []:
        values = list(match["parameters"].values())
        assert values in [row.values[: len(values)] for row in parse_rows(header)]


def assert_import_adds_fastest_result(directory, tuner_result, *, allow_error):
    write_files(directory, {"result.json": tuner_result})
    edit = tunepatch.edit("clblast.import", files=directory / "result.json")
    if (edited_files := edit_files({COPY: HEADER}, edit, allow_error=allow_error)) is None:
        return
    assert not tunepatch.lint(write_files(directory, edited_files), jobs=1).findings
    report = json.loads(tuner_result)
    if len({result["kernel"] for result in report["results"]}) > 1:
        return  # the results of different kernels combine instead of competing
    parameters = min(report["results"], key=lambda result: result["time"])["parameters"]
    values = [parameters[name] for name in ("COPY_DIMX", "COPY_DIMY", "COPY_VW", "COPY_WPT")] + [0] * 12
    new_rows = [Row(report["clblast_device_name"].strip(), values), Row("", values)]
    assert sorted(parse_rows(edited_files[COPY])) == sorted(parse_rows(HEADER) + new_rows)


def test_import_of_valid_tuner_result_succeeds(tmp_path):
    assert_import_adds_fastest_result(tmp_path, TUNER_RESULT, allow_error=False)


@pytest.mark.slow
@given(tuner_result=mutate_bytes(TUNER_RESULT))
@example(tuner_result=TUNER_RESULT)
def test_import_of_mutated_tuner_result_fails_or_adds_fastest_result(tmp_path_factory, tuner_result):
    assert_import_adds_fastest_result(
        tmp_path_factory.mktemp("fuzz"), tuner_result, allow_error=tuner_result != TUNER_RESULT
    )
