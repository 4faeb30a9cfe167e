"""Each shortcut either agrees with a parser or declines."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.linting import make_solution, write_logic
from support.logic import VALUES, generate_logic, get_section, styles
from support.logic_text import make_dict_logic, make_list_logic
from support.running import run_cli, write_files
from tunepatch.tensile.detection import is_logic_file, read_header, scan_enabled_spans
from tunepatch.tensile.filter import SolutionFilter

PARAMETER = "- ReplacementKernel: [False, True]"


@pytest.mark.parametrize("text", [make_list_logic(), make_dict_logic()])
@pytest.mark.parametrize("comment", ["# GlobalParameters: {}\n", "# - ProblemSizes: 1\n", "# License\n" * 3000])
def test_comment_does_not_hide_logic(text, comment):
    assert is_logic_file("a.yaml", (comment + text).encode())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffGlobalParameters:\n  MinimumRequiredVersion: 4.2.0\nX: [ScheduleName, ProblemType, Solutions]\n",
        "- MinimumRequiredVersion: 4.2.0\n- ProblemSizes:\n  - Exact: [1, 1, 1, 1]\n",
        "# MinimumRequiredVersion ScheduleName ProblemType Solutions\nname: ci\n",
    ],
)
def test_other_yaml_is_not_logic(text):
    assert not is_logic_file("a.yaml", text.encode())


def test_truncated_dict_form_is_still_logic():
    assert is_logic_file("a.yaml", make_dict_logic().partition("Solutions")[0].encode())


def test_header_is_read_before_a_long_library_section():
    text = "ArchitectureName: gfx942\nLibrary:\n" + "  - 0.5\n" * 5000 + "Solutions: []\n"
    assert read_header(text.encode()).architecture == "gfx942"


@given(generate_logic(), styles, st.sampled_from(["Alpha", "StaggerU", "Zeta"]), VALUES)
def test_file_with_a_matching_solution_is_never_skipped(data, style, key, value):
    get_section(data, "Solutions")[-1][key] = value
    assert SolutionFilter({key: value}).may_match(style(data).encode())


@pytest.mark.parametrize(
    ("line", "expected"),
    [("StaggerUStride: 8", False), ("StaggerU: 0x8", True), ("StaggerU: 8 # why", True), ("StaggerU:\n      8", True)],
)
def test_file_is_skipped_only_if_all_values_are_plain_and_differ(line, expected):
    assert SolutionFilter({"StaggerU": 8}).may_match(make_list_logic(extra_line=line).encode()) is expected


@pytest.mark.parametrize(
    "text",
    [
        PARAMETER,
        f"# Don't\nName: 'a'\nFork:\n  {PARAMETER}  # [True]\n\n    # why\n  - DepthU: [8]\n",
        f"Fork:\r\n  # {PARAMETER}\r\n  {PARAMETER}\r\nNext: 1\r\n",
    ],
)
def test_benchmark_parameter_is_found_without_parsing(text):
    [(start, end)] = scan_enabled_spans(text.encode())
    assert "[False, False]" in str(yaml.safe_load(text[:start] + "false" + text[end:]))


@pytest.mark.parametrize(
    "text",
    [
        f"Text: |\n  {PARAMETER}\n",
        f"Text: 'a\n  {PARAMETER}\n  '\n",
        f"{PARAMETER}\n\n  # why\n  ReplacementKernel: [False]\n",
        f"# comment\r{PARAMETER}\n",
        "- ReplacementKernel: [False,\n  True]\n",
    ],
)
def test_ambiguous_benchmark_parameter_needs_the_parser(text):
    assert scan_enabled_spans(text.encode()) is None


def test_comment_after_the_first_dash_does_not_hide_logic():
    assert is_logic_file("a.yaml", b"- # tuned\n  MinimumRequiredVersion: 4.33.0\n- vega20\n")


@pytest.mark.parametrize(
    ("content", "command"),
    [
        (b'a: {{ .Values.x | default "a\\n" }}\n{{- if x }}\n', "check"),
        (b"# caf\xe9\non: push\n", "check --logic-only"),
        (b"# caf\xe9\non: push\n", "lint"),
    ],
)
def test_unrelated_yaml_need_not_be_readable(tmp_path, content, command):
    write_logic(write_files(tmp_path, {"other.yml": content}), [make_solution(0)])
    run_cli(tmp_path, *command.split())
