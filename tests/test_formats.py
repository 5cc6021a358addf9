"""Other programs' files and frames give the pairs that their CSV gives. cases/write.R wrote those from R."""

import contextlib
import gzip
import io
import zipfile
from importlib.resources import files

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

import adequacy as aq
from tests.test_cases import CASES

TYPED = {"pair": "id", "arm": "arm", "treated": "drug"}
TRIAL = aq.datasets.EXAMPLES["retinopathy"].columns | {"covariates": ["type", "age"]}
TIMES = [[5, 7, 6, 9], [3, 4, 2, 8]]


def contents(pairs):
    return pairs.to_dict() | {"sheet": None, "unit": None}, pairs.to_frame().to_dict()


@pytest.fixture(scope="module")
def trial():
    frame = pd.read_csv(io.StringIO((files(aq.datasets) / "retinopathy.csv").read_text()))
    return frame, contents(aq.datasets.load("retinopathy", covariates=TRIAL["covariates"]))


@pytest.mark.parametrize("extension", ["dta", "sav", "sas7bdat", "xpt", "rds", "rda"])
def test_files_written_by_r(extension):
    pairs = aq.read_pairs(CASES / f"gehan.{extension}", **aq.datasets.EXAMPLES["gehan"].columns)
    assert contents(pairs) == contents(aq.datasets.load("gehan"))


@pytest.mark.parametrize(
    "write",
    [
        pd.DataFrame.to_parquet,
        pd.DataFrame.to_stata,
        lambda frame, path: frame.astype({"futime": "f4", "type": "category"}).to_stata(path, version=118),
        lambda frame, path: frame.astype({"type": "category"}).set_index("id").to_parquet(path),
        lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    ],
)
def test_files_written_from_pandas_whatever_their_name(tmp_path, trial, write):
    write(trial[0], tmp_path / "data")
    assert contents(aq.read_pairs(tmp_path / "data", **TRIAL)) == trial[1]


@pytest.mark.parametrize("build", [pa.table, pl.DataFrame, pl.LazyFrame])
def test_any_data_frame(trial, build):
    assert contents(aq.Pairs.from_long(build(trial[0].to_dict("list")), **TRIAL)) == trial[1]


@pytest.mark.parametrize("build", [pl.Series, pa.array, lambda values: pa.chunked_array([values])])
def test_any_series(build):
    pairs = aq.Pairs(build([1, None, 3, 4]), build([5, 6, 7, 8]), covariates={"x": build(["b", "a", "a", "b"])})
    assert_array_equal(pairs.outcomes, [[1, 3, 4], [5, 7, 8]])
    assert pairs.covariates["x"].levels == ("a", "b")


def test_a_polars_enum_keeps_its_order():
    dose = pl.Series(["high", "low"] * 2, dtype=pl.Enum(["low", "high"]))
    assert aq.Pairs(*TIMES, covariates={"dose": dose}).covariates["dose"].levels == ("low", "high")


@pytest.mark.parametrize("name", ["typed.sav", "typed.dta", "typed.rds"])
def test_value_labels_declared_missing_values_and_dates(name):
    def read(**options):
        return aq.read_pairs(CASES / name, **TYPED | options)

    pairs = read(outcome="y", event="alive", event_value="dead", covariates=["dose"])
    assert_array_equal(pairs.outcomes, TIMES)
    assert_array_equal(pairs.treated_event, [False, True, False, True])
    assert (pairs.dropped, pairs.covariates["dose"].levels) == (("2021-01-05",), ("low", "high"))
    assert_array_equal(read(outcome="end", start="id", treated=2).outcomes, TIMES)
    assert_array_equal(read(outcome="better").outcomes, [[1, 1, 0, 1], [0, 1, 0, 0]])
    with pytest.raises(aq.InputError, match="1 is labelled 'alive'"):
        read(outcome="y", event="alive")


@pytest.mark.parametrize("name", ["typed.sav", "typed.rds"])
def test_durations_keep_their_days(name):
    assert_array_equal(aq.read_pairs(CASES / name, **TYPED, outcome="took").outcomes, TIMES)


def test_a_code_labelled_as_missing_but_not_declared(tmp_path):
    frame = pd.DataFrame({"treated": [5, 7, 6, 9], "control": [3, 4, 2, 8]})
    frame.to_stata(tmp_path / "data", value_labels={"treated": {9: "Don't know"}})
    with pytest.raises(aq.InputError, match=r"row 4, column 'treated'.*--missing 9"):
        aq.read_pairs(tmp_path / "data")


def archive(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as packed:
        packed.writestr(name, "x")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"treated,control\n", mtime=0), "compressed"),
        (archive("pairs.csv"), "a zip archive"),
        (archive("word/document.xml"), "zip archive"),
        (b"%PDF-1.7", "PDF"),
        (b'[{"treated": 1}]', "JSON"),
        (b"<html><table>", "HTML"),
        (b"ARROW1\0\0", "Save the table as CSV"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        *(((CASES / f"gehan.{end}").read_bytes()[:200], "Cannot read the") for end in ("dta", "sav", "rds", "xpt")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(tmp_path, content, message):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(aq.InputError, match=message):
        aq.read_pairs(tmp_path / "pairs.csv")


def test_a_formula_without_a_result_and_a_sheet_with_a_far_corner(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "trial.xlsx"
    for row in [("treated", "control", "twice"), *((t, c, "=2*A2") for t, c in zip(*TIMES, strict=True))]:
        book.active.append(row)
    notes = book.create_sheet("notes")
    notes["A1"] = notes["XFD1048576"] = "x"
    book.save(path)
    assert_array_equal(aq.read_pairs(path).outcomes, TIMES)
    with pytest.raises(aq.InputError, match=r"row 2, column 'twice'.*formula"):
        aq.read_pairs(path, treated="twice")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: "Title\n\n" + content.replace("\n", "\r\n").replace(",t,", ',"t",').rstrip(), None),
        (lambda content: content.replace(",", "\t"), None),
        (lambda content: content.replace("\n1500,t,", "\n\n1500,t,"), None),
        (lambda content: content.replace(",note\n1500,t,", "\n1500,t,").replace("\n1700,t,", ",,\n1700,t,"), None),
        (lambda content: content.replace("\n1500,t,", "\n1500,t,1,"), "Row 3002 has 5 cells"),
        (lambda content: content.replace("\n1500,t,", "\n1500,t,x"), "row 3002, column 'y'"),
        (lambda content: content + "Total,t,5,\n", "row 4002.*totals"),
    ],
)
def test_something_odd_far_down_a_large_file(tmp_path, change, message):
    path, values = tmp_path / "large.csv", np.random.default_rng(0).exponential(size=4000)
    rows = [f"{i // 2},{'tc'[i % 2]},{value},note\n" for i, value in enumerate(values)]
    path.write_bytes(change("id,arm,y,text\n" + "".join(rows)).encode())
    with pytest.raises(aq.InputError, match=message) if message else contextlib.nullcontext():
        pairs = aq.read_pairs(path, pair="id", arm="arm", treated="t", outcome="y")
        assert_array_equal(pairs.outcomes.T.ravel(), values)
