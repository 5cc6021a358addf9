"""Results as HTML: tables for a notebook, and self-contained reports."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.analysis.many import Analyses
from adequacy.report import details, many, methods, output, summary
from adequacy.report.blocks import Block, TextBlock, shown
from adequacy.report.formats import printable
from adequacy.report.layout import blocks
from adequacy.report.words import Words

if TYPE_CHECKING:
    from adequacy.report.figures import Chart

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
Path = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
    charts: Sequence["Chart"] = ()


def to_fragment(result: object) -> str:
    return _TEMPLATES.get_template("blocks.html").render(blocks=blocks(result))


def to_page(result: Analysis, path: Path, command: str | None, levels: Iterable[float] | None) -> str:
    from adequacy.report import figures  # a notebook's tables must not wait for matplotlib

    source = result.pairs.origin.source
    if path is not None:
        output.require_target(path, source)
    words = Words(result)
    sections = [
        Section("summary", "", summary.summary(result, levels), figures.answer(result)),
        Section(
            "groups", "By period and subgroup", shown([summary.by_group(result.changes, words)]), figures.groups(result)
        ),
        Section("data", "The data", shown([details.balance(result, words)]), figures.of_data(result)),
        Section("results", "Results, for a paper", [TextBlock([methods.results(result, words)])]),
        Section("methods", "Methods, for a paper", [TextBlock([methods.paragraph(result, words)])]),
        Section("assumptions", "Assumptions", [TextBlock(methods.assumptions(result, words), "notes")]),
        Section("details", "Details", details.details(result), figures.of_checks(result)),
        Section("references", "Reference", [TextBlock([_REFERENCE])]),
    ]
    return _page(sections, path, source, result.seed, command or methods.python_call(result))


def many_page(analyses: Analyses, path: Path, command: str | None) -> str:
    from adequacy.report import figures

    sections = [Section("summary", "", many.summary(analyses, len(analyses.labels)), [figures.of_many(analyses)])]
    first = analyses[next(iter(analyses))]
    return _page(sections, path, first.pairs.origin.source, first.seed, command or methods.python_call(first))


def _page(sections: Sequence[Section], path: Path, source: str | None, seed: int, command: str) -> str:
    from adequacy.report import backend, figures

    with backend.drawing(for_page=True):
        page = _TEMPLATES.get_template("report.html").render(
            sections=[section for section in sections if section.blocks or section.charts],
            pictures=figures.pictures,
            subject=os.path.basename(source or ""),
            version=__version__,
            seed=seed,
            command=command.split("\n"),
        )
    if path is not None:
        output.write(path, page.encode(), source)
    return page
