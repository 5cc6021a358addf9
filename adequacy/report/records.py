"""Results as strict JSON values and as data frames."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import singledispatch
from typing import Any

import numpy as np
lazy import pandas as pd

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.analysis.findings import Findings, findings
from adequacy.analysis.fits import Fit
from adequacy.analysis.many import Analyses
from adequacy.analysis.planning import Point, Power, Rival
from adequacy.analysis.setting import parts
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.family.scale import Scale
from adequacy.likelihoods.duplicates import Precision
from adequacy.models.checks import Check
from adequacy.pairs import Pairs
from adequacy.report import sentences
from adequacy.report.formats import printable
from adequacy.report.many import most_often
from adequacy.report.words import Words

type Record = dict[str, Any]


def to_dict(value: Any) -> Any:
    if is_dataclass(value):
        value = _record(value)
    if isinstance(value, Mapping):
        return {key: to_dict(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [to_dict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _fields(result: object, names: str) -> Record:
    return {name: getattr(result, name) for name in names.split()}


# The attributes that make the record, for results that need nothing else and do not give all their fields.
_PLAIN = {
    Check: "model effect shape method exact pvalue deciding components",
    Findings: "leading law_failed no_effect exclusions notes",
    Rival: "name power se pairs_needed stated searched",
    Point: "n power se simulations",
}


@singledispatch
def _record(result: Any) -> Record:
    if names := _PLAIN.get(type(result)):
        return _fields(result, names)
    return {field.name: getattr(result, field.name) for field in fields(result)}


@_record.register
def _pairs(pairs: Pairs) -> Record:
    origin = pairs.origin
    return {
        "used": len(pairs),
        "dropped": len(pairs.dropped),
        "dropped_ids": pairs.dropped,
        **_fields(origin, "dropped_for dropped_members other_arms"),
        "treated": origin.arms[0],
        "control": origin.arms[1],
        "resolution": pairs.resolution,
        "resolution_stated": pairs.stated_resolution is not None,
        "rounding": pairs.rounding,
        **_record(pairs.accounting),
        "event_coding": dict(sorted(origin.event_coding.items())),
        "outcome_coding": dict(sorted(origin.outcome_coding.items())),
        "covariates": {name: {"levels": covariate.levels or None} for name, covariate in pairs.covariates.items()},
        "adjusters": [variable.name for variable in pairs.parts.adjusters],
        "exposure": origin.roles.get("exposure"),
        "entry": origin.roles.get("entry"),
        **_fields(origin, "unit case_control missing_codes sheet"),
        "unused_status_columns": origin.unused_status,
        "unused_exposure_columns": origin.unused_exposure,
    }


@_record.register
def _model_set(part: ModelSet) -> Record:
    names = "name compatible testable pvalue intervals contrast_intervals shape_interval obstacle best"
    return _fields(part, names) | _fields(part.model, "symbol contrast_name")


@_record.register
def _confidence_set(chosen: ConfidenceSet) -> Record:
    sample = chosen.sample
    verdict = sentences.with_law(findings([chosen]), Words(chosen))
    return _fields(chosen, "confidence_level method exact n_resamples reference_time") | {
        "kind": sample.kind.name,
        "shape": sample.shape,
        "roundings": sample.recording.roundings if sample.rounded else (),
        "verdict": " ".join(verdict),
        "models": list(chosen),
    }


@_record.register
def _fit(fit: Fit) -> Record:
    return {"model": fit.model.name} | _fields(
        fit,
        "likelihood effect se sandwich_se interval contrast contrast_interval confidence_level loglik shape "
        "shape_interval reference_time nuisance adjusters consistent note",
    )


@_record.register
def _family(family: FamilyFit) -> Record:
    record = _fields(family, "likelihood identified lam theta lam_interval confidence_level shape loglik converged gap")
    return record if family.identified else record | {"lam": None, "theta": None}


@_record.register
def _scale(scale: Scale) -> Record:
    record = _fields(scale, "identified lam lam_interval pvalue fits witness confidence_level")
    return record if scale.identified else record | {"lam": None}


@_record.register
def _analysis(result: Analysis) -> Record:
    names = (
        "seed pairs confidence_set distribution_free no_effect_pvalue fits scale by_covariate balance agreement "
        "partial family shape_failed findings"
    )
    words = Words(result)
    verdict = [*sentences.verdict(result, words), *sentences.with_law(result.findings, words)]
    prose = {"verdict": " ".join(verdict), "notes": sentences.notes(result.findings)}
    return {"version": __version__} | _fields(result, names) | prose


@_record.register
def _analyses(many: Analyses) -> Record:
    record = _fields(many, "confidence_level tallies errors")
    return {"version": __version__, "verdict": most_often(many), **record, "rows": _rows(many)}


@_record.register
def _precision(result: Precision) -> Record:
    others = {name: _fields(other, "variance interval") for name, other in result.estimates.items()}
    names = "pairs likelihood variance sd interval confidence_level exact note shift shift_pvalue"
    return _fields(result, names) | {"estimates": others}


@_record.register
def _power(result: Power) -> Record:
    record = _fields(result, "effect scenario confidence_level target width max_pairs seed")
    return {"model": result.model.name, **record, "rivals": list(result.rivals.values())}


def _model_rows(result: Analysis | ConfidenceSet) -> Iterator[Record]:
    fits = result.fits if isinstance(result, Analysis) else {}
    for part in parts(result):
        row = {"model": part.name} | _fields(part, "compatible testable obstacle pvalue intervals contrast_intervals")
        row["contrast_name"] = part.model.contrast_name
        if fit := fits.get(part.name):
            row |= _fields(fit, "likelihood effect se contrast")
            row["contrast_low"], row["contrast_high"] = fit.contrast_interval
        yield row


_COLUMNS = (
    "outcome model contrast_name compatible pvalue contrast contrast_low contrast_high compatible_low "
    "compatible_high no_effect_pvalue no_effect_fdr lam lam_low lam_high pairs dropped error testable"
)


def _rows(many: Analyses) -> list[Record]:
    rows = (row | {"outcome": label} for label in many.labels for row in _outcome_rows(many, label))
    return [{name: row.get(name) for name in _COLUMNS.split()} for row in rows]


def _outcome_rows(many: Analyses, label: str) -> Iterator[Record]:
    if label in many.errors:
        yield {"error": many.errors[label]}
        return
    result = many[label]
    for row in _model_rows(result):
        row |= {"no_effect_pvalue": result.no_effect_pvalue, "no_effect_fdr": many.fdr[label]}
        row |= {"pairs": len(result.pairs), "dropped": len(result.pairs.dropped)}
        if (scale := result.scale) and scale.compatible:
            row["lam"] = scale.lam if scale.identified else None
            row["lam_low"], row["lam_high"] = scale.lam_interval
        if pieces := row["contrast_intervals"]:
            row |= {"compatible_low": pieces[0][0], "compatible_high": pieces[-1][1]}
        if row["obstacle"]:
            row |= {"error": row["obstacle"], "compatible": None}
        yield row


def to_frame(result: Analysis | ConfidenceSet | Analyses) -> Any:
    if isinstance(result, Analyses):
        return pd.DataFrame(_rows(result))
    return pd.DataFrame(_model_rows(result)).set_index("model")


def to_csv(many: Analyses) -> str:
    stream = io.StringIO()
    writer = csv.DictWriter(stream, _COLUMNS.split(), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _as_text(value) for name, value in row.items()} for row in _rows(many))
    return stream.getvalue()


def _as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)
