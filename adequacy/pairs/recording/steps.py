"""Finding the step that values were rounded to, in any unit."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.pairs.recording.thresholds import HEAP_EVIDENCE, MINOR_HEAP_EVIDENCE, SLACK
from adequacy.results import Array

_MOST_STEPS_IN_A_GAP = 2000
_MOST_CANDIDATES = 200_000


@dataclass(frozen=True)
class Heap:
    """A grid through `origin` on which far more values lie than chance would put there.

    `strays` counts the values off it, other than the least. `evidence` is its log-likelihood ratio against chance.
    """

    step: float
    origin: float
    strays: int = 0
    evidence: float = 0.0

    def holds(self, values: Array) -> Array:
        multiples = (values - self.origin) / self.step
        return np.abs(multiples - np.rint(multiples)) <= SLACK


@dataclass(frozen=True)
class Steps:
    """The rounding step, or 0 for exact values; and any heap coarser than every value's step."""

    resolution: float
    heap: Heap | None = None


def infer_steps(values: Array) -> Steps:
    """The steps that ties or zeros show.

    A few values typed with more digits, or a constant added to all, must not hide how coarse the rest are.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if distinct.size == values.size and values.all():
        return Steps(0.0)
    step = _common_step(distinct)
    heap = _find_heap(distinct, counts, step) or _minority_heap(distinct, counts, step)
    return Steps(heap.step if heap and are_few(heap.strays, values.size) else step, heap)


def are_few(count: int, total: int) -> bool:
    """Whether this many values are too few to move a check, however they are rounded."""
    return count <= max(3, math.sqrt(total) / 4)


def _find_heap(distinct: Array, counts: Array, fine: float) -> Heap | None:
    """The grid of the commonest values. The least value has no say, since it may stand in for zero."""
    distinct = distinct[1:]
    counts = counts[1:]
    common = np.flatnonzero(counts >= max(2, counts.max(initial=0) / 20))
    common = common[np.argsort(-counts[common], kind="stable")]
    # Many common values fix the grid best, but the more are taken, the likelier one of them is off it.
    heaps = (_heap_through(common[:k], distinct, counts, fine) for k in (8, 5, 3) if common.size >= 3)
    return max(filter(None, heaps), key=lambda heap: heap.evidence, default=None)


def _heap_through(common: Array, distinct: Array, counts: Array, fine: float) -> Heap | None:
    origin = float(distinct[common[0]])
    step = _common_step(distinct[common] - origin)
    if step <= 1.5 * fine:
        return None
    # The origin is on its own grid whatever the rounding.
    total = counts.sum() - counts[common[0]]
    strays = int(counts @ ~Heap(step, origin).holds(distinct))
    share = 1 - strays / total
    chance = max(fine / step, 0.02)
    evidence = float(total * special.rel_entr([share, 1 - share], [chance, 1 - chance]).sum())
    return (
        Heap(step, origin, strays, evidence)
        if share > chance + 0.1 * (1 - chance) and evidence > HEAP_EVIDENCE
        else None
    )


def _minority_heap(distinct: Array, counts: Array, fine: float) -> Heap | None:
    """A grid through zero whose values are far commoner than their neighbours, though most values are off it."""
    if distinct[0] < 0 or not (positive := distinct > 0).any():
        return None
    values = distinct[positive]
    counts = counts[positive]
    common = np.argpartition(-counts, min(3, counts.size - 1))[:4]
    steps = {values[i] / k for i in common for k in (1, 2, 3) if counts[i] >= 3 and values[i] / k >= 4.5 * fine}
    found = []
    for step in sorted(steps):
        off = np.abs(values - step * np.maximum(np.rint(values / step), 1))
        if (on := counts[off <= (fine / 2 or SLACK * step)]).size < 2:
            continue
        # The commonest value may have suggested the grid, or be a heap of its own, so it is no evidence.
        near = counts @ (off <= (2.5 * fine or 5 * SLACK * step)) - on.max()
        hits = on.sum() - on.max()
        evidence = float(near * special.rel_entr([hits / near, 1 - hits / near], [0.2, 0.8]).sum())
        if hits > 0.35 * near and evidence > MINOR_HEAP_EVIDENCE:
            found.append(Heap(step, 0.0, int(counts.sum() - on.sum()), evidence))
    return max(found, key=lambda heap: heap.evidence, default=None)


def _common_step(values: Array) -> float:
    """The largest step of which every value is a multiple, or 0."""
    sizes = np.unique(np.abs(values))
    sizes = sizes[sizes > 0]
    gaps = np.diff(sizes, prepend=0)
    gaps = gaps[gaps > 1e-11 * sizes]  # smaller ones are one value reached by two float routes
    if not gaps.size:
        return 0.0
    gaps = np.sort(gaps)[:50]
    # A few values fit some fine grid by chance, so they are given fewer grids to choose from.
    most = min(_MOST_STEPS_IN_A_GAP, 0.1 / (8 * SLACK) ** min(sizes.size - 1, 3))
    step = _largest_step(sizes, gaps, gaps[0] / max(most, 1.5), SLACK, 0.0)
    return step and (_printed_step(sizes, gaps, step) or step)


def _printed_step(sizes: Array, gaps: Array, printed: float) -> float:
    """A coarser step behind the printed one, as with days/30 printed to two decimals."""
    if gaps[0] < 1.5 * printed:
        return 0.0
    step = _largest_step(sizes, gaps, max(1.9 * printed, gaps[0] / 4), SLACK, printed / 2)
    beyond_chance = step and sizes.size * math.log(step / printed) > math.log(sizes[-1] / printed) + 9
    return step if beyond_chance else 0.0


def _largest_step(sizes: Array, gaps: Array, least: float, slack: float, error: float) -> float:
    """The largest step, at least `least`, whose multiples lie within `error` of all sizes; else 0.

    Candidates are ranges of 1/step. The smallest gap or size that the best candidate fails to explain
    narrows them all, so a few passes suffice however many values there are.
    """
    probes = np.r_[gaps, sizes]
    widths = np.r_[np.full(gaps.size, 2.0), np.ones(sizes.size)]  # a gap carries two values' errors
    low, high = np.array([0.9 / (gaps[0] + 2 * error)]), np.array([1 / least])
    for attempt in range(200):
        if not low.size:
            break
        frequency = (low[0] + high[0]) / 2
        multiples = probes * frequency
        faults = np.abs(multiples - np.rint(multiples)) > widths * (slack + error * frequency) * 1.001
        if attempt and not faults.any():
            return float(sizes[-1] / np.rint(multiples[-1]))
        first = int(np.argmax(faults))
        low, high = _narrow(low, high, probes[first], widths[first] * slack, widths[first] * error)
    return 0.0


def _narrow(low: Array, high: Array, value: float, slack: float, error: float) -> tuple[Array, Array]:
    """The parts of the ranges of 1/step in which `value` is near a whole number of steps."""
    under = max(value - error, value / 4)
    over = value + error
    first = np.ceil(low * under - slack)
    counts = np.maximum(np.floor(high * over + slack) - first + 1, 0)
    # Keep the largest steps when there are too many candidates to follow.
    counts = np.where(np.cumsum(counts) <= _MOST_CANDIDATES, counts, 0).astype(int)
    parent = np.repeat(np.arange(low.size), counts)
    multiple = first[parent] + np.arange(parent.size) - (np.cumsum(counts) - counts)[parent]
    return np.maximum(low[parent], (multiple - slack) / over), np.minimum(high[parent], (multiple + slack) / under)
