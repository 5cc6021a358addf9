"""Plots of one model's check: its residuals, their uniformity, and its p-value at each effect."""

from typing import Any

import numpy as np

from adequacy.analysis import diagnostics
from adequacy.analysis.setting import Found, first_set
from adequacy.confidence_sets import ModelSet
from adequacy.report import canvas
from adequacy.report.backend import Axes
from adequacy.report.canvas import BAND, Panels, label, legend, short
from adequacy.report.formats import p_equals, percent
from adequacy.report.plots import naming


def _band(confidence_level: float) -> str:
    return f"simultaneous {percent(confidence_level)} band (lenient: the effect is fitted)"


def uniformity(result: Found, *, model: str | None = None, qq: bool = False, ax: Panels = None) -> Any:
    """The residuals' distribution function less the diagonal, or with `qq` their quantiles, and the KS band."""

    def draw(ax: Axes, part: ModelSet) -> None:
        assert part.best
        shape = diagnostics.uniformity(first_set(result), part)
        ks = part.best.components["ks"]
        fill, centre = (ax.fill_betweenx, shape.u) if qq else (ax.fill_between, 0)
        fill(shape.u, centre - shape.band, centre + shape.band, color=BAND, label=_band(1 - shape.alpha))
        ax.plot([0, 1], [0, qq], color="0.4", linewidth=0.8)
        style = naming.style(result, part, linestyle="-", linewidth=1.3)
        ax.plot(*((shape.ecdf, shape.u) if qq else (shape.u, shape.ecdf - shape.u)), **style)
        ax.set(xlim=(0, 1), ylim=(0, 1) if qq else None)
        share = "wins / decided" if shape.raced else "uniform quantile" if qq else "distribution function"
        names = (share, "residual U") if qq else ("residual U", f"{share} − U")
        label(ax, f"{short(part.name, 20)}: KS {p_equals(ks.pvalue)}" + ("" if ks.share else " (descriptive)"), *names)
        legend(ax)

    lacking = "it needs a Kolmogorov-Smirnov test, which does not exist for this model with these data"
    return naming.per_model(draw, result, model, ax, diagnostics.has_uniformity, lacking)


def residuals(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """Normal scores, or standardised balances, against the pair's level. Leaving the band suggests a wrong scale."""

    def draw(ax: Axes, part: ModelSet) -> None:
        trend = diagnostics.trend(first_set(result), part)
        pairs = result.pairs
        x = trend.smooth.x if trend.points else np.arange(trend.band.size)
        shade: dict[str, Any] = {"color": "0.75", "alpha": 0.6, "linewidth": 0, "zorder": 2}
        ax.fill_between(x, -trend.band, trend.band, label=_band(part.confidence_level), **shade)
        ax.axhline(0, color="0.3", linewidth=0.6)
        style = naming.style(result, part, linestyle="-", zorder=3)
        if trend.points:
            grey = "0.6" if len(pairs) > 400 else canvas.POINTS
            canvas.scatter(ax, trend.points.x, trend.points.y, len(pairs), zorder=1, color=grey)
            ax.plot(x, trend.smooth.y, label="smooth", **style)
            canvas.spread_out(ax, "x", np.r_[trend.points.x, x])
            label(ax, naming.heading(part), "pair's level S", "residual, as a normal score")
        else:
            ax.plot(x, trend.smooth.y, marker="o", markersize=4.5, label="balance", **style)
            canvas.name_ticks(ax, naming.WEIGHTINGS[: x.size])
            label(ax, naming.heading(part), naming.WEIGHTED, "standardised balance")
        legend(ax, 1)

    lacking = "its check has no residuals. plots.effects shows how the effect varies"
    return naming.per_model(draw, result, model, ax, diagnostics.has_trend, lacking)


def pvalues(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """The p-value against the contrast, with the compatible set shaded."""

    def draw(ax: Axes, part: ModelSet) -> None:
        assert part.curve and part.best
        curve = diagnostics.in_contrasts(part.curve, part.model)
        alpha = 1 - part.confidence_level
        for i, piece in enumerate(part.contrast_intervals):
            ax.axvspan(*np.clip(piece, curve.x[0], curve.x[-1]), color=BAND, label=None if i else "compatible effects")
        ax.plot(curve.x, curve.y, **naming.style(result, part, linestyle="-"))
        ax.axhline(alpha, color="0.2", linestyle=":", linewidth=1, label=f"α = {alpha:.3g}")
        if curve.x[0] < (none := part.model.contrast(part.model.no_effect)) < curve.x[-1]:
            ax.axvline(none, color="0.5", linestyle="--", linewidth=0.8, label="no effect")
        if part.model.is_ratio:
            canvas.spread_out(ax, "x", curve.x)
        ax.set_ylim(-0.02, 1.04)
        label(ax, naming.heading(part), short(part.model.contrast_name), "fit p")
        legend(ax, 3)

    return naming.per_model(draw, result, model, ax)
