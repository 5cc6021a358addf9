"""The ways of testing one model at any effect: by residuals or by likelihood ratios. The set inverts them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Protocol

import numpy as np

from adequacy.checks import Check, Component
from adequacy.family import resampling
from adequacy.family.calibration import Calibration
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models import Draws, Model
from adequacy.models.sample import Sample
from adequacy.models.shapes import SHAPE_RANGE, largest_shape, starting_shape
from adequacy.models.times import FamilyModel
from adequacy.numerics import kolmogorov, search
from adequacy.numerics.inversion import Evaluation, PValueSearch
from adequacy.results import Array, FrozenDict, Interval
from adequacy.sufficiency import Assessor

_SHAPE_SHARE = 0.2


@dataclass(frozen=True)
class Inversion:
    """One model's compatible effects, and its most compatible effect with the neg_log_p (−log p) there."""

    intervals: tuple[Interval, ...]
    effect: float
    neg_log_p: float
    axis: search.Axis
    shape: float = 1.0
    shape_interval: Interval | None = None
    rounding: str = "nearest"


class Test(Protocol):
    def invert(self, alpha: float) -> Inversion: ...

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        """The check at this effect; `best` gives the shape and way of rounding there, if the search found them."""

    def pvalues(self, effects: Array) -> Array: ...


class ConditionalTest:
    """The check by sufficiency, at a stated shape. Where the way of rounding is unknown, any may pass."""

    def __init__(self, sample: Sample, model: Model, shape: float, *, ks_only: bool) -> None:
        self.sample, self.model, self.shape, self.ks_only = sample, model, shape, ks_only

    def _draws(self, rounding: str) -> list[Draws]:
        sample = self.sample
        copies = sample.kind.copies(sample.noise, rounding, self.model.needs_noise)
        return [Draws(v if self.shape == 1 else v**self.shape, sample.noise, rows) for v, rows in copies]

    def _assessor(self, rounding: str) -> Assessor:
        """Its draws are large, so it is built on demand and not kept."""
        return Assessor(self.model, partial(self._draws, rounding), ks_only=self.ks_only)

    def invert(self, alpha: float) -> Inversion:
        parts = [replace(self._invert(self._assessor(way), alpha), rounding=way) for way in self.sample.roundings]
        return replace(min(parts, key=lambda part: part.neg_log_p), intervals=_union(parts))

    def _invert(self, assessor: Assessor, alpha: float) -> Inversion:
        pairs, model, blocks = self.sample.pairs, self.model, assessor.blocks
        axis = self._axis(assessor)
        if self.ks_only and all(lines := [model.logit_line(draws) for draws in blocks]):
            offsets, slopes = zip(*filter(None, lines), strict=True)
            shifts = kolmogorov.shift_interval(np.concatenate(offsets), kolmogorov.critical_distance(alpha, len(pairs)))
            low, high, best = (math.exp(shift / slopes[0]) for shift in shifts)
            neg_log_p = max(assessor.read(best, alpha).parts)
            return Inversion(((low, high),) if low < high else (), best, neg_log_p, axis, self.shape)
        return self._search(assessor.read, axis, alpha)

    def _axis(self, assessor: Assessor) -> search.Axis:
        first = assessor.blocks[0]
        return search.Axis.around(*self.model.guess(first.treated[0], first.control[0]), is_ratio=self.model.is_ratio)

    def _search(self, read: Callable[[float, float], Evaluation], axis: search.Axis, alpha: float) -> Inversion:
        # Few pairs make a rugged landscape, and a cheap one.
        n = len(self.sample.pairs)
        nodes = 24 if n < 12 else 12 if n < 60 else 4
        land = PValueSearch(lambda x: read(axis.effect(x), alpha), axis, -math.log(alpha), nodes)
        ends = land.intervals(1e-4 if self.sample.rounded or self.model.needs_noise else 1e-7)
        intervals = tuple((axis.effect(low), axis.effect(high)) for low, high in ends)
        return Inversion(intervals, axis.effect(land.best), land.neg_log_p(land.best), axis, self.shape)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        ways = [best.rounding] if best else self.sample.roundings
        checks = (self._assessor(way).check(effect, rounded=self.sample.rounded, shape=self.shape) for way in ways)
        return max(checks, key=lambda check: check.pvalue)

    def neg_log_ps(self, effects: Array) -> Array:
        assessors = map(self._assessor, self.sample.roundings)
        return np.min([[max(assessor.read(e, 0.05).parts) for e in effects] for assessor in assessors], axis=0)

    def pvalues(self, effects: Array) -> Array:
        return np.exp(-np.maximum(self.neg_log_ps(effects), 0))


class CompletedTest(ConditionalTest):
    """The check by sufficiency for coarsely rounded times, where uniform draws within cells would be biased.

    The times are drawn instead from the mixture fitted at the effect under test.
    """

    def __init__(self, sample: Sample, model: FamilyModel, shape: float, *, ks_only: bool) -> None:
        super().__init__(sample, model, shape, ks_only=ks_only)
        self._ratios = LikelihoodRatios(Surface.of(sample), model.lam)

    def _at(self, effect: float) -> Assessor:
        fit = self._ratios.at(self.model.theta(effect))
        draw = partial(resampling.completed, Surface.of(self.sample), fit, self.sample.noise)
        return Assessor(self.model, draw, ks_only=self.ks_only)

    def invert(self, alpha: float) -> Inversion:
        axis = self._axis(self._at(self.model.effect(self._ratios.estimate)))
        return self._search(lambda effect, alpha: self._at(effect).read(effect, alpha), axis, alpha)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        return self._at(effect).check(effect, rounded=True, shape=self.shape)

    def neg_log_ps(self, effects: Array) -> Array:
        return np.array([max(self._at(effect).read(effect, 0.05).parts) for effect in effects])


class AnyShape:
    """The check by sufficiency with a free Weibull shape: an effect passes if it does at some shape."""

    def __init__(self, sample: Sample, model: Model, *, ks_only: bool) -> None:
        self._at: Callable[[float], ConditionalTest] = partial(_at_log_shape, sample, model, ks_only)
        self._start, self._step = math.log(starting_shape(sample.pairs)), 1 / math.sqrt(len(sample.pairs))
        self._bounds = (math.log(SHAPE_RANGE[0]), math.log(largest_shape(sample.pairs)))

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
            def shortfall(log_shape: float) -> float:
                reached = [side * position(end) for interval in found(log_shape).intervals for end in interval]
                return -float(np.clip(max(reached, default=-math.inf), -1e3, 1e3))

            return side * max(
                side * end for piece in found(search.lowest(shortfall, nodes, 2e-2)).intervals for end in piece
            )

        shapes = (math.exp(ends[0]), math.exp(ends[1]))
        return replace(found(centre), intervals=((furthest(-1), furthest(1)),), shape_interval=shapes)

    def _best_shape(self, effect: float) -> tuple[float, float]:
        neg_log_p = cache(lambda x: float(self._at(x).neg_log_ps(np.array([effect]))[0]))
        offsets = np.r_[self._step * np.arange(-4, 5), np.linspace(-1.5, 1.5, 7)]
        best = search.lowest(neg_log_p, np.unique(np.clip(self._start + offsets, *self._bounds)).tolist(), 1e-3)
        return best, neg_log_p(best)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        return self._at(math.log(best.shape) if best else self._best_shape(effect)[0]).check(effect, best)

    def pvalues(self, effects: Array) -> Array:
        return np.exp([-max(self._best_shape(effect)[1], 0) for effect in effects])


def _at_log_shape(sample: Sample, model: Model, ks_only: bool, log_shape: float) -> ConditionalTest:
    return ConditionalTest(sample, model, math.exp(log_shape), ks_only=ks_only)


class LikelihoodTest:
    """The approximate check by likelihood ratios: against the family's best fit, and against a free shape."""

    def __init__(self, sample: Sample, model: FamilyModel, n_resamples: int | None, n_jobs: int | None) -> None:
        self.sample, self.model = sample, model
        self.ratios = LikelihoodRatios(Surface.of(sample), model.lam)
        self.calibration: Calibration = self.ratios.calibration
        if n_resamples:
            self.calibration = resampling.bootstrap(self.ratios, n_resamples, sample.seed, n_jobs)
        self._share = 1.0 if Surface.of(sample).free else 1 - _SHAPE_SHARE

    @cached_property
    def _shape(self) -> dict[str, Component]:
        if Surface.of(self.sample).free:
            return {}
        root, best, stated = (
            self.ratios.shape_root(self.ratios.best),
            self.ratios.with_free_shape.shape,
            self.ratios.best.shape,
        )
        departure = (
            f"the times are {'more' if best > stated else 'less'} regular than the model allows "
            f"(best Weibull shape {best:.3g}, not {stated:g})"
        )
        return {"shape": Component(root, self.calibration.shape_pvalue(root), _SHAPE_SHARE, departure)}

    def _components(self, drop: float) -> dict[str, Component]:
        lack, overall = self.ratios.lack_of_fit, Surface.of(self.sample).overall
        cause = (
            f"the effect is more nearly constant at a {'higher' if overall.lam > self.model.lam else 'lower'} λ "
            f"({overall.lam:.2f}, not {self.model.lam:g})"
            if lack > drop
            else f"an effect of {self.model.effect(self.ratios.estimate):.3g} fits better"
        )
        departure = f"{cause}, by {(lack + drop) / 2:.1f} in log-likelihood"
        return {
            "fit": Component(lack + drop, self.calibration.fit_pvalue(lack + drop), self._share, departure)
        } | self._shape

    def _pvalue(self, drop: float) -> float:
        return min(1.0, *(part.pvalue / part.share for part in self._components(drop).values()))

    def invert(self, alpha: float) -> Inversion:
        ratios, effect, pvalue = self.ratios, self.model.effect, self._pvalue(0)
        intervals: tuple[Interval, ...] = ()
        shapes = None
        if pvalue > alpha:
            room = self.calibration.fit_critical(alpha * self._share) - ratios.lack_of_fit
            low, high = ratios.thetas(max(room, 1e-9))
            intervals = ((effect(low), effect(high)),)
            shapes = ratios.shape_interval(1 - alpha) if Surface.of(self.sample).free else None
        axis = search.Axis(ratios.estimate, 0.1) if self.model.is_ratio else ratios.axis
        return Inversion(intervals, effect(ratios.estimate), -math.log(pvalue), axis, ratios.best.shape, shapes)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        ratios = self.ratios
        fit = ratios.at(self.model.theta(effect))
        draw = partial(resampling.completed, Surface.of(self.sample), fit, self.sample.noise)
        described = Assessor(self.model, draw, ks_only=True).check(effect, rounded=True, shape=fit.shape)
        components = self._components(ratios.drop_to(fit))
        components["ks"] = replace(described.components["ks"], share=0.0)
        return replace(described, method="likelihood", components=FrozenDict(components))

    def pvalues(self, effects: Array) -> Array:
        return np.array([self._pvalue(self.ratios.drop(self.model.theta(effect))) for effect in effects])


def _union(parts: list[Inversion]) -> tuple[Interval, ...]:
    merged: list[Interval] = []
    for low, high in sorted(interval for part in parts for interval in part.intervals):
        if merged and low <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)
