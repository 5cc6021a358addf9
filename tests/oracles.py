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
    for step in [0.5] * 8 + [0.9] * 12 + [0.99] * 20:
        scaled = kernel / (kernel @ weights)[:, None]
        size = np.linalg.norm(scaled, axis=0) + 1e-6
        scaled /= size
        root = np.linalg.cholesky(scaled.T @ scaled + 1e-11 * np.eye(grid.size))
        target = root.T @ (weights * size) + np.linalg.solve(root, scaled.sum(axis=0) - n / size)
        weights += step * (optimize.nnls(root.T, target, maxiter=10**5)[0] / size - weights)
        weights /= weights.sum()
    return np.log(kernel @ weights).sum()
