"""Matched pairs: validated once, then never changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice, require_number
from adequacy.pairs.accounting import Accounting, account
from adequacy.pairs.covariates import Covariate
from adequacy.pairs.export import as_columns
from adequacy.pairs.limits import LARGEST, SMALLEST
from adequacy.pairs.limits import MAX_PAIRS as MAX_PAIRS
from adequacy.pairs.limits import MIN_PAIRS as MIN_PAIRS
from adequacy.pairs.members import Members
from adequacy.pairs.origin import Origin
from adequacy.pairs.reading.assembly import assemble, require_enough
from adequacy.pairs.reading.frames import frame_table, sequence_table
from adequacy.pairs.reading.request import Request
from adequacy.pairs.resolution import Heap, infer_resolution
from adequacy.results import Array, FrozenDict, Result

ROUNDINGS = ("nearest", "down", "up")


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Pairs(Result):
    """A treated and a control outcome for each pair.

    Events are 0/1, true/false or yes/no; for other codes, `event_value` says which marks an event.
    `resolution` is the step that outcomes were rounded to (0: exact; None: inferred from ties and
    zeros), and `rounding` is "nearest", "down" or "up". A pair with a missing member is left out and
    listed in `dropped`.

    `covariates` maps names to a value for each pair. An arm's events, exposure or entry time may be one constant.
    `missing` lists the codes for a missing value; an empty list says that a number such as 999 is a true value.
    """

    members: Members
    covariates: Mapping[str, Covariate]
    rounding: str | None
    stated_resolution: float | None
    origin: Origin

    def __init__(
        self,
        treated: Any,
        control: Any,
        *,
        treated_event: Any = None,
        control_event: Any = None,
        covariates: Mapping[str, Any] | None = None,
        treated_exposure: Any = None,
        control_exposure: Any = None,
        treated_entry: Any = None,
        control_entry: Any = None,
        event_value: object = None,
        missing: object = None,
        resolution: float | None = None,
        rounding: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self._set(*assemble(*sequence_table(locals())), resolution, rounding)

    @classmethod
    def from_wide(
        cls,
        frame: Any,
        *,
        treated: str = "treated",
        control: str = "control",
        treated_event: str | int | None = None,
        control_event: str | int | None = None,
        pair: str | None = None,
        covariates: Iterable[str] | None = None,
        treated_exposure: str | float | None = None,
        control_exposure: str | float | None = None,
        treated_entry: str | float | None = None,
        control_entry: str | float | None = None,
        start: str | None = None,
        treated_start: str | None = None,
        control_start: str | None = None,
        follow_up: str | None = None,
        treated_follow_up: str | None = None,
        control_follow_up: str | None = None,
        date_format: str | None = None,
        event_value: object = None,
        missing: object = None,
        resolution: float | None = None,
        rounding: str | None = None,
        decimal: str | None = None,
    ) -> "Pairs":
        """From a data frame with one row per pair. `pair` optionally names a column of ids.

        `start` and `follow_up` are as in `from_long`, and serve both arms unless an arm has its own.
        """
        request = Request.of(locals())
        return cls.__new__(cls)._set(*assemble(frame_table(frame, request.wanted(), 1), request), resolution, rounding)

    @classmethod
    def from_long(
        cls,
        frame: Any,
        *,
        pair: str,
        arm: str,
        treated: object,
        outcome: str,
        event: str | None = None,
        control: object = None,
        sets: bool = False,
        covariates: Iterable[str] | None = None,
        exposure: str | float | None = None,
        entry: str | float | None = None,
        start: str | None = None,
        follow_up: str | None = None,
        date_format: str | None = None,
        event_value: object = None,
        missing: object = None,
        resolution: float | None = None,
        rounding: str | None = None,
        decimal: str | None = None,
    ) -> "Pairs":
        """From a data frame with one row per member. `treated` is the treated arm's label.

        `control` picks one of several other arms, and `sets` admits any number of members in each arm. With
        `start`, times are measured from that column's date. `follow_up` has the time of a censored member whose
        outcome is empty.
        """
        request = Request.of(locals())
        return cls.__new__(cls)._set(*assemble(frame_table(frame, request.wanted(), 2), request), resolution, rounding)

    @classmethod
    def of(
        cls,
        members: Members,
        covariates: Mapping[str, Covariate],
        resolution: float | None,
        rounding: str | None,
        origin: Origin | None = None,
    ) -> "Pairs":
        """From arrays that need no reading, as in a simulation."""
        origin = origin or Origin(("treated", "control"), ("treated", "control"))
        return cls.__new__(cls)._set(members, covariates, origin, resolution, rounding)

    def _set(
        self,
        members: Members,
        covariates: Mapping[str, Covariate],
        origin: Origin,
        resolution: float | None,
        rounding: str | None,
    ) -> "Pairs":
        if resolution is not None:
            resolution = require_number(resolution, "resolution", 0, LARGEST, closed=True)
        vars(self).update(
            members=members,
            covariates=FrozenDict(covariates),
            rounding=None if rounding is None else require_choice(rounding, ROUNDINGS, "rounding"),
            stated_resolution=resolution,
            origin=origin,
        )
        self._validate()
        return self

    def _validate(self) -> None:
        size = np.abs(self.members.values)
        self.require(
            (size <= LARGEST) & ((size >= SMALLEST) | (size == 0)),
            f"but an outcome must be finite, and 0 or between {SMALLEST:g} and {LARGEST:g} in size",
        )
        require_enough(len(self), self.origin)

    def require(self, good: Array, problem: str) -> None:
        """Refuse, naming the row and column, unless `good` holds for every outcome."""
        if not good.all():
            members, origin, bad = self.members, self.origin, np.flatnonzero(~good)
            index = bad[members.each(np.arange(len(self)))[bad].argmin()]
            column = origin.columns[int(index >= members.arms[1].start)]
            raise InputError(
                f"At {origin.noun} {members.rows[index]}, column {column!r}: the value is "
                f"{members.values[index]:g}, {problem} ({bad.size:,} of {good.size:,} values affected)."
            )

    def __len__(self) -> int:
        return self.members.n_sets

    @property
    def outcomes(self) -> Array:
        """The values of 1:1 pairs, with shape (2, pairs): treated, then control."""
        return self._by_arm(self.members.values)

    @property
    def events(self) -> Array:
        return self._by_arm(self.members.events)

    def _by_arm(self, values: Array) -> Array:
        if not self.members.paired:
            raise InputError("These matched sets are not all 1:1 pairs. Their values are in .members.")
        return values.reshape(2, -1)

    @property
    def treated(self) -> Array:
        return self.members.values[self.members.arms[0]]

    @property
    def control(self) -> Array:
        return self.members.values[self.members.arms[1]]

    @property
    def treated_event(self) -> Array:
        return self.members.events[self.members.arms[0]]

    @property
    def control_event(self) -> Array:
        return self.members.events[self.members.arms[1]]

    @property
    def dropped(self) -> tuple[str, ...]:
        """Ids, or else row labels, of the pairs or sets left out for a missing value."""
        return self.origin.dropped

    @cached_property
    def censored(self) -> bool:
        return not self.members.events.all()

    @property
    def resolution(self) -> float:
        """The rounding step, as stated or as ties and zeros show it. 0 means exact."""
        return self._grid[0]

    @property
    def heap(self) -> Heap | None:
        """The grid that many values lie on, if no resolution is stated and they are not all its multiples."""
        return self._grid[1]

    @cached_property
    def _grid(self) -> tuple[float, Heap | None]:
        if self.stated_resolution is not None:
            return self.stated_resolution, None
        # Censored times tie at the end of follow-up without being rounded.
        return infer_resolution(self.members.values[self.members.events])

    @cached_property
    def accounting(self) -> Accounting:
        return account(self.members)

    @cached_property
    def design(self) -> frozenset[str]:
        """What these data have beyond 1:1 pairs with covariates."""
        members = self.members
        has = {"sets": not members.paired, "entry": members.entry is not None, "exposure": members.exposure is not None}
        return frozenset(name for name, present in has.items() if present)

    def to_frame(self) -> Any:
        """A pandas data frame with one row per pair, or one per member if any set is larger."""
        import pandas as pd

        return pd.DataFrame(as_columns(self.members, self.covariates))


def require_pairs(pairs: object) -> None:
    if not isinstance(pairs, Pairs):
        raise InputError(
            f"Expected Pairs, not {type(pairs).__name__}. Build them with Pairs(treated, control), "
            "Pairs.from_wide, Pairs.from_long or read_pairs."
        )
