"""Times that are not dated exactly, and the safeguards for rounded values. Each fails without its safeguard."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import adequacy as aq
from adequacy.family.calibration import THETA_WIDENING
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.models import sphere
from adequacy.pairs.recording import Recording, policy
from tests import curves
from tests import generators as g
from tests.recordings import RECORDINGS, by_arm_stated, jittered, whole_days
from tests.scenarios import allowance

WAYS = {f"jitter of {days} days": jittered(days) for days in (11, 13, 16, 30)} | RECORDINGS


def cohort(lam, n, rng, record):
    return curves.times(lam, n, rng, record=record, baseline="bathtub", covariate=False, seen=0.3)


@pytest.mark.parametrize("way", WAYS)
def test_a_true_hazard_difference_stays_in_the_set(way):
    rng, runs, truth = np.random.default_rng(0), 20, ("hazard-difference", curves.effect(1, "times"))
    kept = [truth in aq.confidence_set(cohort(1, 1500, rng, WAYS[way]), models=truth[0]) for _ in range(runs)]
    assert np.mean(kept) > 0.95 - allowance(0.05, runs)


@pytest.mark.parametrize("days", [11, 13, 20])
def test_a_true_time_ratio_stays_in_the_set(days):
    rng, runs = np.random.default_rng(0), 20
    samples = (
        g.cohort("time-ratio", 1500, rng, baseline="bathtub", visits="quarterly", jitter=days) for _ in range(runs)
    )
    kept = [("time-ratio", 0.6) in aq.confidence_set(pairs, models="time-ratio") for pairs in samples]
    assert np.mean(kept) > 0.95 - allowance(0.05, runs)


def test_a_stated_step_shows_no_effect_between_arms_on_different_schedules():
    rng, z = np.random.default_rng(0), []
    for _ in range(40):
        times, treated = rng.exponential(20, 2000), np.arange(2000) < 1000
        values, columns = by_arm_stated(times, np.full(2000, 48), treated, rng)
        events = dict(zip(["treated_event", "control_event"], columns["event"].reshape(2, -1), strict=True))
        pairs = aq.Pairs(*values.reshape(2, -1), **events, **columns["options"])
        z.append(np.log(aq.fit(pairs, "hazard-ratio").effect) / 0.07)
    assert abs(np.mean(z)) < 3.5 / 40**0.5


def test_months_printed_as_years_keep_a_true_multiplicative_model():
    rng, runs = np.random.default_rng(0), 60
    samples = (g.exponential("multiplicative", 1000, rng, record=g.months_as_years) for _ in range(runs))
    rejected = [aq.check(pairs, "multiplicative", effect=3**0.5).pvalue <= 0.05 for pairs in samples]
    assert np.mean(rejected) < 0.05 + allowance(0.05, runs) / 1.5


@pytest.mark.parametrize(
    ("visits", "jitter", "marks"),
    [("quarterly", 3.0, [0, 91.3]), ("uneven", 0.0, [0, 1, 3, 6, 12]), ("uneven", 3.0, [0, 30.4, 91.3, 182.6])],
)
def test_visits_are_found_and_the_summary_names_the_step_that_is_used(visits, jitter, marks):
    pairs = g.cohort("hazard-ratio", 800, np.random.default_rng(0), baseline="bathtub", visits=visits, jitter=jitter)
    grid = pairs.recording.timing.grid
    assert_allclose(grid.marks[: len(marks)], marks, rtol=0.03)
    assert f"found at visits about {grid.step:.3g} apart" in " ".join(aq.analyse(pairs).summary().split())


@pytest.mark.parametrize("baseline", curves.BASELINES)
def test_smooth_times_are_seldom_taken_for_visits(baseline):
    rng = np.random.default_rng(0)
    samples = (
        curves.times(0, n, rng, baseline=baseline, record=record)
        for n in [60, 300, 1500] * 25
        for record in (None, whole_days)
    )
    alarms = [pairs.recording.timing.cause not in ("exact", "step") for pairs in samples]
    assert np.mean(alarms) < 0.01 + allowance(0.01, len(alarms))


def test_an_infinite_or_empty_upper_bound_is_censored_at_the_lower(tmp_path):
    path = Path(__file__).parent / "cases" / "interval.csv"
    (tmp_path / "empty.csv").write_text(path.read_text().replace("Inf", ""))
    for each in (path, tmp_path / "empty.csv"):
        result = aq.analyse(aq.read_pairs(each, pair="id", arm="treated", treated=1, outcome="right", lower="left"))
        fit = result.opening[0]
        assert_allclose([fit.contrast, *fit.contrast_interval], [0.79, 0.47, 1.32], rtol=0.12)
        assert "each time has bounds of its own" in result["multiplicative"].obstacle


def mean_z(make, model, effect, name, runs=12):
    rng = np.random.default_rng(0)
    return np.mean([aq.check(make(rng), model, effect=effect).components[name].statistic for _ in range(runs)])


def test_skipping_the_first_cells_keeps_the_balance_true_under_coarse_rounding(monkeypatch):
    def make(rng):
        return g.exponential("additive", 20_000, rng, record=g.rounded(0.4, "down"))

    assert abs(mean_z(make, "additive", 1.0, "shape")) < 1
    monkeypatch.setattr(Recording, "cells_skipped", 0)
    assert abs(mean_z(make, "additive", 1.0, "shape")) > 3


def test_a_loosely_kept_first_visit_is_allowed_for_though_the_later_ones_do_not_show(monkeypatch):
    def make(rng):
        return cohort(1, 300, rng, jittered(30))

    assert abs(mean_z(make, "hazard-difference", curves.effect(1, "times"), "scale", 40)) < 0.4
    monkeypatch.setattr(policy, "late_start", lambda times, step: 0.0)
    assert mean_z(make, "hazard-difference", curves.effect(1, "times"), "scale", 40) < -0.6


def test_a_blanking_period_is_named_and_leaves_the_estimate_as_recorded():
    times = 0.1 + np.random.default_rng(0).exponential([[1], [2]], (2, 5000))
    result = aq.analyse(aq.Pairs(*times))
    assert "few before 0.1" in " ".join(result.summary().split())
    excess = np.sign(times[1] - times[0]).sum() / times.min(axis=0).sum()
    assert result.fits["hazard-difference"].effect == pytest.approx(excess)


@pytest.mark.parametrize("shape", [0.7, 1, 2, 3])
def test_a_hazard_that_starts_smoothly_has_no_late_start(shape):
    times = np.random.default_rng(0).weibull(shape, (50, 2, 500))
    assert np.mean([aq.Pairs(*each).recording.timing.cause != "exact" for each in times]) <= 0.05 + allowance(0.05, 50)


def test_ragged_cells_are_merged_for_the_balance(monkeypatch):
    def make(rng):
        return g.exponential("additive", 20_000, rng, record=g.months_as_years)

    assert abs(mean_z(make, "additive", 1 / 2.5, "shape")) < 1
    monkeypatch.setattr(Recording, "even_grid", property(lambda self: self.grid))
    assert abs(mean_z(make, "additive", 1 / 2.5, "shape")) > 2


def test_spare_zeros_send_a_few_coarse_times_to_the_balance(monkeypatch):
    times = np.round(aq.simulate("multiplicative", effect=3**0.5, n=400, rng=0).outcomes, 3)
    times[:, :100] *= times[:, :100] > 0.2
    assert aq.check(aq.Pairs(*times), "multiplicative", effect=3**0.5).pvalue > 0.05
    monkeypatch.setattr(Recording, "_spare_zeros", lambda self: False)
    assert aq.check(aq.Pairs(*times), "multiplicative", effect=3**0.5).pvalue < 0.001


def test_normality_is_not_tested_where_rounding_makes_most_of_the_differences(monkeypatch):
    rng = np.random.default_rng(0)
    values = np.rint(rng.uniform(20, 60, 4000) + [[0.3], [0]] + 0.1 * rng.normal(size=(2, 4000)))
    assert aq.check(aq.Pairs(*values), "normal", effect=0.3).components["normality"].pvalue > 0.05
    monkeypatch.setattr(sphere, "MOST_ROUNDING", 2)
    assert aq.check(aq.Pairs(*values), "normal", effect=0.3).components["normality"].pvalue < 0.001


def test_the_mixtures_interval_needs_its_widening():
    rng, runs, limit = np.random.default_rng(0), 600, 3.8415
    samples = (g.exponential("mean-additive", 15, rng) for _ in range(runs))
    ratios = np.array([LikelihoodRatios(Surface(pairs, 1, "nearest"), -1).drop(1.0) for pairs in samples])
    assert np.mean(ratios > limit * THETA_WIDENING) < 0.05 + allowance(0.05, runs) < np.mean(ratios > limit)


def test_a_few_sharp_visits_are_noticed_among_fifty_pairs():
    rng, record = np.random.default_rng(0), g.at_visits(np.arange(1, 200) * 0.15, 3, 600)
    samples = (g.exponential("additive", 50, rng, censored=0.4, record=record) for _ in range(200))
    assert np.mean([pairs.recording.timing.cause == "step" for pairs in samples]) < 0.05


def test_wide_bounds_say_what_they_do_to_the_estimate_and_can_leave_the_time_ratio_unbounded():
    upper = 4 * np.ceil(np.random.default_rng(0).exponential([[2], [4]], (2, 300)) / 4)
    result = aq.analyse(aq.Pairs(*upper, treated_lower=upper[0] - 4, control_lower=upper[1] - 4))
    assert "pulls the hazard ratio's estimate towards 1" in " ".join(result.summary().split())
    assert result.fits["time-ratio"].interval == (0, np.inf)
