"""The Box-Cox family of rates: (a^λ − b^λ)/λ = 2θ in every pair, smooth through λ = 0."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from adequacy.errors import InputError
from adequacy.results import Array

LAM_RANGE = (-2.0, 2.0)


def rates(alpha: Array, lam: float, theta: float) -> Array:
    """The treated and control rates {1 + λ(α ± θ)}^(1/λ), stacked."""
    linear = np.array([np.add(alpha, theta), np.subtract(alpha, theta)], float)
    if not np.all(lam * linear > -1):
        raise InputError("The rates exist only where 1 + λ(α ± θ) is positive.")
    return special.inv_boxcox(linear, lam)


def parameters(treated_rate: Array, control_rate: Array, lam: float) -> Array:
    """α and θ, stacked: the inverse of `rates`."""
    treated, control = special.boxcox([treated_rate, control_rate], lam)
    return np.array([treated + control, treated - control]) / 2


def anchor_arm(lam: float, theta: float) -> int:
    """The arm (0 treated, 1 control) with the smaller rate^λ; the larger rate at λ = 0.

    Whatever this arm's rate, the other rate exists, so it can index the pair effects.
    """
    return int((theta > 0) == (lam > 0))


def log_rates(anchor: Array, lam: float, theta: float) -> Array:
    """The log treated and control rates, stacked, given the log rate of the anchor arm."""
    if lam == 0 or theta == 0:
        partner = anchor - 2 * abs(theta)
    else:
        partner = anchor + np.logaddexp(0, math.log(2 * abs(lam)) + math.log(abs(theta)) - lam * anchor) / lam
    return np.array([partner, anchor] if anchor_arm(lam, theta) else [anchor, partner])


def orthogonal(log_rate: Array, lam: float) -> Array:
    """The pair effect orthogonal to θ, a^(−λ) + b^(−λ), as the log of a rate between a and b."""
    if abs(lam) < 1e-6:
        return (log_rate[0] + log_rate[1]) / 2
    return (math.log(2) - np.logaddexp(-lam * log_rate[0], -lam * log_rate[1])) / lam


# The furthest that a point goes along the curve, in half the log ratio of the arms. Tangents grow steep without bound
# near the curve's end, so they stop at a ratio of 400. A chord does not, so it goes past any ratio of real counts.
_TANGENT_REACH = 3
CHORD_REACH = 12


def gap(lam: float, log_ratio: Array | float) -> Array:
    """(a^λ − b^λ)/λ, for levels with this log ratio and a mean of 1."""
    lead = np.tanh(np.clip(log_ratio, -30, 30) / 2)
    return special.boxcox1p(lead, lam) - special.boxcox1p(-lead, lam)


@lru_cache(maxsize=64)
def _curve(lam: float, reach: int) -> tuple[Array, Array]:
    half_logs = np.linspace(-reach, reach, 200 * reach + 1)
    return gap(lam, 2 * half_logs), half_logs


def point(lam: float, size: float, level: Array, reach: int = _TANGENT_REACH) -> tuple[Array, Array]:
    """The treated and control levels on the curve whose gap has this size, where their mean is nearest to `level`."""
    gaps, half_logs = _curve(lam, reach)
    half_log = np.interp(size / level**lam, gaps, half_logs)
    if lam and size:
        furthest = math.exp(min(max(math.log(abs(size) / gaps[-1]) / lam, -30), 30))
        level = np.where(np.abs(half_log) < reach, level, furthest)
    lead = np.tanh(half_log)
    return level * (1 + lead), level * (1 - lead)


def tangent(lam: float, size: float, level: Array) -> tuple[Array, Array]:
    """The slope r and intercept δ of the line a = r·b + δ that touches the curve at `point`."""
    if lam == 0:
        return np.exp([min(size, 300)]), np.zeros(1)
    if lam == 1:
        return np.ones(1), np.array([size])
    treated, control = point(lam, size, level)
    slope = (treated / control) ** (1 - lam)
    return slope, treated - slope * control


@dataclass(frozen=True, eq=False)
class LevelLaw:
    """Sets lie at these `levels` with these `chances`. `witness` is the function in which a trend is sought."""

    levels: Array
    chances: Array
    witness: Array


def chord(lam: float, size: float, law: LevelLaw) -> tuple[Array, Array]:
    """The line from which the curve departs by nothing on average, and with no trend."""
    slope, _ = tangent(lam, size, np.ones(1))
    trend = law.chances * (law.chances @ law.witness - law.witness)
    treated, control = point(lam, size, law.levels, CHORD_REACH)
    # Where the levels do not vary, or the curve has no room for that, the tangent takes over.
    slope = (trend @ treated + 1e-6 * slope) / (trend @ control + 1e-6)
    return slope, law.chances @ treated - slope * (law.chances @ control)


def treated_level(lam: float, size: Array | float, control: Array) -> Array:
    """(b^λ + λ·gap)^(1/λ): zero or infinite where the curve ends."""
    with np.errstate(all="ignore"):
        if abs(lam) < 1e-9:
            return control * np.exp(size)
        return np.maximum(control**lam + lam * np.asarray(size), 0) ** (1 / lam)
