"""What a rounded value stands for, and how much the rounding of times matters."""

import numpy as np

from adequacy.pairs.data import ROUNDINGS, Pairs
from adequacy.pairs.resolution import are_few
from adequacy.results import Array

_BELOW = {"nearest": 0.5, "down": 0.0, "up": 1.0}

# Limits on two rough measures of bias, in standard errors; docs/methods.md explains them.
_SHIFT_LIMIT = 0.25
_COARSE_LIMIT = 0.5
_MIXED_LIMIT = 0.25


def cells(values: Array, step: float, rounding: str, floor: float = 0.0) -> tuple[Array, Array]:
    """The lower and upper end of the interval that each value was rounded from."""
    low = values - _BELOW[rounding] * step
    return np.maximum(low, floor), low + step


def midpoints(pairs: Pairs, rounding: str) -> Array:
    """The middle of each time's cell. Follow-up that ends at the last recorded time is taken as exact."""
    if not pairs.resolution:
        return pairs.outcomes
    low, high = cells(pairs.outcomes, pairs.resolution, rounding)
    at_the_end = ~pairs.events & (pairs.outcomes == pairs.outcomes.max())
    return np.where(at_the_end, pairs.outcomes, (low + high) / 2)


def _shift(pairs: Pairs) -> float:
    """About how many standard errors a check moves when every time moves by half a step."""
    step = pairs.resolution
    return step and float(np.sum(step / (pairs.outcomes[pairs.events] + step)) / np.sqrt(2 * pairs.events.sum()))


def off_grid(pairs: Pairs) -> Array:
    """The events that are recorded more finely than the heap, if there is one."""
    return pairs.events & ~pairs.heap.holds(pairs.outcomes) if pairs.heap else np.zeros_like(pairs.events)


def require_one_precision(pairs: Pairs) -> None:
    """Refuse times of mixed precision, if the coarse ones come near enough to zero for that to matter."""
    odd, events = off_grid(pairs), int(pairs.events.sum())
    if not pairs.heap or are_few(int(odd.sum()), events):
        return
    times, step = pairs.outcomes, pairs.heap.step
    coarse = times[pairs.events & (~odd | (times == times[pairs.events].min()))]
    if np.sum((step / (coarse + step)) ** 2) > _MIXED_LIMIT * np.sqrt(events):
        pairs.require(
            ~odd,
            f"but the commonest times go in steps of {step:.3g}, so the rounding is unclear. If it stands "
            "in for zero, put the zeros back. Otherwise round all times alike, or give resolution= (--resolution)",
        )


def could_be_rounded_up(pairs: Pairs) -> Array:
    """False for an event at zero, to within a quarter of a step."""
    return (pairs.outcomes > pairs.resolution / 4) | ~pairs.events


def plausible_roundings(pairs: Pairs) -> tuple[str, ...]:
    """The ways of rounding that an analysis of these times must allow for."""
    if pairs.rounding or _shift(pairs) <= _SHIFT_LIMIT:
        return (pairs.rounding or "nearest",)
    return ROUNDINGS if could_be_rounded_up(pairs).all() else ("nearest", "down")


def is_coarse(pairs: Pairs) -> bool:
    """Whether uniform draws within the cells would bias a check at this number of pairs."""
    if not pairs.resolution:
        return False
    could_be_up = pairs.rounding in (None, "up") and could_be_rounded_up(pairs).all()
    first = pairs.outcomes < (1.5 if could_be_up else 0.5) * pairs.resolution
    shares = [
        first.all(axis=0).mean(),
        first.mean(axis=1).max() ** 2,
        (pairs.accounting.ties / len(pairs)) ** 2,
    ]
    # With very few pairs these shares are mostly chance, and the likelihood is poorly calibrated.
    return bool(max(shares) * np.sqrt(len(pairs)) > _COARSE_LIMIT * (1 if len(pairs) >= 20 else 3))


def rounded(values: Array, resolution: float, rounding: str) -> Array:
    return np.floor(values / resolution + _BELOW[rounding]) * resolution


def midpoints_mislead(pairs: Pairs) -> bool:
    """Whether an estimate that takes each time at its cell's midpoint could be biased by the rounding."""
    return is_coarse(pairs) or _shift(pairs) > (8 if pairs.rounding else 4) * _SHIFT_LIMIT
