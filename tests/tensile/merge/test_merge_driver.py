"""The merge driver under real git, and against a three-way merge of plain dictionaries."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.logic import get_section, load_with_pyyaml
from support.reference_model import load_reference
from support.running import TUNEPATCH, run_cli, run_tool, write_files
from support.samples import FIXTURES, RANGES, apply_edit, edit_text
from support.tuning import PROBLEM_TYPE, format_logic, make_solution, read_rows
from tunepatch.tensile.merge.driver import merge_files

ROWS = [(1, 1, 10.0), (2, 2, 10.0), (3, 2, 10.0), (4, 3, 10.0)]
CONFLICT_PATTERN = re.compile(r"(?ms)^<{7} ours\r?\n(.*?)^={7}\r?\n(.*?)^>{7} theirs\r?\n")


def run_driver(directory, base, ours, theirs, status=0):
    write_files(directory, {"base": base, "ours": ours, "theirs": theirs})
    result = run_cli(directory, "merge-driver", "base", "ours", "theirs", "Logic/a.yaml", status=status)
    return (directory / "ours").read_bytes().decode(), result.err


def resolve_conflicts(text, side):
    return CONFLICT_PATTERN.sub(lambda match: match[1 if side == "ours" else 2], text)


def combine_branches(tree, operation, change_main, change_topic):
    """Commit each change on its own branch, and combine the branches with the documented configuration."""
    write_files(tree, {".gitattributes": "*.yaml merge=tunepatch\n"})
    run_tool(tree, "git", "init", "-qb", "main")
    run_tool(tree, "git", "config", "merge.tunepatch.driver", f"{' '.join(TUNEPATCH)} merge-driver %O %A %B %P")
    run_tool(tree, "git", "add", "-A")
    run_tool(tree, "git", "commit", "-qm", "Base")
    for switch_arguments, change in ((["-c", "topic"], change_topic), (["main"], change_main)):
        run_tool(tree, "git", "switch", "-q", *switch_arguments)
        change()
        run_tool(tree, "git", "commit", "-qam", "Change")
    run_tool(tree, "git", operation, *(["--no-edit"] if operation == "merge" else []), "topic")
    [path] = tree.rglob("*.yaml")
    return load_reference(path.read_bytes())


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_two_real_tuning_commits_combine(corpus, tmp_path, operation):
    first, second = (corpus("tuning-commits") / commit for commit in ("0357bb47e6", "a11ccf64ef"))
    tree = shutil.copytree(first / "before", tmp_path / "tree")
    expected = load_reference(next(tree.rglob("*.yaml")).read_bytes()).sizes
    for directory in (first, second):
        expected |= load_reference(next(directory.glob("increment/*")).read_bytes()).sizes
    merged = combine_branches(
        tree,
        operation,
        lambda: apply_edit(tree, "tensile.merge", from_=first / "increment"),
        lambda: apply_edit(tree, "tensile.merge", from_=second / "increment"),
    )
    assert merged.sizes == expected


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_a_new_size_keeps_its_kernel_when_the_other_branch_renumbers(corpus, tmp_path, operation):
    tree = shutil.copytree(corpus("tuning-commits") / "cda9002f4/before", tmp_path / "tree")
    [path] = tree.rglob("*.yaml")
    expected = {}

    def add_size():
        apply_edit(tree, "tensile.assign-sizes", sizes=[7, 7, 1, 7], to={"SolutionIndex": 200})
        expected[7, 7, 1, 7] = load_reference(path.read_bytes()).sizes[7, 7, 1, 7]

    def drop_solution():
        apply_edit(tree, "tensile.drop-solutions", where={"SolutionIndex": 150})
        expected.update(load_reference(path.read_bytes()).sizes)

    assert combine_branches(tree, operation, add_size, drop_solution).sizes == expected


@st.composite
def generate_branch(draw, keys, base_sizes, new_numbers):
    """A branch either edits keys, or changes rows. It lists its solutions in any order."""
    sizes, edits = dict(base_sizes), {}
    if draw(st.booleans()):
        numbers = st.sampled_from(sorted({number for number, _ in sizes.values()}))
        edits = draw(st.dictionaries(st.tuples(numbers, st.sampled_from(keys)), st.sampled_from([0, 8, [1, 2]])))
    else:
        rows = st.tuples(st.sampled_from([1, 2, 3, *new_numbers]), st.sampled_from([10.0, 20.0]))
        sizes |= draw(st.dictionaries(st.integers(1, 7), st.none() | rows, max_size=4))
    sizes = {size: row for size, row in sizes.items() if row}
    numbers = draw(st.permutations(sorted({number for number, _ in sizes.values()})))
    return sizes, edits, numbers


def format_branch(sizes, edits, numbers, **options):
    solutions = {number: make_solution(number) for number in numbers}
    for (number, key), value in edits.items():
        solutions[number][key] = list(value) if isinstance(value, list) else value
    return format_logic([(size, *row) for size, row in sizes.items()], solutions, **options)


def merge_dictionaries(base, ours, theirs, preferred):
    """Return the merged dictionary, and whether a key conflicts."""
    merged, has_conflict = {}, False
    for key in {*base, *ours, *theirs}:
        changed = [side.get(key) for side in (ours, theirs) if side.get(key) != base.get(key)]
        is_conflict = len(changed) == 2 and changed[0] != changed[1]
        merged[key] = preferred.get(key) if is_conflict else (changed or [base.get(key)])[0]
        has_conflict |= is_conflict
    return {key: value for key, value in merged.items() if value is not None}, has_conflict


BASE_SIZES = {size: (number, speed) for size, number, speed in ROWS}


@pytest.mark.slow
@given(
    generate_branch(["StaggerU", "Added"], BASE_SIZES, [7, 8]),
    generate_branch(["StaggerU", "Added", "Other"], BASE_SIZES, [8, 9]),
    st.sampled_from(["list", "dict"]),
    st.sampled_from(["tensile", "block", "crlf"]),
)
def test_random_branches_merge_like_dictionaries(tmp_path_factory, ours, theirs, form, style):
    branches = {"base": (BASE_SIZES, {}, [1, 2, 3]), "ours": ours, "theirs": theirs}
    texts = {name: format_branch(*branch, form=form, style=style) for name, branch in branches.items()}
    directory = write_files(tmp_path_factory.mktemp("driver"), texts)
    result = merge_files(*(str(directory / name) for name in branches), "a.yaml")
    for side in ("ours", "theirs"):
        sizes, has_size_conflict = merge_dictionaries(BASE_SIZES, ours[0], theirs[0], branches[side][0])
        edits, has_key_conflict = merge_dictionaries({}, ours[1], theirs[1], branches[side][1])
        numbers = {number for number, _ in sizes.values()}
        edits = {(number, key): value for (number, key), value in edits.items() if number in numbers}
        expected = load_reference(format_branch(sizes, edits, numbers, form=form))
        actual = load_reference(resolve_conflicts(result.data.decode(), side))
        assert actual.sizes == expected.sizes
        assert bool(result.conflicts) == (has_size_conflict or has_key_conflict)
        assert result.conflicts or actual.identities == expected.identities


def test_a_conflict_marks_only_the_conflicting_row(tmp_path):
    ours, theirs = format_logic([*ROWS[:3], (4, 7, 1.0)]), format_logic([*ROWS[:3], (4, 8, 2.0), (9, 1, 1.0)])
    text, messages = run_driver(tmp_path, format_logic(ROWS), ours, theirs, status=1)
    assert CONFLICT_PATTERN.findall(text) == [("    - [2, 1.0]\n", "    - [3, 2.0]\n")]
    assert read_rows(resolve_conflicts(text, "theirs")) == read_rows(theirs)
    assert "Logic/a.yaml: both sides changed size [4, 8, 1, 8]" in messages


def test_a_problem_type_change_reaches_the_solutions_that_the_other_side_added(tmp_path):
    problem_type = PROBLEM_TYPE | {"UseBias": 2}
    sides = format_logic(ROWS, ProblemType=problem_type), format_logic([*ROWS, (9, 9, 1.0)])
    for ours, theirs in (sides, sides[::-1]):
        content = load_with_pyyaml(run_driver(tmp_path, format_logic(ROWS), ours, theirs)[0])
        assert [solution["ProblemType"] for solution in get_section(content, "Solutions")] == [problem_type] * 4


def test_a_changed_default_leaves_the_other_sides_new_solution_as_it_was_tuned(tmp_path):
    def format_side(rows, default):
        return format_logic(rows, form="dict", defaults={"GlobalSplitU": default})

    sides = format_side(ROWS, 2), format_side([*ROWS, (9, 9, 1.0)], 1)
    for ours, theirs in (sides, sides[::-1]):
        sizes = load_reference(run_driver(tmp_path, format_side(ROWS, 1), ours, theirs)[0]).sizes
        assert [dict(rows[0][0])["GlobalSplitU"] for rows in sizes.values()] == [2, 2, 2, 2, 1]


def test_a_conversion_to_the_dict_form_is_kept_on_either_side(tmp_path):
    sides = format_logic(ROWS, form="dict"), format_logic([*ROWS, (9, 9, 1.0)])
    for ours, theirs in (sides, sides[::-1]):
        text, _ = run_driver(tmp_path, format_logic(ROWS), ours, theirs)
        assert text.startswith("MinimumRequiredVersion")
        assert read_rows(text) == [*ROWS, (9, 9, 1.0)]


def test_a_comment_of_either_side_is_kept(tmp_path):
    sides = "# Tuned in May.\n" + format_logic(ROWS), format_logic([*ROWS, (9, 9, 1.0)])
    for ours, theirs in (sides, sides[::-1]):
        assert run_driver(tmp_path, format_logic(ROWS), ours, theirs)[0] == "# Tuned in May.\n" + sides[1]


def test_range_rules_follow_a_solution_that_one_side_drops(tmp_path):
    base = (FIXTURES / RANGES).read_text()
    first_name = load_with_pyyaml(base)[5][0]["SolutionNameMin"]
    sides = [
        edit_text("a.yaml", base, "tensile.drop-solutions", where={"SolutionNameMin": first_name}),
        edit_text("a.yaml", base, "tensile.set", values={"Added": 1}, new_key=True),
    ]
    expected = edit_text("a.yaml", sides[0], "tensile.set", values={"Added": 1}, new_key=True)
    for ours, theirs in (sides, sides[::-1]):
        text = run_driver(tmp_path, base, ours, theirs)[0]
        assert load_reference(text).is_equivalent(load_reference(expected))
        assert len(load_with_pyyaml(text)[8]) == len(load_with_pyyaml(expected)[8])


def test_a_side_that_cannot_be_parsed_is_never_a_clean_merge(tmp_path):
    base = format_logic(ROWS)
    _, messages = run_driver(tmp_path, base, base + "# note\n", base.replace("[2, 10.0]", "[9, 10.0]"), status=1)
    assert re.search(r"Logic/a.yaml \(theirs\):\d+: solution index 9 is out of range", messages)


@pytest.mark.parametrize(("theirs", "status"), [("a\nb\nc\nD\n", 0), ("X\nb\nc\nd\n", 1)])
def test_other_files_go_to_git_merge_file(tmp_path, theirs, status):
    run_tool(tmp_path, "git", "--version")
    text, _ = run_driver(tmp_path, "a\nb\nc\nd\n", "A\nb\nc\nd\n", theirs, status=status)
    assert resolve_conflicts(text, "ours") == "A" + theirs[1:]


@pytest.mark.parametrize(("their_keys", "status"), [({"GlobalSplitU": 77}, 0), ({"StaggerU": 9}, 1)])
def test_a_solution_is_followed_through_a_key_edit_together_with_a_reassignment(tmp_path, their_keys, status):
    def format_side(rows, keys):
        return format_logic(rows, {number: make_solution(number, **keys) for number in (1, 2, 3)})

    ours = format_side([ROWS[0], (2, 1, 10.0), *ROWS[2:]], {"StaggerU": 7})
    text, _ = run_driver(tmp_path, format_logic(ROWS), ours, format_side(ROWS, their_keys), status=status)
    solutions = get_section(load_with_pyyaml(resolve_conflicts(text, "theirs")), "Solutions")
    assert all(solution.items() >= ({"StaggerU": 7} | their_keys).items() for solution in solutions)


def test_a_retuned_kernel_with_the_old_name_is_a_new_solution(tmp_path):
    def format_side(speed, **keys):
        return format_logic([(1, 1, speed)], {1: make_solution(1, **keys)})

    ours, theirs = format_side(11.0, StaggerU=8), format_side(12.0, GlobalSplitU=2)
    text, _ = run_driver(tmp_path, format_side(10.0), ours, theirs, status=1)
    assert load_reference(resolve_conflicts(text, "theirs")).sizes == load_reference(theirs).sizes


def test_a_dropped_solution_that_the_other_side_uses_is_reported(tmp_path):
    sides = format_logic(ROWS[1:]), format_logic([*ROWS, (9, 1, 1.0)])
    for ours, theirs in (sides, sides[::-1]):
        text, messages = run_driver(tmp_path, format_logic(ROWS), ours, theirs)
        assert read_rows(text) == [*ROWS[1:], (9, 1, 1.0)]
        assert "one side removed kernel1" in messages


def test_solutions_with_one_name_and_size_are_paired_by_their_keys(tmp_path):
    def make_twin(depth, **keys):
        return make_solution(depth, SolutionNameMin="twin", **keys)

    rows = [(1, 1, 10.0), (1, 2, 10.0)]
    base = format_logic(rows, {1: make_twin(1), 2: make_twin(2)})
    ours = format_logic(rows[1:], {2: make_twin(2, StaggerU=4)})
    theirs = format_logic([*rows, (7, 1, 0.0)], {1: make_twin(1), 2: make_twin(2, KernelLanguage="Source")})
    merged, _ = run_driver(tmp_path, base, ours, theirs)
    assert read_rows(merged) == [(1, 2, 10.0), (7, 1, 0.0)]
    solution = get_section(load_with_pyyaml(merged), "Solutions")[0]
    assert (solution["StaggerU"], solution["KernelLanguage"]) == (4, "Source")


@pytest.mark.parametrize("is_swapped", [False, True])
def test_a_key_edit_conflicts_with_a_retuning_that_changes_the_same_key(tmp_path, is_swapped):
    sides = [
        format_logic([(1, 1, speed)], {1: make_solution(1, StaggerU=value)}) for speed, value in ((20.0, 4), (10.0, 8))
    ]
    ours, theirs = reversed(sides) if is_swapped else sides
    merged, _ = run_driver(tmp_path, format_logic([(1, 1, 10.0)]), ours, theirs, status=1)
    for side, text in (("ours", ours), ("theirs", theirs)):
        assert load_reference(resolve_conflicts(merged, side)).sizes == load_reference(text).sizes


def test_a_key_edit_of_a_replaced_solution_is_noted(tmp_path):
    theirs = format_logic([(1, 1, 10.0)], {1: make_solution(1, StaggerU=4)})
    merged, notes = run_driver(tmp_path, format_logic([(1, 1, 10.0)]), format_logic([(1, 2, 20.0)]), theirs)
    assert read_rows(merged) == [(1, 2, 20.0)]
    assert "one side edited keys of kernel1, which the other side replaced" in notes


@pytest.mark.parametrize(
    ("names", "our_rows", "our_keys", "our_order"),
    [
        ("ab", [(1, 2, 9.0), (2, 2, 2.0), (3, 1, 3.0)], {"StaggerU": 4}, (1, 2)),
        ("ab", [(1, 1, 1.0), (2, 1, 9.0), (3, 1, 3.0)], {"StaggerU": 4}, (1, 2)),
        ("aa", [(1, 1, 1.0), (2, 2, 2.0), (3, 1, 3.0)], {}, (2, 1)),
    ],
)
def test_a_key_edit_follows_the_duplicate_that_has_its_rows(tmp_path, names, our_rows, our_keys, our_order):
    def make_duplicates(order=(1, 2), **keys):
        solutions = {
            1: make_solution(1, SolutionNameMin=names[0], **keys),
            2: make_solution(1, SolutionNameMin=names[1]),
        }
        return {number: solutions[number] for number in order}

    rows = [(1, 1, 1.0), (2, 2, 2.0), (3, 1, 3.0)]
    ours, theirs = (
        format_logic(our_rows, make_duplicates(our_order, **our_keys)),
        format_logic(rows, make_duplicates(DepthU=5)),
    )
    merged, _ = run_driver(tmp_path, format_logic(rows, make_duplicates()), ours, theirs)
    expected = format_logic(our_rows, make_duplicates(DepthU=5, **our_keys))
    assert load_reference(merged).sizes == load_reference(expected).sizes
