"""Estimates for the models that assume no law: the roots of their sums."""

from dataclasses import replace
from functools import partial

import numpy as np

from adequacy import signs
from adequacy.models import Estimator, Model
from adequacy.models.sample import Sample
from adequacy.numerics.profile import Profile, axis_at, odds_profile
from adequacy.scores import Scores


def _root(scores: type[Scores], note: str, sample: Sample, model: Model) -> Profile:
    return sample.once(scores, model).profile(note)


def _conditional_odds(sample: Sample, model: Model) -> Profile:
    scores = sample.once(signs.OddsRatioScores, model)
    counts, number = scores.patterns.counts, scores.patterns.number
    if np.all(counts[:2] == 1):
        return odds_profile(counts[2] @ number, counts[3] @ number, "McNemar's binomial, with the exact interval.")
    theta, se = scores.odds.peak
    found = scores.profile("The conditional likelihood, with a score interval corrected for continuity.")
    return replace(found, axis=axis_at(theta, se), se=se, loglik=scores.odds.loglik(theta))


ESTIMATORS = (
    Estimator(
        "lin-ying", partial(_root, signs.HazardDifferenceScores, "Lin and Ying's estimate, weighted by 1/hazard.")
    ),
    Estimator("sign", partial(_root, signs.TimeRatioScores, "The ratio at which each arm fails first equally often.")),
    Estimator(
        "means", partial(_root, signs.MeanScores, "The arms' means, with a score interval and a sandwich variance.")
    ),
    Estimator("conditional-odds", _conditional_odds),
)
