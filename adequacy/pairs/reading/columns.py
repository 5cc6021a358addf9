"""A column of cells as the user gave them, which can say where each cell is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Column:
    """`rows` labels the cells in messages.

    `levels` are a categorical column's, in their declared order, and `value_labels` a statistical package's names
    for its codes. `mark` is the decimal mark, where more cells than these have settled it.
    """

    name: str
    cells: Array
    rows: Array
    noun: str = "row"
    levels: tuple[str, ...] = ()
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    mark: str | None = None

    def where(self, index: int) -> str:
        return f"{self.noun} {self.rows[index]}, column {self.name!r}"

    def refuse(self, index: int, problem: str) -> InputError:
        return InputError(f"At {self.where(index)}: {as_text(self.cells[index])[:60]!r} {problem}")

    def forbid(self, bad: Array, problem: str) -> None:
        """Refuse the first of these cells, if there is one."""
        if bad.any():
            raise self.refuse(int(bad.argmax()), problem)

    def take(self, index: Array) -> "Column":
        return replace(self, cells=self.cells[index], rows=self.rows[index])

    def labelled(self) -> "Column":
        """With its value labels in place of their codes."""
        if not self.value_labels:
            return self
        cells = self.cells.tolist()
        return replace(
            self,
            cells=np.fromiter(map(self.value_labels.get, cells, cells), object, len(cells)),
            levels=tuple(self.value_labels[code] for code in sorted(self.value_labels)),
            value_labels={},
        )


@dataclass(frozen=True, eq=False)
class _Stacked(Column):
    parts: Sequence[Column] = ()

    def where(self, index: int) -> str:
        part, row = divmod(int(self.rows[index]), self.parts[0].rows.size)
        return self.parts[part].where(row)


def stack(parts: Sequence[Column]) -> Column:
    """Columns of one length end to end, so that they share a decimal mark, a coding and a form of date."""
    if len(parts) == 1:
        return parts[0]
    arrays = [part.cells for part in parts]
    kinds = {array.dtype.kind for array in arrays}
    if len(kinds) > 1 and not kinds <= set("fiu"):
        # NumPy would make durations of numbers, or bare numbers of durations.
        arrays = [np.fromiter(array, object, array.size) for array in arrays]
    cells, first = np.concatenate(arrays), parts[0]
    labels = {code: label for part in parts for code, label in part.value_labels.items()}
    if any(part.value_labels.items() - labels.items() for part in parts):  # the columns use one code in two ways
        labels = {}
    return _Stacked(first.name, cells, np.arange(cells.size), first.noun, (), labels, first.mark, parts)


def as_text(cell: object) -> str:
    """A cell as trimmed text. Spreadsheets store the label 1 as 1.0, so whole floats lose the point."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, np.datetime64):
        cell = cell.astype("M8[us]").item()
    text = "" if cell is None else str(cell).strip()
    return "" if text == "NaT" else text.removesuffix(" 00:00:00") if isinstance(cell, datetime) else text


def as_texts(cells: Array) -> list[str]:
    try:
        return list(map(str.strip, cells))
    except TypeError:
        return list(map(as_text, cells))
