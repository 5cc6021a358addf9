"""The Box-Cox family of rates: (a^λ − b^λ)/λ = 2θ in every pair, smooth through λ = 0."""

import math

import numpy as np

from adequacy.errors import InputError
from adequacy.results import Array


def rates(alpha: Array, lam: float, theta: float) -> Array:
    """The treated and control rates {1 + λ(α ± θ)}^(1/λ), stacked."""
    linear = np.array([np.add(alpha, theta), np.subtract(alpha, theta)], float)
    if not np.all(lam * linear > -1):
        raise InputError("The rates exist only where 1 + λ(α ± θ) is positive.")
    return np.exp(linear if lam == 0 else np.log1p(lam * linear) / lam)


def parameters(treated_rate: Array, control_rate: Array, lam: float) -> Array:
    """α and θ, stacked: the inverse of `rates`."""
    logs = np.log([treated_rate, control_rate])
    treated, control = logs if lam == 0 else np.expm1(lam * logs) / lam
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
