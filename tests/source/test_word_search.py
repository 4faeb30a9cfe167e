import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.running import run_cli, run_tool, write_files
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.source.word_search import find_references

WORDS = ["flat", "FLAT", "_", "-", " ", "\n", "\r\n", "é", "→", "1", "a-a", "a"]


@pytest.mark.slow
@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=15).map("".join), min_size=1, max_size=3),
    st.sampled_from(["flat", "a-a", "é"]),
)
def test_refs_agrees_with_grep(tmp_path_factory, texts, word):
    root = write_files(tmp_path_factory.mktemp("refs"), {f"d/{number}": text for number, text in enumerate(texts)})
    expected = run_tool(root, "grep", "-rnwF", word, "d", status=None, env={"LC_ALL": "C.UTF-8"}).out.split("\n")[:-1]
    assert sorted(f"{path}:{line}:{text}" for path, line, text in find_references(DirectoryTree(root), word)) == sorted(
        expected
    )


def test_refs_prints_path_and_line(tree):
    assert [line.split(":")[:2] for line in run_cli(tree, "source", "refs", "flat").out.splitlines()] == [
        ["compiler/test/attributes.cl", line] for line in "1789"
    ]
    assert run_cli(tree, "source", "refs", "nowhere").out == ""


def test_refs_prints_each_line_once_with_its_bytes(tmp_path):
    write_files(tmp_path, {"100%d": b"x\nw \xff w\r\nww\nw", "binary": b"w\0"})
    assert run_cli(tmp_path, "source", "refs", "w").stdout == b"100%d:2:w \xff w\r\n100%d:4:w\n"
