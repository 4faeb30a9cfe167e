"""`tensile.merge` on small files, including each input that upstream's scripts merge wrongly."""

import pytest

import tunepatch
from support.logic import STYLES, get_section, load_with_pyyaml
from support.reference_model import load_reference
from support.running import assert_cli_error, read_tree, run_cli, write_files
from support.samples import FIXTURES, TREES, apply_edit
from support.tuning import PROBLEM_TYPE, format_logic, make_solution, read_rows, read_solution_numbers

NAME = "aquavanjaram_Cijk_SB.yaml"
ROWS = [(1, 1, 10.0), (2, 2, 10.0), (3, 2, 10.0)]


@pytest.fixture
def merge(tmp_path):
    """Returns the merged text and the notes, after checking that a second run changes nothing."""

    def run_merge(target, incoming, base=None, **parameters):
        write_files(tmp_path, {f"tree/{NAME}": target, f"incoming/{NAME}": incoming})
        if base:
            parameters["base"] = write_files(tmp_path / "base", {NAME: base})
        plan = apply_edit(tmp_path / "tree", "tensile.merge", from_=tmp_path / "incoming", **parameters)
        assert not apply_edit(tmp_path / "tree", "tensile.merge", from_=tmp_path / "incoming", **parameters).paths
        return (tmp_path / "tree" / NAME).read_bytes().decode(), "\n".join(plan.notes)

    return run_merge


@pytest.mark.parametrize("style", STYLES)
def test_sizes_are_added_and_replaced_in_every_style(merge, style):
    incoming = format_logic([(1, 7, 5.0), (4, 2, 20.0), (5, 8, 1.0)], style=style)
    text, notes = merge(format_logic(ROWS, style=style), incoming)
    assert read_rows(text) == [(1, 7, 5.0), *ROWS[1:], (4, 2, 20.0), (5, 8, 1.0)]
    assert [solution["DepthU"] for solution in get_section(load_with_pyyaml(text), "Solutions")] == [7, 2, 8]
    assert "the stored speed goes down for 1 size: [1, 8, 1, 8] 10 -> 5" in notes


@pytest.mark.parametrize(
    ("prefer", "expected"),
    [("incoming", [(1, 7, 5.0), (2, 8, 20.0)]), ("faster", [ROWS[0], (2, 8, 20.0)]), ("existing", ROWS[:2])],
)
def test_prefer_chooses_the_row(merge, prefer, expected):
    text, _ = merge(format_logic(ROWS), format_logic([(1, 7, 5.0), (2, 8, 20.0), (4, 2, 1.0)]), prefer=prefer)
    assert read_rows(text) == [*expected, ROWS[2], (4, 2, 1.0)]
    assert read_solution_numbers(text) == sorted({number for _, number, _ in read_rows(text)})


@pytest.mark.parametrize(
    ("sections", "expected_field"),
    [
        ({"ArchitectureName": "gfx90a"}, "Architecture is gfx942 there, not gfx90a"),
        ({"ArchitectureName": {"Architecture": "gfx942", "CUCount": 80}}, "CUCount is absent there, not 80"),
        ({"ProblemType": PROBLEM_TYPE | {"DataType": 4}}, "ProblemType.DataType is 0 there, not 4"),
        (
            {"ProblemType": {"Batched": True, "IndexAssignmentsA": [0, 3, 2]}},
            "ProblemType.UseBias is 1 there, not absent",
        ),
        ({"library_type": "GridBased"}, "LibraryType is Equality there, not GridBased"),
        ({"PerfMetric": "CUEfficiency"}, "PerfMetric is DeviceEfficiency there, not CUEfficiency"),
    ],
)
@pytest.mark.parametrize("incoming_name", [NAME, "other.yaml"])
def test_a_file_for_another_library_is_refused(tmp_path, sections, expected_field, incoming_name):
    write_files(tmp_path, {f"tree/{NAME}": format_logic(ROWS), incoming_name: format_logic([(9, 9, 1.0)], **sections)})
    message = assert_cli_error(tmp_path, "tensile", "merge", incoming_name, "-C", "tree", "-i")
    assert f"{incoming_name}: no selected logic file" in message
    assert f"{NAME} ({expected_field})" in message


def test_a_disabled_one_sided_problem_type_key_is_reported_and_kept(merge):
    target = format_logic(ROWS, ProblemType=PROBLEM_TYPE | {"OutputAmaxD": False})
    text, notes = merge(target, format_logic([(9, 9, 1.0)]))
    assert load_reference(text).header == load_reference(target).header
    assert "OutputAmaxD" in notes


@pytest.mark.parametrize("prefer", ["incoming", "faster"])
def test_of_duplicate_incoming_sizes_the_fastest_is_taken(merge, prefer):
    incoming = format_logic([(1, 7, 50.0), (1, 8, 20.0), (9, 8, 1.0), (9, 7, 2.0)])
    assert read_rows(merge(format_logic(ROWS), incoming, prefer=prefer)[0]) == [(1, 7, 50.0), *ROWS[1:], (9, 7, 2.0)]


def test_an_incoming_row_replaces_all_rows_of_its_size(merge):
    text, _ = merge(format_logic([(1, 1, 10.0), (2, 2, 1.0), (1, 3, 3.0)]), format_logic([(1, 7, 5.0)]))
    assert sorted(read_rows(text)) == [(1, 7, 5.0), (2, 2, 1.0)]
    assert read_solution_numbers(text) == [2, 7]


def test_a_file_with_duplicate_sizes_merges_into_itself_unchanged(merge):
    text = format_logic([(1, 1, 10.0), (1, 3, 3.0)])
    assert merge(text, text)[0] == text


@pytest.mark.parametrize("reindex", ["minimal", "compact"])
def test_range_rules_keep_their_solutions(merge, reindex):
    target = format_logic([(1, 1, 1.0), (2, 2, 1.0), (3, 3, 1.0)], RangeLogic=[[-1, [[-1, 2]]]])
    content = load_with_pyyaml(merge(target, format_logic([(1, 2, 1.0), (3, 2, 1.0)]), reindex=reindex)[0])
    assert sorted(solution["DepthU"] for solution in content[5]) == [2, 3]
    assert content[5][content[8][0][1][0][1]]["DepthU"] == 3


def test_free_size_files_merge_their_solution_sets(merge):
    def format_free_size(*numbers):
        solutions = {number: make_solution(number) for number in numbers}
        return format_logic([], solutions, library_type="FreeSize", IndexOrder=None, ExactLogic=None)

    assert read_solution_numbers(merge(format_free_size(1, 2), format_free_size(2, 3))[0]) == [1, 2, 3]
    result, _ = merge(format_free_size(1, 2, 4), format_free_size(2, 3), base=format_free_size(1, 2))
    assert read_solution_numbers(result) == [2, 3, 4]


@pytest.mark.parametrize(("numbers", "weights"), [((1, 3), [0.5]), ((1, 2), [0.25])])
def test_an_mlp_library_is_refused(tmp_path, numbers, weights):
    def format_mlp(numbers, weights):
        solutions = {number: make_solution(number) for number in numbers}
        library = {"mlp": weights, "table": [0, 2]}
        return format_logic([], solutions, form="dict", library_type="MLPClassification", Library=library)

    write_files(tmp_path, {f"tree/{NAME}": format_mlp((1, 2), [0.5]), NAME: format_mlp(numbers, weights)})
    assert "MLP" in assert_cli_error(tmp_path, "tensile", "merge", NAME, "-C", "tree", "-i")


def test_other_decision_trees_are_refused(tmp_path):
    text = (FIXTURES / TREES).read_text()
    write_files(tmp_path, {f"tree/{NAME}": text, NAME: text.replace("solution: 0", "solution: 1")})
    assert "DecisionTree" in assert_cli_error(tmp_path, "tensile", "merge", NAME, "-C", "tree", "-i")


def test_anchors_of_both_files_stay_valid(merge):
    def format_with_anchors(rows, tile):
        return format_logic(rows, {number: make_solution(number, ThreadTile=tile) for _, number, _ in rows})

    target, incoming = format_with_anchors(ROWS, [4, 4]), format_with_anchors([(1, 7, 1.0), (9, 8, 1.0)], [2, 2])
    assert "&id001" in target
    assert "&id001" in incoming
    solutions = get_section(load_with_pyyaml(merge(target, incoming)[0]), "Solutions")
    assert {solution["DepthU"]: solution["ThreadTile"] for solution in solutions} == {7: [2, 2], 2: [4, 4], 8: [2, 2]}


def test_leading_dimensions_are_no_part_of_the_size(merge):
    long_rows = [((number, 8, 1, 8, 64, 64, 64, 64), number, 1.0) for number in (1, 2)]
    text, _ = merge(format_logic(long_rows), format_logic([(1, 7, 2.0)]))
    assert get_section(load_with_pyyaml(text), "ExactLogic")[0] == [[1, 8, 1, 8, 64, 64, 64, 64], [0, 2.0]]
    text, _ = merge(format_logic([(1, 7, 2.0)]), format_logic(long_rows))
    assert [size for size, _ in get_section(load_with_pyyaml(text), "ExactLogic")] == [[1, 8, 1, 8], [2, 8, 1, 8]]


def test_all_eight_bounds_of_a_range_row_are_its_size(merge):
    options = {"form": "dict", "library_type": "Range", "IndexOrder": list(range(8))}
    bounds = [(9, -1, 1, 1, 1, 1, low, -1) for low in (1, 1024)]
    text, _ = merge(format_logic([(bounds[0], 1, 0.0)], **options), format_logic([(bounds[1], 2, 0.0)], **options))
    assert list(load_reference(text).sizes) == bounds


@pytest.mark.parametrize(("target_form", "incoming_form"), [("list", "dict"), ("dict", "list"), ("dict", "dict")])
def test_a_copied_solution_keeps_its_effective_values_across_forms(merge, target_form, incoming_form):
    def format_form(rows, form, default):
        own_keys = {} if form == "dict" else {"GlobalSplitU": default}
        solutions = {number: make_solution(number, **own_keys) for _, number, _ in rows}
        return format_logic(rows, solutions, form=form, defaults={"GlobalSplitU": default})

    target, incoming = format_form(ROWS, target_form, 1), format_form([(9, 9, 1.0)], incoming_form, 4)
    text, _ = merge(target, incoming)
    assert load_reference(text).sizes == load_reference(target).sizes | load_reference(incoming).sizes
    solutions = get_section(load_with_pyyaml(text), "Solutions")
    assert ("ProblemType" in solutions[-1]) == (target_form == "list")


def test_a_solution_that_was_already_unreferenced_stays(merge):
    target = format_logic(ROWS, {number: make_solution(number) for number in (1, 2, 5)})
    assert read_solution_numbers(merge(target, format_logic([(1, 2, 1.0)]))[0]) == [2, 5]


def test_a_backport_applies_only_the_change_from_the_base(merge):
    base, incoming = [*ROWS, (8, 8, 1.0)], [(2, 7, 11.0), ROWS[2], (8, 8, 1.0), (9, 9, 1.0)]
    text, _ = merge(format_logic([*ROWS, (5, 5, 1.0)]), format_logic(incoming), base=format_logic(base))
    assert read_rows(text) == [(2, 7, 11.0), ROWS[2], (5, 5, 1.0), (9, 9, 1.0)]
    assert read_solution_numbers(text) == [2, 5, 7, 9]


def test_a_backport_conflict_is_listed_unless_prefer_decides(merge, tmp_path):
    target, incoming = (format_logic([(1, number, 10.0), *ROWS[1:]]) for number in (5, 7))
    assert merge(target, incoming, base=format_logic(ROWS), prefer="existing")[0] == target
    message = assert_cli_error(tmp_path, "tensile", "merge", "incoming", "--base", "base", "-C", "tree", "-i")
    assert f"{NAME}: changed differently here and from 'base' to 'from': size [1, 8, 1, 8]" in message
    assert read_rows(merge(target, incoming, base=format_logic(ROWS), prefer="incoming")[0])[0] == (1, 7, 10.0)


def test_a_backport_adds_and_removes_files(tmp_path):
    files = {name: format_logic(ROWS, ArchitectureName=name) for name in ("gfx908", "gfx90a", "gfx942")}
    for directory, names in {"tree": "gfx908 gfx90a", "base": "gfx908 gfx90a", "new": "gfx90a gfx942"}.items():
        write_files(tmp_path / directory, {f"Logic/{name}.yaml": files[name] for name in names.split()})
    run_cli(tmp_path, "tensile", "merge", "new", "--base", "base", "--new-files", ".", "-C", "tree", "-i")
    assert read_tree(tmp_path / "tree") == read_tree(tmp_path / "new")


def test_the_file_name_and_then_the_directory_break_ties(tmp_path):
    targets = [f"asm_ci/{NAME}", f"asm_full/{NAME}", "asm_full/other.yaml"]
    write_files(tmp_path / "tree", dict.fromkeys(targets, format_logic(ROWS)))
    write_files(tmp_path, dict.fromkeys([f"results/asm_full/{NAME}", NAME], format_logic([(9, 9, 1.0)])))
    edit = tunepatch.edit("tensile.merge", from_=tmp_path / "results")
    assert tunepatch.plan(edit, tmp_path / "tree").paths == [targets[1]]
    message = assert_cli_error(tmp_path, "tensile", "merge", NAME, "-C", "tree")
    assert f"matches several files equally: {targets[0]}, {targets[1]};" in message
    assert f"+++ b/{targets[0]}" in run_cli(tmp_path, "tensile", "merge", NAME, "asm_ci", "-C", "tree").out


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("[0, 1.0]", "[4, 1.0]", "solution index 4 is out of range"), ("[9, 8, 1, 8]", "[9, 8]", "fewer than the 4")],
)
def test_an_invalid_incoming_row_is_refused_with_its_line(tmp_path, old, new, expected):
    incoming = format_logic([(9, 9, 1.0)]).replace(old, new)
    write_files(tmp_path, {f"tree/{NAME}": format_logic(ROWS), "new.yaml": incoming})
    message = assert_cli_error(tmp_path, "tensile", "merge", "new.yaml", "-C", "tree", "-i")
    assert f"new.yaml:{incoming[: incoming.index(new)].count(chr(10)) + 1}: " in message
    assert expected in message


@pytest.mark.parametrize("change", ["remove", "edit"])
def test_a_backport_never_touches_the_copy_of_a_file_in_another_directory(tmp_path, change):
    files = dict.fromkeys([f"asm_ci/{NAME}", f"asm_full/{NAME}"], format_logic(ROWS))
    other_files = {f"Logic/asm_full/{NAME}": format_logic(ROWS).encode()}
    write_files(tmp_path / "base", files)
    write_files(tmp_path / "new", files | {f"asm_ci/{NAME}": format_logic(ROWS[1:])})
    if change == "remove":
        (tmp_path / "new/asm_ci" / NAME).unlink()
    write_files(tmp_path / "tree", other_files)
    run_cli(tmp_path, "tensile", "merge", "new", "--base", "base", "--optional", "-C", "tree", "-i")
    assert read_tree(tmp_path / "tree") == other_files


def test_a_file_that_upstream_adds_or_renames_keeps_its_own_path(tmp_path):
    other_text = format_logic(ROWS, ArchitectureName="gfx90a")
    for directory in ("base", "tree"):
        write_files(tmp_path / directory, {f"asm_full/{NAME}": format_logic(ROWS), "a_F8H.yaml": other_text})
    new_files = {f"asm_full/{NAME}": format_logic(ROWS), f"asm_lite/{NAME}": format_logic([(1, 9, 1.0)])}
    write_files(tmp_path / "new", new_files | {"a_F8NH.yaml": other_text})
    for _ in range(2):
        run_cli(tmp_path, "tensile", "merge", "new", "--base", "base", "--new-files", ".", "-C", "tree", "-i")
        assert read_tree(tmp_path / "tree") == read_tree(tmp_path / "new")


def test_changed_range_rules_are_taken_by_a_target_that_equals_the_base(merge):
    base, incoming = (format_logic(ROWS, RangeLogic=[[-1, index]]) for index in (0, 1))
    assert merge(base, incoming, base=base)[0] == incoming


def test_other_edits_of_the_recipe_leave_the_incoming_files_alone(tmp_path):
    incoming = format_logic([(9, 9, 1.0)])
    recipe = "edits:\n- tensile.merge: {from: incoming}\n- tensile.set: {values: {StaggerU: 0}}\n"
    write_files(tmp_path, {NAME: format_logic(ROWS), f"incoming/{NAME}": incoming, "recipe.yaml": recipe})
    run_cli(tmp_path, "run", "recipe.yaml", "-i")
    assert (tmp_path / NAME).read_text().count("StaggerU: 0") == 3
    assert (tmp_path / "incoming" / NAME).read_text() == incoming


def test_new_files_are_copied_into_a_tree_without_logic(tmp_path):
    write_files(tmp_path, {"tree/README": "", NAME: format_logic(ROWS)})
    assert "new-files" in assert_cli_error(tmp_path, "tensile", "merge", NAME, "-C", "tree")
    run_cli(tmp_path, "tensile", "merge", NAME, "--new-files", "Logic", "-C", "tree", "-i")
    assert (tmp_path / "tree/Logic" / NAME).read_text() == format_logic(ROWS)


def test_trailing_spaces_and_capitalised_booleans_are_not_copied(merge):
    incoming = format_logic([(9, 9, 1.0)])
    expected, _ = merge(format_logic(ROWS), incoming)
    assert merge(format_logic(ROWS), incoming.replace("true", "True").replace("\n", "  \n"))[0] == expected


def test_an_empty_incoming_file_is_not_a_removal(tmp_path):
    files = {f"{side}/{name}.yaml": format_logic([(1, 1, 10.0)]) for side in ("base", "new", "tree") for name in "ab"}
    write_files(tmp_path, files | {"new/a.yaml": ""})
    message = assert_cli_error(tmp_path, "tensile", "merge", "new", "--base", "base", "-C", "tree", "-i")
    assert "new/a.yaml: not Tensile logic" in message


def test_a_backport_that_only_reorders_duplicates_changes_nothing(tmp_path):
    solutions = {number: make_solution(1, SolutionNameMin=f"name{number}") for number in (1, 2, 3)}
    rows = [(number, number, 10.0) for number in solutions]
    base = format_logic(rows, solutions).replace("\n", "\r\n")
    new = format_logic(rows, {number: solutions[number] for number in (2, 3, 1)})
    write_files(tmp_path, {"base.yaml": base, "new.yaml": new, "tree/a.yaml": base})
    assert run_cli(tmp_path, "tensile", "merge", "new.yaml", "--base", "base.yaml", "-C", "tree").out == ""
