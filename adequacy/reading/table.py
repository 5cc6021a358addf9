"""The columns that were asked for, by role, with the frame that they came from."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.assembly import as_text
from adequacy.pairs.origin import Origin
from adequacy.reading import hints
from adequacy.reading.columns import Column, Frame, stack
from adequacy.reading.request import Request
from adequacy.results import Array

# These hold names, so no number in them is a code for a missing value.
_IDS = ("pair", "arm", "member", "cluster", "by")
# These describe one member, so a column cannot serve as one of them and as anything else.
_OWN = ("outcome", "arm", "event")


@dataclass(frozen=True, eq=False)
class Table:
    """With a row per pair, each column holds the treated members and then the controls.

    The columns are emptied of the declared codes, and `chosen` has their rows' positions in the whole table.
    """

    frame: Frame
    request: Request
    columns: Mapping[str, Column]
    unused: Mapping[str, int]
    origin: Origin
    chosen: Array

    @classmethod
    def of(cls, frame: Frame, request: Request) -> Table:
        decimal = request.options.get("decimal")
        points = decimal != "," and "date_format" not in request.options
        named = [
            (role, key)
            for role, keys in request.keys.items()
            for key in keys
            if key in frame.header or request.constant(role, key) is None
        ]
        served = [frame.position(key) for _, key in named]
        parts = {}
        for (role, key), position in dict(zip(named, served, strict=True)).items():
            if role.startswith(_OWN) and served.count(position) > 1:
                raise InputError(f"Column {key!r} is given for two roles. Each needs its own column.")
            parts[role, key] = frame.read(position, slice(None), points and role not in (*_IDS, "event"))
        first, *others = parts.values()
        if any(part.rows.size != first.rows.size for part in others):
            raise InputError("The columns must have the same length.")
        columns = {}
        for role, keys in request.keys.items():
            column = stack(
                [parts.get((role, key)) or _constant(key, request.constant(role, key), first) for key in keys]
            )
            columns[role] = column if role in _IDS else replace(request.missing.emptied(column), mark=decimal)
        unused = {as_text(name): i for i, name in enumerate(frame.header) if i not in served}
        origin = _survey(frame, request, columns, unused)
        return cls(frame, request, columns, unused, origin, np.arange(columns["outcome"].rows.size))

    def others(self, wanted: hints.Named, unless: str = "") -> Iterator[Column]:
        """The unused columns with such names, for the same rows, `unless` that role is settled."""
        for name, position in self.unused.items():
            if self.request.leaves_open(unless) and wanted(name):
                with suppress(InputError):
                    column = self.frame.read(position, slice(None), False)
                    yield (column if self.request.long else stack([column, column])).take(self.chosen)

    def take(self, rows: Array) -> Table:
        columns = {role: column.take(rows) for role, column in self.columns.items()}
        return replace(self, columns=columns, chosen=self.chosen[rows])


def _constant(key: object, value: float | None, like: Column) -> Column:
    empty = np.array([np.nan])
    return Column((as_text(key),), empty, np.zeros_like(like.codes), like.rows, like.noun, constants=(value or 0.0,))


def _survey(frame: Frame, request: Request, columns: Mapping[str, Column], unused: Mapping[str, int]) -> Origin:
    """What is true of the whole table, whichever rows and outcome are then taken. Its two ends show that."""
    heads = []
    for position in [*unused.values(), *map(frame.position, request.keys.get("pair", ()))]:
        with suppress(InputError):  # a column that was not asked for need not be readable
            heads += [frame.read(position, slice(1000), False), frame.read(position, slice(-50, None), False)]
    for column in heads:
        hints.refuse_totals_label(column)
    heads = heads[::2]
    outcome = columns["outcome"]
    return Origin(
        arms=outcome.arm_names,
        noun=outcome.noun,
        id_name=columns["pair"].name if "pair" in columns else outcome.noun,
        roles={role: column.names for role, column in columns.items()},
        unused_status=() if "event" in columns else hints.status_like(heads),
        unused_exposure=hints.exposure_like(heads) if request.leaves_open("exposure") else (),
        missing_codes=request.missing.labels,
        source=frame.source,
        sheet=frame.sheet,
        row_names=frame.row_names,
    )
