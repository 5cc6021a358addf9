"""The overview: the answer in words, and the plots that it rests on."""

import textwrap
from collections.abc import Callable
from functools import partial

from adequacy.analysis import Analysis, diagnostics
from adequacy.analysis.changes import Change
from adequacy.report import sentences
from adequacy.report.backend import Figure
from adequacy.report.canvas import PANEL, XY, literal, new_figure
from adequacy.report.formats import printable
from adequacy.report.plots import data, naming
from adequacy.report.plots.changes import draw_change
from adequacy.report.plots.estimates import forest, forest_size
from adequacy.report.plots.scale import draw_meaning, scale
from adequacy.report.words import Words

type Drawer = Callable[..., object]


def survival_panels(result: Analysis) -> list[Drawer]:
    return [partial(data.survival, result)] if "survival" in result.sample.kind.plots else []


def pairs_panels(result: Analysis) -> list[Drawer]:
    return [] if diagnostics.scatter_obstacle(result.confidence_set) else [partial(data.pairs, result)]


def change_panels(result: Analysis, change: Change) -> list[Drawer]:
    return [partial(draw_change, result, change, model) for model in change.models]


def scale_panels(result: Analysis) -> list[Drawer]:
    """The scale and, if some λ is compatible, its meaning as a ratio and as a difference."""
    if not (result.scale and result.scale.witness):
        return []
    return [partial(scale, result), *(partial(draw_meaning, result, i) for i in range(2) if result.has_meaning)]


def _right(result: Analysis) -> list[Drawer]:
    """Four panels at most: the scale, its meaning, and the changes that exclude a model before the others."""
    causes = {cause.component for cause in result.findings.exclusions.values()}
    changes = sorted(result.changes, key=lambda change: change.name not in causes)
    others = [panel for change in changes for panel in change_panels(result, change)[:2]]
    first = scale_panels(result)
    return [*first[1:], *first[:1], *others][:4]


def overview(result: Analysis, *, figure: Figure | None = None) -> Figure:
    """The answer, the forest plot, the data, the scale and its meaning."""
    naming.require_analysis(result, "overview")
    return compose(result, new_figure if figure is None else lambda size: figure)


def compose(result: Analysis, make: Callable[[XY], Figure]) -> Figure:
    """The overview, on the figure that `make` gives for the size that suits it."""
    right = _right(result)
    below = survival_panels(result) or pairs_panels(result)
    width, height = forest_size(result)
    heights = [height, PANEL[1]] if below else [height]
    rows = min(len(right), 2)
    columns = (len(right) + 1) // 2
    widths = [width, 0.95 * PANEL[0] * columns] if right else [width]
    wrap = textwrap.TextWrapper(int(12.5 * sum(widths))).wrap
    lines = [part for line in sentences.verdict(result, Words(result)) for part in wrap(printable(line))]
    figure = make((sum(widths), max(sum(heights), PANEL[1] * rows) + 0.2 * len(lines) + 0.3))
    sides = figure.subfigures(1, len(widths), width_ratios=widths, squeeze=False)[0]
    left = sides[0].subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    forest(result, ax=left[0].subplots())
    for draw in below:
        draw(ax=left[1].subplots())
    for position, draw in enumerate(right, 1):
        draw(ax=sides[1].add_subplot(rows, columns, position))
    literal(figure.suptitle("\n".join(lines), x=0.008, ha="left", fontsize=10, linespacing=1.35))
    return figure
