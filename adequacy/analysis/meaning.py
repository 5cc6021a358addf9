"""The treated level across the control levels that were seen: by the fitted scale, by each constant, and by group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from adequacy.analysis.changes import Change
from adequacy.family.scale import Scale
from adequacy.models import boxcox
from adequacy.results import Array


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


def meaning(scale: Scale, changes: Sequence[Change], treated: Callable[[Array], Array]) -> Meaning:
    """`treated` gives the predictions. The groups are those whose control levels differ most."""
    _, low, _, high, _ = scale.seen
    found = [(_points(change), change.name) for change in changes if change.over != "rate"]
    groups, over = max(
        found, key=lambda item: np.ptp(np.log(item[0][0])) if item[0].size else 0, default=(np.empty((4, 0)), "")
    )
    reach = (high / low) ** 0.15
    ends = np.r_[max(low / reach, scale.seen[0]), min(high * reach, scale.seen[-1]), groups[0]]
    control = np.geomspace(ends.min(), ends.max(), 60)
    level = scale.nodes.problem.curves.level
    constants = [level * boxcox.treated_level(lam, scale.nodes[lam].gap, control / level) for lam in (0.0, 1.0)]
    return Meaning(control, treated(control), np.array(constants), groups, over)


def _points(change: Change) -> Array:
    """From each group's ratio."""
    found = [(group, group.estimates[m.name]) for m in change.models if m.lam == 0 for group in change.of(m)]
    points = [
        group.control * np.array([1, ratio.contrast, *ratio.interval]) for group, ratio in found if group.control > 0
    ]
    return np.reshape(points, (-1, 4)).T
