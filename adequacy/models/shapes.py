"""The Weibull shapes that a set of times allows."""

import math
from typing import Literal

import numpy as np

from adequacy.pairs import Pairs
from adequacy.results import Array

type Shape = float | Literal["free"]
SHAPE_RANGE = (0.05, 20.0)


def log_extent(pairs: Pairs) -> Array:
    """The logs of the shortest and longest positive time, counting the rounding step as one."""
    values = pairs.members.values
    shortest, longest = values.min(where=values > 0, initial=np.inf), values.max()
    return np.log([min(shortest, pairs.resolution or shortest), max(longest, pairs.resolution)])


def largest_shape(pairs: Pairs) -> float:
    """The largest shape at which powers of these times, and of their ratios, stay within the range of a float."""
    extent = log_extent(pairs)
    reach = np.abs(extent).max() + math.log(pairs.members.events.size / pairs.members.events.sum())
    return float(250 / max(reach, np.ptp(extent), 250 / SHAPE_RANGE[1]))


def log_shape_bounds(pairs: Pairs) -> tuple[float, float]:
    return math.log(SHAPE_RANGE[0]), math.log(largest_shape(pairs))


def rough_shape(pairs: Pairs) -> float:
    """A first guess at the shape: the log of T/C is logistic with scale 1/shape."""
    members = pairs.members
    first = members.starts[:, members.events[members.starts].all(axis=0)]
    times = np.maximum(pairs.recording.midpoints()[first], 1e-50)
    spread = np.log(times[0] / times[1]).std() if times.shape[1] >= 5 else 0.0
    return math.pi / math.sqrt(3) / spread if spread > 1e-9 else 1.0


def starting_shape(pairs: Pairs) -> float:
    return min(max(rough_shape(pairs), 0.2), 8, largest_shape(pairs))


def free_shape_obstacle(pairs: Pairs) -> str | None:
    """Why the shape cannot be left free, if so: a search stopped by its limit would exclude models wrongly."""
    guess = rough_shape(pairs)
    limit = largest_shape(pairs)
    if 1.25 * guess <= limit:
        return None
    if 1.25 * guess <= SHAPE_RANGE[1]:
        return f"in this unit it may pass the limit of {limit:.3g}, so rescale the times to lie nearer 1"
    return f"the members of a pair agree so closely that it is about {guess:.0f}, near or past the limit of {limit:.3g}"


def time_unit(pairs: Pairs) -> float:
    """The geometric mean of the sets' total times, per event, in which the likelihoods are computed."""
    totals = pairs.members.set_total(pairs.members.values) + pairs.resolution
    return math.exp(np.log(totals[totals > 0]).mean()) * len(pairs) / float(pairs.members.events.sum())


def rough_theta(pairs: Pairs) -> float:
    """A first guess at log ψ, from which of each set's first two members fails first."""
    times = pairs.members.values[pairs.members.starts]
    treated, control = (pairs.members.events[pairs.members.starts] & (times <= times[::-1])).sum(axis=1).tolist()
    return math.log((treated + 0.5) / (control + 0.5)) / 2
