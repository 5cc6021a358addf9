"""The forest plot: each model's estimate and interval or, under a law, its compatible effects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.findings import findings
from adequacy.analysis.setting import Found
from adequacy.models import BUILT_IN, Model
from adequacy.report import canvas, sentences
from adequacy.report.backend import Axes, Line2D, ticker
from adequacy.report.canvas import MUTED, short, write
from adequacy.report.words import Words
from adequacy.results import Array, Interval

# Heights in inches: of a row with a scale, of one without, and of the title and the key together.
_DRAWN = 0.66
_LISTED = 0.26
_FRAME = 0.75
_SET: dict[str, Any] = {"color": "#A9CDE5", "linewidth": 9, "solid_capstyle": "butt"}
_INTERVAL: dict[str, Any] = {"color": "black", "linewidth": 1.4}
_ESTIMATE: dict[str, Any] = {"color": "black", "marker": "s", "markersize": 5}
_NONE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1}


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
        return bool(
            self.model
            and self.pieces
            and self.model.is_ratio
            and self.model.contrast(1.0) == 1
            and self.pieces[0][0] >= 0
        )


def _rows(result: Found) -> Iterator[_Row]:
    words = Words(result)
    found = findings(result.sets if isinstance(result, Analysis) else [result])
    lawful = found.sorted(has_law=True)
    for part in found.sorted(has_law=False) + lawful:
        model = part.model
        if lawful and part is lawful[0]:
            own = any(other.name not in BUILT_IN for other in lawful)
            yield _Row(
                "Confidence set" if own else f"If outcomes are {words.law}",
                "that law fails" if found.law_failed else "",
            )
        factor = words.scale_of(model)
        name = short(
            f"{part.name}: {model.contrast_name}" if model.has_law else model.contrast_name, 34
        ) + words.unit_of(model)
        fit = result.fits.get(part.name) if isinstance(result, Analysis) and not model.has_law else None
        if fit:
            low, high = fit.contrast_interval
            text = words.estimate(model, fit.contrast, fit.contrast_interval) + (
                "" if part.compatible else ", not constant"
            )
            yield _Row(name, text, model, [(low * factor, high * factor)], fit.contrast * factor)
        elif part.compatible:
            pieces = [(low * factor, high * factor) for low, high in part.contrast_intervals]
            yield _Row(
                name,
                words.ranges(model, (part.contrast_intervals[0][0], part.contrast_intervals[-1][1])),
                model,
                pieces,
            )
        elif not (model.has_law and found.law_failed):
            yield _Row(short(part.name), sentences.status(part), model)


def forest_size(result: Found) -> tuple[float, float]:
    return 5.8, _FRAME + sum(row.height for row in _rows(result))


def forest(result: Found, *, ax: Axes | None = None) -> Axes:
    """Each model on its own scale, in `ax.child_axes`, with "no effect" in the middle. Ratios share a log scale."""
    rows = list(_rows(result))
    ax = canvas.panel(ax, forest_size(result))
    ratios = [end for row in rows if row.on_log for end in np.ravel(row.pieces)]
    total = sum(row.height for row in rows)
    top = 1.0
    for row in rows:
        middle = top - _LISTED / 2 / total
        write(
            ax, row.name, (0.02 if row.model else 0, middle), fontweight="normal" if row.model else "bold", va="center"
        )
        write(ax, row.words, (0.98, middle), ha="right", va="center")
        if row.model and row.pieces:
            inset = ax.inset_axes(
                (0.02, top - 0.66 * _DRAWN / total, 0.96, 0.33 * _DRAWN / total), label=row.model.name
            )
            _draw(inset, row, row.model.contrast(row.model.no_effect), np.ravel(ratios if row.on_log else row.pieces))
        top -= row.height / total
    words = Words(result)
    canvas.label(ax, f"{short(words.treated)} against {short(words.control)}", "", "")
    ax.set_axis_off()
    key = {f"average, {words.interval}": _ESTIMATE | _INTERVAL, "compatible effects": _SET, "no effect": _NONE}
    drawn = {line.get_label() for inset in ax.child_axes for line in inset.lines}
    used = dict(zip(key, ("interval" in drawn, "compatible effects" in drawn, True), strict=True))
    if drawn:
        canvas.legend(ax, 3, below=0.2, handles=[Line2D([], [], label=name, **key[name]) for name in key if used[name]])
    return ax


def _draw(ax: Axes, row: _Row, none: float, values: Array) -> None:
    log = row.on_log
    usable = np.isfinite(values) & ((values > 0) | (not log))
    distances = np.log(values[usable]) if log else values[usable] - none
    reach = (1.12 if usable.all() else 1.6) * np.abs(distances).max(initial=0) or 1.0
    ends = np.exp([-min(reach, 200), min(reach, 200)]) if log else none + np.array([-reach, reach])
    ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], symmetric=not none))
    ax.xaxis.set_major_formatter(ticker.FuncFormatter(canvas.tick))
    if log:
        canvas.spread_out(ax, "x", ends)
        if (decades := int(np.log10(ends[1]))) > 2:  # the usual ticks could skip 1
            ax.set_xticks(10.0 ** (decades // 2 * np.arange(-2, 3)))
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
