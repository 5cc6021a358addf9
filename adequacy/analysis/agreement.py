"""Limits of agreement between two ways of measuring."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.models import Model
from adequacy.pairs import Pairs
from adequacy.results import Interval

AGREEMENT = 1.96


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
    differences = values[0] - values[1]
    root = math.sqrt(len(pairs))
    tails = (1 + confidence_level * np.array([-1, 1])) / 2
    near, far = special.nctdtrit(len(pairs) - 1, AGREEMENT * root, tails) / root
    multiples = np.array([-AGREEMENT, AGREEMENT, -far, -near, near, far])
    ends = differences.mean() + differences.std(ddof=1) * multiples
    lower, upper, *rest = (np.exp(np.minimum(ends, 700)) if model.is_ratio else ends).tolist()
    return Limits(lower, upper, (rest[0], rest[1]), (rest[2], rest[3]))
