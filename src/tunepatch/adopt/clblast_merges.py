"""`clblast.merge` of headers that hold only the added and modified rows."""

from collections.abc import Iterator

from tunepatch.adopt.clblast import diff_database
from tunepatch.adopt.equivalence import read_database_header
from tunepatch.adopt.recipe_builder import Proposal, RecipeBuilder
from tunepatch.clblast import emitter
from tunepatch.clblast.diff import HeaderDiff
from tunepatch.clblast.editor import DatabaseEditor
from tunepatch.clblast.model import Header, Row
from tunepatch.clblast.names import DEFAULT
from tunepatch.core.splice import Span, apply_splices, normalize_splices
from tunepatch.errors import TunepatchError


def adopt_row_increments(builder: RecipeBuilder) -> None:
    increments = {}
    for path, diff in diff_database(builder).items():
        current, target = read_database_header(builder.tree, path), read_database_header(builder.target, path)
        if current and target and (rows := list(_iter_mergeable_rows(builder, current, target, diff))):
            splices = [emitter.make_removal(target, span) for span in _iter_other_spans(target, rows)]
            increments[path] = apply_splices(target.data, normalize_splices(target.data, splices))
    if increments:
        proposal = Proposal("clblast.merge", {"from": builder.write_temporary_inputs("database", increments)})
        builder.add_first_valid_edit([proposal], increments)
        builder.add_first_valid_edit([proposal.copy_with({"device": DEFAULT})], increments)


def _iter_mergeable_rows(builder: RecipeBuilder, current: Header, target: Header, diff: HeaderDiff) -> Iterator[Row]:
    """Yield the changed rows of `target` and the defaults of their blocks, except those that an edit would refuse."""
    editor = DatabaseEditor(builder.tree)
    row_keys = {
        (change.kernel, change.precision, change.block_key, device)
        for change in (*diff.rows_added, *diff.rows_modified)
        for device in (change.device, DEFAULT)
    }
    current_entries = {str(entry): entry for entry in current.entries if not entry.is_fallback}
    for entry in target.entries:
        current_entry = current_entries.get(str(entry))
        if current_entry is None or set(current_entry.parameters) != set(entry.parameters):
            continue
        for row in entry.iter_rows():
            if (entry.kernel, entry.precision, row.block.key, row.name) in row_keys:
                old_row = current_entry.get_row(row.block.key, row.name)
                try:
                    editor.validate_row(current_entry, row.name, entry.parameters, row.values, old_row)
                except TunepatchError:
                    continue
                yield row


def _iter_other_spans(header: Header, rows: list[Row]) -> Iterator[Span]:
    """Yield the vendors, blocks and rows of `header` that neither are nor contain one of `rows`."""
    row_spans, blocks = {row.span for row in rows}, {row.block for row in rows}
    for vendor in (vendor for entry in header.entries for vendor in entry.vendors):
        if blocks.isdisjoint(vendor.blocks):
            yield vendor.span
            continue
        for block in vendor.blocks:
            if block in blocks:
                yield from (row.span for row in block.rows if row.span not in row_spans)
            else:
                yield block.span
