"""The findings in words: how large the effect is, on what scale it is constant, and what a law would add."""

import math
from collections.abc import Callable

from adequacy.analysis import Analysis
from adequacy.analysis.findings import Exclusion, Findings, Note
from adequacy.analysis.fits import Fit
from adequacy.confidence_sets import ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.models import BUILT_IN
from adequacy.report.formats import count, digits_for, listing, number, p_equals, percent, spans
from adequacy.report.words import Words
from adequacy.results import Interval

_KEY = "0 is a ratio, 1 a difference"
_KIND = "kind={0!r} (--kind {0})"
ADVICE = " A predictor of the level would help (--covariate)."


def verdict(result: Analysis, words: Words) -> list[str]:
    return [opening(result, words), *imbalance(result, words), scale(result, words)]


def opening(result: Analysis, words: Words) -> str:
    """It rests on no law and on no verdict."""
    if not result.opening:
        return f"The effect cannot be estimated without a law: {result.plan.first_failure_obstacle}."
    first, *others = result.opening
    arms = f"for {words.treated} {'as' if first.model.is_ratio else 'than'} for {words.control}"
    size, ends = _size(first, words, "higher", "lower")
    subject = _subject(first, words)
    finite = not (first.model.is_ratio and first.effect in (0, math.inf))
    if not finite:
        text = f"The {words.name(first.model)} for {words.treated} against {words.control} has no finite estimate"
    else:
        text = f"On average {subject} {size} {arms}"
    text += f" ({words.interval} {ends}; {p_equals(result.no_effect_pvalue)})"
    for fit in others:
        size, ends = _size(fit, words, "more", "fewer")
        text += f"{', or' if finite else '. The difference is'} {size} ({ends})"
    return text + "."


def _subject(fit: Fit, words: Words) -> str:
    if fit.model.name == "odds-ratio":
        yes = [label for label, value in words.origin.outcome_coding.items() if value] or ["1"]
        unnamed = "exposure" if words.origin.case_control else "the outcome"
        return f"the odds of {f'{words.outcome} = {yes[0]}' if words.outcome else unnamed} are"
    return f"{words.outcome or 'the outcome'} is" if words.kind.level == "value" else f"the {words.level} is"


def _size(fit: Fit, words: Words, up: str, down: str) -> tuple[str, str]:
    """The estimate as a phrase, and its interval."""
    digits = digits_for(fit.contrast_interval)
    if fit.model.is_ratio:
        return f"{number(fit.contrast, digits)} times as high", spans(fit.contrast_interval)

    def amount(value: float) -> str:
        return number(abs(value) * words.factor, digits)

    def side(value: float) -> str:
        return up if value >= 0 else down

    low, high = fit.contrast_interval
    ends = f"{amount(low)} {side(low)} to {amount(high)} {side(high)}"
    if low * high > 0:
        ends = " to ".join(map(amount, sorted((low, high), key=abs)))
    if words.kind.level == "value":
        return f"{amount(fit.contrast)}{words.per} {side(fit.contrast)}", ends
    events = " events" if words.kind.level == "hazard" else ""
    return f"{amount(fit.contrast)} {side(fit.contrast)}{events}{words.per}", ends


def imbalance(result: Analysis, words: Words) -> list[str]:
    if not (rows := result.unbalanced):
        return []
    each = (f"{row.label} ({number(row.treated)} against {number(row.control)})" for row in rows)
    options = " ".join(dict.fromkeys(f"--adjust {row.name}" for row in rows))
    return [f"This is not adjusted for an imbalance within {words.sets} in {listing(each)}: see {options}."]


def scale(result: Analysis, words: Words) -> str:
    found = result.scale
    if found is None:
        return f"The scale on which the effect is constant cannot be estimated: {result.scale_obstacle}."
    if not found.fits and found.best.worst:
        name = found.best.worst[0]
        how = {"scale": "it changes with the level", "symmetry": "the differences are skewed"}
        cause = how.get(name, f"it changes with {name.removesuffix(' (covariate)')}")
        return (
            f"No scale makes the effect on the {words.level} constant: {cause} on every one ({p_equals(found.pvalue)})."
        )
    if not found.identified:
        helps = "" if result.pairs.covariates else ADVICE
        if result.findings.no_effect == "not excluded":
            helps = " With little or no effect, the scales are alike."
        return f"The scale λ ({_KEY}) is not identified: it could be any from -2 to 2.{helps}"
    estimate = f"λ = {lam(found.lam, found.lam_interval)}; {_KEY})"
    if found.changes_with_time:
        return f"The effect changes with time on every scale from a ratio to a difference, and least at {estimate}."
    low, high = found.lam_interval
    if high < 0.5 or low > 0.5:
        place = "is nearer a ratio than a difference:" if high < 0.5 else "is nearer a difference than a ratio:"
    else:
        place = "lies between a ratio and a difference:" if low > 0 and high < 1 else "is most nearly constant at"
    provided = {"own level": "If both arms are equally noisy, the", "time": "Unless time itself changes it, the"}
    return f"{provided.get(found.witness or '', 'The')} effect {place} {estimate}."


def lam(estimate: float, interval: Interval) -> str:
    """Without its closing bracket. A value at the limit of the search is open."""
    places = max(2, math.ceil(1 - math.log10(min(max(interval[1] - interval[0], 1e-9), 4))))
    values = (estimate, *interval)
    best, low, high = (f"{x:z.{places}f}" if abs(x) < 2 else f"{math.copysign(2, x):g} or beyond" for x in values)
    return f"{best} (range {low} to {high}"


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
    return f"{words}, or responses vary" if cause.unconfirmed else words


def with_law(found: Findings, words: Words, family: FamilyFit | None = None) -> list[str]:
    """Every compatible (model, effect) among the models that assume a law."""
    if not (listed := found.sorted(has_law=True)):
        return []
    own = any(part.name not in BUILT_IN for part in listed)
    title = "Confidence set of models" if own else f"Confidence set of {words.law} models"
    if not (checked := [part for part in listed if part.best]):
        return [f"{title}: they cannot apply, as {listed[0].obstacle}."]
    kept = [part for part in checked if part.compatible]
    effects = "; ".join(
        f"{part.name} ({part.model.contrast_name} {words.ranges(part.model, *part.contrast_intervals)}"
        f"{words.unit_of(part.model)}{f', shape {spans(part.shape_interval)}' if part.shape_interval else ''})"
        for part in kept
    )
    if found.law_failed and not own:
        return [f"{title}: {f'only {effects} is left' if kept else 'empty'}, as {_law_failure(words)}."]
    quality = "exact" if all(part.best and part.best.exact for part in checked) else "approximate"
    subject = {"times": "times are", "measurements": "errors are", "counts": "counts are"}.get(words.kind.name)
    text = f"{title} ({quality}): " if own else f"If {subject} {words.law}, the confidence set ({quality}) "
    text += f"holds {'only ' if len(kept) == 1 < len(checked) else ''}{effects}." if kept else "is empty."
    if out := [f"{part.name} ({p_equals(part.pvalue or 0)})" for part in checked if not part.compatible]:
        text += f" It excludes {listing(out)}."
    return [f"{text} Under that law, λ = {lam(family.lam, family.lam_interval)})." if family else text]


def law_exclusions(found: Findings) -> list[str]:
    """Why each model with a law is out, unless the law itself is."""
    out = [part.name for part in found.sorted(has_law=True) if part.name in found.exclusions and not found.law_failed]
    return [f"{name} is excluded: {found.exclusions[name].departure}." for name in out]


def _law_failure(words: Words) -> str:
    if words.kind.level != "hazard":
        return f"the outcomes are not {words.law}, or effects vary"
    shape = words.sample.shape
    form = "constant" if shape == 1 else "Weibull" if shape == "free" else f"Weibull with shape {shape:g}"
    return f"the baseline hazard is not {form} or effects vary"


def notes(found: Findings) -> list[str]:
    return list(map(note, found.notes))


def note(found: Note) -> str:
    return _NOTES[found.topic](found)


def _columns(note: Note) -> str:
    return listing(map(repr, note.names), "or")


_NOTES: dict[str, Callable[[Note], str]] = {
    "unused status": lambda note: (
        f"Column {_columns(note)} looks like event status but was not named, so every time was taken as an event. "
        "Ignoring censoring gives wrong answers: if it is status, name it with --event, or with --treated-event and "
        "--control-event."
    ),
    "unused exposure": lambda note: (
        f"Every count is taken to have the same exposure. Column {_columns(note)} looks like an exposure: if so, "
        "these results are wrong until it is named with --exposure, --treated-exposure or --control-exposure."
    ),
    "extrapolation": lambda note: (
        f"The mean difference rests on extrapolation, since nobody was followed beyond {number(note.value)}."
    ),
    "reference time": lambda note: (
        "With a free shape, a rate or mean difference is for the time t₀·(t/t₀)^shape, with a reference time of "
        f"t₀ = {note.value:g}. It has the times' own unit; the rate difference is the average up to t₀."
    ),
    "off grid": lambda note: (
        f"{count(round(note.value), 'value')} off the grid of the rest: taken to its nearest step."
    ),
    "cannot apply": lambda note: f"{listing(note.names)} cannot apply: {note.reason}.",
    "free shape": lambda _: "For Weibull times, try --shape free (result.free_shape).",
    "other kinds": lambda note: (
        f"If these are not times to an event, use {listing(map(_KIND.format, note.names), 'or')}."
    ),
}


def mixture_scale(family: FamilyFit) -> str:
    if not family.identified:
        return "The scale λ on which the effect is constant is not identified: it could be any from -2 to 2."
    return (
        f"The effect is most nearly constant at λ = {lam(family.lam, family.lam_interval)}, with "
        f"{percent(family.confidence_level)} confidence). λ is -1 for mean-additive, 0 for multiplicative and 1 for "
        "additive."
    )
