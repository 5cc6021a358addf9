"""The likelihoods for paired times. Each returns a profile in the family's θ, in the data's own units."""

from dataclasses import replace
from functools import partial

import numpy as np

from adequacy.likelihoods import smooth
from adequacy.likelihoods.pairwise import MOST_PAIRS, UncensoredTimes
from adequacy.models import Estimator
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel, half_rate_difference
from adequacy.numerics.profile import Profile, axis_at, maximise
from adequacy.numerics.search import Axis
from adequacy.results import Array


def marginal(sample: Sample, model: FamilyModel) -> Profile:
    ratio = smooth.MarginalLikelihood(sample.pairs, sample.shape)
    note = "Uses the ratios T/C, which are free of the pair effects."
    if sample.free:
        return _as_recorded(sample, smooth.Peak(ratio).profile(note))
    found = maximise(ratio.at_stated_shape, axis_at(ratio.start[0], len(sample.pairs) ** -0.5), note)
    return _as_recorded(sample, found)


def integrated(sample: Sample, model: FamilyModel) -> Profile:
    censored = sample.pairs.censored or sample.free
    note = "Takes the pair effects as gamma. If they are not, " + (
        "it can be biased with censoring or a free shape." if censored else "it stays consistent; use the sandwich se."
    )
    gamma = smooth.GammaLikelihood(sample.pairs, sample.shape)
    peak = smooth.Peak(gamma)
    found = replace(peak.profile(note), sandwich_se=peak.sandwich_se, nuisance=gamma.nuisance(peak.best))
    return _as_recorded(sample, replace(found, consistent=not censored))


def conditional(sample: Sample, model: FamilyModel) -> Profile:
    complete = UncensoredTimes(sample.pairs, sample.stated_shape)
    times = complete.times * complete.scale
    axis = Axis.around(*half_rate_difference(*times), is_ratio=False)
    profile = maximise(
        partial(_conditional_loglik, times.sum(axis=1), times.sum(axis=0)),
        axis,
        "Conditions on T + C, which removes the pair effects.",
    )
    return _as_recorded(sample, profile)


def _conditional_loglik(sums: Array, totals: Array, delta: float) -> float:
    gap = 2 * abs(delta)
    if gap < 1e-200:
        return -float(np.log(totals).sum())
    return -float(gap * sums[int(delta < 0)] + np.log(-np.expm1(-gap * totals) / gap).sum())


def profile(sample: Sample, model: FamilyModel, *, modified: bool = False) -> Profile:
    complete = UncensoredTimes(sample.pairs, sample.stated_shape)
    if not model.lam:
        note = "For this model it has the same estimate as the marginal likelihood."
    elif not modified:
        note = "Biased, however many pairs there are: it maximises over every pair effect."
    elif model.lam > 0:
        note = "Slightly biased: the Cox-Reid adjustment removes most of the profile likelihood's bias."
    else:
        note = "Biased: for this model the Cox-Reid adjustment increases the profile likelihood's bias."
    found = maximise(partial(complete.profile, model.lam, modified=modified), complete.axis(model.lam), note)
    return _as_recorded(sample, replace(found, tolerance=1e-6, consistent=not model.lam))


def _as_recorded(sample: Sample, profile: Profile) -> Profile:
    """The profile with the stated shape, and with a warning if rounding biases it."""
    if not sample.free:
        profile = replace(profile, shape=sample.stated_shape)
    if not _rounded(sample):
        return profile
    note = f"{profile.note} Biased here, since it takes rounded times at their cells' midpoints; use 'balance'."
    return replace(profile, note=note, consistent=False)


def _not_pairs(sample: Sample) -> str | None:
    return "larger sets or delayed entry" if sample.pairs.design else None


def _censored(sample: Sample) -> str | None:
    return "censored times" if sample.pairs.censored else _not_pairs(sample)


def _censored_or_free(sample: Sample) -> str | None:
    return _censored(sample) or ("a free shape" if sample.free else None)


def _too_many(sample: Sample) -> str | None:
    return _censored_or_free(sample) or (f"over {MOST_PAIRS:,} pairs" if len(sample.pairs) > MOST_PAIRS else None)


def _thousands(sample: Sample) -> bool:
    return len(sample.pairs) > 2000


def _rounded(sample: Sample) -> bool:
    return sample.recording.midpoints_mislead


ESTIMATORS = (
    Estimator("marginal", marginal, _censored, _rounded),
    Estimator("conditional", conditional, _censored_or_free, _rounded),
    Estimator("integrated", integrated, _not_pairs),
    Estimator("modified-profile", partial(profile, modified=True), _too_many, slow=_thousands),
    Estimator("profile", profile, _too_many, slow=_thousands),
)
