"""A log-likelihood, or anything that behaves as one, in a single parameter."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from scipy import special

from adequacy.numerics import search
from adequacy.results import Interval


@dataclass(frozen=True, eq=False)
class Profile:
    """A log-likelihood in θ: the effect, or its log for a ratio. The axis starts at the maximum.

    `drop` is twice the fall from the maximum, calibrated to χ²₁. `ends` replaces the likelihood interval
    with an exact one. Both `ends` and `shape_ends` take a confidence level.
    """

    drop: search.Function
    axis: search.Axis
    loglik: float
    se: float | None
    note: str
    consistent: bool = True
    tolerance: float = 1e-8
    ends: Callable[[float], Interval] | None = None
    shape: float = 1.0
    shape_ends: Callable[[float], Interval] | None = None
    sandwich_se: float | None = None
    nuisance: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, loglik: search.Function, axis: search.Axis, se: float, note: str) -> "Profile":
        top = loglik(axis.effect(axis.start))
        return cls(partial(_drop, loglik, top), axis, top, se, note)

    def interval(self, confidence_level: float) -> Interval:
        if self.ends:
            return self.ends(confidence_level)
        return search.likelihood_interval(self.drop, self.axis, special.chdtri(1, 1 - confidence_level), self.tolerance)


def _drop(loglik: search.Function, top: float, theta: float) -> float:
    return 2 * (top - loglik(theta))


def maximise(loglik: search.Function, axis: search.Axis, note: str) -> Profile:
    """The profile of a smooth log-likelihood with one parameter and one peak."""
    peak = search.descend(lambda x: -loglik(axis.effect(x)), axis.start, axis.step, (-axis.limit, axis.limit), 1e-9)
    theta = axis.effect(peak)
    top, step = loglik(theta), 0.01 * (axis.effect(peak + axis.step) - theta)
    curvature = (2 * top - loglik(theta - step) - loglik(theta + step)) / step**2
    se = curvature**-0.5 if curvature > 0 else math.inf
    return Profile.of(loglik, replace(axis, start=peak), se, note)


def axis_at(theta: float, se: float, limit: float = 30.0) -> search.Axis:
    """Positions for a θ that is a log, which may run to ±`limit`."""
    start = math.asinh(min(max(theta, -limit), limit))
    return search.Axis(start, min(se, 1) / math.cosh(start), 1.0, math.asinh(limit))


def odds_profile(treated: float, control: float, power: int, note: str) -> Profile:
    """The profile for tosses of a coin whose odds of falling to the treated arm are exp(power·θ)."""
    if treated and control:
        theta, se = math.log(treated / control) / power, math.sqrt(1 / treated + 1 / control) / power
    else:
        theta, se = math.copysign(math.inf, treated - control), math.inf
    return Profile.of(partial(_coin_loglik, treated, control, power), axis_at(theta, se), se, note)


def _coin_loglik(treated: float, control: float, power: int, theta: float) -> float:
    return float(treated * special.log_expit(power * theta) + control * special.log_expit(-power * theta))


def binomial_ends(treated: float, control: float, confidence_level: float) -> Interval:
    def least_log_odds(one: float, other: float) -> float:
        return (
            float(special.logit(special.betaincinv(one, other + 1, (1 - confidence_level) / 2))) if one else -math.inf
        )

    return least_log_odds(treated, control), -least_log_odds(control, treated)
