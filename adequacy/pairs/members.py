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
    """

    values: Array
    events: Array
    sizes: Array
    rows: Array
    entry: Array | None = None
    exposure: Array | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if (array := getattr(self, field.name)) is not None:
                vars(self)[field.name] = frozen(array)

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

    def total(self, values: Array) -> Array:
        """Sums over each arm of each set: shape (..., members) becomes (..., 2, sets)."""
        summed = values if self.paired else np.add.reduceat(values * 1, self.starts.ravel(), axis=-1)
        return summed.reshape(*values.shape[:-1], 2, -1)

    def mean(self, values: Array) -> Array:
        return self.total(values) if self.paired else self.total(values) / self.sizes

    def each(self, values: Array) -> Array:
        """Each member's copy of a value that broadcasts to shape (2, sets)."""
        flat = np.broadcast_to(values, self.sizes.shape).ravel()
        return flat if self.paired else np.repeat(flat, self.sizes.ravel())

    @cached_property
    def exposures(self) -> Array:
        """Each arm's total exposure, with shape (2, sets). A member's is 1 unless given."""
        return self.sizes if self.exposure is None else self.total(self.exposure)

    def take(self, sets: Array) -> "Members":
        """The members of the sets at these positions, which may repeat."""
        sizes = self.sizes[:, sets]
        index = self.starts[:, sets].ravel()
        if not self.paired:
            flat = sizes.ravel()
            index = np.repeat(index - np.cumsum(flat) + flat, flat) + np.arange(flat.sum())
        names = ("values", "events", "rows", "entry", "exposure")
        taken = {name: array[index] for name in names if (array := getattr(self, name)) is not None}
        return replace(self, sizes=sizes, **taken)
