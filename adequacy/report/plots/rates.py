"""Plots of how often a model is excluded: in simulations, and over many outcomes."""

from itertools import cycle

import numpy as np

from adequacy.analysis.many import Analyses
from adequacy.analysis.planning import Power
from adequacy.errors import InputError
from adequacy.report import canvas
from adequacy.report.backend import Axes, ticker
from adequacy.report.canvas import COLOURS, label, legend, panel, short
from adequacy.report.formats import percent


def power(result: Power, *, ax: Axes | None = None) -> Axes:
    """The chance of excluding each rival against the number of pairs, with two simulation errors."""
    ax = panel(ax)
    sizes = [10]
    for (index, rival), marker in zip(enumerate(result.rivals.values()), cycle("osD^v<>"), strict=False):
        n, chance, se = np.array(sorted((p.n, p.power, p.se) for p in rival.stated + rival.searched)).T
        name = short(rival.name) + (f": {rival.pairs_needed:,} pairs" if rival.pairs_needed else "")
        style = canvas.line_style(index, marker=marker, markersize=3.5, elinewidth=0.7)
        ax.errorbar(n, chance, 2 * se, label=name, **style)
        sizes += n.tolist()
    if result.target:
        ax.axhline(result.target, color="0.2", linestyle=":", linewidth=1, label="target")
    canvas.spread_out(ax, "x", np.array(sizes))
    ax.set_ylim(-0.02, 1.02)
    label(ax, f"Power when {short(result.model.name)} is true", "pairs", "chance of excluding the rival")
    legend(ax)
    return ax


def many_size(analyses: Analyses) -> tuple[float, float]:
    return 6.4, 1.6 + 0.4 * len(analyses.tallies)


def many(analyses: Analyses, ax: Axes | None = None) -> Axes:
    """The share of outcomes that exclude each model, beside what chance alone would do to one that always held."""
    if not (tallies := analyses.tallies):
        raise InputError("No outcome could be analysed, so there is nothing to plot.")
    ax = panel(ax, many_size(analyses))
    rows = np.arange(len(tallies))
    excluded, mean, limit = np.array(
        [np.array([t.excluded, t.by_chance, t.chance_limit]) / t.checked for t in tallies]
    ).T
    ax.barh(rows, excluded, 0.55, color="#A9CDE5", edgecolor=COLOURS[0], label="excluded")
    ax.plot(mean, rows, "o", color="black", markersize=4, label="by chance: on average at most")
    note = f"by chance: {percent(analyses.confidence_level)} limit, if independent"
    ax.plot(limit, rows, "|", color="black", markersize=18, markeredgewidth=1.5, label=note, clip_on=False)
    for row, tally in enumerate(tallies):
        place = {"xycoords": ("axes fraction", "data"), "va": "center"}
        canvas.write(ax, short(tally.model), (0, row), (-6, 0), ha="right", **place)
        canvas.write(ax, f"{tally.excluded:,} of {tally.checked:,}", (1, row), (6, 0), **place)
    ax.set(xlim=(0, min(1.15 * max(*excluded, *limit, *mean), 1)), ylim=(len(rows) - 0.5, -0.5), yticks=[])
    label(ax, "How often each model is excluded", "share of the outcomes checked", "")
    ax.xaxis.set_major_formatter(ticker.FuncFormatter(lambda share, _: percent(share)))
    legend(ax)
    return ax
