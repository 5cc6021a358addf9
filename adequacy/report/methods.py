"""The parts of a report that a paper needs: the assumptions, a methods paragraph, and how to repeat the run."""

from adequacy import __version__
from adequacy.analysis import Analysis
from adequacy.report import findings
from adequacy.report.formats import listing, percent

_DISTRIBUTIONS = {
    "times": "Given the pair's own effect, its two times are independent and {law}.",
    "measurements": "Errors on the model's scale are independent and normal, with one variance.",
    "counts": "Given the pair's own level, its two counts are independent and Poisson.",
}
_COMPONENTS = {
    "ks": "the Kolmogorov-Smirnov distance of the residuals from uniformity",
    "score": "a score test for a wrong effect or scale",
    "spread": "a two-sided test of the residual variance",
    "fit": "the likelihood ratio against the best-fitting member of the Box-Cox family",
    "shape": "the likelihood ratio against a free Weibull shape",
    "t": "the paired t test",
    "trend": "the correlation of the differences with the pair sums",
    "variance": "the correlation of the absolute centred differences with the ranks of the pair sums",
    "normality": "the Shapiro-Wilk test",
}


def _distribution(result: Analysis) -> str:
    sample = result.confidence_set.sample
    shape = "an unknown common shape" if sample.shape == "free" else f"shape {sample.shape:g}"
    return _DISTRIBUTIONS[sample.kind.name].format(law="exponential" if sample.shape == 1 else f"Weibull with {shape}")


def assumptions(result: Analysis) -> list[str]:
    found = result.confidence_set
    own = any(type(part.model).__module__.split(".")[0] != "adequacy" for part in found)
    lines = [
        "Pairs are independent of each other, and one effect is common to all pairs on the model's scale.",
        _distribution(result) + " (A model supplied by the user makes its own assumptions.)" * own,
    ]
    if found.method == "likelihood":
        lines.append(findings.likelihood_assumptions(found))
    else:
        lines.append("The checks assume nothing about the pair effects.")
    if result.pairs.censored:
        lines.append("Given the pair's effect, censoring says nothing about the unseen event times.")
    if result.pairs.dropped:
        lines.append("Whether a member is missing is unrelated to the pair's outcomes, given its effect.")
    return lines


def paragraph(result: Analysis) -> str:
    found = result.confidence_set
    checks = [part.best for part in found if part.best]
    tests = {name: part.share for name, part in checks[0].components.items() if part.share}
    described = listing(f"{_COMPONENTS.get(name, name)} (weight {share:g})" for name, share in tests.items())
    basis = (
        "in the likelihood with a nonparametric distribution of pair effects (Kiefer and Wolfowitz 1956)"
        if found.method == "likelihood"
        else "conditionally on a statistic sufficient for the pair effects"
    )
    sentences = [
        f"We analysed {len(result.pairs):,} pairs with adequacy {__version__}, following Battey and Cox (2020).",
        f"The candidates were the {listing(found.candidates)} model{'s' * (len(found.candidates) > 1)}.",
        _distribution(result),
        f"Each combination of model and effect was tested {basis}, by {described}"
        + (", combined by the weighted Bonferroni rule." if len(tests) > 1 else "."),
        f"Those not rejected form a {percent(found.confidence_level)} confidence set, which is "
        + ("exact or conservative at any number of pairs." if found.exact else "approximate."),
    ]
    if found.method == "likelihood":
        sentences.append(f"The ratios were calibrated by {findings.calibration(found)}.")
    elif (draws := max(len(check.residuals) for check in checks)) > 1:
        sentences.append(
            f"Where auxiliary randomisation was needed, statistics were pooled over {draws} quasi-random draws."
        )
    if found.sample.rounded:
        sentences.append(f"Values were treated as rounded to a step of {result.pairs.resolution:.3g}.")
    if used := dict.fromkeys(fit.likelihood for fit in result.fits.values()):
        each = (f"{name} ({listing(m for m, fit in result.fits.items() if fit.likelihood == name)})" for name in used)
        sentences.append(f"Effects were estimated by likelihood: {listing(each)}.")
    return " ".join(sentences)


def python_call(result: Analysis) -> str:
    found, pairs = result.confidence_set, result.pairs
    options = {
        "models": list(found.candidates),
        "method": found.method,
        "shape": found.sample.shape,
        "confidence_level": found.confidence_level,
        "n_resamples": found.n_resamples,
        "rng": result.seed,
    }
    written = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    built = f"# pairs built with resolution={pairs.stated_resolution!r}, rounding={pairs.rounding!r}"
    return f"{built}\nadequacy.analyse(pairs, {written})"
