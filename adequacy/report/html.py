"""Results as HTML: tables for a notebook, and a self-contained report."""

import os
import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.report import methods, output
from adequacy.report.details import details
from adequacy.report.formats import printable
from adequacy.report.layout import blocks

_NUMERIC = re.compile(r"(?:[-<\d.,e+∞%() ]|to|in part)+")
# A browser would break a line at the exponent's sign.
_EXPONENT = re.compile(r"(-?\d[\d.]*e[-+]\d+)")

_TEMPLATES = Environment(
    loader=PackageLoader("adequacy.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(printable=printable, around_exponents=_EXPONENT.split)
_TEMPLATES.tests["numeric"] = lambda cell: all(map(_NUMERIC.fullmatch, cell.split(" or ")))


def to_fragment(result: object) -> str:
    return _TEMPLATES.get_template("blocks.html").render(blocks=blocks(result))


def to_page(result: Analysis, path: str | os.PathLike[str] | None, command: str | None) -> str:
    from adequacy.report import backend, figures  # a notebook's tables must not wait for matplotlib

    source = result.pairs.origin.source
    if path is not None:
        output.require_target(path, source)
    # The lock also keeps two threads from filling one result's caches at once.
    with backend.drawing(for_page=True):
        page = _TEMPLATES.get_template("report.html").render(
            summary=blocks(result),
            subject=os.path.basename(source or ""),
            figures=[(chart, figures.pictures(chart)) for chart in figures.charts(result)],
            details=details(result),
            assumptions=methods.assumptions(result),
            methods=methods.paragraph(result),
            version=__version__,
            seed=result.seed,
            command=(command or methods.python_call(result)).split("\n"),
        )
    if path is not None:
        output.write(path, page.encode(), source)
    return page
