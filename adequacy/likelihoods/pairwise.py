"""Likelihoods that maximise over every pair's own effect. They are biased, and are offered for comparison."""

import math

import numpy as np
from scipy.optimize import elementwise

from adequacy.models import boxcox
from adequacy.models.shapes import time_unit
from adequacy.numerics import search
from adequacy.pairs import Pairs
from adequacy.results import Array

MOST_PAIRS = 100_000


class UncensoredTimes:
    """Uncensored times at their cells' midpoints, made exponential and divided by `scale`.

    θ is in the data's own units.
    """

    def __init__(self, pairs: Pairs, shape: float) -> None:
        self.shape = shape
        unit = time_unit(pairs)
        self.scale = unit**shape
        relative = pairs.recording.midpoints().reshape(2, -1) / unit
        self.times = relative**shape
        # Turns a density of these times into one of the recorded times.
        self.jacobian = float(np.sum(math.log(shape / unit) + (shape - 1) * np.log(relative)))

    def log_rates(self, lam: float, theta: float) -> Array:
        """Each pair's best rates, per `scale`. There can be two local maxima, so scan before refining."""
        theta *= self.scale**lam
        if lam == 0:
            log_level = np.log(2 / (math.exp(theta) * self.times[0] + math.exp(-theta) * self.times[1]))
            return np.array([log_level + theta, log_level - theta])

        def loss(anchor: Array, treated: Array, control: Array) -> Array:
            first, second = boxcox.log_rates(anchor, lam, theta)
            return np.exp(first) * treated + np.exp(second) * control - first - second

        arm = boxcox.anchor_arm(lam, theta)
        low, high = -np.log(self.times.sum(axis=0)), np.log(2 / self.times[arm])
        low -= 3 * (lam > 0) * np.ptp(boxcox.log_rates(low, lam, theta), axis=0)
        grid = np.linspace(low - 0.3 - (high - low) / 8, high + 0.3 + (high - low) / 8, 14)
        best = np.clip(loss(grid, *self.times).argmin(axis=0), 1, len(grid) - 2)
        pair = np.arange(low.size)
        bracket = tuple(grid[best + shift, pair] for shift in (-1, 0, 1))
        found = elementwise.find_minimum(loss, bracket, args=tuple(self.times), tolerances={"xatol": 1e-6})
        return boxcox.log_rates(np.where(found.success, found.x, bracket[1]), lam, theta)

    def profile(self, lam: float, theta: float, *, modified: bool = False) -> float:
        """The profile log-likelihood, less the Cox-Reid adjustment if `modified`."""
        log_rates = self.log_rates(lam, theta)
        exposure = np.exp(log_rates) * self.times
        loglik = float(np.sum(log_rates - exposure)) + self.jacobian
        if not modified:
            return loglik
        arm = boxcox.anchor_arm(lam, theta)
        follows = np.exp(lam * (log_rates[arm] - log_rates[1 - arm]))  # d log(other rate) / d log(anchor rate)
        own, other = exposure[arm], exposure[1 - arm]
        curvature = own + follows**2 * other - lam * follows * (1 - follows) * (1 - other)
        # The adjustment needs the curvature in the orthogonal parameter a^(−λ) + b^(−λ).
        log_slope = -lam * log_rates[arm] + np.log1p(follows**2)
        return loglik - float(np.sum(np.log(np.maximum(curvature, 1e-12)) / 2 - log_slope))

    def axis(self, lam: float) -> search.Axis:
        """Positions for θ, starting from the effect on a typical pair."""
        root = math.sqrt(self.times.shape[1])
        log_ratio = float(np.mean(np.log(self.times[1] / self.times[0])))
        start = math.asinh(root * (math.sinh(lam * log_ratio / 2) / lam if lam else log_ratio / 2) * 30)
        return search.Axis(start, 0.1 + 1 / math.cosh(start), 1 / root / 30 / self.scale**lam, abs(start) + 30)
