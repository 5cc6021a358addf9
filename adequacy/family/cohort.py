"""Paired times arranged for the likelihood: in units of a typical time, and merged when there are many."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adequacy.models.shapes import log_extent, time_unit
from adequacy.pairs import Pairs
from adequacy.pairs.recording import limits
from adequacy.results import TINY, Array

# An event within this many steps of zero enters as its cell's probability. Further out the density at the
# midpoint agrees with that to about one part in 10,000.
_WIDE_CELLS = 32
GRID_STEP = 0.2
# Sparse atoms far outside the data stand for zero and infinite rates.
_TAIL = np.array([0.5, 1.2, 2, 3, 4.5, 7, 11, 18, 36])


@dataclass(frozen=True, eq=False)
class Cohort:
    """One column for each pair, or for each group of nearly equal pairs. Arms are rows, treated first.

    A group keeps the mean and variance of its log times, so that any power of them can be averaged.
    `cell` indexes `edges` for an event known only to a wide cell, and is 0 otherwise. In a larger set, or with
    delayed entry, an arm enters by its number of events and its total time at the stated shape.
    """

    weight: Array
    events: Array
    log_time: Array
    log_variance: Array
    cell: Array
    edges: Array
    extent: Array
    unit: float
    step: float

    @classmethod
    def of(cls, pairs: Pairs, rounding: str, shape: float) -> Cohort:
        members = pairs.members
        step = pairs.resolution
        unit = time_unit(pairs)
        times = pairs.recording.midpoints(rounding) / unit
        extent = log_extent(pairs) - math.log(unit)
        cell = np.zeros((2, len(pairs)), np.intp)
        edges = np.zeros((2, 0))
        if pairs.design:
            spent = times**shape - (0 if members.entry is None else (members.entry / unit) ** shape)
            times = members.total(np.maximum(spent, members.events * 1e-6 * times**shape)) ** (1 / shape)
            extent = np.log([times[times > 0].min(), times.max()])
        elif step:
            wide = pairs.events & (pairs.outcomes < (_WIDE_CELLS - 0.25) * step)
            sixteenths, index = np.unique(np.rint(16 * pairs.outcomes[wide] / step), return_inverse=True)
            cell[wide] = index + 1
            edges = np.array(limits(sixteenths / 16, 1, rounding))
        # A time censored at zero says nothing, and nor does one this short.
        log_time = np.log(times, out=np.full(times.shape, extent[0] - 600), where=times > 0).reshape(2, -1)
        events = members.total(members.events)
        variance = np.zeros((2, 1))
        return cls(
            np.ones(len(pairs)), events, log_time, variance, cell, edges * step / unit, extent, unit, step / unit
        )

    def merged(self, width: float) -> Cohort:
        """Pairs with the same events whose log times share a cell of this width, as one."""
        bins = np.floor(np.maximum(self.log_time, self.extent[0] - 2) / width + 0.4321).astype(np.int64)
        codes = np.where(self.cell > 0, self.cell, bins - bins.min() + self.edges.shape[1] + 1)
        codes = codes * (int(self.events.max()) + 1) + self.events
        _, first, group = np.unique(codes[0] * (codes.max() + 1) + codes[1], return_index=True, return_inverse=True)
        weight = np.bincount(group).astype(float)

        def mean(rows: Array) -> Array:
            return np.array([np.bincount(group, row) for row in rows]) / weight

        log_time = mean(self.log_time)
        variance = np.minimum(mean((self.log_time - log_time[:, group]) ** 2), width**2)
        return replace(
            self,
            weight=weight,
            events=self.events[:, first],
            log_time=log_time,
            log_variance=variance,
            cell=self.cell[:, first],
        )

    @cached_property
    def n(self) -> float:
        return float(self.weight.sum())


class Kernel:
    """A cohort with its times raised to the Weibull shape, which makes them exponential."""

    def __init__(self, cohort: Cohort, shape: float, grid_step: float = GRID_STEP) -> None:
        self.cohort = cohort
        self.shape = shape
        self._grid_step = grid_step
        times = np.exp(shape * cohort.log_time + shape**2 / 2 * cohort.log_variance)
        jacobian = math.log(shape) + (shape - 1) * cohort.log_time
        low, high = cohort.edges**shape
        self._widths = high - low
        if low.size:
            wide = cohort.cell > 0
            cells = cohort.cell[wide] - 1
            times[wide] = low[cells]
            jacobian[wide] = np.log(self._widths / cohort.step)[cells]
        self._features = np.vstack([cohort.events, -times])
        # Added to each column's log kernel, this gives a density in the data's own units.
        self.constant = (cohort.events * (jacobian - math.log(cohort.unit))).sum(axis=0)

    def log_kernel(self, log_rates: Array) -> Array:
        """The log-likelihood of each column under each pair of rates, shape (atoms, columns)."""
        log_rates = np.minimum(np.maximum(log_rates, -320), 320)
        rates = np.exp(log_rates)
        kernel = np.concatenate([log_rates, rates]).T @ self._features
        if self._widths.size:
            table = np.zeros((*rates.shape, self._widths.size + 1))
            mass = rates[..., None] * self._widths + TINY
            table[..., 1:] = np.log(-np.expm1(-mass) / mass)
            for terms, cells in zip(table, self.cohort.cell, strict=True):
                kernel += terms.take(cells, axis=1)
        return kernel

    @cached_property
    def grid(self) -> Array:
        """Log rates at which to look for pair effects."""
        shortest, longest = self.shape * self.cohort.extent
        body = np.arange(-longest - 3, -shortest + 1.5 + self.shape * bool(self.cohort.step), self._grid_step)
        return np.concatenate([body[0] - _TAIL[::-1], body, body[-1] + _TAIL])
