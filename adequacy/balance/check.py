"""Each model is a linear relation among 1, a, b and ab, so a balance of the arms' N and E has mean zero."""

import math

import numpy as np
from scipy import special

from adequacy.balance.moments import Classes, at_shape, moments_at
from adequacy.balance.race import Race
from adequacy.balance.weights import balance_weights, working_model
from adequacy.models.sample import Sample
from adequacy.models.times import FamilyModel
from adequacy.results import Array
from adequacy.scores import Direction, Scores, Sums

# Shares of α for the effect, scale, shape and baseline. A free shape leaves the baseline more to find.
_STATED, _FREE = (0.12, 0.72, 0.08, 0.08), (0.15, 0.35, 0.15, 0.35)
# And the share of the race, which comes first.
_STATED_RACE, _FREE_RACE = 0.05, 0.2


def _directions(model: FamilyModel, shares: tuple[float, ...], left: float) -> list[Direction]:
    effect, scale, shape, baseline = (left * share for share in shares)
    return [
        Direction.effect(model, effect),
        Direction.trend("scale", "scale", scale, f"the {model.contrast_name}", "the pair's risk"),
        Direction.trend("shape", "law", shape, "each pair's hazard, beyond what the model allows,", "time"),
        Direction("baseline", "law", baseline, *(f"the hazards {x} midway through follow-up" for x in ("dip", "peak"))),
    ]


class BalanceScores(Scores):
    """The sums at one Weibull shape."""

    model: FamilyModel

    def __init__(self, sample: Sample, model: FamilyModel, shape: float) -> None:
        self.ks_share = (_FREE_RACE if sample.free else _STATED_RACE) * bool(Race.name(sample, model))
        super().__init__(sample, model, _directions(model, _FREE if sample.free else _STATED, 1 - self.ks_share))
        self.recipe += (shape,)
        self.shape, self._sizes = shape, sample.once(Classes.of).sizes
        self.moments = at_shape(sample, moments_at, shape)
        self.working = at_shape(sample, working_model, shape, model.lam)
        # θ in the user's unit times this is θ per typical time on the clocks.
        self.per_unit = (math.exp(self.moments.log_unit) * sample.powered(sample.typical_time, shape)) ** model.lam
        # A higher treated rate is a lower difference of means.
        self._signs = np.array([*[-1.0 if model.lam < 0 else 1.0] * 2, 1, 1])

    def guess(self) -> tuple[float, float]:
        working, lam = self.working, self.model.lam
        se = math.exp(lam * working.centre) / math.sqrt(self.sample.pairs.members.events.sum())
        return self.model.effect(working.theta / self.per_unit), se / self.per_unit

    def root(self, tolerance: float) -> float:
        """Where an arm has no events, only a difference of rates has a finite estimate."""
        treated, control = self.moments.log_totals[0] < -1
        if self.model.lam <= 0 and treated != control:
            return self.axis.limit * (-1 if treated else 1)
        return super().root(tolerance)

    def _theta(self, effect: float) -> float:
        return min(max(self.model.theta(effect) * self.per_unit, -1e15), 1e15)

    def _impossible(self, effect: float) -> float:
        """A z-score against an effect so large that an arm's events, over its time at risk, break the rate's limit.

        Far out, where few pairs have two events, the balance itself loses sight of that.
        """
        theta, (events, least, most) = self._theta(effect), np.exp(self.moments.log_totals).tolist()
        (floor, ceiling), higher = self.model.rate_limits(theta), int(theta < 0)
        deviance = 0.0
        if floor * least[higher] > events[higher]:
            deviance = special.kl_div(events[higher], floor * least[higher])
        elif ceiling * most[1 - higher] < events[1 - higher]:
            deviance = special.kl_div(events[1 - higher], ceiling * most[1 - higher])
        # Two standard errors are held back, so that this spends under a thousandth of the effect's share of α.
        return -self._signs[0] * math.copysign(max(math.sqrt(2 * min(max(deviance, 0), 1e12)) - 2, 0), theta)

    def _weights(self, effect: float) -> tuple[Array, Array]:
        theta, counts = self._theta(effect), self.moments.counts[0]
        weights, variances = balance_weights(
            self.working, self.model.lam, theta, self.model.relation(theta), self._sizes, counts
        )
        return weights * self._signs, variances

    def sums(self, effect: float) -> Sums:
        (weights, variances), moments = self._weights(effect), self.moments
        totals = moments.sums.reshape(*moments.sums.shape[:2], -1) @ weights.reshape(-1, 4)
        observed, expected = (moments.squares[0] @ weights * weights).sum(axis=(0, 1)), moments.counts[0] @ variances
        # The observed squares are right in large samples whatever the truth; the expected ones steady small samples.
        found, variance = totals[:, 0], np.maximum(observed, expected)
        if k := len(self.columns):
            first = weights[..., 0]
            weighted = np.vecdot(np.vecdot(moments.squares, first[:, None]), first).sum(axis=1)
            centre = weighted[1 : 1 + k] / (weighted[0] + 1e-300)
            spreads = (
                x[1 + k :] - 2 * centre * x[1 : 1 + k] + centre**2 * x[0]
                for x in (weighted, moments.counts @ variances[:, 0])
            )
            found = np.hstack([found, totals[:, 1:, 0] - centre * totals[:, :1, 0]])
            variance = np.r_[variance, np.maximum(np.maximum(*spreads), 1e-9)]
        if (limit := self._impossible(effect) * math.sqrt(variance[0])) and abs(limit) > np.abs(found[:, 0]).min():
            found[:, 0] = limit
        return Sums(found.min(axis=0), found.max(axis=0), variance)

    def joint(self, effect: float) -> float:
        """The χ² statistic of the effect and shape residuals together."""
        weights, variances = (x[..., ::2] for x in self._weights(effect))
        moments = self.moments
        totals = moments.sums[:, 0].reshape(len(moments.sums), -1) @ weights.reshape(-1, 2)
        observed = (weights.swapaxes(1, 2) @ moments.squares[0] @ weights).sum(axis=0)
        variance = np.maximum(observed.diagonal(), moments.counts[0] @ variances) + 1e-300
        correlation = min(max(observed[0, 1] / math.sqrt(variance[0]) / math.sqrt(variance[1]), -0.99), 0.99)
        # Where rounding leaves a flat stretch, a trace of the middle reading picks its centre.
        first, second = np.array(
            [Sums(totals.min(axis=0), totals.max(axis=0), variance).z, totals.mean(axis=0) / np.sqrt(variance)]
        ).T
        statistic = (first**2 + (second - correlation * first) ** 2 / (1 - correlation**2)) @ [0.999, 0.001]
        return max(float(statistic), self._impossible(effect) ** 2)
