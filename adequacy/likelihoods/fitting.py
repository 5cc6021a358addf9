"""`fit`: one model's estimate, by any likelihood that applies to it."""

from adequacy.errors import InputError, require_choice, require_level
from adequacy.likelihoods import roots, times
from adequacy.likelihoods.result import Fit, finish
from adequacy.models import KINDS, Estimator, Model, find_model
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.pairs.data import Pairs

_BUILT_IN = {estimator.name: estimator for estimator in (*times.ESTIMATORS, *roots.ESTIMATORS)}


def _declared(model: Model) -> dict[str, Estimator]:
    listed = (
        e if isinstance(e, Estimator) else _BUILT_IN[require_choice(e, _BUILT_IN, "estimator")]
        for e in model.estimators
    )
    return {estimator.name: estimator for estimator in listed}


def applicable(sample: Sample, model: Model) -> dict[str, Estimator]:
    """The estimators that apply to this model and these data, best first."""
    return {name: e for name, e in _declared(model).items() if not (e.obstacle and e.obstacle(sample))}


def can_fit(sample: Sample, model: Model) -> bool:
    return bool(applicable(sample, model)) and not model.obstacle(sample.pairs)


def fit(
    pairs: Pairs,
    model: str | Model,
    *,
    likelihood: str | None = None,
    shape: Shape = 1,
    confidence_level: float = 0.95,
    reference_time: float | None = None,
    ties: str = "range",
) -> Fit:
    """Estimate a model's effect, assuming that the model holds.

    The default `likelihood` is the model's first that applies, and removes the pair effects. `ties` is the Cox
    model's rule for members that fail together: "range", or R's "efron", "breslow" or "exact".
    """
    chosen = find_model(model)
    sample = Sample.of(pairs, KINDS[chosen.kind], shape, 0, require_choice(ties, times.TIES, "ties"), reference_time)
    return fit_sample(sample, chosen, likelihood, require_level(confidence_level))


def fit_sample(sample: Sample, model: Model, likelihood: str | None, confidence_level: float) -> Fit:
    declared, offers = _declared(model), applicable(sample, model)
    if obstacle := model.obstacle(sample.pairs) or (not offers and "it has no estimator for these data"):
        raise InputError(f"The model {model.name!r} cannot be fitted: {obstacle}.")
    if likelihood is None:
        likelihood = min(offers, key=lambda name: bool((misled := offers[name].misled) and misled(sample)))
    named = (_BUILT_IN | declared)[require_choice(likelihood, _BUILT_IN | declared, "likelihood")]
    if likelihood not in offers:
        cause = f" with {cause}" if (cause := named.obstacle and named.obstacle(sample)) else ""
        raise InputError(
            f"The {likelihood!r} likelihood does not apply to the {model.name} model{cause}. "
            f"Use one of: {', '.join(offers)}."
        )
    return finish(named.profile(sample, model), model, likelihood, sample, confidence_level)
