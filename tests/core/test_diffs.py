"""Generated diffs, compared with GNU diff and applied by GNU patch and git."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.running import read_tree, run_tool, write_files
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.core.transaction import commit_changes
from tunepatch.core.unified_diff import iter_file_diffs
from tunepatch.patches.apply import apply_patch
from tunepatch.patches.diffstat import format_diffstat
from tunepatch.patches.parser import parse_patch

TEXT = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"-- x\n", b"\xe9", b"d"]), max_size=25).map(b"".join)
NAMES = st.sampled_from(["f.yaml", "with space.yaml", "sub/é.hpp", "tab\there"])


def get_diff(changes, **options):
    return b"".join(diff.text for diff in iter_file_diffs(changes, **options))


@given(st.dictionaries(NAMES, TEXT.filter(bool), min_size=1), st.data())
def test_applied_diff_equals_in_place_write(tmp_path_factory, files, data):
    root = write_files(tmp_path_factory.mktemp("diff") / "tree", files)
    changes = ChangeSet(DirectoryTree(root))
    for _ in range(data.draw(st.integers(1, 4))):  # each step sees the result of those before it
        path, action = data.draw(NAMES), data.draw(st.integers(0, 9))
        if not changes.is_file(path):
            changes.stage_write(path, data.draw(TEXT) + b"new")
        elif action == 0:
            changes.stage_deletion(path)
        else:
            content = changes.read_bytes(path)
            offsets = sorted(data.draw(st.lists(st.integers(0, len(content) - 1), min_size=2, max_size=6)))
            changes.stage_splices(
                path,
                content,
                [(start, end, data.draw(TEXT)[:5]) for start, end in zip(offsets[::2], offsets[1::2], strict=False)],
            )
    diff = get_diff(changes)
    copies = [shutil.copytree(root, root.with_name(name)) for name in ("patch", "git", "applied_changes")]
    commit_changes(changes)
    if diff:
        run_tool(copies[0], "patch", "-p1", "-F0", "--binary", stdin=diff)
        run_tool(copies[1], "git", "apply", stdin=diff)
        apply_patch(applied_changes := ChangeSet(DirectoryTree(copies[2])), parse_patch(diff))
        commit_changes(applied_changes)
    assert [read_tree(copy) for copy in copies] == [read_tree(root)] * 3


@given(
    st.lists(st.sampled_from("kkkkkkcdi"), min_size=1, max_size=40),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.booleans(),
)
def test_diff_is_identical_to_gnu_diff(tmp_path_factory, line_operations, newline, final_newline, show_function):
    lines = [
        f"{'Name' if number % 9 == 0 else ' value'} {number}{newline}".encode()
        for number in range(len(line_operations))
    ]
    lines[-1] = lines[-1] if final_newline else lines[-1].rstrip()
    root = write_files(tmp_path_factory.mktemp("diff"), {"a/f": (old := b"".join(lines))})
    splices, start = [], 0
    for operation, line in zip(line_operations, lines, strict=True):
        splices += {
            "k": [],
            "c": [(start, start + 1, b"X")],
            "d": [(start, start + len(line), b"")],
            "i": [(start, start, b"new %d\n" % start)],
        }[operation]
        start += len(line)
    changes = ChangeSet(DirectoryTree(root / "a"))
    changes.stage_splices("f", old, splices)
    write_files(root, {"b/f": changes.read_bytes("f")})
    expected = run_tool(
        root, "diff", "-up" if show_function else "-u", "--label=a/f", "--label=b/f", "a/f", "b/f", status=None
    )
    assert get_diff(changes, show_function=show_function) == expected.stdout


@settings(max_examples=40)
@given(
    st.dictionaries(
        st.text("ab", min_size=1, max_size=90),
        st.tuples(st.integers(0, 400), st.integers(1, 400)),
        min_size=1,
        max_size=3,
    )
)
def test_diffstat_is_identical_to_diffstat_program(tmp_path_factory, sizes):
    root = write_files(
        tmp_path_factory.mktemp("stat"), {name: b"kept\n" + b"old\n" * removed for name, (removed, _) in sizes.items()}
    )
    changes = ChangeSet(DirectoryTree(root))
    for name, (_, added) in sizes.items():
        changes.stage_write(name, b"kept\n" + b"new\n" * (added - 1) + b"kept too\n")
    assert (
        format_diffstat(list(iter_file_diffs(changes)))
        == run_tool(root, "diffstat", "-p1", stdin=get_diff(changes)).out
    )


def test_overlapping_splices_are_an_error(tmp_path):
    changes = ChangeSet(DirectoryTree(write_files(tmp_path, {"f": "abc"})))
    with pytest.raises(Exception, match="f:1: two changes overlap"):
        changes.stage_splices("f", b"abc", [(0, 2, b"x"), (1, 3, b"y")])
