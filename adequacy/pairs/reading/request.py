"""What the user asked to be read: the column, or the constant, for each role."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice
from adequacy.pairs.reading.labels import EVENT_CODES, as_label, header_key
from adequacy.pairs.reading.missing import Missing, as_float


@dataclass(frozen=True)
class _Default:
    """A constant that cannot be taken for the name of a column, as 0 and 1 can."""

    value: int

    def __str__(self) -> str:
        return str(self.value)


# What an arm gets when only the other arm's is given. These roles alone may be constants.
_DEFAULTS = {"event": None, "exposure": _Default(1), "entry": _Default(0)}
_ROLES = (*_DEFAULTS, "start", "follow_up")
_NO_ARM = (
    " The members of a pair must differ in some treatment or exposure, and arm is the column that says which is which."
    " If they are interchangeable, as duplicates are, there is no effect to estimate: put them in two columns, and"
    " `precision` gives their error variance."
)


@dataclass(frozen=True)
class Request:
    """`roles` has one entry for each role with a row per member, and two (treated, control) with a row per pair."""

    roles: Mapping[str, tuple[Any, ...]]
    covariates: Mapping[str, Any]
    pair: Any = None
    arm: Any = None
    treated: object = None
    control: object = None
    sets: bool = False
    event_value: object = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Missing = field(default_factory=Missing)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Request":
        """From the keywords of `Pairs.from_long` or `Pairs.from_wide`."""
        get = options.get
        if "arm" not in options:
            roles = {"outcome": (options["treated"], options["control"])} | _by_arm(options)
        elif absent := [name for name in ("pair", "arm", "treated", "outcome") if get(name) is None]:
            raise InputError(
                f"A table with one row per member also needs: {', '.join(absent)}.{_NO_ARM * ('arm' in absent)}"
            )
        else:
            roles = {role: (get(role),) for role in ("outcome", *_ROLES) if get(role) is not None}
        if get("decimal") is not None:
            require_choice(get("decimal"), (".", ","), "decimal mark")
        if get("event_value") is not None and "event" not in roles:
            raise InputError("event_value is given, but no event column is named.")
        if get("date_format") is not None and "start" not in roles:
            raise InputError("date_format is given, but no start column is named.")
        if get("sets") not in (None, True, False):
            raise InputError(f"sets must be True or False, not {get('sets')!r}. Name the column of set ids with pair=.")
        plain = {name: get(name) for name in ("pair", "arm", "treated", "control", "event_value", "decimal")}
        missing, covariates = Missing.declared(get("missing")), _covariates(get("covariates"))
        return cls(roles, covariates, **plain, sets=bool(get("sets")), date_format=get("date_format"), missing=missing)

    def may_be_constant(self, role: str, key: Any) -> bool:
        if role not in _DEFAULTS or not isinstance(key, str | Real | np.bool_ | _Default):
            return False
        label = as_label(key)
        coded = label in EVENT_CODES or (self.event_value is not None and label == as_label(self.event_value))
        return not isinstance(key, str) or as_float(label) is not None or (role == "event" and coded)

    def wanted(self, outcomes: Iterable[Any] | None = None, by: Any = None) -> "Wanted":
        """The columns to find. Those that describe a set, such as age, may serve in several roles."""
        events = [key for key in self.roles.get("event", ()) if not self.may_be_constant("event", key)]
        outcomes = list(self.roles["outcome"] if outcomes is None else outcomes)
        own = [self.arm, *outcomes, *events]
        every = [(role, key) for role, keys in self.roles.items() if role != "outcome" for key in keys]
        shared = [key for role, key in every if role != "event" and not self.may_be_constant(role, key)]
        shared = [key for key in (self.pair, by, *shared, *self.covariates.values()) if key is not None]
        for key in (*own, *shared):
            if not isinstance(key, str | Real | tuple | None):
                raise InputError(f"Expected a column's name, not {type(key).__name__}.")
        optional = [key for role, key in every if self.may_be_constant(role, key)]
        ids = {header_key(self.pair), header_key(by)}
        numeric = [key for key in (*outcomes, *shared) if header_key(key) not in ids]
        if self.decimal == "," or self.date_format:
            numeric = []
        return Wanted([key for key in own if key is not None], list(dict.fromkeys(shared)), optional, numeric)


@dataclass(frozen=True)
class Wanted:
    """Columns with a role of their `own`, columns that may be `shared`, and constants unless a column is so named.

    A `numeric` column's text need not be kept where it is a plain number.
    """

    own: list[Any]
    shared: list[Any]
    optional: list[Any]
    numeric: list[Any]

    @property
    def names(self) -> list[Any]:
        return [*self.shared, *self.own]


def _by_arm(options: Mapping[str, Any]) -> dict[str, tuple[Any, ...]]:
    roles = {}
    for role in _ROLES:
        keys = [options.get(f"{arm}_{role}") for arm in ("treated", "control")]
        if all(key is None for key in keys) and options.get(role) is None:
            continue
        default = _DEFAULTS.get(role) if options.get(role) is None else options[role]
        if default is None and any(key is None for key in keys):
            hint = " For an arm with no censoring, give the constant 1." * (role == "event")
            raise InputError(f"Give both treated_{role} and control_{role}, or neither.{hint}")
        roles[role] = tuple(default if key is None else key for key in keys)
    return roles


def _covariates(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    names = (
        [] if given is None else list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    if len(set(map(str, names))) < len(names):
        raise InputError("A covariate is named twice. Name each column once.")
    return {str(name): name for name in names}
