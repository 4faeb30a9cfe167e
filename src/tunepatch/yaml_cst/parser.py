"""The entry points for parsing a file or a command-line value."""

import re

from tunepatch.core.text import encode_text, get_line_number, require_utf8
from tunepatch.errors import TunepatchError
from tunepatch.yaml_cst.fast_parser import parse_mixed, parse_partially
from tunepatch.yaml_cst.nodes import Document, MalformedYamlError
from tunepatch.yaml_cst.scalars import resolve_scalar
from tunepatch.yaml_cst.syntax import UnsupportedSyntaxError


class MergeConflictError(MalformedYamlError):
    """The file contains the markers of an unfinished merge."""


def parse_document(data: bytes) -> Document:
    """Parse text that has passed `require_utf8`."""
    try:
        document = parse_mixed(data)
    except TunepatchError:
        _reject_conflict_markers(data)
        raise
    except UnsupportedSyntaxError:
        from tunepatch.yaml_cst.ruamel_parser import parse_with_ruamel

        _reject_conflict_markers(data)
        return parse_with_ruamel(data)
    if not document.used_fast_parser:
        _reject_conflict_markers(data)
    return document


def parse_for_counting(data: bytes) -> Document:
    """Like `parse_document`, for counting only: the mappings of a long sequence are delimited but not validated."""
    try:
        return parse_partially(data)
    except (UnsupportedSyntaxError, TunepatchError):
        return parse_document(data)


def _reject_conflict_markers(data: bytes) -> None:
    if marker := re.search(rb"(?m)^(?:<{7}|>{7})(?: |\r?$)", data):
        line = get_line_number(data, marker.start())
        raise MergeConflictError("a merge-conflict marker", line=line, hint="finish the merge")


def parse_value(text: str) -> object:
    """Parse a command-line value: a flow collection, a quoted string, a list such as `8,8`, or a plain scalar."""
    if not (text := text.strip()):
        raise TunepatchError("nothing follows the =; give a value, or '' in quotes for empty text")
    if re.fullmatch(r"-?[0-9]+(?: *, *-?[0-9]+)+", text):
        text = f"[{text}]"
    if not text.startswith(("[", "{", '"', "'")):
        return resolve_scalar(text)
    try:
        require_utf8(encode_text(text))
        return parse_document(encode_text(text)).roots[0].to_python()
    except TunepatchError as error:
        raise TunepatchError(f"cannot read the value {text}; close its brackets and quotes") from error
