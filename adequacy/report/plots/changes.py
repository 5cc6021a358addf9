"""The effect over time, level and covariates, on the ratio and the difference scale side by side."""

from typing import Any

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.changes import Change, Series, changes
from adequacy.analysis.setting import setting
from adequacy.errors import InputError, require_choice
from adequacy.report import canvas
from adequacy.report.backend import Axes
from adequacy.report.canvas import COLOURS, MUTED, PANEL, Panels, short
from adequacy.report.formats import number, percent
from adequacy.report.plots import naming


def effects(result: Analysis, *, over: str | None = None, ax: Panels = None) -> Any:
    """A row for each of time, the pair's level and the covariates, or for the one that `over` names.

    A model says that the effect on its scale is flat. The intervals are pointwise. The axes have shape (rows, scales).
    """
    naming.require_analysis(result, "effects")
    rows = {change.name: change for change in changes(result)}
    if not rows:
        raise InputError("These data give no time, level or covariate with two groups to compare the effect over.")
    chosen = list(rows.values()) if over is None else [rows[require_choice(over, rows, "value of over")]]
    shape = len(chosen), max(len(change.series) for change in chosen)
    if ax is None:
        ax = canvas.new_figure((PANEL[0] * shape[1], PANEL[1] * shape[0])).subplots(*shape, squeeze=False)
    if len(axes := canvas.panels(ax, 0)) != shape[0] * shape[1]:
        raise InputError(f"Give {shape[0]} by {shape[1]} axes, for {list(rows)}, or choose one row with over=.")
    grid = np.array(axes).reshape(shape)
    for change, row in zip(chosen, grid, strict=True):
        draw_row(result, change, list(row))
    return grid


def draw_row(result: Analysis, change: Change, axes: list[Axes]) -> None:
    for ax, series in zip(axes, change.series, strict=False):
        draw_series(result, change, series, ax=ax)
    for ax in axes[len(change.series) :]:
        ax.set_axis_off()


def draw_series(result: Analysis, change: Change, series: Series, *, ax: Axes) -> None:
    none = series.model.contrast(series.model.no_effect)
    values = np.r_[series.contrast, series.low, series.high, np.nan if series.constant is None else series.constant]
    log = series.model.is_ratio and none == 1 and not np.any(values < 0)
    ends = canvas.limits(np.r_[values, none], log=log)
    if log:
        canvas.spread_out(ax, "y", np.array(ends))
    ax.set_ylim(ends)
    _intervals(ax, _places(ax, change, series), series, ends, f"pointwise {percent(result.confidence_level)} interval")
    ax.axhline(none, color=MUTED, linestyle=":", linewidth=1, label="no effect")
    if series.part and series.constant is not None and ends[0] < series.constant < ends[1]:
        kept = series.part.compatible
        style = canvas.line_style(0 if kept else 1, linewidth=1.4)
        ax.axhline(series.constant, label="constant effect" if kept else "best constant (excluded)", zorder=1, **style)
    name = naming.contrast(result, series.model, series.shape)
    canvas.label(ax, naming.heading(series.part) if series.part else name, _along(result, change, series), name)
    if np.isnan(series.contrast).all():
        canvas.write(ax, "no group has an estimate", (0.5, 0.75), ha="center")
    canvas.legend(ax, below=4.3 + (_overhang(ax) if change.labels else 0))


def _overhang(ax: Axes) -> float:
    """How many more lines the groups' names take than a number would."""
    names = [(text.get_text(), text.get_rotation()) for text in ax.get_xticklabels()]
    return max(0.3 * len(name) if slanted else 1.2 * name.count("\n") for name, slanted in names)


def _places(ax: Axes, change: Change, series: Series) -> Any:
    """Where the groups go. Weighted levels can lie in any order, so they are spaced evenly."""
    if change.labels or change.over == "rate":
        canvas.name_ticks(ax, [short(name, 22) for name in change.labels] or [number(x, 2) for x in series.at])
        return np.arange(series.at.size)
    at = series.at[~np.isnan(series.at)]
    if at.size and at.min() > 0 and at.max() > 5 * np.median(at):
        canvas.spread_out(ax, "x", at)
    return series.at


def _intervals(ax: Axes, x: Any, series: Series, ends: tuple[float, float], name: str) -> None:
    ax.vlines(x, np.clip(series.low, *ends), np.clip(series.high, *ends), color=COLOURS[3], linewidth=1.1)
    inside = (series.contrast > ends[0]) & (series.contrast < ends[1])
    ax.plot(x[inside], series.contrast[inside], "o", color=COLOURS[3], markersize=4.5, label=name)
    for beyond, end, marker in ((series.low < ends[0], ends[0], "v"), (series.high > ends[1], ends[1], "^")):
        if beyond.any():
            ax.plot(x[beyond], np.full(beyond.sum(), end), marker, color=COLOURS[3], markersize=4, clip_on=False)


def _along(result: Analysis, change: Change, series: Series) -> str:
    if change.over == "covariate":
        return short(change.name)
    if change.over == "time":
        return "time of the first failure"
    if change.over == "rate":
        return "pair's level: weighted mean rate"
    mean = "geometric mean" if series.model.is_ratio else "mean"
    return f"pair's level: {mean}" + " rate" * setting(result).kind.counted
