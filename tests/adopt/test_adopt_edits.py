"""The patch of a recipe is adopted as the same recipe."""

import pytest
import yaml

import tunepatch
from support.running import write_files
from support.samples import DISABLE, FIXTURES, TREES
from support.tuning import format_logic, make_solution
from tunepatch.adopt.adoption import adopt_patch
from tunepatch.core.source_tree import DirectoryTree
from tunepatch.editing.recipe import parse_recipe

ROWS = [(64, 1, 1.0), (128, 1, 2.0), (256, 2, 3.0), (512, 3, 4.0), (1024, 4, 5.0), (2048, 4, 6.0)]


def assert_recipe_is_recovered(root, edits):
    recipe = parse_recipe(yaml.dump({"edits": edits}).encode(), "recipe.yaml")
    adoption = adopt_patch(tunepatch.plan(recipe, root, jobs=1).diff(), DirectoryTree(root))
    assert yaml.safe_load(adoption.recipe) == {"edits": edits}
    assert (adoption.unmatched_hunks, adoption.equivalent_paths) == ([], [])


@pytest.mark.parametrize(
    "edits",
    [
        [DISABLE],
        [{DISABLE: {"exclude": "rocblas/Logic/archive"}}],
        [{DISABLE: {"where": {"SolutionNameMin": "Cijk_Ailk_Bjlk_DB_MT96x96x8_SU32"}}}],
        [{"tensile.set": {"values": {"ProblemType.UseBeta": False}}}],
        [{"tensile.set": {"values": {"StaggerU": 4}, "where": {"ArchitectureName": "gfx1030"}}}],
        [{"tensile.rename-key": {"key": "DepthU", "to": "Depth"}}],
        [{"tensile.remove-key": {"key": "GlobalSplitU"}}],
        [{"tensile.retarget": {"from": "gfx1030", "to": "gfx1031"}}],
        [{"tensile.retarget": {"from": "gfx1030", "to": "gfx1031", "move": True}}],
        [{"tensile.retarget": {"from": "gfx1030", "to": "gfx1031", "codename": "custom", "devices": "Device 75a0"}}],
        [{"tensile.drop-architecture": {"architecture": "gfx906"}}],
        [{"tensile.keep-architectures": {"architectures": "gfx906"}}],
        [{"clblast.widen": {"width": 18}}, {"clblast.retune": {"device": "Tesla T4", "like": "Quadro T2000"}}],
        [{"clblast.retune": {"device": "AMD Radeon Graphics", "architecture": "gfx90c", "values": {"COPY_VW": 4}}}],
        [{"clblast.add-device": {"device": "T5", "like": "Tesla T4", "kernel": "copy"}}],
        [{"clblast.remove-device": {"device": "Tesla T4"}}],
        [{"clblast.add-parameter": {"kernel": "xdot", "values": {"A": 7}}}],
        [{"source.replace": {"old": '"1,256"', "new": '"1,1024"'}}],
        [
            {
                "source.insert-argument": {
                    "function": "PadCopyTransposeMatrix",
                    "text": "false, false",
                    "index": 13,
                    "arity": 14,
                }
            }
        ],
    ],
    ids=str,
)
def test_edit_of_fixtures_is_recovered(edits):
    assert_recipe_is_recovered(FIXTURES, edits)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["list", "dict"])
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("drop-solutions", {"where": {"SolutionNameMin": "kernel1"}}),
        ("drop-solutions", {"where": {"SolutionNameMin": "kernel1", "ArchitectureName": "gfx942"}}),
        ("drop-solutions", {"where": {"SolutionNameMin": "kernel1"}, "redirect-to": {"SolutionNameMin": "kernel3"}}),
        ("drop-solutions", {"unreferenced": True}),
        ("drop-sizes", {"sizes": ["64,8,1,8", "256,8,1,8"], "reindex": "compact"}),
        ("drop-sizes", {"sizes": "256,8,1,8", "keep-solutions": True}),
        ("drop-sizes", {"sizes": ">=128,8,1,8", "keep-solutions": True}),
        ("drop-sizes", {"sizes": "64,8,1,8", "where": {"ArchitectureName": "gfx950"}}),
        ("assign-sizes", {"sizes": ["64,8,1,8", "96,8,1,8"], "to": {"SolutionNameMin": "kernel3"}}),
        ("set", {"values": {"DepthU": 2}, "where": {"DepthU": 1}}),
        ("set", {"values": {"StaggerU": 0, "WorkGroup": [8, 8, 1]}, "where": {"SolutionNameMin": "kernel2"}}),
        ("set", {"values": {"CUCount": 80}, "where": {"ArchitectureName": "gfx942"}}),
        ("set", {"values": {"Extra": 1}, "new-key": True}),
    ],
    ids=str,
)
def test_edit_of_tuning_is_recovered(tmp_path, form, name, keys):
    solutions = {number: make_solution(number) for number in range(1, 6)}
    files = {
        f"{architecture}/logic.yaml": format_logic(ROWS, solutions, form=form, ArchitectureName=architecture)
        for architecture in ("gfx942", "gfx950")
    }
    write_files(tmp_path, files)
    assert_recipe_is_recovered(tmp_path, [{f"tensile.{name}": keys}])


def test_minimal_reindexing_is_recovered(tmp_path):
    write_files(tmp_path, {"logic.yaml": format_logic([(size, size % 9, 1.0) for size in range(90)])})
    keys = {"where": {"SolutionNameMin": "kernel0"}, "reindex": "minimal"}
    assert_recipe_is_recovered(tmp_path, [{"tensile.drop-solutions": keys}])


def test_solutions_with_one_name_are_selected_by_a_parameter(tmp_path):
    solutions = {number: make_solution(number, SolutionNameMin="kernel") for number in range(1, 5)}
    write_files(tmp_path, {"logic.yaml": format_logic(ROWS, solutions)})
    assert_recipe_is_recovered(tmp_path, [{"tensile.drop-solutions": {"where": {"DepthU": 2}}}])


def test_removed_duplicate_key_is_a_lint_fix(tmp_path):
    text = format_logic(ROWS).replace("    StaggerU: 32\n", "    StaggerU: 0\n    StaggerU: 32\n", 1)
    write_files(tmp_path, {"logic.yaml": text})
    assert_recipe_is_recovered(tmp_path, [{"lint.fix": {"select": "duplicate-key"}}])


def test_type_corrections_of_many_keys_are_a_lint_fix(tmp_path):
    keys = {"ExpandPointerSwap": 0, "MIArchVgpr": 1, "SourceSwap": 1, "StorePriorityOpt": 0}
    write_files(
        tmp_path, {"logic.yaml": format_logic(ROWS, {number: make_solution(number, **keys) for number in range(5)})}
    )
    assert_recipe_is_recovered(tmp_path, [{"lint.fix": {"select": "wrong-type"}}])


def test_redirection_in_a_decision_tree_is_recovered():
    keys = {"where": {"SolutionIndex": 1}, "redirect-to": {"SolutionIndex": 0}, "paths": TREES}
    patch = tunepatch.plan(tunepatch.edit("tensile.drop-solutions", **keys), FIXTURES, jobs=1).diff()
    adoption = adopt_patch(patch, DirectoryTree(FIXTURES))
    [edit] = yaml.safe_load(adoption.recipe)["edits"]
    assert list(edit["tensile.drop-solutions"]["redirect-to"]) == ["SolutionNameMin"]
    assert (adoption.unmatched_hunks, adoption.equivalent_paths) == ([], [])
