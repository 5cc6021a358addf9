"""The members of matched sets of any composition, as flat arrays."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from adequacy.results import Array, frozen


@dataclass(frozen=True, eq=False)
class Members:
    """One entry for each member: the treated in order of their sets, and then the controls likewise.

    `sizes` has shape (2, sets) and counts each set's treated and control members, at least one of each. For 1:1
    pairs any array here is therefore a (2, pairs) array laid flat. `rows` labels the members in messages.

    `lower` is a stated lower bound for an event's time, whose upper bound is then its value. `cause` numbers a
    competing event from 1. Members with the same `person` or `cluster` number link their sets.
    """

    values: Array
    events: Array
    sizes: Array
    rows: Array
    entry: Array | None = None
    exposure: Array | None = None
    lower: Array | None = None
    cause: Array | None = None
    person: Array | None = None
    cluster: Array | None = None

    def __post_init__(self) -> None:
        for name, array in self._arrays().items():
            vars(self)[name] = frozen(array)

    @classmethod
    def blank(cls, sizes: Array) -> Members:
        """Members of sets with these sizes, whose values are yet to be filled in."""
        sets = np.repeat(np.tile(np.arange(sizes.shape[1]), 2), sizes.ravel())
        return cls(np.zeros(sets.size), np.ones(sets.size, bool), sizes, sets)

    def _arrays(self) -> dict[str, Array]:
        return {field.name: array for field in fields(self) if (array := getattr(self, field.name)) is not None}

    @property
    def n_sets(self) -> int:
        return self.sizes.shape[1]

    @property
    def paired(self) -> bool:
        return self.values.size == self.sizes.size

    @cached_property
    def arms(self) -> tuple[slice, slice]:
        """Where the treated and the control members lie."""
        treated = int(self.sizes[0].sum())
        return slice(0, treated), slice(treated, self.values.size)

    @cached_property
    def starts(self) -> Array:
        """The position of each set's first member in each arm, with shape (2, sets)."""
        return np.cumsum(self.sizes).reshape(2, -1) - self.sizes

    @property
    def sets(self) -> Array:
        """The position of each member's set."""
        return self.each(np.arange(self.n_sets))

    @property
    def treated(self) -> Array:
        """Whether each member is treated."""
        return np.arange(self.values.size) < self.arms[1].start

    @property
    def entered(self) -> Array | float:
        """When each member came under observation: at 0, unless entry was delayed."""
        return 0.0 if self.entry is None else self.entry

    @cached_property
    def precision(self) -> Array:
        """n₁n₀/(n₁ + n₀) for each set: the precision of a difference of the arms' means."""
        return self.sizes[0] * self.sizes[1] / (self.sizes[0] + self.sizes[1])

    @cached_property
    def exposures(self) -> Array:
        """Each arm's total exposure, with shape (2, sets). A member's is 1 unless given."""
        return self.sizes if self.exposure is None else self.total(self.exposure)

    @cached_property
    def uses(self) -> Array | None:
        """Shape (2, sets): the mean number of sets that an arm's members are in, if people were named."""
        if self.person is None:
            return None
        person = self.person.astype(int)
        return self.mean(np.bincount(person)[person])

    @property
    def event_values(self) -> Array:
        """The values of the events. A person's counts once, however many sets it serves."""
        values = self.values[self.events]
        return values if self.person is None else np.unique(values + 1j * self.person[self.events]).real

    def total(self, values: Array) -> Array:
        """Sums over each arm of each set: shape (..., members) becomes (..., 2, sets)."""
        summed = values if self.paired else np.add.reduceat(values * 1, self.starts.ravel(), axis=-1)
        return summed.reshape(*values.shape[:-1], 2, self.n_sets)

    def mean(self, values: Array) -> Array:
        return self.total(values) if self.paired else self.total(values) / self.sizes

    def set_total(self, values: Array) -> Array:
        """Sums over both arms: shape (..., members) becomes (..., sets)."""
        by_arm = self.total(values * 1 if values.dtype == bool else values)
        return by_arm[..., 0, :] + by_arm[..., 1, :]

    def set_mean(self, values: Array) -> Array:
        return self.set_total(values) / (2 if self.paired else self.sizes.sum(axis=0))

    def least(self, values: Array) -> Array:
        """The least value in each set."""
        by_arm = values if self.paired else np.minimum.reduceat(values, self.starts.ravel())
        return by_arm.reshape(2, -1).min(axis=0)

    def each(self, values: Array) -> Array:
        """Each member's copy of its set's value: shape (..., sets) becomes (..., members)."""
        doubled = np.concatenate([values, values], axis=-1)
        return doubled if self.paired else np.repeat(doubled, self.sizes.ravel(), axis=-1)

    def by_arm(self, values: Array) -> Array:
        """Each member's copy of its arm's value, from an array that broadcasts to shape (2, sets)."""
        flat = np.broadcast_to(values, self.sizes.shape).ravel()
        return flat if self.paired else np.repeat(flat, self.sizes.ravel())

    def centred(self, values: Array) -> Array:
        """Values less their set's mean."""
        return values - self.each(self.set_mean(values))

    def positions(self, sets: Array) -> Array:
        """Where the members of these sets lie. Sets may repeat."""
        firsts = self.starts[:, sets].ravel()
        if self.paired:
            return firsts
        sizes = self.sizes[:, sets].ravel()
        return np.repeat(firsts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())

    def take(self, sets: Array) -> Members:
        """The members of the sets at these positions, which may repeat."""
        index = self.positions(sets)
        taken = {name: array[index] for name, array in self._arrays().items() if name != "sizes"}
        return replace(self, sizes=self.sizes[:, sets], **taken)
