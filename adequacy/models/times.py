"""Exponential times: the three models of Battey and Cox."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models import boxcox, hazards
from adequacy.models.base import Estimator, Model, Residuals
from adequacy.models.draws import Draws, Noise
from adequacy.models.kinds import Kind
from adequacy.models.population import Population
from adequacy.models.shapes import SHAPE_RANGE, Shape, free_shape_obstacle, largest_shape, log_extent
from adequacy.pairs import Pairs
from adequacy.pairs.recording import Recording
from adequacy.results import Array

WIDEST_SPAN = 1e30


def shares(treated: Array, control: Array) -> Residuals:
    """Two exponentials with one rate split their total uniformly, whatever the rate."""
    total = treated + control
    return Residuals(treated / total, total, control / total)


def half_rate_difference(treated: Array, control: Array) -> tuple[float, float]:
    """Δ from the first failures of uncensored pairs, and its standard error."""
    exposure = 2 * np.minimum(treated, control).sum()
    return np.sign(control - treated).sum() / exposure, math.sqrt(treated.size) / exposure


class FamilyModel(Model):
    """The member of the Box-Cox family with power `lam`. Only these have a balance and a mixture likelihood."""

    lam: float
    methods = ("conditional", "balance", "ks", "likelihood")
    estimators: Sequence[str | Estimator] = ("balance", "mixture", "modified-profile", "profile")
    assumes = "given the pair's own effect, its times are independent and {law}"
    can_race = True

    def relation(self, theta: float) -> Array:
        """The balance's coefficients. Rows are the treated arm's (N, E), and columns the control arm's."""
        raise NotImplementedError

    def race(self, times: Array, events: Array, effect: float, noise: Noise) -> tuple[Array, Array]:
        """Times and events, shape (2, pairs), changed so that both members have one rate."""
        raise NotImplementedError

    def to_alpha(self, nuisance: Array) -> Array:
        """The family's α from the model's own pair effect: γ, ρ or ξ."""
        return np.log(nuisance) if self.lam == 0 else (np.asarray(nuisance) - 1) / self.lam

    def from_alpha(self, alpha: Array) -> Array:
        return np.exp(alpha) if self.lam == 0 else 1 + self.lam * np.asarray(alpha)

    def levels(self, level: Array, effect: float) -> Array:
        return np.exp(boxcox.log_rates(np.log(level), self.lam, self.theta(effect)))

    def draw(self, population: Population, effect: float, rng: np.random.Generator) -> Array:
        return population.weibull_times(self.member_levels(population, effect), rng)


class Multiplicative(FamilyModel):
    """Rates γψ and γ/ψ."""

    name = "multiplicative"
    symbol = "ψ"
    contrast_name = "rate ratio"
    is_ratio = True
    lam = 0.0
    estimators = ("marginal", "balance", "mixture", "integrated", "partial", "modified-profile", "profile")
    without_law = "hazard-ratio"

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        return shares(effect * draws.treated, draws.control / effect)

    def relation(self, theta: float) -> Array:
        return np.array([[0, math.exp(-theta)], [-math.exp(theta), 0]])

    def race(self, times: Array, events: Array, effect: float, noise: Noise) -> tuple[Array, Array]:
        return times * [[effect], [1 / effect]], events

    def logit_line(self, draws: Draws) -> tuple[Array, float]:
        return np.log(draws.treated / draws.control), 2.0

    def contrast(self, effect: float) -> float:
        return effect**2

    def start(self, draws: Draws) -> tuple[float, float]:
        return math.exp(np.log(draws.control[0] / draws.treated[0]).mean() / 2), 1 / math.sqrt(len(draws.pairs))

    def treated_at(self, control: Array, effect: float) -> Array:
        return control / effect**2


class Additive(FamilyModel):
    """Rates ρ + Δ and ρ − Δ."""

    name = "additive"
    symbol = "Δ"
    contrast_name = "rate difference"
    lam = 1.0
    estimators = ("conditional", *FamilyModel.estimators)
    without_law = "hazard-difference"

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        if abs(effect) < 1e-200:
            return shares(draws.treated, draws.control)
        # Work from the arm with the higher rate, where nothing overflows.
        fast, slow = (draws.treated, draws.control) if effect > 0 else (draws.control, draws.treated)
        gap = -2 * abs(effect)
        total = fast + slow
        whole = np.expm1(gap * total)
        exponent = gap * fast
        lower, upper = np.expm1(exponent) / whole, np.exp(exponent) * np.expm1(gap * slow) / whole
        return Residuals(lower, total, upper) if effect > 0 else Residuals(upper, total, lower)

    def relation(self, theta: float) -> Array:
        return np.array([[0, 1], [-1, -2 * theta]])

    def race(self, times: Array, events: Array, effect: float, noise: Noise) -> tuple[Array, Array]:
        """An independent exponential competes with the member whose rate is the lower."""
        rival = -np.log(noise.uniform(0, range(1))[0]) / (2 * abs(effect) + 1e-250)
        arm = int(effect > 0)
        times = times.copy()
        events = events.copy()
        events[arm] |= rival < times[arm]
        times[arm] = np.minimum(times[arm], rival)
        return times, events

    def contrast(self, effect: float) -> float:
        return 2 * effect

    def start(self, draws: Draws) -> tuple[float, float]:
        return half_rate_difference(draws.treated[0], draws.control[0])

    def treated_at(self, control: Array, effect: float) -> Array:
        return 1 / _positive(1 / control + 2 * effect)


class MeanAdditive(FamilyModel):
    """Means ξ − φ and ξ + φ, checked by transporting the smaller mean to the larger.

    An exponential is the squared modulus of a complex normal, and variances add.
    """

    name = "mean-additive"
    symbol = "φ"
    contrast_name = "mean difference"
    lam = -1.0
    needs_noise = True
    can_race = False
    extrapolates = True

    def obstacle(self, pairs: Pairs) -> str | None:
        return None if pairs.members.cause is None else hazards.COMPETING

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        noise = draws.once(_transport_noise)
        if effect >= 0:
            return shares(noise.added_to(draws.treated, effect), draws.control)
        return shares(draws.treated, noise.added_to(draws.control, -effect))

    def relation(self, theta: float) -> Array:
        return np.array([[-2 * theta, 1], [-1, 0]])

    def contrast(self, effect: float) -> float:
        return -2 * effect

    def start(self, draws: Draws) -> tuple[float, float]:
        """With mean μ, exp(−T/u) has mean u/(u + μ). So the arms' difference in it is 2φ/u times their product."""
        unit = math.exp(np.log(draws.treated[0] + draws.control[0]).mean())
        treated, control = (np.exp(-times[0] / unit) for times in (draws.treated, draws.control))
        product = float(np.sum(treated * control))
        return unit * float(np.sum(treated - control)) / product / 2, 0.3 * unit / math.sqrt(product)

    def treated_at(self, control: Array, effect: float) -> Array:
        return _positive(control - 2 * effect)


@dataclass(frozen=True, eq=False)
class _ComplexNormal:
    real: Array
    imaginary_squared: Array

    def added_to(self, times: Array, variance: float) -> Array:
        moved = math.sqrt(variance) * self.real
        moved += np.sqrt(times)
        moved *= moved
        moved += variance * self.imaginary_squared
        return moved


def _transport_noise(draws: Draws) -> _ComplexNormal:
    # Polar coordinates suit a lattice: the rule is far more accurate than in Cartesian ones.
    radius_squared = -2 * np.log(draws.uniform(0))
    cosine = np.cos(np.pi * draws.uniform(1))
    return _ComplexNormal(np.sqrt(radius_squared) * cosine, radius_squared * (1 - cosine * cosine))


def _positive(values: Array) -> Array:
    return np.where(values > 0, values, np.nan)


MODELS: tuple[FamilyModel, ...] = (Multiplicative(), Additive(), MeanAdditive())


class Times(Kind):
    name = "times"
    outcomes = "times to an event"
    law = "exponential"
    level = "hazard"
    models = MODELS
    distribution_free = hazards.MODELS
    opening = ("hazard-ratio", "hazard-difference")
    takes = ("censoring", "competing", "entry", "lower", "shape")
    plots = ("survival", "pairs")
    floor = 0.0

    def recording(self, pairs: Pairs) -> Recording:
        return pairs.recording

    def validate(self, pairs: Pairs, shape: object) -> Shape:
        super().validate(pairs, shape)
        _require_times(pairs)
        if isinstance(shape, str):
            if shape != "free":
                raise InputError(f"shape must be a positive number or 'free', not {shape!r}.")
            if obstacle := free_shape_obstacle(pairs):
                raise InputError(f"The Weibull shape cannot be left free: {obstacle}.")
            return "free"
        return require_number(shape, "shape", SHAPE_RANGE[0], largest_shape(pairs) * 1.001, closed=True)


def _require_times(pairs: Pairs) -> None:
    times = pairs.members.values
    events = pairs.members.events
    pairs.require(times >= 0, "but a time cannot be negative; for other outcomes use kind='measurements'")
    if times.max() == 1 and np.all((times == 0) | (times == 1)):
        raise InputError(
            "Every value is 0 or 1, so these are not times. For yes/no outcomes use kind='binary' (--kind binary)."
        )
    if not times[events].any():
        raise InputError(
            "Every event time is zero, so no rate can be estimated."
            if events.any()
            else "There are no events: every time is censored. Check that 1 marks an event."
        )
    if pairs.members.paired and events.all() and np.array_equal(pairs.treated, pairs.control):
        raise InputError("Every pair is tied, so the arms cannot be compared. Is one column a copy of the other?")
    if pairs.rounding == "up" and pairs.resolution:
        pairs.require(pairs.recording.could_be_rounded_up, "which no time can be once rounded up")
    elif not pairs.resolution and not times[events].all() and not pairs.recording.grid:
        pairs.require(
            pairs.recording.could_be_rounded_up,
            "so it was rounded, but no step is known. Give it with resolution= (--resolution)",
        )
    if np.ptp(log_extent(pairs)) > math.log(WIDEST_SPAN):
        raise InputError(f"The longest time is over {WIDEST_SPAN:g} times the shortest. Check the units.")
