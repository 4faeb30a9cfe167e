"""The lint rules for CLBlast's database headers."""

import pytest

import tunepatch
from support.running import assert_cli_error, read_tree, replace_text, run_cli, write_files
from support.samples import COPY, XGEMM
from tunepatch.clblast.rules import HeaderChecker

SCRIPT = "clblast/scripts/database/database/clblast.py"
T4 = f'          {{ Name{{"{"Tesla T4":50}"}}, Params{{ 8, 32, 2, 1{", 0" * 12} }} }},\n'
VIOLATIONS = [
    ("malformed-header", COPY, "Params{ 8, 32, 2, 1", "Params{ 8, 32, x, 1", 39),
    ("malformed-header", COPY, "Params{ 8, 32, 2, 1", "Params{ 8 32, 2, 1", 39),
    ("malformed-header", COPY, T4, f"<<<<<<< ours\n{T4}", 39),
    ("malformed-header", COPY, "  }\n};\n", "", 55),
    ("row-width", COPY, "Params{ 8, 32, 2, 1", "Params{ 8, 32, 2, 1, 0", 39),
    ("short-row", COPY, "Params{ 8, 32, 2, 1, 0", "Params{ 8, 32, 2, 1", 39),
    ("nonzero-padding", COPY, "Params{ 8, 32, 2, 1, 0", "Params{ 8, 32, 2, 1, 4", 39),
    ("duplicate-row", COPY, T4, T4 * 2, 40),
    ("duplicate-row", COPY, '"gfx90c"', '"gfx1035"', 21),
    ("missing-default", COPY, "          { kDeviceNameDefault", "//", 10),
    ("missing-default", COPY, '{ "default", {', '{ "Other", {', 8),
    ("missing-default", COPY, 'kDeviceTypeAll, "default"', 'kDeviceTypeCPU, "Other"', 6),
    ("misnamed-entry", COPY, "Precision::kSingle", "Precision::kDouble", 6),
    ("duplicate-row", COPY, '"COPY_DIMY"', '"COPY_DIMX"', 7),
    ("name-length", COPY, "Tesla T4", " " * 8, 39),
    ("name-length", COPY, "Tesla T4", "Tesla T400", 39),
    ("parameter-constraint", COPY, "Params{ 8, 32, 2, 1", "Params{ 8, 32, 3, 1", 39),
    ("parameter-constraint", XGEMM, "Params{ 0, 1, 32, 2, 16", "Params{ 0, 2, 32, 2, 16", 11),
    ("parameter-constraint", XGEMM, "Params{ 0, 1, 32, 2, 16, 16", "Params{ 0, 1, 32, 2, 0, 0", 11),
    ("untuned-parameters", XGEMM, "Params{ 0, 1, 32, 2, 8, 8", "Params{ 0, 1, 4, 2, 8, 8", 16),
    ("gemmk-fault", XGEMM, "1, 4, 1, 1, 8, 8, 32, 8, 8, 32", "1, 4, 1, 1, 8, 8, 32, 8, 8, 64", 12),
    ("misnamed-entry", COPY, '"Copy"', '"copy"', 6),
    ("unknown-parameter", COPY, "COPY_VW", "COPY_WV", 7),
    ("width-mismatch", SCRIPT, "PARAMETERS_LENGTH = 16", "PARAMETERS_LENGTH = 14", 2),
    ("unreachable-block", COPY, '"NVIDIA"', '"NVIDIA Corporation"', 35),
    ("unreachable-block", COPY, '"gfx90c"', '"gfx900"', 21),
]
VALID_GEMMK_VALUES = "1, 4, 1, 1, 8, 8, 32, 8, 8, 32"
INVALID_GEMMK_VALUES = "1, 4, 1, 1, 8, 8, 32, 8, 8, 64"


def test_every_rule_has_a_injected_violation():
    assert {violation[0] for violation in VIOLATIONS} == {rule.name for rule in HeaderChecker.rule_classes}


@pytest.mark.parametrize(("rule", "path", "old", "new", "line"), VIOLATIONS)
def test_injected_violation_is_the_only_finding(tree, rule, path, old, new, line):
    replace_text(tree / path, old, new)
    assert [finding[:3] for finding in tunepatch.lint(tree, jobs=1).findings] == [(path, line, rule)]


def test_second_block_of_a_vendor_is_unreachable(tree):
    replace_text(tree / COPY, '"NVIDIA"', '"AMD"')
    [finding] = tunepatch.lint(tree, select="unreachable-block").findings
    assert "AMD GPU has an earlier block" in finding.message


def test_added_parameter_is_not_unknown(tree):
    run_cli(tree, "clblast", "add-parameter", "copy", "COPY_UNROLL=1", "-i")
    assert not tunepatch.lint(tree).findings


@pytest.mark.slow
def test_gemmk_fault_depends_on_the_version(tree):
    replace_text(tree / XGEMM, VALID_GEMMK_VALUES, INVALID_GEMMK_VALUES)
    run_cli(tree, "lint", status=1)
    run_cli(tree, "lint", "--clblast-version", "v1.6.3")
    write_files(tree, {"clblast/CMakeLists.txt": "project(CLBlast VERSION 1.7.0 LANGUAGES C CXX)"})
    run_cli(tree, "lint")
    (tree / "clblast/CMakeLists.txt").unlink()
    assert "gemmk-fault was not tried" in run_cli(tree, "lint").err
    assert "--clblast-version" in assert_cli_error(tree, "lint", "--select", "gemmk-fault")


def test_default_fix_pads_a_short_row(tree):
    original_files = read_tree(tree)
    replace_text(tree / COPY, "Params{ 8, 32, 2, 1, 0", "Params{ 8, 32, 2, 1")
    assert tunepatch.lint(tree, fix=True).fixed == 1
    assert read_tree(tree) == original_files


def test_gemmk_fix_removes_the_row_only_on_request(tree):
    replace_text(tree / XGEMM, VALID_GEMMK_VALUES, INVALID_GEMMK_VALUES)
    run_cli(tree, "lint", "--fix", status=1)
    run_cli(tree, "lint", "--fix", "--select", "gemmk-fault")
    assert INVALID_GEMMK_VALUES not in (tree / XGEMM).read_text()
    assert not tunepatch.lint(tree).findings


def test_lookup_stops_at_the_first_block_of_a_vendor_and_type(tree):
    replace_text(tree / COPY, 'kDeviceTypeGPU, "Intel"', 'kDeviceTypeGPU, "NVIDIA"')
    arguments = ["Tesla T4", "--vendor", "NVIDIA", "--type", "GPU", "--architecture", "SM7.5", COPY]
    assert "vendor default" in run_cli(tree, "clblast", "lookup", *arguments).out
