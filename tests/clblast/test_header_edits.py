import json

import pytest

from support.running import assert_cli_error, read_tree, replace_text, run_cli, run_tool, write_files
from support.samples import COPY, apply_edit, edit_text
from tunepatch.clblast import constraints

T4 = (
    '          { Name{"Tesla T4                                          "}, Params{ 8, 32, 2, 1'
    + ", 0" * 12
    + " } },\n"
)


@pytest.mark.slow
def test_constraint_parameter_names_match_real_headers(corpus):
    matches = json.loads(run_cli(corpus("clblast-1.7.0"), "clblast", "lookup", "Tesla T4", "--format", "json").out)
    assert {match["kernel"]: list(match["parameters"]) for match in matches} == {
        kernel: constraints.get_default_parameter_names(kernel) for kernel in constraints.CONSTRAINTS
    }


@pytest.mark.parametrize("comment", ["//{row}", "/* {row} */\n"])
def test_a_commented_out_row_is_kept_and_ignored(tree, comment):
    replace_text(tree / COPY, T4, commented_row := comment.format(row=T4))
    apply_edit(tree, "clblast.widen", width=18)
    apply_edit(tree, "clblast.remove-device", device="Quadro T2000", kernel="copy")
    assert commented_row in (tree / COPY).read_text()
    assert (
        "(vendor default)"
        in run_cli(tree, "clblast", "lookup", "Tesla T4", COPY, "--vendor", "NVIDIA", "--architecture", "SM7.5").out
    )


def test_comments_between_values_are_preserved(tree):
    text = (tree / COPY).read_text().replace("{ 8, 32, 2, 1,", "{ /* x */ 8, 32 /* 64 */, 2, 1,", 1)
    result = edit_text(COPY, text, "clblast.retune", device="Tesla T4", values={"COPY_DIMY": 128})
    assert result == text.replace("32 /* 64", "128 /* 64")


def test_widening_and_narrowing_are_inverse(tree):
    before = read_tree(tree)
    apply_edit(tree, "clblast.widen", width=20)
    apply_edit(tree, "clblast.widen", width=16)
    assert read_tree(tree) == before


@pytest.mark.parametrize(
    "convert_text", [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, str.rstrip]
)
def test_crlf_bom_and_missing_final_newline_are_preserved(tree, convert_text):
    text = (tree / COPY).read_text()
    for name, keys in (("add-device", {"like": "Tesla T4", "vendor": "ARM"}), ("remove-device", {})):
        keys |= {"device": "AMD Radeon R9 Nano"}
        assert edit_text(COPY, convert_text(text), f"clblast.{name}", **keys) == convert_text(
            edit_text(COPY, text, f"clblast.{name}", **keys)
        )


@pytest.mark.parametrize("row", ['{ "GTX 480", { 8, 8 } }', '{ "GTX 480", { {"WGS1",8}, {"WGS2",8} } }'])
def test_layouts_before_1_1_0_are_rejected(tmp_path, row):
    write_files(
        tmp_path,
        {"xdot.hpp": f'const Database::DatabaseEntry XdotSingle = {{\n  "Xdot", Precision::kSingle, {{ {row} }} }};'},
    )
    assert "xdot.hpp:1: has the layout of CLBlast before 1.1.0" in assert_cli_error(tmp_path, "clblast", "widen", "16")


def test_utf16_header_is_rejected(tree):
    (tree / COPY).write_text((tree / COPY).read_text(), "utf-16")
    assert "not UTF-8" in assert_cli_error(tree, "clblast", "widen", "18")


PROGRAM = """#include <cstdio>
#include "clblast/src/database/database_structure.hpp"
%s
int main() {
  for (auto &vendor : clblast::database::CopySingle.vendors)
    for (auto &block : vendor.blocks)
      for (auto &row : block.rows)
        std::printf("%%s|%%s|%%s|%%zu\\n", vendor.name.c_str(), block.architecture.c_str(),
                    row.name.data(), row.values[2]);
}"""


@pytest.mark.slow
def test_edited_headers_compile_and_match_lookup(tree):
    name, vendor = 'Odd "}; \\ ??/ \t é %s', 'A "B" \\'
    apply_edit(tree, "clblast.widen", width=18)
    apply_edit(tree, "clblast.add-parameter", kernel=["copy", "xdot"], values={"AAA": 5})
    apply_edit(tree, "clblast.import", files=tree / "tuner-results/clblast_xgemm_1_32.json")
    apply_edit(
        tree, "clblast.add-device", device=name, vendor=vendor, type="CPU", architecture='x"y', values={"COPY_DIMY": 77}
    )
    apply_edit(tree, "clblast.remove-device", device="AMD Radeon R9 Nano")
    headers = [*tree.glob("clblast/src/database/kernels/*/*.hpp"), tree / "clblast/src/database/apple_cpu_fallback.hpp"]
    write_files(tree, {"main.cpp": PROGRAM % "\n".join(f'#include "{path}"' for path in headers)})
    run_tool(tree, "g++", "-std=c++11", "-Wall", "-Werror", "main.cpp", "-o", "table")
    [match] = json.loads(run_cli(tree, "clblast", "lookup", name, COPY, "--format", "json").out)
    assert match["parameters"]["COPY_DIMY"] == 77
    assert f'{vendor}|x"y|{name.encode().ljust(50).decode()}|77\n' in run_tool(tree, tree / "table").out


def test_a_device_of_another_vendor_does_not_inherit_the_architecture(tree):
    run_cli(tree, "clblast", "add-device", "Arc", "--like", "Tesla T4", "--vendor", "Intel", "--kernel", "copy", "-i")
    assert run_cli(tree, "clblast", "lookup", "Arc", "--vendor", "Intel", "--kernel", "copy").out.count("(device)") == 2


def test_selected_gemmk_rule_requires_a_version(tree):
    (tree / "clblast/CMakeLists.txt").unlink()
    assert "--clblast-version" in assert_cli_error(tree, "lint", "--select", "gemmk-fault")
