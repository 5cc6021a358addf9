"""`fit_family`: on which scale is the effect constant?"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from adequacy.errors import InputError, require_choice, require_level
from adequacy.family.calibration import LAM_WIDENING
from adequacy.family.pairwise import PairwiseSurface
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface, likeliest_surface, mixture_obstacle
from adequacy.likelihoods.pairwise import MOST_PAIRS
from adequacy.models import KINDS
from adequacy.models.boxcox import LAM_RANGE
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.numerics import search
from adequacy.pairs.data import Pairs
from adequacy.results import Array, Curve, Interval, Result, frozen


@dataclass(frozen=True, eq=False)
class PairEffects:
    """The fitted distribution of pair effects: atoms with these rates (per unit of time^shape) and weights."""

    treated_rates: Array
    control_rates: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Region:
    """For each λ, the ends of the joint region and the best θ. NaN ends mark a λ outside it.

    θ is in units of `typical_time`, so 2θ is about the log rate ratio of a typical pair at every λ.
    """

    lam: Array
    low: Array
    best: Array
    high: Array
    typical_time: float


@dataclass(frozen=True, eq=False, repr=False)
class FamilyFit(Result):
    """The Box-Cox family's best fit to exponential or Weibull times.

    Attributes
    ----------
    lam, theta, shape : float
        The estimates. The first two are findings only if `identified` is true.
    lam_interval : (float, float)
        An infinite end is open: the interval reaches the end of the range searched, ±2.
    identified : bool
        Whether either end is finite.
    loglik, gap : float
        No distribution of pair effects gains more than `gap` at this (λ, θ). `converged` says that it is small.
    pair_effects
        The fitted atoms' `treated_rates`, `control_rates` and `weights`.
    profile, region
        The log-likelihood against λ, and the joint region for (λ, θ).

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.fit_family(aq.simulate("additive", effect=1.0, n=500, rng=1))
    >>> found.identified, found.lam_interval[0] > 0
    (True, True)
    """

    likelihood: str
    lam: float
    theta: float
    shape: float
    loglik: float
    lam_interval: Interval
    confidence_level: float
    gap: float
    pair_effects: PairEffects
    surface: Surface | PairwiseSurface = field(repr=False)

    @property
    def identified(self) -> bool:
        return any(map(math.isfinite, self.lam_interval))

    @property
    def converged(self) -> bool:
        return self.gap < 0.05

    @property
    def cutoff(self) -> float:
        """The fall in log-likelihood at the ends of `lam_interval`."""
        return _cutoff(self.surface, self.confidence_level)

    @cached_property
    def profile(self) -> Curve:
        """The log-likelihood against λ, less its maximum."""
        ends = np.clip(self.lam_interval, *LAM_RANGE)
        near = np.clip(ends.mean() + np.diff(ends) * np.linspace(-1, 1, 17), *LAM_RANGE)
        lam = np.unique(np.r_[np.linspace(*LAM_RANGE, 17), near, self.lam])
        loglik = np.array([self.surface.profile(float(value)) for value in lam])
        return Curve(lam, loglik - loglik.max())

    @cached_property
    def region(self) -> Region | None:
        """The joint confidence region for (λ, θ). The `profile` likelihood has none."""
        surface = self.surface
        if not isinstance(surface, Surface):
            return None
        critical = -2 * LAM_WIDENING * math.log(1 - self.confidence_level)
        ends = np.clip(_lam_interval(surface, critical / 2), *LAM_RANGE)
        lam = ends.mean() - np.diff(ends) / 2 * np.cos(np.linspace(0, np.pi, 21))
        rows = []
        for value in lam.tolist():
            ratios = LikelihoodRatios(surface, value)
            room = critical - ratios.lack_of_fit
            if room > 0:
                low, high = ratios.thetas(room)
            else:  # the region closes at its ends
                low = high = ratios.estimate if value in lam[[0, -1]] else np.nan
            rows.append(np.array([low, ratios.estimate, high]) / ratios.raw_factor)
        lows, bests, highs = np.array(rows).T
        return Region(lam, lows, bests, highs, surface.cohort.unit)


def fit_family(
    pairs: Pairs,
    *,
    likelihood: str = "mixture",
    shape: Shape = 1,
    reference_time: float | None = None,
    confidence_level: float = 0.95,
) -> FamilyFit:
    """Estimate λ and θ in the rates {1 + λ(α ± θ)}^(1/λ), with one unknown α for each pair.

    It assumes exponential or Weibull times, and censoring that is unrelated to α. `Analysis.scale` assumes neither.

    Parameters
    ----------
    pairs : Pairs
    likelihood : {"mixture", "profile"}, default "mixture"
        The first treats the α as draws from an unknown distribution, and is consistent. The second maximises over
        each α, and is biased however many pairs there are.
    shape, reference_time, confidence_level : optional
        As for `fit`.

    Returns
    -------
    FamilyFit

    Examples
    --------
    >>> import adequacy as aq
    >>> round(aq.fit_family(aq.simulate("mean-additive", effect=1.0, n=2000, rng=1)).lam)
    -1
    """
    sample = Sample.of(pairs, KINDS["times"], shape, reference_time=reference_time)
    confidence_level = require_level(confidence_level)
    if require_choice(likelihood, ("mixture", "profile"), "likelihood") == "mixture":
        if obstacle := mixture_obstacle(sample):
            raise InputError(f"The family cannot be fitted, because {obstacle}.")
        return fit_surface(likeliest_surface(sample), confidence_level)
    if pairs.censored or pairs.design or sample.free or len(pairs) > MOST_PAIRS or sample.law_obstacle:
        raise InputError(
            f"The profile likelihoods need uncensored 1:1 pairs, a stated shape and at most {MOST_PAIRS:,} pairs. "
            "Use likelihood='mixture'."
        )
    surface = PairwiseSurface(pairs, sample.stated_shape)
    lam = surface.best_lam
    theta, loglik = surface.best(lam)
    treated, control = frozen(np.exp(surface.times.log_rates(lam, theta)) / surface.times.scale)
    effects = PairEffects(treated, control, frozen(np.full(len(pairs), 1 / len(pairs))))
    interval = _lam_interval(surface, _cutoff(surface, confidence_level))
    return FamilyFit(
        "profile", lam, theta, surface.times.shape, loglik, interval, confidence_level, 0.0, effects, surface
    )


def fit_surface(surface: Surface, confidence_level: float) -> FamilyFit:
    best = surface.polish(surface.overall, certify=True)
    order = np.argsort(best.anchors)
    log_rates = best.log_rates[:, order] + math.log(surface.raw_factor(1, best.shape))
    treated, control = frozen(np.exp(np.minimum(log_rates, 700)))
    return FamilyFit(
        "mixture",
        best.lam,
        best.theta * surface.raw_factor(best.lam, best.shape),
        best.shape,
        best.loglik,
        _lam_interval(surface, _cutoff(surface, confidence_level)),
        confidence_level,
        best.gap,
        PairEffects(treated, control, frozen(best.weights[order])),
        surface,
    )


def _cutoff(surface: Surface | PairwiseSurface, confidence_level: float) -> float:
    return surface.lam_widening * float(special.chdtri(1, 1 - confidence_level)) / 2


def _lam_interval(surface: Surface | PairwiseSurface, cutoff: float) -> Interval:
    """The smallest interval that holds every λ within `cutoff` of the maximum, across all modes."""
    heights = surface.heights
    top = max(heights.values())

    def excess(lam: float) -> float:
        return math.sqrt(max(top - (heights[lam] if lam in heights else surface.profile(lam)), 0)) - math.sqrt(cutoff)

    inside = [lam for lam in heights if excess(lam) <= 0]
    ends = []
    for last, limit in zip((min(inside), max(inside)), LAM_RANGE, strict=True):
        step = min((abs(lam - last) for lam in heights if (lam - last) * limit > 0), default=1)
        ends.append(search.crossing(excess, last, step, limit, 2e-3))
    return ends[0], ends[1]
