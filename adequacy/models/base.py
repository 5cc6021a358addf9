"""What a model must supply. The built-in models and a user's own use this same class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models.draws import Draws
from adequacy.numerics.normal import SINGLE_FROM
from adequacy.numerics.profile import Profile
from adequacy.pairs import Pairs
from adequacy.pairs.members import Members
from adequacy.results import Array, FrozenDict, Interval


@dataclass(frozen=True, eq=False)
class Residuals:
    """U and S with shape (draws, pairs).

    Under the true model and effect the U are independent uniforms, independent of every S. U rises with
    the treated outcome. `upper` is 1 − U computed without cancellation, where the model can do so, and
    `used` marks the pairs that carry information, if not all do. `directions` replaces the model's, if they
    need more than S.
    """

    uniform: Array
    level: Array
    upper: Array | None = None
    used: Array | None = None
    directions: tuple[Array, Array] | None = None


class Battery(Protocol):
    """The components of a check other than Kolmogorov-Smirnov, which takes the share they leave."""

    shares: FrozenDict[float]
    exact: bool

    def measure(self, model: "Model", draws: Draws, effect: float) -> tuple[Array, Residuals | None]:
        """Statistics with one row per draw, to be averaged, and the residuals if they came on the way.

        The first statistic is a z-score that tests the effect and moves one way with it.
        """

    def log_pvalues(self, statistics: Array, n: int) -> Mapping[str, float]: ...

    def describe(self, statistics: Array, n: int) -> Mapping[str, tuple[float, str]]:
        """Each component's statistic, and the size and direction of the departure in words."""


@dataclass(frozen=True)
class Estimator:
    """One way to estimate a model's effect: `profile(sample, model)`, where `sample.pairs` holds the data.

    `obstacle(sample)` says why it cannot apply, if so. Where `misled(sample)`, it applies but is no default.
    Where `slow(sample)`, it is left out of comparisons that nobody asked for by name.
    """

    name: str
    profile: Callable[[Any, Any], Profile]
    obstacle: Callable[[Any], str | None] | None = None
    misled: Callable[[Any], bool] | None = None
    slow: Callable[[Any], bool] | None = None


class Model:
    """A model for matched pairs with one effect. A subclass sets `name` and writes `residuals`."""

    name: str
    kind = "times"
    symbol = "effect"
    contrast_name = "effect"
    # A ratio is positive with 1 for no effect; any other effect is real with 0 for no effect.
    is_ratio = False
    # Whether `residuals` calls `draws.uniform`.
    needs_noise = False
    # None selects the score and spread components.
    battery: Battery | None = None
    # The methods that can check it, and its estimators (its own, or built-in ones by name), best first.
    methods: Sequence[str] = ("conditional", "ks")
    estimators: Sequence[str | Estimator] = ()

    # Which of "sets", "entry" and "exposure" its residuals allow for.
    takes: Collection[str] = ()
    # What it assumes beyond a constant effect, for a methods paragraph.
    assumes = ""
    # The distribution-free model that says the same thing is constant.
    without_law: str | None = None
    distribution_free = False
    # Its power in the Box-Cox family, if it is a member.
    lam: float | None = None
    # Whether the effect concerns times beyond the end of follow-up.
    extrapolates = False

    def residuals(self, draws: Draws, effect: float) -> Residuals:
        """The residuals of `draws.treated` and `draws.control` at this effect."""
        raise InputError(f"The model {self.name!r} has no residuals method.")

    def covariate_scores(self, draws: Draws, effect: float, columns: Array) -> Array | None:
        """A z-score for each draw and covariate column, if projecting the residuals would not do."""
        return None

    @property
    def no_effect(self) -> float:
        return float(self.is_ratio)

    def theta(self, effect: float) -> float:
        """The effect on a scale where 0 is no effect."""
        return math.log(effect) if self.is_ratio else effect

    def effect(self, theta: float) -> float:
        return math.exp(theta) if self.is_ratio else theta

    def contrast(self, effect: float) -> float:
        """The effect as people report it, treated against control. It must be monotone."""
        return effect

    def contrast_interval(self, interval: Interval) -> Interval:
        low, high = sorted(map(self.contrast, interval))
        return low, high

    def obstacle(self, pairs: Pairs) -> str | None:
        """Why the model cannot apply to these pairs, if it cannot."""
        return None

    def guess(self, treated: Array, control: Array) -> tuple[float, float]:
        """A rough effect and its standard error (of the log, for a ratio), to start the search."""
        spread = 1.0 if self.is_ratio else float(np.mean(np.abs(treated - control))) or 1.0
        return self.no_effect, spread / np.sqrt(treated.size)

    def start(self, draws: Draws) -> tuple[float, float]:
        """`guess`, for a model that needs more than the two arms' values."""
        return self.guess(draws.treated[0], draws.control[0])

    def directions(self, level: Array) -> tuple[Array, Array]:
        """How the normal scores would move under a wrong effect, and under a wrong scale."""
        relative = level / self.typical_level(level)
        if relative.size >= SINGLE_FROM:  # any function of S keeps the check exact, a rounded one too
            relative = np.minimum(relative, 1e30, out=relative).astype(np.float32)
        total = 1 + relative
        weight = relative / total
        return weight.astype(float, copy=False), (weight * np.log(total)).astype(float, copy=False)

    def typical_level(self, level: Array) -> Array:
        """The geometric mean."""
        if level.size >= SINGLE_FROM:
            with np.errstate(all="ignore"):
                mean = np.log(level.astype(np.float32)).sum(axis=-1, keepdims=True) / level.shape[-1]
            if np.abs(mean).max() < 60:  # no level was beyond single precision
                return np.exp(mean, dtype=float)
        return np.exp(np.log(level).sum(axis=-1, keepdims=True) / level.shape[-1])

    def logit_line(self, draws: Draws) -> tuple[Array, float] | None:
        """Offsets and a slope with logit U = offset + slope·log(effect), if U has that form.

        The Kolmogorov-Smirnov set then needs one sort and no search.
        """
        return None

    def treated_at(self, control: Array, effect: float) -> Array | None:
        """The expected treated outcome of a pair with this expected control outcome, for plots."""
        return None

    def sample(self, level: Array, effect: float, rng: np.random.Generator) -> Array:
        """Outcomes with shape (2, pairs), given one positive pair effect each, for `simulate`."""
        raise InputError(f"The model {self.name!r} cannot be simulated: it has no sample method.")

    def draw(self, level: Array, effect: float, rng: np.random.Generator, shape: float, exposure: Array) -> Array:
        """`sample`, with a Weibull shape for times, or each arm's exposure for counts."""
        return self.sample(level, effect, rng) ** (1 / shape)

    def imitate(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Members:
        """New members under this model, for sets like those of `pairs` at these positions, for planning."""
        raise InputError(f"The model {self.name!r} cannot plan from data: it has no imitate method.")

    def require_effect(self, effect: object) -> float:
        if self.is_ratio:
            return require_number(effect, f"The effect of {self.name!r}, a ratio,", 1e-30, 1e30)
        return require_number(effect, "The effect", -1e150, 1e150)

    def __repr__(self) -> str:
        return f"<model {self.name}>"


class MeanModel(Model, ABC):
    """A model whose effect balances the two arms' means in every set, whatever the law."""

    @abstractmethod
    def estimate(self, pairs: Pairs) -> tuple[float, float]:
        """A rough effect and its standard error (of the log, for a ratio)."""

    @abstractmethod
    def balances(self, pairs: Pairs, effect: float) -> tuple[Array, Array, float]:
        """Each set's balance, which has mean zero; its least variance; and how far moving one event shifts the sum."""
