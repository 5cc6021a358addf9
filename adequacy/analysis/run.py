"""`analyse`: how large the effect is, on what scale it is constant, and the confidence set, in one call."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from adequacy.analysis import changes
from adequacy.analysis.agreement import Limits, limits_of_agreement
from adequacy.analysis.changes import Change, Group
from adequacy.analysis.estimators import applicable, fit_model
from adequacy.analysis.findings import Findings, findings
from adequacy.analysis.fits import Fit
from adequacy.analysis.imbalance import Imbalance, balance_table
from adequacy.analysis.predictions import Meaning, has_meaning, meaning, predictions
from adequacy.confidence_sets.plan import Plan
from adequacy.confidence_sets.sets import ConfidenceSet, ModelSet, Options, invert, plan_for, require_some
from adequacy.errors import InputError, require_choice, require_level
from adequacy.family.estimate import FamilyFit, fit_surface
from adequacy.family.scale import Scale, fit_scale
from adequacy.family.surface import mixture_obstacle
from adequacy.models import BUILT_IN, Model, Models
from adequacy.models.measurements import Normal
from adequacy.models.sample import Sample
from adequacy.models.shapes import free_shape_obstacle
from adequacy.models.times import MODELS, FamilyModel
from adequacy.pairs import Pairs
from adequacy.pairs.recording.thresholds import NEGLIGIBLE
from adequacy.results import SMALLEST_PVALUE, Array, Result
lazy from adequacy import report

# With more pairs the mixture would take a third of the time, and add little to a scale already well known.
_MIXTURE_SHOWN_UP_TO = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """Everything that `analyse` found. ``result[name]`` is a model's `ModelSet`.

    What no verdict rests on is computed on first use.

    Attributes
    ----------
    opening : tuple of Fit
        The average effects that open the summary. They assume no law.
    no_effect_pvalue : float
        It is below α just when the first of those intervals leaves out "no effect".
    fits : mapping of Fit
        Each model's estimate. An excluded model's is an average.
    scale : Scale or None
        The Box-Cox family with no law, unless it cannot apply.
    confidence_set, distribution_free : ConfidenceSet
        The second is None for binary outcomes, or if the models were named.
    findings : Findings
    by_covariate : mapping
        Each covariate's groups, with a `label`, `n` and `estimates` by model.
    interactions : mapping of float
        Each covariate's own p-value for a change in the first opening effect. For a number it tests a linear trend.
    by_period : tuple
        The groups for stretches of time, each with its `span`.
    balance : tuple
        For each covariate and adjuster: the `treated` and `control` means, and their `standardised` difference.
    agreement : mapping
        Bland and Altman's limits, for paired measurements.
    family : FamilyFit or None
        The mixture fit, for exponential times whose law stands.
    partial : Fit or None
        The stratified Cox estimate of ψ, for times whose checks are not exact.
    shape_failed : bool
        Whether the times' Weibull shape, or the Weibull form itself, is what fails.
    free_shape : Analysis or None
        The same analysis with a free Weibull shape.

    Examples
    --------
    >>> import adequacy as aq
    >>> result = aq.analyse(aq.datasets.load("flchain"))
    >>> round(result.fits["hazard-ratio"].contrast, 2), result["hazard-difference"].compatible
    (1.85, False)
    """

    confidence_set: ConfidenceSet
    distribution_free: ConfidenceSet | None
    fits: Mapping[str, Fit]
    opening: tuple[Fit, ...]
    no_effect_pvalue: float
    asked: bool

    @property
    def plan(self) -> Plan:
        return self.confidence_set.plan

    @property
    def sample(self) -> Sample:
        return self.plan.sample

    @property
    def pairs(self) -> Pairs:
        return self.sample.pairs

    @property
    def seed(self) -> int:
        return self.sample.seed

    @property
    def confidence_level(self) -> float:
        return self.confidence_set.confidence_level

    @property
    def sets(self) -> tuple[ConfidenceSet, ...]:
        return tuple(found for found in (self.confidence_set, self.distribution_free) if found is not None)

    def __getitem__(self, model: str) -> ModelSet:
        parts = {part.name: part for found in self.sets for part in found}
        return parts[require_choice(model, parts, "model")]

    @cached_property
    def findings(self) -> Findings:
        return findings(self.sets, self.no_effect_pvalue)

    @property
    def scale_obstacle(self) -> str | None:
        return self.plan.scale_obstacle

    @cached_property
    def scale(self) -> Scale | None:
        return None if self.scale_obstacle else fit_scale(self.plan.problem, self.confidence_level)

    def predict(self, levels: float | Iterable[float] | None = None) -> pd.DataFrame:
        """The treated level at each control level, with an interval that allows for not knowing the scale.

        Parameters
        ----------
        levels : float or sequence, optional
            Hazards per unit of the data's own time, rates per unit of exposure, risks, or measurements. By default
            they are a low, a middling and a high level from the data.

        Returns
        -------
        DataFrame
            With `control`, `treated`, `low`, `high`, and `extrapolated` for a level outside those seen. The
            prediction is NaN at a level that no compatible curve reaches.

        Examples
        --------
        >>> import adequacy as aq
        >>> result = aq.analyse(aq.datasets.load("flchain"))
        >>> (result.predict(20 / 365_250)["treated"] * 365_250).round().tolist()  # per 1,000 person-years
        [39.0]
        """
        return pd.DataFrame(self.predictions(levels))

    def predictions(self, levels: float | Iterable[float] | None = None) -> dict[str, Array]:
        """The columns of `predict`, as arrays."""
        if (scale := self.scale) is None:
            raise InputError(f"There are no predictions, since the Box-Cox family cannot apply: {self.scale_obstacle}.")
        return predictions(self.plan, scale, levels)

    @cached_property
    def has_meaning(self) -> bool:
        return bool(self.scale and has_meaning(self.plan, self.scale))

    @cached_property
    def meaning(self) -> Meaning:
        if not (self.scale and self.has_meaning):
            raise InputError("These data say too little about the scale to show what it means at other levels.")
        return meaning(self.plan, self.scale, self.changes)

    @property
    def interactions(self) -> dict[str, float]:
        """Each covariate's own p-value for a change in the opening effect, with no allowance for other questions."""
        check = self[self.opening[0].model.name].best if self.opening and not self.asked else None
        asked = check.decisive.items() if check else ()
        return {name.removesuffix(" (covariate)"): min(c.pvalue, 1.0) for name, c in asked if c.about == "covariate"}

    @property
    def varies_with(self) -> set[str]:
        """Time or the covariate that no scale can make irrelevant, and each covariate that stands out by itself."""
        found = {"time"} if self.scale and self.scale.changes_with_time else set()
        found |= {name for name, pvalue in self.interactions.items() if pvalue <= 1 - self.confidence_level}
        if self.scale and not self.scale.fits and self.scale.best.worst:
            found.add(self.scale.best.worst[0])
        return {name.removesuffix(" (covariate)") for name in found}

    @cached_property
    def balance(self) -> tuple[Imbalance, ...]:
        return balance_table(self.pairs)

    @property
    def unbalanced(self) -> tuple[Imbalance, ...]:
        """The covariates that differ between the arms by more than chance, and are not adjusted for.

        After close matching, chance is tiny. So the difference must also be more than a negligible part of the
        standard error that the arms' means would have without matching.
        """
        least = NEGLIGIBLE * math.sqrt(2 / len(self.pairs))
        rows = (row for row in self.balance if not row.adjusted and abs(row.standardised) > least)
        return tuple(row for row in rows if row.pvalue <= 1 - self.confidence_level)

    @cached_property
    def _without_law(self) -> list[Model]:
        """The kind's models that assume no law and can apply, ratios before differences."""
        usable = [model for model in self.sample.kind.without_law if not self.plan.obstacle(model)]
        return sorted(usable, key=lambda model: 2 if model.lam is None else model.lam)

    @property
    def _lines(self) -> list[Model]:
        return [model for model in self._without_law if model.lam is not None]

    @cached_property
    def by_covariate(self) -> Mapping[str, tuple[Group, ...]]:
        groups = {
            name: tuple(changes.by_covariate(self.plan, covariate, self._without_law, self.confidence_level))
            for name, covariate in self.pairs.covariates.items()
        }
        return frozendict(groups)

    @cached_property
    def by_period(self) -> tuple[Group, ...]:
        periods = self.plan.problem.curves.by_time()
        return tuple(changes.sliced(period, self._lines, self.confidence_level) for period in periods)

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """Every way in which the effect can be compared between two groups or more."""
        level = changes.by_level(self.plan.problem, self._lines, self.confidence_level)
        shapes: dict[FamilyModel, float] = {m: self.fits[m.name].shape for m in MODELS[:2] if m.name in self.fits}
        if shapes and not self.findings.law_failed and len(self.pairs) >= changes.LEAST_SETS:
            level = changes.by_rate(self.plan.problem, shapes, self.confidence_level)
        found = [Change("time", "time", self._lines, self.by_period), level]
        found += [Change(name, "covariate", self._without_law, groups) for name, groups in self.by_covariate.items()]
        return tuple(change for change in found if any(len(change.of(model)) > 1 for model in change.models))

    @property
    def shape_failed(self) -> bool:
        return "shape" in self.sample.kind.takes and self.findings.law_failed

    @cached_property
    def family(self) -> FamilyFit | None:
        checked = any(part.best and isinstance(part.model, FamilyModel) for part in self.confidence_set)
        if not checked or self.findings.law_failed or mixture_obstacle(self.sample):
            return None
        return fit_surface(self.plan.surface, self.confidence_level)

    @property
    def family_agrees(self) -> bool:
        """Whether the mixture's λ is identified, and says nothing that the checks or `scale` would contradict."""
        if not (
            self.confidence_set.models
            and len(self.pairs) <= _MIXTURE_SHOWN_UP_TO
            and self.family
            and self.family.identified
        ):
            return False
        low, high = self.family.lam_interval
        checked = (part for part in self.confidence_set if part.best and part.model.lam is not None)
        if any(part.compatible != (low <= (part.model.lam or 0) <= high) for part in checked):
            return False
        return not self.scale or (
            self.scale.fits and self.scale.lam_interval[0] < high and low < self.scale.lam_interval[1]
        )

    @cached_property
    def partial(self) -> Fit | None:
        exact = all(part.method.exact for part in self.confidence_set if part.method)
        if (
            "censoring" not in self.sample.kind.takes
            or exact
            or self.sample.law_obstacle
            or self.plan.first_failure_obstacle
        ):
            return None
        return fit_model(self.plan, MODELS[0], self.confidence_level, "partial")

    @cached_property
    def free_shape(self) -> Analysis | None:
        if "shape" not in self.sample.kind.takes or self.sample.free or free_shape_obstacle(self.pairs):
            return None
        models = None if self.distribution_free is not None else [part.model for part in self.confidence_set]
        return analyse(self.pairs, confidence_level=self.confidence_level, models=models, shape="free", rng=self.seed)

    @cached_property
    def agreement(self) -> Mapping[str, Limits]:
        models = [part.model for part in self.confidence_set if part.best and isinstance(part.model, Normal)]
        usable = () if self.pairs.design else models
        return frozendict({m.name: limits_of_agreement(self.pairs, m, self.confidence_level) for m in usable})

    def likelihoods(self, model: str) -> dict[str, Fit]:
        """This model's fit by each estimator that applies and is quick, for comparison."""
        chosen = self[model].model
        usable = () if self.plan.obstacle(chosen) else applicable(self.plan, chosen)
        names = [each.name for each in usable if not (each.slow and each.slow(self.sample))]
        return {name: fit_model(self.plan, chosen, self.confidence_level, name) for name in names}

    def summary(self, predict: Iterable[float] | None = None) -> str:
        """The answer as plain text. `predict` has the control levels to show, in place of the data's own."""
        return report.text.render(report.summary.summary(self, predict))

    def to_dict(self, predict: Iterable[float] | None = None) -> dict[str, Any]:
        """The result as strict JSON values, with `predictions` at the control levels in `predict`, if any."""
        if predict is None:
            return super().to_dict()
        columns = self.predictions(predict)
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return super().to_dict() | {"predictions": report.records.to_dict(rows)}

    def to_frame(self) -> pd.DataFrame:
        """A pandas data frame with one row per model."""
        return report.records.to_frame(self)

    def plot(self, figure: Figure | None = None) -> Figure:
        """The overview figure."""
        return report.plots.overview(self, figure=figure)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        command: str | None = None,
        predict: Iterable[float] | None = None,
    ) -> str:
        """The self-contained report, also written to `path` if given.

        `command` is shown as the way to repeat it, and `predict` has the control levels to show.
        """
        return report.html.to_page(self, path, command, predict)


def analyse(
    pairs: Pairs, *, confidence_level: float = 0.95, models: Models = None, **options: Unpack[Options]
) -> Analysis:
    """How large is the effect, on what scale is it constant, and which models do these pairs support?

    Sets must be independent, unless the pairs name what links them. Nothing is assumed about the pair effects.

    Parameters
    ----------
    pairs : Pairs
        With any covariates, adjusters and links.
    confidence_level : float, default 0.95
    models : str, Model or a list of them, optional
        The candidates, in place of the kind's own.
    kind : {"times", "measurements", "counts", "binary"}, optional
        By default "times", unless the models imply another.
    **options
        The others of `confidence_set`: `method`, `shape`, `reference_time`, `rng`, `n_resamples` and `n_jobs`.

    Returns
    -------
    Analysis
        It prints as a summary.

    Examples
    --------
    >>> import adequacy as aq
    >>> result = aq.analyse(aq.datasets.load("backpain"), kind="binary")
    >>> [round(end, 2) for end in result.fits["odds-ratio"].contrast_interval], round(result.no_effect_pvalue, 4)
    ([1.22, 3.94], 0.0062)
    """
    confidence_level = require_level(confidence_level)
    plan, chosen = plan_for(pairs, models, options)
    kind = plan.sample.kind
    if pairs.parts.adjusters and not plan.first_failure_obstacle:
        plan.problem.solve(BUILT_IN[kind.opening[0]])  # separation here is the user's to mend
    found = invert(plan, chosen, plan.method, confidence_level)
    fits = _fits(found)
    free = None
    if models is None and kind.distribution_free:
        if any(part.best for part in found):
            plan.problem.forget()  # the two sets share no work, and together they would double the memory
        free = invert(plan, kind.distribution_free, "auto", confidence_level)
        fits |= _fits(free)
    # A method that was asked for by name must apply to something.
    require_some([*found, *(free if free is not None and plan.method == "auto" else ())])
    first = [BUILT_IN[name] for name in kind.opening if not plan.obstacle(BUILT_IN[name])]
    opening = [fits.get(model.name) or fit_model(plan, model, confidence_level) for model in first]
    z = plan.problem.solve(first[0]).z(0.0) if first else 0.0
    pvalue = max(math.erfc(abs(z) / math.sqrt(2)), SMALLEST_PVALUE)
    # Two averages can fall on either side of "no effect". The second then waits for the table, as if it is infinite.
    if opening[1:] and (opening[1].excludes_no_effect != opening[0].excludes_no_effect or not opening[1].finite):
        del opening[1]
    return Analysis(found, free, frozendict(fits), tuple(opening), pvalue, models is not None or plan.method != "auto")


def _fits(found: ConfidenceSet) -> dict[str, Fit]:
    checked = [part.model for part in found if part.best and any(applicable(found.plan, part.model))]
    return {model.name: fit_model(found.plan, model, found.confidence_level) for model in checked}
