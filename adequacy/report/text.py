"""Results as plain text."""

import sys
import textwrap

from tabulate import tabulate

from adequacy.report.blocks import Block, TableBlock, shown
from adequacy.report.formats import printable

_WIDTH = 100
_NARROWEST = 30
_SPELLED = {"λ": "lambda", "θ": "theta", "ψ": "psi", "Δ": "Delta", "φ": "phi", "δ": "delta", "ρ": "rho", "α": "alpha"}
_SPELLED |= {"σ": "sigma", "χ": "chi", "ω": "omega", "²": "^2", "₀": "0", "∞": "inf", "−": "-"}


def render(blocks: list[Block]) -> str:
    """Symbols that standard output cannot encode are spelled out, so that printing never fails."""
    text = "\n\n".join(map(_render, shown(blocks)))
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {ord(symbol): name for symbol, name in _SPELLED.items() if not symbol.encode(encoding, "ignore")}
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def _render(block: Block) -> str:
    if isinstance(block, TableBlock):
        return _table(block)
    first, rest = ("- ", "  ") if block.style == "notes" else ("", "")
    wrapper = textwrap.TextWrapper(_WIDTH, first, rest, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(line)) for line in block.lines)


def _table(table: TableBlock) -> str:
    cells = [[printable(cell) for cell in row] for row in (table.rows[0], *(row.values() for row in table.rows))]
    # The last column wraps, if that can keep the table within the page.
    *others, _ = (max(map(len, column)) + 2 for column in zip(*cells, strict=True))
    room = max(_WIDTH - sum(others), _NARROWEST)
    text = tabulate(
        [[*row, textwrap.fill(last, room)] for *row, last in cells], tablefmt="plain", disable_numparse=True
    )
    return f"{printable(table.title)}\n{text}".lstrip("\n")
