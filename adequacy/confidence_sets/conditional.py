"""The test by sufficiency, at a stated shape. Where the rounding is unknown, any may pass."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import special

from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.models.checks import Check
from adequacy.models.sphere import Sphere, differences
from adequacy.numerics import kolmogorov
from adequacy.numerics.inversion import PValueSearch
from adequacy.numerics.search import Axis, likelihood_interval
from adequacy.results import Array, Interval
from adequacy.sufficiency.assessor import Assessor


class ConditionalTest(Assessor, Test):
    """The draws are large, so they are made for one rounding at a time and not kept."""

    def invert(self, alpha: float) -> Inversion:
        parts = [self._invert(rounding, alpha) for rounding in self.sample.recording.roundings]
        intervals = _union([interval for part in parts for interval in part.intervals])
        return replace(min(parts, key=lambda part: part.neg_log_p), intervals=intervals)

    def _invert(self, rounding: str, alpha: float) -> Inversion:
        n = len(self.sample.pairs)
        model = self.model
        blocks = self.draws(rounding)
        evidence = cache(partial(self.evidence, blocks))
        axis = Axis.around(*model.start(blocks[0]), is_ratio=model.is_ratio)
        bar = -math.log(alpha)
        noisy = self.sample.rounded or model.needs_noise or self.single_precision
        tolerance = 1e-3 if self.sample.free else 1e-4 if noisy else 1e-7
        intervals = []
        if self.ks_share == 1 and all(lines := [model.logit_line(draws) for draws in blocks]):
            offsets, slopes = zip(*filter(None, lines), strict=True)
            shifts = kolmogorov.shift_interval(np.concatenate(offsets), kolmogorov.critical_distance(alpha, n))
            low, high, best = (math.exp(shift / slopes[0]) for shift in shifts)
            if low < high:
                intervals = [(low, high)]
        elif isinstance(self.battery, Sphere):  # only its t test depends on the effect, so one search will do
            best = model.effect(np.concatenate([differences(model, draws).mean for draws in blocks]).mean())
            if self.evaluate(evidence(best), alpha).neg_log_p < bar:
                most = special.chdtri(1, alpha * self.shares["t"])
                around = replace(axis, start=axis.position(best))
                intervals = [likelihood_interval(lambda x: evidence(x).statistics[0] ** 2, around, most, tolerance)]
        else:
            # With few pairs, KS makes a rugged curve of p-values, and a cheap one.
            nodes = 2 if not self.ks_share else 24 if n < 12 else 12 if n < 60 else 4
            found = PValueSearch(lambda x: self.evaluate(evidence(axis.effect(x)), alpha), axis, bar, nodes)
            intervals = [(axis.effect(low), axis.effect(high)) for low, high in found.intervals(tolerance)]
            best = axis.effect(found.best)
        check = partial(self.report, evidence(best), best, rounding)
        return Inversion(tuple(intervals), check, axis, neg_log_p=self.evaluate(evidence(best), alpha).neg_log_p)

    def check(self, effect: float) -> Check:
        roundings = self.sample.recording.roundings
        checks = (self.report(self.evidence(self.draws(each), effect), effect, each) for each in roundings)
        return max(checks, key=lambda check: check.pvalue)

    def neg_log_p(self, effects: Array) -> Array:
        curves = [
            [self.evaluate(self.evidence(blocks, effect), 0.05).neg_log_p for effect in effects]
            for blocks in map(self.draws, self.sample.recording.roundings)
        ]
        return np.min(curves, axis=0)


def _union(intervals: list[Interval]) -> tuple[Interval, ...]:
    merged: list[Interval] = []
    for low, high in sorted(intervals):
        if merged and low <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)
