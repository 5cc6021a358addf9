"""Studies of the mixture likelihood."""

from functools import partial
from itertools import product

import numpy as np

import adequacy as aq
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models import BUILT_IN
from tests import generators
from tests.oracles import grid_loglik
from tests.scenarios import LEVELS, STANDARD, family_pairs, standard
from tests.studies.harness import percent, runs, seeded, settled


def _lam_hat(lam, levels, likelihood, rng):
    pairs = family_pairs(lam, 0.55, LEVELS[levels](4000, rng), rng)
    return aq.fit_family(pairs, likelihood=likelihood).lam


def consistency():
    """Estimating λ.

    The median λ̂ at 4,000 pairs with θ = 0.55: by the mixture likelihood over 60 samples, and in brackets by
    the profile likelihood over 3. The search is limited to ±2.
    """
    for lam in (-1, -0.5, 0, 0.5, 1):
        yield {"true λ": lam} | {
            f"{levels} pair effects": "{:.2f} ({:.2f})".format(
                np.median(runs(_lam_hat, 60, lam, levels, "mixture")),
                np.median(runs(_lam_hat, 3, lam, levels, "profile")),
            )
            for levels in ("lognormal", "gamma", "two-point")
        }


def _lam_covered(lam, n, censored, rng):
    pairs = family_pairs(lam, 0.55, LEVELS["lognormal"](n, rng), rng)
    if censored:
        limit = rng.uniform(0, 3.5 * np.median(pairs.outcomes), n)
        events = pairs.outcomes <= limit
        pairs = aq.Pairs(*np.minimum(pairs.outcomes, limit), treated_event=events[0], control_event=events[1])
    low, high = aq.fit_family(pairs).lam_interval
    return [low <= lam <= high]


def lam_coverage():
    """Coverage of the mixture's λ.

    Per cent coverage of `fit_family`'s 95% interval, with θ = 0.55 and lognormal pair effects, from 150 samples
    (simulation error 1.8). Each cell is without censoring / with about 45% censored.
    """
    for lam in (-1, -0.5, 0, 0.5, 1):
        row = {"true λ": lam}
        for n in (60, 300, 2000):
            found = (settled(partial(seeded, _lam_covered, (lam, n, cut)), 150, [0]) for cut in (False, True))
            row[f"{n:,} pairs"] = " / ".join(map(percent, found))
        yield row


def _error(model, rng):
    pairs = standard(model, 100_000, rng, spread=0, level=LEVELS["two-point"](100_000, rng))
    fit = aq.fit(pairs, model, likelihood="mixture")
    near = np.r_[np.arange(-0.3, 0.3, 0.02), np.arange(-0.049, 0.05, 0.002)]
    anchors = np.r_[np.arange(-6, 11, 0.1), np.log(0.3) + near, np.log(3) + near]
    return grid_loglik(pairs, model, fit.effect, np.exp(anchors)) - fit.loglik


def accuracy():
    """Numerical error of the mixture log-likelihood.

    At 100,000 pairs with two-point pair effects, in 3 samples: what a separate solver gains over the reported
    value, using unmerged pairs and a fixed grid whose step is 0.002 around the two points. A gain above
    zero is our error; one below zero is the grid's.
    """
    for model in STANDARD:
        yield {"model": model, "gain": ", ".join(f"{gain:+.4f}" for gain in runs(_error, 3, model))}


def _ratios(model, n, censored, ratio, shape, rng):
    chosen, effect = BUILT_IN[model], ratio**0.5 if model == "multiplicative" else (ratio - 1) / 2
    pairs = generators.exponential(model, n, rng, effect=effect, censored=censored)
    ratios = LikelihoodRatios(Surface(pairs, shape, "nearest"), chosen.lam)
    return ratios.lack_of_fit, ratios.drop(chosen.theta(effect)) if shape == 1 else np.nan


def widening():
    """The two widening factors.

    The 95th percentile of the mixture's likelihood ratio at the truth, over χ²₁'s, from 80 samples of each model
    (simulation error about 12%, so the largest of a column errs on the safe side). `adequacy/family/calibration.py`
    takes the largest of each column, rounded up. With a free shape, θ's interval takes the bootstrap instead.
    """
    settings = [(n, share, 3, 1) for n, share in product((20, 200), (0, 0.7))] + [(1000, 0.35, 3, 1)]
    settings += [(100, 0, 1, 1), (100, 0.35, 100, 1), (20, 0.35, 3, "free"), (200, 0.35, 3, "free")]
    for n, share, ratio, shape in settings:
        found = np.vstack([runs(_ratios, 80, model, n, share, ratio, shape) for model in STANDARD])
        lam, theta = np.quantile(found, 0.95, axis=0) / 3.8415
        row = {"pairs": f"{n:,}", "censored": f"{share:.0%}", "rate ratio": ratio, "shape": shape}
        yield row | {"for λ": f"{lam:.2f}", "for θ": "–" if np.isnan(theta) else f"{theta:.2f}"}


def _bootstrapped(model, rng):
    pairs = generators.exponential(model, 20, rng, censored=0.35)
    return (model, STANDARD[model]) in aq.confidence_set(pairs, models=model, n_resamples=39, rng=rng)


def bootstrap():
    """The likelihood method.

    Per cent coverage of the 95% set with `n_resamples=39`, at 20 pairs with 35% censored, over 40 samples for each
    model (simulation error 2.0).
    """
    yield {"coverage": percent([runs(_bootstrapped, 40, model) for model in STANDARD])}
