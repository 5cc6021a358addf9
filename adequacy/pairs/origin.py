"""Where the pairs came from, and what was left out on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Origin:
    """For messages and labels.

    `dropped` has the id of each pair or set that was left out, and `dropped_for` sorts them by what was missing:
    "member", "exposure", "entry" or "covariate NAME". `dropped_members` sorts likewise the rows left out of sets
    that were kept. `other_arms` counts the rows of each arm that was not compared. `exposure` and `entry` give each
    arm's column or constant, and `unit` is known only for durations and dates.
    """

    arms: tuple[str, str]
    columns: tuple[str, str]
    noun: str = "index"
    id_name: str = "index"
    dropped: tuple[str, ...] = ()
    event_coding: Mapping[str, bool] = field(default_factory=dict)
    unused_status: tuple[str, ...] = ()
    source: str | None = None
    unused_exposure: tuple[str, ...] = ()
    unused_entry: tuple[str, ...] = ()
    dropped_for: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    dropped_members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    other_arms: Mapping[str, int] = field(default_factory=dict)
    outcome_coding: Mapping[str, int] = field(default_factory=dict)
    exposure: tuple[str, ...] = ()
    entry: tuple[str, ...] = ()
    missing_codes: tuple[str, ...] = ()
    unit: str | None = None
    sheet: str | None = None
    row_names: bool = False
