"""Studies of the balance check and its estimates."""

from functools import partial
from itertools import permutations, product

import numpy as np

import adequacy as aq
from adequacy.analysis.findings import findings
from tests import generators as g
from tests.generators import EFFECTS, EXPONENTIAL
from tests.studies.harness import by_model, cells, percent, runs, settled, table

times = partial(table, g.exponential, EXPONENTIAL)


def censored():
    """Censored times.

    Per cent coverage of the 95% set and of the estimate's interval, from 250 samples for each model (simulation
    error 1.4); the power, as the per cent of wrong models excluded, from about 80. The rows without censoring name
    `method="balance"`.
    """
    for n, share in product((5, 20, 50, 200, 1000), (0, 0.35, 0.7, 0.95)):
        if share < 0.95 or n > 5:
            found = times(n, 250, share, powered=(n >= 20) / 3, options={"method": "balance"}, censored=share)
            yield {"pairs": f"{n:,}", "censored": f"{share:.0%}"} | cells(found)


HOSTILE = {
    **{
        name: {"censored": 0.5, "follow_up": name}
        for name in (
            "frail pairs drop out sooner",
            "robust pairs drop out sooner",
            "frail treated members drop out",
            "by pair, and 6% lost",
            "each member's own",
            "shorter in one arm",
            "fixed",
        )
    },
    "frail pairs drop out sooner, 95% censored": {"censored": 0.95, "follow_up": "frail pairs drop out sooner"},
    **{f"pair effects: {name}": {"censored": 0.5, "levels": name} for name in list(g.LEVELS)[2:]},
}
RECORDED = {
    "fixed follow-up, rounded to 0.1": {"censored": 0.4, "follow_up": "fixed", "record": g.rounded(0.1, "nearest")},
    **{
        f"rounded {way} to 0.1, follow-up {name}": {"censored": 0.4, "record": g.rounded(0.1, way, name == "exact")}
        for way, name in product(("down", "up"), ("rounded", "exact"))
    },
    "visits every 0.15, censored at the last": {"censored": 0.4, "record": g.at_visits(np.arange(1, 200) * 0.15)},
    "the same with jitter": {"censored": 0.4, "record": g.at_visits(np.arange(1, 200) * 0.15, 3, 600), "unit": 600},
    "days as years to two decimals": {"record": g.days_as_years, "unit": 60 / 365.25},
    "15% of times rounded to 1": {"record": g.partly_coarse(0.15)},
    "months as years to one decimal": {"record": g.months_as_years, "unit": 2.5},
    "3% of times rounded to 1": {"record": g.partly_coarse(0.03)},
}


def _pooled(settings, sizes):
    for label, setting in settings.items():
        found = [times(n, count, label, powered=0.2 * (n == 1000), **setting) for n, count in sizes.items()]
        largest = {f"set, interval at {max(sizes):,}": f"{percent(found[-1][..., 0])}, {percent(found[-1][..., 1])}"}
        yield {"study": label} | cells(np.concatenate(found, axis=1)) | largest


def hostile():
    """Follow-up and pair effects that a fitted model would get wrong.

    Per cent coverage, pooled over 100 samples each of 5, 50 and 1,000 pairs (simulation error 1.3, and the same in
    the last column, which pools the models); and the power at 1,000 pairs, from about 20. Half the times are
    censored unless stated. In the last row there is no effect, and treated members drop out sooner.
    """
    yield from _pooled(HOSTILE, {5: 100, 50: 100, 1000: 100})
    null = {"censored": 0.5, "follow_up": "frail treated members drop out"}
    found = [
        table(g.exponential, [m], 1000, 300, "null", powered=0, effect=1.0 * (m[1] == "u"), **null) for m in EXPONENTIAL
    ]
    yield {"study": "no effect, 1,000 pairs"} | cells(np.concatenate(found))


def recorded():
    """Times as they are really recorded.

    As above, over 80 samples each of 50, 1,000 and 4,000 pairs (simulation error 1.4). The median time is about 0.6,
    and nothing about the rounding is stated.
    """
    return _pooled(RECORDED, {50: 80, 1000: 80, 4000: 80})


def _any_way(step, times, limits, rng):
    way = rng.choice(list(g.ROUND))
    return g.rounded(step * (2 if way == "nearest" else 1), way)(times, limits, rng)


def rounding():
    """Rounded times without censoring.

    Per cent coverage when neither the resolution nor the rounding is stated, which is `nearest`, `down` or `up` at
    random: 400 samples for each model at 200 pairs, 150 at 5,000 and 80 at 100,000 (simulation error 1.1, 1.8 and 2.4).
    The lowest cell holds about the stated share of times.
    """
    steps = {0.02: 0.012, 0.1: 0.065, 0.3: 0.26}
    for (n, count), (share, step) in product({200: 400, 5000: 150, 100_000: 80}.items(), steps.items()):
        found = times(n, count, share, powered=0.15 * (n < 10**5), record=partial(_any_way, step))
        yield {"pairs": f"{n:,}", "lowest cell": f"{share:.0%}"} | cells(found)


def effect_sizes():
    """From no effect to a very large one.

    Per cent coverage, pooled over 20, 200 and 1,000 pairs and pair effects with log standard deviation 0, 1 and 2:
    540 samples for each model (simulation error 0.9), and with a free shape 108 for each, pooled (1.2). The effect is
    given as the rate ratio of a median pair.
    """
    for ratio, share in product((1, 1.2, 10, 100), (0.35, 0.7)):

        def pooled(count, options, ratio=ratio, share=share):
            def of(model, n, spread):
                effect = ratio**0.5 if model == "multiplicative" else (ratio - 1) / 2
                settings = {"effect": effect, "censored": share, "spread": spread}
                return table(g.exponential, [model], n, count, settings, powered=0, options=options, **settings)[0]

            def one(n, spread):
                return np.array([of(model, n, spread) for model in EXPONENTIAL])

            return np.concatenate([one(*each) for each in product((20, 200, 1000), (0, 1, 2))], axis=1)

        stated, free = pooled(60, {}), pooled(12, {"shape": "free"})
        row = {"set": by_model(stated[..., 0]), "interval": by_model(stated[..., 1])}
        row["free shape: set, interval"] = f"{percent(free[..., 0])}, {percent(free[..., 1])}"
        yield {"rate ratio": ratio, "censored": f"{share:.0%}"} | row


def _free(model, n, censored, rng):
    shape = rng.choice([0.7, 2])
    pairs, options = (
        g.exponential(model, n, rng, censored=censored, shape=shape),
        {"shape": "free", "reference_time": 1},
    )
    try:
        fit = aq.fit(pairs, model, **options)
    except aq.InputError:  # with a handful of pairs, the shape can look too large to be left free
        return [np.nan] * 4
    others = [name for name in EXPONENTIAL if name != model]
    return (
        (model, EFFECTS[model]) in aq.confidence_set(pairs, models=model, **options),
        fit.interval[0] <= EFFECTS[model] <= fit.interval[1],
        fit.shape_interval[0] <= shape <= fit.shape_interval[1],
        1 - len(aq.confidence_set(pairs, models=others, **options).models) / 2
        if n > 50 and rng.random() < 0.15
        else np.nan,
    )


def _all_free(n, share, count, again):
    return np.vstack([runs(_free, count, model, n, share, seed=(model, n, share, again)) for model in EXPONENTIAL])


def free_shape():
    """A free Weibull shape.

    Per cent coverage with `shape="free"`, when the true shape is 0.7 or 2, pooled over 100 samples for each model
    (simulation error 1.3). The power is from about 45. Uncensored samples take the conditional method.
    """
    for n, share in product((5, 20, 200, 1000), (0, 0.35, 0.7)):
        found = settled(partial(_all_free, n, share), 100, [0, 1, 2])
        columns = zip(("set", "interval", "shape's interval", "power"), map(percent, found.T), strict=True)
        yield {"pairs": f"{n:,}", "censored": f"{share:.0%}"} | dict(columns)


def like_flchain(rng):
    """Exactly proportional hazards, on the Breslow baseline, ages and follow-up of a Cox fit to `flchain`."""
    from statsmodels.duration.hazard_regression import PHReg

    pairs = aq.datasets.load("flchain", covariates=["age"])
    if not _FITTED:
        x = np.c_[np.repeat([1, 0], len(pairs)), np.tile(pairs.covariates["age"].columns[0] - 70, 2)]
        fit = PHReg(pairs.outcomes.ravel(), x, pairs.events.ravel()).fit()
        _FITTED.extend([np.exp(x @ fit.params).reshape(2, -1), *fit.baseline_cumulative_hazard[0][:2]])
    risk, days, curve = _FITTED
    limits = rng.choice(pairs.outcomes[~pairs.events], risk.shape)
    # Every fiftieth step, joined up: the steps themselves would put all deaths on a few days, as visits do.
    times = np.rint(np.interp(rng.exponential(1 / risk), curve[::50], days[::50], right=np.inf))
    events = {"treated_event": times[0] <= limits[0], "control_event": times[1] <= limits[1]}
    return aq.Pairs(*np.minimum(times, limits), **events, missing=[])


_FITTED = []


def _baseline(name, shape, rng):
    pairs = {
        "humped, 200 pairs": lambda: g.cohort("hazard-ratio", 200, rng, baseline="humped"),
        "that of flchain, 2,130 pairs": lambda: like_flchain(rng),
        "Weibull with shape 2, 200 pairs": lambda: g.exponential("multiplicative", 200, rng, shape=2, censored=0.25),
    }[name]()
    found = aq.confidence_set(pairs, shape=shape)
    return not found.models, findings([found]).law_failed


def wrong_baseline():
    """Power against a wrong baseline.

    Per cent of 50 samples with exactly proportional hazards in which the confidence set is empty, and then in which
    the summary blames the baseline.
    """
    for name in ("humped, 200 pairs", "that of flchain, 2,130 pairs", "Weibull with shape 2, 200 pairs"):
        shapes = {"exponential": 1, "free shape": "free"}
        yield {"baseline": name} | {k: by_model(runs(_baseline, 50, name, shape).T, 0) for k, shape in shapes.items()}


def censored_pairs_needed():
    """Pairs needed under censoring.

    The pairs at which the balance check excludes the wrong model in 80% of samples, as `power` finds it from 100
    simulations (simulation error about 7%).
    """
    for true, wrong in permutations(EXPONENTIAL, 2):
        row = {"true model": true, "wrong model": wrong}
        for share in (0.35, 0.7):
            plan = aq.power(true, effect=EFFECTS[true], rivals=wrong, censoring=share, n_simulations=100, n_jobs=-1)
            row[f"{share:.0%} censored"] = f"{n:,}" if (n := plan[wrong].pairs_needed) else "over 20,000"
        yield row
