"""Matched pairs: validated once, then never changed."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice, require_number
from adequacy.pairs.covariates import Covariate
from adequacy.pairs.members import Members
from adequacy.pairs.reading import tables
from adequacy.pairs.resolution import Heap, infer_resolution
from adequacy.results import Array, FrozenDict, Result

MIN_PAIRS, MAX_PAIRS = 3, 10_000_000
# Beyond these sizes, powers of an outcome leave the range of a float.
SMALLEST, LARGEST = 1e-50, 1e50
ROUNDINGS = ("nearest", "down", "up")


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the pairs came from, for messages and labels."""

    arms: tuple[str, str]
    columns: tuple[str, str]
    noun: str = "index"
    id_name: str = "index"
    dropped: tuple[str, ...] = ()
    event_coding: Mapping[str, bool] = field(default_factory=dict)
    unused_status: tuple[str, ...] = ()
    source: str | None = None
    unused_exposure: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Pairs(Result):
    """A treated and a control outcome for each pair.

    Events are 0/1, true/false or yes/no; for other codes, `event_value` says which marks an event.
    `resolution` is the step that outcomes were rounded to (0: exact; None: inferred from ties and
    zeros), and `rounding` is "nearest", "down" or "up". A pair with a missing member is left out and
    listed in `dropped`.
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
        event_value: object = None,
        resolution: float | None = None,
        rounding: str | None = None,
        decimal: str | None = None,
    ) -> None:
        require_size(treated, 1)
        given = [(_name(treated, "treated"), treated), (_name(control, "control"), control)]
        if given[0][0] == given[1][0]:
            given = [("treated", treated), ("control", control)]
        events = [("treated_event", treated_event), ("control_event", control_event)]
        columns = tables.aligned(given + [event for event in events if event[1] is not None])
        table = tables.Table({}, tables.glimpse(columns[0].rows))
        members = tables.wide_members(columns[:2], columns[2:], table, event_value=event_value, decimal=decimal)
        self._fill(members, resolution, rounding)

    @classmethod
    def from_wide(
        cls,
        frame: Any,
        *,
        treated: str = "treated",
        control: str = "control",
        treated_event: str | None = None,
        control_event: str | None = None,
        pair: str | None = None,
        event_value: object = None,
        resolution: float | None = None,
        rounding: str | None = None,
        decimal: str | None = None,
    ) -> "Pairs":
        """From a data frame with one row per pair. `pair` optionally names a column of ids."""
        table = _table(frame, tables.named(treated, control, treated_event, control_event, pair), 1)
        members = tables.wide_members(
            [table.columns[treated], table.columns[control]],
            [table.columns[name] for name in tables.named(treated_event, control_event)],
            table,
            ids=None if pair is None else table.columns[pair],
            event_value=event_value,
            decimal=decimal,
        )
        return cls.__new__(cls)._fill(members, resolution, rounding)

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
        event_value: object = None,
        resolution: float | None = None,
        rounding: str | None = None,
        decimal: str | None = None,
    ) -> "Pairs":
        """From a data frame with one row per member. `treated` is the treated arm's label."""
        members = tables.long_members(
            _table(frame, tables.named(pair, arm, outcome, event), 2),
            pair=pair,
            arm=arm,
            treated=treated,
            outcome=outcome,
            event=event,
            event_value=event_value,
            decimal=decimal,
        )
        return cls.__new__(cls)._fill(members, resolution, rounding)

    def _fill(self, members: tables.Layout, resolution: float | None, rounding: str | None) -> "Pairs":
        require_size(members.ids, 1)
        outcomes, rows = members.outcomes, members.rows
        events = np.ones(outcomes.shape, bool) if members.events is None else members.events
        missing = (np.isnan(outcomes) | np.isnan(events)).any(axis=0)
        dropped = tuple(map(str, members.ids[missing]))
        if dropped:
            outcomes, events, rows = outcomes[:, ~missing], events[:, ~missing], rows[:, ~missing]
        origin = Origin(
            members.arms,
            members.columns,
            members.noun,
            members.id_name,
            dropped,
            members.event_coding,
            members.unused_status,
            members.source,
        )
        flat = Members(outcomes.flatten(), events.astype(bool).ravel(), np.ones(outcomes.shape, np.int32), rows.ravel())
        return self._set(flat, {}, origin, resolution, rounding)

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
        if len(self) < MIN_PAIRS:
            raise InputError(
                f"At least {MIN_PAIRS} complete pairs are needed, but there are {len(self)} "
                f"({len(self.dropped)} left out for a missing member)."
            )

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
        """Ids, or else row labels, of the pairs left out for a missing member."""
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
    def accounting(self) -> "Accounting":
        per_pair = np.bincount(self.events.sum(axis=0), minlength=3)
        return Accounting(
            pairs_by_events=tuple(per_pair.tolist()),
            events_by_arm=tuple(self.events.sum(axis=1).tolist()),
            ties=int(np.sum((self.treated == self.control) & self.events.all(axis=0))),
            zeros=int(np.sum(self.outcomes == 0)),
        )

    @cached_property
    def design(self) -> frozenset[str]:
        """What these data have beyond 1:1 pairs with covariates."""
        members = self.members
        has = {"sets": not members.paired, "entry": members.entry is not None, "exposure": members.exposure is not None}
        return frozenset(name for name, present in has.items() if present)

    def to_frame(self) -> Any:
        """A pandas data frame with one row per pair."""
        import pandas as pd

        columns = {"treated": self.treated, "control": self.control}
        if self.censored:
            columns |= {"treated_event": self.treated_event * 1, "control_event": self.control_event * 1}
        return pd.DataFrame(columns)


@dataclass(frozen=True)
class Accounting:
    """Pairs with 0, 1 and 2 events; treated and control events; pairs of equal event times; zeros."""

    pairs_by_events: tuple[int, ...]
    events_by_arm: tuple[int, ...]
    ties: int
    zeros: int


def require_pairs(pairs: object) -> None:
    if not isinstance(pairs, Pairs):
        raise InputError(
            f"Expected Pairs, not {type(pairs).__name__}. Build them with Pairs(treated, control), "
            "Pairs.from_wide, Pairs.from_long or read_pairs."
        )


def require_size(rows: object, per_pair: int) -> None:
    if isinstance(rows, Sized) and getattr(rows, "shape", None) != () and len(rows) > per_pair * MAX_PAIRS:
        raise InputError(f"There are more than {MAX_PAIRS:,} pairs, which is the limit. Analyse a random sample.")


def _table(frame: Any, wanted: list[str], rows_per_pair: int) -> tables.Table:
    if isinstance(frame, tables.Table):
        return frame
    require_size(frame, rows_per_pair)
    return tables.frame_table(frame, wanted)


def _name(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else default
