import pickle
import re

import pytest

from support.samples import COPY, edit_text
from tunepatch import TunepatchError
from tunepatch.clblast.diff import diff_headers
from tunepatch.clblast.parser import parse_header

T4_VALUES = {"COPY_DIMX": 8, "COPY_DIMY": 32, "COPY_VW": 2, "COPY_WPT": 1}


@pytest.fixture
def text(tree):
    return (tree / COPY).read_text()


def diff_texts(old, new):
    return diff_headers(*(text and parse_header(COPY, text.encode()) for text in (old, new)))


def get_nonempty_fields(diff):
    return {name: changes for name, changes in zip(diff._fields, diff, strict=True) if changes}


def test_modified_row_has_values_by_name_and_both_lines(text):
    diff = diff_texts(text, "\n" + text.replace("{ 8, 32, 2, 1", "{ 8, 64, 2, 1", 1))
    new_values = T4_VALUES | {"COPY_DIMY": 64}
    assert get_nonempty_fields(diff) == {
        "rows_modified": [("copy", 32, ("NVIDIA", "GPU", "SM7.5"), "Tesla T4", T4_VALUES, new_values, 39, 40)]
    }
    assert diff.rows_modified[0].get_modified_values() == {"COPY_DIMY": (32, 64)}
    assert pickle.loads(pickle.dumps(diff)) == diff


def test_row_order_comments_and_line_endings_are_ignored(text):
    lines = text.splitlines()
    lines[37:39] = lines[38], lines[37] + " // comment"
    assert diff_texts(text, "\r\n".join(lines)).is_empty


def test_duplicate_row_is_reported_as_added(text):
    lines = text.splitlines(keepends=True)
    [change] = diff_texts(text, "".join(lines[:39] + lines[38:])).rows_added
    assert (change.device, change.old_line, change.new_line) == ("Tesla T4", None, 40)


def test_padding_changes_only_the_width(text):
    diff = diff_texts(text, text.replace(", 0 } }", ", 0, 0, 0 } }"))
    assert get_nonempty_fields(diff) == {"width_changes": [("copy", 32, 16, 18)]}


def test_added_or_removed_parameter_is_reported_once(text):
    new = edit_text(COPY, text, "clblast.add-parameter", kernel="copy", values={"AAA": 5})
    assert get_nonempty_fields(diff_texts(text, new)) == {"parameters_added": [("copy", 32, "AAA", (5,))]}
    assert get_nonempty_fields(diff_texts(new, text)) == {"parameters_removed": [("copy", 32, "AAA", (5,))]}


def test_absent_file_adds_or_removes_every_row(text):
    added, removed = diff_texts(None, text), diff_texts(text, None)
    assert len(added.rows_added) == len(removed.rows_removed) == text.count("Params{")
    assert added.entries_added == removed.entries_removed == [("copy", 32)]


def test_malformed_row_is_an_error_even_if_unchanged(text):
    malformed = text.replace("{ 8, 32, 2, 1", "{ 8 32, 2, 1", 1)
    with pytest.raises(TunepatchError, match=":39: expected decimal numbers"):
        diff_texts(malformed, malformed)


def read_reference_rows(path):
    """Parse a generated header line by line, independently of the parser under test."""
    rows, vendor, architecture = {}, None, None
    for line in path.read_text().splitlines():
        if "kDeviceType" in line:
            vendor = line
        elif re.fullmatch(r' +\{ ".*", \{', line):
            architecture = line
        elif "Params{" in line:
            device, values = line.split("Params{")
            rows[vendor, architecture, device] = values
    return rows


@pytest.mark.slow
def test_release_diff_agrees_with_line_based_reference(corpus):
    old_root, new_root = corpus("clblast-1.5.3"), corpus("clblast-1.7.0")
    old_paths, new_paths = (sorted(root.glob("**/kernels/*/*_[0-9]*.hpp")) for root in (old_root, new_root))
    assert len(old_paths) == 80
    for paths in zip(old_paths, new_paths, strict=True):
        diff = diff_headers(*(parse_header(str(path), path.read_bytes()) for path in paths))
        old, new = map(read_reference_rows, paths)
        assert [len(diff.rows_added), len(diff.rows_removed), len(diff.rows_modified)] == [
            len(new.keys() - old.keys()),
            len(old.keys() - new.keys()),
            sum(old[key] != new[key] for key in old.keys() & new.keys()),
        ]
