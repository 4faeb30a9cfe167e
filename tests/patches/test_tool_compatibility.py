"""Generated patches with quilt, dpkg-source, git and gbp."""

import shutil

import pytest

from support.packages import MAINTAINER, commit_all, create_source_package
from support.running import read_tree, run_cli, run_tool, write_files

PATCH = "debian/patches/x.patch"
REFRESH = ["quilt", "refresh", "-p", "ab", "--no-timestamps", "--no-index"]
MIXED = """patch:
  subject: Tune for the né[w] GPUs
  date: 26 July 2023
  description: |
    From: not a header

    --- a/rocblas/Configs/dgemm.yaml
    +++ b/rocblas/Configs/dgemm.yaml
    @@ -1 +1 @@
    -a
    +b
    ---
    Index: x
    diff -u a b
    *** end
  fields: {Forwarded: no, Bug: [https://example.org/1, https://example.org/2]}
edits:
  - tensile.disable-replacement-kernels
  - tensile.retarget: {from: gfx1030, to: gfx1031, move: true}
  - clblast.widen: {width: 18}
  - clblast.import: {files: ../tuner-results}
  - source.insert-argument: {function: PadCopyTransposeMatrix, text: "false, false", index: -1, arity: 14}
  - source.replace: {old: '"1,256"', new: '"1,1024"', paths: compiler}
"""


pytestmark = pytest.mark.slow


def read_sources(tree):
    return read_tree(tree, skip=("debian", ".pc", ".git"))


@pytest.fixture
def expected_sources(tree):
    """Generate a patch in `tree`, and return the sources that it should produce."""
    write_files(create_source_package(tree), {"debian/mixed.yaml": MIXED})
    before = read_sources(tree)
    run_cli(tree, "run", "debian/mixed.yaml", "--quilt", "x.patch", env=MAINTAINER)
    assert read_sources(tree) == before
    edited = shutil.copytree(tree, tree.with_name("edited"))
    run_cli(edited, "run", "debian/mixed.yaml", "-i")
    return read_sources(edited)


@pytest.mark.parametrize("options", [[], ["--diffstat"]])
def test_quilt_applies_patch_and_refresh_is_no_op(tree, expected_sources, options):
    patch_text = (tree / PATCH).read_bytes()
    run_tool(tree, "quilt", "push", "--fuzz=0")
    assert read_sources(tree) == expected_sources
    run_tool(tree, *REFRESH, *options)
    assert (tree / PATCH).read_bytes() == patch_text


def test_dpkg_source_applies_patch(tree, expected_sources):
    run_tool(tree, "dpkg-source", "-b", ".")
    run_tool(tree.parent, "dpkg-source", "-x", "sample_1.0-1.dsc", "unpacked")
    assert read_sources(tree.with_name("unpacked")) == expected_sources


@pytest.mark.parametrize("command", [["git", "apply", PATCH], ["git", "am", PATCH], ["gbp", "pq", "import"]])
def test_git_and_gbp_apply_patch(tree, expected_sources, command):
    commit_all(tree)
    run_tool(tree, *command)
    assert read_sources(tree) == expected_sources
    if command[1] != "apply":
        log = run_tool(tree, "git", "log", "-1", "--format=%an|%aI|%s|%b").out
        assert log.startswith("Example Packager|2023-07-26T00:00:00+00:00|Tune for the né[w] GPUs|> From: not a header")
        assert "*** end" in log


def test_refresh_accepts_patch_reformatted_by_gbp(tree, expected_sources):
    commit_all(tree)
    patch_text = (tree / PATCH).read_bytes()
    run_tool(tree, "gbp", "pq", "import")
    run_tool(tree, "gbp", "pq", "export")
    exported = read_tree(tree / "debian")
    assert patch_text not in exported.values()
    run_cli(tree, "refresh", "--check")
    run_cli(tree, "refresh")
    assert read_tree(tree / "debian") == exported


def test_show_function_matches_debian_quiltrc(tree):
    run_cli(tree, "clblast", "widen", "18", "--quilt", "x.patch", "--show-function")
    patch_text = (tree / PATCH).read_bytes()
    assert b"@@ const DatabaseEntry CopySingle = {" in patch_text
    run_tool(tree, "quilt", "push")
    run_tool(tree, *REFRESH, env={"QUILT_DIFF_OPTS": "--show-c-function"})
    run_cli(tree, "refresh")
    assert (tree / PATCH).read_bytes() == patch_text


@pytest.mark.parametrize("lines", [12_345, 123_456])
def test_large_diffstat_matches_diffstat_program(tmp_path, lines):
    write_files(tmp_path, {"long.txt": "old\n" * lines, "short.txt": "old\n"})
    for _ in range(2):
        run_cli(tmp_path, "source", "replace", "old", "new", "--quilt", "x.patch")
        stat = (tmp_path / PATCH).read_text().partition("\n---\n")[2].partition("\n--- a/")[0]
        assert stat == run_tool(tmp_path, "diffstat", "-p1", PATCH).out
