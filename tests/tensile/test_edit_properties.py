"""PyYAML loads from an edited file the same data that the edit gives when applied to the loaded original."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from support.logic import NAME, VALUES, generate_logic, get_section, load_with_pyyaml, styles, to_typed_json
from support.running import read_tree, write_files
from support.samples import apply_edit, edit_text

KEYS = st.sampled_from(["Alpha", "StaggerU", "Zeta", "Tile", "Group", "Group.Inner", "Group.Other", "Aaa", "Zzz"])
INDEX_LISTS = st.lists(st.integers(0, 3), min_size=1, max_size=4, unique=True)


def select_solutions(data, indices):
    solutions = [item for index, item in enumerate(get_section(data, "Solutions")) if index in indices]
    assume(solutions)
    return solutions, {"Name": [item["Name"] for item in solutions]}


def get_parent_mapping(solution, key):
    parent, _, name = key.rpartition(".")
    return (solution.setdefault(parent, {}) if parent else solution), name


def list_parent_mappings(solutions, key):
    parent, _, name = key.rpartition(".")
    mappings = [item for solution in solutions if name in (item := solution.get(parent, {}) if parent else solution)]
    assume(mappings)
    return mappings, name


@given(
    generate_logic(), styles, INDEX_LISTS, st.dictionaries(KEYS.filter("Group".__ne__), VALUES, min_size=1, max_size=3)
)
def test_set_changes_only_the_selected_values(data, style, indices, values):
    expected = load_with_pyyaml(text := style(data))
    solutions, where = select_solutions(expected, indices)
    for solution in solutions:
        for key, value in values.items():
            mapping, name = get_parent_mapping(solution, key)
            mapping[name] = value
    result = edit_text(NAME, text, "tensile.set", values=values, where=where, new_key=True)
    assert to_typed_json(load_with_pyyaml(result)) == to_typed_json(expected)
    assert edit_text(NAME, result, "tensile.set", values=values, where=where) == result
    assert result.count("\n") == result.count("\r\n") or "\r" not in text


@given(generate_logic(), styles, INDEX_LISTS, KEYS)
def test_remove_key_removes_it_only_from_the_selected_solutions(data, style, indices, key):
    expected = load_with_pyyaml(text := style(data))
    solutions, where = select_solutions(expected, indices)
    mappings, name = list_parent_mappings(solutions, key)
    for mapping in mappings:
        del mapping[name]
    assert to_typed_json(
        load_with_pyyaml(edit_text(NAME, text, "tensile.remove-key", key=key, where=where))
    ) == to_typed_json(expected)


@given(generate_logic(), styles, INDEX_LISTS, KEYS)
def test_rename_key_keeps_the_value(data, style, indices, key):
    expected = load_with_pyyaml(text := style(data))
    solutions, where = select_solutions(expected, indices)
    mappings, name = list_parent_mappings(solutions, key)
    for mapping in mappings:
        mapping["no"] = mapping.pop(name)
    assert to_typed_json(
        load_with_pyyaml(edit_text(NAME, text, "tensile.rename-key", key=key, to="no", where=where))
    ) == to_typed_json(expected)


@given(generate_logic(), styles, VALUES)
def test_problem_type_changes_in_the_file_and_in_each_copy(data, style, value):
    expected = load_with_pyyaml(text := style(data))
    for mapping in [
        get_section(expected, "ProblemType"),
        *(item["ProblemType"] for item in get_section(expected, "Solutions")),
    ]:
        mapping["UseBeta"] = value
    assert to_typed_json(
        load_with_pyyaml(edit_text(NAME, text, "tensile.set", values={"ProblemType.UseBeta": value}))
    ) == to_typed_json(expected)


@given(generate_logic(), styles, INDEX_LISTS, st.booleans())
def test_drop_keeps_every_other_size_on_its_solution(data, style, indices, redirect):
    expected = load_with_pyyaml(text := style(data))
    removed_solutions, where = select_solutions(expected, indices)
    solutions, table = get_section(expected, "Solutions"), get_section(expected, "ExactLogic")
    kept_solutions = [item for item in solutions if item not in removed_solutions]
    replacement = kept_solutions[-1] if redirect and kept_solutions else None
    row_solutions = [solutions[row[1][0]] if solutions[row[1][0]] in kept_solutions else replacement for row in table]
    table[:] = [
        [size, [kept_solutions.index(mapping), speed]]
        for (size, (_, speed)), mapping in zip(table, row_solutions, strict=True)
        if mapping
    ]
    solutions[:] = [item | {"SolutionIndex": index} for index, item in enumerate(kept_solutions)]
    result = edit_text(
        NAME,
        text,
        "tensile.drop-solutions",
        where=where,
        redirect_to={"Name": replacement["Name"]} if replacement else {},
    )
    assert to_typed_json(load_with_pyyaml(result)) == to_typed_json(expected)


@given(generate_logic(), styles)
def test_retarget_changes_only_names_and_isa(tmp_path_factory, data, style):
    root = write_files(tmp_path_factory.mktemp("logic"), {NAME: (text := style(data))})
    apply_edit(root, "tensile.retarget", from_="gfx906", to="gfx90a", move=True)
    expected = (
        to_typed_json(load_with_pyyaml(text))
        .replace("vega20", "aldebaran")
        .replace("gfx906", "gfx90a")
        .replace("[9, 0, 6]", "[9, 0, 10]")
    )
    assert {name: to_typed_json(load_with_pyyaml(content)) for name, content in read_tree(root).items()} == {
        "aldebaran_Cijk.yaml": expected
    }


PREFIX = "- {MinimumRequiredVersion: 4.33.0}\n- vega20\n- gfx906\n- []\n- {UseBeta: true}\n"
SUFFIX = "- [2, 3, 0, 1]\n- []\n- null\n"


@pytest.mark.parametrize(
    ("solutions", "name", "parameters", "expected"),
    [
        (
            "- - &s {N: 0, A: 1}\n  - {<<: *s, N: 1}\n",
            "set",
            {"values": {"A": 2}, "where": {"N": 0}},
            [{"N": 0, "A": 2}, {"N": 1, "A": 1}],
        ),
        (
            "- - &s {N: 0, A: 1}\n  - <<: *s\n    N: 1\n",
            "remove-key",
            {"key": "A", "where": {"N": 1}},
            [{"N": 0, "A": 1}, {"N": 1}],
        ),
        ("- - &s {N: 0}\n  - *s\n", "set", {"values": {"N": 2}}, [{"N": 2}, {"N": 2}]),
        ("- - N: 0\n    A: 1\n    A: 2\n", "remove-key", {"key": "A"}, [{"N": 0}]),
        ("- - N: 0\n    A: 1\n    A: 2\n", "set", {"values": {"A": 1}}, [{"N": 0, "A": 1}]),
        ("- - A:\n    N: 0\n", "set", {"values": {"A": 1}}, [{"N": 0, "A": 1}]),
        ("- - A: |\n      text\n    N: 0\n", "set", {"values": {"A": 1}}, [{"N": 0, "A": 1}]),
        ("- - {A: 1, # why\n     N: 0}\n", "remove-key", {"key": "N"}, [{"A": 1}]),
        ("-\n  -\n    A: 1\n    N: 0\n", "remove-key", {"key": "A"}, [{"N": 0}]),
    ],
)
def test_edit_handles_handwritten_yaml(solutions, name, parameters, expected):
    assert to_typed_json(
        load_with_pyyaml(edit_text(NAME, PREFIX + solutions + SUFFIX, f"tensile.{name}", **parameters))[5]
    ) == to_typed_json(expected)


def test_comments_around_a_dropped_solution_stay():
    text = PREFIX + "- - N: 0\n  # The fast one.\n  - N: 1  # measured\n" + SUFFIX
    assert (
        edit_text(NAME, text, "tensile.drop-solutions", where={"N": 0})
        == PREFIX + "  # The fast one.\n- - N: 1  # measured\n" + SUFFIX
    )
