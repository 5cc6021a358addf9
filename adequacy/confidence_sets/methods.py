"""The methods of checking a model, and the choice of one for each model."""

from dataclasses import dataclass

from adequacy.confidence_sets import routes
from adequacy.models import Model
from adequacy.models.sample import Sample

# The exact search over a free shape costs some forty searches at a stated one.
_FREE_SHAPE_EXACT_UP_TO = 2000


@dataclass(frozen=True)
class Method:
    name: str

    def obstacle(self, sample: Sample, model: Model) -> str | None:
        """Why it cannot take these data, if so."""
        return None

    def suits(self, sample: Sample, model: Model) -> bool:
        """Whether "auto" may choose it."""
        return True

    def test(self, sample: Sample, model: Model, n_resamples: int | None, n_jobs: int | None) -> routes.Test:
        return routes.LikelihoodTest(sample, model, n_resamples, n_jobs)


@dataclass(frozen=True)
class _Conditional(Method):
    ks_only: bool

    def obstacle(self, sample: Sample, model: Model) -> str | None:
        if sample.pairs.censored:
            return "censored times have no exact residuals"
        if sample.coarse and (sample.free or "likelihood" not in model.methods):
            return f"rounding to {sample.pairs.resolution:.3g} is too coarse for it at {len(sample.pairs):,} pairs"
        return None

    def suits(self, sample: Sample, model: Model) -> bool:
        return not (sample.coarse or (sample.free and len(sample.pairs) > _FREE_SHAPE_EXACT_UP_TO))

    def test(self, sample: Sample, model: Model, n_resamples: int | None, n_jobs: int | None) -> routes.Test:
        if sample.free:
            return routes.AnyShape(sample, model, ks_only=self.ks_only)
        test = routes.CompletedTest if sample.coarse else routes.ConditionalTest
        return test(sample, model, sample.shape, ks_only=self.ks_only)


METHODS = {m.name: m for m in (_Conditional("conditional", False), _Conditional("ks", True), Method("likelihood"))}


def choose(sample: Sample, model: Model, name: str) -> Method | str:
    """The method named, or for "auto" the model's first that suits the data; or else why there is none."""
    if name not in ("auto", *model.methods):
        return f"the method {name!r} is not one of its own ({', '.join(model.methods)})"
    listed = [METHODS[own] for own in model.methods if name in ("auto", own)]
    usable = [method for method in listed if not method.obstacle(sample, model)]
    if usable:
        return max(usable, key=lambda method: method.suits(sample, model))
    return f"the method {listed[0].name!r} cannot be used, because {listed[0].obstacle(sample, model)}"
