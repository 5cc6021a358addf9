"""Studies of the likelihoods."""

from itertools import product

import numpy as np

import adequacy as aq
from adequacy.confidence_sets import make_plan
from adequacy.family.estimate import fit_surface
from adequacy.family.surface import Surface
from adequacy.likelihoods import fit_sample
from tests.oracles import grid_loglik
from tests.scenarios import LEVELS, STANDARD, dependent_censoring, family_pairs, rounded, standard
from tests.studies.harness import by_model, percent, runs

SIZES, CENSORING = (20, 50, 200, 1000), (0, 0.35, 0.7)


def _inside(value, interval):
    return interval[0] <= value <= interval[1]


def _covers(plan, model):
    chosen = aq.models.BUILT_IN[model]
    return plan.route(chosen).pvalues(np.array([STANDARD[model]]))[0] > 0.05


def _power(plan, model):
    """The share of the two wrong models that are excluded."""
    return np.mean([not plan.route(other).invert(0.05).intervals for other in plan.models if other.name != model])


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


def _everything(model, n, censoring, rng):
    plan = make_plan(standard(model, n, rng, censoring=censoring), None, method="likelihood")
    chosen = aq.models.BUILT_IN[model]
    return (
        any(_inside(STANDARD[model], piece) for piece in plan.route(chosen).invert(0.05).intervals),
        _inside(STANDARD[model], fit_sample(plan.sample, chosen, None, 0.95).interval),
        _inside(chosen.lam, fit_surface(plan.Surface.of(sample), 0.95).lam_interval),
        _power(plan, model),
    )


def coverage():
    """Coverage and power of the likelihood method.

    Per cent coverage at the 95% level of the likelihood set, of the default estimate's interval and of the
    interval for λ; and the power, as the per cent of wrong models excluded. 500 samples for each model
    (simulation error 0.9).
    """
    for n, censoring in product(SIZES, CENSORING):
        found = np.array([runs(_everything, 500, model, n, censoring) for model in STANDARD])
        columns = zip(("set", "estimate", "λ", "power"), np.moveaxis(found, 2, 0), strict=True)
        yield {"pairs": f"{n:,}", "censored": f"{censoring:.0%}"} | {name: by_model(x) for name, x in columns}


def _at_any_size(model, ratio, censoring, shape, rng):
    effect = ratio**0.5 if model == "multiplicative" else (ratio - 1) / 2
    n, spread = int(rng.choice(SIZES)), float(rng.choice([0, 1, 2]))
    pairs = aq.simulate(model, effect=effect, n=n, spread=spread, censoring=censoring, rng=rng)
    plan, chosen = make_plan(pairs, None, method="likelihood", shape=shape), aq.models.BUILT_IN[model]
    route = plan.route(chosen)
    return route.pvalues(np.array([effect]))[0] > 0.05, route.ratios.calibrated_drop(chosen.theta(effect)) < 3.8415


def effect_sizes():
    """From no effect to a very large one.

    Per cent coverage at the 95% level of the likelihood set, and of the mixture likelihood's interval. The effect is
    given as the rate ratio of a median pair. Each sample has 20, 50, 200 or 1,000 pairs and pair effects with log
    standard deviation 0, 1 or 2, at random. 400 samples for each model (simulation error 1.1).
    """
    for ratio, censoring in product((1, 1.2, 10, 100), CENSORING):
        row = {"rate ratio": ratio, "censored": f"{censoring:.0%}"}
        for shape, label in ((1, ""), ("free", ", free shape")):
            found = np.array([runs(_at_any_size, 400, model, ratio, censoring, shape) for model in STANDARD])
            row |= {f"set{label}": by_model(found[..., 0]), f"interval{label}": by_model(found[..., 1])}
        yield row


def _free(model, n, censoring, shape, rng):
    pairs = standard(model, n, rng, censoring=censoring, shape=shape)
    plan = make_plan(pairs, None, shape="free")
    fit = fit_sample(plan.sample, aq.models.BUILT_IN[model], None, 0.95) if rng.random() < 0.15 else None
    return (
        _covers(plan, model),
        _power(plan, model) if rng.random() < 0.05 else np.nan,
        _inside(STANDARD[model], fit.interval) if fit else np.nan,
        _inside(shape, fit.shape_interval) if fit else np.nan,
    )


def free_shape():
    """A free Weibull shape.

    Per cent coverage of the 95% set with `shape="free"`, over 200 samples for each model at each of the shapes
    0.7 and 2 (simulation error 1.0 by model, 0.8 by shape). Uncensored samples take the conditional method. The
    last three columns pool the models, on a random 15% of the samples (5% for power), so they are rougher.
    """
    for n, censoring in product(SIZES, CENSORING):
        found = np.array([[runs(_free, 200, model, n, censoring, k) for k in (0.7, 2)] for model in STANDARD])
        power, effect, shape = (f"{100 * np.nanmean(found[..., j]):.1f}" for j in (1, 2, 3))
        yield {
            "pairs": f"{n:,}",
            "censored": f"{censoring:.0%}",
            "set, by model": by_model(found[..., 0]),
            "set, shape 0.7 / 2": by_model(found[..., 0].swapaxes(0, 1)),
            "estimate": effect,
            "shape": shape,
            "power": power,
        }


def _all_excluded(model, rng):
    return not aq.confidence_set(standard(model, 200, rng, shape=2, censoring=0.25)).models


def wrong_shape():
    """Power against a wrong shape.

    Per cent of 200 samples (200 pairs, Weibull shape 2, a quarter censored) in which all three exponential
    models are excluded.
    """
    yield {model: percent(runs(_all_excluded, 200, model)) for model in STANDARD}


def _rounded(model, n, zeros, rounding, rng):
    plan = make_plan(rounded(model, n, rng, zeros=zeros, rounding=rounding), None)
    return (
        _covers(plan, model),
        _power(plan, model) if rng.random() < 0.15 else np.nan,
        plan.method == "likelihood",
    )


def rounding():
    """Rounded times.

    Per cent coverage of the 95% set when neither the resolution nor the way of rounding is stated, over 100
    samples for each model and way (simulation error 1.1 in each figure). The lowest cell holds the stated share
    of times, which are zeros unless rounded up. Power is on a random 15% of the samples.
    """
    for n, zeros in product((200, 5000, 100_000), (0.02, 0.1, 0.3)):
        ways = ("nearest", "down", "up")
        found = np.array([[runs(_rounded, 100, model, n, zeros, way) for way in ways] for model in STANDARD])
        yield {
            "pairs": f"{n:,}",
            "lowest cell": f"{zeros:.0%}",
            "by model": by_model(found[..., 0]),
            "nearest / down / up": by_model(found[..., 0].swapaxes(0, 1)),
            "power": f"{100 * np.nanmean(found[..., 1]):.1f}",
            "took the likelihood method": percent(found[..., 2]),
        }


def _completed(model, n, rounding, rng):
    plan = make_plan(rounded(model, n, rng, zeros=0.3, rounding=rounding), None, method="conditional")
    return _covers(plan, model), _power(plan, model) if rng.random() < 0.1 else np.nan


def coarse_conditional():
    """The conditional method on coarsely rounded times.

    As above with 30% in the lowest cell, but with `method="conditional"` named. 30 samples for each model and way,
    pooled (simulation error 1.0); power is on a random tenth of them.
    """
    for n in (200, 5000):
        found = np.concatenate(
            [runs(_completed, 30, m, n, way) for m, way in product(STANDARD, ("nearest", "down", "up"))]
        )
        yield {"pairs": f"{n:,}", "coverage": percent(found[:, 0]), "power": f"{100 * np.nanmean(found[:, 1]):.1f}"}


def _dependent(model, n, correlation, censoring, rng):
    pairs = dependent_censoring(model, n, rng, correlation=correlation, censoring=censoring)
    default, plain = make_plan(pairs, None), make_plan(pairs, None)
    classed = default.Surface.of(sample).classes > 1
    plain.Surface.of(sample) = Surface(pairs, 1.0, "nearest") if classed else default.Surface.of(sample)
    return not _covers(default, model), not _covers(plain, model), classed


def follow_up():
    """Censoring that depends on the pair effect.

    Per cent of samples in which the true model and effect are rejected at the 5% level, when the log of follow-up
    has the stated correlation with the log pair effect. 120 samples for each model, pooled (simulation error 1.1).
    """
    for (n, censoring), correlation in product(((200, 0.5), (1000, 0.5), (1000, 0.7)), (-0.8, -0.4, 0.4, 0.8)):
        found = np.concatenate([runs(_dependent, 120, model, n, correlation, censoring) for model in STANDARD])
        columns = zip(("default", "with one class only", "samples given classes"), found.T, strict=True)
        setting = {"pairs": f"{n:,}", "censored": f"{censoring:.0%}", "correlation": correlation}
        yield setting | {name: percent(x) for name, x in columns}


def _bootstrapped(model, rng):
    return _covers(make_plan(standard(model, 20, rng, censoring=0.35), None, n_resamples=49, rng=rng), model)


def bootstrap():
    """The bootstrap calibration.

    Per cent coverage of the 95% set with `n_resamples=49`, at 20 pairs with 35% censored, over 80 samples for
    each model (simulation error 1.4).
    """
    yield {"coverage": percent([runs(_bootstrapped, 80, model) for model in STANDARD])}
