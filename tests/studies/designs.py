"""Studies with covariates, larger sets, exposure, delayed entry and binary outcomes."""

from functools import partial
from itertools import permutations

import numpy as np

import adequacy as aq
from adequacy.analysis.planning import Point, _search
from adequacy.models import BUILT_IN, KINDS
from tests import generators as g
from tests.studies import in_r
from tests.studies.harness import by_model, cells, percent, runs, table

FAMILIES = {
    "exponential, exact": (g.exponential, g.EXPONENTIAL, {}),
    "exponential, 35% censored": (g.exponential, g.EXPONENTIAL, {"censored": 0.35}),
    "any hazard": (g.cohort, g.HAZARDS, {}),
    "normal": (g.measurements, ("normal", "lognormal"), {}),
    "any errors": (g.measurements, ("difference", "ratio"), {"errors": "skewed"}),
    "Poisson": (g.counts, ("poisson-ratio", "poisson-difference"), {}),
    "any counts": (g.counts, ("count-ratio", "count-difference"), {"noise": "gamma"}),
    "binary": (g.binary, ("odds-ratio", "risk-ratio", "risk-difference"), {"risk": 0.25}),
}


def _row(family, label, sizes=(20, 200), **design):
    make, models, settings = FAMILIES[family]
    found = [
        table(make, models, n, 200, (family, label), powered=0.15 * (n == 200), **settings, **design) for n in sizes
    ]
    return {"models": family, "design": label} | cells(np.concatenate(found, axis=1))


def designs():
    """Covariates, larger sets, exposure and delayed entry.

    Per cent coverage of the 95% set and interval for each model, in the order of the reference page, pooled over 200
    samples of 20 sets and 200 of 200 (simulation error 1.1); and the power at 200 sets, from about 30. Covariates are
    in turn normal, lognormal with log standard deviation 1.5, and a factor with a level that 3% have; all predict
    risk. Mixed sets are 1:1 to 1:10 and 3:3. Varied exposures span 100-fold within each arm.
    """
    for family in FAMILIES:
        yield _row(family, "1 covariate", covariates=1)
        yield _row(family, "10 covariates", covariates=10)
        if "exact" not in family:
            yield _row(family, "mixed sets, 3 covariates", sets="mixed", covariates=3)
    for family in ("Poisson", "any counts"):
        for exposure in ("100 to 1", "1 to 100", "varied"):
            yield _row(family, f"exposures {exposure}", exposure=exposure, mean=1.0)
    for family in ("exponential, 35% censored", "any hazard"):
        yield _row(family, "delayed entry", entry=True)
        yield _row(family, "delayed entry, 1:3 sets", entry=True, sets="1:3")


def few_discordant():
    """Binary outcomes with few discordant pairs.

    Per cent coverage for a true odds ratio of 2 / risk ratio of 2 / risk difference of 0.05, from 600 samples
    (simulation error 0.9). Without covariates there is no power to tell them apart.
    """
    make, models, _ = FAMILIES["binary"]
    for n, risk in ((10, 0.2), (30, 0.03), (100, 0.02), (100, 0.3), (2000, 0.002)):
        found = table(make, models, n, 600, risk, powered=0, risk=risk)
        yield {
            "pairs": f"{n:,}",
            "median risk": risk,
            "set": by_model(found[..., 0]),
            "interval": by_model(found[..., 1]),
        }


def _missed(kind, n, size, treated, control, rng):
    """For the ratio and then the difference: whether the truth is below and above the interval, and out of the set."""
    pairs = g.unequal_arms(kind, n, size, treated, control, rng)
    found = []
    for lam, truth in enumerate((treated / control, treated - control)):
        model = KINDS[kind].line(lam)
        try:
            low, high = aq.fit(pairs, model).interval
            found += [truth < low, truth > high, (model, truth) not in aq.confidence_set(pairs, models=model)]
        except aq.InputError:
            found += [np.nan] * 3
    return found


def unequal_arms():
    """Arms of unequal size.

    Per cent of 1,000 samples in which the truth lies below + above the 95% interval (simulation error 0.5 at 2.5);
    then in which it is not among the compatible effects. Each set has one treated member or unit of exposure. Times are
    followed to 1. Measurements are lognormal, with a log standard deviation of 1.5 within sets, as costs can be.
    """
    settings = {
        "counts": [(100, 100, 0.015, 0.003), (100, 10, 0.005, 0.02), (100, 0.1, 0.3, 0.1), (30, 5, 3, 1)],
        "binary": [(100, 10, 0.025, 0.015), (100, 10, 0.975, 0.985), (30, 4, 0.6, 0.3), (30, 4, 0.1, 0.4)],
        "times": [(100, 10, 0.025, 0.01), (100, 4, 0.01, 0.04), (30, 4, 1, 0.5)],
        "measurements": [(40, 5, 1, 1), (100, 10, 1, 1), (1000, 4, 1, 1)],
    }
    for kind, listed in settings.items():
        for n, size, treated, control in listed:
            missed = [percent(column) for column in runs(_missed, 1000, kind, n, size, treated, control).T]
            yield {
                "outcomes": kind,
                "sets": f"{n:,} of 1:{size}",
                "treated, control level": f"{treated}, {control}",
                "ratio": "{} + {}; {}".format(*missed[:3]),
                "difference": "{} + {}; {}".format(*missed[3:]),
            }


def _without_effect(model, n, size, levels, rng):
    model = BUILT_IN[model]
    pairs = g.long_tailed(model.kind, n, size, rng, levels)
    low, high = aq.fit(pairs, model).interval
    return (model, model.no_effect) in aq.confidence_set(pairs, models=model), low <= model.no_effect <= high


def long_tails():
    """Larger sets with long tails, and a covariate that predicts nothing.

    Per cent coverage of the set / interval when there is no effect, from 600 samples (simulation error 0.9). Counts
    have gamma noise of shape 0.2. Measurements are lognormal, but seven in ten are zero. The covariate is a factor.
    """
    designs = {"50 sets of 1:10": (50, 10, 0), "200 sets of 1:4, 20 levels": (200, 4, 20)}
    for kind in KINDS.values():
        for model in kind.without_law:
            found = {label: runs(_without_effect, 600, model.name, *design) for label, design in designs.items()}
            yield {"model": model.name} | {label: by_model(scores.T) for label, scores in found.items()}


def _excluded(make, true, wrong, n, settings, rng):
    return wrong not in aq.confidence_set(make(true, n, rng, **settings), models=wrong)


def covariate_gain():
    """What a covariate adds.

    Per cent of 150 samples (simulation error 4) of 200 pairs, 35% censored, in which the balance check excludes the
    wrong model; without and with a covariate correlated 0.8 with the log pair effect.
    """
    for true, wrong in permutations(g.EXPONENTIAL, 2):
        task, row = partial(_excluded, g.exponential), {"true model": true, "wrong model": wrong}
        for name, k in (("without", 0), ("with", 1)):
            row[name] = percent(runs(task, 150, true, wrong, 200, {"censored": 0.35, "covariates": k}), 0)
        yield row


def _ours(true, wrong, covariates, n, count):
    found = runs(partial(_excluded, g.aged), count, true, wrong, n, {"covariates": covariates})
    return Point(n, int(found.sum()), found.size)


def _theirs(test, n, count):
    samples = [g.aged("hazard-difference", n, np.random.default_rng([n, i]), True) for i in range(count)]
    return Point(n, in_r.rejections(test, samples), count)


def cohort_pairs_needed():
    """Pairs needed in a cohort, with and without a covariate.

    The pairs at which the wrong model is excluded in 80% of samples (simulation error about 1.5%; 4% for R), in a
    Gompertz cohort matched on age, with a hazard ratio of 2 or a hazard difference of 0.03 a year. R's `cox.zph`,
    and the likelihood ratio for an interaction with age in the stratified Cox model, test only the hazard ratio.
    """

    def needed(run, simulations):
        found = _search(run, 0.8, simulations, 20_000)[1]
        return f"{found:,}" if found else "over 20,000"

    for true, wrong in permutations(g.HAZARDS[:2]):
        row = {"true model": true, "wrong model": wrong}
        row |= {
            name: needed(partial(_ours, true, wrong, k), 4000 if k else 200)
            for name, k in (("without age", 0), ("with age", 1))
        }
        tests = ("cox.zph", "Cox interaction")
        yield row | {
            t: needed(partial(_theirs, t), 80 if t == "cox.zph" else 600) if wrong == "hazard-ratio" else "cannot test"
            for t in tests
        }
