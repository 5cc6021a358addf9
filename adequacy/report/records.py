"""Results as strict JSON values and as data frames."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from functools import singledispatch
from typing import Any

import numpy as np

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.analysis.planning import Point, Power, Rival
from adequacy.checks import Check
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.family.surface import Surface
from adequacy.likelihoods import Fit
from adequacy.likelihoods.duplicates import Precision
from adequacy.pairs import Pairs
from adequacy.report import findings, reading
from adequacy.results import Result

Record = dict[str, Any]


def to_dict(value: Any) -> Any:
    if isinstance(value, Result | Rival | Point):
        value = _record(value)
    if isinstance(value, Mapping):
        return {key: to_dict(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [to_dict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and math.isinf(value) else value


def _fields(result: object, names: str) -> Record:
    return {name: getattr(result, name) for name in names.split()}


@singledispatch
def _record(result: object) -> Record:
    raise TypeError(f"No record for {type(result).__name__}")


@_record.register
def _pairs(pairs: Pairs) -> Record:
    return reading.record(pairs)


@_record.register
def _check(check: Check) -> Record:
    components = {name: asdict(part) for name, part in check.components.items()}
    return _fields(check, "model effect shape method exact pvalue deciding") | {"components": components}


@_record.register
def _model_set(part: ModelSet) -> Record:
    names = _fields(part.model, "symbol contrast_name")
    return _fields(part, "name compatible pvalue intervals contrast_intervals shape_interval obstacle best") | names


@_record.register
def _confidence_set(found: ConfidenceSet) -> Record:
    return _fields(found, "confidence_level method exact n_resamples") | {
        "kind": found.sample.kind.name,
        "shape": found.sample.shape,
        "roundings": findings.roundings_used(found),
        "follow_up_classes": Surface.of(found.sample).classes if found.method == "likelihood" else None,
        "verdict": findings.verdict(found),
        "models": list(found),
    }


@_record.register
def _fit(fit: Fit) -> Record:
    names = "likelihood effect se sandwich_se interval contrast contrast_interval confidence_level loglik"
    return {"model": fit.model.name} | _fields(fit, names + " shape shape_interval nuisance consistent note")


@_record.register
def _family(family: FamilyFit) -> Record:
    record = _fields(family, "likelihood identified lam theta lam_interval confidence_level shape loglik converged gap")
    return record if family.identified else record | {"lam": None, "theta": None}


@_record.register
def _analysis(result: Analysis) -> Record:
    found = result.confidence_set
    notes = findings.reasons(found) + findings.why_several(found, result.family) + findings.next_steps(result)
    record = _fields(result, "seed pairs confidence_set fits partial family shape_failed free_shape")
    return {"version": __version__} | record | {"notes": findings.outcomes(found) + notes + findings.cautions(found)}


@_record.register
def _precision(result: Precision) -> Record:
    others = {name: _fields(other, "variance interval") for name, other in result.estimates.items()}
    return _fields(result, "pairs likelihood variance sd interval confidence_level exact note") | {"estimates": others}


@_record.register
def _power(result: Power) -> Record:
    record = _fields(result, "effect scenario confidence_level target max_pairs seed")
    return {"model": result.model.name} | record | {"rivals": list(result.rivals.values())}


@_record.register
def _rival(rival: Rival) -> Record:
    return _fields(rival, "name power se pairs_needed stated searched")


@_record.register
def _point(point: Point) -> Record:
    return _fields(point, "n power se simulations")


def to_frame(result: Analysis | ConfidenceSet) -> Any:
    import pandas as pd

    found, fits = (result.confidence_set, result.fits) if isinstance(result, Analysis) else (result, {})
    rows = []
    for part in found:
        row = {"model": part.name} | _fields(part, "compatible pvalue intervals contrast_intervals")
        row["contrast_name"] = part.model.contrast_name
        if fit := fits.get(part.name):
            row |= _fields(fit, "likelihood effect se contrast")
            row["contrast_low"], row["contrast_high"] = fit.contrast_interval
        rows.append(row)
    return pd.DataFrame(rows).set_index("model")
