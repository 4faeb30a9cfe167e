"""The text, JSON and SARIF forms of findings."""

import json
import os

import jsonschema
import pytest

from support.linting import make_solution, write_logic
from support.running import run_cli, skip_or_fail
from tunepatch.cli.reporters import findings_sarif
from tunepatch.linting.checker import list_lint_rules
from tunepatch.linting.report import Finding, Report


@pytest.fixture
def root(tmp_path):
    """Six files that each have a warning with two occurrences, and an error."""
    solutions = [make_solution(index, ISA=[9, 0, 10]) for index in range(2)]
    for number in range(6):
        write_logic(tmp_path, solutions, path=f"{number}.yaml", hardware="{Architecture: gfx942, CUCount: 80}")
    return tmp_path


@pytest.fixture(scope="module")
def oversized_log():
    findings = [Finding("a.yaml", 1, "isa-mismatch", "warning", "{0}")] * 25_002
    report = Report(2, [*findings, Finding("z.yaml", 1, "bad-version", "error", "bad")])
    return findings_sarif.make_sarif_log(report, list_lint_rules())


def test_text_folds_a_frequent_warning_but_no_error(root):
    text = run_cli(root, "lint", status=1).out
    assert (text.count("[isa-mismatch]"), text.count("[bad-architecture]")) == (1, 6)
    assert "also in 5 other files" in text


@pytest.mark.parametrize("option", ["--verbose", "--select=isa-mismatch"])
def test_verbose_and_select_list_every_file(root, option):
    assert run_cli(root, "lint", "--strict", option, status=1).out.count("[isa-mismatch]") == 6


def test_json_counts_occurrences_and_is_never_folded(root):
    findings = json.loads(run_cli(root, "lint", "--format", "json", status=1).out)["findings"]
    assert [(finding["occurrences"], finding["fixable"]) for finding in findings] == [(1, False), (2, True)] * 6


def test_sarif_keeps_errors_first_and_counts_omitted_results(oversized_log):
    [run] = oversized_log["runs"]
    assert (len(run["results"]), run["results"][0]["ruleId"]) == (25_000, "bad-version")
    assert "omits 3 results" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_sarif_doubles_braces(oversized_log):
    assert oversized_log["runs"][0]["results"][1]["message"]["text"] == "{{0}}"


def test_sarif_rule_texts_are_present_and_within_github_limits(oversized_log):
    for rule in oversized_log["runs"][0]["tool"]["driver"]["rules"]:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help"))


def test_sarif_with_omitted_results_matches_the_schema(root, monkeypatch):
    if not (schema_path := os.environ.get("TUNEPATCH_SARIF_SCHEMA")):
        skip_or_fail("the SARIF schema (TUNEPATCH_SARIF_SCHEMA)")
    with open(schema_path) as file:
        schema = json.load(file)
    jsonschema.validate(json.loads(run_cli(root, "lint", "--format", "sarif", status=1).out), schema)
    monkeypatch.setattr(findings_sarif, "MAX_RESULT_COUNT", 1)
    report = Report(1, [Finding("a.yaml", 1, "isa-mismatch", "warning", "text")] * 2)
    jsonschema.validate(findings_sarif.make_sarif_log(report, list_lint_rules()), schema)
