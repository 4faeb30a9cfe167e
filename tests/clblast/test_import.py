import json
import zipfile

import pytest

from support.running import assert_cli_error, replace_text, run_cli, write_files
from support.samples import apply_edit

STAGE = "tuner-results/clblast_xgemm_1_32.json"
COPY_RESULTS = "tuner-results/clblast_copy_32.json"


def look_up_values(tree, kernel):
    [match] = json.loads(
        run_cli(
            tree, "clblast", "lookup", "PowerVR Example 1", "--kernel", kernel, "--precision", "32", "--format", "json"
        ).out
    )
    return list(match["parameters"].values())


def test_import_is_idempotent_and_overwrites_older_results(tree):
    apply_edit(tree, "clblast.import", files=[tree / COPY_RESULTS] * 2)
    assert look_up_values(tree, "copy") == [16, 8, 4, 2]  # the first wins a tie
    assert run_cli(tree, "clblast", "import", COPY_RESULTS).out == ""
    replace_text(tree / COPY_RESULTS, "0.412", "0.1")
    apply_edit(tree, "clblast.import", files=tree / COPY_RESULTS)
    assert look_up_values(tree, "copy") == [8, 8, 1, 1]


def test_two_devices_share_a_new_vendor(tree):
    write_files(
        tree, {"tuner-results/other/a.json": (tree / COPY_RESULTS).read_text().replace("Example 1", "Example 2")}
    )
    assert apply_edit(tree, "clblast.import", files=tree / "tuner-results").counts == {"row": 4}
    run_cli(tree, "lint", "--strict")


def test_results_without_sizes_are_imported(tree):
    report = json.loads((tree / STAGE).read_text())
    (tree / STAGE).write_text(
        json.dumps({name: value for name, value in report.items() if not name.startswith("arg_")})
    )
    run_cli(tree, "clblast", "import", "tuner-results", "-i")
    assert look_up_values(tree, "xgemm")[:2] == [1, 4]


def test_a_zero_time_is_reported(tree):
    replace_text(tree / COPY_RESULTS, "0.412", "0.000")
    assert "is zero" in run_cli(tree, "clblast", "import", COPY_RESULTS).err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"GEMMK": 0,"KREG": 1,', "", "lacks GEMMK, KREG, which xgemm_32 needs"),
        ('"GEMMK": 0,', '"GEMMK": 0,"NEW": 1,', "has NEW, which xgemm_32 lacks"),
        ('"KREG": 1,', '"KREG": 2,', "but it needs 'KREG = 1 when GEMMK=0'"),
        ("  ]\n}\n", "", "not valid JSON, perhaps truncated"),
        ('"results": [', '"results": [], "rest": [', "its results are empty"),
        ("4.870", "NaN", "not a number from 0"),
        ('"clblast_device_name"', '"name"', "has no usable 'clblast_device_name'"),
        ('"precision": "32"', '"precision": "64"', "is for precision 64, but a result has 32"),
    ],
)
def test_invalid_results_are_rejected(tree, old, new, cause):
    replace_text(tree / STAGE, old, new, count=-1)
    assert cause in assert_cli_error(tree, "clblast", "import", STAGE, "-i")


def test_stages_with_different_sizes_are_rejected(tree):
    replace_text(tree / STAGE, '"arg_m": "1024"', '"arg_m": "256"')
    assert "arg_m=1024, but" in assert_cli_error(tree, "clblast", "import", "tuner-results", "-i")


def test_unrelated_json_and_excluded_kernels_are_skipped(tree):
    (tree / "tuner-results/compile_commands.json").write_text("[]")
    result = run_cli(tree, "clblast", "import", "tuner-results", "--exclude", "**/xgemm")
    assert "not imported: xgemm" in result.err
    assert result.out.count("+++ ") == 2


def test_zip_archive_is_imported_without_its_unknown_family(tree):
    expected_diff = run_cli(tree, "clblast", "import", "tuner-results").out
    with zipfile.ZipFile(tree / "results.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (tree / "tuner-results").iterdir():
            archive.write(path, f"run/{path.name}")
        archive.writestr("__MACOSX/run/._clblast_copy_32.json", b"\0")
        archive.writestr("run/clblast_other_32.json", '{"kernel_family": "other_family"}')
    result = run_cli(tree, "clblast", "import", "results.zip")
    assert result.out == expected_diff
    assert "not imported: other_family" in result.err


def test_truncated_zip_archive_is_rejected(tree):
    write_files(tree, {"results.zip": b"PK\3\4"})
    assert "results.zip: cannot read the zip archive" in assert_cli_error(tree, "clblast", "import", "results.zip")


def test_results_of_only_unknown_families_are_rejected(tree):
    replace_text(tree / COPY_RESULTS, '"copy"', '"other"')
    assert "no selected header is for the results of other" in assert_cli_error(tree, "clblast", "import", COPY_RESULTS)
