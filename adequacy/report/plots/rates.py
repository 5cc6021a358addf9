"""Plots of how often a model is excluded: in simulations, and over many outcomes."""

import numpy as np

from adequacy.analysis.many import Analyses
from adequacy.analysis.planning import Power
from adequacy.errors import InputError
from adequacy.report.backend import Axes
from adequacy.report.canvas import COLOURS, PALE, XY, finish, guide, line_style, panel, short, spread_out, write
from adequacy.report.formats import percent


def power(result: Power, *, ax: Axes | None = None) -> Axes:
    """The chance of excluding each rival against the number of pairs, with two simulation errors."""
    ax = panel(ax)
    sizes = [10]
    for index, rival in enumerate(result.rivals.values()):
        n, chance, se = np.array(sorted((p.n, p.power, p.se) for p in rival.stated + rival.searched)).T
        name = short(rival.name) + (f": {rival.pairs_needed:,} pairs" if rival.pairs_needed else "")
        style = line_style(index, marker="osD^v<>"[index % 7], markersize=3.5, elinewidth=0.7)
        ax.errorbar(n, chance, 2 * se, label=name, **style)
        sizes += n.tolist()
    if result.target:
        guide(ax, result.target, "target")
    spread_out(ax, "x", np.array(sizes))
    ax.set_ylim(-0.02, 1.02)
    return finish(ax, f"Power when {short(result.model.name)} is true", "pairs", "chance of excluding the rival")


def many_size(analyses: Analyses) -> XY:
    return 6.4, 1.6 + 0.4 * len(analyses.tallies)


def many(analyses: Analyses, ax: Axes | None = None) -> Axes:
    """The share of outcomes that exclude each model, beside what chance alone would do to one that always held."""
    if not (tallies := analyses.tallies):
        raise InputError("No model could be tested for any outcome, so there is nothing to plot.")
    ax = panel(ax, many_size(analyses))
    rows = np.arange(len(tallies))
    shares = np.array([np.divide([t.excluded, t.by_chance, t.chance_limit], t.checked) for t in tallies])
    excluded, mean, limit = shares.T
    ax.barh(rows, excluded, 0.55, color=PALE, edgecolor=COLOURS[0], label="excluded")
    ax.plot(mean, rows, "ko", markersize=4, label="by chance: on average at most")
    note = f"by chance: {percent(analyses.confidence_level)} limit, if independent"
    ax.plot(limit, rows, "k|", markersize=18, markeredgewidth=1.5, label=note, clip_on=False)
    for row, tally in enumerate(tallies):
        place = {"xycoords": ("axes fraction", "data"), "va": "center"}
        write(ax, short(tally.model), (0, row), (-6, 0), ha="right", **place)
        write(ax, f"{tally.excluded:,} of {tally.checked:,}", (1, row), (6, 0), **place)
    ax.set(xlim=(0, min(1.15 * shares.max(), 1)), ylim=(len(rows) - 0.5, -0.5), yticks=[])
    finish(ax, "How often each model is excluded", "share of the outcomes checked", "")
    ax.xaxis.set_major_formatter(lambda share, _: percent(share))
    return ax
