"""The Box-Cox family and its mixture likelihood, with censoring and rounding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import adequacy as aq
from adequacy import family
from adequacy.family.calibration import LAM_WIDENING
from adequacy.family.ratio import LikelihoodRatios
from adequacy.models import BUILT_IN, boxcox
from tests.oracles import grid_loglik
from tests.scenarios import LEVELS, STANDARD, allowance, family_pairs, rounded, standard


@pytest.mark.parametrize(
    ("name", "nuisance", "effect", "rates"),
    [("multiplicative", 3, 2, [6, 1.5]), ("additive", 3, 2, [5, 1]), ("mean-additive", 3, 2, [1, 1 / 5])],
)
def test_the_three_models_by_hand(name, nuisance, effect, rates):
    model = BUILT_IN[name]
    assert_allclose(family.rates(model.to_alpha(nuisance), model.lam, model.theta(effect)), rates)
    alpha, theta = family.parameters(*rates, model.lam)
    assert_allclose([model.from_alpha(alpha), model.effect(theta)], [nuisance, effect])


def test_the_family_is_smooth_through_zero():
    for lam in (-1e-12, 1e-12):
        assert_allclose(family.rates(0.3, lam, 0.5), np.exp([0.8, -0.2]), rtol=1e-10)


@pytest.mark.parametrize("model", STANDARD)
@pytest.mark.parametrize(("n", "censoring"), [(60, 0), (150, 0.5), (3000, 0.2)])
def test_the_loglik_against_a_fixed_fine_grid(model, n, censoring):
    pairs = standard(model, n, 0, censoring=censoring)
    fit = aq.fit(pairs, model, likelihood="mixture")
    grid = np.exp(np.r_[-30, np.arange(-9, 8, 0.04)])
    assert grid_loglik(pairs, model, fit.effect, grid) == pytest.approx(fit.loglik, abs=0.02)
    assert grid_loglik(pairs, model, fit.effect + fit.se / 2, grid) < fit.loglik


@pytest.mark.parametrize("n", [30, 500])
def test_the_fitted_pair_effects_give_the_reported_loglik_and_certificate(n):
    pairs = standard("additive", n, 0)
    fit = aq.fit_family(pairs)
    a, b = fit.pair_effects.treated_rates, fit.pair_effects.control_rates
    density = a * b * np.exp(-np.outer(pairs.treated, a) - np.outer(pairs.control, b)) @ fit.pair_effects.weights
    assert np.log(density).sum() == pytest.approx(fit.loglik)
    assert_allclose((a**fit.lam - b**fit.lam) / fit.lam, 2 * fit.theta, rtol=1e-6)
    # The certificate: no other atom, anywhere on a fine grid, has a larger directional derivative.
    a, b = np.exp(boxcox.log_rates(np.arange(-12, 8, 0.004), fit.lam, fit.theta))
    kernel = a * b * np.exp(-np.outer(pairs.treated, a) - np.outer(pairs.control, b))
    assert (1 / density @ kernel).max() - n < fit.gap + 1e-3
    assert fit.converged


def test_rounded_times_enter_as_their_cells_probabilities():
    pairs = standard("multiplicative", 100, 0, resolution=2, rounding="down", spread=0.3)
    fit = aq.fit_family(pairs)
    rates = fit.pair_effects.treated_rates, fit.pair_effects.control_rates
    t, c = (np.exp(-np.outer(x, r)) * -np.expm1(-2 * r) / 2 for x, r in zip(pairs.outcomes, rates, strict=True))
    assert np.log(t * c @ fit.pair_effects.weights).sum() == pytest.approx(fit.loglik)


@pytest.mark.parametrize("lam", [-1, -0.5, 0, 0.5, 1])
def test_lambda_is_recovered(lam):
    rng = np.random.default_rng(0)
    fits = [aq.fit_family(family_pairs(lam, 0.55, LEVELS[g](4000, rng), rng)) for g in ["lognormal", "two-point"] * 4]
    assert all(fit.converged for fit in fits)
    assert np.median([fit.lam for fit in fits]) == pytest.approx(lam, abs=0.1)


def test_the_profile_likelihood_is_biased_and_says_so():
    fit = aq.fit_family(standard("mean-additive", 1000, 0), likelihood="profile")
    assert fit.lam_interval[1] < -1
    assert "biased" in fit.summary()


def test_the_interval_and_region_follow_the_profile():
    pairs = standard("multiplicative", 300, 0)
    fit = aq.fit_family(pairs)
    assert_allclose(np.interp(fit.lam_interval, fit.profile.x, fit.profile.y), -fit.cutoff, atol=0.1)
    across = [np.interp(0, fit.region.lam, edge) for edge in (fit.region.low, fit.region.high)]
    ratios = LikelihoodRatios(fit.surface, 0.0)
    assert_allclose([ratios.lack_of_fit + ratios.drop(x) for x in across], LAM_WIDENING * 5.991, rtol=0.05)


@pytest.mark.parametrize("name", ["diabetic", "gehan"])
@pytest.mark.parametrize("model", STANDARD)
def test_the_trials_against_a_fixed_grid_of_pair_effects(name, model):
    pairs = aq.datasets.load(name, resolution=0)
    fit, grid = aq.fit(pairs, model, likelihood="mixture"), np.r_[1e-9, np.geomspace(1e-4, 3, 300)]
    assert grid_loglik(pairs, model, fit.effect, grid) == pytest.approx(fit.loglik, abs=0.05)
    assert all(grid_loglik(pairs, model, end, grid) < fit.loglik - 1 for end in fit.interval)


@pytest.mark.parametrize("rounding", ["nearest", "down", "up"])
def test_coarse_rounding_takes_the_balance_check(rounding):
    result = aq.confidence_set(rounded("additive", 20_000, 0, zeros=0.3, rounding=rounding), confidence_level=0.999)
    assert (result.method, result.models) == ("balance", ("additive",))
    assert ("additive", 1) in result
    assert ("additive", 1.3) not in result
    assert result.plan.surface.rounding == rounding
    with pytest.raises(aq.InputError, match=r"too coarse.*'balance'"):
        aq.confidence_set(result.pairs, method="conditional")


def test_the_mixture_of_larger_sets_against_a_plain_sum():
    pairs = aq.simulate("additive", effect=1, n=60, sets=(2, 3), censoring=0.3, entry=1, rng=0)
    fit, members = aq.fit_family(pairs), pairs.members
    events, times = members.total(members.events), members.total(members.values - members.entry)
    rates = fit.pair_effects.treated_rates, fit.pair_effects.control_rates
    t, c = (r ** d[:, None] * np.exp(-np.outer(x, r)) for d, x, r in zip(events, times, rates, strict=True))
    assert np.log(t * c @ fit.pair_effects.weights).sum() == pytest.approx(fit.loglik)


@pytest.mark.parametrize("method", ["ks", "conditional"])
def test_exact_methods_refuse_censored_times(method, diabetic):
    with pytest.raises(aq.InputError, match="censored"):
        aq.confidence_set(diabetic.pairs, method=method)


def test_the_bootstrap_is_the_same_for_any_number_of_workers():
    pairs = aq.datasets.load("gehan")
    one, two = (aq.confidence_set(pairs, models="multiplicative", n_resamples=39, n_jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert ("multiplicative", 0.47) in one
    for end in one["multiplicative"].intervals[0]:
        inside, outside = (
            aq.check(pairs, "multiplicative", effect=0.47 * (end / 0.47) ** k, n_resamples=39) for k in (0.97, 1.03)
        )
        assert inside.pvalue > 0.05 >= outside.pvalue
    # The observed data count as one of the 40 samples.
    assert aq.check(pairs, "multiplicative", effect=5, n_resamples=39).components["fit"].pvalue == 1 / 40


def test_a_wrong_shape_is_named_and_a_free_one_offered():
    result = aq.analyse(standard("multiplicative", 200, 0, shape=2, censoring=0.25))
    assert not result.confidence_set.models
    assert result.shape_failed
    assert "--shape free" in result.summary()
    assert "free_shape" not in result.to_dict()
    assert "free_shape" not in vars(result)
    low, high = result.free_shape.fits["multiplicative"].shape_interval
    assert low < 2 < high
    assert "multiplicative" in result.free_shape.confidence_set


def with_events(pairs, treated, control):
    return aq.Pairs(*pairs.outcomes, treated_event=treated, control_event=control)


def test_no_events_are_refused():
    with pytest.raises(aq.InputError, match="no events"):
        aq.analyse(with_events(standard("additive", 20, 0), [0] * 20, [0] * 20))


def test_no_events_in_one_arm_give_an_unbounded_interval():
    result = aq.analyse(with_events(aq.simulate("multiplicative", effect=1, n=30, rng=0), [0] * 30, [1] * 30))
    for fit in (
        result.fits["multiplicative"],
        result.partial,
        aq.fit(result.pairs, "multiplicative", likelihood="integrated"),
    ):
        assert fit.effect == fit.interval[0] == 0
        assert 0 < fit.interval[1] < 1
    assert result.to_dict()["fits"]["mean-additive"]["interval"][0] is None


def test_one_censored_time_among_thousands_changes_almost_nothing():
    pairs = standard("additive", 3000, 0)
    result = aq.analyse(with_events(pairs, np.arange(3000) > 0, [1] * 3000))
    assert result.confidence_set.method == "balance"
    assert result.fits["additive"].effect == pytest.approx(
        aq.fit(pairs, "additive", likelihood="balance").effect, rel=5e-3
    )


@pytest.mark.parametrize("times", [np.arange(1.0, 61), np.random.default_rng(0).exponential(size=60)])
def test_all_pairs_tied_are_refused(times):
    with pytest.raises(aq.InputError, match="Every pair is tied"):
        aq.analyse(aq.Pairs(times, times))


def test_a_shape_beyond_the_limit_is_reported_and_not_searched_for():
    pairs = aq.simulate("lognormal", effect=1.1, n=60, rng=0)
    pairs = aq.Pairs(pairs.control * (pairs.treated / pairs.control) ** 0.1, pairs.control)
    result = aq.analyse(pairs)
    assert result.shape_failed
    assert result.free_shape is None
    assert "--kind measurements" in " ".join(result.summary().split())
    with pytest.raises(aq.InputError, match="cannot be left free"):
        aq.confidence_set(pairs, shape="free")


@pytest.mark.parametrize("unit", [1e-6, 86_400])
def test_a_large_free_shape_gives_one_set_in_any_unit(unit):
    times = standard("multiplicative", 80, 1, shape=8).outcomes
    own, other = (aq.confidence_set(aq.Pairs(*times * u), models="multiplicative", shape="free") for u in (1, unit))
    assert_allclose(other["multiplicative"].intervals, own["multiplicative"].intervals, rtol=1e-3)


def test_an_arm_with_almost_no_events_keeps_the_true_model():
    samples = (aq.simulate("multiplicative", effect=0.1, n=50, censoring=0.6, rng=seed) for seed in range(400))
    rejected = [aq.check(pairs, "multiplicative", effect=0.1).pvalue <= 0.05 for pairs in samples]
    assert np.mean(rejected) < 0.05 + allowance(0.05, 400)


def test_the_mixture_says_bootstrap_only_where_it_is_one():
    pairs = aq.datasets.load("gehan")
    stated, free = (aq.fit(pairs, "multiplicative", likelihood="mixture", shape=shape) for shape in (1, "free"))
    assert ("bootstrap" in stated.note, "bootstrap" in free.note) == (False, True)
    assert free.shape_interval[0] < free.shape < free.shape_interval[1]
