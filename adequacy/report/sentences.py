"""The findings in words: how large the effect is, on what scale it is constant, and what a law would add."""

import math
import re

from adequacy.analysis import Analysis
from adequacy.analysis.findings import Exclusion, Findings, Note
from adequacy.analysis.fits import Fit
from adequacy.confidence_sets import ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.family.scale import Scale
from adequacy.models import BUILT_IN
from adequacy.report.formats import apart, count, digits_for, listing, number, p_equals, spans
from adequacy.report.words import Words

_PROVIDED: dict[str | None, str] = {
    "own level": "If both arms are equally noisy, ",
    "time": "Unless time itself changes it, ",
}
_KIND = "kind={0!r} (--kind {0})"
ADVICE = " A predictor of the level would help (--covariate)."


def verdict(result: Analysis, words: Words) -> list[str]:
    lines = [opening(result, words)]
    if rows := result.unbalanced:
        each = (f"{row.label} ({apart(row.treated, row.control)})" for row in rows)
        options = " ".join(dict.fromkeys(f"--adjust {row.name}" for row in rows))
        lines.append(f"This is not adjusted for an imbalance within {words.sets} in {listing(each)}: see {options}.")
    return [*lines, scale(result, words)]


def opening(result: Analysis, words: Words) -> str:
    """It rests on no law and on no verdict."""
    if not result.opening:
        return f"The effect cannot be estimated without a law: {result.plan.first_failure_obstacle}."
    first, *others = result.opening
    size, ends = _size(first, words)
    if not first.finite:
        text = f"The {words.name(first.model)} for {words.treated} against {words.control} has no finite estimate"
        link = ". The difference is"
    else:
        than = "as" if first.model.is_ratio else "than"
        text = f"On average {_subject(first, words)} {size} for {words.treated} {than} for {words.control}"
        link = ", and the risk is" if words.kind.level == "risk" else ", or"
    text += f" ({words.interval} {ends}; {p_equals(result.no_effect_pvalue)})"
    for fit in others:
        size, ends = _size(fit, words)
        text += f"{link} {size} ({ends})"
    return text + "."


def _subject(fit: Fit, words: Words) -> str:
    first, last = words.origin.columns
    column = first if first == last else None
    if fit.model.name != "odds-ratio":
        return f"{column or 'the outcome'} is" if words.kind.level == "value" else f"the {words.level} is"
    if column:
        yes = next((label for label, value in words.origin.outcome_coding.items() if value), "1")
        return f"the odds of {column} = {yes} are"
    return "the odds of exposure are" if words.origin.case_control else "the odds of the outcome are"


def _size(fit: Fit, words: Words) -> tuple[str, str]:
    """The estimate as a phrase, and its interval."""
    counted = words.kind.level in ("hazard", "rate")
    up, down = ("more", "fewer") if counted else ("higher", "lower")
    digits = digits_for(fit.contrast_interval)
    if fit.model.is_ratio:
        return f"{number(fit.contrast, digits)} times as high", spans(fit.contrast_interval)

    def amount(value: float) -> str:
        return number(abs(value) * words.factor, digits)

    def sided(value: float, unit: str = "") -> str:
        return f"{amount(value)}{unit} {up if value >= 0 else down}"

    low, high = fit.contrast_interval
    ends = f"{sided(low)} to {sided(high)}"
    if low * high > 0:
        ends = " to ".join(map(amount, sorted(fit.contrast_interval, key=abs)))
    if not counted:
        return sided(fit.contrast, words.per), ends
    events = " events" if words.kind.level == "hazard" else ""
    return sided(fit.contrast) + events + words.per, ends


def scale(result: Analysis, words: Words) -> str:
    found = result.scale
    if found is None:
        return f"The scale on which the effect is constant cannot be estimated: {result.scale_obstacle}."
    provided = _PROVIDED.get(found.witness, "")
    key = "0 is a risk ratio, 1 a difference" if words.kind.level == "risk" else "0 is a ratio, 1 a difference"
    if not found.fits and found.best.worst:
        name = found.best.worst[0]
        start = f"{provided}no" if provided and name == "scale" else "No"
        how = {"scale": "it changes with the level", "symmetry": "the differences are skewed"}
        cause = how.get(name, f"it changes with {name.removesuffix(' (covariate)')}")
        evidence = p_equals(found.pvalue)
        return f"{start} scale makes the effect on the {words.level} constant: {cause} on every one ({evidence})."
    if not found.identified:
        helps = "" if result.pairs.covariates else ADVICE
        if result.findings.no_effect == "not excluded":
            helps = " Scales differ only if there is an effect, and the average does not establish one."
        return f"The scale λ ({key}) is not identified: it could be any from -2 to 2.{helps}"
    estimate = lam(found, f"; {key}")
    if found.changes_with_time:
        return f"The effect changes with time on every scale from a ratio to a difference, and least at {estimate}."
    low, high = found.lam_interval
    if high < 0 or low > 1:
        place = "is neither a constant ratio nor a constant difference. It changes least at"
    elif high < 0.5 or low > 0.5:
        place = "is nearer a ratio than a difference:" if high < 0.5 else "is nearer a difference than a ratio:"
    else:
        place = "lies between a ratio and a difference:" if low > 0 and high < 1 else "is most nearly constant at"
    start = f"{provided}the" if provided else "The"
    return f"{start} effect {place} {estimate}."


def lam(found: Scale | FamilyFit, remark: str = "") -> str:
    """The estimate, with its range and the `remark` in brackets. A value at the limit of the search is open."""
    start, end = found.lam_interval
    places = max(2, math.ceil(1 - math.log10(min(max(end - start, 1e-9), 4))))
    # Rounded onto 0 or 1, an end would seem to take in a model that it leaves out.
    while places < 6 and any(0 < gap < 10**-places / 2 for named in (0, 1) for gap in (start - named, named - end)):
        places += 1
    values = found.lam, start, end
    best, low, high = (f"{x:z.{places}f}" if abs(x) < 2 else f"{math.copysign(2, x):g} or beyond" for x in values)
    span = low if low == high else f"{low} to {high}"
    return f"λ = {best} (range {span}{remark})"


def status(part: ModelSet, cause: Exclusion | None = None) -> str:
    if part.pvalue is None:
        return "cannot apply"
    if part.compatible:
        return f"compatible ({p_equals(part.pvalue)})" if part.testable else "not testable"
    return f"excluded{f': {_departure(part, cause)}' if cause else ''} ({p_equals(part.pvalue)})"


def _departure(part: ModelSet, cause: Exclusion) -> str:
    if cause.wanes:
        return "wanes, or differs between sets"
    if cause.component == "time":
        return "grows with time"
    words = cause.departure.removeprefix(f"the {part.model.contrast_name} ")
    if cause.lowers:  # a ratio below 1 that rises is a smaller effect
        words = re.sub("^falls", "strengthens", re.sub("^rises", "weakens", words))
    return f"{words}, or responses vary" if cause.unconfirmed else words


def interactions(result: Analysis, words: Words) -> list[str]:
    """Each covariate's own p-value, as a paper would quote it."""
    covariates = result.pairs.covariates
    each = [
        f"{p_equals(pvalue)} for {name if covariates[name].levels else f'a linear trend with {name}'}"
        for name, pvalue in result.interactions.items()
    ]
    if not each:
        return []
    effect = words.name(result.opening[0].model)
    return [f"With no allowance for multiple tests, a change in the {effect} has {listing(each)}."]


def has_own_model(parts: list[ModelSet]) -> bool:
    return any(part.name not in BUILT_IN for part in parts)


def with_law(found: Findings, words: Words, family: FamilyFit | None = None) -> list[str]:
    """Every compatible (model, effect) among the models that assume a law."""
    if not (listed := found.sorted(has_law=True)):
        return []
    own = has_own_model(listed)
    title = "Confidence set of models" if own else f"Confidence set of {words.law} models"
    if not (checked := [part for part in listed if part.best]):
        return [f"{title}: they cannot apply, as {listed[0].obstacle}."]
    kept = [part for part in checked if part.compatible]
    effects = "; ".join(
        f"{part.name} ({part.model.contrast_name} {words.compatible(part)}"
        f"{f', shape {spans(part.shape_interval)}' if part.shape_interval else ''})"
        for part in kept
    )
    if found.law_failed and not own:
        if kept:
            return [f"{title}: no guide, as {_law_failure(words)}; only {effects} is left."]
        return [f"{title}: empty, as {_law_failure(words)}."]
    quality = "exact" if all(part.best.exact for part in listed if part.best) else "approximate"
    subject = {"times": "times are", "measurements": "errors are", "counts": "counts are"}.get(words.kind.name)
    text = f"{title} ({quality}): " if own else f"If {subject} {words.law}, the confidence set ({quality}) "
    text += f"holds {'only ' if len(kept) == 1 < len(checked) else ''}{effects}." if kept else "is empty."
    if out := [f"{part.name} ({p_equals(part.pvalue or 0)})" for part in checked if not part.compatible]:
        text += f" It excludes {listing(out)}."
    return [f"{text} Under that law, {lam(family)}." if family else text]


def law_exclusions(found: Findings) -> list[str]:
    """Why each model with a law is out, unless the law itself is."""
    return [
        f"{name} is excluded: {cause.departure}."
        for name, cause in found.exclusions.items()
        if found.parts[name].model.has_law and not found.law_failed
    ]


def _law_failure(words: Words) -> str:
    if words.kind.level != "hazard":
        return f"the outcomes are not {words.law}, or effects vary"
    shape = words.sample.shape
    form = "constant" if shape == 1 else "Weibull" if shape == "free" else f"Weibull with shape {shape:g}"
    return f"the baseline hazard is not {form} or effects vary"


def notes(found: Findings) -> list[str]:
    return list(map(note, found.notes))


def note(found: Note) -> str:
    match found.topic:
        case "unused status":
            return (
                f"Column {_columns(found)} looks like event status but was not named, so every time was taken as an "
                "event. Ignoring censoring gives wrong answers: if it is status, name it with --event, or with "
                "--treated-event and --control-event."
            )
        case "unused exposure":
            return (
                f"Counts with no exposure named are taken to have the same exposure, 1. Column {_columns(found)} looks "
                "like an exposure: if so, these results are wrong until it is named with --exposure, "
                "--treated-exposure or --control-exposure."
            )
        case "extrapolation":
            return (
                f"The mean difference rests on extrapolation, since nobody was followed beyond {number(found.value)}."
            )
        case "reference time":
            return (
                "With a free shape, a rate or mean difference is for the time t₀·(t/t₀)^shape, with a reference time "
                f"of t₀ = {found.value:g}. It has the times' own unit; the rate difference is the average up to t₀."
            )
        case "off grid":
            return f"{count(round(found.value), 'value')} off the grid of the rest: taken to its nearest step."
        case "cannot apply":
            return f"{listing(found.names)} cannot apply: {found.reason}."
        case "ties":
            return (
                f"In {found.value:.0%} of the comparisons, it is not known which arm failed first. That pulls "
                "the hazard ratio's estimate towards 1, and widens its interval."
            )
        case "few units":
            return (
                f"The {found.names[0]} are so few, or so unequal, that the averages' intervals have only "
                f"{found.value:.1f} degrees of freedom. That makes them wide."
            )
        case "free shape":
            return "For Weibull times, try --shape free (result.free_shape)."
        case "other kinds":
            return f"If these are not times to an event, use {listing(map(_KIND.format, found.names), 'or')}."
    raise KeyError(found.topic)


def _columns(note: Note) -> str:
    return listing(map(repr, note.names), "or")
