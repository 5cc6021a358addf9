"""Every decision that a summary reports, as data, so that text, HTML and JSON cannot disagree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adequacy.checks import About, Component
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.surface import mixture_obstacle
from adequacy.likelihoods import Fit
from adequacy.models import KINDS
from adequacy.models.sample import Sample
from adequacy.models.shapes import free_shape_obstacle
from adequacy.pairs.recording import off_grid
from adequacy.results import FrozenDict
from adequacy.scores import component_name

# A model with noise in its check can pass where the law has plainly failed. This is the p-value that shows it has.
_PLAINLY = 1e-4


@dataclass(frozen=True)
class Exclusion:
    """Why a model is out: the component that says most about it, at the model's fitted effect."""

    component: str
    about: About
    pvalue: float
    departure: str
    law_rejected: bool


@dataclass(frozen=True)
class Note:
    """Something the reader must know. `topic` selects the sentence, and the rest fills it in."""

    topic: str
    models: tuple[str, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """`leading` names the compatible models that the verdict rests on.

    `law_failed` says that the models with a law are out because of that law, which is no finding about scale.
    `no_effect` is "excluded", "not excluded", "varies" if only the average effect could be none, or None if untested.
    """

    parts: Mapping[str, ModelSet]
    leading: tuple[str, ...]
    exclusions: Mapping[str, Exclusion]
    law_failed: bool
    no_effect: str | None
    notes: tuple[Note, ...]

    def named(self, *, distribution_free: bool, compatible: bool) -> list[str]:
        """The models of one sort that were checked, with this outcome."""
        checked = (part for part in self.parts.values() if part.best)
        return [p.name for p in checked if (p.model.distribution_free, p.compatible) == (distribution_free, compatible)]


def findings(
    sets: Sequence[ConfidenceSet], fits: Mapping[str, Fit] | None = None, no_effect_pvalue: float | None = None
) -> Findings:
    parts, sample = FrozenDict({part.name: part for found in sets for part in found}), sets[0].sample
    alpha = 1 - sets[0].confidence_level
    out = [part for part in parts.values() if part.best and not part.compatible]
    lawful = [part for part in parts.values() if part.best and not part.model.distribution_free]
    law_failed = _law_failed(lawful, {part.name: _exclusion(part, alpha, law_first=True) for part in out})
    exclusions = {part.name: _exclusion(part, alpha, law_first=law_failed) for part in out}
    kept = [part for part in parts.values() if part.compatible]
    leading = [part for part in kept if part in lawful and not law_failed] or [p for p in kept if p not in lawful]
    no_effect = None
    if no_effect_pvalue is not None:
        # Every model holds when there is no effect.
        varies = any(
            parts[name].model.distribution_free or e.about != "law"
            for name, e in exclusions.items()
            if not (law_failed and parts[name] in lawful)
        )
        no_effect = "excluded" if no_effect_pvalue <= alpha else "varies" if varies else "not excluded"
    notes = [
        *_on_data(sample),
        *_on_models(sample, parts, leading, law_failed),
        *_on_covariates(sample, parts, alpha),
        *_on_differences(parts, fits or {}, no_effect, law_failed),
        *_on_next_steps(sample, parts, leading, law_failed, no_effect, fits or {}),
    ]
    names = tuple(part.name for part in leading)
    return Findings(parts, names, FrozenDict(exclusions), law_failed, no_effect, tuple(notes))


def _exclusion(part: ModelSet, alpha: float, *, law_first: bool) -> Exclusion:
    """With `law_first`, a component about the law is the cause if it rejects the more strongly."""
    assert part.fitted
    components = part.fitted.components
    rejecting = {name: c for name, c in components.items() if c.share and c.pvalue <= alpha * c.share}

    def priority(item: tuple[str, Component]) -> tuple[int, bool, float]:
        # KS rejects for any reason, and an effect can be wrong only as a compromise with another component.
        component = item[1]
        return ("covariate", "scale", "law", "effect").index(component.about), component.omnibus, component.pvalue

    name, cause = min(rejecting.items(), key=priority, default=(part.fitted.deciding, components[part.fitted.deciding]))
    law = min((item for item in rejecting.items() if item[1].about == "law"), key=priority, default=None)
    if law_first and law and not law[1].omnibus and law[1].pvalue < cause.pvalue:
        name, cause = law
    return Exclusion(name, cause.about, cause.pvalue, cause.departure, bool(law))


def _law_failed(lawful: Sequence[ModelSet], exclusions: Mapping[str, Exclusion]) -> bool:
    """A wrong law can mimic a wrong scale, so with no model left, a rejection of the law comes first."""
    out = [exclusions[part.name] for part in lawful if not part.compatible]
    if len(out) < len(lawful):
        return len(out) > 1 and all(cause.about == "law" and cause.pvalue < _PLAINLY for cause in out)
    return any(cause.about == "law" for cause in out) or (bool(out) and all(cause.law_rejected for cause in out))


def _on_data(sample: Sample) -> Iterator[Note]:
    pairs, kind, cells = sample.pairs, sample.kind, sample.cells
    if kind.timed and pairs.origin.unused_status:
        yield Note("unused status")
    if kind.timed and pairs.origin.unused_entry:
        yield Note("unused entry", values={"columns": pairs.origin.unused_entry})
    if kind.counted and "exposure" not in pairs.design:
        yield Note("equal exposure", values={"columns": pairs.origin.unused_exposure})
    if cells and cells.cause == "visits":
        yield Note("visits", values={"first": cells.start(np.arange(2, 5), "up").tolist()})
    elif cells and cells.cause == "mixed":
        yield Note("mixed precision", values={"step": cells.step})
    elif cells and pairs.heap and pairs.heap.step == cells.step and (odd := int(off_grid(pairs).sum())):
        yield Note("off grid", values={"count": odd})
    if sample.reference_time:
        yield Note("reference time", values={"time": sample.reference_time})
    elif sample.shape != 1:
        yield Note("stated shape", values={"shape": sample.shape})


def _on_models(
    sample: Sample, parts: Mapping[str, ModelSet], leading: Sequence[ModelSet], law_failed: bool
) -> Iterator[Note]:
    members, kept = sample.pairs.members, [part for part in parts.values() if part.compatible]
    for reason in dict.fromkeys(part.obstacle for part in parts.values() if part.obstacle):
        yield Note("cannot apply", tuple(n for n, part in parts.items() if part.obstacle == reason), {"reason": reason})
    if law_failed and (doubtful := tuple(part.name for part in kept if not part.model.distribution_free)):
        yield Note("weak check", doubtful)
    if sample.pairs.censored and (beyond := tuple(part.name for part in kept if part.model.extrapolates)):
        yield Note(
            "extrapolation",
            beyond,
            {"censored": float(np.mean(~members.events)), "longest": float(members.values.max())},
        )
    if not sample.kind.timed and (
        unlike := tuple(n for n, p in parts.items() if p.model.distribution_free and p.best and not p.compatible)
    ):
        yield Note("unequal spread", unlike)
    if not sample.kind.distribution_free:
        yield Note("case-control")


def _on_covariates(sample: Sample, parts: Mapping[str, ModelSet], alpha: float) -> Iterator[Note]:
    """A covariate that would be significant alone, under the compatible models that assume least."""
    kept = [part for part in parts.values() if part.compatible]
    kept = [part for part in kept if part.model.distribution_free] or kept
    for covariate in sample.pairs.covariates:
        found = {part.name: part.fitted.components[component_name(covariate)] for part in kept if part.fitted}
        if names := tuple(name for name, component in found.items() if component.pvalue <= alpha):
            first = found[names[0]]
            yield Note("covariate", names, {"name": covariate, "pvalue": first.pvalue, "departure": first.departure})


def _on_differences(
    parts: Mapping[str, ModelSet], fits: Mapping[str, Fit], no_effect: str | None, law_failed: bool
) -> Iterator[Note]:
    """Where two tests of one thing give different answers."""
    kept = [part for part in parts.values() if part.compatible]
    for part in kept:
        wider = parts.get(part.model.without_law or "")
        if wider and wider.best and not wider.compatible and not law_failed:
            yield Note("implied model excluded", (part.name, wider.name))
    if no_effect is None:
        return
    excluded, fitted = no_effect == "excluded", [(part, fits[part.name]) for part in kept if part.name in fits]
    others = tuple(p.name for p, fit in fitted if (fit.interval[0] <= p.model.no_effect <= fit.interval[1]) == excluded)
    if others:
        yield Note("interval includes no effect" if excluded else "interval excludes no effect", others)
    if joint := tuple(part.name for part in kept if (part.model.no_effect in part) == excluded):
        yield Note("set includes no effect" if excluded else "set excludes no effect", joint)
    if outside := tuple(part.name for part, fit in fitted if fit.effect not in part):
        yield Note("estimate outside set", outside)


def _allows_none(part: ModelSet, fits: Mapping[str, Fit]) -> bool:
    low, high = fits[part.name].interval if part.name in fits else (-np.inf, np.inf)
    return part.model.no_effect in part and low <= part.model.no_effect <= high


def _on_next_steps(
    sample: Sample,
    parts: Mapping[str, ModelSet],
    leading: Sequence[ModelSet],
    law_failed: bool,
    no_effect: str | None,
    fits: Mapping[str, Fit],
) -> Iterator[Note]:
    pairs, kind = sample.pairs, sample.kind
    if len(leading) > 1:
        values = {
            "predictor": not pairs.covariates,
            "plan": bool(fits) and not (kind.timed and mixture_obstacle(sample)),
        }
        if not kind.distribution_free and not pairs.covariates:
            yield Note("only covariates")
        elif no_effect in (None, "not excluded") and all(_allows_none(part, fits) for part in leading):
            yield Note("models coincide")
        else:
            weak = all(
                part.best and len([c for c in part.best.components.values() if c.share]) == 1 for part in leading
            )
            yield Note("too few", values=values | {"weak": weak})
    if law_failed and kind.timed:
        free = (
            not sample.free and not free_shape_obstacle(pairs) and not (sample.cells and sample.cells.cause == "visits")
        )
        others = [k.name for k in KINDS.values() if k is not kind and k.accepts(pairs)]
        if free or others:
            yield Note("other laws", values={"free": free, "kinds": others})
    elif not leading:
        yield Note("nothing fits", values={"covariates": bool(pairs.covariates)})
