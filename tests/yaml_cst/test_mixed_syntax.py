"""Files in which the fast parser and ruamel.yaml each parse some members, compared with PyYAML."""

import json
import os
import random
import re
import tracemalloc

import pytest
import yaml

from tunepatch import TunepatchError
from tunepatch.yaml_cst import inline_parser, memo, ruamel_parser
from tunepatch.yaml_cst.fast_parser import parse_fast
from tunepatch.yaml_cst.nodes import ABSENT, Alias, Mapping, PairRun, ParsedItem, Scalar
from tunepatch.yaml_cst.outline import get_outline
from tunepatch.yaml_cst.parser import MergeConflictError, parse_document
from tunepatch.yaml_cst.ruamel_parser import parse_with_ruamel
from tunepatch.yaml_cst.syntax import UnsupportedSyntaxError

pytestmark = pytest.mark.skipif(not yaml.__with_libyaml__, reason="only PyYAML's C loader accepts tabs")

EXAMPLE_COUNT = int(os.environ.get("TUNEPATCH_EXAMPLES", "120"))
FAST_ENTRIES = [
    *(
        "A: Cijk_a-Zik=",
        "A: True,",
        "A: 8\t# note",
        "A: ~",
        "A: &NAME\n  - -1\n  - a-",
        "A: {b: 1, 0: 2}",
        "A: {b: no, 0: 2}",
        "A: {b: 1, b: 2}",
        f"A: {'Name_' * 10}=",
        '"A": 8',
        "'A' : 8",
        "A : 8",
        "A:\t-1",
        "A:",
        "A: é ü",
    ),
    *("A: a#b c:d", "A: 'it''s'", "A: [1,\t2, ]", "A: {0: 1, b: [x y]}", "A: [1,\n  2]", "A: 'a\n  b: c'", "1: 0x1F"),
    *("A:\n- 1\n- [2]\n-\n- b: 1\n  c: 2", "A:\n  B: 1\n  B: no", "A: *tile", "A: *group", "A: 1\n\n# note"),
    "A:\n- {b: 1}\n- {b: 2, c: no}\n- {b: 3} # note\n- {b: 4}\n- {b: 5}\n- 6\n- {b: 7}\n- {b: 8}",
    *("A: {b: 1,\n  c: 2\n  }", "A: 1\nA: 2", "A: [*tile, &NAME x]", "A: &NAME [1]\nB: *NAME", "A: &NAME\n  b: 1"),
]
GENERAL_ENTRIES = [
    *(
        "A: |\n  text\n\n  # more",
        "A: >+\n  text\n",
        "A: one\n  two",
        'A: "\\u00e9\\n"',
        "A: !!str 1",
        "? A\n: 1",
        "A:\n|\n  text",
    ),
    *(
        "<<: *group",
        "A: [b: 1, {c}]",
        'A: "a\nDEDENT- b"',
        "A: &NAME !!seq [é, *tile]\nB: *NAME",
        "A: [? b, 'c\n\n  d']",
    ),
]
PAIR = "- - [1, -2, 0]\n  - [3, 1.5e+3]"
IRREGULAR_ROWS = [
    *("- - [1,\n    2]\n  - [0, 1.5]", "- - [01, 2]\n  - [0, 1]", "- - [1]\n  - [-1, 1]", "- - [1,\t2]\n  - [0, 1]"),
    *("- - [1] # note\n  - [0, 1]", "- - [1]\n  - [0, 1]\n  - 2", "- - [1]\n  - [0, 1]\n  # note\n  - 2", "- null"),
    *(
        "- [[1], [0, 1]]",
        "- - - 1\n    - 2\n  - - 0\n    - 1.5",
        "- - [1]\n  - [0, !!float 1.0]",
        "- - *tile\n  - [0, 1]",
    ),
]
MUTATION_TOKENS = [*" \n-:#&*'\"[]{},a1|>?!\t%=~.", "", "  ", "- ", ": ", "\n  ", "\n---\n", "\n...\n", " #", "é"]


def add_indentation(text, width):
    return re.sub(r"\n(?=.)", "\n" + " " * width, text).replace(" " * width + "DEDENT", "")


def build_file(entries, rows=(PAIR, PAIR)):
    """Return a list with one long mapping for each of `entries`, and a table of `rows`."""
    filler = [f"Parameter{index:02}: {'false' if index % 5 == 1 else index}" for index in range(14)]
    mappings = []
    for index, entry in enumerate(entries):
        lines = filler.copy()
        lines.insert((7, 14, 0)[index % 3], entry.replace("NAME", f"anchor{index}"))
        mappings.append("- " + add_indentation("\n".join(lines), 2).replace('\n- b"', '\nDEDENT- b"'))
    sections = [add_indentation("\n".join(members), 2) for members in (mappings, rows)]
    return f"- &tile [4, 4]\n- &group {{Inner: 1}}\n- {sections[0]}\n- {sections[1]}\n- null\n"


def generate_file(generator):
    entries = generator.choices(FAST_ENTRIES + GENERAL_ENTRIES, k=3)
    rows = generator.choices([*IRREGULAR_ROWS, f"{PAIR}\n\n# note", *[PAIR] * 12], k=5)
    text = build_file(entries, rows)
    style = generator.randrange(8)
    if style == 0:
        text = json.dumps(yaml.load(text, yaml.CSafeLoader), indent=generator.choice([None, 1, "\t"]))
    elif style == 1:
        text = yaml.dump(yaml.load(text, yaml.CSafeLoader), default_flow_style=True, sort_keys=False)
    elif style == 2:
        keys = iter(range(10))
        text = re.sub(
            r'(?m)^- (?!b")(?:(?=[&n])|())',
            lambda match: f"K{next(keys)}:" + " \n  "[: 1 if match[1] is None else 4],
            text,
        )
    elif style == 3:
        text = "\ufeff" + text.replace("\n", "\r\n").rstrip()
    return text


def describe_node(node):
    """Return everything that the node API exposes, as a comparable value."""
    location = (node.start, node.end, node.anchor, node.key_end)
    if isinstance(node, Alias):
        return location, node.target.start
    if isinstance(node, Scalar):
        return location, node.text, repr(node.value)
    if isinstance(node, Mapping):
        outline = get_outline(node)
        values = repr(tuple(map(node.get_value, (*node.effective_entries, "Missing"))))
        children = [(entry[:3], describe_node(entry.value)) for entry in node.entries]
        return location, node.flow, outline.types, outline.duplicate_keys, values, children
    return location, node.flow, node.dashes, node.get_member_spans(), list(map(describe_node, node.items))


def assert_matches_pyyaml(text):
    document = parse_document(text.encode())
    assert repr(document.roots[0].to_python()) == repr(yaml.load(text, yaml.CSafeLoader)), text
    return document


@pytest.fixture(params=["eager", "deferred", "full cache"])
def parser_mode(request, monkeypatch):
    if request.param == "deferred":
        monkeypatch.setattr(inline_parser, "MAX_EAGER_FILE_SIZE", 0)
    elif request.param == "full cache":
        monkeypatch.setattr(memo, "MAX_TABLE_SIZE", 2000)


@pytest.fixture
def ruamel_input_sizes(monkeypatch):
    sizes, parse = [], ruamel_parser.YAML.parse
    monkeypatch.setattr(ruamel_parser.YAML, "parse", lambda self, text: sizes.append(len(text)) or parse(self, text))
    return sizes


@pytest.mark.parametrize("entry", FAST_ENTRIES)
def test_common_syntax_needs_no_general_parser(entry):
    assert assert_matches_pyyaml(build_file([entry] * 3)).used_fast_parser


@pytest.mark.parametrize("entry", GENERAL_ENTRIES)
def test_other_syntax_costs_one_member(entry, ruamel_input_sizes):
    document = assert_matches_pyyaml(build_file([entry, *["A: 1"] * 20]))
    assert not document.used_fast_parser
    assert 0 < max(ruamel_input_sizes) < 500 < len(document.data) / 10


@pytest.mark.slow
def test_escape_in_json_costs_one_member(ruamel_input_sizes):
    assert_matches_pyyaml(json.dumps([[{"Name": "é"}, *[{"Name": "e"}] * 1000]]))
    assert 0 < max(ruamel_input_sizes) < 500


@pytest.mark.parametrize("row", IRREGULAR_ROWS)
def test_irregular_row_is_one_parsed_item(row):
    text = build_file(["A: 1"], [row, PAIR, PAIR, row, f"{PAIR}\n\n# note", PAIR, row])
    segments = assert_matches_pyyaml(text).roots[0].items[3].segments
    assert list(map(type, segments)) == [ParsedItem, PairRun, ParsedItem, PairRun, PairRun, ParsedItem]
    runs = [text[segment.start : segment.end] for segment in segments if isinstance(segment, PairRun)]
    assert runs == [add_indentation(run, 2) for run in (f"{PAIR}\n{PAIR}", PAIR, PAIR)]


@pytest.mark.slow
def test_mixed_syntax_gives_the_nodes_of_the_general_parser(parser_mode):
    for seed in range(EXAMPLE_COUNT // 2):
        document = assert_matches_pyyaml(text := generate_file(random.Random(seed)))
        expected = parse_with_ruamel(text.encode())
        assert describe_node(document.roots[0]) == describe_node(expected.roots[0]), text
        assert [alias.start for alias in document.aliases] == [alias.start for alias in expected.aliases]


def load_or_fail(load, data):
    try:
        return repr(load(data))
    except (yaml.YAMLError, TunepatchError, ValueError):
        return "error"


@pytest.mark.slow
def test_mutated_file_gives_the_result_of_a_whole_file_parser(parser_mode):
    for seed in range(EXAMPLE_COUNT):
        generator = random.Random(seed)
        text = generate_file(generator)
        for _ in range(generator.randint(1, 2)):
            offset = generator.choice([match.start() for match in re.finditer(r"\W|\b\w", text)])
            text = text[:offset] + generator.choice(MUTATION_TOKENS) + text[offset + generator.randrange(3) :]
        data = text.encode()
        actual = load_or_fail(lambda data: [root.to_python() for root in parse_document(data).roots], data)
        expected = load_or_fail(lambda data: list(yaml.load_all(data, yaml.CSafeLoader)), data)
        if actual != expected:  # ruamel.yaml accepts some invalid input, such as unknown tags
            with pytest.raises((UnsupportedSyntaxError, TunepatchError)):
                parse_fast(data)
            general = load_or_fail(lambda data: [root.to_python() for root in parse_with_ruamel(data).roots], data)
            assert actual == general, text


@pytest.mark.parametrize(
    "entry", ["A: b: c", "A: *missing", "A: &tile [1]", "A: [1}", "A: 'a' b", "\tA: 1", "A: @", ": x", "A: [:a]"]
)
def test_error_has_the_line_number_in_the_file(entry):
    text = build_file(["A: é", "A: !!str é", "A: 1", entry])
    with pytest.raises(TunepatchError, match="not valid YAML") as raised:
        parse_document(text.encode())
    assert raised.value.line == text.count("\n", 0, text.rindex(entry)) + 1


def test_conflict_marker_inside_an_item_is_reported():
    with pytest.raises(MergeConflictError):
        parse_document(build_file(["A: 1"]).replace("    A: 1", "<<<<<<< HEAD\n    A: 1").encode())


def test_entries_keep_their_identity(parser_mode):
    mappings = parse_document(build_file(["A: [1]", "A: !!str 1", "A: *tile"]).encode()).roots[0].items[2].items
    entries = [mapping.get_entry("A") for mapping in mappings]
    for mapping, entry, value in zip(mappings, entries, ([1], "1", [4, 4]), strict=True):
        assert mapping.effective_entries["A"] is entry
        assert tuple(map(mapping.get_value, ("A", "Missing", "Parameter03"))) == (value, ABSENT, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build_text", "max_ratio"),
    [
        (lambda: build_file(["A: 1"], [f"{PAIR}\n# note", *[PAIR] * 5000]), 1),
        (lambda: build_file(["A: 1"], ["- - - 1024\n    - 1024\n    - 1\n    - 64\n  - - 0\n    - 1.5"] * 2000), 8),
        (lambda: json.dumps([[{f"Parameter{index}": index for index in range(100)}] * 100]), 2),
        (lambda: json.dumps([[[[1024, 1024, 1, 1024], [10, 1234.5]]] * 4000]), 10),
    ],
    ids=["commented table", "block table", "JSON mappings", "JSON table"],
)
def test_memory_is_a_small_multiple_of_the_file_size(build_text, max_ratio, monkeypatch):
    monkeypatch.setattr(inline_parser, "MAX_EAGER_FILE_SIZE", 0)
    data = build_text().encode()
    tracemalloc.start()
    try:
        parse_document(data)
        peak_size = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_size < max_ratio * len(data)


@pytest.mark.parametrize("text", ["- 1\n- [" + "x " * 2000, "- 1\n- 'x\n" + "- x\n" * 2000], ids=["flow", "quote"])
def test_oversized_unsupported_member_is_refused(text, monkeypatch, ruamel_input_sizes):
    monkeypatch.setattr(ruamel_parser, "MAX_WINDOW_SIZE", 1000)
    with pytest.raises(TunepatchError, match="exceeds the limit") as raised:
        parse_document(text.encode())
    assert raised.value.line == 2
    assert max(ruamel_input_sizes, default=0) < 2100


@pytest.mark.parametrize("prefix", ["- 1\n---\n", "!!seq\n", "&root\n", "--- !!seq\n"])
def test_member_limit_does_not_apply_to_a_whole_file(prefix, monkeypatch):
    monkeypatch.setattr(ruamel_parser, "MAX_WINDOW_SIZE", 1000)
    assert parse_document((prefix + "- x\n" * 2000).encode()).roots[-1].to_python() == ["x"] * 2000
