"""`adopt --output`: input files for merges, and how they are written."""

import random
import shutil

import pytest

from support.adoption import adopt_and_run, list_edit_names, make_patch
from support.reference_model import load_reference
from support.running import assert_cli_error, read_tree, run_cli, write_files
from support.samples import COPY, apply_edit
from support.tuning import format_logic, make_solution, read_rows, read_solution_numbers
from tunepatch.adopt.adoption import adopt_patch
from tunepatch.core.source_tree import DirectoryTree

PATH = "Logic/gfx942/logic.yaml"
ROWS = [(64, 1, 1.0), (128, 1, 2.0), (256, 2, 3.0), (512, 3, 4.0)]
NEW_ROWS = [*ROWS, (1024, 4, 5.0)]
OTHER_FILES = {"Logic/gfx1201/logic.yaml": format_logic([(1, 9, 1.0)], ArchitectureName="gfx1201")}


def prepare_patch(directory, old_files, new_files):
    before = write_files(directory / "before", old_files)
    return before, make_patch(before, write_files(directory / "after", new_files))


def adopt_files(directory, old_files, new_files):
    """Return the edits, after checking that they give files equivalent to `new_files`."""
    old_files, new_files = old_files | OTHER_FILES, new_files | OTHER_FILES
    edits, _, result = adopt_and_run(*prepare_patch(directory, old_files, new_files), directory)
    actual_files = read_tree(result)
    assert actual_files.keys() == new_files.keys()
    for path, text in new_files.items():
        assert load_reference(actual_files[path]).is_equivalent(load_reference(text))
    return edits


def test_increment_has_only_the_new_rows_and_their_solutions(tmp_path):
    rows = [*ROWS[:3], (512, 5, 4.5), (1024, 4, 5.0)]
    edits = adopt_files(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(rows)})
    assert edits == [{"tensile.merge": {"from": "recipe.d/tuning"}}]
    increment = (tmp_path / "adopted/recipe.d/tuning" / PATH).read_text()
    assert (read_rows(increment), read_solution_numbers(increment)) == (rows[3:], [4, 5])


def test_key_edit_and_new_tuning_are_separate_edits(tmp_path):
    solutions = {number: make_solution(number, StaggerU=0) for number in range(1, 5)}
    edits = adopt_files(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(NEW_ROWS, solutions)})
    keys = {"values": {"StaggerU": 0}, "where": {"ArchitectureName": "gfx942"}}
    assert edits == [{"tensile.set": keys}, {"tensile.merge": {"from": "recipe.d/tuning"}}]


def test_base_has_only_the_rows_that_a_plain_merge_cannot_change(tmp_path):
    edits = adopt_files(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic([*ROWS, (512, 4, 9.0)])})
    assert edits == [{"tensile.merge": {"from": "recipe.d/after", "base": "recipe.d/before"}}]
    assert read_rows((tmp_path / "adopted/recipe.d/before" / PATH).read_text()) == [ROWS[3]]


def test_change_without_a_merge_rule_replaces_the_file(tmp_path):
    new_text = format_logic(ROWS, IndexOrder=[3, 2, 0, 1])
    edits = adopt_files(tmp_path, {PATH: format_logic(ROWS)}, {PATH: new_text})
    assert list_edit_names(edits) == ["tensile.drop-architecture", "tensile.merge"]


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["gfx942", "gfx950"])
def test_added_file_is_not_merged_into_an_existing_one(tmp_path, architecture):
    files = {PATH: format_logic(ROWS)}
    new_files = files | {"Logic/other/new.yaml": format_logic([(8, 7, 1.0)], ArchitectureName=architecture)}
    [edit] = adopt_files(tmp_path, files, new_files)
    assert edit["tensile.merge"]["new-files"] == "Logic/other"
    run_cli(tmp_path / "result", "run", tmp_path / "adopted/recipe.yaml", "--check")


def test_moved_file_is_deleted_and_added(tmp_path):
    edits = adopt_files(tmp_path, {PATH: format_logic(ROWS)}, {"Logic/moved.yaml": format_logic(ROWS)})
    assert list_edit_names(edits) == ["tensile.drop-architecture", "tensile.merge"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old_files", "new_files"),
    [
        ({}, {"Logic/gfx942/moved.yaml": format_logic(ROWS)}),
        ({}, {PATH: format_logic(ROWS, IndexOrder=[3, 2, 0, 1])}),
        2 * ({"Logic/gfx942/kept.yaml": format_logic(NEW_ROWS)},),
    ],
    ids=["moved", "replaced", "deleted"],
)
def test_deletion_keeps_files_that_a_later_release_adds(tmp_path, old_files, new_files):
    adopt_files(tmp_path, {PATH: format_logic(ROWS)} | old_files, new_files)
    later_files = {"Logic/gfx942/later.yaml": format_logic(ROWS, CUCount=20)}
    tree = write_files(tmp_path / "before", later_files)
    run_cli(tree, "run", tmp_path / "adopted/recipe.yaml", "--in-place")
    assert read_tree(tree).keys() == {*new_files, *later_files, *OTHER_FILES}


def test_only_file_of_a_tree_is_moved(tmp_path):
    files = {"Logic/moved.yaml": format_logic(ROWS)}
    _, _, result = adopt_and_run(*prepare_patch(tmp_path, {PATH: format_logic(ROWS)}, files), tmp_path)
    assert read_tree(result).keys() == files.keys()


def test_increment_reaches_one_of_two_identical_files(tmp_path):
    files = dict.fromkeys((PATH, f"archive/{PATH}"), format_logic(ROWS))
    assert list_edit_names(adopt_files(tmp_path, files, files | {PATH: format_logic(NEW_ROWS)})) == ["tensile.merge"]


def generate_logic_text(generator, form):
    numbers = generator.sample(range(1, 7), generator.randint(3, 6))
    solutions = {number: make_solution(number, StaggerU=generator.choice([32, 32, 32, 0])) for number in numbers}
    sizes = generator.choices(range(1, 7), k=generator.randint(1, 7))
    rows = [(size, generator.choice(numbers), generator.choice([0.0, 1.0])) for size in sizes]
    return format_logic(rows, solutions, form=form)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_random_change_of_logic_is_adopted(tmp_path, seed):
    generator = random.Random(seed)
    form = generator.choice(["list", "dict"])
    old_files, new_files = ({path: generate_logic_text(generator, form) for path in (PATH, "b.yaml")} for _ in range(2))
    assert "SolutionIndex" not in str(adopt_files(tmp_path, old_files, new_files))


@pytest.mark.slow
def test_many_clblast_rows_are_merged_from_a_header_with_only_those_rows(tree, tmp_path):
    after = shutil.copytree(tree, tmp_path / "after")
    for number in range(30):
        keys = {"vendor": "NVIDIA", "architecture": "SM9.0", "values": {"COPY_DIMX": 8 << number % 3}}
        apply_edit(after, "clblast.add-device", device=f"Device {number:02}", paths=COPY, **keys)
    patch = make_patch(tree, after)
    edits, _, result = adopt_and_run(tree, patch, tmp_path)
    assert edits == [{"clblast.merge": {"from": "recipe.d/database"}}]
    assert read_tree(result) == read_tree(after)
    assert "Tesla T4" not in (tmp_path / "adopted/recipe.d/database" / COPY).read_text()
    assert run_cli(tree, "adopt", "-", stdin=patch).out.count("clblast.add-device") == 30


def test_without_output_the_message_says_that_it_would_adopt_more(tmp_path):
    before, patch = prepare_patch(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(NEW_ROWS)})
    result = run_cli(before, "adopt", "-", stdin=patch, status=1)
    assert not result.out
    assert "--output RECIPE would adopt more" in result.err


def test_equivalent_result_is_not_called_identical(tmp_path):
    before, patch = prepare_patch(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(NEW_ROWS[::-1])})
    assert f"not byte-identical in 1 file: {PATH}" in adopt_and_run(before, patch, tmp_path)[1]


@pytest.mark.slow
def test_input_files_inside_the_source_tree_are_excluded_from_edits(tmp_path):
    rows = [(64, 1, 1.0), (128, 1, 2.0), (256, 2, 3.0), (1024, 4, 5.0)]
    solutions = {number: make_solution(number, StaggerU=0 if number < 4 else 32) for number in (1, 2, 4)}
    before, patch = prepare_patch(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(rows, solutions)})
    run_cli(before, "adopt", "-", "--output", before / "recipe.yaml", stdin=patch)
    input_files = read_tree(before / "recipe.d")
    run_cli(before, "run", before / "recipe.yaml", "--in-place")
    assert read_tree(before / "recipe.d") == input_files
    expected = load_reference(format_logic(rows, solutions))
    assert load_reference((before / PATH).read_bytes()).is_equivalent(expected)


@pytest.mark.parametrize("existing_path", ["recipe.yaml", "recipe.d/notes.txt"])
def test_existing_output_is_not_overwritten(tmp_path, existing_path):
    before, patch = prepare_patch(tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(NEW_ROWS)})
    directory = write_files(tmp_path / "adopted", {existing_path: "text"})
    assert "exists already" in assert_cli_error(
        before, "adopt", "-", "--output", directory / "recipe.yaml", stdin=patch
    )
    assert read_tree(directory) == {existing_path: b"text"}


def test_row_without_a_solution_is_left_over(tmp_path):
    text = format_logic(ROWS)
    before, patch = prepare_patch(tmp_path, {PATH: text}, {PATH: text.replace("[2, 4.0]", "[9, 4.0]")})
    result = run_cli(before, "adopt", "-", "--output", tmp_path / "recipe.yaml", stdin=patch, status=1)
    assert "1 hunk left over" in result.err
    assert not (tmp_path / "recipe.yaml").exists()


def test_replacement_of_the_only_file_never_just_deletes_it(tmp_path):
    before, patch = prepare_patch(
        tmp_path, {PATH: format_logic(ROWS)}, {PATH: format_logic(ROWS, IndexOrder=[3, 2, 0, 1])}
    )
    recipe = adopt_patch(patch, DirectoryTree(before), str(tmp_path / "recipe.yaml")).recipe
    assert (b"tensile.drop-architecture" in recipe) == (b"new-files" in recipe)
