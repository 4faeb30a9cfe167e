import pytest

from tunepatch import TunepatchError
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import MemoryTree
from tunepatch.patches.apply import apply_patch
from tunepatch.patches.parser import parse_patch, reverse_patch

HEADER = b"--- a/f\n+++ b/f\n"


@pytest.mark.parametrize(
    ("old", "hunks", "new"),
    [
        (b"a\n\nb\n", b"@@ -1,3 +1,3 @@\n-a\n\n-b\n+B\n+C\n", b"\nB\nC\n"),  # a blank context line lost its space
        (b"a\n", b"@@ -1 +1 @@\n-a\n+b\n-- \n2.39.5\n\n", b"b\n"),
        (b"a", b"@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n", b"b\n"),
        (b"a\n", b"@@ -1 +1@@\n-a\n+b", b"b\n"),
        (b"-- x\nz\n", b"@@ -1 +1,2 @@\n--- x\n+y\n+++ y\n@@ -2 +3 @@\n-z\n+Z\n", b"y\n++ y\nZ\n"),
        (b"-- x\nz\n", b"@@ -1 +1 @@\n--- x\n+++ y\n@@ -2 +2 @@\n-z\n+Z\n", b"++ y\nZ\n"),
    ],
)
def test_a_patch_and_its_reversal_apply(old, hunks, new):
    changes, files = ChangeSet(MemoryTree({"f": old})), parse_patch(HEADER + hunks)
    apply_patch(changes, files)
    assert changes.read_bytes("f") == new
    apply_patch(changes, reverse_patch(files))
    assert changes.read_bytes("f") == old


@pytest.mark.parametrize(
    ("hunks", "line_number"),
    [
        (b"", 1),
        (b"@@ -1,2 +1, @@\n-a\n", 3),
        (b"@@ -1,2 +1,2 @@\n-a\n+b\n", 5),
        (b"@@ -1 +1 @@\n-a\n+b\ntext\n@@ -5 +5 @@\n-c\n+d\n", 7),
    ],
)
def test_a_damaged_hunk_is_an_error_with_its_line(hunks, line_number):
    with pytest.raises(TunepatchError) as error:
        parse_patch(HEADER + hunks)
    assert error.value.line == line_number


def test_lines_have_their_numbers_in_the_patch():
    _, second = parse_patch(b"Subject: x\n" + (HEADER + b"@@ -1,2 +1,2 @@\n a\n-b\n+c\n") * 2)
    assert list(second.hunks[0].body) == [(" ", b"a\n", 11), ("-", b"b\n", 12), ("+", b"c\n", 13)]
