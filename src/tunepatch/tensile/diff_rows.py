"""The rows of a size table as text, which is cheap to compare."""

from array import array
from collections.abc import Container, Iterable, Mapping
from itertools import compress
from operator import not_

from tunepatch.tensile.model.logic_file import LogicFile
from tunepatch.tensile.model.size_table import SizeTable

# The solution index and speed of each row of a size, by the size key.
RowTexts = dict[bytes, list[tuple[bytes, bytes]]]


def has_equal_tables(old: LogicFile, new: LogicFile) -> bool:
    """Whether the bytes prove that both tables have the same rows. An alias can have a different value in each."""
    text = old.size_table.text
    return text == new.size_table.text and old.index_order == new.index_order and b"*" not in text


def read_row_texts(table: SizeTable, key_texts: Container[bytes] | None = None) -> RowTexts:
    """Return the rows of all size keys, or only those of `key_texts`."""
    rows: RowTexts = {}
    for size, solution_index, speed in table.iter_row_texts():
        key_text = table.get_key_text(size)
        if key_texts is None or key_text in key_texts:
            rows.setdefault(key_text, []).append((solution_index, speed))
    return rows


def find_differing_keys(old: SizeTable, new: SizeTable, index_map: Mapping[int, int]) -> set[bytes]:
    """Return the size keys of the rows that only one table has, once `index_map` is applied to the indices of `old`."""
    if old.key_length != new.key_length:
        return {*old.iter_key_texts(), *new.iter_key_texts()}
    index_texts = {b"%d" % old_index: b"%d" % new_index for old_index, new_index in index_map.items()}
    # Hashes take a fifth of the memory of the rows.
    old_hashes = array(
        "q", (hash((size, index_texts.get(index), speed)) for size, index, speed in old.iter_row_texts())
    )
    new_hashes = array("q", map(hash, new.iter_row_texts()))
    key_texts: set[bytes] = set()
    for table, hashes, other_hashes in ((old, old_hashes, new_hashes), (new, new_hashes, old_hashes)):
        key_texts.update(compress(table.iter_key_texts(), map(not_, map(set(other_hashes).__contains__, hashes))))
    return key_texts


def hash_common_sizes(table: SizeTable, other: SizeTable, solution_indices: Iterable[int]) -> dict[object, int]:
    """Return a hash of the set of sizes that each solution serves in `table`, of those that `other` has too."""
    other_hashes = set(map(hash, other.iter_key_texts()))
    hashes_by_index: dict[object, array[int]] = {index: array("q") for index in solution_indices}
    for key_hash, index in zip(map(hash, table.iter_key_texts()), table.solution_indices, strict=True):
        if key_hash in other_hashes and index in hashes_by_index:
            hashes_by_index[index].append(key_hash)
    return {index: hash(frozenset(hashes)) for index, hashes in hashes_by_index.items()}
