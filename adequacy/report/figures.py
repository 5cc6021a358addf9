"""Which figures a result has, how to read them, and saving them without touching pyplot."""

import base64
import io
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adequacy.analysis import Analysis, diagnostics
from adequacy.analysis.many import Analyses
from adequacy.analysis.planning import Power
from adequacy.errors import InputError
from adequacy.likelihoods.duplicates import Precision
from adequacy.report import output, plots
from adequacy.report.backend import Figure, drawing
from adequacy.report.canvas import PANEL
from adequacy.report.plots import data, estimates, naming, rates, whole
from adequacy.report.plots.changes import draw_change
from adequacy.report.plots.whole import Drawer

_FLAT = "A model says that the effect on its scale is flat. Each interval is for its own point alone."
_CAPTIONS = {
    "forest": (
        "The estimates",
        "Quote the averages and their intervals. Under a law, a bar holds the effects that a joint test of effect and "
        "fit does not reject. Ratios share a log scale, and an arrowhead marks an unbounded end.",
    ),
    "scale": (
        "The scale",
        "On the right scale the effect has no trend with the level. λ is 0 for a constant ratio, and 1 for a constant "
        "difference.",
    ),
    "meaning": (
        "What the scale means",
        "The effect at each control level. The band allows for not knowing the scale. Points are the ratios within "
        "groups, which average over the levels in each.",
    ),
    "time": (
        "The effect over time",
        f"From events while both arms of a set are at risk, in stretches of time with about equal numbers. {_FLAT}",
    ),
    "rate": (
        "The effect over the pair's level",
        "From left to right, the same pairs are weighted more towards those at high risk, so the points are "
        f"correlated. This assumes the times' law. {_FLAT}",
    ),
    "level": (
        "The effect over the pair's level",
        f"Pairs are grouped by a level that treats both arms alike, which avoids regression to the mean. {_FLAT}",
    ),
    "covariate": ("The effect over {}", f"The model is fitted within each group. {_FLAT}"),
    "survival": (
        "The arms over time",
        "These curves ignore the matching, so they describe the arms and test nothing. Their hazards can converge "
        "though the ratio within every pair is constant. Where censored times are few, ticks mark them.",
    ),
    "pairs": (
        "The data",
        "Each mark is a pair, and each curve is a fitted model's typical treated outcome for a given typical control. "
        "Models differ most where their curves part.",
    ),
    "bland-altman": (
        "Bland-Altman plots",
        "On a suitable scale the points form a level band of even width. A slope or a funnel speaks against it. "
        "The limits and their intervals assume normal errors on that scale.",
    ),
    "residuals": (
        "Residuals against the pair's level",
        "Under a model that holds, the line stays in the band about zero. One that leaves it suggests that the "
        "effect is not constant on that model's scale.",
    ),
    "uniformity": (
        "Uniformity of the residuals",
        "The line leaves the band when the Kolmogorov-Smirnov test rejects at the band's level. "
        "A wave suggests a wrong law. A wrong scale often passes this plot.",
    ),
}
_FEW_ENTERED = " With delayed entry, an early event among few at risk lowers the whole curve."
_LAW_FAILED = " Here the law has failed, so a drift says nothing about the scale."


@dataclass(frozen=True)
class Chart:
    """A figure as one drawing function for each panel, so that a page can wrap the panels."""

    name: str
    panels: list[Drawer]
    title: str = ""
    caption: str = ""
    size: tuple[float, float] = PANEL


def _each(result: Analysis, plot: Drawer, has: Callable[..., object] = bool) -> list[Drawer]:
    return [partial(plot, result, model=part.name) for part in naming.checked(result) if has(part)]


def _chart(name: str, panels: list[Drawer], size: tuple[float, float] = PANEL, remark: str = "") -> list[Chart]:
    title, caption = _CAPTIONS.get(name, ("", ""))
    return [Chart(name, panels, title, caption + remark, size)] if panels else []


def answer(result: Analysis) -> list[Chart]:
    panels = whole.scale_panels(result)
    forest = _chart("forest", [partial(plots.forest, result)], estimates.forest_size(result))
    return [*_chart("scale", panels[:1]), *_chart("meaning", panels[1:]), *forest]


def groups(result: Analysis) -> list[Chart]:
    found = []
    for change in result.changes:
        title, caption = _CAPTIONS[change.over]
        panels: list[Drawer] = [partial(draw_change, result, change, model) for model in change.models]
        found.append(Chart(f"effects-{change.name}", panels, title.format(change.name), caption))
    return found


def of_data(result: Analysis) -> list[Chart]:
    if "survival" in result.sample.kind.plots:
        remark = _FEW_ENTERED if "entry" in result.pairs.design else ""
        return _chart("survival", [partial(plots.survival, result)], data.SURVIVAL_SIZE, remark)
    return [
        *_scatter(result),
        *_chart("bland-altman", _each(result, plots.bland_altman, lambda p: p.name in result.agreement)),
    ]


def _scatter(result: Analysis) -> list[Chart]:
    return (
        [] if diagnostics.scatter_obstacle(result.confidence_set) else _chart("pairs", [partial(plots.pairs, result)])
    )


def of_checks(result: Analysis) -> list[Chart]:
    remark = _LAW_FAILED if result.findings.law_failed else ""
    residuals = _chart("residuals", _each(result, plots.residuals, diagnostics.has_trend), remark=remark)
    return residuals + _chart("uniformity", _each(result, plots.uniformity, diagnostics.has_uniformity))


def of_many(analyses: Analyses) -> Chart:
    caption = "A bar past the limit of chance shows that the model fails for some outcomes."
    return Chart("many", [analyses.plot], "How often each model is excluded", caption, rates.many_size(analyses))


def _further(result: Analysis) -> Iterator[Chart]:
    """The figures that are too slow, or say too little, for the report."""
    if "survival" in result.sample.kind.plots:
        yield from _scatter(result)
    yield from _chart("pvalues", _each(result, plots.pvalues))
    yield from _chart("qq", _each(result, partial(plots.uniformity, qq=True), diagnostics.has_uniformity))
    if result.family:
        yield Chart("region", [partial(plots.region, result)])
        yield Chart("profile", [partial(plots.profile, result)])
    if any(part.name in result.fits for part in result.confidence_set):
        yield Chart("likelihoods", [partial(plots.likelihoods, result)])


def _blank(size: tuple[float, float]) -> Figure:
    return Figure(size, layout="constrained")


def draw(panels: list[Drawer], size: tuple[float, float] = PANEL) -> Figure:
    figure = _blank((size[0] * len(panels), size[1]))
    for drawer, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        drawer(ax=ax)
    return figure


def encode(figure: Figure, extension: str) -> bytes:
    stream = io.BytesIO()
    # Lay out once here: left to savefig, it would cost a whole extra rendering.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(stream, format=extension, dpi=150, metadata={"Date": None} if extension == "svg" else None)
    return stream.getvalue()


def pictures(chart: Chart) -> list[tuple[str, str]]:
    """Each panel's title, and its SVG in base 64."""
    drawn = (draw([panel], chart.size) for panel in chart.panels)
    return [(figure.axes[0].get_title("left"), base64.b64encode(encode(figure, "svg")).decode()) for figure in drawn]


def _files(result: Analysis | Analyses | Precision | Power) -> dict[str, Callable[[], Figure]]:
    if isinstance(result, Analyses):
        return {"many": partial(draw, [result.plot], rates.many_size(result))}
    if not isinstance(result, Analysis):
        return {type(result).__name__.lower(): partial(draw, [result.plot])}
    files: dict[str, Callable[[], Figure]] = {"overview": partial(whole.compose, result, _blank)}
    for chart in (*answer(result), *groups(result), *of_data(result), *of_checks(result), *_further(result)):
        # A covariate's name must not steer the path, or clash with another on a disk that ignores case.
        name = re.sub(r"\W+", "-", chart.name).strip("-").lower()[:60]
        files[f"{name}-{len(files)}" if name in files else name] = partial(draw, chart.panels, chart.size)
    return files


def save(
    result: Analysis | Analyses | Precision | Power,
    folder: str | os.PathLike[str],
    extension: str,
    source: str | None,
) -> list[Path]:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {os.fspath(folder)!r}: {error.strerror}.") from None
    with drawing():
        files = _files(result)
        paths = [output.require_target(Path(folder, f"{name}.{extension}"), source) for name in files]
        for path, make in zip(paths, files.values(), strict=True):
            output.write(path, encode(make(), extension), source)
    return paths
