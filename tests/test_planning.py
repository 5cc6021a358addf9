import json
import logging

import joblib
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import adequacy as aq
from adequacy.analysis import planning, truths
from tests.scenarios import allowance, standard

SMALL = {"effect": 1.0, "n": [30, 60], "n_simulations": 30, "rivals": "multiplicative"}


def test_the_recommended_n_reaches_the_target_in_a_plain_loop():
    plan = aq.power("mean-additive", effect=1.0, rivals="additive", target=0.7)
    n = plan["additive"].pairs_needed
    excluded = [
        not aq.confidence_set(standard("mean-additive", n, seed), models="additive").models for seed in range(600)
    ]
    # Both the search and the loop have simulation error.
    assert np.mean(excluded) == pytest.approx(0.7, abs=np.hypot(allowance(0.7, 600), allowance(0.7, 875)))
    drawn = plan.plot(Figure().subplots()).lines[0].get_xydata()
    assert drawn.tolist() == sorted([point.n, point.power] for point in plan["additive"].searched)


def test_with_no_effect_no_number_of_pairs_would_do():
    plan = aq.power("additive", effect=0, rivals="multiplicative", max_pairs=500)
    assert plan["multiplicative"].pairs_needed is None
    assert "No feasible number" in plan.summary()


def test_workers_do_not_change_the_result():
    assert aq.power("additive", **SMALL).to_dict() == aq.power("additive", n_jobs=2, **SMALL).to_dict()


def test_a_dask_cluster_gives_the_same_results():
    from distributed import Client

    def run():
        bootstrap = aq.confidence_set(aq.datasets.load("gehan"), models="additive", n_resamples=24)
        many = aq.analyse_many({n: standard("additive", n, 0) for n in (10, 20)})
        return aq.power("additive", **SMALL).to_dict(), bootstrap.to_dict(), many.to_dict()

    cluster = Client(
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        silence_logs=logging.ERROR,
    )
    with cluster, joblib.parallel_config(backend="dask", n_jobs=-1):
        distributed = run()
        assert cluster.cluster.scheduler.n_tasks > 0
    assert distributed == run()


@pytest.mark.parametrize(("name", "kind"), [("gehan", "times"), ("shoes", "measurements"), ("traffic", "counts")])
def test_planning_from_an_analysis_uses_its_fit_and_its_rivals(name, kind):
    result = aq.analyse(aq.datasets.load(name), kind=kind)
    plan, truth = aq.power(result, n=20, n_simulations=10), truths.fitted(result)
    assert {plan.model.name, *plan.rivals} == set(result.confidence_set.models)
    large = truth.draw(n=20_000, rng=np.random.default_rng(0))
    assert aq.fit(large, plan.model).contrast == pytest.approx(result.fits[plan.model.name].contrast, rel=0.05)
    assert large.events.mean() == pytest.approx(result.pairs.events.mean(), abs=0.1)
    assert large.outcomes.mean() == pytest.approx(result.pairs.outcomes.mean(), rel=0.15)


@pytest.mark.parametrize("name", ["rats", "backpain"])
def test_planning_with_no_law_keeps_the_design(name):
    result = aq.analyse(aq.datasets.load(name), kind=aq.datasets.EXAMPLES[name].kind)
    truth = truths.fitted(result)
    large = truth.draw(n=20_000, rng=np.random.default_rng(0))
    assert large.design == result.pairs.design
    assert aq.fit(large, truth.model).effect == pytest.approx(result.fits[truth.model.name].effect, rel=0.1)


def test_a_covariate_raises_the_power_between_distribution_free_models():
    scenario = {"effect": 3, "n": 300, "shape": 2, "rivals": "hazard-difference", "n_simulations": 40, "censoring": 0.7}
    without, with_it = (
        aq.power("hazard-ratio", **scenario, **more)["hazard-difference"] for more in ({}, {"covariate": 1})
    )
    assert with_it.power > without.power


def test_the_plan_flag(command, tmp_path):
    standard("multiplicative", 30, 1).to_frame().to_csv(tmp_path / "pairs.csv", index=False)
    out = command(
        "analyse",
        tmp_path / "pairs.csv",
        "--models",
        "multiplicative,additive",
        "--plan",
        "--n-simulations",
        20,
        "--json",
    )[1]
    assert json.loads(out)["plan"]["rivals"][0]["pairs_needed"] > 3


def test_ctrl_c_stops_cleanly(command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(planning, "_succeeds", interrupt)
    assert command("power", "additive", "--effect", 1) == (130, "", "\nadequacy: interrupted.\n")


def test_a_table_with_thousands_prints():
    assert "1,000" in aq.power("ratio", effect=1.5, n=1000, n_simulations=10).summary()


@pytest.mark.parametrize("slope", [2.2, 6, 15])
@pytest.mark.parametrize("pairs", [150, 3000])
def test_the_search_finds_the_pairs_needed_however_steeply_power_rises(slope, pairs):
    rng = np.random.default_rng(0)

    def run(n, count):
        return planning.Point(
            n, rng.binomial(count, stats.norm.cdf(stats.norm.ppf(0.8) + slope * ((n / pairs) ** 0.5 - 1))), count
        )

    assert planning._search(run, 0.8, 500, 20_000)[1] == pytest.approx(
        pairs, rel=0.12
    )  # three simulation errors at worst
