"""The parts of a report that a paper needs: the assumptions, a methods paragraph, and how to repeat the run."""

from collections.abc import Callable, Iterable, Iterator

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.analysis.setting import Setting, parts, setting
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.report.formats import count, listing, percent


def _checked(result: Analysis) -> list[ModelSet]:
    return [part for part in parts(result) if part.best]


def _grouped(listed: Iterable[ModelSet], words: Callable[[ModelSet], str]) -> dict[str, list[ModelSet]]:
    groups: dict[str, list[ModelSet]] = {}
    for part in listed:
        groups.setdefault(words(part), []).append(part)
    return groups


def _named(listed: list[ModelSet]) -> str:
    return f"{listing(part.name for part in listed)} model{'s' * (len(listed) > 1)}"


def _law(taken: Setting) -> str:
    if taken.free_shape:
        return "Weibull with an unknown common shape"
    return taken.kind.law if taken.shape == 1 else f"Weibull with shape {taken.shape:g}"


def _of_models(result: Analysis) -> Iterator[str]:
    law = _law(setting(result))
    for assumed, group in _grouped(_checked(result), lambda part: part.model.assumes.replace("{law}", law)).items():
        if assumed:
            yield f"The {_named(group)} assume{'s' * (len(group) == 1)} that {assumed}."
        else:
            yield f"The assumptions of the {_named(group)} are the user's own."


def assumptions(result: Analysis) -> list[str]:
    pairs = result.pairs
    noun = "Pairs" if pairs.members.paired else "Sets"
    lines = [f"{noun} are independent of each other, and share one effect on the model's scale.", *_of_models(result)]
    methods = _grouped(_checked(result), lambda part: part.method.assumptions if part.method else "")
    lines += [f"In checking the {_named(group)}: {words[:1].lower()}{words[1:]}" for words, group in methods.items()]
    if "entry" in pairs.design:
        lines.append("Given the pair's effect, the time of entry says nothing about the time of the event.")
    if pairs.covariates:
        lines.append("The covariates were fixed before the outcomes.")
    if pairs.dropped or pairs.origin.dropped_members:
        lines.append("Whether a member is missing is unrelated to the pair's outcomes, given its effect.")
    return lines


def _checks(result: Analysis) -> Iterator[str]:
    """Each method, for its own models. An assumption that several share is given once, after the last."""
    checked = _checked(result)
    for assumed, sharing in _grouped(checked, lambda part: part.method.assumptions if part.method else "").items():
        groups = _grouped(sharing, lambda p: p.method.describe(p.model) if p.method else "")
        for words, group in groups.items():
            resampled = any(part.method and part.method.resamples for part in group)
            size = f" ({result.confidence_set.n_resamples} resamples)" * resampled
            name = next(part.method.name for part in group if part.method)
            verb = "was" if len(group) == 1 else "were"
            yield f"The {_named(group)} {verb} checked with the {name} method, {words}{size}."
        subject = "This check assumes" if len(groups) == 1 else "These checks assume"
        yield assumed if "assum" in assumed else f"{subject} that {assumed[:1].lower()}{assumed[1:]}"
    if covariates := result.pairs.covariates:
        yield f"Each check also tested whether the effect varies with {listing(covariates)}."
    if any(part.best and len(part.best.components) > 1 for part in checked):
        yield "A check's components were combined by the weighted Bonferroni rule."


def _sets(result: Analysis) -> Iterator[str]:
    def quality(found: ConfidenceSet) -> str:
        return "exact or conservative at any number of pairs" if found.exact else "approximate"

    yield (
        f"The combinations of model and effect that were not rejected form a {percent(result.confidence_level)} "
        f"confidence set, which is {quality(result.confidence_set)}."
    )
    if (free := result.distribution_free) is not None:
        yield f"The distribution-free models form a second such set, which is {quality(free)}."


def _estimates(result: Analysis) -> Iterator[str]:
    fitted = [part for part in parts(result) if part.compatible and part.name in result.fits]
    if groups := _grouped(fitted, lambda part: result.fits[part.name].likelihood):
        each = (f"{name} for {listing(part.name for part in group)}" for name, group in groups.items())
        yield f"The estimators were: {'; '.join(each)}. Each interval assumes its model."
    yield 'The test of "no effect" assumes no law for the outcomes.'
    if family := result.family:
        yield (
            "The scale λ was estimated by a likelihood with a nonparametric distribution of pair effects (Kiefer and "
            "Wolfowitz 1956), which assumes that censoring is unrelated to them. Its interval is approximate, from a "
            f"χ² law widened by a fixed factor{', and was extended to take in the compatible models' * family.widened}."
        )


def paragraph(result: Analysis) -> str:
    taken, pairs = setting(result), result.pairs
    sets = count(len(pairs), "pair" if pairs.members.paired else "matched set")
    opening = (
        f"We analysed {sets} of {taken.kind.outcomes} with adequacy {__version__}, following Battey and Cox (2020)."
    )
    recorded = []
    if taken.at_visits:
        recorded.append("Each event was taken to lie between two visits.")
    elif taken.step:
        recorded.append(f"Values were treated as rounded to a step of {taken.step:.3g}.")
    if any(part.model.needs_noise and part.method and part.method.exact for part in parts(result)):
        recorded.append(f"Checks that need auxiliary noise pooled quasi-random draws (seed {result.seed}).")
    sentences = [opening, *_of_models(result), *_checks(result), *recorded, *_sets(result), *_estimates(result)]
    return " ".join(sentences)


def python_call(result: Analysis) -> str:
    found, pairs, taken = result.confidence_set, result.pairs, setting(result)
    options = {
        "kind": taken.kind.name,
        # Naming the models would leave out the distribution-free ones.
        "models": list(found.candidates) if result.distribution_free is None else None,
        "method": taken.method,
        "shape": taken.shape if taken.kind.timed else None,
        "reference_time": taken.reference_time,
        "confidence_level": found.confidence_level,
        "n_resamples": found.n_resamples,
        "rng": result.seed,
    }
    written = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    built = f"# pairs built with resolution={pairs.stated_resolution!r}, rounding={pairs.rounding!r}"
    return f"{built}\nadequacy.analyse(pairs, {written})"
