"""The methods of checking a model, and the choice of one for each model."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from adequacy import signs
from adequacy.balance.clocks import Clocks
from adequacy.balance.estimate import first_shape
from adequacy.confidence_sets.any_shape import AnyShape
from adequacy.confidence_sets.conditional import ConditionalTest
from adequacy.confidence_sets.inverting import Test
from adequacy.confidence_sets.likelihood import LikelihoodTest
from adequacy.confidence_sets.score import BalanceTest, ScoreTest
from adequacy.errors import require_choice
from adequacy.family.surface import mixture_obstacle
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.models.shapes import starting_shape
from adequacy.results import SMALLEST_PVALUE
from adequacy.scores import Scores
from adequacy.sufficiency import Projection

# The exact search over a free shape costs some forty searches at a stated one. This bounds pairs times draws.
_FREE_SHAPE_WORK = 1000
_DESIGNS = {"sets": "sets larger than pairs", "entry": "delayed entry", "exposure": "exposure"}
_FIRST_FAILURES = "Given who is at risk, censoring says nothing about which arm fails next."


@dataclass(frozen=True)
class Method(ABC):
    """`description` completes "the model was checked ...". Only an `exact` method's checks can be exact."""

    name: str
    description: str
    assumptions: str
    exact = False
    resamples = False

    def obstacle(self, sample: Sample, model: Model) -> str | None:
        """Why it cannot take these data, if so."""
        return None

    def suits(self, sample: Sample) -> bool:
        """Whether "auto" should choose it, if a later one would do."""
        return True

    def describe(self, model: Model) -> str:
        return self.description

    @abstractmethod
    def test(self, sample: Sample, model: Any, n_resamples: int, n_jobs: int | None) -> Test: ...


@dataclass(frozen=True)
class _Conditional(Method):
    ks_only: bool = False
    exact = True

    def obstacle(self, sample: Sample, model: Model) -> str | None:
        pairs = sample.pairs
        if pairs.censored:
            return "censored times have no exact residuals"
        if lacking := sorted(pairs.design - set(model.takes)):
            return f"the model's residuals do not allow for {_DESIGNS[lacking[0]]}"
        if sample.cells and sample.coarse:
            return f"times recorded in steps of {sample.cells.step:.3g} are too coarse for it at {len(pairs):,} pairs"
        return None

    def suits(self, sample: Sample) -> bool:
        work = len(sample.pairs) * len(sample.roundings) * (4 if sample.rounded else 1)
        return not (self.ks_only or (sample.free and work > _FREE_SHAPE_WORK))

    def describe(self, model: Model) -> str:
        battery = model.battery or Projection
        tests = [] if self.ks_only else [getattr(battery, "names", {}).get(name, name) for name in battery.shares]
        if self.ks_only or sum(battery.shares.values()) < 0.999:
            tests.append("the Kolmogorov-Smirnov test")
        return f"{self.description} ({'; '.join(tests)})"

    def test(self, sample: Sample, model: Model, n_resamples: int, n_jobs: int | None) -> Test:
        at = partial(ConditionalTest, sample, model, self.name, self.ks_only, n_jobs)
        return AnyShape(sample, at, math.log(starting_shape(sample.pairs))) if sample.free else at(sample.stated_shape)


class _Balance(Method):
    def obstacle(self, sample: Sample, model: Model) -> str | None:
        clocks = sample.once(Clocks.of)
        # A window of Simpson's rule spans two cells, and a censored member may miss the last.
        if sample.cells and np.max(clocks.stop - clocks.start) < 2:
            return f"times recorded in steps of {sample.cells.step:.3g} take too few values to show their law"
        return None

    def test(self, sample: Sample, model: Any, n_resamples: int, n_jobs: int | None) -> Test:
        at = partial(BalanceTest.of, sample, model, self.name)
        return AnyShape(sample, at, sample.once(first_shape)) if sample.free else at(sample.stated_shape)


class _Likelihood(Method):
    resamples = True

    def obstacle(self, sample: Sample, model: Model) -> str | None:
        return mixture_obstacle(sample)

    def suits(self, sample: Sample) -> bool:
        return False

    def test(self, sample: Sample, model: Any, n_resamples: int, n_jobs: int | None) -> Test:
        return LikelihoodTest(sample, model, self.name, n_resamples, n_jobs)


@dataclass(frozen=True)
class ScoreMethod(Method):
    scores: type[Scores]

    def test(self, sample: Sample, model: Model, n_resamples: int, n_jobs: int | None) -> Test:
        return ScoreTest(sample, self.name, (self.scores, model))


_SUFFICIENT = "conditionally on a statistic sufficient for the pair effects"
_ANY_EFFECTS = "Nothing is assumed about the pair effects."
_LISTED = (
    _Conditional("conditional", _SUFFICIENT, _ANY_EFFECTS),
    _Conditional("ks", _SUFFICIENT, _ANY_EFFECTS, ks_only=True),
    _Balance(
        "balance",
        "by balances of the arms' weighted events and time at risk, which have mean zero in every pair, with "
        "z-tests for the effect, scale, shape and baseline and, where it exists, the censored Kolmogorov-Smirnov test",
        "Censoring is independent of the times given the pair; it may depend on the pair effect and on the arm.",
    ),
    _Likelihood(
        "likelihood",
        "by likelihood ratios with a nonparametric distribution of pair effects (Kiefer and Wolfowitz 1956), "
        "calibrated by a parametric bootstrap",
        "Pair effects are independent draws from one distribution, and censoring is unrelated to them.",
    ),
    ScoreMethod("log-rank", "by the stratified Cox model's weighted scores", _FIRST_FAILURES, signs.HazardRatioScores),
    ScoreMethod(
        "lin-ying", "by Lin and Ying's (1994) scores within pairs", _FIRST_FAILURES, signs.HazardDifferenceScores
    ),
    ScoreMethod("sign", "by weighted sign tests of the rescaled times", _FIRST_FAILURES, signs.TimeRatioScores),
    ScoreMethod("symmetry", "by self-normalised sums of the bounded differences", _ANY_EFFECTS, signs.SymmetryScores),
    ScoreMethod(
        "thinning",
        "by self-normalised sums of the differences, after thinning or adding Poisson counts to remove the effect",
        _ANY_EFFECTS,
        signs.ThinningScores,
    ),
    ScoreMethod(
        "hypergeometric", "conditionally on each pair's number of positives", _ANY_EFFECTS, signs.OddsRatioScores
    ),
    ScoreMethod("means", "by score tests of the balance of the arms' means", _ANY_EFFECTS, signs.MeanScores),
)
METHODS = {method.name: method for method in _LISTED}


def choose(sample: Sample, model: Model, name: str) -> Method | str:
    """The method named, or for "auto" the model's first that suits the data; or else why there is none."""
    if name not in ("auto", *model.methods):
        return f"the method {name!r} is not one of its own ({', '.join(model.methods)})"
    listed = [METHODS[require_choice(own, METHODS, "method")] for own in model.methods]
    usable = [method for method in listed if not method.obstacle(sample, model)]
    if chosen := [m for m in usable if name == m.name or (name == "auto" and not m.resamples)]:
        return max(chosen, key=lambda method: method.suits(sample))
    refused = [m for m in listed if m.suits(sample) or m is listed[0]][-1] if name == "auto" else METHODS[name]
    advice = f"; use method={usable[0].name!r} or 'auto'" if usable and not usable[0].resamples else ""
    return f"the method {refused.name!r} cannot be used, because {refused.obstacle(sample, model)}{advice}"


def no_effect_pvalue(sample: Sample) -> float:
    """From the kind's first model that assumes no law."""
    model = (sample.kind.distribution_free or sample.kind.models)[0]
    method: Any = METHODS[model.methods[0]]
    return max(sample.once(method.scores, model).no_effect_pvalue(), SMALLEST_PVALUE)
