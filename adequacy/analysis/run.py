"""`analyse`: the confidence set, each model's estimate and the family's fit, in one call."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from adequacy.confidence_sets import ConfidenceSet, confidence_set
from adequacy.family.estimate import FamilyFit, fit_surface
from adequacy.family.ratio import LikelihoodRatios
from adequacy.family.surface import Surface
from adequacy.likelihoods import Fit
from adequacy.likelihoods.fitting import applicable, fit_sample
from adequacy.models import Models
from adequacy.models.draws import Seed
from adequacy.models.shapes import Shape, free_shape_obstacle
from adequacy.models.times import FamilyModel, Multiplicative
from adequacy.pairs import Pairs
from adequacy.results import FrozenDict, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COMPARE_PROFILES_UP_TO = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """Everything that `analyse` found.

    `partial` is the stratified Cox estimate, given on the likelihood route because it assumes less.
    `shape_failed` says that the stated Weibull shape is what failed. `free_shape` then repeats the analysis
    with a free one, if these times allow it.
    """

    confidence_set: ConfidenceSet
    fits: Mapping[str, Fit]
    family: FamilyFit | None
    partial: Fit | None
    shape_failed: bool = False
    free_shape: "Analysis | None" = None

    @property
    def pairs(self) -> Pairs:
        return self.confidence_set.pairs

    @property
    def seed(self) -> int:
        return self.confidence_set.sample.seed

    def likelihoods(self, model: str) -> dict[str, Fit]:
        """This model's fit by each likelihood that applies, for comparison.

        The profile likelihoods are left out where they repeat the marginal one, or would be slow.
        """
        found = self.confidence_set
        chosen, sample = found[model].model, found.sample
        skipped = ["partial"] * (not any(self.pairs.first_failures))
        if isinstance(chosen, Multiplicative) or len(self.pairs) > _COMPARE_PROFILES_UP_TO:
            skipped += ["profile", "modified-profile"]
        names = [name for name in applicable(sample, chosen) if name not in skipped]
        return {name: fit_sample(sample, chosen, name, found.confidence_level) for name in names}

    def to_frame(self) -> Any:
        """A pandas data frame with one row per model."""
        from adequacy.report.records import to_frame

        return to_frame(self)

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """The overview figure."""
        from adequacy.report import plots

        return plots.overview(self, figure=figure)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, command: str | None = None) -> str:
        """The self-contained report, also written to `path` if given. `command` is shown as the way to repeat it."""
        from adequacy.report.html import to_page

        return to_page(self, path, command)


def analyse(
    pairs: Pairs,
    *,
    confidence_level: float = 0.95,
    method: str = "auto",
    kind: str | None = None,
    models: Models = None,
    shape: Shape = 1,
    rng: Seed = None,
    n_resamples: int | None = None,
    n_jobs: int | None = None,
) -> Analysis:
    """Which models do these pairs support, and with what effects? Options are those of `confidence_set`."""
    found = confidence_set(
        pairs,
        confidence_level=confidence_level,
        method=method,
        kind=kind,
        models=models,
        shape=shape,
        rng=rng,
        n_resamples=n_resamples,
        n_jobs=n_jobs,
    )
    result = replace(_gather(found), shape_failed=_shape_suspected(found))
    if not result.shape_failed or free_shape_obstacle(pairs):
        return result
    free = confidence_set(
        pairs,
        confidence_level=confidence_level,
        models=[part.model for part in found],
        shape="free",
        rng=result.seed,
    )
    return replace(result, free_shape=_gather(free))


def _gather(found: ConfidenceSet) -> Analysis:
    sample, level = found.sample, found.confidence_level
    models = [part.model for part in found if not part.obstacle]
    fits = {model.name: fit_sample(sample, model, None, level) for model in models if applicable(sample, model)}
    family = fit_surface(Surface.of(sample), level) if any(isinstance(model, FamilyModel) for model in models) else None
    partial = None
    if found.method == "likelihood" and any(sample.pairs.first_failures):
        partial = fit_sample(sample, Multiplicative(), "partial", level)
    return Analysis(found, FrozenDict(fits), family, partial)


def _shape_suspected(found: ConfidenceSet) -> bool:
    """Whether the stated shape of times is what fails."""
    if found.sample.kind.name != "times" or found.sample.shape == "free":
        return False
    if found.models:
        # Transport's noise can hide a wrong shape in a few pairs, so ask the likelihood about those kept.
        kept = [part.model for part in found if part.compatible]
        ratios = [
            LikelihoodRatios(Surface.of(found.sample), model.lam) for model in kept if isinstance(model, FamilyModel)
        ]
        return len(ratios) == len(kept) and all(r.calibration.shape_pvalue(r.shape_root(r.best)) < 1e-4 for r in ratios)
    watchers = ("ks",) if found.method == "ks" else ("spread", "shape")
    parts = [part.best.components.get(name) for part in found if part.best for name in watchers]
    return any(part.pvalue <= (1 - found.confidence_level) * part.share for part in parts if part)
