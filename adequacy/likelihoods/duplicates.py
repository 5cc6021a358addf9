"""Precision from duplicate measurements: the problem of Neyman and Scott (1948), under seven treatments."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special
lazy from matplotlib.axes import Axes

from adequacy.errors import InputError, require_choice, require_level, require_number
from adequacy.models import KINDS
from adequacy.numerics import search
from adequacy.pairs.data import Pairs, require_pairs
from adequacy.results import TINY, Curve, Interval, Result
lazy from adequacy import report

NOTES = {
    "conditional": "Conditions on the pair means. The interval is exact.",
    "marginal": "Uses the differences alone (REML). The interval is exact.",
    "modified-profile": "The Cox-Reid adjustment gives the conditional likelihood. The interval is exact.",
    "profile": "Biased: maximising over every pair mean gives half the true variance, however many pairs there are.",
    "integrated": "Takes the pair means as normal with the stated prior, and is biased if that is wrong.",
    "empirical-bayes": "Takes the pair means as normal, with mean α and variance ω² estimated by maximum likelihood.",
    "hierarchical": "Integrates over α (flat prior) and ω² (prior density proportional to 1/(ω² + σ²/2)).",
}
_EXACT = ("conditional", "marginal", "modified-profile")


@dataclass(frozen=True)
class _Duplicates:
    """W is the sum of squared half-differences and Q the sum of squares of the pair means about their mean.

    With a prior, `about_prior` is their sum of squares about its mean.
    """

    n: int
    w: float
    q: float
    about_prior: float
    prior_variance: float | None

    def loglik(self, likelihood: str, variance: float) -> float:
        """Up to a constant, in σ². Half-differences and pair means both have error variance τ² = σ²/2."""
        tau2 = variance / 2
        within = -self.n / 2 * math.log(tau2) - self.w / (2 * tau2)
        if likelihood == "profile":
            return within - self.n / 2 * math.log(tau2)
        if likelihood == "hierarchical":
            return within + _log_lower_gamma((self.n - 1) / 2, self.q / (2 * tau2))
        if likelihood == "empirical-bayes":
            return within + self._means(max(tau2, self.q / self.n), self.q)
        if likelihood == "integrated":
            assert self.prior_variance is not None
            return within + self._means(tau2 + self.prior_variance, self.about_prior)
        return within

    def _means(self, variance: float, squares: float) -> float:
        return -self.n / 2 * math.log(variance) - squares / (2 * variance)

    def best(self, likelihood: str) -> float:
        conditional = 2 * self.w / self.n
        if likelihood in (*_EXACT, "profile"):
            return conditional / (2 if likelihood == "profile" else 1)
        # A wrong prior can give the integrated likelihood a second peak, far above the first.
        nodes = np.linspace(-1, 1 + math.log1p(self.about_prior / self.w), 200).tolist()
        return conditional * math.exp(
            search.lowest(lambda x: -self.loglik(likelihood, conditional * math.exp(x)), nodes, 1e-8)
        )


def _log_lower_gamma(a: float, x: float) -> float:
    """The log of the regularised lower incomplete gamma function, also where that underflows."""
    x = max(x, TINY)
    if x >= a:
        return math.log(special.gammainc(a, x))
    return a * math.log(x) - x - math.lgamma(a + 1) + math.log(special.hyp1f1(1, a + 1, x))


@dataclass(frozen=True, eq=False, repr=False)
class Precision(Result):
    """The error variance σ² of one measurement.

    Attributes
    ----------
    variance, sd : float
    interval : (float, float)
        For the variance. `exact` says whether it is.
    likelihood, note : str
        How the true values were treated, and what that assumes.
    shift, shift_pvalue : float
        The mean difference between the two measurements, which σ² takes for error, and its paired t test.
    estimates, curves : mapping
        The result, and the log-likelihood against σ², under every treatment.

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.precision(aq.Pairs([10, 21, 29], [12, 19, 31]))
    >>> found.variance, found.estimates["profile"].variance
    (2.0, 1.0)
    """

    likelihood: str
    variance: float
    interval: Interval
    confidence_level: float
    pairs: Pairs
    _duplicates: _Duplicates

    @property
    def sd(self) -> float:
        return math.sqrt(self.variance)

    @property
    def exact(self) -> bool:
        return self.likelihood in _EXACT

    @property
    def note(self) -> str:
        return NOTES[self.likelihood]

    @property
    def shift(self) -> float:
        """The mean of the first measurement less the second."""
        return float(np.mean(self.pairs.treated - self.pairs.control))

    @property
    def shift_pvalue(self) -> float:
        """The paired t test that the two have one mean. The shift's share of the sum of squares has a beta law."""
        n = self._duplicates.n
        share = n * (self.shift / 2) ** 2 / self._duplicates.w
        return float(special.betaincc(0.5, (n - 1) / 2, min(share, 1)))

    @cached_property
    def estimates(self) -> dict[str, Precision]:
        """The result under every treatment that applies."""
        names = [name for name in NOTES if name != "integrated" or self._duplicates.prior_variance is not None]
        return {name: _estimate(self.pairs, self._duplicates, name, self.confidence_level) for name in names}

    @cached_property
    def curves(self) -> dict[str, Curve]:
        """Each treatment's log-likelihood against σ², less its maximum."""
        curves = {}
        for name, found in self.estimates.items():
            reach = 5 / math.sqrt(len(self.pairs))
            variances = found.variance * np.exp(np.linspace(-reach, reach, 101))
            loglik = np.array([self._duplicates.loglik(name, variance) for variance in variances])
            curves[name] = Curve(variances, loglik - loglik.max())
        return curves

    def plot(self, ax: Axes | None = None) -> Axes:
        """The treatments' curves overlaid."""
        return report.plots.precision(self, ax=ax)


def precision(
    pairs: Pairs,
    *,
    likelihood: str = "conditional",
    prior: Interval | None = None,
    confidence_level: float = 0.95,
) -> Precision:
    """The error variance, when the two members of each pair measure the same thing with normal errors.

    Parameters
    ----------
    pairs : Pairs
    likelihood : str, default "conditional"
        Or "marginal", "modified-profile", "profile", "integrated", "empirical-bayes" or "hierarchical".
    prior : (float, float), optional
        The mean and standard deviation of the true values, which "integrated" needs.
    confidence_level : float, default 0.95

    Returns
    -------
    Precision

    Examples
    --------
    >>> import adequacy as aq
    >>> round(aq.precision(aq.Pairs([10, 21, 29], [12, 19, 31])).sd, 2)
    1.41
    """
    require_pairs(pairs)
    KINDS["measurements"].validate(pairs, 1)
    if pairs.design:
        raise InputError(
            "precision takes exactly two measurements of each item, with no larger sets, adjusters or links."
        )
    require_choice(likelihood, NOTES, "likelihood")
    means = pairs.outcomes.mean(axis=0)
    about_prior = 0.0
    prior_variance = None
    if prior is not None or likelihood == "integrated":
        if prior is None or np.shape(prior) != (2,):
            raise InputError("Give the true values' mean and standard deviation as prior=(mean, sd) (--prior MEAN SD).")
        mean = require_number(prior[0], "The prior mean", -1e50, 1e50)
        prior_variance = require_number(prior[1], "The prior sd", 0, 1e50, closed=True) ** 2
        about_prior = float(np.sum((means - mean) ** 2))
    w = float(np.sum((pairs.treated - pairs.control) ** 2) / 4)
    if not w:
        raise InputError("The duplicates agree in every pair, so the error is too small to see at this resolution.")
    duplicates = _Duplicates(len(pairs), w, float(means.var() * len(pairs)), about_prior, prior_variance)
    return _estimate(pairs, duplicates, likelihood, require_level(confidence_level))


def _estimate(pairs: Pairs, duplicates: _Duplicates, likelihood: str, level: float) -> Precision:
    variance = duplicates.best(likelihood)
    if likelihood in _EXACT:
        low, high = (2 * duplicates.w / special.chdtri(duplicates.n, [(1 - level) / 2, (1 + level) / 2])).tolist()
    else:
        loglik = partial(duplicates.loglik, likelihood)
        axis = search.Axis(math.log(variance), math.sqrt(2 / duplicates.n), limit=600)
        low, high = search.likelihood_interval(
            lambda v: 2 * (loglik(variance) - loglik(v)), axis, special.chdtri(1, 1 - level), 1e-9
        )
    return Precision(likelihood, variance, (low, high), level, pairs, duplicates)
