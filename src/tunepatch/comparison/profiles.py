"""One side of a comparison: a parsed tuning file, and the few facts about it that outlive the worker."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from tunepatch.clblast import parser
from tunepatch.clblast.model import Header
from tunepatch.core.source_tree import SourceTree
from tunepatch.errors import TunepatchError
from tunepatch.tensile.detection import YAML_SUFFIXES, is_logic_file, read_header
from tunepatch.tensile.model.header import LogicHeader
from tunepatch.tensile.model.logic_file import LogicFile, parse_logic_file
from tunepatch.tensile.model.solution import compute_identity

TUNING_SUFFIXES = (*YAML_SUFFIXES, *parser.SUFFIXES)
TuningFile = LogicFile | Header


class Target(NamedTuple):
    """Hardware that a file has tuning for."""

    kind: str  # "architecture", "variant" or "device" for logic, and "clblast_device"
    group: str  # the architecture or, for CLBlast, the vendor
    name: str


class Profile(NamedTuple):
    targets: frozenset[Target]
    # What identifies the file apart from its path. ProblemType is separate, since releases add keys to it.
    library_key: Hashable
    problem_key: Hashable = None  # only of a file whose path is on one side
    architecture: str = ""  # empty for CLBlast
    library_type: str = ""
    perf_metric: str = ""
    byte_count: int = 0
    size_count: int = 0  # only of a file that has no partner
    solution_count: int = 0
    row_counts: Mapping[tuple[str, int, int], int] = {}  # of CLBlast, by kernel, precision and width


class Side(NamedTuple):
    name: str  # "old" or "new"
    tree: SourceTree
    path_prefix: str = ""  # makes a path unambiguous in a message

    @contextmanager
    def locate_errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except TunepatchError as error:
            cause = f"on the {self.name} side: {error.cause}"
            raise TunepatchError(cause, self.path_prefix + path, error.line, error.hint) from error


def is_logic_candidate(path: str, data: bytes) -> bool:
    return not path.endswith(parser.SUFFIXES) and is_logic_file(path, data)


def parse_tuning_file(path: str, data: bytes) -> TuningFile | None:
    """Return None for a file that is neither Tensile logic nor a CLBlast database header."""
    if is_logic_candidate(path, data):
        return parse_logic_file(data)
    return None if path.lower().endswith(YAML_SUFFIXES) else parser.parse_header(path, data)


def make_profile(file: TuningFile, *, is_paired: bool, may_be_renamed: bool) -> Profile:
    """A malformed row raises TunepatchError here."""
    if isinstance(file, Header):
        entries = tuple((entry.kernel, entry.precision) for entry in file.entries)
        rows = ((entry, row) for entry in file.entries for row in entry.iter_rows())
        row_counts = Counter((entry.kernel, entry.precision, len(row.values)) for entry, row in rows)
        return Profile(_list_clblast_targets(file), entries, row_counts=row_counts)
    if is_paired:
        file.size_table.validate_rows()
    return Profile(
        targets=_list_logic_targets(file),
        library_key=(repr(sorted(file.hardware.items())), file.library_type),
        problem_key=_compute_problem_key(file) if may_be_renamed else None,
        architecture=file.architecture,
        library_type=file.library_type,
        perf_metric=file.perf_metric,
        byte_count=len(file.data),
        size_count=0 if is_paired else len(set(file.size_table.iter_key_texts())),
        solution_count=file.solution_count,
    )


def _compute_problem_key(logic: LogicFile) -> Hashable:
    # A key that is absent in one release is mostly false or 0 in the next.
    return compute_identity({key: value for key, value in logic.problem_type.own_values.items() if value})


def read_targets(path: str, data: bytes) -> frozenset[Target]:
    """Like the targets of `make_profile`, but reads only the header of a logic file where it can."""
    if is_logic_candidate(path, data):
        header = read_header(data)
        # The dict form can have these after the solutions.
        if header is None or not all(map(header.has_section, ("ArchitectureName", "DeviceNames"))):
            header = parse_logic_file(data)
        return _list_logic_targets(header)
    file = parse_tuning_file(path, data)
    return _list_clblast_targets(file) if isinstance(file, Header) else frozenset()


def _list_logic_targets(header: LogicHeader) -> frozenset[Target]:
    architecture, devices = header.architecture, header.get_value("DeviceNames")
    targets = {Target("architecture", architecture, architecture)}
    if "CUCount" in header.hardware:
        targets.add(Target("variant", architecture, f"{header.hardware['CUCount']} CUs"))
    if isinstance(devices, list):
        targets.update(Target("device", architecture, str(device).removeprefix("Device ")) for device in devices)
    return frozenset(targets)


def _list_clblast_targets(header: Header) -> frozenset[Target]:
    rows = (row for entry in header.entries for row in entry.iter_rows())
    return frozenset(Target("clblast_device", row.block.key.vendor, row.name) for row in rows if not row.is_default)
