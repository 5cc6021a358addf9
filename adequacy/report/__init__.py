"""Words and pictures from the fields of results. Nothing here computes or decides."""

# Text output must not wait for matplotlib.
lazy from adequacy.report import html, layout, plots, records, summary, text

__all__ = ["html", "layout", "plots", "records", "summary", "text"]
