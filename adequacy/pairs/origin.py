"""Where the pairs came from, and what was left out on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The units of time that can be named, in seconds.
TIME_UNITS = {
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "days": 86_400,
    "weeks": 604_800,
    "months": 2_629_800,
    "years": 31_557_600,
}


@dataclass(frozen=True, eq=False)
class Origin:
    """For messages and labels.

    `dropped` has the id of each pair or set that was left out, and `dropped_for` sorts them by what was missing, such
    as "member" or "covariate age". `dropped_members` sorts likewise the rows left out of sets that were kept.
    `other_arms` counts the rows of each arm that was not compared, and `joined` those that continued a person's
    follow-up. `roles` gives each arm's column or constant for the exposure, entry and so on. `event_coding` says what
    each code means: "event", "censored" or "competing".
    """

    arms: tuple[str, str] = ("treated", "control")
    columns: tuple[str, str] = ("treated", "control")
    noun: str = "index"
    id_name: str = "index"
    dropped: tuple[str, ...] = ()
    dropped_for: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    dropped_members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    other_arms: Mapping[str, int] = field(default_factory=dict)
    joined: int = 0
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    event_coding: Mapping[str, str] = field(default_factory=dict)
    outcome_coding: Mapping[str, int] = field(default_factory=dict)
    missing_codes: tuple[str, ...] = ()
    unused_status: tuple[str, ...] = ()
    unused_exposure: tuple[str, ...] = ()
    unit: str | None = None
    case_control: bool = False
    source: str | None = None
    sheet: str | None = None
    row_names: bool = False

    @property
    def causes(self) -> list[str]:
        """The codes of the competing events, in the order of `Members.cause`."""
        return [code for code, meaning in self.event_coding.items() if meaning == "competing"]
