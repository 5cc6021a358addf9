"""The report's details: each check's components, the effects in the models' own symbols, and the estimators."""

from collections.abc import Iterator

from adequacy.analysis import Analysis
from adequacy.analysis.setting import parts, setting
from adequacy.checks import Check
from adequacy.confidence_sets import ModelSet
from adequacy.likelihoods import Fit
from adequacy.report import sentences
from adequacy.report.formats import digits_for, listing, number, p_equals, percent, pvalue, spans
from adequacy.report.layout import Block, Table, Text

_DASH = "–"
_RULE = (
    "A model's fit p is the least of its components' p-values, each divided by its share of α, at the most "
    "compatible effect. A share of 0 decides nothing, and a dash marks a test that does not exist for these data. "
    "An excluded model is also shown at its fitted effect, if that differs: the verdict takes its cause from there."
)


def details(result: Analysis) -> list[Block]:
    found: list[Block] = [
        _components(result),
        Text([_RULE]),
        _sets(result),
        _estimates(result),
        Text(_notes(result), "notes"),
    ]
    return [block for block in found if (block.rows if isinstance(block, Table) else block.lines)]


def _checks(part: ModelSet) -> Iterator[tuple[str, Check]]:
    if part.best:
        yield (
            f"{part.name}: {'compatible' if part.compatible else 'excluded'}, fit {p_equals(part.best.pvalue)}",
            part.best,
        )
        if not part.compatible and part.fitted and part.fitted.effect != part.best.effect:
            yield f"{part.name}, as fitted", part.fitted


def _components(result: Analysis) -> Table:
    rows: list[dict[str, str]] = []
    headings, names = {}, ("component", "statistic", "p-value", "share of α", "departure, if it rejects")
    alpha = 1 - result.confidence_level
    for part in parts(result):
        for title, check in _checks(part):
            shape = f", shape {number(check.shape)}" * (check.shape != 1)
            headings[len(rows)] = (
                f"{title} (at {part.model.symbol} = {number(check.effect)}{shape}; "
                f"{check.method}, {'exact' if check.exact else 'approximate'})"
            )
            cells = [
                (
                    name,
                    number(c.statistic),
                    pvalue(c.pvalue),
                    f"{c.share:.3g}",
                    c.departure * (c.pvalue <= alpha * c.share),
                )
                for name, c in check.components.items()
            ]
            if part.model.lam is not None and "ks" not in check.components:
                cells.append(("ks", _DASH, _DASH, _DASH, ""))
            rows += [dict(zip(names, row, strict=True)) for row in cells]
    if not any(row[names[-1]] for row in rows):
        rows = [{name: row[name] for name in names[:-1]} for row in rows]
    return Table("The components of each check", rows, headings)


def _sets(result: Analysis) -> Table:
    reference = setting(result).reference_time
    rows = [
        {
            "model": part.name,
            "contrast": sentences.contrast_name(part.model, part.best.shape, reference),
            "compatible contrasts": spans(*part.contrast_intervals),
            "effect": part.model.symbol,
            "compatible effects": spans(*part.intervals),
        }
        for part in parts(result)
        if part.compatible and part.best
    ]
    return Table(f"Every piece of each {percent(result.confidence_level)} set", rows)


def _fits(result: Analysis) -> list[Fit]:
    """No excluded model's estimate. The partial likelihood's stands if a constant hazard ratio does."""
    fits = [fit for name, fit in result.fits.items() if result[name].compatible]
    partial = result.partial
    if not partial or any(fit.likelihood == partial.likelihood for fit in fits):
        return fits
    names = [part.name for part in parts(result) if part.compatible]
    return fits + [partial] * (partial.model.name in names or partial.model.without_law in names)


def _estimates(result: Analysis) -> Table:
    rows = [
        {
            "model": fit.model.name,
            "estimator": fit.likelihood + ", biased" * (not fit.consistent),
            "effect": fit.model.symbol,
            "estimate": number(fit.effect, digits_for(fit.interval)),
            "standard error": number(fit.se),
            f"{percent(fit.confidence_level)} interval": spans(fit.interval),
            "contrast": f"{number(fit.contrast, digits_for(fit.contrast_interval))} ({spans(fit.contrast_interval)})",
        }
        for fit in _fits(result)
    ]
    return Table("Estimates of each model's own effect", rows)


def _notes(result: Analysis) -> list[str]:
    users: dict[tuple[str, str], list[str]] = {}
    for fit in _fits(result):
        users.setdefault((fit.likelihood, fit.note), []).append(fit.model.name)
    shapes = [
        f"The Weibull shape of {fit.model.name} is {number(fit.shape)} ({spans(fit.shape_interval)})."
        for fit in _fits(result)
        if fit.shape_interval
    ]
    return [f"{name}, for {listing(models)}: {note}" for (name, note), models in users.items() if note] + shapes
