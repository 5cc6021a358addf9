"""Data-generating scenarios shared by the tests, the studies and the benchmarks."""

import numpy as np

import adequacy as aq
from adequacy.models import BUILT_IN, boxcox

# With lognormal g, the rates are (g, g/3), (g + 2, g) and (g, 1/(1/g + 2)).
STANDARD = {"multiplicative": 3**0.5, "additive": 1.0, "mean-additive": 1.0}

LEVELS = {
    "equal": lambda n, rng: np.ones(n),
    "lognormal": lambda n, rng: rng.lognormal(size=n),
    "gamma": lambda n, rng: rng.gamma(2, 0.5, n),
    "two-point": lambda n, rng: rng.choice([0.3, 3.0], n),
    "six orders": lambda n, rng: 10 ** rng.uniform(-3, 3, n),
}


def standard(model, n, rng, **options):
    return aq.simulate(model, effect=STANDARD[model], n=n, rng=rng, **options)


def opposite(model, effect):
    return 1 / effect if BUILT_IN[model].is_ratio else -effect


def family_pairs(lam, theta, levels, rng):
    return aq.Pairs(*rng.exponential(np.exp(-boxcox.log_rates(np.log(levels), lam, theta))))


def rounded(model, n, rng, *, zeros, rounding):
    """Rounded so that the lowest cell holds this share of times. The pairs do not say how."""
    times = standard(model, n, rng).outcomes
    step = np.quantile(standard(model, 20_000, 0).outcomes, zeros) * (2 if rounding == "nearest" else 1)
    return aq.Pairs(*{"nearest": np.rint, "down": np.floor, "up": np.ceil}[rounding](times / step) * step)


def allowance(rate, runs):
    """Three standard errors of a simulated proportion."""
    return 3 * (rate * (1 - rate) / runs) ** 0.5


def assert_standard(checks, conservative=False):
    """Under a true model each z-score has mean 0 and standard deviation 1, to within 3.5 simulation errors.

    A z-score that is the nearest to zero of several, or has a floor under its variance, may be `conservative`: it
    must then be no larger in mean square.
    """
    for name in checks[0].components.keys() - {"ks"}:
        z = np.array([check.components[name].statistic for check in checks if check.components[name].share])
        if name in ("x2", "x5"):  # a factor's is the largest over its levels
            continue
        assert np.mean(z**2) < 1 + 3.5 * (2 / z.size) ** 0.5, name
        if not conservative:
            assert abs(z.mean()) < 3.5 / z.size**0.5, name
            assert z.std() > 0.7, name
