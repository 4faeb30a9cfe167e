"""Names of architectures, the files that a build skips, and the edits that delete whole architectures."""

import pytest

from support.linting import make_solution, write_logic
from support.logic_text import make_dict_logic, make_list_logic
from support.running import assert_cli_error, read_tree, run_cli, write_files
from tunepatch.core.source_tree import MemoryTree
from tunepatch.tensile.architectures import get_skip_reason, parse_architecture_list
from tunepatch.tensile.codename_table import read_codename_table
from tunepatch.tensile.model.logic_file import parse_logic_file

FILES = {
    "hip.yaml": make_list_logic("hip", "fallback"),
    "vega20.yaml": make_list_logic(),
    "plain.yaml": make_list_logic("aquavanjaram", "gfx942"),
    "80cu.yaml": make_list_logic("aquavanjaram", "{Architecture: gfx942, CUCount: 80}"),
    "quoted.yaml": make_list_logic("aquavanjaram", "'{Architecture: gfx942, CUCount: 80}'"),
    "gfx1250.yaml": make_dict_logic("gfx1250", "gfx1250"),
    "strict.yaml": make_dict_logic("gfx1250-strict", "gfx1250-strict"),
}


def test_architecture_list_accepts_cmake_syntax():
    texts = ["gfx906:xnack-;gfx90a:sramecc+:xnack-;", " NAVI21, gfx906-xnack+ gfx1250-strict"]
    assert parse_architecture_list(texts) == ["gfx906", "gfx90a", "gfx1030", "gfx1250-strict"]


def test_codename_table_is_parsed_and_not_run():
    source = b"raise SystemExit\narchitectureMap = {\n 'all': '_', 'gfx1151': 'halo', # new\n 'gfx1150': '../x'}\n"
    lite_source = b"architectureMap = {'gfx1151': 'gfx1151'}"
    tree = MemoryTree({"Tensile/Common.py": source, "tensilelite/Tensile/Common.py": lite_source})
    assert read_codename_table(tree) == {"gfx1151": "halo"}


@pytest.mark.parametrize(
    ("path", "architecture", "library_type", "codename_table", "is_skipped"),
    [
        ("gfx900_A.yaml", "gfx900", None, {}, True),
        ("vega10_A.yml", "gfx900", None, {}, False),
        ("hip_A.yaml", "gfx900", None, {}, False),
        ("aquavanjaram_A.yaml", "gfx942", None, {}, True),
        ("strixhalo_A.yaml", "gfx1151", None, {}, False),
        ("strixhalo_A.yaml", "gfx1151", None, {"gfx1151": "gfx1151"}, True),
        ("A.yaml", "gfx942", "Equality", {}, False),
        ("aquavanjaram_A.yml", "gfx942", "Equality", {}, True),
    ],
)
def test_skipped_names_depend_on_the_dialect(path, architecture, library_type, codename_table, is_skipped):
    logic = parse_logic_file(make_list_logic("schedule", architecture, library_type=library_type).encode())
    assert (get_skip_reason(path, logic, codename_table) is not None) is is_skipped


@pytest.mark.parametrize(
    ("arguments", "deleted_stems"),
    [
        (["drop-architecture", "gfx942"], {"plain", "80cu", "quoted"}),
        (["drop-architecture", "gfx942", "--where", "CUCount=80"], {"80cu", "quoted"}),
        (["drop-architecture", "gfx942", "--exclude-where", "CUCount=80"], {"plain"}),
        (["drop-architecture", "gfx906:xnack-;gfx1250-strict"], {"vega20", "strict"}),
        (["keep-architectures", "gfx942:xnack+;gfx1250;gfx1010"], {"vega20", "strict"}),
        (["keep-architectures", "gfx942;gfx1250;gfx11-generic;gfx10-3-generic;gfx908"], {"vega20", "strict"}),
        (["keep-architectures", "gfx942;gfx1250;gfx960", "--optional"], {"vega20", "strict"}),
        (["keep-architectures", "fallback"], {"vega20", "plain", "80cu", "quoted", "gfx1250", "strict"}),
    ],
)
def test_files_are_deleted_by_their_header(tmp_path, arguments, deleted_stems):
    run_cli(write_files(tmp_path, FILES), "tensile", *arguments, "-i")
    assert {path.removesuffix(".yaml") for path in FILES.keys() - read_tree(tmp_path).keys()} == deleted_stems
    run_cli(tmp_path, "tensile", *arguments, "--check")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["keep-architectures", "gfx1010"], "no logic file is for gfx1010"),
        (["keep-architectures", "gfx906:xnack-:gfx942"], "separate architectures with semicolons"),
        (["keep-architectures", "gfx942;gfx960"], "the logic of gfx906 would be deleted"),
        (["keep-architectures", "gfx942;gfx1250-strct"], "gfx1250-strct is not a known GPU"),
        (["drop-architecture", "gfx1250v0"], "it is a ScheduleName of gfx1250"),
        (["drop-architecture", "hip"], "portable logic is for fallback"),
        (["retarget", "gfx1250", "gfx12-generic"], "gfx12-generic is not one GPU"),
        (["retarget", "gfx1250", "gfx1250;gfx1251"], "gfx1250 is both the source and a target"),
        (["keep-architectures", ";"], "does not name one architecture"),
        (["drop-architecture", "gfx942", "--where", "StaggerU=32"], "use tensile.drop-solutions"),
        (["drop-architecture", "gfx942", "--where", "CUCount=81"], "matches CUCount=81"),
        (["drop-architecture", "gfx942", "--exclude-where", "CUCount=81"], "excludes nothing"),
    ],
)
def test_doubtful_deletion_is_refused(tmp_path, arguments, message):
    assert message in assert_cli_error(write_files(tmp_path, FILES), "tensile", *arguments, "-i")


def test_file_with_an_unknown_architecture_is_kept_and_reported(tmp_path):
    write_files(tmp_path, {"a.yaml": make_list_logic(), "b.yaml": make_list_logic(architecture="gxf906")})
    assert "b.yaml is kept" in run_cli(tmp_path, "tensile", "keep-architectures", "gfx906", "--check").err


def test_misspelled_suffix_does_not_delete_the_logic(tmp_path):
    for name in ("gfx1250", "gfx1250-strict"):
        write_logic(tmp_path, [make_solution(0)], path=f"{name}.yaml", hardware=name)
    message = assert_cli_error(tmp_path, "tensile", "keep-architectures", "gfx1250;gfx1250-stirct", "-i")
    assert "gfx1250-strict would be deleted" in message
