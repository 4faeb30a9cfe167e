"""The directories in which jobs run. Each is built on first use, beside the others in one work directory."""

import shutil
import subprocess

import yaml

from bench import dict_form, scale
from bench.timing import BenchmarkError, run_shell
from support.corpus import PROJECT, unpack_corpus

ROCBLAS, OLD_HIPBLASLT, HIPBLASLT = "rocblas-5.5.1", "hipblaslt-2024-10", "hipblaslt-2025-05"
DICT_FORM = "hipblaslt-dict-form"
CLBLAST, TUNING_COMMITS = "clblast-1.7.0", "tuning-commits"
MERGE_COMMIT = "af5c52063"  # merges into a file of 2.9 MB
LARGE_PATCH_BYTES = 200 * scale.MEGABYTE


def prepare_input(name, work_directory):
    """Return the directory of the input `name`, and build it unless an earlier job or run has."""
    directory = work_directory / name
    completion_marker = work_directory / f"{name}.complete"
    if not completion_marker.exists():
        shutil.rmtree(directory, ignore_errors=True)
        _BUILDERS.get(name, _build_repository)(directory)
        completion_marker.touch()
    return directory


def _build_repository(directory):
    unpack_corpus(directory.name, directory.parent)
    run_shell("git init -q && git add -A && git -c user.name=b -c user.email=b@example.org commit -qm b", directory)
    run_shell("sleep 1 && git status -s && sync", directory)  # so that git trusts its index, as in a real checkout


def _build_release_pair(directory):
    directory.mkdir()
    for link_name, corpus_name in (("old", OLD_HIPBLASLT), ("new", HIPBLASLT)):
        corpus_directory = prepare_input(corpus_name, directory.parent)
        shutil.copytree(corpus_directory / "library", directory / link_name / "library", symlinks=True)


def _build_dict_form(directory):
    dict_form.convert_tree(prepare_input(HIPBLASLT, directory.parent) / "library", directory / "library")


def _build_monorepo(directory):
    """No corpus has Tensile's benchmark configurations, so 500 copies of the fixture represent them."""
    shutil.copytree(prepare_input(HIPBLASLT, directory.parent) / "library", directory / "library", symlinks=True)
    (directory / "library/Configs").mkdir()
    for index in range(500):
        shutil.copy(PROJECT / "fixtures/rocblas/Configs/dgemm.yaml", directory / f"library/Configs/dgemm{index}.yaml")


def _build_large_patch(directory):
    """Write the diff of the two hipBLASLt releases, up to the first file boundary after 200 MB."""
    releases = prepare_input("hipblaslt-releases", directory.parent)
    directory.mkdir()
    with (
        subprocess.Popen(["diff", "-ruN", "old", "new"], cwd=releases, stdout=subprocess.PIPE) as process,
        open(directory / "large.patch", "wb") as patch_file,
    ):
        for line in process.stdout:
            if line.startswith(b"diff ") and patch_file.tell() >= LARGE_PATCH_BYTES:
                process.terminate()
                return
            patch_file.write(line)
    raise BenchmarkError(f"the diff of the releases is shorter than {LARGE_PATCH_BYTES} bytes")


def _build_merge(directory):
    """One upstream merge, as trees, as a patch, and as the three files of a merge driver."""
    shutil.copytree(prepare_input(TUNING_COMMITS, directory.parent) / MERGE_COMMIT, directory)
    run_shell("diff -ru before after > commit.patch || test $? = 1", directory)
    base_path = max(directory.glob("before/**/*.yaml"), key=lambda path: path.stat().st_size)
    shutil.copy(base_path, directory / "base.yaml")
    shutil.copy(directory / "after" / base_path.relative_to(directory / "before"), directory / "theirs.yaml")
    base_text = base_path.read_text()
    size = yaml.load(base_text, yaml.CSafeLoader)[7][0][0]
    first_row = f"- - - {size}\n"
    if first_row not in base_text:
        raise BenchmarkError(f"{base_path} has no line {first_row!r}")
    new_row = f"- - - {[7, 7, *size[2:]]}\n    - [0, 1.5]\n"
    (directory / "ours.original").write_text(base_text.replace(first_row, new_row + " " + first_row[1:], 1))


def _get_scale_template(directory):
    [path] = prepare_input(TUNING_COMMITS, directory.parent).glob("0357bb47e6/before/**/*.yaml")
    return path


def _build_scale_trees(directory):
    template_path = _get_scale_template(directory)
    scale.generate_tree(template_path, directory / "large", 5500 * scale.MEGABYTE, 2500)
    scale.generate_tree(template_path, directory / "small", 550 * scale.MEGABYTE, 250)


def _build_scale_files(directory):
    template_path = _get_scale_template(directory)
    scale.generate_merge_input(template_path, directory / "large", 100 * scale.MEGABYTE, 100_000)
    scale.generate_merge_input(template_path, directory / "small", 10 * scale.MEGABYTE, 10_000)


_BUILDERS = {
    DICT_FORM: _build_dict_form,
    "hipblaslt-releases": _build_release_pair,
    "monorepo": _build_monorepo,
    "large-patch": _build_large_patch,
    "merge": _build_merge,
    "scale-trees": _build_scale_trees,
    "scale-files": _build_scale_files,
}
