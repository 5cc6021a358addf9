"""Studies whose arms lie on any Box-Cox curve, with what observational data bring. None uses the package's simulation.

Each generator takes λ, the number of sets and a random generator, and gives `Pairs`. The treated level is
`treated(lam, control, kind)`.
"""

import numpy as np
from scipy import special

import adequacy as aq

# A typical control level, and the ratio there. Hazards are per month.
TYPICAL = {"times": 0.015, "counts": 5.0, "binary": 0.12, "measurements": 20.0}
RATIO = {"times": 2.0, "counts": 2.0, "binary": 2.0, "measurements": 1.3}
LINES = {
    "times": ("hazard-ratio", "hazard-difference"),
    "counts": ("count-ratio", "count-difference"),
    "binary": ("risk-ratio", "risk-difference"),
    "measurements": ("ratio", "difference"),
}
BASELINES = {
    "rising": lambda t: np.exp(0.035 * (t - 25)),
    "humped": lambda t: 0.3 + 1.8 * np.exp(-(((t - 14) / 8) ** 2)),
    "bathtub": lambda t: 0.4 + 3 * np.exp(-t / 3) + 1.5 * (t / 50) ** 3,
    "constant": lambda t: np.ones_like(t),
}
SLOPE = 0.5


def gap(lam, kind):
    """Below λ = 0 the effect is protective, since a harmful one would have no finite level in the riskiest sets."""
    ratio = RATIO[kind] if lam >= 0 else 1 / RATIO[kind]
    return special.boxcox(ratio * TYPICAL[kind], lam) - special.boxcox(TYPICAL[kind], lam)


def treated(lam, control, kind):
    level = (control**lam + lam * gap(lam, kind)) ** (1 / lam) if lam else control * np.exp(gap(lam, kind))
    return np.minimum(level, 1) if kind == "binary" else level


def effect(lam, kind):
    """The true effect of the ratio or the difference."""
    return np.exp(gap(0, kind)) if lam == 0 else gap(1, kind)


class Design:
    """Members in long form. `log_level` is each one's untreated log level, over the typical one.

    A control is the same person in `reuse` neighbouring sets. Clusters have lognormal sizes, and the members of one
    arm of one cluster have a normal value in common, `shared`, which leaves the model true of each set. With `varying`,
    the treated level alone is multiplied by `wobble`, whose mean is 1, so that no effect is constant. `largest` is
    the share of the sets in the first cluster.
    """

    def __init__(
        self, n, rng, hidden=0.5, seen=0.8, covariate=True, controls=1, adjusters=0, imbalance=0.5, adjusted=True,
        reuse=1, clusters=0, linked=True, varying=False, largest=None,
    ):  # fmt: skip
        self.set = np.tile(np.arange(n), 1 + controls)
        self.treated = np.arange(self.set.size) < n
        first = self.set // reuse * reuse
        self.person = np.where(self.treated, 0, first - self.set) + np.arange(self.set.size)
        x = rng.uniform(-(3**0.5), 3**0.5, n)[first]
        self.frailty = np.exp(hidden * rng.normal(size=n)[first] - hidden**2 / 2)
        self.columns = {"x": x}
        self.options = {"covariates": ["x"] if covariate else []}
        z = (rng.normal(size=(adjusters, self.set.size)) + imbalance * self.treated)[:, self.person]
        self.shift = SLOPE * z.sum(axis=0) / max(adjusters, 1) ** 0.5
        self.columns |= {f"z{k}": values for k, values in enumerate(z)}
        self.options["adjust"] = [f"z{k}" for k in range(adjusters) if adjusted]
        self.log_level = seen * x + np.log(self.frailty)
        self.wobble = np.ones(self.set.size)
        self.shared = None
        if reuse > 1 and linked:
            self.columns["who"] = self.person
            self.options["member"] = "who"
        if clusters:
            sizes = rng.lognormal(0, 0.7, clusters)
            if largest:
                sizes[0] = sizes[1:].sum() * largest / (1 - largest)
            cluster = np.r_[np.arange(clusters), rng.choice(clusters, n - clusters, p=sizes / sizes.sum())][self.set]
            if varying:
                self.wobble = np.where(self.treated, rng.lognormal(-0.02, 0.2, clusters)[cluster], 1)
            else:
                self.shared = rng.normal(size=(2, clusters))[self.treated * 1, cluster]
            if linked:
                self.columns["centre"] = cluster
                self.options["cluster"] = "centre"

    def levels(self, lam, kind, untreated):
        return np.where(self.treated, treated(lam, untreated, kind) * self.wobble, untreated)

    def correlated(self, uniform):
        """The same law, with a correlation of 0.05 between the normal scores of one arm of a cluster."""
        if self.shared is None:
            return uniform
        return special.ndtr(0.05**0.5 * self.shared + 0.95**0.5 * special.ndtri(uniform))

    def pairs(self, values, codes=None, **roles):
        frame = {"set": self.set, "arm": self.treated * 1, "y": values[self.person], **self.columns}
        frame |= {name: column[self.person] for name, column in roles.items()}
        named = {name: name for name in roles} | self.options | (codes or {})
        return aq.Pairs.from_long(frame, pair="set", arm="arm", treated=1, outcome="y", sets=True, missing=[], **named)


def times(lam, n, rng, *, baseline="rising", dropout=False, competing=False, record=None, additive=False, **design):
    """Follow-up is uniform on 18 to 60 months. `record(times, limits, treated, rng)` gives the recorded columns.

    With `additive`, the adjusters add to the hazard, which no model here assumes.
    """
    study = Design(n, rng, **design)
    level = TYPICAL["times"] * np.exp(study.log_level)
    left = rng.exponential(size=level.size)
    left = left if study.shared is None else -np.log(study.correlated(np.exp(-left)))
    seen = np.full(level.size, np.inf)
    adjusted = np.exp(study.shift)
    for start in np.arange(0, 66, 0.5):
        untreated = level * BASELINES[baseline](start + 0.25)
        untreated = untreated + 0.01 * adjusted if additive else untreated * adjusted
        hazard = study.levels(lam, "times", untreated)
        fails = np.flatnonzero((left >= 0) & (left < hazard / 2))
        seen[fails] = start + left[fails] / hazard[fails]
        left -= hazard / 2
    limits = rng.uniform(18, 60, n)[study.set]
    if dropout:
        limits = np.minimum(limits, rng.exponential(np.where(study.treated, 40, 150) / (0.2 + study.frailty)))
    if competing:
        rival = rng.exponential(1 / (level * np.where(study.treated, 1.5, 0.7)))
        status = np.select([seen < np.minimum(rival, limits), rival < limits], [1, 2], 0)
        return study.pairs(np.minimum.reduce([seen, rival, limits]), {"event_value": 1}, event=status)
    if record:
        values, roles = record(np.minimum(seen, 1e3), limits, study.treated, rng)
        return study.pairs(values, roles.pop("options", None), **roles)
    return study.pairs(np.minimum(seen, limits), event=(seen <= limits) * 1)


def counts(lam, n, rng, *, dispersion=np.inf, **design):
    """Negative binomial, with gamma noise of this shape in each member's mean."""
    study = Design(n, rng, **design)
    means = study.levels(lam, "counts", TYPICAL["counts"] * np.exp(study.log_level + study.shift))
    noise = rng.gamma(dispersion, 1 / dispersion, means.size) if np.isfinite(dispersion) else 1
    if study.shared is not None:
        noise = noise * np.exp(0.15 * study.shared - 0.15**2 / 2)
    return study.pairs(rng.poisson(means * noise) * 1.0)


def binary(lam, n, rng, **design):
    """Untreated risks stop at 0.45. An adjuster would not multiply at that limit, so with any they are halved."""
    study = Design(n, rng, **{"hidden": 0.3, "seen": 0.55} | design)
    typical = TYPICAL["binary"] / (2 if design.get("adjusters") else 1)
    risks = study.levels(lam, "binary", np.minimum(typical * np.exp(study.log_level + study.shift / 3), 0.45))
    return study.pairs((study.correlated(rng.random(risks.size)) < risks) * 1.0)


def measurements(lam, n, rng, *, tails=np.inf, **design):
    """Errors are Student's t, on the scale where the effect is constant. They are about 8% of a typical value."""
    study = Design(n, rng, **{"hidden": 0.2, "seen": 0.25} | design)
    errors = rng.standard_t(tails, study.set.size) if np.isfinite(tails) else rng.normal(size=study.set.size)
    errors = errors if study.shared is None else errors + 0.5 * study.shared
    added = 0.08 * (errors + study.shift) * TYPICAL["measurements"] ** lam
    centres = (
        special.boxcox(TYPICAL["measurements"] * np.exp(study.log_level), lam)
        + gap(lam, "measurements") * study.treated
    )
    low, high = special.boxcox([0.01, 1e4], lam)
    return study.pairs(special.inv_boxcox(np.clip(centres + added, low, high), lam))


MAKE = {"times": times, "counts": counts, "binary": binary, "measurements": measurements}
