"""Arrays and data frames, and the resolution that ties reveal."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import adequacy as aq
from tests.scenarios import standard

LONG = {"pair": "id", "arm": "arm", "treated": "a", "outcome": "y"}


def test_pairs_are_an_immutable_copy():
    treated = np.array([1.0, 2, 3])
    pairs = aq.Pairs(treated, [4, 5, 6])
    treated[0] = 9
    assert pairs.treated[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        pairs.treated[0] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        pairs.rounding = "up"


def test_series_are_matched_on_their_index():
    treated = pd.Series([1.0, 2, 3], index=list("abc"))
    assert_array_equal(aq.Pairs(treated, pd.Series([30.0, 10, 20], index=list("cab"))).control, [10, 20, 30])
    with pytest.raises(aq.InputError, match="different indexes"):
        aq.Pairs(treated, pd.Series([1.0, 2, 3]))


@pytest.mark.parametrize(
    "treated",
    [
        [1, None, 3, 4],
        [1, "NA", 3, 4],
        np.array([1, np.nan, 3, 4]),
        np.ma.array([1, 2, 3, 4], mask=[0, 1, 0, 0]),
        pd.Series([1, None, 3, 4], dtype="Int64"),
        pd.Series(["1", None, "3", "4"], dtype="string"),
    ],
)
def test_a_missing_member_drops_its_pair_and_says_so(treated):
    pairs = aq.Pairs(treated, [5, 6, 7, 8])
    assert_array_equal(pairs.outcomes, [[1, 3, 4], [5, 7, 8]])
    assert pairs.to_dict()["dropped_ids"] == ["1"]
    assert "1 dropped" in pairs.summary()


def test_long_form_is_joined_on_the_id_in_any_order():
    frame = pd.DataFrame({"id": ["1.1", "1.10", "#3", "x"] * 2, "arm": list("aaaabbbb"), "y": range(1, 9)})
    pairs = aq.Pairs.from_long(frame.drop(3).sample(frac=1, random_state=0), **LONG)
    assert sorted(zip(*pairs.outcomes, strict=True)) == [(1, 5), (2, 6), (3, 7)]
    assert pairs.dropped == ("x",)


@pytest.mark.parametrize(
    ("codes", "event_value"),
    [
        ([1, 0, 1], None),
        ([True, False, True], None),
        (["Yes ", "no", "YES"], None),
        ([2, 1, 2], 2),
        (["dead", "alive", "Dead"], "dead"),
    ],
)
def test_event_codes(codes, event_value):
    pairs = aq.Pairs([1, 2, 3], [4, 5, 6], treated_event=codes, control_event=codes, event_value=event_value)
    assert_array_equal(pairs.events, [[True, False, True]] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treated": [1, 2]}, "same length"),
        ({"treated": [1, None, 3]}, "At least 3"),
        ({"treated": [[1, 2, 3]]}, "one-dimensional"),
        ({"treated": [1, np.inf, 3]}, "index 1, column 'treated'.*finite"),
        ({"control": [1, 2, "3x"]}, "index 2, column 'control'"),
        ({"treated": [True, False, True]}, "'4' is not yes/no"),
        ({"treated": np.arange(3).astype("m8[D]")}, "plain numbers"),
        ({"treated": pd.to_timedelta([1, 2, 3], "D")}, "plain numbers"),
        ({"treated_event": [1, 1, 0]}, "both"),
        ({"treated_event": [1, 2, 2], "control_event": [1, 1, 2]}, "Which of .* marks an event"),
        ({"treated_event": [3, 1, 2], "control_event": [1, 1, 2], "event_value": 2}, "censored_value"),
        ({"rounding": "floor"}, "nearest, down, up"),
        ({"resolution": -1}, "at least 0"),
        (dict.fromkeys(["treated", "control"], np.broadcast_to(1.0, 10**7 + 1)), "10,000,000"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(aq.InputError, match=message):
        aq.Pairs(**{"treated": [1, 2, 3], "control": [4, 5, 6]} | options)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    ("record", "step"),
    [
        (np.rint, 1),
        (lambda x: 7 * np.ceil(x / 7), 7),
        (lambda x: np.round(np.rint(x) / 30, 2), 1 / 30),
        (lambda x: np.round(np.rint(x) / 365.25, 4), 1 / 365.25),
        (lambda x: np.round(x, 1).astype("f4").astype(float), 0.1),
        (lambda x: x, 0),
        (lambda x: np.r_[x[1], x[1:]], 0),
    ],
)
def test_the_resolution_is_found_in_any_unit(record, step, unit):
    values = record(np.random.default_rng(0).exponential(100, 400)) * unit
    assert aq.Pairs(values[:200], values[200:]).resolution == pytest.approx(step * unit, rel=1e-3, abs=0)


@pytest.mark.parametrize("stray", [0.1, 0.5, np.pi / 10])
def test_a_stray_value_does_not_hide_the_step(stray):
    times = np.rint(standard("multiplicative", 300, 0).outcomes * 2)
    clean = aq.confidence_set(aq.Pairs(*times))
    times[0, 7] += stray
    found = aq.confidence_set(aq.Pairs(*times))
    assert "in steps of 1 (inferred" in " ".join(found.summary().split())
    assert "1 value off the grid" in found.summary()
    assert found.models == clean.models
    assert np.allclose(found["multiplicative"].intervals, clean["multiplicative"].intervals, rtol=0.01)


@pytest.mark.parametrize("added", [0.001, 0.5])
def test_a_constant_added_to_every_time_does_not_hide_the_step(added):
    times = np.floor(standard("multiplicative", 300, 0).outcomes * 2)
    assert aq.Pairs(*times + added).resolution == pytest.approx(1)


@pytest.mark.parametrize(
    "record",
    [
        lambda x: np.maximum(np.floor(x), 0.5),
        lambda x: np.maximum(np.floor(x), 0.001),
        lambda x: np.where(np.arange(300) % 2, np.rint(x), np.round(x, 1)),
    ],
)
def test_times_of_mixed_precision_are_taken_to_the_coarser_step(record):
    times = standard("multiplicative", 300, 0).outcomes * 2
    found = aq.confidence_set(aq.Pairs(*record(times)))
    assert found.sample.recording.grid.step == pytest.approx(1)
    assert ("multiplicative", 3**0.5) in found


@pytest.mark.parametrize("digits", [2, 3])
def test_times_kept_to_a_few_significant_digits_are_analysed(digits):
    times = np.vectorize(lambda x: float(f"{x:.{digits}g}"))(standard("multiplicative", 1000, 0).outcomes * 50)
    assert aq.confidence_set(aq.Pairs(*times)).models == ("multiplicative",)


def test_a_totals_row_is_found_in_the_index():
    frame = standard("additive", 10, 0).to_frame()
    frame.loc["Mean"] = frame.mean().round()
    for build in (lambda: aq.Pairs.from_wide(frame), lambda: aq.Pairs(frame.treated, frame.control)):
        with pytest.raises(aq.InputError, match="'Mean' marks a totals row"):
            build()


def test_no_resolution_is_inferred_without_ties_or_zeros():
    assert aq.Pairs([1, 2, 3], [4, 5, 6]).resolution == 0
    assert aq.Pairs([1, 9, 9], [4, 5, 9], treated_event=[1, 0, 0], control_event=[1, 1, 0]).resolution == 0


def test_a_zero_with_no_visible_step_asks_for_one():
    times = np.random.default_rng(0).exponential(size=(2, 30))
    times[0, 4] = 0
    with pytest.raises(aq.InputError, match=r"index 4.*resolution="):
        aq.confidence_set(aq.Pairs(*times))
    assert aq.confidence_set(aq.Pairs(*times, resolution=1e-3)).models
