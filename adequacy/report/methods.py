"""The parts of a report that a paper needs: results and methods paragraphs, the assumptions, and how to repeat it."""

from collections.abc import Collection, Iterator

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.analysis.setting import parts
from adequacy.report import reading, sentences
from adequacy.report.formats import count, listing, percent
from adequacy.report.words import Words

_ESTIMATES = {
    "times": "a Cox model stratified by set, and excess events over person-time (Lin and Ying 1994)",
    "measurements": "least squares within sets, with sandwich errors",
    "counts": "the rate ratio and difference within sets, with sandwich errors",
    "binary": "conditional logistic likelihood, and the risk difference within sets",
}
# Besides the level and the covariates.
_QUESTIONS = {"times": ["time"], "measurements": ["symmetry"]}


def results(result: Analysis, words: Words) -> str:
    found = result.findings
    members = sum(map(len, result.pairs.origin.dropped_members.values()))
    lost = [count(len(result.pairs.dropped), f"incomplete {words.sets[:-1]}")] if result.pairs.dropped else []
    lost += [f"{count(members, 'incomplete member')} of the sets used"] if members else []
    dropped = f", leaving out {listing(lost)}" if lost else ""
    lines = [f"We compared {len(result.pairs):,} matched {words.sets}{dropped}.", sentences.opening(result, words)]
    lines += [sentences.note(note) for note in found.notes if note.topic == "ties"]
    lines.append(sentences.scale(result, words).removesuffix(sentences.ADVICE))
    for part in found.sorted(has_law=False):
        if part.testable:
            status = sentences.status(part, found.exclusions.get(part.name))
            lines.append(f"A constant {words.name(part.model)} was {status.replace('excluded: ', 'excluded: it ')}.")
    lines += sentences.interactions(result, words)
    # A law's verdict adds something only if it keeps some models and excludes others.
    if not found.law_failed and len({part.compatible for part in found.sorted(has_law=True) if part.best}) == 2:
        lines += sentences.with_law(found, words)
    return " ".join(lines)


def paragraph(result: Analysis, words: Words) -> str:
    return " ".join(_methods(result, words))


def _methods(result: Analysis, words: Words) -> Iterator[str]:
    pairs = result.pairs
    kind = words.kind.name
    adjusted = [variable.name for variable in pairs.parts.adjusters]
    estimates = _ESTIMATES[kind].partition(",")[0] if words.origin.case_control else _ESTIMATES[kind]
    adjustment = f", adjusted for {_few(adjusted)}" if adjusted else ", without further adjustment"
    yield f"We used adequacy {__version__}. Average effects were estimated by {estimates}{adjustment}."
    if "ratio" in result.fits:
        by_poisson = adjusted and pairs.members.values.min() == 0
        yield f"The ratio is of {words.means}{', by conditional quasi-Poisson regression' if by_poisson else ''}."
    if result.findings.tied:
        yield "Ties counted half for each arm; intervals also allow for omitting them."
    if words.cause:
        yield "Competing events were censored, so hazards are cause-specific."
    if pairs.links:
        shared = listing(reading.links(pairs))
        tests = "Wald" if kind in ("measurements", "counts") else "score"
        yield f"Intervals inverted {tests} t tests, with sandwich variances that allowed for shared {shared}."
    elif kind == "binary" and not adjusted:
        yield "The odds ratio's test and interval are exact."
    if result.sample.recording.timing.cause not in ("exact", "step", "late start"):
        yield "Times were taken to lie within intervals."
    if kind != "binary" or pairs.covariates:
        questions = ["level", *_QUESTIONS.get(kind, [])]
        if pairs.covariates:
            questions.append(_few(pairs.covariates))
        yield f"Constancy was checked by score tests for {listing(questions)}, joined by Bonferroni's rule."
    if result.scale and result.scale.witness:
        yield "The scale λ, and its range, are the Box-Cox powers at which the effect shows no trend with the level."
    if any(part.best for part in result.findings.sorted(has_law=True)):
        yield (
            f"Models with {words.law} outcomes were assessed by a {percent(result.confidence_level)} confidence set "
            "of models and effects (Battey and Cox 2020)."
        )


def _few(names: Collection[str]) -> str:
    return listing(names) if len(" ".join(names).split()) <= 8 else f"{len(names)} variables"


def assumptions(result: Analysis, words: Words) -> list[str]:
    pairs = result.pairs
    linked = ", unless they share a person or a cluster" if pairs.links else ""
    lines = [f"{words.sets.capitalize()} are independent of each other{linked}."]
    grouped: dict[str, list[str]] = {}
    for part in parts(result):
        if part.method:
            assumed = part.model.assumes.replace("{law}", words.law) or "its author's own conditions hold"
            checked = f"Checked {part.method.describe(part.model)}. {part.method.assumptions}"
            grouped.setdefault(f"{assumed}. {checked}", []).append(part.name)
    lines += [f"{listing(names)}: {text}" for text, names in grouped.items()]
    if pairs.parts.adjusters:
        lines.append(
            "Each adjuster multiplies a member's untreated level; for measurements it adds, on the model's scale."
        )
    if "entry" in pairs.design:
        lines.append("Given the set's own level, the time of entry says nothing about the time of the event.")
    if pairs.covariates:
        lines.append("The covariates were fixed before the outcomes.")
    if pairs.dropped or pairs.origin.dropped_members:
        lines.append("Whether a member is missing is unrelated to the set's outcomes, given its own level.")
    return lines


def python_call(result: Analysis) -> str:
    found = result.confidence_set
    sample = result.sample
    options = {
        "kind": sample.kind.name,
        # Naming the models would leave out the distribution-free ones.
        "models": list(found.candidates) if result.distribution_free is None else None,
        "method": result.plan.method,
        "shape": sample.shape if "shape" in sample.kind.takes else None,
        "reference_time": sample.reference_time,
        "confidence_level": found.confidence_level,
        "n_resamples": found.n_resamples,
        "rng": result.seed,
    }
    written = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    built = f"# pairs built with resolution={sample.pairs.stated_resolution!r}, rounding={sample.pairs.rounding!r}"
    return f"{built}\nadequacy.analyse(pairs, {written})"
