"""Fixes of logic files, each compared with the data that PyYAML loads."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import tunepatch
from support.linting import LITE_PATH, format_logic, list_rule_names, load_logic, make_solution, write_logic
from support.logic import STYLES, to_typed_json
from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import DEFAULTS, NAVI, TREES


def make_solutions(*key_sets):
    return [make_solution(index, **keys) for index, keys in enumerate(key_sets)]


def assert_fixed_text(root, expected_text, **options):
    assert list_rule_names(root, fix=True, **options) == []
    assert (root / LITE_PATH).read_text() == expected_text


@pytest.mark.parametrize(
    ("key", "values", "expected_values"),
    [
        ("Flag", [True, False, 1], [True, False, True]),
        ("Flag", [0, 1, False], [0, 1, 0]),
        ("Flag", [True, False, 2], [1, 0, 2]),
        ("SourceSwap", [0, 1, False], [False, True, False]),
        ("DirectToLds", [False, False, 1], [0, 0, 1]),
        ("ISA", [[9, 0, 10], [0, 0, 0]], [[9, 4, 2], [0, 0, 0]]),
        ("SolutionIndex", [0, 0, 1], [0, 1, 2]),
    ],
)
def test_default_fix_changes_only_the_wrong_values(tmp_path, key, values, expected_values):
    write_logic(tmp_path, make_solutions(*({key: value} for value in values)))
    assert_fixed_text(tmp_path, format_logic(make_solutions(*({key: value} for value in expected_values))))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (NAVI, "    DepthU: 8\n", "    DepthU: 4\n    DepthU: 2\n    DepthU: 8\n"),
        (NAVI, "      DataType: 1\n", "      DataType: 0\n      DataType: 1\n"),
        (DEFAULTS, "CUCount: null\n", "CUCount: 1\nCUCount: null\n"),
        (TREES, "'[9, 0, 10]'", "'[9, 0, 8]'"),
    ],
)
def test_default_fix_restores_the_original_bytes(tree, path, old, new):
    original_files = read_tree(tree)
    replace_text(tree / path, old, new)
    assert list_rule_names(tree, fix=True) == []
    assert read_tree(tree) == original_files


def test_aliases_are_expanded(tmp_path):
    tile = [4, 4]
    write_logic(tmp_path, make_solutions({"Tile": tile}, {"Tile": tile, "Nested": {"Tiles": [tile, tile]}}))
    expected_logic = load_logic(tmp_path)
    assert list_rule_names(tmp_path) == ["unsupported-alias"]
    assert list_rule_names(tmp_path, fix=True) == []
    assert load_logic(tmp_path) == expected_logic


def test_kernel_language_is_added_only_if_the_name_gives_it(tree):
    replace_text(tree / NAVI, "    KernelLanguage: Assembly\n", "", count=2)
    replace_text(tree / NAVI, "_SU32", "_KLS_SU32")
    assert list_rule_names(tree, fix=True) == ["missing-key"]
    assert [solution.get("KernelLanguage") for solution in load_logic(tree, NAVI)[5]] == ["Source", None]


def test_duplicate_size_with_another_solution_is_removed_only_on_request(tmp_path):
    solutions = make_solutions({}, {})
    write_logic(tmp_path, solutions, [(64, 0, 1.5), (64, 1, 9.5), (64, 0, 2.5), (128, 0, 1.5)])
    assert list_rule_names(tmp_path, fix=True) == ["duplicate-size"]
    assert (tmp_path / LITE_PATH).read_text() == format_logic(solutions, [(64, 1, 9.5), (64, 0, 2.5), (128, 0, 1.5)])
    assert_fixed_text(tmp_path, format_logic(solutions, [(64, 1, 9.5), (128, 0, 1.5)]), select="duplicate-size")


def test_duplicate_solution_passes_its_rows_to_the_original(tmp_path):
    write_logic(tmp_path, make_solutions({}, {}, {"DepthU": 8}))
    assert list_rule_names(tmp_path, fix=True) == ["duplicate-solution"]
    expected_text = format_logic(make_solutions({}, {}), [(64, 0, 1.5), (128, 1, 1.5), (192, 0, 1.5)])
    assert_fixed_text(tmp_path, expected_text, select="duplicate-solution")


def test_solution_with_a_missing_custom_kernel_is_removed_with_its_rows(tmp_path):
    write_logic(tmp_path, make_solutions({}, {"CustomKernelName": "Stripped"}))
    write_files(tmp_path, {"Tensile/CustomKernels/Other.s": ""})
    assert list_rule_names(tmp_path, fix=True) == ["missing-custom-kernel"]
    assert_fixed_text(tmp_path, format_logic(make_solutions({})), select="missing-custom-kernel")


def test_quoted_architecture_is_unquoted_on_request(tmp_path):
    write_logic(tmp_path, make_solutions({}), hardware="{Architecture: gfx942, CUCount: 80}")
    assert list_rule_names(tmp_path, fix=True) == ["bad-architecture"]
    expected_text = format_logic(make_solutions({}), hardware={"Architecture": "gfx942", "CUCount": 80})
    assert_fixed_text(tmp_path, expected_text, select="bad-architecture")


def test_library_type_and_xcc_are_set_on_request(tmp_path):
    keys = {"WorkGroupMappingXCCGroup": 38}
    write_logic(tmp_path, make_solutions(keys | {"WorkGroupMappingXCC": 4}), library_type="GridBased")
    expected_text = format_logic(make_solutions(keys | {"WorkGroupMappingXCC": 1}))
    assert_fixed_text(tmp_path, expected_text, select=["library-type-mismatch", "xcc-mismatch"])


def test_wrong_type_fix_converts_only_equal_values(tmp_path):
    keys = {"SourceSwap": 1, "DirectToLds": False, "GlobalReadPerMfma": 1, "ProblemType": {"TransposeA": 0}}
    write_logic(tmp_path, make_solutions(keys, {"SourceSwap": 2}))
    assert list_rule_names(tmp_path, select="wrong-type", fix=True) == ["wrong-type"]
    keys = {"SourceSwap": True, "DirectToLds": 0, "GlobalReadPerMfma": 1.0, "ProblemType": {"TransposeA": False}}
    assert (tmp_path / LITE_PATH).read_text() == format_logic(make_solutions(keys, {"SourceSwap": 2}))


def test_uid_is_removed_from_another_file_only_on_request(tmp_path):
    other_path = LITE_PATH.replace("Cijk", "Cijk_other")
    write_logic(tmp_path, make_solutions({"SolutionUID": "0uA"}, {"SolutionUID": "0uA"}))
    write_logic(tmp_path, make_solutions({"SolutionUID": "0uA"}), path=other_path)
    assert [finding.path for finding in tunepatch.lint(tmp_path, fix=True).findings] == [other_path]
    assert_fixed_text(
        tmp_path, format_logic(make_solutions({"SolutionUID": "0uA"}, {})), select="duplicate-solution-uid"
    )


def test_diff_prints_the_changes_that_fix_writes(tmp_path):
    root = write_logic(tmp_path / "fixed", make_solutions({"ISA": [9, 0, 10], "Flag": 0}, {"Flag": False}))
    patched_root = write_files(tmp_path / "patched", read_tree(root))
    run_tool(patched_root, "patch", "-p1", "-F0", stdin=run_cli(root, "lint", "--diff", status=1).stdout)
    assert "fixed 2 occurrences in 1 file" in run_cli(root, "lint", "--fix").err
    assert read_tree(root) == read_tree(patched_root)
    assert "nothing to fix" in run_cli(root, "lint", "--diff").err
    assert "only prints a diff" in assert_cli_error(root, "lint", "--diff", "--fix")


def test_unreadable_file_fails_the_edit_but_not_the_other_fixes_of_lint(tmp_path):
    write_logic(tmp_path, make_solutions({"ISA": [9, 0, 10]}))
    write_files(tmp_path, {"broken_Cijk.yaml": "- [1"})
    assert "broken_Cijk.yaml" in assert_cli_error(tmp_path, "run", "-", "-i", stdin=b"edits: [lint.fix]")
    assert list_rule_names(tmp_path, fix=True) == ["malformed-yaml"]


def test_fix_that_the_editor_refuses_is_a_note(tmp_path):
    write_logic(tmp_path, make_solutions({}, {}), [(64, 1, 1.5), (128, 7, 1.5)])
    report = tunepatch.lint(tmp_path, select="unreferenced-solution", fix=True)
    assert "cannot fix unreferenced-solution" in report.notes[0]
    assert ([finding.rule for finding in report.findings], report.fixed) == (["unreferenced-solution"], 0)


INVALID_KEYS = st.fixed_dictionaries(
    {"DepthU": st.sampled_from([8, 16]), "ISA": st.sampled_from([[9, 4, 2], [9, 0, 10]])},
    optional={"SolutionIndex": st.integers(0, 1), "SourceSwap": st.sampled_from([0, 1, False, True])},
)
ALL_FIXED_RULES = [
    *("mixed-bool-int", "wrong-type", "isa-mismatch", "unsupported-alias", "duplicate-solution"),
    *("duplicate-size", "unreferenced-solution", "duplicate-solution-index"),
]


def map_sizes_to_kernels(logic):
    """Return the keys that matter of each size's fastest solution, or of the first of equally fast ones."""
    rows = reversed(sorted(logic[7], key=lambda row: -row[1][1]))  # noqa: C413
    return {size[0]: (logic[5][index]["DepthU"], logic[5][index].get("SourceSwap")) for size, (index, _) in rows}


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(INVALID_KEYS, min_size=1, max_size=4), st.data(), st.sampled_from(sorted(STYLES)))
def test_overlapping_fixes_keep_each_kernel_and_converge(tmp_path_factory, key_sets, data, style):
    row = st.tuples(st.sampled_from([64, 128, 256]), st.integers(0, len(key_sets) - 1), st.sampled_from([1.5, 2.5]))
    logic = yaml.safe_load(format_logic(make_solutions(*key_sets), data.draw(st.lists(row, min_size=1, max_size=5))))
    root = write_files(tmp_path_factory.mktemp("fix"), {LITE_PATH: STYLES[style](logic)})
    report = tunepatch.lint(root, select=ALL_FIXED_RULES, fix=True, jobs=1)
    is_ambiguous = any("repeats a SolutionIndex" in note for note in report.notes)
    assert bool(report.findings) == is_ambiguous
    assert tunepatch.lint(root, select=ALL_FIXED_RULES, fix=True, jobs=1).fixed == 0
    fixed_logic = load_logic(root)
    assert map_sizes_to_kernels(fixed_logic) == map_sizes_to_kernels(logic)
    assert to_typed_json(fixed_logic[:5]) == to_typed_json(logic[:5])


@pytest.mark.parametrize("style", sorted(STYLES))
def test_type_fix_gives_the_same_data_in_every_style(tmp_path, style):
    def make_logic(false, true, one):
        keys = {"GlobalReadPerMfma": one, "ProblemType": {"TransposeA": false, "Tile": [1]}, "SourceSwap": true}
        logic = yaml.safe_load(format_logic(make_solutions(keys, {"SourceSwap": False})))
        logic[4]["TransposeA"] = false
        return logic

    write_files(tmp_path, {LITE_PATH: STYLES[style](make_logic(0, 1, 1))})
    assert list_rule_names(tmp_path, select="wrong-type", fix=True) == []
    assert to_typed_json(load_logic(tmp_path)) == to_typed_json(make_logic(False, True, 1.0))


def test_edit_says_why_a_selected_rule_did_not_run(tmp_path):
    write_logic(tmp_path, make_solutions({"CustomKernelName": "Handwritten"}))
    plan = tunepatch.plan(tunepatch.edit("lint.fix", select="missing-custom-kernel"), tmp_path)
    assert plan.notes == ["the tree has no CustomKernels directory, so missing-custom-kernel did not run"]


@pytest.mark.parametrize(
    "select", [(), "unreferenced-solution", "duplicate-solution-index", "duplicate-solution", "duplicate-size"]
)
def test_no_fix_removes_or_renumbers_while_a_reference_is_ambiguous(tmp_path, select):
    """Two branches each appended solution 2, and a row for it."""
    solutions = make_solutions({}, {"DepthU": 8}, {}, {"SolutionIndex": 2})
    write_logic(tmp_path, solutions, [(64, 0, 1.5), (96, 1, 1.5), (128, 2, 1.5), (128, 2, 2.5)])
    original_tree = read_tree(tmp_path)
    report = tunepatch.lint(tmp_path, select=select, fix=True)
    assert read_tree(tmp_path) == original_tree
    assert report.findings
    assert not any(finding.fixable for finding in report.findings)
    assert any("repeats a SolutionIndex that a row uses" in note for note in report.notes)


@pytest.mark.parametrize("key", ["AssertStrideAEqual", "AssertSizeMultiple"])
@pytest.mark.parametrize("extra_keys", [{}, {2: 8}])
def test_quoted_dimension_is_unquoted(tmp_path, key, extra_keys):
    write_logic(tmp_path, make_solutions({key: {0: 1} | extra_keys}, {key: {"0": 1} | extra_keys}))
    assert list_rule_names(tmp_path) == ["quoted-dimension"]
    assert_fixed_text(tmp_path, format_logic(make_solutions(*({key: {0: 1} | extra_keys} for _ in range(2)))))


def test_quoted_dimension_beside_the_same_integer_has_no_fix(tmp_path):
    write_logic(tmp_path, make_solutions({"AssertSizeEqual": {0: 1, "0": 2}}))
    assert list_rule_names(tmp_path, fix=True) == ["quoted-dimension"]


@pytest.mark.parametrize(
    ("old", "new", "expected_rules"),
    [
        ("", "", []),
        ("SourceSwap: 0", "SourceSwap: 0 # comment", []),
        ("SourceSwap: 0", "SourceSwap: 2", ["wrong-type"]),
        ("DirectToLds: 0", "DirectToLds: text", ["wrong-type"]),
        ("DirectToLds: 0", "DirectToLds: !custom 0", ["malformed-yaml"]),
    ],
)
def test_report_after_a_type_fix_equals_that_of_a_new_run(tmp_path, old, new, expected_rules):
    write_logic(tmp_path, make_solutions({"SourceSwap": 1}, {"SourceSwap": 0, "DirectToLds": 0}))
    replace_text(tmp_path / LITE_PATH, old, new)
    report = tunepatch.lint(tmp_path, select="wrong-type", fix=True)
    assert [finding.rule for finding in report.findings] == expected_rules
    new_report = tunepatch.lint(tmp_path, select="wrong-type")
    assert (report.files, report.findings) == (new_report.files, new_report.findings)
