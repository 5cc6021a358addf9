"""The columns that were asked for, by role, with the frame that they came from."""

from collections.abc import Iterable, Iterator, Mapping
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

_LABELS = ("pair", "arm", "event", "member", "cluster", "by")
# These describe one member, so a column cannot serve as one of them and as anything else.
_OWN = ("outcome", "arm", "event")


@dataclass(frozen=True, eq=False)
class Table:
    """With a row per pair, each column holds the treated members and then the controls.

    `chosen` has the positions in the frame of the rows that remain, if not all do.
    """

    frame: Frame
    request: Request
    columns: Mapping[str, Column]
    unused: Mapping[str, int]
    origin: Origin
    chosen: Array | slice

    @classmethod
    def of(cls, frame: Frame, request: Request) -> "Table":
        points = request.options.get("decimal") != "," and "date_format" not in request.options
        positions = {
            (role, key): frame.position(key)
            for role, keys in request.keys.items()
            for key in keys
            if key in frame.header or request.constant(role, key) is None
        }
        served = [positions.get((role, key)) for role, keys in request.keys.items() for key in keys]
        parts = {}
        for (role, key), position in positions.items():
            if role.startswith(_OWN) and served.count(position) > 1:
                raise InputError(f"Column {key!r} is given for two roles. Each needs its own column.")
            parts[role, key] = frame.read(position, slice(None), points and role not in _LABELS)
        first, *others = parts.values()
        if any(part.rows.size != first.rows.size for part in others):
            raise InputError("The columns must have the same length.")
        columns = {
            role: stack([parts.get((role, key)) or _constant(key, request.constant(role, key), first) for key in keys])
            for role, keys in request.keys.items()
        }
        unused = {as_text(name): i for i, name in enumerate(frame.header) if i not in served}
        return cls(frame, request, columns, unused, _survey(frame, request, columns, unused.values()), slice(None))

    @property
    def size(self) -> int:
        return self.columns["outcome"].rows.size

    def others(self, wanted: hints.Named) -> Iterator[Column]:
        """The unused columns with such names, for the same rows."""
        for name, position in self.unused.items():
            if wanted(name):
                with suppress(InputError):
                    column = self.frame.read(position, slice(None), False)
                    yield (column if self.request.long else stack([column, column])).take(self.chosen)

    def take(self, rows: Array) -> "Table":
        chosen = rows if isinstance(self.chosen, slice) else self.chosen[rows]
        return replace(self, columns={role: column.take(rows) for role, column in self.columns.items()}, chosen=chosen)


def _constant(key: object, value: float | None, like: Column) -> Column:
    empty = np.array([np.nan])
    return Column((as_text(key),), empty, np.zeros_like(like.codes), like.rows, like.noun, constants=(value or 0.0,))


def _survey(frame: Frame, request: Request, columns: Mapping[str, Column], unused: Iterable[int]) -> Origin:
    """What is true of the whole table, whichever rows and outcome are then taken. Its two ends show that."""
    heads = []
    for position in [*unused, *map(frame.position, request.keys.get("pair", ()))]:
        with suppress(InputError):  # a column that was not asked for need not be readable
            heads += [frame.read(position, slice(1000), False), frame.read(position, slice(-50, None), False)]
    for column in heads:
        hints.refuse_totals_label(column)
    heads = heads[::2]
    return Origin(
        noun=columns["outcome"].noun,
        roles={role: column.names for role, column in columns.items()},
        unused_status=() if columns.keys() & {"event", "follow_up", "lower"} else hints.status_like(heads),
        unused_exposure=() if "exposure" in columns else hints.exposure_like(heads),
        missing_codes=request.missing.labels,
        source=frame.source,
        sheet=frame.sheet,
        row_names=frame.row_names,
    )
