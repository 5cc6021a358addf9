"""How far the matching left the arms unlike in each covariate and adjuster."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from adequacy.equations.sandwich import Sandwich
from adequacy.pairs import Pairs
from adequacy.results import Array


@dataclass(frozen=True)
class Imbalance:
    """One row of the balance table, for a number or for one level of a factor.

    The means weight the sets as the estimates do. `standardised` is their difference over the pooled standard
    deviation, and `pvalue` tests it within sets.
    """

    name: str
    label: str
    treated: float
    control: float
    standardised: float
    pvalue: float
    adjusted: bool


def balance_table(pairs: Pairs) -> tuple[Imbalance, ...]:
    adjusted = {variable.name for variable in pairs.parts.adjusters}
    variables = {variable.name: variable for variable in (*pairs.parts.covariates, *pairs.parts.adjusters)}
    rows = []
    for name, variable in variables.items():
        first = 1 if len(variable.levels) == 2 else 0
        for label, values in zip(variable.labels[first:], variable.columns[first:], strict=True):
            rows.append(Imbalance(name, label, *_compared(pairs, values * 1.0), name in adjusted))
    return tuple(rows)


def _compared(pairs: Pairs, values: Array) -> tuple[float, float, float, float]:
    members = pairs.members
    share = members.precision / members.precision.sum()
    means = members.mean(values)
    treated, control = (means @ share).tolist()
    if np.allclose(means[0], means[1], rtol=1e-12, atol=0):
        return treated, control, 0.0, 1.0
    spread = math.sqrt(sum(values[arm].var() for arm in members.arms) / 2)
    sandwich = Sandwich(pairs, 1, share)
    se = math.sqrt(sandwich.around_mean(share * (means[0] - means[1])))
    pvalue = 2 * float(special.stdtr(sandwich.df(), -abs(treated - control) / se)) if se else 0.0
    return treated, control, (treated - control) / (spread or math.nan), pvalue
