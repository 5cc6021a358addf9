"""Each likelihood for times. R's values come from reference.R."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import adequacy as aq
from tests import oracles
from tests.scenarios import LEVELS, STANDARD, allowance, opposite, standard


def log_ratio(fit):
    return math.log(fit.contrast), 2 * fit.se / fit.effect


@pytest.mark.parametrize(
    ("name", "ties", "expected"),
    [
        ("diabetic", "efron", [-0.9622758451, 0.2016127966, -68.35489788]),
        ("diabetic", "breslow", [-0.9622758451, 0.2016127966, -72.51378097]),
        ("diabetic", "exact", [-1.086636098, 0.2185462845, -62.69235561]),
        ("gehan", "efron", [-1.791759469, 0.6236095645, -8.612442684]),
    ],
)
def test_partial_against_coxph(name, ties, expected):
    fit = aq.fit(aq.datasets.load(name), "multiplicative", likelihood="partial", ties=ties)
    assert_allclose([*log_ratio(fit), fit.loglik], expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [(1, [0.02035706441, 1, -186.6834646]), ("free", [0.02041810299, 1.007672929, -186.6795289])],
)
def test_marginal_against_survreg(shape, expected):
    times = aq.datasets.load("coal").outcomes
    fit = aq.fit(aq.Pairs(*times[:, times.all(axis=0)]), "multiplicative", likelihood="marginal", shape=shape)
    assert_allclose([log_ratio(fit)[0], fit.shape, fit.loglik], expected, atol=1e-6)


def test_integrated_against_its_density_written_out():
    pairs = aq.datasets.load("diabetic", resolution=0)
    fit, (t, c), (d, e) = aq.fit(pairs, "multiplicative", likelihood="integrated"), pairs.outcomes, pairs.events * 1

    def loglik(logs):
        psi, alpha, beta = np.exp(logs)
        gamma = special.gammaln(alpha + d + e) - special.gammaln(alpha) + alpha * np.log(beta)
        return np.sum((d - e) * np.log(psi) + gamma - (alpha + d + e) * np.log(beta + psi * t + c / psi))

    best = optimize.minimize(lambda logs: -loglik(logs), [0, 0, 4], method="Nelder-Mead", tol=1e-10)
    assert_allclose([fit.effect, fit.nuisance["alpha"], fit.nuisance["beta"]], np.exp(best.x), rtol=1e-4)
    assert fit.loglik == pytest.approx(-best.fun)


def test_conditional_against_its_score_equation():
    pairs = standard("additive", 50, 0)
    t, s = pairs.treated, pairs.treated + pairs.control
    gap = optimize.brentq(lambda k: np.sum(1 / k - t - s / np.expm1(k * s)), 0.1, 5, xtol=1e-14)

    def loglik(k):
        return np.sum(np.log(k / -np.expm1(-k * s)) - k * t)

    fit = aq.fit(pairs, "additive")
    assert (fit.likelihood, fit.contrast, fit.loglik) == (
        "conditional",
        pytest.approx(gap),
        pytest.approx(loglik(gap)),
    )
    assert_allclose([2 * (fit.loglik - loglik(k)) for k in fit.contrast_interval], stats.chi2.ppf(0.95, 1))
    assert_allclose(fit.curve.y, [loglik(2 * delta) - fit.loglik for delta in fit.curve.x], atol=1e-8)
    assert fit.conf_int(0.5)[0, 0] > fit.conf_int()[0, 0] == fit.interval[0]


@pytest.mark.parametrize("model", STANDARD)
def test_profile_against_a_grid_for_each_pair(model):
    pairs = standard(model, 30, 0)
    fit = aq.fit(pairs, model, likelihood="profile")
    a, b = oracles.rates(model, fit.effect, np.geomspace(1e-4, 1e4, 20_000))
    expected = sum(np.max(np.log(a * b) - a * t - b * c) for t, c in pairs.outcomes.T)
    assert fit.loglik == pytest.approx(expected, abs=1e-4)


def test_for_psi_the_profiles_equal_the_marginal():
    pairs = standard("multiplicative", 40, 0)
    for likelihood in ("profile", "modified-profile"):
        assert_allclose(
            aq.fit(pairs, "multiplicative", likelihood=likelihood).interval,
            aq.fit(pairs, "multiplicative").interval,
            rtol=1e-5,
        )


def test_the_profiles_biases_are_as_labelled():
    def bias(model, likelihood):
        fit = aq.fit(standard(model, 4000, 0), model, likelihood=likelihood)
        assert not fit.consistent
        assert "biased" in fit.summary()
        return fit.effect - 1

    assert bias("additive", "profile") < -0.1
    assert abs(bias("additive", "modified-profile")) < 0.08
    assert bias("mean-additive", "modified-profile") > 0.1


@pytest.mark.parametrize(
    ("likelihood", "alpha", "information"),
    [
        ("marginal", 1, 4 / 3),
        ("integrated", 1, 2 * 3 / 4),
        ("integrated", 4, 2 * 6 / 7),
        ("integrated", 1e6, 2),  # the limit with no spread of pair effects
        ("integrated", 0.25, 2 * 2.25 / 3.25),  # on the way to the marginal likelihood's 4/3
    ],
)
def test_fisher_information(likelihood, alpha, information):
    """Both the curvature and the estimates' variance give the information, in units of 1/ψ²."""
    rng, n, runs = np.random.default_rng(0), 400, 250
    samples = (
        aq.simulate("multiplicative", effect=2, n=n, spread=0, level=rng.gamma(alpha, 1 / alpha, n) + 1e-12, rng=rng)
        for _ in range(runs)
    )
    fits = [aq.fit(pairs, "multiplicative", likelihood=likelihood) for pairs in samples]
    assert np.mean([(fit.effect / fit.se) ** 2 / n for fit in fits]) == pytest.approx(information, rel=0.02)
    assert 4 / np.var([fit.effect for fit in fits]) / n == pytest.approx(information, rel=3 * (2 / runs) ** 0.5)


@pytest.mark.parametrize("levels", ["lognormal", "two-point", "six orders"])
def test_integrated_is_consistent_when_pair_effects_are_not_gamma(levels):
    rng = np.random.default_rng(0)
    pairs = aq.simulate("multiplicative", effect=2, n=100_000, spread=0, level=LEVELS[levels](100_000, rng), rng=rng)
    fit = aq.fit(pairs, "multiplicative", likelihood="integrated")
    assert abs(fit.effect - 2) < 3 * fit.sandwich_se < 0.02


@pytest.mark.parametrize("model", STANDARD)
def test_default_intervals_cover(model):
    intervals = np.array([aq.fit(standard(model, 20, seed), model).interval for seed in range(150)])
    assert np.mean((intervals[:, 0] < STANDARD[model]) & (STANDARD[model] < intervals[:, 1])) > 0.95 - allowance(
        0.05, 150
    )


@pytest.mark.parametrize(("model", "power"), [("multiplicative", 0), ("additive", -1), ("mean-additive", 1)])
def test_every_likelihood_respects_units_and_arms(model, power):
    pairs = standard(model, 40, 3)
    for name, fit in aq.analyse(pairs).likelihoods(model).items():
        other = aq.fit(aq.Pairs(*1e6 * pairs.outcomes[::-1]), model, likelihood=name)
        assert_allclose(opposite(model, np.array(other.interval))[::-1], np.array(fit.interval) * 1e6**power, rtol=1e-2)


@pytest.mark.parametrize("likelihood", ["marginal", "conditional", "profile", "modified-profile"])
def test_a_likelihood_that_does_not_apply_names_those_that_do(likelihood):
    with pytest.raises(aq.InputError, match=r"censored times.*balance, mixture, integrated, partial"):
        aq.fit(aq.datasets.load("gehan"), "multiplicative", likelihood=likelihood)


def test_coarse_rounding_changes_the_default_and_marks_the_rest():
    pairs = standard("multiplicative", 3000, 0, resolution=1, rounding="down")
    assert aq.fit(pairs, "multiplicative").likelihood == "balance"
    assert not aq.fit(pairs, "multiplicative", likelihood="marginal").consistent
