"""GPU architectures by their three names: gfx name, codename and ISA."""

import os
import re
from collections.abc import Iterable, Mapping

from tunepatch.errors import TunepatchError, format_suggestion
from tunepatch.tensile.model.logic_file import Dialect, LogicFile

PORTABLE_ARCHITECTURES = ("fallback", "gfx000")
PORTABLE_CODENAME = "hip"
_SHARED_CODENAMES = {
    "gfx803": "r9nano",
    "gfx900": "vega10",
    "gfx906": "vega20",
    "gfx908": "arcturus",
    "gfx90a": "aldebaran",
    "gfx940": "aquavanjaram",
    "gfx941": "aquavanjaram",
    "gfx942": "aquavanjaram",
    "gfx1010": "navi10",
    "gfx1011": "navi12",
    "gfx1012": "navi14",
    "gfx1030": "navi21",
    "gfx1031": "navi22",
    "gfx1032": "navi23",
    "gfx1034": "navi24",
    "gfx1035": "rembrandt",
    "gfx1100": "navi31",
    "gfx1101": "navi32",
    "gfx1102": "navi33",
}
_CODENAMES = {
    Dialect.TENSILELITE: _SHARED_CODENAMES,
    Dialect.CLASSIC: _SHARED_CODENAMES | {"gfx941": "aquavanjaram941", "gfx942": "aquavanjaram942"},
}
# Classic Tensile used the gfx name for these until May 2025 at least.
LATER_CODENAMES = {"gfx1150": "strixpoint", "gfx1151": "strixhalo"}
_CODENAME_PAIRS = {pair for table in (*_CODENAMES.values(), LATER_CODENAMES) for pair in table.items()}

_GFX_NAME_PATTERN = re.compile(r"gfx([0-9]{1,2})([0-9])([0-9a-f])(?:-[a-z]+)?")
_GENERIC_NAME_PATTERN = re.compile(r"gfx[0-9]{1,2}(?:-[0-9])?-generic")
# The logic is the same for every target feature.
_TARGET_FEATURES_PATTERN = re.compile(r":.*|-(?:xnack|sramecc).*")
_RELEASED_GPU_PATTERN = re.compile(
    r"gfx(?:60[0-2]|70[0-5]|80[1235]|810|90[024689ac]|94[0-2]|950|101[0-3]|103[0-6]|110[0-3]|115[0-3]|120[01]|125[01])"
    r"|gfx1250-strict"
)

# From gfx name to codename, as `codename_table.read_codename_table` finds it in a tree. It can be empty.
CodenameTable = Mapping[str, str]


def get_codename(architecture: str, dialect: Dialect, codename_table: CodenameTable | None = None) -> str:
    """Return the prefix of the architecture's file names. For newer GPUs, that is the gfx name."""
    if architecture in PORTABLE_ARCHITECTURES:
        return PORTABLE_CODENAME
    if dialect is Dialect.CLASSIC and codename_table and architecture in codename_table:
        return codename_table[architecture]
    return _CODENAMES[dialect].get(architecture, architecture)


def get_skip_reason(path: str, logic: LogicFile, codename_table: CodenameTable | None = None) -> str | None:
    """Return why a build would skip the logic file because of its name `path`, or None if that is not established."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if logic.dialect is Dialect.TENSILELITE:  # selects by the header's architecture
        return None if suffix == ".yaml" else "tensilelite reads only files whose name ends in .yaml; rename it"
    if suffix not in (".yaml", ".yml"):
        return "Tensile reads only files whose name ends in .yaml or .yml; rename it"
    architecture = logic.architecture
    codename = get_codename(architecture, logic.dialect, codename_table)
    accepted_names = [codename, PORTABLE_CODENAME]
    if codename == architecture and architecture not in (codename_table or {}):
        # The built-in table cannot know every version of Tensile.
        accepted_names += [LATER_CODENAMES.get(architecture, codename), str(logic.get_value("ScheduleName"))]
    if any(name in stem for name in accepted_names):
        return None
    return f"Tensile skips a {architecture} file without '{codename}' in its name; rename it"


def is_known_name(name: str) -> bool:
    """Return whether `name` is a gfx name or a built-in codename."""
    return any(name == codename for _, codename in _CODENAME_PAIRS) or get_isa(name) is not None


def is_released_target(architecture: str) -> bool:
    """Return whether `architecture` is a generic target, or a GPU that LLVM knew in 2026."""
    return any(pattern.fullmatch(architecture) for pattern in (_RELEASED_GPU_PATTERN, _GENERIC_NAME_PATTERN))


def is_valid_architecture(value: object) -> bool:
    """Return whether `value` is valid as the architecture of a header."""
    return value in PORTABLE_ARCHITECTURES or re.fullmatch(r"gfx[0-9]{1,3}[0-9a-f](?:[:-].+)?", str(value)) is not None


def get_isa(architecture: str) -> list[int] | None:
    match = _GFX_NAME_PATTERN.fullmatch(architecture)
    return [int(match[1]), int(match[2]), int(match[3], 16)] if match else None


def is_same_family(first: str, second: str) -> bool:
    """Return whether both are gfx9 or older, or both are later. The two groups differ in their wavefront size."""
    return len({(get_isa(architecture) or [0])[0] > 9 for architecture in (first, second)}) == 1


def parse_isa(value: object) -> object:
    """Return the value of an ISA key as a list, also if it is a string such as '[9, 0, 10]'."""
    return list(map(int, re.findall(r"[0-9]{1,9}", value))) if isinstance(value, str) else value


def is_foreign_isa(value: object, expected_isa: list[int] | None) -> bool:
    """Source kernels have zeros, which are valid for every architecture."""
    return parse_isa(value) not in ([0, 0, 0], expected_isa)


def strip_target_features(name: str) -> str:
    return _TARGET_FEATURES_PATTERN.sub("", name)


def parse_architecture(text: str) -> str:
    """Return the gfx name for a gfx name in any letter case, with any target features, or for a unique codename."""
    name = strip_target_features(full_name := text.strip().lower())
    message = f"'{text}' does not name one architecture"
    if not re.fullmatch(r"(?:[:+-](?:xnack|sram-?ecc)[+-]?)*", full_name.removeprefix(name)):
        hint = "only xnack and sramecc can follow a colon; separate architectures with semicolons or commas"
        raise TunepatchError(message, hint=hint)
    candidates = sorted(architecture for architecture, codename in _CODENAME_PAIRS if codename == name)
    if len(candidates) == 1:
        return candidates[0]
    if name in PORTABLE_ARCHITECTURES or get_isa(name) or _GENERIC_NAME_PATTERN.fullmatch(name):
        return name
    if match := re.fullmatch(r"(gfx[0-9a-f]+)v[0-9]+", name):
        raise TunepatchError(message, hint=f"it is a ScheduleName of {match[1]}, which where can select")
    if name == PORTABLE_CODENAME:
        raise TunepatchError(message, hint=f"portable logic is for {' or '.join(PORTABLE_ARCHITECTURES)}")
    if candidates:
        raise TunepatchError(message, hint=f"use one of {', '.join(candidates)}")
    raise TunepatchError(message + format_suggestion(name, _SHARED_CODENAMES, "use a name such as gfx90a"))


def parse_architecture_list(texts: Iterable[str]) -> list[str]:
    """Return distinct gfx names in the given order. A text can be a list as in CMake: 'gfx906:xnack-;gfx1030'."""
    architectures: list[str] = []
    for text in texts:
        architectures += map(parse_architecture, re.findall(r"[^;,\s]+", text) or [text])
    return list(dict.fromkeys(architectures))


# For these architectures, tensilelite matches DeviceNames against the GPU at run time, and rejects other ids.
CHIP_IDS = {"gfx950": ("75a0", "75a2", "75a3", "75a8", "75b0", "75b2", "75b3", "75b8")}


def is_known_chip(architecture: str, device: object) -> bool:
    prefix, _, chip_id = str(device).partition(" ")
    return prefix == "Device" and chip_id.lower() in CHIP_IDS[architecture]
