"""Input beyond a limit is rejected quickly, with one message."""

import resource

import pytest

from support.running import assert_cli_error, replace_text, run_cli, write_files
from support.samples import COPY, VEGA


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


NESTED_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("[" * 100_000, "100 levels"),
        ("- " * 100_000 + "x\n", "100 levels"),
        (NESTED_ALIASES, "2,000,000 values"),
    ],
    ids=["flow", "block", "aliases"],
)
def test_yaml_beyond_limit_is_rejected(tmp_path, content, limit):
    write_files(tmp_path, {"a.yaml": f"{content}\n? ReplacementKernel\n"})
    assert limit in assert_cli_error(tmp_path, "check", preexec_fn=set_resource_limits)
    assert limit in assert_cli_error(tmp_path, "run", "a.yaml", preexec_fn=set_resource_limits)


@pytest.mark.slow
def test_excessive_width_and_file_size_are_rejected(tree):
    assert "from 1 to 256" in assert_cli_error(tree, "clblast", "widen", "1000000000", preexec_fn=set_resource_limits)
    with open(tree / "huge.yaml", "wb") as file:
        file.truncate(2 << 30)
    assert "limit of 1 GiB" in run_cli(tree, "check", status=2, preexec_fn=set_resource_limits).err


@pytest.mark.parametrize(
    ("path", "edit"), [(VEGA, ["tensile", "remove-key", "DepthU"]), (COPY, ["clblast", "widen", "18"])]
)
def test_cr_line_endings_are_rejected(tree, path, edit):
    replace_text(tree / path, "\n", "\r", -1)
    assert f"{path}:1: a line ends in CR alone" in assert_cli_error(tree, *edit, "-i")
