"""The likelihoods for paired times. Each returns a profile in the family's θ, in the data's own units."""

from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from adequacy.balance import estimate as balance
from adequacy.family import resampling
from adequacy.family.calibration import THETA_WIDENING
from adequacy.family.pairwise import MOST_PAIRS, UncensoredTimes
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface, mixture_obstacle
from adequacy.likelihoods import smooth
from adequacy.models import Estimator, Model
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel
from adequacy.numerics.profile import Profile, axis_at, maximise
from adequacy.numerics.search import Axis
from adequacy.pairs import recording
from adequacy.results import Array
from adequacy.signs.first_failure import cox_readings
from adequacy.signs.odds import spanning_profile
from adequacy.signs.risk import readings

TIES = {
    "range": "tied events count half for each arm, and the interval spans every share of them that could be true",
    "efron": "a tied pair counts once for each arm (Efron)",
    "breslow": "a tied pair counts once for each arm (Breslow)",
    "exact": "tied pairs are left out (the exact conditional rule)",
}
_RESAMPLES = 99


def mixture(sample: Sample, model: FamilyModel) -> Profile:
    surface = Surface.of(sample)
    ratios = LikelihoodRatios(surface, model.lam)
    # No one factor serves every study once the shape is free.
    bootstrap = resampling.bootstrap(ratios, _RESAMPLES, sample.seed, None, whole=False) if sample.free else None
    basis = f"a bootstrap of {_RESAMPLES} samples" if bootstrap else "a χ² law widened by a fixed factor"
    return Profile(
        partial(ratios.drop, widening=bootstrap.theta_widening if bootstrap else THETA_WIDENING),
        ratios.axis,
        surface.polish(ratios.best).loglik,
        None,
        f"Pair effects follow one unknown distribution, unrelated to censoring. The interval is from {basis}.",
        tolerance=5e-3,
        shape=ratios.best.shape,
        shape_ends=partial(ratios.shape_interval, bootstrap) if bootstrap else None,
    )


def marginal(sample: Sample, model: FamilyModel) -> Profile:
    ratio, note = (
        smooth.MarginalLikelihood(sample.pairs, sample.shape),
        "Uses the ratios T/C, which are free of the pair effects.",
    )
    if sample.free:
        return _mind_rounding(sample, replace(ratio.fit(note), sandwich_se=None))
    found = maximise(ratio.at_stated_shape, axis_at(ratio.start[0], len(sample.pairs) ** -0.5), note)
    return _mind_rounding(sample, replace(found, shape=sample.stated_shape))


def integrated(sample: Sample, model: FamilyModel) -> Profile:
    censored = sample.pairs.censored or sample.free
    note = "Takes the pair effects as gamma. If they are not, " + (
        "it can be biased with censoring or a free shape." if censored else "it stays consistent; use the sandwich se."
    )
    gamma = smooth.GammaLikelihood(sample.pairs, sample.shape)
    return _mind_rounding(sample, gamma.fit(note, consistent=not censored))


def conditional(sample: Sample, model: FamilyModel) -> Profile:
    complete = UncensoredTimes(sample.pairs, sample.stated_shape)
    times, totals = complete.times * complete.scale, complete.times.sum(axis=0) * complete.scale
    axis = Axis.around(*model.guess(*times), is_ratio=False)
    profile = maximise(
        partial(_conditional_loglik, times.sum(axis=1), totals),
        axis,
        "Conditions on T + C, which removes the pair effects.",
    )
    return _mind_rounding(sample, replace(profile, shape=sample.stated_shape))


def _conditional_loglik(sums: Array, totals: Array, delta: float) -> float:
    gap = 2 * abs(delta)
    if gap < 1e-200:
        return -float(np.log(totals).sum())
    return -float(gap * sums[int(delta < 0)] + np.log(-np.expm1(-gap * totals) / gap).sum())


def profile(sample: Sample, model: FamilyModel, *, modified: bool = False) -> Profile:
    complete = UncensoredTimes(sample.pairs, sample.stated_shape)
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


def cox(sample: Sample, model: Model, *, wald: bool, power: int) -> Profile:
    """The Cox model stratified by set, in the log hazard ratio over `power`."""
    readings = cox_readings(sample)
    (n1, n0, d1, d0), number = readings[0].patterns.counts, readings[0].patterns.number
    note = "The Cox model stratified by pair, valid for any baseline hazard and follow-up"
    # Each of the classical rules is biased, by about this many standard errors.
    bias = (number @ (d1 + d0 > 1)) * abs(number @ (d1 * n0 - d0 * n1)) / (number @ (d1 + d0) + 1) ** 1.5
    biased = sample.ties != "range" and bool(bias > 0.5)
    note += f"; {TIES[sample.ties]}" * readings[0].patterns.tied + "." + " Biased here by the many ties." * biased
    found = spanning_profile(readings, note, wald=wald, power=power)
    return replace(found, consistent=not biased, shape=1.0 if wald else sample.stated_shape)


def _mind_rounding(sample: Sample, profile: Profile) -> Profile:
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


def _no_mixture(sample: Sample) -> str | None:
    return (obstacle := mixture_obstacle(sample)) and f"these data, since {obstacle}"


def _no_first_failure(sample: Sample) -> str | None:
    return None if sample.once(readings)[0].sets.size else "no event at which both arms are at risk"


def _thousands(sample: Sample) -> bool:
    return len(sample.pairs) > 2000


def _rounded(sample: Sample) -> bool:
    return sample.coarse or recording.midpoints_mislead(sample.pairs)


ESTIMATORS = (
    Estimator("marginal", marginal, _censored, _rounded),
    Estimator("conditional", conditional, _censored_or_free, _rounded),
    Estimator("balance", balance.profile),
    Estimator("mixture", mixture, _no_mixture, slow=attrgetter("free")),
    Estimator("integrated", integrated, _not_pairs),
    Estimator("partial", partial(cox, wald=False, power=2), _no_first_failure),
    Estimator("cox", partial(cox, wald=True, power=1), _no_first_failure),
    Estimator("modified-profile", partial(profile, modified=True), _too_many, slow=_thousands),
    Estimator("profile", profile, _too_many, slow=_thousands),
)
