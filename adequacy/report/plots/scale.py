"""The scale on which the effect is constant, and what it means at other levels."""

from typing import Any

import numpy as np
from scipy import special

from adequacy.analysis import Analysis
from adequacy.errors import InputError
from adequacy.family.scale import Scale
from adequacy.report import canvas
from adequacy.report.backend import Axes
from adequacy.report.canvas import BAND, Panels, line_style, short
from adequacy.report.formats import percent
from adequacy.report.plots import naming
from adequacy.report.words import Words


def _scale(result: Analysis) -> Scale:
    naming.require_analysis(result, "scale")
    if not (result.scale and result.scale.witness):
        why = result.scale_obstacle or "with yes/no outcomes it needs a covariate"
        raise InputError(f"There is no scale to draw: {why}.")
    return result.scale


def scale(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """The evidence against each λ, with the named models marked and the compatible range shaded."""
    found = _scale(result)
    ax = canvas.panel(ax)
    most = found.nodes.most
    if found.compatible:
        ax.axvspan(*found.lam_interval, color=BAND, label="compatible λ")
    ax.plot(found.curve.x, found.curve.y, color="black", linewidth=1.8, zorder=3)
    ax.axhline(
        most, color="0.2", linestyle=":", linewidth=1, label=f"excluded above (p = {2 * special.ndtr(-most):.2g})"
    )
    for lam, name in enumerate(("constant ratio", "constant difference")):
        ax.axvline(lam, label=name, **line_style(lam, linewidth=1.2))
    ax.set(xlim=found.curve.x[[0, -1]], ylim=(0, np.clip(1.1 * found.curve.y.max(), 1.5 * most, 4 * most)))
    title = "On which scale is the effect constant?"
    canvas.label(ax, title, "λ", "trend with the level, in standard errors")
    canvas.legend(ax)
    return ax


def meaning(result: Analysis, *, ax: Panels = None) -> Any:
    """The ratio and the difference against the control level, with their band, the two constants, and groups."""
    _scale(result)
    axes = canvas.panels(ax, 2)
    for index, one in enumerate(axes[:2]):
        draw_meaning(result, index, ax=one)
    return np.array(axes) if len(axes) > 1 else axes[0]


def draw_meaning(result: Analysis, index: int, *, ax: Axes) -> None:
    """`index` is 0 for the ratio, and 1 for the difference."""
    words = Words(result)
    found = result.meaning
    control = found.control * words.factor

    def effect(treated: Any, at: Any = control) -> Any:
        return treated * words.factor - at if index else treated * words.factor / at

    groups = [effect(each, found.groups[0] * words.factor) for each in found.groups[1:]]
    curve, low, high = map(effect, found.treated)
    constants = [effect(each) for each in found.constants]
    ends = canvas.limits(np.r_[curve, constants[index], 1 - index, groups[0], low[20:-20], high[20:-20]], log=not index)
    if not index:
        canvas.spread_out(ax, "y", np.array(ends))
    band = f"{percent(result.confidence_level)} band"
    ax.fill_between(control, np.clip(low, *ends), np.clip(high, *ends), color=BAND, label=band)
    ax.plot(
        control,
        np.clip(curve, ends[0] / 2 if not index else None, None),
        color="black",
        linewidth=1.8,
        label="fitted scale",
    )
    for lam, name in enumerate(("constant ratio", "constant difference")):
        ax.plot(control, constants[lam], label=name, **line_style(lam, linewidth=1.2))
    if found.groups.size:
        ax.vlines(found.groups[0] * words.factor, *np.clip(groups[1:], *ends), color="0.25", linewidth=1)
        ax.plot(
            found.groups[0] * words.factor,
            groups[0],
            "o",
            color="0.25",
            markersize=4.5,
            label=f"by {short(found.over)}",
        )
    ax.axhline(1 - index, color=canvas.MUTED, linestyle=":", linewidth=1)
    canvas.spread_out(ax, "x", control)
    ax.set_ylim(ends)
    name = "difference" if index else "ratio"
    along = f"{words.level} for {short(words.control)}{words.per}"
    canvas.label(ax, f"What it means: the {name}", along, f"{name}{words.per if index else ''}")
    canvas.legend(ax)
