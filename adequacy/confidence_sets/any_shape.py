"""A free Weibull shape: an effect passes if it does at some shape."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.models.checks import Check
from adequacy.models.sample import Sample
from adequacy.models.shapes import log_shape_bounds, starting_shape
from adequacy.numerics import search
from adequacy.results import Array


class AnyShape(Test):
    """`at` gives the test at a stated shape."""

    def __init__(self, sample: Sample, at: Callable[[float], Test]) -> None:
        self._test = at
        self._start = math.log(starting_shape(sample.pairs))
        self._bounds = log_shape_bounds(sample.pairs)
        self._step = math.sqrt(2 / sample.pairs.members.events.sum())

    def _at(self, log_shape: float) -> Test:
        return self._test(math.exp(log_shape))

    def invert(self, alpha: float) -> Inversion:
        found = cache(lambda log_shape: self._at(log_shape).invert(alpha))
        centre = search.descend(lambda x: max(found(x).neg_log_p, 0), self._start, self._step, self._bounds, 2e-2)
        if not found(centre).intervals:
            return found(centre)
        ends = [
            search.crossing(lambda x: found(x).neg_log_p + math.log(alpha), centre, 2 * self._step, limit, 1e-3)
            for limit in self._bounds
        ]
        low, high = np.clip(ends, *self._bounds)
        # Crowd the nodes towards the ends, where an effect whose unit depends on the shape is most extreme.
        nodes = sorted([centre, *((low + high) / 2 - (high - low) * 0.499 * np.cos(np.linspace(0, np.pi, 7)))])

        position = found(centre).axis.position

        def furthest(side: int) -> float:
            def outermost(log_shape: float) -> float:
                return side * max(
                    (side * end for piece in found(log_shape).intervals for end in piece), default=-math.inf
                )

            best = search.lowest(lambda x: float(np.clip(-side * position(outermost(x)), -1e3, 1e3)), nodes, 2e-2)
            return outermost(best)

        shapes = (math.exp(ends[0]), math.exp(ends[1]))
        return replace(found(centre), intervals=((furthest(-1), furthest(1)),), shape_interval=shapes)

    def _best_shape(self, effect: float) -> tuple[float, float]:
        neg_log_p = cache(lambda x: float(self._at(x).neg_log_p(np.array([effect]))[0]))
        offsets = np.r_[self._step * np.arange(-4, 5), np.linspace(-1.5, 1.5, 7)]
        best = search.lowest(neg_log_p, np.unique(np.clip(self._start + offsets, *self._bounds)).tolist(), 1e-3)
        return best, neg_log_p(best)

    def check(self, effect: float) -> Check:
        return self._at(self._best_shape(effect)[0]).check(effect)

    def neg_log_p(self, effects: Array) -> Array:
        return np.array([self._best_shape(effect)[1] for effect in effects])
