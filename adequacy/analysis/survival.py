"""Kaplan and Meier's curve for each arm. They describe the arms, and take no account of the matching."""

from dataclasses import dataclass

import numpy as np

from adequacy.analysis.diagnostics import thinned
from adequacy.pairs import Pairs
from adequacy.results import Array, Curve

_MOST_MARKS = 200


@dataclass(frozen=True, eq=False)
class Arm:
    """The steps of the curve, its height at the censored times (if they are few), and the numbers at risk."""

    steps: Curve
    censored: Curve
    at_risk: Array


def extent(pairs: Pairs) -> tuple[float, float]:
    """The stretch of time to show. A long thin tail would squeeze the rest against the axis."""
    members = pairs.members
    most, last = np.quantile(members.values, [0.95, 1])
    start = 0.0 if members.entry is None else float(members.entry.min())
    return start, float(most if last - start > 2 * (most - start) > 0 else last)


def kaplan_meier(pairs: Pairs, times: Array) -> tuple[Arm, ...]:
    """The treated and the control arm, with the numbers at risk just before each of `times`."""
    members = pairs.members
    # A member who enters at zero is at risk of an event recorded as zero.
    entry = None if members.entry is None else np.where(members.entry > 0, members.entry, -1.0)
    return tuple(
        _arm(members.values[arm], members.events[arm], None if entry is None else entry[arm], times)
        for arm in members.arms
    )


def _arm(exit: Array, events: Array, entry: Array | None, times: Array) -> Arm:
    from statsmodels.duration.survfunc import SurvfuncRight  # takes a second to load

    start, end = 0.0 if entry is None else max(entry.min(), 0), exit.max()
    if entry is not None:
        exit, events, entry = (values[entry < exit] for values in (exit, events, entry))
    x, y = np.array([start]), np.ones(1)
    if events.any():
        with np.errstate(divide="ignore", invalid="ignore"):  # Greenwood's error, unused, where the curve ends
            fitted = SurvfuncRight(exit, events, entry=entry)
        x, y = np.r_[x, fitted.surv_times], np.r_[y, fitted.surv_prob]
    shown, lost = thinned(x.size), exit[~events]
    lost = lost if lost.size <= _MOST_MARKS else lost[:0]
    at_risk = [np.count_nonzero((exit >= time) & (entry is None or entry < time)) for time in times]
    return Arm(
        Curve(np.r_[x[shown], end], np.r_[y[shown], y[-1]]),
        Curve(lost, y[np.searchsorted(x, lost, "right") - 1]),
        np.array(at_risk),
    )
