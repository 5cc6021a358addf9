"""Finding the visits at which events were recorded, though uneven or a few days early or late."""

import numpy as np

from adequacy.results import Array

_MOST_BINS = 2048


def find_visits(times: Array, step: float) -> Array | None:
    """Zero and then the centre of each cluster of event times, if there are three or more with wide gaps between.

    A gap is a stretch with far fewer events than the equal stretch on each side: under a quarter as many, and
    by a margin that a smooth density gives with a chance below 1e-10.
    """
    if times.size < 36 or not (top := np.partition(times, last := int(0.995 * (times.size - 1)))[last]):
        return None
    width = top / min(_MOST_BINS, times.size)
    width = np.ceil(width / step) * step if step else width
    bins = np.minimum((times + step / 2) / width, top / width + 2).astype(np.intp)
    counts = np.bincount(bins)
    gap = _gaps(counts)
    cluster = np.cumsum(np.diff(gap, prepend=True) & ~gap)
    sizes = np.bincount(cluster[~gap], counts[~gap], cluster[-1] + 1)
    if np.count_nonzero(sizes) < 3:
        return None
    # Late visits have too few events to be told apart, so the last cluster ends at its first full gap's width.
    end, previous = np.flatnonzero(np.diff(gap, prepend=True) & ~gap)[[-1, -2]]
    gap[end + max((end - previous) // 2, 1) :] = True
    inside = ~gap[bins]
    sizes = np.bincount(cluster[bins[inside]])
    centres = np.bincount(cluster[bins[inside]], times[inside])[sizes > 0] / sizes[sizes > 0]
    if centres.size < 3 or gap[int(centres[0] / width) : end].mean() < 0.4:
        return None
    return np.r_[0, centres[centres > (centres[1] - centres[0]) / 8]]


def _gaps(counts: Array) -> Array:
    """The bins that lie in a gap of any width."""
    widths = np.unique(np.rint(2 ** np.arange(0, np.log2(max(counts.size / 2, 2)), 0.5)).astype(np.intp))[:, None]
    starts, through = np.arange(counts.size), np.r_[0, np.cumsum(counts)]
    before, start, end, after = (through.take(starts + k * widths, mode="clip") for k in (-1, 0, 1, 2))
    scale, first = np.nonzero(np.minimum(start - before, after - end) >= 4 * (end - start) + 12)
    opened = np.bincount(first, minlength=counts.size + 1)
    return np.cumsum(opened - np.bincount(first + widths[scale, 0], minlength=counts.size + 1))[:-1] > 0
