"""A queue of generated and manual patches is carried to a new upstream release, with quilt, gbp and dpkg."""

import json
import shutil

import pytest
import yaml

from support.logic_text import load_file
from support.packages import CHANGELOG, commit_all, create_source_package
from support.running import read_tree, replace_text, run_cli, run_tool, write_files

pytestmark = pytest.mark.slow

VEGA, NAVI, FIJI = "Logic/vega20_A.yaml", "Logic/navi21_A.yaml", "Logic/r9nano_A.yaml"
ARCHITECTURES = {VEGA: ("vega20", "gfx906"), NAVI: ("navi21", "gfx1030"), FIJI: ("r9nano", "gfx803")}
QUILT_REFRESH = ["quilt", "refresh", "-p", "ab", "--no-timestamps", "--no-index"]
RECIPES = {
    "backport": "edits: [tensile.merge: {base: fix/before, from: fix/after}]\n",
    "stripped-kernels": "edits: [lint.fix: {select: missing-custom-kernel}]\n",
}
SOLUTION_KEYS = {
    "plain": {"DepthU": 8},
    "faulty": {"DepthU": 16},
    "custom": {"DepthU": 24, "CustomKernelName": "Stripped"},
    "prebuilt": {"DepthU": 32, "ReplacementKernel": True},
    "backported": {"DepthU": 40},
    "inserted": {"DepthU": 48},
}


def make_logic(path, *names):
    """Return logic with the solutions in `names`. Each serves one size, which is derived from its DepthU."""
    solutions = [
        {"KernelLanguage": "Assembly", "SolutionIndex": index, "SolutionNameMin": name, **SOLUTION_KEYS[name]}
        for index, name in enumerate(names)
    ]
    rows = [[[solution["DepthU"], 64, 1, 64], [solution["SolutionIndex"], 1.5]] for solution in solutions]
    header = [{"MinimumRequiredVersion": "4.33.0"}, *ARCHITECTURES[path], ["Device 66a0"]]
    sections = [(header, None), ([{"OperationType": "GEMM"}, solutions], False), ([[2, 3, 0, 1], rows, None], None)]
    return "".join(yaml.safe_dump(items, default_flow_style=style) for items, style in sections)


def make_release(build_flags, *new_names):
    return {
        VEGA: make_logic(VEGA, *new_names, "plain", "faulty", "custom", "prebuilt"),
        NAVI: make_logic(NAVI, *new_names, "plain"),
        FIJI: make_logic(FIJI, "plain"),
        "Tensile/CustomKernels/README": "The kernels were stripped from this tarball.\n",
        "flags.cmake": f'set(FLAGS "{build_flags}")\n',
    }


def read_solution_names(path):
    """Return the name of the solution that serves each size."""
    logic = load_file(path)
    return {size[0]: logic[5][index]["SolutionNameMin"] for size, (index, _) in logic[7]}


def create_patch_queue(root):
    write_files(
        root / "debian",
        {
            "install": "Logic flags.cmake usr/share/sample\n",
            "tunepatch/trim.yaml": "edits: [tensile.keep-architectures: {architectures: 'gfx906:xnack-;gfx1030'}]\n",
            "tunepatch/fix/before/navi21_A.yaml": make_logic(NAVI, "plain"),
            "tunepatch/fix/after/navi21_A.yaml": make_logic(NAVI, "plain", "backported"),
            "tunepatch.toml": '[check]\nrequire-architecture = ["gfx906", "gfx1030"]\n',
        }
        | {f"tunepatch/{name}.yaml": text for name, text in RECIPES.items()},
    )
    run_cli(root, "tensile", "drop-solutions", "--where", "SolutionIndex=1", VEGA, "--quilt", "faulty.patch")
    run_cli(root, "run", "debian/tunepatch/backport.yaml", "--quilt", "backport.patch")
    for arguments in (["push", "-a"], ["new", "flags.patch"], ["add", "flags.cmake"]):
        run_tool(root, "quilt", *arguments)
    replace_text(root / "flags.cmake", " -march=native", "")
    run_tool(root, *QUILT_REFRESH)
    run_tool(root, "quilt", "pop", "-a")
    run_cli(root, "run", "debian/tunepatch/stripped-kernels.yaml", "--quilt", "stripped-kernels.patch")
    run_cli(root, "tensile", "disable-replacement-kernels", "--quilt", "dfsg.patch")
    shutil.rmtree(root / ".pc")


def test_patch_queue_is_carried_to_new_release(tmp_path, build_environment):
    root = create_source_package(write_files(tmp_path / "sample", make_release("-O2 -march=native")))
    create_patch_queue(root)
    commit_all(root)
    run_tool(root, "gbp", "pq", "import")
    run_cli(root, "refresh", "--check")
    run_tool(root, "gbp", "pq", "export", "--drop")
    run_cli(root, "refresh", "--check")
    run_tool(root, "git", "add", "-A")
    run_tool(root, "git", "commit", "-qm", "Export the patch queue")

    write_files(root, make_release("-O3 -march=native", "inserted"))
    write_files(root, {"debian/changelog": f"{CHANGELOG.replace('1.0-1', '2.0-1')}\n{CHANGELOG}"})
    run_tool(tmp_path, "tar", "-czf", "sample_2.0.orig.tar.gz", "--exclude=debian", "--exclude=.git", "sample")
    comparison = json.loads(run_cli(root, "diff", "HEAD", ".", "--format", "json", status=1).out)
    assert sorted(file["path"] for file in comparison["files"]) == [NAVI, VEGA]

    assert "quilt push -f flags.patch" in run_cli(root, "refresh", status=1).err
    run_tool(root, "quilt", "push", "-f", "flags.patch", status=1)
    replace_text(root / "flags.cmake", " -march=native", "")
    (root / "flags.cmake.rej").unlink()
    run_tool(root, *QUILT_REFRESH)
    run_tool(root, "quilt", "pop", "-a")
    run_cli(root, "refresh")
    run_cli(root, "refresh", "--check")

    source_files, packages = read_tree(root, skip=("debian", ".pc", ".git")), []
    for _ in range(2):
        run_tool(root, "dpkg-buildpackage", "-d", "-us", "-uc", env=build_environment)
        packages.append((tmp_path / "sample_2.0-1_all.deb").read_bytes())
    assert packages[0] == packages[1]
    run_tool(tmp_path, "dpkg-deb", "-x", "sample_2.0-1_all.deb", "installed")
    installed = tmp_path / "installed/usr/share/sample"
    assert sorted(read_tree(installed)) == [NAVI, VEGA, "flags.cmake"]
    assert read_solution_names(installed / VEGA) == {48: "inserted", 8: "plain", 32: "prebuilt"}
    assert read_solution_names(installed / NAVI) == {48: "inserted", 8: "plain", 40: "backported"}
    assert (installed / "flags.cmake").read_text() == 'set(FLAGS "-O3")\n'
    run_cli(installed, "check")
    run_tool(root, "make", "-f", "debian/rules", "clean", env=build_environment)
    assert read_tree(root, skip=("debian", ".pc", ".git")) == source_files
