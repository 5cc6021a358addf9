"""Checks made of z-scores: sums over independent sets that have mean zero under the model and effect."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from adequacy.checks import About, Component
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.numerics import search
from adequacy.numerics.profile import Profile
from adequacy.results import Array

# The share of α that all the covariates take together.
_COVARIATES = 0.5
_OWN_NAMES = {"effect", "scale", "time", "shape", "baseline", "ks", "score", "spread", "fit", "t", "trend"}
_OWN_NAMES |= {"variance", "normality", "order"}


@dataclass(frozen=True)
class Direction:
    """One z-score, with what a positive and a negative value mean. A factor has one for each level."""

    component: str
    about: About
    share: float
    above: str
    below: str

    @classmethod
    def effect(cls, model: Model, share: float) -> "Direction":
        return cls(
            "effect", "effect", share, *(f"a {x} {model.contrast_name} fits better" for x in ("higher", "lower"))
        )

    @classmethod
    def trend(cls, component: str, about: About, share: float, subject: str, along: str) -> "Direction":
        return cls(component, about, share, *(f"{subject} {verb} with {along}" for verb in ("rises", "falls")))


def covariate_columns(sample: Sample) -> Array:
    """One standardised row for each numeric covariate, for each two-level factor, and for each level of others."""
    rows = [c.columns[1:] if len(c.levels) == 2 else c.columns for c in sample.pairs.covariates.values()]
    columns = np.concatenate(rows, dtype=float) if rows else np.empty((0, len(sample.pairs)))
    columns -= columns.mean(axis=1, keepdims=True)
    return columns / np.maximum(columns.std(axis=1, keepdims=True), 1e-300)


def component_name(covariate: str) -> str:
    return covariate + " (covariate)" * (covariate in _OWN_NAMES)


def own_share(sample: Sample) -> float:
    """What the covariates leave of α."""
    return 1 - _COVARIATES * bool(sample.pairs.covariates)


def covariate_directions(sample: Sample, subject: str) -> list[Direction]:
    """The directions of `covariate_columns`. `subject` is what would change with them."""
    found = []
    for name, covariate in sample.pairs.covariates.items():
        start = component_name(name), _COVARIATES / len(sample.pairs.covariates)
        for level in covariate.levels[len(covariate.levels) == 2 :]:
            words = (f"{subject} is {x} where {name} is {level}" for x in ("higher", "lower"))
            found.append(Direction(start[0], "covariate", start[1], *words))
        if not covariate.levels:
            found.append(Direction.trend(start[0], "covariate", start[1], subject, name))
    return found


class Directions:
    """Turns z-scores into components. A factor's levels are joined by Bonferroni's rule."""

    def __init__(self, listed: Sequence[Direction]) -> None:
        self.listed = listed
        names = [direction.component for direction in listed]
        self._counts = [names.count(name) for name in names]
        self._offsets = np.array([math.log(d.share / 2 / n) for d, n in zip(listed, self._counts, strict=True)])

    def neg_log_p(self, z: Array) -> list[float]:
        """Each direction's −log(p/share)."""
        return (self._offsets - special.log_ndtr(-np.abs(z))).tolist()

    def components(self, z: Array) -> Mapping[str, Component]:
        found: dict[str, Component] = {}
        for direction, count, value in zip(self.listed, self._counts, z.tolist(), strict=True):
            if direction.component not in found or abs(value) > abs(found[direction.component].statistic):
                words = f"{direction.above if value > 0 else direction.below} (z = {value:.1f})"
                pvalue = count * math.erfc(abs(value) / math.sqrt(2))
                departure = words if value else "none was seen"
                found[direction.component] = Component(value, pvalue, direction.share, departure, direction.about)
        return found


class Sums(NamedTuple):
    """The least and greatest value that rounding allows each direction's sum, and its variance."""

    low: Array
    high: Array
    variance: Array

    @property
    def z(self) -> Array:
        """The z-scores nearest to zero, so that no reading of the recorded values is rejected wrongly."""
        return (np.maximum(self.low, 0) + np.minimum(self.high, 0)) / np.sqrt(self.variance + 1e-300)


class Scores(ABC):
    """One model's sums at any effect. The first is for the effect, and is positive if a higher contrast fits."""

    # How closely the ends of sets and intervals are found, relative to the bracket that holds them.
    tolerance = 1e-4

    def __init__(self, sample: Sample, model: Model, own: Sequence[Direction]) -> None:
        self.sample, self.model = sample, model
        # Results keep this and not the scores, which are large.
        self.recipe: tuple[Any, ...] = (type(self), model)
        own = [replace(direction, share=round(direction.share * own_share(sample), 9)) for direction in own]
        self.directions = Directions([*own, *covariate_directions(sample, f"the {model.contrast_name}")])
        self.columns = sample.once(covariate_columns)

    @abstractmethod
    def sums(self, effect: float) -> Sums: ...

    @abstractmethod
    def guess(self) -> tuple[float, float]:
        """A rough effect and its standard error (of the log, for a ratio)."""

    def effect_sums(self, effect: float) -> Sums:
        """Sums whose first entries are those of `sums`, where the rest can be saved."""
        return self.sums(effect)

    @cached_property
    def axis(self) -> search.Axis:
        return search.Axis.around(*self.guess(), is_ratio=self.model.is_ratio)

    def no_effect_pvalue(self) -> float:
        return math.erfc(abs(self.effect_sums(self.model.no_effect).z[0]) / math.sqrt(2))

    def root(self, tolerance: float) -> float:
        """The position on the axis at which the effect's sum changes sign, or the end that it runs to."""
        axis, model = self.axis, self.model
        sense = math.copysign(1, model.contrast(axis.effect(1)) - model.contrast(axis.effect(0)))

        @cache
        def centre(position: float) -> float:
            low, high, variance = self.effect_sums(axis.effect(position))
            return sense * float((low[0] + high[0]) / math.sqrt(variance[0] + 1e-300))

        def beyond(start: float, side: float, margin: float) -> float:
            found = search.crossing(
                lambda x: -side * centre(x) - margin, start, axis.step, side * axis.limit, tolerance
            )
            return min(max(found, -axis.limit), axis.limit)

        root = beyond(axis.start, math.copysign(1, centre(axis.start)), -1e-300)
        if centre(root) or abs(root) == axis.limit:
            return root
        # A sum of signs is flat between the data's values.
        low, high = beyond(root, -1, 1e-9), beyond(root, 1, 1e-9)
        return max(low, high, key=abs) if (low == -axis.limit) != (high == axis.limit) else (low + high) / 2

    def profile(self, note: str) -> Profile:
        """The root of the effect's sum, with the effects at which its z-score is small as the interval."""
        axis, root = self.axis, self.root(self.tolerance)
        if axis.scale is None:
            axis = search.Axis(math.asinh(root), axis.step / math.hypot(1, root), 1.0, math.asinh(axis.limit))
        else:
            axis = replace(axis, start=root, step=max(1 / math.cosh(root), min(axis.step, 0.1)))
        return Profile(
            partial(_squared, self.sample, self.recipe), axis, None, None, note, tolerance=self.tolerance, flat=True
        )


def _squared(sample: Sample, recipe: tuple[Any, ...], theta: float) -> float:
    scores = sample.once(*recipe)
    return float(scores.effect_sums(scores.model.effect(theta)).z[0] ** 2)


def centred(columns: Array, weights: Array) -> Array:
    """Rows less their weighted means, which takes the effect's direction out of each."""
    shifted = columns - (columns @ weights / (float(weights.sum()) or 1.0))[:, None]
    # A row that is constant wherever there is weight would leave only float error to be standardised.
    return np.where(np.abs(shifted) > 1e-9 * np.abs(columns), shifted, 0)
