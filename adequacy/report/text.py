"""Results as plain text."""

import sys
import textwrap

from tabulate import tabulate

from adequacy.report.blocks import Block, TableBlock
from adequacy.report.formats import printable

_WIDTH = 100
_SPELLED = {"λ": "lambda", "θ": "theta", "ψ": "psi", "Δ": "Delta", "φ": "phi", "δ": "delta", "ρ": "rho", "α": "alpha"}
_SPELLED |= {"σ": "sigma", "χ": "chi", "ω": "omega", "²": "^2", "₀": "0", "∞": "inf", "−": "-"}


def render(blocks: list[Block]) -> str:
    """Symbols that standard output cannot encode are spelled out, so that printing never fails."""
    text = "\n\n".join(map(_render, blocks))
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
    header, *lines = tabulate(cells, tablefmt="plain", disable_numparse=True).split("\n")
    for position, heading in sorted(table.headings.items(), reverse=True):
        lines.insert(position, f"[{heading}]")
    return "\n".join([printable(table.title), header, *lines]).lstrip("\n")
