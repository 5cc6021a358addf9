"""What a worksheet's own XML shows and its values do not: how far it reaches, and formulas never calculated."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v\b[^>]*(?<!/)>([^<]*))?"
)


class Markup:
    """The XML of an .xlsx file's sheets. Other workbooks have none, and nothing is found in them."""

    def __init__(self, content: bytes) -> None:
        self._parts: dict[str, str] = {}
        self._zip = (
            ZipFile(io.BytesIO(content)) if content.startswith(b"PK") and is_zipfile(io.BytesIO(content)) else None
        )
        if self._zip is None or "xl/workbook.xml" not in self._zip.namelist():
            return
        book = ElementTree.fromstring(self._zip.read("xl/workbook.xml"))
        links = ElementTree.fromstring(self._zip.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
        for sheet in book.iterfind(".//{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            self._parts[sheet.get("name", "")] = targets[link]
        # Programs that cannot calculate set this, and a spreadsheet that has calculated clears it.
        self._stale = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book.iterfind("{*}calcPr"))

    def _xml(self, sheet: str) -> bytes:
        return self._zip.read(self._parts[sheet]) if self._zip and sheet in self._parts else b""

    def extent(self, sheet: str) -> tuple[str, int]:
        """The address of the sheet's far corner, and how much larger that makes it than its cells would justify."""
        letters, last, cells = set(), 0, 0
        for found in _FILLED.finditer(self._xml(sheet)):
            letters.add(found[1])
            last, cells = max(last, int(found[2])), cells + 1
        widest = max(letters, key=_position, default=b"A")
        return f"{widest.decode()}{last}", (_position(widest) + 1) * last - 20 * cells

    def uncalculated(self, sheet: str, columns: Collection[int], first_row: int) -> str | None:
        """The address of a formula in these columns that has no result, or only the 0 that stands in for one."""
        xml = self._xml(sheet)
        results: dict[bytes, dict[str, bytes]] = defaultdict(dict)
        for attributes, value in _FORMULA.findall(xml) if re.search(rb"[<:]f[ >]", xml) else ():
            place = re.search(rb'\br="([A-Z]+)(\d+)"', attributes)
            if place and int(place[2]) >= first_row and _position(place[1]) in columns:
                address = (place[1] + place[2]).decode()
                if not value and b't="str"' not in attributes:
                    return address
                results[place[1]][address] = value
        return next(
            (next(iter(cells)) for cells in results.values() if self._stale and set(cells.values()) == {b"0"}), None
        )


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
