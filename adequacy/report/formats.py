"""How numbers and users' own text are written."""

import math
import unicodedata
from collections.abc import Iterable

from adequacy.results import Interval


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs") else char for char in text)


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "none"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits <= abs(value) < 1e7:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.0f}"
    return f"{value:#.{digits}g}".rstrip(".") if value else "0"


def digits_for(*intervals: Interval, least: int = 3) -> int:
    """Enough significant digits to show the width of the narrowest interval."""
    ratios = [max(abs(low), abs(high)) / (high - low) for low, high in intervals if 0 < high - low < math.inf]
    narrowest = max((ratio for ratio in ratios if ratio < 1e10), default=1)  # any narrower is float error
    return max(least, math.ceil(math.log10(narrowest) + 1.3))


def spans(*intervals: Interval) -> str:
    digits = digits_for(*intervals)
    return " or ".join(f"{number(low, digits)} to {number(high, digits)}" for low, high in intervals)


def apart(treated: float, control: float) -> str:
    """With enough digits to show how the two differ."""
    digits = digits_for((min(treated, control), max(treated, control)))
    return f"{number(treated, digits)} against {number(control, digits)}"


def estimate(value: float, interval: Interval) -> str:
    return f"{number(value, digits_for(interval))} ({spans(interval)})"


def pvalue(value: float) -> str:
    """Never 0: far tails say more about a model's idealisations than about the data."""
    if value < 1e-15:
        return "< 1e-15"
    return f"{value:.3g}" if 0.04 < value < 0.06 else f"{value:.2g}"


def p_equals(value: float) -> str:
    return f"p {pvalue(value)}" if value < 1e-15 else f"p = {pvalue(value)}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def listing(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"
