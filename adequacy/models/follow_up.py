"""The distribution of follow-up, by the reverse Kaplan-Meier estimate."""

from dataclasses import dataclass

import numpy as np

from adequacy.pairs.members import Members
from adequacy.results import Array

_QUANTILES = 1000


def follow_up_quantiles(times: Array, events: Array, weights: Array, shares: Array) -> Array:
    """The times by which these shares of follow-ups have ended. What the estimate leaves open is infinite."""
    order = np.lexsort((events, times))
    order = order[times[order] > 0]
    weights = weights[order]
    followed = np.cumprod(1 - ~events[order] * weights / np.cumsum(weights[::-1])[::-1])
    return np.append(times[order], np.inf)[np.searchsorted(-followed, shares - 1)]


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Equally likely lengths of follow-up, and whether a set shares one."""

    lengths: Array
    common: bool

    @classmethod
    def of(cls, members: Members) -> FollowUp:
        if members.events.all():
            return cls(np.array([np.inf]), True)
        times = members.values - members.entered
        cut = ~members.events
        longest = -members.least(-times)
        last = times == members.each(longest)
        # It is shared when hardly anybody is censored while their partner is still observed.
        common = bool(np.sum(cut & ~last) <= 0.05 * cut.sum())
        if common:
            times = longest
            cut = members.set_total(cut & last) > 0
        lengths = follow_up_quantiles(times, ~cut, np.ones(times.size), (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        return cls(np.minimum(lengths, times.max()), common)

    def draw(self, members: Members, rng: np.random.Generator) -> Array:
        """When each of these members' follow-up ends."""
        lengths = rng.choice(self.lengths, members.n_sets if self.common else members.values.size)
        return (members.each(lengths) if self.common else lengths) + members.entered
