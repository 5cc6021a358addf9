"""Each set's predicted level: a hazard or risk from time and the covariates, fitted without regard to the arms.

It chooses weights and places the curve's tangent (methods.md, "Predicted levels"). It is constant in *bins*: pieces
of time within classes of relative risk. A table has an entry for each bin.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adequacy.equations.rows import Rows
from adequacy.results import Array

_MOST_PIECES = 32
_CLASSES = 48
# No set's log level is taken further than this from the typical one, so that a few cannot have all the weight.
_REACH = 3.0


class Anywhere:
    """Where rows lie, for tables with one entry."""

    def __init__(self, rows: Rows) -> None:
        self._length = rows.length

    def at_event(self, table: Array) -> Array:
        return table

    def integral(self, table: Array) -> Array:
        return table * self._length


class Places(Anywhere):
    """The bins in which each row starts and ends. `edges` are the times at which the pieces start."""

    def __init__(self, rows: Rows, edges: Array, classes: Array | int = 0) -> None:
        self._rows = rows
        self._edges = edges
        self._offset = classes * edges.size
        self.bins = self._bins_at(rows.time)
        self._first = self._bins_at(rows.start) if np.any(rows.start) else self.bins

    def at_event(self, table: Array) -> Array:
        """Shape (..., bins) becomes (..., rows). Where cells can cross pieces, it is the mean over the event's cell."""
        rows = self._rows
        point = table.take(self.bins, axis=-1)
        if not rows.overlapping:
            return point
        width = 2 * (rows.close - rows.time)
        over_cell = self._up_to(table, self._bins_at(rows.close), rows.close)
        over_cell -= self._up_to(table, self._bins_at(rows.close - width), rows.close - width)
        return np.divide(over_cell, width, out=point, where=width > 1e-9 * rows.close)

    def integral(self, table: Array) -> Array:
        """The integral of a table over each row."""
        whole = self._up_to(table, self.bins, self._rows.end)
        return whole - self._up_to(table, self._first, self._rows.start) if np.any(self._rows.start) else whole

    def _bins_at(self, times: Array | float) -> Array:
        return self._offset + np.searchsorted(self._edges[1:], times)

    def _up_to(self, table: Array, bins: Array, times: Array | float) -> Array:
        """Within a piece, the integral from zero is an intercept plus the rate times the time."""
        rates = table.reshape(*table.shape[:-1], -1, self._edges.size)
        intercepts = np.cumsum(-np.diff(rates, prepend=0) * self._edges, axis=-1).reshape(table.shape)
        whole = table.take(bins, axis=-1) * times
        whole += intercepts.take(bins, axis=-1)
        return whole

    def time_in_pieces(self, weights: Array) -> Array:
        """The rows' weighted time in each piece, if all are of one class."""

        def up_to(pieces: Array, times: Array | float) -> Array:
            ending = np.bincount(pieces, weights, self._edges.size)
            passing = ending.sum() - np.cumsum(ending)
            within = np.bincount(pieces, weights * times, self._edges.size) - ending * self._edges
            return within + passing * np.diff(self._edges, append=0)

        whole = up_to(self.bins, self._rows.end)
        return whole - up_to(self._first, self._rows.start) if np.any(self._rows.start) else whole


@dataclass(frozen=True, eq=False)
class Levels:
    """`log_level` and `rank` are tables: of the log level over the typical one, and of time's rank from −1 to 1.

    `classes` has each set's class. The fit is kept so that an event can be taken out of it: `leverage` has each piece's
    part of the hat value, and `set_leverage` each set's. `parameters` counts all but the intercept.
    """

    edges: Array
    classes: Array
    log_level: Array
    rank: Array
    leverage: Array
    set_leverage: Array
    parameters: int

    @classmethod
    def fit(cls, rows: Rows, columns: Array) -> Levels:
        """A log level that is a polynomial in time's rank and linear in the covariates, each fitted in turn."""
        edges = _edges(rows)
        places = Places(rows, edges)
        mass = np.bincount(places.bins, rows.mass, edges.size)
        rank = (2 * np.cumsum(mass) - mass) / (mass.sum() or 1.0) - 1
        degree = min(round(np.count_nonzero(rows.mass) ** (1 / 3) / 2.7), 5, edges.size - 1)
        basis = np.polynomial.legendre.legvander(rank, max(degree, min(edges.size - 1, 1)))
        inverse = np.linalg.pinv((basis.T * mass) @ basis, hermitian=True)

        def baseline(relative: Array | float) -> Array:
            time = places.time_in_pieces(rows.precision * relative) * rows.typical_level
            rates = np.divide(mass, time, out=np.ones(mass.size), where=(mass > 0) & (time > 0))
            return basis @ inverse @ basis.T @ (mass * np.log(rates))

        log_base = baseline(1.0)
        log_relative = set_leverage = np.broadcast_to(0.0, columns.shape[1])
        if len(columns):
            seen = columns.take(rows.sets, axis=1)
            slopes = np.zeros(len(columns))
            relative = np.ones(rows.sets.size)
            for _ in range(8):
                expected = relative * rows.precision * places.integral(np.exp(log_base)) * rows.typical_level
                step, centre, covariance = _poisson_step(seen, rows.mass, np.maximum(expected, 0), slopes)
                slopes += step / max(np.abs(step).max(), 1)
                relative = np.exp(np.clip(slopes @ seen, -_REACH, _REACH))
                log_base = baseline(relative)
                if np.abs(step).max() < 0.02:
                    break
            log_relative = np.clip(slopes @ columns, -_REACH, _REACH)
            set_leverage = np.einsum("cs,cs->s", columns - centre, covariance @ (columns - centre))
        middles, classes = _classes(log_relative)
        log_level = np.clip(middles[:, None] + log_base, -1.5 * _REACH, 1.5 * _REACH).ravel()
        leverage = np.vecdot(basis @ inverse, basis) - 1 / (mass.sum() or math.inf)
        rank, leverage = np.tile([rank, leverage], middles.size)
        return cls(edges, classes, log_level, rank, leverage, set_leverage, basis.shape[1] - 1 + len(columns))

    @property
    def by_class(self) -> Array:
        """The log levels, with shape (classes, pieces)."""
        return self.log_level.reshape(-1, self.edges.size)

    def place(self, rows: Rows) -> Placed:
        classes = self.classes[rows.sets] if self.log_level.size > self.edges.size else 0
        return Placed(self, rows, Places(rows, self.edges, classes))


@dataclass(frozen=True, eq=False)
class Placed:
    """Rows among the bins of fitted levels."""

    levels: Levels
    rows: Rows
    places: Places

    @cached_property
    def mass(self) -> Array:
        """The events' weight in each bin."""
        return np.bincount(self.places.bins, self.rows.mass, self.levels.log_level.size)

    @cached_property
    def hat(self) -> Array:
        """How far a unit of a row's own events raises its log level, beyond raising every level."""
        return self.places.at_event(self.levels.leverage) + self.levels.set_leverage[self.rows.sets]


def _edges(rows: Rows) -> Array:
    """Pieces with about equal numbers of events, which part no cell."""
    closes = np.sort(rows.close[rows.mass > 0])
    if rows.overlapping:  # where the arms have different schedules, only their common visits will do
        opens = np.sort((2 * rows.time - rows.close * (1 - 1e-9))[rows.mass > 0])
        common = np.searchsorted(opens, closes) <= np.searchsorted(closes, closes, "right")
        closes = closes[common] if common.mean() > 0.3 else closes
        # A hazard can fall steeply within the first cells, so the first piece takes them in.
        closes = np.maximum(closes, np.max(rows.close[rows.mass * (rows.close >= 2 * rows.time) > 0], initial=0))
    pieces = min(max(closes.size // 4, 1), _MOST_PIECES)
    cuts = np.unique(closes[np.arange(1, pieces) * closes.size // pieces - 1])
    return np.r_[0, cuts[cuts < closes.max(initial=0)]]


def _poisson_step(columns: Array, observed: Array, expected: Array, slopes: Array) -> tuple[Array, Array, Array]:
    """Newton's step for the slopes with the intercept profiled out, the columns' centre, and the slopes' covariance.

    A ridge tames rare levels.
    """
    expected = expected * (observed.sum() / (expected.sum() or 1.0))
    centre = (columns @ expected / (expected.sum() or 1.0))[:, None]
    shifted = columns - centre
    covariance = np.linalg.inv((shifted * expected) @ shifted.T + 0.5 * np.eye(len(columns)))
    return covariance @ (shifted @ (observed - expected) - 0.5 * slopes), centre, covariance


def _classes(log_relative: Array) -> tuple[Array, Array]:
    """The middle of each class, and each set's class. The odd offset keeps round values off the borders."""
    least = log_relative.min()
    width = np.ptp(log_relative) / (_CLASSES - 1)
    if not width:
        return np.array([least]), np.broadcast_to(0, log_relative.size)
    return least + width * np.arange(_CLASSES), ((log_relative - least) / width + 0.4987).astype(np.intp)
