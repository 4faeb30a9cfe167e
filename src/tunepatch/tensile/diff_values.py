"""Differences between two mappings of keys, such as two solutions or two headers."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import compress, filterfalse, repeat
from operator import is_not
from typing import NamedTuple

from tunepatch.yaml_cst.emitter import emit_flow
from tunepatch.yaml_cst.nodes import ABSENT, KeyPath
from tunepatch.yaml_cst.scalars import is_strictly_equal


class KeyChange(NamedTuple):
    """`old` is ABSENT for an added key, and `new` for a removed one."""

    path: KeyPath
    old: object
    new: object

    @property
    def key(self) -> str:
        return ".".join(map(str, self.path))

    def format_change(self) -> str:
        if self.old is ABSENT:
            return f"{self.key} added as {emit_flow(self.new)}"
        if self.new is ABSENT:
            return f"{self.key} removed"
        return f"{self.key} {emit_flow(self.old)} -> {emit_flow(self.new)}"


def diff_mappings(
    old: Mapping[Hashable, object], new: Mapping[Hashable, object], prefix: KeyPath = ()
) -> Iterator[KeyChange]:
    """Yield a change for each key, at any depth, whose value or type differs."""
    # Equal scalars are mostly the same object, which makes this filter cheap.
    for key in compress(old, map(is_not, old.values(), map(new.get, old, repeat(ABSENT)))):
        old_value, new_value = old[key], new.get(key, ABSENT)
        if isinstance(old_value, dict) and isinstance(new_value, dict):
            yield from diff_mappings(old_value, new_value, (*prefix, key))
        elif not is_strictly_equal(old_value, new_value):
            yield KeyChange((*prefix, key), old_value, new_value)
    for key in filterfalse(old.__contains__, new):
        yield KeyChange((*prefix, key), ABSENT, new[key])
