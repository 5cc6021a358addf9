"""A log-likelihood, or anything that behaves as one, in a single parameter."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.numerics import search
from adequacy.results import Array, Interval


@dataclass(frozen=True, eq=False)
class Profile:
    """A log-likelihood in θ: the effect, or its log for a ratio. The axis starts at the maximum.

    Attributes
    ----------
    drop : callable
        Twice the fall from the maximum at any θ, calibrated to χ²₁.
    loglik, se : float or None
    note : str
        What the estimator assumes.
    ends, shape_ends : callable, optional
        From a confidence level to an interval for θ, in place of the likelihood's; and to one for the shape.
    theta : float, optional
        The estimate, if the axis cannot show it.

    Examples
    --------
    >>> import adequacy as aq
    >>> [round(end, 2) for end in aq.Profile.normal(1.0, 0.5).interval(0.95)]
    [0.02, 1.98]
    """

    drop: search.Function
    axis: search.Axis
    loglik: float | None
    se: float | None
    note: str
    consistent: bool = True
    tolerance: float = 1e-8
    ends: Callable[[float], Interval] | None = None
    shape: float = 1.0
    shape_ends: Callable[[float], Interval] | None = None
    sandwich_se: float | None = None
    nuisance: Mapping[str, float] = field(default_factory=dict)
    theta: float | None = None

    @classmethod
    def normal(cls, theta: float, se: float, note: str = "") -> Profile:
        """An estimate with a standard error, and so Wald's interval."""
        return cls(partial(_wald, theta, se), search.Axis.around(theta, se, is_ratio=False), None, se, note)

    @classmethod
    def of(cls, loglik: search.Function, axis: search.Axis, se: float, note: str) -> Profile:
        top = loglik(axis.effect(axis.start))
        return cls(partial(_drop, loglik, top), axis, top, se, note)

    def interval(self, confidence_level: float) -> Interval:
        if self.ends:
            return self.ends(confidence_level)
        return search.likelihood_interval(self.drop, self.axis, special.chdtri(1, 1 - confidence_level), self.tolerance)


def _wald(estimate: float, se: float, theta: float) -> float:
    return ((theta - estimate) / se) ** 2


def _drop(loglik: search.Function, top: float, theta: float) -> float:
    return 2 * (top - loglik(theta))


def maximise(loglik: search.Function, axis: search.Axis, note: str) -> Profile:
    """The profile of a smooth log-likelihood with one parameter and one peak."""
    peak = search.descend(lambda x: -loglik(axis.effect(x)), axis.start, axis.step, (-axis.limit, axis.limit), 1e-9)
    theta = axis.effect(peak)
    top = loglik(theta)
    step = 0.01 * (axis.effect(peak + axis.step) - theta)
    curvature = (2 * top - loglik(theta - step) - loglik(theta + step)) / step**2
    se = curvature**-0.5 if curvature > 0 else math.inf
    return Profile.of(loglik, replace(axis, start=peak), se, note)


def axis_at(theta: float, se: float, limit: float = 30.0) -> search.Axis:
    """Positions for a θ that is a log, which may run to ±`limit`."""
    start = math.asinh(min(max(theta, -limit), limit))
    return search.Axis(start, min(se, 1) / math.cosh(start), 1.0, math.asinh(limit))


def odds_profile(treated: float, control: float, note: str, offset: float = 0.0) -> Profile:
    """For tosses of a coin whose log odds of falling to the treated arm are θ + `offset`, with the exact interval."""
    if treated and control:
        theta, se = math.log(treated / control) - offset, math.sqrt(1 / treated + 1 / control)
    else:
        theta, se = math.copysign(30, treated - control) * bool(treated + control), math.inf
    profile = Profile.of(partial(coin_loglik, treated, control, offset), axis_at(theta, se), se, note)
    return replace(profile, ends=partial(_binomial_ends, treated, control, offset))


def coin_loglik(treated: Array | float, control: Array | float, offset: Array | float, theta: float) -> float:
    return float(np.sum(treated * special.log_expit(theta + offset) + control * special.log_expit(-theta - offset)))


def _binomial_ends(treated: float, control: float, offset: float, confidence_level: float) -> Interval:
    def least_log_odds(one: float, other: float) -> float:
        tail = (1 - confidence_level) / 2
        return float(special.logit(special.betaincinv(one, other + 1, tail))) if one else -math.inf

    return least_log_odds(treated, control) - offset, -least_log_odds(control, treated) - offset
