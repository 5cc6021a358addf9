"""Which figures a result has, how to read them, and saving them without touching pyplot."""

import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from adequacy.analysis import Analysis
from adequacy.analysis.planning import Power
from adequacy.errors import InputError
from adequacy.likelihoods.duplicates import Precision
from adequacy.report import output, plots
from adequacy.report.canvas import PANEL

GUIDES = {
    "pairs": (
        "The pairs",
        "Each mark is a pair, and each curve is a fitted model's typical treated outcome for a given control. "
        "A censored time lies somewhere beyond its mark. Models differ most where their curves part.",
    ),
    "bland-altman": (
        "Bland-Altman plots",
        "On a suitable scale the points form a level band of even width. A slope or a funnel speaks against it.",
    ),
    "residuals": (
        "Residuals against the pair's level",
        "Under a model that holds, the points scatter evenly about zero. A smooth that leaves the band shows "
        "that the effect is not constant on that model's scale.",
    ),
    "pvalues": (
        "Compatible effects",
        "An effect is compatible where its p-value is above α. A model whose curve never gets there is excluded.",
    ),
    "uniformity": (
        "Uniformity of the residuals",
        "The line leaves the band exactly when the Kolmogorov-Smirnov test rejects at the band's level. "
        "A wave suggests a wrong shape of distribution. A wrong scale often passes this plot.",
    ),
    "qq": (
        "Quantiles of the residuals",
        "The same comparison as a QQ plot: the line should follow the diagonal.",
    ),
    "region": (
        "Scale and effect together",
        "The region holds every (λ, θ) that the likelihood allows. The models are the vertical lines.",
    ),
    "profile": (
        "The scale λ",
        "Values of λ above the cut-off form its interval. A flat curve means that the data cannot choose.",
    ),
    "likelihoods": (
        "The likelihoods compared",
        "Each curve removes the pair effects in its own way. Where they agree, that choice hardly matters.",
    ),
}


@dataclass(frozen=True)
class Chart:
    """A figure as one drawing function for each panel, so that a page can wrap the panels."""

    name: str
    panels: list[Callable[..., Any]]


def charts(result: Analysis | Precision | Power) -> list[Chart]:
    if not isinstance(result, Analysis):
        return [Chart(type(result).__name__.lower(), [result.plot])]

    def each(plot: Callable[..., Any]) -> list[Callable[..., Any]]:
        return [partial(plot, result, model=name) for name in plots.checked(result)]

    def one(plot: Callable[..., Any], applies: object = True) -> list[Callable[..., Any]]:
        return [partial(plot, result)] if applies else []

    panels = {
        "pairs": one(plots.pairs),
        "bland-altman": each(plots.bland_altman) if result.confidence_set.sample.kind.name == "measurements" else [],
        "residuals": each(plots.residuals),
        "pvalues": each(plots.pvalues),
        "uniformity": each(plots.uniformity),
        "qq": each(partial(plots.uniformity, qq=True)),
        "region": one(plots.region, result.family),
        "profile": one(plots.profile, result.family),
        "likelihoods": one(plots.likelihoods, result.fits),
    }
    return [Chart(name, drawers) for name, drawers in panels.items() if drawers]


def draw(panels: list[Callable[..., Any]]) -> Figure:
    figure = Figure((PANEL[0] * len(panels), PANEL[1]), layout="constrained")
    for drawer, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        drawer(ax=ax)
    return figure


def encode(figure: Figure, extension: str) -> bytes:
    stream = io.BytesIO()
    # Lay out once here: left to savefig, it would cost a whole extra rendering.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(stream, format=extension, dpi=150)
    return stream.getvalue()


def save(
    result: Analysis | Precision | Power, folder: str | os.PathLike[str], extension: str, source: str | None
) -> list[Path]:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {os.fspath(folder)!r}: {error.strerror}.") from None
    figures = {chart.name: draw(chart.panels) for chart in charts(result)}
    if isinstance(result, Analysis):
        figures["overview"] = result.plot(Figure(plots.overview_size(result), layout="constrained"))
    paths = [output.require_target(Path(folder, f"{name}.{extension}"), source) for name in figures]
    for path, figure in zip(paths, figures.values(), strict=True):
        output.write(path, encode(figure, extension), source)
    return paths
