"""The confidence set: every (model, effect) that a check does not reject."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, Unpack

import numpy as np
lazy from pandas import DataFrame

from adequacy.confidence_sets.inverting import Test
from adequacy.confidence_sets.methods import METHODS, Method, choose
from adequacy.confidence_sets.plan import Plan
from adequacy.errors import InputError, require_choice, require_integer, require_level
from adequacy.models import Kind, Model, Models, choose_models, find_model
from adequacy.models.checks import Check
from adequacy.models.draws import Seed, as_seed
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.numerics.search import Axis
from adequacy.pairs import Pairs
from adequacy.results import Curve, Interval, Result
lazy from adequacy import report

_RESAMPLES = 199


@dataclass(frozen=True, eq=False, repr=False)
class ModelSet(Result):
    """One model's part of a confidence set.

    Attributes
    ----------
    name : str
    compatible : bool
    intervals, contrast_intervals : tuple of (float, float)
        The compatible effects, and the same as treated against control. They are no statement of precision.
    pvalue : float or None
        The fit p: the largest over the model's effects.
    testable : bool
        False if the data could not have shown any departure, whatever `pvalue` says.
    best, fitted : Check or None
        The check at the most compatible effect. For an approximate method that is the estimate.
    obstacle : str or None
        Why the model cannot apply, if so.
    shape_interval : (float, float) or None
        With a free shape, the compatible ones.
    curve : Curve or None
        The p-value against the effect.

    Examples
    --------
    >>> import adequacy as aq
    >>> part = aq.confidence_set(aq.datasets.load("coal"))["multiplicative"]
    >>> part.compatible, 1.0 in part
    (True, True)
    """

    model: Model
    intervals: tuple[Interval, ...]
    best: Check | None
    confidence_level: float
    shape_interval: Interval | None = None
    obstacle: str | None = None
    method: Method | None = None
    _search: tuple[Test, Axis] | None = None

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

    @property
    def testable(self) -> bool:
        return bool(self.best and self.best.testable)

    @property
    def fitted(self) -> Check | None:
        return self.best

    @cached_property
    def curve(self) -> Curve | None:
        """The p-value against the effect, around the set."""
        if self._search is None or self.best is None:
            return None
        test, axis = self._search
        ends = [end for interval in self.intervals for end in interval] or [self.best.effect]
        effects = np.r_[axis.span(min(ends), max(ends), 36), self.best.effect, ends]
        effects = np.unique(effects[np.isfinite(effects) & ((effects > 0) | (not self.model.is_ratio))])
        return Curve(effects, np.exp(-np.maximum(test.neg_log_p(effects), 0)))

    def __contains__(self, effect: float) -> bool:
        return any(low <= effect <= high for low, high in self.intervals)


@dataclass(frozen=True, eq=False, repr=False)
class ConfidenceSet(Result):
    """Holds the true (model, effect) with probability at least `confidence_level`, if it is a candidate.

    Index it by a model's name, iterate over its `ModelSet`s, or ask ``(name, effect) in found``.

    Attributes
    ----------
    models : tuple of str
        The compatible models.
    candidates : mapping of ModelSet
    method : str
    exact : bool
        Whether the coverage holds at any number of pairs.
    reference_time : float or None

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.confidence_set(aq.datasets.load("shoes"), kind="measurements")
    >>> list(found.candidates), ("normal", 0.0) in found
    (['normal', 'lognormal'], False)
    """

    candidates: Mapping[str, ModelSet]
    confidence_level: float
    plan: Plan

    @property
    def sample(self) -> Sample:
        return self.plan.sample

    @property
    def n_resamples(self) -> int | None:
        return self.plan.n_resamples if "likelihood" in self.method else None

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the compatible models."""
        return tuple(part.name for part in self if part.compatible)

    @property
    def method(self) -> str:
        """The name of the method, or of each if the models differ."""
        return ", ".join(dict.fromkeys(part.method.name for part in self if part.method))

    @property
    def reference_time(self) -> float | None:
        return self.sample.reference_time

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

    def to_frame(self) -> DataFrame:
        """A pandas data frame with one row per model."""
        return report.records.to_frame(self)


class Options(TypedDict, total=False):
    """The options that `analyse`, `confidence_set` and `check` share."""

    kind: str | None
    method: str
    shape: Shape
    reference_time: float | None
    rng: Seed
    n_resamples: int | None
    n_jobs: int | None


def require_options(models: Models, options: Options) -> tuple[Kind, tuple[Model, ...], str, int | None]:
    """The kind, models, method and resamples, which can be judged without the data."""
    for name in options:
        require_choice(name, Options.__annotations__, "option")
    kind, chosen = choose_models(models, options.get("kind"))
    method = require_choice(options.get("method", "auto"), ("auto", *METHODS), "method")
    n_resamples = options.get("n_resamples")
    if method == "auto" and n_resamples is not None:
        method = "likelihood"
    if method == "likelihood":
        n_resamples = require_integer(_RESAMPLES if n_resamples is None else n_resamples, "n_resamples", 19, 10**6)
    elif n_resamples is not None:
        raise InputError(f"n_resamples calibrates the likelihood method; {method!r} needs no resampling.")
    return kind, chosen, method, n_resamples


def plan_for(pairs: Pairs, models: Models, options: Options) -> tuple[Plan, tuple[Model, ...]]:
    kind, chosen, method, n_resamples = require_options(models, options)
    seed = as_seed(options.get("rng"))
    sample = Sample.of(pairs, kind, options.get("shape", 1), seed, reference_time=options.get("reference_time"))
    return Plan(sample, method, n_resamples, options.get("n_jobs")), chosen


def model_test(plan: Plan, model: Model) -> Test:
    if isinstance(method := choose(plan, model, plan.method), str):
        raise InputError(f"The model {model.name!r} cannot apply: {method}.")
    return method.test(plan, model)


def _model_set(plan: Plan, model: Model, name: str, confidence_level: float) -> ModelSet:
    if isinstance(method := choose(plan, model, name), str):
        return ModelSet(model, (), None, confidence_level, obstacle=method)
    test = method.test(plan, model)
    found = test.invert(1 - confidence_level)
    search = (test, found.axis)
    return ModelSet(model, found.intervals, found.best(), confidence_level, found.shape_interval, None, method, search)


def invert(plan: Plan, models: Sequence[Model], method: str, confidence_level: float) -> ConfidenceSet:
    parts = {model.name: _model_set(plan, model, method, confidence_level) for model in models}
    return ConfidenceSet(frozendict(parts), confidence_level, plan)


def check(pairs: Pairs, model: str | Model, *, effect: float, **options: Unpack[Options]) -> Check:
    """Test the hypothesis that this model holds with this effect.

    Parameters
    ----------
    pairs : Pairs
    model : str or Model
    effect : float
        It must be chosen without looking at the data. To judge a model, use `confidence_set`.
    **options
        Those of `confidence_set`.

    Returns
    -------
    Check

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.check(aq.datasets.load("coal"), "multiplicative", effect=1.0)
    >>> found.pvalue > 0.05, list(found.components)
    (True, ['ks', 'score', 'spread'])
    """
    plan, (chosen,) = plan_for(pairs, find_model(model), options)
    effect = chosen.require_effect(effect)
    return model_test(plan, chosen).check(effect)


def confidence_set(
    pairs: Pairs, *, confidence_level: float = 0.95, models: Models = None, **options: Unpack[Options]
) -> ConfidenceSet:
    """Every (model, effect) compatible with the pairs (Battey and Cox 2020).

    Parameters
    ----------
    pairs : Pairs
    confidence_level : float, default 0.95
    models : str, Model or a list of them, optional
        The candidates. By default they are the kind's models with a law, or for binary outcomes all three.
    kind : {"times", "measurements", "counts", "binary"}, optional
        By default "times", unless the models imply another.
    method : {"auto", "conditional", "ks", "balance", "likelihood"}, default "auto"
        "auto" takes the exact conditional check where it applies, and otherwise the balance.
    shape : float or "free", default 1
        The Weibull shape of times.
    reference_time : float, optional
        With a free shape, the time that sets the effects' unit.
    rng : int or Generator, default 0
        Seeds the auxiliary noise.
    n_resamples : int, default 199
        The size of the likelihood method's bootstrap. Giving it selects that method.
    n_jobs : int, optional
        Workers for the bootstrap. 1 also stops the two threads that 20,000 pairs would start.

    Returns
    -------
    ConfidenceSet

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.confidence_set(aq.simulate("additive", effect=1.0, n=300, rng=1))
    >>> found.models, ("additive", 1.0) in found
    (('additive',), True)
    """
    confidence_level = require_level(confidence_level)
    plan, chosen = plan_for(pairs, models, options)
    found = invert(plan, chosen, plan.method, confidence_level)
    require_some(list(found))
    return found


def require_some(parts: Sequence[ModelSet]) -> None:
    if all(part.obstacle for part in parts):
        reasons = {part.obstacle: part.name for part in reversed(parts)}
        raise InputError("No model can apply. " + " ".join(f"{name}: {reason}." for reason, name in reasons.items()))
