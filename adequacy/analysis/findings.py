"""Every decision that a summary reports, as data, so that text, HTML and JSON cannot disagree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.confidence_sets.plan import Plan
from adequacy.models import KINDS
from adequacy.models.checks import About, Component
from adequacy.models.sample import Sample
from adequacy.models.shapes import free_shape_obstacle

# A model with noise in its check can pass where the law has plainly failed. This is the p-value that shows it has.
_PLAINLY = 1e-4
# With a greater share of ties, the log hazard ratio is understated by more than about a twentieth.
_MANY_TIES = 0.15
# With fewer degrees of freedom, a 95% interval is over a third wider than the normal law's.
_FEW_DEGREES = 4.5


@dataclass(frozen=True)
class Exclusion:
    """Why a model is out: the component that says most about it.

    `wanes` says that the effect shrinks with time, which differences between sets can mimic. `unconfirmed` says that
    more noise in one arm could have caused the exclusion. `lowers` says that the average is below "no effect".
    """

    component: str
    about: About
    pvalue: float
    departure: str
    law_rejected: bool
    wanes: bool = False
    unconfirmed: bool = False
    lowers: bool = False


@dataclass(frozen=True)
class Note:
    """Something the reader must know. `topic` selects the sentence, and the rest fills it in."""

    topic: str
    names: tuple[str, ...] = ()
    value: float = 0.0
    reason: str = ""


@dataclass(frozen=True)
class Findings:
    """Every decision that the summary reports.

    Attributes
    ----------
    leading : tuple of str
        The compatible models with a law, unless there are none or it has failed; then those without.
    exclusions : mapping
        For each excluded model, the `component` that is the cause, its `pvalue` and its `departure` in words.
    law_failed : bool
        Whether the models with a law are out because of that law, which is no finding about scale.
    no_effect : {"excluded", "not excluded"} or None
    tied : float
        The share of the hazard ratio's comparisons in which it is not known which arm failed first.
    notes : tuple
        Each has a `topic`, and the `names` and `value` that it concerns.

    Examples
    --------
    >>> import adequacy as aq
    >>> found = aq.analyse(aq.datasets.load("flchain")).findings
    >>> found.leading, found.law_failed, found.exclusions["hazard-difference"].component
    (('hazard-ratio',), True, 'age')
    """

    parts: Mapping[str, ModelSet]
    leading: tuple[str, ...]
    exclusions: Mapping[str, Exclusion]
    law_failed: bool
    no_effect: str | None
    tied: float
    notes: tuple[Note, ...]

    def sorted(self, *, has_law: bool) -> list[ModelSet]:
        return [part for part in self.parts.values() if part.model.has_law == has_law]


def findings(sets: Sequence[ConfidenceSet], no_effect_pvalue: float | None = None) -> Findings:
    parts = frozendict({part.name: part for found in sets for part in found})
    plan = sets[0].plan
    alpha = 1 - sets[0].confidence_level
    out = [part for part in parts.values() if part.best and not part.compatible]
    lawful = [part for part in parts.values() if part.best and part.model.has_law]
    law_failed = _law_failed(len(lawful), [_exclusion(plan, part, law_first=True) for part in out if part in lawful])
    exclusions = {part.name: _exclusion(plan, part, law_first=law_failed) for part in out}
    kept = [part for part in parts.values() if part.compatible]
    leading = [part for part in kept if part in lawful and not law_failed] or [p for p in kept if p not in lawful]
    no_effect = None if no_effect_pvalue is None else "excluded" if no_effect_pvalue <= alpha else "not excluded"
    tied = _tied(plan, parts)
    notes = (
        *_on_data(plan.sample),
        *([Note("ties", value=tied)] if tied > _MANY_TIES else []),
        *_on_units(plan, parts),
        *_on_obstacles(list(parts.values())),
        *_on_models(plan.sample, kept, law_failed),
    )
    names = tuple(part.name for part in leading)
    return Findings(parts, names, frozendict(exclusions), law_failed, no_effect, tied, notes)


def _priority(item: tuple[str, Component]) -> tuple[int, bool, float]:
    """KS rejects for any reason, and an effect can be wrong only as a compromise with another component."""
    component = item[1]
    return ("covariate", "scale", "law", "effect").index(component.about), component.omnibus, component.pvalue


def _exclusion(plan: Plan, part: ModelSet, *, law_first: bool) -> Exclusion:
    """With `law_first`, a component about the law is the cause if it rejects the more strongly."""
    assert part.best
    alpha = 1 - part.confidence_level
    components = part.best.decisive
    rejecting = [(name, c) for name, c in components.items() if c.share and c.pvalue <= alpha * c.share]
    name, cause = min(rejecting, key=_priority, default=(part.best.deciding, components[part.best.deciding]))
    if time := dict(rejecting).get("time"):
        level_is_time = name == "scale" and plan.problem.curves.witness == "time"
        if level_is_time or abs(time.statistic) > abs(cause.statistic):
            name = "time"
            cause = time
    law = min((item for item in rejecting if item[1].about == "law"), key=_priority, default=None)
    if law_first and law and not law[1].omnibus and law[1].pvalue < cause.pvalue:
        name, cause = law
    wanes = unconfirmed = lowers = False
    if not part.model.has_law:
        solution = plan.problem.solve(part.model)
        lowers = part.model.contrast(part.best.effect) < part.model.contrast(part.model.no_effect)
        wanes = name == "time" and cause.statistic * solution.theta < 0
        unconfirmed = name == "scale" and solution.first.confirms(cause.statistic > 0) < special.ndtri(1 - alpha / 2)
    return Exclusion(name, cause.about, cause.pvalue, cause.departure, bool(law), wanes, bool(unconfirmed), lowers)


def _law_failed(checked: int, out: Sequence[Exclusion]) -> bool:
    """A wrong law can mimic a wrong scale, so with no model left, a rejection of the law comes first."""
    if len(out) < checked:
        return len(out) > 1 and all(cause.about == "law" and cause.pvalue < _PLAINLY for cause in out)
    return any(cause.about == "law" for cause in out) or (bool(out) and all(cause.law_rejected for cause in out))


def _on_data(sample: Sample) -> Iterator[Note]:
    pairs = sample.pairs
    if "censoring" in sample.kind.takes and pairs.origin.unused_status:
        yield Note("unused status", pairs.origin.unused_status)
    if "exposure" in sample.kind.takes and pairs.origin.unused_exposure:
        yield Note("unused exposure", pairs.origin.unused_exposure)
    recording = sample.recording
    if recording.strays and recording.timing.cause == "step" and recording.steps.resolution > 0:
        yield Note("off grid", value=recording.strays)


def _tied(plan: Plan, parts: Mapping[str, ModelSet]) -> float:
    if not ("hazard-ratio" in parts and parts["hazard-ratio"].best):
        return 0.0
    rows = plan.problem.curves.rows
    return rows.cross_ties / np.count_nonzero(rows.mass)


def _on_units(plan: Plan, parts: Mapping[str, ModelSet]) -> Iterator[Note]:
    part = parts.get(plan.sample.kind.opening[0])
    if part and part.best and (df := plan.problem.solve(part.model).first.df) < _FEW_DEGREES:
        yield Note("few units", ("groups of linked sets" if plan.sample.pairs.links else "sets",), df)


def _on_obstacles(parts: Sequence[ModelSet]) -> Iterator[Note]:
    """If no model with a law can apply, their own statement says why."""
    some_law = any(part.best and part.model.has_law for part in parts)
    listed = [part for part in parts if part.obstacle and (some_law or not part.model.has_law)]
    for reason in dict.fromkeys(part.obstacle for part in listed):
        yield Note("cannot apply", tuple(part.name for part in listed if part.obstacle == reason), reason=reason or "")


def _on_models(sample: Sample, kept: Sequence[ModelSet], law_failed: bool) -> Iterator[Note]:
    pairs = sample.pairs
    lawful = [part for part in kept if part.model.has_law]
    if pairs.censored and (beyond := tuple(part.name for part in lawful if part.model.extrapolates)):
        yield Note("extrapolation", beyond, float(pairs.members.values.max()))
    if sample.reference_time and lawful:
        yield Note("reference time", value=sample.reference_time)
    if law_failed and "shape" in sample.kind.takes:
        if not (sample.free or free_shape_obstacle(pairs) or "visits" in sample.recording.timing.cause):
            yield Note("free shape")
        if others := [kind.name for kind in KINDS.values() if kind.name != sample.kind.name and kind.accepts(pairs)]:
            yield Note("other kinds", tuple(others))
