"""The forest plot: every model's estimate, interval and compatible effects."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.findings import Findings, findings
from adequacy.analysis.setting import Found, first_set, parts, setting
from adequacy.confidence_sets import ModelSet
from adequacy.likelihoods import Fit
from adequacy.models import BUILT_IN
from adequacy.report import canvas
from adequacy.report.backend import Axes, Line2D, ticker
from adequacy.report.canvas import MUTED, short, write
from adequacy.report.formats import digits_for, number, percent, spans
from adequacy.report.plots import naming
from adequacy.results import Array

# Heights in inches: of a heading, of a model with a scale, of one without, and of the title and the key together.
_HEADING, _DRAWN, _LISTED, _FRAME = 0.3, 0.66, 0.22, 0.75
_SET: dict[str, Any] = {"color": "#A9CDE5", "linewidth": 9, "solid_capstyle": "butt"}
_INTERVAL: dict[str, Any] = {"color": "black", "linewidth": 1.4}
_ESTIMATE: dict[str, Any] = {"color": "black", "marker": "s", "markersize": 5, "linestyle": ""}
_NONE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1}


def _findings(result: Found) -> Findings:
    return result.findings if isinstance(result, Analysis) else findings([result])


def _rows(result: Found) -> Iterator[tuple[str | ModelSet, float]]:
    """Headings and models with their heights. The sort of model that the verdict rests on comes first."""
    found, taken = _findings(result), setting(result)
    free_first = found.law_failed or any(found.parts[name].model.distribution_free for name in found.leading)
    for free in (free_first, not free_first):
        listed = [part for part in parts(result) if part.model.distribution_free == free]
        if listed and free:
            yield "Distribution-free", _HEADING
        elif listed and taken.kind.law and all(part.name in BUILT_IN for part in listed):
            law = taken.kind.law if taken.shape == 1 else "Weibull"
            yield f"Assuming {law} outcomes" + " (that law fails)" * found.law_failed, _HEADING
        elif listed and len(listed) < len(parts(result)):
            yield "Other models", _HEADING
        yield from ((part, _DRAWN if part.compatible else _LISTED) for part in listed)


def forest_size(result: Found) -> tuple[float, float]:
    return 5.4, _FRAME + sum(height for _, height in _rows(result))


def forest(result: Found, *, ax: Axes | None = None) -> Axes:
    """Each compatible model on a scale of its own, in `ax.child_axes`, with "no effect" in the middle.

    Ratios share one log scale. An excluded model is listed without an estimate, since that could not be used.
    """
    rows, ax = list(_rows(result)), canvas.panel(ax, forest_size(result))
    fits: Mapping[str, Fit] = result.fits if isinstance(result, Analysis) else {}
    ratios = [_values(part, fits.get(part.name)) for part in parts(result) if part.compatible and _on_log(part)]
    total, top = sum(height for _, height in rows), 1.0
    for row, height in rows:
        if isinstance(row, str):
            write(ax, row, (0, top - 0.6 * height / total), fontsize=9, fontweight="bold", va="center")
        else:
            _describe(ax, result, row, fits.get(row.name), top - _LISTED / 2 / total)
            if row.compatible:
                scale = ax.inset_axes((0.02, top - 0.66 * height / total, 0.96, 0.33 * height / total), label=row.name)
                shared = np.concatenate(ratios) if _on_log(row) else _values(row, fits.get(row.name))
                _draw(scale, row, fits.get(row.name), shared)
        top -= height / total
    canvas.label(ax, "Treated against control", "", "")
    ax.set_axis_off()
    level = percent(first_set(result).confidence_level)
    key: dict[str, Any] = {f"estimate, {level} interval": _ESTIMATE | _INTERVAL | {"linestyle": "-"}} if fits else {}
    key |= {"compatible effects": _SET, "no effect": _NONE}
    if ax.child_axes:
        canvas.legend(ax, 3, below=0.2, handles=[Line2D([], [], label=name, **style) for name, style in key.items()])
    return ax


def _describe(ax: Axes, result: Found, part: ModelSet, fit: Fit | None, height: float) -> None:
    constant = naming.contrast(result, part.model, part.best.shape if part.best else 1)
    name = constant if constant == part.name.replace("-", " ") else f"{short(part.name, 20)}: {constant}"
    if any(note.topic == "extrapolation" and part.name in note.models for note in _findings(result).notes):
        name += ", extrapolated"
    if not part.compatible:
        words = "× " + naming.status(part)
    elif fit:
        words = f"{number(fit.contrast, digits_for(fit.contrast_interval))} ({spans(fit.contrast_interval)})"
    else:
        words = naming.status(part)
    style: dict[str, Any] = {"va": "center", "fontsize": 8.5, "color": "black" if part.compatible else MUTED}
    write(ax, name, (0.02, height), **style)
    write(ax, words, (0.98, height), ha="right", **style)


def _on_log(part: ModelSet) -> bool:
    """A user's ratio may be reported as something else, such as a percentage change."""
    return part.model.is_ratio and part.model.contrast(1.0) == 1 and min(part.contrast_intervals)[0] >= 0


def _values(part: ModelSet, fit: Fit | None) -> Array:
    return np.r_[np.ravel(part.contrast_intervals), [fit.contrast, *fit.contrast_interval] if fit else []]


def _draw(ax: Axes, part: ModelSet, fit: Fit | None, values: Array) -> None:
    none, log = part.model.contrast(part.model.no_effect), _on_log(part)
    usable = np.isfinite(values) & ((values > 0) | (not log))
    values, room = values[usable], 1.12 if usable.all() else 1.6
    reach = room * np.abs(np.log(values) if log else values - none).max(initial=0) or 1.0
    ends = np.exp([-min(reach, 200), min(reach, 200)]) if log else none + np.array([-reach, reach])
    ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], symmetric=not none))
    ax.xaxis.set_major_formatter(ticker.FuncFormatter(canvas.tick))
    if log:
        canvas.spread_out(ax, "x", ends)
        if (decades := int(np.log10(ends[1]))) > 2:  # the usual ticks could skip 1
            ax.set_xticks(10.0 ** (decades // 2 * np.arange(-2, 3)))
    ax.set(xlim=ends, ylim=(-1, 1), yticks=[], facecolor="none")
    ax.axvline(none, **_NONE)
    for piece in part.contrast_intervals:
        _stretch(ax, piece, ends, "compatible effects", _SET, 11)
    if fit:
        _stretch(ax, fit.contrast_interval, ends, "interval", _INTERVAL, 5)
        if ends[0] < fit.contrast < ends[1]:
            ax.plot(fit.contrast, 0, label="estimate", **_ESTIMATE)
    ax.tick_params(labelsize=7, length=2, pad=1.5, colors=MUTED)
    ax.spines[["top", "left", "right"]].set_visible(False)
    ax.spines["bottom"].set_color("0.7")


def _stretch(ax: Axes, interval: tuple[float, float], ends: Array, name: str, style: dict[str, Any], size: int) -> None:
    """An arrowhead marks an end that runs off the scale."""
    shown = np.clip(interval, *ends)
    ax.plot(shown, [0, 0], label=name, **style)
    for end, place, marker in zip(interval, shown, "<>", strict=True):
        if end != place:
            ax.plot(place, 0, marker=marker, markersize=size, color=style["color"], clip_on=False)
