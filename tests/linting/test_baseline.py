"""Baselines accept existing findings and report new ones."""

import json

import pytest

import tunepatch
from support.linting import LITE_PATH, list_rule_names, make_solution, write_logic
from support.packages import commit_all
from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import VEGA

VERSION_LINE = "# tunepatch baseline, version 1\n"
FOREIGN_ISA = [9, 0, 10]


@pytest.fixture
def root(tmp_path):
    """A tree with one accepted finding, in solution 1 of three."""
    write_logic(tmp_path, [make_solution(0), make_solution(1, ISA=FOREIGN_ISA), make_solution(2)])
    run_cli(tmp_path, "lint", "--write-baseline", "baseline")
    return tmp_path


def lint_with_baseline(root, **options):
    return tunepatch.lint(root, baseline=root / "baseline", jobs=1, **options)


def test_baseline_is_versioned_readable_text(root):
    assert (root / "baseline").read_text() == f"{VERSION_LINE}{LITE_PATH} isa-mismatch kernel1 1\n"


def test_accepted_finding_passes_strict_lint(root):
    run_cli(root, "lint", "--strict", status=1)
    assert "1 known occurrence" in run_cli(root, "lint", "--strict", "--baseline", "baseline").err


def test_entry_is_stable_under_reindexing_and_key_changes(root):
    run_cli(root, "tensile", "drop-solutions", "--where", "SolutionNameMin=kernel0", "-i")
    run_cli(root, "tensile", "set", "DepthU=4", "--where", "SolutionNameMin=kernel1", "-i")
    assert lint_with_baseline(root) == tunepatch.Report(1, [], accepted=1)


def test_entry_of_an_unnamed_solution_is_stable_under_reindexing(tmp_path):
    solutions = [make_solution(index, SolutionNameMin="", ISA=list(FOREIGN_ISA)) for index in range(3)]
    write_logic(tmp_path, solutions[:2])
    tunepatch.lint(tmp_path, write_baseline=tmp_path / "baseline")
    write_logic(tmp_path, [solutions[2], solutions[0] | {"SolutionIndex": 7}])
    report = lint_with_baseline(tmp_path)
    assert ([finding.occurrences for finding in report.findings], report.accepted, len(report.stale)) == ([1], 1, 1)


@pytest.mark.parametrize("name", ["kernel2", "kernel1"])
def test_new_occurrence_is_reported_in_a_file_with_accepted_ones(root, name):
    new_solution = make_solution(2, ISA=[9, 0, 8], SolutionNameMin=name)
    write_logic(root, [make_solution(0), make_solution(1, ISA=FOREIGN_ISA), new_solution])
    assert [finding.message for finding in lint_with_baseline(root).findings] == [
        "ISA is [9, 0, 8], but gfx942 is [9, 4, 2]"
    ]


def test_stale_entry_is_reported_and_does_not_fail(root):
    result = run_cli(root, "lint", "--fix", "--strict", "--baseline", "baseline", "--format", "json")
    assert json.loads(result.out)["stale"] == [{"path": LITE_PATH, "rule": "isa-mismatch", "fingerprint": "kernel1"}]
    assert "stale baseline entry" in result.err
    run_cli(root, "lint", "--write-baseline", "baseline")
    assert (root / "baseline").read_text() == VERSION_LINE


def test_entry_outside_the_run_is_neither_stale_nor_removed(root):
    original_text = (root / "baseline").read_text()
    write_logic(root, [make_solution(0)], path="other/a.yaml")
    for options in ({"paths": "other"}, {"select": "bad-version"}):
        assert not lint_with_baseline(root, **options).stale
        tunepatch.lint(root, write_baseline=root / "baseline", **options)
    tunepatch.check(root, write_baseline=root / "baseline")
    assert (root / "baseline").read_text() == original_text


def test_check_distinguishes_accepted_solutions_from_new_ones(tree):
    run_cli(tree, "check", "--write-baseline", "baseline")
    run_cli(tree, "check", "--baseline", "baseline")
    text = (tree / VEGA).read_text().replace("ReplacementKernel: false", "ReplacementKernel:  true")
    write_files(tree, {VEGA: text.replace("ReplacementKernel: true", "ReplacementKernel: false", 1)})
    assert run_cli(tree, "check", "--baseline", "baseline", status=1).out.count("\n") == 1


def test_unreadable_file_is_never_accepted(root):
    replace_text(root / LITE_PATH, "[2, 3, 0, 1]", "[2, 3")
    run_cli(root, "lint", "--write-baseline", "baseline", status=1)
    assert list_rule_names(root, baseline=root / "baseline") == ["malformed-yaml"]


def test_encoded_path_and_crlf_with_bom_round_trip(tmp_path):
    write_logic(tmp_path, [make_solution(0, ISA=FOREIGN_ISA, SolutionNameMin="a b\n" * 40)], path="# é 100%.yaml")
    tunepatch.lint(tmp_path, write_baseline=tmp_path / "baseline")
    write_files(tmp_path, {"baseline": "\ufeff" + (tmp_path / "baseline").read_text().replace("\n", " \r\n")})
    assert lint_with_baseline(tmp_path) == tunepatch.Report(1, [], accepted=1)


@pytest.mark.slow
def test_baselines_of_two_branches_merge_in_git(root):
    commit_all(root)
    for name in ("Alpha", "Zeta"):
        run_tool(root, "git", "checkout", "-qb", name, "master")
        write_logic(root, [make_solution(0, ISA=FOREIGN_ISA)], path=f"{name}/a.yaml")
        run_cli(root, "lint", "--write-baseline", "baseline")
        commit_all(root)
    run_tool(root, "git", "merge", "--no-edit", "Alpha")
    assert lint_with_baseline(root) == tunepatch.Report(3, [], accepted=3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "baseline:1: not a baseline"),
        ("# tunepatch baseline, version 2\n", "has version 2"),
        (f"{VERSION_LINE}a.yaml isa-mismatch\n", "baseline:2: the baseline entry is not of the form"),
        (f"{VERSION_LINE}<<<<<<< HEAD\n", "baseline:2: a merge-conflict marker"),
        (VERSION_LINE.encode("utf-16"), "not UTF-8"),
        (VERSION_LINE.replace("\n", "\r"), "ends in CR alone"),
    ],
)
def test_malformed_baseline_exits_with_status_2(root, content, cause):
    write_files(root, {"baseline": content})
    assert cause in assert_cli_error(root, "lint", "--fix", "--baseline", "baseline")


def test_missing_baseline_exits_with_status_2(root):
    assert "create it with --write-baseline" in assert_cli_error(root, "check", "--baseline", "absent")


def test_write_baseline_does_not_overwrite_another_kind_of_file(root):
    assert "not a baseline" in assert_cli_error(root, "lint", "--write-baseline", LITE_PATH)


def test_write_baseline_resolves_a_merge_conflict(root):
    original_files = read_tree(root)
    replace_text(root / "baseline", " 1\nLogic", " 1\n<<<<<<< HEAD\n=======\n>>>>>>> other\nLogic")
    run_cli(root, "lint", "--write-baseline", "baseline")
    assert read_tree(root) == original_files


@pytest.mark.parametrize("option", ["baseline", "write_baseline"])
def test_baseline_of_another_root_is_rejected(tmp_path, option):
    write_logic(tmp_path, [make_solution(0, ISA=[9, 0, 10])])
    tunepatch.lint(tmp_path, write_baseline=tmp_path / "baseline")
    with pytest.raises(tunepatch.TunepatchError, match="which is not the root"):
        tunepatch.lint(tmp_path / "Logic", **{option: tmp_path / "baseline"})
