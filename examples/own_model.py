"""A model of your own: gamma times of known shape, whose rates have a constant ratio."""

import numpy as np
from scipy import special

import adequacy as aq


class GammaTimes(aq.Model):
    """Given the rescaled total, the treated share is beta distributed, whatever the pair's own rate."""

    name, symbol, contrast_name, is_ratio = "gamma", "r", "rate ratio", True

    def __init__(self, shape):
        self.shape = shape

    def residuals(self, draws, effect):
        treated = effect * draws.treated
        total = treated + draws.control
        return aq.Residuals(special.betainc(self.shape, self.shape, treated / total), total)


rng = np.random.default_rng(1)
rate = rng.lognormal(size=150)
pairs = aq.Pairs(rng.gamma(3, 1 / (2 * rate)), rng.gamma(3, 1 / rate))
print(aq.confidence_set(pairs, models=[GammaTimes(3), "additive"]))
