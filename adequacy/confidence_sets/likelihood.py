"""The test by likelihood ratios in the mixture: against the family's best fit, and against a free shape."""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from adequacy.checks import Check, Component
from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.confidence_sets.score import BalanceTest
from adequacy.errors import InputError
from adequacy.family import resampling
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel
from adequacy.numerics import search
from adequacy.results import Array, FrozenDict, Interval
from adequacy.scores import own_share

_SHAPE_SHARE = 0.2


class LikelihoodTest(Test):
    """A parametric bootstrap calibrates the ratios. The covariates' components, and KS, are the balance check's."""

    def __init__(self, sample: Sample, model: FamilyModel, method: str, n_resamples: int, n_jobs: int | None) -> None:
        self.sample, self.model, self.method = sample, model, method
        self.ratios = LikelihoodRatios(Surface.of(sample), model.lam)
        self.bootstrap = resampling.bootstrap(self.ratios, n_resamples, sample.seed, n_jobs)
        self._balance = BalanceTest.of(sample, model, method, self.ratios.best.shape)
        self._share = round(own_share(sample) * (1 - _SHAPE_SHARE * bool(self._shape)), 9)

    @cached_property
    def _shape(self) -> dict[str, Component]:
        if self.sample.free or self.sample.pairs.design:
            return {}
        ratios = self.ratios
        root, best, stated = ratios.shape_root(ratios.best), ratios.with_free_shape.shape, ratios.best.shape
        departure = (
            f"the times are {'more' if best > stated else 'less'} regular than the model allows "
            f"(best Weibull shape {best:.3g}, not {stated:g})"
        )
        share = round(_SHAPE_SHARE * own_share(self.sample), 9)
        return {"shape": Component(root, self.bootstrap.shape_pvalue(root), share, departure)}

    def _components(self, effect: float, *, with_ks: bool = False) -> dict[str, Component]:
        ratios, model = self.ratios, self.model
        lack, drop, lam = ratios.lack_of_fit, ratios.drop(model.theta(effect)), ratios.surface.overall.lam
        cause = (
            f"the effect is more nearly constant at a {'higher' if lam > model.lam else 'lower'} λ "
            f"({lam:.2f}, not {model.lam:g})"
            if lack > drop
            else f"an effect of {model.effect(ratios.estimate):.3g} fits better"
        )
        departure = f"{cause}, by {(lack + drop) / 2:.1f} in log-likelihood"
        pvalue = self.bootstrap.fit_pvalue(lack + drop)
        found = {"fit": Component(lack + drop, pvalue, self._share, departure, "scale" if lack > drop else "effect")}
        others = self._balance.components(effect) if with_ks or self.sample.pairs.covariates else {}
        found |= self._shape | {name: part for name, part in others.items() if part.about == "covariate"}
        return found | ({"ks": replace(others["ks"], share=0.0)} if "ks" in others else {})

    def _neg_log_p(self, effect: float) -> float:
        return -math.log(min(part.pvalue / part.share for part in self._components(effect).values() if part.share))

    def invert(self, alpha: float) -> Inversion:
        if alpha * self._share * (self.bootstrap.statistics.size + 1) < 1 - 1e-9:
            needed = math.ceil(1 / (alpha * self._share) - 1 - 1e-9)
            raise InputError(
                f"So few resamples could never exclude a model at this level. Give n_resamples={needed} or more."
            )
        ratios, effect, bar = self.ratios, self.model.effect, -math.log(alpha)
        axis = search.Axis(ratios.estimate, 0.1) if self.model.is_ratio else ratios.axis
        best, shape = effect(ratios.estimate), ratios.best.shape
        room = self.bootstrap.fit_critical(alpha * self._share) - ratios.lack_of_fit
        low, high = map(effect, ratios.thetas(max(room, 1e-9)))
        intervals: tuple[Interval, ...] = ((low, high),)
        if self.sample.pairs.covariates and room > 0:
            best, intervals = self._within(axis, (low, high), best, bar)
        if (worst := self._neg_log_p(best)) >= bar:
            return Inversion((), best, worst, axis, shape)
        shapes = ratios.shape_interval(self.bootstrap, 1 - alpha) if self.sample.free else None
        return Inversion(intervals, best, worst, axis, shape, shapes)

    def _within(self, axis: search.Axis, ends: Interval, best: float, bar: float) -> tuple[float, tuple[Interval]]:
        """The best effect between these ends, and the stretch around it at which the covariates pass too."""
        low, high = np.clip([axis.position(end) for end in ends], -axis.limit, axis.limit)
        best = min([best, *map(axis.effect, np.linspace(low, high, 15)[1:-1])], key=self._neg_log_p)
        centre = axis.position(best)

        def excess(end: float, step: float) -> float:
            return self._neg_log_p(axis.effect(centre + step * (end - centre))) - bar

        reach = [search.crossing(partial(excess, end), 0, 0.25, 0.999, 1e-2) for end in (low, high)]
        first, last = (
            axis.effect(centre + x * (end - centre)) if x < 1 else whole
            for x, end, whole in zip(reach, (low, high), ends, strict=True)
        )
        return best, ((first, last),)

    def check(self, effect: float, best: Inversion | None = None) -> Check:
        components, shape = self._components(effect, with_ks=True), self.ratios.at(self.model.theta(effect)).shape
        return Check(self.model.name, effect, self.method, False, FrozenDict(components), shape)

    def neg_log_p(self, effects: Array) -> Array:
        return np.array([self._neg_log_p(effect) for effect in effects])
