"""Plots of one model's check: its residuals, their uniformity, and its p-value at each effect."""

from typing import Any

import numpy as np

from adequacy.analysis import diagnostics
from adequacy.analysis.setting import Found, first_set
from adequacy.confidence_sets import ModelSet
from adequacy.report.backend import Axes
from adequacy.report.canvas import BAND, POINTS, Panels, finish, guide, name_ticks, scatter, short, spread_out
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
        title = f"{short(part.name, 20)}: KS {p_equals(ks.pvalue)}" + ("" if ks.share else " (descriptive)")
        share = "wins / decided" if shape.raced else "uniform quantile" if qq else "distribution function"
        band = _band(1 - shape.alpha)
        style = naming.style(result, part, linestyle="-", linewidth=1.3)
        ax.plot([0, 1], [0, qq], color="0.4", linewidth=0.8)
        ax.set_xlim(0, 1)
        if qq:
            ax.fill_betweenx(shape.u, shape.u - shape.band, shape.u + shape.band, color=BAND, label=band)
            ax.plot(shape.ecdf, shape.u, **style)
            ax.set_ylim(0, 1)
            finish(ax, title, share, "residual U")
        else:
            ax.fill_between(shape.u, -shape.band, shape.band, color=BAND, label=band)
            ax.plot(shape.u, shape.ecdf - shape.u, **style)
            finish(ax, title, "residual U", f"{share} − U")

    lacking = "it needs a Kolmogorov-Smirnov test, which does not exist for this model with these data"
    return naming.per_model(draw, result, model, ax, diagnostics.has_uniformity, lacking)


def residuals(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """Normal scores, or standardised balances, against the pair's level. Leaving the band suggests a wrong scale."""

    def draw(ax: Axes, part: ModelSet) -> None:
        trend = diagnostics.trend(first_set(result), part)
        x = trend.smooth.x if trend.points else np.arange(trend.band.size)
        band = _band(part.confidence_level)
        ax.fill_between(x, -trend.band, trend.band, color="0.75", alpha=0.6, linewidth=0, zorder=2, label=band)
        ax.axhline(0, color="0.3", linewidth=0.6)
        style = naming.style(result, part, linestyle="-", zorder=3)
        if trend.points:
            grey = "0.6" if len(result.pairs) > 400 else POINTS
            scatter(ax, trend.points.x, trend.points.y, len(result.pairs), zorder=1, color=grey)
            ax.plot(x, trend.smooth.y, label="smooth", **style)
            spread_out(ax, "x", np.r_[trend.points.x, x])
            finish(ax, naming.heading(part), "pair's level S", "residual, as a normal score", ncols=1)
        else:
            ax.plot(x, trend.smooth.y, marker="o", markersize=4.5, label="balance", **style)
            name_ticks(ax, naming.WEIGHTINGS[: x.size])
            finish(ax, naming.heading(part), naming.WEIGHTED, "standardised balance", ncols=1)

    lacking = "its check has no residuals. plots.effects shows how the effect varies"
    return naming.per_model(draw, result, model, ax, diagnostics.has_trend, lacking)


def pvalues(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """The p-value against the contrast, with the compatible set shaded."""

    def draw(ax: Axes, part: ModelSet) -> None:
        assert part.curve
        curve = diagnostics.in_contrasts(part.curve, part.model)
        first, last = curve.x[[0, -1]]
        alpha = 1 - part.confidence_level
        for i, piece in enumerate(part.contrast_intervals):
            ax.axvspan(*np.clip(piece, first, last), color=BAND, label=None if i else "compatible effects")
        ax.plot(curve.x, curve.y, **naming.style(result, part, linestyle="-"))
        guide(ax, alpha, f"α = {alpha:.3g}")
        if first < (none := part.model.contrast(part.model.no_effect)) < last:
            ax.axvline(none, color="0.5", linestyle="--", linewidth=0.8, label="no effect")
        if part.model.is_ratio:
            spread_out(ax, "x", curve.x)
        ax.set_ylim(-0.02, 1.04)
        finish(ax, naming.heading(part), short(part.model.contrast_name), "fit p", ncols=3)

    return naming.per_model(draw, result, model, ax)
