"""Keys that Tensile's loaders require, and keys whose stored value they ignore."""

import re
from collections.abc import Iterable, Iterator

from tunepatch.tensile.filter import format_key_path, is_file_level_path
from tunepatch.tensile.model.logic_file import Dialect, LogicFile
from tunepatch.tensile.model.solution import (
    CUSTOM_KERNEL_NAME,
    NESTED_CUSTOM_KERNEL_NAME,
    NON_IDENTITY_KEYS,
    KeyMapping,
    Solution,
)
from tunepatch.yaml_cst.nodes import KeyPath

_DERIVED_KEY_PATTERN = re.compile(
    r"(?:MacroTile|SubGroup|ThreadTile)[01AB]|(?:L[SV][CP]|NumLoads|NumLoadsPerpendicular|LdsOffset)[AB]"
    r"|NumThreads|NumElementsPerThread|LdsNumElements|LoopIters|LoopUnroll"
)


def is_required_key(logic: LogicFile, path: KeyPath) -> bool:
    """Return whether the loader fails on a solution without this key. That of 2026 has a default for every key."""
    if logic.dialect is Dialect.CLASSIC:
        return path == ("KernelLanguage",)
    is_from_2026 = logic.defaults is not None or str(logic.get_value("MinimumRequiredVersion")).startswith("5.")
    return not is_from_2026 and path in (("KernelLanguage",), CUSTOM_KERNEL_NAME)


def iter_ineffective_notes(logic: LogicFile, path: KeyPath, changed_mappings: Iterable[KeyMapping]) -> Iterator[str]:
    """Yield a note for each reason why the build would ignore a change of `path` in `changed_mappings`."""
    name = format_key_path(path)
    if _DERIVED_KEY_PATTERN.fullmatch(name):
        yield f"{name} has no effect, since Tensile derives it again from other keys when it loads the file"
    elif name == "ISA":
        yield "ISA has no effect, since Tensile derives it from the header's architecture"
    elif logic.dialect is Dialect.TENSILELITE and _is_kernel_parameter(path):
        solutions = (mapping for mapping in changed_mappings if isinstance(mapping, Solution))
        if any(solution.custom_kernel_name for solution in solutions):
            yield f"{name} has no effect on a custom kernel whose own .s file sets that key"


def _is_kernel_parameter(path: KeyPath) -> bool:
    is_name = path[0] in (*NON_IDENTITY_KEYS, CUSTOM_KERNEL_NAME[0], NESTED_CUSTOM_KERNEL_NAME[0])
    return not is_name and not is_file_level_path(path)
