"""The inputs and the findings that the steps of one file's merge share."""

from typing import Literal, NamedTuple

from tunepatch.errors import TunepatchError
from tunepatch.tensile.model.logic_file import LogicFile

Preference = Literal["incoming", "faster", "existing"]


class UnmergeableError(TunepatchError):
    """The incoming side changes something that is merged neither by size nor by key."""


class MergeOptions(NamedTuple):
    # With a base, this decides only conflicts.
    prefer: Preference = "incoming"
    # Keep the solutions of both sides of each conflict, so that either side's row is valid.
    keep_conflicting_solutions: bool = False


class Ancestry(NamedTuple):
    """The common ancestor, and for each side the index that each of its solutions has there."""

    base: LogicFile
    target_indices: dict[int, int]
    incoming_indices: dict[int, int]


class Slowdown(NamedTuple):
    size: str
    old_speed: float
    new_speed: float


class MergeReport:
    def __init__(self, size_count: int = 0) -> None:
        self.size_count = size_count  # added, removed or changed
        self.conflicts: list[str] = []
        self.slowdowns: list[Slowdown] = []
        self.notes: list[str] = []


def format_size(key_text: bytes) -> str:
    return f"[{key_text.decode()}]"
