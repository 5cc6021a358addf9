"""The distribution of follow-up, for simulating studies like the one analysed."""

from dataclasses import dataclass

import numpy as np

from adequacy.pairs import Pairs
from adequacy.pairs.members import Members
from adequacy.results import Array

_QUANTILES = 1000


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Equally likely lengths of follow-up, by the reverse Kaplan-Meier estimate, and whether a set shares one."""

    lengths: Array
    common: bool

    @classmethod
    def of(cls, pairs: Pairs) -> "FollowUp":
        from scipy import stats

        members = pairs.members
        if not pairs.censored:
            return cls(np.array([np.inf]), True)
        times, cut = members.values - (0 if members.entry is None else members.entry), ~members.events
        longest = np.maximum.reduceat(times, members.starts.ravel()).reshape(2, -1).max(axis=0)
        last = times == members.each(longest)
        # It is shared when hardly anybody is censored while their partner is still observed.
        if common := bool(np.sum(cut & ~last) <= 0.05 * cut.sum()):
            times, cut = longest, members.total(cut & last).max(axis=0) > 0
        cdf = stats.ecdf(stats.CensoredData.right_censored(times, ~cut)).cdf
        index = np.searchsorted(cdf.probabilities, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        return cls(np.append(cdf.quantiles, times.max())[index], common)  # what is left open ends at the last time

    def draw(self, members: Members, rng: np.random.Generator) -> Array:
        """When each of these members' follow-up ends."""
        lengths = rng.choice(self.lengths, members.n_sets if self.common else members.values.size)
        return (members.each(lengths) if self.common else lengths) + (0 if members.entry is None else members.entry)
