"""Kolmogorov and Smirnov's test under censoring. Once both members have one rate, each u sets them a race."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.balance.clocks import Clocks
from adequacy.checks import Component
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel
from adequacy.pairs import recording
from adequacy.results import Array

# A free shape takes a sort at every shape tried. With this many pairs the balances need no help.
_FREE_SHAPE_UP_TO = 20_000


@dataclass(frozen=True, eq=False)
class Race:
    """At each `u`, of the pairs `decided` to have a complete U on one side or the other, `wins` have it below.

    Given `decided`, `wins` is binomial with chance u. Rows are just before and at u.

    Where no change of the times gives one rate, the higher rate is still always in one arm, so that only a
    departure to that `side` counts. This bound is what refutes a free shape so large that the balances see nothing.
    """

    u: Array
    wins: Array
    decided: Array
    side: float = 0.0

    @staticmethod
    def applies(sample: Sample, model: FamilyModel) -> bool:
        """Whether the KS test exists."""
        return model.can_race and sample.once(_sharp)

    @staticmethod
    def name(sample: Sample, model: FamilyModel) -> str | None:
        """The component that a race gives the check, if any."""
        return "ks" if Race.applies(sample, model) else "order" if sample.free and sample.once(_sharp) else None

    @classmethod
    def of(cls, sample: Sample, model: FamilyModel, effect: float, shape: float) -> "Race":
        clocks = sample.once(Clocks.of)
        within = sample.once(_within_cells) if sample.cells else 0.0
        times = clocks.elapsed(shape, within).reshape(2, -1) * sample.powered(sample.typical_time, shape)
        events = sample.pairs.events
        times, events = model.race(times, events, effect, sample.noise) if model.can_race else (times, events)
        used = np.flatnonzero(clocks.running.reshape(2, -1).all(axis=0) & events.any(axis=0))
        treated, control = times.take(used, axis=1)
        u = treated / (treated + control + 1e-300)
        order = np.argsort(u)
        through = np.zeros((2, u.size + 1), np.int32)
        np.cumsum(events.take(used[order], axis=1), axis=1, out=through[:, 1:])
        side = 0.0 if model.can_race else -float(np.sign(effect))
        wins, decided = through[0], through[0] + through[1, -1] - through[1]
        return cls(u[order], np.array([wins[:-1], wins[1:]]), np.array([decided[:-1], decided[1:]]), side)

    @property
    def z(self) -> Array:
        z = (self.wins - self.u * self.decided) / np.sqrt(np.maximum(self.decided, 1))
        return np.where(z * self.side >= 0, z, 0) if self.side else z

    def _log_pvalue(self, distance: float) -> float:
        """Kolmogorov's limiting law, or for one side Smirnov's."""
        if self.side or distance > 3:
            return math.log(1 if self.side else 2) - 2 * distance**2
        return math.log(special.kolmogorov(distance))

    def component(self, share: float) -> Component:
        z = self.z
        above, below = float(z.max(initial=0)), -float(z.min(initial=0))
        departure, distance = f"there are too many {'small' if above > below else 'large'} residuals", max(above, below)
        return Component(distance, math.exp(self._log_pvalue(distance)), share, departure, omnibus=True)

    def neg_log_p(self, share: float) -> float:
        return math.log(share) - self._log_pvalue(float(np.abs(self.z).max(initial=0)))


def _sharp(sample: Sample) -> bool:
    if sample.free and len(sample.pairs) > _FREE_SHAPE_UP_TO:
        return False
    return (
        sample.pairs.members.paired and not sample.coarse and recording.follow_up_is_sharp(sample.pairs, sample.cells)
    )


def _within_cells(sample: Sample) -> Array:
    return sample.noise.for_members(range(1))[0]
