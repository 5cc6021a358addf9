"""Matched pairs: validated once, then never changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, Unpack

import numpy as np
lazy import pandas as pd

from adequacy.errors import InputError, require_choice, require_number
from adequacy.pairs import variables
from adequacy.pairs.accounting import Accounting, account
from adequacy.pairs.assembly import Parts
from adequacy.pairs.export import as_columns
from adequacy.pairs.limits import LARGEST, SMALLEST
from adequacy.pairs.members import Members
from adequacy.pairs.origin import Origin
from adequacy.pairs.recording import ROUNDINGS, Recording
from adequacy.pairs.recording.steps import Steps, infer_steps
from adequacy.pairs.variables import Adjusters, Covariate
from adequacy.results import Array, Result
lazy from adequacy.pairs.links import Links
lazy from adequacy.reading.frames import read_frame, read_sequences


class _Options(TypedDict, total=False):
    covariates: Any
    adjust: Any
    cluster: object
    frequency: object
    event_value: object
    censored_value: object
    missing: object
    resolution: float | None
    rounding: str | None
    decimal: str | None
    time_unit: str | None
    case_control: bool | None


class ArmOptions(_Options, total=False):
    """The keywords of `Pairs`."""

    treated_event: object
    control_event: object
    treated_exposure: object
    control_exposure: object
    treated_entry: object
    control_entry: object
    treated_lower: object
    control_lower: object
    treated_member: object
    control_member: object


class _TableOptions(_Options, total=False):
    member: str | None
    start: str | None
    follow_up: str | None
    date_format: str | None


class WideOptions(ArmOptions, _TableOptions, total=False):
    """The keywords of `Pairs.from_wide`."""

    treated: str
    control: str
    pair: str | None
    treated_start: str | None
    control_start: str | None
    treated_follow_up: str | None
    control_follow_up: str | None


class LongOptions(_TableOptions, total=False):
    """The keywords of `Pairs.from_long`."""

    pair: str
    arm: str
    treated: object
    control: object
    outcome: str
    event: str | None
    sets: bool
    exposure: str | float | None
    entry: str | float | None
    lower: str | None


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Pairs(Result):
    """A treated and a control outcome for each pair, or for each member of a larger matched set.

    A pair with a missing member is left out, and listed in `dropped`. For a data frame use `from_wide` or
    `from_long`, and for a file `read_pairs`.

    Parameters
    ----------
    treated, control : sequence
        Times, measurements, counts or yes/no outcomes. Series are matched on their index.
    treated_event, control_event : sequence or constant, optional
        1, true or yes for an event, and 0, false or no for a censored time.
    event_value, censored_value : optional
        The code for an event, and the code or codes for a censored time. Any further code is a competing event.
        Without events, `event_value` is the level of a two-level outcome that counts as yes.
    covariates : mapping, optional
        A value for each pair, by name. Is the effect the same at every value?
    adjust : mapping, optional
        The treated and the control members' values, by name, of what the matching left unbalanced.
    cluster : sequence, optional
        Pairs with the same label are dependent.
    treated_member, control_member : sequence, optional
        Each member's id. Pairs that share a person are dependent.
    frequency : sequence, optional
        The number of pairs that each entry stands for.
    treated_exposure, control_exposure : sequence or constant, optional
        The time at risk, area or live time behind a count.
    treated_entry, control_entry : sequence or constant, optional
        The time at which a member came under observation.
    treated_lower, control_lower : sequence, optional
        The last time at which a member was known to have had no event. The outcome is then an upper bound.
    resolution : float, optional
        The step that outcomes were rounded to, or 0 if exact. By default it is inferred from ties and zeros.
    rounding : {"nearest", "down", "up"}, optional
        By default each is allowed for, where it matters.
    time_unit : {"seconds", "minutes", "hours", "days", "weeks", "months", "years"}, optional
        The unit of times, or of a count's exposure. It affects only how rates are written.
    case_control : bool, optional
        Whether the arms are cases and controls, and the outcome an exposure. By default it is so if the treated arm
        is called "case".
    missing : list, optional
        Codes for a missing value. An empty list says that a number such as 999 is a true value.
    decimal : {".", ","}, optional
        The decimal mark, where text could be read two ways.

    Attributes
    ----------
    treated, control, treated_event, control_event : ndarray
        The members of the sets that are used.
    dropped : tuple of str
        The ids, or else row labels, of the sets left out.

    Examples
    --------
    >>> import adequacy as aq
    >>> pairs = aq.Pairs([5.2, None, 1.4, 8.0], [3.1, 2.2, 0.9, 4.5])
    >>> len(pairs), pairs.dropped
    (3, ('1',))
    """

    parts: Parts
    rounding: str | None
    stated_resolution: float | None

    def __init__(self, treated: Iterable[object], control: Iterable[object], **options: Unpack[ArmOptions]) -> None:
        vars(self).update(vars(read_sequences(treated, control, options)))

    @staticmethod
    def from_wide(frame: object, **options: Unpack[WideOptions]) -> Pairs:
        """Pairs from a data frame with one row for each pair.

        Parameters
        ----------
        frame : data frame or mapping of columns
        treated, control : str, default "treated" and "control"
            The columns of outcomes.
        pair : str, optional
            A column of ids, by which dropped pairs are listed.
        covariates : list of str, optional
        adjust : mapping, optional
            Each adjuster's treated and control column, as in ``{"bmi": ("bmi_1", "bmi_0")}``.
        start, follow_up, date_format, member : str, optional
            As in `from_long`. They serve both arms, unless an arm has its own, such as `treated_start`.
        **options
            Those of `Pairs`, with columns' names in place of sequences.

        Examples
        --------
        >>> import adequacy as aq
        >>> table = {"after": ["yes", "yes", "no"], "before": ["yes", "no", "yes"], "count": [20, 9, 4]}
        >>> len(aq.Pairs.from_wide(table, treated="after", control="before", frequency="count"))
        33
        """
        return read_frame(frame, options, long=False)

    @staticmethod
    def from_long(frame: object, **options: Unpack[LongOptions]) -> Pairs:
        """Pairs or larger sets from a data frame with one row for each member.

        Parameters
        ----------
        frame : data frame or mapping of columns
        pair, arm, outcome : str
            The columns of set ids, arm labels and outcomes.
        treated : object
            The treated arm's label. `control` picks one of several other arms.
        sets : bool, default False
            Whether an arm may have several members.
        event, exposure, entry, lower, cluster, frequency : str, optional
            Columns, with the meanings given for `Pairs`. `exposure`, `entry` and `frequency` may be constants.
        covariates, adjust : list of str, optional
            Columns of numbers or factors. One column may be both.
        member : str, optional
            The column of people's ids, or "none". One person's consecutive (start, stop) rows are joined.
        start, date_format : str, optional
            The column from which times are measured, and the form of its dates if that is unclear.
        follow_up : str, optional
            The column with the time of a censored member whose outcome is empty.
        **options
            The other options of `Pairs`.

        Examples
        --------
        >>> import adequacy as aq
        >>> table = {"id": [1, 1, 2, 2, 3, 3], "eye": ["laser", "none"] * 3, "months": [40, 12, 31, 35, 22, 9]}
        >>> aq.Pairs.from_long(table, pair="id", arm="eye", treated="laser", outcome="months").treated
        array([40., 31., 22.])
        """
        return read_frame(frame, options, long=True)

    @classmethod
    def of(cls, parts: Parts, resolution: float | None = None, rounding: str | None = None) -> Pairs:
        """From parts that need no reading, as in a simulation."""
        pairs = cls.__new__(cls)
        vars(pairs).update(parts=parts, rounding=rounding, stated_resolution=resolution)
        return pairs

    def validated(self) -> Pairs:
        """These pairs, provided that every value and variable can be used."""
        size = np.abs(self.members.values)
        self.require(
            self.members.values != np.inf,
            "but an outcome must be finite. If it is a time's upper bound, name the lower one with lower= (--lower)",
        )
        self.require(
            (size <= LARGEST) & ((size >= SMALLEST) | (size == 0)),
            f"but an outcome must be finite, and 0 or between {SMALLEST:g} and {LARGEST:g} in size",
        )
        for variable in (*self.parts.covariates, *self.parts.adjusters):
            variables.require_levels(variable, len(self))
        for variable in self.parts.covariates:
            variables.require_varying(self.covariates[variable.name], variable)
        if self.parts.adjusters:
            variables.require_distinct(self.adjusters, self.parts.adjusters, self.members)
        if self.members.cluster is not None and not np.ptp(self.members.cluster):
            raise InputError("Every set is in one cluster, which leaves nothing to measure the error by.")
        return self

    def require(self, good: Array, problem: str) -> None:
        """Refuse, naming the row and column, unless `good` holds for every outcome."""
        if not good.all():
            members = self.members
            bad = np.flatnonzero(~good)
            index = bad[members.sets[bad].argmin()]
            column = self.origin.columns[0 if members.treated[index] else 1]
            raise InputError(
                f"At {self.origin.noun} {members.rows[index]}, column {column!r}: the value is "
                f"{members.values[index]:g}, {problem} ({bad.size:,} of {good.size:,} values affected)."
            )

    def __len__(self) -> int:
        return self.members.n_sets

    @property
    def members(self) -> Members:
        return self.parts.members

    @property
    def origin(self) -> Origin:
        return self.parts.origin

    @cached_property
    def covariates(self) -> Mapping[str, Covariate]:
        return frozendict({each.name: Covariate.of(each, self.members) for each in self.parts.covariates})

    @cached_property
    def adjusters(self) -> Adjusters:
        return Adjusters.of(self.parts.adjusters, self.members)

    @cached_property
    def links(self) -> Links | None:
        """Which sets are dependent, if any are."""
        if self.members.person is None and self.members.cluster is None:
            return None
        links = Links(self.members)
        return links if links.total(np.ones(len(self))).max() > 1 else None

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
        return self.origin.dropped

    @cached_property
    def censored(self) -> bool:
        return not self.members.events.all()

    @cached_property
    def steps(self) -> Steps:
        if self.stated_resolution is not None or self.members.lower is not None:
            return Steps(self.stated_resolution or 0.0)
        # Censored times tie at the end of follow-up without being rounded.
        return infer_steps(self.members.event_values)

    @cached_property
    def recording(self) -> Recording:
        """How the values were recorded, if they are times."""
        return Recording(self.members, self.steps, self.stated_resolution is not None, self.rounding)

    @property
    def resolution(self) -> float:
        """The rounding step, as stated or as ties and zeros show it. 0 means exact."""
        return self.steps.resolution

    @cached_property
    def accounting(self) -> Accounting:
        return account(self.parts)

    @cached_property
    def design(self) -> frozenset[str]:
        """What these data have beyond independent 1:1 pairs with covariates."""
        members = self.members
        has = {
            "sets": not members.paired,
            "entry": members.entry is not None,
            "exposure": members.exposure is not None,
            "adjusters": bool(self.parts.adjusters),
            "links": self.links is not None,
        }
        return frozenset(name for name, present in has.items() if present)

    def to_frame(self) -> pd.DataFrame:
        """A pandas data frame with a row for each pair; or for each member, with larger sets, adjusters or links."""
        return pd.DataFrame(as_columns(self.parts, self.covariates.values()))


def require_pairs(pairs: object) -> None:
    if not isinstance(pairs, Pairs):
        raise InputError(
            f"Expected Pairs, not {type(pairs).__name__}. Build them with Pairs(treated, control), "
            "Pairs.from_wide, Pairs.from_long or read_pairs."
        )


def require_rounding(resolution: object, rounding: object) -> None:
    if resolution is not None:
        require_number(resolution, "resolution", 0, LARGEST, closed=True)
    if rounding is not None:
        require_choice(rounding, ROUNDINGS, "rounding")
