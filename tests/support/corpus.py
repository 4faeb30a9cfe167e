"""Upstream source trees, kept outside the project. TUNEPATCH_SHARED names their directory (default: ../shared)."""

import os
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TUNEPATCH_SHARED", PROJECT.parent / "shared"))
LOGIC = "library/src/blas3/Tensile/Logic"


def unpack_corpus(name, parent):
    directory = parent / name
    directory.mkdir()
    subprocess.run(["tar", "-xf", SHARED / "corpus" / f"{name}.tar.xz", "-C", directory], check=True)
    return directory
