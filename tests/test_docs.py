"""The code in the README, the manual and the examples runs, and prints what the text shows."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DOCUMENTED = [path for path in sorted((ROOT / "adequacy").rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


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
        assert not shown or doctest.OutputChecker().check_output(shown, out, FLAGS), out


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
