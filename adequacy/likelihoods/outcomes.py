"""The likelihoods for paired measurements and counts."""

import math
from dataclasses import replace
from functools import partial

from scipy import special

from adequacy.family.sample import Sample
from adequacy.likelihoods.result import Profile, axis_at
from adequacy.models import Model
from adequacy.numerics.search import Axis
from adequacy.results import Interval


def paired_t(sample: Sample, model: Model) -> Profile:
    effect, se = model.guess(*sample.pairs.outcomes)
    mean, n = model.theta(effect), len(sample.pairs)
    axis = Axis.around(mean, se, is_ratio=False)
    profile = Profile.of(
        partial(_t_loglik, mean, se, n), axis, se, "The differences' likelihood, with the paired t interval."
    )
    return replace(profile, ends=partial(_t_ends, mean, se, n))


def _t_loglik(mean: float, se: float, n: int, delta: float) -> float:
    return -n / 2 * (1 + math.log(2 * math.pi * ((n - 1) * se**2 + (mean - delta) ** 2)))


def _t_ends(mean: float, se: float, n: int, confidence_level: float) -> Interval:
    margin = se * float(special.stdtrit(n - 1, (1 + confidence_level) / 2))
    return mean - margin, mean + margin


def count_ratio(sample: Sample, model: Model) -> Profile:
    treated, control = sample.pairs.outcomes.sum(axis=1).tolist()
    profile = odds_profile(
        treated, control, 1, "Binomial given the pair totals, with the exact Clopper-Pearson interval."
    )
    choices = (
        special.gammaln(sample.pairs.outcomes.sum(axis=0) + 1).sum() - special.gammaln(sample.pairs.outcomes + 1).sum()
    )
    return replace(profile, loglik=profile.loglik + choices, ends=partial(_binomial_ends, treated, control))


def odds_profile(treated: float, control: float, power: int, note: str) -> Profile:
    """The profile for tosses of a coin whose odds of falling to the treated arm are exp(power·θ)."""
    if treated and control:
        theta, se = math.log(treated / control) / power, math.sqrt(1 / treated + 1 / control) / power
    else:
        theta, se = math.copysign(math.inf, treated - control), math.inf
    return Profile.of(partial(_coin_loglik, treated, control, power), axis_at(theta, se), se, note)


def _coin_loglik(treated: float, control: float, power: int, theta: float) -> float:
    return float(treated * special.log_expit(power * theta) + control * special.log_expit(-power * theta))


def _binomial_ends(treated: float, control: float, confidence_level: float) -> Interval:
    def least_log_odds(one: float, other: float) -> float:
        return (
            float(special.logit(special.betaincinv(one, other + 1, (1 - confidence_level) / 2))) if one else -math.inf
        )

    return least_log_odds(treated, control), -least_log_odds(control, treated)


def count_difference(sample: Sample, model: Model) -> Profile:
    (treated, control), n = sample.pairs.outcomes.sum(axis=1).tolist(), len(sample.pairs)
    effect, se = model.guess(*sample.pairs.outcomes)
    note = "The two arms' totals are Poisson, whatever the pair effects; their common level is profiled out."
    return Profile.of(partial(_totals_loglik, treated, control, n), Axis.around(effect, se, is_ratio=False), se, note)


def _totals_loglik(treated: float, control: float, n: int, delta: float) -> float:
    higher, lower, gap = (treated, control, n * delta) if delta >= 0 else (control, treated, -n * delta)
    half = (higher + lower) / 2 - gap
    root = math.sqrt(half * half + 2 * lower * gap)
    level = (half + root) / 2 if half >= 0 else lower * gap / (root - half)
    means = special.xlogy(higher, level + gap) + special.xlogy(lower, level) - 2 * level - gap
    return float(means - math.lgamma(higher + 1) - math.lgamma(lower + 1))
