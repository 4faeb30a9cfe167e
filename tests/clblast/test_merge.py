import shutil

import pytest

from support.running import assert_cli_error, read_tree, replace_text, run_cli
from support.samples import COPY, apply_edit
from tunepatch.clblast import database
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.errors import TunepatchError


@pytest.fixture
def source(tree, tmp_path_factory):
    return shutil.copytree(tree, tmp_path_factory.mktemp("merge") / "source")


def read_rows(root, include_defaults=False):
    return {
        (str(entry), row.block.key, row.name): row.parameters
        for entry in database.exclude_fallback_entries(database.read_entries(DirectoryTree(root), (), ()))
        for row in entry.iter_rows()
        if include_defaults or not row.is_default
    }


@pytest.mark.slow
def test_merge_adds_vendors_blocks_and_rows_across_widths(tree, source):
    for name, architecture in (("A, 1", "v1"), ("B", "v1"), ("C", "v2"), ("D", "v3")):
        apply_edit(source, "clblast.add-device", device=name, like="Tesla T4", vendor="New", architecture=architecture)
    apply_edit(source, "clblast.retune", device="Tesla T4", values={"COPY_DIMY": 64})
    apply_edit(source, "clblast.widen", width=20)
    apply_edit(tree, "clblast.merge", **{"from": source})
    apply_edit(source, "clblast.widen", width=16)
    assert read_tree(tree) == read_tree(source)
    assert not apply_edit(tree, "clblast.merge", **{"from": source}).paths


def test_device_option_takes_a_name_with_a_comma(tree, source):
    for name in ("A, 1", "B"):
        apply_edit(source, "clblast.add-device", device=name, like="Tesla T4")
    before = read_rows(tree)
    run_cli(tree, "clblast", "merge", str(source), "--device", "A, 1", "--kernel", "copy", "-i")
    assert {(key[0], key[2]) for key in read_rows(tree).keys() - before} == {("copy_32", "A, 1"), ("copy_64", "A, 1")}


def test_parameters_are_matched_by_name(tree, source):
    replace_text(source / COPY, '"COPY_DIMX", "COPY_DIMY"', '"COPY_DIMY", "COPY_DIMX"')
    apply_edit(tree, "clblast.merge", device="Tesla T4", **{"from": source / COPY})
    assert "COPY_DIMX=32 COPY_DIMY=8" in run_cli(tree, "clblast", "lookup", "Tesla T4", COPY).out


def test_parameter_that_the_target_lacks_is_an_error(tree, source):
    apply_edit(source, "clblast.add-parameter", kernel="copy", values={"NEW": 1})
    assert "has NEW=1, but the target's copy_32" in assert_cli_error(tree, "clblast", "merge", str(source), "-i")


def test_parameter_that_the_source_lacks_needs_one_value_in_the_target(tree, source):
    apply_edit(source, "clblast.add-device", device="New", like="Tesla T4")
    apply_edit(tree, "clblast.add-parameter", kernel="copy", values={"NEW": 7})
    apply_edit(tree, "clblast.merge", **{"from": source})
    assert "NEW=7" in run_cli(tree, "clblast", "lookup", "New", COPY).out
    apply_edit(tree, "clblast.retune", device="New", values={"NEW": 8})
    assert "lacks NEW" in assert_cli_error(tree, "clblast", "merge", str(source), "-i")


def test_row_that_violates_a_constraint_is_rejected(tree, source):
    replace_text(source / COPY, "Params{ 8, 32, 2, 1", "Params{ 8, 32, 3, 1")
    assert "COPY_VW=3" in assert_cli_error(tree, "clblast", "merge", str(source), "-i")


def test_sources_that_disagree_are_rejected(tree, source):
    apply_edit(source, "clblast.retune", device="Tesla T4", values={"COPY_DIMY": 64})
    with pytest.raises(TunepatchError, match="'Tesla T4' has other values in"):
        apply_edit(tree, "clblast.merge", **{"from": [str(tree / "clblast"), str(source)]})


def test_default_rows_are_copied_only_on_request(tree, source):
    apply_edit(source, "clblast.retune", device="default", vendor="default", values={"COPY_DIMY": 64})
    assert not apply_edit(tree, "clblast.merge", **{"from": source}).paths
    apply_edit(tree, "clblast.merge", device="default", **{"from": source})
    assert read_tree(tree) == read_tree(source)


@pytest.mark.slow
def test_release_1_7_0_merges_into_1_5_3(corpus, tmp_path):
    root, source = shutil.copytree(corpus("clblast-1.5.3"), tmp_path / "old"), corpus("clblast-1.7.0")
    (root / "CMakeLists.txt").write_text("project(CLBlast VERSION 1.5.3)")
    assert "before 1.6.3" in assert_cli_error(root, "clblast", "merge", str(source), "-i")
    (root / "CMakeLists.txt").write_text("project(CLBlast VERSION 1.6.3)")
    apply_edit(root, "clblast.merge", **{"from": source})
    assert read_rows(root) == read_rows(source)
    apply_edit(root, "clblast.merge", device="default", **{"from": source})
    assert read_rows(root, include_defaults=True) == read_rows(source, include_defaults=True)
    assert not apply_edit(root, "clblast.merge", **{"from": source}).paths
    run_cli(root, "lint")


def test_source_headers_inside_the_tree_are_not_changed(tree, source):
    for name in ("A", "B"):
        apply_edit(source, "clblast.add-device", device=name, like="Tesla T4", kernel="copy")
        shutil.copy(source / COPY, tree / f"{name}.hpp")
    assert apply_edit(tree, "clblast.merge", **{"from": [tree / "A.hpp", tree / "B.hpp"]}).paths == [COPY]


def test_rows_of_an_unreachable_vendor_go_to_the_block_that_the_library_searches(tree, source):
    apply_edit(source, "clblast.add-device", device="A", like="Tesla T4", kernel="copy", precision="32")
    expected_rows = read_rows(source)
    replace_text(source / COPY, '"NVIDIA"', '"NVIDIA Corporation"')
    apply_edit(tree, "clblast.merge", **{"from": source})
    assert read_rows(tree) == expected_rows


def test_words_after_the_source_are_target_paths(tree, source):
    apply_edit(source, "clblast.add-device", device="New", like="Tesla T4")
    original_tree = read_tree(tree)
    run_cli(tree, "clblast", "merge", str(source), COPY, "-i")
    assert [path for path, data in read_tree(tree).items() if data != original_tree[path]] == [COPY]
