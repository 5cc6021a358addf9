"""The scale on which the effect is constant, and what it means at other levels."""

from typing import Any

import numpy as np
from scipy import special

from adequacy.analysis import Analysis
from adequacy.errors import InputError
from adequacy.family.scale import Scale
from adequacy.report.backend import Axes
from adequacy.report.canvas import (
    BAND,
    Panels,
    finish,
    guide,
    hold,
    intervals,
    line_style,
    panel,
    panels,
    short,
    spread_out,
)
from adequacy.report.formats import percent
from adequacy.report.plots import naming
from adequacy.report.words import Words
from adequacy.results import Array

_CONSTANTS = ("constant ratio", "constant difference")


def _scale(result: Analysis) -> Scale:
    naming.require_analysis(result, "scale")
    if not (result.scale and result.scale.witness):
        why = result.scale_obstacle or "with yes/no outcomes it needs a covariate"
        raise InputError(f"There is no scale to draw: {why}.")
    return result.scale


def scale(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """The evidence against each λ, with the named models marked and the compatible range shaded."""
    found = _scale(result)
    ax = panel(ax)
    most = found.nodes.most
    if found.compatible:
        ax.axvspan(*found.lam_interval, color=BAND, label="compatible λ")
    ax.plot(found.curve.x, found.curve.y, color="black", linewidth=1.8, zorder=3)
    guide(ax, most, f"excluded above (p = {2 * special.ndtr(-most):.2g})")
    for lam, name in enumerate(_CONSTANTS):
        ax.axvline(lam, label=name, **line_style(lam, linewidth=1.2))
    ax.set(xlim=found.curve.x[[0, -1]], ylim=(0, np.clip(1.1 * found.curve.y.max(), 1.5 * most, 4 * most)))
    return finish(ax, "On which scale is the effect constant?", "λ", "trend with the level, in standard errors")


def meaning(result: Analysis, *, ax: Panels = None) -> Any:
    """The ratio and the difference against the control level, with their band, the two constants, and groups."""
    _scale(result)
    _ = result.meaning  # a refusal must not leave an empty figure open
    axes = panels(ax, 2)
    for index, one in enumerate(axes[:2]):
        draw_meaning(result, index, ax=one)
    return axes if axes.size > 1 else axes[0]


def draw_meaning(result: Analysis, index: int, *, ax: Axes) -> None:
    """`index` is 0 for the ratio, and 1 for the difference."""
    words = Words(result)
    found = result.meaning

    def effect(treated: Array, control: Array) -> Array:
        return (treated - control) * words.factor if index else treated / control

    curve, low, high = effect(found.treated, found.control)
    constants = effect(found.constants, found.control)
    groups = effect(found.groups[1:], found.groups[0])
    ends = hold(ax, np.r_[curve, constants[index], 1 - index, groups[0], low[20:-20], high[20:-20]], log=not index)
    x = found.control * words.factor
    ax.fill_between(x, low.clip(*ends), high.clip(*ends), color=BAND, label=f"{percent(result.confidence_level)} band")
    ax.plot(x, curve if index else curve.clip(ends[0] / 2), color="black", linewidth=1.8, label="fitted scale")
    for lam, name in enumerate(_CONSTANTS):
        ax.plot(x, constants[lam], label=name, **line_style(lam, linewidth=1.2))
    if groups.size:
        intervals(ax, found.groups[0] * words.factor, groups, f"by {short(found.over)}")
    guide(ax, 1 - index)
    spread_out(ax, "x", x)
    name, unit = ("difference", words.per) if index else ("ratio", "")
    finish(ax, f"What it means: the {name}", f"{words.level} for {short(words.control)}{words.per}", name + unit)
