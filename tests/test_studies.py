"""Real and invented studies, from the file to the verdict. R's values come from reference.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import adequacy as aq
from tests import generators as g

CASES = Path(__file__).parent / "cases"
LONG = {"pair": "id", "arm": "arm", "treated": 1, "outcome": "time", "event": "status"}


def text(result):
    return " ".join(result.summary().split())


def estimate(fit):
    return fit.contrast, *fit.contrast_interval


@pytest.mark.parametrize("shape", [1, "free"])
@pytest.mark.parametrize(
    ("file", "roles"),
    [("proportional_cohort.csv", {"arm": "hi", "outcome": "t", "event": "d"}), ("hump_hazard.csv", {})],
)
def test_proportional_hazards_on_another_baseline(file, roles, shape):
    result = aq.analyse(aq.read_pairs(CASES / file, **LONG | roles), shape=shape)
    assert (result.confidence_set.models, result.findings.leading[0], result.family) == ((), "hazard-ratio", None)
    assert "On average the hazard is" in text(result)
    assert "models: empty, as the baseline hazard" in text(result)
    if file.startswith("hump"):
        assert_allclose(estimate(result.fits["hazard-ratio"]), [2.209, 1.541, 3.167], atol=6e-4)


def test_tight_ages_get_a_usable_answer_and_no_advice_that_would_be_refused():
    result = aq.analyse(aq.read_pairs(CASES / "ages_tight.csv", **LONG))
    assert result.fits["hazard-ratio"].contrast == pytest.approx(1.455, abs=6e-4)
    assert result.findings.leading[0] == "hazard-ratio"
    assert "--kind" not in text(result)


def test_free_light_chains_with_age():
    result = aq.analyse(aq.datasets.load("flchain"))
    assert result.distribution_free.models == ("hazard-ratio",)
    assert "1.85 times as high for high = 1 as for high = 0 (95% interval 1.63 to 2.10;" in text(result)
    assert "19.5 (15.6 to 23.5) excluded: rises with age" in text(result)
    assert_allclose(
        [group.estimates["hazard-ratio"].contrast for group in result.by_covariate["age"]],
        [2.31, 2.08, 1.62],
        atol=0.01,
    )
    assert "hazard-difference" in aq.analyse(aq.datasets.load("flchain", covariates=[])).distribution_free


def test_the_laser_does_more_for_adult_onset():
    frame, pairs = aq.datasets.load("retinopathy").to_frame(), aq.datasets.load("retinopathy")
    for level, expected in {"juvenile": (0.571, 0.346, 0.944), "adult": (0.213, 0.108, 0.421)}.items():
        part = aq.Pairs.from_wide(
            frame[frame["type"] == level], treated_event="treated_event", control_event="control_event"
        )
        assert_allclose(estimate(aq.fit(part, "hazard-ratio", ties="efron")), expected, atol=6e-4)
    result = aq.analyse(pairs)
    assert 0.01 < result["hazard-ratio"].fitted.components["type"].pvalue < 0.05
    assert "type juvenile 114 0.5" in text(result)


def test_the_doctors_deaths_fit_a_difference_and_not_a_ratio():
    result = aq.analyse(aq.datasets.load("doctors"), kind="counts")
    assert result.confidence_set.models == ("poisson-difference",)
    assert_allclose(estimate(result.fits["poisson-ratio"]), [1.426, 1.155, 1.759], atol=6e-4)
    assert 0.345e-3 < result.fits["poisson-difference"].contrast < 0.837e-3


def test_driving_and_back_pain():
    result = aq.analyse(aq.datasets.load("backpain"), kind="binary")
    assert_allclose(estimate(result.fits["odds-ratio"]), [2.158, 1.224, 3.936], atol=6e-4)
    assert result.no_effect_pvalue == pytest.approx(0.0062, abs=6e-5)
    assert result.distribution_free is None
    assert "odds of driver = yes are 2.16 times as high for cases as for controls" in text(result)
    with pytest.raises(aq.InputError, match="kind='binary'"):
        aq.analyse(result.pairs)


def test_the_odds_ratio_in_sets_against_conditional_logit():
    from statsmodels.discrete.conditional_models import ConditionalLogit

    pairs = g.binary("odds-ratio", 60, np.random.default_rng(0), risk=0.3, sets="mixed")
    frame, fit = pairs.to_frame(), aq.fit(pairs, "odds-ratio")
    x = (frame[["arm"]] == "treated").to_numpy(float)
    with pytest.warns(match="no within-group variance"):
        model = ConditionalLogit(frame["outcome"].to_numpy(), x, groups=frame["set"].to_numpy())
    theirs = model.fit(method="newton", disp=0)
    assert_allclose(
        [np.log(fit.effect), fit.se / fit.effect, fit.loglik], [*theirs.params, *theirs.bse, theirs.llf], rtol=1e-4
    )


def test_on_and_off_counts(command):
    arguments = ["analyse", CASES / "on_off_alpha.csv", "--treated", "n_on", "--control", "n_off", "--kind", "counts"]
    assert "same exposure" in (out := " ".join(command(*arguments)[1].split()))
    assert "Column 'alpha' looks like an exposure" in out
    fits = json.loads(command(*arguments, "--treated-exposure", "alpha", "--json")[1])["fits"]
    assert_allclose(
        [fits["poisson-ratio"]["effect"], *fits["poisson-ratio"]["interval"]], [1.403, 1.257, 1.564], atol=6e-4
    )


def test_a_period_effect_shows_in_the_sequence_component():
    roles = {"pair": "subject", "arm": "drug", "treated": "B", "outcome": "y", "covariates": ["sequence"]}
    pairs = aq.read_pairs(CASES / "crossover.csv", resolution=0, **roles)
    differences, sequence = pairs.treated - pairs.control, pairs.covariates["sequence"].columns[0] > 0
    component = aq.analyse(pairs, kind="measurements")["normal"].best.components["sequence"]
    assert component.pvalue == pytest.approx(stats.ttest_ind(differences[sequence], differences[~sequence]).pvalue)
    assert component.pvalue < 0.05


def test_limits_of_agreement_and_their_intervals():
    result = aq.analyse(aq.datasets.load("shoes"), kind="measurements")
    differences, limits = result.pairs.treated - result.pairs.control, result.agreement["normal"]
    mean, sd = differences.mean(), differences.std(ddof=1)
    assert_allclose([limits.lower, limits.upper], [mean - 1.96 * sd, mean + 1.96 * sd])
    draws = np.random.default_rng(0).normal(size=(100_000, 10))
    ends = draws.mean(axis=1) + draws.std(axis=1, ddof=1) * (np.c_[list(limits.upper_interval)] - mean) / sd
    assert np.mean((ends[0] < 1.96) & (ends[1] > 1.96)) == pytest.approx(0.95, abs=0.003)


def test_the_exact_checks_covariate_against_least_squares():
    pairs = aq.simulate("multiplicative", effect=2, n=40, covariate=0.5, rng=0)
    check, x = aq.check(pairs, "multiplicative", effect=2), pairs.covariates["x"].columns[0]
    z, s = stats.norm.ppf(check.residuals[0]), check.levels[0]
    w = s / (s + stats.gmean(s))
    gain = np.linalg.lstsq(np.c_[w], z)[1][0] - np.linalg.lstsq(np.c_[w, w * x], z)[1][0]
    assert check.exact
    assert check.components["x"].pvalue == pytest.approx(stats.chi2.sf(gain, 1))
    assert sum(part.share for part in check.components.values()) == pytest.approx(1)


@pytest.mark.parametrize("method", ["ks", "balance", "likelihood"])
def test_every_method_takes_a_covariate_even_one_named_as_a_component(method):
    pairs = aq.simulate("additive", effect=1, n=150, covariate=1, rng=0)
    named = aq.Pairs(*pairs.outcomes, covariates={"shape": pairs.covariates["x"].columns[0]})
    options = {"method": method} | ({"n_resamples": 49} if method == "likelihood" else {})
    assert not aq.confidence_set(named, models="multiplicative", **options).models
    assert aq.check(named, "multiplicative", effect=1.7, **options).components["shape (covariate)"].pvalue < 0.025


def test_sets_of_two_are_pairs():
    path = Path(aq.datasets.__file__).parent / "gehan.csv"
    roles = aq.datasets.EXAMPLES["gehan"].columns
    assert (
        aq.analyse(aq.read_pairs(path, sets=True, **roles)).to_dict()
        == aq.analyse(aq.read_pairs(path, **roles)).to_dict()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [({"treated_exposure": 2}, "Exposure applies to counts"), ({"treated_entry": 0.5, "control_entry": 0.5}, None)],
)
def test_exposure_and_entry_are_never_ignored(options, message):
    with pytest.raises(aq.InputError, match=message or "Delayed entry applies to times"):
        aq.analyse(aq.Pairs([1, 2, 3], [4, 7, 5], **options), kind="measurements")


@pytest.mark.parametrize("seed", range(6))
def test_with_a_covariate_the_set_still_ends_where_the_check_rejects(seed):
    pairs = aq.simulate("multiplicative", effect=0.6, n=200, censoring=0.6, covariate=0.5, rng=seed)
    for end in np.ravel(aq.confidence_set(pairs, models="multiplicative")["multiplicative"].intervals):
        assert aq.check(pairs, "multiplicative", effect=end).pvalue == pytest.approx(0.05, rel=0.02)


@pytest.mark.parametrize("visits", [[12], [6, 12]])
def test_one_or_two_visits_show_a_large_effect(visits):
    times = np.random.default_rng(0).exponential([[60], [15]], (2, 200))
    found, events = g.at_visits(visits)(times, np.full(times.shape, 12), None)
    result = aq.analyse(aq.Pairs(*found, treated_event=events[0], control_event=events[1]))
    low, high = result.fits[result.findings.leading[0]].interval
    assert low < 0.25 < high < 0.6
    assert result.no_effect_pvalue < 1e-6
    assert "too few values to show their law" in result.to_html()


def test_an_arm_with_no_events_and_a_covariate():
    rng = np.random.default_rng(0)
    events = {"treated_event": np.zeros(30), "control_event": np.ones(30)}
    result = aq.analyse(
        aq.Pairs(np.full(30, 2.0), rng.uniform(0, 2, 30), covariates={"x": rng.normal(size=30)}, **events)
    )
    assert result.fits["hazard-ratio"].effect == result.fits["multiplicative"].effect == 0
