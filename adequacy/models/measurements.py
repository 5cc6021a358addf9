"""Measurements, a constant distance apart on the raw or the log scale: with normal errors, or with any."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.errors import require_number
from adequacy.models.base import Estimator, Model, Residuals
from adequacy.models.draws import Draws
from adequacy.models.kinds import Kind
from adequacy.models.population import Population
from adequacy.models.sample import Sample
from adequacy.models.sphere import Sphere, differences
from adequacy.numerics.profile import Profile
from adequacy.numerics.search import Axis
from adequacy.pairs import Pairs
from adequacy.results import Array, Interval

# Beyond this many pairs a coordinate is normal to within 1e-5, and the normal law is far faster.
_NORMAL_ABOVE = 20_000


def _scaled(values: Array, model: Model) -> Array:
    return np.log(values) if model.is_ratio else values


def _paired_t(sample: Sample, model: Model) -> Profile:
    members = sample.pairs.members
    n = members.n_sets
    each = np.subtract(*members.mean(_scaled(members.values, model)))
    share = members.precision / members.precision.sum()
    mean = float(share @ each)
    se = math.sqrt(share @ (each - mean) ** 2 / (n - 1))
    note = "The differences' likelihood, with the paired t interval."
    profile = Profile.of(partial(_t_loglik, mean, se, n), Axis.around(mean, se, is_ratio=False), se, note)
    return replace(profile, ends=partial(_t_ends, mean, se, n))


def _t_loglik(mean: float, se: float, n: int, delta: float) -> float:
    return -n / 2 * (1 + math.log(2 * math.pi * ((n - 1) * se**2 + (mean - delta) ** 2)))


def _t_ends(mean: float, se: float, n: int, confidence_level: float) -> Interval:
    margin = se * float(special.stdtrit(n - 1, (1 + confidence_level) / 2))
    return mean - margin, mean + margin


class _Measured(Model):
    """In simulations the control's median is 10 times the pair effect, and `error` is the errors' standard
    deviation on the model's own scale.
    """

    kind = "measurements"
    takes = ("sets",)
    lam: float

    def __init__(self, error: float | None = None) -> None:
        self.error = (0.1 if self.is_ratio else 1.0) if error is None else require_number(error, "error", 0)

    def treated_at(self, control: Array, effect: float) -> Array:
        return control * effect if self.is_ratio else control + effect

    def levels(self, level: Array, effect: float) -> Array:
        return np.array([self.treated_at(10 * level, effect), 10 * level])

    def errors(self, size: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal(size)

    def draw(self, population: Population, effect: float, rng: np.random.Generator) -> Array:
        """Errors and adjusters add on the scale where the effect is constant."""
        centres = self.member_levels(replace(population, shift=None), effect)
        added = (population.error or self.error) * self.errors(centres.size, rng)
        added += 0 if population.shift is None else population.shift
        if population.lam is None:
            return centres * np.exp(added) if self.is_ratio else centres + added
        added *= (10 * population.median) ** (population.lam - self.lam)
        transformed = special.boxcox(centres, population.lam) + added
        values = special.inv_boxcox(transformed, population.lam)
        return np.where(np.isfinite(values), values, centres)

    def fitted_levels(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Population:
        members = pairs.members
        least = members.values.min(where=members.values > 0, initial=np.inf) / 2 if self.is_ratio else -np.inf
        treated, control = members.mean(_scaled(np.maximum(members.values, least), self)) - [[self.theta(effect)], [0]]
        error = float(np.std((treated - control) * np.sqrt(members.precision), ddof=1))
        means = (treated + control) / 2
        # Observed pair means spread more than the true ones, by their own error.
        shrink = math.sqrt(max(1 - error**2 / 2 / (means.var() or math.inf), 0))
        centres = means.mean() + shrink * (means[sets] - means.mean())
        return Population(members.take(sets), (np.exp(centres) if self.is_ratio else centres) / 10, error=error)


class Normal(_Measured):
    """A constant difference, with one error variance for both arms."""

    name = "normal"
    symbol = "δ"
    contrast_name = "difference"
    lam = 1.0
    without_law = "difference"
    assumes = "errors on the model's scale are independent and normal, with one variance"
    battery = Sphere()
    estimators = (Estimator("marginal", _paired_t),)

    def obstacle(self, pairs: Pairs) -> str | None:
        values = pairs.members.values
        least = (1 if pairs.rounding == "up" else 0.5) * pairs.resolution * 0.999
        if self.is_ratio and (bad := int(np.sum(values <= least))):
            return f"{bad:,} of the values {'is' if bad == 1 else 'are'} zero or negative, with no logarithm"
        means = pairs.members.mean(_scaled(values, self))
        if np.ptp(means[0] - means[1]) <= 1e-12 * np.abs(means).max():
            return f"every pair has the same {self.contrast_name}, which leaves no error to assess"
        return None

    def covariate_scores(self, draws: Draws, effect: float, columns: Array) -> Array:
        return differences(self, draws).covariate_scores(columns, 2 * draws.pairs.members.precision)

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        """Each coordinate of a random direction, made uniform. They are not quite independent."""
        found = differences(self, draws)
        deviation = (found.values - self.theta(effect)) / found.scale
        cosine = deviation / np.linalg.norm(deviation, axis=1, keepdims=True)
        n = len(draws.pairs)
        if n > _NORMAL_ABOVE:
            uniform = special.ndtr(cosine * math.sqrt(n))
        else:
            uniform = special.betainc((n - 1) / 2, (n - 1) / 2, np.clip((1 + cosine) / 2, 0, 1))
        return Residuals(uniform, np.exp(found.level) if self.is_ratio else found.level)

    def start(self, draws: Draws) -> tuple[float, float]:
        found = differences(self, draws)
        return self.effect(float(found.mean[0])), float(found.se[0])


class Lognormal(Normal):
    """A constant ratio: the normal model for the logs."""

    name = "lognormal"
    symbol = "exp δ"
    contrast_name = "ratio"
    is_ratio = True
    lam = 0.0
    without_law = "ratio"


class _Exchangeable(_Measured):
    """Once the effect is removed, a set's members are exchangeable. Simulated errors are Student's t₄."""

    methods = ("symmetry",)
    estimators = ("sandwich",)
    has_law = False
    assumes = "once the effect is removed a set's members are exchangeable, so neither arm is the noisier"

    def errors(self, size: int, rng: np.random.Generator) -> Array:
        return rng.standard_t(4, size) / math.sqrt(2)


class Difference(_Exchangeable):
    name = symbol = contrast_name = "difference"
    lam = 1.0


class Ratio(_Exchangeable):
    name = symbol = contrast_name = "ratio"
    is_ratio = True
    lam = 0.0

    def obstacle(self, pairs: Pairs) -> str | None:
        values = pairs.members.values
        return "some values are negative" if values.min() < 0 else None if values.any() else "every value is zero"


class Measurements(Kind):
    name = outcomes = "measurements"
    law = "normal"
    level = "value"
    models = (Normal(), Lognormal())
    distribution_free = (Difference(), Ratio())
    opening = ("difference", "ratio")
    plots = ("pairs", "bland_altman")
