"""How the data were taken, as plain facts for labels and for a methods paragraph."""

import math
from dataclasses import dataclass

from adequacy.analysis.run import Analysis
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.pairs.origin import TIME_UNITS

type Found = Analysis | ConfidenceSet


def first_set(result: Found) -> ConfidenceSet:
    return result.confidence_set if isinstance(result, Analysis) else result


def parts(result: Found) -> list[ModelSet]:
    """Every model's part, from both sets."""
    return [part for found in (result.sets if isinstance(result, Analysis) else [result]) for part in found]


@dataclass(frozen=True)
class Unit:
    """Levels are shown multiplied by `factor`: `per` so many of `time`, or of the data's own unit."""

    factor: float = 1.0
    per: int = 1
    time: str | None = None


def level_unit(result: Found) -> Unit:
    """One in which the control arm's level has a size that a paper would print."""
    sample = result.sample
    timed = "censoring" in sample.kind.takes or "exposure" in sample.pairs.design
    if not (timed or sample.kind.level == "risk"):
        return Unit()
    level = result.plan.problem.curves.control_mean or result.plan.problem.curves.level
    own = sample.pairs.origin.unit if timed else None
    if own is None:
        per = 1 if timed and level >= 0.1 else _per(level)
        return Unit(per, per)
    lengths = {name: TIME_UNITS[name] / TIME_UNITS[own] for name in ("years", "days", "hours", "seconds")}
    time = next((name for name, length in lengths.items() if level * length < 10), "seconds")
    per = _per(level * lengths[time])
    return Unit(per * lengths[time], per, time)


def _per(level: float) -> int:
    return 100 if level >= 0.1 else 1000 if level >= 1e-3 else 10 ** max(math.ceil(-math.log10(level)), 5)
