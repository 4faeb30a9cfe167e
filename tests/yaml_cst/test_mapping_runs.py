"""The shortcuts for a run of long mappings, compared with PyYAML."""

import os
import random
import re

import pytest
import yaml

from tunepatch import TunepatchError
from tunepatch.yaml_cst.lazy_nodes import DeferredMapping
from tunepatch.yaml_cst.nodes import get_items
from tunepatch.yaml_cst.parser import MergeConflictError, parse_document, parse_for_counting

FILLER = "".join(f"\n    Parameter{index:02}: {index}" for index in range(14))
SIMPLE_ENTRIES = ["A: 1", "A: ''", 'A: "b"', "A: {b: [1],\n      c: 2}", "A:\n    - 1", "A: 1\n"]
ENTRIES = [
    *SIMPLE_ENTRIES,
    *("A: 'a\n  - b: c'", 'A: "a\\"\n  - b: c"', "A: [a\n  - b]", "A: [']', a\n  - b, '[']", "A: |\n      - b: '"),
    *("A'b: 'c\n  - d: e'", "A: [a, #]\n  b\n  - c]", "A: 1\n  -\n    B: 1", "A: 1\n  - 2", "A: &NAME [1]", "A: a]"),
    *("A: 1\nSECTION\n  - B: 1", "A: 1\n  -   B: 1", "A: {? a\n  - b: c}"),
]


def build_file(entries, is_list_form=True):
    items = [f"  - Index: {index}{FILLER}\n    {entry}\n" for index, entry in enumerate(entries)]
    parts = f"SECTION\n{''.join(items)}SECTION\n  - 1\n".split("SECTION")[1:]
    text = "".join(f"-{part}" if is_list_form else f"Key{index}:{part}" for index, part in enumerate(parts))
    text = "".join(f"{part}&anchor{index}" for index, part in enumerate(text.split("&NAME"))).rpartition("&")[0]
    return text.replace("\n-\n  -", "\n- -").replace("-\n  -", "- -", is_list_form).encode()


def count_items(root):
    sections = [entry.value for entry in root.entries] if hasattr(root, "entries") else root.items
    return [len(get_items(section)) for section in sections]


@pytest.mark.slow
@pytest.mark.parametrize("is_list_form", [True, False])
def test_counts_and_values_equal_those_of_pyyaml(is_list_form):
    for seed in range(150):
        generator = random.Random(seed)
        entries = generator.choices(SIMPLE_ENTRIES, k=5)
        entries.insert(generator.randrange(6), ENTRIES[seed % len(ENTRIES)])
        data = build_file(entries, is_list_form)
        if seed % 4 == 0:
            data = data.replace(b"\n", b"\r\n")
        expected = yaml.load(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        assert parse_document(data).roots[0].to_python() == expected, data
        sections = expected if is_list_form else expected.values()
        assert count_items(parse_for_counting(data).roots[0]) == list(map(len, sections)), data


@pytest.mark.parametrize("entry", SIMPLE_ENTRIES)
def test_inner_items_are_not_validated(entry):
    items = parse_for_counting(build_file([entry] * 4)).roots[0].items[0].items
    assert [isinstance(item, DeferredMapping) for item in items] == [False, True, True, False]


def test_alias_of_an_anchor_in_an_unvalidated_item_is_resolved():
    document = parse_for_counting(build_file(["A: 1", "A: &NAME [7]", "A: 1", "A: *anchor0"]))
    assert document.roots[0].items[0].items[3].to_python()["A"] == [7]


@pytest.mark.parametrize("parse", [parse_document, parse_for_counting])
def test_conflict_marker_in_an_inner_item_is_an_error(parse):
    with pytest.raises(MergeConflictError):
        parse(build_file(["A: 1", "A: 1\n<<<<<<< HEAD\n=======\n>>>>>>> other", "A: 1", "A: 1"]))


@pytest.mark.parametrize("entry", ["A: b: c", "A: *missing", "A: [1", "A: 1\n   B: 2"])
def test_parse_document_rejects_an_invalid_inner_item(entry):
    with pytest.raises(TunepatchError, match="not valid YAML"):
        parse_document(build_file(["A: 1", "A: 1", entry, "A: 1"]))


@pytest.mark.slow
def test_partial_parse_gives_the_counts_of_any_valid_mutated_file():
    tokens = [*"'\"[]{}#?|,:- \n", "\n  - ", "\n  - a: ", ": '", "'\n", ": [", "]\n", "\n- "]
    valid_count = 0
    for seed in range(int(os.environ.get("TUNEPATCH_EXAMPLES", "400"))):
        generator = random.Random(seed)
        data = build_file(generator.choices(SIMPLE_ENTRIES, k=5), is_list_form=seed % 2 == 0)
        for token in generator.choices(tokens, k=generator.randint(1, 3)):
            offset = generator.choice([match.start() for match in re.finditer(rb"\n|(?<=: )", data)])
            data = data[:offset] + token.encode() + data[offset:]
        try:
            expected = count_items(parse_document(data).roots[0])
        except TunepatchError:
            continue
        valid_count += 1
        assert count_items(parse_for_counting(data).roots[0]) == expected, data
    assert valid_count > 20
