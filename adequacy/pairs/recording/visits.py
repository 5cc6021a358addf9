"""Finding the visits at which events were recorded, though they are uneven or kept early or late."""

import math
from dataclasses import dataclass

import numpy as np

from adequacy.pairs.recording import thresholds
from adequacy.results import Array

_BINS = 1024
_PADDING = 8
_CANDIDATES = 6


@dataclass(frozen=True, eq=False)
class Visits:
    """`marks` are zero and then the visits, with the last gap repeating.

    If the schedule is not `readable`, they are only its rough period. `evidence` is a z-score, and `depth` the mean
    cosine of the events' phases: about the share that lie at a visit.
    """

    marks: Array
    readable: bool
    evidence: float = math.inf
    depth: float = 1.0


def find_visits(times: Array, step: float) -> Visits | None:
    """The visits at which these event times cluster, if any. `step` is their resolution."""
    if times.size < thresholds.LEAST_EVENTS:
        return None
    regular = _regular(times, step)
    if regular and regular.readable:
        period = regular.marks[1]
        return _uneven(np.rint(times / period) * period, period) or regular
    # Times without ties or a period were not taken from a calendar.
    uneven = _uneven(times, step) if step or regular else None
    return uneven if uneven and (uneven.readable or not regular) else regular


def late_start(times: Array, step: float) -> float:
    """The wait before events begin, if they then come at once at their full rate; otherwise 0.

    A first visit does that, even if it is kept too loosely for the later ones to show. So does a blanking period.
    A hazard that rises smoothly from zero is still rising after the wait.
    """
    wait = _quantile(times, thresholds.FIRST_EVENTS)
    if not 4 * step < wait < thresholds.SHORT_WAIT * _quantile(times, 0.5):
        return 0.0
    first, second, *later = np.histogram(times, wait * np.arange(5) * (1 + 1e-9))[0]
    return wait if second >= 2 * first + thresholds.SUDDEN and second >= np.mean(later) else 0.0


def _quantile(times: Array, share: float) -> float:
    position = int(share * (times.size - 1))
    return float(np.partition(times, position)[position])


def _regular(times: Array, step: float) -> Visits | None:
    """The longest period at which troughs are evident. Fourier's transform suggests a few to test."""
    top = _quantile(times, 0.98 if times.size < thresholds.FEW_EVENTS else 0.9)
    if top <= 3 * step:
        return None
    width = math.ceil(top / _BINS / step) * step if step else top / _BINS
    counts = np.bincount((times[times <= top] / width + 0.499).astype(np.intp))
    size = _BINS * _PADDING
    cosine = np.fft.rfft(counts, size).real * math.sqrt(2 / counts.sum())
    per_cycle = size * width / top
    tried = np.arange(round(2.9 * per_cycle), round(min(thresholds.MOST_VISITS * per_cycle, size / 2.5)))
    # A steep start to the density raises the cosine at twice the period too.
    excess = cosine[tried] - np.maximum(cosine[tried // 2], 0)
    is_peak = (cosine[tried] > cosine[tried - 1]) & (cosine[tried] >= cosine[tried + 1])
    peaks = np.flatnonzero(is_peak & (excess > max(2.5, excess.max(initial=0) / 2)))
    for frequency in tried[peaks[:_CANDIDATES]]:
        period = size * width / frequency
        depth = cosine[frequency] / math.sqrt(2 * counts.sum())
        evidence = _troughs(counts, width / period)
        # Short periods are many and do little harm, so a false alarm's chance falls as their number squared.
        needed = math.sqrt(thresholds.EVIDENT**2 + 4 * math.log(max(top / period / thresholds.USUAL_VISITS, 1)))
        if evidence > needed and (period > 8 * step or depth > thresholds.DEEP):
            return _fitted(times, period, evidence, depth)
    return None


def _troughs(counts: Array, cycles_per_bin: float) -> float:
    """The largest z-score of the first three or more cycles' cosines, without the strongest cycle.

    A smooth taper gives each cycle a mean of zero or less for a convex density. One cycle could be a lone bump.
    """
    phase = np.arange(counts.size) * cycles_per_bin
    cycle = phase.astype(np.intp)
    later = np.sin(np.pi / 2 * (phase - cycle)) ** 2
    waves = counts * np.cos(2 * np.pi * phase)
    sums = np.bincount(cycle, waves * later)[:-2] + np.bincount(cycle, waves * (1 - later))[1:-1]
    # Where events are spread smoothly, a cosine's variance is a half.
    squares = (np.bincount(cycle, counts * later)[:-2] + np.bincount(cycle, counts * (1 - later))[1:-1]) / 2
    strongest = np.maximum.accumulate(sums)
    variance = np.cumsum(squares) - np.maximum.accumulate(np.where(sums == strongest, squares, 0))
    z = (np.cumsum(sums) - strongest) / np.sqrt(np.maximum(variance, 0) + 1)
    return float(z[2:].max(initial=0))


def _fitted(times: Array, period: float, evidence: float, depth: float) -> Visits:
    for reach in (_quantile(times, 0.9), math.inf):
        near = times[times <= reach]
        visit = np.rint(near / period)
        period = float(near @ visit / (visit @ visit))
    between = np.mean(np.abs(times / period - np.rint(times / period)) > 1 / 3)
    return Visits(np.array([0, period]), bool(between <= thresholds.BETWEEN_VISITS), evidence, depth)


def _uneven(times: Array, step: float) -> Visits | None:
    """Visits at any times, if gaps take up much of the time between the first and the last."""
    top = _quantile(times, 0.995)
    if not top:
        return None
    width = top / min(2 * _BINS, 4 * times.size)
    width = math.ceil(width / step) * step if step else width
    bins = np.minimum((times + step / 2) / width, top / width + 2).astype(np.intp)
    gap = _gaps(np.bincount(bins))
    starts = np.flatnonzero(np.diff(gap, prepend=True) & ~gap)
    if starts.size < 3 or gap[bins.min() : starts[-1]].mean() < 0.4:
        return None
    # A sparse visit can lie within a gap, or after the last, so any long empty stretch parts two visits.
    distinct, counts = np.unique(times[~gap[bins] | (times.size < 2000)], return_counts=True)
    cuts = np.flatnonzero(np.diff(distinct) > max(np.diff(starts).min() * width / 3, 1.5 * step)) + 1
    visits = [0.0]
    for values, weights in zip(np.split(distinct, cuts), np.split(counts, cuts), strict=True):
        centre = float(np.average(values, weights=weights))
        spread = math.sqrt(np.average((values - centre) ** 2, weights=weights))
        # Being early or late is small beside the wait since the last visit. Otherwise each value is a visit.
        visits += [centre] if 3 * spread < centre - visits[-1] else values[values > 0].tolist()
    return _schedule(np.array(visits), times) if 3 < len(visits) <= thresholds.MOST_VISITS else None


def _schedule(marks: Array, times: Array) -> Visits:
    """In one schedule the gaps do not shrink. Where they do, several are mixed, and the longer gaps are the wait."""
    gaps = np.diff(marks)
    position = np.interp(times, marks, np.arange(marks.size))
    cell = np.maximum(np.rint(position).astype(np.intp) - 1, 0)
    odd = np.r_[False, gaps[1:] < 0.7 * gaps[:-1]][cell] | (np.abs(position - np.rint(position)) > 1 / 3)
    if odd.mean() <= 2 * thresholds.BETWEEN_VISITS:
        return Visits(marks, True)
    return Visits(np.array([0, np.quantile(gaps[cell], 0.9)]), False)


def _gaps(counts: Array) -> Array:
    """The bins that lie in a stretch with far fewer events than the equal stretch on each side.

    Far fewer is under a quarter as many, by a margin of 8, which a smooth density seldom gives even once.
    """
    widths = np.unique(np.rint(2 ** np.arange(0, np.log2(max(counts.size / 2, 2)), 0.5)).astype(np.intp))[:, None]
    through = np.r_[0, np.cumsum(counts)]
    before, start, end, after = (through.take(np.arange(counts.size) + k * widths, mode="clip") for k in (-1, 0, 1, 2))
    scale, first = np.nonzero(np.minimum(start - before, after - end) >= 4 * (end - start) + 8)
    opened = np.bincount(first, minlength=counts.size + 1)
    return np.cumsum(opened - np.bincount(first + widths[scale, 0], minlength=counts.size + 1))[:-1] > 0
