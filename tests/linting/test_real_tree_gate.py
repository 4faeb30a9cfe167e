"""The gate on upstream's trees."""

import json
import shutil
from collections import Counter

import pytest
import yaml

import tunepatch
from support.running import replace_text, run_cli

pytestmark = pytest.mark.slow

HIPBLASLT = "hipblaslt-2025-05"
ALDEBARAN = "library/src/amd_detail/rocblaslt/src/Tensile/Logic/asm_full/aldebaran"
# It has unreferenced solutions.
EXAMPLE = f"{ALDEBARAN}/110CU/Equality/aldebaran_Cijk_Ailk_Bljk_HHS_BH_Bias_HAH_SAV.yaml"


def test_hipblaslt_output_fits_a_screen_and_has_only_the_true_errors(corpus):
    lines = run_cli(corpus(HIPBLASLT), "lint", status=1).out.splitlines()
    assert len(lines) < 60
    assert Counter(line.rpartition(" ")[2] for line in lines if ": error: " in line) == {"[bad-architecture]": 4}


def test_hipblaslt_baseline_matches_after_merging_and_reindexing_and_fails_on_a_new_finding(corpus, tmp_path):
    root = shutil.copytree(corpus(HIPBLASLT), tmp_path / "tree")
    run_cli(root, "lint", "--write-baseline", "baseline")
    run_cli(root, "lint", "--strict", "--baseline", "baseline")
    arguments = ["lint", "--strict", "--baseline", "baseline", EXAMPLE]

    logic = yaml.safe_load((root / EXAMPLE).read_text())
    new_solution = logic[5][-1] | {"DepthU": 4, "SolutionIndex": 0, "SolutionNameMin": "New"}
    logic[5], logic[7] = [new_solution], [[[7, 7, 1, 7], [0, 1.5]]]
    (tmp_path / "incoming.yaml").write_text(yaml.dump(json.loads(json.dumps(logic)), default_flow_style=None))
    run_cli(root, "tensile", "merge", tmp_path / "incoming.yaml", EXAMPLE, "-i")
    run_cli(root, "tensile", "drop-solutions", "--where", "SolutionIndex=0", EXAMPLE, "-i")
    run_cli(root, *arguments)

    new_index = len(yaml.safe_load((root / EXAMPLE).read_text())[5]) - 1
    replace_text(root / EXAMPLE, f"  - - [7, 7, 1, 7]\n    - [{new_index}, 1.5]\n", "")
    assert run_cli(root, *arguments, status=1).out.endswith(f"solution {new_index} [unreferenced-solution]\n")
    shutil.rmtree(root)


@pytest.mark.parametrize(
    ("name", "directory"),
    [
        ("tensile-styles", "."),
        ("clblast-1.2.0", "."),
        ("rocblas-5.5.1", "library/src/blas3/Tensile/Logic/nonMFMA_legacy"),
        (HIPBLASLT, f"{ALDEBARAN}/110CU/Equality"),
    ],
)
def test_default_fix_keeps_every_size_and_leaves_nothing_fixable(corpus, tmp_path, name, directory):
    original_root = corpus(name) / directory
    root = shutil.copytree(original_root, tmp_path / "tree")
    changed_paths = tunepatch.plan(tunepatch.edit("lint.fix"), root).paths
    report = tunepatch.lint(root, fix=True)
    assert report.fixed
    assert not [finding for finding in report.findings if finding.fixable]
    summary = json.loads(run_cli(root, "diff", original_root, root, "--format", "json", status=None).out)["summary"]
    assert [summary[f"sizes_{change}"] for change in ("added", "removed", "reassigned")] == [0, 0, 0]
    for path in changed_paths:
        if path.endswith(".yaml"):
            assert yaml.load((root / path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def test_type_migration_takes_one_command(corpus, tmp_path):
    root = shutil.copytree(corpus(HIPBLASLT) / ALDEBARAN / "104CU", tmp_path / "tree")
    run_cli(root, "lint", "--select", "wrong-type", status=1)
    run_cli(root, "lint", "--select", "wrong-type", "--fix")
    assert not tunepatch.plan(tunepatch.edit("lint.fix", select="wrong-type"), root).paths
