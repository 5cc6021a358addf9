"""Each result as a list of paragraphs and tables."""

from functools import singledispatch

from adequacy.analysis import Analysis
from adequacy.analysis.findings import Note, findings
from adequacy.analysis.fits import Adjuster, Fit
from adequacy.analysis.many import Analyses
from adequacy.analysis.planning import WIDTH, Power, Rival
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.family.scale import Scale
from adequacy.likelihoods.duplicates import Precision
from adequacy.models.checks import Check
from adequacy.pairs import Pairs
from adequacy.report import many, reading, sentences, summary
from adequacy.report.blocks import Block, TableBlock, TextBlock, filled
from adequacy.report.formats import digits_for, number, p_equals, percent, pvalue, spans
from adequacy.report.words import Words


@singledispatch
def blocks(result: object) -> list[Block]:
    raise TypeError(f"No layout for {type(result).__name__}")


blocks.register(Analysis, summary.summary)
blocks.register(Analyses, many.summary)


@blocks.register
def _pairs(pairs: Pairs) -> list[Block]:
    return [TextBlock(reading.what_was_read(pairs))]


@blocks.register
def _confidence_set(chosen: ConfidenceSet) -> list[Block]:
    found = findings([chosen])
    words = Words(chosen)
    rows = [
        {
            "model": part.name,
            "compatible effects": words.compatible(part) if part.compatible else "",
            "is it constant?": sentences.status(part, found.exclusions.get(part.name)),
        }
        for part in found.sorted(has_law=False)
    ]
    return [
        TextBlock(reading.study(chosen)),
        TextBlock(sentences.with_law(found, words), "verdict"),
        TableBlock("", filled(rows)),
        TextBlock(sentences.law_exclusions(found) + sentences.notes(found), "notes"),
    ]


@blocks.register
def _model_set(part: ModelSet) -> list[Block]:
    effects = f", with {part.model.contrast_name} {spans(*part.contrast_intervals)}" if part.compatible else ""
    effects += f": {part.obstacle}" if part.obstacle else ""
    return [TextBlock([f"{part.name}: {sentences.status(part)}{effects}."])]


@blocks.register
def _scale(scale: Scale) -> list[Block]:
    found = sentences.lam(scale) if scale.identified else "λ is not identified"
    return [TextBlock([f"{found}. For some member of the Box-Cox family, {p_equals(scale.pvalue)}."])]


@blocks.register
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
    shaped = f" and Weibull shape {number(check.shape)}" if check.shape != 1 else ""
    title = (
        f"The {check.model} model with effect {check.effect:g}{shaped}: {p_equals(check.pvalue)} "
        f"({check.method} method, {'exact' if check.exact else 'approximate'})"
    )
    return [TableBlock(title, rows), TextBlock([f"Largest departure: {check.components[check.deciding].departure}."])]


@blocks.register
def _fit(fit: Fit) -> list[Block]:
    interval = f"{percent(fit.confidence_level)} interval"
    contrasts: dict[str, Fit | Adjuster] = {fit.model.name: fit} | {each.label: each for each in fit.adjusters.values()}
    rows = [
        {
            "term": name,
            "contrast": each.contrast_name,
            "estimate": number(each.contrast, digits_for(each.contrast_interval)),
            interval: spans(each.contrast_interval),
        }
        for name, each in contrasts.items()
    ]
    facts = [f"{fit.model.symbol} = {number(fit.effect, 4)}, se {number(fit.se)}, interval {spans(fit.interval)}."]
    if fit.sandwich_se:
        facts.append(f"Sandwich se {number(fit.sandwich_se)}.")
    if fit.loglik is not None:
        facts.append(f"Log-likelihood {fit.loglik:.3f}.")
    facts += [f"{name} = {number(value)}." for name, value in fit.nuisance.items()]
    if fit.shape_interval:
        facts.append(
            f"Weibull shape {number(fit.shape)} ({spans(fit.shape_interval)}), reference time {fit.reference_time:g}."
        )
    elif fit.shape != 1:
        facts.append(f"Rates and means are for time^{fit.shape:g}.")
    lines = [" ".join(facts), f"{fit.likelihood}{'' if fit.consistent else ', biased'}: {fit.note}"]
    if fit.model.kind == "times" and (unused := fit.pairs.origin.unused_status):
        lines.append(sentences.note(Note("unused status", unused)))
    return [TableBlock(f"Estimate from {fit.nobs:,} sets, treated against control", rows), TextBlock(lines)]


@blocks.register
def _family(family: FamilyFit) -> list[Block]:
    lines = [f"Box-Cox family, {family.likelihood} likelihood. Log-likelihood {family.loglik:.3f}."]
    if family.identified:
        estimate = sentences.lam(family, f", with {percent(family.confidence_level)} confidence")
        lines += [
            f"The effect is most nearly constant at {estimate}. λ is -1 for mean-additive, 0 for multiplicative and 1 "
            "for additive.",
            f"There θ = {number(family.theta)}, with Weibull shape {number(family.shape)}.",
        ]
    else:
        lines.append("The scale λ on which the effect is constant is not identified: it could be any from -2 to 2.")
    if family.likelihood == "profile":
        lines.append("This likelihood is biased, however many pairs there are: it maximises over every pair effect.")
    else:
        state = "Converged" if family.converged else "Not converged"
        lines.append(
            f"{state}: no distribution of pair effects gains more than about {max(family.gap, 1e-4):.1g} there."
        )
    return [TextBlock(lines)]


@blocks.register
def _precision(result: Precision) -> list[Block]:
    level = f"{percent(result.confidence_level)} interval"
    headline = (
        f"The error variance σ² is {number(result.variance, 4)} ({level} {spans(result.interval)}), a standard "
        f"deviation of {number(result.sd)}, by the {result.likelihood} likelihood."
    )
    if result.shift_pvalue <= 1 - result.confidence_level:
        headline += (
            f" But the two differ by {number(result.shift)} on average ({p_equals(result.shift_pvalue)}), which σ² "
            "counts as error. To allow for a shift, use analyse --kind measurements and its limits of agreement."
        )
    rows = [
        {
            "likelihood": "profile (biased)" if name == "profile" else name,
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
        TextBlock([headline], "verdict"),
        TableBlock("Every treatment of the pair means", rows),
        TextBlock(notes, "notes"),
    ]


def _needed(result: Power, rival: Rival) -> str:
    assert result.target
    goal = f"exclude {rival.name}" if rival.name != WIDTH else f"narrow λ's range to {result.width:g}"
    goal += f" with {percent(result.target)} power"
    if rival.pairs_needed is None:
        return f"No feasible number of pairs (up to {result.max_pairs:,}) would {goal}."
    return f"About {rival.pairs_needed:,} pairs would {goal}."


@blocks.register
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
    title = "The chance of excluding each rival" + (", or of so narrow a range" if result.width else "")
    return [TextBlock([opening]), TextBlock(answers, "verdict"), TableBlock(title, rows)]
