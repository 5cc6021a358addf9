"""The distribution of follow-up, and classes of it on which the pair effects may depend."""

from functools import cached_property
from typing import Any

import numpy as np

from adequacy.pairs import Pairs
from adequacy.results import Array


class FollowUp:
    """The reverse Kaplan-Meier estimate of the censoring times."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        longest = pairs.outcomes.max(axis=0)
        cut = ~pairs.events
        # Follow-up is common to a pair when nobody is censored while their partner is still observed.
        self.common = bool(np.sum(cut & (pairs.outcomes < longest)) <= 0.05 * cut.sum())
        self._times = longest if self.common else pairs.outcomes.ravel()
        self._seen = (cut & (pairs.outcomes == longest)).any(axis=0) if self.common else cut.ravel()

    @cached_property
    def _cdf(self) -> Any:
        from scipy import stats

        return stats.ecdf(stats.CensoredData.right_censored(self._times, ~self._seen)).cdf

    @property
    def ranks(self) -> tuple[Array, Array]:
        """The least and greatest quantile at which each pair's common follow-up could lie.

        For a pair with two events, it is anywhere beyond the later one.
        """
        cumulative = np.r_[0, self._cdf.probabilities]
        index = np.searchsorted(self._cdf.quantiles, self._times)
        return cumulative[index], np.where(self._seen, cumulative[index + 1], 1)

    def classes(self, count: int) -> Array:
        """For equally likely classes of common follow-up, each pair's relative likelihood under each."""
        low, high = self.ranks
        edges = np.linspace(0, 1, count + 1)[:, None]
        return count * np.diff(np.clip((edges - low) / (high - low), 0, 1), axis=0)

    def quantiles(self, count: int = 1000) -> Array:
        """Equally likely follow-up times. What the estimate leaves open ends at the last time seen."""
        index = np.searchsorted(self._cdf.probabilities, (np.arange(count) + 0.5) / count)
        return np.append(self._cdf.quantiles, self._times.max())[index]
