"""Classic Tensile's own table of codenames, where a tree includes Tensile. It is parsed and never run."""

import ast
import os
import re
import warnings
from contextlib import suppress

from tunepatch.core.source_tree import SourceTree
from tunepatch.tensile.architectures import CodenameTable, get_isa

_TABLE_PATTERN = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?architectureMap\b[^=\n]*=\s*(\{[^{}]*\})")


def read_codename_table(tree: SourceTree) -> CodenameTable:
    """Return the entries of `architectureMap` on which all copies of classic Tensile's Common.py in `tree` agree."""
    codenames: dict[str, set[str]] = {}
    for path in tree.list_files(tree.resolve_path(".")):
        if os.path.basename(path) == "Common.py" and "tensilelite" not in path.split("/"):
            for architecture, codename in _parse_table(tree.read_bytes(path)).items():
                codenames.setdefault(architecture, set()).add(codename)
    return {architecture: names.pop() for architecture, names in codenames.items() if len(names) == 1}


def _parse_table(source: bytes) -> dict[str, str]:
    """Only the dictionary is parsed, since the rest of the module can need another version of Python."""
    table = None
    if match := _TABLE_PATTERN.search(source):
        with suppress(SyntaxError, ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            table = ast.literal_eval(match[1].decode())
    return {
        architecture: codename
        for architecture, codename in (table.items() if isinstance(table, dict) else ())
        if get_isa(str(architecture)) and isinstance(codename, str) and re.fullmatch(r"[\w-]+", codename, re.ASCII)
    }
