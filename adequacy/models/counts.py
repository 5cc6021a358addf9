"""Poisson counts with a constant ratio, or a constant difference, of means."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.errors import InputError
from adequacy.models.base import Estimator, Model, Residuals
from adequacy.models.draws import Draws
from adequacy.models.kinds import Kind
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.numerics.profile import Profile, binomial_ends, odds_profile
from adequacy.numerics.search import Axis
from adequacy.pairs import Pairs
from adequacy.pairs.data import MIN_PAIRS
from adequacy.results import Array

LARGEST_COUNT = 10**9


def count_ratio(sample: Sample, model: Model) -> Profile:
    treated, control = sample.pairs.outcomes.sum(axis=1).tolist()
    profile = odds_profile(
        treated, control, 1, "Binomial given the pair totals, with the exact Clopper-Pearson interval."
    )
    choices = (
        special.gammaln(sample.pairs.outcomes.sum(axis=0) + 1).sum() - special.gammaln(sample.pairs.outcomes + 1).sum()
    )
    return replace(profile, loglik=profile.loglik + choices, ends=partial(binomial_ends, treated, control))


def count_difference(sample: Sample, model: Model) -> Profile:
    (treated, control), n = sample.pairs.outcomes.sum(axis=1).tolist(), len(sample.pairs)
    effect, se = model.guess(*sample.pairs.outcomes)
    note = "The two arms' totals are Poisson, whatever the pair effects; their common level is profiled out."
    return Profile.of(partial(_totals_loglik, treated, control, n), Axis.around(effect, se, is_ratio=False), se, note)


def _totals_loglik(treated: float, control: float, n: int, delta: float) -> float:
    higher, lower, gap = (treated, control, n * delta) if delta >= 0 else (control, treated, -n * delta)
    half = (higher + lower) / 2 - gap
    root = math.sqrt(half * half + 2 * lower * gap)
    level = (half + root) / 2 if half >= 0 else lower * gap / (root - half)
    means = special.xlogy(higher, level + gap) + special.xlogy(lower, level) - 2 * level - gap
    return float(means - math.lgamma(higher + 1) - math.lgamma(lower + 1))


class _Poisson(Model):
    kind, needs_noise = "counts", True

    def typical_level(self, level: Array) -> Array:
        return super().typical_level(np.maximum(level, 1))

    def imitate(self, pairs: Pairs, effect: float, n: int, rng: np.random.Generator) -> Array:
        """Pair totals have gamma means, fitted by moments."""
        totals = pairs.outcomes.sum(axis=0)
        mean = max(totals.mean() - (0 if self.is_ratio else abs(effect)), 1e-3)
        scale = max(totals.var(ddof=1) - totals.mean(), 1e-9) / mean
        return self.sample(rng.gamma(mean / scale, scale, n) / (1 + (effect if self.is_ratio else 1)), effect, rng)


class PoissonRatio(_Poisson):
    """The pair total is an ancillary cut: given it, the treated count is binomial."""

    name, symbol, contrast_name, is_ratio = "poisson-ratio", "ratio", "ratio", True
    estimators = (Estimator("conditional", count_ratio),)

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        used = draws.pairs.treated + draws.pairs.control > 0
        return _split(draws.pairs.treated[None], draws.pairs.control[None], effect, draws.once(_within), used)

    def guess(self, treated: Array, control: Array) -> tuple[float, float]:
        first, second = treated.sum() + 0.5, control.sum() + 0.5
        return first / second, math.sqrt(1 / first + 1 / second)

    def treated_at(self, control: Array, effect: float) -> Array:
        return control * effect

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        return rng.poisson([effect * level, level]).astype(float)


class PoissonDifference(_Poisson):
    """A Poisson draw raises the lower arm's mean to the higher; the total then splits evenly."""

    name, symbol, contrast_name = "poisson-difference", "difference", "difference"
    estimators = (Estimator("marginal", count_difference),)

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        added = _poisson_quantile(draws.once(_extra), min(abs(effect), 2 * LARGEST_COUNT))
        treated, control = draws.treated + added * (effect < 0), draws.control + added * (effect > 0)
        return _split(treated, control, 1.0, draws.once(_within))

    def guess(self, treated: Array, control: Array) -> tuple[float, float]:
        return float(np.mean(treated - control)), math.sqrt(treated.sum() + control.sum()) / treated.size

    def treated_at(self, control: Array, effect: float) -> Array:
        return np.where(control + effect >= 0, control + effect, np.nan)

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        return rng.poisson([level + max(effect, 0), level + max(-effect, 0)]).astype(float)


def _within(draws: Draws) -> Array:
    """The noise that spreads each count over its probability, reversed when the arms are swapped."""
    return draws.oriented(draws.uniform(0))


def _extra(draws: Draws) -> Array:
    return draws.uniform(1)


def _poisson_quantile(uniform: Array, mean: float) -> Array:
    reach = 9 * math.sqrt(mean) + 20
    values = np.arange(max(math.floor(mean - reach), 0), mean + reach)
    cumulative = np.cumsum(np.exp(special.xlogy(values, mean) - mean - special.gammaln(values + 1)))
    return values[0] + np.searchsorted(cumulative, uniform * cumulative[-1])


def _split(treated: Array, control: Array, odds: float, within: Array, used: Array | None = None) -> Residuals:
    """The randomised probability transform of the treated count, binomial given the total."""
    base = int(control.max()) + 1
    keys = treated.astype(np.int64) * base + control.astype(np.int64)
    # Counts repeat, and the binomial tails are the costly part.
    if keys.max() < 8 * keys.size:
        present = np.bincount(keys.ravel()) > 0
        distinct, index = np.flatnonzero(present), (np.cumsum(present) - 1)[keys]
    else:
        distinct, index = np.unique(keys, return_inverse=True)
    first, second = np.divmod(distinct, base)
    below, through = (_at_least(second + k, first + 1 - k, 1 / (1 + odds))[index] for k in (1, 0))
    above, onward = (_at_least(first + k, second + 1 - k, odds / (1 + odds))[index] for k in (1, 0))
    return Residuals(below + within * (through - below), treated + control, onward + within * (above - onward), used)


def _at_least(successes: Array, failures: Array, chance: float) -> Array:
    """The chance of this many successes before this many failures."""
    tail = special.betainc(np.maximum(successes, 1), np.maximum(failures, 1), chance)
    return np.where(successes == 0, 1.0, np.where(failures == 0, 0.0, tail))


MODELS = (PoissonRatio(), PoissonDifference())


class Counts(Kind):
    name, models = "counts", MODELS

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        values = pairs.outcomes
        pairs.require(values >= 0, "but a count cannot be negative")
        pairs.require(values == np.rint(values), "but a count must be a whole number")
        pairs.require(values <= LARGEST_COUNT, f"but a count may be at most {LARGEST_COUNT:,}")
        if values.any(axis=0).sum() < MIN_PAIRS:
            raise InputError(f"At least {MIN_PAIRS} pairs must have a count above zero.")
        if pairs.rounding or pairs.stated_resolution not in (None, 0, 1):
            raise InputError("Counts are taken as exact, so resolution and rounding do not apply.")
        return super().validate(pairs, shape)

    def resolution(self, pairs: Pairs) -> float:
        return 0.0
