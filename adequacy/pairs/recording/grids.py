"""A *step* cuts the line into *cells*, and the *rounding* says where a recorded value lies in its cell."""

from dataclasses import dataclass

import numpy as np

from adequacy.pairs.members import Members
from adequacy.pairs.recording.thresholds import SLACK
from adequacy.results import Array

_BELOW = {"nearest": 0.5, "down": 0.0, "up": 1.0}
ROUNDINGS = tuple(_BELOW)


def limits(values: Array, step: float, rounding: str, floor: float = 0.0) -> tuple[Array, Array]:
    """The lower and upper end of the interval that each value was rounded from."""
    low = values - _BELOW[rounding] * step
    return np.maximum(low, floor), low + step


def rounded(values: Array, step: float, rounding: str) -> Array:
    return np.floor(values / step + _BELOW[rounding]) * step


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells numbered from 0, whose times are recorded at `marks` and then every `step`.

    `cause` is "step" for one rounding of all times, "mixed" where only some are this coarse, and "visits".
    `coarsen` says how each arm's times are taken to a mark, since they may have been recorded more finely.
    """

    marks: Array
    step: float
    cause: str = "step"
    coarsen: tuple[str, str] = ("nearest", "nearest")

    def position(self, times: Array) -> Array:
        """The cell's number for a time on a mark, and a fraction between marks."""
        beyond = (times - self.marks[-1]) / self.step
        if self.marks.size == 1:
            return beyond
        return np.interp(times, self.marks, np.arange(self.marks.size)) + np.maximum(beyond, 0)

    def cells(self, members: Members) -> Array:
        """Each member's cell."""
        position = self.position(members.values)
        for arm, way in zip(members.arms, self.coarsen, strict=True):
            position[arm] += np.clip(_BELOW[way], SLACK, 1 - SLACK)
        cells = np.maximum(np.floor(position), 0)
        if self.cause == "mixed" and self.position(members.values.min()) < 0.99:
            cells[members.values == members.values.min()] = 0  # the least time stands in for zero
        if self.cause == "visits":
            cells[members.events & (cells == 0)] = 1
        return cells

    def start(self, cells: Array, rounding: str) -> Array:
        """The time at which each cell starts."""
        position = cells - _BELOW[rounding]
        last = self.marks.size - 1
        if not last:
            return np.maximum(self.marks[0] + position * self.step, 0)
        return np.interp(position, np.arange(last + 1), self.marks) + np.maximum(position - last, 0) * self.step

    def holds(self, times: Array) -> bool:
        """Whether nine in ten of these times lie near a mark, where a smooth density would put half."""
        position = self.position(times)
        return bool(np.sum(np.abs(position - np.rint(position)) < 0.25) >= 0.9 * times.size)
