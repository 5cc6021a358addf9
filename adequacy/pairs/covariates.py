"""Covariates: facts about each set that were fixed before its outcomes."""

from dataclasses import dataclass, replace

import numpy as np

from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Covariate:
    """`columns` has shape (1, sets) for a number: the mean over the set's members.

    A factor has one row for each of its `levels`: the share of the set's members at that level.
    """

    name: str
    columns: Array
    levels: tuple[str, ...] = ()

    def take(self, sets: Array) -> "Covariate":
        return replace(self, columns=self.columns[:, sets])

    def groups(self) -> dict[str, Array]:
        """The positions of the sets at each level or value, or else in each third, by label."""
        if self.levels:
            pure = self.columns.max(axis=0) == 1
            codes, labels = np.where(pure, self.columns.argmax(axis=0), len(self.levels)), [*self.levels, "mixed"]
            return {label: sets for i, label in enumerate(labels) if (sets := np.flatnonzero(codes == i)).size}
        values = self.columns[0]
        distinct = np.unique(values)
        cuts = distinct[:-1] if distinct.size <= 3 else np.quantile(values, [1 / 3, 2 / 3], method="inverted_cdf")
        codes = np.searchsorted(cuts[cuts < distinct[-1]] if cuts[0] < distinct[-1] else distinct[-2:-1], values)
        parts = [np.flatnonzero(codes == code) for code in np.unique(codes)]
        for digits in range(4, 18):
            groups = {_span(values[sets], digits): sets for sets in parts}
            if len(groups) == len(parts):
                break
        return groups


def _span(values: Array, digits: int) -> str:
    return " to ".join(dict.fromkeys(f"{end:.{digits}g}" for end in (values.min(), values.max())))
