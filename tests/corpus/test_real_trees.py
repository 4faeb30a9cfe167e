"""rocBLAS 5.5.1, and the replay of real upstream changes."""

import shlex
import shutil
from collections import Counter

import pytest

import tunepatch
from support.corpus import SHARED
from support.running import TUNEPATCH, run_cli, run_command, skip_or_fail

pytestmark = pytest.mark.slow


def test_check_finds_and_edit_disables_all_replacement_kernels(corpus, tmp_path):
    root = corpus("rocblas-5.5.1")
    findings = tunepatch.check(root).findings
    assert sorted(Counter(finding.path for finding in findings).values()) == [4, 4, 40, 82, 86, 86, 86]
    for path in {finding.path for finding in findings}:
        lines = (root / path).read_text().splitlines()
        enabled_lines = [number for number, line in enumerate(lines, 1) if line.strip() == "ReplacementKernel: true"]
        assert [finding.line for finding in findings if finding.path == path] == enabled_lines
        shutil.copy(root / path, tmp_path / path.replace("/", "_"))
    run_cli(tmp_path, "check", status=1)
    run_cli(tmp_path, "tensile", "disable-replacement-kernels", "-i", "--expect", "388")
    run_cli(tmp_path, "check")
    assert run_cli(tmp_path, "tensile", "disable-replacement-kernels").out == ""


@pytest.mark.parametrize("name", ["rocblas-5.5.1", "tensile-styles"])
def test_shipped_logic_has_warnings_but_no_errors(corpus, name):
    assert {finding.severity for finding in tunepatch.lint(corpus(name)).findings} == {"warning"}


def test_debian_patch_is_summarized_and_adopted_exactly(corpus):
    root, patch = corpus("rocblas-5.5.1"), SHARED / "cases/debian-disable-replacement-kernels/expected.diff"
    assert "\n  ReplacementKernel true -> false, 306 times in 6 files\n\nEvery" in run_cli(root, "review", patch).out
    recipe = run_cli(root, "adopt", patch).stdout
    assert recipe.count(b"\n") == 3
    assert run_cli(root, "run", "-", stdin=recipe).stdout == patch.read_bytes()


@pytest.mark.parametrize("case", sorted(path.name for path in SHARED.glob("cases/*")) or [None])
def test_replay_reproduces_upstream_change(case, tmp_path):
    if case is None:
        skip_or_fail("replay")
    assert "1 passed" in run_command([SHARED / "replay", "--tool", shlex.join(TUNEPATCH), case], tmp_path).out
