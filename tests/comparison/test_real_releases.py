"""`diff` on upstream's tuning commits and releases."""

from operator import add

import pytest

import tunepatch
from support.reference_model import count_differences, load_reference
from support.running import run_cli

pytestmark = pytest.mark.slow

# Sizes added, removed and reassigned; solutions added and removed.
COMMIT_COUNTS = {
    "cda9002f4": (2, 0, 0, 0, 0),
    "43582824d": (8, 0, 0, 8, 0),
    "d85f30587": (4, 0, 4, 8, 4),
    "af5c52063": (2, 0, 2, 4, 2),
    "d0ae27514": (0, 0, 4, 4, 4),
    "b579b6d86": (0, 0, 8, 7, 0),
    "d301de9ef7": (5, 0, 0, 5, 0),
    "0357bb47e6": (2, 0, 0, 2, 0),
    "a11ccf64ef": (2, 0, 0, 2, 0),
    "ed380d51d5": (1, 0, 1, 2, 1),
    "5108c9f486": (2, 0, 1, 1, 1),
    "155340efa3": (1, 0, 0, 0, 0),
    "e79c88ef9d": (5, 0, 1, 6, 1),
    "4f1215afc8": (0, 21, 0, 0, 16),
    "c247cc3bfa": (0, 2, 0, 0, 1),
    "4e8c31b7fd": (0, 0, 0, 0, 0),
    "46ee15623": (0, 0, 1, 0, 0),
    "87bcdb1ef": (0, 0, 2, 0, 0),
    "919107bee": (0, 0, 0, 0, 64),
    "68abd70c": (0, 0, 0, 0, 0),
}


@pytest.mark.parametrize("commit", COMMIT_COUNTS)
def test_commit_counts_agree_with_reference_model(corpus, commit):
    before, after = (corpus("tuning-commits") / commit / side for side in ("before", "after"))
    comparison = tunepatch.diff(before, after, jobs=1)
    keys = ("sizes_added", "sizes_removed", "sizes_reassigned", "solutions_added", "solutions_removed")
    assert tuple(comparison.summary[key] for key in keys) == COMMIT_COUNTS[commit]
    assert comparison.summary["solutions_modified"] == 0
    reference_counts, is_equivalent = (0,) * len(keys), True
    for path in before.rglob("*.yaml"):
        old, new = (load_reference((root / path.relative_to(before)).read_bytes()) for root in (before, after))
        reference_counts = tuple(map(add, reference_counts, count_differences(old, new)))
        is_equivalent &= old.is_equivalent(new)
    assert (reference_counts, is_equivalent) == (COMMIT_COUNTS[commit], comparison.is_equivalent)


def test_small_commit_names_each_size_with_both_kernels(corpus):
    lines = run_cli(corpus("tuning-commits") / "d0ae27514", "diff", "before", "after", status=1).out.splitlines()
    assert len(lines) <= 30
    size_indices = [index for index, line in enumerate(lines) if line.startswith("  [19456, 256, 1, ")]
    assert len(size_indices) == 4
    for index in size_indices:
        assert "_MT128x128x32_" in lines[index]
        assert "_MT128x128x64_" in lines[index + 1]


@pytest.mark.parametrize(
    ("old", "new", "expected_lines"),
    [
        (
            "hipblaslt-2024-10",
            "hipblaslt-2025-05",
            ["Architectures added: gfx1103, gfx1150, gfx1151, gfx950", "Architectures removed: gfx940, gfx941"],
        ),
        ("clblast-1.5.3", "clblast-1.7.0", ["Devices added for Apple: Apple M1, Apple M2 Max"]),
    ],
)
def test_release_summary_fits_100_lines(corpus, old, new, expected_lines):
    lines = run_cli(corpus(old), "diff", ".", corpus(new), status=1).out.splitlines()
    assert len(lines) <= 100
    assert set(expected_lines) <= set(lines)
