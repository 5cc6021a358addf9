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


@dataclass(frozen=True, eq=False)
class Race:
    """At each `u`, of the pairs `decided` to have a complete U on one side or the other, `wins` have it below.

    Given `decided`, `wins` is binomial with chance u. Rows are just before and at u.
    """

    u: Array
    wins: Array
    decided: Array

    @staticmethod
    def applies(sample: Sample, model: FamilyModel) -> bool:
        return model.can_race and sample.pairs.members.paired and sample.once(_sharp)

    @classmethod
    def of(cls, sample: Sample, model: FamilyModel, effect: float, shape: float) -> "Race":
        clocks = sample.once(Clocks.of)
        within = sample.once(_within_cells) if sample.cells else 0.0
        times = clocks.elapsed(shape, within).reshape(2, -1) * sample.powered(sample.typical_time, shape)
        times, events = model.race(times, sample.pairs.events, effect, sample.noise)
        used = np.flatnonzero(clocks.running.reshape(2, -1).all(axis=0) & events.any(axis=0))
        treated, control = times.take(used, axis=1)
        u = treated / (treated + control + 1e-300)
        order = np.argsort(u)
        through = np.zeros((2, u.size + 1), np.int32)
        np.cumsum(events.take(used[order], axis=1), axis=1, out=through[:, 1:])
        wins, decided = through[0], through[0] + through[1, -1] - through[1]
        return cls(u[order], np.array([wins[:-1], wins[1:]]), np.array([decided[:-1], decided[1:]]))

    @property
    def z(self) -> Array:
        return (self.wins - self.u * self.decided) / np.sqrt(np.maximum(self.decided, 1))

    def component(self, share: float) -> Component:
        z = self.z
        above, below = float(z.max(initial=0)), -float(z.min(initial=0))
        departure = f"there are too many {'small' if above > below else 'large'} residuals"
        return Component(max(above, below), special.kolmogorov(max(above, below)), share, departure)

    def neg_log_p(self, share: float) -> float:
        distance = float(np.abs(self.z).max(initial=0))
        return math.log(share) - (
            math.log(2) - 2 * distance**2 if distance > 3 else math.log(special.kolmogorov(distance))
        )


def _sharp(sample: Sample) -> bool:
    return not sample.coarse and recording.follow_up_is_sharp(sample.pairs, sample.cells)


def _within_cells(sample: Sample) -> Array:
    return sample.noise.for_members(range(1))[0]
