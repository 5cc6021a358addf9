"""Paragraphs and tables, which the text and HTML renderers share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

# Cells by their column's heading.
type Row = dict[str, str]


@dataclass(frozen=True)
class TextBlock:
    """Lines of prose. `style` is "plain", "verdict" or "notes"."""

    lines: list[str]
    style: str = "plain"


@dataclass(frozen=True)
class TableBlock:
    """In HTML, `headings` go above the rows at these positions."""

    title: str
    rows: list[Row]
    headings: Mapping[int, str] = field(default_factory=dict)
    style = "table"


type Block = TextBlock | TableBlock


def shown(blocks: Iterable[Block]) -> list[Block]:
    """Without the empty ones."""
    return [block for block in blocks if (block.rows if isinstance(block, TableBlock) else block.lines)]


def filled(rows: list[Row]) -> list[Row]:
    """Without the columns that are empty throughout."""
    used = {name for row in rows for name, cell in row.items() if cell}
    return [{name: cell for name, cell in row.items() if name in used} for row in rows]
