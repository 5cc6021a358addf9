"""What the plots share: axes, line styles that survive greyscale, and labels that stay text."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.report.backend import Axes, Figure, Text, font_manager, rcParams, ticker
from adequacy.report.formats import printable
from adequacy.results import Array

Panels = Axes | Iterable[Axes] | None

PANEL = (4.2, 3.6)
BAND = "0.88"
POINTS = "0.45"
MUTED = "0.35"
# Okabe and Ito's colours, each with a dash of its own.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)), (0, (1, 3)))


def line_style(index: int, **changes: Any) -> dict[str, Any]:
    index %= len(COLOURS)
    return {"color": COLOURS[index], "linestyle": _DASHES[index], "linewidth": 1.8} | changes


def new_figure(size: tuple[float, float]) -> Figure:
    from matplotlib import pyplot  # it chooses a backend, which a file does not need

    return pyplot.figure(figsize=size, layout="constrained")


def panels(ax: Panels, count: int) -> list[Axes]:
    """The axes given, or a new row of `count`."""
    if ax is None:
        return list(new_figure((PANEL[0] * count, PANEL[1])).subplots(1, count, squeeze=False)[0])
    return list(np.ravel(np.array(ax, object)))


def panel(ax: Axes | None, size: tuple[float, float] = PANEL) -> Axes:
    if ax is not None and len(panels(ax, 1)) != 1:
        raise InputError("This plot has one panel, so give it one of the axes.")
    return new_figure(size).subplots() if ax is None else panels(ax, 1)[0]


def short(name: str, most: int = 26) -> str:
    text = printable(name)
    return text if len(text) <= most else text[: most // 2 - 1] + "…" + text[-(most // 2) :]


@cache
def _glyphs(path: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or unreadable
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


def write(ax: Axes, words: str, at: tuple[float, float], offset: tuple[float, float] = (0, 0), **style: Any) -> Text:
    """Text at a share of the axes, moved by `offset` points."""
    style = {"xycoords": "axes fraction", "fontsize": 8, "annotation_clip": False, **style}
    literal(text := ax.annotate(words, at, offset, textcoords="offset points", **style))
    return text


def label(ax: Axes, title: str, x: str, y: str) -> None:
    # A stated position spares matplotlib a search for the title's, which measures every tick label again.
    literal(ax.set_title(title, fontsize=9.5, loc="left", y=1), ax.set_xlabel(x, size=9), ax.set_ylabel(y, size=9))
    ax.tick_params(which="both", labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear" and isinstance(axis.get_major_locator(), ticker.AutoLocator):
            axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(ticker.FuncFormatter(tick))


def tick(value: float, position: object = None) -> str:
    plain = not value or 1e-6 <= abs(value) < 1e7
    spell = np.format_float_positional if plain else partial(np.format_float_scientific, exp_digits=1)
    return spell(float(f"{value + 0.0:.10g}"), trim="-").replace("+", "").replace("-", "−")


def name_ticks(ax: Axes, names: list[str]) -> None:
    """Names at 0, 1, 2... If they are many, only some."""
    if 36 < len(names) * max(map(len, names), default=0) <= 80:
        names = [name.replace(" to ", " to\n") for name in names]
    lines = [len(line) for name in names for line in name.split("\n")]
    step = 1 + len(names) // 16
    slanted = len(names) * max(lines, default=0) > 44
    style: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks(range(0, len(names), step))
    texts = ax.set_xticklabels(names[::step], **style)
    literal(*texts)
    ax.set_xticklabels([text.get_text() for text in texts])
    ax.set_xlim(-0.5, max(len(names), 1) - 0.5)


def legend(ax: Axes, columns: int = 2, *, below: float = 4.3, **options: Any) -> None:
    """Below the axes, where it hides no data."""
    if options or ax.get_legend_handles_labels()[0]:
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": below}
        literal(*ax.legend(ncols=columns, fontsize=8, frameon=False, columnspacing=1, **place | options).get_texts())


def spread_out(ax: Axes, which: str, values: Array) -> None:
    """A log scale, with a linear stretch for zeros; a linear scale if any value is negative."""
    positive = values[values > 0]
    if not positive.size or values.min() < 0:
        return
    axis = getattr(ax, f"{which}axis")
    span = positive.max() / positive.min()
    if values.min() == 0:
        getattr(ax, f"set_{which}scale")("symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.5)
        axis.get_major_locator().set_params(numticks=6)
    else:
        getattr(ax, f"set_{which}scale")("log")
        steps = ticker.LogLocator(subs=(1, 2, 5) if span < 150 else (1,), numticks=12 if span < 150 else 6)
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]) if span < 6 else steps)
    axis.set_minor_locator(ticker.NullLocator())  # minor ticks are most of a log axis's drawing time
    axis.set_major_formatter(ticker.FuncFormatter(tick))


def limits(values: Array, *, log: bool, margin: float = 0.08) -> tuple[float, float]:
    """Ends for an axis that holds every value that it can."""
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    scaled = np.log(values) if log else values
    low, high = (scaled.min(), scaled.max()) if scaled.size else (0.0, 0.0)
    room = margin * (high - low) or 0.5 * (1 if log else abs(high) or 1)
    first, last = np.exp(np.clip([low - room, high + room], -230, 230)) if log else (low - room, high + room)
    return float(first), float(last)


def scatter(ax: Axes, x: Array, y: Array, total: int, color: str = POINTS, **style: Any) -> None:
    """Marks shrink and fade as they crowd, and many are stored as an image to keep files small."""
    size, alpha = (22, 0.9) if total <= 50 else (11, 0.7) if total <= 400 else (4, 0.45)
    ax.scatter(x, y, s=size, color=color, alpha=alpha, linewidths=0.7, rasterized=total > 400, **style)
