"""The outer problem: the mixture log-likelihood over λ, θ and the Weibull shape."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from operator import attrgetter

import numpy as np

from adequacy.family.calibration import LAM_WIDENING
from adequacy.family.cohort import Cohort, Kernel
from adequacy.family.mixture import TOLERANCE, Mixture, posterior, solve
from adequacy.models import boxcox
from adequacy.models.boxcox import LAM_RANGE
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape, log_shape_bounds, rough_theta, starting_shape
from adequacy.numerics import search
from adequacy.pairs import Pairs
from adequacy.results import TINY, Array

SCAN = [step / 2 for step in range(-4, 5)]
_MERGE_ABOVE = 500
# How much log-likelihood another rounding must gain over "nearest" to be believed: about a 5% test.
_ROUNDING_MARGIN = 2.0
_LOGLIK = attrgetter("loglik")

type Place = tuple[float, float, float]


class Surface:
    """The mixture likelihood of these pairs. θ is in units of the typical time unless called raw."""

    lam_widening = LAM_WIDENING

    def __init__(self, pairs: Pairs, shape: Shape, rounding: str, reference: float = 1.0) -> None:
        self.pairs = pairs
        self.shape = shape
        self.rounding = rounding
        self.reference = reference
        self.free = shape == "free"
        self.n_events = int(pairs.members.events.sum())
        self._first_shape = starting_shape(pairs) if shape == "free" else shape
        self.full = Cohort.of(pairs, rounding, self._first_shape)
        # Merging biases the shape by about width²/40, which must stay well below its standard error.
        self._width = min(0.25, 2 / len(pairs) ** 0.25) / max(self._first_shape, 1)
        self.cohort = self.full.merged(self._width) if len(pairs) > _MERGE_ABOVE else self.full
        self.shape_bounds = log_shape_bounds(pairs)
        self._best: dict[float, Mixture] = {}
        self._design = Kernel(self.cohort, self._first_shape)

    @cached_property
    def pilot(self) -> float:
        return max(self.best(lam).loglik for lam in (-1.0, 0.0, 1.0))

    def design(self, shape: float) -> Kernel:
        return self._design if shape == self._design.shape else Kernel(self.cohort, shape)

    def at(self, point: Place, near: Mixture | None) -> Mixture:
        lam, theta, shape = point
        return solve(self.design(shape), lam, theta, near)

    def raw_factor(self, lam: float, shape: float) -> float:
        """What θ is multiplied by to put it in the data's own units."""
        return (self.reference * (self.cohort.unit / self.reference) ** shape) ** -lam

    def at_raw(self, theta: float, near: Mixture) -> Mixture:
        """The fit at `near`'s λ and this raw θ, maximised over the shape if that is free."""

        def point(values: Array) -> Place:
            shape = math.exp(values[0]) if self.free else near.shape
            return near.lam, theta / self.raw_factor(near.lam, shape), shape

        start = np.array([math.log(near.shape)])
        if not self.free:
            return self.at(point(start), near)
        if near.lam and theta * near.theta > 0:
            # In raw units θ and the shape lie along a narrow ridge, so also try starting on it.
            slide = math.log(near.theta / point(start)[1]) / (
                near.lam * math.log(self.cohort.unit / self.reference) or math.inf
            )
            ridge = np.clip([math.log(max(near.shape + slide, near.shape / 2))], *self.shape_bounds)
            start = max(start, ridge, key=lambda values: self.at(point(values), near).loglik)
        bounds = np.array(self.shape_bounds)[:, None]
        return self._climb(self.at(point(start), near), point, start, bounds, np.array([0.5]))

    def axis(self, fit: Mixture, factor: float = 1.0) -> search.Axis:
        """Positions for θ times `factor` near this fit, out to where one arm's rate is nothing beside the other's."""
        scale = 1 / math.sqrt(self._information(fit, fit.lam)[0].sum())
        reach = fit.shape * np.abs(self.cohort.extent).max() + 10
        limit = math.asinh((math.sinh(fit.lam * reach) / fit.lam if fit.lam else reach) / scale)
        start = min(max(math.asinh(fit.theta / scale), -limit), limit)
        return search.Axis(start, min(1 / math.cosh(start) + 1 / math.sqrt(self.n_events), 1), scale * factor, limit)

    def _information(self, fit: Mixture, lam: float) -> tuple[Array, Array]:
        """Roughly what each atom says about θ at this λ, and the θ that it would choose."""
        shortest, longest = fit.shape * self.cohort.extent
        seen = np.exp(np.minimum(fit.log_rates.max(axis=0) + longest, 0)) + 1e-9
        log_rates = np.clip(fit.log_rates, -longest - 1, -shortest)
        size = np.exp(-np.logaddexp(*(2 * lam * log_rates)))
        information = 2 * self.n_events * fit.weights * seen * size
        return information + TINY, boxcox.parameters(np.exp(log_rates[0]), np.exp(log_rates[1]), lam)[1]

    def maximise(self, start: Mixture, *, lam: bool = False, shape: bool = False) -> Mixture:
        """Climb in θ, and in λ and the shape if asked."""
        axis = self.axis(start)
        free = np.array([lam, True, shape])
        origin = np.array([start.lam, axis.start, math.log(start.shape)])

        def point(values: Array) -> Place:
            full = origin.copy()
            full[free] = values
            return float(full[0]), axis.effect(full[1]), math.exp(full[2]) if shape else start.shape

        bounds = np.array([LAM_RANGE, (-axis.limit, axis.limit), self.shape_bounds]).T[:, free]
        return self._climb(start, point, origin[free], bounds, np.array([1, 2, 0.5])[free])

    def _climb(
        self, best: Mixture, point: Callable[[Array], Place], start: Array, bounds: Array, longest: Array
    ) -> Mixture:
        """`longest` caps the first step in each coordinate, for where the likelihood is flat."""
        fits = {start.tobytes(): best}

        def fit_at(values: Array) -> Mixture:
            nonlocal best
            if (key := values.tobytes()) not in fits:
                fits[key] = self.at(point(values), best)
                best = max(best, fits[key], key=_LOGLIK)
            return fits[key]

        @lru_cache(maxsize=1)
        def scores(key: bytes) -> tuple[Array, Array]:
            # At the best distribution of pair effects, the gradient may be taken with that held fixed.
            values = np.frombuffer(key)
            fit = fit_at(values)
            here, weights = posterior(self.design(fit.shape), fit)
            moved = (_moved(fit, point(values + step)) for step in 1e-6 * np.eye(values.size))
            return np.array([posterior(self.design(m.shape), m)[0] - here for m in moved]) / 1e-6, weights

        information = self._efficient(best, *scores(start.tobytes())) + np.diag(longest**-2.0)
        search.climb(
            lambda values: fit_at(values).loglik,
            lambda values: scores(values.tobytes())[0] @ self.cohort.weight,
            start,
            information,
            bounds,
            TOLERANCE,
        )
        return best

    def _efficient(self, fit: Mixture, scores: Array, weights: Array) -> Array:
        """The information left in the scores once the atoms' weights and places are allowed for."""
        design = self.design(fit.shape)
        root = np.sqrt(self.cohort.weight)
        nudged = boxcox.log_rates(fit.anchors + 1e-4, fit.lam, fit.theta)
        slopes = design.log_kernel(nudged) - design.log_kernel(fit.log_rates)
        nuisance = np.concatenate([weights, weights * np.clip(slopes * 1e4, -1e3, 1e3)]) * root
        scores = np.clip(scores, -1e4, 1e4) * root
        gram = nuisance @ nuisance.T
        cross = nuisance @ scores.T
        whole = scores @ scores.T
        gram += np.diag(1e-4 * gram.diagonal() + 1e-9)
        return 1.001 * whole - cross.T @ np.linalg.solve(gram, cross)

    def from_neighbour(self, lam: float, near: Mixture, shape: float | None = None) -> Mixture:
        """The best fit at this λ, starting from a fit elsewhere. `shape` fixes the shape."""
        if shape is not None:
            # Raising times to a power raises rates to it, so the same atoms lie at another λ.
            power = shape / near.shape
            near = _moved(near, (near.lam / power, near.theta * power, shape))
        information, thetas = self._information(near, lam)
        start = self.at((lam, float(np.average(thetas, weights=information)), near.shape), near)
        return self.maximise(start, shape=self.free and shape is None)

    def best(self, lam: float) -> Mixture:
        """The best fit at this λ. Each is reached by the same path, whatever was asked before."""
        if lam not in self._best:
            if lam == 0:
                self._best[lam] = self.maximise(
                    self.at((0.0, rough_theta(self.pairs), self._first_shape), None), shape=self.free
                )
            elif lam in SCAN:
                self._best[lam] = self._other_peak(self.from_neighbour(lam, self.best(lam - math.copysign(0.5, lam))))
            else:
                self._best[lam] = self.from_neighbour(lam, min(self.scan, key=lambda fit: abs(fit.lam - lam)))
        return self._best[lam]

    def _other_peak(self, fit: Mixture) -> Mixture:
        """With few pairs, the shortest times can give the mean-additive model several peaks in θ."""
        if fit.lam != -1 or len(self.pairs) > _MERGE_ABOVE:
            return fit
        axis = self.axis(fit)
        reach = min(abs(axis.start) + 2.5, axis.limit)
        nodes = math.copysign(1, axis.start) * np.r_[-1.5, np.linspace(0, reach, 6)]
        trials = [self.at((fit.lam, axis.effect(x), fit.shape), fit) for x in nodes if abs(x - axis.start) > 0.5]
        rival = max(trials, key=_LOGLIK)
        if rival.loglik < fit.loglik - 0.5:
            return fit
        return max(fit, self.maximise(rival, shape=self.free), key=_LOGLIK)

    @cached_property
    def scan(self) -> list[Mixture]:
        """Best fits across the range of λ, highest last, with each mode that could be the highest refined."""
        fits = [self.best(lam) for lam in SCAN]
        heights = np.array([fit.loglik for fit in fits])
        padded = np.r_[-np.inf, heights, -np.inf]
        modes = np.flatnonzero((heights >= padded[:-2]) & (heights >= padded[2:]) & (heights > heights.max() - 1))
        if np.ptp(heights) > 10 * TOLERANCE:
            fits += [self.maximise(fits[i], lam=True, shape=self.free) for i in modes[np.argsort(-heights[modes])][:2]]
        return sorted(fits, key=_LOGLIK)

    @property
    def heights(self) -> dict[float, float]:
        return {fit.lam: fit.loglik for fit in self.scan}

    def profile(self, lam: float) -> float:
        return self.best(lam).loglik

    @property
    def overall(self) -> Mixture:
        return self.scan[-1]

    def polish(self, fit: Mixture, *, certify: bool = False) -> Mixture:
        """The same fit on a finer grid, with the log-likelihood of the unmerged pairs."""
        fine = self.full if self.cohort is self.full else self.full.merged(self._width / 2.5)
        fit = solve(Kernel(fine, fit.shape, grid_step=0.1), fit.lam, fit.theta, fit, certify=certify)
        return replace(fit, loglik=float(posterior(Kernel(self.full, fit.shape), fit)[0].sum()))


def mixture_obstacle(sample: Sample) -> str | None:
    if obstacle := sample.law_obstacle:
        return obstacle
    if sample.pairs.members.cause is not None:
        return "the mixture takes no competing events"
    if sample.recording.grid and sample.recording.grid.cause != "step":
        return "the mixture takes times on one grid, not at visits or of mixed precision"
    if sample.free and sample.pairs.design:
        return "the mixture takes larger sets and delayed entry only at a stated shape"
    return None


def likeliest_surface(sample: Sample) -> Surface:
    """The surface under the rounding that the data call for."""
    reference = sample.reference_time or 1.0
    chosen, *others = (Surface(sample.pairs, sample.shape, each, reference) for each in sample.recording.roundings)
    if not others or sample.pairs.design:
        return chosen
    rival = max(others, key=lambda surface: surface.pilot)
    return rival if rival.pilot > chosen.pilot + _ROUNDING_MARGIN else chosen


def _moved(fit: Mixture, point: Place) -> Mixture:
    """The same atoms at another point, with log rates in proportion to the shape."""
    lam, theta, shape = point
    anchors = fit.log_rates[boxcox.anchor_arm(lam, theta)] * (shape / fit.shape)
    return replace(fit, lam=lam, theta=theta, shape=shape, anchors=anchors)
