"""Studies of the Box-Cox family with no law, of observational designs, and of times that are not dated exactly."""

from functools import partial
from itertools import product

import numpy as np

import adequacy as aq
from tests import curves
from tests.recordings import RECORDINGS, jittered
from tests.studies.harness import percent, runs, seeded, settled

# The columns of a score. The first six are coverages.
LAM, LOW, MIDDLE, HIGH, SET, INTERVAL, POWER, ESTIMATE, WIDTH = range(9)


def _score(kind, lam, n, design, rng):
    design = dict(design)
    if way := design.pop("record", None):
        design["record"] = RECORDINGS.get(way) or jittered(way[0])
    found = np.full(9, np.nan)
    try:
        result = aq.analyse(curves.MAKE[kind](lam, n, rng, **design), models=curves.LINES[kind])
    except aq.InputError:  # separation, with few sets and many adjusters
        return found
    if scale := result.scale:
        low, high = scale.lam_interval
        found[[LAM, ESTIMATE, WIDTH]] = low <= lam <= high, scale.lam, high - low
        if scale.seen[1] > 0:
            shown = result.predictions()
            truth = curves.treated(lam, shown["control"], kind)
            found[LOW : HIGH + 1] = (shown["low"] <= truth) & (truth <= shown["high"])
    if lam in (0, 1):
        true, other = (result[curves.LINES[kind][each]] for each in (lam, 1 - lam))
        if true.best:
            low, high = result.fits[true.name].interval
            found[[SET, INTERVAL]] = curves.effect(lam, kind) in true, low <= curves.effect(lam, kind) <= high
        found[POWER] = not other.compatible if other.best else np.nan
    return found


def _cell(kind, lam, n, count, design, judged=slice(6)):
    return settled(partial(seeded, _score, (kind, lam, n, design)), count, judged)


def _least(cells, columns):
    """The lowest coverage of any of these columns in any of these cells."""
    coverages = [np.nanmean(column) for cell in cells for column in cell[:, columns].T if not np.isnan(column).all()]
    return f"{100 * min(coverages):.1f}" if coverages else "–"


SETTINGS = {
    "times, rising hazard": ("times", {}),
    "times, humped, drop-out": ("times", {"baseline": "humped", "dropout": True}),
    "times, bathtub, visits": ("times", {"baseline": "bathtub", "record": (3,)}),
    "times, bathtub, no covariate": ("times", {"baseline": "bathtub", "covariate": False, "seen": 0.3}),
    "counts, Poisson": ("counts", {}),
    "counts, negative binomial": ("counts", {"dispersion": 4}),
    "measurements, normal": ("measurements", {}),
    "measurements, t₃ errors": ("measurements", {"tails": 3}),
    "binary": ("binary", {}),
}


def coverage():
    """The scale and its predictions.

    Each cell is the per cent coverage of λ's range; then the least of those of the three predictions that the summary
    shows; then the range's median width. There are 300 samples at 60 and 500 sets, 150 at 5,000 and 30 at 100,000
    (simulation error 1.3, 1.8 and 4). A covariate carries part of each set's level, and the rest is hidden, with a log
    standard deviation of 0.5 (0.3 for risks, 0.2 for measurements). The settings are in `tests/curves.py`.
    """
    for (label, (kind, design)), lam in product(SETTINGS.items(), (0, 0.25, 0.5, 1)):
        row = {"study": label, "λ": lam}
        for n, count in {60: 300, 500: 300, 5000: 150, 100_000: 30}.items():
            if n < 100_000 or lam in (0, 1):
                cell = _cell(kind, lam, n, count, design, slice(4))
                width = np.nanmedian(cell[:, WIDTH])
                row[f"{n:,} sets"] = f"{percent(cell[:, LAM])}; {_least([cell], [LOW, MIDDLE, HIGH])}; {width:.2f}"
        yield row


def bias():
    """The bias of λ̂ away from 0 and 1.

    The mean λ̂ of 6 samples of 100,000 sets, with its simulation error. At λ = −0.5 the effect is protective. The
    last rows hide a log standard deviation of 1.
    """
    hidden = {f"{kind}, more hidden": (kind, {"hidden": 1.0}) for kind in ("times", "counts")}
    for label, (kind, design) in (SETTINGS | hidden).items():
        row = {"study": label}
        for lam in (-0.5, 0.25, 0.5, 0.75):
            found = runs(_score, 6, kind, lam, 100_000, design)[:, ESTIMATE]
            row[f"λ = {lam}"] = f"{found.mean():.2f} ± {found.std(ddof=1) / found.size**0.5:.2f}"
        yield row


DESIGNS = {
    "1 adjuster": {"adjusters": 1},
    "10 adjusters": {"adjusters": 10},
    "controls used 5 times": {"reuse": 5},
    "controls used 20 times": {"reuse": 20},
    "10 clusters": {"clusters": 10},
    "20 clusters, 30% in one": {"clusters": 20, "largest": 0.3},
    "40 clusters": {"clusters": 40},
    "200 clusters": {"clusters": 200},
    "a competing cause": {"competing": True},
}


def _summary(cells, powered):
    return {
        "set": _least(cells, [SET]),
        "interval": _least(cells, [INTERVAL]),
        "λ": _least(cells, [LAM]),
        "power": " / ".join(percent(cell[:, POWER], 0) for cell in powered),
    }


def observational():
    """Adjusters, reused controls, clusters and competing events.

    The least per cent coverage over eight cells: a true ratio and a true difference, at 50, 300, 2,000 and 20,000 sets
    (250, 200, 100 and 25 samples). The power is to exclude the other of the two at 2,000 sets, for a true ratio /
    difference. Each adjuster is half a standard deviation higher in the treated arm. Clusters have lognormal sizes, and
    each arm of each has noise of its own. The competing hazard depends on the set's level and on the arm.
    """
    for kind, (label, design) in product(curves.MAKE, DESIGNS.items()):
        if kind == "times" or "competing" not in design:
            sizes = {50: 250, 300: 200, 2000: 100, 20_000: 25}
            cells = {
                (n, lam): _cell(kind, lam, n, count, design, [LAM, SET, INTERVAL])
                for (n, count), lam in product(sizes.items(), (0, 1))
                if n >= design.get("clusters", 0)
            }
            yield {"outcomes": kind, "design": label} | _summary(cells.values(), [cells[2000, 0], cells[2000, 1]])


def _covers(kind, n, adjusters, rng):
    pairs = curves.MAKE[kind](1, n, rng, adjusters=adjusters, covariate=False)
    try:
        found = aq.check(pairs, curves.LINES[kind][1], effect=curves.effect(1, kind))
    except aq.InputError:
        return np.nan
    return abs(found.components["effect"].statistic) < 1.96


def few_events():
    """An adjusted difference with few events for each parameter.

    Per cent of 400 samples in which the true difference passes the test that its 95% interval inverts (simulation
    error 1.1), among those with a finite estimate. The columns have the expected events for each parameter. They cross
    ten, from which Wald's test may stand in where the adjusters have no root.
    """
    events_in_a_pair = {"times": 0.79, "binary": 0.255}
    for kind, adjusters in product(events_in_a_pair, (1, 3, 10)):
        row = {"outcomes": kind, "adjusters": adjusters}
        for events in (8, 11, 16, 30):
            n = round(events * (1 + adjusters) / events_in_a_pair[kind])
            row[f"{events} events"] = percent(runs(_covers, 400, kind, n, adjusters))
        yield row


def misadjusted():
    """When the adjustment is missing or of the wrong form.

    Per cent coverage of the set / interval, from 200 samples (40 at 20,000 pairs). The adjuster is half a standard
    deviation higher in the treated arm; an additive one adds to the hazard, where the models multiply. An effect that
    varies does so by 20% between 200 named clusters. No model is then true, and the target is the effect's mean.
    """
    designs = [
        ("imbalance ignored", "times", {"adjusters": 1, "adjusted": False}),
        ("20 uses of a control ignored", "times", {"reuse": 20, "linked": False}),
        ("an additive adjuster", "times", {"adjusters": 1, "additive": True}),
        *(("an effect that varies", kind, {"clusters": 200, "varying": True}) for kind in ("times", "counts")),
    ]
    for (label, kind, design), lam in product(designs, (0, 1)):
        row = {"study": label, "model": curves.LINES[kind][lam]}
        for n, count in {300: 200, 2000: 200, 20_000: 40}.items():
            cell = runs(_score, count, kind, lam, n, design)
            row[f"{n:,} pairs"] = f"{percent(cell[:, SET], 0)} / {percent(cell[:, INTERVAL], 0)}"
        yield row


def _recorded(way):
    design = {"record": way, "baseline": "bathtub", "covariate": False, "seen": 0.3}
    cells = {
        (n, lam): _cell("times", lam, n, count, design, [LAM, SET, INTERVAL])
        for (n, count), lam in product({50: 200, 300: 200, 1000: 200, 10_000: 40}.items(), (0, 1))
    }
    return _summary(cells.values(), [cells[1000, 0], cells[1000, 1]])


def visits():
    """Visits kept early or late.

    Quarterly visits, with nothing stated about them, under a bathtub hazard. The least per cent coverage over eight
    cells: a true hazard ratio and difference at 50, 300, 1,000 and 10,000 pairs (200 samples; 40 at 10,000). The power
    is to exclude the other of the two at 1,000 pairs, for a true ratio / difference.
    """
    yield {"jitter, sd in days": "no visits"} | _recorded(None)
    for days in (0, 3, 6, 9, 11, 13, 16, 20, 25, 30):
        yield {"jitter, sd in days": days} | _recorded((days,))


def recordings():
    """Other ways in which times are recorded.

    As above. Nothing is stated, except where an option is named.
    """
    for way in RECORDINGS:
        yield {"times": way} | _recorded(way)
