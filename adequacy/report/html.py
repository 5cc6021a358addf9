"""Results as HTML: tables for a notebook, and a self-contained report."""

import base64
import os
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.report import methods, output
from adequacy.report.formats import printable
from adequacy.report.layout import blocks

_TEMPLATES = Environment(
    loader=PackageLoader("adequacy.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["printable"] = printable


def to_fragment(result: object) -> str:
    return _TEMPLATES.get_template("blocks.html").render(blocks=blocks(result))


def to_page(result: Analysis, path: str | os.PathLike[str] | None, command: str | None) -> str:
    source = result.pairs.origin.source
    if path is not None:
        output.require_target(path, source)
    page = _TEMPLATES.get_template("report.html").render(
        blocks=blocks(result),
        subject=os.path.basename(source or ""),
        figures=_figures(result),
        assumptions=methods.assumptions(result),
        methods=[methods.paragraph(part) for part in (result, result.free_shape) if part],
        version=__version__,
        seed=result.seed,
        command=(command or methods.python_call(result)).split("\n"),
    )
    if path is not None:
        output.write(path, page.encode(), source)
    return page


def _figures(result: Analysis) -> list[dict[str, Any]]:
    from adequacy.report import figures

    shown = []
    for chart in figures.charts(result):
        title, guide = figures.GUIDES[chart.name]
        drawn = [figures.draw([panel]) for panel in chart.panels]
        images = [
            (figure.axes[0].get_title("left"), base64.b64encode(figures.encode(figure, "svg")).decode())
            for figure in drawn
        ]
        shown.append({"title": title, "guide": guide, "images": images})
    return shown
