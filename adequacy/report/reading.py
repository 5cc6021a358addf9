"""What was read, in words."""

from collections.abc import Iterator, Mapping, Sequence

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
    """What was read, and how the values were understood."""
    pairs = result.pairs
    kind = result.sample.kind
    text = f"Outcomes are {kind.outcomes.removesuffix(' outcomes')}"
    if "censoring" in kind.takes and not (pairs.censored or pairs.origin.event_coding):
        text += " (if not, set --kind)"
    if pairs.origin.unit and "exposure" not in pairs.design:
        text += f" in {pairs.origin.unit}"
    return what_was_read(pairs, f"{text}{_recorded(result.sample)}.")


def _used(pairs: Pairs) -> str:
    origin = pairs.origin
    used = count(len(pairs), "pair")
    if not pairs.members.paired:
        used = f"{count(len(pairs), 'set')} ({_amounts(pairs.accounting.compositions)})"
    treated, control = origin.arms
    arms = (
        f": cases ({treated}) against controls ({control})" if origin.case_control else f": {treated} against {control}"
    )
    return f"{used} used, {len(pairs.dropped):,} dropped{'' if origin.arms == ('treated', 'control') else arms}."


def _some(items: Sequence[str]) -> str:
    more = len(items) - _SHOWN
    return ", ".join(items[:_SHOWN]) + (f" and {more:,} more (all are in the JSON)" if more > 0 else "")


def _amounts(counts: Mapping[str, int]) -> str:
    return _some([f"{n:,} of {name}" for name, n in counts.items()])


def _codes(coding: Mapping[str, object]) -> str:
    return ", ".join(f"{code} = {meaning}" for code, meaning in sorted(coding.items()))


def _left_out(pairs: Pairs) -> Iterator[str]:
    origin = pairs.origin
    for reason, ids in origin.dropped_for.items():
        why = "lacking an arm" if reason == "member" and not pairs.members.paired else f"a missing {reason}"
        yield f"Dropped for {why} (by {origin.id_name}): {_some(ids)}."
    for reason, rows in origin.dropped_members.items():
        why = "outcome" if reason == "member" else reason
        members = count(len(rows), "member")
        yield f"{members} dropped from the sets used, for a missing {why} (by {origin.noun}): {_some(rows)}."
    if others := origin.other_arms:
        yield f"{count(sum(others.values()), 'row')} of other arms not used: {_amounts(others)}."


def _events(pairs: Pairs) -> Iterator[str]:
    if coding := pairs.origin.event_coding:
        treated, control = pairs.accounting.events_by_arm
        repeats = "" if pairs.accounting.people in (None, pairs.members.values.size) else ", counted in every set"
        yield f"Events ({_codes(coding)}){repeats}: {treated:,} against {control:,}."
        for code, (treated, control) in pairs.accounting.competing.items():
            yield f"Competing events of code {code}: {treated:,} against {control:,}."


def _recorded(sample: Sample) -> str:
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
            return f", few before {timing.delays[0]:.3g} and then many, so a delay of up to that is allowed for"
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
        yield f"Intervals allow for shared {listing(links(pairs))}."
    adjusted = [variable.name for variable in pairs.parts.adjusters]
    yield f"Adjusted for {listing(adjusted)}, and nothing else." if adjusted else "Not adjusted beyond the matching."
    if pairs.covariates:
        yield f"Effect compared across {listing(name + _levels(c.levels) for name, c in pairs.covariates.items())}."


def links(pairs: Pairs) -> list[str]:
    shared = {"people": pairs.accounting.people, "clusters": pairs.accounting.clusters}
    return [f"{name} ({n:,} distinct)" for name, n in shared.items() if n]


def _levels(levels: Sequence[str]) -> str:
    return f" ({', '.join(levels or ['linear trend']) if len(levels) <= 6 else count(len(levels), 'level')})"


def _interpretation(origin: Origin) -> Iterator[str]:
    """Each choice that was made in reading the cells."""
    if origin.sheet:
        yield f"Read from the sheet {origin.sheet!r}."
    if origin.row_names:
        yield "The first cell of each row has no heading, and was taken as the row's name."
    if origin.outcome_coding:
        yield f"Coding: {_codes(origin.outcome_coding)}."
    if origin.missing_codes:
        yield f"Read as missing: {', '.join(origin.missing_codes)}."
