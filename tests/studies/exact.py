"""Studies of the checks by sufficiency."""

from functools import partial
from itertools import permutations, product

import numpy as np

import adequacy as aq
from adequacy.analysis.planning import Point, _search
from adequacy.models import BUILT_IN
from tests.scenarios import LEVELS, STANDARD, opposite, standard
from tests.studies import in_r
from tests.studies.harness import percent, runs


def _rejects(model, effect, n, levels, rng):
    pairs = aq.simulate(model, effect=effect, n=n, spread=0, level=LEVELS[levels](n, rng), rng=rng)
    check = aq.check(pairs, model, effect=effect)
    return check.pvalue <= 0.05, check.components["ks"].pvalue <= 0.05


def size():
    """Size of the checks.

    Per cent of samples in which the true model and effect are rejected at the 5% level. Each row pools six
    settings of 2,000 samples (1,000 at 5,000 pairs): both signs of effect, with pair effects equal, lognormal,
    or spread over six orders of magnitude. The simulation error is 0.2 to 0.3 for a row and 0.5 to 0.7 for a
    setting.
    """
    for model, n in product(STANDARD, (3, 10, 100, 5000)):
        effects = STANDARD[model], opposite(model, STANDARD[model])
        settings = product(effects, ("equal", "lognormal", "six orders"))
        found = np.array([runs(_rejects, 2000 if n < 5000 else 1000, model, e, n, g) for e, g in settings])
        rates = 100 * found[..., 0].mean(axis=1)
        yield {
            "model": model,
            "pairs": f"{n:,}",
            "conditional": percent(found[..., 0]),
            "its six settings": f"{rates.min():.1f} to {rates.max():.1f}",
            "KS alone": percent(found[..., 1]),
        }


def _excluded(true, wrong, n, rng):
    return wrong not in aq.confidence_set(standard(true, n, rng), models=wrong)


def _cox_zph(true, n, count):
    samples = [standard(true, n, np.random.default_rng([n, i])) for i in range(count)]
    return Point(n, in_r.rejections("cox.zph", samples), count)


def pairs_needed():
    """Pairs needed to exclude a wrong model.

    The number of pairs at which the wrong model is excluded, at every effect, in 80% of samples, as `power`
    finds it (simulation error about 3% of the number; 5% for the last two columns). The power beside it comes
    from 2,000 independent samples of that size (error 0.9). R's `cox.zph` on the pair-stratified Cox model
    tests only the multiplicative model.
    """
    for true, wrong in permutations(STANDARD, 2):
        find = partial(aq.power, true, effect=STANDARD[true], rivals=wrong, n_jobs=-1)
        needed = find(n_simulations=500)[wrong].pairs_needed
        alone = find(method="ks", n_simulations=200)[wrong].pairs_needed
        cox = _search(partial(_cox_zph, true), 0.8, 200, 20_000)[1] if wrong == "multiplicative" else None
        yield {
            "true model": true,
            "wrong model": wrong,
            "conditional": needed,
            "power there, %": percent(runs(_excluded, 2000, true, wrong, needed)),
            "KS alone": f"{alone:,}" if alone else "over 20,000",
            "cox.zph": cox or "cannot test",
        }


def _movement(n, rng):
    pairs = standard("mean-additive", n, rng)
    sets = [aq.confidence_set(pairs, models="mean-additive", rng=seed)["mean-additive"] for seed in range(8)]
    if not all(part.compatible for part in sets):
        return np.nan, np.nan
    ends = np.array([(part.intervals[0][0], part.intervals[-1][1]) for part in sets])
    width = np.diff(ends).mean()
    return ends.std(axis=0, ddof=1).max() / width, np.ptp(ends, axis=0).max() / width


def seeds():
    """Dependence on the seed.

    How far the more restless end of the mean-additive set moves over 8 seeds, in per cent of the set's width,
    for data sets in which the model is kept. The other two models use no noise on unrounded data.
    """
    for n, count in ((20, 100), (200, 100), (5000, 30), (50_000, 16)):
        found = 100 * runs(_movement, count, n)
        yield {
            "pairs": f"{n:,}",
            "data sets": int(np.isfinite(found[:, 0]).sum()),
            "sd, median": f"{np.nanmedian(found[:, 0]):.2f}",
            "sd, 90th percentile": f"{np.nanquantile(found[:, 0], 0.9):.2f}",
            "range, median": f"{np.nanmedian(found[:, 1]):.2f}",
        }


OUTCOMES = {
    "normal": ("normal", 1.0, {"spread": 0.5}),
    "normal, rounded to 1 sd": ("normal", 1.0, {"spread": 0.5, "resolution": 1.0}),
    "normal, rounded to 3 sd": ("normal", 1.0, {"spread": 0.5, "resolution": 3.0}),
    "lognormal": ("lognormal", 1.1, {"spread": 0.5}),
    "lognormal, rounded to 1 sd": ("lognormal", 1.1, {"spread": 0.5, "resolution": 1.0}),
    "poisson-ratio, median mean 5": ("poisson-ratio", 1.5, {"level": 5}),
    "poisson-ratio, median mean 0.4": ("poisson-ratio", 1.5, {"level": 0.4}),
    "poisson-difference, median mean 5": ("poisson-difference", 3.0, {"level": 5}),
    "poisson-difference, median mean 0.4": ("poisson-difference", 0.3, {"level": 0.4}),
}


def _outcome_pairs(label, n, rng):
    model, effect, options = OUTCOMES[label]
    while True:
        pairs = aq.Pairs(*aq.simulate(model, effect=effect, n=n, rng=rng, **options).outcomes, missing=[])
        if pairs.outcomes.any(axis=0).sum() >= 3 and not BUILT_IN[model].obstacle(pairs):
            return pairs


def _outcome_rejects(label, n, rng):
    return aq.check(_outcome_pairs(label, n, rng), OUTCOMES[label][0], effect=OUTCOMES[label][1]).pvalue <= 0.05


def _other_scale_excluded(label, n, rng):
    model = BUILT_IN[OUTCOMES[label][0]]
    found = aq.confidence_set(_outcome_pairs(label, n, rng), kind=model.kind)
    return not set(found.models) - {model.name}


def _overdispersed(n, rng):
    means = 5 * rng.lognormal(size=n) * np.array([[1.5], [1]]) * rng.gamma(10, 0.1, (2, n))
    return not aq.confidence_set(aq.Pairs(*rng.poisson(means), missing=[]), kind="counts").models


def outcomes():
    """Measurements and counts.

    Each cell is the size at the 5% level (1,500 samples; 500 at 5,000 pairs), then the power to exclude the
    other scale (200 samples; 30 at 5,000), both in per cent. The last row is the power to exclude both count
    models when each mean has gamma noise with a coefficient of variation of 0.32. Settings are `OUTCOMES` in
    `tests/studies/exact.py`.
    """
    sizes = {10: (1500, 200), 30: (1500, 200), 200: (1500, 200), 5000: (500, 30)}
    for label in OUTCOMES:
        row = {"true model": label}
        for n, (many, few) in sizes.items():
            power = 100 * runs(_other_scale_excluded, few, label, n).mean()
            row[f"{n:,} pairs"] = f"{percent(runs(_outcome_rejects, many, label, n))}; {power:.0f}"
        yield row
    yield {"true model": "overdispersed counts"} | {
        f"{n:,} pairs": f"–; {100 * runs(_overdispersed, b, n).mean():.0f}" for n, (_, b) in sizes.items()
    }
