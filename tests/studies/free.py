"""Studies of the models that assume no law."""

from functools import partial
from itertools import product

import numpy as np

import adequacy as aq
from tests import generators as g
from tests.studies.harness import by_model, cells, percent, runs, seeded, settled, table

SIZES = {10: 200, 50: 200, 500: 200, 5000: 150, 100_000: 12}
# Counts and measurements are quick to draw.
MORE = SIZES | {100_000: 80}


def _rows(make, models, settings, sizes=SIZES):
    """One row for each setting, pooled over the sizes; then one for each size, pooled over the settings."""
    found = {
        (label, n): table(make, models, n, count, label, powered=0.25 * (n == 500), **setting)
        for label, setting in settings.items()
        for n, count in sizes.items()
    }

    def pooled(keys):
        return np.concatenate([found[key] for key in keys], axis=1)

    for label in settings:
        row = cells(pooled([(label, n) for n in sizes]))
        large = pooled([(label, n) for n in sizes if n >= 5000])
        yield (
            {"study": label} | row | {"set, interval from 5,000": f"{percent(large[..., 0])}, {percent(large[..., 1])}"}
        )
    for n in sizes:
        yield {"study": f"all, {n:,} pairs"} | cells(pooled([(label, n) for label in settings]))


def cohorts():
    """Distribution-free models for times.

    Per cent coverage of the 95% set and interval, for a true hazard ratio of 2 / hazard difference of 0.015 a month /
    time ratio of 0.6, and the power at 500 pairs to exclude the other two. Each study has 200 samples of 10, 50 and
    500 pairs, 150 of 5,000 and 12 of 100,000 (simulation error 0.8 for a study, and 1.0 in the last column, which
    pools the models). Visits have a bathtub baseline, and jitter has a standard deviation of 3 days.
    """
    settings = {
        name: {"baseline": name} for name in ("Gompertz", "humped", "bathtub", "pair-specific", "cure fraction")
    }
    settings["drop-out by pair effect and arm"] = {"dropout": True}
    for visits in g.SCHEDULES:
        settings[f"{visits} visits"] = {"baseline": "bathtub", "visits": visits}
        settings[f"{visits} visits, jittered"] = {"baseline": "bathtub", "visits": visits, "jitter": 3.0}
    settings["quarterly visits, drop-out"] = {"baseline": "bathtub", "visits": "quarterly", "dropout": True}
    return _rows(g.cohort, g.HAZARDS, settings)


def _keeps_ratio(baseline, rng):
    result = aq.analyse(g.cohort("hazard-ratio", 500, rng, baseline=baseline))
    return "hazard-ratio" in result.distribution_free, result.findings.law_failed, not result.confidence_set.models


def proportional():
    """The verdict under exactly proportional hazards.

    Per cent of 150 analyses of 500 pairs in which the summary keeps a constant hazard ratio, in which it blames the
    baseline, and in which all three exponential models are excluded (simulation error 1.8 at 95). Hazards are
    exponential with a cure fraction.
    """
    for baseline in ("Gompertz", "humped", "bathtub", "pair-specific", "cure fraction"):
        names = ("hazard ratio kept", "baseline blamed", "exponential models excluded")
        yield {"baseline": baseline} | dict(zip(names, map(percent, runs(_keeps_ratio, 150, baseline).T), strict=True))


def _opening(shape, ratio, n, rng):
    result = aq.analyse(g.exponential("multiplicative", n, rng, effect=ratio**0.5, shape=shape, censored=0.3))
    low, high = result.opening[0].interval
    return low <= ratio <= high, result.findings.no_effect == "excluded"


def opening():
    """The first sentence.

    Per cent of 400 analyses (simulation error 1.1) in which the opening interval holds the true hazard ratio, and in
    which "no effect" is excluded. Times are Weibull with 30% censored, and the analysis is told nothing of the shape.
    """
    for shape, ratio in product((0.7, 1.5), (1, 2)):
        row = {"Weibull shape": shape, "hazard ratio": ratio}
        for n in (50, 500):
            found = settled(partial(seeded, _opening, (shape, ratio, n)), 400, [0])
            row[f"{n} pairs: covers; an effect"] = "; ".join(map(percent, found.T))
        yield row


def age_scale():
    """The time ratio with age as the time scale.

    Per cent coverage of a true time ratio of 0.9, from 300 samples (100 at 5,000 pairs). Ages at death are Gompertz,
    and each pair enters at one age between 50 and 75.
    """
    for years, n in product((5, 15), (50, 500, 5000)):
        found = table(g.on_age_scale, ["time-ratio"], n, 300 if n < 5000 else 100, years, years=years, effect=0.9)
        yield {"years of follow-up": years, "pairs": f"{n:,}"} | cells(found)


def overdispersed():
    """Distribution-free models for counts.

    As for times, with 80 samples of 100,000, for a true ratio of 2 / difference of 2 at a median mean of 5
    (both scaled down for a median of 0.3). Gamma noise has shape 2 and lognormal noise a log standard deviation of
    0.8. Noise in one arm breaks exchangeability, so there only the interval should hold.
    """
    settings = {noise: {"noise": noise} for noise in ("gamma", "lognormal", "extra zeros")}
    settings["gamma, median mean 0.3"] = {"noise": "gamma", "mean": 0.3}
    yield from _rows(g.counts, ("count-ratio", "count-difference"), settings, MORE)
    yield from _unequal(g.counts, ("count-ratio", "count-difference"), noise="gamma")


def _unequal(make, models, **settings):
    for n in (10, 50, 500):
        found = table(make, models, n, 400, "unequal", powered=0, unequal=True, **settings)
        yield {"study": f"one arm more variable, {n} pairs", "interval": by_model(found[..., 1])}


def heavy_tails():
    """Distribution-free models for measurements.

    As for counts, for a true difference of 2 / ratio of 1.2, at a median level of 20 with errors of scale 1 / 5%.
    """
    settings = {"t, 2 degrees of freedom": {"errors": "t2"}, "skewed errors": {"errors": "skewed"}}
    settings |= {"normal, rounded to 1": {"step": 1.0}, "t, rounded to 0.5": {"errors": "t2", "step": 0.5}}
    settings |= {f"normal, rounded to {step}": {"step": float(step)} for step in (2, 4)}
    yield from _rows(g.measurements, ("difference", "ratio"), settings, MORE)
    yield from _unequal(g.measurements, ("difference", "ratio"))
