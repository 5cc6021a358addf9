"""Finding the visits at which events were recorded, though uneven or a few days early or late."""

import math

import numpy as np

from adequacy.results import Array

_BINS = 2048
_MOST_VISITS = 130
# Fewer events than this cannot show a pattern of visits beyond chance.
_LEAST_EVENTS = 20


def find_visits(times: Array, step: float, *, jittered: bool) -> Array | None:
    """Zero and then the visits, if the event times cluster at three or more. The last gap repeats after them.

    `step` is the times' resolution. Without `jittered`, no regular schedule is sought between the steps.
    """
    if times.size < _LEAST_EVENTS or not (top := np.partition(times, last := int(0.995 * (times.size - 1)))[last]):
        return None
    if not (jittered and (period := _period(times, top, step))):
        return _clusters(times, top, step)
    uneven = _clusters(np.rint(times / period) * period, top, period)
    return np.arange(2) * period if uneven is None else uneven


def _period(times: Array, top: float, step: float) -> float:
    """The spacing of a regular schedule near whose multiples nearly all the times lie, or 0.

    The mean of cos(2πt/period) is then near 1, and that at twice the period is not. For a smooth density the
    difference has a standard deviation of at most 1/√n, and five of those allow for the search.
    """
    counts = np.bincount(np.rint(times[times <= top] * (_BINS / top)).astype(np.intp))
    cosine, n = np.fft.rfft(counts, 16 * _BINS).real / counts.sum(), counts.sum()
    cycles = np.arange(48, 16 * min(_MOST_VISITS, top / (5 * step) if step else math.inf), 2).astype(np.intp)
    excess = np.where(cosine[cycles] > 0.7, cosine[cycles] - np.maximum(cosine[cycles // 2], 0), 0)
    if excess.max(initial=0) < max(0.5, min(5 / math.sqrt(n), 0.9)):
        return 0.0
    # Of the periods that fit nearly as well, the longest: the others divide it.
    near = np.flatnonzero(excess > excess.max() - 0.1)
    period = 16 * top / cycles[max(near[near <= near[0] + 4], key=lambda i: excess[i])]
    multiples = np.rint(times / period)
    shares = np.unique(multiples, return_counts=True)[1] / times.size
    return float(times @ multiples / (multiples @ multiples)) if shares.size >= 3 and shares.max() < 0.8 else 0.0


def _clusters(times: Array, top: float, step: float) -> Array | None:
    """Visits at any times, if gaps take up much of the time between the first and the last."""
    width = top / min(_BINS, 4 * times.size)
    width = math.ceil(width / step) * step if step else width
    bins = np.minimum((times + step / 2) / width, top / width + 2).astype(np.intp)
    gap = _gaps(np.bincount(bins))
    starts = np.flatnonzero(np.diff(gap, prepend=True) & ~gap)
    if starts.size < 3 or gap[bins.min() : starts[-1]].mean() < 0.4:
        return None
    # A sparse visit can lie within a gap, or after the last, so an empty stretch half as long as the least gap parts two.
    distinct, counts = np.unique(times[~gap[bins] | (times.size < 2000)], return_counts=True)
    cuts = np.flatnonzero(np.diff(distinct) > max(np.diff(starts).min() * width / 3, 1.5 * step)) + 1
    visits = [0.0]
    for values, weights in zip(np.split(distinct, cuts), np.split(counts, cuts), strict=True):
        centre = float(np.average(values, weights=weights))
        spread = math.sqrt(np.average((values - centre) ** 2, weights=weights))
        # Being early or late is small beside the wait since the last visit. Otherwise each value is a visit.
        visits += [centre] if 3 * spread < centre - visits[-1] else values[values > 0].tolist()
    return np.array(visits) if 3 < len(visits) <= _MOST_VISITS else None


def _gaps(counts: Array) -> Array:
    """The bins that lie in a stretch with far fewer events than the equal stretch on each side.

    Far fewer is under a quarter as many, by a margin of 8. A smooth density does that less than once in a million.
    """
    widths = np.unique(np.rint(2 ** np.arange(0, np.log2(max(counts.size / 2, 2)), 0.5)).astype(np.intp))[:, None]
    starts, through = np.arange(counts.size), np.r_[0, np.cumsum(counts)]
    before, start, end, after = (through.take(starts + k * widths, mode="clip") for k in (-1, 0, 1, 2))
    scale, first = np.nonzero(np.minimum(start - before, after - end) >= 4 * (end - start) + 8)
    opened = np.bincount(first, minlength=counts.size + 1)
    return np.cumsum(opened - np.bincount(first + widths[scale, 0], minlength=counts.size + 1))[:-1] > 0
