"""Many outcomes at once."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import adequacy as aq


def assays(count):
    return {f"assay {i}": aq.simulate("lognormal", effect=1.3, n=40, rng=i) for i in range(count)}


@pytest.fixture(scope="module")
def many():
    return aq.analyse_many(assays(12) | {"bad": aq.Pairs([1, 2, 3], [2, 3, 4]), "worse": [1]}, kind="measurements")


def test_each_outcome_gets_its_usual_analysis_and_a_bad_one_stops_nothing(many):
    assert many["assay 3"].to_dict() == aq.analyse(assays(4)["assay 3"], kind="measurements").to_dict()
    assert (len(many), list(many.errors)) == (13, ["worse"])
    frame = many.to_frame()
    assert len(frame) == 13 * 4 + 1
    assert "same difference" in frame.set_index(["outcome", "model"]).loc["bad", "normal"]["error"]
    with pytest.raises(aq.InputError, match="Expected Pairs"):
        many["worse"]


def test_the_scale_that_fits_most_often_beside_chance(many):
    tally = next(tally for tally in many.tallies if tally.model == "ratio")
    assert tally.excluded == sum(not many[label]["ratio"].compatible for label in many)
    assert tally.chance_limit == stats.binom.ppf(0.95, 13, 0.05)
    assert "A constant ratio fits most often" in many.summary()


def test_workers_do_not_change_the_result():
    one, two = (aq.analyse_many(assays(4), kind="measurements", n_jobs=jobs) for jobs in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert one["assay 0"].summary() == two["assay 0"].summary()


@pytest.mark.parametrize(
    ("options", "message"), [({"kind": "colours"}, "Unknown kind"), ({"colour": 1}, "Unknown option")]
)
def test_a_bad_option_stops_the_run(options, message):
    with pytest.raises(aq.InputError, match=message):
        aq.analyse_many(assays(2), **options)


def test_the_command_by_group_and_outcome_and_labels_stay_text(command, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "assays.csv"
    frame = pd.DataFrame({"id": np.tile(np.arange(24), 2), "arm": np.repeat([1, 0], 24), "site": ["=1+1", "b"] * 24})
    frame.assign(x=rng.normal(10, 1, 48), y=rng.normal(10, 1, 48), z="text").to_csv(path, index=False)
    arguments = [
        "analyse",
        path,
        "--pair",
        "id",
        "--arm",
        "arm",
        "--treated",
        1,
        "--kind",
        "measurements",
        "--outcome",
        "x",
    ]
    rows = list(csv.DictReader(io.StringIO(command(*arguments, "--by", "site", "--csv")[1])))
    assert [(row["outcome"], row["pairs"]) for row in rows] == [("'=1+1", "12")] * 4 + [("b", "12")] * 4
    status, out, _ = command(*arguments, "--outcome", "y", "--outcome", "z", "--json")
    assert (status, len(json.loads(out)["rows"]), list(json.loads(out)["errors"])) == (0, 9, ["z"])


def test_false_discovery_rates_by_hand_and_in_the_table_and_the_report(tmp_path):
    outcomes = {f"<b>{k}": aq.simulate("normal", effect=k / 4, n=30, rng=k) for k in range(5)}
    many = aq.analyse_many(outcomes, kind="measurements")
    pvalues = {label: many[label].no_effect_pvalue for label in many}
    ranked = sorted(pvalues.values())
    for label, own in pvalues.items():
        assert many.fdr[label] == pytest.approx(min(5 * p / rank for rank, p in enumerate(ranked, 1) if p >= own))
    assert "FDR" in many.summary()
    page = many.to_html(tmp_path / "many.html")
    assert "&lt;b&gt;4" in page
    assert "<b>" not in page


def test_the_table_of_outcomes_gives_units_arms_and_what_was_dropped():
    times = np.random.default_rng(0).exponential([[2000], [4000]], (2, 60))
    outcomes = {"whole": times, "gaps": np.where(np.arange(60) < 7, np.nan, times)}
    text = aq.analyse_many({name: aq.Pairs(*each, time_unit="days") for name, each in outcomes.items()}).summary()
    assert "treated against control, not adjusted" in text
    assert "(differences per 1,000 person-years)" in text
    assert ["gaps", "53", "7"] in [line.split()[:3] for line in text.splitlines()]


def test_what_could_not_be_tested_is_not_counted_as_fitting():
    outcomes = {seed: aq.simulate("odds-ratio", effect=2, n=60, rng=seed) for seed in range(3)}
    found = aq.analyse_many(outcomes, kind="binary")
    assert found.tallies == ()
    assert not found.to_frame()["testable"].any()
    assert "not testable" in found.summary()
    assert "not testable" in found.to_html()
