"""An edit of a mutated logic file raises TunepatchError, or gives what the same edit of PyYAML's data gives."""

import copy
import re
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import tunepatch
from support.fuzzing import edit_files, mutate_bytes
from support.running import write_files
from support.samples import DEFAULTS, FIXTURES, RANGES, TREES, VEGA

FILE_NAME = "hip_Cijk.yaml"
ORIGINALS = {path: (FIXTURES / path).read_bytes() for path in (VEGA, RANGES, TREES, DEFAULTS)}
DROPPED_TILES = [8, 32, 160, 208]
LIST_FORM_KEYS = [
    *("MinimumRequiredVersion", "ScheduleName", "ArchitectureName", "DeviceNames", "ProblemType"),
    *("Solutions", "IndexOrder", "ExactLogic", "RangeLogic"),
]


def load_documents(data):
    """Return None for invalid YAML. Tensile uses either loader, and they differ on tabs."""
    for loader in (yaml.CSafeLoader, yaml.SafeLoader):
        with suppress(yaml.YAMLError, ValueError):
            return list(yaml.load_all(data, loader))
    return None


def expand_aliases(value):
    if isinstance(value, dict):
        return {key: expand_aliases(item) for key, item in value.items()}
    return list(map(expand_aliases, value)) if isinstance(value, list) else value


def convert_to_dict_form(document):
    if isinstance(document, list):
        document = dict(zip(LIST_FORM_KEYS, document, strict=False)) | {"Trailer": document[len(LIST_FORM_KEYS) :]}
    return expand_aliases(document)


def set_stagger(logic):
    # The list form can have DefaultSolution as item 12.
    defaults = logic.get("DefaultSolution") or next(iter(logic.get("Trailer", [])[3:]), None)
    is_inherited = isinstance(defaults, dict) and "StaggerU" in defaults
    if is_inherited:
        defaults["StaggerU"] = 77
    for solution in logic["Solutions"]:
        if "StaggerU" in solution or not is_inherited:
            solution["StaggerU"] = 77


def set_use_beta(logic):
    for owner in [logic, *logic["Solutions"]]:
        if isinstance(owner.get("ProblemType"), dict):
            owner["ProblemType"]["UseBeta"] = 0


def remove_depth(logic):
    for solution in logic["Solutions"]:
        solution.pop("DepthU", None)


def remap_range_rules(rules, index_map):
    remapped_rules = []
    for bound, target in rules:
        new_target = remap_range_rules(target, index_map) if isinstance(target, list) else index_map.get(target)
        if new_target not in (None, []):
            remapped_rules.append([bound, new_target])
    return remapped_rules


def drop_solutions(logic):
    solutions = logic["Solutions"]
    kept_indices = [index for index, item in enumerate(solutions) if item.get("MacroTile0") not in DROPPED_TILES]
    if len(kept_indices) == len(solutions):
        return
    index_map = {old_index: new_index for new_index, old_index in enumerate(kept_indices)}
    logic["Solutions"] = [solutions[index] for index in kept_indices]
    for index, solution in enumerate(logic["Solutions"]):
        if "SolutionIndex" in solution:
            solution["SolutionIndex"] = index
    if rows := logic.get("ExactLogic"):
        logic["ExactLogic"] = [[size, [index_map[index], *rest]] for size, (index, *rest) in rows if index in index_map]
    if rules := logic.get("RangeLogic"):
        logic["RangeLogic"] = remap_range_rules(rules, index_map)
    for forest in logic.get("Library") or []:
        kept_trees = [tree for tree in forest["trees"] if tree["solution"] in index_map]
        forest["trees"] = [tree | {"solution": index_map[tree["solution"]]} for tree in kept_trees]
        if "fallback" in forest:
            forest["fallback"] = index_map[forest["fallback"]]


def retarget_to_gfx908(logic):
    schedule = re.sub(r"vega20(?![0-9])", "arcturus", str(logic["ScheduleName"]))
    logic.update(ScheduleName=schedule if "arcturus" in schedule else "arcturus", ArchitectureName="gfx908")
    for solution in logic["Solutions"]:
        if (isa := solution.get("ISA", [0, 0, 0])) != [0, 0, 0]:
            solution["ISA"] = "[9, 0, 8]" if isinstance(isa, str) else [9, 0, 8]


# The edit's name and keys, the reference implementation, and the fixtures to which it applies.
CASES = {
    "set": ("tensile.set", {"values": {"StaggerU": 77}}, set_stagger, list(ORIGINALS)),
    "set-nested": ("tensile.set", {"values": {"ProblemType.UseBeta": 0}}, set_use_beta, list(ORIGINALS)),
    "remove-key": ("tensile.remove-key", {"key": "DepthU"}, remove_depth, list(ORIGINALS)),
    "drop": ("tensile.drop-solutions", {"where": {"MacroTile0": DROPPED_TILES}}, drop_solutions, list(ORIGINALS)),
    "retarget": ("tensile.retarget", {"from_": "gfx906", "to": "gfx908", "move": True}, retarget_to_gfx908, [VEGA]),
}


def assert_edit_matches_reference(case_name, data, *, allow_error):
    edit_name, keys, apply_reference_edit, _ = CASES[case_name]
    edited_files = edit_files({FILE_NAME: data}, tunepatch.edit(edit_name, **keys), allow_error=allow_error)
    original_documents = load_documents(data)
    if edited_files is None or not original_documents:
        return
    [edited_data] = edited_files.values()
    edited_documents = load_documents(edited_data)
    assert edited_documents, "PyYAML loads the input but not the result"
    expected = convert_to_dict_form(copy.deepcopy(original_documents[0]))
    try:
        apply_reference_edit(expected)
    except (AttributeError, KeyError, TypeError, ValueError):
        # The mutation has destroyed the structure, so no result is defined.
        assert allow_error
        return
    # Dumped, because 0 == False.
    assert yaml.dump(convert_to_dict_form(edited_documents[0]), Dumper=yaml.CSafeDumper) == yaml.dump(
        expected, Dumper=yaml.CSafeDumper
    )


@pytest.mark.parametrize(("case_name", "path"), [(name, path) for name, case in CASES.items() for path in case[3]])
def test_edit_of_valid_logic_succeeds(case_name, path):
    for data in (ORIGINALS[path], ORIGINALS[path].replace(b"\n", b"\r\n"), b"# A comment.\n" + ORIGINALS[path][:-1]):
        assert_edit_matches_reference(case_name, data, allow_error=False)


@pytest.mark.slow
@pytest.mark.parametrize("case_name", CASES)
@given(data=st.data())
def test_edit_of_mutated_logic_fails_or_matches_reference(case_name, data):
    original = ORIGINALS[data.draw(st.sampled_from(CASES[case_name][3]))]
    content = data.draw(st.just(original) if data.draw(st.integers(0, 19)) == 0 else mutate_bytes(original))
    assert_edit_matches_reference(case_name, content, allow_error=content != original)


def has_replacement_kernel(value):
    if isinstance(value, dict):
        return value.get("ReplacementKernel") is True or has_replacement_kernel(list(value.values()))
    return isinstance(value, list) and any(map(has_replacement_kernel, value))


def has_lint_error(root):
    return any(finding.severity == "error" for finding in tunepatch.lint(root, jobs=1).findings)


@pytest.mark.parametrize("path", ORIGINALS)
def test_valid_logic_passes_lint_and_check_agrees_with_pyyaml(path, tmp_path):
    write_files(tmp_path, {FILE_NAME: ORIGINALS[path]})
    assert not has_lint_error(tmp_path)
    assert bool(tunepatch.check(tmp_path, jobs=1).findings) == has_replacement_kernel(load_documents(ORIGINALS[path]))


@pytest.mark.slow
@given(st.sampled_from(list(ORIGINALS.values())).flatmap(mutate_bytes))
def test_lint_and_check_never_pass_invalid_logic(tmp_path_factory, data):
    root = write_files(tmp_path_factory.mktemp("fuzz"), {FILE_NAME: data})
    documents = load_documents(data)
    with suppress(tunepatch.TunepatchError):
        assert has_lint_error(root) or documents, "lint passed a file that Tensile cannot load"
    with suppress(tunepatch.TunepatchError):
        assert tunepatch.check(root, jobs=1).findings or not has_replacement_kernel(documents)
