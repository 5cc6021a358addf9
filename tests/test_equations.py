"""One set of equations for each model: its estimate, interval, p-value and check agree with each other."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import adequacy as aq
from adequacy.equations.base import Equations, Terms
from adequacy.equations.solver import Solution
from adequacy.models.questions import Question
from tests import curves
from tests import generators as g
from tests.scenarios import allowance

CASES = Path(__file__).parent / "cases"


def text(result):
    return " ".join(result.summary().split())


class Regression(Equations):
    """Least squares on an intercept and x, asking about w."""

    statistic, linear, start, limit = "wald", True, np.zeros(2), 1e9
    questions = (Question.trend("w", "covariate", 1, "w"),)

    def __init__(self, y, x, w):
        self.y, self.rows = y, np.array([np.ones(y.size), x, w])

    def terms(self, parameters, asked):
        rows = self.rows[: 2 + asked]
        return Terms(rows * (self.y - parameters @ rows[:2]), -rows @ rows[:2].T)


def test_the_solver_against_a_regression_written_out():
    y, x, noise = np.random.default_rng(0).normal(size=(3, 50))
    w, design = x + noise, np.c_[np.ones(50), x]
    solution = Solution([Regression(y, x, w)], aq.Pairs(y, x))
    residuals, unexplained = (v - design @ np.linalg.lstsq(design, v)[0] for v in (y, w))
    assert solution.theta == pytest.approx(np.linalg.lstsq(design, y)[0][0])
    # The second parameter uses up one of the 49 degrees of freedom.
    score = residuals @ unexplained / np.linalg.norm(residuals * unexplained) * (48 / 49) ** 0.5
    assert solution.scores() == pytest.approx([score])


def varied(seed):
    rng = np.random.default_rng(seed)
    kind = list(curves.MAKE)[seed % 4]
    design = [{}, {"controls": 3}, {"adjusters": 1}, {"clusters": 12}, {"reuse": 3}][seed % 5]
    return aq.analyse(curves.MAKE[kind](rng.choice([0, 0.5, 1]), rng.choice([25, 60, 400]), rng, **design), kind=kind)


@pytest.mark.parametrize("seed", range(60))
def test_an_estimate_is_among_its_compatible_effects_and_p_agrees_with_the_opening_interval(seed):
    result = varied(seed)
    for name, fit in result.fits.items():
        assert result[name].method.exact or not result[name].compatible or fit.effect in result[name]
    first, level = result.opening[0], 1 - result.no_effect_pvalue
    assert first.excludes_no_effect == (result.no_effect_pvalue <= 0.05)
    if 0.3 < level < 1 - 1e-6:
        assert np.abs(first.conf_int(1 - level) - first.model.no_effect).min() < 1e-3 * first.se


def test_a_few_huge_falls_are_an_average_and_no_constant_difference():
    rng = np.random.default_rng(0)
    before = rng.lognormal(5.5, 1.4, 120)
    result = aq.analyse(aq.Pairs(before * rng.lognormal(-1.2, 0.5, 120), before), kind="measurements")
    assert result.distribution_free.models == ("ratio",)
    assert_allclose(result.opening[0].interval, stats.ttest_rel(*result.pairs.outcomes).confidence_interval())
    assert "lower for treated than for control" in text(result)


def test_an_excluded_model_keeps_its_estimate():
    rng = np.random.default_rng(0)
    before = rng.normal(150, 15, 20_000)
    after = before - 0.002 * (before - 100) ** 2 - rng.exponential(4, 20_000)
    result = aq.analyse(aq.Pairs(after, before), kind="measurements")
    assert not result.findings.leading
    assert float(re.search(r"is (\S+) lower", text(result))[1]) == pytest.approx(np.mean(before - after), abs=0.005)


def test_a_covariate_moves_no_estimate_and_noise_revives_no_model():
    plain = aq.datasets.load("flchain", covariates=[])
    assert aq.fit(plain, "hazard-difference").effect == aq.fit(aq.datasets.load("flchain"), "hazard-difference").effect
    for seed in range(10):
        pairs = aq.simulate("lognormal", effect=1.1, n=25, spread=0.5, rng=seed)
        noisy = aq.Pairs(*pairs.outcomes, covariates={"noise": np.random.default_rng(99).normal(size=25)})
        without, including = (aq.confidence_set(each, models="difference")["difference"] for each in (pairs, noisy))
        assert including.pvalue <= without.pvalue * (1 + 1e-9)


def test_zero_heavy_costs_have_one_answer_and_a_ratio_of_means():
    result = aq.analyse(aq.read_pairs(CASES / "zero_heavy.csv"), kind="measurements")
    ratio = result.fits["ratio"]
    assert ratio.effect == pytest.approx(result.pairs.treated.mean() / result.pairs.control.mean(), rel=1e-5)
    assert ratio.interval[0] < 1.43 < ratio.interval[1]
    assert all(result.fits[name].effect in result[name] for name in result.distribution_free.models)


def test_the_odds_ratio_in_sets_has_the_exact_interval():
    pairs = aq.read_pairs(CASES / "sets_odds.csv", pair="set", arm="case", treated=1, outcome="exposed", sets=True)
    fit = aq.fit(pairs, "odds-ratio")
    assert_allclose([fit.effect, *fit.interval], [4.94228, 1.88373, 15.2506], rtol=5e-4)


def test_one_zero_among_measurements_leaves_the_ratio_standing():
    values = aq.simulate("lognormal", effect=1.3, n=400, rng=0).outcomes.copy()
    values[0, 0] = 0
    result = aq.analyse(aq.Pairs(*values), kind="measurements")
    assert (result.distribution_free.models, result.scale.fits) == (("ratio",), True)


def test_an_exact_shift_is_a_difference_and_no_ratio():
    control = np.random.default_rng(0).lognormal(2, 0.6, 30)
    result = aq.analyse(aq.Pairs(control + 2, control), kind="measurements")
    assert result.findings.leading == ("difference",)
    assert result["difference"].testable
    assert not result["lognormal"].compatible


def test_negative_binomial_counts_keep_a_constant_difference():
    rng = np.random.default_rng(0)
    samples = (curves.counts(1, 1500, rng, dispersion=2, covariate=False) for _ in range(40))
    kept = [bool(aq.confidence_set(pairs, models="count-difference").models) for pairs in samples]
    assert np.mean(kept) > 0.95 - allowance(0.05, 40)


def test_responses_that_vary_are_named_as_a_cause():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        level = rng.normal(50, 6, 400)
        result = aq.analyse(aq.Pairs(level + rng.normal(10, 5, 400), level + rng.normal(size=400)), kind="measurements")
        assert result["difference"].compatible or "or responses vary" in text(result)
        assert not result.scale.identified or not result.scale.fits or "If both arms are equally noisy" in text(result)
    clear = aq.analyse(aq.simulate("lognormal", effect=1.5, n=100, rng=0), kind="measurements")
    assert not clear.findings.exclusions["difference"].unconfirmed


@pytest.mark.parametrize(("shape", "effect"), [(1.5, 2**0.5), (0.7, 2**0.5), (1.5, 1.0)])
def test_the_opening_rests_on_no_law(shape, effect):
    rng, runs, covered = np.random.default_rng(0), 100, 0
    for _ in range(runs):
        result = aq.analyse(g.exponential("multiplicative", 60, rng, effect=effect, shape=shape, censored=0.3))
        first = result.opening[0]
        assert first.model.name == "hazard-ratio"
        covered += first.interval[0] <= effect**2 <= first.interval[1]
        assert (result.findings.no_effect == "excluded") == first.excludes_no_effect
    assert covered / runs > 0.95 - allowance(0.05, runs)


@pytest.mark.parametrize("years", [5, 15])
def test_the_time_ratio_with_age_as_the_time_scale(years):
    rng = np.random.default_rng(0)
    parts = [aq.confidence_set(g.on_age_scale("", 500, rng, years=years), models="time-ratio") for _ in range(40)]
    assert np.mean([("time-ratio", 0.9) in found for found in parts]) > 0.95 - allowance(0.05, 40)
    assert np.mean([("time-ratio", 1.0) in found for found in parts]) < 0.5


def test_a_waning_effect_is_called_so_and_shown_by_period():
    rng = np.random.default_rng(0)
    early, late = rng.exponential([[0.2], [1]], (2, 2000)), 0.3 + rng.exponential(size=(2, 2000))
    times = np.where(early < 0.3, early, late)
    result = aq.analyse(aq.Pairs(*times, covariates={"x": rng.normal(size=2000)}))
    assert "The effect changes with time on every scale" in text(result)
    assert "excluded: wanes, or differs between sets" in text(result)
    assert "time 0 to" in text(result)
    assert result.by_period[0].estimates["hazard-ratio"].interval[0] > 3
    assert result.by_period[-1].estimates["hazard-ratio"].interval[1] < 1.5


def test_a_waning_effect_is_not_put_down_to_a_predictor_of_risk():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    early, late = (
        rng.exponential([[0.2], [1]], (2, 2000)) / np.exp(x),
        0.3 + rng.exponential(size=(2, 2000)) / np.exp(x),
    )
    result = aq.analyse(aq.Pairs(*np.where(early < 0.3, early, late), covariates={"x": x}))
    assert (result.scale.witness, result.findings.exclusions["hazard-ratio"].wanes) == ("covariates", True)
    assert "changes with time on every" in text(result)


@pytest.mark.parametrize("links", [{}, {"cluster": np.arange(12) // 2}])
def test_discordant_pairs_all_one_way_have_no_finite_odds_ratio(links):
    fit = aq.fit(aq.Pairs([1] * 7 + [0] * 5, [0] * 12, **links), "odds-ratio")
    assert fit.effect == fit.interval[1] == np.inf
    if not links:  # the chance of seven in seven is 2.5% at the lower end
        assert (fit.interval[0] / (1 + fit.interval[0])) ** 7 == pytest.approx(0.025, rel=1e-3)


@pytest.mark.parametrize("n", [20, 2000])
def test_concordant_pairs_leave_room_for_a_few_discordant_ones(n):
    # With none seen, the score interval allows 1.96² of them.
    low, high = aq.fit(aq.Pairs(*[np.arange(n) % 2] * 2), "risk-difference").interval
    assert_allclose([-low, high], 3.8415 / (n + 3.8415), rtol=0.02)
