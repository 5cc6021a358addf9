"""All policy on rounding: what a recorded value stands for, and when that matters.

A *step* (the resolution) cuts the line into *cells*, and the *rounding* says where a recorded value lies in its cell.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.pairs.data import ROUNDINGS, Pairs
from adequacy.pairs.resolution import are_few
from adequacy.pairs.visits import find_visits
from adequacy.results import Array

_BELOW = {"nearest": 0.5, "down": 0.0, "up": 1.0}

# The limits below are rough biases, in standard errors, that a shortcut may leave. Past them, a method that has no
# such bias takes over. A quarter raises a 5% test's size to 5.7%, and a half to 7.9%; the measure of coarseness
# overstates its bias about twofold.
NEGLIGIBLE = 0.25
_COARSE = 0.5


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells into which times fall, numbered from 0. They are recorded at `marks`, and then every `step`.

    `cause` is "step" for one grid, "mixed" where only some times are this coarse, and "visits".
    """

    marks: Array
    step: float
    cause: str = "step"

    def index(self, times: Array) -> Array:
        return np.maximum(np.rint(self.position(times)), 0)

    def position(self, times: Array) -> Array:
        """The cell's number for a time on a mark, and a fraction between marks."""
        beyond = (times - self.marks[-1]) / self.step
        if self.marks.size == 1:
            return beyond
        return np.interp(times, self.marks, np.arange(self.marks.size)) + np.maximum(beyond, 0)

    def start(self, index: Array, rounding: str) -> Array:
        """The time at which each cell starts."""
        position, last = index - _BELOW[rounding], self.marks.size - 1
        if not last:
            return np.maximum(self.marks[0] + position * self.step, 0)
        return np.interp(position, np.arange(last + 1), self.marks) + np.maximum(position - last, 0) * self.step


def cells_of(pairs: Pairs) -> Cells | None:
    """The cells of these times, or None if they are exact."""
    times, step, heap = pairs.members.values, pairs.resolution, pairs.heap
    if pairs.stated_resolution == 0:
        return None
    # Times without ties were not taken from a calendar. A heap lies on its grid exactly, with no jitter.
    if (step or heap) and (visits := find_visits(times[pairs.members.events], step, jittered=not heap)) is not None:
        return Cells(visits, float(visits[-1] - visits[-2]), "visits")
    if heap and ((mixed := _mixed(pairs)) or heap.step == step):
        origin = heap.origin - heap.step * math.floor(heap.origin / heap.step + 0.25)
        return Cells(np.array([origin]), heap.step, "mixed" if mixed else "step")
    return Cells(np.zeros(1), step) if step > 1e-12 * times.max() else None


def cell_numbers(pairs: Pairs, cells: Cells) -> Array:
    """Each member's cell. A least time below the first mark stands in for zero."""
    times = pairs.members.values
    index = cells.index(times)
    if cells.cause == "mixed" and cells.position(times.min()) < 0.99:
        index[times == times.min()] = 0
    return index


def limits(values: Array, step: float, rounding: str, floor: float = 0.0) -> tuple[Array, Array]:
    """The lower and upper end of the interval that each value was rounded from."""
    low = values - _BELOW[rounding] * step
    return np.maximum(low, floor), low + step


def midpoints(pairs: Pairs, rounding: str) -> Array:
    """The middle of each member's cell. Follow-up that ends at the last recorded time is taken as exact."""
    times = pairs.members.values
    if not pairs.resolution:
        return times
    low, high = limits(times, pairs.resolution, rounding)
    return np.where(~pairs.members.events & (times == times.max()), times, (low + high) / 2)


def rounded(values: Array, resolution: float, rounding: str) -> Array:
    return np.floor(values / resolution + _BELOW[rounding]) * resolution


def _shift(pairs: Pairs, step: float) -> float:
    """About how many standard errors a check moves when every time moves by half a step."""
    times = pairs.members.values[pairs.members.events]
    return step and float(np.sum(step / (times + step)) / np.sqrt(2 * times.size))


def off_grid(pairs: Pairs) -> Array:
    """The events that are recorded more finely than the heap, if there is one."""
    members = pairs.members
    return members.events & ~pairs.heap.holds(members.values) if pairs.heap else np.zeros_like(members.events)


def _mixed(pairs: Pairs) -> bool:
    """Whether times of mixed precision include coarse ones near enough to zero for that to matter."""
    assert pairs.heap
    odd, events, times, step = off_grid(pairs), pairs.members.events, pairs.members.values, pairs.heap.step
    if are_few(int(odd.sum()), int(events.sum())):
        return False
    harm = (step / (times + step)) ** 2
    by_chance = pairs.resolution / step * harm[odd].sum()
    coarse = events & (~odd | (times == times[events].min()))
    return bool(harm[coarse].sum() - by_chance > NEGLIGIBLE * np.sqrt(events.sum()))


def could_be_rounded_up(pairs: Pairs) -> Array:
    """False for an event at zero, to within a quarter of a step."""
    return (pairs.members.values > pairs.resolution / 4) | ~pairs.members.events


def plausible_roundings(pairs: Pairs, cells: Cells | None) -> tuple[str, ...]:
    """The roundings that an analysis of these times must allow for."""
    if cells and cells.cause == "visits":
        return (pairs.rounding or "up",)  # an event is found at the next visit
    if pairs.rounding or not cells or _shift(pairs, cells.step) <= NEGLIGIBLE:
        return (pairs.rounding or "nearest",)
    return ROUNDINGS if could_be_rounded_up(pairs).all() else ("nearest", "down")


def is_coarse(pairs: Pairs, cells: Cells | None) -> bool:
    """Whether uniform draws within the cells would bias a check at this number of pairs."""
    if not cells or cells.cause != "step" or not pairs.members.paired:
        return bool(cells)
    could_be_up = pairs.rounding in (None, "up") and could_be_rounded_up(pairs).all()
    first = pairs.outcomes < (1.5 if could_be_up else 0.5) * cells.step
    shares = [first.all(axis=0).mean(), first.mean(axis=1).max() ** 2, (pairs.accounting.ties / len(pairs)) ** 2]
    # With very few pairs these shares are mostly chance.
    coarse = bool(max(shares) * np.sqrt(len(pairs)) > _COARSE * (1 if len(pairs) >= 20 else 3))
    return coarse or _spare_zeros(pairs) or (_shift(pairs, cells.step) > NEGLIGIBLE and _uneven(pairs, cells))


def _uneven(pairs: Pairs, cells: Cells) -> bool:
    """Whether the lowest cells' counts are too ragged for cells of one width, as with days printed as years.

    Such cells hold three or four days. Fourth differences remove a smooth density, and the root of a count has
    variance 1/4. Neighbouring differences overlap, which leaves about 0.38 of a degree of freedom each.
    """
    times = pairs.members.values[pairs.members.events]
    counts = np.bincount(cells.index(times[times < 40.5 * cells.step]).astype(np.intp), minlength=42)[1:]
    ragged = np.diff(np.sqrt(counts[: np.argmax(counts < 5)]), 4) ** 2 / (70 / 4)
    return bool(ragged.size and special.chdtrc(0.38 * ragged.size, 0.38 * ragged.sum()) < 0.01)


def _spare_zeros(pairs: Pairs) -> bool:
    """Whether the lowest cell holds far more events than the next eight, as when a few times are rounded coarsely."""
    times = pairs.members.values[pairs.members.events]
    zeros, next_two, near = (int(np.sum(times < cells * pairs.resolution)) for cells in (0.5, 2.5, 8.5))
    # A density that falls steeply from zero fills the next two cells too.
    return zeros > 3 * max((near - zeros) / 8, (next_two - zeros) / 2) and special.bdtrc(zeros - 1, near, 1 / 9) < 0.02


def follow_up_is_sharp(pairs: Pairs, cells: Cells | None) -> bool:
    """Whether it cannot matter where in its cell each censored time lies."""
    members = pairs.members
    if not (cells and pairs.censored):
        return True
    blur = cells.step / (np.median(members.values[~members.events]) + cells.step)
    return bool(blur * np.sqrt(members.events.sum()) * np.mean(~members.events) / 4 < NEGLIGIBLE)


def midpoints_mislead(pairs: Pairs) -> bool:
    """Whether an estimate that takes each time at its cell's midpoint could be biased by the rounding.

    A shift of all times moves an estimate about a quarter as far as it moves a check, and less if it is known.
    """
    return _shift(pairs, pairs.resolution) > (8 if pairs.rounding else 4) * NEGLIGIBLE
