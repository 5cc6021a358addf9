"""How times in months come to be recorded. Each gives the outcome and the other columns, for `curves.times`."""

import numpy as np

DAYS = 30.4375


def _found(visits, times, limits, bounds=False):
    """An event is found at the next visit, and follow-up ends at the last one attended. `visits` has a row a member."""
    visits = np.column_stack([np.zeros(times.size), visits])
    found = (visits < times[:, None]).sum(axis=1)
    last = (visits <= limits[:, None]).sum(axis=1) - 1
    rows = np.arange(times.size)
    at = visits[rows, np.minimum(found, last)]
    if bounds:
        return np.where(found <= last, at, np.inf), {"lower": visits[rows, np.minimum(found - 1, last)]}
    return np.rint(at * DAYS) / DAYS, {"event": (found <= last) * 1}


def _every(months, size):
    return np.multiply.outer(np.broadcast_to(months, size), np.arange(1, 26.0))


def jittered(days):
    """Quarterly visits, each early or late with this standard deviation."""

    def record(times, limits, treated, rng):
        visits = _every(3.0, times.size) + days / DAYS * rng.normal(size=(times.size, 25))
        return _found(np.sort(np.abs(visits), axis=1), times, limits)

    return record


def drifting(times, limits, treated, rng):
    """Each visit is three months after the last, give or take ten days."""
    return _found(np.cumsum(3 + 10 / DAYS * rng.normal(size=(times.size, 25)), axis=1), times, limits)


def partly_exact(times, limits, treated, rng):
    values, columns = _found(_every(3.0, times.size), times, limits)
    exact = (rng.random(times.size) < 0.3) & (columns["event"] > 0)
    return np.where(exact, np.rint(times * DAYS) / DAYS, values), columns


def centres(times, limits, treated, rng):
    """Each pair's centre sees it every 3, 4 or 6 months."""
    return _found(_every(np.tile(rng.choice([3.0, 4.0, 6.0], treated.sum()), 2), times.size), times, limits)


def heaped(times, limits, treated, rng):
    """Whole days, but 40% of events are recalled to the nearest six months."""
    values = np.minimum(times, limits)
    coarse = (times <= limits) & (rng.random(times.size) < 0.4)
    return np.where(coarse, np.rint(values / 6) * 6, np.rint(values * DAYS) / DAYS), {"event": (times <= limits) * 1}


def by_arm_stated(times, limits, treated, rng):
    """The arms are seen every 3 and every 6 months, and the user states the coarser step."""
    visits = _every(np.where(treated, 3.0, 6.0), times.size)
    values, columns = _found(visits, times, limits)
    return np.rint(values), columns | {"options": {"resolution": 6, "rounding": "up"}}


def by_arm_bounds(times, limits, treated, rng):
    return _found(_every(np.where(treated, 3.0, 6.0), times.size), times, limits, bounds=True)


def by_person_bounds(times, limits, treated, rng):
    """Each person's own irregular visits, 1 to 7 months apart."""
    return _found(np.cumsum(rng.uniform(1, 7, (times.size, 40)), axis=1), times, limits, bounds=True)


def by_arm_and_person_bounds(times, limits, treated, rng):
    """Each person's own visits, about 3 months apart in one arm and 6 in the other."""
    gaps = rng.uniform(0.8, 1.2, (times.size, 30)) * np.where(treated, 3, 6)[:, None]
    return _found(np.cumsum(gaps, axis=1), times, limits, bounds=True)


def as_years(times, limits, treated, rng):
    """Whole months, printed as years to one decimal, and here multiplied by 12 again."""
    return 12 * np.round(np.rint(np.minimum(times, limits)) / 12, 1), {"event": (times <= limits) * 1}


def whole_days(times, limits, treated, rng):
    return np.rint(np.minimum(times, limits) * DAYS) / DAYS, {"event": (times <= limits) * 1}


RECORDINGS = {
    "each visit 3 months after the last": drifting,
    "quarterly, with 30% dated exactly": partly_exact,
    "centres on 3, 4 and 6 months": centres,
    "40% heaped at 6 months": heaped,
    "arms on 3 and 6 months, `resolution=6`": by_arm_stated,
    "arms on 3 and 6 months, `lower=`": by_arm_bounds,
    "each person's own visits, `lower=`": by_person_bounds,
    "own visits, closer in one arm, `lower=`": by_arm_and_person_bounds,
    "months printed as years": as_years,
    "whole days": whole_days,
}
