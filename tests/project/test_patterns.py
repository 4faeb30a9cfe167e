import re

from support.corpus import PROJECT

REGEX_TOKEN_PATTERN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\(\?>|\(|\)(?:[*+?]\+)?")


def find_non_atomic_groups(line):
    """Yield the offset of each group in `line` that is repeated possessively but is not atomic."""
    open_groups = []
    for token in REGEX_TOKEN_PATTERN.finditer(line, max(line.find("rb") if "rb" in line else line.find('r"'), 0)):
        if token[0].startswith("("):
            open_groups.append(token)
        elif token[0].startswith(")") and open_groups and (opener := open_groups.pop())[0] == "(" and token[0] != ")":
            yield opener.start()


def test_possessively_repeated_groups_are_atomic():
    """Before 3.11.5, as in Debian 12, `(?:ab)*+` keeps part of a repeat that failed. `(?>ab)*+` always works."""
    assert list(find_non_atomic_groups(r"(?:a[)]\))*+(?>b)*+(?:c)*")) == [0]
    for path in (PROJECT / "src").rglob("*.py"):
        for line in path.read_text().splitlines():
            assert not list(find_non_atomic_groups(line)), f"{path}: {line}"
