"""The inner problem: the distribution of pair effects that fits best at a given (λ, θ, shape).

It is convex. Each round adds atoms where the gradient peaks and takes a Newton step by non-negative least
squares (Wang 2007). The largest gradient bounds the distance from the maximum (Lindsay 1983).
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

from adequacy.family.cohort import Kernel
from adequacy.models import boxcox
from adequacy.results import TINY, Array

_MOST_ROUNDS = 60
_MOST_TO_SLIDE = 60
# Below this log-likelihood for one pair, float error swamps the kernel, and the point is hopeless anyway.
_HOPELESS = -1e10
_SAME_ATOM = 0.1
_FINE = 0.002
# In units of log-likelihood.
TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Mixture:
    """A fitted distribution of pair effects, with times in units of the typical time.

    Each atom has the anchor arm's log rate and a weight.
    """

    lam: float
    theta: float
    shape: float
    loglik: float
    anchors: Array
    weights: Array
    gap: float

    @property
    def log_rates(self) -> Array:
        return boxcox.log_rates(self.anchors, self.lam, self.theta)


class _Inner:
    def __init__(self, design: Kernel, lam: float, theta: float) -> None:
        self.design = design
        self.lam = lam
        self.theta = theta
        self.cohort = design.cohort
        self.grid_rates = boxcox.log_rates(design.grid, lam, theta)
        kernel = design.log_kernel(self.grid_rates)
        self.offset = kernel.max(axis=0)
        self.grid_kernel = self._scaled(kernel)

    def _scaled(self, log_kernel: Array) -> Array:
        log_kernel -= self.offset
        return np.exp(np.clip(log_kernel, -150, 150, out=log_kernel), out=log_kernel)

    def kernel(self, anchors: Array) -> Array:
        return self._scaled(self.design.log_kernel(boxcox.log_rates(anchors, self.lam, self.theta)))

    def carry(self, near: Mixture) -> tuple[Array, Array]:
        """A nearby fit's atoms, moved to keep the pair effect that is orthogonal to θ."""
        target = boxcox.orthogonal(near.log_rates * (self.design.shape / near.shape), self.lam)
        anchors = np.interp(target, boxcox.orthogonal(self.grid_rates, self.lam), self.design.grid)
        order = np.argsort(anchors, kind="stable")
        anchors = anchors[order]
        weights = near.weights[order]
        starts = np.flatnonzero(np.r_[True, np.diff(anchors) > _SAME_ATOM])
        total = np.add.reduceat(weights, starts)
        return np.add.reduceat(anchors * weights, starts) / total, total

    def cover(self, poor: Array) -> tuple[Array, Array]:
        """Atoms near the best rates of the columns that the present atoms cannot explain."""
        grid = self.design.grid
        cohort = self.cohort
        best = self.grid_kernel[:, poor].argmax(axis=0)
        inner = (best > 10) & (best < grid.size - 12)
        weights = np.bincount(np.where(inner, best // 3 * 3 + 1, best), cohort.weight[poor]) / cohort.n
        return grid[np.flatnonzero(weights)], weights[weights > 0]

    def peaks(self, density: Array, *, sharpen: bool) -> tuple[Array, float]:
        """The anchors at which the gradient has a positive local maximum, and the highest.

        Peaks are interpolated from the grid. That is enough to steer by, but a certificate needs `sharpen`.
        """
        ratio = self.cohort.weight / density
        slope = self.grid_kernel @ ratio - self.cohort.n
        padded = np.concatenate([slope[1:2], slope, slope[-2:-1]])
        index = np.flatnonzero((slope > padded[:-2]) & (slope >= padded[2:]))
        shift, height = _vertex(*(padded[index + k] for k in range(3)))
        anchors = np.interp(index + shift, np.arange(slope.size), self.design.grid)
        if sharpen:
            shift, height = _vertex(*(self.kernel(anchors + k * _FINE) @ ratio - self.cohort.n for k in (-1, 0, 1)))
            anchors += shift * _FINE
        return anchors[height > 0], float(height.max(initial=0))

    def newton(self, kernel: Array, weights: Array, density: Array) -> Array:
        """The weights that maximise a quadratic approximation, pulled back if any density would collapse."""
        root = np.sqrt(self.cohort.weight)
        scaled = kernel * (root / density)
        hessian = scaled @ scaled.T
        size = np.sqrt(hessian.diagonal()) + 1e-6
        hessian /= np.multiply.outer(size, size)
        # Neighbouring atoms are nearly collinear. A ridge on the step leaves the solution where it is.
        hessian.flat[:: size.size + 1] += 1e-11
        target = (2 * scaled @ root - self.cohort.n) / size + 1e-11 * weights * size
        factor = lapack.dpotrf(hessian)[0]
        proposal = optimize.nnls(factor, lapack.dtrtrs(factor, target, trans=1)[0], maxiter=30 * size.size)[0] / size
        drop = 1 - (proposal @ kernel / density).min()
        return proposal if drop <= 0.85 else weights + (proposal - weights) * (0.85 / drop)


def _vertex(before: Array, here: Array, after: Array) -> tuple[Array, Array]:
    """The place, in steps, and the height of the top of a parabola through three points."""
    bend = np.maximum(2 * here - before - after, np.abs(after - before) / 4 + TINY)
    shift = (after - before) / bend / 2
    return shift, here + shift * (after - before) / 4


def solve(design: Kernel, lam: float, theta: float, near: Mixture | None, *, certify: bool = False) -> Mixture:
    """The best distribution of pair effects. It stops when gains are negligible, or if `certify`, proved so."""
    problem = _Inner(design, lam, theta)
    cohort = design.cohort
    anchors, weights = problem.carry(near) if near else problem.cover(cohort.weight > 0)
    kernel = problem.kernel(anchors)
    # At the maximum no column's scaled density is below its share of the pairs.
    if near and (poor := weights @ kernel < 0.03 * cohort.weight / cohort.n).any():
        anchors, weights = map(np.concatenate, zip((anchors, weights), problem.cover(poor), strict=True))
        kernel = problem.kernel(anchors)
        weights /= weights.sum()
    density = weights @ kernel
    loglik = float(cohort.weight @ np.log(density))
    nudge = min(0.06, 2 / np.sqrt(cohort.n))
    gain = np.inf
    for rounds in range(_MOST_ROUNDS):
        added, gap = problem.peaks(density, sharpen=certify)
        stalled = not certify and gain < TOLERANCE * (1 if gap < 1 else 1e-3)
        if gap < TOLERANCE * (5 if certify else 1) or stalled or problem.offset.min() < _HOPELESS:
            break
        if rounds % 3 == 0 and anchors.size <= _MOST_TO_SLIDE:  # near copies let the atoms slide
            added = np.concatenate([added, anchors - nudge, anchors + nudge])
        anchors = np.concatenate([anchors, added])
        kernel = np.concatenate([kernel, problem.kernel(added)])
        weights = np.concatenate([weights, np.zeros(added.size)])
        proposal = problem.newton(kernel, weights, density)
        for _ in range(12):
            normalised = proposal / proposal.sum()
            trial = normalised @ kernel
            if (gain := float(cohort.weight @ np.log(trial)) - loglik) >= -1e-13 * cohort.n:
                weights = normalised
                density = trial
                loglik += gain
                break
            proposal = (weights + proposal) / 2
        keep = weights > 0
        anchors = anchors[keep]
        weights = weights[keep]
        kernel = kernel[keep]
    loglik += float(cohort.weight @ (problem.offset + design.constant))
    return Mixture(lam, theta, design.shape, loglik, anchors, weights, gap)


def posterior(design: Kernel, mixture: Mixture) -> tuple[Array, Array]:
    """Each column's log-likelihood, and its posterior over the atoms, shape (atoms, columns)."""
    joint = design.log_kernel(mixture.log_rates)
    joint += np.log(mixture.weights)[:, None]
    top = joint.max(axis=0)
    joint -= top
    np.exp(np.maximum(joint, -300, out=joint), out=joint)
    total = joint.sum(axis=0)
    joint /= total
    return np.log(total) + top + design.constant, joint
