"""Many outcomes, in words, tables and rows."""

from adequacy.analysis import Analysis
from adequacy.analysis.many import Analyses
from adequacy.report.blocks import Block, Row, TableBlock, TextBlock, filled
from adequacy.report.formats import count, listing, percent, pvalue
from adequacy.report.words import Words

_LISTED = 20
_OPEN = {-2.0: "<-2", 2.0: ">2"}


def most_often(many: Analyses) -> str:
    if not (best := many.most_often):
        return "Whether any effect is constant is not testable." if many.results else "No outcome could be analysed."
    first = best[0]
    fits = "fits most often" if len(best) == 1 else "fit equally often"
    return (
        f"A constant {listing(tally.contrast_name for tally in best)} {fits}: in {first.compatible:,} of "
        f"{count(first.checked, 'outcome')}. If one model held for all, chance alone would exclude it in at most "
        f"{first.by_chance:.3g} on average, and seldom in more than {first.chance_limit:,}."
    )


def _row(label: str, result: Analysis, adjusted: float) -> Row:
    words = Words(result)
    dropped = len(result.pairs.dropped)
    row = {"outcome": label, "pairs": f"{len(result.pairs):,}", "dropped": f"{dropped:,}" if dropped else ""}
    for name in result.sample.kind.opening:
        fit = result.fits.get(name) or next((fit for fit in result.opening if fit.model.name == name), None)
        row[name.replace("-", " ")] = words.estimate(fit.model, fit.contrast, fit.contrast_interval) if fit else ""
    row["difference is"] = words.per.strip()
    row |= {"p": pvalue(result.no_effect_pvalue), "FDR": pvalue(adjusted), "λ": ""}
    if (scale := result.scale) and scale.identified:
        best, low, high = (_OPEN.get(lam, f"{lam:z.1f}") for lam in (scale.lam, *scale.lam_interval))
        row["λ"] = f"{best} ({low} to {high})"
    return row


def _design(many: Analyses) -> list[str]:
    """The arms and the adjusters, if all the outcomes have the same."""
    designs = {(each.pairs.origin.arms, each.pairs.adjusters.names) for each in many.results.values()}
    if len(designs) != 1:
        return []
    (treated, control), adjusters = designs.pop()
    adjusted = f"adjusted for {listing(adjusters)}" if adjusters else "not adjusted beyond the matching"
    return [f"Effects are for {treated} against {control}, {adjusted}."]


def summary(many: Analyses, most: int = _LISTED) -> list[Block]:
    """Past `most` outcomes, those with the least p-values are listed."""
    tallies = [
        {
            "model": tally.model,
            "checked": f"{tally.checked:,}",
            "compatible": f"{tally.compatible:,}",
            "excluded": f"{tally.excluded:,}",
            "chance alone could exclude": f"up to {tally.chance_limit:,}",
        }
        for tally in many.tallies
    ]
    labels = list(many)
    title = f"Average effects, with {percent(many.confidence_level)} intervals"
    if len(labels) > most:
        labels = sorted(labels, key=lambda label: many[label].no_effect_pvalue)[:most]
        title += f", for the {most} outcomes with the least p-values"
    rows = [_row(label, many[label], many.fdr[label]) for label in labels]
    if len(units := {row["difference is"] for row in rows} - {""}) == 1:
        title += f" (differences {units.pop()})"
        rows = [row | {"difference is": ""} for row in rows]
    notes = [f"{label}: {message}" for label, message in list(many.errors.items())[:most]]
    if len(many.errors) > most:
        notes.append(f"{len(many.errors) - most:,} more could not be analysed.")
    notes += [
        'p tests "no effect", and FDR is that p adjusted for the number of outcomes (Benjamini and Hochberg 1995). '
        "λ is 0 for a constant ratio and 1 for a constant difference, and is shown where it is identified.",
        "--csv, --json and to_frame() give one row for each outcome and model.",
    ]
    if any(row.get("ratio") for row in rows):
        notes.insert(-1, "A ratio is of geometric means or, for an outcome with a zero, of arithmetic means.")
    alpha = 1 - many.confidence_level
    effects = f'"No effect" is excluded for {len(many.discoveries):,}, at a false discovery rate of {percent(alpha)}.'
    return [
        TextBlock([f"{count(len(many), 'outcome')} analysed; {len(many.errors):,} could not be.", *_design(many)]),
        TextBlock([effects, most_often(many)], "verdict"),
        TableBlock(title, filled(rows)),
        TableBlock("Outcomes by model", tallies),
        TextBlock(notes, "notes"),
    ]
