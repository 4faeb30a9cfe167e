import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import tunepatch
from support.logic import NAME, generate_logic, get_section, load_with_pyyaml, styles, to_typed_json
from support.running import assert_cli_error, replace_text, run_cli, write_files
from support.samples import ARCHIVED, DISABLE, NAVI, VEGA, apply_edit, edit_text

KEY = "ReplacementKernel"
KEY_VALUES = st.sampled_from(
    [True, False, 0, 1, None, "", "true", "false", "y", 0.0, [True, False], [False], [1, True]]
)
DOCUMENTS = st.recursive(
    KEY_VALUES | st.sampled_from([f"{KEY}: true", f"a\n{KEY}: true\nb: 1\n"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.fixed_dictionaries(
            {},
            optional={
                "A": inner,
                KEY: KEY_VALUES.map(lambda value: json.loads(json.dumps(value))),
                f"is{KEY}": KEY_VALUES,
                "Z": inner,
            },
        )
    ),
    max_leaves=8,
)


def compute_disabled_data(value, is_logic, enabled_values, is_inside_key=False):
    if isinstance(value, dict):
        return {key: compute_disabled_data(item, is_logic, enabled_values, key == KEY) for key, item in value.items()}
    if isinstance(value, list):
        return [compute_disabled_data(item, is_logic, enabled_values, is_inside_key) for item in value]
    if is_inside_key and value and (is_logic or value != "false"):
        enabled_values.append(value)
        return False
    return value


def assert_agrees_with_pyyaml(root, name, text, is_logic):
    expected = compute_disabled_data(load_with_pyyaml(text), is_logic, enabled_values := [])
    findings = tunepatch.check(write_files(root, {name: text}), jobs=1).findings
    assert bool(findings) == bool(enabled_values)
    assert len(findings) == len(enabled_values) or "*id" in text  # a shared value is reported once
    apply_edit(root, DISABLE)
    assert to_typed_json(load_with_pyyaml((root / name).read_bytes())) == to_typed_json(expected)
    assert not tunepatch.check(root, jobs=1).findings


@given(DOCUMENTS.map(lambda inner: {"Top": inner}), styles.filter(lambda style: "# note" not in style({"a": 1})))
def test_check_and_edit_agree_with_pyyaml_on_any_yaml(tmp_path_factory, data, style):
    assert_agrees_with_pyyaml(tmp_path_factory.mktemp("yaml"), "config.yml", style(data), is_logic=False)


@given(generate_logic(), st.lists(KEY_VALUES | st.booleans(), min_size=4, max_size=4), styles)
def test_check_and_edit_agree_with_pyyaml_on_logic(tmp_path_factory, data, values, style):
    for solution, value in zip(get_section(data, "Solutions"), values, strict=False):
        solution.update({KEY: value, "Alpha": value, "Last": 1})
    assert_agrees_with_pyyaml(tmp_path_factory.mktemp("yaml"), NAME, style(data), is_logic=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        *(
            (f"K: {on}\nN: 1\n", "K: false\nN: 1\n")
            for on in ("true", "True", "yes", "ON", "1", "tRue", "fALSE", "n", "'x'", "!!bool true")
        ),
        *(
            (f"K: {off}\nN: 1\n", None)
            for off in ("false", "False", "NO", "off", "0", "0x0", "0.0", "~", "null", "", "''", '"false"', "[]")
        ),
        ("{a: 1, K: true}", "{a: 1, K: false}"),
        ('"K" : true # why\n', '"K" : false # why\n'),
        ('"Replacement\\x4bernel": true\n', '"Replacement\\x4bernel": false\n'),
        ("K:\n  true\n", "K:\n  false\n"),
        ("K: false\n  alarm\n", "K: false\n"),
        ("- K: [True, False]\n", "- K: [false, False]\n"),
        ("K:\n- 0\n- yes\n", "K:\n- 0\n- false\n"),
        ("a: &on true\nK: *on\n", "a: &on true\nK: false\n"),
        ("K: &on true\nb: *on\nc: *on\n", "K: false\nb: &on true\nc: *on\n"),
        ("K: &on [true]\nb: *on\n", "K: &on [false]\nb: [true]\n"),
        ("a: &base {K: true}\nb: {<<: *base}\n", "a: &base {K: false}\nb: {<<: *base}\n"),
        ("a: 1\n---\nK: true\n", "a: 1\n---\nK: false\n"),
        ("K: false\nK: true\n", "K: false\nK: false\n"),
        ("K: true\nK: false\n", None),
        ("# K: true\nisK: true\n", None),
        ("a: |\n  K: true\n  b: 1\n", None),
        ("a: 'x\n  K: true\n  b: 1'\n", None),
    ],
)
def test_every_spelling_is_found_and_disabled(before, after, tmp_path):
    before, after = (text.replace("K", KEY) for text in (before, after or before))
    assert bool(tunepatch.check(write_files(tmp_path, {"a.yaml": before})).findings) == (before != after)
    assert edit_text("a.yaml", before, DISABLE) == after


def test_quoted_false_is_enabled_in_logic(tree):
    replace_text(tree / NAVI, f"{KEY}: false", f'{KEY}: "false"')
    assert [finding.line for finding in tunepatch.check(tree, paths=NAVI).findings] == [28]


@pytest.mark.parametrize("template", ["    Text: 'a\n{line}    b: c'\n", "{line}    ReplacementKernel: false\n"])
def test_quoted_or_shadowed_key_is_not_reported(tree, template):
    line = f"    {KEY}: true\n"
    replace_text(tree / ARCHIVED, line, template.format(line=line))
    assert not yaml.safe_load((tree / ARCHIVED).read_text())[5][0].get(KEY)
    assert not tunepatch.check(tree, paths=ARCHIVED).findings


def test_check_passes_after_the_edit(tree):
    assert run_cli(tree, "check", VEGA, status=1).out == "".join(
        f"{VEGA}:{line}: error: {KEY} is on (true) [replacement-kernel]\n" for line in (28, 76)
    )
    run_cli(tree, "tensile", "disable-replacement-kernels", "-i")
    assert json.loads(run_cli(tree, "check", "--format", "json").out) == {"files": 7, "findings": []}
    assert run_cli(tree, "tensile", "disable-replacement-kernels").out == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{KEY}: true\n".encode("utf-16"), "a.yaml:1: not UTF-8"),
        (f"{KEY}: true\n".encode("utf-16-le"), "a.yaml:1: not UTF-8"),
        (f"a: 1\n{KEY}: [true\n".encode(), "a.yaml:2: not valid YAML"),
        (f"<<<<<<< ours\n{KEY}: true\n=======\n".encode(), "a.yaml:1: a merge-conflict marker"),
    ],
)
def test_unreadable_file_is_an_error(tmp_path, content, cause):
    write_files(tmp_path, {"a.yaml": content, "b.yaml": f"{KEY}: true\n"})
    assert cause in assert_cli_error(tmp_path, "check")
    assert cause in assert_cli_error(tmp_path, "tensile", "disable-replacement-kernels", "-i")


def test_empty_selection_is_an_error(tmp_path):
    assert "no .yaml or .yml file" in assert_cli_error(tmp_path, "check")
    assert "absent: no such file or directory" in assert_cli_error(tmp_path, "check", "absent")
    assert "no such directory" in assert_cli_error(tmp_path, "check", "-C", "absent")
