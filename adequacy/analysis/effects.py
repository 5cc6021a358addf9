"""Estimates beyond each model's own: the effect within groups of a covariate, and limits of agreement."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.likelihoods.fitting import can_fit, fit_sample
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.pairs import Pairs
from adequacy.pairs.data import MIN_PAIRS
from adequacy.results import Array, FrozenDict, Interval

AGREEMENT = 1.96


@dataclass(frozen=True)
class Estimate:
    """A contrast, treated against control, with its interval."""

    contrast: float
    interval: Interval


@dataclass(frozen=True)
class Group:
    """The sets at one level, or in one third, of a covariate. A model that cannot be fitted there has no estimate."""

    label: str
    n: int
    estimates: Mapping[str, Estimate]


def by_covariate(sample: Sample, models: Sequence[Model], confidence_level: float) -> Mapping[str, tuple[Group, ...]]:
    def group(label: str, sets: Array) -> Group:
        part = sample.take(sets) if sets.size >= MIN_PAIRS else None
        fits = [fit_sample(part, m, None, confidence_level) for m in models if part and can_fit(part, m)]
        return Group(
            label, sets.size, FrozenDict({f.model.name: Estimate(f.contrast, f.contrast_interval) for f in fits})
        )

    covariates = sample.pairs.covariates.items()
    return FrozenDict({name: tuple(group(*item) for item in c.groups().items()) for name, c in covariates})


@dataclass(frozen=True)
class Limits:
    """Bland and Altman's 95% limits of agreement, each with its exact interval for normal differences."""

    lower: float
    upper: float
    lower_interval: Interval
    upper_interval: Interval


def limits_of_agreement(pairs: Pairs, model: Model, confidence_level: float) -> Limits:
    """On the model's scale: differences, or ratios."""
    values = np.log(pairs.outcomes) if model.is_ratio else pairs.outcomes
    differences, root = values[0] - values[1], math.sqrt(len(pairs))
    tails = (1 + confidence_level * np.array([-1, 1])) / 2
    near, far = special.nctdtrit(len(pairs) - 1, AGREEMENT * root, tails) / root
    multiples = np.array([-AGREEMENT, AGREEMENT, -far, -near, near, far])
    ends = differences.mean() + differences.std(ddof=1) * multiples
    lower, upper, *rest = (np.exp(np.minimum(ends, 700)) if model.is_ratio else ends).tolist()
    return Limits(lower, upper, (rest[0], rest[1]), (rest[2], rest[3]))
