"""Kernels, precisions and devices as the headers, the library and users name them."""

import re
from typing import NamedTuple

from tunepatch.core.text import decode_text, encode_text
from tunepatch.errors import TunepatchError, format_suggestion

DEFAULT = "default"
NAME_LENGTH = 50
ANY_PRECISION = -1
PRECISIONS = {"Half": 16, "Single": 32, "Double": 64, "ComplexSingle": 3232, "ComplexDouble": 6464}
# As the library spells a type, and the end of its constant in a header.
TYPES = {"CPU": "CPU", "GPU": "GPU", "accelerator": "Accelerator", DEFAULT: "All"}

_VENDORS = {
    "Intel(R) Corporation": "Intel",
    "GenuineIntel": "Intel",
    "Advanced Micro Devices, Inc.": "AMD",
    "NVIDIA Corporation": "NVIDIA",
}
_ARCHITECTURES = {"gfx803": "Fiji", "gfx900": "Vega", "": DEFAULT}


class BlockKey(NamedTuple):
    """A block of rows. The same device name can occur in several."""

    vendor: str
    type: str
    architecture: str

    def __str__(self) -> str:
        return "the global default" if self == GLOBAL else f"{self.vendor} {self.type} '{self.architecture}'"


GLOBAL = BlockKey(DEFAULT, DEFAULT, DEFAULT)


def get_family_name(kernel: str) -> str:
    """Convert a name such as XgemmDirect to xgemm_direct."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", kernel).lower()


def normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def parse_precision(argument: str) -> int:
    spellings = {spelling: bits for name, bits in PRECISIONS.items() for spelling in (str(bits), name.lower())}
    if (bits := spellings.get(normalize_name(argument).removeprefix("k"))) is None:
        raise TunepatchError(
            f"unknown precision '{argument}'{format_suggestion(argument, spellings, 'use 16, 32, 64, 3232 or 6464')}"
        )
    return bits


def parse_device_type(argument: str) -> str:
    for name, constant in TYPES.items():
        if normalize_name(argument) in (name.lower(), constant.lower()):
            return name
    raise TunepatchError(f"unknown device type '{argument}'; use CPU, GPU, accelerator or default")


def normalize_vendor(reported_name: str) -> str:
    return _VENDORS.get(reported_name, reported_name)


def normalize_architecture(reported_name: str) -> str:
    return _ARCHITECTURES.get(reported_name, reported_name)


def get_lookup_name(reported_name: str) -> str:
    """Return the name that the library searches for. It does not strip white space."""
    return decode_text(encode_text(reported_name.replace("pthread-", "", 1))[:NAME_LENGTH])


def get_stored_name(argument: str) -> str:
    """Return the name that a row stores for this device, without its padding."""
    return get_lookup_name(argument.strip()).rstrip()
