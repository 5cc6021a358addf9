"""Simulates each way that a model can fail, and draws the plot that shows it."""

import numpy as np

import adequacy as aq

rng = np.random.default_rng(1)
rate = rng.lognormal(size=400)
ratio = 3 * rng.lognormal(0, 1.5, 400)

failures = {
    "scale": (aq.simulate("additive", effect=1, n=400, rng=rng), aq.plots.residuals, {}),
    "regular": (aq.simulate("multiplicative", effect=1.7, n=400, shape=2, rng=rng), aq.plots.uniformity, {}),
    "varying": (aq.Pairs(rng.exponential(1 / (ratio * rate)), rng.exponential(1 / rate)), aq.plots.uniformity, {}),
    "measurements": (
        aq.simulate("lognormal", effect=1.2, n=100, rng=rng),
        aq.plots.bland_altman,
        {"kind": "measurements"},
    ),
}
for name, (pairs, plot, options) in failures.items():
    found = aq.confidence_set(pairs, **options)
    print(found, end="\n\n")
    plot(found)[0].figure.savefig(f"fails-{name}.png", dpi=80)
