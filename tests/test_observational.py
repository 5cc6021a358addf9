"""Adjusters, linked sets, competing events and frequencies. R's values are in reference.json, from reference.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import optimize, stats

import adequacy as aq
from adequacy.analysis.survival import arms, incidence
from adequacy.equations.newton import by_newton
from adequacy.equations.problem import Problem
from adequacy.models import KINDS
from adequacy.models.sample import Sample
from tests import curves
from tests.scenarios import allowance

HERE = Path(__file__).parent
R = json.loads((HERE / "reference.json").read_text())
STUDY = pd.read_csv(HERE / "cases" / "observational.csv")
TIMES = {"outcome": "time", "event": "status", "event_value": 1}


def study(design="sets", frame=STUDY, **roles):
    frame = frame if design == "sets" else frame.groupby("set").head(2)
    frame = frame.drop(columns=list({"entry", "count"} - {roles.get("entry"), roles["outcome"]}))
    return aq.Pairs.from_long(
        frame, pair="set", arm="arm", treated=1, sets=True, **{"adjust": ["bmi", "smoker"]} | roles
    )


def text(result):
    return " ".join(result.summary().split())


def assert_as_in_r(fit, expected, *, errors=True):
    terms = [fit, *fit.adjusters.values()]
    link = np.asarray if fit.model.name == "difference" else np.log
    assert_allclose(link([term.contrast for term in terms]), expected["coef"], atol=1e-5)
    if errors:
        assert_allclose(
            np.diff(link([term.contrast_interval for term in terms]))[:, 0] / 3.919928, expected["se"], rtol=1e-4
        )


@pytest.mark.parametrize("design", ["sets", "pairs"])
@pytest.mark.parametrize("ties", ["efron", "breslow", "exact"])
def test_the_adjusted_hazard_ratio_is_coxphs_with_ties_entry_and_a_competing_cause(design, ties):
    fit = aq.fit(study(design, entry="entry", **TIMES), "hazard-ratio", ties=ties)
    assert list(fit.adjusters) == ["bmi", "smoker = former", "smoker = never"]
    assert_as_in_r(fit, R[design][ties])


@pytest.mark.parametrize("design", ["sets", "pairs"])
def test_the_other_kinds_against_clogit_lm_and_poisson_regression(design):
    assert_as_in_r(aq.fit(study(design, outcome="yes"), "odds-ratio"), R[design]["clogit"])
    others = {"difference": ("lm", "value"), "ratio": ("log_lm", "value"), "count-ratio": ("poisson", "count")}
    for model, (name, outcome) in others.items():
        fit = aq.fit(study(design, outcome=outcome, exposure="years" if outcome == "count" else None), model)
        assert_as_in_r(fit, R[design][name], errors=False)
        # The error is the larger of R's and the sandwich.
        se = fit.se / (fit.effect if fit.model.is_ratio else 1)
        assert 0.9999 < se / R[design][name]["se"][0] < 1.25


def test_the_examples_against_r():
    assert_as_in_r(aq.fit(aq.datasets.load("flchain", adjust=["age"]), "hazard-ratio", ties="breslow"), R["flchain"])
    assert_as_in_r(aq.fit(aq.datasets.load("backpain", adjust=["suburban"]), "odds-ratio"), R["backpain"])
    for cause in (1, 2):
        assert_as_in_r(
            aq.fit(aq.datasets.load("mgus", event_value=cause), "hazard-ratio", ties="breslow"), R[f"mgus{cause}"]
        )


def test_clusters_have_about_rs_robust_error_with_a_small_sample_allowance():
    fit = aq.fit(study(adjust=[], cluster="centre", **TIMES), "hazard-ratio", ties="breslow")
    assert_as_in_r(fit, R["clustered"], errors=False)
    assert 1 <= fit.se / fit.effect / R["clustered"]["se"][0] < 1.6


def test_cumulative_incidence_is_survfits():
    arm = STUDY[STUDY["arm"] == 1]
    time, status, entry = arm[["time", "status", "entry"]].to_numpy().T
    curve = incidence(time, status == 1, status == 2, entry, np.ones(time.size))
    assert_allclose(curve.y[np.searchsorted(curve.x, [5, 10, 15], "right") - 1], R["incidence"])
    result = aq.analyse(aq.datasets.load("mgus"))
    ax = aq.plots.survival(result, ax=Figure().subplots())
    drawn = [line.get_xydata() for line in ax.lines if line.get_label().startswith("high")]
    assert_allclose([steps[steps[:, 0] <= 240][-1, 1] for steps in drawn], R["mgus_incidence"])
    assert ax.get_title("left") == "Cumulative incidence"


def test_competing_events_are_counted_and_named_and_some_models_step_aside():
    result = aq.analyse(aq.datasets.load("mgus"))
    assert "the cause-specific hazard is 3.20" in text(result)
    assert "Competing events of code 2: 242 against 271" in text(result)
    assert all("competing" in result[name].obstacle for name in ("time-ratio", "mean-additive"))


def test_other_codes_for_a_censored_time():
    named = STUDY.assign(status=STUDY["status"].map({0: "alive", 1: "relapse", 2: "died"}))
    roles = TIMES | {"event_value": "relapse"}
    with pytest.raises(aq.InputError, match="censored_value"):
        study(frame=named, **roles)
    ours = study(frame=named, censored_value="alive", **roles)
    assert aq.fit(ours, "hazard-ratio").interval == aq.fit(study(**TIMES), "hazard-ratio").interval


def test_links_sum_over_every_two_sets_that_share_anything():
    rng = np.random.default_rng(0)
    person, cluster, values = rng.zipf(1.6, 300) % 90, rng.zipf(1.3, 300) % 150, rng.normal(size=300)
    pairs = aq.Pairs(*rng.normal(size=(2, 300)), control_member=person, cluster=cluster)
    linked = (person[:, None] == person) | (cluster[:, None] == cluster)
    assert_allclose(pairs.links.total(values), linked @ values)


def test_equal_clusters_give_the_t_interval_of_their_means():
    rng = np.random.default_rng(0)
    differences = rng.normal(size=(8, 1)) + rng.normal(size=(8, 20))
    pairs = aq.Pairs(differences.ravel(), np.zeros(160), cluster=np.arange(160) // 20)
    assert_allclose(
        aq.fit(pairs, "difference").interval, stats.ttest_1samp(differences.mean(1), 0).confidence_interval()
    )


@pytest.mark.parametrize("kind", curves.MAKE)
@pytest.mark.parametrize(
    ("design", "ignoring"),
    [({"adjusters": 2, "imbalance": 1.5}, {"adjusted": False}), ({"reuse": 50}, {"linked": False})],
)
def test_the_interval_covers_only_if_the_design_is_allowed_for(kind, design, ignoring):
    def covered(**more):
        rng, truth = np.random.default_rng(0), curves.effect(1, kind)
        fits = (aq.fit(curves.MAKE[kind](1, 1200, rng, **design, **more), curves.LINES[kind][1]) for _ in range(40))
        return np.mean([fit.interval[0] <= truth <= fit.interval[1] for fit in fits])

    assert covered(**ignoring) < 0.95 - allowance(0.05, 40) < covered()


def test_the_summary_says_what_was_adjusted_for_and_names_an_imbalance():
    unadjusted = aq.analyse(study(adjust=[], covariates=["bmi"], **TIMES))
    assert "Not adjusted beyond the matching" in text(unadjusted)
    assert "not adjusted for an imbalance within sets in bmi" in text(unadjusted)
    both = aq.analyse(study(adjust=["bmi"], covariates=["bmi"], **TIMES))
    assert "Adjusted for bmi, and nothing else" in text(both)
    assert "imbalance" not in text(both)
    assert "cannot apply, as a check under a law cannot allow for estimated adjusters" in text(both)
    assert "Balance within sets" in both.to_html()


def test_the_balance_table_by_hand():
    (row,) = aq.analyse(
        aq.Pairs([1, 5, 3, 8], [2, 3, 4, 4], adjust={"age": ([50, 62, 70, 58], [48, 60, 71, 53])}), kind="measurements"
    ).balance
    assert (row.treated, row.control, row.adjusted) == (60, 58, True)
    assert row.standardised == pytest.approx(2 / np.sqrt((52 + 74.5) / 2))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda d: 2 * d["bmi"] + d["set"], "'extra' is collinear with 'bmi'"),
        (lambda d: d["arm"], "collinear with the arm"),
        (lambda d: d["centre"], "same within every set"),
        (lambda d: -d["time"] - 50 * (d["status"] != 1), "'extra' has no finite estimate .separation"),
    ],
)
def test_an_adjuster_that_cannot_be_used(column, message):
    with pytest.raises(aq.InputError, match=message):
        aq.analyse(study(frame=STUDY.assign(extra=column), adjust=["bmi", "extra"], **TIMES))


def test_every_way_of_giving_adjusters_agrees(tmp_path, command):
    long = study("pairs", outcome="value", adjust=["bmi"])
    wide = STUDY.groupby("set").head(2).pivot(index="set", columns="arm", values=["value", "bmi"])
    wide.columns = [f"{name}_{arm}" for name, arm in wide.columns]
    wide.to_csv(tmp_path / "wide.csv")
    others = [
        aq.Pairs(wide["value_1"], wide["value_0"], adjust={"bmi": (wide["bmi_1"], wide["bmi_0"])}),
        aq.Pairs.from_wide(wide, treated="value_1", control="value_0", adjust={"bmi": ("bmi_1", "bmi_0")}),
    ]
    expected = aq.fit(long, "difference").effect
    assert [aq.fit(pairs, "difference").effect for pairs in others] == pytest.approx([expected] * 2)
    given = "--treated value_1 --control value_0 --adjust bmi=bmi_1,bmi_0 --kind measurements --json"
    fit = json.loads(command("analyse", tmp_path / "wide.csv", *given.split())[1])["fits"]["difference"]
    assert (fit["effect"], list(fit["adjusters"])) == (pytest.approx(expected), ["bmi"])


def test_a_frequency_is_that_many_pairs():
    table = {"treated": [1, 1, 0, 0], "control": [1, 0, 1, 0], "count": [20, 9, 4, 0]}
    counted = aq.Pairs.from_wide(table, frequency="count")
    listed = aq.Pairs(*(np.repeat(table[arm], table["count"]) for arm in ("treated", "control")))
    assert aq.analyse(counted, kind="binary").to_dict()["fits"] == aq.analyse(listed, kind="binary").to_dict()["fits"]


@pytest.mark.parametrize(
    "model", ["hazard-ratio", "hazard-difference", "time-ratio", "ratio", "count-difference", "odds-ratio"]
)
def test_simulation_has_adjusters_links_and_competing_events(model):
    competing = {"competing": 0.5} if model.startswith("hazard") else {}
    pairs = aq.simulate(model, effect=1.5, n=6000, imbalance=0.5, reuse=3, clusters=60, rng=0, **competing)
    fit = aq.fit(pairs, model, confidence_level=0.999)
    assert fit.interval[0] < 1.5 < fit.interval[1]
    assert fit.adjusters["z"].contrast_interval[0] < np.exp(0.5) < fit.adjusters["z"].contrast_interval[1]
    assert (pairs.accounting.clusters, pairs.accounting.people, bool(pairs.origin.causes)) == (
        60,
        8000,
        bool(competing),
    )


def test_power_for_observational_studies():
    options = {"effect": 2.5, "covariate": 0.9, "n": 400, "n_simulations": 20, "rivals": "hazard-difference"}
    plain, linked = (aq.power("hazard-ratio", imbalance=0.5, competing=0.3, reuse=k, **options) for k in (1, 40))
    assert linked["hazard-difference"].power < 0.7 < plain["hazard-difference"].power
    like = aq.power(aq.analyse(study(**TIMES)), n=[20, 2000], rivals="hazard-difference", n_simulations=10)
    few, many = like["hazard-difference"].stated
    assert few.power < 0.5 < many.power


def test_a_reused_control_is_no_cluster_of_visits():
    pairs = aq.simulate("hazard-ratio", effect=2, n=600, reuse=10, censoring=0.2, rng=1)
    assert pairs.recording.timing.cause == "exact"
    with pytest.raises(aq.InputError, match="--member member"):
        aq.Pairs.from_long(pairs.to_frame(), pair="set", arm="arm", treated="treated", outcome="outcome", event="event")


def test_a_model_with_no_meaning_under_competing_events_is_no_rival():
    assert list(aq.power("multiplicative", effect=2, competing=1, n=20, n_simulations=10).rivals) == ["additive"]


@pytest.mark.parametrize("effect", [0, 2])
def test_an_adjuster_on_another_scale_does_not_pass_for_the_effects_scale(effect):
    rng, runs, kept = np.random.default_rng(0), 30, []
    for _ in range(runs):
        z = rng.normal(size=(2, 500)) + np.c_[[0.5, 0]]
        values = 20 * np.exp(0.4 * rng.normal(size=500) + 0.3 * z) + np.c_[[effect, 0]] + rng.normal(size=z.shape)
        kept.append("difference" in aq.confidence_set(aq.Pairs(*values, adjust={"z": z}), models="difference"))
    assert np.mean(kept) >= 0.95 - allowance(0.05, runs)


def test_codes_for_censoring_must_be_in_the_data_and_may_be_several():
    status = ["dead", "alive", "lost", "other", "dead", "dead"]
    codes = {"treated_event": status, "control_event": status[::-1], "event_value": "dead"}
    times = [1, 2, 3, 4, 5, 6], [7, 1, 5, 3, 2, 4]
    assert list(aq.Pairs(*times, **codes, censored_value=["Alive", "lost"]).accounting.competing) == ["other"]
    assert len(aq.Pairs(*times, **codes, censored_value=0).accounting.competing) == 3
    for typed in ("alvie", ["alive", "lots"]):
        with pytest.raises(aq.InputError, match=r"'alive', 'dead', 'lost', 'other'.*give 0 if none"):
            aq.Pairs(*times, **codes, censored_value=typed)


def test_survival_curves_keep_the_balance_that_matching_made():
    # Control a serves two sets, and c and d share the third. So a weighs 1/2 + 1/2, and c and d 1/3 each.
    frame = {
        "set": [1, 1, 2, 2, 3, 3, 3],
        "arm": [1, 0, 1, 0, 1, 0, 0],
        "id": ["x", "a", "y", "a", "z", "c", "d"],
        "time": [2.5, 1.1, 3.7, 1.1, 4.2, 5.3, 6.9],
    }
    pairs = aq.Pairs.from_long(frame, pair="set", arm="arm", treated=1, outcome="time", member="id", sets=True)
    treated, control = arms(pairs, np.array([0.5]))
    assert_allclose(control.steps.y[:4], [1, 2 / 5, 1 / 5, 0], atol=1e-12)
    assert_allclose(treated.steps.y[:4], [1, 0.7, 0.4, 0], atol=1e-12)


def test_a_difference_that_leaves_an_adjuster_no_root_is_still_rejected():
    pairs = aq.datasets.load("mgus", adjust=["age", "sex"])
    fit = aq.fit(pairs, "hazard-difference")
    beyond = fit.effect + fit.se * np.array([2.2, 2.6, 3.0, 3.5])
    z = [aq.check(pairs, "hazard-difference", effect=each).components["effect"].statistic for each in beyond]
    assert max(z) < -1.96
    assert fit.interval[1] < beyond[0]


def test_a_rare_level_of_an_adjuster_leaves_every_group_its_estimate():
    rng = np.random.default_rng(0)
    times = rng.exponential(1, (2, 300)) / [[2], [1]]
    rare = np.zeros((2, 300))
    rare[0, :2] = 1
    times[:, :2] = [[0.01, 9.0], [9.0, 0.02]]  # one such member fails first and the other last, both early on
    band = np.arange(300) % 2
    result = aq.analyse(aq.Pairs(*times, adjust={"rare": rare}, covariates={"band": band}))
    assert all("hazard-ratio" in group.estimates for group in result.by_period)
    # An infinite slope explains its pair in full, so the estimate is that of the other pairs.
    for value, group in enumerate(result.by_covariate["band"]):
        others = aq.fit(aq.Pairs(*times[:, 2:][:, band[2:] == value]), "hazard-ratio")
        found = group.estimates["hazard-ratio"]
        assert_allclose([found.contrast, *found.interval], [others.contrast, *others.contrast_interval], rtol=2e-3)


def test_an_imbalance_too_small_to_matter_is_not_named():
    rng = np.random.default_rng(1)
    age = np.repeat(rng.normal(60, 10, 400), 2) + np.tile([0.05, 0], 400) + rng.normal(0, 0.1, 800)
    frame = {"set": np.arange(800) // 2, "arm": [1, 0] * 400, "time": rng.exponential(1, 800), "age": age}
    result = aq.analyse(aq.Pairs.from_long(frame, pair="set", arm="arm", treated=1, outcome="time", covariates="age"))
    assert result.balance[0].pvalue < 1e-6
    assert "imbalance" not in text(result)


def test_the_summary_says_when_unequal_clusters_widen_the_intervals():
    times = np.random.default_rng(2).exponential(1, (2, 200))
    unequal, equal = np.minimum(np.arange(200) // 10, 7), np.arange(200) // 25
    assert "degrees of freedom" in text(aq.analyse(aq.Pairs(*times, cluster=unequal)))
    assert "degrees of freedom" not in text(aq.analyse(aq.Pairs(*times, cluster=equal)))


def test_the_results_paragraph_counts_members_dropped_from_the_sets_used():
    frame = STUDY.assign(bmi=STUDY["bmi"].mask(STUDY.groupby("set").cumcount() == 2))
    lost = int(frame["bmi"].isna().sum())
    assert f"{lost} incomplete members of the sets used" in aq.analyse(study(frame=frame, **TIMES)).to_html()


def test_arms_seen_on_different_schedules_are_drawn_alike_and_cannot_be_planned_from():
    times = np.random.default_rng(0).uniform(0, 24, 1000)
    lower = [np.floor(times / step) * step for step in (12, 3)]
    pairs = aq.Pairs(
        lower[0] + 12, np.roll(lower[1], 1) + 3, treated_lower=lower[0], control_lower=np.roll(lower[1], 1)
    )
    at_ten = [np.interp(10, arm.steps.x, arm.steps.y) for arm in arms(pairs, np.zeros(1))]
    assert_allclose(at_ten, 14 / 24, atol=4 * 0.5 / np.sqrt(1000))
    result = aq.analyse(pairs)
    assert result.to_frame().loc["additive", "obstacle"] == "each time has bounds of its own"
    with pytest.raises(aq.InputError, match="bounds of their own"):
        aq.power(result, n=100)


def test_one_large_cluster_costs_degrees_of_freedom_only_as_far_as_its_sets_are_alike():
    rng = np.random.default_rng(0)
    cluster = np.maximum(np.arange(1000) // 35 - 8, 0)
    noise = rng.normal(size=1000)

    def multiple(differences):
        fit = aq.fit(aq.Pairs(differences, np.zeros(1000), cluster=cluster), "difference")
        return (fit.interval[1] - fit.effect) / fit.se

    sizes = np.bincount(cluster)
    unrelated = noise - (np.bincount(cluster, noise) / sizes)[cluster]
    assert multiple(unrelated) == pytest.approx(stats.t.ppf(0.975, 1000**2 / np.sum(sizes**2) - 1))
    assert multiple(noise + 3 * rng.normal(size=sizes.size)[cluster]) == pytest.approx(stats.t.ppf(0.975, 1))


@pytest.mark.parametrize("flipped", [False, True])
def test_controls_with_no_events_count_once_however_often_they_are_used(flipped):
    # There are 20 events in 300 people against none in 30, for which Fisher's test gives p = 0.24.
    treated = (np.arange(300) % 15 == 0) ^ flipped
    pairs = aq.Pairs(treated * 1, np.full(300, flipped * 1), control_member=np.arange(300) // 10)
    assert aq.analyse(pairs, kind="binary").no_effect_pvalue > 0.05


@pytest.mark.parametrize("ties", ["breslow", "efron", "exact"])
def test_every_rule_for_ties_allows_for_reused_controls(ties):
    index = np.arange(300)
    treated = np.where(index % 15 == 0, 1 + index % 4, 5.0)
    pairs = aq.Pairs(treated, [5.0] * 300, treated_event=treated < 5, control_event=0, control_member=index // 10)
    assert aq.fit(pairs, "hazard-ratio", ties=ties).interval[0] < 1


@pytest.mark.parametrize("kind", ["binary", "counts", "measurements"])
def test_a_group_whose_adjuster_is_the_arm_says_nothing_of_the_effect(kind):
    rng = np.random.default_rng(0)
    band = np.arange(200) % 2
    x = np.where(band, [[1], [0]], rng.random((2, 200)) < 0.5)
    outcomes = (rng.random((2, 200)) < 0.2 + 0.5 * x) * 1
    result = aq.analyse(aq.Pairs(*outcomes, adjust={"x": x}, covariates={"band": band}), kind=kind)
    for name, found in result.by_covariate["band"][1].estimates.items():
        assert found.interval[0] <= result[name].model.no_effect <= found.interval[1]


def test_four_events_against_none_in_an_adjusted_group_show_no_effect():
    rng = np.random.default_rng(0)
    counts = (rng.random((2, 400)) < 0.3) * 1
    counts[:, :40] = np.arange(40) < [[4], [0]]
    pairs = aq.Pairs(*counts, adjust={"x": rng.normal(size=(2, 400))}, covariates={"band": (np.arange(400) < 40) * 1})
    assert aq.analyse(pairs, kind="counts").by_covariate["band"][1].estimates["count-ratio"].interval[0] < 1


def test_an_exposure_of_one_changes_no_adjusted_interval():
    rng = np.random.default_rng(1)
    x = rng.normal([[1], [0]], 1, (2, 40))
    counts = rng.poisson(np.exp(0.7 * x) * [[0.5], [0.15]])
    plain, exposed = (aq.Pairs(*counts, adjust={"x": x}, control_exposure=each) for each in (None, 1))
    assert_allclose(aq.fit(exposed, "count-difference").interval, aq.fit(plain, "count-difference").interval)


def test_curves_between_bounds_start_after_entry_and_ignore_the_order_of_rows():
    drawn = []
    for lower in (np.arange(20) // 5 * 6.0, np.arange(20)[::-1] // 5 * 6.0):
        pairs = aq.Pairs(lower + 6, lower + 6, treated_lower=lower, control_lower=lower, treated_entry=5)
        drawn.append(arms(pairs, np.array([5.001]))[0])
    assert drawn[0].at_risk == [20]
    assert_allclose(drawn[0].steps.x, drawn[1].steps.x)


def test_walds_test_does_not_stand_in_for_overfitted_adjusters():
    truth = curves.effect(1, "times")
    rng = np.random.default_rng(0)
    z = []
    for _ in range(40):
        pairs = curves.MAKE["times"](1, 50, rng, adjusters=10)
        equations = Problem(Sample.of(pairs, KINDS["times"], 1)).curves.at(1.0)[0]
        # Samples with no joint root are slow, and are refused anyway.
        if by_newton(equations, equations.start) is not None:
            z.append(aq.check(pairs, "hazard-difference", effect=truth).components["effect"].statistic)
    assert len(z) >= 10
    assert np.mean(np.abs(z) > 1.96) <= 0.05


def test_adjusters_that_separate_only_together_are_refused():
    pairs = curves.MAKE["times"](0, 50, np.random.default_rng(1), adjusters=10)
    times = pairs.outcomes
    first = (pairs.events & (times == times.min(axis=0))) * 1
    lead = first[0] - first[1]
    gaps = np.vstack([np.ones(50), np.subtract(*pairs.members.total(pairs.adjusters.columns).swapaxes(0, 1))])
    # Some slopes put the member who failed first ahead in every pair, so the likelihood has no maximum.
    margins = (gaps * lead).T[lead != 0]
    assert optimize.linprog(np.zeros(11), -margins, -np.ones(len(margins)), bounds=(None, None)).success
    with pytest.raises(aq.InputError, match="separation"):
        aq.fit(pairs, "hazard-ratio")
