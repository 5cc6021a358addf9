"""Pairs as the columns of a table that can be read again."""

from collections.abc import Iterable

import numpy as np

from adequacy.pairs.assembly import Parts
from adequacy.pairs.variables import Covariate, Variable
from adequacy.results import Array

_ARMS = ("treated", "control")


def as_columns(parts: Parts, covariates: Iterable[Covariate]) -> dict[str, Array]:
    """One row for each pair, or for each member if any set is larger or has adjusters or links."""
    members = parts.members
    status = members.events * 1 if members.cause is None else np.where(members.cause, members.cause + 1, members.events)
    optional = {
        "event": None if members.events.all() else status,
        "exposure": members.exposure,
        "entry": members.entry,
        "lower": members.lower,
    }
    linked = {"member": members.person, "cluster": members.cluster}
    extras = {role: values for role, values in optional.items() if values is not None}
    own = {role: numbers.astype(int) + 1 for role, numbers in linked.items() if numbers is not None}
    own |= {variable.name: _member_values(variable) for variable in parts.adjusters}
    if members.paired and not own:
        sets = np.arange(members.n_sets)
        columns = dict(zip(_ARMS, members.total(members.values), strict=True))
        for role, values in extras.items():
            columns |= {f"{arm}_{role}": values[part] for arm, part in zip(_ARMS, members.arms, strict=True)}
    else:
        order = np.argsort(members.sets, kind="stable")
        sets = members.sets[order]
        every = {"set": members.sets + 1, "arm": np.where(members.treated, *_ARMS), "outcome": members.values}
        columns = {name: values[order] for name, values in (every | extras | own).items()}
    for covariate in covariates:
        name = f"covariate_{covariate.name}" if covariate.name in columns else covariate.name
        columns[name] = _set_values(covariate)[sets]
    return columns


def _member_values(variable: Variable) -> Array:
    return np.array(variable.levels, object)[variable.values] if variable.levels else variable.values


def _set_values(covariate: Covariate) -> Array:
    return np.array([*covariate.levels, "mixed"], object)[covariate.codes] if covariate.levels else covariate.columns[0]
