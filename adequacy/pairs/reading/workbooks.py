"""Tables from workbooks."""

import io
from dataclasses import replace
from typing import Any
from zipfile import ZipFile, is_zipfile

from adequacy.errors import InputError, require_choice
from adequacy.pairs.reading.columns import as_text
from adequacy.pairs.reading.grids import HEADER_WITHIN, Header, Row, blocks_of, find_header, grid_table
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.sheets import Markup
from adequacy.pairs.reading.tables import Table, locate

# A sheet is loaded as a full rectangle, and one stray cell can make that larger than any memory. With more empty
# cells than the first number it is tried only if no other sheet will do, and with more than the second, never.
_SPARSE, _MOST_EMPTY = 2 * 10**6, 5 * 10**7
_OTHER_ARCHIVES = {"word/document.xml": "a Word document", "Index/Document.iwa": "an Apple Numbers file"}


def workbook_table(content: bytes, wanted: Wanted, sheet: str | None) -> Table:
    book, markup = _open(content), Markup(content)
    if sheet is None:
        sheet, loaded = _choose(book, markup, wanted)
    else:
        loaded = _load(book, sheet, markup.extent(require_choice(sheet, book.sheet_names, "sheet")))
    rows = _rows(loaded)
    if not rows:
        raise InputError(f"The sheet {sheet!r} is empty.")
    start = find_header(rows, wanted).position
    try:
        used = set(locate(list(map(as_text, rows[start])), wanted).values())
    except InputError as error:
        hidden = _hidden(book)
        unread = f" Hidden sheets ({str(hidden)[1:-1]}) are read only if named with sheet= (--sheet)." * bool(hidden)
        raise InputError(f"In the sheet {sheet!r}: {error}{unread}") from None
    if address := markup.uncalculated(sheet, used, start + 2):
        raise InputError(
            f"In the sheet {sheet!r}, cell {address} holds a formula that was never calculated. Open the workbook "
            "in a spreadsheet program, recalculate it, and save it."
        )
    return replace(grid_table(rows[start], blocks_of(iter(rows[start + 1 :])), start + 2, wanted), sheet=sheet)


def _open(content: bytes) -> Any:
    from python_calamine import CalamineWorkbook, PasswordError

    encrypted = InputError("The workbook is encrypted. Save a copy without the password.")
    if content.startswith(b"PK") and is_zipfile(io.BytesIO(content)):
        parts = ZipFile(io.BytesIO(content)).namelist()
        if not any(part.startswith("xl/") or part == "content.xml" for part in parts):
            name = next((name for part, name in _OTHER_ARCHIVES.items() if part in parts), None)
            advice = f"{name}, which is not read. Save the table as CSV" if name else "a zip archive. Unpack it first"
            raise InputError(f"The file is {advice}.")
    elif "EncryptedPackage".encode("utf-16-le") in content:
        raise encrypted
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise encrypted from None


def _hidden(book: Any) -> list[str]:
    from python_calamine import SheetVisibleEnum

    return [sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]


def _choose(book: Any, markup: Markup, wanted: Wanted) -> tuple[str, Any]:
    """The visible sheet with the wanted columns. One that cannot be loaded matters only if no other has them."""
    from python_calamine import CalamineError

    hidden, sheets, faults = _hidden(book), {}, []
    fits: dict[str, Header] = {}
    extents = {name: markup.extent(name) for name in book.sheet_names if name not in hidden}
    for name in sorted(extents, key=lambda name: extents[name][1] > _SPARSE):
        if extents[name][1] > _SPARSE and any(fit.found == len(wanted.names) for fit in fits.values()):
            break
        try:
            sheets[name] = _load(book, name, extents[name])
            fits[name] = find_header(_rows(sheets[name], HEADER_WITHIN), wanted)
        except (InputError, CalamineError, OverflowError, ValueError) as error:
            faults.append(error)
    whole = [name for name, fit in fits.items() if fit.found == len(wanted.names)]
    if len(whole) > 1:
        raise InputError(f"The sheets {whole} all have these columns. Choose one with sheet= (--sheet).")
    if not whole and (faults or not fits):
        raise faults[0] if faults else InputError(f"Every sheet is hidden. Name one of {hidden} with sheet= (--sheet).")
    name = max(fits, key=lambda name: fits[name][:2])
    return name, sheets[name]


def _load(book: Any, name: str, extent: tuple[str, int]) -> Any:
    corner, empty = extent
    if empty > _MOST_EMPTY:
        raise InputError(
            f"The sheet {name!r} has stray cells far from the rest, and reaches to {corner}. "
            "Delete them, or copy the table to a new sheet."
        )
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(sheet: Any, count: int | None = None) -> list[Row]:
    """With an error value as #N/A, so that a row of them is counted as a missing pair and not skipped as blank."""
    from python_calamine import CellError

    rows = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True)
    return [
        ["#N/A" if type(cell) is CellError else cell for cell in row] if CellError in map(type, row) else row
        for row in rows
    ]
