"""Plots of likelihoods: over the family's scale λ, and one effect's by several estimators."""

import numpy as np

from adequacy.analysis import Analysis, diagnostics
from adequacy.errors import InputError
from adequacy.family.estimate import FamilyFit
from adequacy.likelihoods.duplicates import Precision
from adequacy.models.times import MODELS
from adequacy.report.backend import Axes
from adequacy.report.canvas import finish, guide, hold, line_style, panel, short, spread_out
from adequacy.report.formats import percent
from adequacy.report.plots import naming
from adequacy.results import Curve

_LOGLIK = "log-likelihood less its maximum"


def _family(result: Analysis | FamilyFit) -> FamilyFit:
    if not isinstance(result, Analysis):
        return result
    if result.family is None:
        why = "the times' law fails, so λ would mislead" if result.shape_failed else "it does not apply to these data"
        raise InputError(f"This analysis has no fit of the Box-Cox family for exponential or Weibull times: {why}.")
    return result.family


def _over_lam(ax: Axes, title: str, y: str) -> Axes:
    """Finish a plot against λ, marking the models."""
    for index, model in enumerate(MODELS):
        ax.axvline(model.lam, label=model.name, **line_style(index, linewidth=1.1))
    ax.set_xlim(-2.05, 2.05)
    return finish(ax, title, "λ", y)


def region(result: Analysis | FamilyFit, *, ax: Axes | None = None) -> Axes:
    """The joint confidence region for λ and the effect. The three models are vertical lines."""
    family = _family(result)
    if (found := family.region) is None:
        raise InputError("The profile likelihood has no valid region; use likelihood='mixture'.")
    ax = panel(ax)
    edges = 2 * np.array([found.low, found.high])
    bottom, top = hold(ax, np.r_[edges.ravel(), 2 * found.best, 0], log=False)
    low, high = edges.clip(2 * bottom, 2 * top)  # an unbounded edge is out of sight, as the axis spans zero
    name = f"{percent(family.confidence_level)} joint region"
    ax.fill_between(found.lam, low, high, facecolor="0.8", edgecolor="0.2", zorder=2, alpha=0.8, label=name)
    ax.axhline(0, color="0.4", linewidth=0.8)
    return _over_lam(ax, "Scale and effect (approximate)", "log rate ratio of a typical pair (about)")


def profile(result: Analysis | FamilyFit, *, ax: Axes | None = None) -> Axes:
    """The log-likelihood against λ, with the cut-off that gives its interval."""
    family = _family(result)
    ax = panel(ax)
    ax.plot(family.profile.x, family.profile.y, color="black", linewidth=1.8, zorder=3)
    guide(ax, -family.cutoff, f"{percent(family.confidence_level)} cut-off")
    ax.set_ylim(min(max(family.profile.y.min(), -30), -1.5 * family.cutoff) * 1.05, 0.15 * family.cutoff)
    return _over_lam(ax, f"The profile in λ{'' if family.identified else ' (not identified)'}", _LOGLIK)


def _overlay(ax: Axes, curves: dict[str, Curve], title: str, name: str, *, log: bool) -> Axes:
    for index, (likelihood, curve) in enumerate(curves.items()):
        ax.plot(curve.x, curve.y, label=likelihood, **line_style(index))
    visible = np.concatenate([curve.x[curve.y > -8] for curve in curves.values()])
    if log:
        spread_out(ax, "x", visible)
    ax.set(ylim=(-4.5, 0.25), xlim=(visible.min(), visible.max()) if visible.size and np.ptp(visible) else None)
    return finish(ax, title, name, _LOGLIK)


def likelihoods(result: Analysis, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """One model's likelihoods overlaid; by default those of the confidence set's model with the highest p-value.

    An estimating equation is drawn as −z²/2.
    """
    naming.require_analysis(result, "likelihoods")
    best = max(naming.checked(result), key=lambda part: (part.name in result.fits, part.pvalue))
    part = result[model] if model else best
    if not part.best or not (found := diagnostics.likelihood_curves(result, part.name)):
        raise InputError(f"The model {part.name!r} has no likelihood for these data.")
    curves = {name if consistent else f"{name} (biased)": curve for name, (curve, consistent) in found.items()}
    title = f"Likelihoods: {naming.flagged(part)}"
    return _overlay(panel(ax), curves, title, short(part.model.contrast_name), log=part.model.is_ratio)


def precision(result: Precision, *, ax: Axes | None = None) -> Axes:
    """The treatments' likelihoods for σ². The profile likelihood peaks at half the others."""
    curves = {name: curve for name, curve in result.curves.items() if name not in ("marginal", "modified-profile")}
    curves = {"conditional, marginal,\nmodified-profile": curves.pop("conditional")} | curves
    return _overlay(panel(ax), curves, "Precision from duplicates", "error variance σ²", log=True)
