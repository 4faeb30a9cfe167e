"""Whether two versions of a file mean the same, by the differ for its format."""

from contextlib import suppress

from tunepatch.adopt.recipe_builder import read_logic
from tunepatch.clblast.diff import diff_headers
from tunepatch.clblast.model import Header
from tunepatch.clblast.parser import SUFFIXES, parse_header
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import TunepatchError
from tunepatch.tensile.diff import diff_logic


def read_database_header(tree: SourceTree, path: str) -> Header | None:
    """Return None unless `path` is a CLBlast database header that can be parsed."""
    with suppress(TunepatchError):
        if path.lower().endswith(SUFFIXES) and tree.is_file(path):
            return parse_header(path, tree.read_bytes(path))
    return None


def are_files_equivalent(first: SourceTree, second: SourceTree, path: str) -> bool:
    """Return False for any file that neither differ can read. The caller has compared the bytes."""
    with suppress(TunepatchError):
        if (first_logic := read_logic(first, path)) and (second_logic := read_logic(second, path)):
            return diff_logic(first_logic, second_logic).is_equivalent
    if texts := get_texts_around_equal_entries(first, second, path):
        return texts[0].split() == texts[1].split()
    return False


def get_texts_around_equal_entries(first: SourceTree, second: SourceTree, path: str) -> tuple[bytes, bytes] | None:
    """For two database headers with the same rows, return what the differ ignores: comments, includes and the like."""
    first_header, second_header = read_database_header(first, path), read_database_header(second, path)
    with suppress(TunepatchError):
        if first_header and second_header and diff_headers(first_header, second_header).is_empty:
            return _remove_rows(first_header), _remove_rows(second_header)
    return None


def _remove_rows(header: Header) -> bytes:
    parts, offset = [], 0
    for entry in header.entries:
        parts.append(header.data[offset : entry.body])
        offset = entry.vendors[-1].span[1] if entry.vendors else entry.body
    return b"".join((*parts, header.data[offset:]))
