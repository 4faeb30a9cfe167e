"""Both parsers compared with PyYAML, the loader that Tensile uses."""

import os
from pathlib import Path
from unittest import mock

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from support.logic import generate_logic, load_with_pyyaml, styles, to_typed_json
from support.samples import FIXTURES, VEGA
from tunepatch import TunepatchError
from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.fast_parser import parse_fast
from tunepatch.yaml_cst.parser import parse_document
from tunepatch.yaml_cst.ruamel_parser import parse_with_ruamel
from tunepatch.yaml_cst.scalars import is_strictly_equal, resolve_scalar
from tunepatch.yaml_cst.syntax import UnsupportedSyntaxError


@given(generate_logic(), styles)
def test_generated_logic_matches_pyyaml(data, style):
    text = style(data)
    for parse in (parse_document, parse_with_ruamel):
        assert to_typed_json(parse(text.encode()).roots[0].to_python()) == to_typed_json(load_with_pyyaml(text))


@given(generate_logic(), styles)
def test_pure_python_backend_matches_pyyaml(data, style):
    text = style(data)
    with mock.patch("tunepatch.yaml_cst.ruamel_parser.YAML", lambda typ, pure: YAML(typ=typ, pure=True)):
        actual = parse_with_ruamel(text.encode()).roots[0].to_python()
    assert to_typed_json(actual) == to_typed_json(load_with_pyyaml(text))


@given(st.text("0123456789_.:+-eExbo", min_size=1, max_size=6) | st.sampled_from(["No", "nO", "y", "OFF", ".inf", "~"]))
def test_plain_scalar_resolves_as_in_pyyaml(text):
    try:
        expected = yaml.safe_load(f"key: {text}")["key"]
    except (yaml.YAMLError, ValueError):
        return
    assert is_strictly_equal(resolve_scalar(text), expected)


@given(
    st.recursive(
        st.text() | st.integers() | st.floats(allow_nan=False),
        lambda inner: st.dictionaries(st.text(max_size=5), inner),
    ),
    st.booleans(),
)
def test_emitted_value_round_trips(value, quoted):
    assert "\n" not in (text := emit_flow(value, quoted))
    assert is_strictly_equal(yaml.safe_load(f"[{text}]"), [value])


@given(st.data())
def test_fast_parser_matches_pyyaml_on_mutated_input(data):
    text = bytearray((FIXTURES / VEGA).read_bytes())
    parse_fast(bytes(text))  # fills the layout cache
    for _ in range(data.draw(st.integers(1, 2))):
        start = data.draw(st.integers(0, len(text)))
        text[start : start + data.draw(st.integers(0, 3))] = data.draw(
            st.text(" \n-:#&*'\"[]{},a1|>?!\t", max_size=2)
        ).encode()
    try:
        actual = parse_fast(bytes(text)).roots[0].to_python()
    except UnsupportedSyntaxError:
        return
    assert repr(actual) == repr(yaml.load(bytes(text), yaml.CSafeLoader))


def test_flow_scalar_may_contain_a_colon():
    assert parse_with_ruamel(b"[gfx90a:xnack-]").roots[0].to_python() == ["gfx90a:xnack-"]


def test_undefined_alias_error_names_the_alias():
    with pytest.raises(TunepatchError, match=r"\*id001 has no complete anchor"):
        parse_document(b"a: *id001\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tensile-styles", "rocblas-5.5.1", "hipblaslt-2024-10", "hipblaslt-2025-05"])
def test_both_parsers_match_pyyaml_on_real_files(corpus, name):
    paths = sorted(Path(corpus(name)).rglob("*.yaml"))
    if name != "tensile-styles" and not os.environ.get("TUNEPATCH_WHOLE_CORPUS"):
        paths = [path for path in paths if path.stat().st_size < 300_000][::60]
    assert paths
    for path in paths:
        data = path.read_bytes()
        expected = repr(yaml.load(data, yaml.CSafeLoader))
        for parse in (parse_fast, parse_with_ruamel):
            assert repr(parse(data).roots[0].to_python()) == expected, path


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hipblaslt-2024-10", "hipblaslt-2025-05"])
def test_no_shipped_file_needs_the_general_parser(corpus, name):
    paths = list(Path(corpus(name)).rglob("*.yaml"))
    assert paths
    assert [path for path in paths if not parse_document(path.read_bytes()).used_fast_parser] == []
