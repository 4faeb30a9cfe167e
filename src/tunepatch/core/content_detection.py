"""Recognition, without parsing, of files that are not tuning data: recipes and Git LFS pointers."""

import os
import re

from tunepatch.core.text import BOM
from tunepatch.errors import TunepatchError

YAML_SUFFIXES = (".yaml", ".yml")
EDIT_FAMILIES = ("tensile", "clblast", "source", "lint")

_FIRST_READ_SIZE = 1024
_LFS_SIGNATURE = b"version https://git-lfs.github.com/spec/"
_RECIPE_KEY = rb"""["']?(?:patch|edits)["']?[ \t]*:"""
# Whitespace, comments, directives and the start of a document or flow mapping.
_PREAMBLE_PATTERN = re.compile(rb"(?:%s)?(?>\s+|[#%%].*|---|\{)*+" % BOM)
_FIRST_EDIT = rb"""edits["']?\s*:(?>[-\s\[{"']+|#.*|&\S+)*+(?:%s)\.[a-z]""" % "|".join(EDIT_FAMILIES).encode()
_OTHER_TOP_LEVEL_KEY = rb"""\n(?!%s)["']?\w""" % _RECIPE_KEY


def _skip_preamble(data: bytes) -> int:
    match = _PREAMBLE_PATTERN.match(data)
    return match.end() if match else 0


def may_be_recipe(location: str) -> bool:
    """Return whether the first key of the file at `location` is a recipe's, without reading much further."""
    fd = os.open(location, os.O_RDONLY)
    try:
        prefix = os.read(fd, _FIRST_READ_SIZE)
        while len(prefix) - (start := _skip_preamble(prefix)) < len('"edits"') and (chunk := os.read(fd, len(prefix))):
            prefix += chunk
    finally:
        os.close(fd)
    return prefix[start:].lstrip(b"\"'").startswith((b"patch", b"edits"))


def is_recipe_content(data: bytes) -> bool:
    """Return whether `data` has no top-level keys but `patch` and `edits`, and names an edit under `edits`."""
    start = _skip_preamble(data)
    return bool(
        re.compile(_RECIPE_KEY).match(data, start)
        and re.search(_FIRST_EDIT, data)
        and not re.compile(_OTHER_TOP_LEVEL_KEY).search(data, start)
    )


def reject_lfs_pointer(data: bytes, path: str) -> None:
    if data.startswith(_LFS_SIGNATURE) and path.lower().endswith((*YAML_SUFFIXES, ".hpp")):
        raise TunepatchError(
            "is a Git LFS pointer, not the file's content", path, hint="run 'git lfs pull', or exclude it"
        )
