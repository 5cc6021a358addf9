"""The one door to matplotlib, so that the user's settings for it cannot stop a report."""

import importlib
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


def _load() -> None:
    """Jupyter passes its MPLBACKEND to every command, and matplotlib will not load if that one is not installed."""
    if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
        return
    try:
        settings = importlib.import_module("matplotlib").rcParams
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        settings["backend"] = backend


_load()

from matplotlib import font_manager, rc_context, rcParams, rcParamsDefault, ticker  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402
from matplotlib.lines import Line2D  # noqa: E402
from matplotlib.text import Text  # noqa: E402

__all__ = ["Axes", "Figure", "Line2D", "Text", "drawing", "font_manager", "rcParams", "ticker"]

# Matplotlib's settings, fonts and parsers are shared by all threads.
_LOCK = threading.RLock()


@contextmanager
def drawing(*, for_page: bool = False) -> Iterator[None]:
    """For figures that go straight to a file. Those for a page take no user's style, and leave text to the browser."""
    settings: dict[Any, Any] = {"text.usetex": False}
    if for_page:
        settings |= {key: rcParamsDefault[key] for key in rcParamsDefault if not key.startswith(("backend", "inter"))}
        settings |= {"svg.fonttype": "none", "svg.hashsalt": "adequacy"}
    with _LOCK, rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not support")
        yield
