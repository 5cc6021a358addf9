"""The confidence set: every (model, effect) that a check does not reject."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from adequacy.checks import Check
from adequacy.confidence_sets import methods, routes
from adequacy.errors import InputError, require_choice, require_integer, require_level
from adequacy.models import Model, Models, choose_models, find_model
from adequacy.models.draws import Seed, as_seed
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.numerics.search import Axis
from adequacy.pairs.data import Pairs, require_pairs
from adequacy.results import Curve, FrozenDict, Interval, Result


@dataclass(frozen=True, eq=False, repr=False)
class ModelSet(Result):
    """One model's part of the confidence set.

    `intervals` holds the compatible effects. They shrink as the model nears rejection, so they are not a
    statement of precision. `best` is the check at the most compatible effect, or None if `obstacle` says
    why the model cannot apply.
    """

    model: Model
    intervals: tuple[Interval, ...]
    best: Check | None
    confidence_level: float
    shape_interval: Interval | None = None
    obstacle: str | None = None
    _search: tuple[routes.Test, Axis] | None = field(default=None)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def compatible(self) -> bool:
        return bool(self.intervals)

    @property
    def pvalue(self) -> float | None:
        """The largest p-value over the model's effects."""
        return self.best.pvalue if self.best else None

    @property
    def contrast_intervals(self) -> tuple[Interval, ...]:
        return tuple(sorted(self.model.contrast_interval(interval) for interval in self.intervals))

    @cached_property
    def curve(self) -> Curve | None:
        """The p-value against the effect, around the set."""
        if self._search is None or self.best is None:
            return None
        route, axis = self._search
        ends = [end for interval in self.intervals for end in interval] or [self.best.effect]
        effects = np.r_[axis.span(min(ends), max(ends), 36), self.best.effect, ends]
        effects = np.unique(effects[np.isfinite(effects) & ((effects > 0) | (not self.model.is_ratio))])
        return Curve(effects, route.pvalues(effects))

    def __contains__(self, effect: float) -> bool:
        return any(low <= effect <= high for low, high in self.intervals)


@dataclass(frozen=True, eq=False, repr=False)
class ConfidenceSet(Result):
    """Holds the true (model, effect) with probability at least `confidence_level`, if it is a candidate.

    Index it by a model's name, iterate over its `ModelSet`s, or ask `(name, effect) in found`.
    """

    candidates: Mapping[str, ModelSet]
    confidence_level: float
    method: str
    n_resamples: int | None
    sample: Sample

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the compatible models."""
        return tuple(part.name for part in self if part.compatible)

    @property
    def exact(self) -> bool:
        return all(part.best.exact for part in self if part.best)

    @property
    def pairs(self) -> Pairs:
        return self.sample.pairs

    def __getitem__(self, model: str | Model) -> ModelSet:
        name = model.name if isinstance(model, Model) else model
        return self.candidates[require_choice(name, self.candidates, "model")]

    def __iter__(self) -> Iterator[ModelSet]:
        return iter(self.candidates.values())

    def __contains__(self, item: str | Model | tuple[str | Model, float]) -> bool:
        return item[1] in self[item[0]] if isinstance(item, tuple) else self[item].compatible

    def to_frame(self) -> Any:
        """A pandas data frame with one row per model."""
        from adequacy.report.records import to_frame

        return to_frame(self)


@dataclass(frozen=True)
class Plan:
    """Validated options, with "auto" settled."""

    sample: Sample
    models: tuple[Model, ...]
    method: str
    n_resamples: int | None = None
    n_jobs: int | None = None

    def choice(self, model: Model) -> methods.Method | str:
        """The model's method, or why it cannot be checked."""
        return model.obstacle(self.sample.pairs) or methods.choose(self.sample, model, self.method)

    def route(self, model: Model) -> routes.Test:
        if isinstance(method := self.choice(model), str):
            raise InputError(f"The model {model.name!r} cannot apply: {method}.")
        return method.test(self.sample, model, self.n_resamples, self.n_jobs)


def make_plan(
    pairs: Pairs,
    models: Models,
    *,
    kind: str | None = None,
    method: str = "auto",
    shape: Shape = 1,
    rng: Seed = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
) -> Plan:
    require_pairs(pairs)
    outcome, chosen = choose_models(models, kind)
    require_choice(method, ("auto", *methods.METHODS), "method")
    sample = Sample(pairs, outcome, outcome.validate(pairs, shape), as_seed(rng))
    if n_resamples is not None:
        n_resamples = require_integer(n_resamples, "n_resamples", 19, 10**6)
        method = "likelihood" if method == "auto" else method
        if method != "likelihood":
            raise InputError(f"n_resamples calibrates the likelihood method; {method!r} needs no resampling.")
    return Plan(sample, chosen, method, n_resamples, n_jobs)


def check(
    pairs: Pairs,
    model: str | Model,
    *,
    effect: float,
    kind: str | None = None,
    method: str = "auto",
    shape: Shape = 1,
    rng: Seed = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
) -> Check:
    """Test the hypothesis that this model holds with this effect. Options are as for `confidence_set`.

    The effect must be chosen without looking at the data. To judge a model, use `confidence_set`.
    """
    chosen = find_model(model)
    plan = make_plan(
        pairs, chosen, kind=kind, method=method, shape=shape, rng=rng, n_resamples=n_resamples, n_jobs=n_jobs
    )
    return plan.route(chosen).check(chosen.require_effect(effect))


def confidence_set(
    pairs: Pairs,
    *,
    confidence_level: float = 0.95,
    method: str = "auto",
    kind: str | None = None,
    models: Models = None,
    shape: Shape = 1,
    rng: Seed = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
) -> ConfidenceSet:
    """Every (model, effect) compatible with the pairs (Battey and Cox 2020).

    `method` is "conditional" (checks given a sufficient statistic), "ks" (Kolmogorov-Smirnov alone) or
    "likelihood" (approximate; takes censoring and coarse rounding). "auto" is "conditional" where that
    applies. `kind` is "times" unless `models` implies "measurements" or "counts". `shape` is the Weibull
    shape of times, or "free". `n_resamples` calibrates the likelihood method by a parametric bootstrap, on
    `n_jobs` workers. `rng` seeds the auxiliary noise; the default is seed 0.
    """
    level = require_level(confidence_level)
    plan = make_plan(
        pairs, models, kind=kind, method=method, shape=shape, rng=rng, n_resamples=n_resamples, n_jobs=n_jobs
    )
    parts = {model.name: _model_set(plan, model, level) for model in plan.models}
    if all(part.obstacle for part in parts.values()):
        raise InputError("No model can apply. " + " ".join(f"{name}: {part.obstacle}." for name, part in parts.items()))
    return ConfidenceSet(
        FrozenDict(parts),
        level,
        ", ".join(dict.fromkeys(part.best.method for part in parts.values() if part.best)),
        plan.n_resamples,
        plan.sample,
    )


def _model_set(plan: Plan, model: Model, level: float) -> ModelSet:
    if isinstance(obstacle := plan.choice(model), str):
        return ModelSet(model, (), None, level, obstacle=obstacle)
    route = plan.route(model)
    found = route.invert(1 - level)
    best = route.check(found.effect, found)
    return ModelSet(model, found.intervals, best, level, found.shape_interval, None, (route, found.axis))
