"""Residuals and checks, against hand work, plain loops and simulation."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import adequacy as aq
from adequacy.numerics import kolmogorov, normal
from tests.scenarios import LEVELS, STANDARD, allowance, opposite, standard


def test_three_pairs_by_hand():
    pairs = aq.Pairs([1, 1, 3], [4, 12, 4], resolution=0)
    # With ψ = 2, ψT is 2, 2, 6 and C/ψ is 2, 6, 2. The sorted U are each 1/4 from the nearer corner of a step.
    check = aq.check(pairs, "multiplicative", effect=2)
    assert_allclose(check.residuals, [[1 / 2, 1 / 4, 3 / 4]])
    assert check.components["ks"].statistic == pytest.approx(1 / 4)
    # With 2Δ = log 2, U = (1 − 2^−T)/(1 − 2^−S).
    check = aq.check(pairs, "additive", effect=math.log(2) / 2)
    assert_allclose(check.residuals, [[16 / 31, 4096 / 8191, 112 / 127]])


def plain_residual(model, effect, t, c):
    if model == "multiplicative":
        return effect * t / (effect * t + c / effect), effect * t + c / effect
    return (1 - math.exp(-2 * effect * t)) / (1 - math.exp(-2 * effect * (t + c))), t + c


@pytest.mark.parametrize("n", [7, 300, 3000])
@pytest.mark.parametrize(("model", "effect"), [("multiplicative", 1.6), ("additive", 0.1), ("additive", -0.01)])
def test_every_component_against_a_plain_loop(model, effect, n):
    pairs = aq.simulate(model, effect=effect, n=n, rng=n, spread=0.5)
    u, s = np.array([plain_residual(model, effect, t, c) for t, c in pairs.outcomes.T]).T
    check, ks = aq.check(pairs, model, effect=effect), stats.kstest(u, "uniform")
    z, m = stats.norm.ppf(u), stats.gmean(s)
    squares = np.linalg.lstsq(np.c_[s / (s + m), s / (s + m) * np.log(s + m)], z)[1][0]
    expected = {
        "ks": ks.pvalue,
        "score": stats.chi2.sf(z @ z - squares, 2),
        "spread": 2 * min(stats.chi2.cdf(squares, n - 2), stats.chi2.sf(squares, n - 2)),
    }
    assert_allclose(check.residuals, [u], rtol=1e-8)
    assert {name: part.pvalue for name, part in check.components.items()} == pytest.approx(expected, rel=1e-6)
    assert check.pvalue == pytest.approx(
        min(1, expected["score"] / 0.6, expected["ks"] / 0.2, expected["spread"] / 0.2)
    )


@pytest.mark.parametrize("n", [5, 1001, 10_001, 40_000])
@pytest.mark.parametrize("power", [0.9, 1, 1.04, 3])
def test_the_distance_and_fast_tail_match_scipy(n, power):
    u = np.random.default_rng(n).random(n) ** power
    u[:2] = 0, 1
    above, below = kolmogorov.distances(u)
    assert above == pytest.approx(stats.kstest(u, "uniform", alternative="greater", method="asymp").statistic)
    assert below == pytest.approx(stats.kstest(u, "uniform", alternative="less", method="asymp").statistic)
    assert kolmogorov.pvalue(max(above, below), n) == pytest.approx(
        stats.kstest(u, "uniform").pvalue, rel=1e-6, abs=1e-300
    )


def test_the_residual_printed_in_the_slides_rejects_a_true_model():
    # Given S = ψT + C/ψ it is ψT that is uniform on (0, S), so T/S never exceeds 1/ψ.
    printed, mended = [], []
    for seed in range(100):
        pairs = aq.simulate("multiplicative", effect=1.25, n=100, rng=seed)
        printed.append(stats.kstest(pairs.treated / (1.25 * pairs.treated + pairs.control / 1.25), "uniform").pvalue)
        mended.append(aq.check(pairs, "multiplicative", effect=1.25, method="ks").pvalue)
    assert max(printed) < 0.05
    assert np.mean(np.array(mended) < 0.05) < 0.05 + allowance(0.05, 100)


@pytest.mark.parametrize("effect", [1.0, -1.0])
def test_one_row_of_transport_is_uniform_and_free_of_the_level(effect):
    check = aq.check(aq.simulate("mean-additive", effect=effect, n=30_000, rng=1), "mean-additive", effect=effect)
    assert check.residuals.shape == (8, 30_000)
    assert stats.kstest(check.residuals[3], "uniform").pvalue > 0.001
    assert stats.spearmanr(check.residuals[3], check.levels[3]).pvalue > 0.001


@pytest.mark.parametrize("model", STANDARD)
@pytest.mark.parametrize(("n", "levels"), [(3, "lognormal"), (30, "equal"), (200, "six orders")])
def test_size(model, n, levels):
    rng, runs, rejected = np.random.default_rng(n), 600, 0
    for effect in [STANDARD[model], opposite(model, STANDARD[model])] * (runs // 2):
        pairs = aq.simulate(model, effect=effect, n=n, spread=0, level=LEVELS[levels](n, rng), rng=rng)
        rejected += aq.check(pairs, model, effect=effect).pvalue <= 0.05
    assert rejected / runs < 0.05 + allowance(0.05, runs)


def test_equal_totals_leave_one_direction():
    treated = np.array([1, 2.5, 4, 7.5, 9.25])
    check = aq.check(aq.Pairs(treated, 10 - treated, resolution=0), "additive", effect=0)
    z = stats.norm.ppf(treated / 10)
    assert check.components["score"].pvalue == pytest.approx(stats.chi2.sf(5 * z.mean() ** 2, 1))
    assert check.components["spread"].statistic == pytest.approx(5 * z.var())


@pytest.mark.parametrize("effect", [-1e6, 1e6])
def test_extreme_effects_give_a_tiny_but_positive_pvalue(effect):
    check = aq.check(standard("additive", 500, 0), "additive", effect=effect)
    assert 0 < check.pvalue < 1e-100
    assert np.isfinite([part.statistic for part in check.components.values()]).all()


def test_residuals_follow_the_callers_order_and_stay_within_their_cells():
    pairs = standard("multiplicative", 50, 0, resolution=0.05, rounding="down")
    order = np.random.default_rng(0).permutation(50)
    residuals = aq.check(pairs, "multiplicative", effect=1).residuals
    again = aq.check(aq.Pairs(*pairs.outcomes[:, order], resolution=0.05, rounding="down"), "multiplicative", effect=1)
    assert_allclose(np.sort(again.residuals, axis=None), np.sort(residuals, axis=None))
    t, c = pairs.outcomes[:, order]
    assert again.residuals.shape == (32, 50)
    assert np.all((t / (t + c + 0.05) < again.residuals) & (again.residuals < (t + 0.05) / (t + 0.05 + c)))


def test_the_fast_normal_quantile_matches_scipy():
    u = np.r_[np.random.default_rng(0).random(20_000), np.geomspace(1e-300, 0.5, 1000)][None]
    assert_allclose(normal.quantiles(u, 1 - u), stats.norm.ppf(u), atol=2e-6)
    assert_allclose(normal.quantiles(1 - u, u), stats.norm.isf(u), atol=2e-6)
