"""The one error users see, and the option checks that raise it."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """The data or an option cannot be used. The message says where, and what to do.

    Examples
    --------
    >>> import adequacy as aq
    >>> aq.datasets.load("twins")
    Traceback (most recent call last):
    adequacy.errors.InputError: Unknown example 'twins'. Choose from: diabetic, ...
    """


def require_choice(value: object, valid: Collection[str], what: str) -> str:
    if not (isinstance(value, str) and value in valid):
        raise InputError(f"Unknown {what} {value!r}. Choose from: {', '.join(valid)}.")
    return value


def require_number(
    value: object, what: str, low: float = -math.inf, high: float = math.inf, *, closed: bool = False
) -> float:
    """A finite number strictly between the bounds; `closed` admits the lower one."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if low < number < high or (closed and number == low):
            return number
    ends = {"at least" if closed else "above": low, "below": high}
    bounds = [f"{side} {end:g}" for side, end in ends.items() if math.isfinite(end)]
    raise InputError(f"{what} must be a finite number {' and '.join(bounds)}".strip() + f", not {value!r}.")


def require_integer(value: object, what: str, low: int, high: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    bounds = f"from {low:,} to {high:,}" if math.isfinite(high) else f"of at least {low:,}"
    raise InputError(f"{what} must be a whole number {bounds}, not {value!r}.")


def require_level(confidence_level: object) -> float:
    return require_number(confidence_level, "confidence_level", 0, 1)
