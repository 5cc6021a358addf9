"""Layouts and formats that users bring. Following a refusal's advice leads on. R's values are from reference.R."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import adequacy as aq

CASES = Path(__file__).parent / "cases"
SPELLS = "--pair pair --arm exposed --treated 1 --outcome tstop --event event --entry tstart"
GENES = " ".join(f"--treated P{i}_T --control P{i}_N" for i in range(1, 7)) + " --kind counts"
REUSED = "--pair subclass --arm treat --treated 1 --outcome y --kind measurements"
ANALYTES = "--pair USUBJID --arm AVISIT --treated 'Week 8' --outcome AVAL --kind measurements"
STSET = "--pair pair --arm exposed --treated 1 --outcome _t --event _d"
LEVELS = "--pair Set --arm Fail --treated 1 --outcome group --kind binary"
COMPETING = "--pair pair --arm arm --treated 1 --outcome time --event status"
REDCAP = "--pair record_id --arm redcap_event_name --treated month_6_arm_1 --outcome value --kind measurements"


def run(command, name, options):
    status, out, err = command("analyse", CASES / name, *shlex.split(options), "--json")
    return err if status else json.loads(out)


@pytest.mark.parametrize(
    ("name", "options", "advice", "remedy", "model", "expected"),
    [
        ("competing.csv", COMPETING, "--event-value", "--event-value 1", "hazard-ratio", (0.452, 0.240, 0.849)),
        ("split_rows.csv", SPELLS, "--member person", "", "hazard-ratio", (2.118, 1.189, 3.770)),
        ("stset.dta", STSET, "--entry _t0", "", "hazard-ratio", (2.118, 1.189, 3.770)),
        (
            "frequency.csv",
            "--treated after --control before --kind binary",
            "--frequency count",
            "",
            "odds-ratio",
            (2.259, 1.414, 3.698),
        ),
        ("two_levels.csv", LEVELS, "--event-value", "--event-value '>25'", "odds-ratio", (2.714, 1.093, 7.641)),
        ("analytes.csv", ANALYTES, "--by PARAMCD", "", "difference", (-1.096, -1.243, -0.949)),
        ("gene_matrix.tsv", GENES, "--by", "--by gene", "poisson-ratio", (1.705, 1.623, 1.791)),
    ],
)
def test_the_advice_leads_to_the_right_result(command, name, options, advice, remedy, model, expected):
    assert advice in run(command, name, options)
    record = run(command, name, f"{options} {remedy or advice}")
    if "rows" in record:
        row = next(row for row in record["rows"] if row["model"] == model)
        found = row["contrast"], row["contrast_low"], row["contrast_high"]
    else:
        found = record["fits"][model]["contrast"], *record["fits"][model]["contrast_interval"]
    assert_allclose(found, expected, atol=6e-4)


def test_reused_controls_are_refused_until_named_and_then_widen_the_interval(command):
    assert re.search("--member id.*--member none", run(command, "reused_controls.csv", REUSED))
    named, ignored = (run(command, "reused_controls.csv", f"{REUSED} --member {who}") for who in ("id", "none"))
    low, high = named["fits"]["difference"]["interval"]
    assert low < 1 < high
    assert high - low > np.ptp(ignored["fits"]["difference"]["interval"])
    assert named["distribution_free"]["models"][0]["compatible"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stset.dta", f"{STSET} --entry 0"),
        ("frequency.csv", "--treated after --control before --kind binary --frequency 1"),
    ],
)
def test_a_column_can_be_said_not_to_be_what_it_looks_like(command, name, options):
    assert run(command, name, options)["pairs"]["used"] >= 4


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("interval.csv", "--pair id --arm treated --treated 1 --outcome right"),
        ("interval.csv", "--pair id --arm treated --treated 1 --outcome right --event status"),
        ("split_rows.csv", "--pair pair --arm exposed --treated 1 --outcome tstop --event event"),
        ("split_rows.csv", f"{SPELLS} --sets"),
        ("reused_controls.csv", REUSED),
        ("missing_999.csv", "--treated after --control before --kind measurements"),
        (
            "days_to_death.csv",
            "--pair id --arm arm --treated 1 --outcome days_to_death --event vital_status --event-value Dead",
        ),
    ],
)
def test_following_advice_never_meets_the_same_refusal(command, name, options):
    """Where the advice names only the option, the file's one fitting column fills it in."""
    columns = {"--lower": "left", "--entry": "tstart", "--follow-up": "days_to_last_follow_up"}
    seen = [run(command, name, options)]
    assert isinstance(seen[0], str)
    while isinstance(seen[-1], str):
        flag, value = re.search(r"(--[a-z-]+)(?: ([\w.]+))?", seen[-1]).groups()
        options += f" {flag} {columns.get(flag, value)}"
        found = run(command, name, options)
        assert found not in seen
        seen.append(found)
        assert len(seen) < 5, seen


def test_a_covariate_or_a_group_given_once_serves_the_set(command):
    record = run(command, "redcap.csv", f"{REDCAP} --covariate age")
    assert record["pairs"]["used"] == 30
    assert_allclose(record["fits"]["difference"]["interval"], [-7.664, -2.936], atol=6e-4)
    rows = run(command, "redcap.csv", f"{REDCAP} --by sex")["rows"]
    assert sum(row["pairs"] for row in rows if row["model"] == "difference") == 30


def test_an_option_that_cannot_be_repeated_is_refused(command, capsys):
    with pytest.raises(SystemExit):
        command("analyse", "--example", "coal", "--kind", "times", "--kind", "counts")
    assert "only once" in capsys.readouterr().err


def test_unnamed_entry_columns_of_a_wide_file_are_refused(tmp_path):
    aq.simulate("multiplicative", effect=1.5, n=30, entry=1, rng=0).to_frame().to_csv(tmp_path / "s.csv", index=False)
    with pytest.raises(aq.InputError, match="looks like the time of entry"):
        aq.read_pairs(tmp_path / "s.csv")
    assert aq.read_pairs(tmp_path / "s.csv", entry="treated_entry").design == {"entry"}
    own = aq.read_pairs(tmp_path / "s.csv", entry=0, control_entry="control_entry").members.entry
    assert not own[:30].any()
    assert own[30:].all()


@pytest.mark.parametrize(
    "name",
    ["descending.rds", "far_date.parquet", "unused_date.xpt", "latin_label.dta", "long_duration.ods"],
)
def test_twelve_pairs_whatever_else_the_file_holds(name):
    assert len(aq.read_pairs(CASES / name)) == 12


@pytest.mark.parametrize("name", ["month_year.sav", "date_and_datetime.xpt"])
def test_dates_need_their_start(name):
    with pytest.raises(aq.InputError, match=r"is a date.*--start"):
        aq.read_pairs(CASES / name)
    pairs = aq.read_pairs(CASES / name, start="s")
    assert (pairs.treated[0], pairs.origin.unit) == (520, "days")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("period.rds", {}, "R class Period"),
        ("with_model.rda", {}, "save the data frame alone"),
        ("two_tables.xpt", {}, "second table"),
        ("zones.parquet", {"start": "s"}, "time zone"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused_by_its_cause(name, options, message):
    with pytest.raises(aq.InputError, match=message):
        aq.read_pairs(CASES / name, **options)


def test_a_categorical_column_of_numbers_is_a_factor():
    assert aq.read_pairs(CASES / "categorical.parquet", covariates=["g"]).covariates["g"].levels


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.to_arrow(compat_level=pl.CompatLevel.newest()),
        lambda frame: pa.RecordBatch.from_pandas(pd.DataFrame(frame.to_dict(as_series=False))),
        lambda frame: frame.with_columns(pl.col("x").cast(pl.Int128)),
        lambda frame: frame.with_columns(pl.col("g").cast(pl.Categorical)),
    ],
)
def test_arrow_and_polars_types(convert):
    frame = pl.DataFrame({"treated": [3.0, 5, 4, 9], "control": [2.0, 6, 1, 4], "x": [1, 2, 3, 5], "g": list("abab")})
    pairs = aq.Pairs.from_wide(convert(frame), covariates=["x", "g"])
    assert (pairs.covariates["x"].columns.tolist(), pairs.covariates["g"].levels) == ([[1, 2, 3, 5]], ("a", "b"))


def test_a_librarys_panic_is_an_input_error(monkeypatch):
    class PanicException(BaseException):
        pass

    def panic(*_):
        raise PanicException("index out of bounds")

    monkeypatch.setattr("adequacy.reading.workbooks._sheet", panic)
    with pytest.raises(aq.InputError, match="Cannot read the workbook"):
        aq.read_pairs(CASES / "errors_both.xlsx")


def test_a_report_path_that_is_too_long_is_refused_before_the_analysis(command, monkeypatch):
    monkeypatch.setattr(aq, "analyse", None)
    assert command("analyse", "--example", "coal", "--report", "x" * 300 + ".html")[:2] == (2, "")


def test_a_control_listed_twice_in_one_set_is_called_a_copy():
    frame = {
        "set": [1, 1, 1, 2, 2, 3, 3],
        "arm": [1, 0, 0, 1, 0, 1, 0],
        "id": list("abbcdef"),
        "y": [3, 5, 5, 2, 4, 6, 1],
    }
    with pytest.raises(aq.InputError, match="Remove the copy"):
        aq.Pairs.from_long(frame, pair="set", arm="arm", treated=1, outcome="y", member="id", sets=True)


def test_an_arms_label_does_not_make_a_row_the_header(tmp_path):
    (tmp_path / "long.csv").write_text("set,arm,y\n1,treated,3\n1,control,2\n")
    with pytest.raises(aq.InputError, match="The columns are: 'set', 'arm', 'y'"):
        aq.read_pairs(tmp_path / "long.csv")


def survivors_without_an_end():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=80), "D")
    days = rng.integers(1, 900, 80)
    died = (start + pd.to_timedelta(days, "D")).where(days < 600)
    columns = {"pair": np.arange(80) // 2, "arm": np.arange(80) % 2, "start": start, "died": died}
    return pd.DataFrame(columns | {"seen": start + pd.Timedelta(days=600)}), days


def test_empty_end_dates_are_not_dropped_unasked():
    frame, days = survivors_without_an_end()
    options = {"pair": "pair", "arm": "arm", "treated": 1, "outcome": "died", "start": "start"}
    with pytest.raises(aq.InputError, match=r"--follow-up.*--event 1"):
        aq.Pairs.from_long(frame, **options)
    assert (
        aq.Pairs.from_long(frame, follow_up="seen", **options).treated.tolist() == np.minimum(days, 600)[1::2].tolist()
    )
    assert len(aq.Pairs.from_long(frame, event=1, **options)) == (days < 600).reshape(-1, 2).all(axis=1).sum()


@pytest.mark.parametrize("event", [1, "relapse"])
@pytest.mark.parametrize("censored", [None, 0, "alive"])
def test_an_event_and_a_censored_time_may_each_be_a_code_or_a_label(tmp_path, event, censored):
    frame = pd.DataFrame({"pair": np.arange(12) // 2, "arm": np.arange(12) % 2, "time": np.arange(12) + 1.5})
    frame["status"] = [0, 1, 2, 1, 1, 0, 1, 1, 2, 0, 1, 1]
    frame.to_stata(tmp_path / "a.dta", value_labels={"status": {0: "alive", 1: "relapse", 2: "died"}})
    options = {"pair": "pair", "arm": "arm", "treated": 1, "outcome": "time", "event": "status"}
    pairs = aq.read_pairs(tmp_path / "a.dta", event_value=event, censored_value=censored, **options)
    assert list(pairs.accounting.competing.values()) == [(0, 2)]
    assert tuple(pairs.accounting.events_by_arm) == (4, 3)


def test_a_matrix_names_each_arm_by_its_columns(command):
    out = command("analyse", CASES / "gene_matrix.tsv", *shlex.split(GENES), "--by", "gene")[1]
    assert "for P1_T … P6_T against P1_N … P6_N" in out


def test_with_a_row_per_pair_each_arms_entry_and_people_are_asked_for():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(5 + rng.exponential(1, (40, 2)), columns=["treated", "control"])
    entered = frame.assign(treated_entry=rng.random(40), control_entry=4 * rng.random(40))
    with pytest.raises(aq.InputError, match=r"'treated_entry'.*--treated-entry, --control-entry"):
        aq.Pairs.from_wide(entered)
    with pytest.raises(aq.InputError, match="'control_entry' looks like"):
        aq.Pairs.from_wide(entered, treated_entry="treated_entry")
    assert not aq.Pairs.from_wide(entered, treated_entry="treated_entry", control_entry=0).members.entry[40:].any()
    reused = frame.assign(id_c=np.arange(40) // 4)
    with pytest.raises(aq.InputError, match=r"'id_c'.*--control-member"):
        aq.Pairs.from_wide(reused)
    assert aq.Pairs.from_wide(reused, control_member="id_c").accounting.people == 50
    assert aq.Pairs.from_wide(reused, member="none").links is None


def test_one_arms_exposure_does_not_hide_the_others():
    frame = aq.simulate("count-ratio", effect=2, n=30, exposure=(2, 5), rng=1).to_frame()
    result = aq.analyse(aq.Pairs.from_wide(frame, control_exposure="control_exposure"), kind="counts")
    assert "'treated_exposure' looks like an exposure" in " ".join(result.summary().split())


def test_a_status_column_is_noted_unless_the_bounds_already_show_censoring():
    frame = {"treated": [3, 6, 9, 9], "control": [3, 3, 6, 9], "t0": [0, 3, 6, 9], "c0": [0, 0, 3, 9]}
    roles = {"treated_lower": "t0", "control_lower": "c0"}
    frame["died"] = [1, 1, 1, 0]
    assert aq.Pairs.from_wide(frame, **roles).origin.unused_status == ("died",)
    assert aq.Pairs.from_wide(frame | {"treated": [3, 6, 9, None]}, **roles).origin.unused_status == ()
