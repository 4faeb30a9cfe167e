"""The DEP-3 header of a generated patch, in a series and on standard output."""

import pytest

from support.packages import MAINTAINER, commit_all, create_source_package
from support.running import assert_cli_error, replace_text, run_cli, run_tool
from support.samples import NAVI, RECIPE, VEGA

PATCH = "debian/patches/x.patch"
DISABLE = ["tensile", "disable-replacement-kernels"]


@pytest.mark.slow
def test_header_uses_environment_defaults(tree):
    run_cli(
        tree,
        "tensile",
        "set",
        "DepthU=4",
        NAVI,
        "--quilt",
        "x.patch",
        "--field",
        "Forwarded=no",
        env=MAINTAINER | {"SOURCE_DATE_EPOCH": "86400"},
    )
    assert (tree / PATCH).read_text().partition("--- a/")[0] == (
        "From: Example Packager <packager@example.org>\n"
        "Date: Fri, 02 Jan 1970 00:00:00 +0000\n"
        "Subject: tensile: set DepthU=4\n\n"
        "Forwarded: no\n"
        f'Tunepatch-Edit: tensile.set {{"values": {{"DepthU": 4}}, "paths": ["{NAVI}"]}}\n'
        "Tunepatch-Hunks: ec94884e\n"
        f"---\n {NAVI} |    4 ++--\n 1 file changed, 2 insertions(+), 2 deletions(-)\n\n"
    )


@pytest.mark.parametrize(
    "date",
    [
        "2023-07-26",
        "2023/7/26",
        "26 Jul 2023",
        "July 26th, 2023",
        "26.07.2023",
        "Wed, 26 Jul 2023 00:00:00 GMT",
        "2023-07-26T00:00:00Z",
    ],
)
def test_date_option_accepts_common_formats(tree, date):
    run_cli(tree, *DISABLE, "--quilt", "x.patch", "--date", date)
    assert "Date: Wed, 26 Jul 2023 00:00:00 +0000\n" in (tree / PATCH).read_text()


def test_date_is_omitted_by_default_and_rejected_if_ambiguous(tree):
    assert "unambiguous date" in assert_cli_error(tree, *DISABLE, "--quilt", "x.patch", "--date", "07/08/2023")
    run_cli(create_source_package(tree), *DISABLE, "--quilt", "x.patch")
    assert (tree / PATCH).read_text().startswith("From: Example Team <team@example.org>\nSubject: ")


@pytest.mark.slow
def test_regeneration_preserves_manual_header_lines(tree):
    run_cli(tree, "run", RECIPE, "--quilt", "x.patch")
    replace_text(
        tree / PATCH, "\nForwarded:", "\nAgreed with upstream.\n\nBug-Debian: https://example.org/1\nForwarded:"
    )
    header = (tree / PATCH).read_text().partition("Tunepatch-Hunks")[0]
    replace_text(tree / RECIPE, "expect: 4", "exclude: rocblas/Configs")
    run_cli(tree, "refresh")
    assert (tree / PATCH).read_text().startswith(header)
    assert not (tree / f"{PATCH}~").exists()
    replace_text(tree / RECIPE, "The package ships", "Debian ships")
    run_cli(tree, "run", RECIPE, "--quilt", "x.patch")
    text = (tree / PATCH).read_text()
    assert ("Debian ships" in text, "The package ships" in text, "Agreed with upstream.\n\nBug-Debian" in text) == (
        True,
        False,
        True,
    )


@pytest.mark.slow
def test_replacing_edit_updates_subject_and_reports_later_conflict(tree):
    run_cli(tree, "tensile", "set", "DepthU=4", "--quilt", "x.patch")
    run_cli(tree, "tensile", "remove-key", "DepthU", "--quilt", "y.patch")
    result = run_cli(tree, "tensile", "set", "DepthU=2", "--quilt", "x.patch")
    assert "a later patch no longer applies: debian/patches/y.patch" in result.err
    assert "Subject: tensile: set DepthU=2\n" in (tree / PATCH).read_text()


@pytest.mark.parametrize(
    ("arguments", "expected_log"),
    [
        (["run", RECIPE, "--header"], "Test|Disable replacement kernels|The package ships"),
        ([*DISABLE, "--header"], "Test|tensile: disable replacement kernels|"),
        ([*DISABLE, "--subject", "Für RPM", "--author", "Zoë <z@example.org>"], "Zoë|Für RPM|"),
        (["run", RECIPE, "--description", "--- a/x\n+++ b/x"], "Test|Disable replacement kernels|> --- a/x"),
    ],
)
@pytest.mark.slow
def test_header_options_print_patch_for_git_am(tree, arguments, expected_log):
    commit_all(tree)
    patch_text = run_cli(tree, *arguments).stdout
    assert b"Tunepatch-" not in patch_text
    run_tool(tree, "git", "am", stdin=patch_text)
    assert run_tool(tree, "git", "log", "-1", "--format=%an|%s|%b").out.startswith(expected_log)
    run_cli(tree, "check")


def test_header_is_printed_only_on_request_and_with_a_diff(tree):
    diff = run_cli(tree, "run", RECIPE).out
    assert diff.startswith("--- a/")
    assert run_cli(tree, "run", RECIPE, "--header").out.endswith(diff)
    assert run_cli(tree, *DISABLE, NAVI, "--header").out == ""


def test_notes_say_what_git_am_needs(tree):
    replace_text(tree / VEGA, "\n", "\r\n", -1)
    notes = run_cli(tree, *DISABLE, "--author", "Example Packager").err
    assert "has no email address" in notes
    assert "--keep-cr" in notes
