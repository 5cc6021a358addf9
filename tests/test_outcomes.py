"""Measurements, counts, duplicates and users' own models. R's values come from reference.R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import adequacy as aq
from adequacy.models import BUILT_IN
from tests.scenarios import allowance, standard


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("shoes", "normal", [0.1330460942, 0.6869539058]),
        ("shoes", "lognormal", np.exp([0.0103028763, 0.06381536966])),
        ("sleep", "normal", [0.7001142367, 2.459885763]),
        ("traffic", "poisson-ratio", [0.6871962113, 0.8044265119]),
    ],
)
def test_intervals_against_r(name, model, expected):
    assert_allclose(aq.fit(aq.datasets.load(name), model).interval, expected, rtol=1e-8)


@pytest.mark.parametrize(("model", "trend"), [("normal", 0.6308326965), ("lognormal", 0.5950064709)])
def test_measurement_components_against_r_and_scipy(model, trend):
    pairs = aq.datasets.load("shoes", resolution=0)
    t, c = np.log(pairs.outcomes) if model == "lognormal" else pairs.outcomes
    components = aq.check(pairs, model, effect=BUILT_IN[model].no_effect).components
    assert components["trend"].pvalue == pytest.approx(trend)
    assert components["t"].pvalue == pytest.approx(stats.ttest_rel(t, c).pvalue)
    assert components["normality"].pvalue == pytest.approx(stats.shapiro(t - c).pvalue)
    scatter = stats.pearsonr(np.abs(t - c - np.mean(t - c)), stats.rankdata(t + c))
    assert components["variance"].pvalue == pytest.approx(scatter.pvalue)


def test_count_residuals_lie_within_their_binomial_steps():
    pairs = aq.Pairs([0, 1, 3, 0, 40], [2, 1, 0, 0, 35])
    check, (t, c) = aq.check(pairs, "poisson-ratio", effect=2), pairs.outcomes
    low, high = stats.binom.cdf([t - 1, t], t + c, 2 / 3)
    assert np.all((low <= check.residuals) & (check.residuals <= high))
    assert_allclose(check.residuals.mean(axis=0), (low + high) / 2)
    without = np.delete(check.residuals, 3, axis=1)
    assert check.components["ks"].statistic == pytest.approx(stats.kstest(without.ravel(), "uniform").statistic)


def test_the_count_difference_interval_against_a_grid():
    pairs = aq.Pairs([3, 0, 5, 2], [1, 0, 2, 2])
    fit, level = aq.fit(pairs, "poisson-difference"), np.linspace(0, 40, 40_001)
    heights = [
        np.nanmax(stats.poisson.logpmf(10, level + 4 * d) + stats.poisson.logpmf(5, level)) for d in fit.interval
    ]
    assert fit.effect == pytest.approx(1.25)
    assert_allclose(2 * (fit.loglik - np.array(heights)), stats.chi2.ppf(0.95, 1), rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "effect", "options"),
    [
        ("normal", -1, {}),
        ("lognormal", 1.2, {"spread": 0.5}),
        ("poisson-ratio", 1.5, {"level": 0.5}),
        ("poisson-difference", -2, {"level": 5}),
    ],
)
def test_size(model, effect, options):
    samples = (aq.simulate(model, effect=effect, n=30, rng=seed, **options) for seed in range(400))
    assert np.mean([aq.check(pairs, model, effect=effect).pvalue <= 0.05 for pairs in samples]) < 0.05 + allowance(
        0.05, 400
    )


@pytest.mark.parametrize(
    ("model", "effect"), [("normal", 2), ("lognormal", 1.2), ("poisson-ratio", 2), ("poisson-difference", 4)]
)
def test_the_other_scale_is_excluded_and_swapping_mirrors(model, effect):
    pairs = aq.simulate(model, effect=effect, n=1000, level=4, spread=0.7, rng=0)
    found, swapped = (
        aq.confidence_set(aq.Pairs(*x), kind=BUILT_IN[model].kind, confidence_level=0.999)
        for x in (pairs.outcomes, pairs.outcomes[::-1])
    )
    assert found.models == (model,)
    assert (model, effect) in found
    ends = np.ravel(swapped[model].intervals)[::-1]
    assert_allclose(1 / ends if BUILT_IN[model].is_ratio else -ends, np.ravel(found[model].intervals), rtol=1e-3)


def test_a_model_that_cannot_apply_is_listed_and_the_rest_run():
    result = aq.analyse(aq.datasets.load("sleep"), kind="measurements")
    assert result.confidence_set.models == ("normal",)
    assert "lognormal cannot apply" in result.summary()


@pytest.mark.parametrize(("name", "kind"), [("shoes", "measurements"), ("traffic", "counts")])
def test_other_outcomes_analysed_as_times_point_to_their_kind(name, kind):
    assert f"kind='{kind}'" in aq.analyse(aq.datasets.load(name)).summary()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("counts", {"treated": [1, 2.5, 3]}, "index 1.*whole number"),
        ("counts", {"treated": [1, 2, -3]}, "index 2.*negative"),
        *(
            (
                kind,
                {"treated_event": [1, 1, 1], "control_event": [1, 0, 1]},
                "index 1, column 'control'.*censored",
            )
            for kind in ("counts", "measurements")
        ),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(aq.InputError, match=message):
        aq.analyse(aq.Pairs(**{"treated": [1, 2, 3], "control": [4, 7, 5]} | options), kind=kind)


def duplicates(n, between=3.0):
    rng = np.random.default_rng(0)
    return aq.Pairs(*rng.normal(rng.normal(10, between, n), 2, (2, n)))


def test_precision_by_hand():
    # The differences are 2, 0 and 4, so W = 5 and σ² = 2W/3.
    found = aq.precision(aq.Pairs([3, 5, 9], [1, 5, 5]))
    assert_allclose([found.variance, *found.interval], [10 / 3, *10 / stats.chi2.ppf([0.975, 0.025], 3)])
    assert found.estimates["profile"].variance == pytest.approx(5 / 3)


def test_every_treatment_but_the_profile_and_a_wrong_prior_finds_the_truth():
    estimates = aq.precision(duplicates(20_000), prior=(10, 3)).estimates
    for name, found in estimates.items():
        assert found.variance == pytest.approx(2 if name == "profile" else 4, rel=0.03)
    assert aq.precision(duplicates(20_000), likelihood="integrated", prior=(10, 1)).interval[0] > 5


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
@pytest.mark.parametrize("between", [3.0, 0.0])
def test_empirical_bayes_against_mixedlm(between):
    from statsmodels.regression.mixed_linear_model import MixedLM

    pairs = duplicates(40, between)
    mixed = MixedLM(pairs.outcomes.ravel(), np.ones(80), np.tile(np.arange(40), 2)).fit(reml=False, method="powell")
    assert aq.precision(pairs, likelihood="empirical-bayes").variance == pytest.approx(mixed.scale, rel=1e-3)


def test_hierarchical_against_numerical_integration():
    pairs = duplicates(8, 1.0)
    curve, w = aq.precision(pairs).curves["hierarchical"], np.sum(np.diff(pairs.outcomes, axis=0) ** 2) / 4
    tau2, q = curve.x[:, None] / 2, 8 * pairs.outcomes.mean(axis=0).var()
    total = tau2 * np.exp(np.linspace(0, 15, 30_001))
    loglik = (
        -4 * np.log(tau2[:, 0]) - w / (2 * tau2[:, 0]) + np.log(np.trapezoid(total**-3.5 * np.exp(-q / (2 * total))))
    )
    assert_allclose(curve.y, loglik - loglik.max(), atol=1e-4)


class Mine(aq.Model):
    name, is_ratio = "mine", True

    def residuals(self, draws, effect):
        total = effect * draws.treated + draws.control / effect
        return aq.Residuals(special.betainc(1, 1, effect * draws.treated / total), total)


def test_a_users_model_matches_the_built_in_one_it_copies():
    result = aq.analyse(standard("multiplicative", 60, 0), models=[Mine(), "multiplicative"])
    assert_allclose(
        result.confidence_set["mine"].intervals, result.confidence_set["multiplicative"].intervals, rtol=1e-6
    )
    assert "mine: compatible" in result.to_html()
    with pytest.raises(aq.InputError, match="censored"):
        aq.confidence_set(aq.datasets.load("gehan"), models=[Mine()])


@pytest.mark.parametrize(("shift", "shown"), [(0, False), (3, True)])
def test_precision_notices_a_shift_between_the_readings(shift, shown):
    first, second = np.random.default_rng(0).normal(size=(2, 30)) + np.arange(30)
    found = aq.precision(aq.Pairs(first + shift, second))
    assert found.shift_pvalue == pytest.approx(stats.ttest_rel(first + shift, second).pvalue)
    assert ("the two differ by" in " ".join(found.summary().split())) == shown
