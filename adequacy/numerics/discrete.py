"""Poisson and binomial probabilities for many counts at once."""

import math

import numpy as np
from scipy import special

from adequacy.results import Array

# With more distinct parameters than this, no table is worth making.
_MOST_TABLES = 32


def decays(largest: float) -> Array:
    """Rates κ for which Σ κ^γ·exp(−κt) is nearly proportional to t^(−γ), from t = 1 to `largest`."""
    return 2 * 0.25 ** np.arange(math.log(8 * largest + 8, 4))


def poisson_quantile(uniform: Array, means: Array) -> Array:
    """The quantiles at `uniform`, shape (rows, columns), of Poisson laws with one mean for each column."""
    if (tabled := np.unique(means)).size <= _MOST_TABLES:
        found = np.empty(uniform.shape)
        for mean in tabled:
            found[:, means == mean] = _from_table(uniform[:, means == mean], mean)
        return found
    flat = uniform.ravel()
    z = special.ndtri(flat)
    means = np.broadcast_to(means, uniform.shape).ravel()
    counts = np.maximum(np.rint(means + np.sqrt(means) * z + (z**2 - 1) / 6), 0)
    unsure = np.arange(counts.size)
    while unsure.size:  # Cornish and Fisher's guess is seldom more than one out
        k = counts[unsure]
        mean = means[unsure]
        u = flat[unsure]
        through = special.pdtr(k, mean)
        move = np.where(u > through + 1e-12, 1, (k > 0) * -1 * (u < through - _poisson(k, mean) * 1.00001 - 1e-12))
        counts[unsure] += move
        unsure = unsure[move != 0]
    return counts.reshape(uniform.shape)


def _poisson(counts: Array, mean: Array | float) -> Array:
    return np.exp(special.xlogy(counts, mean) - mean - special.gammaln(counts + 1))


def _from_table(uniform: Array, mean: float) -> Array:
    reach = 9 * math.sqrt(mean) + 20
    values = np.arange(max(math.floor(mean - reach), 0), mean + reach)
    cumulative = np.cumsum(_poisson(values, mean))
    return values[0] + np.searchsorted(cumulative, uniform * cumulative[-1])


def binomial_transform(successes: Array, failures: Array, odds: Array | float, within: Array) -> tuple[Array, Array]:
    """The chance of fewer successes, and of more, each with its share `within` of the chance of just these."""
    index: Array | slice = slice(None)
    base = int(failures.max()) + 1
    # Counts repeat, and the tails are the costly part. Each distinct pair gets a key, if that fits an integer.
    if isinstance(odds, float) and float(successes.max()) * base <= 2**62:
        keys, index = distinct(successes.astype(np.int64) * base + failures.astype(np.int64))
        successes, failures = np.divmod(keys, base)
    below, through = (_at_least(failures + k, successes + 1 - k, 1 / (1 + odds))[index] for k in (1, 0))
    above, onward = (_at_least(successes + k, failures + 1 - k, odds / (1 + odds))[index] for k in (1, 0))
    return below + within * (through - below), onward + within * (above - onward)


def distinct(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, and each one's position among them. Counting is several times faster than sorting."""
    if keys.max(initial=0) >= 8 * keys.size:
        return np.unique(keys, return_inverse=True)
    present = np.bincount(keys.ravel()) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]


def _at_least(successes: Array, failures: Array, chance: Array | float) -> Array:
    """The chance of this many successes before this many failures."""
    tail = special.betainc(np.maximum(successes, 1), np.maximum(failures, 1), chance)
    return np.where(successes == 0, 1.0, np.where(failures == 0, 0.0, tail))
