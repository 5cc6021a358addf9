"""Simulated pairs from any model, with Weibull shape, censoring and rounding on request."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice, require_integer, require_number
from adequacy.models import KINDS, Model, find_model
from adequacy.models.draws import Seed, as_seed
from adequacy.models.shapes import SHAPE_RANGE
from adequacy.pairs.covariates import Covariate
from adequacy.pairs.data import LARGEST, MAX_PAIRS, MIN_PAIRS, ROUNDINGS, Origin, Pairs
from adequacy.pairs.members import Members
from adequacy.pairs.recording import rounded
from adequacy.results import Array


def simulate(
    model: str | Model,
    *,
    effect: float,
    n: int,
    spread: float = 1.0,
    level: Any = 1.0,
    shape: float = 1.0,
    censoring: float = 0.0,
    resolution: float | None = None,
    rounding: str | None = None,
    covariate: float | None = None,
    sets: Sequence[int] = (1, 1),
    exposure: Sequence[float] | None = None,
    entry: float | None = None,
    rng: Seed = None,
) -> Pairs:
    """`n` pairs from a model. Without `rng`, every call gives new data.

    Pair effects are `level` (a number, or one for each pair) times a lognormal with log standard deviation
    `spread`. For times they are the lower rate in the additive model and the higher rate in the other two.
    `censoring` is the share of times cut off by a follow-up common to the pair and unrelated to its effect.
    `covariate` adds a normal covariate `x` with this correlation with that lognormal's log. `sets` and `exposure`
    give each arm's members and exposure. With `entry`, each set enters at a time uniform up to this one.
    """
    chosen, kind = (found := find_model(model)), KINDS[found.kind]
    effect, n = chosen.require_effect(effect), require_integer(n, "n", MIN_PAIRS, MAX_PAIRS)
    shape = require_number(shape, "shape", *SHAPE_RANGE, closed=True)
    censoring = require_number(censoring, "censoring", 0, 1, closed=True)
    if not kind.timed and (shape != 1 or censoring or entry is not None):
        raise InputError(f"shape, censoring and entry apply to times, not to {kind.outcomes}.")
    if exposure is not None and not kind.counted:
        raise InputError(f"exposure applies to counts, not to {kind.outcomes}.")
    sizes = [require_integer(size, "Each arm's size in sets", 1, 500) for size in _two(sets, "sets")]
    require_integer(n * sum(sizes), "The number of members", 0, 2 * MAX_PAIRS)
    exposures = np.array([[require_number(e, "exposure", 0)] for e in _two(exposure or (1, 1), "exposure")])
    generator = np.random.default_rng(rng if rng is None or isinstance(rng, np.random.Generator) else as_seed(rng))
    spread, z = require_number(spread, "spread", 0, 8, closed=True), generator.standard_normal(n)
    levels, members = _levels(level, n) * np.exp(spread * z), blank(np.repeat(np.c_[sizes], n, axis=1))

    def draw() -> Array:
        with np.errstate(over="ignore"):
            rounds = np.array([chosen.draw(levels, effect, generator, shape, exposures) for _ in range(max(sizes))])
        return np.concatenate([rounds[:size, arm].T.ravel() for arm, size in enumerate(sizes)])

    members = replace(members, values=draw(), exposure=None if exposure is None else members.each(exposures))
    if entry is not None:
        members = _delayed(members, draw, require_number(entry, "entry", 0), generator)
    if not np.all(np.abs(members.values) < LARGEST):
        raise InputError(f"These settings give outcomes past {LARGEST:g}. Choose a smaller effect or spread.")
    follow_up = _follow_up(members, censoring, generator) if censoring else np.array(np.inf)
    return observe(members, follow_up, resolution, rounding, _covariates(z, covariate, generator))


def _two(values: Any, name: str) -> Sequence[Any]:
    if np.shape(values) != (2,):
        raise InputError(f"{name} must be two numbers: the treated arm's and the control arm's.")
    return values


def blank(sizes: Array) -> Members:
    """Members of sets with these sizes, whose values are yet to be filled in."""
    count = int(sizes.sum())
    members = Members(np.zeros(count), np.ones(count, bool), sizes, np.zeros(count))
    return replace(members, rows=members.each(np.arange(sizes.shape[1])))


def _delayed(members: Members, draw: Callable[[], Array], latest: float, rng: np.random.Generator) -> Members:
    """Members who fail before their set's entry are never seen, so others take their place."""
    entry, times = members.each(latest * rng.random(members.n_sets)), members.values
    for _ in range(50):
        times = np.where(times > entry, times, draw()) if np.any(times <= entry) else times
    # A set so frail that nobody lasts until then enters at zero, with new times.
    lost = members.each(members.total(times <= entry).max(axis=0) > 0)
    return replace(members, values=np.where(lost, draw(), times), entry=np.where(lost, 0, entry))


def _covariates(z: Array, correlation: object, rng: np.random.Generator) -> dict[str, Covariate]:
    if correlation is None:
        return {}
    rho = require_number(correlation, "covariate, a correlation,", -1, 1 + 1e-12, closed=True)
    return {"x": Covariate("x", (rho * z + math.sqrt(max(1 - rho**2, 0)) * rng.standard_normal(z.size))[None])}


def observe(
    members: Members,
    follow_up: Array,
    resolution: float | None,
    rounding: str | None,
    covariates: Mapping[str, Covariate],
) -> Pairs:
    """The members as they would be recorded: cut off at the end of follow-up, then rounded."""
    events, seen, entry = (
        members.events & (members.values <= follow_up),
        np.minimum(members.values, follow_up),
        members.entry,
    )
    if resolution:
        rule = require_number(resolution, "resolution", 0), require_choice(rounding or "nearest", ROUNDINGS, "rounding")
        seen, entry = rounded(seen, *rule), None if entry is None else rounded(entry, *rule)
    arms = "treated", "control"
    origin = Origin(arms, arms, event_coding={} if events.all() else {"1": True, "0": False})
    return Pairs.of(replace(members, values=seen, events=events, entry=entry), covariates, resolution, rounding, origin)


def _levels(level: Any, n: int) -> Array:
    levels = np.asarray(level)
    if levels.dtype.kind not in "fiu" or levels.shape not in ((), (n,)) or not np.all((levels > 0) & (levels < 1e15)):
        raise InputError("level must be a positive number below 1e15, or one such number for each pair.")
    return levels


def _follow_up(members: Members, censoring: float, rng: np.random.Generator) -> Array:
    """Uniform follow-up, as from steady recruitment, long enough to censor the stated share."""
    fraction, entry = members.each(1 - rng.random(members.n_sets)), 0 if members.entry is None else members.entry
    return entry + fraction * np.quantile((members.values - entry) / fraction, 1 - censoring)
