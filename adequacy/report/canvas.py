"""What the plots share: axes, line styles that survive greyscale, and labels that stay text."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from adequacy.report.formats import printable
from adequacy.results import Array

PANEL = (4.2, 3.6)
BAND, POINTS = "0.88", "0.45"
# Okabe and Ito's colours, each with a dash of its own.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)), (0, (1, 3)))


def line_style(index: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.8,
    }


def line_styles() -> Any:
    return cycle(map(line_style, range(len(_COLOURS))))


def panels(ax: Axes | Iterable[Axes] | None, count: int) -> list[Axes]:
    """The axes given, or a new row of `count`."""
    if ax is not None:
        return list(np.ravel(np.array(ax, object)))
    from matplotlib import pyplot

    return list(
        pyplot.subplots(1, count, figsize=(PANEL[0] * count, PANEL[1]), layout="constrained", squeeze=False)[1][0]
    )


def panel(ax: Axes | None) -> Axes:
    return panels(ax, 1)[0]


def short(name: str) -> str:
    text = printable(name)
    return text if len(text) <= 26 else text[:12] + "…" + text[-13:]


def label(ax: Axes, title: str, x: str, y: str) -> None:
    ax.set_title(title, fontsize=10, loc="left", parse_math=False)
    ax.set_xlabel(x, fontsize=9, parse_math=False)
    ax.set_ylabel(y, fontsize=9, parse_math=False)
    ax.tick_params(which="both", labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_xscale() == "linear":
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5))
        ax.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 6))


def legend(ax: Axes, columns: int = 2) -> None:
    """Below the axes, where it hides no data."""
    if ax.get_legend_handles_labels()[0]:
        box = ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4.3,
            ncols=columns,
            fontsize=8,
            frameon=False,
            columnspacing=1,
        )
        for text in box.get_texts():
            text.set_parse_math(False)


def spread_out(ax: Axes, which: str, values: Array) -> None:
    """A log scale, with a linear stretch for zeros; a linear scale if any value is negative."""
    positive = values[values > 0]
    if values.min() < 0 or not positive.size:
        return
    axis, span = getattr(ax, f"{which}axis"), positive.max() / positive.min()
    if values.min() == 0:
        getattr(ax, f"set_{which}scale")("symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.5)
    else:
        getattr(ax, f"set_{which}scale")("log")
        if span < 100:
            axis.set_major_locator(ticker.MaxNLocator(5) if span < 5 else ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_minor_locator(ticker.NullLocator())  # minor ticks are most of a log axis's drawing time
    if span < 1e6:
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))


def scatter(ax: Axes, x: Array, y: Array, total: int, color: str = POINTS, **style: Any) -> None:
    """Marks shrink and fade as they crowd, and many are stored as an image to keep files small."""
    size, alpha = (22, 0.9) if total <= 50 else (11, 0.7) if total <= 400 else (4, 0.45)
    ax.scatter(x, y, s=size, color=color, alpha=alpha, linewidths=0.7, rasterized=total > 400, **style)
