"""--since reports only the findings that a git revision did not have."""

import pytest

import tunepatch
from support.linting import LITE_PATH, list_rule_names, make_solution, write_logic
from support.packages import commit_all
from support.running import assert_cli_error, replace_text, run_cli, run_tool, write_files
from support.samples import COPY, NAVI
from tunepatch.tensile.rules import syntax

OTHER_PATH = LITE_PATH.replace("Cijk", "Cijk_other")
OLD_SOLUTION = make_solution(0, ISA=[9, 0, 10], CustomKernelName="Handwritten", SolutionUID="0uA")


@pytest.fixture
def root(tmp_path):
    """A repository with one finding in each of two files."""
    write_logic(tmp_path, [OLD_SOLUTION])
    write_logic(tmp_path, [make_solution(1, ISA=[9, 0, 10])], path=OTHER_PATH)
    write_files(tmp_path, {"Tensile/CustomKernels/Handwritten.s": "", "Tensile/CustomKernels/Other.s": ""})
    commit_all(tmp_path)
    return tmp_path


def test_unchanged_tree_passes(root):
    run_cli(root, "lint", "--strict", "--since", "HEAD")


def test_only_the_new_occurrence_in_a_changed_file_is_reported(root):
    write_logic(root, [make_solution(2, ISA=[9, 0, 8]), OLD_SOLUTION])
    report = tunepatch.lint(root, since="HEAD")
    assert [finding.message for finding in report.findings] == ["ISA is [9, 0, 8], but gfx942 is [9, 4, 2]"]
    assert (report.files, report.accepted) == (1, 1)


def test_unchanged_files_are_not_parsed(root, monkeypatch):
    write_logic(root, [make_solution(2)], path=OTHER_PATH.replace("Equality", "GridBased"), library_type="GridBased")
    parsed_texts, parse = [], syntax.parse_logic_file
    monkeypatch.setattr(syntax, "parse_logic_file", lambda data: parsed_texts.append(data) or parse(data))
    assert list_rule_names(root, since="HEAD") == []
    assert [b"GridBased" in text for text in parsed_texts] == [True]


def test_moved_file_keeps_its_findings_but_a_copy_does_not(root):
    (root / OTHER_PATH).rename(root / "renamed.yaml")
    assert list_rule_names(root, since="HEAD") == []
    write_files(root, {"second.yaml": (root / "renamed.yaml").read_text()})
    assert list_rule_names(root, since="HEAD") == ["isa-mismatch"]


def test_deleting_a_custom_kernel_is_reported_in_unchanged_logic(root):
    run_tool(root, "git", "rm", "-q", "Tensile/CustomKernels/Handwritten.s")
    assert list_rule_names(root, since="HEAD", paths="Logic") == ["missing-custom-kernel"]


def test_new_file_is_compared_with_unchanged_files(root):
    path = LITE_PATH.replace("Equality", "A")
    write_logic(root, [make_solution(0, SolutionUID="0uA")], path=path, devices=["Device 74a1"])
    assert list_rule_names(root, since="HEAD") == ["sibling-devices", "duplicate-solution-uid"]
    commit_all(root)
    replace_text(root / path, "DepthU: 8", "DepthU: 4")
    assert list_rule_names(root, since="HEAD") == []


def test_changed_width_declaration_rechecks_the_headers(tree):
    commit_all(tree)
    replace_text(tree / "clblast/src/database/database_structure.hpp", "16>", "18>")
    findings = tunepatch.lint(tree, since="HEAD", paths=COPY).findings
    assert {finding.rule for finding in findings} == {"short-row", "width-mismatch"}


@pytest.mark.slow
def test_check_reports_only_what_the_change_introduced(tree):
    commit_all(tree)
    arguments = ["check", "--since", "HEAD", "--require-architecture", "gfx1030,gfx1100"]
    run_cli(tree, *arguments)
    replace_text(tree / NAVI, "ReplacementKernel: false", "ReplacementKernel: true")
    assert run_cli(tree, *arguments, status=1).out.count("\n") == 1
    (tree / NAVI).unlink()
    [line] = run_cli(tree, *arguments, status=1).out.splitlines()
    assert "no logic file is for gfx1030" in line


def test_file_that_was_unreadable_at_the_revision_is_checked_whole(root):
    write_files(root, {OTHER_PATH: b"\xff\xfe"})
    commit_all(root)
    run_tool(root, "git", "checkout", "HEAD~", "--", OTHER_PATH)
    assert list_rule_names(root, since="HEAD") == ["isa-mismatch"]


def test_fix_changes_only_changed_files(root):
    replace_text(root / OTHER_PATH, "DepthU: 16", "DepthU: 4")
    assert tunepatch.lint(root, since="HEAD", fix=True).fixed == 1
    assert [finding.path for finding in tunepatch.lint(root).findings] == [LITE_PATH]


def test_subdirectory_of_the_repository_can_be_the_root(root):
    replace_text(root / OTHER_PATH, "DepthU: 16", "DepthU: 4")
    assert tunepatch.lint(root / "Logic", since="HEAD") == tunepatch.Report(1, [], accepted=1)


def test_unknown_revision_or_wrong_path_exits_with_status_2(root):
    assert "unknown revision" in assert_cli_error(root, "lint", "--since", "absent")
    assert "no such file" in assert_cli_error(root, "lint", "--since", "HEAD", "Logik")
    assert "no Tensile logic" in assert_cli_error(root, "lint", "--since", "HEAD", "Tensile")
    assert "omit --since" in assert_cli_error(root, "lint", "--since", "HEAD", "--write-baseline", "baseline")


def test_deleted_side_file_affects_its_logic_file(tmp_path):
    write_logic(tmp_path, [make_solution(0)], rows=[])
    replace_text(tmp_path / LITE_PATH, "- []\n", "- null\n")
    write_files(tmp_path, {f"{LITE_PATH}.csv.gz": ""})
    commit_all(tmp_path)
    (tmp_path / f"{LITE_PATH}.csv.gz").unlink()
    assert list_rule_names(tmp_path, since="HEAD") == ["missing-table"]


def test_path_outside_the_root_is_rejected(root):
    assert "outside the root" in assert_cli_error(root / "Tensile", "lint", "--since", "HEAD", "../Logic")


@pytest.mark.slow
def test_files_of_a_submodule_are_compared_with_its_recorded_commit(root, tmp_path_factory):
    parent = tmp_path_factory.mktemp("parent")
    (root / "Logic/link.yaml").symlink_to(LITE_PATH.removeprefix("Logic/"))
    commit_all(root)
    run_tool(parent, "git", "clone", "-q", root, "library")
    commit_all(parent)
    run_cli(parent, "lint", "--strict", "--since", "HEAD")
    run_cli(parent, "diff", "HEAD")
    write_logic(parent / "library", [OLD_SOLUTION, make_solution(2, ISA=[9, 0, 8])])
    assert "ISA is [9, 0, 8]" in run_cli(parent, "lint", "--strict", "--since", "HEAD", status=1).out
