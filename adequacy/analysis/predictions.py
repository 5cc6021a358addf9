"""What the effect means at another level: the treated level that goes with each control level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from adequacy.analysis.changes import Change
from adequacy.confidence_sets.plan import Plan
from adequacy.confidence_sets.sets import invert
from adequacy.errors import require_number
from adequacy.family.scale import Scale
from adequacy.models import BUILT_IN, boxcox
from adequacy.results import Array


def _treated(plan: Plan, scale: Scale, control: Array) -> Array:
    """As `Scale.treated`. A constant odds ratio is no member of the family, so the range takes it in too."""
    treated, low, high = scale.treated(control)
    if plan.sample.kind.name == "binary":
        odds = invert(plan, [BUILT_IN["odds-ratio"]], "auto", scale.confidence_level)["odds-ratio"]
        for ends in odds.intervals:
            raised = np.outer(np.clip(ends, 1e-30, 1e30), control)
            least, most = raised / (raised + (1 - control))
            low = np.minimum(low, least)
            high = np.maximum(high, most)
    return np.array([treated, low, high])


def predictions(plan: Plan, scale: Scale, levels: float | Iterable[float] | None) -> dict[str, Array]:
    ceiling = plan.problem.curves.ceiling
    given = scale.seen[1:-1] if levels is None else levels
    listed = given if isinstance(given, Iterable) else [given]
    control = np.array([require_number(x, "A control level", 0, ceiling + 1e-12) for x in listed])
    found = _treated(plan, scale, control)
    # Past the end of every compatible curve, no set could have this control level.
    beyond = (found[2] == 0) | ((found[1] == ceiling) & (control < ceiling))
    treated, low, high = np.where(beyond, np.nan, found)
    outside = (control < scale.seen[0]) | (control > scale.seen[-1]) | beyond
    return {"control": control, "treated": treated, "low": low, "high": high, "extrapolated": outside}


def has_meaning(plan: Plan, scale: Scale) -> bool:
    """Whether the data's own levels differ, and predictions there say anything."""
    if not (scale.compatible and scale.witness and 0 < scale.seen[1] < scale.seen[3]):
        return False
    bounded = _treated(plan, scale, scale.seen[1:4])[2] < plan.problem.curves.ceiling
    return bool(bounded[1] if scale.identified else bounded.all())


@dataclass(frozen=True, eq=False)
class Meaning:
    """`treated` has rows for the level and its ends, and `constants` for a constant ratio and a constant difference.

    `groups` has a column for each group `over` something: its control level, and then as in `treated`.
    """

    control: Array
    treated: Array
    constants: Array
    groups: Array
    over: str


def meaning(plan: Plan, scale: Scale, changes: Sequence[Change]) -> Meaning:
    """Across the control levels that were seen. The groups are those whose control levels differ most."""
    _, low, _, high, _ = scale.seen
    found = [(_points(change), change.name) for change in changes if change.over != "rate"]
    groups, over = max(
        found, key=lambda item: np.ptp(np.log(item[0][0])) if item[0].size else 0, default=(np.empty((4, 0)), "")
    )
    reach = (high / low) ** 0.15
    ends = np.r_[max(low / reach, scale.seen[0]), min(high * reach, scale.seen[-1]), groups[0]]
    control = np.geomspace(ends.min(), ends.max(), 60)
    level = plan.problem.curves.level
    constants = [level * boxcox.treated_level(lam, scale.nodes[lam].gap, control / level) for lam in (0.0, 1.0)]
    return Meaning(control, _treated(plan, scale, control), np.array(constants), groups, over)


def _points(change: Change) -> Array:
    """From each group's ratio."""
    found = [(group, group.estimates[m.name]) for m in change.models if m.lam == 0 for group in change.of(m)]
    points = [
        group.control * np.array([1, ratio.contrast, *ratio.interval]) for group, ratio in found if group.control > 0
    ]
    return np.reshape(points, (-1, 4)).T
