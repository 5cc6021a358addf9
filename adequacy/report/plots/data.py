"""Plots of the data themselves: the pairs, survival by arm, and agreement."""

from typing import Any

import numpy as np

from adequacy.analysis import Analysis, diagnostics
from adequacy.analysis.setting import Found, first_set
from adequacy.analysis.survival import arms, extent
from adequacy.confidence_sets import ModelSet
from adequacy.errors import InputError
from adequacy.report.backend import Axes, ticker
from adequacy.report.canvas import (
    BAND,
    COLOURS,
    Panels,
    finish,
    line_style,
    panel,
    scatter,
    short,
    spread_out,
    tick,
    write,
)
from adequacy.report.formats import percent
from adequacy.report.plots import naming
from adequacy.report.words import Words

SURVIVAL_SIZE = (5.4, 3.8)
# For each pattern of (treated, control) events: the marker, its fill, and its meaning.
_CENSORED = {
    (True, True): ("o", None, "both seen"),
    (False, True): ("^", "none", "treated censored"),
    (True, False): (">", "none", "control censored"),
    (False, False): ("x", None, "both censored"),
}


def pairs(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """Treated against control, with censoring marked and each fitted model's curve."""
    naming.require_analysis(result, "pairs")
    shown = diagnostics.scatter(result.confidence_set)
    data = result.pairs
    ax = panel(ax)
    values = shown.values
    for events, (marker, fill, meaning) in _CENSORED.items():
        treated, control = values[:, np.equal(shown.events.T, events).all(axis=1)]
        if treated.size:
            name = meaning if data.censored else None
            scatter(ax, control, treated, len(data), marker=marker, facecolors=fill, label=name)
    for which in "xy":
        spread_out(ax, which, values)
    ends = values.min(), values.max()
    ax.plot(ends, ends, color="0.75", linewidth=0.8, zorder=0, label="no effect")
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    for part in result.sets[-1] if result.findings.law_failed or not naming.checked(result) else result.confidence_set:
        if part.name in result.fits and (curve := diagnostics.model_curve(shown, result.fits[part.name])):
            ax.plot(curve.x, curve.y, label=naming.flagged(part), **naming.style(result, part))
    title = "The pairs" if data.members.paired else "The sets' means"
    title += ", per unit of exposure" if "exposure" in data.design else ""
    title += f" ({values.shape[1]:,} of {len(data):,})" if values.shape[1] < len(data) else ""
    y, x = naming.arms(data)
    return finish(ax, title, x, y)


def survival(result: Found, *, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier or cumulative incidence curves by arm, with the numbers at risk.

    They describe the matched sample, and have no band, since the arms are not independent.
    """
    words = Words(result)
    if "survival" not in words.kind.plots:
        raise InputError(f"Survival curves are for times to an event, not {words.kind.outcomes}.")
    ax = panel(ax, SURVIVAL_SIZE)
    data = result.pairs
    start, end = extent(data)
    times = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(start, end))
    times = times[(times >= start) & (times <= end)]
    left = -14 - 2.2 * len(f"{len(data):,}")
    for i, (arm, name) in enumerate(zip(arms(data, times), (words.treated, words.control), strict=True)):
        ax.step(arm.steps.x, arm.steps.y, where="post", label=short(name), **line_style(i, linewidth=1.5))
        ax.plot(arm.censored.x, arm.censored.y, "|", color=COLOURS[i], markersize=5, markeredgewidth=0.6)
        row = -52 - 11 * i
        write(ax, short(name, 14), (0, 0), (left, row), ha="right")
        for time, count in zip(times, arm.at_risk, strict=True):
            write(ax, f"{count:,}", (time, 0), (0, row), xycoords=("data", "axes fraction"), ha="center")
    write(ax, "at risk", (0, 0), (left, -41), ha="right", fontweight="bold")
    ax.xaxis.set_major_formatter(tick)
    ax.set(xticks=times, xlim=(start, end + 0.02 * (end - start)), ylim=(0, None if words.cause else 1.03))
    title = "Cumulative incidence" if words.cause else "Kaplan-Meier curves"
    y = "share with this event" if words.cause else "share without an event"
    return finish(ax, title, words.time, y, ncols=1, loc="best", bbox_to_anchor=None, borderaxespad=None)


def bland_altman(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """Differences against means, or ratios against geometric means, with limits of agreement and their intervals."""

    def draw(ax: Axes, part: ModelSet) -> None:
        agreement = diagnostics.agreement(first_set(result), part)
        ratio = part.model.is_ratio
        limits = agreement.limits
        points = agreement.points
        scatter(ax, points.x, points.y, len(result.pairs), zorder=2)
        style = naming.style(result, part, linestyle="--", linewidth=1.2)
        ax.axhline(agreement.mean, label="mean", color=style["color"], linewidth=1.2)
        ax.axhline(limits.lower, **style)
        ax.axhline(limits.upper, label="mean ± 1.96 sd", **style)
        ax.axhspan(*limits.lower_interval, color=BAND, zorder=0)
        note = f"each limit's {percent(part.confidence_level)} interval"
        ax.axhspan(*limits.upper_interval, color=BAND, zorder=0, label=note)
        if ratio:
            spread_out(ax, "x", points.x)
            spread_out(ax, "y", np.r_[points.y, limits.lower_interval, limits.upper_interval])
        treated, control = map(short, result.pairs.origin.arms)
        y = treated + ("\n" if len(treated + control) > 24 else " ") + f"{'÷' if ratio else '−'} {control}"
        finish(ax, naming.heading(part), "geometric mean of the pair" if ratio else "mean of the pair", y)

    if obstacle := diagnostics.agreement_obstacle(first_set(result)):
        raise InputError(obstacle)
    return naming.per_model(draw, result, model, ax)
