"""Publicly reported bugs in Tensile logic, each with the command that prevents or finds it."""

import json
import shutil

import pytest
import yaml

import tunepatch
from support.linting import LITE_PATH, make_solution, write_logic
from support.running import assert_cli_error, read_tree, replace_text, run_cli, write_files
from support.samples import ARCHIVED, DEFAULTS, NAVI, TREES, VEGA, apply_edit


def load_yaml(path):
    return yaml.safe_load(path.read_text())


def test_copy_with_old_schedule_and_isa_is_reported_and_retarget_corrects_both(tree):
    clone = "clone/gfx1103_Cijk_Ailk_Bjlk_DB.yaml"
    write_files(tree, {clone: (tree / NAVI).read_text().replace("gfx1030", "gfx1103")})
    assert [finding.rule for finding in tunepatch.lint(tree).findings] == ["schedule-mismatch", "isa-mismatch"]
    apply_edit(tree, "tensile.retarget", from_="gfx1103", to="gfx1150", move=True)
    assert load_yaml(tree / clone.replace("1103", "1150"))[1:3] == ["gfx1150", "gfx1150"]
    assert not tunepatch.lint(tree).findings


def test_a_solution_without_isa_is_no_finding(tree):
    apply_edit(tree, "tensile.remove-key", key="ISA")
    assert not tunepatch.lint(tree).findings


@pytest.mark.slow
@pytest.mark.parametrize(
    "key", ["AssertMinApproxSize", "GlobalSplitU", "WorkGroup", "InternalSupportParams.KernArgsVersion"]
)
def test_forbidden_key_fails_check_until_it_is_removed(tree, key):
    run_cli(tree, "tensile", "disable-replacement-kernels", "-i")
    assert f"{key} is " in run_cli(tree, "check", "--forbid", key, status=1).out
    run_cli(tree, "tensile", "remove-key", key, "-i")
    run_cli(tree, "check", "--forbid", key)


def test_zero_is_not_false(tree):
    assert apply_edit(tree, "tensile.set", values={"ReplacementKernel": 0}, paths=NAVI).counts == {"value": 2}
    assert not tunepatch.check(tree, paths=NAVI, forbid="ReplacementKernel=false").findings
    assert len(tunepatch.check(tree, paths=NAVI, forbid="ReplacementKernel=0").findings) == 2


def test_one_edit_changes_two_projects(tree):
    assert apply_edit(tree, "tensile.set", values={"DepthU": 4}, paths=["hipblaslt", "**/navi21"]).paths == [
        DEFAULTS,
        NAVI,
    ]


def test_selecting_by_name_is_unaffected_by_an_inserted_solution(tree):
    logic = load_yaml(tree / NAVI)
    logic[5].insert(0, logic[5][0] | {"SolutionNameMin": "New"})
    (tree / NAVI).write_text(yaml.dump(logic, default_flow_style=None))
    apply_edit(tree, "tensile.drop-solutions", where={"SolutionNameMin": "*_MT48x48x8_*"})
    assert [solution["SolutionNameMin"][-3:] for solution in load_yaml(tree / NAVI)[5]] == ["New", "U16"]
    assert "no solution matches" in assert_cli_error(
        tree, "tensile", "drop-solutions", "--where", "SolutionNameMin=*_MT48x48x8_*"
    )


def test_edit_without_changes_keeps_the_inode_and_mtime(tree):
    before = (tree / VEGA).stat()
    run_cli(tree, "tensile", "set", "DepthU=8", VEGA, "-i")
    assert ((tree / VEGA).stat().st_ino, (tree / VEGA).stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_architecture_is_dropped_from_flat_and_nested_trees(tree):
    shutil.copy(tree / VEGA, tree / "rocblas/Logic/misnamed.yaml")
    plan = apply_edit(tree, "tensile.drop-architecture", architecture="gfx906")
    assert plan.paths == [ARCHIVED, VEGA, "rocblas/Logic/misnamed.yaml"]
    assert not (tree / VEGA).parent.exists()
    assert "no logic file is for gfx906" in assert_cli_error(tree, "tensile", "drop-architecture", "gfx906")
    run_cli(tree, "tensile", "drop-architecture", "gfx906", "--check")


def test_missing_or_forbidden_architecture_fails_check(tree):
    rows = json.loads(run_cli(tree, "tensile", "list", "--format", "json").out)
    assert [row["architecture"] for row in rows] == ["fallback", "gfx906", "gfx90a", "gfx950", "gfx1030"]
    size = sum((tree / path).stat().st_size for path in (VEGA, ARCHIVED))
    assert rows[1] == {"architecture": "gfx906", "files": 2, "solutions": 4, "sizes": 5, "bytes": size}
    run_cli(tree, "check", NAVI, "--require-architecture", "gfx1030")
    assert "[missing-architecture]" in run_cli(tree, "check", NAVI, "--require-architecture", "gfx1010", status=1).out
    assert run_cli(tree, "check", NAVI, TREES, "--forbid", "ArchitectureName=gfx1030", status=1).out.startswith(
        f"{NAVI}:4: "
    )


def test_a_filter_on_the_header_does_not_parse_other_files(tree):
    replace_text(tree / VEGA, "- [2, 3, 0, 1]", "- [2, 3")
    assert apply_edit(tree, "tensile.set", values={"DepthU": 4}, where={"ArchitectureName": "gfx1030"}).paths == [NAVI]


def test_setting_the_version_changes_one_line_in_each_file(tree):
    diff = run_cli(tree, "tensile", "set", "MinimumRequiredVersion=5.1.0").out
    assert diff.count("\n+++ ") == diff.count("5.1.0") == diff.count("\n+") / 2 == 6


def test_flagged_solutions_are_listed_with_their_names(tree):
    assert run_cli(tree, "tensile", "list", "--where", "ReplacementKernel=true", VEGA).out == (
        f"{VEGA}:13: Cijk_Ailk_Bjlk_DB_MT32x32x8_SU32\n{VEGA}:61: Cijk_Ailk_Bjlk_DB_MT96x96x8_SU32\n"
    )


@pytest.mark.slow
def test_retarget_never_overwrites_other_content(tree):
    run_cli(tree, "tensile", "retarget", "gfx1030", "gfx1031", "-i")
    assert "nothing to change" in run_cli(tree, "tensile", "retarget", "gfx1030", "gfx1031", "-i").err
    replace_text(tree / NAVI.replace("navi21", "navi22"), "DepthU: 8", "DepthU: 4")
    assert "exists already" in assert_cli_error(tree, "tensile", "retarget", "gfx1030", "gfx1031", "-i")


@pytest.mark.parametrize(
    ("path", "schedule", "old", "keys", "new_path", "new_schedule"),
    [
        (
            "aquavanjaram941/aquavanjaram941_Cijk.yaml",
            "aquavanjaram941",
            "gfx941",
            {"to": "gfx942"},
            "aquavanjaram942/aquavanjaram942_Cijk.yaml",
            "aquavanjaram942",
        ),
        (
            "gfx1200/Equality/gfx1200_Cijk.yaml",
            "gfx1200",
            "gfx1200",
            {"to": "GFX1201"},
            "gfx1201/Equality/gfx1201_Cijk.yaml",
            "gfx1201",
        ),
        (
            "navi31/navi31_Cijk.yaml",
            "navi31",
            "gfx1100",
            {"to": "gfx1151", "codename": "strixhalo"},
            "strixhalo/strixhalo_Cijk.yaml",
            "strixhalo",
        ),
        ("strixhalo_Cijk.yaml", "strixhalo", "gfx1151", {"to": "gfx1102"}, "navi33_Cijk.yaml", "navi33"),
    ],
)
def test_retarget_renames_the_file_and_schedule(tree, tmp_path, path, schedule, old, keys, new_path, new_schedule):
    root = write_files(
        tmp_path / "root", {path: (tree / NAVI).read_text().replace("navi21", schedule).replace("gfx1030", old)}
    )
    apply_edit(root, "tensile.retarget", from_=old, **keys)
    assert set(read_tree(root)) == {path, new_path}
    assert load_yaml(root / new_path)[1:3] == [new_schedule, keys["to"].lower()]


def test_forbid_accepts_codenames_and_lists_and_rejects_malformed_conditions(tree):
    assert tunepatch.check(tree, paths=NAVI, forbid="ArchitectureName=navi21").findings
    assert tunepatch.check(tree, paths=NAVI, forbid="StaggerU=16,99").findings
    assert "ProblemType.UseBeta is present" in run_cli(tree, "check", NAVI, "--forbid", "usebeta=true").err
    for argument in ("StaggerU:32", "StaggerU!=0", "StaggerU="):
        assert_cli_error(tree, "check", "--forbid", argument)


def test_set_converts_command_line_values(tree):
    run_cli(tree, "tensile", "set", "DeviceNames=Device 73bf", "WorkGroup=8,8,1", "ArchitectureName=navi22", NAVI, "-i")
    logic = load_yaml(tree / NAVI)
    assert (logic[2], logic[3], logic[5][0]["WorkGroup"]) == ("gfx1031", ["Device 73bf"], [8, 8, 1])
    assert "was an integer and becomes a string" in run_cli(tree, "tensile", "set", "StaggerU=O").err


def test_retarget_takes_the_old_codename_from_the_file(tree):
    run_cli(tree, "tensile", "retarget", "gfx1030", "gfx1151", "--codename", "strixhalo", "-i")
    assert apply_edit(tree, "tensile.retarget", from_="strixhalo", to="gfx1150", codename="strixpoint").paths == [
        NAVI.replace("navi21", "strixpoint")
    ]
    assert "/aquavanjaram942_Cijk" in run_cli(tree, "tensile", "retarget", "gfx90a", "gfx942").out


@pytest.mark.parametrize(
    ("path", "hardware", "expected_reason"),
    [
        (LITE_PATH, "{Architecture: gfx942, CUCount: 80}", "inside quotes"),
        (LITE_PATH.replace(".yaml", ".yml"), "gfx942", "ends in .yaml"),
    ],
)
def test_file_that_the_build_skips_does_not_provide_its_architecture(tmp_path, path, hardware, expected_reason):
    write_logic(tmp_path, [make_solution(0)], path=path, hardware=hardware)
    [finding] = tunepatch.check(tmp_path, require_architecture="gfx942").findings
    assert expected_reason in finding.message
    write_logic(tmp_path, [make_solution(0), make_solution(1)], path=LITE_PATH.replace("Cijk", "other"))
    assert not tunepatch.check(tmp_path, require_architecture="gfx942").findings


def test_experimental_logic_does_not_satisfy_a_required_architecture(tmp_path):
    write_logic(tmp_path, [make_solution(0)], path="Experimental/aquavanjaram_Cijk.yaml")
    assert "omits directories" in run_cli(tmp_path, "check", "--require-architecture", "gfx942", status=1).out
