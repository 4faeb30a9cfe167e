"""Which files `paths` and `exclude` select."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunepatch
from support.running import read_tree, write_files
from tunepatch.core import globs
from tunepatch.core.change_set import ChangeSet
from tunepatch.core.content_detection import EDIT_FAMILIES
from tunepatch.core.file_selection import get_exclude_notes, select_files
from tunepatch.core.source_tree import DirectoryTree, MemoryTree
from tunepatch.editing.recipe import parse_recipe
from tunepatch.editing.registry import FAMILIES
from tunepatch.errors import TunepatchError

RECIPE = "edits:\n  - source.replace: {old: old, new: new}\n"
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"


def plan_replacement(root, **parameters):
    return tunepatch.plan(tunepatch.edit("source.replace", old="old", new="new", **parameters), root, jobs=1)


@pytest.mark.parametrize(
    "text",
    [
        RECIPE,
        "\ufeff" + RECIPE.replace("\n", "\r\n"),
        "# A long licence.\n" * 200 + "%YAML 1.1\n---\n" + RECIPE,
        "patch:\n  subject: x\n  description: |\n" + "    text\n" * 500 + RECIPE,
        "edits: # comment\n\n# comment\n- &first\n  'source.replace': {old: a, new: b}",
        '{\n  "edits": [{"source.replace": {"old": "a", "new": "b"}}]\n}',
        "  edits: tensile.disable-replacement-kernels",
    ],
    ids=range(7),
)
def test_recipe_is_not_selected(tmp_path, text):
    assert parse_recipe(text.encode(), "recipe").edits
    tree = DirectoryTree(write_files(tmp_path, {"recipe.yaml": text, "recipe.txt": text}))
    assert select_files(tree, ["recipe.yaml"]) == []
    assert select_files(ChangeSet(tree), []) == []


@pytest.mark.parametrize("text", ["", "patch: 3\n", "edits: [a.txt]\n", RECIPE + "ReplacementKernel: true\n"])
def test_file_that_resembles_recipe_is_selected(tmp_path, text):
    assert select_files(DirectoryTree(write_files(tmp_path, {"a.yaml": text})), []) == ["a.yaml"]


def test_recipe_detection_knows_every_edit_family():
    assert set(EDIT_FAMILIES) == set(FAMILIES)


def test_git_files_are_not_edited(tmp_path):
    write_files(tmp_path, {"a": "old", "submodule/.git": "gitdir: old", ".git/config": "old"})
    assert plan_replacement(tmp_path).paths == ["a"]
    with pytest.raises(TunepatchError, match="belongs to git"):
        ChangeSet(DirectoryTree(tmp_path)).stage_write("submodule/.git", b"new")


@pytest.mark.parametrize("name", ["a.yaml", "a.YML", "a.hpp"])
def test_lfs_pointer_is_unreadable_unless_excluded(tmp_path, name):
    write_files(tmp_path, {name: LFS_POINTER, "image.png": LFS_POINTER, "b": "old"})
    with pytest.raises(TunepatchError, match=f"{name}: is a Git LFS pointer"):
        plan_replacement(tmp_path)
    assert plan_replacement(tmp_path, exclude=name).paths == ["b"]


@pytest.fixture
def linked_tree(tmp_path):
    write_files(tmp_path, {"data/a": "old"})
    (tmp_path / "links").mkdir()
    for name, target in {"first": "../data/a", "second": "first", "directory": "../data", "loop": "loop"}.items():
        (tmp_path / "links" / name).symlink_to(target)
    return tmp_path


@pytest.mark.parametrize(
    ("paths", "exclude", "expected"),
    [
        ([], [], "data/a"),
        (["links"], [], "links/first"),
        (["links/second"], [], "links/second"),
        ([], ["data", "links/first"], "links/second"),
        ([], ["links/first"], "data/a"),
    ],
)
def test_linked_file_is_selected_once(linked_tree, paths, exclude, expected):
    assert select_files(DirectoryTree(linked_tree), paths, exclude) == [expected]


def test_edit_changes_target_but_never_link(linked_tree):
    with pytest.raises(TunepatchError, match="links/first: is a symbolic link to data/a"):
        plan_replacement(linked_tree, paths="links")
    plan = plan_replacement(linked_tree)
    assert plan.changes.read_bytes("links/second") == b"new"
    plan.write()
    assert read_tree(linked_tree) == {"data/a": b"new"}


def test_exclude_notes_name_only_unmatched_patterns():
    tree = MemoryTree({"a/x.yaml": b"", "b/y.txt": b"", "debian/z.yaml": b""})
    assert get_exclude_notes(tree, ["a", "debian"], ["b", "**/*.txt", "**/z.yaml", "**/c"]) == [
        "exclude '**/c' matches no file or directory"
    ]


@given(
    st.lists(st.sampled_from(["a", "b", "/", "*", "**", "?", "[ab]", "[!a]", "[", "."]), min_size=1).map("".join),
    st.lists(st.text("ab/[", min_size=1, max_size=6)),
)
def test_substring_shortcut_does_not_change_glob_matches(pattern, paths):
    assert globs.filter_paths(pattern, paths) == [path for path in paths if globs.matches_path(pattern, path)]
