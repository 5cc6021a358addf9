"""`power`: the chance of excluding each rival model, and the number of pairs that would do it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
from scipy import optimize, special
lazy from matplotlib.axes import Axes

from adequacy.analysis.run import Analysis
from adequacy.analysis.truths import Truth, fitted, stated
from adequacy.confidence_sets.methods import METHODS
from adequacy.confidence_sets.sets import model_test, plan_for
from adequacy.errors import InputError, require_choice, require_integer, require_level, require_number
from adequacy.family.scale import fit_scale
from adequacy.models import KINDS, Model, Models, choose_models, find_model
from adequacy.models.boxcox import LAM_RANGE
from adequacy.models.draws import Seed, as_seed
from adequacy.models.simulation import Scenario
from adequacy.numerics.parallel import replicate
from adequacy.pairs.limits import MAX_PAIRS, MIN_PAIRS
from adequacy.results import Array, Result
lazy from adequacy import report

# The name under which the power for a narrow range of λ is listed among the rivals.
WIDTH = "scale"
_PILOT = 30
# The probit of power is close to linear in √n, starting from about this value.
_PROBIT_AT_ZERO = -2.2
_SLOPE_SPREAD = 0.5


@dataclass(frozen=True)
class Point:
    """How many of the simulated studies with `n` pairs excluded the rival."""

    n: int
    excluded: int
    simulations: int

    @property
    def power(self) -> float:
        return self.excluded / self.simulations

    @property
    def se(self) -> float:
        """The simulation error. Half a study is added to each side, so that it is never zero."""
        share = (self.excluded + 0.5) / (self.simulations + 1)
        return math.sqrt(share * (1 - share) / self.simulations)


@dataclass(frozen=True)
class Rival:
    """`power` and `se` are at the last stated n. `pairs_needed` is None if not sought, or past `max_pairs`."""

    name: str
    stated: tuple[Point, ...]
    searched: tuple[Point, ...]
    pairs_needed: int | None

    @property
    def power(self) -> float | None:
        return self.stated[-1].power if self.stated else None

    @property
    def se(self) -> float | None:
        return self.stated[-1].se if self.stated else None


@dataclass(frozen=True, eq=False, repr=False)
class Power(Result):
    """The power to exclude each rival, at every effect, when `model` is true.

    Index it by a rival's name, or by "scale" if a `width` was given.

    Attributes
    ----------
    rivals : mapping
        Each has its `power` and `se` at the last stated n, and the `pairs_needed` for the target.
    model, effect, scenario
        What was supposed true.

    Examples
    --------
    >>> import adequacy as aq
    >>> plan = aq.power("ratio", effect=1.5, n=100, n_simulations=20)
    >>> list(plan.rivals), plan["difference"].power
    (['difference'], 1.0)
    """

    model: Model
    effect: float
    scenario: str
    rivals: Mapping[str, Rival]
    target: float | None
    width: float | None
    max_pairs: int
    confidence_level: float
    seed: int

    def __getitem__(self, name: str) -> Rival:
        return self.rivals[require_choice(name, self.rivals, "rival")]

    def plot(self, ax: Axes | None = None) -> Axes:
        """The power curves."""
        return report.plots.power(self, ax=ax)


def power(
    model: str | Model | Analysis,
    *,
    effect: float | None = None,
    n: int | Iterable[int] | None = None,
    target: float | None = None,
    rivals: Models = None,
    width: float | None = None,
    method: str | None = None,
    confidence_level: float | None = None,
    n_simulations: int = 500,
    max_pairs: int = 20_000,
    rng: Seed = None,
    n_jobs: int | None = None,
    **scenario: Unpack[Scenario],
) -> Power:
    """Simulate studies under a true model, and count how often each rival is excluded.

    Parameters
    ----------
    model : str, Model or Analysis
        The truth. An analysis brings its best-supported model, with its effect, sets, adjusters and follow-up.
    effect : float
        As for `simulate`.
    n : int or sequence of int, optional
        The numbers of sets at which to give the power.
    target : float, optional
        The power for which to find the sets needed, up to `max_pairs`. Without `n` it is 0.8.
    rivals : str, Model or a list of them, optional
        By default the other models of its sort; with `lam`, all of them; with `width`, none.
    width : float, optional
        Also gives the chance that the range of compatible λ is at most this wide, as the rival "scale".
    method, confidence_level : optional
        As for `confidence_set`.
    n_simulations : int, default 500
    rng : int or Generator, default 0
    n_jobs : int, optional
    **scenario
        The options of `simulate`, such as `lam`, `censoring`, `covariate` or `clusters`.

    Returns
    -------
    Power

    Examples
    --------
    >>> import adequacy as aq
    >>> plan = aq.power("hazard-ratio", effect=2, lam=0.5, covariate=0.9, n=3000, width=1, n_simulations=10)
    >>> plan["scale"].power
    1.0
    """
    if isinstance(model, Analysis) and (effect is not None or scenario):
        raise InputError("An analysis brings its own effect and scenario. To set them, name a model instead.")
    truth = fitted(model) if isinstance(model, Analysis) else stated(find_model(model), effect, scenario)
    listed = n if isinstance(n, Iterable) else [] if n is None else [n]
    sizes = [require_integer(size, "n", MIN_PAIRS, MAX_PAIRS) for size in listed]
    if target is not None or not sizes:
        target = require_number(0.8 if target is None else target, "target", 0.1, 0.995, closed=True)
    level = require_level(truth.confidence_level if confidence_level is None else confidence_level)
    seed = as_seed(rng)
    method = require_choice(method or "auto", ("auto", *METHODS), "method")
    n_simulations = require_integer(n_simulations, "n_simulations", 10, 10**6)
    max_pairs = require_integer(max_pairs, "max_pairs", 10, MAX_PAIRS)
    usual = truth.rivals if width is None else ()
    goals: dict[str, Model | float] = {
        m.name: m for m in (usual if rivals is None else choose_models(rivals, truth.model.kind)[1])
    }
    if width is not None:
        goals[WIDTH] = require_number(width, "width", 0, 4)

    def run(name: str, size: int, count: int) -> Point:
        task = partial(_succeeds, truth, goals[name], size, method, level)
        return Point(size, sum(replicate(task, count, [seed, size, count], n_jobs, f"{name}, {size:,} pairs")), count)

    found = {}
    for name in goals:
        searched, needed = _search(partial(run, name), target, n_simulations, max_pairs) if target else ((), None)
        found[name] = Rival(name, tuple(run(name, size, n_simulations) for size in sizes), searched, needed)
    return Power(truth.model, truth.effect, truth.scenario, frozendict(found), target, width, max_pairs, level, seed)


def _succeeds(truth: Truth, goal: Model | float, n: int, method: str, level: float, rng: np.random.Generator) -> bool:
    """Whether one study excludes this rival, or gives a range of λ no wider than this."""
    pairs = truth.draw(n=n, rng=rng)
    kind = KINDS[truth.model.kind]
    try:
        kind.validate(pairs, "free" if truth.shape == "free" else 1)
    except InputError:
        return False  # a study too thin to analyse, such as one with no events, shows nothing
    plan, _ = plan_for(
        pairs, None, {"kind": kind.name, "method": method, "shape": truth.shape, "rng": rng, "n_jobs": 1}
    )
    if not isinstance(goal, Model):
        low, high = LAM_RANGE if plan.scale_obstacle else fit_scale(plan.problem, level).lam_interval
        return high - low <= goal and max(-low, high) < LAM_RANGE[1]
    if goal.obstacle(pairs) and pairs.members.cause is None:  # such as a negative value, for a ratio
        return True
    return (goal.has_law or not plan.obstacle(goal)) and not model_test(plan, goal).invert(1 - level).intervals


def _search(
    run: Callable[[int, int], Point], target: float, simulations: int, most: int
) -> tuple[tuple[Point, ...], int | None]:
    """Double n until the target is in sight, then home in with larger runs."""
    points = [run(10, _PILOT)]
    while points[-1].power < target and points[-1].n < most:
        points.append(run(min(2 * points[-1].n, most), _PILOT))
    for stage, share in enumerate((0.25, 0.75, 1.0)):
        needed = _needed(points[-3:], target)
        if needed > (2 if stage == 0 else 1.2) * most:
            break
        points.append(run(min(needed, most), math.ceil(share * simulations)))
    needed = _needed(points[-4:], target)
    return tuple(points), needed if needed <= most else None


def _needed(points: list[Point], target: float) -> int:
    """Where the likeliest line for the probit of power, against √n, reaches the target.

    Its slope has a lognormal prior around the usual one. Power for a narrow range of λ can rise far more steeply.
    """
    n, excluded, simulations = np.array([(p.n, p.excluded, p.simulations) for p in points]).T
    goal = special.ndtri(target)

    def loss(parameters: Array) -> float:
        log_needed, log_slope = parameters
        probit = goal + (goal - _PROBIT_AT_ZERO) * np.exp(log_slope) * (np.sqrt(n / np.exp(log_needed)) - 1)
        loglik = excluded @ special.log_ndtr(probit) + (simulations - excluded) @ special.log_ndtr(-probit)
        return (log_slope / _SLOPE_SPREAD) ** 2 / 2 - loglik

    found = optimize.minimize(loss, [math.log(n[-1]), 0.1], method="Nelder-Mead", bounds=[(0, 30), (-3, 3)])
    return max(math.ceil(math.exp(found.x[0])), MIN_PAIRS)
