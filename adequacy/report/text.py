"""Results as plain text."""

import textwrap

from tabulate import tabulate

from adequacy.report.formats import printable
from adequacy.report.layout import Block, Table, blocks

_WIDTH = 100


def to_text(result: object) -> str:
    return "\n\n".join(map(_render, blocks(result)))


def _render(block: Block) -> str:
    if isinstance(block, Table):
        rows = [{name: printable(cell) for name, cell in row.items()} for row in block.rows]
        return f"{printable(block.title)}\n{tabulate(rows, 'keys', disable_numparse=True)}"
    if block.style == "heading":
        return f"{block.lines[0]}\n{'=' * len(block.lines[0])}"
    first, rest = ("- ", "  ") if block.style == "notes" else ("", "")
    wrapper = textwrap.TextWrapper(_WIDTH, first, rest, break_long_words=False, break_on_hyphens=False)
    # The verdict stays on one line, so that it can be searched for and quoted.
    return "\n".join(map(str if block.style == "verdict" else wrapper.fill, map(printable, block.lines)))
