"""What a model must supply. The built-in models and a user's own use this same class."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from adequacy.errors import InputError, require_number
from adequacy.models import boxcox
from adequacy.models.draws import Draws
from adequacy.models.population import Population
from adequacy.numerics.profile import Profile
from adequacy.pairs import Pairs
from adequacy.results import Array, Interval
lazy from adequacy.models.sample import Sample


@dataclass(frozen=True, eq=False)
class Residuals:
    """What `Model.residuals` returns: U and S, with shape (draws, pairs).

    Parameters
    ----------
    uniform : ndarray
        U. Under the true model and effect these are independent uniforms, independent of every S. U rises with the
        treated outcome.
    level : ndarray
        S, which is positive.
    upper : ndarray, optional
        1 − U, where the model can compute it without cancellation.
    used : ndarray, optional
        Which pairs carry information, if not all do.
    directions : tuple of ndarray, optional
        In place of `Model.directions`, if they need more than S.

    Examples
    --------
    >>> import adequacy as aq, numpy as np
    >>> treated, control = np.array([[1.0, 3.0]]), np.array([[3.0, 1.0]])
    >>> aq.Residuals(treated / (treated + control), treated + control).uniform
    array([[0.25, 0.75]])
    """

    uniform: Array
    level: Array
    upper: Array | None = None
    used: Array | None = None
    directions: tuple[Array, Array] | None = None


class Battery(Protocol):
    """The components of a check other than Kolmogorov-Smirnov, which takes the share they leave."""

    exact: bool

    @property
    def shares(self) -> Mapping[str, float]: ...

    def measure(self, model: Model, draws: Draws, effect: float) -> tuple[Array, Residuals | None]:
        """Statistics with one row per draw, to be averaged, and the residuals if they came on the way.

        The first statistic is a z-score that tests the effect and moves one way with it.
        """

    def log_pvalues(self, statistics: Array, n: int) -> Mapping[str, float]: ...

    def describe(self, statistics: Array, n: int) -> Mapping[str, tuple[float, str]]:
        """Each component's statistic, and the size and direction of the departure in words."""


@dataclass(frozen=True)
class Estimator:
    """One way to estimate a model's effect, for `Model.estimators`.

    Parameters
    ----------
    name : str
    profile : callable
        ``profile(sample, model)`` reads the data from ``sample.pairs``, and returns a `Profile`.
    obstacle : callable, optional
        ``obstacle(sample)`` says with what data it cannot apply, if these are such.
    misled : callable, optional
        Where ``misled(sample)`` is true, it applies but is no default.
    slow : callable, optional
        Where ``slow(sample)`` is true, it is left out of comparisons that did not name it.

    Examples
    --------
    >>> import adequacy as aq, numpy as np
    >>> def mean(sample, model):
    ...     differences = sample.pairs.treated - sample.pairs.control
    ...     return aq.Profile.normal(differences.mean(), differences.std(ddof=1) / np.sqrt(differences.size))
    >>> class Shift(aq.Model):
    ...     name, kind, estimators = "shift", "measurements", [aq.Estimator("mean", mean)]
    >>> round(aq.fit(aq.datasets.load("shoes"), Shift()).effect, 2)
    0.41
    """

    name: str
    profile: Callable[[Sample, Any], Profile]
    obstacle: Callable[[Sample], str | None] | None = None
    misled: Callable[[Sample], bool] | None = None
    slow: Callable[[Sample], bool] | None = None


class Model:
    """A model for matched pairs with one effect. A subclass sets `name` and writes `residuals`.

    Attributes
    ----------
    name : str
    kind : {"times", "measurements", "counts", "binary"}
    symbol, contrast_name : str
        Words for the effect, and for the contrast that is reported.
    is_ratio : bool
        A ratio is positive with 1 for no effect. Any other effect is real with 0 for no effect.
    assumes : str
        What it assumes beyond a constant effect.
    needs_noise : bool
        Whether `residuals` calls ``draws.uniform``.
    takes : collection of str
        Which of "sets", "entry" and "exposure" its residuals allow for.
    estimators : sequence
        Its own `Estimator`s, or built-in ones by name, best first.
    battery : object, optional
        In place of the score and spread components.

    Examples
    --------
    >>> import adequacy as aq
    >>> class Shares(aq.Model):
    ...     name, is_ratio = "shares", True
    ...     def residuals(self, draws, effect):
    ...         total = effect * draws.treated + draws.control
    ...         return aq.Residuals(effect * draws.treated / total, total)
    >>> ("shares", 1.0) in aq.confidence_set(aq.datasets.load("coal"), models=[Shares()])
    True
    """

    name: str
    kind = "times"
    symbol = "effect"
    contrast_name = "effect"
    is_ratio = False
    assumes = ""
    needs_noise = False
    takes: Collection[str] = ()
    estimators: Sequence[str | Estimator] = ()
    battery: Battery | None = None
    # The methods that can check it, best first.
    methods: Sequence[str] = ("conditional", "ks")
    # Whether it assumes a law for the outcomes. For binary ones there is none to assume.
    has_law = True
    # The distribution-free model that says the same thing is constant.
    without_law: str | None = None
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

    @property
    def per_level(self) -> bool:
        """Whether its contrast is a difference of levels, such as rates, and so has the level's unit."""
        return self.lam == 1

    def theta(self, effect: float) -> float:
        """The effect on a scale where 0 is no effect."""
        return math.log(effect) if self.is_ratio else effect

    def effect(self, theta: float) -> float:
        if not self.is_ratio:
            return theta
        return math.exp(theta) if theta < 700 else math.inf

    def contrast(self, effect: float) -> float:
        """The effect as people report it, treated against control. It must be monotone."""
        return effect

    def contrast_interval(self, interval: Interval) -> Interval:
        low, high = sorted(map(self.contrast, interval))
        return low, high

    def obstacle(self, pairs: Pairs) -> str | None:
        """Why the model cannot apply to these pairs, if it cannot."""
        return None

    def start(self, draws: Draws) -> tuple[float, float]:
        """A rough effect and its standard error (of the log, for a ratio), to start the search."""
        spread = 1.0 if self.is_ratio else float(np.mean(np.abs(draws.pairs.members.centred(draws.values[0])))) * 2
        return self.no_effect, (spread or 1.0) / math.sqrt(len(draws.pairs))

    def directions(self, level: Array) -> tuple[Array, Array]:
        """How the normal scores would move under a wrong effect, and under a wrong scale."""
        relative = level / self.typical_level(level)
        total = 1 + relative
        weight = relative / total
        return weight, weight * np.log(total)

    def typical_level(self, level: Array) -> Array:
        """The geometric mean."""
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

    def draw(self, population: Population, effect: float, rng: np.random.Generator) -> Array:
        """Each member's outcome. Members who fail before their entry are never seen, so others take their place."""
        members = population.members
        if population.lam is not None or population.shift is not None:
            raise InputError(
                f"The model {self.name!r} cannot be simulated at another λ, or with adjusters or clusters."
            )
        values = np.full(members.values.size, np.nan)
        for _ in range(1000):
            if members.paired:
                drawn = self.sample(population.level, effect, rng).ravel()
            else:
                treated, control = self.sample(members.each(population.level), effect, rng)
                drawn = np.where(members.treated, treated, control)
            values = np.where(np.isnan(values), drawn ** (1 / population.shape), values)
            if members.entry is None or not np.any(unseen := values <= members.entry):
                return values
            values[unseen] = np.nan
        raise InputError("Hardly anybody in some sets lasts until their entry. Choose an earlier entry.")

    def levels(self, level: Array, effect: float) -> Array:
        """The arms' rates, means or risks for these pair effects, stacked. A built-in model draws around them."""
        raise NotImplementedError

    def member_levels(self, population: Population, effect: float, baseline: float = 1.0) -> Array:
        """Each member's rate, mean or risk."""
        members = population.members
        level = population.level * baseline
        arms = self.levels(level, effect)
        if population.lam is None and population.shift is None:
            return members.by_arm(arms)
        factor = 1.0 if population.shift is None else np.exp(population.shift)
        lam = self.lam if population.lam is None else population.lam
        if lam is None:  # the adjusters then act on the pair effect
            treated, control = self.levels(members.each(level) * factor, effect)
            return np.where(members.treated, treated, control)
        if population.lam is not None and arms.min() < 0:
            raise InputError(
                "With lam, no level can be negative. Choose a higher level, or a smaller effect or spread."
            )
        treated, control = self.levels(np.array(population.median), effect)
        theta = float(boxcox.parameters(treated, control, lam)[1])
        if population.lam is not None:
            arms = np.exp(boxcox.log_rates(np.log(arms[boxcox.anchor_arm(lam, theta)]), lam, theta))
        if population.shift is None:
            return members.by_arm(arms)
        untreated = members.each(arms[1]) * factor
        return np.where(members.treated, boxcox.treated_level(lam, 2 * theta, untreated), untreated)

    def fitted_levels(self, pairs: Pairs, effect: float, sets: Array, rng: np.random.Generator) -> Population:
        """Sets like those of `pairs` at these positions, for planning."""
        raise InputError(f"The model {self.name!r} cannot plan from data.")

    def require_effect(self, effect: object) -> float:
        if self.is_ratio:
            return require_number(effect, f"The effect of {self.name!r}, a ratio,", 1e-30, 1e30)
        return require_number(effect, "The effect", -1e150, 1e150)

    def __repr__(self) -> str:
        return f"<model {self.name}>"


def raised(level: Array, effect: float) -> Array:
    """The arms' levels with this difference, where `level` is the lower."""
    return np.array([level + max(effect, 0), level + max(-effect, 0)])
