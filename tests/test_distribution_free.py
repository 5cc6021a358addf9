"""The models that assume no law. R's values come from reference.R."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import adequacy as aq
from adequacy.models import BUILT_IN, KINDS
from adequacy.models.sample import Sample
from adequacy.pairs import recording
from adequacy.signs import HazardDifferenceScores, ThinningScores
from tests import generators as g
from tests.generators import EFFECTS, HAZARDS
from tests.scenarios import allowance, opposite


def summary(fit):
    return fit.contrast, *fit.contrast_interval


def test_five_pairs_by_hand():
    # The treated member fails first at 1, 2 and 3, and the control at 4. The last pair is followed to 5 with no event.
    pairs = aq.Pairs([1, 2, 3, 9, 5], [6, 7, 8, 4, 5.5], treated_event=[1, 1, 1, 1, 0], control_event=[1, 1, 0, 1, 0])
    fit = aq.fit(pairs, "hazard-ratio")
    assert_allclose([fit.effect, fit.se / fit.effect], [3, math.sqrt(1 / 3 + 1)])
    # Three wins of four against an expected two, less a half for continuity, over a standard deviation of 1.
    assert aq.check(pairs, "hazard-ratio", effect=1).components["effect"].statistic == pytest.approx(0.5)
    assert aq.analyse(pairs).no_effect_pvalue == pytest.approx(stats.binomtest(3, 4).pvalue)


@pytest.mark.parametrize(("name", "expected"), [("flchain", (1.852, 1.633, 2.101)), ("rats", (2.677, 1.254, 5.716))])
def test_the_hazard_ratio_against_coxph(name, expected):
    assert_allclose(summary(aq.fit(aq.datasets.load(name), "hazard-ratio", ties="efron")), expected, atol=6e-4)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_sets_with_ties_and_entry_against_phreg(ties):
    from statsmodels.duration.hazard_regression import PHReg

    frame = g.cohort("hazard-ratio", 40, np.random.default_rng(0), sets="mixed", entry=True).to_frame()
    frame["outcome"], frame["entry"] = np.ceil(frame["outcome"] / 4), np.floor(frame["entry"] / 4)
    roles = {
        "pair": "set",
        "arm": "arm",
        "treated": "treated",
        "outcome": "outcome",
        "event": "event",
        "entry": "entry",
    }
    ours = aq.fit(aq.Pairs.from_long(frame, sets=True, **roles), "hazard-ratio", ties=ties)
    x = (frame[["arm"]] == "treated") * 1.0
    theirs = PHReg(
        frame["outcome"], x, frame["event"], entry=frame["entry"] + 0.5, strata=frame["set"], ties=ties
    ).fit()
    assert_allclose([math.log(ours.effect), ours.se / ours.effect], [theirs.params[0], theirs.bse[0]], rtol=1e-6)


def test_ties_count_half_and_the_interval_spans_every_share():
    pairs = g.cohort("hazard-ratio", 30_000, np.random.default_rng(0), baseline="bathtub", visits="quarterly")
    first = pairs.events & (pairs.outcomes <= pairs.outcomes[::-1])
    wins, losses, tied = (first[0] & ~first[1]).sum(), (first[1] & ~first[0]).sum(), first.all(axis=0).sum()
    fit, partial = aq.fit(pairs, "hazard-ratio"), aq.fit(pairs, "multiplicative", likelihood="partial")
    assert fit.effect == pytest.approx((wins + tied / 2) / (losses + tied / 2)) == partial.contrast
    for low, high in (fit.interval, partial.contrast_interval):
        assert low < fit.effect < 2 < wins / losses < high
    efron = aq.fit(pairs, "hazard-ratio", ties="efron")
    assert efron.interval[1] < 2
    assert not efron.consistent


def test_the_time_ratio_is_the_median_ratio_without_censoring():
    pairs = g.exponential("multiplicative", 201, np.random.default_rng(0), shape=2)
    assert aq.fit(pairs, "time-ratio").effect == pytest.approx(np.median(pairs.treated / pairs.control), rel=1e-3)


def test_the_hazard_difference_in_one_piece_is_events_over_time():
    pairs = aq.Pairs([1, 2, 6, 5], [4, 7, 3, 5.5], treated_event=[1, 1, 1, 0], control_event=[1, 1, 1, 0])
    scores = HazardDifferenceScores(Sample.of(pairs, KINDS["times"], 1), BUILT_IN["hazard-difference"])
    # Two treated first failures against one control's, in 11 units of time. Each event's weight leaves out 1 of 3.
    assert scores.guess()[0] == pytest.approx(math.exp(1 / 3) / 11)


@pytest.mark.parametrize(("model", "effect"), [("count-ratio", 1.7), ("count-difference", -1.3)])
def test_the_average_over_thinning_against_drawing(model, effect):
    pairs = aq.Pairs([3, 0, 9, 4], [1, 2, 4, 0], treated_exposure=[1, 2, 0.5, 1], control_exposure=[2, 1, 0.5, 3])
    chosen, rng = BUILT_IN[model], np.random.default_rng(0)
    exposure = pairs.members.exposures * [[effect if chosen.is_ratio else 1], [1]]
    counts = pairs.outcomes.astype(int) + rng.poisson(exposure * [[1.3 * (effect < 0)], [0]], (200_000, 2, 4))
    x, y = rng.binomial(counts, exposure.min(axis=0) / exposure).swapaxes(0, 1)
    weight = sum(k**chosen.power * np.exp(-k * (x + y - 1)) for k in 2 * 0.25 ** np.arange(4))
    sums = ThinningScores(Sample.of(pairs, KINDS["counts"], 1), chosen).sums(effect)
    assert (sums.low + sums.high)[0] / 2 == pytest.approx(((x - y) * weight / 2).mean(axis=0).sum(), abs=0.01)


def test_the_count_ratios_interval_against_its_equation():
    pairs = g.counts("count-ratio", 80, np.random.default_rng(0), noise="gamma")
    fit, (t, c) = aq.fit(pairs, "count-ratio"), pairs.outcomes
    assert fit.effect == pytest.approx(t.sum() / c.sum(), rel=1e-4)
    for r in fit.interval:
        assert (abs(np.sum(t - r * c)) - 1) / np.linalg.norm(t - r * c) == pytest.approx(1.96, abs=1e-3)


def test_the_difference_has_the_paired_t_interval():
    assert_allclose(aq.fit(aq.datasets.load("sleep"), "difference").interval, [0.7001142367, 2.459885763])


MAKE = {"times": g.cohort, "measurements": g.measurements, "counts": g.counts, "binary": g.binary}


@pytest.mark.parametrize(
    ("model", "n", "settings"),
    [
        *((model, 150, {"baseline": "pair-specific", "dropout": True}) for model in HAZARDS),
        *((model, 600, {"baseline": "bathtub", "visits": "quarterly", "jitter": 3.0}) for model in HAZARDS),
        *((model, 30, {"sets": "mixed", "covariates": 4, "entry": True}) for model in HAZARDS),
        *((model, 40, {"errors": "t2", "step": 0.5, "covariates": 2}) for model in ("difference", "ratio")),
        *((model, 30, {"errors": "skewed", "sets": "mixed"}) for model in ("difference", "ratio")),
        *((model, 60, {"noise": "gamma", "exposure": "varied"}) for model in ("count-ratio", "count-difference")),
        *(
            (model, 40, {"sets": "mixed", "covariates": 2})
            for model in ("normal", "poisson-ratio", "poisson-difference")
        ),
        *((model, 50, {"risk": 0.05, "covariates": 1}) for model in ("odds-ratio", "risk-ratio", "risk-difference")),
    ],
)
def test_size(model, n, settings):
    rng, runs, effect = np.random.default_rng(0), 120, EFFECTS[model]
    effect /= g.DAYS if model == "hazard-difference" and "jitter" in settings else 1
    samples = (MAKE[BUILT_IN[model].kind](model, n, rng, **settings) for _ in range(runs))
    assert np.mean([aq.check(pairs, model, effect=effect).pvalue <= 0.05 for pairs in samples]) < 0.05 + allowance(
        0.05, runs
    )


@pytest.mark.parametrize(
    "model", [m.name for kind in KINDS.values() for m in kind.distribution_free] + list(g.EFFECTS)[-3:]
)
def test_simulation_recovers_the_effect_excludes_a_rival_and_mirrors(model):
    chosen = BUILT_IN[model]
    effect = {"hazard-difference": 0.5, "risk-difference": 0.2}.get(model, EFFECTS[model])
    pairs = aq.simulate(model, effect=effect, n=4000, covariate=0.9, level=4 if chosen.kind == "counts" else 1, rng=0)
    result = aq.analyse(pairs, kind=chosen.kind, confidence_level=0.999)
    low, high = result.fits[model].interval
    assert low < effect < high
    assert (model, effect) in result.sets[-1]
    assert len(result.sets[-1].models) < len(result.sets[-1].candidates)
    swapped = aq.fit(
        aq.Pairs(*pairs.outcomes[::-1], covariates={"x": pairs.covariates["x"].columns[0]}),
        model,
        confidence_level=0.999,
    )
    assert_allclose(opposite(model, np.array(swapped.interval))[::-1], (low, high), rtol=5e-3)


@pytest.mark.parametrize(
    ("visits", "jitter", "marks"),
    [("quarterly", 3.0, [0, 91.3]), ("uneven", 0.0, [0, 1, 3, 6, 12]), ("uneven", 3.0, [0, 30.4, 91.3, 182.6])],
)
def test_visits_are_found_and_named(visits, jitter, marks):
    pairs = g.cohort("hazard-ratio", 800, np.random.default_rng(0), baseline="bathtub", visits=visits, jitter=jitter)
    assert_allclose(recording.cells_of(pairs).marks[: len(marks)], marks, rtol=0.03)
    text = " ".join(aq.analyse(pairs).summary().split())
    assert "Times cluster at visits" in text
    assert "baseline hazard is not constant" not in text


def test_smooth_times_in_whole_days_have_no_visits():
    for seed in range(40):
        times = np.rint(g.cohort("hazard-ratio", 100, np.random.default_rng(seed), baseline="humped").outcomes * 30)
        assert recording.cells_of(aq.Pairs(*times, missing=[])).cause == "step"
