"""Which figures a result has, how to read them, and saving them without touching pyplot."""

import base64
import io
import os
import re
from collections.abc import Callable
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
from adequacy.report.canvas import PANEL, XY
from adequacy.report.plots import data, estimates, naming, rates, whole
from adequacy.report.plots.whole import Drawer

_FLAT = "A model says that the effect on its scale is flat. Each interval is for its own point alone."
_CHANGES = {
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
}
type Drawable = Analysis | Analyses | Precision | Power


@dataclass(frozen=True)
class Chart:
    """A figure as a drawing function for each panel, so that a page can wrap them. With none, it is left out."""

    name: str
    panels: list[Drawer]
    title: str = ""
    caption: str = ""
    size: XY = PANEL


def _each(result: Analysis, plot: Drawer, has: Callable[..., object] = bool) -> list[Drawer]:
    return [partial(plot, result, model=part.name) for part in naming.checked(result) if has(part)]


def answer(result: Analysis) -> list[Chart]:
    panels = whole.scale_panels(result)
    return [
        Chart(
            "scale",
            panels[:1],
            "The scale",
            "On the right scale the effect has no trend with the level. λ is 0 for a constant ratio, and 1 for a "
            "constant difference.",
        ),
        Chart(
            "meaning",
            panels[1:],
            "What the scale means",
            "The effect at each control level. The band allows for not knowing the scale. Points are the ratios within "
            "groups, which average over the levels in each.",
        ),
        Chart(
            "forest",
            [partial(plots.forest, result)],
            "The estimates",
            "Quote the averages and their intervals. Under a law, a bar holds the effects that a joint test of effect "
            "and fit does not reject. Ratios share a log scale, and an arrowhead marks an unbounded end.",
            estimates.forest_size(result),
        ),
    ]


def groups(result: Analysis) -> list[Chart]:
    found = []
    for change in result.changes:
        title, caption = _CHANGES[change.over]
        panels = whole.change_panels(result, change)
        found.append(Chart(f"effects-{change.name}", panels, title.format(change.name), caption))
    return found


def of_data(result: Analysis) -> list[Chart]:
    if curves := whole.survival_panels(result):
        caption = (
            "These curves describe the matched sample, with a person counted in each of their sets, and test nothing. "
            "Their hazards can converge though the ratio within every pair is constant. Where censored times are few, "
            "ticks mark them."
        )
        if result.pairs.members.lower is not None:
            caption += " Events are spread evenly between their bounds, so compare the arms only at common visits."
        if "entry" in result.pairs.design:
            caption += " With delayed entry, an early event among few at risk lowers the whole curve."
        return [Chart("survival", curves, "The arms over time", caption, data.SURVIVAL_SIZE)]
    return [
        Chart(
            "pairs",
            whole.pairs_panels(result),
            "The data",
            "Each mark is a pair, and each curve is a fitted model's typical treated outcome for a given typical "
            "control. Models differ most where their curves part.",
        ),
        Chart(
            "bland-altman",
            _each(result, plots.bland_altman, lambda part: part.name in result.agreement),
            "Bland-Altman plots",
            "On a suitable scale the points form a level band of even width. A slope or a funnel speaks against it. "
            "The limits and their intervals assume normal errors on that scale.",
        ),
    ]


def of_checks(result: Analysis) -> list[Chart]:
    remark = " Here the law has failed, so a drift says nothing about the scale." if result.findings.law_failed else ""
    return [
        Chart(
            "residuals",
            _each(result, plots.residuals, diagnostics.has_trend),
            "Residuals against the pair's level",
            "Under a model that holds, the line stays in the band about zero. One that leaves it suggests that the "
            "effect is not constant on that model's scale." + remark,
        ),
        Chart(
            "uniformity",
            _each(result, plots.uniformity, diagnostics.has_uniformity),
            "Uniformity of the residuals",
            "The line leaves the band when the Kolmogorov-Smirnov test rejects at the band's level. "
            "A wave suggests a wrong law. A wrong scale often passes this plot.",
        ),
    ]


def of_many(analyses: Analyses) -> Chart:
    caption = "A bar past the limit of chance shows that the model fails for some outcomes."
    panels: list[Drawer] = [analyses.plot] if analyses.tallies else []
    return Chart("many", panels, "How often each model is excluded", caption, rates.many_size(analyses))


def _every(result: Drawable) -> list[Chart]:
    """The report's figures, and those that are too slow, or say too little, for it."""
    if isinstance(result, Analyses):
        return [of_many(result)] if result.tallies else []
    if not isinstance(result, Analysis):
        return [Chart(type(result).__name__.lower(), [result.plot])]
    charts = answer(result) + groups(result) + of_data(result) + of_checks(result)
    if whole.survival_panels(result):
        charts.append(Chart("pairs", whole.pairs_panels(result)))
    charts.append(Chart("pvalues", _each(result, plots.pvalues)))
    charts.append(Chart("qq", _each(result, partial(plots.uniformity, qq=True), diagnostics.has_uniformity)))
    if result.family:
        charts += [Chart("region", [partial(plots.region, result)]), Chart("profile", [partial(plots.profile, result)])]
    if any(part.name in result.fits for part in result.confidence_set):
        charts.append(Chart("likelihoods", [partial(plots.likelihoods, result)]))
    return [chart for chart in charts if chart.panels]


_blank = partial(Figure, layout="constrained")


def draw(panels: list[Drawer], size: XY) -> Figure:
    figure = _blank((size[0] * len(panels), size[1]))
    for position, drawer in enumerate(panels, 1):
        drawer(ax=figure.add_subplot(1, len(panels), position))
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


def _files(result: Drawable) -> dict[str, Callable[[], Figure]]:
    files: dict[str, Callable[[], Figure]] = {}
    if isinstance(result, Analysis):
        files["overview"] = partial(whole.compose, result, _blank)
    for chart in _every(result):
        # A covariate's name must not steer the path, or clash with another on a disk that ignores case.
        name = re.sub(r"\W+", "-", chart.name).strip("-").lower()[:60]
        files[f"{name}-{len(files)}" if name in files else name] = partial(draw, chart.panels, chart.size)
    return files


def save(result: Drawable, folder: output.Location, extension: str, source: str | None) -> list[Path]:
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
