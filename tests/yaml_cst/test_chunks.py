"""Mappings that are matched by a pattern learned from earlier ones, compared with PyYAML."""

import os
import random
import re

import pytest
import yaml

from tunepatch.tensile.diff_values import diff_mappings
from tunepatch.yaml_cst import fast_parser, memo
from tunepatch.yaml_cst.chunk_splitter import ChunkSplitter
from tunepatch.yaml_cst.fast_parser import parse_fast
from tunepatch.yaml_cst.layout_mapping import LayoutMapping
from tunepatch.yaml_cst.parser import parse_document
from tunepatch.yaml_cst.scalars import hash_number
from tunepatch.yaml_cst.syntax import UnsupportedSyntaxError

NAME = "Cijk_Ailk_Bljk_HHS_BH_MT64x16x32_MI16x16x1_SN_GSU"
VALUES = ["0", "16", "4096", "-1", "1.5", "true", "false", "null", "''", "Assembly", "[4, 4]"]
TOKENS = [*"'\"[]{}#?|>&*!,:- \t\r\n", "", ": ", " # ", "\n  - ", "\n    ", "\n- ", "\n\n", "\n    Name: ", "*tile"]


@pytest.fixture(autouse=True)
def clear_layout_caches():
    fast_parser._get_layout_cache.cache_clear()


def format_item(index, generator):
    values = {number: generator.choice(VALUES) for number in generator.sample(range(90), 2)}
    entries = [f"Parameter{number}: {values.get(number, number)}" for number in range(90)]
    entries[30:30] = [f"Name: {NAME}{generator.randrange(1000)}", "Tile: *tile" if index else "Tile: &tile [8, 8]"]
    entries[60:60] = ["Nested:", *(f"  Inner{number}: {number}" for number in range(12))]
    return "  - " + "\n    ".join([f"Index: {index}", f"UID: 0uXrl1To{generator.randrange(1000)}", *entries]) + "\n"


def build_file(seed, item_count=5):
    generator = random.Random(seed)
    items = "".join(format_item(index, generator) for index in range(item_count))
    return f"- first\n- {items[2:]}- last\n".encode()


def parse_items(data):
    return parse_fast(data).roots[0].items[1].items


def assert_matches_pyyaml(data):
    root = parse_fast(data).roots[0]
    assert repr(root.to_python()) == repr(yaml.load(data, yaml.CSafeLoader)), data
    for item in getattr(root.items[1], "items", ()):
        if isinstance(item, LayoutMapping):
            values = item.to_python()
            assert repr({entry.key: entry.value.to_python() for entry in item.entries}) == repr(values), data
            assert repr(list(map(item.get_value, values))) == repr(list(values.values())), data
            assert (item.start, item.end) == (item.entries[0].start, item.entries[-1].value.end), data
            for ignored_keys in (frozenset(), frozenset({"Index", "Parameter70", "Nested"})):
                expected = sum(hash_number(key, value) for key, value in values.items() if key not in ignored_keys)
                assert item.compute_checksum(ignored_keys) == expected, data


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_few_mappings_of_a_long_sequence_are_split_without_a_pattern(monkeypatch, newline):
    calls, find_chunks = [], ChunkSplitter.find_chunks
    monkeypatch.setattr(ChunkSplitter, "find_chunks", lambda *args: calls.append(args) or find_chunks(*args))
    data = build_file(0, item_count=60).replace(b"\n", newline)
    assert {type(item) for item in parse_items(data)} == {LayoutMapping}
    assert len(calls) < 10
    assert_matches_pyyaml(data)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\n- last\n", b""),
        (b"\n- last\n", b"\n    Extra: 1"),
        (b"\n- last\n", b"\n# comment\n\n    Extra: 1\n- last\n"),
        (b"\n- last\n", b"\n    Extra:\n      Inner: 1\n- last\n"),
        (b"\n  - Index: 3", b" # comment\n\n  # comment\n  - Index: 3"),
        (b"    Name: ", b"    Outer:\n      Name: "),
        (b"    Name: ", b"    Other: 1 # Name: "),
        (b"    Name: ", b"    Other: 1\n    # Name: "),
        (b"    Name: ", b"    OtherName: "),
        (b"    Parameter89: 89", b"    Parameter89: 89\n    Parameter1: repeated"),
    ],
)
def test_mapping_that_differs_from_the_pattern_is_read_exactly(old, new):
    parse_fast(data := build_file(0))
    assert old in data
    assert_matches_pyyaml(data.replace(old, new))


@pytest.mark.parametrize("suffix", [b":", b": 1", b"\x01", b"\n     a: 1"])
def test_damaged_name_is_rejected(suffix):
    parse_fast(data := build_file(0))
    name_end = list(re.finditer(rb"GSU\d+", data))[2].end()
    with pytest.raises(UnsupportedSyntaxError):
        parse_fast(data[:name_end] + suffix + data[name_end:])


@pytest.mark.slow
@pytest.mark.parametrize("table_size", [memo.MAX_TABLE_SIZE, 20_000])
def test_mutated_file_is_rejected_or_read_exactly(monkeypatch, table_size):
    monkeypatch.setattr(memo, "MAX_TABLE_SIZE", table_size)
    accepted_count = 0
    for seed in range(example_count := int(os.environ.get("TUNEPATCH_EXAMPLES", "150"))):
        generator = random.Random(seed)
        parse_fast(data := build_file(seed % 5, item_count=3))
        offsets = [match.start() for match in re.finditer(rb"\n|(?<=: )|(?<=\n    )|GSU", data)]
        for offset in sorted(generator.sample(offsets[5:], generator.randint(1, 2)), reverse=True):
            data = data[:offset] + generator.choice(TOKENS).encode() + data[offset + generator.choice([0, 0, 1, 5]) :]
        try:
            parse_fast(data)
        except UnsupportedSyntaxError:
            continue
        accepted_count += 1
        assert_matches_pyyaml(data)
    assert accepted_count > example_count // 10


def test_key_type_does_not_depend_on_an_earlier_mapping():
    for key, expected in ((b"1", 1), (b"true", True)):
        items = parse_items(build_file(0).replace(b"Index:", key + b":"))
        assert repr(items[0].get_own_keys()[0]) == repr(expected)


@pytest.mark.parametrize("depth", range(47, 53))
def test_entries_of_an_accepted_mapping_can_be_loaded_at_the_depth_limit(depth):
    data = build_file(0).replace(b"Parameter89: 89", b"Parameter89: " + b"[" * depth + b"]" * depth)
    item = parse_document(data).roots[0].items[1].items[-1]
    assert item.entries[-1].value.to_python() == yaml.safe_load(data)[1][-1]["Parameter89"]


def test_differing_values_give_the_changes_of_all_values():
    old_items, new_items = parse_items(build_file(1, 20)), parse_items(build_file(2, 20).replace(b"[8, 8]", b"[8, 4]"))
    omitted_count = 0
    for old, new in zip(old_items, new_items, strict=True):
        values = old.read_differing_values(new, frozenset())
        changes = list(diff_mappings(*values))
        assert changes == list(diff_mappings(old.to_python(), new.to_python()))
        assert {"UID", "Name", "Tile"} <= {change.key for change in changes}
        omitted_count += "Nested" not in values[0]
    assert omitted_count == len(old_items)
