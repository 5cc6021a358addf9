"""Studies as users bring them. Nothing here uses the package's own simulation.

Each generator takes the true model's name, the number of sets and a random generator, and gives `Pairs`.
"""

import numpy as np

import adequacy as aq

# For exponential times the rates are (g, g/3), (g + 2, g) and (g, 1/(1/g + 2)). For cohorts, times are in months.
EFFECTS = {
    "multiplicative": 3**0.5,
    "additive": 1.0,
    "mean-additive": 1.0,
    "hazard-ratio": 2.0,
    "hazard-difference": 0.015,
    "time-ratio": 0.6,
    "difference": 2.0,
    "ratio": 1.2,
    "normal": 2.0,
    "lognormal": 1.2,
    "count-ratio": 2.0,
    "count-difference": 2.0,
    "poisson-ratio": 2.0,
    "poisson-difference": 2.0,
    "odds-ratio": 2.0,
    "risk-ratio": 2.0,
    "risk-difference": 0.05,
}
EXPONENTIAL = ("multiplicative", "additive", "mean-additive")
HAZARDS = ("hazard-ratio", "hazard-difference", "time-ratio")
DAYS = 30.4375

LEVELS = {
    "equal": lambda z, rng: np.ones(z.size),
    "lognormal": lambda z, rng: np.exp(z),
    "two-point": lambda z, rng: np.where(z > 0, 3.0, 0.3),
    "heavy-tailed": lambda z, rng: np.exp(np.clip(z / np.sqrt(rng.chisquare(2, z.size) / 2), -12, 12)),
    "outlying": lambda z, rng: np.exp(z / 2) * np.where(rng.random(z.size) < 0.03, 300, 1),
    "a third never fail": lambda z, rng: np.exp(z) * np.where(rng.random(z.size) < 1 / 3, 1e-9, 1),
}


class Study:
    """Who is in each set. Arrays have one entry for each member, in no particular order."""

    def __init__(self, n, rng, sets="1:1", covariates=0, correlation=0.8):
        self.n, self.rng, self.z = n, rng, rng.normal(size=n)
        if sets == "mixed":
            sizes = np.array([(1, k) for k in range(1, 11)] + [(3, 3)])[rng.integers(11, size=n)].T
        else:
            sizes = np.tile(np.array(sets.split(":"), int)[:, None], n)
        self.set = np.repeat(np.tile(np.arange(n), 2), sizes.ravel())
        self.treated = np.arange(self.set.size) < sizes[0].sum()
        self.covariates = {f"x{k}": self._covariate(k, correlation) for k in range(covariates)}

    def _covariate(self, k, correlation):
        """In turn: prognostic, skewed and prognostic, and a factor with a rare level."""
        x = correlation * self.z + (1 - correlation**2) ** 0.5 * self.rng.normal(size=self.n)
        if k % 3 < 2:
            return np.exp(1.5 * x) if k % 3 else x
        levels = np.where(self.rng.random(self.n) < 0.03, "rare", np.where(x > 0, "high", "low"))
        levels[:2] = "high", "low"
        return levels

    def each(self, draw):
        """A draw for each set, shared by its members."""
        return draw(self.n)[self.set]

    def pairs(self, values, **columns):
        columns = {name: np.broadcast_to(x, values.shape) for name, x in columns.items() if x is not None}
        if self.set.size == 2 * self.n:
            arms = {"treated": slice(self.n), "control": slice(self.n, None)}
            wide = {f"{arm}_{name}": x[at] for name, x in columns.items() for arm, at in arms.items()}
            return aq.Pairs(*values.reshape(2, -1), covariates=self.covariates or None, missing=[], **wide)
        frame = {"set": self.set, "arm": self.treated * 1, "y": values, **columns}
        frame |= {name: x[self.set] for name, x in self.covariates.items()}
        roles = {name: name for name in columns} | {"covariates": list(self.covariates), "missing": []}
        return aq.Pairs.from_long(frame, pair="set", arm="arm", treated=1, outcome="y", sets=True, **roles)


def _rates(model, effect, g, treated):
    lower = g / effect**2 if model == "multiplicative" else g if model == "additive" else 1 / (1 / g + 2 * effect)
    return np.where(treated, g + 2 * effect if model == "additive" else g, lower)


def _follow_up(name, study):
    """Follow-up on an arbitrary scale."""
    rng, z, size = study.rng, study.z[study.set], study.set.size
    own = rng.exponential(size=size)
    return {
        "uniform": lambda: study.each(rng.random),
        "fixed": lambda: np.ones(size),
        "each member's own": lambda: own,
        "shorter in one arm": lambda: own * np.where(study.treated, 0.3, 1),
        "frail pairs drop out sooner": lambda: own * np.exp(-z),
        "robust pairs drop out sooner": lambda: own * np.exp(z),
        "frail treated members drop out": lambda: np.where(study.treated, own * np.exp(-z), 3),
        "by pair, and 6% lost": lambda: (
            np.exp(0.6 * study.each(rng.standard_normal) - 0.8 * z)
            * np.where(rng.random(size) < 0.06, rng.random(size), 1)
        ),
    }[name]()


def exponential(
    model, n, rng, *, effect=None, censored=0.0, follow_up="uniform", levels="lognormal", spread=1.0, shape=1.0,
    entry=False, record=None, **design,
):  # fmt: skip
    """Weibull times, exponential by default. `record(times, limits, rng)` gives the recorded times and events."""
    effect = EFFECTS[model] if effect is None else effect
    while True:
        study = Study(n, rng, **design)
        rates = _rates(model, effect, LEVELS[levels](spread * study.z, rng)[study.set], study.treated)
        start = rng.random(rates.size) if entry else 0.0
        times = (start**shape + rng.exponential(1 / rates)) ** (1 / shape)
        limits = np.full(times.size, np.inf)
        if censored:
            # The scale is set on a separate draw, so that follow-up never depends on these times.
            other = (start**shape + rng.exponential(1 / rates)) ** (1 / shape) - start
            limits = _follow_up(follow_up, study)
            limits = start + limits * np.quantile(other / limits, 1 - censored)
        values, events = record(times, limits, rng) if record else (np.minimum(times, limits), times <= limits)
        if values[events].any() and not np.isin(values, (0, 1)).all():
            return study.pairs(values, event=events * 1 if censored else None, entry=start if entry else None)


ROUND = {"nearest": np.rint, "down": np.floor, "up": np.ceil}


def rounded(step, rounding, exact_follow_up=False):
    def record(times, limits, rng):
        seen, events = np.minimum(times, limits), times <= limits
        return np.where(events | (not exact_follow_up), ROUND[rounding](seen / step) * step, seen), events

    return record


def at_visits(visits, jitter=0.0, unit=1.0):
    """An event is found at the next visit, and follow-up ends at the last one attended."""
    visits = np.r_[0, visits]

    def record(times, limits, rng):
        found, last = np.searchsorted(visits, times), np.searchsorted(visits, limits, "right") - 1
        at = visits[np.minimum(found, last)] * unit
        return np.where(at > 0, np.rint(at + jitter * rng.normal(size=at.size)), 0) if jitter else at, found <= last

    return record


def days_as_years(times, limits, rng):
    """Whole days, with a typical time near 25, printed as years to two decimals."""
    return np.round(np.rint(60 * np.minimum(times, limits)) / 365.25, 2), times <= limits


def months_as_years(times, limits, rng):
    """Whole months, with a typical time near 18, printed as years to one decimal."""
    return np.round(np.rint(30 * np.minimum(times, limits)) / 12, 1), times <= limits


def partly_coarse(share, step=1.0):
    def record(times, limits, rng):
        seen = np.minimum(times, limits)
        return np.where(rng.random(seen.size) < share, np.rint(seen / step) * step, np.round(seen, 3)), times <= limits

    return record


_MONTHS = np.linspace(0, 600, 6001)
_HAZARDS = {
    "Gompertz": 0.004 * np.exp(np.minimum(0.05 * _MONTHS, 8)),
    "humped": np.select([_MONTHS < 5, _MONTHS < 15], [1e-9, 0.04], 0.005),
    "bathtub": 0.06 * np.exp(-_MONTHS / 3) + 0.004 + 0.03 * (_MONTHS / 50) ** 3,
    "constant": np.full(_MONTHS.size, 0.015),
}
SCHEDULES = {
    "monthly": np.arange(1, 61.0),
    "quarterly": np.arange(3, 61.0, 3),
    "uneven": np.array([1, 3, 6, 12, 18, 24, 36, 48, 60.0]),
}


def cohort(model, n, rng, *, baseline="Gompertz", dropout=False, visits=None, jitter=0.0, entry=False, **design):
    """Gamma pair effects of shape 2, and follow-up uniform on 18 to 60 months."""
    from scipy import stats

    effect = EFFECTS[model]
    while True:
        study = Study(n, rng, **design)
        level, treated = stats.gamma.ppf(stats.norm.cdf(study.z), 2) / 2, study.treated
        level = (level * (rng.random(n) > 0.3) + 1e-12 if baseline == "cure fraction" else level)[study.set]
        start = 20 * rng.random(level.size) if entry else np.zeros(level.size)
        stretch = np.where(treated & (model == "time-ratio"), effect, 1)
        risk = rng.exponential(size=level.size) / level / np.where(treated & (model == "hazard-ratio"), effect, 1)
        if baseline == "pair-specific":
            power = study.each(lambda size: np.exp(rng.uniform(-0.9, 1.1, size)))
            times = 50 * (risk + (start / stretch / 50) ** power) ** (1 / power)
        else:
            curve = np.r_[0, np.cumsum(_HAZARDS.get(baseline, _HAZARDS["constant"])[:-1]) / 10]
            times = np.interp(risk + np.interp(start / stretch, _MONTHS, curve), curve, _MONTHS)
        times *= stretch
        if model == "hazard-difference":
            times = np.where(treated, np.minimum(times, start + rng.exponential(1 / effect, times.size)), times)
        limits = start + 18 + 42 * study.each(rng.random)
        if dropout:
            limits = np.minimum(limits, start + rng.exponential(np.where(treated, 40, 150) / (0.2 + level)))
        values, events = np.minimum(times, limits), times <= limits
        if visits:
            values, events = at_visits(SCHEDULES[visits], jitter, DAYS if jitter else 1)(times, limits, rng)
        if values[events].any() and not (events.all() and np.array_equal(*values[: 2 * n].reshape(2, -1))):
            return study.pairs(values, event=events * 1, entry=start if entry else None)


def measurements(model, n, rng, *, errors="normal", step=None, unequal=False, **design):
    """Levels are lognormal around 20. Errors have scale 1, or 0.05 for logs; `unequal` triples the treated arm's."""
    study, effect = Study(n, rng, **design), EFFECTS[model]
    level, size = 20 * np.exp(study.z / 2)[study.set], study.set.size
    error = {"normal": rng.normal(size=size), "t2": rng.standard_t(2, size), "skewed": rng.exponential(size=size) - 1}
    error = error[errors] * np.where(study.treated & unequal, 3, 1)
    if model in ("ratio", "lognormal"):
        values = level * np.exp(np.clip(0.05 * error, -1.5, 1.5)) * np.where(study.treated, effect, 1)
    else:
        values = level + error + effect * study.treated
    return study.pairs(np.maximum(np.rint(values / step), 1) * step if step else values)


def counts(model, n, rng, *, noise="none", mean=5.0, unequal=False, exposure=None, **design):
    """Levels are lognormal around `mean`, and a difference is 2/5 of it. `unequal` puts noise in one arm only."""
    while True:
        study = Study(n, rng, **design)
        size = study.set.size
        factor = {
            "none": np.ones(size),
            "gamma": rng.gamma(2, 0.5, size),
            "lognormal": rng.lognormal(-0.32, 0.8, size),
            "extra zeros": (rng.random(size) > 0.3) / 0.7,
        }[noise]
        rates = np.exp(study.z * 0.8)[study.set] * np.where(study.treated | (not unequal), factor, 1) * 5
        rates = rates * np.where(study.treated, 2, 1) if model.endswith("ratio") else rates + 2 * study.treated
        times = {
            None: np.ones(size),
            "100 to 1": np.where(study.treated, 1.0, 100.0),
            "1 to 100": np.where(study.treated, 100.0, 1.0),
            "varied": 10 ** rng.uniform(-1, 1, size),
        }[exposure] * (mean / 5)
        values = rng.poisson(rates * times) * 1.0
        if np.unique(study.set[values > 0]).size >= 3:
            return study.pairs(values, exposure=None if exposure is None and mean == 5 else times)


def binary(model, n, rng, *, risk=0.1, **design):
    while True:
        study = Study(n, rng, **design)
        odds = (risk / (1 - risk) * np.exp(study.z))[study.set]
        base, effect = odds / (1 + odds), EFFECTS[model]
        treated, control = {
            "odds-ratio": (effect * odds / (1 + effect * odds), base),
            "risk-ratio": (base, base / effect),
            "risk-difference": (effect + (1 - effect) * base, (1 - effect) * base),
        }[model]
        values = (rng.random(odds.size) < np.where(study.treated, treated, control)) * 1.0
        if 0 < values.mean() < 1:
            return study.pairs(values)


def aged(model, n, rng, covariates=1):
    """Gompertz mortality that doubles every 7 years, in pairs aged 50 to 85 and followed 10 to 14 years."""
    age = rng.uniform(50, 85, n)
    start = 0.004 * np.exp(0.1 * (age - 50)) * rng.gamma(4, 0.25, n) * np.c_[[2 if model == "hazard-ratio" else 1, 1]]
    times = np.log1p(0.1 * rng.exponential(size=(2, n)) / start) / 0.1
    if model == "hazard-difference":
        times[0] = np.minimum(times[0], rng.exponential(1 / 0.03, n))
    limit = rng.uniform(10, 14, n)
    events = {"treated_event": times[0] <= limit, "control_event": times[1] <= limit}
    return aq.Pairs(*np.minimum(times, limit), **events, covariates={"age": age} if covariates else None)


def on_age_scale(model, n, rng, effect=0.9, years=15):
    """Gompertz ages at death, the treated member's `effect` times as great. A pair enters at one age, from 50 to 75."""
    entry = rng.uniform(50, 75, n)
    stretch = np.c_[[effect, 1]]
    level = 0.00003 * rng.gamma(4, 0.25, n)
    ages = stretch * np.log(np.exp(0.1 * entry / stretch) + 0.1 * rng.exponential(size=(2, n)) / level) / 0.1
    events = ages <= entry + years
    roles = {"treated_event": events[0], "control_event": events[1], "treated_entry": entry, "control_entry": entry}
    return aq.Pairs(*np.minimum(ages, entry + years), **roles)


def unequal_arms(kind, n, size, treated, control, rng):
    """The control arm has `size` members, or that much exposure. Sets are alike, with these rates or risks; but
    measurements are lognormal, with log standard deviations of 0.7 between sets and 1.5 within them.
    """
    if kind == "counts":
        return aq.Pairs(rng.poisson(treated, n), rng.poisson(control * size, n), control_exposure=size)
    arm = np.tile([1] + [0] * size, n)
    levels = np.where(arm, treated, control)
    frame = {"set": np.repeat(np.arange(n), size + 1), "arm": arm}
    if kind == "binary":
        frame["outcome"] = (rng.random(arm.size) < levels) * 1
    elif kind == "measurements":
        frame["outcome"] = levels * rng.lognormal(0, 0.7, n)[frame["set"]] * rng.lognormal(0, 1.5, arm.size)
    else:
        times = rng.exponential(1 / levels)
        frame |= {"outcome": np.minimum(times, 1), "event": (times < 1) * 1}
    event = "event" if kind == "times" else None
    return aq.Pairs.from_long(frame, pair="set", arm="arm", treated=1, outcome="outcome", event=event, sets=True)


def long_tailed(kind, n, size, rng, levels=0):
    """Sets of one treated member and `size` controls with no effect, and a factor with `levels` that predicts nothing.

    Counts have gamma noise of shape 0.2. Measurements are lognormal, but seven in ten are zero.
    """
    sets = np.repeat(np.arange(n), size + 1)
    level = rng.lognormal(0, 0.5, n)[sets]
    outcomes = {
        "times": rng.exponential(1 / level),
        "counts": rng.poisson(level * rng.gamma(0.2, 15, sets.size)),
        "measurements": level * rng.lognormal(0, 1.5, sets.size) * (rng.random(sets.size) < 0.3),
        "binary": (rng.random(sets.size) < level / (3 + level)) * 1,
    }
    frame = {"set": sets, "arm": np.tile([1] + [0] * size, n), "outcome": outcomes[kind]}
    frame["site"] = np.array([f"site {code}" for code in rng.integers(max(levels, 1), size=n)])[sets]
    roles = {"pair": "set", "arm": "arm", "treated": 1, "outcome": "outcome", "covariates": ["site"] if levels else []}
    return aq.Pairs.from_long(frame, sets=True, missing=[], **roles)
