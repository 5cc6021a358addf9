"""Cells that are not plain numbers: codes for missing values, marks of censoring, durations and dates."""

from datetime import date, time, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import adequacy as aq

PRESSURES = [133, 140, 122, 124, 154, 129]


@pytest.mark.parametrize(
    ("others", "code"),
    [
        *((PRESSURES, code) for code in (999, 9999, 888, 999.9, -99, -999, -9, -1)),
        ([1, 4, 7, 2, 9, 5], 99),
        ([10, 4000, 700, 2500, 90, 1200], -99),
    ],
)
def test_a_code_is_refused_until_it_is_declared(others, code):
    treated = [*others[:5], code]
    with pytest.raises(aq.InputError, match=r"index 5, column 'treated'.*missing="):
        aq.Pairs(treated, others)
    assert aq.Pairs(treated, others, missing=[code]).dropped == ("5",)
    assert aq.Pairs(treated, others, missing=[]).treated[5] == code


@pytest.mark.parametrize(
    ("others", "value"),
    [
        ([950, 1020, 870, 1100, 990, 940], 999),
        ([990, 991, 989, 990, 992, 988], 999),
        ([20, 150, 700, 340, 60, 510], 999),
        ([61, 70, 55, 82, 67, 74], 99),
        ([-80, 40, -120, 10, 75, -30], -99),
        ([0, 1, 2, 0, 1, 3], -1),
    ],
)
def test_a_true_value_among_values_of_its_size_is_kept(others, value):
    assert aq.Pairs([*others[:5], value], others).treated[5] == value


def test_a_heap_of_codes_within_the_range_is_found():
    days = np.random.default_rng(0).integers(1, 3000, (2, 60))
    days[1, :12] = 999
    with pytest.raises(aq.InputError, match="12 of 120"):
        aq.Pairs(*days)


def test_declaring_one_code_does_not_vouch_for_another():
    ages = {"age": [61, 70, -99, 82, 67, 74]}
    with pytest.raises(aq.InputError, match="column 'age'"):
        aq.Pairs([999, *PRESSURES[1:]], PRESSURES, covariates=ages, missing=[999])
    assert aq.Pairs([999, *PRESSURES[1:]], PRESSURES, covariates=ages, missing=[999, "none"]).dropped == ("0",)


def test_codes_apply_to_words_events_and_factors():
    options = {"treated_event": [1, 9, 1, 0, 1, 1], "control_event": 1, "covariates": {"site": list("ab?aba")}}
    assert aq.Pairs(["n.d.", *PRESSURES[1:]], PRESSURES, **options, missing=["N.D.", 9, "?"]).dropped == ("0", "1", "2")


@pytest.mark.parametrize("cell", [".a", "._", "#NULL!", "#DIV/0!", pd.NaT])
def test_other_programs_missing_values(cell):
    assert aq.Pairs([1, cell, 3, 4], [5, 6, 7, 8]).dropped == ("1",)


@pytest.mark.parametrize("cell", ["60+", ">60", "> 60", "≥60", "60,0 +"])
def test_a_mark_of_censoring(cell):
    pairs = aq.Pairs([1, cell, "3e+0"], [5, 6, 7])
    assert_array_equal([pairs.treated, pairs.treated_event], [[1, 60, 3], [1, 0, 1]])
    with pytest.raises(aq.InputError, match="says otherwise"):
        aq.Pairs([1, cell, 3], [5, 6, 7], treated_event=1, control_event=1)


def test_a_few_missing_times_are_not_taken_for_censoring():
    assert aq.Pairs([None, *PRESSURES], [1, *PRESSURES], treated_event=[0, 0, 0, 1, 1, 1, 1], control_event=1).dropped


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        (np.timedelta64(24, "h"), 1, "days"),
        (np.timedelta64(90, "m"), 5400, "seconds"),
        (timedelta(weeks=1), 7, "days"),
        (pd.Timedelta(hours=36), 129_600, "seconds"),
        (time(1, 2, 3), 3723, "seconds"),
        ("26:00:01", 93_601, "seconds"),
        ("1:02.5", 62.5, "seconds"),
        ("3 days 00:00:00", 3, "days"),
        ("3 days", 3, "days"),
    ],
)
def test_durations_share_one_unit(cell, value, unit):
    pairs = aq.Pairs([cell] * 3, np.array([1, 1, 1], "m8[D]"))
    assert (pairs.treated[0], pairs.control[0], pairs.origin.unit) == (value, 1 if unit == "days" else 86_400, unit)


@pytest.mark.parametrize(
    ("cell", "message"),
    [("1:33", "hours and minutes, or"), (np.timedelta64(1, "M"), "no fixed length"), (date(2021, 1, 1), "is a date")],
)
def test_unclear_durations(cell, message):
    with pytest.raises(aq.InputError, match=message):
        aq.Pairs([cell] * 3, [cell] * 3)


def dated(form, last=23):
    days = {"start": [1, 2, 3], "treated": [5, 8, last], "control": [2, 4, 6]}
    return {name: [form(date(2021, 8, day)) for day in column] for name, column in days.items()}


@pytest.mark.parametrize(
    "form",
    [
        *(f"{{:{form}}}".format for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%m/%d/%y")),
        *(f"{{:{form}}}".format for form in ("%d%b%Y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT10:00Z", "%d/%m/%Y 10:30")),
        lambda day: day,
        pd.Timestamp,
        np.datetime64,
    ],
)
def test_days_between_dates(form):
    pairs = aq.Pairs.from_wide(dated(form), start="start")
    assert_array_equal(pairs.outcomes, [[4, 6, 20], [1, 2, 3]])
    assert pairs.origin.unit == "days"


def test_dates_that_read_two_ways_need_their_form():
    frame = dated("{:%d/%m/%Y}".format, last=12)
    with pytest.raises(aq.InputError, match=r"could be swapped.*--date-format"):
        aq.Pairs.from_wide(frame, start="start")
    assert_array_equal(aq.Pairs.from_wide(frame, start="start", date_format="%d/%m/%Y").treated, [4, 6, 9])


@pytest.mark.parametrize(
    ("cell", "message"), [("2021-07-30", "before its start"), ("2021-02-30", "not a date"), (7, "not a date")]
)
def test_a_bad_date_is_traced(cell, message):
    frame = dated(str)
    frame["control"][1] = cell
    with pytest.raises(aq.InputError, match=f"index 1, column 'control'.*{message}"):
        aq.Pairs.from_wide(frame, start="start")


def test_age_as_the_time_scale_from_dates():
    frame = dated(str) | {"joined": ["2021-08-02", "2021-08-04", "2021-08-03"]}
    pairs = aq.Pairs.from_wide(frame, start="start", treated_entry="joined")
    assert_array_equal(pairs.members.entry, [1, 2, 0, 0, 0, 0])


def test_years_subtract_without_noise():
    frame = {"start": [2020.1, 2019.3, 2018.7], "treated": [2021.3, 2020.5, 2019.9], "control": [2021, 2021, 2021]}
    assert_array_equal(aq.Pairs.from_wide(frame, start="start").treated, [1.2] * 3)


def test_dates_as_ids():
    frame = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=4), "treated": [1, None, 3, 4], "control": 5})
    assert aq.Pairs.from_wide(frame, pair="day").dropped == ("2021-01-02",)
    assert aq.Pairs.from_wide(frame.set_index("day")).dropped == ("2021-01-02",)
