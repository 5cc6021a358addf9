"""One pass over the sets, which serves every model and effect because balances are linear in the products."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from adequacy.balance.clocks import DECAYS, Clocks
from adequacy.models.sample import Sample
from adequacy.results import Array
from adequacy.scores import covariate_columns

T = TypeVar("T")

_CHUNK = 4096
# The step in log shape between passes when the shape is free. Cubic interpolation errs by about 1e-5.
_SHAPE_STEP = 0.1


@dataclass(frozen=True, eq=False)
class Classes:
    """The sets with a running clock in both arms, grouped by how many each arm has."""

    clocks: Clocks
    sizes: Array
    sets: Sequence[Array]

    @classmethod
    def of(cls, sample: Sample) -> "Classes":
        clocks = sample.once(Clocks.of)
        sizes = sample.pairs.members.total(clocks.running)
        used = np.flatnonzero(sizes.all(axis=0))
        if sample.pairs.members.paired or not used.size:
            return cls(clocks, np.ones((2, 1)), [used])
        # Large sets of nearly one size share their weights, which bounds the number of classes.
        sizes = sizes[:, used]
        sizes = np.where(sizes > 8, np.rint(2 ** (np.rint(2 * np.log2(sizes)) / 2)), sizes)
        codes, index = np.unique(sizes[0] * 2048 + sizes[1], return_inverse=True)
        return cls(clocks, np.array(np.divmod(codes, 2048)), [used[index == i] for i in range(codes.size)])


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums of the products of the treated arm's N and E with the control arm's, for each class of sets.

    `sums` has shape (readings, weights, classes, products), weighted by 1 and each covariate. `squares` has shape
    (weights, classes, products, products) and `counts` (weights, classes), weighted by 1, each covariate and its
    square. `log_unit` is the log of a typical time on the clocks. `log_totals` has each arm's events, and the least and
    most time at risk that rounding allows.
    """

    sums: Array
    squares: Array
    counts: Array
    log_unit: float
    log_totals: Array


def log_unit(sample: Sample, shape: float) -> float:
    clocks = sample.once(Clocks.of)
    times = clocks.elapsed(shape)[sample.pairs.members.events & clocks.running]
    return float(np.log(times[times > 0]).mean()) if times.any() else 0.0


def moments_at(sample: Sample, shape: float) -> Moments:
    classes, columns, unit = sample.once(Classes.of), sample.once(covariate_columns), sample.once(log_unit, shape)
    readings = classes.clocks.features(shape, DECAYS / math.exp(unit))
    for features in readings:
        features[: DECAYS.size] *= math.exp(unit)
    size, k = len(readings[0]) ** 2, len(columns)
    sums = np.zeros((len(readings), 1 + k, len(classes.sets), size))
    squares, counts = np.zeros((1 + 2 * k, len(classes.sets), size, size)), np.zeros((1 + 2 * k, len(classes.sets)))
    for i, sets in enumerate(classes.sets):
        for start in range(0, sets.size, _CHUNK):
            chunk = sets[start : start + _CHUNK]
            weights = np.vstack([np.ones(chunk.size), columns[:, chunk], columns[:, chunk] ** 2])
            counts[:, i] += weights.sum(axis=1)
            arms = [features.take(chunk, axis=2).swapaxes(0, 1) for features in readings]
            for j, (treated, control) in enumerate(arms):
                sums[j, :, i] += ((weights[: 1 + k, None] * treated) @ control.T).reshape(1 + k, size)
            products = (arms[0][0][:, None] * arms[0][1]).reshape(size, -1)
            squares[0, i] += products @ products.T
            for j in range(1, len(weights)):
                squares[j, i] += (products * weights[j]) @ products.T
    clocks, members = classes.clocks, sample.pairs.members
    each = [members.events & clocks.running, *(clocks.elapsed(shape, end) / math.exp(unit) for end in (0, 1))]
    return Moments(sums, squares, counts, unit, np.log(np.array([members.total(x).sum(axis=1) for x in each]) + 1e-12))


def at_shape(sample: Sample, compute: Callable[..., T], shape: float, *arguments: Any) -> T:
    """`compute(sample, shape, *arguments)`, a dataclass of numbers. With a free shape it is interpolated."""
    if not sample.free:
        return sample.once(compute, shape, *arguments)
    node, x = divmod(math.log(shape) / _SHAPE_STEP, 1)
    # The nodes avoid a shape of exactly 1, where the roundings are not told apart.
    parts: list[Any] = [
        sample.once(compute, math.exp((node + k) * _SHAPE_STEP + 1e-12), *arguments) for k in (-1, 0, 1, 2)
    ]
    weights = -x * (x - 1) * (x - 2) / 6, (x * x - 1) * (x - 2) / 2, -x * (x + 1) * (x - 2) / 2, x * (x * x - 1) / 6
    names = [field.name for field in fields(parts[0])]
    return type(parts[0])(*(sum(w * getattr(p, name) for w, p in zip(weights, parts, strict=True)) for name in names))
