import shutil

import pytest

from support.running import assert_cli_error, read_tree, run_cli
from support.samples import apply_edit


@pytest.mark.parametrize("selection", [["--exclude", "**/xdot"], ["**/copy", "**/database_structure.hpp"]])
def test_narrowing_fails_if_an_unselected_row_is_wider(tree, selection):
    apply_edit(tree, "clblast.widen", width=18)
    before = read_tree(tree)
    assert "has 18 values and would not fit" in assert_cli_error(tree, "clblast", "widen", "16", *selection, "-i")
    assert read_tree(tree) == before


def test_narrowing_may_exclude_a_header_that_already_fits(tree):
    before = read_tree(tree)
    apply_edit(tree, "clblast.widen", width=18, exclude="**/xdot")
    apply_edit(tree, "clblast.widen", width=16, exclude="**/xdot")
    assert read_tree(tree) == before


def test_widening_checks_the_declaration_of_every_tree(tree):
    shutil.copytree(tree / "clblast", tree / "second")
    message = assert_cli_error(tree, "clblast", "widen", "18", "clblast", "second/src/database/kernels")
    assert "would not fit a Params of 16" in message
    run_cli(tree, "clblast", "widen", "18", "clblast", "second")
