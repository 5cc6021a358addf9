"""What a plan supposes to be true: a stated scenario, or a model that leads in an analysis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from adequacy.analysis.fits import Fit
from adequacy.analysis.run import Analysis
from adequacy.equations.hazards import Hazards
from adequacy.errors import InputError
from adequacy.family.resampling import FittedMixture
from adequacy.family.surface import mixture_obstacle
from adequacy.models import KINDS, Model
from adequacy.models.follow_up import FollowUp
from adequacy.models.population import Baseline, Population
from adequacy.models.shapes import Shape
from adequacy.models.simulation import Scenario, observe, simulate
from adequacy.models.times import FamilyModel
from adequacy.pairs import Pairs
from adequacy.results import Array


@dataclass(frozen=True)
class Truth:
    """`draw(n=, rng=)` simulates a study."""

    model: Model
    effect: float
    scenario: str
    draw: Callable[..., Pairs]
    shape: Shape
    rivals: tuple[Model, ...]
    confidence_level: float = 0.95


def stated(model: Model, effect: float | None, scenario: Scenario) -> Truth:
    effect = model.require_effect(effect)
    kind = KINDS[model.kind]
    # The models with a law take no adjusters or links.
    plain = scenario.get("imbalance") is None and not scenario.get("clusters") and scenario.get("reuse", 1) == 1
    peers = kind.models if model.has_law and plain else kind.without_law
    if scenario.get("competing"):
        peers = [peer for peer in peers if peer.lam in (0, 1)]  # only hazards keep their meaning
    # At another λ, the model that was named is as wrong as the rest.
    rivals = tuple(
        m
        for m in peers
        if m.name not in (model.name, model.without_law) or scenario.get("lam") not in (None, model.lam)
    )
    described = ", ".join(f"{name} {value}" for name, value in ({"spread": 1.0} | scenario).items())
    return Truth(
        model, effect, described, partial(simulate, model, effect=effect, **scenario), scenario.get("shape", 1), rivals
    )


def fitted(result: Analysis) -> Truth:
    sample = result.sample
    leading = [result[name].model for name in result.findings.leading]
    if not (models := [model for model in leading if model.name in result.fits]):
        lack = f"The model {leading[0].name!r} has no estimate" if leading else "No model is compatible"
        raise InputError(f"{lack}, so there is no truth to plan from. Give power a model and an effect instead.")
    if sample.pairs.links:
        raise InputError("Linked sets cannot be resampled. Give power a model and an effect, with reuse= or clusters=.")
    if sample.pairs.members.lower is not None:
        raise InputError(
            "Times with bounds of their own hide the early hazards that a plan would be drawn from. Give power a "
            "model and an effect, with resolution= for the time between visits."
        )
    family = [model for model in models if isinstance(model, FamilyModel)]
    if family and not mixture_obstacle(sample):
        surface = result.plan.surface
        model: Model = max(family, key=lambda member: surface.best(member.lam).loglik)
        best = surface.best(model.lam or 0.0)
        effect = model.effect(best.theta * surface.raw_factor(best.lam, best.shape))
        draw: Callable[..., Pairs] = FittedMixture.of(surface, best).draw
    else:
        if family:  # only the mixture gives exponential pair effects
            leading = [part.model for part in result.findings.sorted(has_law=False) if part.compatible]
            if not (models := leading):
                raise InputError("No model without a law is compatible. Give power a model and an effect instead.")
        model = models[0]
        fit = result.fits[model.name]
        effect = min(max(fit.effect, 1e-6), 1e6) if model.is_ratio else fit.effect
        curves = result.plan.problem.curves
        levels = partial(_hazards, *curves.predicted()) if isinstance(curves, Hazards) else model.fitted_levels
        draw = partial(_like, levels, fit, effect, sample.resolution, FollowUp.of(sample.pairs.members))
    rivals = tuple(other for other in leading if other is not model)
    return Truth(model, effect, "pairs like those analysed", draw, sample.shape, rivals, result.confidence_level)


def _hazards(baseline: Baseline, relative: Array, pairs: Pairs, effect: float, sets: Array, rng: object) -> Population:
    return Population(pairs.members.take(sets), relative[sets], baseline=baseline)


def _like(
    levels: Callable[..., Population],
    fit: Fit,
    effect: float,
    resolution: float,
    follow_up: FollowUp,
    *,
    n: int,
    rng: np.random.Generator,
) -> Pairs:
    """Sets drawn from the study's, with new outcomes. A competing event is one more end of follow-up."""
    pairs = fit.pairs
    sets = rng.integers(len(pairs), size=n)
    population = levels(pairs, effect, sets, rng)
    if fit.adjusters:
        slopes = np.array([each.slope for each in fit.adjusters.values()]) * pairs.adjusters.scales
        population = replace(population, shift=slopes @ pairs.adjusters.columns[:, pairs.members.positions(sets)])
    values = np.minimum(fit.model.draw(population, effect, rng), 1e3 * np.abs(pairs.members.values).max())
    members = replace(
        population.members, values=values, events=np.ones(values.size, bool), cause=None, person=None, cluster=None
    )
    return observe(
        replace(pairs.parts.take(sets), members=members), follow_up.draw(members, rng), resolution, pairs.rounding
    )
