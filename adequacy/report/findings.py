"""The sentences of a summary: what was read, the verdict, the reasons, and what to try next."""

import math

import numpy as np

from adequacy.analysis import Analysis
from adequacy.confidence_sets import ConfidenceSet, ModelSet
from adequacy.family.estimate import FamilyFit
from adequacy.family.surface import Surface
from adequacy.models import Model
from adequacy.models.shapes import free_shape_obstacle
from adequacy.pairs.recording import off_grid
from adequacy.report.formats import count, digits_for, listing, number, p_equals, percent, spans
from adequacy.report.reading import ignored_status

_ROUNDED = {"nearest": "to nearest", "down": "down", "up": "up"}


def outcomes(found: ConfidenceSet) -> list[str]:
    """How the values were understood."""
    if found.sample.kind.name != "times":
        return [f"Outcomes are {found.sample.kind.name}."]
    other = " (for measurements or counts, set --kind)" * (not found.pairs.censored)
    return [f"Outcomes are times to an event{other}.", *ignored_status(found.pairs)]


def contrast_name(model: Model, shape: float) -> str:
    """With a Weibull shape, a difference refers to a power of the times."""
    return model.contrast_name + f" (time^{shape:.3g})" * (shape != 1 and not model.is_ratio)


def roundings_used(found: ConfidenceSet) -> tuple[str, ...]:
    sample = found.sample
    if not sample.rounded:
        return ()
    return (Surface.of(sample).rounding,) if found.method == "likelihood" or sample.coarse else sample.roundings


def resolution(found: ConfidenceSet) -> str:
    pairs, tally = found.pairs, found.pairs.accounting
    ties = f"{count(tally.ties, 'tied pair')}, {count(tally.zeros, 'zero')}."
    if not found.sample.rounded:
        return f"Resolution: values taken as exact. {ties}"
    used = roundings_used(found)
    way = listing([_ROUNDED[name] for name in used], "or")
    if not pairs.rounding:
        chosen = len(found.sample.roundings) > 1
        way += " (any may pass)" if len(used) > 1 else " (chosen by likelihood)" if chosen else " (assumed)"
    source = "stated" if pairs.stated_resolution else "inferred"
    if pairs.heap and pairs.heap.step == pairs.resolution and (odd := int(off_grid(pairs).sum())):
        source += f"; {count(odd, 'value')} off that grid"
    return f"Resolution: {pairs.resolution:.3g} ({source}), rounded {way}. {ties}"


def verdict(found: ConfidenceSet) -> str:
    compatible = f"compatible with these data at {percent(found.confidence_level)} confidence"
    kept, excluded = found.models, [part.name for part in found if not part.compatible and not part.obstacle]
    if not kept and (unchecked := [part.name for part in found if part.obstacle]):
        return f"No model that was checked is {compatible}; {listing(unchecked)} could not be checked."
    if not kept:
        return f"No model is {compatible}: the confidence set is empty, which is itself a finding."
    subject = f"The {listing(kept)} {'models are' if len(kept) > 1 else 'model is'}"
    if not excluded:
        return f"{subject} {'all ' * (len(kept) > 2)}{'both ' * (len(kept) == 2)}{compatible}."
    return f"{subject} {compatible}; {listing(excluded)} {'are' if len(excluded) > 1 else 'is'} excluded."


def direction(part: ModelSet) -> str:
    sides = {
        math.copysign(1, end - part.model.contrast(part.model.no_effect))
        for piece in part.contrast_intervals
        for end in piece
    }
    if part.model.no_effect in part or len(sides) > 1:
        return "includes no effect" if part.model.no_effect in part else "either direction"
    quantity = part.model.contrast_name.rpartition(" ")[0]
    return " ".join(filter(None, ["treated", quantity, "higher" if sides == {1} else "lower"]))


def reasons(found: ConfidenceSet) -> list[str]:
    """Why each model that is not in the set is out."""
    lines = []
    for part in found:
        if part.best is None:
            lines.append(f"{part.name} cannot apply: {part.obstacle}.")
        elif not part.compatible:
            # KS rejects for any reason, so name a more specific component that also rejects, if there is one.
            alpha, components = 1 - found.confidence_level, part.best.components
            rejecting = [name for name, c in components.items() if name != "ks" and c.pvalue <= alpha * c.share]
            name = min(rejecting, key=lambda name: components[name].pvalue, default=part.best.deciding)
            component = components[name]
            lines.append(
                f"{part.name} is excluded by the {name} component ({p_equals(component.pvalue)}): "
                f"even at its most compatible effect, {component.departure}."
            )
    return lines


def why_several(found: ConfidenceSet, family: FamilyFit | None) -> list[str]:
    kept = [part for part in found if part.compatible]
    if len(kept) < 2:
        return []
    if all(part.model.no_effect in part for part in kept):
        cause = "the treatment may have no effect, and with no effect the models coincide."
    elif found.method == "ks":
        cause = "the KS test alone has little power against a wrong scale. The default method has far more."
    elif family and family.pairs_alike:
        cause = (
            "the pairs look alike, as far as these data show, and when all pairs share one level the models "
            "coincide. To see whether more pairs would help, use --plan or power(result)."
        )
    else:
        cause = (
            "they differ only in how the effect changes with the pair's level, and these pairs are too few or too "
            "alike to show that. To estimate how many would, use --plan or power(result)."
        )
    return [f"The compatible models cannot be told apart here: {cause}"]


def scale(family: FamilyFit) -> str:
    if not family.identified:
        return (
            "λ, the scale on which the effect is constant, is not identified: every value from -2 to 2 is "
            "compatible, as happens with no effect, with pairs all alike, or with few events."
        )
    digits = digits_for(family.lam_interval)
    low, high = (
        number(end, digits) if math.isfinite(end) else f"{math.copysign(2, end):g} (open)"
        for end in family.lam_interval
    )
    edge = ", at the end of the range searched" * (abs(family.lam) > 2 - 1e-6)
    return (
        f"The effect is most nearly constant at λ = {number(family.lam, digits)}{edge} "
        f"({percent(family.confidence_level)} interval {low} to {high}). "
        "λ is -1 for mean-additive, 0 for multiplicative and 1 for additive."
    )


def next_steps(result: Analysis) -> list[str]:
    found = result.confidence_set
    if found.models and not result.shape_failed:
        return []
    if found.sample.kind.name != "times":
        return ["Look at the residual plots (--report) for outlying pairs, extra variation or an effect that varies."]
    if not result.shape_failed and found.sample.shape != "free":
        return ["No model tried fits. Look at λ, which may point to another scale, and at the residuals (--report)."]
    whole = bool(np.all(found.pairs.outcomes % 1 == 0))
    other = "kind='measurements' (--kind measurements)" + " or, for counts, kind='counts' (--kind counts)" * whole
    lines = [f"If these outcomes are not times to an event, use {other}."]
    if result.shape_failed:
        assumed = "exponential" if found.sample.shape == 1 else f"Weibull with shape {found.sample.shape:g}"
        failure = "A likelihood ratio test finds that the models kept" if found.models else "The models"
        obstacle = free_shape_obstacle(found.pairs)
        sequel = f"The shape cannot be left free: {obstacle}." if obstacle else "A free-shape result follows."
        lines.insert(0, f"{failure} fail on shape: the times are not {assumed}. {sequel}")
    return lines


def cautions(found: ConfidenceSet) -> list[str]:
    """What a reader must know before trusting the table."""
    lines = []
    if found.method == "likelihood":
        lines.append(likelihood_assumptions(found))
    elif found.sample.rounded:
        lines.append("Rounded values were drawn within their cells, so the check is approximate.")
    if found.sample.shape != 1:
        lines.append(
            "Rates and means refer to times raised to the Weibull shape, so a difference's unit depends on the shape."
        )
    return lines


def calibration(found: ConfidenceSet) -> str:
    if found.n_resamples:
        return f"a parametric bootstrap of {found.n_resamples:,} samples"
    return "simulation-based constants"


def likelihood_assumptions(found: ConfidenceSet) -> str:
    sample = found.sample
    text = (
        f"The likelihood method is approximate (calibrated by {calibration(found)}). It assumes that pair effects are "
        "independent draws from one unknown distribution"
    )
    if Surface.of(sample).classes > 1:
        text += f" in each of {Surface.of(sample).classes} classes of follow-up, since they were found to vary with it"
    elif sample.pairs.censored:
        text += ", and that censoring is unrelated to them"
    return text + ". Its KS p-value uses times completed from the fit; it is lenient and only descriptive."


def shape_of(part: ModelSet) -> str:
    assert part.best
    return number(part.best.shape) + (f" ({spans(part.shape_interval)})" if part.shape_interval else "")
