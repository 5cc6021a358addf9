"""The likelihoods for paired times. Each returns a profile in the family's θ, in the data's own units."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from adequacy.errors import InputError
from adequacy.family.pairwise import MOST_PAIRS, UncensoredTimes, require_complete
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.likelihoods import smooth
from adequacy.models import Estimator
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel
from adequacy.numerics.profile import Profile, axis_at, maximise, odds_profile
from adequacy.numerics.search import Axis
from adequacy.pairs import recording
from adequacy.results import Array

TIES = {
    "efron": "a tied pair counts once for each arm (Efron)",
    "breslow": "a tied pair counts once for each arm (Breslow)",
    "exact": "tied pairs are left out (the exact conditional rule)",
}


def mixture(sample: Sample, model: FamilyModel) -> Profile:
    surface = Surface.of(sample)
    ratios = LikelihoodRatios(surface, model.lam)
    note = "Pair effects follow an unknown distribution; the interval is approximate, and the se is from its width."
    return Profile(
        ratios.calibrated_drop,
        ratios.axis,
        surface.polish(ratios.best).loglik,
        None,
        note,
        tolerance=5e-3,
        shape=ratios.best.shape,
        shape_ends=ratios.shape_interval if surface.free else None,
    )


def marginal(sample: Sample, model: FamilyModel) -> Profile:
    ratio, note = (
        smooth.MarginalLikelihood(sample.pairs, sample.shape),
        "Uses the ratios T/C, which are free of the pair effects.",
    )
    if sample.shape == "free":
        return _mind_rounding(sample, replace(ratio.fit(note), sandwich_se=None))
    found = maximise(ratio.at_stated_shape, axis_at(ratio.start[0], len(sample.pairs) ** -0.5), note)
    return _mind_rounding(sample, replace(found, shape=sample.shape))


def integrated(sample: Sample, model: FamilyModel) -> Profile:
    censored = sample.pairs.censored or sample.shape == "free"
    note = "Takes the pair effects as gamma. If they are not, " + (
        "it can be biased with censoring or a free shape." if censored else "it stays consistent; use the sandwich se."
    )
    gamma = smooth.GammaLikelihood(sample.pairs, sample.shape)
    return _mind_rounding(sample, gamma.fit(note, consistent=not censored))


def conditional(sample: Sample, model: FamilyModel) -> Profile:
    assert sample.shape != "free"
    complete = UncensoredTimes(sample.pairs, sample.shape)
    times, totals = complete.times * complete.scale, complete.times.sum(axis=0) * complete.scale
    axis = Axis.around(*model.guess(*times), is_ratio=False)
    profile = maximise(
        partial(_conditional_loglik, times.sum(axis=1), totals),
        axis,
        "Conditions on T + C, which removes the pair effects.",
    )
    return _mind_rounding(sample, replace(profile, shape=sample.shape))


def _conditional_loglik(sums: Array, totals: Array, delta: float) -> float:
    gap = 2 * abs(delta)
    if gap < 1e-200:
        return -float(np.log(totals).sum())
    return -float(gap * sums[int(delta < 0)] + np.log(-np.expm1(-gap * totals) / gap).sum())


def profile(sample: Sample, model: FamilyModel, *, modified: bool = False) -> Profile:
    complete = UncensoredTimes(sample.pairs, require_complete(sample.pairs, sample.shape, "likelihood='mixture'"))
    axis, factor = complete.axis(model.lam), complete.scale**model.lam
    assert axis.scale is not None
    if not model.lam:
        note = "For this model it has the same estimate as the marginal likelihood."
    elif not modified:
        note = "Biased, however many pairs there are: it maximises over every pair effect."
    elif model.lam > 0:
        note = "Slightly biased: the Cox-Reid adjustment removes most of the profile likelihood's bias."
    else:
        note = "Biased: for this model the Cox-Reid adjustment increases the profile likelihood's bias."
    loglik = partial(_raw_profile, complete, model.lam, factor, modified)
    found = maximise(loglik, replace(axis, scale=axis.scale / factor), note)
    return _mind_rounding(sample, replace(found, shape=complete.shape, tolerance=1e-6, consistent=not model.lam))


def _raw_profile(complete: UncensoredTimes, lam: float, factor: float, modified: bool, theta: float) -> float:
    return complete.profile(lam, theta * factor, modified=modified)


def first_failure(sample: Sample, model: FamilyModel) -> Profile:
    """The Cox model stratified by pair. Within a pair it is a coin toss with odds ψ², so it has a closed form."""
    (treated, control, tied), ties = sample.pairs.first_failures, sample.ties
    if ties != "exact":
        treated, control = treated + tied, control + tied
    if not treated + control:
        raise InputError("The partial likelihood is flat: in no pair is one member seen to fail first.")
    note = f"The Cox model stratified by pair, valid for any baseline hazard and follow-up; {TIES[ties]}."
    # Any rule for ties is biased, by about this many standard errors.
    biased = tied * abs(treated - control) > 0.5 * (treated + control) ** 1.5
    profile = odds_profile(treated, control, 2, note + " Biased here by the many ties." * biased)
    loglik = profile.loglik + tied * math.log(2) * (ties == "efron")
    return replace(profile, loglik=loglik, shape=1.0 if sample.shape == "free" else sample.shape, consistent=not biased)


def _mind_rounding(sample: Sample, profile: Profile) -> Profile:
    if not recording.midpoints_mislead(sample.pairs):
        return profile
    note = f"{profile.note} Biased here, since it takes rounded times at their cells' midpoints; use 'mixture'."
    return replace(profile, note=note, consistent=False)


def _censored(sample: Sample) -> str | None:
    return "censored times" if sample.pairs.censored else None


def _censored_or_free(sample: Sample) -> str | None:
    return _censored(sample) or ("a free shape" if sample.free else None)


def _too_many(sample: Sample) -> str | None:
    return _censored_or_free(sample) or (f"over {MOST_PAIRS:,} pairs" if len(sample.pairs) > MOST_PAIRS else None)


def _rounded(sample: Sample) -> bool:
    return recording.midpoints_mislead(sample.pairs)


ESTIMATORS = (
    Estimator("marginal", marginal, _censored, _rounded),
    Estimator("conditional", conditional, _censored_or_free, _rounded),
    Estimator("mixture", mixture),
    Estimator("integrated", integrated),
    Estimator("partial", first_failure),
    Estimator("modified-profile", partial(profile, modified=True), _too_many),
    Estimator("profile", profile, _too_many),
)
