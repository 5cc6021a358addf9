"""Covariates, matched sets, exposure, entry times, binary outcomes and many outcomes, as they are read."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import adequacy as aq
from adequacy.cli import inputs
from adequacy.cli.arguments import parser
from adequacy.reading.files import read_many

LONG = {"pair": "id", "arm": "arm", "treated": "t", "outcome": "y"}
T, C = [5, 6, 7, 8, 9, 4], [1, 2, 3, 4, 5, 6]
SETS = """id,arm,y,d,age,sex
a,c,1,1,30,M
b,t,2,0,50,F
a,t,3,1,36,F
a,c,4,0,33,m
b,c,5,1,52,F
c,t,6,1,60,M
c,t,7,1,61,M
c,c,,1,99,M
c,c,8,1,65,M
d,c,9,1,70,F
e,t,2,1,40,F
e,c,2,1,40,F
"""


def frame(text):
    return pd.read_csv(io.StringIO(text))


def same_members(one, other):
    for name in ("values", "events", "sizes", "entry", "exposure"):
        assert_array_equal(getattr(one.members, name), getattr(other.members, name))


@pytest.fixture
def sets():
    return aq.Pairs.from_long(frame(SETS), **LONG, event="d", sets=True, covariates=["age", "sex"])


def test_sets_by_hand(sets):
    assert_array_equal(sets.members.values, [3, 2, 6, 7, 2, 1, 4, 5, 8, 2])
    assert_array_equal(sets.members.sizes, [[1, 1, 2, 1], [2, 1, 1, 1]])
    assert_array_equal(sets.members.rows, [2, 1, 5, 6, 10, 0, 3, 4, 8, 11])
    assert_array_equal(sets.covariates["age"].columns, [[33, 51, 62, 40]])
    assert sets.covariates["sex"].levels == ("F", "M")
    assert_allclose(sets.covariates["sex"].columns, [[1 / 3, 1, 0, 1], [2 / 3, 0, 1, 0]])


def test_the_accounting_of_sets(sets):
    record = sets.to_dict()
    assert record["compositions"] == {"1:1": 2, "1:2": 1, "2:1": 1}
    assert (record["pairs_by_events"], record["events_by_arm"], record["ties"]) == ([0, 1, 2, 1], [4, 4], 1)
    assert (record["dropped_ids"], record["dropped_members"]) == (["d"], {"member": ["7"]})
    for words in ("4 sets (2 of 1:1, 1 of 1:2, 1 of 2:1) used", "lacking an arm (by id): d", "1 member dropped"):
        assert words in sets.summary()


def test_sets_as_a_frame_can_be_read_again(sets):
    roles = {"pair": "set", "arm": "arm", "treated": "treated", "outcome": "outcome", "event": "event"}
    again = aq.Pairs.from_long(sets.to_frame(), **roles, sets=True, covariates=["age"])
    same_members(again, sets)
    assert_array_equal(again.covariates["age"].columns, sets.covariates["age"].columns)


def test_pairs_as_a_frame_can_be_read_again():
    pairs = aq.Pairs(T, C, covariates={"site": list("ababab")}, treated_exposure=2, control_entry=[0, 1, 1, 2, 2, 6])
    assert_array_equal(pairs.members.exposure, [2] * 6 + [1] * 6)
    assert_array_equal(pairs.members.entry, [0] * 6 + [0, 1, 1, 2, 2, 6])
    roles = {name: name for name in ("treated_exposure", "control_exposure", "treated_entry", "control_entry")}
    again = aq.Pairs.from_wide(pairs.to_frame(), covariates=["site"], **roles)
    same_members(again, pairs)
    assert again.covariates["site"].levels == ("a", "b")


def test_sets_of_two_are_pairs():
    rows = frame(SETS).drop([3, 6, 7])
    one, other = (aq.Pairs.from_long(rows, **LONG, event="d", sets=flag) for flag in (False, True))
    same_members(one, other)
    assert one.to_dict() == other.to_dict()


def test_larger_sets_need_the_option_and_have_a_limit():
    with pytest.raises(aq.InputError, match=r"index 3.*sets=True \(--sets\)"):
        aq.Pairs.from_long(frame(SETS), **LONG)
    with pytest.raises(aq.InputError, match="over 1,000 members"):
        aq.Pairs.from_long({"id": [1] * 1002, "arm": ["t", "c"] * 501, "y": range(1002)}, **LONG, sets=True)


def test_each_loss_is_listed_with_its_reason():
    pairs = aq.Pairs(
        [None, *T],
        [1, *C],
        covariates={"age": [None, None, 3, 4, 5, 6, 7]},
        treated_exposure=[1, 1, np.nan, 1, 1, 1, 1],
        control_entry=[0, 0, 0, "NA", 0, 0, 0],
    )
    assert pairs.dropped == ("0", "1", "2", "3")
    assert pairs.origin.dropped_for == {"member": ("0",), "covariate age": ("1",), "exposure": ("2",), "entry": ("3",)}
    assert "Dropped for a missing covariate age (by index): 1." in pairs.summary()
    assert_array_equal(pairs.covariates["age"].columns, [[5, 6, 7]])


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (pd.Categorical(["lo", "hi"] * 3, ["none", "lo", "hi"]), ("lo", "hi")),
        (pd.Series([2, 1] * 3, dtype="category"), ("1", "2")),
        (["lo", "Hi ", "LO", "hi", "lo", "hi"], ("Hi", "lo")),
        (np.array([True, False] * 3), ("False", "True")),
        (["1", "2.5"] * 3, ()),
    ],
)
def test_levels_are_in_declared_or_sorted_order(values, levels):
    assert aq.Pairs(T, C, covariates={"x": values}).covariates["x"].levels == levels


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": {"x": [0.1] * 6}}, "'x' is the same for every"),
        ({"covariates": {"x": ["a"] * 6}}, "'x' is the same for every"),
        ({"covariates": {"x": list("abcdea")}}, "nearly a level for each"),
        ({"covariates": {"x": [61, 45, "5O", 70, 38, 52]}}, "index 2, column 'x'.*mostly numbers"),
        ({"covariates": {"x": [61, 45, np.inf, 70, 38, 52]}}, "index 2, column 'x'.*finite"),
        ({"covariates": {"x": [1, 2]}}, "same length"),
        ({"covariates": ["x"]}, "map each name"),
        ({"treated_exposure": 0}, "The constant 0 is no exposure"),
        ({"treated_exposure": np.nan}, "no column nan"),
        ({"control_exposure": [1, 1, 0, 1, 1, 1]}, "index 2, column 'control_exposure'.*positive"),
        ({"control_exposure": [1, np.inf, 1, 1, 1, 1]}, "index 1, column 'control_exposure'.*finite"),
        ({"treated_entry": [0, 0, 0, 0, 0, 4.5]}, "index 5, column 'treated_entry'.*from 0 to"),
        ({"treated_entry": [0, -1, 0, 0, 0, 0]}, "index 1, column 'treated_entry'.*from 0 to"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(aq.InputError, match=message):
        aq.Pairs(T, C, **options)


def test_a_factor_has_at_most_fifty_levels():
    with pytest.raises(aq.InputError, match=r"51 levels.*limit of 50"):
        aq.Pairs(range(510), range(510), covariates={"x": [f"s{i % 51}" for i in range(510)]})


def test_a_covariate_that_only_tells_the_arms_apart_is_refused():
    rows = frame(SETS).drop([3, 6, 7]).assign(period=lambda rows: rows.arm == "t")
    with pytest.raises(aq.InputError, match="averages the same in every"):
        aq.Pairs.from_long(rows, **LONG, covariates=["period"])


def test_one_column_can_be_the_entry_time_of_both_arms_and_a_covariate():
    wide = {"treated": T, "control": C, "age": [0, 1, 2, 3, 4, 4]}
    pairs = aq.Pairs.from_wide(wide, treated_entry="age", control_entry="age", covariates="age")
    assert_array_equal(pairs.members.entry, [*pairs.covariates["age"].columns[0]] * 2)
    with pytest.raises(aq.InputError, match="two roles"):
        aq.Pairs.from_wide(wide, covariates=["control"])


@pytest.mark.parametrize(("codes", "constant", "event_value"), [([1, 0], 1, None), ([1, 0], "1", None), ("DA", 1, "D")])
def test_a_constant_for_one_arms_events(codes, constant, event_value):
    wide = {"treated": T, "control": C, "d": list(codes) * 3}
    pairs = aq.Pairs.from_wide(wide, treated_event="d", control_event=constant, event_value=event_value)
    assert_array_equal(pairs.events, [[True, False] * 3, [True] * 6])


@pytest.mark.parametrize(("yes", "no"), [("Yes", "no"), ("TRUE", "false"), (True, False), (np.True_, np.False_)])
def test_yes_and_no_are_one_and_zero(yes, no):
    pairs = aq.Pairs([yes, no, None, yes], np.array([no, no, yes, yes]))
    assert_array_equal(pairs.outcomes, [[1, 0, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    ("name", "noted"),
    [
        *((name, True) for name in ("alpha", "Person-years", "py_smk", "PY1", "offset", "time at risk", "LIVETIME")),
        *((name, False) for name in ("therapy", "age", "alphabet", "happy")),
    ],
)
def test_an_unnamed_exposure_is_noticed(name, noted):
    wide = {"treated": T, "control": C, name: [0.2] * 6}
    assert aq.Pairs.from_wide(wide).origin.unused_exposure == (name,) * noted
    assert aq.Pairs.from_wide(wide, control_exposure=5).origin.unused_exposure == ()


def test_the_bundled_designs():
    load = aq.datasets.load
    assert "50 sets (50 of 1:2) used" in load("rats").summary()
    assert load("retinopathy").covariates["type"].levels == ("adult", "juvenile")
    assert list(load("retinopathy", covariates=["age", "laser"]).covariates) == ["age", "laser"]
    assert not load("retinopathy", covariates=[]).covariates
    assert (len(load("flchain")), sum(load("flchain").accounting.events_by_arm)) == (2130, 1562)
    assert_array_equal(load("doctors").members.exposure[[0, 5]], [52407, 18790])
    cases, controls = load("backpain").outcomes
    assert np.sum(cases > controls) / np.sum(cases < controls) == pytest.approx(2.158, abs=5e-4)


@pytest.fixture
def many(tmp_path):
    rows = [f"{g},{i},{arm},{i + (arm == 't')},{10 * i}" for g in "BA" for i in (1, 2, 3) for arm in "tc"]
    path = tmp_path / "many.csv"
    path.write_text("\n".join(["g,id,arm,y,z", *rows]).replace("A,3,c,3,30", "A,3,c,3,oops"))
    return path


def test_each_outcome_and_group_stands_alone(many):
    found = read_many(many, outcomes=["y", "z"], by="g", pair="id", arm="arm", treated="t")
    assert list(found) == ["y, B", "y, A", "z, B", "z, A"]
    assert_array_equal(found["y, A"].outcomes, [[2, 3, 4], [1, 2, 3]])
    assert_array_equal(found["z, B"].outcomes, [[10, 20, 30]] * 2)
    assert "row 13, column 'z'" in str(found["z, A"])


def test_a_fault_of_the_whole_file_is_raised(many):
    with pytest.raises(aq.InputError, match="already has a member"):
        read_many(many, outcomes=["y", "z"], pair="id", arm="arm", treated="t")
    with pytest.raises(aq.InputError, match="no column 'w'"):
        read_many(many, outcomes=["y", "w"], by="g", pair="id", arm="arm", treated="t")


def test_groups_share_the_files_decimal_mark(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text("g;treated;control\n" + "a;1,5;2\n" * 3 + "b;1,234;2\n" * 3)
    assert read_many(path, by="g")["b"].treated[0] == 1.234


def test_the_command_reads_one_or_many(many):
    def read(*arguments):
        return inputs.read(parser().parse_args(["analyse", *map(str, arguments)]))

    long = [many, "--pair", "id", "--arm", "arm", "--treated", "t", "--outcome", "y"]
    assert list(read(*long, "--by", "g")) == ["B", "A"]
    assert list(read(*long, "--outcome", "z", "--sets")) == ["y", "z"]
    assert read(*long, "--sets").accounting.compositions == {"2:2": 3}
    assert list(read("--example", "flchain", "--covariate", "sex").covariates) == ["sex"]
    assert not read("--example", "flchain", "--covariate", "none").covariates


def test_a_default_is_never_taken_for_a_numbered_column():
    pairs = aq.Pairs.from_wide(pd.DataFrame(np.c_[T, C, C]), treated=0, control=1, treated_exposure=2)
    assert_array_equal(pairs.members.exposure, C + [1] * 6)
