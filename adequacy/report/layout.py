"""Each result as a list of paragraphs and tables, which the text and HTML renderers share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import singledispatch

from adequacy.analysis import Analysis
from adequacy.analysis.effects import Estimate
from adequacy.analysis.findings import Findings, findings
from adequacy.analysis.many import Analyses
from adequacy.analysis.planning import Power, Rival
from adequacy.checks import Check
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.likelihoods import Fit
from adequacy.likelihoods.duplicates import Precision
from adequacy.models import BUILT_IN, KINDS
from adequacy.models.sample import Sample
from adequacy.pairs import Pairs
from adequacy.report import reading, sentences
from adequacy.report.formats import count, digits_for, listing, number, p_equals, percent, pvalue, spans


@dataclass(frozen=True)
class Text:
    """Lines of prose. `style` is "plain", "verdict", "notes" or "heading"."""

    lines: list[str]
    style: str = "plain"


@dataclass(frozen=True)
class Table:
    """`headings` go above the rows at these positions."""

    title: str
    rows: list[dict[str, str]]
    headings: Mapping[int, str] = field(default_factory=dict)
    style = "table"


Block = Text | Table

# Beyond this many outcomes, only the tallies are printed.
_LISTED = 20


def blocks(result: object) -> list[Block]:
    return [block for block in _blocks(result) if (block.rows if isinstance(block, Table) else block.lines)]


@singledispatch
def _blocks(result: object) -> list[Block]:
    raise TypeError(f"No layout for {type(result).__name__}")


@_blocks.register
def _pairs(pairs: Pairs) -> list[Block]:
    return [Text(reading.what_was_read(pairs))]


def _opening(found: ConfidenceSet) -> Text:
    return Text([*reading.what_was_read(found.pairs), sentences.outcomes(found.sample)])


def _model_row(part: ModelSet, fit: Fit | None, reference_time: float | None) -> dict[str, str]:
    """An excluded model's estimate is left out, since it could not be used."""
    model, best, fit = part.model, part.best, fit if part.compatible else None
    constant = sentences.contrast_name(model, best.shape if best else 1, reference_time)
    return {
        "model": part.name,
        "what is constant": constant * (constant != part.name.replace("-", " ")),
        "fit p": pvalue(best.pvalue) if best else "",
        "estimate": number(fit.contrast, digits_for(fit.contrast_interval)) if fit else "",
        f"{percent(part.confidence_level)} interval": spans(fit.contrast_interval) if fit else "",
        "compatible effects": _effects(part) if part.compatible else "none: excluded" if best else "cannot apply",
    }


def _effects(part: ModelSet) -> str:
    pieces = part.contrast_intervals
    return spans((pieces[0][0], pieces[-1][1])) + ", in part" * (len(pieces) > 1)


def _model_table(found: Findings, sample: Sample, fits: Mapping[str, Fit]) -> Table:
    rows: list[dict[str, str]] = []
    headings = {}
    for free, heading in ((False, f"Assuming {sentences.law(sample)} outcomes"), (True, "Distribution-free")):
        if parts := [part for part in found.parts.values() if part.model.distribution_free == free]:
            methods = listing(dict.fromkeys(part.method.name for part in parts if part.method) or ["no"])
            exact = all(part.best.exact for part in parts if part.best)
            own = not sample.kind.law or any(part.name not in BUILT_IN for part in parts)
            headings[len(rows)] = (
                f"{'Models' if own else heading} ({methods} checks, {'exact' if exact else 'approximate'})"
            )
            rows += [_model_row(part, fits.get(part.name), sample.reference_time) for part in parts]
    return Table("Treated against control", _filled(rows), headings)


def _filled(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Without the columns that are empty throughout."""
    return [{name: cell for name, cell in row.items() if any(other[name] for other in rows)} for row in rows]


def _shapes(found: Findings) -> list[str]:
    shapes = [f"{spans(part.shape_interval)} for {name}" for name, part in found.parts.items() if part.shape_interval]
    return [f"Compatible Weibull shapes: {'; '.join(shapes)}."] * bool(shapes)


@_blocks.register
def _confidence_set(chosen: ConfidenceSet) -> list[Block]:
    found, sample = findings([chosen]), chosen.sample
    return [
        _opening(chosen),
        Text(sentences.verdict(found, sample, chosen.confidence_level, {}, None), "verdict"),
        _model_table(found, sample, {}),
        Text(_shapes(found) + sentences.notes(found, sample), "notes"),
    ]


@_blocks.register
def _model_set(part: ModelSet) -> list[Block]:
    title = f"Compatible effects at {percent(part.confidence_level)} confidence"
    return [Table(title, _filled([_model_row(part, None, part.shape_interval and 1.0)]))]


def _fit_row(fit: Fit, label: str) -> dict[str, str]:
    estimate = number(fit.contrast, digits_for(fit.contrast_interval))
    return {
        "model": label,
        "estimate": f"{sentences.contrast_name(fit.model, fit.shape, fit.reference_time)} {estimate}",
        f"{percent(fit.confidence_level)} interval": spans(fit.contrast_interval),
        "likelihood": fit.likelihood + ", biased" * (not fit.consistent),
        "shape": f"{number(fit.shape)} ({spans(fit.shape_interval)})" if fit.shape_interval else "",
    }


def _groups(result: Analysis) -> Table:
    def cell(estimate: Estimate | None) -> str:
        if estimate is None:
            return "-"
        digits = digits_for(estimate.interval, least=2)
        return f"{number(estimate.contrast, digits)} ({spans(estimate.interval, least=2)})"

    models, noun = (
        [part.model for part in result.sets[-1] if part.name in result.fits],
        "sets" if result.pairs.design & {"sets"} else "pairs",
    )
    rows = [
        {"group": f"{name} {group.label}", noun: f"{group.n:,}"}
        | {m.name: cell(group.estimates.get(m.name)) for m in models}
        for name, groups in result.by_covariate.items()
        for group in groups
    ]
    return Table(
        f"The effect within each group, with its {percent(result.confidence_level)} interval", rows if models else []
    )


def _agreement(result: Analysis) -> list[str]:
    return [
        f"95% limits of agreement for the {result[name].model.contrast_name}: {number(limits.lower)} "
        f"({spans(limits.lower_interval)}) and {number(limits.upper)} ({spans(limits.upper_interval)})."
        for name, limits in result.agreement.items()
        if result[name].compatible
    ]


def verdict(result: Analysis) -> list[str]:
    sample = result.confidence_set.sample
    return sentences.verdict(result.findings, sample, result.confidence_level, result.fits, result.no_effect_pvalue)


def notes(result: Analysis) -> list[str]:
    found, family, within = result.findings, result.family, result.excluded_within_lam
    scale = (
        [sentences.scale(family) + f" {sentences.scale_differs(within)}" if within else sentences.scale(family)]
        if family
        else []
    )
    own = sentences.notes(found, result.confidence_set.sample)
    return [*own, *_shapes(found), *_agreement(result), *scale, *[sentences.NOT_PRECISION] * bool(found.leading)]


@_blocks.register
def _analysis(result: Analysis) -> list[Block]:
    return [
        _opening(result.confidence_set),
        Text(verdict(result), "verdict"),
        _model_table(result.findings, result.confidence_set.sample, result.fits),
        _groups(result),
        Text(notes(result), "notes"),
    ]


@_blocks.register
def _analyses(many: Analyses) -> list[Block]:
    rows = [
        {
            "model": tally.model,
            "checked": f"{tally.checked:,}",
            "compatible": f"{tally.compatible:,}",
            "excluded": f"{tally.excluded:,}",
            "chance alone could exclude": f"up to {tally.chance_limit:,}",
        }
        for tally in many.tallies
    ]
    each = [
        {"outcome": label, "pairs": f"{len(result.pairs):,}", "no effect p": pvalue(result.no_effect_pvalue)}
        | {"compatible": ", ".join(name for found in result.sets for name in found.models) or "none"}
        for label, result in (many.results.items() if len(many) <= _LISTED else ())
    ]
    errors = [f"{label}: {message}" for label, message in list(many.errors.items())[:_LISTED]]
    rest = [f"{len(many.errors) - _LISTED:,} more could not be analysed."] * (len(many.errors) > _LISTED)
    return [
        Text([f"{count(len(many), 'outcome')} analysed; {len(many.errors):,} could not be."]),
        Text(sentences.most_often(many), "verdict"),
        Table("Outcomes by model", rows),
        Table("Each outcome (p-values are not adjusted for their number)", each),
        Text([*errors, *rest, "--csv, --json and to_frame() give one row for each outcome and model."], "notes"),
    ]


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
    loglik = "" if fit.loglik is None else f" Log-likelihood {fit.loglik:.3f}."
    lines = [f"{effect}, interval {spans(fit.interval)}.{loglik}{others}", fit.note]
    lines += [f"Times are relative to a reference time of {fit.reference_time:g}."] if fit.reference_time else []
    lines += reading.ignored_status(fit.pairs) * KINDS[fit.model.kind].timed
    title = f"Estimate from {fit.nobs:,} pairs, treated against control"
    return [Table(title, _filled([_fit_row(fit, fit.model.name)])), Text(lines)]


@_blocks.register
def _family(family: FamilyFit) -> list[Block]:
    lines = [
        f"Box-Cox family, {family.likelihood} likelihood. Log-likelihood {family.loglik:.3f}.",
        sentences.scale(family),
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
