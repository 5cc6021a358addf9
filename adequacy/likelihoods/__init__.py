"""`fit`: one model's estimate, by any likelihood that applies to it."""

from collections.abc import Callable
from functools import partial

from adequacy.errors import InputError, require_choice, require_level
from adequacy.family.pairwise import MOST_PAIRS
from adequacy.family.sample import Sample
from adequacy.likelihoods import outcomes, times
from adequacy.likelihoods.result import Fit, Profile, finish
from adequacy.models import KINDS, Model, counts, find_model, measurements
from adequacy.models.shapes import Shape
from adequacy.models.times import Additive, FamilyModel, Multiplicative
from adequacy.pairs import rounding
from adequacy.pairs.data import Pairs, require_pairs

__all__ = ["Fit", "fit"]

LIKELIHOODS = ("marginal", "conditional", "mixture", "integrated", "partial", "modified-profile", "profile")


def applicable(sample: Sample, model: Model, ties: str = "efron") -> dict[str, Callable[..., Profile]]:
    """The likelihoods that apply to this model and these data, the best consistent one first."""
    if not isinstance(model, FamilyModel):
        by_class: dict[type, dict[str, Callable[..., Profile]]] = {
            measurements.Normal: {"marginal": outcomes.paired_t},
            measurements.Lognormal: {"marginal": outcomes.paired_t},
            counts.PoissonRatio: {"conditional": outcomes.count_ratio},
            counts.PoissonDifference: {"marginal": outcomes.count_difference},
        }
        return by_class.get(type(model), {})
    complete, stated = not sample.pairs.censored, sample.shape != "free"
    ratio, pairwise = (
        isinstance(model, Multiplicative),
        complete and stated and len(sample.pairs) <= MOST_PAIRS,
    )
    offers: dict[str, tuple[bool, Callable[..., Profile]]] = {
        "marginal": (ratio and complete, times.marginal),
        "conditional": (isinstance(model, Additive) and complete and stated, times.conditional),
        "mixture": (True, times.mixture),
        "integrated": (ratio, times.integrated),
        "partial": (ratio, partial(times.first_failure, ties=ties)),
        "modified-profile": (pairwise, partial(times.profile, modified=True)),
        "profile": (pairwise, times.profile),
    }
    return {name: build for name, (applies, build) in offers.items() if applies}


def fit(
    pairs: Pairs,
    model: str | Model,
    *,
    likelihood: str | None = None,
    shape: Shape = 1,
    confidence_level: float = 0.95,
    ties: str = "efron",
) -> Fit:
    """Estimate a model's effect, assuming that the model holds.

    The default `likelihood` is one that removes the pair effects exactly ("marginal" or "conditional") where
    the model and the data allow, and "mixture" otherwise. `ties` is the rule of the "partial" likelihood
    for pairs that fail together: "efron", "breslow" or "exact".
    """
    require_pairs(pairs)
    chosen = find_model(model)
    kind = KINDS[chosen.kind]
    sample = Sample(pairs, kind, kind.validate(pairs, shape), 0)
    return fit_sample(
        sample, chosen, likelihood, require_level(confidence_level), require_choice(ties, times.TIES, "ties")
    )


def fit_sample(
    sample: Sample, model: Model, likelihood: str | None, confidence_level: float, ties: str = "efron"
) -> Fit:
    offers = applicable(sample, model, ties)
    if obstacle := model.obstacle(sample.pairs) or (not offers and "it has no likelihood"):
        raise InputError(f"The model {model.name!r} cannot be fitted: {obstacle}.")
    if likelihood is None:
        likelihood = (
            "mixture" if "mixture" in offers and rounding.midpoints_mislead(sample.pairs) else next(iter(offers))
        )
    if require_choice(likelihood, LIKELIHOODS, "likelihood") not in offers:
        facts = [
            (sample.pairs.censored, "censored times"),
            (sample.shape == "free", "a free shape"),
            (len(sample.pairs) > MOST_PAIRS, f"over {MOST_PAIRS:,} pairs"),
        ]
        given = " and ".join(text for holds, text in facts if holds)
        raise InputError(
            f"The {likelihood!r} likelihood does not apply to the {model.name} model{given and ' with '}{given}. "
            f"Use one of: {', '.join(offers)}."
        )
    return finish(offers[likelihood](sample, model), model, likelihood, sample.pairs, confidence_level)
