"""The header field that records which solutions a generated patch selects by SolutionIndex."""

import json
import os
import zlib
from collections import Counter
from typing import TYPE_CHECKING

from tunepatch.core.source_tree import SourceTree
from tunepatch.editing.edit import Edit
from tunepatch.editing.patch_info import OWN_FIELD_PREFIX
from tunepatch.editing.plan import Plan, Recipe, make_plan
from tunepatch.errors import TunepatchError
from tunepatch.patches.dep3 import Header

if TYPE_CHECKING:
    from tunepatch.tensile.index_tracking import SelectionRecord

SOLUTIONS_FIELD = f"{OWN_FIELD_PREFIX}Solutions"


def plan_and_record_solutions(
    recipe: Recipe, tree: SourceTree, header: Header, allow_already_applied: bool = False
) -> Plan:
    """Plan `recipe` with each SolutionIndex following its record in `header`, and update those records."""
    if not any("SolutionIndex" in repr(edit) for edit in recipe.edits):  # avoids importing the Tensile model
        header.set_field(SOLUTIONS_FIELD, [])
        return make_plan(recipe, tree, allow_already_applied)
    from tunepatch.tensile.index_tracking import IndexTrackingEdit, get_index_selectors

    records = _parse_records(header.get_values(SOLUTIONS_FIELD))
    hint = f"select it by its current index or name; to use the index as written, delete the {SOLUTIONS_FIELD} lines"
    edits, tracking_edits, occurrences = list(recipe.edits), {}, Counter[str]()
    for index, edit in enumerate(recipe.edits):
        if get_index_selectors(edit):
            checksum = _compute_selection_checksum(edit, tree)
            occurrences[checksum] += 1
            edit_id = f"{checksum}.{occurrences[checksum]}"
            edits[index] = tracking_edits[edit_id] = IndexTrackingEdit(edit, records.get(edit_id), hint)
    plan = make_plan(recipe._replace(edits=edits), tree, allow_already_applied)
    lines = [
        f"{edit_id} {json.dumps({path: selections})}"
        for edit_id, tracking_edit in tracking_edits.items()
        for path, selections in (tracking_edit.record or {}).items()
    ]
    header.set_field(SOLUTIONS_FIELD, lines)
    return plan


def _compute_selection_checksum(edit: Edit, tree: SourceTree) -> str:
    """The checksum changes when the user edits what `edit` selects, which invalidates its record."""
    from tunepatch.tensile.index_tracking import SELECTOR_NAMES

    # Both are normalised as in a Tunepatch-Edit field, from which `refresh` reads the edit.
    selectors = json.loads(json.dumps([getattr(edit, name, {}) for name in SELECTOR_NAMES], default=str))
    paths = [
        [tree.resolve_path(path) if os.path.isabs(path) else path for path in group]
        for group in (edit.paths, edit.exclude)
    ]
    return f"{zlib.crc32(json.dumps([edit.name, selectors, paths], sort_keys=True).encode()):08x}"


def _parse_records(lines: list[str]) -> dict[str, "SelectionRecord"]:
    from tunepatch.tensile.index_tracking import SolutionFingerprint

    records: dict[str, SelectionRecord] = {}
    try:
        for line in lines:
            edit_id, _, json_text = line.partition(" ")
            for path, selections in json.loads(json_text).items():
                records.setdefault(edit_id, {})[path] = {
                    name: [SolutionFingerprint.parse_fields(fields) for fields in fingerprints]
                    for name, fingerprints in selections.items()
                }
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        hint = "restore it, or delete those lines to use each SolutionIndex as written"
        raise TunepatchError(f"a {SOLUTIONS_FIELD} line of the patch is damaged", hint=hint) from error
    return records
