import os
import sys

import pytest

from support.corpus import PROJECT
from support.running import require_programs, write_files


@pytest.fixture
def build_environment(tmp_path):
    """Environment variables with which dh finds this checkout's add-on and tunepatch."""
    require_programs("dh", "dpkg-buildpackage", "fakeroot", "make")
    bin_directory = write_files(
        tmp_path / "bin", {"tunepatch": f'#!/bin/sh\nexec {sys.executable} -m tunepatch "$@"\n'}
    )
    (bin_directory / "tunepatch").chmod(0o755)
    addon_directory = PROJECT / "debian/addon"
    return {"PATH": f"{bin_directory}:{addon_directory}:{os.environ['PATH']}", "PERL5LIB": str(addon_directory)}
