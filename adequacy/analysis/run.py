"""`analyse`: the confidence set, the distribution-free models and each one's estimate, in one call."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from adequacy.analysis import effects
from adequacy.analysis.findings import Findings, findings
from adequacy.confidence_sets.methods import METHODS, no_effect_pvalue
from adequacy.confidence_sets.sets import ConfidenceSet, ModelSet, Options, Plan, require_some
from adequacy.errors import require_choice, require_level
from adequacy.family.estimate import FamilyFit, fit_surface
from adequacy.family.surface import Surface, mixture_obstacle
from adequacy.likelihoods import Fit
from adequacy.likelihoods.fitting import applicable, can_fit, fit_sample
from adequacy.models import Models
from adequacy.models.sample import Sample
from adequacy.models.shapes import free_shape_obstacle
from adequacy.models.times import Multiplicative
from adequacy.pairs import Pairs
from adequacy.results import FrozenDict, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """Everything that `analyse` found. What no verdict rests on is computed on first use.

    `distribution_free` is None for binary outcomes, or if the models were named. `no_effect_pvalue` assumes no law.
    """

    confidence_set: ConfidenceSet
    distribution_free: ConfidenceSet | None
    fits: Mapping[str, Fit]
    no_effect_pvalue: float

    @property
    def _sample(self) -> Sample:
        return self.confidence_set.sample

    @property
    def pairs(self) -> Pairs:
        return self._sample.pairs

    @property
    def seed(self) -> int:
        return self._sample.seed

    @property
    def confidence_level(self) -> float:
        return self.confidence_set.confidence_level

    @property
    def sets(self) -> tuple[ConfidenceSet, ...]:
        return tuple(found for found in (self.confidence_set, self.distribution_free) if found is not None)

    def __getitem__(self, model: str) -> ModelSet:
        """A model's part of either set."""
        parts = {part.name: part for found in self.sets for part in found}
        return parts[require_choice(model, parts, "model")]

    @cached_property
    def findings(self) -> Findings:
        return findings(self.sets, self.fits, self.no_effect_pvalue)

    @property
    def shape_failed(self) -> bool:
        """Whether the times' Weibull shape, or the Weibull form itself, is what fails."""
        return self._sample.kind.timed and self.findings.law_failed

    @cached_property
    def family(self) -> FamilyFit | None:
        """The Box-Cox family's fit, unless its law fails. λ's interval takes in every compatible model."""
        lams = {part: part.model.lam for part in self.confidence_set if part.best and part.model.lam is not None}
        if not lams or self.findings.law_failed or mixture_obstacle(self._sample):
            return None
        family = fit_surface(Surface.of(self._sample), self.confidence_level)
        reached = [*family.lam_interval, *(lam for part, lam in lams.items() if part.compatible)]
        interval = min(reached), max(reached)
        return replace(family, lam_interval=interval, widened=interval != family.lam_interval)

    @property
    def excluded_within_lam(self) -> tuple[str, ...]:
        """The excluded models whose λ lies in the family's interval, if that says anything."""
        if not (self.family and self.family.identified):
            return ()
        low, high = self.family.lam_interval
        out = (part for part in self.confidence_set if part.best and not part.compatible)
        return tuple(part.name for part in out if part.model.lam is not None and low <= part.model.lam <= high)

    @cached_property
    def partial(self) -> Fit | None:
        """The stratified Cox estimate of ψ, for times whose checks are not conditional."""
        sample, model = self._sample, Multiplicative()
        exact = all(part.method.exact for part in self.confidence_set if part.method)
        if not sample.kind.timed or exact or "partial" not in applicable(sample, model):
            return None
        return fit_sample(sample, model, "partial", self.confidence_level)

    @cached_property
    def free_shape(self) -> "Analysis | None":
        """The same analysis with a free Weibull shape, if these are times that allow one and it is not yet free."""
        sample = self._sample
        if not sample.kind.timed or sample.free or free_shape_obstacle(sample.pairs):
            return None
        models = None if self.distribution_free is not None else [part.model for part in self.confidence_set]
        return analyse(sample.pairs, confidence_level=self.confidence_level, models=models, shape="free", rng=self.seed)

    @cached_property
    def by_covariate(self) -> Mapping[str, tuple[effects.Group, ...]]:
        """The effect at each level, or in each third, of each covariate, by the models that assume least."""
        models = [part.model for part in self.sets[-1] if part.name in self.fits]
        return effects.by_covariate(self._sample, models, self.confidence_level)

    @cached_property
    def agreement(self) -> Mapping[str, effects.Limits]:
        """For paired measurements, the limits of agreement on the scale of each model with normal errors."""
        applies = self._sample.kind.measured and not self.pairs.design
        models = [part.model for part in self.confidence_set if applies and part.best and part.model.without_law]
        return FrozenDict({m.name: effects.limits_of_agreement(self.pairs, m, self.confidence_level) for m in models})

    def likelihoods(self, model: str) -> dict[str, Fit]:
        """This model's fit by each estimator that applies and is quick, for comparison."""
        chosen, sample = self[model].model, self._sample
        names = [name for name, e in applicable(sample, chosen).items() if not (e.slow and e.slow(sample))]
        return {name: fit_sample(sample, chosen, name, self.confidence_level) for name in names}

    def to_frame(self) -> Any:
        """A pandas data frame with one row per model."""
        return self._report.records.to_frame(self)

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """The overview figure."""
        return self._report.plots.overview(self, figure=figure)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, command: str | None = None) -> str:
        """The self-contained report, also written to `path` if given. `command` is shown as the way to repeat it."""
        return self._report.html.to_page(self, path, command)


def analyse(
    pairs: Pairs, *, confidence_level: float = 0.95, models: Models = None, **options: Unpack[Options]
) -> Analysis:
    """Which models do these pairs support, and with what effects? Options are those of `confidence_set`."""
    confidence_level, plan = require_level(confidence_level), Plan.of(pairs, models, options)
    found, sample, free = plan.confidence_set(confidence_level), plan.sample, None
    if models is None and sample.kind.distribution_free:
        free = Plan(sample, tuple(sample.kind.distribution_free)).confidence_set(confidence_level)
    # A method that was asked for by name must apply to something.
    require_some([*found, *(free if free is not None and plan.method not in METHODS else ())])
    checked = [part.model for part in (*found, *(free or ())) if part.best and can_fit(sample, part.model)]
    fits = {model.name: fit_sample(sample, model, None, confidence_level) for model in checked}
    return Analysis(found, free, FrozenDict(fits), no_effect_pvalue(sample))
