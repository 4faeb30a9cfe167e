from hypothesis import given
from hypothesis import strategies as st

from support.running import assert_cli_error, run_cli, write_files
from support.samples import edit_text
from tunepatch import TunepatchError


@given(st.text("ab\n", max_size=12), st.text("ab", min_size=1, max_size=3), st.text("ab", max_size=4))
def test_replace_is_idempotent(text, old, new):
    try:
        result = edit_text("f", text, "source.replace", old=old, new=new)
    except TunepatchError:
        return
    assert result == text.replace(old, new) or old in new
    assert edit_text("f", result, "source.replace", old=old, new=new, optional=True) == result


def test_replace_leaves_binary_files_and_follows_line_endings(tmp_path):
    write_files(tmp_path, {"binary": b"a\nb\0", "dos": b"a\r\nb\r\n"})
    run_cli(tmp_path, "source", "replace", "a\nb", "a\nc", "-i")
    assert [(tmp_path / name).read_bytes() for name in ("binary", "dos")] == [b"a\nb\0", b"a\r\nc\r\n"]


def test_replace_rejects_utf16_file_with_old_text(tmp_path):
    write_files(tmp_path, {"a.txt": "old", "b.txt": "old".encode("utf-16")})
    assert "not UTF-8" in assert_cli_error(tmp_path, "source", "replace", "old", "new", "-i")
