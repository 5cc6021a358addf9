"""Results as strict JSON values and as data frames."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import singledispatch
from typing import Any

import numpy as np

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
from adequacy.report import reading, sentences
from adequacy.report.formats import printable
from adequacy.report.many import most_often
from adequacy.report.words import Words

Record = dict[str, Any]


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


@singledispatch
def _record(result: Any) -> Record:
    return {field.name: getattr(result, field.name) for field in fields(result)}


@_record.register
def _pairs(pairs: Pairs) -> Record:
    return reading.record(pairs)


@_record.register
def _check(check: Check) -> Record:
    return _fields(check, "model effect shape method exact pvalue deciding components")


@_record.register
def _model_set(part: ModelSet) -> Record:
    names = _fields(part.model, "symbol contrast_name")
    return (
        _fields(part, "name compatible testable pvalue intervals contrast_intervals shape_interval obstacle best")
        | names
    )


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
def _findings(found: Findings) -> Record:
    return _fields(found, "leading law_failed no_effect exclusions notes")


@_record.register
def _fit(fit: Fit) -> Record:
    names = "likelihood effect se sandwich_se interval contrast contrast_interval confidence_level loglik"
    return {"model": fit.model.name} | _fields(
        fit, names + " shape shape_interval reference_time nuisance adjusters consistent note"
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
    names = "seed pairs confidence_set distribution_free no_effect_pvalue fits scale by_covariate balance agreement"
    words = Words(result)
    verdict = [*sentences.verdict(result, words), *sentences.with_law(result.findings, words)]
    prose = {"verdict": " ".join(verdict), "notes": sentences.notes(result.findings)}
    return {"version": __version__} | _fields(result, f"{names} partial family shape_failed findings") | prose


@_record.register
def _analyses(many: Analyses) -> Record:
    verdict = most_often(many)
    return (
        {"version": __version__, "verdict": verdict}
        | _fields(many, "confidence_level tallies errors")
        | {"rows": _rows(many)}
    )


@_record.register
def _precision(result: Precision) -> Record:
    others = {name: _fields(other, "variance interval") for name, other in result.estimates.items()}
    return _fields(result, "pairs likelihood variance sd interval confidence_level exact note") | {"estimates": others}


@_record.register
def _power(result: Power) -> Record:
    record = _fields(result, "effect scenario confidence_level target width max_pairs seed")
    return {"model": result.model.name} | record | {"rivals": list(result.rivals.values())}


@_record.register
def _rival(rival: Rival) -> Record:
    return _fields(rival, "name power se pairs_needed stated searched")


@_record.register
def _point(point: Point) -> Record:
    return _fields(point, "n power se simulations")


def _model_rows(result: Analysis | ConfidenceSet) -> Iterator[Record]:
    fits = result.fits if isinstance(result, Analysis) else {}
    for part in parts(result):
        row = {"model": part.name} | _fields(part, "compatible pvalue intervals contrast_intervals")
        row["contrast_name"] = part.model.contrast_name
        if fit := fits.get(part.name):
            row |= _fields(fit, "likelihood effect se contrast")
            row["contrast_low"], row["contrast_high"] = fit.contrast_interval
        yield row


_COLUMNS = "outcome model contrast_name compatible pvalue contrast contrast_low contrast_high compatible_low"
_COLUMNS += " compatible_high no_effect_pvalue no_effect_fdr lam lam_low lam_high pairs dropped error"


def _rows(many: Analyses) -> list[Record]:
    rows = []
    empty = dict.fromkeys(_COLUMNS.split())
    for label in many.labels:
        if label in many.errors:
            rows.append(empty | {"outcome": label, "error": many.errors[label]})
            continue
        result = many[label]
        shared = {"outcome": label, "no_effect_pvalue": result.no_effect_pvalue, "pairs": len(result.pairs)}
        shared |= {"dropped": len(result.pairs.dropped), "no_effect_fdr": many.fdr[label]}
        if (scale := result.scale) and scale.compatible:
            shared["lam"] = scale.lam if scale.identified else None
            shared["lam_low"], shared["lam_high"] = scale.lam_interval
        for row in _model_rows(result):
            if pieces := row["contrast_intervals"]:
                row["compatible_low"] = pieces[0][0]
                row["compatible_high"] = pieces[-1][1]
            if obstacle := result[row["model"]].obstacle:
                row |= {"error": obstacle, "compatible": None}
            rows.append(empty | shared | {name: value for name, value in row.items() if name in empty})
    return rows


def to_frame(result: Analysis | ConfidenceSet | Analyses) -> Any:
    import pandas as pd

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
