"""Covariates and adjusters: facts that were fixed before the outcomes.

A covariate describes a set, and asks whether the effect differs between sets. An adjuster differs within sets, and
its own effect is taken out. Both start as a `Variable`, with a value for each member.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.limits import MAX_ADJUSTERS, MAX_LEVELS
from adequacy.pairs.members import Members
from adequacy.results import Array, frozen


@dataclass(frozen=True, eq=False)
class Variable:
    """Each member's number, or its position among `levels`. NaN is missing."""

    name: str
    values: Array
    levels: tuple[str, ...] = ()

    def take(self, index: Array | slice) -> Variable:
        """These members' values, with only the levels that they have."""
        values = self.values[index]
        if not self.levels:
            return replace(self, values=values)
        used, codes = np.unique(values, return_inverse=True)
        return Variable(self.name, codes, tuple(self.levels[int(code)] for code in used))

    @property
    def columns(self) -> Array:
        """Shape (1, members) for a number. A factor has a row of indicators for each level."""
        return self.values == np.arange(len(self.levels))[:, None] if self.levels else self.values[None]

    @property
    def labels(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.levels] or [self.name]


@dataclass(frozen=True, eq=False)
class Covariate:
    """`columns` has shape (1, sets) for a number: the mean over the set's members.

    A factor has one row for each of its `levels`: the share of the set's members at that level.
    """

    name: str
    columns: Array
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, variable: Variable, members: Members) -> Covariate:
        # Averaging departures from one member keeps a value that the whole set shares exact.
        columns = variable.columns * 1.0
        first = columns[:, members.starts[0]]
        return cls(variable.name, frozen(first + members.set_mean(columns - members.each(first))), variable.levels)

    @property
    def codes(self) -> Array:
        """The position of each set's level. It is one past the last for a set whose members differ."""
        return np.where(self.columns.max(axis=0) == 1, self.columns.argmax(axis=0), len(self.levels))

    def groups(self) -> dict[str, Array]:
        """The positions of the sets at each level or value, or else in each third, by label."""
        if self.levels:
            codes = self.codes
            labelled = {label: np.flatnonzero(codes == code) for code, label in enumerate([*self.levels, "mixed"])}
            return {label: sets for label, sets in labelled.items() if sets.size}
        values = self.columns[0]
        distinct = np.unique(values)
        cuts = distinct if distinct.size <= 3 else np.quantile(values, [1 / 3, 2 / 3], method="inverted_cdf")
        codes = np.searchsorted(cuts if cuts[0] < distinct[-1] else distinct[-2:-1], values)
        parts = [np.flatnonzero(codes == code) for code in np.unique(codes)]
        for digits in range(3, 18):
            groups = {_span(values[sets], digits): sets for sets in parts}
            if len(groups) == len(parts):
                break
        return groups


def _span(values: Array, digits: int) -> str:
    """Whole numbers keep every digit, as a year must."""
    ends = [round(end) if abs(end) >= 10**digits else float(f"{end:.{digits}g}") for end in np.sort(values)[[0, -1]]]
    return " to ".join(dict.fromkeys(f"{end:.15g}" if abs(end) < 1e4 else f"{end:,.15g}" for end in ends))


@dataclass(frozen=True, eq=False)
class Adjusters:
    """`columns` has shape (adjusters, members). Each row is centred within sets, and divided by its entry in `scales`.

    A factor has a row for each level but its first. With two levels that row has the factor's own name.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]
    columns: Array
    scales: Array

    @classmethod
    def of(cls, variables: Iterable[Variable], members: Members) -> Adjusters:
        """Rows that are the same within every set are left out."""
        names = []
        labels = []
        rows = []
        scales = []
        for variable in variables:
            first = 1 if variable.levels else 0
            for label, column in zip(variable.labels[first:], variable.columns[first:] * 1.0, strict=True):
                centred = members.centred(column)
                if np.abs(centred).max() > 1e-13 * np.abs(column).max():
                    names.append(label if len(variable.levels) > 2 else variable.name)
                    labels.append(label)
                    scales.append(np.sqrt(2 * np.mean(centred**2)))
                    rows.append(centred / scales[-1])
        return cls(tuple(names), tuple(labels), np.reshape(rows, (-1, members.values.size)), np.array(scales))

    def __len__(self) -> int:
        return len(self.names)


def require_levels(variable: Variable, n_sets: int) -> None:
    count = len(variable.levels)
    if count > min(MAX_LEVELS, max(2, n_sets / 2)):
        why = f"over the limit of {MAX_LEVELS}" if count <= n_sets / 2 else "nearly a level for each"
        raise InputError(
            f"Column {variable.name!r} has {count:,} levels in {n_sets:,} pairs or sets, which is {why}. "
            "Merge levels, or leave it out."
        )


def require_varying(covariate: Covariate, variable: Variable) -> None:
    if np.ptp(covariate.columns, axis=1).max() <= 1e-14 * np.abs(covariate.columns).max():
        how = "differs within sets, but averages the same in" if np.ptp(variable.values) else "is the same for"
        raise InputError(
            f"The covariate {covariate.name!r} {how} every pair or set that is used, so the effect cannot vary "
            "with it. Leave it out."
        )


def require_distinct(adjusters: Adjusters, variables: Iterable[Variable], members: Members) -> None:
    """Each adjuster must vary within sets in a way that the arm and the others do not."""
    for variable in variables:
        if not set(variable.labels) & set(adjusters.labels):
            raise InputError(
                f"The adjuster {variable.name!r} is the same within every set, so the matching has already removed "
                "it. Leave it out of adjust= (--adjust), or name it as a covariate to see if the effect varies with it."
            )
    if len(adjusters) > MAX_ADJUSTERS:
        raise InputError(f"The adjusters have {len(adjusters)} terms, past the limit of {MAX_ADJUSTERS}.")
    design = np.vstack([members.centred(members.treated), adjusters.columns])
    products = design @ design.T
    names = ["the arm", *map(repr, adjusters.labels)]
    for last in range(1, len(design)):
        weights = np.linalg.solve(products[:last, :last], products[last, :last])
        if weights @ products[last, :last] > (1 - 1e-10) * products[last, last]:
            others = ", ".join(names[i] for i in np.flatnonzero(np.abs(weights) > 1e-6))
            raise InputError(
                f"Within sets, the adjuster {names[last]} is collinear with {others}, so their effects cannot be "
                "told apart. Leave it out of adjust= (--adjust)."
            )
