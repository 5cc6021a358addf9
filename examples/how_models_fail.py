"""Simulates each way that a model can fail, and draws the plot that shows it."""

import numpy as np

import adequacy as aq


def show(name, plot, pairs, **options):
    result = aq.analyse(pairs, **options)
    print(f"== {name} ==", result, sep="\n", end="\n\n")
    np.ravel(plot(result))[0].figure.savefig(f"fails-{name}.png", dpi=80)


rng = np.random.default_rng(1)
rate = rng.lognormal(size=600)

show("scale", aq.plots.residuals, aq.simulate("additive", effect=1, n=400, rng=1))
show("censored", aq.plots.effects, aq.simulate("multiplicative", effect=1.7, n=1500, censoring=0.35, rng=1))

# Hazards that rise and then fall, in a constant ratio of 2 within every pair.
cumulative = rng.exponential(1 / (np.array([[2], [1]]) * rate))
times = np.expm1(np.minimum(cumulative / 2, 20)) ** (1 / 3)
follow_up = rng.uniform(1, 6, 600)
events, times = times < follow_up, np.minimum(times, follow_up)
humped = aq.Pairs(*times, treated_event=events[0], control_event=events[1])
show("baseline", aq.plots.overview, humped, shape="free")

show("regular", aq.plots.uniformity, aq.simulate("multiplicative", effect=1.7, n=400, shape=2, rng=1))

ratio = 3 * rng.lognormal(0, 1.5, 600)
show("varying", aq.plots.uniformity, aq.Pairs(rng.exponential(1 / (ratio * rate)), rng.exponential(1 / rate)))

show("measurements", aq.plots.bland_altman, aq.simulate("lognormal", effect=1.2, n=100, rng=1), kind="measurements")
show("counts", aq.plots.effects, aq.simulate("count-ratio", effect=1.5, n=200, level=20, rng=1), kind="counts")
