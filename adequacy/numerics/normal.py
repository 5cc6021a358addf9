"""The normal quantile of many probabilities at once."""

import numpy as np
from scipy import special

from adequacy.results import SMALLEST_PVALUE, Array

# From this many values, single precision is several times faster, and its error of 1e-6 is far below any that counts.
SINGLE_FROM = 4096
_REACH = 6.0


def _polynomial() -> Array:
    """Φ⁻¹(u)/(2u − 1) is smooth in w = −log 4u(1 − u). This interpolates it from 0 to the reach."""
    w = _REACH / 2 * (1 + np.polynomial.chebyshev.chebpts1(11))
    centred = np.sqrt(-np.expm1(-w))
    return np.polyfit(w - _REACH / 2, special.ndtri((1 + centred) / 2) / centred, 10).astype(np.float32)


_POLYNOMIAL = _polynomial()


def quantiles(lower: Array, upper: Array) -> Array:
    """Φ⁻¹(lower), where `upper` is 1 − lower. The nearer tail is used, so an extreme value is large but finite."""
    if lower.size < SINGLE_FROM:
        scores = np.maximum(np.minimum(lower, upper), SMALLEST_PVALUE)
        return np.copysign(special.ndtri(scores, out=scores), lower - upper, out=scores)
    w = np.multiply(lower, upper, out=np.empty(lower.shape, np.float32), casting="same_kind")
    far = np.flatnonzero(w < np.exp(-_REACH) / 4)
    w.ravel()[far] = 0.25
    np.subtract(-np.log(np.float32(4)) - np.float32(_REACH / 2), np.log(w, out=w), out=w)
    ratio = w * _POLYNOMIAL[0]
    for coefficient in _POLYNOMIAL[1:-1]:
        ratio += coefficient
        ratio *= w
    ratio += _POLYNOMIAL[-1]
    scores = np.subtract(lower, upper, order="C")
    scores *= ratio
    nearer = np.maximum(np.minimum(lower.flat[far], upper.flat[far]), SMALLEST_PVALUE)
    scores.flat[far] = np.copysign(special.ndtri(nearer), scores.flat[far])
    return scores
