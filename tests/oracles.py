"""Slow, plain routes to the same answers, which share no code with the package."""

import numpy as np
from scipy import optimize


def rates(model, effect, g):
    """Treated and control rates for a positive effect (ψ above 1), or its mirror image."""
    size = max(effect, 1 / effect) if model == "multiplicative" else abs(effect)
    high, low = {
        "multiplicative": (g, g / (size**2 or 1)),
        "additive": (g + 2 * size, g),
        "mean-additive": (g, 1 / (1 / g + 2 * size)),
    }[model]
    return (high, low) if effect >= (model == "multiplicative") else (low, high)


def grid_loglik(pairs, model, effect, grid):
    """The mixture log-likelihood with the pair effects on a fixed grid, by damped Newton steps."""
    a, b = rates(model, effect, grid)
    kernel = np.exp(-np.outer(pairs.treated, a) - np.outer(pairs.control, b))
    kernel *= a ** pairs.treated_event[:, None] * b ** pairs.control_event[:, None]
    weights, n = np.full(grid.size, 1 / grid.size), len(pairs)
    for step in [0.5] * 12 + [0.9] * 8 + [1] * 3:
        scaled = kernel / (kernel @ weights)[:, None]
        values, vectors = np.linalg.eigh(scaled.T @ scaled)
        root = np.sqrt(np.maximum(values, 1e-14 * values.max()))
        target = root * (vectors.T @ weights) + vectors.T @ (scaled.sum(axis=0) - n) / root
        weights += step * (optimize.nnls(root[:, None] * vectors.T, target, maxiter=10**5)[0] - weights)
        weights /= weights.sum()
    return np.log(kernel @ weights).sum()
