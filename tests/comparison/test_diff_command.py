"""The operands, options and output formats of `tunepatch diff`."""

import json
import shlex
import shutil
from html.parser import HTMLParser

import pytest

import tunepatch
from support.packages import commit_all
from support.running import TUNEPATCH, assert_cli_error, replace_text, run_cli, run_tool, write_files
from support.samples import COPY, DEFAULTS, FIXTURES, NAVI, VEGA, apply_edit
from support.tuning import format_logic, make_solution
from tunepatch.comparison import profiles

LAST_ROW = "  - - [256, 256, 1, 256]\n    - [1, 2134.25]\n"
NEW_ROW = "  - - [512, 512, 1, 256]\n    - [0, 2500.0]\n"


def get_counts(comparison):
    return {key: count for key, count in comparison.summary.items() if count}


def run_diff(tree, *options, status=1):
    return run_cli(tree, "diff", FIXTURES, *options, status=status).out


@pytest.mark.slow
def test_identical_trees_are_equivalent(tree):
    assert run_diff(tree, status=0) == "The tuning is equivalent.\n"
    assert json.loads(run_diff(tree, "--format", "json", status=0))["files"] == []


def test_crlf_and_bom_are_equivalent(tree):
    for path in (VEGA, DEFAULTS, COPY):
        (tree / path).write_bytes(b"\xef\xbb\xbf" + (tree / path).read_bytes().replace(b"\n", b"\r\n"))
    assert run_diff(tree, status=0) == "Files: 3 equivalent\nThe tuning is equivalent.\n"


@pytest.mark.slow
def test_small_change_names_the_size_kernels_and_speeds(tree):
    replace_text(tree / VEGA, "[1, 2134.25]", "[0, 2200.5]")
    old_line, new_line = run_diff(tree).splitlines()[-2:]
    assert old_line.split()[:7] == ["[256,", "256,", "1,", "256]", "reassigned", "from", "2134.25"]
    assert new_line.split()[:3] == ["reassigned", "to", "2200.5"]
    assert "Cijk_" in new_line


def test_renamed_file_is_paired_by_content(tree):
    (tree / NAVI).rename(tree / "rocblas/other.yaml")
    assert get_counts(tunepatch.diff(FIXTURES, tree)) == {"files_renamed": 1, "files_equivalent": 1}
    assert f"rocblas/other.yaml (equivalent, renamed from {NAVI})" in run_diff(tree, status=0)
    replace_text(tree / "rocblas/other.yaml", "DepthU: 8", "DepthU: 9")
    expected = {"files_renamed": 1, "files_modified": 1, "solutions_modified": 1}
    assert get_counts(tunepatch.diff(FIXTURES, tree)) == expected


def test_renames_with_equal_content_keys_are_paired_by_path(tmp_path):
    text = (FIXTURES / VEGA).read_text()
    write_files(tmp_path, {"old/x_b.yaml": text, "old/x_c.yaml": text} | {f"new/y_{name}.yaml": text for name in "abc"})
    files = tunepatch.diff(tmp_path / "old", tmp_path / "new").files
    assert [(file.old_path, file.new_path) for file in files] == [
        (None, "y_a.yaml"),
        ("x_b.yaml", "y_b.yaml"),
        ("x_c.yaml", "y_c.yaml"),
    ]


def write_renamed_files(root, old_types, new_types):
    """Each file has one of the library types, and the same header, which is long enough to predict a rename."""
    problem_type = {f"Key{number}": [number] for number in range(10)}
    for side, library_types in (("old", old_types), ("new", new_types)):
        texts = (format_logic([(8, 1, 1.0)], library_type=name, ProblemType=problem_type) for name in library_types)
        write_files(root / side, {f"{side}_{name}.yaml": text for name, text in zip("ab", texts, strict=False)})


@pytest.mark.parametrize(
    ("new_types", "expected", "parse_count"),
    [
        (["Equality", "FreeSize"], [("old_a.yaml", "new_a.yaml"), ("old_b.yaml", "new_b.yaml")], 4),
        (["FreeSize", "Equality"], [("old_b.yaml", "new_a.yaml"), ("old_a.yaml", "new_b.yaml")], 8),
        (["Equality", "Distance"], [("old_a.yaml", "new_a.yaml"), (None, "new_b.yaml"), ("old_b.yaml", None)], 6),
    ],
)
def test_predicted_rename_is_verified_by_content(tmp_path, monkeypatch, new_types, expected, parse_count):
    write_renamed_files(tmp_path, ["Equality", "FreeSize"], new_types)
    calls, parse = [], profiles.parse_logic_file
    monkeypatch.setattr(profiles, "parse_logic_file", lambda data: calls.append(data) or parse(data))
    files = tunepatch.diff(tmp_path / "old", tmp_path / "new", jobs=1).files
    assert ([(file.old_path, file.new_path) for file in files], len(calls)) == (expected, parse_count)


def test_benchmark_configuration_is_not_predicted_to_be_a_renamed_file(tmp_path):
    write_renamed_files(tmp_path, ["Equality"], [])
    text = (tmp_path / "old/old_a.yaml").read_text() + "# comment\n" * 1000 + "- ProblemSizes: []\n"
    write_files(tmp_path, {"new/new_a.yaml": text})
    assert [file.status for file in tunepatch.diff(tmp_path / "old", tmp_path / "new").files] == ["removed"]


@pytest.mark.parametrize("side", ["old", "new"])
def test_damaged_renamed_file_is_an_error_of_its_side(tmp_path, side):
    write_renamed_files(tmp_path, ["Equality"], ["Equality"])
    path = tmp_path / side / f"{side}_a.yaml"
    replace_text(path, "DepthU: 1", "DepthU: 1: 2")
    line = path.read_text().partition("DepthU")[0].count("\n") + 1
    assert f"{side}/{side}_a.yaml:{line}: on the {side} side" in assert_cli_error(tmp_path, "diff", "old", "new")


@pytest.mark.parametrize(("solution_count", "is_listed"), [(60, True), (100, False)])
def test_text_names_few_added_solutions_and_json_names_all(tmp_path, solution_count, is_listed):
    rows = [(number, number, 1.0) for number in range(1, solution_count + 2)]
    write_files(tmp_path, {"old/a.yaml": format_logic(rows[:1]), "new/a.yaml": format_logic(rows)})
    text, verbose_text, json_text = (
        run_cli(tmp_path, "diff", "old", "new", *options, status=1).out for options in ([], ["-v"], ["--format=json"])
    )
    assert f"Solutions: {solution_count} added" in text
    assert ("kernel50" in text, "kernel50" in verbose_text) == (is_listed, True)
    names = [solution["name"] for solution in json.loads(json_text)["files"][0]["solutions_added"]]
    assert names == [f"kernel{number}" for _, number, _ in rows[1:]]


@pytest.mark.parametrize("solution_count", [67, 68, 70, 71])
def test_text_needs_no_label_beyond_the_line_limit(tmp_path, solution_count):
    solutions = {number: make_solution(number) for number in range(1, solution_count + 2)}
    rows = [(8, 1, 1.0)]
    write_files(tmp_path, {"old/a.yaml": format_logic(rows), "new/a.yaml": format_logic(rows, solutions)})
    text = run_cli(tmp_path, "diff", "old", "new", status=1).out
    assert text.count("solution added") == (solution_count if solution_count <= 67 else 0)


def test_problem_types_with_equal_hashes_are_not_paired(tmp_path):
    for path, value in (("old/a.yaml", -1), ("new/b.yaml", -2)):
        write_files(tmp_path, {path: format_logic([(8, 1, 1.0)], ProblemType={"UseBias": value})})
    assert [file.status for file in tunepatch.diff(tmp_path / "old", tmp_path / "new").files] == ["removed", "added"]


def test_index_out_of_range_is_labelled(tree):
    replace_text(tree / VEGA, LAST_ROW, LAST_ROW.replace("[1, 2134", "[9, 2134"))
    assert "(index out of range)" in run_diff(tree)


def test_other_architecture_is_added_and_removed(tree):
    apply_edit(tree, "tensile.retarget", from_="gfx1030", to="gfx1031", move=True)
    text = run_diff(tree)
    assert "Files: 1 added, 1 removed\n" in text
    assert "Architectures added: gfx1031\n" in text
    assert "Architectures removed: gfx1030\n" in text


def test_removed_file_lists_its_sizes(tree):
    (tree / VEGA).unlink()
    assert "[256, 256, 1, 256]" in run_diff(tree).partition(f"{VEGA} (removed)\n")[2]


def test_architecture_with_a_remaining_file_is_not_removed(tree):
    commit_all(tree)
    (tree / VEGA).unlink()
    for old in (FIXTURES, "HEAD"):
        comparison = tunepatch.diff(old, root=tree)
        assert comparison.summary["files_removed"] == 1
        assert "architecture" not in [target.kind for target in comparison.removed_targets]


@pytest.mark.slow
def test_revisions_are_read_from_the_object_store(tree):
    commit_all(tree)
    replace_text(tree / VEGA, LAST_ROW, LAST_ROW + NEW_ROW)
    assert "Sizes: 1 added\n" in run_cli(tree, "diff", "HEAD", status=1).out
    commit_all(tree)
    shutil.rmtree(tree / "rocblas/Logic/asm_full")
    assert "Sizes: 1 removed\n" in run_cli(tree.parent, "diff", "HEAD", "HEAD~", "-C", tree / "rocblas", status=1).out


@pytest.mark.slow
def test_git_difftool_passes_temporary_files_and_dev_null(tree):
    commit_all(tree)
    replace_text(tree / VEGA, LAST_ROW, LAST_ROW + NEW_ROW)
    (tree / NAVI).unlink()
    command = shlex.join([*TUNEPATCH, "diff"])
    text = run_tool(tree, "git", "difftool", "-y", "-x", command, "HEAD").out
    assert "Files: 1 modified\nSizes: 1 added\n" in text
    assert "Files: 1 removed\n" in text


@pytest.mark.parametrize("path", [VEGA, COPY])
def test_file_is_recognized_by_content(tree, path):
    shutil.copy(tree / path, tree / "without suffix")
    assert "equivalent" in run_cli(tree, "diff", path, "without suffix").out


def test_path_exclude_and_where_narrow_the_comparison(tree):
    apply_edit(tree, "tensile.set", values={"DepthU": 99}, paths=[VEGA, NAVI])
    (tree / COPY).unlink()

    def list_paths(**options):
        return [file.path for file in tunepatch.diff(FIXTURES, tree, **options).files]

    assert list_paths() == [COPY, NAVI, VEGA]
    assert list_paths(paths=COPY) == [COPY]
    assert list_paths(paths="rocblas", exclude="**/navi21") == [VEGA]
    assert list_paths(where={"ArchitectureName": "gfx1030"}) == [NAVI]
    assert list_paths(where={"ArchitectureName": "gfx950"}) == []
    assert tunepatch.diff(FIXTURES, tree, where={"SolutionIndex": 0}).summary["solutions_modified"] == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["missing"], "missing: no such file or directory, and cannot read git revision"),
        ([VEGA], "is a file, but '.' is a directory"),
        ([VEGA, "missing"], "'missing' does not exist"),
        ([VEGA, COPY], "on the new side: not Tensile logic"),
        ([VEGA, NAVI, "--path", "x"], "omit them when comparing two files"),
        (["clblast/scripts", "clblast/scripts"], "no Tensile logic or CLBlast database"),
        ([".", ".", "--path", "missing"], "missing: no such file or directory on either side"),
        ([".", ".", "--where", "DepthU=12345"], "matches DepthU=12345"),
    ],
)
def test_invalid_arguments_exit_with_status_2(tree, arguments, expected):
    assert expected in assert_cli_error(tree, "diff", *arguments)


@pytest.mark.parametrize(
    ("path", "old_text", "new_text"),
    [
        (VEGA, "DepthU: 8", "DepthU: 'open"),
        (VEGA, "[1, 2134.25]", "[x, 2134.25]"),
        (COPY, "Params{ 8, 32,", "Params{ 8 32,"),
    ],
)
def test_malformed_file_is_named_with_its_side_and_line(tree, path, old_text, new_text):
    replace_text(tree / path, old_text, new_text)
    for side, operands in (("old", (tree, FIXTURES)), ("new", (FIXTURES, tree))):
        with pytest.raises(tunepatch.TunepatchError, match=f"on the {side} side") as raised:
            tunepatch.diff(*operands)
        assert raised.value.path == str(tree / path)
        assert raised.value.line > 1


def test_emptied_file_is_an_error_and_not_a_removal(tmp_path):
    write_files(tmp_path, {"old/a.yaml": (FIXTURES / DEFAULTS).read_bytes(), "new/a.yaml": ""})
    assert "new/a.yaml:1: on the new side" in assert_cli_error(tmp_path, "diff", "old", "new")


def test_grid_change_has_a_note(tree):
    replace_text(tree / VEGA, LAST_ROW, LAST_ROW + NEW_ROW)
    assert "neighbouring" not in run_diff(tree)
    grid_items = "- null\n- DeviceEfficiency\n- GridBased\n"
    for name, root in (("old", FIXTURES), ("new", tree)):
        write_files(tree, {name: (root / VEGA).read_text().partition("\n- null\n")[0] + "\n- null\n" + grid_items})
    assert "neighbouring problems" in run_cli(tree, "diff", "old", "new", status=1).out


def test_large_change_is_summarized_unless_verbose(tree):
    replace_text(tree / VEGA, LAST_ROW, LAST_ROW + "".join(NEW_ROW.replace("512,", f"{m},") for m in range(600, 900)))
    assert len(run_diff(tree).splitlines()) < 20
    assert run_diff(tree, "--verbose").count(" added  ") == 300


def test_clblast_rows_are_grouped_by_device_with_parameter_names(tree):
    apply_edit(tree, "clblast.retune", device="Tesla T4", values={"PADTRA_TILE": 8})
    apply_edit(tree, "clblast.add-device", device="T5", like="Tesla T4")
    text = run_diff(tree)
    assert "Rows: 6 added, 1 modified\nDevices added for NVIDIA: T5\n" in text
    assert "PADTRA_TILE 16 -> 8" in text.partition("\nTesla T4 (NVIDIA)\n")[2]


class PageReader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_html_plots_each_status_and_has_no_external_resource(tree):
    replace_text(tree / VEGA, LAST_ROW, NEW_ROW)
    page = PageReader(run_diff(tree, "--format", "html"))
    classes = [attributes["class"] for tag, attributes in page.elements if tag == "path"]
    assert classes[classes.index("grid") + 1 :] == ["unchanged", "added", "removed"]
    assert not [tag for tag, attributes in page.elements if tag == "script" or {"src", "href"} & attributes.keys()]
    assert "[512, 512, 1, 256]" in page.text


def test_names_and_values_stay_text_in_every_format(tree):
    name = "<img src=x>|`\x1b[2J.yaml"
    replace_text(tree / VEGA, LAST_ROW, LAST_ROW + NEW_ROW)
    replace_text(tree / VEGA, "DepthU: 8", 'DepthU: "<b>|</b>"')
    replace_text(tree / VEGA, "SolutionNameMin: Cijk", "SolutionNameMin: a|b`<i>", count=-1)
    (tree / VEGA).rename(tree / name)
    page = PageReader(run_diff(tree, "--format", "html"))
    assert {tag for tag, _ in page.elements}.isdisjoint({"img", "b", "i"})
    assert "<img src=x>|`\\x1b[2J.yaml" in page.text
    assert "\x1b" not in run_diff(tree)
    markdown = run_diff(tree, "--format", "markdown")
    assert "`` <img src=x>|`\\x1b[2J.yaml ``" in markdown
    assert "| `` a\\|b`<i>" in markdown


def test_absolute_path_selects_the_same_files_in_both_trees(tree):
    replace_text(tree / VEGA, "[1, 2134.25]", "[0, 2200.5]")
    for root in (FIXTURES, tree):
        comparison = tunepatch.diff(FIXTURES, tree, paths=str(root / "rocblas"))
        assert get_counts(comparison) == {"files_modified": 1, "sizes_reassigned": 1}


def test_path_outside_both_trees_is_an_error(tree):
    commit_all(tree)
    arguments = ("diff", "HEAD", "-C", "rocblas", "--path", "../clblast")
    assert "is outside both trees" in run_cli(tree, *arguments, status=2).err


def test_exclude_is_a_note_only_if_it_matches_on_neither_side(tree):
    (tree / "vendor").mkdir()
    (tree / "rocblas").rename(tree / "vendor/rocblas")
    result = run_cli(tree, "diff", FIXTURES, "--exclude", "rocblas", "--exclude", "absent", status=1)
    assert result.err == "tunepatch: note: exclude 'absent' matches no file or directory\n"
    assert "Files: 5 added\n" in result.out
    assert "Hardware is compared only within the selected files." in result.out


def test_single_added_file_does_not_add_hardware():
    comparison = tunepatch.diff("/dev/null", FIXTURES / VEGA)
    assert (comparison.summary["files_added"], comparison.added_targets) == (1, [])


@pytest.mark.slow
def test_moved_directory_is_summarized_without_totals(tmp_path):
    content = (FIXTURES / VEGA).read_text()
    for directory in ("old/src/Logic", "new/library/Logic"):
        write_files(tmp_path, {f"{directory}/{number}.yaml": content for number in range(80)})
    output = run_cli(tmp_path, "diff", "old", "new").out
    assert "src -> library: 80 files" in output
    assert "By architecture" not in output
    assert "Largest changes" not in output


def test_rows_of_many_devices_are_summarized(tree):
    row = '{ Name{"Device %02d"}, Params{ 1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 } },\n'
    rows = "".join(row % number for number in range(60))
    (tree / COPY).write_text((tree / COPY).read_text().replace("{ Name{", rows + "{ Name{", 1))
    output = run_diff(tree)
    assert "Rows: 60 added" in output
    assert len(output.splitlines()) <= 100


def test_speed_that_is_a_string_is_a_code_span(tree):
    replace_text(tree / VEGA, "[1, 2134.25]", '[1, "@user"]')
    assert "| `@user` |" in run_diff(tree, "--format", "markdown")


def test_equal_table_text_with_a_changed_alias_is_a_difference(tmp_path):
    content = (FIXTURES / VEGA).read_text().replace("[1, 2134.25]", "[1, *speed]")
    for name, speed in (("old.yaml", 1), ("new.yaml", 2)):
        write_files(
            tmp_path, {name: content.replace("- Batched: true", f"- Speed: &speed {speed}\n  Batched: true", 1)}
        )
    assert tunepatch.diff(tmp_path / "old.yaml", tmp_path / "new.yaml").summary["sizes_speed_changed"] == 1


def test_exclude_works_in_a_directory_that_the_revision_lacks(tree):
    commit_all(tree)
    shutil.copytree(tree / "rocblas", tree / "copy")
    result = run_cli(tree, "diff", "HEAD", "-C", "copy", "--exclude", "Logic/archive", status=1)
    assert (result.out.splitlines()[0], result.err) == ("Files: 4 added", "")


def test_an_unavailable_submodule_with_another_commit_is_noted(tree):
    commit_all(tree)
    run_tool(tree, "git", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    run_tool(tree, "git", "commit", "-qm", "Add a submodule")
    assert "submodule library is not available" in run_cli(tree, "diff", "HEAD~", "HEAD").err
    assert run_cli(tree, "diff", "HEAD", "HEAD").err == ""


def test_sizes_are_compared_under_an_invalid_index_order(tmp_path):
    texts = {name: format_logic([(size, 1, 1.0)], IndexOrder=[-2]) for name, size in (("old", 1), ("new", 2))}
    assert "1 added, 1 removed" in run_cli(write_files(tmp_path, texts), "diff", "old", "new", status=1).out
