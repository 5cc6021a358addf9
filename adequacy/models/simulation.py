"""Simulated pairs from any model, with Weibull shape, censoring and rounding on request."""

from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice, require_integer, require_number
from adequacy.models import Model, find_model
from adequacy.models.draws import Seed, as_seed
from adequacy.models.shapes import SHAPE_RANGE
from adequacy.pairs.data import MAX_PAIRS, MIN_PAIRS, ROUNDINGS, Pairs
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
    rng: Seed = None,
) -> Pairs:
    """`n` pairs from a model. Without `rng`, every call gives new data.

    Pair effects are `level` (a number, or one for each pair) times a lognormal with log standard deviation
    `spread`. For times they are the lower rate in the additive model and the higher rate in the others.
    `censoring` is the share of times cut off by a follow-up common to the pair and unrelated to its effect.
    """
    chosen = find_model(model)
    effect, n = chosen.require_effect(effect), require_integer(n, "n", MIN_PAIRS, MAX_PAIRS)
    shape = require_number(shape, "shape", *SHAPE_RANGE, closed=True)
    censoring = require_number(censoring, "censoring", 0, 1, closed=True)
    if chosen.kind != "times" and (shape != 1 or censoring):
        raise InputError(f"shape and censoring apply to times, not to {chosen.kind}.")
    generator = np.random.default_rng(rng if rng is None or isinstance(rng, np.random.Generator) else as_seed(rng))
    levels = _levels(level, n) * generator.lognormal(0, require_number(spread, "spread", 0, 8, closed=True), n)
    outcomes = chosen.sample(levels, effect, generator) ** (1 / shape)
    follow_up = _follow_up(outcomes, censoring, generator) if censoring else np.array(np.inf)
    return observe(outcomes, follow_up, resolution, rounding)


def observe(outcomes: Array, follow_up: Array, resolution: float | None, rounding: str | None) -> Pairs:
    """The pairs as they would be recorded: cut off at the end of follow-up, then rounded."""
    events, seen = outcomes <= follow_up, np.minimum(outcomes, follow_up)
    if resolution:
        seen = rounded(
            seen,
            require_number(resolution, "resolution", 0),
            require_choice(rounding or "nearest", ROUNDINGS, "rounding"),
        )
    return Pairs(
        *seen,
        treated_event=events[0] * 1,
        control_event=events[1] * 1,
        resolution=resolution,
        rounding=rounding,
    )


def _levels(level: Any, n: int) -> Array:
    levels = np.asarray(level)
    if levels.dtype.kind not in "fiu" or levels.shape not in ((), (n,)) or not np.all((levels > 0) & (levels < 1e15)):
        raise InputError("level must be a positive number below 1e15, or one such number for each pair.")
    return levels


def _follow_up(times: Array, censoring: float, rng: np.random.Generator) -> Array:
    """Uniform follow-up, as from steady recruitment, long enough to censor the stated share."""
    fraction: Array = 1 - rng.random(times.shape[1:])
    return fraction * np.quantile(times / fraction, 1 - censoring)
