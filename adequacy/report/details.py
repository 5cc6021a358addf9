"""The report's details: each check's components, the effects in the models' own symbols, and the estimators."""

from adequacy.analysis import Analysis
from adequacy.analysis.setting import parts
from adequacy.report import sentences
from adequacy.report.blocks import Block, Row, TableBlock, TextBlock, filled
from adequacy.report.formats import digits_for, listing, number, percent, pvalue, spans
from adequacy.report.words import Words

_RULE = (
    "A model's fit p is the least of its components' p-values, each divided by its share of α, at the most "
    "compatible effect. A share of 0 decides nothing. Compatible means that no departure was detected."
)


def balance(result: Analysis, words: Words) -> TableBlock:
    rows = [
        {
            "variable": row.label,
            f"mean, {words.treated}": number(row.treated, 4),
            f"mean, {words.control} ": number(row.control, 4),
            "standardised difference": f"{row.standardised:z.3f}",
            "adjusted for": "yes" if row.adjusted else "no",
        }
        for row in result.balance
    ]
    weighted = "" if result.pairs.members.paired else ", with means that weight the sets as the estimates do"
    return TableBlock(f"Balance within {words.sets}{weighted}", rows)


def details(result: Analysis) -> list[Block]:
    return [_components(result), TextBlock([_RULE]), _estimates(result), TextBlock(_notes(result), "notes")]


def _components(result: Analysis) -> TableBlock:
    rows: list[Row] = []
    headings = {}
    alpha = 1 - result.confidence_level
    for part in parts(result):
        if check := part.best:
            shape = f", shape {number(check.shape)}" if check.shape != 1 else ""
            headings[len(rows)] = (
                f"{part.name}: {sentences.status(part)}, at {part.model.symbol} = {number(check.effect)}{shape} "
                f"({check.method}, {'exact' if check.exact else 'approximate'})"
            )
            rows += [
                {
                    "component": name,
                    "statistic": number(each.statistic),
                    "p-value": pvalue(each.pvalue),
                    "share of α": f"{each.share:.3g}",
                    "departure, if it rejects": each.departure if each.pvalue <= alpha * each.share else "",
                }
                for name, each in check.components.items()
            ]
    return TableBlock("The components of each check", filled(rows), headings)


def _estimates(result: Analysis) -> TableBlock:
    """In the data's own units. A model whose law has failed has no estimate to quote."""
    rows = []
    for part in parts(result):
        fit = result.fits.get(part.name)
        if part.compatible or (fit and not part.model.has_law):
            rows.append(
                {
                    "model": part.name,
                    "effect": part.model.symbol,
                    "estimator": fit.likelihood + ("" if fit.consistent else ", biased") if fit else "",
                    "estimate": number(fit.effect, digits_for(fit.interval)) if fit else "",
                    f"{percent(part.confidence_level)} interval": spans(fit.interval) if fit else "",
                    "compatible effects": spans(*part.intervals) or "none",
                }
            )
    return TableBlock("Each model's own effect, in the data's units", filled(rows))


def _notes(result: Analysis) -> list[str]:
    users: dict[str, list[str]] = {}
    for name, fit in result.fits.items():
        if fit.note and (result[name].compatible or not fit.model.has_law):
            users.setdefault(fit.note, []).append(name)
    return [f"{listing(models)}: {note}" for note, models in users.items()]
