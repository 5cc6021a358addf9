"""Files as statisticians have them. The right values are R's, from reference.R."""

from pathlib import Path

import pytest

import adequacy as aq

CASES = Path(__file__).parent / "cases"
LONG = {"pair": "id", "arm": "arm", "treated": 1}
CHANGE = {"treated": "after", "control": "before"}
DEATHS = LONG | {"outcome": "days_to_death", "event": "vital_status", "event_value": "Dead"}
VISITS = {"pair": "record_id", "arm": "redcap_event_name", "treated": "week_12_arm_1", "outcome": "score"}
EVENTS = {"treated_event": "treated_event", "control_event": "control_event"}


def read(name, **options):
    return aq.read_pairs(CASES / name, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("days_to_death.csv", DEATHS | {"follow_up": "days_to_last_follow_up"}),
        ("days_to_death.csv", LONG | {"outcome": "days_to_death", "follow_up": "days_to_last_follow_up"}),
        ("plus.csv", {}),
        ("dates.csv", LONG | {"start": "start", "outcome": "end", "event": "status"}),
    ],
)
def test_censored_times(name, options):
    pairs = read(name, **options)
    assert (len(pairs), pairs.dropped, pairs.origin.unused_status) == (16, (), ())
    cox = aq.fit(pairs, "multiplicative", likelihood="partial", ties="efron")
    assert cox.contrast == pytest.approx(0.444, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "options", "expected", "words"),
    [
        ("missing_999.csv", CHANGE | {"missing": [999]}, (-4.364, -6.222, -2.505), "Read as missing: 999"),
        ("missing_null.csv", CHANGE, (-4.364, -6.222, -2.505), "11 pairs used, 1 dropped"),
        ("rownames_tab.tsv", CHANGE, (-4.5, -6.203, -2.797), "the row's name"),
        *((name, CHANGE, (-4.5, -6.203, -2.797), "12 pairs") for name in ("spaces.txt", "stata.dta", "frame.rds")),
        ("clock.csv", {}, (204.5, 138.8, 270.2), "in seconds"),
        ("three_visits.csv", VISITS | {"control": "baseline_arm_1"}, (-4.35, -7.025, -1.675), "8 of week_4_arm_1"),
    ],
)
def test_measurements(name, options, expected, words):
    pairs = read(name, **options)
    fit = aq.fit(pairs, "normal")
    assert (fit.effect, *fit.interval) == pytest.approx(expected, rel=4e-4)
    assert words in " ".join(pairs.summary().split())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("days_to_death.csv", DEATHS, r"row 2.*censored member has no time.*--follow-up"),
        ("dates.csv", LONG | {"outcome": "end"}, r"row 2, column 'end'.*is a date.*--start"),
        ("missing_999.csv", CHANGE, r"row 5, column 'after'.*--missing 999.*--missing none"),
        ("three_visits.csv", VISITS, r"third arm.*--control"),
        ("below_limit.csv", {}, "detection limits are not supported"),
        ("twins_no_arm.csv", {"pair": "family", "outcome": "age"}, r"must differ in some .*exposure.*precision"),
        (
            "xlsxwriter_formula.xlsx",
            EVENTS,
            r"row 2, column 'treated_event'.*never calculated. Open the workbook.*save",
        ),
        ("hidden_only.xlsx", {}, r"In the sheet 'data'.*no column 'treated'.*Hidden sheets \('old'\)"),
        ("stray_far_only.xlsx", {"sheet": "notes"}, "stray cells"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(aq.InputError, match=message):
        read(name, **options)


def test_exposure_that_is_named_or_not():
    counts = {"treated": "n_on", "control": "n_off"}
    assert read("on_off_alpha.csv", **counts).origin.unused_exposure == ("alpha",)
    assert set(read("on_off_alpha.csv", **counts, treated_exposure="alpha").members.exposure) == {0.2, 1}


def test_a_crossovers_sequence_is_a_factor():
    pairs = read("crossover.csv", pair="subject", arm="drug", treated="B", outcome="y", covariates=["sequence"])
    assert pairs.covariates["sequence"].levels == ("AB", "BA")


def test_a_short_header_in_utf8():
    assert read("utf8_header.csv", treated="TNF-α").treated[0] == 1.443


def test_rows_of_errors_are_counted():
    pairs = read("errors_both.xlsx")
    assert (len(pairs), pairs.dropped) == (20, tuple(map(str, range(2, 12))))


def test_a_hidden_sheet_is_read_when_named():
    assert "Read from the sheet 'old'" in read("hidden_only.xlsx", sheet="old", missing=[]).summary()


@pytest.mark.parametrize("name", ["stray_far_only.xlsx", "bigdur_other.xlsx", "xlsxwriter_formula.xlsx"])
def test_trouble_in_what_is_not_read_does_not_matter(name):
    assert len(read(name)) == 30


def test_the_command_takes_codes_for_missing_values(command):
    given = [
        "analyse",
        CASES / "missing_999.csv",
        "--treated",
        "after",
        "--control",
        "before",
        "--kind",
        "measurements",
    ]
    assert command(*given)[0] == 2
    assert "11 pairs used" in command(*given, "--missing", -99, "--missing", 999)[1]
    assert "12 pairs used" in command(*given, "--missing", "none")[1]
