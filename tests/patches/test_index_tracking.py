"""Generated patches whose edits select by SolutionIndex."""

import pytest
import yaml

from support.logic_text import load_file, make_list_logic
from support.packages import CONTROL, commit_all
from support.running import assert_cli_error, replace_text, run_cli, run_tool, write_files

PATCH = "debian/patches/x.patch"
RECIPE = "debian/drop.yaml"
DROP = ["tensile", "drop-solutions"]


def make_logic(*names):
    """Return logic with a solution and a row for each name. The first letter of a name decides the parameters."""
    logic = yaml.safe_load(make_list_logic())
    logic[5] = [
        {"DepthU": ord(name[0]), "SolutionIndex": index, "SolutionNameMin": name} for index, name in enumerate(names)
    ]
    logic[7] = [[[ord(name[0]), len(name), 1, 1], [index, 1.5]] for index, name in enumerate(names)]
    header, solutions, footer = logic[:5], logic[5:6], logic[6:]
    return "".join(
        yaml.safe_dump(part, default_flow_style=style)
        for part, style in ((header, None), (solutions, False), (footer, None))
    )


def write_logic(root, **names_by_stem):
    return write_files(root, {f"{stem}.yaml": make_logic(*names.split()) for stem, names in names_by_stem.items()})


def refresh_and_apply(root):
    run_cli(root, "refresh")
    run_cli(root, "refresh", "--check")
    run_tool(root, "patch", "-p1", "-i", PATCH)


def read_names(path):
    return " ".join(solution["SolutionNameMin"] for solution in load_file(path)[5])


@pytest.mark.parametrize(
    "arguments",
    [
        [*DROP, "--where", "{b}"],
        [*DROP, "--exclude-where", "{b}"],
        [*DROP, "--where", "{a}", "--redirect-to", "{b}"],
        ["tensile", "set", "DepthU=1", "--where", "{b}"],
        ["tensile", "assign-sizes", "97,1,1,1", "--to", "{b}"],
        ["tensile", "drop-sizes", "*,1,1,1", "--where", "{b}"],
    ],
    ids=" ".join,
)
@pytest.mark.slow
def test_refresh_follows_solution_in_each_file(tmp_path, arguments):
    write_logic(tmp_path, one="a b c", two="a b c", three="a b c")
    run_cli(tmp_path, *(word.format(a="SolutionIndex=0", b="SolutionIndex=1") for word in arguments), "--quilt", PATCH)
    write_logic(tmp_path, one="x a b c", two="c x y b a")
    expected_diff = run_cli(tmp_path, *(word.format(a="DepthU=97", b="DepthU=98") for word in arguments)).out
    assert "now has the index 3" in run_cli(tmp_path, "refresh").err
    assert (tmp_path / PATCH).read_text().endswith(f"\n\n{expected_diff}")


@pytest.mark.parametrize(
    ("old_names", "new_names", "expected_names"),
    [("a b", "bb a b", "bb a"), ("b b c", "a b c b", "a b c"), ("a b", "x a bb", "x a")],
    ids=["duplicate inserted", "duplicates with one name", "renamed"],
)
@pytest.mark.slow
def test_refresh_distinguishes_solutions_with_equal_parameters(tmp_path, old_names, new_names, expected_names):
    run_cli(write_logic(tmp_path, one=old_names), *DROP, "--where", "SolutionIndex=1", "--quilt", PATCH)
    refresh_and_apply(write_logic(tmp_path, one=new_names))
    assert read_names(tmp_path / "one.yaml") == expected_names


@pytest.mark.parametrize(
    ("new_names", "message"), [("a c", "removed or modified"), ("a b b", "duplicates"), (None, "no longer exists")]
)
@pytest.mark.slow
def test_refresh_fails_if_solution_is_not_identifiable(tmp_path, new_names, message):
    run_cli(write_logic(tmp_path, one="a b c", two="a b"), *DROP, "--where", "SolutionIndex=1", "--quilt", PATCH)
    if new_names:
        write_logic(tmp_path, one=new_names)
    else:
        (tmp_path / "one.yaml").unlink()
    assert message in assert_cli_error(tmp_path, "refresh")


@pytest.mark.slow
def test_refresh_skips_file_in_which_index_selected_nothing(tmp_path):
    write_logic(tmp_path, one="a b", two="a")
    run_cli(tmp_path, *DROP, "--where", "SolutionIndex=1", tmp_path, "--quilt", PATCH)
    refresh_and_apply(write_logic(tmp_path, two="x a"))
    assert (read_names(tmp_path / "one.yaml"), read_names(tmp_path / "two.yaml")) == ("a", "x a")


@pytest.fixture
def recipe_root(tmp_path):
    """The same edit twice drops b and then c. After that, upstream inserts x."""
    edit = "- tensile.drop-solutions: {where: {SolutionIndex: 1}, expect: 1}\n"
    write_files(write_logic(tmp_path, one="a b c d"), {RECIPE: f"edits:\n{edit}{edit}"})
    run_cli(tmp_path, "run", RECIPE, "--quilt", PATCH)
    return write_logic(tmp_path, one="x a b c d")


def test_recipe_follows_solutions_over_several_releases(recipe_root):
    replace_text(recipe_root / RECIPE, "edits:", "patch: {subject: New}\nedits:")
    run_cli(recipe_root, "run", RECIPE, "--quilt", PATCH)
    refresh_and_apply(write_logic(recipe_root, one="y x c a b d"))
    assert read_names(recipe_root / "one.yaml") == "y x a d"


@pytest.mark.slow
def test_edited_index_is_used_as_written_and_recorded(recipe_root):
    run_cli(recipe_root, "refresh")
    replace_text(recipe_root / RECIPE, "SolutionIndex: 1", "SolutionIndex: 2", count=2)
    assert "is up to date" in run_cli(recipe_root, "refresh").err
    refresh_and_apply(write_logic(recipe_root, one="y x a b c d"))
    assert read_names(recipe_root / "one.yaml") == "y x a d"


@pytest.mark.slow
def test_command_line_index_replaces_record(tmp_path):
    for names in ("a b", "x a b"):
        run_cli(write_logic(tmp_path, one=names), *DROP, "--where", "SolutionIndex=1", "--quilt", PATCH)
    refresh_and_apply(tmp_path)
    assert read_names(tmp_path / "one.yaml") == "x b"


def test_damaged_record_is_rejected(recipe_root):
    replace_text(recipe_root / PATCH, "0, 1]]", "1, 1]]")
    assert "Tunepatch-Solutions line of the patch is damaged" in assert_cli_error(recipe_root, "refresh")


def test_record_format_is_stable(recipe_root):
    expected_line = (
        'Tunepatch-Solutions: d6adef80.1 {"one.yaml": {"where": [[1, "b6c8b3362991241d", "fa34b15a", 0, 1]]}}'
    )
    assert expected_line in (recipe_root / PATCH).read_text().splitlines()


@pytest.mark.slow
def test_record_is_preserved_by_gbp(recipe_root):
    write_files(recipe_root, {"debian/control": CONTROL})
    run_cli(recipe_root, "refresh")
    commit_all(recipe_root)
    run_tool(recipe_root, "gbp", "pq", "import")
    run_tool(recipe_root, "gbp", "pq", "export")
    refresh_and_apply(write_logic(recipe_root, one="y x a b c d"))
    assert read_names(recipe_root / "one.yaml") == "y x a d"
