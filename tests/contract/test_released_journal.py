"""A tree in which release 0.1.0 was killed during `source replace old new -i`, after it had replaced a.txt."""

import json
import shutil
from pathlib import Path

import pytest

from support.running import assert_cli_error, read_tree, run_cli
from tunepatch.core.source_tree import get_stat_signature

SAMPLE = Path(__file__).parent / "samples/journal-0.1.0"
REPLACE = ["source", "replace", "old", "other", "-i"]


@pytest.fixture
def interrupted_tree(tmp_path):
    """The sample's hidden files have the prefix `dot`, or the project's own checkout would count as interrupted."""
    tree = shutil.copytree(SAMPLE, tmp_path / "tree")
    for path in list(tree.glob("dot.*")):
        path.rename(tree / path.name.removeprefix("dot"))
    return tree


def restore_signature(tree):
    """The journal identifies a.txt by inode and modification time, which do not survive a checkout."""
    journal = tree / ".tunepatch-journal"
    first_line, second_line = journal.read_text().splitlines()
    record = json.loads(second_line)
    record["staged"][0] = get_stat_signature((tree / "a.txt").stat())
    journal.write_text(f"{first_line}\n{json.dumps(record)}\n")


def test_released_journal_stops_readers(interrupted_tree):
    assert "a write was interrupted" in assert_cli_error(interrupted_tree, "source", "refs", "old")


def test_released_journal_is_rolled_back(interrupted_tree):
    restore_signature(interrupted_tree)
    assert "rolled back 1 file" in run_cli(interrupted_tree, *REPLACE).err
    assert read_tree(interrupted_tree) == {"a.txt": b"a: other\n", "b.txt": b"b: other\n", "c.txt": b"c: other\n"}


def test_file_with_different_signature_is_kept_and_reported(interrupted_tree):
    assert "modified after the interrupted write: a.txt\n" in run_cli(interrupted_tree, *REPLACE).err
    assert read_tree(interrupted_tree) == {"a.txt": b"a: new\n", "b.txt": b"b: other\n", "c.txt": b"c: other\n"}


def test_journal_stops_a_reader_that_names_one_file(interrupted_tree):
    message = assert_cli_error(interrupted_tree.parent, "source", "refs", "old", "tree/b.txt")
    assert "a write was interrupted" in message
