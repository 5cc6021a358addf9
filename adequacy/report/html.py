"""Results as HTML: tables for a notebook, and self-contained reports."""

import os
import re
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.analysis.many import Analyses
from adequacy.report import details, many, methods, output, summary
from adequacy.report.blocks import Block, TextBlock, shown
from adequacy.report.formats import printable
from adequacy.report.layout import blocks
from adequacy.report.words import Words
lazy from adequacy.report import backend, figures  # a notebook's tables must not wait for matplotlib
lazy from adequacy.report.figures import Chart

_NUMERIC = re.compile(r"(?:[-<\d.,e+∞%() ]|to)+")
# A browser would break a line at the exponent's sign.
_EXPONENT = re.compile(r"(-?\d[\d.]*e[-+]\d+)")
_REFERENCE = (
    "Battey, H. S. and Cox, D. R. (2020). High dimensional nuisance parameters: an example from parametric survival "
    "analysis. Information Geometry, doi:10.1007/s41884-020-00030-6."
)
_TEMPLATES = Environment(
    loader=PackageLoader("adequacy.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(printable=printable, around_exponents=_EXPONENT.split)
_TEMPLATES.tests["numeric"] = lambda cell: all(map(_NUMERIC.fullmatch, cell.split(" or ")))
type Path = output.Location | None


class Section:
    """A part of a report, without its empty blocks and figures."""

    def __init__(self, name: str, title: str, blocks: list[Block], charts: Iterable[Chart] = ()) -> None:
        self.name = name
        self.title = title
        self.blocks = shown(blocks)
        self.charts = [chart for chart in charts if chart.panels]


def to_fragment(result: object) -> str:
    return _TEMPLATES.get_template("blocks.html").render(blocks=shown(blocks(result)))


def to_page(result: Analysis, path: Path, command: str | None, levels: Iterable[float] | None) -> str:
    words = Words(result)
    sections = [
        Section("summary", "", summary.summary(result, levels), figures.answer(result)),
        Section("groups", "By period and subgroup", [summary.by_group(result.changes, words)], figures.groups(result)),
        Section("data", "The data", [details.balance(result, words)], figures.of_data(result)),
        Section("results", "Results, for a paper", [TextBlock([methods.results(result, words)])]),
        Section("methods", "Methods, for a paper", [TextBlock([methods.paragraph(result, words)])]),
        Section("assumptions", "Assumptions", [TextBlock(methods.assumptions(result, words), "notes")]),
        Section("details", "Details", details.details(result), figures.of_checks(result)),
        Section("references", "Reference", [TextBlock([_REFERENCE])]),
    ]
    return _page(sections, result, path, command)


def many_page(analyses: Analyses, path: Path, command: str | None) -> str:
    sections = [Section("summary", "", many.summary(analyses, len(analyses.labels)), [figures.of_many(analyses)])]
    return _page(sections, analyses[next(iter(analyses))], path, command)


def _page(sections: list[Section], result: Analysis, path: Path, command: str | None) -> str:
    """`result` gives the input's name, the seed and, without a `command`, the call that repeats it."""
    source = result.pairs.origin.source
    if path is not None:
        output.require_target(path, source)
    with backend.drawing(for_page=True):
        page = _TEMPLATES.get_template("report.html").render(
            sections=[section for section in sections if section.blocks or section.charts],
            pictures=figures.pictures,
            subject=os.path.basename(source or ""),
            version=__version__,
            seed=result.seed,
            command=(command or methods.python_call(result)).split("\n"),
        )
    if path is not None:
        output.write(path, page.encode(), source)
    return page
