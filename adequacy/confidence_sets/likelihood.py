"""The test by likelihood ratios in the mixture: against the family's best fit, and against a free shape."""

import math
from dataclasses import replace
from functools import cached_property

from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.confidence_sets.plan import Plan
from adequacy.confidence_sets.root import RootTest, race
from adequacy.errors import InputError
from adequacy.family import resampling
from adequacy.family.ratio import LikelihoodRatios
from adequacy.models.checks import Check, Component
from adequacy.models.times import FamilyModel
from adequacy.numerics import search
from adequacy.sufficiency.assessor import own_share

_SHAPE_SHARE = 0.2


class LikelihoodTest(Test):
    """A parametric bootstrap calibrates the ratios. The covariates' components, and KS, are the balance's."""

    def __init__(self, plan: Plan, model: FamilyModel, method: str) -> None:
        self.plan = plan
        self.sample = sample = plan.sample
        self.model = model
        self.method = method
        self.ratios = LikelihoodRatios(plan.surface, model.lam)
        self.bootstrap = resampling.bootstrap(self.ratios, plan.n_resamples or 0, sample.seed, plan.n_jobs)
        self._share = round(own_share(sample) * (1 - _SHAPE_SHARE if self._shape else 1), 9)

    @cached_property
    def _covariates(self) -> dict[str, Component]:
        if not (count := len(self.sample.pairs.covariates)):
            return {}
        asked = RootTest(self.plan.problem, self.model, self.method).questions
        share = (1 - own_share(self.sample)) / count
        return {name: replace(part, share=share) for name, part in asked.items() if part.about == "covariate"}

    @cached_property
    def _shape(self) -> dict[str, Component]:
        if self.sample.free or self.sample.pairs.design:
            return {}
        ratios = self.ratios
        root = ratios.shape_root(ratios.best)
        best = ratios.with_free_shape.shape
        stated = ratios.best.shape
        departure = (
            f"the times are {'more' if best > stated else 'less'} regular than the model allows "
            f"(best Weibull shape {best:.3g}, not {stated:g})"
        )
        share = round(_SHAPE_SHARE * own_share(self.sample), 9)
        return {"shape": Component(root, self.bootstrap.shape_pvalue(root), share, departure)}

    def check(self, effect: float) -> Check:
        ratios = self.ratios
        model = self.model
        lack = ratios.lack_of_fit
        drop = ratios.drop(model.theta(effect))
        lam = ratios.surface.overall.lam
        cause = (
            f"the effect is more nearly constant at a {'higher' if lam > model.lam else 'lower'} λ "
            f"({lam:.2f}, not {model.lam:g})"
            if lack > drop
            else f"an effect of {model.effect(ratios.estimate):.3g} fits better"
        )
        departure = f"{cause}, by {(lack + drop) / 2:.1f} in log-likelihood"
        pvalue = self.bootstrap.fit_pvalue(lack + drop)
        found = {"fit": Component(lack + drop, pvalue, self._share, departure, "scale" if lack > drop else "effect")}
        found |= self._shape | self._covariates
        if raced := race(self.plan.problem, model, effect, ratios.best.shape):
            found["ks"] = raced.component(0.0)
        return Check(model.name, effect, self.method, False, found, ratios.at(model.theta(effect)).shape)

    def invert(self, alpha: float) -> Inversion:
        needed = math.ceil(1 / (alpha * self._share) - 1 - 1e-9)
        if self.bootstrap.statistics.size < needed:
            raise InputError(
                f"So few resamples could never exclude a model at this level. Give n_resamples={needed} or more."
            )
        ratios = self.ratios
        effect = self.model.effect
        axis = search.Axis(ratios.estimate, 0.1) if self.model.is_ratio else ratios.axis
        best = self.check(effect(ratios.estimate))
        if best.pvalue <= alpha + 1e-12:  # a count of exceedances can land on α, but for float error
            return Inversion((), lambda: best, axis)
        room = self.bootstrap.fit_critical(alpha * self._share) - ratios.lack_of_fit
        low, high = map(effect, ratios.thetas(max(room, 1e-9)))
        shapes = ratios.shape_interval(self.bootstrap, 1 - alpha) if self.sample.free else None
        return Inversion(((low, high),), lambda: best, axis, shapes)
