"""The lint rules for logic files."""

import shutil

import pytest

import tunepatch
from support.linting import LITE_PATH, format_logic, list_rule_names, make_solution, write_logic
from support.running import assert_cli_error, replace_text, run_cli, write_files
from support.samples import DEFAULTS, NAVI, RANGES, TREES, VEGA
from tunepatch.tensile.rules import LogicChecker

VIOLATIONS = [
    ("malformed-yaml", VEGA, "ThreadTile: &id001 [4, 4]", "ThreadTile: &id001 [4, 4", 36),
    ("malformed-yaml", VEGA, "    DepthU: 8", "\tDepthU: 8", 14),
    ("malformed-yaml", VEGA, "    DepthU: 8", "    <<: 8", 14),
    ("malformed-yaml", VEGA, "    DepthU: 8", "    DepthU: !!python/tuple [8]", 14),
    ("merge-conflict", VEGA, "    DepthU: 8\n", "<<<<<<< HEAD\n    DepthU: 8\n=======\n>>>>>>> new\n", 14),
    ("missing-item", NAVI, "- null\n", "", 66),
    ("missing-item", DEFAULTS, "Solutions:", "Solution:", 48),
    ("bad-version", VEGA, "4.33.0", "4.33", 1),
    ("index-out-of-range", VEGA, "[2, 1823.0]", "[3, 1823.0]", 91),
    ("index-out-of-range", VEGA, "[2, 1823.0]", "[-1, 1823.0]", 91),
    ("index-out-of-range", RANGES, "[32, 0]", "[32, 7]", 80),
    ("index-out-of-range", TREES, "solution: 1", "solution: 3", 76),
    ("index-out-of-range", TREES, "fallback: 2", "fallback: 9", 81),
    ("index-out-of-range", DEFAULTS, "[1, 1511.75]", "[2, 1511.75]", 44),
    ("bad-architecture", VEGA, "gfx906", "gfx9o6", 3),
    ("malformed-row", VEGA, "[2, 1823.0]", "[2]", 90),
    ("malformed-row", VEGA, "[128, 128, 1, 256]", "[128, 128, 1, x]", 88),
    ("missing-item", DEFAULTS, "LibraryType: Equality\n", "", 47),
    ("missing-item", VEGA, "[2, 3, 0, 1]", "null", 85),
    ("short-size", VEGA, "[128, 128, 1, 256]", "[128, 128, 1]", 88),
    ("skipped-file-name", NAVI, "gfx1030", "gfx1031", 4),
    ("schedule-mismatch", NAVI, "- navi21", "- navi33", 3),
    ("isa-mismatch", NAVI, "[10, 3, 0]", "[10, 1, 0]", 16),
    ("isa-mismatch", TREES, "'[9, 0, 10]'", "'[9, 0, 8]'", 19),
    ("duplicate-key", VEGA, "    DepthU: 8\n", "    DepthU: 8\n    DepthU: 4\n", 15),
    ("duplicate-key", VEGA, "      DataType: 1\n", "      DataType: 1\n      DataType: 0\n", 23),
    ("duplicate-solution-index", VEGA, "SolutionIndex: 2", "SolutionIndex: 0", 80),
    ("unreferenced-solution", VEGA, "[2, 1823.0]", "[1, 1823.0]", 61),
    ("mixed-bool-int", NAVI, "ReplacementKernel: false", "ReplacementKernel: 0", 28),
    ("missing-table", DEFAULTS, "ExactLogic:", "ExactLogic: null\nOldRows:", 40),
    ("missing-key", NAVI, "    KernelLanguage: Assembly\n", "", 13),
    ("problem-type-mismatch", NAVI, "      DataType: 1", "      DataType: 0", 22),
    ("unsupported-alias", DEFAULTS, "MacroTile0: 208\n  MacroTile1: 208", "MacroTile0: &a 208\n  MacroTile1: *a", 28),
    ("invalid-device-id", DEFAULTS, "Device 75a0", "Device 74a0", 5),
    ("library-type-mismatch", DEFAULTS, "LibraryType: Equality", "LibraryType: GridBased", 48),
    ("duplicate-size", DEFAULTS, "[128, 128, 1, 256]", "[64, 64, 1, 256]", 41),
    ("wrong-type", DEFAULTS, "TransposeB: true", "TransposeB: 1", 12),
    ("xcc-mismatch", DEFAULTS, "  DepthU: 32", "  WorkGroupMappingXCC: 3\n  WorkGroupMappingXCCGroup: 6", 23),
]
# These need more than one replacement, and have their own tests.
OTHER_RULES = {
    "quoted-dimension",
    "sibling-devices",
    "duplicate-solution",
    "duplicate-solution-uid",
    "missing-custom-kernel",
}


def list_locations(tree, **options):
    return [(finding.rule, finding.path, finding.line) for finding in tunepatch.lint(tree, jobs=1, **options).findings]


def test_fixtures_have_no_findings(tree):
    assert tunepatch.lint(tree) == tunepatch.Report(13, [])


def test_every_rule_has_an_injected_violation():
    assert {violation[0] for violation in VIOLATIONS} | OTHER_RULES == {rule.name for rule in LogicChecker.rule_classes}


@pytest.mark.parametrize(("rule", "path", "old", "new", "line"), VIOLATIONS)
def test_injected_violation_is_reported_at_its_line(tree, rule, path, old, new, line):
    replace_text(tree / path, old, new)
    assert list_locations(tree, select=rule) == [(rule, path, line)]


def test_file_truncated_at_any_line_before_its_table_is_an_error(tree):
    lines = (tree / VEGA).read_text().splitlines(keepends=True)
    for line_count in range(len(lines)):
        (tree / VEGA).write_text("".join(lines[:line_count]))
        assert [finding.severity for finding in tunepatch.lint(tree, paths=VEGA).findings] == ["error"]


def test_tensilelite_file_without_its_last_line_lacks_the_library_type(tmp_path):
    write_files(tmp_path, {LITE_PATH: format_logic([make_solution(0)]).removesuffix("- Equality\n")})
    assert list_rule_names(tmp_path, select="missing-item") == ["missing-item"]


def test_only_selected_rules_run(tree, monkeypatch):
    def raise_error(*_):
        raise AssertionError("a rule ran without being selected")

    for rule in LogicChecker.rule_classes:
        if rule.name != "bad-version":
            monkeypatch.setattr(rule, "check_file", raise_error)
    assert list_rule_names(tree, select="bad-version") == []


def test_no_selection_of_rules_passes_an_unreadable_file(tree):
    replace_text(tree / VEGA, "- [2, 3, 0, 1]", "- [2, 3")
    run_cli(tree, "lint", "--select", "short-size", "--ignore", "malformed-yaml", status=1)


def test_warnings_are_grouped_and_fail_only_when_strict(tree):
    replace_text(tree / NAVI, "[10, 3, 0]", "[10, 1, 0]", count=2)
    assert run_cli(tree, "lint").out == (
        f"{NAVI}:16: warning: ISA is [10, 1, 0], but gfx1030 is [10, 3, 0] (and 1 more in this file) [isa-mismatch]\n"
    )
    run_cli(tree, "lint", "--strict", status=1)
    run_cli(tree, "lint", "--strict", "--ignore", "isa-mismatch,short-size")
    assert "did you mean 'isa-mismatch'?" in assert_cli_error(tree, "lint", "--ignore", "isa-missmatch")


@pytest.mark.parametrize("directory", ["GridBased", "Origami/Origami_nta4"])
def test_siblings_at_any_depth_must_list_the_same_devices(tree, directory):
    sibling = DEFAULTS.replace("Equality", directory)
    shutil.copytree((tree / DEFAULTS).parent, (tree / sibling).parent)
    assert list_locations(tree, select="sibling-devices") == []
    replace_text(tree / sibling, "[Device 75a0]", "[Device 75a0, Device 75a3]")
    assert list_locations(tree, select="sibling-devices") == [("sibling-devices", sibling, 5)]


@pytest.mark.parametrize(
    ("path", "hardware"),
    [
        (LITE_PATH.replace("Equality", "apu"), {"Architecture": "gfx942", "IsAPU": 0}),
        (LITE_PATH.replace("Equality", "80cu"), {"Architecture": "gfx942", "CUCount": 80}),
        (LITE_PATH.replace("Equality", "gfx942_id74a1/Equality"), "gfx942"),
        (f"other-project/{LITE_PATH}", "gfx942"),
    ],
)
def test_files_of_other_hardware_or_projects_are_not_siblings(tmp_path, path, hardware):
    write_logic(tmp_path, [make_solution(0)])
    write_logic(tmp_path, [make_solution(0)], path=path, hardware=hardware, devices=["Device 74a1"])
    assert list_rule_names(tmp_path) == []


def test_duplicate_solution_ignores_names_key_order_and_number_types(tmp_path):
    duplicate = dict(reversed(make_solution(2, DepthU=8.0, Flag=0).items()))
    write_logic(tmp_path, [make_solution(0, Flag=False), make_solution(1, DepthU=8, Flag=True), duplicate])
    [finding] = tunepatch.lint(tmp_path, select="duplicate-solution").findings
    assert finding.message == "solution 2 is identical to solution 0"


def test_duplicate_solution_uid_is_found_within_and_between_files(tmp_path):
    other_path = LITE_PATH.replace("Cijk", "Cijk_other")
    write_logic(tmp_path, [make_solution(0, SolutionUID="0uA"), make_solution(1, SolutionUID="0uB")])
    write_logic(tmp_path, [make_solution(0, SolutionUID="0uA")], path=f"other-project/{LITE_PATH}")
    assert list_rule_names(tmp_path) == []
    write_logic(tmp_path, [make_solution(0, SolutionUID="0uB")], path=other_path)
    assert [finding.path for finding in tunepatch.lint(tmp_path).findings] == [other_path]
    write_logic(tmp_path, [make_solution(index, SolutionUID="0uC") for index in range(2)], path=other_path)
    assert [finding.message for finding in tunepatch.lint(tmp_path).findings] == ["SolutionUID 0uC is used twice"]


@pytest.mark.parametrize("keys", [{"CustomKernelName": "Handwritten"}, {"CustomKernel": {"name": "Handwritten"}}])
def test_custom_kernel_is_missing_only_if_the_tree_has_the_directory(tmp_path, keys):
    write_logic(tmp_path, [make_solution(0, **keys)])
    write_files(tmp_path, {"tensilelite/Tensile/Common.py": ""})
    assert list_rule_names(tmp_path) == []
    assert "no CustomKernels directory" in tunepatch.lint(tmp_path, select="missing-custom-kernel").notes[0]
    (tmp_path / "tensilelite/Tensile/CustomKernels").mkdir()
    assert list_rule_names(tmp_path) == ["missing-custom-kernel"]
    write_files(tmp_path, {"tensilelite/Tensile/CustomKernels/Handwritten.s": ""})
    assert list_rule_names(tmp_path, paths="Logic") == []


def test_classic_logic_does_not_use_the_kernels_of_tensilelite(tree):
    replace_text(tree / NAVI, "    DepthU: 8", "    CustomKernelName: Handwritten")
    write_files(tree, {"tensilelite/Tensile/CustomKernels/Other.s": ""})
    assert list_rule_names(tree) == []


@pytest.mark.parametrize(
    ("xcc", "group", "cu_count", "is_reported"),
    [(4, -1, 38, True), (2, -1, 38, False), (8, 304, 38, False), (8, 38, 304, True), (4, -1, None, False)],
)
def test_xcc_must_divide_its_group_or_the_cu_count(tmp_path, xcc, group, cu_count, is_reported):
    hardware = {"Architecture": "gfx942", "CUCount": cu_count} if cu_count else "gfx942"
    write_logic(
        tmp_path, [make_solution(0, WorkGroupMappingXCC=xcc, WorkGroupMappingXCCGroup=group)], hardware=hardware
    )
    assert list_rule_names(tmp_path) == (["xcc-mismatch"] if is_reported else [])


def test_wrong_type_runs_only_when_selected(tmp_path):
    write_logic(tmp_path, [make_solution(0, SourceSwap=1)])
    assert list_rule_names(tmp_path) == []
    assert list_rule_names(tmp_path, extend_select="wrong-type") == ["wrong-type"]


def test_device_ids_are_not_validated_before_version_5(tree):
    replace_text(tree / DEFAULTS, "Device 75a0", "Device 0049")
    replace_text(tree / DEFAULTS, "5.0.0", "4.33.0")
    assert list_rule_names(tree) == []


def test_euclidean_table_may_repeat_a_size(tree):
    replace_text(tree / NAVI, "[128, 128, 1, 256]", "[64, 64, 1, 256]")
    assert list_rule_names(tree) == []


def test_mlp_table_is_not_read_as_rows(tree):
    text = (tree / DEFAULTS).read_text().partition("IndexOrder")[0]
    path = "MLPNet/gfx950_Cijk.yaml"
    write_files(tree, {path: f"{text}LibraryType: MLPClassification\nLibrary:\n  mlp: {{}}\n  table: [0, 2]\n"})
    assert tunepatch.lint(tree, paths=path) == tunepatch.Report(1, [])


def test_null_table_with_a_side_file_is_no_finding(tree):
    replace_text(tree / DEFAULTS, "ExactLogic:", "ExactLogic: null\nOldRows:")
    write_files(tree, {f"{DEFAULTS}.exactlogic.csv.xz": ""})
    assert list_rule_names(tree) == []
