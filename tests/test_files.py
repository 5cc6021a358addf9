"""Files as people save them give the clean file's pairs, or a message that names the cause."""

import openpyxl
import pytest
from numpy.testing import assert_array_equal

import adequacy as aq
from adequacy.reading import sources

CLEAN = "id,treated,control\né1,1.5,1200.25\n2,3,4\n3,0.25,6\n"
VALUES = [[1.5, 3, 0.25], [1200.25, 4, 6]]
LONG = "id,arm,y\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n3,a,5\n3,b,6\n"
HEADER, ROWS = "id,treated,control\n", "1,12.5,80\n2,3.1,4.5\n3,70,61.2\n4,41,9.3\n5,8,55\n6,22,22\n"
ROLES = {"pair": "id", "arm": "arm", "treated": "a", "outcome": "y"}


@pytest.fixture
def read(tmp_path):
    def reader(content, **options):
        path = tmp_path / "pairs.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return aq.read_pairs(path, **options)

    return reader


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in ",;\t|"),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace("1200", "1 200"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        *(CLEAN.replace("id,", "").replace(",", mark) for mark in " \t"),
        *(CLEAN.replace("é1", r'"a \"b\" c"').replace(",", mark) for mark in " \t"),
        CLEAN.replace("treated,control", "Treated, CONTROL "),
        "Trial 7; treated, and not\n\n" + CLEAN,
    ],
)
def test_same_pairs_as_the_clean_file(read, content):
    assert_array_equal(read(content).outcomes, VALUES)


def test_a_workbook_with_a_title_mixed_cells_and_several_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "trial.xlsx"
    book.active.append(["Notes"])
    sheet = book.create_sheet("data")
    for row in (
        ["Trial"],
        [],
        ["id", "Treated", "control"],
        [1, 1.5, "1200,25"],
        [2, 3, 4],
        [3, 0.25, 6],
        [4, None, 1],
    ):
        sheet.append(row)
    book.save(path)
    assert_array_equal(aq.read_pairs(path).outcomes, VALUES)
    assert aq.read_pairs(path, pair="id").dropped == ("4",)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(aq.InputError, match="--sheet"):
        aq.read_pairs(path)
    assert len(aq.read_pairs(path, sheet="data")) == 3


def test_ids_are_text_and_labels_ignore_case(read):
    pairs = read("id,arm,y\n1.1,A,1\n1.10, b,4\n#3,a ,5\n1.10,a,3\n#3,B,6\n1.1,b,2\n", **ROLES)
    assert_array_equal(pairs.outcomes, [[1, 3, 5], [2, 4, 6]])


def test_arms_in_scientific_notation(read):
    assert len(read(LONG.replace(",a,", ",1.000e+00,").replace(",b,", ",0.000e+00,"), **ROLES | {"treated": 1})) == 3


def test_accents_match_however_they_are_encoded(read):
    content = LONG.replace(",a,", ",trait\u00e9,").replace("2,trait\u00e9", "2,traite\u0301")
    assert len(read(content, **ROLES | {"treated": "traité"})) == 3


def test_a_number_that_reads_two_ways_needs_the_option(read):
    content = "treated;control\n1,234;2,345\n3,456;4,567\n5,678;6,789\n"
    with pytest.raises(aq.InputError, match=r"row 2, column 'treated'.*--decimal"):
        read(content)
    assert read(content, decimal=",").treated[0] == 1.234
    assert read(content, decimal=".").treated[0] == 1234


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "Total,4.75,1210.25\n", {}, "row 5, column 'id'.*totals"),
        ("treated,control\n1,2\n3,4\n5,6\n7,8\n16,20\n", {}, "row 6.*sum of the rows"),
        (CLEAN.replace("3,4", "3,n.d."), {}, "row 3, column 'control'"),
        (CLEAN.replace("3,4", "inf,4"), {}, "row 3, column 'treated'"),
        (CLEAN.replace("3,4", "3,5,4"), {}, "Row 3 has 4 cells"),
        (CLEAN.replace("3,4", '"3,4'), {}, "quotes"),
        (CLEAN, {"treated": "t"}, "no column 't'.*'id', 'treated', 'control'"),
        (CLEAN, {"control": "treated"}, "two roles"),
        (CLEAN, {"colour": "red"}, "Unknown .*option 'colour'"),
        (CLEAN.replace("id", "control"), {}, "2 columns are named"),
        (LONG + "Total,a,9\nTotal,b,12\n", ROLES, "row 8, column 'id'.*totals"),
        (CLEAN.replace("é", "") + "SD,1,2\n", {}, "row 5, column 'id'.*totals"),
        ("treated,control\n1,2\n3,7\n5,6\n8,6\n4.25,5.25\n", {}, "row 6.*mean of the rows"),
        (LONG.replace("\n", ",1\n").replace("y,1", "y,censored"), ROLES | {"event": "censored"}, "--event-value"),
        (HEADER + "Total,1,1\n" + ROWS, {}, "row 2, column 'id'.*totals"),
        (HEADER + ROWS + "Overall,1,1\n" + "A note,,\n" * 9, {}, "row 8, column 'id'.*totals"),
        (HEADER + ",156.6,232\n" + ROWS, {}, "row 2.*sum of the rows below"),
        (HEADER + ROWS + ",157,232\n" + ROWS, {}, "row 8.*sum of the rows above"),
        (HEADER + ROWS + ",26.1,38.67\n", {}, "row 8.*mean of the rows above"),
        ('treated,control,note\n1,2,"big\n3,4,\n5,6,5 in"\n7,8,\n2,1,\n', {}, "row 2, a quoted cell takes in"),
        (CLEAN.encode("utf-16-le"), {}, "byte order mark"),
        (LONG + "2,a,7\n", ROLES, "row 8, column 'id'.*already has"),
        (LONG + "4,c,7\n", ROLES, "row 8, column 'arm'.*third arm"),
        (LONG + ",a,7\n", ROLES, "row 8, column 'id'"),
        (LONG, ROLES | {"treated": "z"}, r"\['a', 'b'\]"),
        (LONG, {"arm": "arm"}, "also needs: pair, treated, outcome"),
        (CLEAN.replace(",", " ").replace("3 4", "4"), {}, "Row 3 has 2 cells"),
        ("treated,control\n1,5,2\n2,5,4\n3,5,5\n", {}, "Row 2 has 3 cells"),
        ("s,treated,control\n20210101,20210205,20210107\n", {"start": "s"}, "row 2, column 's'.*%Y%m%d"),
        ("", {}, "empty"),
        (b"PK\x03\x04 broken", {}, "workbook"),
    ],
)
def test_refusals(read, content, options, message):
    with pytest.raises(aq.InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize("note", ["total hip replacement", "std", "ALL", '"seen twice,\nthen moved, it seems"'])
def test_text_in_an_unused_column_is_no_fault(read, note):
    assert len(read("id,treated,control,note\n" + ROWS.replace("\n", ",x\n") + f"7,5,6,{note}\n")) == 7


def test_a_negative_time_is_traced_to_its_row(read):
    with pytest.raises(aq.InputError, match=r"row 5, column 'y'.*negative"):
        aq.analyse(read(LONG.replace("b,4", "b,-4"), **ROLES))


@pytest.mark.parametrize(
    ("name", "yes", "no"), [("died", 2, 1), ("x", 1, 0), ("result", "Dead", "Alive"), ("flag", "Y", "N")]
)
def test_an_unnamed_status_column_is_pointed_out(read, name, yes, no):
    pairs = read(f"treated,control,{name}\n1,2,{yes}\n3,4,{no}\n5,7,{yes}\n")
    for result in (aq.analyse(pairs), aq.fit(pairs, "additive")):
        assert f"'{name}' looks like event status" in result.summary()


def test_the_size_limit_is_applied_before_parsing(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_PAIRS", 100)
    with pytest.raises(aq.InputError, match="past the limit"):
        read('not even "CSV\n' * 400)
