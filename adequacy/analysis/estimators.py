"""`fit`: one model's estimate, by any estimator that applies to it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from adequacy.analysis.fits import Adjuster, Fit, finish
from adequacy.confidence_sets.plan import Plan
from adequacy.equations.binary import Hypergeometric
from adequacy.equations.hazards import Hazards
from adequacy.equations.problem import Problem
from adequacy.errors import InputError, require_choice, require_level
from adequacy.family.resampling import mixture_profile
from adequacy.family.surface import mixture_obstacle
from adequacy.likelihoods import cox, times
from adequacy.models import KINDS, Estimator, Model, find_model
from adequacy.models.sample import Sample
from adequacy.models.shapes import Shape
from adequacy.numerics.profile import Profile, axis_at
from adequacy.numerics.search import Axis
from adequacy.pairs.data import Pairs
from adequacy.results import Interval

_ROOTS = {
    "balance": "The root of the balance, which removes the pair effects under any censoring.",
    "cox": cox.NOTE,
    "lin-ying": "Excess events over person-time within sets (Lin and Ying 1994).",
    "sign": "The ratio at which each arm fails first equally often.",
    "means": "The arms' means within sets, with a score interval and a sandwich variance.",
    "sandwich": "Least squares within sets, with a sandwich t interval.",
    "conditional-odds": "The conditional likelihood. Without adjusters or links the interval is exact.",
}
_LIKELIHOODS = {estimator.name: estimator for estimator in times.ESTIMATORS}
_BUILT_IN = (*_LIKELIHOODS, "mixture", "partial", *_ROOTS)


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
    """Estimate a model's effect. It says nothing about whether the model is compatible.

    Parameters
    ----------
    pairs : Pairs
    model : str or Model
    likelihood : str, optional
        The estimator. By default it is the model's first that applies, which removes the pair effects.
    shape : float or "free", default 1
        The Weibull shape, for the models of times with a law.
    confidence_level : float, default 0.95
    reference_time : float, optional
        With a free shape, the time that sets the effect's unit.
    ties : {"range", "efron", "breslow", "exact"}, default "range"
        The Cox model's rule for members that fail together. The last three are those of R's ``coxph``.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.fit(aq.datasets.load("flchain", adjust=["age"]), "hazard-ratio", ties="breslow")
    >>> round(found.contrast, 3), round(found.adjusters["age"].contrast, 3)
    (1.881, 1.094)
    """
    chosen = find_model(model)
    sample = Sample.of(pairs, KINDS[chosen.kind], shape, 0, require_choice(ties, cox.TIES, "ties"), reference_time)
    return fit_model(Plan(sample), chosen, require_level(confidence_level), likelihood)


def fit_model(plan: Plan, model: Model, confidence_level: float, likelihood: str | None = None) -> Fit:
    sample = plan.sample
    if obstacle := plan.obstacle(model):
        raise InputError(f"The model {model.name!r} cannot be fitted: {obstacle}.")
    if likelihood is None:
        usual = (each for each in applicable(plan, model) if not (each.misled and each.misled(sample)))
        chosen = next(usual, None) or next(applicable(plan, model), None)
        if chosen is None:
            raise InputError(f"The model {model.name!r} cannot be fitted: it has no estimator for these data.")
    else:
        chosen = _named(plan, model, likelihood)
    profile = chosen.profile(sample, model)
    adjusters = _adjusters(plan.problem, model, confidence_level) if len(sample.pairs.adjusters) else {}
    return finish(profile, model, chosen.name, sample, confidence_level, adjusters)


def applicable(plan: Plan, model: Model) -> Iterator[Estimator]:
    """The estimators that apply to these data, best first, for a model that has no obstacle itself."""
    return (each for each in _declared(plan, model).values() if not (each.obstacle and each.obstacle(plan.sample)))


def _named(plan: Plan, model: Model, likelihood: str) -> Estimator:
    declared = _declared(plan, model)
    require_choice(likelihood, dict.fromkeys([*_BUILT_IN, *declared]), "likelihood")
    named = declared.get(likelihood) or _built_in(plan, likelihood)
    cause = named.obstacle and named.obstacle(plan.sample)
    if cause or likelihood not in declared:
        data = f" with {cause}" if cause else ""
        raise InputError(
            f"The {likelihood!r} likelihood does not apply to the {model.name} model{data}. "
            f"Use one of: {', '.join(each.name for each in applicable(plan, model))}."
        )
    return named


def _declared(plan: Plan, model: Model) -> dict[str, Estimator]:
    listed = (each if isinstance(each, Estimator) else _built_in(plan, each) for each in model.estimators)
    return {estimator.name: estimator for estimator in listed}


def _built_in(plan: Plan, name: str) -> Estimator:
    require_choice(name, _BUILT_IN, "estimator")
    if name == "mixture":
        return Estimator(name, partial(_mixture, plan), _no_mixture, slow=attrgetter("free"))
    if name == "partial":
        return Estimator(name, partial(_partial, plan), lambda _: plan.first_failure_obstacle)
    return _LIKELIHOODS.get(name) or Estimator(name, partial(_root, plan.problem, name))


def _no_mixture(sample: Sample) -> str | None:
    return (obstacle := mixture_obstacle(sample)) and f"these data, since {obstacle}"


def _mixture(plan: Plan, sample: Sample, model: Model) -> Profile:
    assert model.lam is not None
    return mixture_profile(plan.surface, model.lam, sample.seed)


def _partial(plan: Plan, sample: Sample, model: Model) -> Profile:
    assert isinstance(plan.problem.curves, Hazards)
    return cox.partial_profile(plan.problem.curves)


def _root(problem: Problem, name: str, sample: Sample, model: Model) -> Profile:
    """The profile holds the problem, which pickles small, and not the solution."""
    solution = problem.solve(model)
    theta = solution.theta
    se = solution.se
    profile = Profile(
        partial(_squared_z, problem, model),
        Axis.around(theta, se, is_ratio=False) if math.isfinite(se) else axis_at(theta, 1.0),
        None,
        se,
        _ROOTS[name],
        ends=partial(_interval, problem, model),
        shape=solution.shape,
        shape_ends=partial(_shape_interval, problem, model) if model.has_law and sample.free else None,
        theta=theta,
    )
    if sample.pairs.design & {"adjusters", "links"}:
        return profile
    if name == "cox" and isinstance(problem.curves, Hazards):
        odds = cox.likelihood(problem.curves)
        note, consistent = cox.remark(odds, sample.ties)
        return replace(profile, loglik=odds.top, note=note, consistent=consistent)
    if isinstance(solution.equations, Hypergeometric):
        return replace(profile, loglik=solution.equations.odds.top)
    return profile


def _squared_z(problem: Problem, model: Model, theta: float) -> float:
    return problem.solve(model).z(theta) ** 2


def _interval(problem: Problem, model: Model, confidence_level: float) -> Interval:
    return problem.solve(model).interval(confidence_level)


def _shape_interval(problem: Problem, model: Model, confidence_level: float) -> Interval:
    return problem.solve(model).shape_interval(confidence_level)


def _adjusters(problem: Problem, model: Model, confidence_level: float) -> dict[str, Adjuster]:
    """An adjuster multiplies the level, except that it adds to measurements whose difference is constant."""
    solution = problem.solve(model)
    adjusters = problem.sample.pairs.adjusters
    adds = model.kind == "measurements" and not model.is_ratio
    slopes = np.vstack([solution.first.parameters, solution.wald_intervals(confidence_level)])[:, 1:] / adjusters.scales
    slopes *= solution.equations.unit if adds else 1
    with np.errstate(over="ignore"):
        contrasts = slopes if adds else np.exp(slopes)
    level = "odds" if model.name == "odds-ratio" else problem.sample.kind.level
    name = "difference" if adds else f"{level} ratio".removeprefix("value ")
    found = zip(adjusters.names, adjusters.labels, slopes[0].tolist(), *contrasts.tolist(), strict=True)
    return {
        key: Adjuster(label, name, slope, contrast, (low, high)) for key, label, slope, contrast, low, high in found
    }
