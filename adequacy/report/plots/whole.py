"""The overview: the verdict, and the plots that it rests on."""

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

from adequacy.analysis import Analysis, diagnostics
from adequacy.analysis.changes import Change, changes
from adequacy.analysis.setting import setting
from adequacy.report import canvas, layout
from adequacy.report.backend import Figure
from adequacy.report.canvas import PANEL
from adequacy.report.formats import printable
from adequacy.report.plots import checks, data, naming
from adequacy.report.plots.changes import draw_series
from adequacy.report.plots.estimates import forest, forest_size

_MOST_ROWS = 3


def _changes(result: Analysis) -> list[Change]:
    """If there are too many, the covariates that exclude a model are kept first."""
    found, causes = changes(result), {cause.component for cause in result.findings.exclusions.values()}
    kept = sorted(found, key=lambda change: change.name not in causes)[:_MOST_ROWS]
    return [change for change in found if change in kept]


def _right(result: Analysis) -> list[list[Callable[..., Any]]]:
    """Rows of panels: how the effect changes or, failing that, the residuals under a law that stands."""
    rows: list[list[Callable[..., Any]]] = [
        [partial(draw_series, result, change, series) for series in change.series] for change in _changes(result)
    ]
    parts = [part for part in naming.checked(result) if diagnostics.has_trend(part)]
    if len(rows) < 2 and parts and not result.findings.law_failed:
        parts = sorted(parts, key=lambda part: not part.compatible)[:2]
        parts.sort(key=lambda part: not part.model.is_ratio)
        rows.append([partial(checks.residuals, result, model=part.name) for part in parts])
    # Beside two plots, a single row would be stretched to twice its height.
    return [[panel] for panel in rows[0]] if len(rows) == 1 and _data(result) else rows


def _data(result: Analysis) -> Callable[..., Any] | None:
    if setting(result).kind.timed:
        return data.survival
    return None if diagnostics.scatter_obstacle(result.confidence_set) else data.pairs


def overview(result: Analysis, *, figure: Figure | None = None) -> Figure:
    """The verdict, the forest plot, the data, and how the effect changes: without the law, if that failed."""
    naming.require_analysis(result, "overview")
    return compose(result, canvas.new_figure if figure is None else lambda size: figure)


def compose(result: Analysis, make: Callable[[tuple[float, float]], Figure]) -> Figure:
    """The overview, on the figure that `make` gives for the size that suits it."""
    rows, plot, (width, height) = _right(result), _data(result), forest_size(result)
    columns, heights = max(map(len, rows), default=0), [height, *[PANEL[1]] * bool(plot)]
    widths = [width, *[0.9 * PANEL[0] * columns] * bool(rows)]
    lines = [
        part for line in layout.verdict(result) for part in textwrap.wrap(printable(line), int(12.5 * sum(widths)))
    ]
    figure = make((sum(widths), max(sum(heights), 0.9 * PANEL[1] * len(rows)) + 0.2 * len(lines) + 0.3))
    sides = figure.subfigures(1, len(widths), width_ratios=widths, squeeze=False)[0]
    left = sides[0].subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    forest(result, ax=left[0].subplots())
    if plot:
        plot(result, ax=left[1].subplots())
    if rows:
        grid = sides[1].add_gridspec(len(rows), columns)
        for i, row in enumerate(rows):
            for j, draw in enumerate(row):
                draw(ax=sides[1].add_subplot(grid[i, j]))
    canvas.literal(figure.suptitle("\n".join(lines), x=0.008, ha="left", fontsize=10, linespacing=1.35))
    return figure
