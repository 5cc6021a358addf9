"""`python -m tests.benchmarks [NAME ...]` reruns the benchmarks into docs/performance.md. It needs R."""

from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import adequacy as aq
from tests import curves, generators
from tests.benchmarks.clock import FOLDER, command, r_seconds, saved, seconds, shown
from tests.generators import HAZARDS
from tests.pages import rewrite
from tests.scenarios import STANDARD, standard

SIZES = (20, 200, 10_000, 1_000_000)
EVENTS = ("--treated-event", "treated_event", "--control-event", "control_event")


def times(n, seed):
    return standard(list(STANDARD)[seed % 3], n, seed)


def censored(n, seed):
    return standard("multiplicative", n, seed, censoring=0.4)


def rounded(n, seed):
    return aq.Pairs(*np.round(standard("multiplicative", n, seed).outcomes, 3), missing=[])


def measurements(n, seed):
    return aq.Pairs(*np.round(aq.simulate("lognormal", effect=1.1, n=n, spread=0.5, rng=seed).outcomes, 2), missing=[])


def counts(n, seed):
    return aq.simulate("poisson-ratio", effect=1.5, n=n, level=5, rng=seed)


def rounded_censored(n, seed):
    return standard("multiplicative", n, seed, censoring=0.4, resolution=0.001)


def with_covariate(n, seed):
    return standard("multiplicative", n, seed, censoring=0.4, covariate=0.8)


def in_sets(n, seed):
    return standard("multiplicative", n, seed, censoring=0.4, sets=(1, 4), entry=0.5)


def exposed(n, seed):
    return generators.counts("poisson-ratio", n, np.random.default_rng(seed), exposure="varied")


def binary(n, seed):
    return aq.simulate("odds-ratio", effect=2, n=n, covariate=0.8, rng=seed)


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


def adjusted(kind, n, seed):
    return curves.MAKE[kind](0, n, np.random.default_rng(seed), adjusters=5, covariate=False)


def assays(seed):
    return {k: aq.simulate("lognormal", effect=1.1, n=50, spread=0.5, rng=100 * seed + k) for k in range(100)}


def with_scipy(outcomes):
    for pairs in outcomes.values():
        for treated, control in (pairs.outcomes, np.log(pairs.outcomes)):
            stats.ttest_rel(treated, control)
            stats.wilcoxon(treated, control)
            stats.shapiro(treated - control)
            stats.spearmanr(treated - control, treated + control)


def peers():
    """Beside the alternatives.

    Medians, measured side by side in one run. The by-hand baseline is `scipy.stats.kstest` at 200 effects for each
    model, over a 150-fold range around the typical time. R's times leave out its start-up and reading. Our times
    include the intervals. In the last rows SciPy runs its paired t, Wilcoxon, Shapiro and Spearman tests on the raw and
    log scales.
    """

    def row(job, n, ours, name, theirs, make=times):
        own = seconds(ours, partial(make, n))
        cells = (job, f"{n:,}", shown(own), name, shown(theirs), f"{theirs / own:.3g}")
        return dict(zip(("job", "pairs", "adequacy", "alternative", "its time", "ratio"), cells, strict=True))

    cox = "coxph(Surv(outcome, event) ~ x + strata(id), d)"
    frailty = cox.replace("strata", "frailty")
    for n, repeats in ((200, 21), (100_000, 3)):
        three, one = (seconds(partial(by_hand, models=k), partial(times, n), 2 if n == 200 else 10) for k in (3, 1))
        yield row("three-model set", n, aq.confidence_set, "by hand", three)
        ks = partial(aq.confidence_set, method="ks", models="multiplicative")
        yield row("KS set, multiplicative", n, ks, "by hand", one)
        fit = partial(aq.fit, model="multiplicative", likelihood="partial")
        yield row("`partial` fit", n, fit, "`coxph`, strata", r_seconds(cox, times(n, 1000), repeats))
        terms = "x + z0 + z1 + z2 + z3 + z4 + strata(id), d)"
        for kind, model, call in (
            ("times", "hazard-ratio", f"coxph(Surv(outcome, event) ~ {terms}"),
            ("binary", "odds-ratio", f"clogit(outcome ~ {terms}"),
        ):
            theirs = r_seconds(call, adjusted(kind, n, 1000), repeats)
            name = f"`{call.partition('(')[0]}`"
            yield row(f"`{model}`, 5 adjusters", n, partial(aq.fit, model=model), name, theirs, partial(adjusted, kind))
    for n, models in ((200, HAZARDS[:1]), (100_000, HAZARDS)):
        theirs = r_seconds(f"cox.zph({cox})", censored(n, 1000), 21 if n == 200 else 1)
        job = "`hazard-ratio` set" if len(models) == 1 else "distribution-free set"
        yield row(job, n, partial(aq.confidence_set, models=models), "`coxph` and `cox.zph`", theirs, censored)
    gamma = partial(aq.fit, model="multiplicative", likelihood="integrated")
    yield row("`integrated` fit", 200, gamma, "`coxph`, frailty", r_seconds(frailty, times(200, 1000), 21))
    yield row("`fit_family`", 10_000, aq.fit_family, "`coxph`, frailty", r_seconds(frailty, times(10_000, 1000), 1))
    many = partial(aq.analyse_many, kind="measurements")
    jobs = {"100 outcomes": many, "100 outcomes, and every λ": lambda outcomes: many(outcomes).to_frame()}
    for job, run in jobs.items():
        yield row(job, 50, run, "SciPy's tests", seconds(with_scipy, assays, 2), lambda _, seed: assays(seed))


def scale():
    """What the scale adds.

    The time to find `result.scale` once the analysis is made. The truth is λ = 0.5, with a covariate.
    """

    def analysed(kind, n, seed):
        return aq.analyse(curves.MAKE[kind](0.5, n, np.random.default_rng(seed)), models=curves.LINES[kind])

    for kind in curves.MAKE:
        sizes = {200: 0.2, 1_000_000: 0.01}
        row = {f"{n:,} pairs": seconds(attrgetter("scale"), partial(analysed, kind, n), sizes[n]) for n in sizes}
        yield {"outcomes": kind} | {name: shown(time) for name, time in row.items()}
    cohort = seconds(attrgetter("scale"), lambda _: aq.analyse(aq.datasets.load("flchain")), 0.3)
    yield {"outcomes": "`flchain`", "2,130 pairs": shown(cohort)}


def library():
    """Through the library.

    Medians over new data sets (one run where that takes over 1 s). A dash marks a size that was not timed.
    For a million pairs, see the command.
    """

    def fit(model, likelihood):
        return partial(aq.fit, model=model, likelihood=likelihood)

    def file(extension):
        return lambda n, seed: saved(n, extension)

    jobs = {
        "read CSV": (aq.read_pairs, file("csv"), 3),
        "read xlsx": (aq.read_pairs, file("xlsx"), 3),
        "check, mean-additive": (partial(aq.check, model="mean-additive", effect=1), times, 3),
        "set, conditional": (aq.confidence_set, times, 3),
        "set, ks": (partial(aq.confidence_set, method="ks"), times, 3),
        "set, balance, censored": (aq.confidence_set, censored, 3),
        "set, censored, a covariate": (aq.confidence_set, with_covariate, 3),
        "set, sets of five with entry": (aq.confidence_set, in_sets, 3),
        "set, distribution-free": (partial(aq.confidence_set, models=HAZARDS), censored, 3),
        "set, likelihood, 39 resamples": (partial(aq.confidence_set, n_resamples=39), censored, 2),
        "set, counts with exposures": (partial(aq.confidence_set, kind="counts"), exposed, 3),
        "set, binary, a covariate": (partial(aq.confidence_set, kind="binary"), binary, 3),
        "set, censored, free shape": (partial(aq.confidence_set, shape="free"), censored, 3),
        "set, free shape": (partial(aq.confidence_set, shape="free"), times, 3),
        "set, measurements": (partial(aq.confidence_set, kind="measurements"), measurements, 3),
        "set, counts": (partial(aq.confidence_set, kind="counts"), counts, 3),
        "fit_family": (aq.fit_family, times, 3),
        **{f"fit, {name}": (fit("multiplicative", name), times, 3) for name in ("marginal", "integrated", "partial")},
        **{f"fit, {name}": (fit("additive", name), times, 3) for name in ("conditional", "balance", "mixture")},
        **{f"fit, {name}": (fit("additive", name), times, 3) for name in ("profile", "modified-profile")},
        "precision": (aq.precision, measurements, 3),
        "analyse, summary": (lambda pairs: aq.analyse(pairs).summary(), with_covariate, 3),
        "analyse and report": (lambda pairs: aq.analyse(pairs).to_html(), times, 3),
        "power, 100 samples": (lambda n: aq.power("additive", effect=1, n=n, n_simulations=100), lambda n, _: n, 2),
    }
    for name, (call, make, count) in jobs.items():
        call(make(20, 0))  # imports
        cells = [shown(seconds(call, partial(make, n))) for n in SIZES[:count]] + ["–"] * (3 - count)
        yield {"job": name} | {f"{n:,} pairs": cell for n, cell in zip(SIZES[:3], cells, strict=True)}


def commands():
    """Through the command.

    The whole process, with its peak memory in the last column. Rounded times have three decimals, so they
    have ties and zeros.
    """
    report = Path(FOLDER.name, "report.html")
    jobs = {
        "analyse": (lambda n: ["analyse", saved(n)], 4),
        "analyse, xlsx": (lambda n: ["analyse", saved(n, "xlsx")], 3),
        "analyse, rounded": (lambda n: ["analyse", saved(n, make=rounded)], 4),
        "analyse, censored": (lambda n: ["analyse", saved(n, make=censored), *EVENTS], 4),
        "analyse, rounded and censored": (lambda n: ["analyse", saved(n, make=rounded_censored), *EVENTS], 4),
        "analyse --kind binary": (
            lambda n: ["analyse", saved(n, make=binary), "--kind", "binary", "--covariate", "x"],
            4,
        ),
        "analyse --method ks": (lambda n: ["analyse", saved(n), "--method", "ks"], 3),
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


def _sets_of_five():
    pairs = generators.cohort("hazard-ratio", 100_000, np.random.default_rng(0), sets="1:4", covariates=5)
    pairs.to_frame().to_csv(path := Path(FOLDER.name, "sets.csv"), index=False, float_format="%.6g")
    roles = ["--pair", "set", "--arm", "arm", "--treated", "treated", "--outcome", "outcome", "--event", "event"]
    return command(
        "analyse", path, *roles, "--sets", *(word for name in pairs.covariates for word in ("--covariate", name))
    )


def _assays(count):
    frames = [measurements(50, seed).to_frame().assign(assay=f"assay {seed}") for seed in range(count)]
    pd.concat(frames).to_csv(path := Path(FOLDER.name, "assays.csv"), index=False)
    return command("analyse", path, "--by", "assay", "--kind", "measurements", "--missing", "none", "--csv")


def _observational(n, *, linked):
    """Five adjusters; or a control and a cluster that each link a tenth of the sets."""
    rng = np.random.default_rng(0)
    frame = censored(n, 0).to_frame()
    options = [*EVENTS]
    if linked:
        frame["control_id"] = np.where(np.arange(n) < n // 10, 0, np.arange(n))
        frame["centre"] = np.where(rng.random(n) < 0.1, 0, rng.integers(1, n // 20, n))
        options += ["--control-member", "control_id", "--cluster", "centre"]
    for k in range(0 if linked else 5):
        frame[[f"t{k}", f"c{k}"]] = rng.normal(size=(n, 2)).round(2)
        options += ["--adjust", f"z{k}=t{k},c{k}"]
    frame.to_csv(path := Path(FOLDER.name, "observational.csv"), index=False)
    time, memory = command("analyse", path, *options)
    return f"{shown(time)}, {memory:.2f} GB"


def limits():
    """Start-up, growth and limits.

    Growth is the time for ten times the pairs or outcomes over the time for the smaller size.
    """
    large = Path(FOLDER.name, "large.csv")
    large.write_text("treated,control\n" + "1.234567,2.345678\n" * 12_000_000)
    whole, sets = [command("analyse", saved(n))[0] for n in (10**5, 10**6)], _sets_of_five()
    few, many = _assays(500), _assays(5000)
    days = Path(FOLDER.name, "days.csv")
    standard("multiplicative", 4000, 0, shape=2, level=1e-4, resolution=1).to_frame().to_csv(days, index=False)
    rows = {
        "`adequacy --help`": shown(command("--help")[0]),
        "`adequacy analyse --example flchain`": shown(command("analyse", "--example", "flchain")[0]),
        "4,000 pairs of Weibull times in whole days": shown(command("analyse", days)[0]),
        "100,000 sets of five, with five covariates": f"{shown(sets[0])}, {sets[1]:.2f} GB",
        "a million pairs with five adjusters": _observational(10**6, linked=False),
        "100,000 pairs, a tenth linked by one control and a tenth by one cluster": _observational(10**5, linked=True),
        "a million such pairs": _observational(10**6, linked=True),
        "5,000 outcomes of 50 paired measurements": f"{shown(many[0])}, {many[1]:.2f} GB",
        "growth from 500 outcomes": f"{many[0] / few[0]:.1f}",
        "growth of `adequacy analyse` from 100,000 pairs": f"{whole[1] / whole[0]:.1f}",
        "refusing 12 million pairs under a 1 GB cap": shown(command("analyse", large, status=2, cap=10**9)[0]),
    }
    return [{"what": name, "measured": value} for name, value in rows.items()]


if __name__ == "__main__":
    rewrite("performance.md", [peers, scale, library, commands, limits])
