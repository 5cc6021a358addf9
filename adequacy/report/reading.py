"""What was read, in words and as a record."""

from dataclasses import asdict
from typing import Any

from adequacy.pairs import Pairs
from adequacy.report.formats import count, listing

_IDS_SHOWN = 20


def what_was_read(pairs: Pairs) -> list[str]:
    origin, tally = pairs.origin, pairs.accounting
    arms = "" if origin.arms == ("treated", "control") else f" Treated: {origin.arms[0]}; control: {origin.arms[1]}."
    lines = [f"{count(len(pairs), 'pair')} used, {len(pairs.dropped):,} dropped.{arms}"]
    if pairs.dropped:
        more = len(pairs.dropped) - _IDS_SHOWN
        rest = f" and {more:,} more (all are in the JSON)" if more > 0 else ""
        lines.append(
            f"Dropped for a missing member (by {origin.id_name}): {', '.join(pairs.dropped[:_IDS_SHOWN])}{rest}."
        )
    if origin.event_coding:
        codes = ", ".join(
            f"{code} = {'event' if seen else 'censored'}" for code, seen in sorted(origin.event_coding.items())
        )
        lines.append(
            "Events ({}): {:,} treated, {:,} control. Pairs with 0, 1 and 2 events: {:,}, {:,} and {:,}.".format(
                codes, *tally.events_by_arm, *tally.pairs_by_events
            )
        )
    return lines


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
        "treated": origin.arms[0],
        "control": origin.arms[1],
        "resolution": pairs.resolution,
        "resolution_stated": pairs.stated_resolution is not None,
        "rounding": pairs.rounding,
        **asdict(pairs.accounting),
        "event_coding": {code: "event" if seen else "censored" for code, seen in sorted(origin.event_coding.items())},
        "unused_status_columns": origin.unused_status,
    }
