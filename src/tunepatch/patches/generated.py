"""The text of a generated patch, and the detection of manual edits to its hunks."""

import re
import zlib

from tunepatch.core.source_tree import SourceTree
from tunepatch.core.unified_diff import iter_file_diffs, needs_quotes
from tunepatch.editing.patch_info import OWN_FIELD_PREFIX, PatchInfo
from tunepatch.editing.plan import Plan, Recipe
from tunepatch.errors import TunepatchError
from tunepatch.patches import environment
from tunepatch.patches.dep3 import DESCRIPTION_CHECKSUM_FIELD, DIFF_START_PATTERN, Header
from tunepatch.patches.diffstat import format_diffstat

_HUNKS_CHECKSUM_FIELD = f"{OWN_FIELD_PREFIX}Hunks"


def render_quilt_patch(header: Header, plan: Plan, show_function: bool) -> bytes:
    """Return the patch of `plan`, after recording the checksum of its hunks in `header`."""
    for path in filter(needs_quotes, plan.paths):
        raise TunepatchError("dpkg-source cannot patch a file with such a name", path, hint="rename or exclude it")
    diffs = list(iter_file_diffs(plan.changes, show_function))
    body = b"".join(diff.text for diff in diffs)
    header.set_field(_HUNKS_CHECKSUM_FIELD, [_compute_checksum(body)])
    return header.render_text(format_diffstat(diffs)) + body


def render_mail_patch(recipe: Recipe, plan: Plan, show_function: bool) -> list[bytes]:
    """Return the parts of a patch for `git am`. It has no Tunepatch fields, because `refresh` does not manage it."""
    info, header = fill_header_defaults(recipe, plan.changes), Header()
    header.update_fields(
        info if info.author else info.merge_values(author=environment.find_git_author(plan.changes.root))
    )
    header.set_field(DESCRIPTION_CHECKSUM_FIELD, [])
    plan.notes += check_author(header)
    if prefix := re.match(r"(?i)\[(?!PATCH)[^\]]*\]|re:", info.subject or ""):
        plan.notes.append(f"git am removes '{prefix[0]}' from the subject unless you pass it --keep")
    diffs = list(iter_file_diffs(plan.changes, show_function))
    if any(b"\r\n" in diff.text for diff in diffs):
        plan.notes.append("the patch has CRLF line endings, so git am needs --keep-cr")
    return [header.render_text(format_diffstat(diffs)), *(diff.text for diff in diffs)]


def fill_header_defaults(recipe: Recipe, source_tree: SourceTree) -> PatchInfo:
    """Return `recipe.patch` with a default for each of subject, author and date that it lacks."""
    info = recipe.patch
    return info._replace(date=info.date or environment.get_source_date()).merge_values(
        subject=info.subject or format_default_subject(recipe),
        author=info.author or environment.find_maintainer(source_tree),
    )


def format_default_subject(recipe: Recipe) -> str:
    return "; ".join(dict.fromkeys(edit.format_subject() for edit in recipe.edits))


def check_author(header: Header) -> list[str]:
    """Return a note if `header` has no From field with an address."""
    if authors := header.get_values("From"):
        return (
            [] if "@" in authors[0] else ["the author has no email address, which git am needs; write 'Name <address>'"]
        )
    return ["the patch names no author, which git am needs; set DEBFULLNAME and DEBEMAIL, or use --author"]


def has_edited_hunks(patch: bytes) -> bool:
    if (start := DIFF_START_PATTERN.search(patch)) is None:
        return False
    return Header(patch).get_values(_HUNKS_CHECKSUM_FIELD) != [_compute_checksum(patch[start.start() :])]


def list_hunk_starts(patch: bytes) -> list[bytes]:
    return sorted(re.findall(rb"\n@@ -[0-9]+", patch))


def _compute_checksum(diff: bytes) -> str:
    """Subtract the removed lines from the added ones, so that the result does not depend on how hunks are aligned."""
    added_lines = re.findall(rb"\n\+(?!\+\+ )(.*)", diff)
    removed_lines = re.findall(rb"\n-(?!-- |- \n)(.*)", diff)
    return f"{(sum(map(zlib.crc32, added_lines)) - sum(map(zlib.crc32, removed_lines))) % (1 << 32):08x}"
