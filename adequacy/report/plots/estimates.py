"""The forest plot: each model's estimate and interval or, under a law, its compatible effects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.findings import findings
from adequacy.analysis.fits import Fit
from adequacy.analysis.setting import Found
from adequacy.confidence_sets import ModelSet
from adequacy.models import Model
from adequacy.report import sentences
from adequacy.report.backend import Axes, Line2D, ticker
from adequacy.report.canvas import MUTED, PALE, XY, Style, finish, on_axis, panel, short, spread_out, tick, write
from adequacy.report.formats import spans
from adequacy.report.words import Words
from adequacy.results import Array, Interval

# Heights in inches: of a row with a scale, of one without, and of the title and the key together.
_DRAWN = 0.66
_LISTED = 0.26
_FRAME = 0.75
_SET: Style = {"color": PALE, "linewidth": 9, "solid_capstyle": "butt"}
_INTERVAL: Style = {"color": "black", "linewidth": 1.4}
_ESTIMATE: Style = {"color": "black", "marker": "s", "markersize": 5}
_NONE: Style = {"color": MUTED, "linestyle": ":", "linewidth": 1}


@dataclass(frozen=True)
class _Row:
    """A heading has no `model`. With an `estimate`, `pieces` is its interval; otherwise the compatible effects."""

    name: str
    words: str = ""
    model: Model | None = None
    pieces: Sequence[Interval] = ()
    estimate: float | None = None

    @property
    def height(self) -> float:
        return _DRAWN if self.pieces else _LISTED

    @property
    def on_log(self) -> bool:
        """A user's ratio may be reported as something else, such as a percentage change."""
        if not (self.model and self.pieces):
            return False
        return self.model.is_ratio and self.model.contrast(1.0) == 1 and self.pieces[0][0] >= 0


def _rows(result: Found) -> Iterator[_Row]:
    words = Words(result)
    found, fits = (result.findings, result.fits) if isinstance(result, Analysis) else (findings([result]), {})
    for part in found.sorted(has_law=False):
        yield _row(part, part.model.contrast_name, words, fits.get(part.name))
    if lawful := found.sorted(has_law=True):
        heading = "Confidence set" if sentences.has_own_model(lawful) else f"If outcomes are {words.law}"
        yield _Row(heading, "that law fails" if found.law_failed else "")
    for part in lawful:
        if part.compatible or not found.law_failed:
            yield _row(part, f"{part.name}: {part.model.contrast_name}", words)


def _row(part: ModelSet, name: str, words: Words, fit: Fit | None = None) -> _Row:
    model = part.model
    name = short(name, 34) + words.label_unit(model)
    if fit:
        text = words.estimate(model, fit.contrast, fit.contrast_interval)
        text += "" if part.compatible else ", not constant"
        return _Row(name, text, model, words.scaled(model, fit.contrast_interval), fit.contrast * words.scale_of(model))
    if pieces := words.scaled(model, *part.contrast_intervals):
        return _Row(name, spans((pieces[0][0], pieces[-1][1])), model, pieces)
    return _Row(short(part.name), sentences.status(part), model)


def forest_size(result: Found) -> XY:
    return 5.8, _FRAME + sum(row.height for row in _rows(result))


def forest(result: Found, *, ax: Axes | None = None) -> Axes:
    """Each model on its own scale, in `ax.child_axes`, with "no effect" in the middle. Ratios share a log scale."""
    rows = list(_rows(result))
    ax = panel(ax, forest_size(result))
    words = Words(result)
    ratios = [piece for row in rows if row.on_log for piece in row.pieces]
    total = sum(row.height for row in rows)
    top = 1.0
    key = {}
    for row in rows:
        middle = top - _LISTED / 2 / total
        indent, weight = (0.02, "normal") if row.model else (0, "bold")
        write(ax, row.name, (indent, middle), fontweight=weight, va="center")
        write(ax, row.words, (0.98, middle), ha="right", va="center")
        if row.model and row.pieces:
            place = 0.02, top - 0.66 * _DRAWN / total, 0.96, 0.33 * _DRAWN / total
            none = row.model.contrast(row.model.no_effect)
            _draw(ax.inset_axes(place, label=row.model.name), row, none, np.ravel(ratios if row.on_log else row.pieces))
            if row.estimate is None:
                key["compatible effects"] = _SET
            else:
                key[f"average, {words.interval}"] = _ESTIMATE | _INTERVAL
        top -= row.height / total
    if key:
        key["no effect"] = _NONE
    handles = [Line2D([], [], label=name, **style) for name, style in key.items()]
    ax.set_axis_off()
    title = f"{short(words.treated)} against {short(words.control)}"
    return finish(ax, title, "", "", handles=handles, ncols=3, borderaxespad=0.2)


def _draw(ax: Axes, row: _Row, none: float, values: Array) -> None:
    distances = on_axis(values if row.on_log else values - none, log=row.on_log)
    reach = (1.12 if distances.size == values.size else 1.6) * np.abs(distances).max(initial=0) or 1.0
    ends = np.array([-reach, reach])
    if row.on_log:
        ends = np.exp(ends.clip(-200, 200))
        spread_out(ax, "x", ends)
        if (decades := int(np.log10(ends[1]))) > 2:  # the usual ticks could skip 1
            ax.set_xticks(10.0 ** (decades // 2 * np.arange(-2, 3)))
    else:
        ends += none
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], symmetric=not none))
        ax.xaxis.set_major_formatter(tick)
    ax.set(xlim=ends, ylim=(-1, 1), yticks=[], facecolor="none")
    ax.axvline(none, **_NONE)
    name, style, arrow = ("compatible effects", _SET, 11) if row.estimate is None else ("interval", _INTERVAL, 5)
    for piece in row.pieces:
        shown = np.clip(piece, *ends)
        ax.plot(shown, [0, 0], label=name, **style)
        for end, place, marker in zip(piece, shown, "<>", strict=True):
            if end != place:  # it runs off the scale
                ax.plot(place, 0, marker=marker, markersize=arrow, color=style["color"], clip_on=False)
    if row.estimate is not None and ends[0] < row.estimate < ends[1]:
        ax.plot(row.estimate, 0, label="estimate", **_ESTIMATE)
    ax.tick_params(labelsize=7, length=2, pad=1.5, colors=MUTED)
    ax.spines[["top", "left", "right"]].set_visible(False)
    ax.spines["bottom"].set_color("0.7")
