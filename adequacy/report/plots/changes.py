"""The effect over time, level and covariates, on the ratio and the difference scale side by side."""

from typing import Any

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.changes import Change
from adequacy.errors import InputError, require_choice
from adequacy.models import Model
from adequacy.report import canvas
from adequacy.report.backend import Axes
from adequacy.report.canvas import COLOURS, MUTED, PANEL, Panels, short
from adequacy.report.plots import naming
from adequacy.report.words import Words
from adequacy.results import Array, Interval


def effects(result: Analysis, *, over: str | None = None, ax: Panels = None) -> Any:
    """A row for each of time, the pair's level and the covariates, or for the one that `over` names.

    A model says that the effect on its scale is flat. The intervals are pointwise. The axes have shape (rows, scales).
    """
    naming.require_analysis(result, "effects")
    rows = {change.name: change for change in result.changes}
    if not rows:
        raise InputError("These data give no time, level or covariate with two groups to compare the effect over.")
    chosen = list(rows.values()) if over is None else [rows[require_choice(over, rows, "value of over")]]
    shape = len(chosen), min(max(len(change.models) for change in chosen), 2)
    if ax is None:
        ax = canvas.new_figure((PANEL[0] * shape[1], PANEL[1] * shape[0])).subplots(*shape, squeeze=False)
    if len(axes := canvas.panels(ax, 0)) != shape[0] * shape[1]:
        raise InputError(f"Give {shape[0]} by {shape[1]} axes, for {list(rows)}, or choose one row with over=.")
    grid = np.array(axes).reshape(shape)
    for change, row in zip(chosen, grid, strict=True):
        for model, one in zip([*change.models, None], row, strict=False):
            if model:
                draw_change(result, change, model, ax=one)
            else:
                one.set_axis_off()
    return grid


def draw_change(result: Analysis, change: Change, model: Model, *, ax: Axes) -> None:
    words = Words(result)
    factor = words.scale_of(model)
    groups = change.of(model)
    estimates = [group.estimates[model.name] for group in groups]
    values = factor * np.reshape([(each.contrast, *each.interval) for each in estimates], (-1, 3)).T
    fit = result.fits.get(model.name)
    constant = factor * fit.contrast if fit else np.nan
    ends = canvas.limits(np.r_[values.ravel(), constant, model.no_effect], log=model.is_ratio)
    if model.is_ratio:
        canvas.spread_out(ax, "y", np.array(ends))
    ax.set_ylim(ends)
    places = np.array([group.at or 0 for group in groups]) * (1 if change.over == "time" else words.factor)
    if change.over in ("covariate", "rate"):
        names = [short(group.label, 22) for group in groups]
        canvas.name_ticks(ax, names if change.over == "covariate" else naming.WEIGHTINGS[: len(groups)])
        places = np.arange(places.size)
    elif places.size and places.min() > 0 and places.max() > 5 * np.median(places):
        canvas.spread_out(ax, "x", places)
    _intervals(ax, places, values, ends, f"pointwise {words.interval}")
    ax.axhline(model.no_effect, color=MUTED, linestyle=":", linewidth=1, label="no effect")
    if ends[0] < constant < ends[1]:
        ax.axhline(constant, label="average", zorder=1, **canvas.line_style(0, linewidth=1.4))
    time = f"time ({words.origin.unit})" if words.origin.unit else "time"
    along = {"covariate": short(change.name), "time": time, "rate": naming.WEIGHTED}
    title = naming.heading(result[model.name]) if fit else model.name
    canvas.label(
        ax, title, along.get(change.over, f"the set's level{words.per}"), model.contrast_name + words.unit_of(model)
    )
    if not groups:
        canvas.write(ax, "no group has an estimate", (0.5, 0.75), ha="center")
    canvas.legend(ax, below=4.3 + (_overhang(ax) if change.over == "covariate" else 0))


def _overhang(ax: Axes) -> float:
    """How many more lines the groups' names take than a number would."""
    names = [(text.get_text(), text.get_rotation()) for text in ax.get_xticklabels()]
    return max((0.3 * len(name) if slanted else 1.2 * name.count("\n") for name, slanted in names), default=0)


def _intervals(ax: Axes, x: Array, values: Array, ends: Interval, name: str) -> None:
    contrast, low, high = values
    ax.vlines(x, np.clip(low, *ends), np.clip(high, *ends), color=COLOURS[3], linewidth=1.1)
    inside = (contrast > ends[0]) & (contrast < ends[1])
    ax.plot(x[inside], contrast[inside], "o", color=COLOURS[3], markersize=4.5, label=name)
    for beyond, end, marker in ((low < ends[0], ends[0], "v"), (high > ends[1], ends[1], "^")):
        if beyond.any():
            ax.plot(x[beyond], np.full(beyond.sum(), end), marker, color=COLOURS[3], markersize=4, clip_on=False)
