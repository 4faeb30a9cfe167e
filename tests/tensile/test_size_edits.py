"""`tensile.drop-sizes` and `tensile.assign-sizes`."""

import pytest

from support.running import assert_cli_error, run_cli, write_files
from support.samples import edit_text
from support.tuning import format_logic, read_rows, read_solution_numbers

NAME = "aquavanjaram_Cijk_SB.yaml"
ROWS = [(1, 1, 10.0), (2, 2, 10.0), (3, 2, 10.0), (4, 3, 10.0)]


@pytest.mark.parametrize(
    ("sizes", "expected_sizes"),
    [
        ([1, 8, 1, 8], [2, 3, 4]),
        ([[1, 8, 1, 8], [4, 8, 1, 8]], [2, 3]),
        ("[2, 8, 1, 8]", [1, 3, 4]),
        ("2x8x1x8", [1, 3, 4]),
        ([">=3", "*", 1, "*"], [1, 2]),
        ("<3,*,*,<=8", [3, 4]),
    ],
)
def test_drop_sizes_removes_rows_and_orphaned_solutions(sizes, expected_sizes):
    text = edit_text(NAME, format_logic(ROWS), "tensile.drop-sizes", sizes=sizes)
    assert read_rows(text) == [row for row in ROWS if row[0] in expected_sizes]
    assert read_solution_numbers(text) == sorted({number for _, number, _ in read_rows(text)})


@pytest.mark.slow
def test_drop_sizes_with_where_and_keep_solutions():
    parameters = {"sizes": "*,*,*,*", "where": {"DepthU": 2}, "keep_solutions": True}
    text = edit_text(NAME, format_logic(ROWS), "tensile.drop-sizes", **parameters)
    assert (read_rows(text), read_solution_numbers(text)) == ([ROWS[0], ROWS[3]], [1, 2, 3])


def test_assign_sizes_redirects_and_adds_rows_once(tmp_path):
    write_files(tmp_path, {f"a/{NAME}": format_logic(ROWS), f"b/{NAME}": format_logic(ROWS[:2])})
    arguments = "tensile", "assign-sizes", "<=2,*,*,*", "9,8,1,8", "--to", "SolutionNameMin=kernel3"
    assert "skipped 1 file with such a size but without that solution" in run_cli(tmp_path, *arguments, "-i").err
    text = (tmp_path / "a" / NAME).read_text()
    assert read_rows(text) == [(1, 3, 10.0), (2, 3, 10.0), *ROWS[2:], (9, 3, 0.0)]
    assert read_solution_numbers(text) == [2, 3]
    run_cli(tmp_path, *arguments, "--check")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("drop-sizes 9,8,1,8", "no selected row has the size [9,8,1,8]"),
        ("drop-sizes 9,8", "'9,8' is not a size"),
        ("drop-sizes 1,8,1,8 --where DeptU=1", "did you mean 'DepthU'"),
        ("assign-sizes 1,8,1,8 --to StaggerU=32", "'to' selects 3 solutions"),
        ("assign-sizes 1,8,1,8 --to DepthU=9", "no selected file has a size table and a solution with DepthU=9"),
        ("assign-sizes 0,-5,1,7 --to DepthU=1", "cannot add the size [0,-5,1,7]"),
        ("drop-sizes 1,8,1,8 --exclude-where SolutionNameMin=frist", "SolutionNameMin=frist"),
        ("assign-sizes 1,8,1,8 --to DepthU=2 --exclude-where DeptU=1", "did you mean 'DepthU'"),
        ("assign-sizes 9,*,1,8 --to DepthU=1", "no file with that solution has the size [9,*,1,8]"),
    ],
)
def test_an_edit_that_matches_nothing_or_too_much_is_refused(tmp_path, arguments, expected):
    write_files(tmp_path, {NAME: format_logic(ROWS)})
    assert expected in assert_cli_error(tmp_path, "tensile", *arguments.split(), "-i")


def test_arguments_after_the_sizes_are_paths(tmp_path):
    write_files(tmp_path, {f"a/{NAME}": format_logic(ROWS), f"b/{NAME}": format_logic(ROWS)})
    assert "2 rows in 1 file" in run_cli(tmp_path, "tensile", "drop-sizes", "1,8,1,8", "2,8,1,8", "b").err


def test_a_size_can_be_given_with_its_leading_dimensions():
    rows = [((1, 8, 1, 8, stride, 8, 8, 8), stride, 1.0) for stride in (16, 32)]
    text = edit_text(NAME, format_logic(rows), "tensile.drop-sizes", sizes=rows[0][0])
    assert read_rows(text) == [(1, 32, 1.0)]


def test_a_null_table_is_refused_since_a_side_file_may_hold_the_size(tmp_path):
    write_files(tmp_path, {f"a/{NAME}": format_logic(ROWS), f"b/{NAME}": format_logic(ROWS, ExactLogic=None)})
    assert "is null" in assert_cli_error(tmp_path, "tensile", "drop-sizes", "1,8,1,8", "-i")
