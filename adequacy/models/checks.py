"""The result of testing one model at one effect, whichever method did it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from adequacy.models.base import Residuals
from adequacy.numerics import kolmogorov
from adequacy.results import SMALLEST_PVALUE, Array, Result

type About = Literal["effect", "scale", "law", "covariate"]


@dataclass(frozen=True)
class Component:
    """One test within a check. A `share` of 0 means that it is shown but does not decide.

    An `omnibus` test rejects for almost any departure, and so says little about the cause.
    """

    statistic: float
    pvalue: float
    share: float
    departure: str
    about: About = "law"
    omnibus: bool = False

    def __post_init__(self) -> None:
        vars(self).update(statistic=float(self.statistic), pvalue=min(max(float(self.pvalue), SMALLEST_PVALUE), 1.0))


def ks_component(above: float, below: float, n: int, share: float) -> Component:
    distance = max(above, below)
    side = "small" if above > below else "large"
    departure = f"there are too many {side} residuals (their distribution is up to {distance:.3g} from uniform)"
    return Component(distance, kolmogorov.pvalue(distance, n), share, departure, omnibus=True)


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """Whether one model, at one effect, is compatible with the pairs.

    Attributes
    ----------
    pvalue : float
        The least of the components' p-values, each divided by its share of α.
    components : mapping
        Each has a `statistic`, `pvalue`, `share`, `departure` in words, and what it is `about`.
    deciding : str
        The component that sets `pvalue`.
    exact, testable : bool
    shape : float
    residuals, levels : ndarray or None
        U and S, with shape (draws, pairs), for the checks that condition on a sufficient statistic.

    Examples
    --------
    >>> import adequacy as aq
    >>> aq.check(aq.datasets.load("flchain"), "hazard-ratio", effect=1.0).deciding
    'effect'
    """

    model: str
    effect: float
    method: str
    exact: bool
    decisive: Mapping[str, Component]
    shape: float = 1.0
    _recompute: Callable[[], Residuals] | None = None

    @cached_property
    def components(self) -> Mapping[str, Component]:
        """Where Kolmogorov and Smirnov's test has no share, it is run only to be shown."""
        if "ks" in self.decisive or not (pooled := self.pooled):
            return frozendict(self.decisive)
        uniform = pooled.uniform if pooled.used is None else pooled.uniform[:, pooled.used]
        return frozendict(
            {"ks": ks_component(*kolmogorov.distances(uniform.copy()), uniform.shape[1], 0.0), **self.decisive}
        )

    @property
    def pooled(self) -> Residuals | None:
        # Rebuilt when asked for: at a million pairs they take 128 MB a model.
        return self._recompute() if self._recompute else None

    @cached_property
    def residuals(self) -> Array | None:
        return pooled.uniform if (pooled := self.pooled) else None

    @cached_property
    def levels(self) -> Array | None:
        return pooled.level if (pooled := self.pooled) else None

    @cached_property
    def deciding(self) -> str:
        """The component that sets the p-value."""
        ratios = {name: part.pvalue / part.share for name, part in self.decisive.items() if part.share}
        return min(ratios, key=ratios.__getitem__)

    @property
    def pvalue(self) -> float:
        part = self.decisive[self.deciding]
        return min(1.0, part.pvalue / part.share)

    @property
    def testable(self) -> bool:
        """Whether anything but the effect could be tested."""
        return any(part.share and part.about != "effect" for part in self.decisive.values())
