"""What the plots share: axes, line styles that survive greyscale, and labels that stay text."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
lazy from matplotlib import pyplot  # it chooses a backend, which a file does not need

from adequacy.errors import InputError
from adequacy.report.backend import Axes, Figure, Text, font_manager, rcParams, ticker
from adequacy.report.formats import printable
from adequacy.results import Array, Interval

type Panels = Axes | Iterable[Axes] | None
type Style = dict[str, Any]
# A size or a place: across, then up.
XY = tuple[float, float]

PANEL = (4.2, 3.6)
BAND = "0.88"
POINTS = "0.45"
MUTED = "0.35"
PALE = "#A9CDE5"
# Okabe and Ito's colours, each with a dash of its own.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)), (0, (1, 3)))
KEY_GAP = 4.3
_BELOW: Style = {"ncols": 2, "loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": KEY_GAP}


def line_style(index: int, **changes: Any) -> Style:
    index %= len(COLOURS)
    return {"color": COLOURS[index], "linestyle": _DASHES[index], "linewidth": 1.8} | changes


def new_figure(size: XY) -> Figure:
    return pyplot.figure(figsize=size, layout="constrained")


def panels(ax: Panels, columns: int, rows: int = 1, size: XY = PANEL) -> Array:
    """The axes given, or a new grid of them, as a flat array."""
    if ax is None:
        ax = new_figure((size[0] * columns, size[1] * rows)).subplots(rows, columns)
    return np.array(ax, object).ravel()


def panel(ax: Axes | None, size: XY = PANEL) -> Axes:
    axes = panels(ax, 1, size=size)
    if axes.size != 1:
        raise InputError("This plot has one panel, so give it one of the axes.")
    return axes[0]


def short(name: str, most: int = 26) -> str:
    text = printable(name)
    return text if len(text) <= most else text[: most // 2 - 1] + "…" + text[-(most // 2) :]


@cache
def _glyphs(path: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    except OSError, RuntimeError:  # removed since matplotlib listed it, or unreadable
        return frozenset()


@cache
def _family_with(characters: frozenset[str]) -> str | None:
    fonts = (font for font in font_manager.fontManager.ttflist if not font.name.startswith("Last Resort"))
    return next((font.name for font in fonts if characters <= _glyphs(font.fname)), None)


def literal(*texts: Text) -> None:
    """Neither TeX nor mathematics. A character that the font lacks comes from another font, or is spelled out."""
    for text in texts:
        text.set(parse_math=False, usetex=False)
        words = text.get_text()
        font = text.get_fontproperties()
        if words.isascii() or not (lacking := set(words) - {"\n"} - _glyphs(font_manager.findfont(font))):
            continue
        if family := _family_with(frozenset(lacking)):
            text.set_fontfamily([*text.get_fontfamily(), family])
        elif rcParams["svg.fonttype"] != "none":
            text.set_text("".join(ascii(char)[1:-1] if char in lacking else char for char in words))


def write(ax: Axes, words: str, at: XY, offset: XY = (0, 0), **style: Any) -> None:
    """Text at a share of the axes, moved by `offset` points."""
    style = {"xycoords": "axes fraction", "fontsize": 8, "annotation_clip": False, **style}
    literal(ax.annotate(words, at, offset, textcoords="offset points", **style))


def finish(ax: Axes, title: str, x: str, y: str, **key: Any) -> Axes:
    """Title, labels, ticks and the legend, which hides no data unless `key` moves it from below the axes."""
    # A stated position spares matplotlib a search for the title's, which measures every tick label again.
    literal(ax.set_title(title, fontsize=9.5, loc="left", y=1), ax.set_xlabel(x, size=9), ax.set_ylabel(y, size=9))
    ax.tick_params(which="both", labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear" and isinstance(axis.get_major_locator(), ticker.AutoLocator):
            axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(tick)
    if key.get("handles") or ax.get_legend_handles_labels()[0]:
        legend = ax.legend(fontsize=8, frameon=False, columnspacing=1, **_BELOW | key)
        literal(*legend.get_texts())
    return ax


def tick(value: float, position: object = None) -> str:
    plain = not value or 1e-6 <= abs(value) < 1e7
    spell = np.format_float_positional if plain else partial(np.format_float_scientific, exp_digits=1)
    return spell(float(f"{value + 0.0:.10g}"), trim="-").replace("+", "").replace("-", "−")


def name_ticks(ax: Axes, names: list[str]) -> float:
    """Names at 0, 1, 2... or, if they are many, only some. It returns how many more lines they take than numbers."""
    if 36 < len(names) * max(map(len, names), default=0) <= 80:
        names = [name.replace(" to ", " to\n") for name in names]
    slanted = any(len(names) * len(line) > 44 for name in names for line in name.split("\n"))
    step = 1 + len(names) // 16
    ax.set_xticks(range(0, len(names), step), names[::step])
    texts = ax.get_xticklabels()
    literal(*texts)
    shown = [text.get_text() for text in texts]
    ax.set_xlim(-0.5, max(len(names), 1) - 0.5)
    if slanted:
        ax.set_xticklabels(shown, rotation=35, ha="right", rotation_mode="anchor")
        return 0.3 * max(map(len, shown))
    ax.set_xticklabels(shown)
    return 1.2 if "\n" in "".join(shown) else 0


def spread_out(ax: Axes, which: str, values: Array) -> None:
    """A log scale, with a linear stretch for zeros; a linear scale if any value is negative."""
    positive = values[values > 0]
    if not positive.size or values.min() < 0:
        return
    axis = getattr(ax, f"{which}axis")
    set_scale = getattr(ax, f"set_{which}scale")
    span = positive.max() / positive.min()
    if values.min() == 0:
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.5)
        axis.get_major_locator().set_params(numticks=6)
    else:
        set_scale("log")
        steps = ticker.LogLocator(subs=(1, 2, 5), numticks=12) if span < 150 else ticker.LogLocator(numticks=6)
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]) if span < 6 else steps)
    axis.set_minor_locator(ticker.NullLocator())  # minor ticks are most of a log axis's drawing time
    axis.set_major_formatter(tick)


def on_axis(values: Array, *, log: bool) -> Array:
    """The places of the values that a linear or a log axis can hold."""
    finite = values[np.isfinite(values)]
    return np.log(finite[finite > 0]) if log else finite


def hold(ax: Axes, values: Array, *, log: bool) -> Interval:
    """Fix the y axis to hold every value that it can, and return its ends. One value must be that of no effect."""
    places = on_axis(values, log=log)
    room = 0.08 * np.ptp(places) or 0.5
    ends = np.array([places.min() - room, places.max() + room])
    if log:
        ends = np.exp(ends.clip(-230, 230))
        spread_out(ax, "y", ends)
    return ax.set_ylim(*ends)


def guide(ax: Axes, y: float, name: str | None = None) -> None:
    """A level to read the plot against."""
    ax.axhline(y, color=MUTED, linestyle=":", linewidth=1, label=name)


def intervals(ax: Axes, x: Array, values: Array, name: str) -> None:
    """`values` has rows of estimates, low ends and high ends. An arrowhead marks an end beyond the fixed y axis."""
    estimate, low, high = values
    bottom, top = ax.get_ylim()
    ax.vlines(x, *values[1:].clip(bottom, top), color="black", linewidth=1.1)
    inside = (estimate > bottom) & (estimate < top)
    ax.plot(x[inside], estimate[inside], "ko", markersize=4.5, label=name)
    for beyond, end, marker in ((x[low < bottom], bottom, "kv"), (x[high > top], top, "k^")):
        for place in beyond:
            ax.plot(place, end, marker, markersize=4, clip_on=False)


def scatter(ax: Axes, x: Array, y: Array, total: int, color: str = POINTS, **style: Any) -> None:
    """Marks shrink and fade as they crowd, and many are stored as an image to keep files small."""
    size, alpha = (22, 0.9) if total <= 50 else (11, 0.7) if total <= 400 else (4, 0.45)
    ax.scatter(x, y, s=size, color=color, alpha=alpha, linewidths=0.7, rasterized=total > 400, **style)
