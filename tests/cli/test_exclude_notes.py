import pytest

from support.linting import make_solution, write_logic
from support.running import assert_cli_error, run_cli


@pytest.mark.parametrize("command", ["tensile list", "tensile lookup 64,64,1,256", "source refs Tesla", "lint"])
def test_a_read_only_command_reports_an_exclude_that_matches_nothing(tree, command):
    assert "exclude 'archve' matches no file" in run_cli(tree, *command.split(), "--exclude", "archve").err


@pytest.mark.parametrize(
    "command",
    [
        "tensile assign-sizes 64,64,1,256 --to SolutionIndex=0 -i",
        "tensile merge debian/tunepatch/tuning -i",
        "lint --select unreferenced-solution --fix",
    ],
)
def test_a_command_that_removes_solutions_stops_at_an_exclude_that_matches_nothing(tree, command):
    write_logic(tree, [make_solution(0), make_solution(1)], rows=[(64, 0, 1.5)])
    assert "could delete what it should protect" in assert_cli_error(tree, *command.split(), "--exclude", "archve")
