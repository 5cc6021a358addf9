"""The balance of a straight line, a = r·b + δ, between the treated and control levels of every set.

A constant ratio, a constant difference and the tangent of any Box-Cox curve are all such lines, so this one piece
of code serves hazards, counts and risks. See methods.md, "The line".
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from adequacy.equations.base import NUDGE, Equations, Terms, centred
from adequacy.equations.curves import Curves, Predicted
from adequacy.equations.levels import Anywhere, Placed
from adequacy.equations.rows import Rows
from adequacy.models import boxcox
from adequacy.results import Array

# The usual rule. With fewer, the adjusters are overfitted, and the estimate is too biased for Wald's test.
_EVENTS_PER_PARAMETER = 10


@dataclass(frozen=True, eq=False)
class Arms:
    """The arms at given slopes of the adjusters. `risk` and `events` have shape (2, rows).

    An arm's events count as far as the other arm stays at risk through their cell. `gaps` are the treated arm's
    adjusters less the control arm's. In larger sets each entry has a risk of its own, and `deviations` from its arm.
    """

    risk: Array
    events: Array
    gaps: Array
    own_risk: Array | None = None
    deviations: Array | None = None


@dataclass(frozen=True, eq=False)
class Sides:
    """The line at one gap. `factor` and `intercept` are tables, and the rest have an entry for each row.

    A row's residual is its `events` less `exposed` times the integral of factor·intercept. The `treated` events are
    multiplied by the factor and the `control` ones by 2 less it, so that they differ by the `typical` slope alone.
    """

    typical: float
    factor: Array
    intercept: Array
    share: Array
    treated: Array
    control: Array
    exposed: Array

    @cached_property
    def events(self) -> Array:
        return (1 - self.share) * self.treated - self.share * self.control


class Line(Equations):
    """The parameters are the curve's gap (a^λ − b^λ)/λ, for levels in units of the typical one, and the
    adjusters' slopes.

    The questions are the `curves`': `scale`, perhaps `time`, and then the covariates'.
    """

    # Whether sets are weighted as in Cox's and Poisson's likelihoods, and not as by Mantel and Haenszel.
    by_likelihood = True
    # Whether a member has at most one event, with a risk that need not be small.
    bounded = False

    def __init__(self, curves: Curves, rows: Rows, lam: float) -> None:
        self.curves = curves
        self.rows = rows
        self.lam = lam
        self.questions = curves.questions
        self.unit = curves.level**lam
        # The gap varies about as this power of the level, if the other of the ratio and the difference is constant.
        self._power = min(max(1.75 * lam - 0.75, -0.75), 1)
        self.limit = 30.0 if lam == 0 else 1e6
        self.linear = lam == 1 and not rows.n_adjusters and not rows.cell
        self.start = np.zeros(1 + rows.n_adjusters)
        self.start[0] = boxcox.gap(lam, rows.crude_log_ratio)
        if lam and rows.n_adjusters:  # a large δ can leave no events for the adjusters to explain
            self.wald_stands_in = np.count_nonzero(rows.mass) >= _EVENTS_PER_PARAMETER * self.start.size

    def line(self, gap: float, level: Array) -> tuple[Array, Array]:
        """The slope r and the intercept δ at each level."""
        return boxcox.tangent(self.lam, gap, level)

    @property
    def placed(self) -> Placed:
        assert isinstance(self.curves, Predicted)
        return self.curves.placed(self.rows)

    @property
    def curved(self) -> bool:
        """Whether the line depends on the predicted level."""
        return self.lam not in (0, 1)

    def terms(self, parameters: Array, asked: int) -> Terms:
        gap = float(parameters[0])
        arms = self._adjusted(parameters[1:]) if parameters.size > 1 else self._unadjusted
        places = self._places(asked)
        tables = self._weights(asked)
        at_events = np.broadcast_to(places.at_event(tables), (len(tables), self.rows.sets.size))
        weights = self._by_sum(at_events, arms, asked)

        def explained(sides: Sides) -> Array:
            """The part of each sum's treated events that δ accounts for."""
            if not self.lam:
                return np.zeros((len(weights), 1))
            return self._by_sum(places.integral(tables * sides.factor * sides.intercept), arms, asked) * sides.exposed

        sides = self._sides(gap, arms)
        moved = self._sides(gap + NUDGE, arms)
        drift = explained(sides)
        values = weights * sides.events
        values -= drift
        slopes = np.empty((len(values), parameters.size))
        slopes[:, 0] = (weights @ moved.events - explained(moved).sum(axis=1) - values.sum(axis=1)) / NUDGE
        if parameters.size > 1:
            # An adjuster moves the log odds of `share` by its gap.
            tilts = (drift - weights * ((1 - sides.share) * (sides.treated + sides.control))) * sides.share
            slopes[:, 1:] = tilts @ arms.gaps.T
        if arms.deviations is not None:
            own = slice(1, parameters.size)
            within = self._within(sides, arms)
            values[own] += within
            slopes[own, 0] += (self._within(moved, arms) - within).sum(axis=1) / NUDGE
            slopes[own, 1:] -= self._information_within(sides, arms)
        noise = np.zeros(asked)
        if asked:
            values[parameters.size], noise[0] = self._left_out(values[parameters.size], sides)
        return Terms(values, slopes, self.rows.sets, partial(self._covariance, sides, arms, weights), noise)

    def _places(self, asked: int = 0) -> Anywhere:
        return self.placed.places if asked or self.curved else Anywhere(self.rows)

    def _sides(self, gap: float, arms: Arms) -> Sides:
        slope, intercept = self.line(gap, np.exp(self.placed.levels.log_level) if self.curved else np.ones(1))
        typical = float(self.line(gap, np.ones(1))[0][0]) if self.by_likelihood else 1.0
        intercept = intercept * self.curves.level
        if cell := self.rows.cell:  # a difference shows as this in cells of that width
            intercept = np.tanh(intercept * cell / 2) * 2 / cell
        factor = 2 * typical / (typical + slope)
        share = typical * arms.risk[0] / (typical * arms.risk[0] + arms.risk[1])
        own = self._places().at_event(factor)
        exposed = (1 - share) * self.rows.at_risk[0]
        return Sides(typical, factor, intercept, share, arms.events[0] * own, arms.events[1] * (2 - own), exposed)

    def _by_sum(self, weighted: Array, arms: Arms, asked: int) -> Array:
        """From a row for each weight to a row for each sum."""
        if self.start.size == 1 and asked <= 1:
            return weighted
        own = asked and min(asked, len(self._directions) - 1)
        covariates = self._covariates[: asked - own] * weighted[-1] if asked > own else weighted[:0]
        return np.concatenate([weighted[:1], arms.gaps * weighted[0], weighted[1 : 1 + own], covariates])

    def _weights(self, asked: int) -> Array:
        """Tables: 1 for the estimating sums, then the questions' weights, and last the covariates' common one."""
        if not (asked or self.curved):
            return np.ones((1, 1))
        return np.vstack([np.ones(self.placed.mass.size), self._directions[:asked]])

    @cached_property
    def _efficient(self) -> Array:
        """The weight level^(−λ), which would estimate the effect best. Beyond 0 and 1 it would rest on few sets."""
        return np.exp(-np.clip(self.lam, 0, 1) * self.placed.levels.log_level)

    @cached_property
    def _directions(self) -> Array:
        """Tables: the weights of `scale` and perhaps `time`, and then the covariates' common one."""
        levels = self.placed.levels
        along = np.array([special.boxcox(np.exp(levels.log_level), self._power), levels.rank])
        own = len(self.questions) - len(self.curves.sample.columns)
        trends = centred(along[:own], self.placed.mass * self._efficient**2)
        return np.vstack([trends * self._efficient, self._efficient])

    @cached_property
    def _covariates(self) -> Array:
        information = self.rows.mass * self.placed.places.at_event(self._efficient**2)
        return centred(self.curves.sample.columns.take(self.rows.sets, axis=1), information)

    def _left_out(self, scale: Array, sides: Sides) -> tuple[Array, float]:
        """The `scale` terms with each event's level fitted without it, and the variance that the fit still adds."""
        placed = self.placed
        level = np.exp(placed.levels.log_level)
        surprise = self.rows.mass
        if self.bounded:
            surprise = surprise - self.rows.precision * self.curves.level * placed.places.at_event(level)
        pull = sides.events * surprise * placed.places.at_event(self._efficient * level**self._power)
        if (uses := self.rows.uses) is not None:  # a person brings the same event to each of their sets
            pull *= np.where(sides.events > 0, uses[0], uses[1])
        noise = placed.levels.parameters * (pull.sum() / (placed.mass.sum() or 1.0)) ** 2
        return scale - pull * placed.hat if placed.levels.parameters else scale, noise

    def _covariance(self, sides: Sides, arms: Arms, weights: Array) -> Array:
        """Given a row's events, their arm is a coin. A set has at least the discordant events that the line implies."""
        rows = self.rows
        places = self._places()
        factor = sides.factor
        intercept = sides.intercept
        events = (rows.events * (1 - rows.failed[::-1]) if self.bounded else arms.events).sum(axis=0)
        if self.lam or self.bounded:
            slope = sides.typical * (2 - factor) / factor
            by_time = places.integral(intercept * 2 / (1 + slope) * (1 - self.bounded * np.minimum(abs(intercept), 1)))
            by_ratio = rows.events.sum(axis=0) * places.at_event((slope - 1) / (slope + 1))
            implied = np.abs(by_ratio + by_time * np.where(by_time > 0, rows.at_risk[0], rows.at_risk[1]))
            events = max(events, implied, key=np.sum)
        variances = events * sides.share * (1 - sides.share) * places.at_event(factor * (2 - factor))
        if (self.lam or self.bounded) and rows.lopsided:
            variances += self._lopsided(sides)
        if rows.uses is not None:
            variances *= (1 - sides.share) * rows.uses[0] + sides.share * rows.uses[1]
        return (weights * variances) @ weights.T

    def _lopsided(self, sides: Sides) -> Array:
        """What arms of unequal size add to each row's variance (methods.md, "The line").

        The events that δ explains all fall to the treated arm. With high risks, the rarer outcome is to have no event.
        """
        rows = self.rows
        places = self._places()
        explained = sides.exposed * places.integral(sides.factor * sides.intercept)
        added = explained * (places.at_event(sides.factor) - 2 * sides.share)
        if not self.bounded:
            return added
        treated, control = rows.at_risk
        risk = self.curves.level
        return (1 - risk) * added + risk * (control - treated) / (control + treated) * (sides.events - explained)

    @property
    def _unadjusted(self) -> Arms:
        """Not kept, since every reading would hold a copy of the events."""
        rows = self.rows
        events = rows.events * (1 - rows.tie * rows.failed[::-1]) if rows.tie else rows.events
        return Arms(rows.at_risk, events, np.empty((0, rows.sets.size)))

    def _adjusted(self, slopes: Array) -> Arms:
        rows = self.rows
        if rows.entries is None:
            assert rows.gaps is not None
            risk = rows.each_at_risk.copy()
            risk[0] *= np.exp(np.clip(slopes @ rows.gaps, -300, 300))
            return Arms(risk, self._unadjusted.events, rows.gaps)
        layout = rows.entries.layout
        adjusters = rows.entries.adjusters
        own_risk = layout.exposure * np.exp(np.clip(slopes @ adjusters, -300, 300))
        risk = layout.total(own_risk)
        present = np.where(risk > 0, risk, 1)
        means = layout.total(own_risk * adjusters) / present
        deviations = adjusters - np.repeat(means.reshape(len(means), -1), layout.sizes.ravel(), axis=1)
        staying = 1 - rows.tie * layout.total(own_risk * layout.values) / present
        return Arms(risk, rows.events * staying[::-1], means[:, 0] - means[:, 1], own_risk, deviations)

    def _staying_shares(self, sides: Sides, arms: Arms) -> Array:
        """Each entry's share of its row's risk, as far as it stays through a tie."""
        assert self.rows.entries
        layout = self.rows.entries.layout
        whole = sides.typical * arms.risk[0] + arms.risk[1]
        tied = layout.each(self.rows.events.sum(axis=0) > 1) * layout.values
        return arms.own_risk * layout.by_arm(np.array([[sides.typical], [1]]) / whole) * (1 - self.rows.tie * tied)

    def _within(self, sides: Sides, arms: Arms) -> Array:
        """What members of one arm say about the adjusters' slopes, by comparison with each other."""
        assert self.rows.entries
        layout = self.rows.entries.layout
        places = self._places()
        own = places.at_event(sides.factor)
        events = layout.values * layout.by_arm(np.array([own, 2 - own]))
        explained = layout.exposure * layout.treated * layout.each(places.integral(sides.factor * sides.intercept))
        shares = self._staying_shares(sides, arms)
        residuals = events * layout.each(layout.set_total(shares)) - shares * layout.each(layout.set_total(events))
        return layout.set_total(arms.deviations * (residuals - explained))

    def _information_within(self, sides: Sides, arms: Arms) -> Array:
        assert self.rows.entries and arms.deviations is not None
        explained = self.rows.at_risk[0] * self._places().integral(sides.factor * sides.intercept)
        excess = self.rows.entries.layout.each(self.rows.events.sum(axis=0) - explained)
        return (arms.deviations * self._staying_shares(sides, arms) * excess) @ arms.deviations.T
