"""What the user asked to be read: the column, or the constant, for each role."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice
from adequacy.pairs.data import LongOptions, WideOptions, require_rounding
from adequacy.pairs.origin import TIME_UNITS
from adequacy.reading.columns import YES_NO, header_key, same_label
from adequacy.reading.numbers import Missing

type Options = Mapping[str, Any]
# Each role's column or constant: one with a row per member, and a treated and a control one with a row per pair.
type Keys = dict[str, tuple[Any, ...]]
_ROLES = ("event", "exposure", "entry", "frequency", "lower", "start", "follow_up", "member", "cluster")
# What an arm gets when only the other arm's is given. No column has such a name.
_DEFAULTS = {"exposure": "1 ", "entry": "0 ", "member": "none "}
_NO_ARM = (
    " The members of a pair must differ in some treatment or exposure, and arm is the column that says which is which."
    " If they are interchangeable, as duplicates are, there is no effect to estimate: put them in two columns, and"
    " `precision` gives their error variance."
)


@dataclass(frozen=True)
class Request:
    """A covariate's role is "covariate NAME", and an adjuster's "adjuster NAME"."""

    keys: Keys
    options: Options
    missing: Missing
    long: bool

    @classmethod
    def of(cls, options: Options, *, long: bool) -> Request:
        """From the keywords of `Pairs.from_long` or `Pairs.from_wide`."""
        options = {name: value for name, value in options.items() if value is not None}
        require_options(options, LongOptions if long else WideOptions, f"{'long' if long else 'wide'}-form option")
        keys = _long_keys(options) if long else _wide_keys(options)
        for option, role in (("covariates", "covariate"), ("adjust", "adjuster")):
            for name, key in _named(options.get(option, ())).items():
                by_arm = role == "adjuster" and not long
                if by_arm and not (isinstance(key, list | tuple) and len(key) == 2):
                    raise InputError(
                        f"With one row per pair, the adjuster {name!r} needs a treated and a control column, as in "
                        "adjust={'bmi': ('bmi_1', 'bmi_0')} (--adjust bmi=bmi_1,bmi_0)."
                    )
                keys[f"{role} {name}"] = tuple(key) if by_arm else (key,) * len(keys["outcome"])
        for key in sum(keys.values(), ()):
            if not isinstance(key, str | Real | np.bool_ | tuple):
                raise InputError(f"Expected a column's name, not {type(key).__name__}. For a matrix, use read_many.")
        _require_settings(options, keys)
        return cls(keys, options, Missing.declared(options.get("missing")), long)

    def constant(self, role: str, key: object) -> float | None:
        """The number that this stands for, if it can be one and no column has just that name."""
        label = header_key(key)
        if role == "event" and (same_label(key, 1) or same_label(key, self.options.get("event_value"))):
            return 1.0
        if role in ("member", "frequency") and label == "none":
            return 1.0
        label = YES_NO.get(label, label)
        return float(label) if role in _ROLES[:4] and re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", label) else None

    def leaves_open(self, role: str) -> bool:
        """Whether nothing was said of this role, or one arm has a column for it and nothing was said of the other."""
        keys = self.keys.get(role)
        return not keys or (_DEFAULTS.get(role) in keys and any(self.constant(role, key) is None for key in keys))

    def wanted(self) -> list[object]:
        """The columns that must be there."""
        named = (key for role, keys in self.keys.items() for key in keys if self.constant(role, key) is None)
        return list(dict.fromkeys(named))


def require_options(options: Iterable[str], valid: type, what: str) -> None:
    for name in options:
        require_choice(name, valid.__annotations__, what)


def _long_keys(options: Options) -> Keys:
    if absent := [name for name in ("pair", "arm", "treated", "outcome") if name not in options]:
        hint = _NO_ARM if "arm" in absent else ""
        raise InputError(f"A table with one row per member also needs: {', '.join(absent)}.{hint}")
    return {role: (options[role],) for role in ("outcome", "pair", "arm", *_ROLES) if role in options}


def _wide_keys(options: Options) -> Keys:
    keys = {"outcome": (options.get("treated", "treated"), options.get("control", "control"))}
    for role in ("pair", *_ROLES):
        if options.keys() & {role, f"treated_{role}", f"control_{role}"}:
            shared = options.get(role, _DEFAULTS.get(role))
            keys[role] = options.get(f"treated_{role}", shared), options.get(f"control_{role}", shared)
            if any(key is None for key in keys[role]):
                hint = " For an arm with no censoring, give the constant 1." if role == "event" else ""
                raise InputError(f"Give both treated_{role} and control_{role}, or neither.{hint}")
    return keys


def _named(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    names = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if len({*map(str, names)}) < len(names):
        raise InputError("A covariate or adjuster is named twice. Name each column once.")
    return {str(name): name for name in names}


def _require_settings(options: Options, keys: Keys) -> None:
    require_rounding(options.get("resolution"), options.get("rounding"))
    require_choice(options.get("decimal", "."), (".", ","), "decimal mark")
    require_choice(options.get("time_unit", "days"), TIME_UNITS, "time_unit")
    for option, role in (("censored_value", "event"), ("date_format", "start")):
        if option in options and role not in keys:
            raise InputError(f"{option} is given, but no {role} column is named.")
    if "lower" in keys and (options.get("resolution") or "rounding" in options):
        raise InputError("With lower=, each time has its own bounds. Leave out resolution and rounding.")
    for option in ("sets", "case_control"):
        if options.get(option, True) not in (True, False):
            raise InputError(f"{option} must be True or False, not {options[option]!r}.")
