"""How a study's times were recorded, and what each method may therefore assume (methods.md, "Rounding")."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from adequacy.pairs.members import Members
from adequacy.pairs.recording import thresholds
from adequacy.pairs.recording.bounds import Bounds
from adequacy.pairs.recording.grids import ROUNDINGS, Grid, limits
from adequacy.pairs.recording.steps import Steps, are_few
from adequacy.pairs.recording.thresholds import NEGLIGIBLE
from adequacy.pairs.recording.visits import Visits, find_visits, late_start
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Timing:
    """How the distribution-free models take the times. `delays` and `blur` are as in `Bounds`.

    `cause` is "exact", "stated", "step", "heaping", "late start", "visits" or, if their schedule cannot be read,
    "rough visits".
    """

    cause: str
    grid: Grid | None = None
    rounding: str = "nearest"
    delays: tuple[float, ...] = ()
    blur: float = 0.0


@dataclass(frozen=True, eq=False)
class Recording:
    """`stated` says whether the user gave the resolution, and `rounding` is the one that they gave."""

    members: Members
    steps: Steps
    stated: bool
    rounding: str | None

    @cached_property
    def _times(self) -> Array:
        return self.members.event_values

    @cached_property
    def _visits(self) -> Visits | None:
        if self.members.lower is not None or (self.stated and not self.steps.resolution):
            return None
        return find_visits(self._times, self.steps.resolution)

    @cached_property
    def grid(self) -> Grid | None:
        """The cells that the models with a law take the times to lie in, or None if they are exact."""
        step = self.steps.resolution
        heap = self.steps.heap
        if not (step or heap):
            return None
        if (visits := self._visits) and visits.readable and not (heap and visits.marks.size == 2):
            return _schedule(visits)
        if heap and (self._mixed or heap.step == step):
            origin = heap.origin - heap.step * math.floor(heap.origin / heap.step + 0.25)
            return Grid(np.array([origin]), heap.step, "mixed" if self._mixed else "step")
        return self._coarsened(Grid(np.zeros(1), step)) if step > 1e-12 * self.members.values.max() else None

    def _coarsened(self, grid: Grid) -> Grid:
        """An arm that was recorded more finely than a stated step goes to the cell that it falls in."""
        if not (self.stated and self.rounding):
            return grid
        members = self.members
        on_marks = (grid.holds(members.values[arm][members.events[arm]]) for arm in members.arms)
        treated, control = ("nearest" if held else self.rounding for held in on_marks)
        return replace(grid, coarsen=(treated, control))

    @property
    def obstacle(self) -> str | None:
        """Why no model with a law can take these times, if so."""
        if self.members.lower is not None:
            return "each time has bounds of its own"
        visits = self._visits if self.steps.resolution and not self.steps.heap else None
        if visits and not visits.readable and visits.evidence > thresholds.CERTAIN:
            return "events were found at visits that follow no one schedule"
        return None

    @cached_property
    def timing(self) -> Timing:
        if self.members.lower is not None:
            return Timing("stated")
        visits = self._visits
        if self.strays and not are_few(self.strays, self._times.size) and not (self.grid and self.grid.marks.size > 1):
            return self._heaped()
        if visits:
            half = visits.marks[1] / 2
            # A visit may be missed. With no one schedule, an event may also have been dated exactly.
            if visits.readable:
                return Timing("visits", _schedule(visits), self.rounding or "up", (half,))
            return Timing("rough visits", _schedule(visits), "up", (half, -half))
        if self.members.entry is None and (wait := late_start(self._times, self.steps.resolution)):
            return Timing("late start", self.grid, self.rounding or "nearest", (wait,))
        if self.grid is None or self.rounding:
            return Timing("step" if self.grid else "exact", self.grid, self.rounding or "nearest")
        half = self.grid.step / 2
        zeros, first = np.bincount(np.minimum(self._event_cells(self.grid), 2), minlength=2)[:2]
        if not zeros and first >= thresholds.CROWDED:
            return Timing("visits", replace(self.grid, cause="visits"), "up", (half,))
        # Rounding down would make the lowest cell twice as wide, which matters as far as events fall in it.
        return Timing(
            "step", self.grid, "nearest", (-half,) if zeros > NEGLIGIBLE * math.sqrt(self._times.size) else ()
        )

    def _heaped(self) -> Timing:
        """Some times were rounded to a coarser step, in any direction, and the rest were not."""
        assert self.steps.heap
        step = self.steps.heap.step
        share = 1 - self.strays / self._times.size
        if self._visits:
            step = max(step, self._visits.marks[1])
            share = max(share, self._visits.depth)
        if share >= 0.5:
            return Timing("rough visits", Grid(np.array([0, step]), step, "visits"), "up", (step / 2, -step))
        fine = Grid(np.zeros(1), self.steps.resolution) if self.steps.resolution else None
        return Timing("heaping", fine, "nearest", (share * step, -share * step), share * step)

    def bounds(self, members: Members) -> Bounds:
        """The bounds of these members, who are the study's or some of them."""
        if members.lower is not None and self.members.lower is not None:
            half = float(np.mean(self.members.values - self.members.lower, where=self.members.events)) / 2
            middle = (members.lower + members.values) / 2
            # A hazard that falls steeply from zero puts the first events early in their intervals.
            return Bounds(members.lower, members.values, middle, members.entry, (half / 2,), overlapping=True)
        timing = self.timing
        grid = timing.grid
        if grid is None:
            return replace(Bounds.exact(members.values, members.entry), delays=timing.delays, blur=timing.blur)
        cells = grid.cells(members)
        lower = grid.start(cells, timing.rounding)
        upper = grid.start(cells + 1, timing.rounding)
        time = np.where(members.events | (timing.rounding != "up"), (lower + upper) / 2, upper)
        # Follow-up that ends for everybody, or at a visit, was not cut short within the cell.
        at_visits = timing.cause == "visits" and grid.holds(self.members.values[~self.members.events])
        complete = ~members.events & (at_visits | (members.values == self.members.values.max()))
        entry = members.entry
        if entry is not None:
            entry = np.where(entry > 0, grid.start(np.ceil(grid.position(entry) + 0.75), timing.rounding), 0)
        lower, upper = np.where(complete, time, [lower, upper])
        return Bounds(lower, upper, time, entry, timing.delays, timing.blur, guessed=timing.cause == "rough visits")

    def _event_cells(self, grid: Grid) -> Array:
        return np.clip(np.rint(grid.position(self._times)), 0, 1e9).astype(np.intp)

    @cached_property
    def strays(self) -> int:
        """The number of events that are recorded more finely than the heap, if there is one."""
        return int(np.sum(~self.steps.heap.holds(self._times))) if self.steps.heap else 0

    @cached_property
    def _mixed(self) -> bool:
        """Whether times of mixed precision include coarse ones near enough to zero for that to matter."""
        heap = self.steps.heap
        times = self._times
        if not heap or are_few(self.strays, times.size):
            return False
        harm = (heap.step / (times + heap.step)) ** 2
        by_chance = self.steps.resolution / heap.step * harm[~heap.holds(times)].sum()
        coarse = heap.holds(times) | (times == times.min())
        return bool(harm[coarse].sum() - by_chance > NEGLIGIBLE * math.sqrt(times.size))

    def _shift(self, step: float) -> float:
        """About how many standard errors a check moves when every time moves by half a step."""
        return step and float(np.sum(step / (self._times + step)) / math.sqrt(2 * self._times.size))

    @property
    def could_be_rounded_up(self) -> Array:
        """False for an event at zero, to within a quarter of a step."""
        return (self.members.values > self.steps.resolution / 4) | ~self.members.events

    @cached_property
    def roundings(self) -> tuple[str, ...]:
        """The roundings that a model with a law must allow for."""
        if self.grid and self.grid.cause == "visits":
            return (self.rounding or "up",)  # an event is found at the next visit
        if self.rounding or not self.grid or self._shift(self.grid.step) <= NEGLIGIBLE:
            return (self.rounding or "nearest",)
        return ROUNDINGS if self.could_be_rounded_up.all() else ("nearest", "down")

    @cached_property
    def coarse(self) -> bool:
        """Whether uniform draws within the cells would bias a check at this number of pairs."""
        grid = self.grid
        members = self.members
        if not grid or grid.cause != "step" or not members.paired or grid.coarsen != ("nearest", "nearest"):
            return bool(grid)
        could_be_up = self.rounding in (None, "up") and self.could_be_rounded_up.all()
        times = members.total(members.values)
        first = times < (1.5 if could_be_up else 0.5) * grid.step
        tied = members.total(members.events).all(axis=0) & (times[0] == times[1])
        share = max(first.all(axis=0).mean(), first.mean(axis=1).max() ** 2, tied.mean() ** 2)
        limit = thresholds.COARSE * (1 if members.n_sets >= thresholds.FEW_PAIRS else 3)
        if share * math.sqrt(members.n_sets) > limit or self._spare_zeros():
            return True
        return self._ragged(grid)

    @cached_property
    def even_grid(self) -> Grid | None:
        """The balance needs cells of one width, so ragged ones are merged. An odd number keeps their edges."""
        grid = self.grid
        if not grid or grid.cause != "step" or not self._ragged(grid):
            return grid
        way = self.rounding or "nearest"
        merged = [replace(grid, step=count * grid.step, coarsen=(way, way)) for count in (3, 5, 7)]
        return next((each for each in merged if not self._ragged(each)), merged[-1])

    def _ragged(self, grid: Grid) -> bool:
        """Whether the lowest cells' counts are too ragged for cells of one width, as with days printed as years.

        Fourth differences remove a smooth density, and the root of a count has variance 1/4. Neighbouring
        differences overlap, which leaves about 0.38 of a degree of freedom each.
        """
        if self._shift(grid.step) <= NEGLIGIBLE:
            return False
        cells = self._event_cells(grid)
        counts = np.bincount(cells[cells <= 40], minlength=42)[1:]
        squares = np.diff(np.sqrt(counts[: np.argmax(counts < 5)]), 4) ** 2 / (70 / 4)
        return bool(squares.size and special.chdtrc(0.38 * squares.size, 0.38 * squares.sum()) < thresholds.RAGGED)

    def _spare_zeros(self) -> bool:
        """Whether the lowest cell holds far more events than those after it, as when a few are rounded coarsely."""
        cells = self._times / self.steps.resolution
        zeros = np.count_nonzero(cells < 0.5)
        next_two = np.count_nonzero(cells < 2.5) - zeros
        # A density that falls steeply from zero fills the next two cells too. Two events there show nothing.
        if not zeros or (next_two > 2 and zeros <= 3 * next_two / 2):
            return False
        window = max(9, round(np.quantile(cells, 0.1)))
        near = np.count_nonzero(cells < window - 0.5)
        many = zeros > 3 * (near - zeros) / (window - 1)
        lowest = 1.0 if self.rounding == "down" else 0.5  # its width, in steps
        return bool(many and special.bdtrc(zeros - 1, near, lowest / (window - 1 + lowest)) < thresholds.SPARE_ZEROS)

    @cached_property
    def follow_up_is_sharp(self) -> bool:
        """Whether it cannot matter where in its cell each censored time lies."""
        members = self.members
        grid = self.timing.grid
        if members.events.all() or grid is None:
            return members.lower is None
        spent = (members.values if members.entry is None else members.values - members.entry)[~members.events]
        blur = grid.step / (np.median(spent) + grid.step)
        return bool(blur * math.sqrt(self._times.size) * np.mean(~members.events) / 4 < NEGLIGIBLE)

    def midpoints(self, rounding: str | None = None) -> Array:
        """The middle of each member's step. Follow-up that ends at the last recorded time is taken as exact."""
        times = self.members.values
        if not self.steps.resolution:
            return times
        low, high = limits(times, self.steps.resolution, rounding or self.rounding or "nearest")
        return np.where(~self.members.events & (times == times.max()), times, (low + high) / 2)

    @property
    def midpoints_mislead(self) -> bool:
        """Whether an estimate that takes each time at its midpoint could be biased by the rounding.

        A shift of all times moves an estimate about a quarter as far as it moves a check, and less if it is known.
        """
        return self.coarse or self._shift(self.steps.resolution) > (8 if self.rounding else 4) * NEGLIGIBLE

    @cached_property
    def cells_skipped(self) -> int:
        """The fewest cells that the balance must skip for Simpson's error to be negligible, whatever the rates.

        Pairs with many expected events a cell are those it errs for, and few of them outlast the skipped cells.
        """
        expected = np.linspace(0.2, 5, 25)
        left = np.exp(-expected)
        error = 1 - 3 * (1 - left**2) / (1 + 4 * left + left**2) / expected
        return next(m for m in range(1, 20) if math.sqrt(self._times.size / 2) * (error * left**m).max() < NEGLIGIBLE)


def _schedule(visits: Visits) -> Grid:
    return Grid(visits.marks, float(visits.marks[-1] - visits.marks[-2]), "visits")
