"""Exponential times by the pair's level, which is never seen: a faster decay of the weights favours riskier pairs.

No pair is sorted by its own times, so every balance keeps its mean of zero under any censoring.
"""

import math
from dataclasses import dataclass

import numpy as np

from adequacy.balance.clocks import Clocks
from adequacy.balance.moments import log_unit
from adequacy.models.sample import Sample
from adequacy.results import Array

# Per typical time.
_DECAYS = (0.1, 0.3, 1.0, 3.0, 8.0)


@dataclass(frozen=True, eq=False)
class Diagonal:
    """At each decay, the sums and cross-products over the sets of N_T·N_C, N_T·E_C, E_T·N_C and E_T·E_C.

    Rates are per `unit` of the user's time, after any power.
    """

    sums: Array
    squares: Array
    unit: float

    @property
    def levels(self) -> Array:
        """The mean rate of the two arms, under each decay's weights."""
        return (self.sums[:, 1] + self.sums[:, 2]) / (2 * self.sums[:, 3] * self.unit)

    def variances(self, coefficients: Array) -> Array:
        """The sandwich variance of a balance with these coefficients, which may differ by decay."""
        return np.maximum(np.vecdot(np.vecdot(self.squares, coefficients[..., None, :]), coefficients), 0)


def diagonal(sample: Sample, shape: float) -> Diagonal:
    clocks, unit = sample.once(Clocks.of), math.exp(sample.once(log_unit, shape))
    sums, squares = np.zeros((len(_DECAYS), 4)), np.zeros((len(_DECAYS), 4, 4))
    for i, decay in enumerate(_DECAYS):
        readings = clocks.features(shape, np.array([decay / unit]))
        features = readings[0] if len(readings) == 1 else sum(readings[1:], readings[0]) / len(readings)
        features[0] *= unit
        products = (features[:, None, 0] * features[:, 1]).reshape(4, -1)
        sums[i], squares[i] = products.sum(axis=1), products @ products.T
    used = (sums[:, 3] > 0) & (sums[:, 1] + sums[:, 2] > 0)
    return Diagonal(sums[used], squares[used], unit * sample.powered(sample.typical_time, shape))
