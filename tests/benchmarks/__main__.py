"""`python -m tests.benchmarks [NAME ...]` reruns the benchmarks into docs/performance.md. It needs R."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import adequacy as aq
from tests.benchmarks.clock import FOLDER, command, r_seconds, saved, seconds, shown
from tests.pages import rewrite
from tests.scenarios import STANDARD, standard

SIZES = (20, 200, 10_000, 1_000_000)
EVENTS = ("--treated-event", "treated_event", "--control-event", "control_event")


def times(n, seed):
    return standard(list(STANDARD)[seed % 3], n, seed)


def censored(n, seed):
    return standard("multiplicative", n, seed, censoring=0.4)


def rounded(n, seed):
    return aq.Pairs(*np.round(standard("multiplicative", n, seed).outcomes, 3))


def measurements(n, seed):
    return aq.Pairs(*np.round(aq.simulate("lognormal", effect=1.1, n=n, spread=0.5, rng=seed).outcomes, 2))


def counts(n, seed):
    return aq.simulate("poisson-ratio", effect=1.5, n=n, level=5, rng=seed)


def by_hand(pairs, models):
    """`kstest` at 200 effects for each model, over a 150-fold range around the typical time."""
    (t, c), typical = pairs.outcomes, np.median(pairs.outcomes)
    noise = np.random.default_rng(0).normal(size=(2, len(pairs)))

    def transported(size):
        moved = (np.sqrt(t) + np.sqrt(size * typical) * noise[0]) ** 2 + size * typical * noise[1] ** 2
        return moved / (moved + c)

    residuals = [
        lambda size: size * t / (size * t + c / size),
        lambda size: np.expm1(-2 * size / typical * t) / np.expm1(-2 * size / typical * (t + c)),
        transported,
    ]
    for residual in residuals[:models]:
        for size in np.geomspace(150**-0.5, 150**0.5, 200):
            stats.kstest(residual(size), "uniform")


def peers():
    """Beside the alternatives.

    Medians, measured side by side in one run. The by-hand baseline is `scipy.stats.kstest` at 200 effects for each
    model, over a 150-fold range around the typical time. R's times leave out its start-up and reading. Our times
    include the intervals.
    """

    def row(job, n, ours, name, theirs, goal):
        own = seconds(ours, partial(times, n))
        cells = (job, f"{n:,}", shown(own), name, shown(theirs), f"{theirs / own:.0f}", goal)
        return dict(zip(("job", "pairs", "adequacy", "alternative", "its time", "ratio", "goal"), cells, strict=True))

    for n, goal in ((200, 25), (100_000, 10)):
        three, one = (seconds(partial(by_hand, models=k), partial(times, n), 2 if n == 200 else 10) for k in (3, 1))
        yield row("three-model set", n, aq.confidence_set, "by hand", three, goal)
        ks = partial(aq.confidence_set, method="ks", models="multiplicative")
        yield row("KS set, multiplicative", n, ks, "by hand", one, 100)
        cox = partial(aq.fit, model="multiplicative", likelihood="partial")
        yield row(
            "`partial` fit", n, cox, "`coxph`, strata", r_seconds("strata", times(n, 1000), 21 if n == 200 else 3), 2
        )
    gamma = partial(aq.fit, model="multiplicative", likelihood="integrated")
    yield row("`integrated` fit", 200, gamma, "`coxph`, frailty", r_seconds("frailty", times(200, 1000), 21), 2)
    yield row(
        "`fit_family`", 10_000, aq.fit_family, "`coxph`, frailty", r_seconds("frailty", times(10_000, 1000), 1), 100
    )


def library():
    """Through the library.

    Medians over new data sets (one run where that takes over 1 s). A dash marks a size that is refused or that
    makes no sense for the job.
    """

    def fit(model, likelihood):
        return partial(aq.fit, model=model, likelihood=likelihood)

    def file(extension):
        return lambda n, seed: saved(n, extension)

    jobs = {
        "read CSV": (aq.read_pairs, file("csv"), 4),
        "read xlsx": (aq.read_pairs, file("xlsx"), 3),
        "check, mean-additive": (partial(aq.check, model="mean-additive", effect=1), times, 4),
        "set, conditional": (aq.confidence_set, times, 4),
        "set, ks": (partial(aq.confidence_set, method="ks"), times, 4),
        "set, likelihood, censored": (aq.confidence_set, censored, 4),
        "set, free shape": (partial(aq.confidence_set, shape="free"), times, 4),
        "set, measurements": (partial(aq.confidence_set, kind="measurements"), measurements, 4),
        "set, counts": (partial(aq.confidence_set, kind="counts"), counts, 4),
        "fit_family": (aq.fit_family, times, 4),
        **{f"fit, {name}": (fit("multiplicative", name), times, 4) for name in ("marginal", "integrated", "partial")},
        **{f"fit, {name}": (fit("additive", name), times, 4) for name in ("conditional", "mixture")},
        **{f"fit, {name}": (fit("additive", name), times, 3) for name in ("profile", "modified-profile")},
        "precision": (aq.precision, measurements, 4),
        "analyse and report": (lambda pairs: aq.analyse(pairs).to_html(), times, 3),
        "power, 100 samples": (lambda n: aq.power("additive", effect=1, n=n, n_simulations=100), lambda n, _: n, 2),
    }
    for name, (call, make, count) in jobs.items():
        call(make(20, 0))  # imports
        cells = [shown(seconds(call, partial(make, n))) for n in SIZES[:count]] + ["–"] * (4 - count)
        yield {"job": name} | {f"{n:,} pairs": cell for n, cell in zip(SIZES, cells, strict=True)}


def commands():
    """Through the command.

    The whole process, with its peak memory in the last column. The rounded times have three decimals, so they
    have ties and zeros, and every model needs its draws under two ways of rounding.
    """
    report = Path(FOLDER.name, "report.html")
    jobs = {
        "analyse": (lambda n: ["analyse", saved(n)], 4),
        "analyse, xlsx": (lambda n: ["analyse", saved(n, "xlsx")], 3),
        "analyse, rounded": (lambda n: ["analyse", saved(n, make=rounded)], 4),
        "analyse, censored": (lambda n: ["analyse", saved(n, make=censored), *EVENTS], 4),
        "analyse --method ks": (lambda n: ["analyse", saved(n), "--method", "ks"], 4),
        "analyse --shape free": (lambda n: ["analyse", saved(n), "--shape", "free"], 4),
        "analyse --kind measurements": (
            lambda n: ["analyse", saved(n, make=measurements), "--kind", "measurements"],
            4,
        ),
        "analyse --kind counts": (lambda n: ["analyse", saved(n, make=counts), "--kind", "counts"], 4),
        "analyse --report": (lambda n: ["analyse", saved(n), "--report", report], 4),
        "precision": (lambda n: ["precision", saved(n, make=measurements)], 4),
        "power, 100 samples": (lambda n: ["power", "additive", "--effect", 1, "--n", n, "--n-simulations", 100], 2),
    }
    for name, (arguments, count) in jobs.items():
        found = [command(*arguments(n)) for n in SIZES[:count]]
        cells = [shown(time) for time, _ in found] + ["–"] * (4 - count)
        row = {f"{n:,} pairs": cell for n, cell in zip(SIZES, cells, strict=True)}
        yield {"command": name} | row | {"peak, GB": f"{found[-1][1]:.2f}"}


def limits():
    """Start-up, growth and limits.

    Growth is the time for ten times the pairs over the time for the smaller size.
    """
    report, large = Path(FOLDER.name, "large.html"), Path(FOLDER.name, "large.csv")
    large.write_text("treated,control\n" + "1.234567,2.345678\n" * 12_000_000)
    family = [seconds(aq.fit_family, partial(times, n), 4) for n in (10**4, 10**5, 10**6)]
    whole = [command("analyse", saved(n))[0] for n in (10**5, 10**6)]
    reporting = shown(command("analyse", saved(10**5), "--report", report)[0])
    rows = {
        "`adequacy --help`": shown(command("--help")[0]),
        "`adequacy analyse --example diabetic`": shown(command("analyse", "--example", "diabetic")[0]),
        "the report on 100,000 pairs": f"{reporting}, {report.stat().st_size / 1e6:.2f} MB",
        "growth of `fit_family` from 10,000; 100,000": f"{family[1] / family[0]:.1f}; {family[2] / family[1]:.1f}",
        "growth of `adequacy analyse` from 100,000": f"{whole[1] / whole[0]:.1f}",
        "refusing 12 million pairs under a 1 GB cap": shown(command("analyse", large, status=2, cap=10**9)[0]),
    }
    return [{"what": name, "measured": value} for name, value in rows.items()]


if __name__ == "__main__":
    rewrite("performance.md", [peers, library, commands, limits])
