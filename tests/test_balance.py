"""The balance check and the censored Kolmogorov-Smirnov test."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import adequacy as aq
from adequacy.equations.clocks import DECAYS, Clocks, _in_cells
from adequacy.models import BUILT_IN, KINDS
from adequacy.models.sample import Sample
from tests import generators as g
from tests import oracles
from tests.generators import EFFECTS, EXPONENTIAL
from tests.scenarios import allowance, assert_standard, opposite


def features(pairs, unit):
    """Each arm's N and E at each decay, with shape (2, decays, arms, pairs), for times in this unit."""
    sample = Sample.of(pairs, KINDS["times"], 1)
    return Clocks(sample).features(1, unit / sample.typical_time, "nearest", False).reshape(2, DECAYS.size, 2, -1)


def test_one_pair_by_hand():
    # With r = log 2, an event at 1 has N = r/2 and E = 1/2, and a time censored at 2 has N = 0 and E = 3/4.
    pairs = aq.Pairs([1, 2.5, 3], [2, 4, 7], treated_event=[1, 1, 1], control_event=[0, 1, 1])
    r = math.log(2)
    treated, control = features(pairs, DECAYS[0] / r)[:, 0, :, 0].T * [r / DECAYS[0], 1]
    assert_allclose([treated, control], [[r / 2, 1 / 2], [0, 3 / 4]])
    balances = [
        treated @ BUILT_IN[model].relation(theta) @ control
        for model, theta in zip(EXPONENTIAL, (0, 0.5, 0.5), strict=True)
    ]
    assert_allclose(balances, [3 * r / 8, 3 * r / 8 - 3 / 8, 3 * r / 8])


@pytest.mark.parametrize("model", EXPONENTIAL)
@pytest.mark.parametrize("seed", range(4))
def test_each_balance_has_mean_zero_by_quadrature(model, seed):
    rng = np.random.default_rng(seed)
    effect, limits = rng.lognormal() * rng.choice([-1, 1]), rng.lognormal(size=2)
    effect = math.exp(effect / 2) if model == "multiplicative" else effect
    nodes, weights = np.polynomial.legendre.leggauss(60)
    times, rates = (
        np.c_[np.outer(limits, (nodes + 1) / 2), limits],
        np.array(oracles.rates(model, effect, rng.lognormal())),
    )
    chances = np.exp(-rates[:, None] * times) * np.c_[np.outer(rates * limits / 2, weights), np.ones(2)]
    events = np.arange(61) < 60
    found = features(aq.Pairs(*times, treated_event=events, control_event=events, resolution=0), 1)
    treated, control = np.moveaxis((found * chances).sum(axis=-1), 2, 0)
    assert_allclose(chances.sum(axis=1), 1)
    assert_allclose(treated.T @ BUILT_IN[model].relation(BUILT_IN[model].theta(effect)) @ control, 0, atol=1e-11)
    assert np.abs(treated.T @ BUILT_IN[model].relation(BUILT_IN[model].theta(effect) + 0.3) @ control).max() > 1e-5


@pytest.mark.parametrize("shape", [1, 0.7, 2])
@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_rounded_times_keep_the_mean_of_n_at_the_rate_times_that_of_e(shape, rate):
    edges = (np.maximum(np.arange(2, 60_002.0) + np.c_[[-1, 0, 1, 2]], 2) / 2) ** shape - 1
    chances = np.exp(-rate * edges[1]) - np.exp(-rate * edges[2])
    seen, exposure = (_in_cells(edges, np.ones(60_000, bool), False) @ chances)[[1, 4]]
    # The error is of a lower order than the midpoint rule's, x²/12. With equal cells it has a closed form.
    assert abs(seen / exposure / rate - 1) < chances @ (rate * (edges[2] - edges[1])) ** 2 / 12 / 10
    left = math.exp(-rate / 2)
    assert shape != 1 or seen / exposure == pytest.approx(6 * (1 - left**2) / (1 + 4 * left + left**2), rel=1e-10)
    assert exposure == pytest.approx(integrate.quad(lambda t: 0.5 * math.exp(-(0.5 + rate) * t), 0, np.inf)[0], rel=0.2)


@pytest.mark.parametrize("n", [5, 300])
def test_without_censoring_the_ks_statistic_is_scipys(n):
    pairs = g.exponential("multiplicative", n, np.random.default_rng(n))
    u = 4 * pairs.treated / (4 * pairs.treated + pairs.control)
    ks = aq.check(pairs, "multiplicative", effect=2, method="balance").components["ks"]
    assert ks.statistic == pytest.approx(stats.kstest(u, "uniform").statistic * n**0.5)
    assert ks.share > 0


def test_the_censored_ks_statistic_against_a_plain_loop():
    pairs = g.exponential("multiplicative", 60, np.random.default_rng(0), censored=0.4)
    shares, largest = 3 * pairs.treated / (3 * pairs.treated + pairs.control), 0
    for u in np.r_[shares - 1e-12, shares + 1e-12]:
        wins = np.sum(pairs.treated_event & (shares <= u))
        decided = wins + np.sum(pairs.control_event & (shares > u))
        largest = max(largest, abs(wins - u * decided) / max(decided, 1) ** 0.5)
    assert aq.check(pairs, "multiplicative", effect=3**0.5).components["ks"].statistic == pytest.approx(largest)
    assert "ks" not in aq.check(pairs, "mean-additive", effect=1).components


def test_the_retinopathy_trial_agrees_with_the_mixture_likelihood(diabetic):
    assert (diabetic.confidence_set.method, diabetic.confidence_set.models) == ("balance", EXPONENTIAL)
    for model in EXPONENTIAL:
        balance, mixture = diabetic.fits[model], aq.fit(diabetic.pairs, model, likelihood="mixture")
        assert abs(balance.effect - mixture.effect) < balance.se
    assert list(diabetic["additive"].best.components) == ["effect", "scale", "shape", "baseline", "ks"]
    assert diabetic["additive"].best.residuals is None


def test_the_set_ends_where_its_check_rejects(diabetic):
    for part in (part for found in diabetic.sets for part in found if part.name != "time-ratio"):
        for end in np.ravel(part.intervals):
            assert aq.check(diabetic.pairs, part.name, effect=end).pvalue == pytest.approx(0.05, rel=0.01)


@pytest.mark.parametrize(
    ("model", "n", "settings"),
    [
        *((model, 400, {"censored": 0.5, "follow_up": "frail treated members drop out"}) for model in EXPONENTIAL),
        ("mean-additive", 300, {"censored": 0.95}),
        ("additive", 1500, {"censored": 0.4, "record": g.at_visits(np.arange(1, 200) * 0.15)}),
        ("multiplicative", 1500, {"record": g.rounded(0.4, "up")}),
        ("multiplicative", 300, {"record": g.partly_coarse(0.15)}),
        ("additive", 60, {"censored": 0.3, "sets": "mixed", "covariates": 3, "entry": True}),
    ],
)
def test_size(model, n, settings):
    rng = np.random.default_rng(0)
    checks = [aq.check(g.exponential(model, n, rng, **settings), model, effect=EFFECTS[model]) for _ in range(150)]
    assert_standard(checks, conservative="record" in settings or settings["censored"] > 0.9)


def test_a_wrong_scale_is_excluded_and_a_covariate_helps():
    def excluded(covariates):
        samples = (
            g.exponential("additive", 200, np.random.default_rng(i), censored=0.35, covariates=covariates)
            for i in range(30)
        )
        return np.mean([not aq.confidence_set(pairs, models="mean-additive").models for pairs in samples])

    assert 0.25 < excluded(0) < excluded(1)


@pytest.mark.parametrize("model", EXPONENTIAL)
def test_a_free_shape_gives_an_effect_in_the_times_own_unit(model):
    pairs = g.exponential(model, 400, np.random.default_rng(1), censored=0.3, shape=2)
    events, power = {"treated_event": pairs.events[0], "control_event": pairs.events[1]}, -BUILT_IN[model].lam
    fit = aq.fit(pairs, model, shape="free", reference_time=1)
    days = aq.fit(aq.Pairs(*365 * pairs.outcomes, **events), model, shape="free", reference_time=365)
    assert fit.shape_interval[0] < 2 < fit.shape_interval[1]
    assert fit.interval[0] < EFFECTS[model] < fit.interval[1]
    assert_allclose(days.interval, np.array(fit.interval) * 365**power, rtol=1e-2)
    assert "reference time 365" in " ".join(days.summary().split())


def test_delayed_entry_starts_each_clock_there():
    pairs = g.exponential("additive", 200, np.random.default_rng(0), censored=0.3, entry=True)
    entry, events = pairs.members.entry.reshape(2, -1), pairs.events
    since = aq.Pairs(*pairs.outcomes - entry, treated_event=events[0], control_event=events[1])
    assert_allclose(aq.fit(pairs, "additive").interval, aq.fit(since, "additive").interval, rtol=1e-3)


@pytest.mark.parametrize("model", EXPONENTIAL)
def test_swapping_the_arms_of_unequal_sets_mirrors_the_interval(model):
    frame = g.exponential(model, 80, np.random.default_rng(0), censored=0.3, sets="mixed").to_frame()
    roles = {"pair": "set", "arm": "arm", "outcome": "outcome", "event": "event", "sets": True}
    one, other = (aq.fit(aq.Pairs.from_long(frame, treated=arm, **roles), model) for arm in ("treated", "control"))
    assert_allclose(opposite(model, np.array(other.interval))[::-1], one.interval, rtol=1e-2)


def test_a_huge_difference_of_means_is_rejected():
    assert aq.check(aq.datasets.load("gehan"), "mean-additive", effect=1e12).pvalue < 0.05


def test_days_printed_as_years_make_uneven_cells_and_take_the_balance_check():
    rng, effect = np.random.default_rng(0), 365.25 / 60
    samples = (g.exponential("additive", 4000, rng, record=g.days_as_years) for _ in range(40))
    checks = [aq.check(pairs, "additive", effect=effect) for pairs in samples]
    assert {check.method for check in checks} == {"balance"}
    assert_standard(checks, conservative=True)


def test_the_race_bounds_a_set_that_the_balance_leaves_open():
    pairs = aq.datasets.load("mgus")
    ((_, high),) = aq.confidence_set(pairs, models="multiplicative")["multiplicative"].intervals
    inside, outside = (aq.check(pairs, "multiplicative", effect=high * factor) for factor in (0.98, 1.02))
    assert inside.pvalue > 0.05 > outside.pvalue
    assert outside.deciding == "ks"


def test_a_mean_difference_with_few_double_events():
    rng, runs = np.random.default_rng(0), 200
    samples = (g.exponential("mean-additive", 1000, rng, censored=0.95) for _ in range(runs))
    z = np.array([aq.check(pairs, "mean-additive", effect=1).components["effect"].statistic for pairs in samples])
    assert np.mean(z**2) < 1 + 3.5 * (2 / runs) ** 0.5


def test_a_free_shape_that_could_stand_in_for_a_huge_effect_rejects_nothing_wrongly():
    rng, runs, options = np.random.default_rng(0), 40, {"shape": "free", "reference_time": 1}
    samples = [g.exponential("multiplicative", 20, rng, effect=10, censored=0.35) for _ in range(runs)]
    parts = [aq.confidence_set(pairs, models="multiplicative", **options)["multiplicative"] for pairs in samples]
    assert np.mean([10 not in part for part in parts]) <= 0.05 + allowance(0.05, runs)
    rootless = [part for part in parts if not part.testable]
    assert rootless
    assert all(part.intervals == ((0, np.inf),) for part in rootless)
