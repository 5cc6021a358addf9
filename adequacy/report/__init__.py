"""Words and pictures from the fields of results. Nothing here computes or decides."""

import lazy_loader

# Text output must not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["html", "layout", "plots", "records", "summary", "text"])
