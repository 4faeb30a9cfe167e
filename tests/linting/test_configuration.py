"""tunepatch.toml, and the options of `check` that select files."""

import pytest

import tunepatch
from support.linting import list_rule_names, make_solution, write_logic
from support.running import assert_cli_error, read_tree, run_cli, write_files
from support.samples import DISABLE, NAVI, apply_edit
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.linting.settings import load_settings
from tunepatch.tensile import policy


@pytest.fixture
def root(tmp_path):
    """A tree with one unreferenced solution."""
    return write_logic(tmp_path, [make_solution(0), make_solution(1)], rows=[(64, 0, 1.5)])


def test_options_override_the_configuration(root):
    write_files(root, {"tunepatch.toml": "\ufeff[lint]\r\nstrict = true\r\nformat = 'github'\r\njobs = 1"})
    assert run_cli(root, "lint", status=1).out.startswith("::warning")
    assert run_cli(root, "lint", "--no-strict", "--format", "json").out.startswith("{")
    run_cli(root, "lint", "--no-config")


def test_selected_rule_overrides_a_configured_ignore(root):
    write_files(root, {"tunepatch.toml": "[lint]\nignore = 'unreferenced-solution, isa-mismatch'\n"})
    assert list_rule_names(root) == []
    assert list_rule_names(root, select="unreferenced-solution") == ["unreferenced-solution"]
    assert list_rule_names(root, config=False) == ["unreferenced-solution"]


def test_package_configuration_overrides_upstream_key_by_key(root):
    write_files(root, {"tunepatch.toml": "[check]\nforbid = ['DepthU']\nrequire-architecture = ['gfx906']\n"})
    write_files(root, {"debian/tunepatch.toml": "[check]\nforbid = []\n"})
    assert [finding.rule for finding in tunepatch.check(root).findings] == ["missing-architecture"]


def test_configured_baseline_is_relative_to_the_root(root):
    write_files(root, {"debian/tunepatch.toml": "[lint]\nstrict = true\nbaseline = 'debian/baseline'\n"})
    assert "debian/baseline: the configured baseline does not exist" in assert_cli_error(root, "lint")
    run_cli(root, "lint", "--write-baseline", "debian/baseline")
    run_cli(root / "Logic", "lint", "-C", "..")


def test_configured_select_does_not_request_fixes(root):
    write_files(root, {"tunepatch.toml": "[lint]\nselect = ['unreferenced-solution']\n"})
    original_files = read_tree(root)
    assert list_rule_names(root, fix=True) == ["unreferenced-solution"]
    assert read_tree(root) == original_files


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[lint\n", "tunepatch.toml: invalid TOML"),
        ("[lint]\rstrict = true\r", "ends in CR alone"),
        ("strict = true\n", "tunepatch.toml:1: 'strict' is not the table"),
        ("[lint]\n\nignor = []\n", "tunepatch.toml:3: [lint] has no key 'ignor'; did you mean 'ignore'?"),
        ("[check]\nstrict = true\n", "[check] has no key 'strict'"),
        ("[lint]\nstrict = 'yes'\n", "tunepatch.toml:2: 'strict' takes true or false"),
        ("[lint]\nexclude = [1]\n", "takes a string or a list of strings"),
        ("[lint]\njobs = 0\n", "takes a number from 1"),
        ("[lint]\nformat = 'xml'\n", "takes one of text"),
        ("[lint]\nfix = true\n", "pass --fix to the command"),
        ("[lint]\nselect = ['isa-missmatch']\n", "did you mean 'isa-mismatch'?"),
    ],
)
def test_malformed_configuration_exits_with_status_2(root, text, cause):
    write_files(root, {"tunepatch.toml": text})
    assert cause in assert_cli_error(root, "lint")


def test_logic_only_skips_benchmark_configurations(tree):
    apply_edit(tree, DISABLE, paths="rocblas/Logic")
    run_cli(tree, "check", status=1)
    run_cli(tree, "check", "--logic-only")
    assert "no Tensile logic file" in assert_cli_error(tree, "check", "--logic-only", "rocblas/Configs")


def test_configured_check_runs_on_a_change_set(tree):
    write_files(tree, {"debian/tunepatch.toml": f"[check]\npaths = ['{NAVI}']\n"})
    changes = ChangeSet(DirectoryTree(tree))
    assert not policy.run_check(changes, load_settings(changes, "check", True, logic_only=True)).findings
    changes.stage_write(NAVI, changes.read_bytes(NAVI).replace(b"Kernel: false", b"Kernel: true", 1))
    assert [
        finding.path
        for finding in policy.run_check(changes, load_settings(changes, "check", True, logic_only=True)).findings
    ] == [NAVI]


@pytest.mark.parametrize("command", ["check", "lint"])
def test_exclude_that_matches_nothing_is_a_note(root, command):
    assert "exclude '**/archve/**' matches no file" in run_cli(root, command, "--exclude", "**/archve/**").err


def test_forbid_names_the_matching_member_of_a_list(tmp_path):
    write_logic(tmp_path, [make_solution(0)], devices=[f"Device {number}" for number in range(1000, 1021)])
    [finding] = tunepatch.check(tmp_path, forbid="DeviceNames=Device 1020").findings
    assert finding.message == "DeviceNames includes Device 1020, which is forbidden"


def test_forbid_notes_a_misspelled_key_but_not_an_absent_one(root):
    assert tunepatch.check(root, forbid="DeptU=32").notes == ("DepthU is present, which --forbid DeptU does not cover",)
    assert tunepatch.check(root, forbid="AssertMinApproxSize").notes == ()


@pytest.mark.parametrize(
    ("keys", "condition"),
    [
        ({"AssertStrideAEqual": {0: 1}}, "AssertStrideAEqual.0=1"),
        ({"CustomKernel": {"name": "a"}}, "CustomKernelName=?*"),
    ],
)
def test_forbid_finds_integer_keys_and_nested_kernel_names(tmp_path, keys, condition):
    write_logic(tmp_path, [make_solution(0), make_solution(1, **keys)])
    assert len(tunepatch.check(tmp_path, forbid=condition).findings) == 1


def test_error_for_an_unknown_rule_names_the_configuration_file(root):
    write_files(root, {"debian/tunepatch.toml": "[lint]\nignore = ['isa-mismach']\n"})
    assert "debian/tunepatch.toml: unknown rule 'isa-mismach'" in assert_cli_error(root, "lint")
