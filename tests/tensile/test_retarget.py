import pytest

from support.logic_text import load_file, make_dict_logic, make_list_logic
from support.running import assert_cli_error, read_tree, run_cli, write_files
from support.samples import NAVI, apply_edit


@pytest.mark.parametrize(
    ("library_type", "source", "schedule", "path", "target", "expected_path"),
    [
        (
            None,
            "gfx90a",
            "aldebaran",
            "aldebaran_104cu/aldebaran_A",
            "gfx942",
            "aquavanjaram942_104cu/aquavanjaram942_A",
        ),
        (None, "gfx940", "aquavanjaram", "aquavanjaram/aquavanjaram_A", "gfx941", "aquavanjaram941/aquavanjaram941_A"),
        (None, "gfx942", "aquavanjaram942", "aquavanjaram942_A", "gfx950", "gfx950_A"),
        (None, "gfx1151", "strixhalo", "strixhalo/strixhalo_A", "gfx1102", "navi33/navi33_A"),
        ("Equality", "gfx90a", "aldebaran", "aldebaran/aldebaran_A", "gfx942", "aquavanjaram/aquavanjaram_A"),
        ("Equality", "gfx941", "aquavanjaram", "gfx941/aquavanjaram_A", "gfx942", "gfx942/aquavanjaram_A"),
        ("Equality", "gfx1250", "gfx1250", "gfx1250/gfx1250_A", "gfx1250-strict", "gfx1250-strict/gfx1250-strict_A"),
    ],
)
def test_names_follow_the_dialect(tmp_path, library_type, source, schedule, path, target, expected_path):
    write_files(tmp_path, {f"{path}.yaml": make_list_logic(schedule, source, library_type=library_type)})
    assert apply_edit(tmp_path, "tensile.retarget", from_=source, to=target).paths == [f"{expected_path}.yaml"]
    expected_schedule = expected_path.rpartition("/")[2].removesuffix("_A")
    assert load_file(tmp_path / f"{expected_path}.yaml")[1:3] == [expected_schedule, target]


def test_codename_table_of_the_tree_decides(tmp_path):
    write_files(tmp_path, {"navi31_A.yaml": make_list_logic("navi31", "gfx1100")})
    assert "strixhalo" in run_cli(tmp_path, "tensile", "retarget", "gfx1100", "gfx1151").err
    write_files(tmp_path, {"Tensile/Common.py": "architectureMap = {'gfx1151': 'strixhalo'}\n"})
    plan = apply_edit(tmp_path, "tensile.retarget", from_="gfx1100", to="gfx1151")
    assert (plan.paths, plan.notes) == (["strixhalo_A.yaml"], [])


def test_recipe_and_command_line_take_several_targets(tmp_path):
    write_files(tmp_path, {"navi21_A.yaml": make_list_logic("navi21", "gfx1030", "ISA: [10, 3, 0]")})
    recipe = b"edits: [{tensile.retarget: {from: gfx1030, to: [gfx1031, gfx1032], move: true}}]"
    arguments = ("tensile", "retarget", "gfx1030", "gfx1031;gfx1032", "--move")
    assert run_cli(tmp_path, "run", "-", stdin=recipe).out == run_cli(tmp_path, *arguments).out
    run_cli(tmp_path, *arguments, "-i")
    isas = {path: load_file(tmp_path / path)[5][0]["ISA"] for path in read_tree(tmp_path)}
    assert isas == {"navi22_A.yaml": [10, 3, 1], "navi23_A.yaml": [10, 3, 2]}
    run_cli(tmp_path, *arguments, "--check")


@pytest.mark.parametrize("move", [False, True])
def test_solution_uids_stay_unique(tmp_path, move):
    write_files(tmp_path, {"gfx1200_A.yaml": make_dict_logic()})
    apply_edit(tmp_path, "tensile.retarget", from_="gfx1200", to="gfx1201", move=move)
    assert b"".join(read_tree(tmp_path).values()).count(b"SolutionUID: 0uA1") == 1
    assert ("SolutionUID" in load_file(tmp_path / "gfx1201_A.yaml")["Solutions"][0]) is move


def test_gfx950_needs_its_own_chip_ids(tmp_path):
    write_files(tmp_path, {"aquavanjaram_A.yaml": make_dict_logic("aquavanjaram", "gfx942")})
    arguments = ("tensile", "retarget", "gfx942", "gfx950")
    assert "aquavanjaram_A.yaml:5: " in assert_cli_error(tmp_path, *arguments, "-i")
    assert "accepts only" in run_cli(tmp_path, *arguments, "--devices", "Device 0058").err
    assert "note" not in run_cli(tmp_path, *arguments, "--devices", "0x75A0, Device 75a3", "-i").err
    assert load_file(tmp_path / "gfx950_A.yaml")["DeviceNames"] == ["Device 75a0", "Device 75a3"]


def test_stepping_overlay_is_skipped_and_reported(tmp_path):
    files = {
        f"{schedule}/{schedule}_A.yaml": make_dict_logic(schedule, "gfx1250") for schedule in ("gfx1250", "gfx1250v0")
    }
    plan = apply_edit(write_files(tmp_path, files), "tensile.retarget", from_="gfx1250", to="gfx1251")
    assert plan.paths == ["gfx1251/gfx1251_A.yaml"]
    assert "gfx1250v0/gfx1250v0_A.yaml" in plan.notes[0]


def test_other_family_needs_an_explicit_option(tmp_path):
    write_files(tmp_path, {"vega20_A.yaml": make_list_logic()})
    assert "cross-family" in assert_cli_error(tmp_path, "tensile", "retarget", "gfx906", "gfx1031", "-i")
    assert apply_edit(tmp_path, "tensile.retarget", from_="gfx906", to="gfx1031", cross_family=True).paths == [
        "navi22_A.yaml"
    ]


def test_targets_with_the_same_file_name_are_refused(tmp_path):
    write_files(tmp_path, {"aldebaran_A.yaml": make_list_logic("aldebaran", "gfx90a", library_type="Equality")})
    assert "aquavanjaram_A.yaml" in assert_cli_error(tmp_path, "tensile", "retarget", "gfx90a", "gfx941,gfx942", "-i")


def test_copy_cannot_overwrite_its_source(tmp_path):
    write_files(tmp_path, {"aquavanjaram_A.yaml": make_list_logic("aquavanjaram", "gfx942", library_type="Equality")})
    assert "its copy would overwrite it" in assert_cli_error(tmp_path, "tensile", "retarget", "gfx942", "gfx941", "-i")


def test_file_with_a_side_file_is_refused(tree):
    write_files(tree, {f"{NAVI}.exactlogic.csv.xz": b"\xfd7zXZ\0"})
    assert "its rows are in" in assert_cli_error(tree, "tensile", "retarget", "gfx1030", "gfx1031", "--move", "-i")


def test_targets_separated_by_spaces_are_explained(tree):
    assert "with commas" in assert_cli_error(tree, "tensile", "retarget", "gfx1030", "gfx1031", "gfx1032")
