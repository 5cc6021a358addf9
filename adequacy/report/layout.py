"""Each result as a list of paragraphs and tables, which the text and HTML renderers share."""

from dataclasses import dataclass
from functools import singledispatch

from adequacy.analysis import Analysis
from adequacy.analysis.planning import Power, Rival
from adequacy.checks import Check
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.likelihoods import Fit
from adequacy.likelihoods.duplicates import Precision
from adequacy.pairs import Pairs
from adequacy.report import findings, reading
from adequacy.report.formats import digits_for, number, p_equals, percent, pvalue, spans


@dataclass(frozen=True)
class Text:
    """Lines of prose. `style` is "plain", "verdict", "notes" or "heading"."""

    lines: list[str]
    style: str = "plain"


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[dict[str, str]]
    style = "table"


Block = Text | Table


def blocks(result: object) -> list[Block]:
    return [block for block in _blocks(result) if (block.rows if isinstance(block, Table) else block.lines)]


@singledispatch
def _blocks(result: object) -> list[Block]:
    raise TypeError(f"No layout for {type(result).__name__}")


@_blocks.register
def _pairs(pairs: Pairs) -> list[Block]:
    return [Text(reading.what_was_read(pairs))]


def _opening(found: ConfidenceSet) -> Text:
    return Text([*reading.what_was_read(found.pairs), findings.resolution(found), *findings.outcomes(found)])


def _set_row(part: ModelSet, free: bool) -> dict[str, str]:
    model, best = part.model, part.best
    row = {
        "model": part.name,
        "compatible": "yes" if part.compatible else "no" if best else "cannot apply",
        "p-value": pvalue(best.pvalue) if best else "",
        "KS p": pvalue(best.components["ks"].pvalue) if best else "",
        "effect": "",
        "treated against control": "",
    }
    if best and part.compatible:
        contrast = findings.contrast_name(model, best.shape)
        row["effect"] = f"{model.symbol} {spans(*part.intervals)}"
        row["treated against control"] = f"{contrast} {spans(*part.contrast_intervals)} ({findings.direction(part)})"
    return row | ({"shape": findings.shape_of(part) if best else ""} if free else {})


def _set_table(found: ConfidenceSet) -> Table:
    shape = found.sample.shape
    shaped = "" if shape == 1 else ", free Weibull shape" if shape == "free" else f", Weibull shape {shape:g}"
    title = f"Compatible effects ({found.method} method, {'exact' if found.exact else 'approximate'}{shaped})"
    rows = [_set_row(part, shape == "free") for part in found]
    if all(part.intervals == part.contrast_intervals for part in found):
        rows = [{name: cell for name, cell in row.items() if name != "effect"} for row in rows]
    return Table(title, rows)


_NOT_PRECISION = (
    "A set of compatible effects shrinks as its model nears rejection, so it is no measure of precision. "
    "Compatible means that no departure was detected; a small one could be missed."
)


@_blocks.register
def _confidence_set(found: ConfidenceSet) -> list[Block]:
    notes = [
        *findings.why_several(found, None),
        *findings.cautions(found),
        *[_NOT_PRECISION] * bool(found.models),
    ]
    return [
        _opening(found),
        Text([findings.verdict(found)], "verdict"),
        _set_table(found),
        Text(findings.reasons(found) + notes, "notes"),
    ]


@_blocks.register
def _model_set(part: ModelSet) -> list[Block]:
    title = f"Compatible effects at {percent(part.confidence_level)} confidence"
    return [Table(title, [_set_row(part, part.shape_interval is not None)])]


def _fit_row(fit: Fit, label: str, free: bool) -> dict[str, str]:
    estimate = number(fit.contrast, digits_for(fit.contrast_interval))
    row = {
        "model": label,
        "estimate": f"{findings.contrast_name(fit.model, fit.shape)} {estimate}",
        f"{percent(fit.confidence_level)} interval": spans(fit.contrast_interval),
        "likelihood": fit.likelihood + ", biased" * (not fit.consistent),
    }
    shape = f"{number(fit.shape)} ({spans(fit.shape_interval)})" if fit.shape_interval else ""
    return row | ({"shape": shape} if free else {})


def _body(result: Analysis) -> list[Block]:
    found, free = result.confidence_set, result.confidence_set.sample.shape == "free"
    rows = [_fit_row(fit, name + " (excluded)" * (name not in found), free) for name, fit in result.fits.items()]
    notes = findings.cautions(found)
    if result.partial:
        rows.append(_fit_row(result.partial, "stratified Cox", free))
        notes.append(f"Partial likelihood: {result.partial.note}")
    reasons = [
        *findings.reasons(found),
        *findings.why_several(found, result.family),
        *findings.next_steps(result),
    ]
    return [
        Text([findings.verdict(found)], "verdict"),
        _set_table(found),
        Text(reasons, "notes"),
        Table("Estimates, treated against control (each assumes its model)", rows),
        Text([findings.scale(result.family)] if result.family and not result.shape_failed else []),
        Text(notes + [_NOT_PRECISION] * bool(found.models), "notes"),
    ]


@_blocks.register
def _analysis(result: Analysis) -> list[Block]:
    parts = [_opening(result.confidence_set), *_body(result)]
    if result.free_shape:
        parts += [Text(["Second analysis, with a free Weibull shape"], "heading"), *_body(result.free_shape)]
    return parts


@_blocks.register
def _check(check: Check) -> list[Block]:
    rows = [
        {
            "component": name,
            "statistic": number(part.statistic, 4),
            "p-value": pvalue(part.pvalue),
            "share of α": f"{part.share:g}",
        }
        for name, part in check.components.items()
    ]
    shaped = f" and Weibull shape {number(check.shape)}" * (check.shape != 1)
    title = (
        f"The {check.model} model with effect {check.effect:g}{shaped}: {p_equals(check.pvalue)} "
        f"({check.method} method, {'exact' if check.exact else 'approximate'})"
    )
    return [Table(title, rows), Text([f"Largest departure: {check.components[check.deciding].departure}."])]


@_blocks.register
def _fit(fit: Fit) -> list[Block]:
    effect = f"{fit.model.symbol} = {number(fit.effect, 4)}, se {number(fit.se)}"
    effect += f" (sandwich {number(fit.sandwich_se)})" if fit.sandwich_se else ""
    others = "".join(f" {name} = {number(value)}." for name, value in fit.nuisance.items())
    lines = [f"{effect}, interval {spans(fit.interval)}. Log-likelihood {fit.loglik:.3f}.{others}", fit.note]
    lines += reading.ignored_status(fit.pairs) * (fit.model.kind == "times")
    title = f"Estimate from {fit.nobs:,} pairs, treated against control"
    return [Table(title, [_fit_row(fit, fit.model.name, fit.shape_interval is not None)]), Text(lines)]


@_blocks.register
def _family(family: FamilyFit) -> list[Block]:
    lines = [
        f"Box-Cox family, {family.likelihood} likelihood. Log-likelihood {family.loglik:.3f}.",
        findings.scale(family),
    ]
    if family.identified:
        lines.append(
            f"There θ = {number(family.theta)}"
            + f", with Weibull shape {number(family.shape)}" * (family.shape != 1)
            + "."
        )
    if family.likelihood == "profile":
        lines.append("This likelihood is biased, however many pairs there are: it maximises over every pair effect.")
    else:
        state = "Converged" if family.converged else "Not converged"
        lines.append(
            f"{state}: no distribution of pair effects gains more than about {max(family.gap, 1e-4):.1g} there."
        )
    return [Text(lines)]


@_blocks.register
def _precision(result: Precision) -> list[Block]:
    level = f"{percent(result.confidence_level)} interval"
    headline = (
        f"The error variance σ² is {number(result.variance, 4)} ({level} {spans(result.interval)}), a standard "
        f"deviation of {number(result.sd)}, by the {result.likelihood} likelihood."
    )
    rows = [
        {
            "likelihood": name + " (biased)" * (name == "profile"),
            "σ²": number(other.variance, 4),
            level: spans(other.interval),
        }
        for name, other in result.estimates.items()
    ]
    notes = [
        result.note,
        "This assumes that both members measure the same thing, with normal errors of one variance.",
    ]
    return [
        *_pairs(result.pairs),
        Text([headline], "verdict"),
        Table("Every treatment of the pair means", rows),
        Text(notes, "notes"),
    ]


def _needed(result: Power, rival: Rival) -> str:
    assert result.target
    goal = f"separate {result.model.name} from {rival.name} with {percent(result.target)} power"
    if rival.pairs_needed is None:
        return f"No feasible number of pairs (up to {result.max_pairs:,}) would {goal}."
    return f"About {rival.pairs_needed:,} pairs would {goal}."


@_blocks.register
def _power(result: Power) -> list[Block]:
    opening = (
        f"Supposing that the {result.model.name} model holds with {result.model.symbol} = {number(result.effect)} "
        f"({result.scenario}); {percent(result.confidence_level)} confidence, seed {result.seed}."
    )
    rows = [
        {
            "rival": rival.name,
            "pairs": f"{point.n:,}",
            "power": f"{point.power:.1%}",
            "simulation error": f"{point.se:.1%}",
            "simulations": f"{point.simulations:,}",
        }
        for rival in result.rivals.values()
        for point in rival.stated or rival.searched[-1:]
    ]
    answers = [_needed(result, rival) for rival in result.rivals.values() if result.target]
    if not result.rivals:
        answers = ["No rival model remains to be excluded."]
    return [Text([opening]), Text(answers, "verdict"), Table("The chance of excluding each rival", rows)]
