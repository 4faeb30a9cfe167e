import pytest
from hypothesis import given

from support.logic import generate_logic, get_section, load_with_pyyaml, styles
from support.samples import DEFAULTS, FIXTURES, RANGES, TREES, VEGA
from tunepatch.tensile.model.logic_file import Dialect, parse_logic_file


def parse_fixture(path, old=b"", new=b""):
    data = (FIXTURES / path).read_bytes()
    assert old in data
    return parse_logic_file(data.replace(old, new, 1))


@pytest.mark.slow
@given(generate_logic(), styles)
def test_rows_and_solutions_equal_those_that_pyyaml_loads(content, style):
    data = style(content).encode()
    logic, expected = parse_logic_file(data), load_with_pyyaml(data)
    assert [solution.own_values for solution in logic.solutions] == get_section(expected, "Solutions")
    rows = [[list(size), [index, speed]] for size, index, speed in logic.size_table.iter_rows()]
    assert rows == get_section(expected, "ExactLogic")
    assert logic.size_table.row_count == len(rows)
    assert [int(data[start:end]) for _, start, end in logic.size_table.iter_references()] == [row[1][0] for row in rows]


@pytest.mark.parametrize(
    ("path", "dialect", "library_type"),
    [
        (VEGA, Dialect.CLASSIC, "Euclidean"),
        (RANGES, Dialect.CLASSIC, "Euclidean"),
        (TREES, Dialect.CLASSIC, "DecisionTree"),
        (DEFAULTS, Dialect.TENSILELITE, "Equality"),
    ],
)
def test_dialect_and_library_type(path, dialect, library_type):
    logic = parse_fixture(path)
    assert (logic.dialect, logic.library_type) == (dialect, library_type)


@pytest.mark.parametrize(
    ("old", "new", "is_same_identity"),
    [
        (b"MT256x256x32_WGM8", b"Other", True),
        (b"SolutionIndex: 1", b"SolutionIndex: 7", True),
        (b"  MacroTile0: 256\n", b"  MacroTile0: 256.0\n  StaggerU: 32\n", True),
        (b"  MacroTile0: 256\n", b"  MacroTile0: 128\n", False),
        (b"  StaggerU: 32\n", b"  StaggerU: 16\n", False),
    ],
)
def test_identity_covers_effective_keys_but_not_names_or_types(old, new, is_same_identity):
    identities = [logic.solutions[1].identity for logic in (parse_fixture(DEFAULTS), parse_fixture(DEFAULTS, old, new))]
    assert (identities[0] == identities[1]) == is_same_identity


def test_the_size_key_follows_the_index_order():
    size = (1, 2, 3, 4, 5, 6, 7, 8)
    assert parse_fixture(DEFAULTS).size_table.get_size_key(size) == size[:4]
    range_logic = parse_fixture(DEFAULTS, b"[2, 3, 0, 1]", b"[0, 1, 2, 3, 4, 5, 6, 7]")
    assert range_logic.size_table.get_size_key(size) == size
