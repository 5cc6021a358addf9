"""The figures. Each takes a result and `ax=None`, returns what it drew on, and changes no global style.

Plots with a panel for each model take `model=` for one panel, or a sequence of axes for several.
"""

import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adequacy.analysis import Analysis, diagnostics
from adequacy.analysis.planning import Power
from adequacy.checks import Check
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.errors import InputError
from adequacy.family.estimate import FamilyFit
from adequacy.likelihoods.duplicates import Precision
from adequacy.models.times import MODELS
from adequacy.pairs import Pairs
from adequacy.report import canvas
from adequacy.report.canvas import BAND, label, legend, line_style, panel, short
from adequacy.report.findings import verdict
from adequacy.report.formats import p_equals, percent, printable
from adequacy.results import Curve

Found = Analysis | ConfidenceSet
Panels = Axes | Iterable[Axes] | None
_CENSORED = {
    (True, True): ("o", "both seen"),
    (False, True): ("^", "treated censored"),
    (True, False): (">", "control censored"),
    (False, False): ("x", "both censored"),
}


def _set(result: Found) -> ConfidenceSet:
    return result.confidence_set if isinstance(result, Analysis) else result


def checked(result: Found) -> list[str]:
    """The names of the models that could be checked."""
    return [part.name for part in _set(result) if part.best]


def _style(found: ConfidenceSet, name: str, **changes: Any) -> dict[str, Any]:
    return line_style(list(found.candidates).index(name)) | changes


def _arm(data: Pairs, arm: int) -> str:
    name, column = data.origin.arms[arm], data.origin.columns[arm]
    return short(name) if name == column else f"{short(column)}, {short(name)}"


def _per_model(
    draw: Callable[[Axes, ConfidenceSet, ModelSet, Check], None], result: Found, model: str | None, ax: Panels
) -> Any:
    found, names = _set(result), checked(result) if model is None else [model]
    axes = canvas.panels(ax, len(names))
    if len(axes) != len(names):
        raise InputError(f"Give one of the axes for each of {names}, or choose a model with model=.")
    for one, name in zip(axes, names, strict=True):
        part = found[name]
        if part.best is None:
            raise InputError(f"The model {name!r} cannot apply: {part.obstacle}.")
        draw(one, found, part, part.best)
    return axes[0] if len(axes) == 1 else np.array(axes)


def _heading(part: ModelSet, check: Check) -> str:
    return f"{short(part.name)}: {'compatible' if part.compatible else 'excluded'}, {p_equals(check.pvalue)}"


def pairs(result: Analysis, *, ax: Axes | None = None) -> Axes:
    """Treated against control, with censoring marked and each fitted model's curve."""
    ax, data = panel(ax), result.pairs
    shown = diagnostics.shown_pairs(data)
    for events, (marker, meaning) in _CENSORED.items():
        chosen = shown[np.equal(data.events[:, shown].T, events).all(axis=1)]
        hollow: dict[str, Any] = {"facecolors": "none"} if marker in "^>" else {}
        if chosen.size:
            canvas.scatter(
                ax,
                data.control[chosen],
                data.treated[chosen],
                len(data),
                marker=marker,
                label=meaning if data.censored else None,
                **hollow,
            )
    values = data.outcomes[:, shown]
    for which in "xy":
        canvas.spread_out(ax, which, values)
    ax.plot(*[[values.min(), values.max()]] * 2, color="0.75", linewidth=0.8, zorder=0, label="no effect")
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    for name, fit in result.fits.items():
        if curve := diagnostics.model_curve(data, fit.model, fit.effect, fit.shape):
            ax.plot(curve.x, curve.y, label=short(name), **_style(result.confidence_set, name))
    title = "The pairs" + f" ({shown.size:,} of {len(data):,} shown)" * (shown.size < len(data))
    label(ax, title, _arm(data, 1), _arm(data, 0))
    legend(ax)
    return ax


def uniformity(result: Found, *, model: str | None = None, qq: bool = False, ax: Panels = None) -> Any:
    """The residuals' distribution function less the diagonal, or with `qq` their quantiles, and the KS band."""

    def draw(ax: Axes, found: ConfidenceSet, part: ModelSet, check: Check) -> None:
        shape = diagnostics.uniformity(check, found.confidence_level)
        ends = np.array([0.0, 1.0])
        centre = ends * qq
        note = f"simultaneous {percent(1 - shape.alpha)} band (lenient: the effect is fitted)"
        ax.fill_between(ends, centre - shape.band, centre + shape.band, color=BAND, label=note)
        ax.plot(ends, centre, color="0.4", linewidth=0.8)
        style = _style(found, part.name, linestyle="-", linewidth=1.3)
        ax.plot(*((shape.ecdf, shape.u) if qq else (shape.u, shape.ecdf - shape.u)), **style)
        ax.set(xlim=(0, 1), ylim=(0, 1) if qq else None)
        names = ("uniform quantile", "residual U") if qq else ("residual U", "distribution function − U")
        ks = check.components["ks"]
        label(ax, f"{short(part.name)}: KS {p_equals(ks.pvalue)}" + " (descriptive)" * (not ks.share), *names)
        legend(ax)

    return _per_model(draw, result, model, ax)


def residuals(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """Normal scores against the pair's level. A smooth that leaves its band shows a wrong scale."""

    def draw(ax: Axes, found: ConfidenceSet, part: ModelSet, check: Check) -> None:
        trend, n = diagnostics.trend(check, found.confidence_level), len(found.pairs)
        note = f"simultaneous {percent(found.confidence_level)} band (lenient: the effect is fitted)"
        ax.fill_between(
            trend.smooth.x,
            -trend.band,
            trend.band,
            color="0.75",
            alpha=0.6,
            linewidth=0,
            label=note,
            zorder=2,
        )
        canvas.scatter(ax, trend.points.x, trend.points.y, n, zorder=1, color="0.6" if n > 400 else canvas.POINTS)
        ax.axhline(0, color="0.3", linewidth=0.6)
        ax.plot(
            trend.smooth.x,
            trend.smooth.y,
            label="smooth",
            zorder=3,
            **_style(found, part.name, linestyle="-"),
        )
        canvas.spread_out(ax, "x", np.r_[trend.points.x, trend.smooth.x])
        arms = " and ".join(dict.fromkeys(map(short, found.pairs.origin.columns)))
        source = ("\n" if len(arms) > 24 else " ") + f"from {arms}" + ", completed" * found.pairs.censored
        label(ax, _heading(part, check), f"pair's level S,{source}", "residual, as a normal score")
        legend(ax, 1)

    return _per_model(draw, result, model, ax)


def pvalues(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """The p-value against the effect, with the compatible set shaded."""

    def draw(ax: Axes, found: ConfidenceSet, part: ModelSet, check: Check) -> None:
        curve, alpha = part.curve, 1 - found.confidence_level
        assert curve
        for i, piece in enumerate(part.intervals):
            ax.axvspan(
                *np.clip(piece, curve.x[0], curve.x[-1]),
                color=BAND,
                label=None if i else "compatible effects",
            )
        ax.plot(curve.x, curve.y, **_style(found, part.name, linestyle="-"))
        ax.axhline(alpha, color="0.2", linestyle=":", linewidth=1, label=f"α = {alpha:.3g}")
        if curve.x[0] < part.model.no_effect < curve.x[-1]:
            ax.axvline(part.model.no_effect, color="0.5", linestyle="--", linewidth=0.8, label="no effect")
        if part.model.is_ratio:
            canvas.spread_out(ax, "x", curve.x)
        ax.set_ylim(-0.02, 1.04)
        label(ax, _heading(part, check), _effect_name(part), "p-value")
        legend(ax, 3)

    return _per_model(draw, result, model, ax)


def _effect_name(part: ModelSet) -> str:
    symbol = part.model.symbol
    return short(symbol if symbol == part.model.contrast_name else f"effect {symbol}")


def _family(result: Analysis | FamilyFit) -> FamilyFit:
    family = result.family if isinstance(result, Analysis) else result
    if family is None:
        raise InputError("The Box-Cox family is fitted to times only.")
    return family


def _mark_models(ax: Axes) -> None:
    for index, model in enumerate(MODELS):
        ax.axvline(model.lam, label=model.name, **line_style(index) | {"linewidth": 1.1})
    ax.set_xlim(-2.05, 2.05)


def region(result: Analysis | FamilyFit, *, ax: Axes | None = None) -> Axes:
    """The joint confidence region for λ and the effect. A model is kept where its line meets the region."""
    family = _family(result)
    if (found := family.region) is None:
        raise InputError("The profile likelihood has no valid region; use likelihood='mixture'.")
    ax, edges = panel(ax), 2 * np.array([found.low, found.high])
    finite = np.r_[edges[np.isfinite(edges)], 2 * found.best, 0]
    margin = 0.1 * np.ptp(finite) or 1
    low, high = np.clip(edges, finite.min() - 2 * margin, finite.max() + 2 * margin)
    ax.fill_between(
        found.lam,
        low,
        high,
        facecolor="0.8",
        edgecolor="0.2",
        zorder=2,
        alpha=0.8,
        label=f"{percent(family.confidence_level)} region",
    )
    ax.axhline(0, color="0.4", linewidth=0.8)
    ax.set_ylim(finite.min() - margin, finite.max() + margin)
    _mark_models(ax)
    label(ax, "Scale and effect (approximate)", "λ", "2θ: about the log rate ratio\nof a typical pair")
    legend(ax)
    return ax


def profile(result: Analysis | FamilyFit, *, ax: Axes | None = None) -> Axes:
    """The log-likelihood against λ, with the cut-off that gives its interval."""
    ax, family = panel(ax), _family(result)
    ax.plot(family.profile.x, family.profile.y, color="black", linewidth=1.8, zorder=3)
    ax.axhline(
        -family.cutoff,
        color="0.2",
        linestyle=":",
        linewidth=1,
        label=f"{percent(family.confidence_level)} cut-off",
    )
    ax.set_ylim(min(max(family.profile.y.min(), -30), -1.5 * family.cutoff) * 1.05, 0.15 * family.cutoff)
    _mark_models(ax)
    label(
        ax,
        "The profile in λ" + " (not identified)" * (not family.identified),
        "λ",
        "log-likelihood less its maximum",
    )
    legend(ax)
    return ax


def _overlay(ax: Axes, curves: dict[str, Curve], title: str, name: str, *, log: bool) -> Axes:
    for (likelihood, curve), style in zip(curves.items(), canvas.line_styles(), strict=False):
        ax.plot(curve.x, curve.y, label=likelihood, **style)
    visible = np.concatenate([curve.x[curve.y > -8] for curve in curves.values()])
    if log:
        canvas.spread_out(ax, "x", visible)
    ax.set(ylim=(-4.5, 0.25), xlim=(visible.min(), visible.max()) if np.ptp(visible) else None)
    label(ax, title, name, "log-likelihood less its maximum")
    legend(ax)
    return ax


def likelihoods(result: Analysis, *, model: str | None = None, ax: Axes | None = None) -> Axes:
    """One model's likelihoods overlaid; by default those of the model with the highest p-value."""
    found = result.confidence_set
    name = model or max(result.fits, key=lambda name: found[name].pvalue or 0, default=checked(result)[0])
    curves = {key + " (biased)" * (not fit.consistent): fit.curve for key, fit in result.likelihoods(name).items()}
    if not curves:
        raise InputError(f"The model {name!r} has no likelihood.")
    return _overlay(
        panel(ax),
        curves,
        f"Likelihoods: {short(name)}",
        _effect_name(found[name]),
        log=found[name].model.is_ratio,
    )


def precision(result: Precision, *, ax: Any = None) -> Axes:
    """The treatments' likelihoods for σ². The profile likelihood peaks at half the others."""
    curves = {name: curve for name, curve in result.curves.items() if name not in ("marginal", "modified-profile")}
    curves = {"conditional, marginal,\nmodified-profile": curves.pop("conditional")} | curves
    return _overlay(panel(ax), curves, "Precision from duplicates", "error variance σ²", log=True)


def bland_altman(result: Found, *, model: str | None = None, ax: Panels = None) -> Any:
    """Differences against means, or ratios against geometric means, with 95% limits of agreement."""

    def draw(ax: Axes, found: ConfidenceSet, part: ModelSet, check: Check) -> None:
        agreement, ratio = diagnostics.agreement(found.pairs, part.model), part.model.is_ratio
        canvas.scatter(ax, agreement.points.x, agreement.points.y, len(found.pairs))
        for value, dash, name in zip(agreement.lines, ("--", "-", "--"), (None, "mean", "mean ± 1.96 sd"), strict=True):
            ax.axhline(value, label=name, **_style(found, part.name, linestyle=dash, linewidth=1.2))
        if ratio:
            canvas.spread_out(ax, "x", agreement.points.x)
            canvas.spread_out(ax, "y", np.r_[agreement.points.y, agreement.lines])
        treated, control = map(short, found.pairs.origin.arms)
        label(
            ax,
            _heading(part, check),
            f"{'geometric ' * ratio}mean of the pair",
            f"{treated}\n{'÷' if ratio else '−'} {control}",
        )
        legend(ax)

    if _set(result).sample.kind.name != "measurements":
        raise InputError("A Bland-Altman plot is for kind='measurements'.")
    return _per_model(draw, result, model, ax)


def power(result: Power, *, ax: Axes | None = None) -> Axes:
    """The chance of excluding each rival against the number of pairs, with two simulation errors."""
    ax, sizes = panel(ax), [10]
    for rival, style, marker in zip(
        result.rivals.values(), canvas.line_styles(), "osD^v<>" * len(result.rivals), strict=False
    ):
        n, chance, se = np.array(sorted((p.n, p.power, p.se) for p in rival.stated + rival.searched)).T
        needed = f": {rival.pairs_needed:,} pairs" if rival.pairs_needed else ""
        ax.errorbar(
            n,
            chance,
            2 * se,
            marker=marker,
            markersize=3.5,
            elinewidth=0.7,
            label=short(rival.name) + needed,
            **style,
        )
        sizes += n.tolist()
    if result.target:
        ax.axhline(result.target, color="0.2", linestyle=":", linewidth=1, label="target")
    canvas.spread_out(ax, "x", np.array(sizes))
    ax.set_ylim(-0.02, 1.02)
    label(ax, f"Power when {short(result.model.name)} is true", "pairs", "chance of excluding the rival")
    legend(ax)
    return ax


def overview(result: Analysis, *, figure: Figure | None = None) -> Figure:
    """The verdict, the data, and for each model its residuals and compatible effects."""
    names, found = checked(result), result.confidence_set
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=overview_size(result), layout="constrained")
    grid = figure.subplots(2, 1 + len(names), squeeze=False)
    pairs(result, ax=grid[0, 0])
    if result.family:
        profile(result, ax=grid[1, 0])
    else:
        best = max(names, key=lambda name: found[name].pvalue or 0)
        (bland_altman if found.sample.kind.name == "measurements" else uniformity)(result, model=best, ax=grid[1, 0])
    residuals(result, ax=grid[0, 1:])
    pvalues(result, ax=grid[1, 1:])
    figure.suptitle(
        textwrap.fill(printable(verdict(found)), int(10 * figure.get_figwidth())), fontsize=12, parse_math=False
    )
    return figure


def overview_size(result: Analysis) -> tuple[float, float]:
    return 0.92 * canvas.PANEL[0] * (1 + len(checked(result))), 2.1 * canvas.PANEL[1]
