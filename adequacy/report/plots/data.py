"""Plots of the data themselves: the pairs, survival by arm, and agreement."""

from typing import Any

import numpy as np

from adequacy.analysis import Analysis, diagnostics
from adequacy.analysis.setting import Found, first_set
from adequacy.analysis.survival import arms, extent
from adequacy.confidence_sets import ModelSet
from adequacy.errors import InputError
from adequacy.report import canvas
from adequacy.report.backend import Axes, ticker
from adequacy.report.canvas import BAND, Panels, label, legend, panel, short, write
from adequacy.report.formats import percent
from adequacy.report.plots import naming
from adequacy.report.words import Words

SURVIVAL_SIZE = (5.4, 3.8)
_CENSORED = {
    (True, True): ("o", "both seen"),
    (False, True): ("^", "treated censored"),
    (True, False): (">", "control censored"),
    (False, False): ("x", "both censored"),
}


def pairs(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """Treated against control, with censoring marked and each fitted model's curve."""
    naming.require_analysis(result, "pairs")
    shown = diagnostics.scatter(result.confidence_set)
    data = result.pairs
    ax = panel(ax)
    values = shown.values
    for events, (marker, meaning) in _CENSORED.items():
        treated, control = values[:, np.equal(shown.events.T, events).all(axis=1)]
        style: dict[str, Any] = {"facecolors": "none"} if marker in "^>" else {}
        if treated.size:
            canvas.scatter(
                ax, control, treated, len(data), marker=marker, label=meaning if data.censored else None, **style
            )
    for which in "xy":
        canvas.spread_out(ax, which, values)
    ax.plot(*[[values.min(), values.max()]] * 2, color="0.75", linewidth=0.8, zorder=0, label="no effect")
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    for part in result.sets[-1] if result.findings.law_failed or not naming.checked(result) else result.confidence_set:
        if part.name in result.fits and (curve := diagnostics.model_curve(shown, result.fits[part.name])):
            name = short(part.name) + ("" if part.compatible else " (excluded)")
            ax.plot(curve.x, curve.y, label=name, **naming.style(result, part))
    title = "The pairs" if data.members.paired else "The sets' means"
    title += ", per unit of exposure" if "exposure" in data.design else ""
    title += f" ({values.shape[1]:,} of {len(data):,})" if values.shape[1] < len(data) else ""
    label(ax, title, naming.arm(data, 1), naming.arm(data, 0))
    legend(ax)
    return ax


def survival(result: Found, *, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier or cumulative incidence curves by arm, with the numbers at risk.

    They ignore the matching, so they have no band.
    """
    if "survival" not in (kind := result.sample.kind).plots:
        raise InputError(f"Survival curves are for times to an event, not {kind.outcomes}.")
    ax = panel(ax, SURVIVAL_SIZE)
    data = result.pairs
    start, end = extent(data)
    times = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(start, end))
    times = times[(times >= start) & (times <= end)]
    words = Words(result)
    for i, (arm, name) in enumerate(zip(arms(data, times), (words.treated, words.control), strict=True)):
        style = canvas.line_style(i, linewidth=1.5)
        ax.step(arm.steps.x, arm.steps.y, where="post", label=short(name), **style)
        ax.plot(arm.censored.x, arm.censored.y, "|", color=style["color"], markersize=5, markeredgewidth=0.6)
        write(ax, short(name, 14), (0, 0), (-14 - 2.2 * len(f"{len(data):,}"), -52 - 11 * i), ha="right")
        for time, count in zip(times, arm.at_risk, strict=True):
            write(ax, f"{count:,}", (time, 0), (0, -52 - 11 * i), xycoords=("data", "axes fraction"), ha="center")
    write(ax, "at risk", (0, 0), (-14 - 2.2 * len(f"{len(data):,}"), -41), ha="right", fontweight="bold")
    ax.set_xticks(times, [canvas.tick(time) for time in times])
    ax.set(xlim=(start, end + 0.02 * (end - start)), ylim=(0, None if words.cause else 1.03))
    unit = f" ({data.origin.unit})" if data.origin.unit else ""
    if words.cause:
        label(ax, "Cumulative incidence", f"time{unit}", "share with this event")
    else:
        label(ax, "Kaplan-Meier curves", f"time{unit}", "share without an event")
    canvas.literal(*ax.legend(loc="best", fontsize=8, frameon=False).get_texts())
    return ax


def bland_altman(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """Differences against means, or ratios against geometric means, with limits of agreement and their intervals."""

    def draw(ax: Axes, part: ModelSet) -> None:
        agreement = diagnostics.agreement(first_set(result), part)
        ratio = part.model.is_ratio
        limits = agreement.limits
        points = agreement.points
        canvas.scatter(ax, points.x, points.y, len(result.pairs), zorder=2)
        lines = (limits.lower, "--", None), (agreement.mean, "-", "mean"), (limits.upper, "--", "mean ± 1.96 sd")
        for value, dash, name in lines:
            ax.axhline(value, label=name, **naming.style(result, part, linestyle=dash, linewidth=1.2))
        ax.axhspan(*limits.lower_interval, color=BAND, zorder=0)
        note = f"each limit's {percent(part.confidence_level)} interval"
        ax.axhspan(*limits.upper_interval, color=BAND, zorder=0, label=note)
        if ratio:
            canvas.spread_out(ax, "x", points.x)
            canvas.spread_out(ax, "y", np.r_[points.y, limits.lower_interval, limits.upper_interval])
        treated, control = map(short, result.pairs.origin.arms)
        y = treated + ("\n" if len(treated + control) > 24 else " ") + f"{'÷' if ratio else '−'} {control}"
        label(ax, naming.heading(part), "geometric mean of the pair" if ratio else "mean of the pair", y)
        legend(ax)

    if obstacle := diagnostics.agreement_obstacle(first_set(result)):
        raise InputError(obstacle)
    return naming.per_model(draw, result, model, ax)
