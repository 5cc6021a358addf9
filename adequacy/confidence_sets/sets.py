"""The confidence set: every (model, effect) that a check does not reject."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, Unpack

import numpy as np

from adequacy.checks import Check
from adequacy.confidence_sets.inverting import Inversion, Test
from adequacy.confidence_sets.methods import METHODS, Method, choose
from adequacy.errors import InputError, require_choice, require_integer, require_level
from adequacy.models import Kind, Model, Models, choose_models, find_model
from adequacy.models.draws import Seed, as_seed
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.pairs import Pairs
from adequacy.results import Curve, FrozenDict, Interval, Result

_RESAMPLES = 199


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
    method: Method | None = None
    _search: tuple[Test, Inversion] | None = None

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
    def fitted(self) -> Check | None:
        """The check at the fitted effect, which shows best why a model fails."""
        return (self._search[0].fitted(self._search[1]) if self._search else None) or self.best

    @cached_property
    def curve(self) -> Curve | None:
        """The p-value against the effect, around the set."""
        if self._search is None or self.best is None:
            return None
        test, axis = self._search[0], self._search[1].axis
        ends = [end for interval in self.intervals for end in interval] or [self.best.effect]
        effects = np.r_[axis.span(min(ends), max(ends), 36), self.best.effect, ends]
        effects = np.unique(effects[np.isfinite(effects) & ((effects > 0) | (not self.model.is_ratio))])
        return Curve(effects, np.exp(-np.maximum(test.neg_log_p(effects), 0)))

    def __contains__(self, effect: float) -> bool:
        return any(low <= effect <= high for low, high in self.intervals)


@dataclass(frozen=True, eq=False, repr=False)
class ConfidenceSet(Result):
    """Holds the true (model, effect) with probability at least `confidence_level`, if it is a candidate.

    Index it by a model's name, iterate over its `ModelSet`s, or ask `(name, effect) in found`.
    """

    candidates: Mapping[str, ModelSet]
    confidence_level: float
    n_resamples: int | None
    sample: Sample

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

    def to_frame(self) -> Any:
        """A pandas data frame with one row per model."""
        return self._report.records.to_frame(self)


class Options(TypedDict, total=False):
    """The options that `analyse`, `confidence_set` and `check` share.

    `kind` is "times" unless the models imply "measurements", "counts" or "binary". `method` is "auto", which chooses
    for each model, or the name of one: for times, "conditional", "ks", "balance" or "likelihood". `shape` is the
    Weibull shape of times, or "free", which takes times relative to `reference_time`. `n_resamples` (199) is the size
    of the likelihood method's bootstrap, on `n_jobs` workers. `rng` seeds the auxiliary noise; the default is seed 0.
    """

    kind: str | None
    method: str
    shape: Shape
    reference_time: float | None
    rng: Seed
    n_resamples: int | None
    n_jobs: int | None


@dataclass(frozen=True)
class Plan:
    """Validated options."""

    sample: Sample
    models: tuple[Model, ...]
    method: str = "auto"
    n_resamples: int | None = None
    n_jobs: int | None = None

    @staticmethod
    def require(models: Models, options: Options) -> tuple[Kind, tuple[Model, ...], str, int | None]:
        """The kind, models, method and resamples, which can be judged without the data."""
        for name in options:
            require_choice(name, Options.__annotations__, "option")
        kind, chosen = choose_models(models, options.get("kind"))
        method, n_resamples = (
            require_choice(options.get("method", "auto"), ("auto", *METHODS), "method"),
            options.get("n_resamples"),
        )
        if method == "auto" and n_resamples is not None:
            method = next(name for name, each in METHODS.items() if each.resamples)
        if method in METHODS and METHODS[method].resamples:
            n_resamples = require_integer(_RESAMPLES if n_resamples is None else n_resamples, "n_resamples", 19, 10**6)
        elif n_resamples is not None:
            raise InputError(f"n_resamples calibrates the likelihood method; {method!r} needs no resampling.")
        return kind, chosen, method, n_resamples

    @classmethod
    def of(cls, pairs: Pairs, models: Models, options: Options) -> "Plan":
        kind, chosen, method, n_resamples = cls.require(models, options)
        seed, reference = as_seed(options.get("rng")), options.get("reference_time")
        sample = Sample.of(pairs, kind, options.get("shape", 1), seed, reference_time=reference)
        return cls(sample, chosen, method, n_resamples, options.get("n_jobs"))

    def choice(self, model: Model) -> Method | str:
        """The model's method, or why it cannot be checked."""
        return model.obstacle(self.sample.pairs) or choose(self.sample, model, self.method)

    def test(self, model: Model) -> Test:
        if isinstance(method := self.choice(model), str):
            raise InputError(f"The model {model.name!r} cannot apply: {method}.")
        return method.test(self.sample, model, self.n_resamples or 0, self.n_jobs)

    def model_set(self, model: Model, confidence_level: float) -> ModelSet:
        if isinstance(method := self.choice(model), str):
            return ModelSet(model, (), None, confidence_level, obstacle=method)
        test = method.test(self.sample, model, self.n_resamples or 0, self.n_jobs)
        found, best = test.invert_and_check(1 - confidence_level)
        return ModelSet(
            model, found.intervals, best, confidence_level, found.shape_interval, None, method, (test, found)
        )

    def confidence_set(self, confidence_level: float) -> ConfidenceSet:
        parts = {model.name: self.model_set(model, confidence_level) for model in self.models}
        return ConfidenceSet(FrozenDict(parts), confidence_level, self.n_resamples, self.sample)


def check(pairs: Pairs, model: str | Model, *, effect: float, **options: Unpack[Options]) -> Check:
    """Test the hypothesis that this model holds with this effect.

    The effect must be chosen without looking at the data. To judge a model, use `confidence_set`.
    """
    chosen = find_model(model)
    plan, effect = Plan.of(pairs, chosen, options), chosen.require_effect(effect)
    return plan.test(chosen).check(effect)


def confidence_set(
    pairs: Pairs, *, confidence_level: float = 0.95, models: Models = None, **options: Unpack[Options]
) -> ConfidenceSet:
    """Every (model, effect) compatible with the pairs (Battey and Cox 2020). See `Options` for the rest."""
    confidence_level = require_level(confidence_level)
    found = Plan.of(pairs, models, options).confidence_set(confidence_level)
    require_some(list(found))
    return found


def require_some(parts: Sequence[ModelSet]) -> None:
    if all(part.obstacle for part in parts):
        reasons = {part.obstacle: part.name for part in reversed(parts)}
        raise InputError("No model can apply. " + " ".join(f"{name}: {reason}." for reason, name in reasons.items()))
