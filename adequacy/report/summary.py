"""An analysis's summary: how large the effect is, on what scale, what that means, and the confidence set."""

from collections.abc import Iterable

import numpy as np

from adequacy.analysis import Analysis
from adequacy.analysis.changes import Change, Group
from adequacy.report import reading, sentences
from adequacy.report.blocks import Block, TableBlock, TextBlock, filled
from adequacy.report.formats import digits_for, estimate
from adequacy.report.words import Words

_NO_CURVE = "no compatible curve reaches this level"


def summary(result: Analysis, levels: Iterable[float] | None = None) -> list[Block]:
    """`levels` are the control levels at which to predict, in place of the data's own."""
    words = Words(result)
    models = _models(result, words)
    law = TextBlock(sentences.with_law(result.findings, words, result.family if result.family_agrees else None))
    verdict = TextBlock(sentences.verdict(result, words), "verdict")
    meaning = _meaning(result, words, levels)
    # What was asked for by name comes first.
    answers: list[Block] = [law, verdict, models, meaning] if result.asked else [verdict, models, meaning, law]
    causes = sentences.law_exclusions(result.findings) if result.asked else []
    # An excluded effect's row already gives its cause.
    stands_out = result.varies_with & result.interactions.keys() and result[result.opening[0].model.name].compatible
    alone = sentences.interactions(result, words) if stands_out else []
    notes = [*alone, *causes, *_agreement(result), *sentences.notes(result.findings)]
    return [TextBlock(reading.study(result)), *answers, _adjusters(result, words), TextBlock(notes, "notes")]


def _models(result: Analysis, words: Words) -> TableBlock:
    parts = result.findings.sorted(has_law=False)
    rows = []
    for part in parts:
        fit = result.fits.get(part.name)
        rows.append(
            {
                "effect": part.model.contrast_name,
                f"average ({words.interval})": words.estimate(part.model, fit.contrast, fit.contrast_interval)
                if fit
                else "",
                "is it constant?": sentences.status(part, result.findings.exclusions.get(part.name)),
            }
        )
    differences = any(part.model.per_level and part.best for part in parts)
    title = f"Differences are{words.per}." if differences and words.per.startswith(" per") else ""
    return TableBlock(f"The ratio is of {words.means}." if "ratio" in result.fits and rows else title, rows)


def _meaning(result: Analysis, words: Words, levels: Iterable[float] | None) -> Block:
    """The treated level at each control level or, failing that, the effect in the groups that seem to differ."""
    scale = result.scale
    asked = levels is not None
    if not asked:
        if not (scale and scale.fits and result.has_meaning) or scale.changes_with_time:
            changes = result.changes if result.varies_with else ()
            return by_group((change for change in changes if change.name in result.varies_with), words)
        digits = digits_for((scale.seen[1], scale.seen[3]), least=2)
        levels = np.unique([float(f"{level * words.factor:.{digits}g}") for level in scale.seen[1:4]]) / words.factor
    elif scale and not scale.compatible:
        return TextBlock(["There are no predictions, since no λ is compatible."])
    rows = []
    for *found, outside in zip(*result.predictions(levels).values(), strict=True):
        control, treated, low, high = np.multiply(found, words.factor)
        rows.append(
            {
                words.control: f"{control:.6g}",
                f"{words.treated} ({words.interval}) ": _NO_CURVE if np.isnan(low) else estimate(treated, (low, high)),
                "note": _outside(result, words, found[0]) if outside and asked and not np.isnan(low) else "",
            }
        )
    return TableBlock(f"The {words.level}{words.per} that this implies at each level:", filled(rows))


def _outside(result: Analysis, words: Words, level: float) -> str:
    """Levels are given in the data's own unit, but a reader may have copied one as it is shown."""
    meant = level / words.factor
    copied = result.scale and result.scale.seen[0] <= meant <= result.scale.seen[-1]
    return "outside the levels seen" + (f"; for {level:g}{words.per}, give {meant:.4g}" if copied else "")


def _label(change: Change, group: Group, words: Words) -> str:
    if group.span:
        start, end = (float(f"{time:.3g}") for time in group.span)
        return f"{words.origin.unit or 'time'} {start:,.15g} to {end:,.15g}"
    return f"{change.name} {group.label}"


def by_group(changes: Iterable[Change], words: Words) -> TableBlock:
    """The effect in each period and subgroup."""
    tabled = [change for change in changes if change.over in ("time", "covariate")]
    models = {model.name: model for change in tabled for model in change.models}
    rows = []
    for change in tabled:
        for group in change.groups:
            row = {"group": _label(change, group, words), words.sets: f"{group.n:,}" if group.n else ""}
            for name, model in models.items():
                found = group.estimates.get(name)
                row[model.contrast_name] = words.estimate(model, found.contrast, found.interval) if found else ""
            rows.append(row)
    unit = f" (differences{words.per})" if words.per else ""
    return TableBlock(f"The effect in each group{unit}, with its {words.interval}:", filled(rows))


def _adjusters(result: Analysis, words: Words) -> TableBlock:
    rows = [
        {
            "adjuster": each.label if " = " in each.label else f"{each.label}, per unit",
            f"{each.contrast_name} ({words.interval})": estimate(each.contrast, each.contrast_interval),
        }
        for fit in result.opening[:1]
        for each in fit.adjusters.values()
    ]
    return TableBlock("", rows)


def _agreement(result: Analysis) -> list[str]:
    return [
        f"If errors are normal, the 95% limits of agreement for the {result[name].model.contrast_name} are "
        f"{estimate(limits.lower, limits.lower_interval)} and {estimate(limits.upper, limits.upper_interval)}."
        for name, limits in result.agreement.items()
        if result[name].compatible
    ]
