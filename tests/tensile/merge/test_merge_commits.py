"""Upstream's merge commits, replayed from their incremental files."""

import shutil

import pytest

import tunepatch
from support.reference_model import load_reference
from support.running import read_tree, run_tool
from support.samples import apply_edit

BYTE_IDENTICAL = "cda9002f4 43582824d d85f30587 d0ae27514 d301de9ef7 0357bb47e6 a11ccf64ef 5108c9f486".split()  # noqa: SIM905
# The changed lines of upstream's commit.
UPSTREAM_LINE_COUNTS = {
    "cda9002f4": 4,
    "43582824d": 2184,
    "d85f30587": 4308,
    "af5c52063": 8144,
    "d0ae27514": 4120,
    "b579b6d86": 2053,
    "d301de9ef7": 1515,
    "0357bb47e6": 568,
    "a11ccf64ef": 568,
    "ed380d51d5": 551,
    "5108c9f486": 1790,
    "155340efa3": 267,
    "e79c88ef9d": 4256,
}
REPLACING_COMMITS = ["d85f30587", "af5c52063", "d0ae27514", "ed380d51d5", "5108c9f486", "e79c88ef9d"]
OTHER_COMMITS = ["4f1215afc8", "c247cc3bfa", "4e8c31b7fd", "46ee15623", "87bcdb1ef", "919107bee", "68abd70c"]


def count_changed_lines(commit_directory):
    edit = tunepatch.edit("tensile.merge", from_=commit_directory / "increment")
    lines = tunepatch.plan(edit, commit_directory / "before", jobs=1).diff().splitlines()
    return sum(line.startswith((b"+", b"-")) and not line.startswith((b"+++ ", b"--- ")) for line in lines)


@pytest.mark.parametrize("commit", UPSTREAM_LINE_COUNTS)
def test_every_size_gets_the_solution_and_speed_of_upstream(corpus, commit, tmp_path):
    directory = corpus("tuning-commits") / commit
    tree = shutil.copytree(directory / "before", tmp_path / "tree")
    apply_edit(tree, "tensile.merge", from_=directory / "increment")
    for path, data in read_tree(tree).items():
        incoming_sizes = load_reference((directory / "increment" / path.rpartition("/")[2]).read_bytes()).sizes
        actual, expected = load_reference(data), load_reference((directory / "after" / path).read_bytes())
        # Upstream leaves stale duplicates of an incoming size.
        assert actual.get_size_sets() == expected.get_size_sets() | {
            size: set(rows) for size, rows in incoming_sizes.items()
        }
        assert all(set(rows) <= set(expected.sizes[size]) for size, rows in incoming_sizes.items())
    assert not apply_edit(tree, "tensile.merge", from_=directory / "increment").paths
    stale_line_count = 4 if commit == "b579b6d86" else 0  # the two duplicate rows that upstream leaves
    assert count_changed_lines(directory) <= UPSTREAM_LINE_COUNTS[commit] + stale_line_count


@pytest.mark.parametrize("commit", BYTE_IDENTICAL)
def test_compact_reindexing_gives_the_bytes_of_upstream(corpus, commit, tmp_path):
    directory = corpus("tuning-commits") / commit
    tree = shutil.copytree(directory / "before", tmp_path / "tree")
    apply_edit(tree, "tensile.merge", from_=directory / "increment", reindex="compact")
    run_tool(tree, "diff", "-r", ".", directory / "after")


def test_replacing_solutions_takes_half_of_upstreams_lines(corpus):
    line_count = sum(count_changed_lines(corpus("tuning-commits") / commit) for commit in REPLACING_COMMITS)
    assert 0 < line_count <= sum(map(UPSTREAM_LINE_COUNTS.get, REPLACING_COMMITS)) / 2


@pytest.mark.parametrize("commit", ["d0ae27514", "b579b6d86", "ed380d51d5", "e79c88ef9d", *OTHER_COMMITS])
def test_a_commit_applied_to_its_own_base_gives_an_equivalent_tree(corpus, commit, tmp_path):
    directory = corpus("tuning-commits") / commit
    tree = shutil.copytree(directory / "before", tmp_path / "tree")
    parameters = {"from_": directory / "after", "base": directory / "before"}
    apply_edit(tree, "tensile.merge", **parameters)
    for path, data in read_tree(tree).items():
        assert load_reference(data).is_equivalent(load_reference((directory / "after" / path).read_bytes()))
    assert not apply_edit(tree, "tensile.merge", **parameters).paths
