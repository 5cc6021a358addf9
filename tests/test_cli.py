import io
import json
import subprocess
import sys

import pytest

import adequacy as aq
from tests.scenarios import standard


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "pairs.csv"
    standard("additive", 30, 0).to_frame().to_csv(path, index=False)
    return path


def test_json_is_the_librarys_result(command, data):
    status, out, err = command("analyze", data, "--json", "--seed", 3, "--confidence-level", 0.9)
    assert (status, err) == (0, "")
    assert json.loads(out) == aq.analyse(aq.read_pairs(data), rng=3, confidence_level=0.9).to_dict()


def test_the_accounting_of_the_retinopathy_trial(diabetic):
    record = diabetic.to_dict()
    assert record["pairs"] | {"used": 197, "dropped": 0, "pairs_by_events": [80, 79, 38], "ties": 6} == record["pairs"]
    assert record["pairs"]["event_coding"] == {"0": "censored", "1": "event"}
    assert (record["confidence_set"]["method"], record["confidence_set"]["exact"]) == ("balance", False)
    assert record["family"]["lam_interval"][1] is None


def test_simulated_pairs_pipe_into_an_analysis(command, monkeypatch):
    table = command("simulate", "additive", "--effect", 1, "--n", 40, "--censoring", 0.25, "--seed", 0)[1]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table.encode())))
    out = command("analyse", "-", "--treated-event", "treated_event", "--control-event", "control_event", "--json")[1]
    assert sum(json.loads(out)["pairs"]["events_by_arm"]) == 60


@pytest.mark.parametrize("name", aq.datasets.EXAMPLES)
def test_every_example_runs_as_its_own_kind(command, name):
    record = json.loads(command("analyse", "--example", name, "--json")[1])
    assert record["confidence_set"]["kind"] == aq.datasets.EXAMPLES[name].kind
    assert aq.datasets.EXAMPLES[name].credit in command("examples")[1]


def test_an_empty_set_is_a_finished_analysis(command):
    status, out, _ = command("analyse", "--example", "traffic", "--kind", "times")
    assert status == 0
    assert "Confidence set of exponential models: empty" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyse"], "either a file"),
        (["analyse", "absent.csv"], "Cannot read"),
        (["analyse", "--example", "none"], "diabetic, gehan"),
        (["analyse", "--example", "gehan", "--method", "ks"], "censored"),
        (["analyse", "--example", "gehan", "--treated", "x"], "leave out --treated"),
        (["analyse", "--example", "gehan", "--report", "absent/out.html"], "folder does not exist"),
        (["precision", "--example", "shoes", "--likelihood", "integrated"], "--prior"),
        (["power", "multiplicative", "--effect", -1], "ratio"),
    ],
)
def test_bad_input_gives_status_2_and_a_message(command, arguments, message):
    status, out, err = command(*arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_the_input_is_never_overwritten(command, data):
    before, link = data.read_bytes(), data.with_name("pairs.png")
    link.symlink_to(data)
    assert command("analyse", data, "--report", data)[0] == 2
    assert command("analyse", data, "--plots", data.parent)[0] == 2
    with pytest.raises(aq.InputError, match="input file"):
        aq.analyse(aq.read_pairs(data)).to_html(link)
    assert data.read_bytes() == before


@pytest.mark.parametrize(("extension", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_written_in_each_format(command, tmp_path, extension, magic):
    command("precision", "--example", "shoes", "--plots", tmp_path / "new", "--plot-format", extension)
    assert [path.read_bytes()[: len(magic)] for path in (tmp_path / "new").iterdir()] == [magic]


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [(["--help"], ["numpy"]), (["analyse", "--example", "coal"], ["matplotlib", "pandas", "statsmodels"])],
)
def test_heavy_libraries_load_only_when_used(arguments, absent):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "adequacy", *arguments], capture_output=True, check=True
    )
    loaded = {row.split(b"|")[-1].strip().decode() for row in done.stderr.splitlines()}
    assert "adequacy.cli" in loaded
    assert not loaded & set(absent)
