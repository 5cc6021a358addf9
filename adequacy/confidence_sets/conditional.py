"""The test by sufficiency, at a stated shape. Where the rounding is unknown, any may pass."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from adequacy.confidence_sets.inverting import Inversion, Test, union
from adequacy.models import Draws, Model
from adequacy.models.checks import Check
from adequacy.models.sample import Sample
from adequacy.models.sphere import Sphere, differences
from adequacy.numerics import kolmogorov
from adequacy.numerics.inversion import PValueSearch
from adequacy.numerics.search import Axis, likelihood_interval
from adequacy.results import Array
from adequacy.sufficiency.assessor import Assessor


@dataclass(frozen=True)
class ConditionalTest(Test):
    sample: Sample
    model: Model
    method: str
    ks_only: bool
    n_jobs: int | None
    shape: float

    def _draws(self, rounding: str) -> list[Draws]:
        sample = self.sample
        copies = sample.kind.copies(sample.noise, rounding, self.model.needs_noise)
        return [Draws(sample.powered(values, self.shape), sample.noise, rows) for values, rows in copies]

    def _assessor(self, rounding: str) -> Assessor:
        """Its draws are large, so it is built on demand and not kept."""
        return Assessor(self.sample, self.model, partial(self._draws, rounding), self.ks_only, self.n_jobs)

    def invert(self, alpha: float) -> Inversion:
        return _joined(
            [replace(self._invert(self._assessor(r), alpha), rounding=r) for r in self.sample.recording.roundings]
        )

    def invert_and_check(self, alpha: float) -> tuple[Inversion, Check]:
        """Each check is made while its draws are at hand."""
        parts = []
        checks = {}
        for rounding in self.sample.recording.roundings:
            assessor = self._assessor(rounding)
            parts.append(replace(self._invert(assessor, alpha), rounding=rounding))
            checks[rounding] = assessor.check(parts[-1].effect, self.method, self.shape)
            del assessor
        found = _joined(parts)
        return found, checks[found.rounding]

    def _invert(self, assessor: Assessor, alpha: float) -> Inversion:
        n = len(self.sample.pairs)
        model = self.model
        blocks = assessor.blocks
        axis = Axis.around(*model.start(blocks[0]), is_ratio=model.is_ratio)
        if assessor.ks_share == 1 and all(lines := [model.logit_line(draws) for draws in blocks]):
            offsets, slopes = zip(*filter(None, lines), strict=True)
            shifts = kolmogorov.shift_interval(np.concatenate(offsets), kolmogorov.critical_distance(alpha, n))
            low, high, best = (math.exp(shift / slopes[0]) for shift in shifts)
            worst = max(assessor.evaluate(best, alpha).parts)
            return Inversion(((low, high),) if low < high else (), best, worst, axis, self.shape)
        tolerance = 1e-3 if self.sample.free else 1e-4 if self.sample.rounded or model.needs_noise else 1e-7
        if isinstance(assessor.battery, Sphere):  # only its t test depends on the effect, so one search will do
            return self._around_mean(assessor, axis, alpha, tolerance)
        # With few pairs, KS makes a rugged curve of p-values, and a cheap one.
        nodes = 2 if not assessor.ks_share else 24 if n < 12 else 12 if n < 60 else 4
        found = PValueSearch(lambda x: assessor.evaluate(axis.effect(x), alpha), axis, -math.log(alpha), nodes)
        intervals = tuple((axis.effect(low), axis.effect(high)) for low, high in found.intervals(tolerance))
        return Inversion(intervals, axis.effect(found.best), found.neg_log_p(found.best), axis, self.shape)

    def _around_mean(self, assessor: Assessor, axis: Axis, alpha: float, tolerance: float) -> Inversion:
        best = self.model.effect(
            np.concatenate([differences(self.model, each).mean for each in assessor.blocks]).mean()
        )
        worst = max(assessor.evaluate(best, alpha).parts)
        if worst >= -math.log(alpha):
            return Inversion((), best, worst, axis)
        most = special.chdtri(1, alpha * assessor.shares["t"])
        around = replace(axis, start=axis.position(best))
        ends = likelihood_interval(lambda x: assessor.evidence(x).statistics[0] ** 2, around, most, tolerance)
        return Inversion((ends,), best, worst, axis)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        roundings = [best.rounding] if best else self.sample.recording.roundings
        checks = (self._assessor(each).check(effect, self.method, self.shape) for each in roundings)
        return max(checks, key=lambda check: check.pvalue)

    def neg_log_p(self, effects: Array) -> Array:
        assessors = map(self._assessor, self.sample.recording.roundings)
        return np.min([[max(assessor.evaluate(e, 0.05).parts) for e in effects] for assessor in assessors], axis=0)


def _joined(parts: list[Inversion]) -> Inversion:
    intervals = union(interval for part in parts for interval in part.intervals)
    return replace(min(parts, key=lambda part: part.neg_log_p), intervals=intervals)
