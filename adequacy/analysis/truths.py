"""What a plan supposes to be true: a stated scenario, or a model that leads in an analysis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from adequacy.analysis.run import Analysis
from adequacy.errors import InputError, require_choice
from adequacy.family.follow_up import FollowUp
from adequacy.family.resampling import Population
from adequacy.family.surface import Surface, mixture_obstacle
from adequacy.models import KINDS, Model
from adequacy.models.hazards import AnyHazard
from adequacy.models.shapes import Shape
from adequacy.models.simulation import observe, simulate
from adequacy.pairs import Pairs
from adequacy.pairs.members import Members
from adequacy.results import Array
from adequacy.scores import covariate_columns
from adequacy.signs import risk

SCENARIO = ("spread", "level", "shape", "censoring", "resolution", "rounding", "covariate", "sets", "exposure", "entry")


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


def stated(model: Model, effect: float | None, scenario: dict[str, Any]) -> Truth:
    for name in scenario:
        require_choice(name, SCENARIO, "option")
    effect, scenario, kind = model.require_effect(effect), {"spread": 1.0} | scenario, KINDS[model.kind]
    peers = kind.distribution_free if model.distribution_free else kind.models
    described = ", ".join(f"{name} {value}" for name, value in scenario.items())
    draw = partial(simulate, model, effect=effect, **scenario)
    return Truth(
        model, effect, described, draw, scenario.get("shape", 1), tuple(m for m in peers if m.name != model.name)
    )


def fitted(result: Analysis) -> Truth:
    sample, leading = result.confidence_set.sample, [result[name].model for name in result.findings.leading]
    if not (models := [model for model in leading if model.name in result.fits]):
        lack = f"The model {leading[0].name!r} has no estimate" if leading else "No model is compatible"
        raise InputError(f"{lack}, so there is no truth to plan from. Give power a model and an effect instead.")
    if (family := {m: m.lam for m in models if m.lam is not None}) and not mixture_obstacle(sample):
        surface = Surface.of(sample)
        model = max(family, key=lambda member: surface.best(family[member]).loglik)
        fit = surface.best(family[model])
        effect = model.effect(fit.theta * surface.raw_factor(fit.lam, fit.shape))
        draw: Callable[..., Pairs] = Population.of(surface, fit).draw
    else:
        model = models[0]
        effect = result.fits[model.name].effect
        effect = min(max(effect, 1e-6), 1e6) if model.is_ratio else effect
        if isinstance(model, AnyHazard):
            hazard = sample.once(risk.hazard_of, covariate_columns)
            edges = np.r_[0, hazard.clock(hazard.cuts), np.inf]
            imitate: Callable[..., Members] = partial(_times, model, edges, hazard.base, hazard.relative)
        else:
            imitate = model.imitate
        draw = partial(
            _like, imitate, sample.pairs, effect, sample.kind.resolution(sample.pairs), FollowUp.of(sample.pairs)
        )
    rivals = tuple(other for other in leading if other is not model)
    return Truth(model, effect, "pairs like those analysed", draw, sample.shape, rivals, result.confidence_level)


def _like(
    imitate: Callable[..., Members],
    pairs: Pairs,
    effect: float,
    resolution: float,
    follow_up: FollowUp,
    *,
    n: int,
    rng: np.random.Generator,
) -> Pairs:
    sets = rng.integers(len(pairs), size=n)
    members, covariates = imitate(pairs, effect, sets, rng), {k: c.take(sets) for k, c in pairs.covariates.items()}
    return observe(members, follow_up.draw(members, rng), resolution, pairs.rounding, covariates)


def _times(
    model: AnyHazard,
    edges: Array,
    base: Array,
    relative: Array,
    pairs: Pairs,
    effect: float,
    sets: Array,
    rng: np.random.Generator,
) -> Members:
    """Times from the fitted hazard of a first failure. Each piece offers an event, and the first that comes is it."""
    members = pairs.members.take(sets)
    stretch = members.each(model.stretch(effect))
    entry, times = (
        0 if members.entry is None else members.entry / stretch,
        np.full(members.values.size, 1e3 * pairs.members.values.max()),
    )
    for start, end, mean in zip(edges[:-1], edges[1:], base, strict=True):
        rates = members.each(model.hazards(mean * relative[sets % relative.size], effect))
        offered = np.maximum(start, entry) + rng.standard_exponential(times.size) / (rates + 1e-200)
        times = np.minimum(times, np.where(offered < end, offered, np.inf))
    return replace(members, values=times * stretch, events=np.ones(times.size, bool))
