"""Rewrites the measured sections of a docs page, one function for each section."""

import inspect
import re
import sys
from pathlib import Path

from tabulate import tabulate

DOCS = Path(__file__).parents[1] / "docs"


def rewrite(page, sections):
    """Run the sections named on the command line, or all. A docstring is a title and then the method."""
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        title, method = inspect.getdoc(by_name[name]).split("\n\n", 1)
        table = tabulate(list(by_name[name]()), "keys", "github", disable_numparse=True)
        text = f"## {title.rstrip('.')}\n\n{method}\n\n{table}\n"
        print(text, flush=True)
        head, *parts = re.split(r"\n<!-- (\w+) -->\n", (DOCS / page).read_text(encoding="utf-8"))
        found = dict(zip(parts[::2], parts[1::2], strict=True)) | {name: text}
        body = "".join(f"\n<!-- {key} -->\n{found[key]}" for key in by_name if key in found)
        (DOCS / page).write_text(head + body, encoding="utf-8")
