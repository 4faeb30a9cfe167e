"""The dh add-on from debian/, in real package builds."""

import pytest

from support.packages import create_source_package
from support.running import read_tree, replace_text, run_cli, run_command, write_files
from support.samples import ARCHIVED, NAVI, RECIPE, VEGA

pytestmark = pytest.mark.slow

RETARGET_RECIPE = """edits:
  - tensile.retarget: {from: gfx1030, to: gfx1031, move: true}
  - clblast.widen: {width: 18}
"""


@pytest.fixture
def package(tree):
    create_source_package(tree)
    return write_files(
        tree, {"debian/tunepatch/moves.yaml": RETARGET_RECIPE, "debian/install": "rocblas clblast usr/share/sample\n"}
    )


@pytest.fixture
def run_in_package(package, build_environment):
    return lambda *command, **options: run_command(command, package, env=build_environment, **options)


def test_repeated_build_restores_sources(package, run_in_package):
    run_cli(package, "tensile", "remove-key", "StaggerU", "--quilt", "x.patch")
    write_files(package, {"debian/tunepatch/once.yaml": "edits: [tensile.remove-key: {key: GlobalSplitU}]"})
    run_cli(package, "run", "debian/tunepatch/once.yaml", "--quilt", "once.patch")  # a second run of it would fail
    run_in_package("dpkg-source", "--before-build", ".")
    original_files = read_tree(package)
    for _ in range(2):
        run_in_package("dpkg-buildpackage", "-d", "-us", "-uc")
        install_directory = package / "debian/sample/usr/share/sample"
        assert (install_directory / NAVI.replace("navi21", "navi22")).exists()
        assert not (install_directory / NAVI).exists()
        assert "Kernel: true" not in (install_directory / VEGA).read_text()
    run_in_package("debian/rules", "clean")
    run_in_package("dpkg-source", "-b", ".")
    assert read_tree(package).items() >= original_files.items()
    assert not (package / NAVI.replace("navi21", "navi22")).parent.exists()


def test_enabled_replacement_kernel_fails_build(package, run_in_package):
    replace_text(package / RECIPE, "expect: 4", "exclude: rocblas/Logic/archive")
    assert ARCHIVED in run_in_package("debian/rules", "build", status=2).out
    with open(package / "debian/rules", "a") as rules:
        rules.write("override_dh_tunepatch:\n\tdh_tunepatch -- --exclude rocblas/Logic/archive\n")
    run_in_package("debian/rules", "build")


def test_preserved_original_is_kept_by_clean_target(package, run_in_package):
    original_data = (package / VEGA).read_bytes()
    run_in_package("debian/rules", "build")
    write_files(package, {VEGA: "modified"})
    run_in_package("debian/rules", "clean")
    assert (package / "debian/tunepatch-originals" / VEGA).read_bytes() == original_data
