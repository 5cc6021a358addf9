"""The effect over time, level and covariates, on the ratio and the difference scale side by side."""

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.changes import Change
from adequacy.errors import InputError, require_choice
from adequacy.models import Model
from adequacy.report.backend import Axes
from adequacy.report.canvas import (
    KEY_GAP,
    Panels,
    finish,
    guide,
    hold,
    intervals,
    line_style,
    name_ticks,
    panels,
    short,
    spread_out,
    write,
)
from adequacy.report.plots import naming
from adequacy.report.words import Words
from adequacy.results import Array


def effects(result: Analysis, *, over: str | None = None, ax: Panels = None) -> Array:
    """A row for each of time, the pair's level and the covariates, or for the one that `over` names.

    A model says that the effect on its scale is flat. The intervals are pointwise. The axes have shape (rows, scales).
    """
    naming.require_analysis(result, "effects")
    rows = {change.name: change for change in result.changes}
    if not rows:
        raise InputError("These data give no time, level or covariate with two groups to compare the effect over.")
    chosen = list(rows.values()) if over is None else [rows[require_choice(over, rows, "value of over")]]
    columns = min(max(len(change.models) for change in chosen), 2)
    axes = panels(ax, columns, len(chosen))
    if axes.size != columns * len(chosen):
        raise InputError(f"Give {len(chosen)} by {columns} axes, for {list(rows)}, or choose one row with over=.")
    grid = axes.reshape(-1, columns)
    for change, row in zip(chosen, grid, strict=True):
        for model, one in zip(change.models, row, strict=False):
            draw_change(result, change, model, ax=one)
        if len(change.models) < columns:
            row[-1].set_axis_off()
    return grid


def draw_change(result: Analysis, change: Change, model: Model, *, ax: Axes) -> None:
    words = Words(result)
    factor = words.scale_of(model)
    groups = change.of(model)
    estimates = [group.estimates[model.name] for group in groups]
    values = factor * np.reshape([(each.contrast, *each.interval) for each in estimates], (-1, 3)).T
    fit = result.fits.get(model.name)
    constant = factor * fit.contrast if fit else np.nan
    bottom, top = hold(ax, np.append(values, [constant, model.no_effect]), log=model.is_ratio)
    places: Array = np.arange(len(groups))
    gap = KEY_GAP
    if change.over == "covariate":
        along = short(change.name)
        gap += name_ticks(ax, [short(group.label, 22) for group in groups])
    elif change.over == "rate":
        along = naming.WEIGHTED
        name_ticks(ax, naming.WEIGHTINGS[: len(groups)])
    else:
        along, unit = (words.time, 1) if change.over == "time" else (f"the set's level{words.per}", words.factor)
        places = np.array([group.at or 0 for group in groups]) * unit
        if groups and places.min() > 0 and places.max() > 5 * np.median(places):
            spread_out(ax, "x", places)
    intervals(ax, places, values, f"pointwise {words.interval}")
    guide(ax, model.no_effect, "no effect")
    if bottom < constant < top:
        ax.axhline(constant, label="average", zorder=1, **line_style(0, linewidth=1.4))
    if not groups:
        write(ax, "no group has an estimate", (0.5, 0.75), ha="center")
    title = naming.heading(result[model.name]) if fit else model.name
    finish(ax, title, along, model.contrast_name + words.label_unit(model), borderaxespad=gap)
