"""The findings in words: the verdict, and a sentence for each note."""

import math
from collections.abc import Callable, Mapping, Sequence

from adequacy.analysis.findings import Findings, Note
from adequacy.analysis.many import Analyses
from adequacy.family.estimate import FamilyFit
from adequacy.likelihoods import Fit
from adequacy.models import Model
from adequacy.models.sample import Sample
from adequacy.report import reading
from adequacy.report.formats import count, digits_for, listing, number, p_equals, percent, spans

_ROUNDED = {"nearest": "to nearest", "down": "down", "up": "up"}


def outcomes(sample: Sample) -> str:
    """How the values were understood."""
    pairs, kind = sample.pairs, sample.kind
    text = f"Outcomes are {kind.outcomes.removesuffix(' outcomes')}" + " (if not, set --kind)" * (
        kind.timed and not pairs.censored
    )
    if not kind.resolution(pairs):
        return text + "."
    source, roundings = "stated" if pairs.stated_resolution else "inferred", [_ROUNDED[r] for r in sample.roundings]
    assumed = "" if pairs.rounding else ", assumed" if len(roundings) == 1 else ""
    return f"{text}, in steps of {pairs.resolution:.3g} ({source}; rounded {listing(roundings, 'or')}{assumed})."


def contrast_name(model: Model, shape: float, reference_time: float | None) -> str:
    """With a stated Weibull shape, a difference refers to a power of the times."""
    powered = shape != 1 and not model.is_ratio and not model.distribution_free and reference_time is None
    return model.contrast_name + f" (time^{shape:.3g})" * powered


def law(sample: Sample) -> str:
    return sample.kind.law if sample.shape == 1 else "Weibull"


def _constant(found: Findings, names: Sequence[str], last: str = "and") -> str:
    """What these models say is constant. A user's model may share its contrast with another, so is then named."""
    models = [found.parts[name].model for name in names]
    sort = [part.model for part in found.parts.values() if part.model.distribution_free == models[0].distribution_free]
    words = [model.contrast_name for model in sort]
    return "a constant " + listing(
        (m.contrast_name + f" ({m.name})" * (words.count(m.contrast_name) > 1) for m in models), last
    )


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _is(names: Sequence[str]) -> str:
    return "is" if len(names) == 1 else "are"


def verdict(
    found: Findings, sample: Sample, confidence_level: float, fits: Mapping[str, Fit], no_effect_pvalue: float | None
) -> list[str]:
    """What is constant, how large it is, and whether there is any effect."""
    free_leads = bool(found.leading) and found.parts[found.leading[0]].model.distribution_free
    lines = [_lead(found, confidence_level, fits)]
    if free_leads or not found.leading:
        lines += _excluded(found, distribution_free=True) + _with_law(found, sample)
    else:
        lines += _excluded(found, distribution_free=False) + _without_law(found, sample)
    if no_effect_pvalue is not None:
        lines.append(_NO_EFFECT[found.no_effect or ""].format(p_equals(no_effect_pvalue)))
    return lines


_NO_EFFECT = {
    "excluded": '"No effect" is excluded ({}).',
    "not excluded": '"No effect" is not excluded ({}).',
    "varies": 'A test that assumes no law cannot exclude "no effect" ({}), but an exclusion above implies some effect.',
}


def _lead(found: Findings, confidence_level: float, fits: Mapping[str, Fit]) -> str:
    if not found.leading:
        return f"No model that was checked is compatible with these data at {percent(confidence_level)} confidence."
    first, *others = found.leading
    text = f"{_capital(_constant(found, [first]))} is compatible with these data"
    if fit := fits.get(first):
        estimate = number(fit.contrast, digits_for(fit.contrast_interval))
        text += f": {estimate} ({percent(confidence_level)} interval {spans(fit.contrast_interval)})"
    return text + "." + (f" So {_is(others)} {_constant(found, others)}." if others else "")


def _departure(found: Findings, name: str) -> str:
    text, subject = found.exclusions[name].departure, f"the {found.parts[name].model.contrast_name} "
    return "it " + text.removeprefix(subject) if text.startswith(subject) else text


def _excluded(found: Findings, *, distribution_free: bool) -> list[str]:
    lines = []
    for name in found.named(distribution_free=distribution_free, compatible=False):
        cause = found.exclusions[name]
        if cause.about == "law":
            lines.append(f"The {name} model is excluded by a check of its law, not of its scale: {cause.departure}.")
        else:
            lines.append(f"{_capital(_constant(found, [name]))} is excluded: {_departure(found, name)}.")
    return lines


def _with_law(found: Findings, sample: Sample) -> list[str]:
    """What became of the models with a law, when they do not lead."""
    if not (out := found.named(distribution_free=False, compatible=False)):
        return []
    if not found.law_failed:
        mimic = " A wrong law can look like this." * bool(sample.kind.law)
        lines = _excluded(found, distribution_free=False)
        return [
            f"Assuming {law(sample)} outcomes, {line[0].lower()}{line[1:]}" if mimic else line for line in lines
        ] + [mimic.strip()] * bool(mimic)
    subject = f"The {law(sample)} model{'s' * (len(out) > 1)} ({listing(out)}) {_is(out)} excluded because"
    causes = [found.exclusions[name] for name in out]
    if any(note.topic == "visits" for note in found.notes):
        cause = "times that cluster at visits do not follow that law"
    elif sample.kind.timed:
        form = "constant" if sample.shape == 1 else "Weibull" + ("" if sample.free else f" with shape {sample.shape:g}")
        cause = f"the baseline hazard is not {form}, or the effect varies between pairs"
    else:
        cause = next(
            (c.departure for c in causes if c.about == "law"),
            f"the outcomes are not {law(sample)}, or the effect varies between pairs",
        )
    return [f"{subject} {cause}. That says nothing about the scale."]


def _without_law(found: Findings, sample: Sample) -> list[str]:
    """How much of a verdict remains without its law."""
    kept, out = (found.named(distribution_free=True, compatible=each) for each in (True, False))
    if not kept and not out:
        return []
    remains = [f"{_constant(found, kept)} {_is(kept)} compatible"] if kept else []
    gone = [f"{_constant(found, [name])} is excluded, as {_departure(found, name)}" for name in out]
    return [f"Without assuming {law(sample)} outcomes, {'; '.join(remains + gone)}."]


def notes(found: Findings, sample: Sample) -> list[str]:
    return [_NOTES[note.topic](note, sample) for note in found.notes]


def _equal_exposure(note: Note, sample: Sample) -> str:
    text = "Every count is taken to have the same exposure (time at risk, area or live time)."
    if not (columns := note.values["columns"]):
        return text
    return (
        f"{text} Column {listing(map(repr, columns), 'or')} looks like an exposure: if so, these results are wrong "
        "until it is named with --exposure, --treated-exposure or --control-exposure."
    )


def _too_few(note: Note, sample: Sample) -> str:
    if note.values["weak"]:
        return "The KS test alone has little power to tell the models apart. The default method has far more."
    text = "These pairs are too few, or too alike, to tell the compatible models apart."
    text += " A predictor of risk would help (--covariate)." * note.values["predictor"]
    return text + " --plan, or power(result), estimates the pairs needed." * note.values["plan"]


def _other_laws(note: Note, sample: Sample) -> str:
    parts = ["For Weibull times, try --shape free (result.free_shape)."] * note.values["free"]
    if kinds := [f"kind='{name}' (--kind {name})" for name in note.values["kinds"]]:
        parts.append(f"If these are not times to an event, use {listing(kinds, 'or')}.")
    return " ".join(parts)


def _for(note: Note) -> str:
    return listing(note.models)


_NOTES: dict[str, Callable[[Note, Sample], str]] = {
    "unused status": lambda note, sample: reading.ignored_status(sample.pairs)[0],
    "unused entry": lambda note, _: (
        f"Column {listing(map(repr, note.values['columns']), 'or')} looks like an entry time. If members came under "
        "observation only then, these results are wrong until it is named with --entry, or --treated-entry and "
        "--control-entry."
    ),
    "equal exposure": _equal_exposure,
    "visits": lambda note, _: (
        f"Times cluster at visits (near {', '.join(map(number, note.values['first']))}, ...), so each event is taken "
        "to lie anywhere since the visit before."
    ),
    "mixed precision": lambda note, _: (
        f"Some times go in steps of {note.values['step']:.3g} and others are finer, so all are taken to that step."
    ),
    "off grid": lambda note, _: (
        f"{count(note.values['count'], 'value')} off the grid of the rest: taken to its nearest step."
    ),
    "reference time": lambda note, _: (
        "With a free shape, a rate or mean difference is for the time t₀·(t/t₀)^shape, with a reference time of "
        f"t₀ = {note.values['time']:g}. It has the times' own unit; the rate difference is the average up to t₀."
    ),
    "stated shape": lambda note, _: (
        f"The Weibull models' rates and means refer to times raised to the power {note.values['shape']:g}."
    ),
    "cannot apply": lambda note, _: f"{_for(note)} cannot apply: {note.values['reason']}.",
    "weak check": lambda note, _: (
        f"{_for(note)} passed only because its check is weak against this failure of the law."
    ),
    "extrapolation": lambda note, _: (
        f"The mean difference rests on extrapolation: {note.values['censored']:.0%} of times are censored, and none "
        f"was followed beyond {number(note.values['longest'])}."
    ),
    "covariate": lambda note, _: (
        f"There are signs, short of exclusion, that {note.values['departure']}, {p_equals(note.values['pvalue'])}."
        + f" The effect also varies with it for {listing(note.models[1:] or [''])}." * (len(note.models) > 1)
    ),
    "unequal spread": lambda note, _: f"More spread in one arm would also exclude {_for(note)}.",
    "case-control": lambda *_: "In a case-control study, only the odds ratio describes the disease.",
    "implied model excluded": lambda note, _: (
        "{0} implies {1}, which is excluded. Their tests look for different departures, so treat {0} with doubt."
    ).format(*note.models),
    "interval includes no effect": lambda note, _: (
        f'The interval for {_for(note)} includes "no effect": it weighs the pairs differently from that test.'
    ),
    "interval excludes no effect": lambda note, _: (
        f'The interval for {_for(note)} leaves out "no effect": it assumes that model, which the test does not.'
    ),
    "set includes no effect": lambda note, _: (
        f'The compatible effects of {_for(note)} include "no effect": that joint test needs stronger evidence.'
    ),
    "set excludes no effect": lambda note, _: (
        f'The compatible effects of {_for(note)} leave out "no effect": that joint test also counts poor fit.'
    ),
    "estimate outside set": lambda note, _: (
        f"The estimate for {_for(note)} is not among its compatible effects, a sign of a marginal fit."
    ),
    "only covariates": lambda *_: (
        "With yes/no outcomes only covariates can tell the models apart. A predictor of risk would help (--covariate)."
    ),
    "models coincide": lambda *_: "With no effect the models coincide, so they cannot be told apart here.",
    "too few": _too_few,
    "other laws": _other_laws,
    "nothing fits": lambda note, _: (
        "The effect is constant on none of these scales. The report (--report) shows how it changes."
    ),
}

NOT_PRECISION = (
    "Compatible means that no departure was detected. Quote the interval, which assumes the model: compatible effects "
    "come from a joint test, and shrink as the fit worsens."
)


def scale(family: FamilyFit) -> str:
    if not family.identified:
        return "The scale λ on which the effect is constant is not identified: it could be any from -2 to 2."
    digits = digits_for(family.lam_interval)
    low, high = (
        number(end, digits) if math.isfinite(end) else f"{math.copysign(2, end):g} (open)"
        for end in family.lam_interval
    )
    return (
        f"The effect is most nearly constant at λ = {number(family.lam, digits)} ({percent(family.confidence_level)} "
        f"interval {low} to {high}{', widened to take in the compatible models' * family.widened}). "
        "λ is -1 for mean-additive, 0 for multiplicative and 1 for additive."
    )


def scale_differs(names: Sequence[str]) -> str:
    return f"That interval takes in {listing(names)}, which a different test excludes above."


def most_often(many: Analyses) -> list[str]:
    if not (best := many.most_often):
        return ["No outcome could be analysed."]
    first, names = best[0], [tally.contrast_name for tally in best]
    fits = "fits most often" if len(best) == 1 else "fit equally often"
    return [
        f"A constant {listing(names)} {fits}: in {first.compatible:,} of {count(first.checked, 'outcome')}. "
        f"If it held for all of them, chance alone would exclude it in at most {first.by_chance:.3g} on average, and "
        f"seldom in more than {first.chance_limit:,}."
    ]
