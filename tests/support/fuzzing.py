"""Mutated inputs for the fuzz tests. TUNEPATCH_EXAMPLES sets the number of cases for each test."""

import tempfile

from hypothesis import strategies as st

import tunepatch
from support.running import read_tree, write_files

FUZZ_TOKENS = [
    *(bytes([byte]) for byte in b" \n\r\t-:#&*'\"\\[]{}()<>,./|?!@+019a\0\xff"),
    *(b"<<: ", b"/*", b"//", b'R"(', b"null", b"\n---\n", "é".encode()),
]


@st.composite
def mutate_bytes(draw, original):
    """Replace one to three random ranges of `original` with up to two tokens each."""
    data = bytearray(original)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.randoms(use_true_random=False)).randrange(len(data) + 1)
        length = draw(st.sampled_from([0, 0, 1, 2, 9, 80, 9999]))
        data[start : start + length] = b"".join(draw(st.lists(st.sampled_from(FUZZ_TOKENS), max_size=2)))
    return bytes(data)


def edit_files(files, edit, *, allow_error):
    """Return `files` after `edit`, or None if `allow_error` is set and the edit fails without modifying them."""
    with tempfile.TemporaryDirectory() as root:
        write_files(root, files)
        try:
            plan = tunepatch.plan(edit, root, jobs=1)
            diff = plan.diff()
            plan.write()
        except tunepatch.TunepatchError:
            if not allow_error:
                raise
            assert read_tree(root) == files
            return None
        edited_files = read_tree(root)
    assert bool(diff) == (edited_files != files)
    return edited_files
