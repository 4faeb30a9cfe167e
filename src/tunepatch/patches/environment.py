"""The settings of dpkg and git, and the environment variables, that affect patches."""

import os
import re
from contextlib import suppress

from tunepatch.core.change_set import ChangeSet
from tunepatch.core.source_tree import SourceTree
from tunepatch.core.text import decode_text
from tunepatch.editing.patch_info import format_mail_date
from tunepatch.errors import TunepatchError


def get_vendor_name() -> str:
    """Return dpkg's current vendor in lower case. As in dpkg, DEB_VENDOR counts only if it has an origin file."""
    directory = os.environ.get("DPKG_ORIGINS_DIR", "/etc/dpkg/origins")
    vendor = os.environ.get("DEB_VENDOR") or "default"
    for file_name in (vendor, vendor.lower(), vendor.capitalize(), "default"):
        with suppress(OSError), open(os.path.join(directory, file_name), "rb") as file:
            if match := re.search(rb"(?mi)^Vendor:(.*)", file.read()):
                return decode_text(match[1]).strip().lower()
    return "debian"


def is_patch_queue_branch(root: str) -> bool:
    """Return whether `root` is a git work tree on a branch of `gbp pq`."""
    if not os.path.exists(os.path.join(root, ".git")):
        return False
    return _read_git_output(root, "symbolic-ref", "--quiet", "HEAD").startswith("refs/heads/patch-queue/")


def matches_git_revision(root: str, unpatched_tree: ChangeSet, subject: str) -> bool:
    """Return whether `unpatched_tree` has the sources of HEAD, or those before the last commit with `subject`."""
    if not os.path.exists(os.path.join(root, ".git")):
        return False
    paths, revisions = set(unpatched_tree.paths), ["HEAD"]
    log = _read_git_output(root, "log", "--first-parent", "--no-merges", "-n1000", "--format=%H %s")
    commits = (line.partition(" ") for line in log.split("\n"))
    revisions += [f"{commit}^" for commit, _, commit_subject in commits if subject and commit_subject == subject][:1]
    for revision in revisions:
        # An upstream release that includes the patches would also change other files, or other lines.
        names = _read_git_output(root, "diff", "--name-only", "--no-renames", "-z", revision, "--", ":!debian")
        if set(names.split("\0")[:-1]) <= paths and all(
            _read_git_output(root, "cat-file", "blob", f"{revision}:{path}")
            == decode_text(unpatched_tree.read_bytes(path) if unpatched_tree.is_file(path) else b"")
            for path in paths
        ):
            return bool(log)
    return False


def find_maintainer(source_tree: SourceTree) -> str | None:
    """Return 'Name <address>' from the same sources as Debian's tools."""
    name = os.environ.get("DEBFULLNAME") or os.environ.get("NAME")
    if address := (os.environ.get("DEBEMAIL") or os.environ.get("EMAIL") or "").strip():
        display_name, bracket, bare_address = address.rpartition("<")
        return f"{name or display_name} <{bare_address.rstrip('>')}>" if name or bracket else address
    control = source_tree.read_bytes("debian/control") if source_tree.is_file("debian/control") else b""
    return decode_text(match[1]) if (match := re.search(rb"(?mi)^Maintainer:(.*)", control)) else None


def find_git_author(root: str) -> str | None:
    """Return 'Name <address>' if git has one configured, rather than derived from the host name."""
    identity = _read_git_output(root, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    return identity[: identity.rfind(">") + 1] or None


def get_source_date() -> str | None:
    """Return SOURCE_DATE_EPOCH in the format of a mail header."""
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH", "").strip()):
        return None
    if not re.fullmatch(r"[0-9]{1,11}", epoch):
        raise TunepatchError(f"SOURCE_DATE_EPOCH is '{epoch}'", hint="set it to a number of seconds, or unset it")
    return format_mail_date(int(epoch))


def _read_git_output(root: str, *arguments: str) -> str:
    """Return an empty string if git fails or is not installed."""
    import subprocess

    try:
        return decode_text(subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False).stdout)
    except OSError:
        return ""
