"""CLBlast's own headers, and the bugs reported in them."""

import json
import shutil

import pytest

import tunepatch
from support.corpus import SHARED
from support.running import run_cli
from support.samples import apply_edit
from tunepatch.clblast.queries import look_up_device
from tunepatch.core.source_tree import DirectoryTree

pytestmark = pytest.mark.slow

RADEON = "AMD Radeon Pro 450 Compute Engine"


def look_up_row(root, *device, kernel="copy"):
    vendor, device_type, architecture, name = device
    [match], notes = look_up_device(DirectoryTree(root), name, vendor, device_type, architecture, [kernel], ["32"])
    return match, notes


@pytest.mark.parametrize(
    ("device", "line", "matched", "values"),
    [
        (("NVIDIA", "GPU", "SM7.5", "Tesla T4"), 302, "device", [8, 8, 2, 1]),
        (("NVIDIA", "GPU", "SM7.5", "NVIDIA Tesla T4"), 303, "architecture default", [8, 8, 2, 1]),
        (("NVIDIA Corporation", "GPU", "", "Tesla T4"), 337, "vendor default", [8, 8, 4, 1]),
        (("AMD", "GPU", "gfx900:xnack-", "Radeon RX Vega"), 66, "vendor default", [32, 8, 1, 4]),
        (("AMD", "GPU", "gfx1100", RADEON), 102, "architecture default", [8, 16, 4, 1]),
        (("AMD", "GPU", "gfx9999", RADEON), 63, "device", [16, 8, 1, 2]),
        (("AuthenticAMD", "CPU", "", "skylake-avx512-AMD EPYC"), 408, "global default", [8, 8, 4, 1]),
        (("Intel", "GPU", "", "Intel(R) HD Graphics 5500 BroadWell U-Processor GT2"), 196, "device", [32, 16, 4, 1]),
        (("AMD", "GPU", "gfx803", "AMD Radeon R9 Fury X"), 25, "device", [16, 16, 1, 2]),
    ],
)
def test_lookup_selects_the_same_row_as_the_library(corpus, device, line, matched, values):
    match, _ = look_up_row(corpus("clblast-1.7.0"), *device)
    assert (match.line, match.matched, list(match.parameters.values())) == (line, matched, values)


def test_lookup_reports_similar_name(corpus):
    _, [note] = look_up_row(corpus("clblast-1.7.0"), "NVIDIA", "GPU", "SM7.5", "NVIDIA Tesla T4")
    assert "although 'Tesla T4' has a row" in note


def test_list_counts_every_device_row(corpus):
    devices = json.loads(run_cli(corpus("clblast-1.7.0"), "clblast", "list", "--format", "json").out)
    assert (len(devices), len({item["device"] for item in devices})) == (173, 161)
    assert sum(len(precisions) for item in devices for precisions in item["kernels"].values()) == 12231 - 3457


def get_lint_findings(root, **options):
    return [
        (item.path.rpartition("/")[2], item.line, item.severity) for item in tunepatch.lint(root, **options).findings
    ]


def test_releases_have_only_known_warnings(corpus):
    assert get_lint_findings(corpus("clblast-1.7.0")) == [
        ("xgemm_3232.hpp", 210, "warning"),
        ("xgemm_6464.hpp", 184, "warning"),
    ]
    assert {severity for _, _, severity in get_lint_findings(corpus("clblast-1.2.0"))} == {"warning"}


def test_gemmk_rule_applies_before_1_6_3(corpus):
    gemmk_findings = get_lint_findings(corpus("clblast-1.6.2"), clblast_version="1.6.2", select="gemmk-fault")
    assert len(gemmk_findings) == 52
    assert {item[:2] for item in gemmk_findings} >= {
        ("xgemm_32.hpp", 173),
        ("xgemm_32.hpp", 136),
        ("xgemm_3232.hpp", 178),
    }
    assert not get_lint_findings(corpus("clblast-1.6.2"), clblast_version="1.6.3", select="gemmk-fault")


def test_removed_device_uses_vendor_default(corpus, tmp_path):
    root, name = shutil.copytree(corpus("clblast-1.6.2"), tmp_path / "copy"), "Intel(R) Arc(TM) A770 Graphics"
    apply_edit(root, "clblast.remove-device", device=name)
    assert look_up_row(root, "Intel", "GPU", "", name, kernel="xgemm")[0].matched == "vendor default"


def test_real_tuner_output_is_imported(corpus, tmp_path):
    root = shutil.copytree(corpus("clblast-1.7.0"), tmp_path / "copy")
    plan = apply_edit(root, "clblast.import", files=SHARED / "corpus/tuner-json")
    matches = look_up_device(DirectoryTree(root), "pthread-skylake-avx512-AMD EPYC", precision=["32"]).matches
    rows = {item.kernel: list(item.parameters.values()) for item in matches if item.matched == "device"}
    stage = json.loads((SHARED / "corpus/tuner-json/clblast_xgemm_1_32.json").read_text())
    best = min(stage["results"], key=lambda result: result["time"])["parameters"]
    xgemm = [value for name, value in sorted(best.items()) if name != "PRECISION"]
    assert rows == {
        "copy": [8, 16, 4, 8],
        "invert": [16, 0, 4, 4],
        "trsv_routine": [24],
        "xdot": [32, 32],
        "xgemm": xgemm,
    }
    assert len(plan.paths) == 5
    assert not apply_edit(root, "clblast.import", files=SHARED / "corpus/tuner-json").paths


def test_copying_a_device_reports_the_files_without_it_and_leaves_the_defaults(corpus):
    plan = tunepatch.plan(
        tunepatch.edit("clblast.add-device", device="New", like="Quadro T2000"), corpus("clblast-1.5.3")
    )
    assert plan.counts == {"row": 62}
    assert "has no row to copy" in plan.notes[0]
    assert b"\n-" not in plan.diff().replace(b"\n--- ", b"")
