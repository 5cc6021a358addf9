"""Simulated studies from any model, as they would be recorded."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

import numpy as np

from adequacy.errors import InputError, require_choice, require_integer, require_number
from adequacy.models import KINDS, Model, find_model
from adequacy.models.draws import Seed, as_seed
from adequacy.models.population import Baseline, Population
from adequacy.models.shapes import SHAPE_RANGE
from adequacy.pairs.assembly import Parts
from adequacy.pairs.data import Pairs, require_rounding
from adequacy.pairs.limits import LARGEST, MAX_PAIRS, MIN_PAIRS
from adequacy.pairs.members import Members
from adequacy.pairs.origin import Origin
from adequacy.pairs.recording import rounded
from adequacy.pairs.variables import Variable
from adequacy.results import Array

# What a standard deviation of the adjuster, and of a cluster's own effect, adds to a log level.
_ADJUSTER_SLOPE = 0.5
_CLUSTER_SPREAD = 0.2


class Scenario(TypedDict, total=False):
    """The options that describe a study, for `simulate` and `power`."""

    level: float | Array
    spread: float
    lam: float | None
    shape: float
    censoring: float
    resolution: float | None
    rounding: str | None
    covariate: float | None
    sets: Sequence[int]
    exposure: Sequence[float] | None
    entry: float | None
    imbalance: float | None
    reuse: int
    clusters: int | None
    competing: float


def simulate(model: str | Model, *, effect: float, n: int, rng: Seed = None, **scenario: Unpack[Scenario]) -> Pairs:
    """Matched sets drawn from a model.

    Parameters
    ----------
    model : str or Model
    effect : float
        ψ, Δ or φ for the exponential models, and otherwise the ratio or difference.
    n : int
        The number of sets.
    rng : int or Generator, optional
        Without it, every call gives new data.
    level, spread : float, default 1
        Pair effects are lognormal with this median and log standard deviation. `level` may have a value for each set.
    lam : float, optional
        Puts the arms on the Box-Cox curve with this λ. `effect` is then the effect in a set at the median level.
    shape : float, default 1
        The Weibull shape of times.
    censoring : float, default 0
        The share of times cut off by a uniform follow-up, common to the set.
    resolution, rounding : optional
        How values are rounded.
    covariate : float, optional
        Adds a normal covariate `x` with this correlation with the log pair effect.
    sets, exposure : pair of numbers, optional
        The treated and the control arm's members, and a count's exposure in each.
    entry : float, optional
        Sets come under observation at times uniform up to this one.
    imbalance : float, optional
        Adds a normal adjuster `z` that is this many standard deviations higher in the treated arm. A unit of it adds
        0.5 to the log of the untreated level, or to a measurement on its model's scale.
    reuse : int, default 1
        The number of sets in which each control is used.
    clusters : int, optional
        The number of clusters, in each of which the log ratio of the arms' levels has normal noise of 0.2.
    competing : float, default 0
        The hazard of a competing cause, as a multiple of the pair effect.

    Returns
    -------
    Pairs

    Examples
    --------
    >>> import adequacy as aq
    >>> pairs = aq.simulate("hazard-ratio", effect=2, n=200, lam=0.5, censoring=0.4, covariate=0.8, rng=1)
    >>> len(pairs), int(pairs.events.sum())
    (200, 240)
    """
    chosen = find_model(model)
    effect = chosen.require_effect(effect)
    generator = np.random.default_rng(rng if rng is None or isinstance(rng, np.random.Generator) else as_seed(rng))
    _require_scenario(chosen, scenario)
    members = _members(require_integer(n, "n", MIN_PAIRS, MAX_PAIRS), scenario)
    # Sets that share their controls are alike in everything that the matching fixed.
    reuse = scenario.get("reuse", 1)
    first = np.arange(n) // reuse * reuse
    z = generator.standard_normal(n)[first]
    if (latest := scenario.get("entry")) is not None:
        members = replace(members, entry=members.each(latest * generator.random(n)[first]))
    population, adjusters = _population(members, z, scenario, generator)
    with np.errstate(over="ignore"):
        members = replace(members, values=chosen.draw(population, effect, generator))
    if not np.all(np.abs(members.values) < LARGEST):
        raise InputError(f"These settings give outcomes past {LARGEST:g}. Choose a smaller effect or spread.")
    if competing := scenario.get("competing"):
        rival = population.weibull_times(competing * members.each(population.level), generator)
        lost = rival < members.values
        members = replace(members, values=np.minimum(members.values, rival), events=~lost, cause=lost * 1)
    share = scenario.get("censoring")
    follow_up = _follow_up(members, share, generator) if share else np.array(np.inf)
    covariates = []
    if (rho := scenario.get("covariate")) is not None:
        noise = math.sqrt(max(1 - rho**2, 0)) * generator.standard_normal(n)[first]
        covariates.append(Variable("x", members.each(rho * z + noise)))
    parts = Parts(members, Origin(), covariates, adjusters)
    return observe(parts, follow_up, scenario.get("resolution"), scenario.get("rounding"))


def _require_scenario(model: Model, scenario: Scenario) -> None:
    ranges = {
        "spread": (0, 8),
        "lam": (-2, 2 + 1e-9),
        "shape": SHAPE_RANGE,
        "censoring": (0, 1),
        "covariate": (-1, 1 + 1e-12),
        "entry": (0, math.inf),
        "imbalance": (-5, 5),
        "competing": (0, 1e6),
    }
    given = {name: value for name, value in scenario.items() if value is not None}
    for name, value in given.items():
        require_choice(name, Scenario.__annotations__, "option")
        if name in ranges:
            require_number(value, name, *ranges[name], closed=True)
    require_integer(scenario.get("reuse", 1), "reuse", 1)
    require_integer(given.get("clusters", 2), "clusters", 2)
    require_rounding(scenario.get("resolution"), scenario.get("rounding"))
    usual = {"shape": 1, "censoring": 0, "competing": 0}
    features = {name for name, value in given.items() if name not in usual or value != usual[name]}
    KINDS[model.kind].require(features)
    if "lam" in given and model.lam is None:
        raise InputError(f"The model {model.name!r} is not in the Box-Cox family, so it takes no lam.")


def _two(values: Sequence[float], name: str) -> Sequence[float]:
    if np.shape(values) != (2,):
        raise InputError(f"{name} must be two numbers: the treated arm's and the control arm's.")
    return values


def _members(n: int, scenario: Scenario) -> Members:
    sizes = [
        require_integer(size, "Each arm's size in sets", 1, 500) for size in _two(scenario.get("sets", (1, 1)), "sets")
    ]
    require_integer(n * sum(sizes), "The number of members", 0, 2 * MAX_PAIRS)
    members = Members.blank(np.repeat(np.c_[sizes], n, axis=1))
    if (exposure := scenario.get("exposure")) is not None:
        exposures = np.array([[require_number(each, "exposure", 0)] for each in _two(exposure, "exposure")])
        members = replace(members, exposure=members.by_arm(exposures))
    if (reuse := scenario.get("reuse", 1)) > 1:
        # A control is the person who has the same place in the first set of its group.
        earlier = np.where(members.treated, 0, members.sets % reuse * sizes[1])
        members = replace(members, person=np.arange(earlier.size) - earlier)
    if clusters := scenario.get("clusters"):
        members = replace(members, cluster=members.sets * clusters // n)
    return members


def _population(
    members: Members, z: Array, scenario: Scenario, rng: np.random.Generator
) -> tuple[Population, list[Variable]]:
    medians = np.asarray(scenario.get("level", 1.0))
    if (
        medians.dtype.kind not in "fiu"
        or medians.shape not in ((), z.shape)
        or not np.all((medians > 0) & (medians < 1e15))
    ):
        raise InputError("level must be a positive number below 1e15, or one such number for each pair.")
    shifts = []
    adjusters = []
    if (imbalance := scenario.get("imbalance")) is not None:
        values = rng.standard_normal(members.values.size) + imbalance * members.treated
        adjusters.append(Variable("z", values if members.person is None else values[members.person]))
        shifts.append(_ADJUSTER_SLOPE * adjusters[0].values)
    if members.cluster is not None:
        own = _CLUSTER_SPREAD * rng.standard_normal(members.cluster.max() + 1)
        shifts.append(own[members.cluster] * (members.treated - 0.5))
    median = float(np.median(medians))
    shape = scenario.get("shape", 1.0)
    level = medians * np.exp(scenario.get("spread", 1.0) * z)
    shift = np.sum(shifts, axis=0) if shifts else None
    baseline = Baseline.weibull(shape, median)
    return Population(members, level, shift, scenario.get("lam"), median, shape, baseline), adjusters


def _follow_up(members: Members, censoring: float, rng: np.random.Generator) -> Array:
    """Uniform follow-up, as from steady recruitment, long enough to censor the stated share."""
    fraction = members.each(1 - rng.random(members.n_sets))
    return members.entered + fraction * np.quantile((members.values - members.entered) / fraction, 1 - censoring)


def observe(parts: Parts, follow_up: Array, resolution: float | None, rounding: str | None) -> Pairs:
    """The members as recorded: cut off at the end of follow-up, rounded, and the same in all their sets."""
    members = parts.members
    within = members.values <= follow_up
    fields = {"values": np.minimum(members.values, follow_up), "events": members.events & within}
    if members.entry is not None:
        fields["entry"] = members.entry
    if resolution:
        for name in fields.keys() - {"events"}:
            fields[name] = rounded(fields[name], resolution, rounding or "nearest")
    coding = {} if fields["events"].all() else {"0": "censored", "1": "event"}
    if members.cause is not None:
        fields["cause"] = members.cause * within
        coding["2"] = "competing"
    if members.person is not None:
        _, first, person = np.unique(members.person, return_index=True, return_inverse=True)
        fields = {name: values[first[person]] for name, values in fields.items()}
    recorded = replace(parts, members=replace(members, lower=None, **fields), origin=Origin(event_coding=coding))
    return Pairs.of(recorded, resolution, rounding)
