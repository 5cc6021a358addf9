"""The code in the README, the manual and the examples runs, and prints what the text shows."""

import doctest
import importlib
import re
import runpy
import shlex
from decimal import Decimal
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOCUMENTED = [path for path in sorted((ROOT / "adequacy").rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def matches(shown, printed):
    """A decimal may be out by one in its last digit, which a search's tolerance can decide."""
    parts = re.split(r"(\d+\.\d+(?:e-\d+)?)", " ".join(shown.split()))
    prose = (re.escape(part).replace(r"\.\.\.", ".*?") for part in parts[::2])
    found = re.fullmatch(r"(\d+\.\d+(?:e-\d+)?)".join(prose), " ".join(printed.split()))
    numbers = zip(map(Decimal, parts[1::2]), map(Decimal, found.groups()), strict=True) if found else ()
    return bool(found) and all(abs(a - b) <= Decimal(1).scaleb(a.as_tuple().exponent) for a, b in numbers)


def test_shown_output_is_compared_to_its_last_digit():
    assert matches("p = 1.6e-12 ... in all", "p = 1.7e-12 for 3\npairs in all")
    assert not matches("p = 1.6e-12", "p = 1.8e-12")
    assert not matches("12 pairs", "13 pairs")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if fenced(page, "pycon")], ids=lambda page: page.name)
def test_python(page):
    test = doctest.DocTestParser().get_doctest("\n".join(fenced(page, "pycon")), {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(test).failed


@pytest.mark.parametrize("page", [page for page in PAGES if fenced(page, "console")], ids=lambda page: page.name)
def test_commands(page, command):
    for line, shown in re.findall(
        r"^\$ (?:uv run )?adequacy (.*)\n((?:[^$].*\n|\n)*)", "".join(fenced(page, "console")), re.MULTILINE
    ):
        arguments, _, target = line.partition(" > ")
        status, out, err = command(*shlex.split(arguments))
        assert status == 0, err
        if target:
            Path(target).write_text(out, encoding="utf-8")
        assert not shown or matches(shown, out), out


@pytest.mark.parametrize("path", DOCUMENTED, ids=lambda path: path.stem)
def test_docstrings(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    found = doctest.testmod(module, optionflags=FLAGS)
    assert (found.failed, bool(found.attempted)) == (0, True)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_examples(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert re.search("compatible|excluded|variance|would", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
