"""The models that assume no law. R's values come from reference.R."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import adequacy as aq
from adequacy.models import BUILT_IN, KINDS
from tests import generators as g
from tests.generators import EFFECTS, HAZARDS
from tests.scenarios import assert_standard, opposite


def summary(fit):
    return fit.contrast, *fit.contrast_interval


def test_five_pairs_by_hand():
    # The treated member fails first at 1, 2 and 3, and the control at 4. The last pair is followed to 5 with no event.
    pairs = aq.Pairs([1, 2, 3, 9, 5], [6, 7, 8, 4, 5.5], treated_event=[1, 1, 1, 1, 0], control_event=[1, 1, 0, 1, 0])
    fit = aq.fit(pairs, "hazard-ratio")
    assert_allclose([fit.effect, fit.se / fit.effect], [3, math.sqrt(1 / 3 + 1)], rtol=1e-5)
    wald = math.log(3) / math.sqrt(1 / 3 + 1)
    assert aq.check(pairs, "hazard-ratio", effect=1).components["effect"].statistic == pytest.approx(wald, rel=1e-5)
    assert aq.analyse(pairs).no_effect_pvalue == pytest.approx(2 * stats.norm.sf(wald), rel=1e-5)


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
    assert_allclose([math.log(ours.effect), ours.se / ours.effect], [theirs.params[0], theirs.bse[0]], rtol=1e-5)


def test_ties_count_half_and_the_interval_spans_every_share():
    pairs = g.cohort("hazard-ratio", 30_000, np.random.default_rng(0), baseline="bathtub", visits="quarterly")
    first = pairs.events & (pairs.outcomes <= pairs.outcomes[::-1])
    wins, losses, tied = (first[0] & ~first[1]).sum(), (first[1] & ~first[0]).sum(), first.all(axis=0).sum()
    fit, partial = aq.fit(pairs, "hazard-ratio"), aq.fit(pairs, "multiplicative", likelihood="partial")
    assert fit.effect == pytest.approx((wins + tied / 2) / (losses + tied / 2))
    assert partial.contrast == pytest.approx(fit.effect, rel=1e-5)
    for low, high in (fit.interval, partial.contrast_interval):
        assert low < fit.effect < 2 < wins / losses < high
    efron = aq.fit(pairs, "hazard-ratio", ties="efron")
    assert efron.interval[1] < 2
    assert not efron.consistent


def test_the_time_ratio_is_the_median_ratio_without_censoring():
    pairs = g.exponential("multiplicative", 201, np.random.default_rng(0), shape=2)
    assert aq.fit(pairs, "time-ratio").effect == pytest.approx(np.median(pairs.treated / pairs.control), rel=1e-3)


def test_the_hazard_difference_is_excess_events_over_time_with_both_at_risk():
    # Two treated first failures against one control's, in 1 + 2 + 3 + 5 units of time.
    pairs = aq.Pairs([1, 2, 6, 5], [4, 7, 3, 5.5], treated_event=[1, 1, 1, 0], control_event=[1, 1, 1, 0])
    assert aq.fit(pairs, "hazard-difference").effect == pytest.approx(1 / 11)


def test_counts_have_mantel_and_haenszels_estimates_and_a_sandwich_error():
    pairs = g.counts("count-ratio", 80, np.random.default_rng(0), noise="gamma", exposure="varied")
    (t, c), (a, b) = pairs.outcomes, pairs.members.exposures
    assert aq.fit(pairs, "count-ratio").effect == pytest.approx(
        np.sum(t * b / (a + b)) / np.sum(c * a / (a + b)), rel=1e-5
    )
    weight = a * b / (a + b)
    difference = aq.fit(pairs, "count-difference")
    assert difference.effect == pytest.approx(np.average(t / a - c / b, weights=weight))
    plain = np.linalg.norm(weight * (t / a - c / b - difference.effect)) / weight.sum()
    assert plain < difference.se < 1.1 * plain


@pytest.mark.parametrize(("step", "component"), [(2.0, "scale"), (4.0, "effect")])
def test_rounding_does_not_bend_a_constant_ratio(step, component):
    """The first case fails without the regression of the level, and the second without Sheppard's correction."""
    pairs = g.measurements("ratio", 1_000_000, np.random.default_rng(0), step=step)
    assert abs(aq.check(pairs, "ratio", effect=EFFECTS["ratio"]).components[component].statistic) < 3


def test_the_difference_has_the_paired_t_interval():
    assert_allclose(aq.fit(aq.datasets.load("sleep"), "difference").interval, [0.7001142367, 2.459885763])


MAKE = {"times": g.cohort, "measurements": g.measurements, "counts": g.counts, "binary": g.binary}


@pytest.mark.parametrize(
    ("model", "n", "settings"),
    [
        *((model, 150, {"baseline": "pair-specific", "dropout": True}) for model in HAZARDS),
        *((model, 600, {"baseline": "bathtub", "visits": "quarterly", "jitter": 3.0}) for model in HAZARDS),
        *((model, 60, {"sets": "mixed", "covariates": 4, "entry": True}) for model in HAZARDS),
        *((model, 40, {"errors": "t2", "step": 0.5, "covariates": 2}) for model in ("difference", "ratio")),
        *((model, 200, {"errors": "skewed", "sets": "mixed"}) for model in ("difference", "ratio")),
        *((model, 60, {"noise": "gamma", "exposure": "varied"}) for model in ("count-ratio", "count-difference")),
        *((model, 100, {"sets": "mixed", "covariates": 1}) for model in ("count-ratio", "odds-ratio", "risk-ratio")),
        *((model, 50, {"risk": 0.05, "covariates": 1}) for model in ("odds-ratio", "risk-ratio", "risk-difference")),
    ],
)
def test_size(model, n, settings):
    rng, effect = np.random.default_rng(0), EFFECTS[model]
    effect /= g.DAYS if model == "hazard-difference" and "jitter" in settings else 1
    checks = [aq.check(MAKE[BUILT_IN[model].kind](model, n, rng, **settings), model, effect=effect) for _ in range(150)]
    assert_standard(checks, conservative=bool({"jitter", "risk", "noise"} & set(settings)))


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


@pytest.mark.parametrize("model", ["normal", "poisson-ratio", "poisson-difference"])
def test_the_exact_checks_covariates_in_mixed_sets(model):
    rng, make = np.random.default_rng(0), MAKE[BUILT_IN[model].kind]
    checks = [
        aq.check(make(model, 40, rng, sets="mixed", covariates=1), model, effect=EFFECTS[model]) for _ in range(150)
    ]
    z = np.array([check.components["x0"].statistic for check in checks])
    assert abs(z.mean()) < 3.5 / 150**0.5
    assert 0.6 < z.std() < 1.2


@pytest.mark.parametrize(
    ("model", "settings"), [("time-ratio", {"baseline": "humped"}), ("count-ratio", {"noise": "lognormal"})]
)
def test_the_scale_question_keeps_its_spread_with_few_pairs(model, settings):
    rng, runs = np.random.default_rng(0), 800
    samples = (MAKE[BUILT_IN[model].kind](model, 50, rng, **settings) for _ in range(runs))
    z = [aq.check(pairs, model, effect=EFFECTS[model]).components["scale"].statistic for pairs in samples]
    assert np.std(z) < 1 + 3.5 / (2 * runs) ** 0.5


def test_a_small_arm_with_no_events_bounds_the_difference_as_poissons_score_does():
    control = np.repeat([1, 0], [30, 70])
    high = aq.fit(aq.Pairs(np.zeros(100), control, control_exposure=100), "count-difference").interval[1]
    # Given 30 events, the treated arm expects its share of them and of those that the difference moves to it.
    share = 1 / 101
    expected = 30 * share + 100 * high * (1 - share)
    variance = 30 * share * (1 - share) + 100 * high * (1 - share) * (1 - 2 * share)
    assert expected / math.sqrt(variance) == pytest.approx(1.96, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "size", "treated", "control"),
    [
        ("count-difference", 100, 0.015, 0.003),
        ("risk-difference", 10, 0.025, 0.015),
        ("risk-ratio", 10, 0.975, 0.985),
        ("difference", 10, 1, 1),
    ],
)
def test_neither_end_misses_too_often_with_a_small_arm_and_a_skewed_outcome(model, size, treated, control):
    rng = np.random.default_rng(0)
    truth = treated / control if BUILT_IN[model].is_ratio else treated - control
    samples = [g.unequal_arms(BUILT_IN[model].kind, 100, size, treated, control, rng) for _ in range(300)]
    low, high = np.array([aq.fit(pairs, model).interval for pairs in samples]).T
    assert max(np.mean(low > truth), np.mean(high < truth)) <= stats.binom.isf(0.01, 300, 0.025) / 300


def test_rounded_differences_that_all_agree_are_no_more_certain_than_if_one_did_not():
    control = np.array([2, 3, 4, 3])
    found = aq.fit(aq.Pairs(control + 1, control), "difference")
    assert found.se == pytest.approx(stats.sem([1, 1, 1, 2]))


def test_an_infinite_ratio_does_not_open_the_summary():
    result = aq.analyse(aq.Pairs([1.2, 3.4, 0, 5.5, 2.2, 7.1, 0.4, 3.3], [0] * 8), kind="measurements")
    assert [fit.model.name for fit in result.opening] == ["difference"]


def test_an_overdispersed_difference_with_few_events_keeps_students_interval():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(0.5, 8, (2, 40)))
    fit = aq.fit(aq.Pairs(*counts), "count-difference")
    assert_allclose(np.mean(fit.interval), fit.effect, atol=1e-3 * fit.se)


def test_the_questions_about_skewed_measurements_in_larger_sets_have_no_more_than_unit_spread():
    rng = np.random.default_rng(0)
    samples = (g.unequal_arms("measurements", 100, 10, 1, 1, rng) for _ in range(500))
    checks = [aq.check(pairs, "difference", effect=0).components for pairs in samples]
    for name in ("scale", "symmetry"):
        z = np.array([each[name].statistic for each in checks])
        assert z.std() < 1 + 3 / math.sqrt(2 * z.size)


def test_a_covariate_that_predicts_nothing_does_not_exclude_the_odds_ratio_in_larger_sets():
    rng = np.random.default_rng(0)
    samples = (g.long_tailed("binary", 200, 4, rng, levels=20) for _ in range(100))
    z = np.array([aq.check(pairs, "odds-ratio", effect=1).components["scale"].statistic for pairs in samples])
    assert abs(z.mean()) < 3 / math.sqrt(z.size)
    assert z.std() < 1 + 3 / math.sqrt(2 * z.size)


@pytest.mark.parametrize("model", ["count-difference", "ratio"])
def test_a_small_arm_that_misses_a_long_tail_shows_no_benefit(model):
    rng = np.random.default_rng(0)
    samples = (g.long_tailed(BUILT_IN[model].kind, 50, 10, rng) for _ in range(300))
    benefits = sum(aq.fit(pairs, model).interval[1] < BUILT_IN[model].no_effect for pairs in samples)
    assert benefits <= stats.binom.isf(0.01, 300, 0.025)


def test_mostly_zero_measurements_in_larger_sets_keep_their_true_difference():
    rng = np.random.default_rng(0)
    samples = (g.long_tailed("measurements", 50, 10, rng) for _ in range(300))
    excluded = sum("difference" not in aq.confidence_set(pairs, models="difference") for pairs in samples)
    assert excluded <= stats.binom.isf(0.05, 300, 0.05)
