"""`tunepatch review`, with the sources before or after the patch, and without them."""

import json
import shutil

import pytest

from support.logic import STYLES
from support.packages import commit_all
from support.running import assert_cli_error, replace_text, run_cli, run_tool, write_files
from support.samples import COPY, DEFAULTS, NAVI, VEGA
from support.tuning import build_logic, format_logic

LAST_ROW = "  - - [256, 256, 1, 256]\n    - [1, 2134.25]\n"


@pytest.fixture
def empty_directory(tmp_path):
    (tmp_path / "empty").mkdir()
    return tmp_path / "empty"


@pytest.fixture
def repository(tree):
    commit_all(tree)
    return tree


def get_working_diff(repository):
    run_tool(repository, "git", "add", "-A")
    return run_tool(repository, "git", "diff", "--cached").stdout


def review_json(directory, patch):
    return json.loads(run_cli(directory, "review", "-", "--format", "json", stdin=patch).out)


def get_changes(result):
    return {change["description"]: change["times"] for change in result["changes"]}


def get_unexplained(result):
    return [line["text"] for line in result["unexplained"]]


# Each edit, with its changes and whether the hunks alone prove them.
EDITS = [
    ("tensile disable-replacement-kernels rocblas/Logic", {"ReplacementKernel true -> false": 3}, True),
    (f"tensile remove-key AssertMinApproxSize {NAVI}", {"AssertMinApproxSize removed": 2}, True),
    (f"tensile set New=1 --new-key {NAVI}", {"New added as 1": 2}, True),
    (
        "tensile retarget gfx1030 gfx1031 --move",
        {"logic file for gfx1030 deleted": 1, "logic file for gfx1031 added": 1},
        True,
    ),
    (
        "clblast widen 18",
        {
            "rows only widened from 16 to 18 values": 41,
            "the width of Params 16 -> 18": 1,
            "PARAMETERS_LENGTH 16 -> 18": 1,
        },
        False,
    ),
    (
        "tensile drop-solutions --where MacroTile0=64",
        {"solution removed": 1, "size removed": 2, "SolutionIndex renumbered": 1},
        False,
    ),
    (f"tensile remove-key ThreadTile {VEGA} --where SolutionIndex=0", {"ThreadTile removed": 1}, False),
    (f"tensile set CUCount=60 {NAVI}", {"CUCount added as 60": 1}, False),
    (
        "tensile set InternalSupportParams.KernArgsVersion=1 hipblaslt",
        {"InternalSupportParams.KernArgsVersion 2 -> 1": 1},
        False,
    ),
    ("clblast retune default --vendor default --values VW=2", {"global default: VW 1 -> 2": 1}, False),
    ("clblast add-parameter xdot A=7", {"xdot: parameter A added as 7": 2}, False),
]


@pytest.mark.slow
@pytest.mark.parametrize(("command", "expected", "is_provable"), EDITS)
def test_edit_is_explained_before_and_after_it_is_applied(tree, empty_directory, command, expected, is_provable):
    patch = run_cli(tree, *command.split()).stdout
    result = review_json(tree, patch)
    assert (get_changes(result), result["unexplained"], result["notes"]) == (expected, [], [])
    run_cli(tree, *command.split(), "--in-place")
    assert review_json(tree, patch) == result
    if is_provable:
        result = review_json(empty_directory, patch)
        assert (get_changes(result), result["unexplained"]) == (expected, [])


def test_applied_patch_is_not_applied_again_at_an_offset(tmp_path):
    solution = "  - Name: {}\n" + "".join(f"    {key}: 1\n" for key in "ABCDEFG")
    solutions = "- " + (solution.format("a") + solution.format("b"))[2:]
    text = f"- {{MinimumRequiredVersion: 4.33.0}}\n- vega20\n- gfx906\n- []\n- {{}}\n{solutions}- [0]\n- []\n- null\n"
    write_files(tmp_path, {"a/x.yaml": text, "b/x.yaml": text.replace("D: 1", "D: 2", 1)})
    patch = run_tool(tmp_path, "diff", "-ru", "a", "b", status=1).stdout
    for directory in "ab":
        assert "D 1 -> 2 in solutions 0\n" in run_cli(tmp_path / directory, "review", "-", "-v", stdin=patch).out


def test_replaced_solution_is_not_reported_as_key_changes(repository, empty_directory):
    replace_text(repository / VEGA, "DepthU: 8", "DepthU: 64")
    replace_text(repository / VEGA, "SolutionNameMin: Cijk", "SolutionNameMin: Other")
    patch = get_working_diff(repository)
    assert {"solution added", "solution removed", "size reassigned"} == get_changes(
        review_json(repository, patch)
    ).keys()
    result = review_json(empty_directory, patch)
    assert (result["changes"], len(result["unexplained"])) == ([], 4)
    assert "name the sources with -C" in result["notes"][0]


def test_hunks_prove_rows_and_clblast_values(repository, empty_directory):
    replace_text(repository / VEGA, LAST_ROW, "")
    run_cli(repository, "clblast", "retune", "Tesla T4", "--values", "PADTRA_TILE=8", "--in-place")
    result = review_json(empty_directory, get_working_diff(repository))
    assert get_changes(result) == {
        "row for size [256, 256, 1, 256] removed": 1,
        "Tesla T4: value 2 changed from 16 to 8": 1,
    }
    assert not result["unexplained"]


def test_removed_duplicate_key_is_not_reported_as_a_removed_key(tree, empty_directory):
    duplicate = "    DepthU: 4\n    DepthU: 8\n"
    replace_text(tree / VEGA, "    DepthU: 8\n", duplicate)
    commit_all(tree)
    replace_text(tree / VEGA, duplicate, "    DepthU: 8\n")
    patch = get_working_diff(tree)
    assert get_changes(review_json(tree, patch)) == {"file rewritten with equivalent tuning": 1}
    assert not review_json(empty_directory, patch)["changes"]


def test_hunks_prove_widened_rows(tree, empty_directory):
    changes = get_changes(review_json(empty_directory, run_cli(tree, "clblast", "widen", "18").stdout))
    # Apple's fallback has several entries on a line, which needs the sources.
    assert changes["rows only widened from 16 to 18 values"] == 39
    assert changes["the width of Params 16 -> 18"] == 1


def test_removed_size_is_named_with_its_kernel(repository):
    replace_text(repository / VEGA, LAST_ROW, "")
    patch = get_working_diff(repository)
    assert "[256, 256, 1, 256]  removed  2134.25" in run_cli(repository, "review", "-", stdin=patch).out
    assert review_json(repository, patch)["summary"]["sizes_removed"] == 1


def test_only_new_findings_are_listed(repository):
    replace_text(repository / VEGA, "[1, 2134.25]", "[7, 2134.25]")
    replace_text(repository / NAVI, "ReplacementKernel: false", "ReplacementKernel: true")
    findings = review_json(repository, get_working_diff(repository))["findings"]
    errors = {(finding["path"], finding["rule"]) for finding in findings if finding["severity"] == "error"}
    assert (VEGA, "index-out-of-range") in errors
    assert (VEGA, "replacement-kernel") not in errors  # it was on before
    assert (NAVI, "replacement-kernel") in errors


@pytest.mark.slow
def test_text_that_the_differs_ignore_is_shown(repository):
    replace_text(repository / VEGA, "    DepthU: 8\n", "    DepthU: 9\n    # `note`\n")
    replace_text(repository / COPY, "const DatabaseEntry", '#include "other.h"\nconst DatabaseEntry')
    write_files(repository, {"build.sh": "echo \x1b[2J\n"})
    (repository / NAVI).chmod(0o755)
    patch = get_working_diff(repository)
    result = review_json(repository, patch)
    assert get_unexplained(result) == ["+echo \x1b[2J", '+#include "other.h"', "(change of mode)", "+    # `note`"]
    assert get_changes(result)["DepthU 8 -> 9"] == 1
    assert "+echo \\x1b[2J\n" in run_cli(repository, "review", "-", stdin=patch).out
    markdown = run_cli(repository, "review", "-", "--format", "markdown", stdin=patch).out
    assert "```diff\n+echo \\x1b[2J\n```" in markdown


@pytest.mark.parametrize(
    ("path", "old", "new"), [(VEGA, "    DepthU: 8\n", "     DepthU: 8\n"), (COPY, "0, 0 } },\n", "0, 0 } }\n")]
)
def test_syntax_error_is_not_explained(repository, empty_directory, path, old, new):
    replace_text(repository / path, old, new)
    patch = get_working_diff(repository)
    with_sources, without_sources = review_json(repository, patch), review_json(empty_directory, patch)
    for result in (with_sources, without_sources):
        assert get_unexplained(result)[-1].endswith(new[:-1])
        assert not result["changes"]
    assert with_sources["notes"][0].startswith(f"not compared: {path}:")
    assert [finding["path"] for finding in with_sources["findings"]] == [path]


def test_renamed_file_is_compared_with_its_old_version(repository):
    (repository / DEFAULTS).rename(repository / "hipblaslt/moved.yaml")
    replace_text(repository / "hipblaslt/moved.yaml", "KernArgsVersion: 2", "KernArgsVersion: 1")
    result = review_json(repository, get_working_diff(repository))
    assert get_changes(result) == {"file renamed": 1, "InternalSupportParams.KernArgsVersion 2 -> 1": 1}


def test_findings_of_a_renamed_and_changed_file_are_not_new(repository):
    (repository / VEGA).rename(repository / "rocblas/moved_Cijk.yaml")
    replace_text(repository / "rocblas/moved_Cijk.yaml", "[1, 2134.25]", "[7, 2134.25]")
    rules = {finding["rule"] for finding in review_json(repository, get_working_diff(repository))["findings"]}
    assert "index-out-of-range" in rules
    assert "replacement-kernel" not in rules  # it was on before


def test_file_that_replaces_another_does_not_inherit_its_findings(repository):
    write_files(repository, {"a_Cijk.yaml": format_logic([(8, 1, 1.0)]).replace("[0, 1.0]", "[8, 1.0]")})
    commit_all(repository)
    (repository / "a_Cijk.yaml").unlink()
    write_files(repository, {"b_Cijk.yaml": format_logic([(8, 2, 1.0)]).replace("[0, 1.0]", "[9, 1.0]")})
    run_tool(repository, "git", "add", "-A")
    result = review_json(repository, run_tool(repository, "git", "diff", "--cached", "--no-renames").stdout)
    assert result["summary"]["files_renamed"] == 1
    assert "index-out-of-range" in [finding["rule"] for finding in result["findings"]]


def test_renamed_file_that_cannot_be_parsed_is_not_reported_as_removed(repository):
    (repository / VEGA).rename(repository / "rocblas/moved_Cijk.yaml")
    replace_text(repository / "rocblas/moved_Cijk.yaml", "DepthU: 8", "DepthU: [8")
    result = review_json(repository, get_working_diff(repository))
    assert (get_changes(result), any(result["summary"].values())) == ({}, False)
    assert "malformed-yaml" in [finding["rule"] for finding in result["findings"]]
    assert "+    DepthU: [8" in get_unexplained(result)


def test_rename_without_hunks_is_recognized_after_it_is_applied(repository):
    (repository / DEFAULTS).rename(repository / "hipblaslt/moved.yaml")
    result = review_json(repository, get_working_diff(repository))
    assert (result["summary"]["files_renamed"], result["unexplained"]) == (1, [])


def test_copy_is_an_added_file_after_it_is_applied(repository):
    shutil.copy(repository / DEFAULTS, repository / "hipblaslt/copy.yaml")
    run_tool(repository, "git", "add", "-A")
    patch = run_tool(repository, "git", "diff", "--cached", "--find-copies-harder").stdout
    assert b"copy from" in patch
    assert get_changes(review_json(repository, patch)) == {"logic file for gfx950 added": 1}


def test_patch_line_is_the_line_that_changes_the_key(repository):
    replace_text(repository / VEGA, "DepthU: 8", "DepthU: 9")
    replace_text(repository / VEGA, "ScheduleGlobalRead: 1", "ScheduleGlobalRead: 2")
    patch = get_working_diff(repository)
    lines = [patch.split(b"\n")[change["patch_line"] - 1] for change in review_json(repository, patch)["changes"]]
    assert lines == [b"-    DepthU: 8", b"-    ScheduleGlobalRead: 1"]


@pytest.mark.slow
def test_series_gives_the_combined_effect_at_any_applied_patch(tree, tmp_path):
    states = [shutil.copytree(tree, tmp_path / "0")]
    for number, value in enumerate((16, 32), 1):
        arguments = ("tensile", "set", f"DepthU={value}", VEGA, "--where", "SolutionIndex=0")
        write_files(tmp_path, {f"patches/{number}.patch": run_cli(tree, *arguments).stdout})
        run_cli(tree, *arguments, "--in-place")
        states.append(shutil.copytree(tree, tmp_path / str(number)))
    write_files(tmp_path, {"patches/series": "# comment\r\n1.patch\r\n2.patch -p1"})
    for state in states:
        for patches in (["patches/series"], ["patches/1.patch", "patches/2.patch"]):
            result = json.loads(run_cli(tmp_path, "review", *patches, "-C", state, "--format", "json").out)
            assert (get_changes(result), result["files"], result["hunks"]) == ({"DepthU 8 -> 32": 1}, 1, 2)


def test_path_outside_the_tree_is_not_read(tree):
    write_files(tree.parent, {"outside.yaml": (tree / VEGA).read_text()})
    patch = run_cli(tree, "tensile", "set", "DepthU=9", VEGA).stdout.replace(VEGA.encode(), b"../outside.yaml")
    assert review_json(tree, patch)["summary"]["files_modified"] == 0


@pytest.mark.parametrize("text", [b"", b"Hello.\n", b"--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n a\n"])
def test_invalid_patch_exits_with_status_2(tree, text):
    assert assert_cli_error(tree, "review", "-", stdin=text).startswith("tunepatch: error: <stdin>")


@pytest.mark.slow
def test_upstream_merge_reports_no_edit_that_did_not_happen(corpus, empty_directory):
    root = corpus("tuning-commits") / "d0ae27514"
    patch = run_tool(root, "diff", "-ru", "before", "after", status=1).stdout
    for side in ("before", "after"):
        result = review_json(root / side, patch)
        changes = get_changes(result)
        assert changes.pop("SolutionIndex renumbered")
        assert (changes, result["unexplained"]) == (
            {"size reassigned": 4, "solution added": 4, "solution removed": 4},
            [],
        )
    result = review_json(empty_directory, patch)
    assert not result["changes"]
    assert len(result["unexplained"]) == result["added"] + result["removed"]


def test_lines_of_logic_renamed_to_another_type_are_unexplained(repository):
    (repository / "build.sh").write_text((repository / VEGA).read_text() + "make install\n")
    (repository / VEGA).unlink()
    result = review_json(repository, get_working_diff(repository))
    assert get_changes(result) == {"logic file for gfx906 deleted": 1}
    assert get_unexplained(result) == [f"(renamed from {VEGA})", "+make install"]


def test_rename_without_hunks_is_not_a_rewrite(repository):
    (repository / NAVI).rename(repository / "rocblas/other.yaml")
    assert get_changes(review_json(repository, get_working_diff(repository))) == {"file renamed": 1}


def test_stored_solution_index_is_reported_beside_other_changes(repository):
    replace_text(repository / VEGA, "SolutionIndex: 1", "SolutionIndex: 9")
    replace_text(repository / VEGA, "[1, 2134.25]", "[1, 2.5]")
    patch = get_working_diff(repository)
    changes = review_json(repository, patch)["changes"]
    lines = {change["description"]: patch.decode().splitlines()[change["patch_line"] - 1] for change in changes}
    assert lines == {
        "SolutionIndex stored in a solution changed": "-    SolutionIndex: 1",
        "size has another speed": "-    - [1, 2134.25]",
    }


def test_patches_that_cancel_each_other_report_no_key_change(repository):
    replace_text(repository / NAVI, "DepthU: 8", "DepthU: 9")
    patch = get_working_diff(repository)
    commit_all(repository)
    replace_text(repository / NAVI, "DepthU: 9", "DepthU: 8")
    result = review_json(repository, patch + get_working_diff(repository))
    assert (get_changes(result), result["unexplained"]) == ({"file changed and restored": 1}, [])


def test_deletion_without_sources_has_no_note(repository, empty_directory):
    (repository / VEGA).unlink()
    assert review_json(empty_directory, get_working_diff(repository))["notes"] == []


def test_key_change_in_the_copies_of_problem_type_is_named(tmp_path):
    logic = build_logic([(8, 1, 1.0), (16, 2, 1.0)])
    write_files(tmp_path, {"logic.yaml": STYLES["tensile"](logic)})
    commit_all(tmp_path)
    for solution in logic[5]:
        solution["ProblemType"]["UseBias"] = 2
    write_files(tmp_path, {"logic.yaml": STYLES["tensile"](logic)})
    changes = get_changes(review_json(tmp_path, get_working_diff(tmp_path)))
    assert changes["ProblemType.UseBias 1 -> 2 in a solution's copy"] == 2


def test_architecture_in_a_new_directory_is_reported_before_the_patch_is_applied(tree):
    patch = run_cli(tree, "tensile", "retarget", "gfx1030", "gfx1031").out
    assert "Architectures added: gfx1031" in run_cli(tree, "review", "-", stdin=patch.encode()).out
