"""How the data were taken, as plain facts for labels and for a methods paragraph."""

from dataclasses import dataclass

from adequacy.analysis.run import Analysis
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.confidence_sets.methods import choose
from adequacy.models import Kind
from adequacy.models.shapes import Shape

Found = Analysis | ConfidenceSet


@dataclass(frozen=True)
class Setting:
    """`step` is the rounding step allowed for, or 0. `method` is the option that would choose the same methods."""

    kind: Kind
    shape: Shape
    free_shape: bool
    reference_time: float | None
    step: float
    at_visits: bool
    method: str


def first_set(result: Found) -> ConfidenceSet:
    return result.confidence_set if isinstance(result, Analysis) else result


def parts(result: Found) -> list[ModelSet]:
    """Every model's part, from both sets."""
    return [part for found in (result.sets if isinstance(result, Analysis) else [result]) for part in found]


def setting(result: Found) -> Setting:
    found = first_set(result)
    sample, cells = found.sample, found.sample.cells
    usual = all(p.model.obstacle(found.pairs) or _is_default(found, p) for p in found)
    return Setting(
        sample.kind,
        sample.shape,
        sample.free,
        sample.reference_time,
        cells.step if cells else sample.kind.resolution(found.pairs),
        bool(cells and cells.cause == "visits"),
        "auto" if usual else found.method,
    )


def _is_default(found: ConfidenceSet, part: ModelSet) -> bool:
    default = choose(found.sample, part.model, "auto")
    return part.method == (None if isinstance(default, str) else default)
