"""What was read, in words and as a record."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from adequacy.analysis.setting import Found
from adequacy.models.sample import Sample
from adequacy.pairs import Pairs
from adequacy.pairs.origin import Origin
from adequacy.report.formats import count, listing

_SHOWN = 20
_ROUNDED = {"nearest": "to nearest", "down": "down", "up": "up"}


def what_was_read(pairs: Pairs, values: str | None = None) -> list[str]:
    values = values or (f"Values are in {pairs.origin.unit}." if pairs.origin.unit else "")
    about = [_used(pairs), *_events(pairs), values, *_design(pairs), *_interpretation(pairs.origin)]
    return [" ".join(filter(None, about)), *_left_out(pairs)]


def study(result: Found) -> list[str]:
    return what_was_read(result.pairs, outcomes(result.sample))


def _used(pairs: Pairs) -> str:
    origin = pairs.origin
    used = count(len(pairs), "pair")
    if not pairs.members.paired:
        kinds = [f"{sets:,} of {kind}" for kind, sets in pairs.accounting.compositions.items()]
        used = f"{count(len(pairs), 'set')} ({_some(kinds)})"
    treated, control = origin.arms
    arms = (
        f": cases ({treated}) against controls ({control})" if origin.case_control else f": {treated} against {control}"
    )
    return f"{used} used, {len(pairs.dropped):,} dropped{'' if origin.arms == ('treated', 'control') else arms}."


def _some(items: Sequence[str]) -> str:
    more = len(items) - _SHOWN
    return ", ".join(items[:_SHOWN]) + (f" and {more:,} more (all are in the JSON)" if more > 0 else "")


def _left_out(pairs: Pairs) -> Iterator[str]:
    origin = pairs.origin
    for reason, ids in origin.dropped_for.items():
        why = "lacking an arm" if reason == "member" and not pairs.members.paired else f"a missing {reason}"
        yield f"Dropped for {why} (by {origin.id_name}): {_some(ids)}."
    for reason, rows in origin.dropped_members.items():
        why = "outcome" if reason == "member" else reason
        members = count(len(rows), "member")
        yield f"{members} dropped from the sets used, for a missing {why} (by {origin.noun}): {_some(rows)}."
    if origin.other_arms:
        arms = [f"{rows:,} of {arm}" for arm, rows in origin.other_arms.items()]
        yield f"{count(sum(origin.other_arms.values()), 'row')} of other arms not used: {_some(arms)}."


def _events(pairs: Pairs) -> Iterator[str]:
    if coding := pairs.origin.event_coding:
        codes = ", ".join(f"{code} = {meaning}" for code, meaning in sorted(coding.items()))
        treated, control = pairs.accounting.events_by_arm
        yield f"Events ({codes}): {treated:,} against {control:,}."
        for code, (treated, control) in pairs.accounting.competing.items():
            yield f"Competing events of code {code}: {treated:,} against {control:,}."


def outcomes(sample: Sample) -> str:
    """How the values were understood."""
    pairs = sample.pairs
    text = f"Outcomes are {sample.kind.outcomes.removesuffix(' outcomes')}"
    if "censoring" in sample.kind.takes and not (pairs.censored or pairs.origin.event_coding):
        text += " (if not, set --kind)"
    if pairs.origin.unit and "exposure" not in pairs.design:
        text += f" in {pairs.origin.unit}"
    return f"{text}{recorded(sample)}."


def recorded(sample: Sample) -> str:
    """What each recorded value is taken to stand for."""
    recording = sample.recording
    timing = recording.timing
    step = timing.grid.step if timing.grid else sample.resolution
    match timing.cause:
        case "stated":
            return ", each between its own bounds"
        case "visits" if step == sample.resolution:
            return f", in steps of {step:.3g} (rounded up, as at visits)"
        case "visits":
            return f", found at visits about {step:.3g} apart, so each lies anywhere since the visit before"
        case "rough visits":
            return f", which cluster about {step:.3g} apart, so any rounding or delay of that size is allowed for"
        case "late start":
            return f", which begin suddenly at {timing.delays[0]:.3g}, so any delay of that size is allowed for"
        case "heaping" if heap := recording.steps.heap:
            return f", some heaped at multiples of {heap.step:.3g}, which is allowed for"
    if not step:
        return ""
    source = "stated" if sample.pairs.stated_resolution else "inferred"
    ways = listing((_ROUNDED[way] for way in recording.roundings), "or")
    return f", in steps of {step:.3g} ({source}; rounded {ways})"


def _design(pairs: Pairs) -> Iterator[str]:
    origin = pairs.origin
    for role in ("exposure", "entry", "frequency"):
        if role in origin.roles:
            yield f"{role.capitalize()}: {' and '.join(dict.fromkeys(origin.roles[role]))}."
    if origin.joined:
        yield f"{count(origin.joined, 'row')} joined to the same person's next."
    if pairs.links:
        shared = {"people": pairs.accounting.people, "clusters": pairs.accounting.clusters}
        yield f"Intervals allow for shared {listing(f'{name} ({n:,} distinct)' for name, n in shared.items() if n)}."
    adjusted = [variable.name for variable in pairs.parts.adjusters]
    yield f"Adjusted for {listing(adjusted)}, and nothing else." if adjusted else "Not adjusted beyond the matching."
    if pairs.covariates:
        yield f"Effect compared across {listing(name + _levels(c.levels) for name, c in pairs.covariates.items())}."


def _levels(levels: Sequence[str]) -> str:
    return f" ({', '.join(levels) if len(levels) <= 6 else count(len(levels), 'level')})" if levels else ""


def _interpretation(origin: Origin) -> Iterator[str]:
    """Each choice that was made in reading the cells."""
    if origin.sheet:
        yield f"Read from the sheet {origin.sheet!r}."
    if origin.row_names:
        yield "The first cell of each row has no heading, and was taken as the row's name."
    if origin.outcome_coding:
        yield f"Coding: {', '.join(f'{label} = {value}' for label, value in sorted(origin.outcome_coding.items()))}."
    if origin.missing_codes:
        yield f"Read as missing: {', '.join(origin.missing_codes)}."


def record(pairs: Pairs) -> dict[str, object]:
    origin = pairs.origin
    return {
        "used": len(pairs),
        "dropped": len(pairs.dropped),
        "dropped_ids": pairs.dropped,
        "dropped_for": origin.dropped_for,
        "dropped_members": origin.dropped_members,
        "other_arms": origin.other_arms,
        "treated": origin.arms[0],
        "control": origin.arms[1],
        "resolution": pairs.resolution,
        "resolution_stated": pairs.stated_resolution is not None,
        "rounding": pairs.rounding,
        **asdict(pairs.accounting),
        "event_coding": dict(sorted(origin.event_coding.items())),
        "outcome_coding": dict(sorted(origin.outcome_coding.items())),
        "covariates": {name: {"levels": covariate.levels or None} for name, covariate in pairs.covariates.items()},
        "adjusters": [variable.name for variable in pairs.parts.adjusters],
        "exposure": origin.roles.get("exposure"),
        "entry": origin.roles.get("entry"),
        "unit": origin.unit,
        "case_control": origin.case_control,
        "missing_codes": origin.missing_codes,
        "sheet": origin.sheet,
        "unused_status_columns": origin.unused_status,
        "unused_exposure_columns": origin.unused_exposure,
    }
