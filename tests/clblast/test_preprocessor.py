import re

import pytest

from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import COPY, apply_edit
from tunepatch import TunepatchError
from tunepatch.clblast import cpp

T4_ROW = re.compile(r'.*"Tesla T4 .*\n')


def mask_code(text):
    return cpp.mask_disabled_code(cpp.mask_comments(text.encode()), re.compile(rb"row")).decode()


def wrap_t4_row(tree, template):
    row = T4_ROW.search((tree / COPY).read_text())[0]
    replace_text(tree / COPY, row, replacement := template.format(row=row))
    return replacement


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "row1\n#if 0\nrow2\n#endif\nrow3",
        "#if 0 // off\nrow1\n#else\nrow2\n#endif",
        "#if 1\nrow1\n#elif MACRO\nrow2\n#else\nrow3\n#endif",
        "#if 0\n#ifdef MACRO\nrow1\n#else\nrow2\n#endif\nrow3\n#elif !(false)\nrow4\n#endif",
        " # if true\n#if (0)\nrow1\n#endif\nrow2\n#else\n#if 1\nrow3\n#endif\n#endif",
        "#ifndef GUARD_H\n#define GUARD_H\nrow1\n#endif",
        "/*\n#if 0\n*/\nrow1\n#ifdef _MSC_VER\n#pragma once\n#endif",
    ],
)
def test_active_code_agrees_with_the_compiler(tmp_path, text, newline):
    text = text.replace("\n", newline)
    write_files(tmp_path, {"a.cpp": text.encode()})
    expected = re.findall(r"row\d", run_tool(tmp_path, "g++", "-E", "-P", "a.cpp").out)
    assert re.findall(r"row\d", mask_code(text)) == expected
    assert len(mask_code(text)) == len(text)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\n#ifdef MACRO\nrow\n#endif", 2, "cannot evaluate"),
        ("#if 0\n#elif MACRO\n#else\nrow\n#endif", 2, "cannot evaluate"),
        ("#ifndef A\n#define AB\nrow\n#endif", 1, "cannot evaluate"),
        ("\n#if 0\nrow", 2, "never closed"),
        ("row\n#endif", 2, "no matching #if"),
    ],
)
def test_undecidable_or_unbalanced_condition_is_an_error(text, line, cause):
    with pytest.raises(TunepatchError, match=cause) as error:
        mask_code(text)
    assert error.value.line == line


def test_disabled_row_is_ignored_and_preserved(tree):
    disabled = wrap_t4_row(tree, "#if 0\n{row}#endif\n")
    assert "Tesla T4" not in run_cli(tree, "clblast", "list", COPY).out
    apply_edit(tree, "clblast.widen", width=18)
    apply_edit(tree, "clblast.remove-device", device="Quadro T2000", kernel="copy")
    assert disabled in (tree / COPY).read_text()
    run_cli(tree, "lint", "--strict")


def test_row_under_macro_condition_is_rejected(tree):
    wrap_t4_row(tree, "#ifdef TURING\n{row}#endif\n")
    assert "copy_32.hpp:39: cannot evaluate" in assert_cli_error(tree, "clblast", "widen", "18", "-i")


def test_narrowing_preserves_directives_between_removed_values(tree):
    apply_edit(tree, "clblast.widen", width=18)
    row = T4_ROW.search((tree / COPY).read_text())[0]
    replace_text(tree / COPY, row, row.replace(", 0 } }", ",\n#if 1\n0\n#endif\n} }"))
    apply_edit(tree, "clblast.widen", width=16)
    assert b"#if 1" in read_tree(tree)[COPY]
    run_cli(tree, "lint", "--strict")
