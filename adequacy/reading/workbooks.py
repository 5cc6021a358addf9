"""Workbooks, by calamine."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum
lazy import openpyxl

from adequacy.errors import InputError, require_choice
from adequacy.pairs.assembly import as_text
from adequacy.reading.columns import HEADER_WITHIN, Column, Frame, choose_table, find_header
from adequacy.results import Array

# A sheet is read as a full rectangle, and one stray cell can make that larger than any memory.
_MOST_CELLS = 5 * 10**7


def workbook_frame(content: bytes, wanted: Sequence[object], name: str | None) -> Frame:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    hidden = [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
    if name is None:
        fits = {each: (-1, 0) for each in book.sheet_names if each not in hidden}
        for each in fits if len(fits) > 1 else ():
            with suppress(Exception):  # trouble in a sheet matters only if it is chosen
                fits[each] = find_header(_sheet(book, each).to_python(nrows=HEADER_WITHIN), wanted)[0]
        name = choose_table(fits, wanted, "sheet")
    rows = _sheet(book, require_choice(name, book.sheet_names, "sheet")).to_python(False, preserve_errors=True)
    (found, _), start = find_header(rows[:HEADER_WITHIN], wanted)
    header = list(map(as_text, rows[start])) if rows else []
    if found < len(wanted) and hidden:
        absent = next(each for each in wanted if each not in header)
        raise InputError(
            f"In the sheet {name!r}, there is no column {absent!r}. "
            f"Hidden sheets ({str(hidden)[1:-1]}) are read only if named with sheet= (--sheet)."
        )
    filled = [number for number in range(start + 1, len(rows)) if any(map(as_text, rows[number]))]
    uncalculated = _uncalculated(content, name)

    def read(position: int, part: slice, numeric: bool) -> Column:
        # An error value is a missing one, so that a row of them is counted and not skipped as blank.
        cells = (rows[number][position] for number in filled[part])
        values = np.fromiter(("#N/A" if isinstance(cell, CellError) else cell for cell in cells), object)
        column = Column.of(header[position], values, np.array(filled[part], int) + 1)
        _require_calculated(column, [cell.row for cell in uncalculated if cell.column == position + 1])
        return column

    return Frame(header, read, sheet=name)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if (sheet.total_height + 1) * (sheet.total_width + 1) > _MOST_CELLS:
        raise InputError(
            f"The sheet {name!r} spans over {_MOST_CELLS:,} cells, which is the limit. Delete any stray cells far "
            "from the rest, or copy the table to a new sheet."
        )
    return sheet


def _uncalculated(content: bytes, name: str) -> list[Any]:
    """The cells with a formula, in a workbook that asks to be calculated when it is next opened."""
    with suppress(BadZipFile, KeyError), ZipFile(io.BytesIO(content)) as archive:
        stale = b"fullCalcOnLoad" in archive.read("xl/workbook.xml")
        if stale and any(b"</f>" in archive.read(part) for part in archive.namelist()):
            sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[name]
            return [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    return []


def _require_calculated(column: Column, formulas: Sequence[int]) -> None:
    """Programs that cannot calculate leave a formula's result empty, or 0."""
    computed: Array = np.isin(column.rows, formulas)
    if not any(column.cells[computed]):
        column.forbid(
            computed,
            "stands for a formula that was never calculated. Open the workbook in a spreadsheet program, "
            "recalculate it, and save it.",
        )
