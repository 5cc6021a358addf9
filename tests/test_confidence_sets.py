"""The set agrees with the check that it inverts, and with the symmetries of the problem."""

import gc
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import adequacy as aq
from adequacy.models import Draws
from adequacy.numerics import parallel
from tests.scenarios import STANDARD, allowance, opposite, standard
from tests.test_sufficiency import plain_residual


def ends(found, model):
    return np.ravel(found[model].intervals)


@pytest.mark.parametrize("n", [6, 80])
@pytest.mark.parametrize("model", ["multiplicative", "additive"])
def test_ks_ends_against_a_plain_loop(model, n):
    pairs = standard(model, n, 2)

    def excess(effect):
        return (
            stats.kstest([plain_residual(model, effect, *pair)[0] for pair in pairs.outcomes.T], "uniform").pvalue
            - 0.05
        )

    part = aq.confidence_set(pairs, method="ks")[model]
    outer = (0.02, 50) if model == "multiplicative" else (-3, 50)
    assert_allclose(part.intervals, [[optimize.brentq(excess, part.best.effect, end) for end in outer]], rtol=1e-6)


@pytest.mark.parametrize("method", ["conditional", "ks"])
@pytest.mark.parametrize("n", [3, 8, 40, 400])
def test_membership_agrees_with_the_check(n, method):
    pairs = standard("additive", n, n)
    for part in aq.confidence_set(pairs, method=method):
        effects = np.sinh(np.linspace(-4, 4, 60)) / 4
        effects = np.exp(effects) if part.model.is_ratio else effects
        pvalues = np.array([aq.check(pairs, part.name, effect=effect, method=method).pvalue for effect in effects])
        assert [effect in part for effect in effects] == list(pvalues > 0.05)
        assert part.pvalue >= 0.99 * pvalues.max()
        assert part.compatible == (part.pvalue > 0.05)
        for end in np.ravel(part.intervals):
            assert aq.check(pairs, part.name, effect=end, method=method).pvalue == pytest.approx(0.05, rel=5e-3)


@pytest.mark.parametrize("options", [{}, {"resolution": 0.02}, {"censoring": 0.3}], ids=str)
def test_order_units_and_arms(options):
    pairs = standard("multiplicative", 40, 5, spread=0.5, **options)
    times, events = pairs.outcomes, pairs.events

    def found(times, events):
        return aq.confidence_set(aq.Pairs(*times, treated_event=events[0], control_event=events[1]))

    original, tolerance = found(times, events), 2e-2 if pairs.censored else 1e-3
    shuffled, swapped = found(times[:, ::-1], events[:, ::-1]), found(times[::-1], events[::-1])
    assert len(original.models) > 1
    for model, power in zip(STANDARD, (0, -1, 1), strict=True):
        assert_allclose(ends(shuffled, model), ends(original, model), rtol=tolerance)
        assert_allclose(opposite(model, ends(swapped, model))[::-1], ends(original, model), rtol=tolerance)
        for unit in (1e-9, 1e9):
            assert_allclose(
                ends(found(times * unit, events), model), ends(original, model) * unit**power, rtol=tolerance
            )


def test_the_seed_hardly_moves_the_ends():
    pairs = standard("mean-additive", 200, 0)
    found = np.array(
        [ends(aq.confidence_set(pairs, models="mean-additive", rng=seed), "mean-additive") for seed in range(8)]
    )
    assert 0 < found.std(axis=0).max() < 0.03 * np.diff(found).mean()


@pytest.mark.parametrize(
    ("true", "wrong", "n"),
    [
        ("multiplicative", "additive", 110),
        ("additive", "multiplicative", 145),
        ("mean-additive", "additive", 70),
        ("additive", "mean-additive", 105),
    ],
)
def test_power(true, wrong, n):
    excluded = [wrong not in aq.confidence_set(standard(true, n, seed), models=wrong) for seed in range(200)]
    assert np.mean(excluded) > 0.8 - allowance(0.8, 200)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"effect": 1}, "Scales differ only if there is an effect"),
        ({"effect": 2, "spread": 0}, "is not identified"),
    ],
)
def test_models_that_coincide_are_all_kept_with_the_reason(options, reason):
    result = aq.analyse(aq.simulate("multiplicative", n=500, rng=0, **options))
    assert result.confidence_set.models == tuple(STANDARD)
    assert reason in " ".join(result.summary().split())
    assert not result.family.identified
    assert result.to_dict()["family"]["lam"] is None


def test_the_coal_explosions_show_no_effect():
    found = aq.confidence_set(aq.datasets.load("coal"))
    assert all(item in found for item in [("multiplicative", 1), ("additive", 0), ("mean-additive", 0)])


def test_a_stated_shape_is_a_power_of_the_times():
    pairs = standard("additive", 60, 0, shape=2)
    stated, powered = aq.confidence_set(pairs, shape=2), aq.confidence_set(aq.Pairs(*pairs.outcomes**2))
    assert stated.exact
    assert_allclose(ends(stated, "additive"), ends(powered, "additive"))


@pytest.mark.parametrize("model", ["multiplicative", "additive"])
def test_a_free_shape_is_the_union_over_shapes(model):
    pairs = aq.Pairs(*3 * standard(model, 80, 1, shape=2).outcomes)
    free = aq.confidence_set(pairs, models=model, shape="free", reference_time=1)[model]
    union = np.concatenate(
        [ends(aq.confidence_set(pairs, models=model, shape=k), model) for k in np.geomspace(1, 4, 150)]
    )
    assert_allclose(free.intervals, [[union.min(), union.max()]], rtol=2e-2)
    assert free.shape_interval[0] < 2 < free.shape_interval[1]
    for end in free.intervals[0]:
        assert aq.check(pairs, model, effect=end, shape="free", reference_time=1).pvalue == pytest.approx(
            0.05, abs=0.005
        )


def test_one_job_starts_no_threads_and_changes_nothing(monkeypatch):
    pairs = aq.Pairs(*np.round(standard("mean-additive", 20_000, 3).outcomes, 3))
    threaded = aq.confidence_set(pairs)
    record = threaded.to_dict()
    monkeypatch.setattr(parallel, "ThreadPoolExecutor", None)
    assert threaded.models
    assert record == aq.confidence_set(pairs, n_jobs=1).to_dict()


def test_the_draws_are_freed_without_the_garbage_collector():
    def alive():
        return sum(type(item) is Draws for item in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = alive()
        assert aq.confidence_set(standard("mean-additive", 100, 0)).models
        assert alive() == before
    finally:
        gc.enable()


def test_results_survive_pickling(diabetic):
    assert pickle.loads(pickle.dumps(diabetic)).to_dict() == diabetic.to_dict()
    result = aq.analyse(standard("additive", 20, 0))
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "exact"}, "auto, conditional, ks, balance, likelihood"),
        ({"models": ["cox"]}, "multiplicative, additive"),
        ({"models": ["normal"], "kind": "times"}, "model for measurements"),
        ({"kind": "counts", "shape": 2}, "whole number"),
        ({"kind": "measurements", "shape": 2}, "applies to times"),
        ({"kind": "measurements", "method": "likelihood"}, "not one of its own"),
        ({"confidence_level": 95}, "below 1"),
        ({"shape": 0}, "shape must"),
        ({"colour": 1}, "Unknown option"),
        ({"reference_time": 1}, "only with shape"),
        ({"rng": -1}, "seed"),
        ({"method": "ks", "n_resamples": 99}, "no resampling"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(aq.InputError, match=message):
        aq.confidence_set(standard("additive", 10, 0), **options)


def test_the_frame_has_a_row_for_each_model(diabetic):
    frame = diabetic.to_frame()
    assert list(frame.index) == [*STANDARD, "hazard-ratio", "hazard-difference", "time-ratio"]
    assert frame.loc["additive", "contrast"] == diabetic.fits["additive"].contrast


def test_an_exclusion_has_its_size_and_direction_and_never_p_zero():
    text = " ".join(aq.confidence_set(standard("multiplicative", 50_000, 0)).summary().split())
    assert re.search(r"mean-additive is excluded: treated outcomes lie below .* large .*trend of -\d+", text)
    assert "mean-additive (p < 1e-15)" in text
