"""What was read, in words and as a record."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from adequacy.pairs import Pairs
from adequacy.pairs.origin import Origin
from adequacy.report.formats import count, listing

_SHOWN = 20


def what_was_read(pairs: Pairs) -> list[str]:
    return [_used(pairs), *_left_out(pairs), *_events(pairs), *_design(pairs), *_interpretation(pairs.origin)]


def _used(pairs: Pairs) -> str:
    origin, used = pairs.origin, count(len(pairs), "pair")
    if not pairs.members.paired:
        kinds = [f"{sets:,} of {kind}" for kind, sets in pairs.accounting.compositions.items()]
        used = f"{count(len(pairs), 'set')} ({_some(kinds)})"
    arms = "" if origin.arms == ("treated", "control") else f" Treated: {origin.arms[0]}; control: {origin.arms[1]}."
    return f"{used} used, {len(pairs.dropped):,} dropped.{arms}"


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
    if coding := _event_coding(pairs.origin):
        tally, codes = pairs.accounting, ", ".join(f"{code} = {meaning}" for code, meaning in coding.items())
        sets = [f"{sets:,}" for sets in tally.pairs_by_events]
        numbers = list(map(str, range(len(sets))))
        if len(sets) > 6:
            numbers[5:], sets[5:] = ["more"], [f"{sum(tally.pairs_by_events[5:]):,}"]
        yield (
            f"Events ({codes}): {tally.events_by_arm[0]:,} treated, {tally.events_by_arm[1]:,} control. "
            f"{'Pairs' if pairs.members.paired else 'Sets'} with {listing(numbers)} events: {listing(sets)}."
        )


def _event_coding(origin: Origin) -> dict[str, str]:
    return {code: "event" if seen else "censored" for code, seen in sorted(origin.event_coding.items())}


def _design(pairs: Pairs) -> Iterator[str]:
    parts = []
    if pairs.covariates:
        names = [name + _levels(covariate.levels) for name, covariate in pairs.covariates.items()]
        parts.append(f"Covariate{'s' * (len(names) > 1)}: {listing(names)}.")
    for title, arms in (("Exposure", pairs.origin.exposure), ("Entry", pairs.origin.entry)):
        if arms:
            parts.append(f"{title}: {arms[0]}" + ("." if arms[0] == arms[1] else f" (treated), {arms[1]} (control)."))
    if parts:
        yield " ".join(parts)


def _levels(levels: Sequence[str]) -> str:
    return f" ({', '.join(levels) if len(levels) <= 6 else count(len(levels), 'level')})" if levels else ""


def _interpretation(origin: Origin) -> Iterator[str]:
    """Each choice that was made in reading the cells."""
    coding = ", ".join(f"{label} = {value}" for label, value in sorted(origin.outcome_coding.items()))
    parts = [
        origin.sheet and f"Read from the sheet {origin.sheet!r}.",
        origin.row_names and "The first cell of each row has no heading, and was taken as the row's name.",
        origin.unit and f"Values are in {origin.unit}.",
        coding and f"Outcomes: {coding}.",
        origin.missing_codes and f"Read as missing: {', '.join(origin.missing_codes)}.",
    ]
    if line := " ".join(part for part in parts if isinstance(part, str) and part):
        yield line


def ignored_status(pairs: Pairs) -> list[str]:
    if not pairs.origin.unused_status:
        return []
    return [
        f"Note: column {listing(map(repr, pairs.origin.unused_status), 'or')} looks like event status but was not "
        "named, so every time was taken as an event. Ignoring censoring gives wrong answers: if it is status, name "
        "it with --event, or with --treated-event and --control-event."
    ]


def record(pairs: Pairs) -> dict[str, Any]:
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
        "event_coding": _event_coding(origin),
        "outcome_coding": dict(sorted(origin.outcome_coding.items())),
        "covariates": {name: {"levels": covariate.levels or None} for name, covariate in pairs.covariates.items()},
        "exposure": origin.exposure or None,
        "entry": origin.entry or None,
        "unit": origin.unit,
        "missing_codes": origin.missing_codes,
        "sheet": origin.sheet,
        "unused_status_columns": origin.unused_status,
        "unused_exposure_columns": origin.unused_exposure,
        "unused_entry_columns": origin.unused_entry,
    }
