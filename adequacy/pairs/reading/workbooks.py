"""Tables from workbooks."""

import io

from adequacy.errors import InputError, require_choice
from adequacy.pairs.reading.grids import blocks_of, find_header, grid_table
from adequacy.pairs.reading.request import Wanted
from adequacy.pairs.reading.tables import Table


def workbook_table(content: bytes, wanted: Wanted, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names if sheet is None else [require_choice(sheet, book.sheet_names, "sheet")]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except CalamineError as error:
        raise InputError(f"Cannot read the workbook: {error}.") from None
    fits = {name: find_header(rows, wanted) for name, rows in sheets.items()}
    if len(whole := [name for name, fit in fits.items() if fit.found == len(wanted.names)]) > 1:
        raise InputError(f"The sheets {whole} all have these columns. Choose one with sheet= (--sheet).")
    name = max(fits, key=lambda name: fits[name][:2])
    rows, start = sheets[name], fits[name].position
    return grid_table(rows[start], blocks_of(iter(rows[start + 1 :])), start + 2, wanted)
