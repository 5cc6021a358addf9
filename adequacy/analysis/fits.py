"""From a profile in the effect to an estimate, an interval and a curve."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from adequacy.errors import require_level
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.numerics.profile import Profile
from adequacy.pairs import Pairs
from adequacy.results import Array, Curve, Interval, Result


@dataclass(frozen=True)
class Adjuster:
    """An adjuster's own estimate: for one unit more, or for this level of a factor against its first.

    `slope` is the contrast, or its log if that is a ratio.
    """

    label: str
    contrast_name: str
    slope: float
    contrast: float
    contrast_interval: Interval


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """One model's estimate. It says nothing about whether the model is compatible.

    Attributes
    ----------
    contrast, contrast_interval
        The effect as it is reported, treated against control. An infinite estimate has an unbounded interval.
    effect, se, interval
        The same in the model's own parameter.
    adjusters : mapping
        By name, each with its `contrast` and `contrast_interval`. A factor of three levels or more has an entry
        "name = level" for each but its first.
    likelihood, note : str
        The estimator, and what it assumes.
    consistent : bool
        False for an estimator whose bias does not fade with more pairs.
    loglik : float or None
        The root of an equation has none.
    shape, shape_interval
        The Weibull shape.
    curve : Curve
        The log-likelihood, or −z²/2, against the effect.
    params, bse, llf, nobs
        As in statsmodels, with ``conf_int(alpha)``.

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.fit(aq.datasets.load("rats"), "hazard-ratio", ties="efron")
    >>> [round(x, 3) for x in (found.contrast, *found.contrast_interval)]
    [2.677, 1.254, 5.716]
    """

    model: Model
    likelihood: str
    effect: float
    se: float
    interval: Interval
    loglik: float | None
    confidence_level: float
    pairs: Pairs
    consistent: bool
    note: str
    shape: float
    shape_interval: Interval | None
    reference_time: float | None
    sandwich_se: float | None
    nuisance: Mapping[str, float]
    adjusters: Mapping[str, Adjuster]
    _profile: Profile

    @property
    def contrast_name(self) -> str:
        return self.model.contrast_name

    @property
    def contrast(self) -> float:
        return self.model.contrast(self.effect)

    @property
    def contrast_interval(self) -> Interval:
        return self.model.contrast_interval(self.interval)

    @property
    def finite(self) -> bool:
        """Whether the effect is finite, or for a ratio its log."""
        return math.isfinite(self.effect) and not (self.model.is_ratio and self.effect == 0)

    @property
    def excludes_no_effect(self) -> bool:
        return not self.interval[0] <= self.model.no_effect <= self.interval[1]

    @cached_property
    def curve(self) -> Curve:
        """The log-likelihood against the effect, less its maximum, on the scale that sets the interval."""
        profile = self._profile
        thetas = np.union1d(profile.axis.span(*profile.interval(0.95), 40), profile.axis.effect(profile.axis.start))
        return Curve(np.array([self.model.effect(t) for t in thetas]), np.array([-profile.drop(t) / 2 for t in thetas]))

    # The names that statsmodels' results use.
    @property
    def nobs(self) -> int:
        return len(self.pairs)

    @property
    def params(self) -> Array:
        return np.array([self.effect])

    @property
    def bse(self) -> Array:
        return np.array([self.se])

    @property
    def llf(self) -> float | None:
        return self.loglik

    def conf_int(self, alpha: float = 0.05) -> Array:
        return np.array([[self.model.effect(end) for end in self._profile.interval(require_level(1 - alpha))]])


def finish(
    profile: Profile,
    model: Model,
    likelihood: str,
    sample: Sample,
    confidence_level: float,
    adjusters: Mapping[str, Adjuster],
) -> Fit:
    axis = profile.axis
    low, high = profile.interval(confidence_level)
    theta = axis.effect(axis.start) if profile.theta is None else profile.theta
    se = profile.se
    if se is None:
        se = (high - low) / (2 * special.ndtri((1 + confidence_level) / 2))
    if profile.theta is None and math.isinf(low) != math.isinf(high):
        side = 1 if math.isinf(high) else -1
        if profile.drop(axis.effect(side * axis.limit)) < 1e-2:  # still rising at the far end
            theta, se = side * math.inf, math.inf
    effect = float(model.effect(theta))
    slope = effect if model.is_ratio and math.isfinite(se) else 1.0
    return Fit(
        model,
        likelihood,
        effect,
        float(se * slope),
        (float(model.effect(low)), float(model.effect(high))),
        None if profile.loglik is None else float(profile.loglik),
        confidence_level,
        sample.pairs,
        profile.consistent,
        profile.note,
        profile.shape,
        profile.shape_ends(confidence_level) if profile.shape_ends else None,
        sample.reference_time if profile.shape_ends else None,
        profile.sandwich_se and (float(profile.sandwich_se * slope) if math.isfinite(se) else math.inf),
        frozendict(profile.nuisance),
        frozendict(adjusters),
        profile,
    )
