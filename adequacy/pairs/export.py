"""Members and covariates as the columns of a table that can be read again."""

from collections.abc import Mapping

import numpy as np

from adequacy.pairs.covariates import Covariate
from adequacy.pairs.members import Members
from adequacy.results import Array

_ARMS = ("treated", "control")


def as_columns(members: Members, covariates: Mapping[str, Covariate]) -> dict[str, Array]:
    """One row for each pair, or for each member if any set is larger."""
    events = None if members.events.all() else members.events * 1
    optional = {"event": events, "exposure": members.exposure, "entry": members.entry}
    extras = {role: values for role, values in optional.items() if values is not None}
    if members.paired:
        sets = np.arange(members.n_sets)
        columns = dict(zip(_ARMS, members.values.reshape(2, -1), strict=True))
        for role, values in extras.items():
            columns |= {f"{arm}_{role}": values[part] for arm, part in zip(_ARMS, members.arms, strict=True)}
    else:
        sets = members.each(np.arange(members.n_sets))
        order = np.argsort(sets, kind="stable")
        every = {"set": sets + 1, "arm": members.each(np.array(_ARMS)[:, None]), "outcome": members.values, **extras}
        columns, sets = {name: values[order] for name, values in every.items()}, sets[order]
    for name, covariate in covariates.items():
        columns[f"covariate_{name}" if name in columns else name] = _values(covariate)[sets]
    return columns


def _values(covariate: Covariate) -> Array:
    if not covariate.levels:
        return covariate.columns[0]
    labels = np.array([*covariate.levels, "mixed"], object)
    return labels[np.where(covariate.columns.max(axis=0) == 1, covariate.columns.argmax(axis=0), -1)]
