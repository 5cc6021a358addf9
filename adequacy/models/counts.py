"""Counts with a constant ratio, or a constant difference, of rates: Poisson, or with any law."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.errors import InputError
from adequacy.models.base import Estimator, Model, Residuals, raised
from adequacy.models.draws import Draws
from adequacy.models.kinds import Whole
from adequacy.models.population import Population
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.numerics import discrete
from adequacy.numerics.profile import Profile, axis_at, coin_loglik, maximise, odds_profile
from adequacy.numerics.search import Axis
from adequacy.pairs import Pairs
from adequacy.pairs.limits import MIN_PAIRS
from adequacy.results import TINY, Array

LARGEST_COUNT = 10**9


def _totals(pairs: Pairs) -> tuple[Array, Array]:
    """Each arm's count and exposure in each set."""
    return pairs.members.total(pairs.members.values), pairs.members.exposures


def _odds(exposures: Array) -> Array | float:
    """The treated exposure over the control's: one number, if it is the same in every set."""
    odds = exposures[0] / exposures[1]
    return float(odds[0]) if np.ptp(odds) <= 1e-9 * odds[0] else odds


def mantel_haenszel(pairs: Pairs, *, is_ratio: bool) -> tuple[float, float]:
    """The ratio or difference of rates, with its Poisson standard error (of the log, for a ratio)."""
    counts, exposures = _totals(pairs)
    weight = exposures.prod(axis=0) / exposures.sum(axis=0)
    rates = (counts / exposures) @ weight
    variances = (counts / exposures**2) @ weight**2
    if not is_ratio:
        return float(rates[0] - rates[1]) / weight.sum(), math.sqrt(variances.sum()) / weight.sum()
    least = float(np.mean(weight / exposures)) / 2
    se = math.sqrt(np.sum((variances + 2 * least**2) / (rates + least) ** 2))
    return float((rates[0] + least) / (rates[1] + least)), se


class _Counted(Model):
    kind = "counts"
    takes = ("sets", "exposure")
    # The shape of the gamma noise in simulated means, if any.
    dispersion = math.inf

    def treated_at(self, control: Array, effect: float) -> Array:
        return control * effect if self.is_ratio else np.where(control + effect >= 0, control + effect, np.nan)

    def levels(self, level: Array, effect: float) -> Array:
        return np.array([effect * level, level]) if self.is_ratio else raised(level, effect)

    def draw(self, population: Population, effect: float, rng: np.random.Generator) -> Array:
        """The noise multiplies each member's untreated mean."""
        exposure = population.members.exposure
        means = self.member_levels(population, effect)
        if math.isfinite(self.dispersion):
            noise = rng.gamma(self.dispersion, 1 / self.dispersion, means.size)
            shared = means if self.is_ratio or population.lam is not None else population.members.each(population.level)
            means = np.maximum(means + shared * (noise - 1), 0)
        means = means if exposure is None else means * exposure
        if not np.all(means < LARGEST_COUNT / 2):
            raise InputError(f"These means would give counts past the limit of {LARGEST_COUNT:,}.")
        return rng.poisson(means).astype(float)

    def fitted_levels(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Population:
        """Each set's own rate is drawn given its total, from a gamma law fitted by moments."""
        counts, exposures = _totals(pairs)
        base = exposures[0] * (effect if self.is_ratio else 1) + exposures[1]
        totals = counts.sum(axis=0) - (0 if self.is_ratio else abs(effect) * exposures[int(effect < 0)])
        mean = max(float(np.mean(totals / base)), 1e-3 / base.mean())
        scale = max(np.var(totals / base, ddof=1) - np.mean(counts.sum(axis=0) / base**2), 1e-9 * mean**2) / mean
        level = rng.gamma(mean / scale + np.maximum(totals[sets], 0), 1 / (1 / scale + base[sets]))
        return Population(pairs.members.take(sets), level)


def _conditional_ratio(sample: Sample, model: Model) -> Profile:
    counts, exposures = _totals(sample.pairs)
    if isinstance(odds := _odds(exposures), float) or not counts.any(axis=1).all():
        note = "Binomial given the pair totals, with the exact Clopper-Pearson interval."
        # With no events in one arm, the likeliest exposure ratio for that gives a bound that holds for all.
        offset = np.log(odds).max() if counts[0].any() else np.log(odds).min()
        profile = odds_profile(counts[0].sum(), counts[1].sum(), note, float(offset))
    else:
        effect, se = mantel_haenszel(sample.pairs, is_ratio=True)
        note = "Binomial given the pair totals and exposures, with Wald's interval."
        found = maximise(partial(coin_loglik, counts[0], counts[1], np.log(odds)), axis_at(math.log(effect), se), note)
        wald = Profile.normal(found.axis.effect(found.axis.start), found.se or se, note)
        profile = replace(wald, loglik=found.loglik)
    choices = special.gammaln(counts.sum(axis=0) + 1).sum() - special.gammaln(counts + 1).sum()
    return replace(profile, loglik=profile.loglik + choices)


def _marginal_difference(sample: Sample, model: Model) -> Profile:
    counts, exposures = _totals(sample.pairs)
    effect, se = mantel_haenszel(sample.pairs, is_ratio=False)
    axis = Axis.around(effect, se, is_ratio=False)
    if isinstance(_odds(exposures), float):
        note = "The two arms' totals are Poisson, whatever the pair effects; their common level is profiled out."
        return Profile.of(partial(_totals_loglik, counts.sum(axis=1), exposures.sum(axis=1)), axis, se, note)
    note = "The root of the differences in rates, weighted by exposure and the set's total without bias."
    found = maximise(partial(_weighted_difference, counts, exposures), axis, note)
    return replace(found, loglik=None, se=None)


def _totals_loglik(counts: Array, exposures: Array, delta: float) -> float:
    (higher, lower), (more, less) = (x[:: 1 if delta >= 0 else -1].tolist() for x in (counts, exposures))
    gap = abs(delta)
    whole = more + less
    half = ((higher + lower) / whole - gap) / 2
    root = math.sqrt(half * half + lower * gap / whole)
    level = half + root if half >= 0 else lower * gap / whole / (root - half)
    means = (
        special.xlogy(higher, more * (level + gap)) + special.xlogy(lower, less * level) - whole * level - more * gap
    )
    return float(means - math.lgamma(higher + 1) - math.lgamma(lower + 1))


def _weighted_difference(counts: Array, exposures: Array, delta: float) -> float:
    """−z²/2 for the rates' difference, weighted by about 1/total and averaged over the Poisson draw."""
    added = abs(delta) * exposures[int(delta > 0)]
    total = counts.sum(axis=0)
    decays = discrete.decays(float((total + added).max()))[:, None]
    weights = decays * np.exp(added * np.expm1(-decays) - decays * total) * exposures.prod(axis=0)
    rates = counts / exposures
    variance = weights.sum(axis=0) ** 2 @ ((total + added) / exposures.prod(axis=0))
    return -float(np.sum(weights * (rates[0] - rates[1] - delta * np.exp(-decays))) ** 2 / (variance + TINY)) / 2


class _Poisson(_Counted):
    needs_noise = True
    assumes = "given the pair's own rate, its counts are independent and Poisson"

    def typical_level(self, level: Array) -> Array:
        return super().typical_level(np.maximum(level, 1))

    def start(self, draws: Draws) -> tuple[float, float]:
        return mantel_haenszel(draws.pairs, is_ratio=self.is_ratio)

    def _split(
        self, draws: Draws, treated: Array, control: Array, effect: float, used: Array | None = None
    ) -> Residuals:
        """The randomised probability transform of the treated count, binomial given the total."""
        odds = effect * draws.once(_exposure_odds)
        uniform, upper = discrete.binomial_transform(treated, control, odds, draws.once(_within))
        total = treated + control
        if not draws.pairs.design:
            return Residuals(uniform, total, upper, used)
        # With unequal exposures, a set's total says how much it knows, and its rate says where it lies.
        rate = (total + 0.5) / draws.pairs.members.exposures.sum(axis=0)
        relative = rate / rate.mean()
        first = np.sqrt(total * odds) / (1 + odds) / (1 if self.is_ratio else relative)
        return Residuals(uniform, rate, upper, used, (first, first * np.log(relative)))


class PoissonRatio(_Poisson):
    """The pair total is an ancillary cut: given it, the treated count is binomial."""

    name = "poisson-ratio"
    symbol = contrast_name = "ratio"
    is_ratio = True
    lam = 0.0
    without_law = "count-ratio"
    estimators = (Estimator("conditional", _conditional_ratio),)

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        counts = _totals(draws.pairs)[0]
        return self._split(draws, counts[:1], counts[1:], effect, counts.sum(axis=0) > 0)


class PoissonDifference(_Poisson):
    """A Poisson draw raises the lower arm's rate to the higher; the total then splits as the exposures do."""

    name = "poisson-difference"
    symbol = contrast_name = "difference"
    lam = 1.0
    without_law = "count-difference"
    estimators = (Estimator("marginal", _marginal_difference),)

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        counts, exposures = _totals(draws.pairs)
        means = np.minimum(abs(effect) * exposures[int(effect > 0)], 2 * LARGEST_COUNT)
        added = discrete.poisson_quantile(draws.once(_extra), means)
        return self._split(draws, counts[0] + added * (effect < 0), counts[1] + added * (effect > 0), 1.0)


def _exposure_odds(draws: Draws) -> Array | float:
    return _odds(draws.pairs.members.exposures)


def _within(draws: Draws) -> Array:
    """The noise that spreads each count over its probability, reversed when the arms are swapped."""
    return draws.oriented(draws.uniform(0))


def _extra(draws: Draws) -> Array:
    return draws.uniform(1)


class _AnyCounts(_Counted):
    """Simulated means have gamma noise of shape 4."""

    methods = ("thinning",)
    estimators = ("means",)
    dispersion = 4.0
    has_law = False


class CountRatio(_AnyCounts):
    name = "count-ratio"
    symbol = contrast_name = "ratio"
    is_ratio = True
    lam = 0.0
    assumes = "counts are Poisson around means that may vary between members, alike in both arms"


class CountDifference(_AnyCounts):
    name = "count-difference"
    symbol = contrast_name = "difference"
    lam = 1.0
    assumes = "counts are Poisson around means that may vary between members in any way"


class Counts(Whole):
    name = outcomes = "counts"
    law = "Poisson"
    level = "rate"
    models = (PoissonRatio(), PoissonDifference())
    distribution_free = (CountRatio(), CountDifference())
    opening = ("count-ratio", "count-difference")
    takes = ("exposure",)
    plots = ("pairs",)

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        values = pairs.members.values
        pairs.require(values >= 0, "but a count cannot be negative")
        pairs.require(values == np.rint(values), "but a count must be a whole number")
        pairs.require(values <= LARGEST_COUNT, f"but a count may be at most {LARGEST_COUNT:,}")
        if pairs.members.total(values).any(axis=0).sum() < MIN_PAIRS:
            raise InputError(f"At least {MIN_PAIRS} pairs must have a count above zero.")
        return super().validate(pairs, shape)
