"""Parsing and formatting of recipes."""

import pytest

from support.samples import FIXTURES, RECIPE
from tunepatch import TunepatchError, load_recipe
from tunepatch.editing.recipe import format_recipe, parse_recipe


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "r:1: is empty"),
        ("patch:\n  subject:\xa0x\n  author: y\n", "a no-break space"),
        ("- tensile.set\n", "r:1: a recipe takes keys with values"),
        ("edit:\n  - x\n", "r:1: a recipe has no key 'edit'; did you mean 'edits'?"),
        ("edits: []\n", "r:1: has no edits"),
        ("edits:\n  - clblast.wide\n", "r:2: unknown edit 'clblast.wide'; did you mean 'clblast.widen'?"),
        ("edits:\n  - clblast.widen\n", "r:2: clblast.widen needs 'width'"),
        (
            "edits:\n  - clblast.widen:\n      widht: 1\n",
            "r:3: clblast.widen has no key 'widht'; did you mean 'width'?",
        ),
        ("edits:\n  - clblast.widen:\n      width: wide\n", "r:3: 'width' takes a whole number from 0, not 'wide'"),
        ("edits:\n  - clblast.widen:\n      width:\n", "r:3: 'width' has no value"),
        ("edits:\n  - clblast.widen:\n    width: 1\n", "r:2: an item of 'edits' names one edit; indent its keys"),
        ("edits:\n  - clblast.widen:\n      width: 1\n      width: 2\n", "r:3: 'width' is given twice"),
        ("edits:\n  - clblast.widen:\n\twidth: 1\n", "r:3: not valid YAML: a tab where YAML needs spaces"),
        ("edits:\n  - clblast.widen:\n      paths: **/x\n", "a glob needs quotes"),
        ("edits:\n  - tensile.drop-sizes:\n      sizes: [[>=64, 64, 1, 8]]\n", "starts with >= and needs quotes"),
        ("edits:\n  - clblast.widen: {width: 1, optional: maybe}\n", "r:2: 'optional' takes true or false"),
        (
            "edits: [tensile.set: {values: {A: 1}}]\npatch:\n  date: 01/02/2024\n",
            "r:3: '01/02/2024' is not an unambiguous date",
        ),
        ("edits: [tensile.set: {values: {A: 1}}]\npatch:\n  fields: {Index: x}\n", "r:3: 'Index' cannot be a field"),
    ],
)
def test_invalid_recipe_reports_line_and_cause(text, message):
    with pytest.raises(TunepatchError) as raised:
        parse_recipe(text.encode(), "r")
    assert message in str(raised.value)


def test_textual_parameters_keep_source_text():
    [edit] = parse_recipe(b"edits: {source.replace: {old: 1.10, new: no, paths: 010}}", "r").edits
    assert edit.get_explicit_parameters() == {"old": "1.10", "new": "no", "paths": ("010",)}


def test_formatted_recipe_round_trips():
    recipe = load_recipe(FIXTURES / RECIPE)
    reparsed = parse_recipe(format_recipe(recipe).encode(), "r")
    assert (reparsed.patch, repr(reparsed.edits)) == (recipe.patch, repr(recipe.edits))


@pytest.mark.parametrize(
    "transform",
    [lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, lambda text: text.replace("\n", "  \n")],
)
def test_crlf_bom_and_trailing_spaces_are_ignored(transform):
    text = (FIXTURES / RECIPE).read_text()
    assert format_recipe(parse_recipe(transform(text).encode(), "r")) == format_recipe(parse_recipe(text.encode(), "r"))


@pytest.mark.parametrize("date", ["2023-7-26", "26/07/2023", "7/26/2023", "26.07.2023", "July 26th, 2023"])
def test_unambiguous_date_is_parsed(date):
    recipe = parse_recipe(f"edits: tensile.disable-replacement-kernels\npatch:\n  date: {date}".encode(), "r")
    assert recipe.patch.date == "Wed, 26 Jul 2023 00:00:00 +0000"
