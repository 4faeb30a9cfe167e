"""A comparison as one HTML page, without scripts or external resources."""

import html
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tunepatch.cli.reporters import diff_report
from tunepatch.cli.reporters.diff_blocks import (
    Block,
    Cell,
    Code,
    Heading,
    Items,
    Paragraph,
    Table,
    find_numeric_columns,
    format_cell,
)
from tunepatch.comparison.result import Comparison, FileDiff, FileStatus, sum_counts
from tunepatch.core.formatting import format_count
from tunepatch.tensile.diff import LogicDiff
from tunepatch.tensile.diff_sizes import SizeStatus, get_plot_point

_PAGE_START = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tuning changes</title><style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff; max-width: 78rem; margin: 2rem auto;
  padding: 0 1rem }
h1 { font-size: 1.5rem } h2 { font-size: 1.05rem; margin: 1.8rem 0 .5rem } summary { cursor: pointer }
code { font: .88em ui-monospace, monospace; overflow-wrap: anywhere }
.table { overflow-x: auto } table { border-collapse: collapse }
th, td { border-bottom: 1px solid #d8dee4; padding: .2rem .6rem; text-align: left; vertical-align: top;
  white-space: nowrap }
td:last-child { white-space: normal } .number { text-align: right; font-variant-numeric: tabular-nums }
.plots { display: flex; flex-wrap: wrap; gap: 1rem; margin: .5rem 0 } figure { width: 290px; margin: 0 }
figcaption { font-size: .8rem } svg text { font-size: 10px; fill: #57606a } svg path { fill: none }
.grid { stroke: #e6eaef } .unchanged { stroke: #b4bcc6; stroke-width: 4; stroke-linecap: round }
.added { stroke: #0072b2; stroke-width: 6; stroke-linecap: round }
.removed { stroke: #c62828; stroke-width: 1.6 } .reassigned { stroke: #e69f00; stroke-width: 8; stroke-linecap: square }
</style></head><body><h1>Tuning changes</h1>"""
# In drawing order. The shapes differ as well as the colours.
_MARKERS = {"unchanged": "h0", "reassigned": "h0", "added": "h0", "removed": "m-3-3l6 6m0-6l-6 6"}
_PLOT_LEFT, _PLOT_BOTTOM, _PLOT_LENGTH = 44, 240, 230
_MAX_MARKER_COUNT = 100_000  # for the page; markers are merged on a grid that is coarse enough
_MAX_EXPANDED_PLOTS = 12

Point = tuple[int, int]


def render_html(comparison: Comparison, is_verbose: bool) -> Iterator[str]:
    yield _PAGE_START
    yield from _print_blocks(diff_report.build_overview(comparison, is_verbose))
    yield from _print_plots(comparison.files)
    yield from _print_blocks(diff_report.build_details(comparison, is_verbose))
    yield "</body></html>"


def _escape_cell(cell: Cell) -> str:
    text = html.escape(format_cell(cell))
    return f"<code>{text}</code>" if isinstance(cell, Code) and text else text


def _join_parts(parts: Iterable[str]) -> str:
    return "".join(map(_escape_cell, parts))


def _print_blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(parts):
                yield f"<h2>{_join_parts(parts)}</h2>"
            case Paragraph(parts):
                yield f"<p>{_join_parts(parts)}</p>"
            case Items(lines):
                yield from ("<ul>", *(f"<li>{_join_parts(parts)}</li>" for parts in lines), "</ul>")
            case Table(headings, rows):
                classes = [' class="number"' if is_numeric else "" for is_numeric in find_numeric_columns(block)]
                yield '<div class="table"><table>'
                for tag, row in (("th", headings), *(("td", row) for row in rows)):
                    cells = (
                        f"<{tag}{name}>{_escape_cell(cell)}</{tag}>" for name, cell in zip(classes, row, strict=True)
                    )
                    yield f"<tr>{''.join(cells)}</tr>"
                yield "</table></div>"


def _print_plots(files: Sequence[FileDiff]) -> Iterator[str]:
    has_few_files = len(files) <= _MAX_EXPANDED_PLOTS
    plots = [
        (file, file.logic, _collect_points(file.logic, file))
        for file in files
        if file.logic and file.logic.size_changes and (file.status is FileStatus.MODIFIED or has_few_files)
    ]
    if not plots:
        return
    cell_length = _choose_cell_length([len(group) for _, _, points in plots for group in points.values()])
    prefix = diff_report.find_common_directory([file.path for file, _, _ in plots])
    yield "<h2>Sizes of the changed tables</h2><p>"
    for name, marker in _MARKERS.items():
        yield f'<svg width="12" height="12"><path class="{name}" d="M6 6{marker}"/></svg> {name} &nbsp;'
    yield "Sizes that differ only in batch or K share a point.</p>"
    figures = defaultdict(list)
    for file, _, points in sorted(plots, key=lambda plot: -len(plot[1].size_changes)):
        figures[file.profile.architecture].append(_format_figure(file, prefix, points, cell_length))
    state = " open" if len(plots) <= _MAX_EXPANDED_PLOTS else ""
    for name in sorted(figures, key=lambda name: (len(name), name)):
        yield f"<details{state}><summary>{_escape_cell(name)}: {format_count(len(figures[name]), 'table')}</summary>"
        yield from ('<div class="plots">', *figures[name], "</div></details>")


def _choose_cell_length(point_counts: list[int]) -> int:
    """Return the side, in pixels, of the finest grid on which the page has at most _MAX_MARKER_COUNT markers."""
    for cell_length in range(2, _PLOT_LENGTH):
        cell_count = (_PLOT_LENGTH // cell_length + 1) ** 2
        if sum(min(count, cell_count) for count in point_counts) <= _MAX_MARKER_COUNT:
            return cell_length
    return _PLOT_LENGTH


def _collect_points(diff: LogicDiff, file: FileDiff) -> dict[str, set[Point]]:
    points = {name: set[Point]() for name in _MARKERS} | {"unchanged": set(diff.unchanged_points)}
    for change in diff.size_changes:
        name = "unchanged" if change.status is SizeStatus.SPEED_CHANGED else change.status
        points[name].add(get_plot_point(change.size, file.profile.library_type))
    return points


def _format_figure(file: FileDiff, prefix: str, points: dict[str, set[Point]], cell_length: int) -> str:
    max_exponent = max(4, *(max(point).bit_length() for group in points.values() for point in group))

    def compute_offset(length: int) -> int:
        return round(math.log2(max(length, 1)) / max_exponent * _PLOT_LENGTH / cell_length) * cell_length

    grid, labels = [], []
    for exponent in range(0, max_exponent + 1, -(-max_exponent // 5)):
        offset = round(exponent / max_exponent * _PLOT_LENGTH)
        x, y, label = _PLOT_LEFT + offset, _PLOT_BOTTOM - offset, 2**exponent if exponent < 20 else f"2^{exponent}"
        grid.append(f"M{x} {_PLOT_BOTTOM}v-{_PLOT_LENGTH}M{_PLOT_LEFT} {y}h{_PLOT_LENGTH}")
        labels.append(f'<text x="{x}" y="{_PLOT_BOTTOM + 15}" text-anchor="middle">{label}</text>')
        labels.append(f'<text x="{_PLOT_LEFT - 6}" y="{y + 3}" text-anchor="end">{label}</text>')
    paths = [f'<path class="grid" d="{"".join(grid)}"/>']
    for name, group in points.items():
        positions = sorted({(_PLOT_LEFT + compute_offset(n), _PLOT_BOTTOM - compute_offset(m)) for m, n in group})
        if positions:
            paths.append(f'<path class="{name}" d="{"".join(f"M{x} {y}{_MARKERS[name]}" for x, y in positions)}"/>')
    counts = sum_counts([file])
    caption = ", ".join(
        f"{count:,} {status.replace('speed_changed', 'with another speed')}"
        for status in SizeStatus
        if (count := counts[f"sizes_{status}"])
    )
    return (
        f'<figure><svg width="290" height="270" role="img" aria-label="M against N: {caption}">'
        f'{"".join(paths + labels)}<text x="0" y="128">M</text><text x="156" y="268">N</text></svg>'
        f"<figcaption>{_escape_cell(Code(file.path.removeprefix(prefix)))}<br>{caption}</figcaption></figure>"
    )
