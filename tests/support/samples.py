"""Paths of the files in fixtures/, and helpers that apply an edit through the Python API."""

import tempfile
from pathlib import Path

import tunepatch
from support.corpus import PROJECT
from support.running import write_files

FIXTURES = PROJECT / "fixtures"
VEGA = "rocblas/Logic/asm_full/vega20/vega20_Cijk_Ailk_Bjlk_DB.yaml"
NAVI = "rocblas/Logic/asm_full/navi21/navi21_Cijk_Ailk_Bjlk_DB.yaml"
ARCHIVED = "rocblas/Logic/archive/vega20_Cijk_Ailk_Bjlk_DB.yaml"
RANGES = "rocblas/Logic/asm_lite/hip_Cijk_Ailk_Bjlk_DB.yaml"
TREES = "rocblas/Logic/asm_full/aldebaran/aldebaran_Cijk_Ailk_Bjlk_DB_dtree.yaml"
DEFAULTS = "hipblaslt/Logic/gfx950/Equality/gfx950_Cijk_Alik_Bljk_HHS.yaml"
COPY = "clblast/src/database/kernels/copy/copy_32.hpp"
XGEMM = "clblast/src/database/kernels/xgemm/xgemm_32.hpp"
RECIPE = "debian/tunepatch/dfsg.yaml"
DISABLE = "tensile.disable-replacement-kernels"


def apply_edit(root, name, /, **keys):
    plan = tunepatch.plan(tunepatch.edit(name, **keys), root, jobs=1)
    plan.write()
    return plan


def edit_text(path, content, name, /, **keys):
    """Return `content` after applying the edit `name` to it as the file `path`."""
    with tempfile.TemporaryDirectory() as root:
        apply_edit(write_files(root, {path: content}), name, **keys)
        return Path(root, path).read_bytes().decode()
