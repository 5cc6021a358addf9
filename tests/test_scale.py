"""The Box-Cox family with no law, and what it predicts."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import adequacy as aq
from adequacy.equations import line
from tests import curves
from tests import generators as g
from tests.scenarios import allowance


@pytest.fixture(scope="module")
def flchain():
    return aq.analyse(aq.datasets.load("flchain"))


def scale_of(pairs, kind):
    return aq.analyse(pairs, models=curves.LINES[kind][0]).scale


def test_free_light_chains_are_nearer_a_ratio(flchain):
    low, high = flchain.scale.lam_interval
    assert flchain.scale.lam == pytest.approx(0.18, abs=0.05)
    assert low < 0 < high < 0.5
    assert "nearer a ratio than a difference" in flchain.summary()


def test_measurements_with_no_error_give_their_curve():
    control = np.random.default_rng(0).uniform(5, 60, 40)
    result = aq.analyse(aq.Pairs((control**0.5 + 1) ** 2, control), kind="measurements")
    assert result.scale.lam == pytest.approx(0.5, abs=0.002)
    assert_allclose(result.predict([9, 49])["treated"], [16, 64], rtol=2e-3)


@pytest.mark.parametrize("kind", curves.MAKE)
@pytest.mark.parametrize("lam", [0, 0.5, 1])
def test_the_range_and_the_predictions_cover(kind, lam):
    rng, runs, covered = np.random.default_rng(0), 30, []
    for _ in range(runs):
        scale = scale_of(curves.MAKE[kind](lam, 1000, rng), kind)
        _, low, high = scale.treated(levels := scale.seen[1:4])
        truth = curves.treated(lam, levels, kind)
        covered.append([scale.lam_interval[0] <= lam <= scale.lam_interval[1], *((low <= truth) & (truth <= high))])
    assert np.mean(covered, axis=0).min() > 0.95 - allowance(0.05, runs)


@pytest.mark.parametrize("kind", curves.MAKE)
@pytest.mark.parametrize("lam", [-0.5, 0.25, 0.75])
def test_many_sets_find_lambda_to_a_tenth(kind, lam):
    assert scale_of(curves.MAKE[kind](lam, 60_000, np.random.default_rng(0)), kind).lam == pytest.approx(lam, abs=0.13)


@pytest.mark.parametrize("kind", curves.MAKE)
@pytest.mark.parametrize("seed", range(8))
def test_the_range_leaves_out_a_named_model_just_when_its_scale_question_does(kind, seed):
    result = aq.analyse(curves.MAKE[kind](seed / 7, 500, np.random.default_rng(seed)), kind=kind)
    for lam, name in enumerate(curves.LINES[kind]):
        question = result[name].best.components["scale"]
        inside = result.scale.lam_interval[0] <= lam <= result.scale.lam_interval[1]
        assert inside == (question.pvalue > 0.05 * question.share)
        assert result.scale.fits or not result[name].compatible


@pytest.mark.parametrize("kind", curves.MAKE)
@pytest.mark.parametrize("controls", [1, 3])
def test_lambda_ignores_units_row_order_and_which_arm_is_which(kind, controls):
    frame = curves.MAKE[kind](0.4, 800, np.random.default_rng(1), controls=controls, adjusters=1).to_frame()
    roles = {"pair": "set", "arm": "arm", "outcome": "outcome", "sets": True, "covariates": ["x"], "missing": []}
    roles |= {"event": "event"} if kind == "times" else {}
    stretch = 365.25 if kind in ("times", "measurements") else 1
    changed = frame.assign(outcome=frame["outcome"] * stretch, x=5 - 3 * frame["x"]).sample(frac=1, random_state=0)
    found = [
        scale_of(aq.Pairs.from_long(each, treated=arm, **roles), kind)
        for each, arm in ((frame, "treated"), (changed, "treated"), (frame, "control"))
    ]
    for other in found[1:]:
        assert_allclose([other.lam, *other.lam_interval], [found[0].lam, *found[0].lam_interval], atol=2e-3)


def test_fitting_the_levels_without_each_event_keeps_the_scale_question_centred(monkeypatch):
    def mean_z():
        rng = np.random.default_rng(0)
        samples = (
            g.cohort("hazard-difference", 150, rng, baseline="constant", covariates=9, correlation=0)
            for _ in range(100)
        )
        return np.mean(
            [aq.check(pairs, "hazard-difference", effect=0.015).components["scale"].statistic for pairs in samples]
        )

    assert abs(mean_z()) < 0.35
    monkeypatch.setattr(line.Line, "_left_out", lambda self, scale, sides: (scale, 0.0))
    assert abs(mean_z()) > 0.5


def test_predictions_follow_the_curve_and_flag_a_level_never_seen(flchain):
    frame = flchain.predict([5 / 365_250, 80 / 365_250, 0.02])
    assert list(frame.columns[:4]) == ["control", "treated", "low", "high"]
    gaps = special.boxcox(frame["treated"], flchain.scale.lam) - special.boxcox(frame["control"], flchain.scale.lam)
    assert_allclose(gaps, gaps[0])
    assert ((frame["low"] < frame["treated"]) & (frame["treated"] < frame["high"])).all()
    assert frame["extrapolated"].tolist() == [False, False, True]
    with pytest.raises(aq.InputError, match="control level"):
        flchain.predict([-1])


def test_a_risk_is_never_predicted_above_one():
    result = aq.analyse(curves.binary(0, 2000, np.random.default_rng(0)), kind="binary")
    assert result.predict([0.9, 1])["high"].tolist() == [1, 1]
    with pytest.raises(aq.InputError, match="control level"):
        result.predict(1.5)


def test_where_lambda_cannot_be_had():
    plain = aq.analyse(curves.binary(0, 300, np.random.default_rng(0), covariate=False), kind="binary")
    assert (plain.scale.identified, plain.scale.lam_interval, plain.to_dict()["scale"]["lam"]) == (False, (-2, 2), None)
    assert "is not identified" in plain.summary()
    assert plain.summary().count("not testable") == 3
    negative = aq.analyse(aq.datasets.load("sleep"), kind="measurements")
    assert negative.scale is None
    with pytest.raises(aq.InputError, match="some values are negative"):
        negative.predict(1)


def test_the_command_predicts(command):
    given = ["analyse", "--example", "flchain", "--predict", 5 / 365_250, "--predict", 0.01]
    assert "outside the levels seen" in command(*given)[1]
    record = json.loads(command(*given, "--json")[1])
    assert [row["extrapolated"] for row in record["predictions"]] == [False, True]
    assert record["scale"]["lam"] == pytest.approx(0.18, abs=0.05)


def test_a_result_survives_pickling(flchain):
    assert pickle.loads(pickle.dumps(flchain)).summary() == flchain.summary()


@pytest.mark.parametrize(
    ("model", "effect", "scenario"),
    [
        ("hazard-ratio", 2, {"censoring": 0.3}),
        ("additive", 0.5, {}),
        ("ratio", 1.3, {"spread": 0.4}),
        ("poisson-ratio", 2, {"level": 5}),
        ("risk-ratio", 2, {"level": 0.3}),
    ],
)
def test_simulation_takes_any_lambda(model, effect, scenario):
    pairs = aq.simulate(model, effect=effect, n=30_000, lam=0.5, covariate=1, rng=0, **scenario)
    assert aq.analyse(pairs, models=model).scale.lam == pytest.approx(0.5, abs=0.1)


def test_power_plans_for_a_width():
    options = {"effect": 1.5, "lam": 0.5, "spread": 0.4, "width": 0.2}
    needed = aq.power("ratio", n_simulations=60, **options)["scale"].pairs_needed
    low, high = aq.power("ratio", n=[needed // 2, 2 * needed], n_simulations=200, **options)["scale"].stated
    assert low.power < 0.4 < 0.9 < high.power


def test_many_outcomes_each_have_their_lambda():
    outcomes = {lam: curves.measurements(lam, 400, np.random.default_rng(0)) for lam in (0, 1)}
    frame = aq.analyse_many(outcomes, kind="measurements").to_frame().groupby("outcome").first()
    assert (frame["lam_low"] < [0, 1]).all()
    assert (frame["lam_high"] > [0, 1]).all()
    assert_allclose(frame["lam"], [0, 1], atol=0.25)


@pytest.mark.parametrize("levels", [[1.0, 30.0], [2.0, 5.0, 8.0, 11.0], [0.5, 4.0, 4.0, 4.0, 40.0]])
@pytest.mark.parametrize("lam", [0.25, 0.5])
def test_the_scale_of_poisson_counts_does_not_depend_on_the_law_of_their_levels(lam, levels):
    rng = np.random.default_rng(0)
    control = rng.choice(levels, 50_000)
    counts = rng.poisson([curves.treated(lam, control, "counts"), control])
    assert aq.analyse(aq.Pairs(*counts), models="count-ratio").scale.lam == pytest.approx(lam, abs=0.02)


def test_a_covariate_that_follows_the_curve_of_counts_is_no_departure_and_one_that_moves_the_effect_is():
    rng = np.random.default_rng(0)
    assert aq.analyse(curves.counts(0.5, 200_000, rng), models="count-ratio").scale.fits
    control, x = rng.lognormal(1.5, 0.8, 5000), rng.normal(size=5000)
    counts = rng.poisson([curves.treated(0.5, control, "counts") * np.exp(0.1 * x), control])
    assert not aq.analyse(aq.Pairs(*counts, covariates={"x": x}), models="count-ratio").scale.fits


def test_a_noisier_arm_keeps_its_proviso_when_no_scale_fits():
    rng = np.random.default_rng(0)
    values = rng.normal(50, 3, 500) + np.c_[[2, 0]] + rng.normal(0, [[6], [1]], (2, 500))
    text = " ".join(aq.analyse(aq.Pairs(*values), kind="measurements").summary([50]).split())
    assert "If both arms are equally noisy, no scale" in text
    assert "no predictions, since no λ is compatible" in text


@pytest.mark.parametrize("ratio", [1e3, 1e5])
@pytest.mark.parametrize("lam", [0, 0.15])
def test_the_scale_of_counts_that_differ_a_thousandfold(lam, ratio):
    rng = np.random.default_rng(0)
    control = rng.lognormal(np.log(20), 0.8, 300)
    gap = special.boxcox(20 * ratio, lam) - special.boxcox(20, lam)
    treated = special.inv_boxcox(special.boxcox(control, lam) + gap, lam)
    scale = aq.analyse(aq.Pairs(rng.poisson(treated), rng.poisson(control)), kind="counts").scale
    assert scale.lam == pytest.approx(lam, abs=0.05)


def logistic(n, rng):
    """A constant odds ratio of 3, which is no member of the family."""
    x = rng.normal(size=n)
    treated, control = rng.random((2, n)) < special.expit([1.5 * x + np.log(3), 1.5 * x])
    return aq.Pairs(treated * 1, control * 1, covariates={"x": x})


@pytest.mark.parametrize("n", [300, 3000])
def test_predicted_risks_cover_a_constant_odds_ratio(n):
    rng, runs, control = np.random.default_rng(0), 100, np.array([0.1, 0.5, 0.9])
    truth = special.expit(special.logit(control) + np.log(3))
    found = [aq.analyse(logistic(n, rng), kind="binary").predictions(control) for _ in range(runs)]
    shown = [each for each in found if np.isfinite(each["low"]).all()]
    missed = [np.any((truth < each["low"]) | (truth > each["high"])) for each in shown]
    assert len(shown) > runs / 2
    assert sum(missed) / runs < 0.05 + allowance(0.05, runs)


def test_predicted_risks_are_the_same_whichever_models_are_named():
    pairs = logistic(500, np.random.default_rng(1))
    named, every = aq.analyse(pairs, models="risk-ratio"), aq.analyse(pairs, kind="binary")
    assert named.predict([0.2, 1]).equals(every.predict([0.2, 1]))


def test_a_level_copied_from_the_summary_is_told_its_unit(flchain):
    assert "give 6.297e-05" in " ".join(flchain.summary([23]).split())
    assert "give" not in flchain.summary([1e-9])


def test_a_level_past_the_end_of_the_curve_has_no_prediction():
    rng = np.random.default_rng(0)
    result = aq.analyse(aq.Pairs(*rng.poisson(rng.lognormal(1, 1, 600) + np.array([[0], [3]]))), kind="counts")
    found = result.predict([0.5, 8])
    assert found["low"].isna().tolist() == found["extrapolated"].tolist() == [True, False]
    assert "no compatible curve reaches" in result.summary([0.5])
    assert "excluded: weakens with the set's level" in result.summary()


def test_a_curve_through_negative_levels_is_refused():
    with pytest.raises(aq.InputError, match="no level can be negative"):
        aq.simulate("difference", effect=-3, lam=0.5, n=500, rng=1)
