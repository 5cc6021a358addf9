"""From a table, wide or long, to the members of complete sets, with an account of what was left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.covariates import Covariate
from adequacy.pairs.limits import MIN_PAIRS, require_size
from adequacy.pairs.members import Members
from adequacy.pairs.origin import Origin
from adequacy.pairs.reading import hints, totals
from adequacy.pairs.reading.columns import as_text, as_texts
from adequacy.pairs.reading.matching import Matching, match_long, match_wide, read_arms
from adequacy.pairs.reading.measures import Measures, measure
from adequacy.pairs.reading.predictors import Predictor, read_predictors
from adequacy.pairs.reading.request import Request
from adequacy.pairs.reading.tables import Table
from adequacy.results import Array

Parts = tuple[Members, dict[str, Covariate], Origin]


def assemble(table: Table, request: Request) -> Parts:
    return Design.of(table, request, survey(table, request)).complete(request)


def survey(table: Table, request: Request) -> Origin:
    """What is true of the whole table, whichever rows and outcome are then taken."""
    totals.refuse_labelled(table.glimpse)
    return Origin(
        ("treated", "control"),
        ("treated", "control"),
        unused_status=() if {"event", "follow_up"} & set(request.roles) else hints.status_like(table),
        unused_exposure=() if "exposure" in request.roles else hints.exposure_like(table),
        unused_entry=() if "entry" in request.roles else hints.entry_like(table),
        exposure=_described(table, request.roles.get("exposure", ())),
        entry=_described(table, request.roles.get("entry", ())),
        missing_codes=request.missing.labels,
        source=table.source,
        sheet=table.sheet,
        row_names=table.row_names,
    )


def _described(table: Table, keys: Sequence[Any]) -> tuple[str, ...]:
    names = tuple(table.columns[key].name if key in table.columns else as_text(key) for key in keys)
    return names * 2 if len(names) == 1 else names


@dataclass(frozen=True, eq=False)
class Design:
    """What the outcomes of one table share: who is matched with whom, and the covariates."""

    table: Table
    matching: Matching
    predictors: Sequence[Predictor]
    origin: Origin

    @classmethod
    def of(cls, table: Table, request: Request, origin: Origin) -> "Design":
        if request.arm is None:
            treated, control = (table.columns[key] for key in request.roles["outcome"])
            matching = match_wide(treated, None if request.pair is None else table.columns[request.pair])
            origin = replace(origin, arms=(treated.name, control.name))
        else:
            arms = read_arms(table.columns[request.arm], request.treated, request.control)
            side = arms.side
            if arms.others:
                table, side = table.take(side < 2), side[side < 2]
            matching = match_long(table.columns[request.pair], side, arms.names, request.sets)
            origin = replace(origin, arms=arms.names, other_arms=arms.others)
        require_size(matching.ids, 1)
        return cls(table, matching, read_predictors(table, request), origin)

    def complete(self, request: Request) -> Parts:
        """The sets that have both arms, for the outcome that `request` names."""
        columns = [self.table.columns[key] for key in request.roles["outcome"]]
        found = measure(self.table, request)
        if request.arm is None and self.table.glimpse and not found.outcome.coding:
            totals.refuse_unlabelled(found.outcome.values.reshape(2, -1), columns[0])
        chosen, sizes, left_out = _choose(self.matching, self._gaps(found))
        origin = replace(
            self.origin,
            columns=(columns[0].name, columns[-1].name),
            noun=self.matching.noun,
            id_name=self.matching.id_name,
            event_coding=found.event_coding,
            outcome_coding=found.outcome.coding,
            unit=found.outcome.unit,
            **left_out,
        )
        require_enough(sizes.shape[1], origin)
        values, events = found.outcome.values[chosen], found.events
        entry, exposure = (None if array is None else array[chosen] for array in (found.entry, found.exposure))
        seen = np.ones(values.size, bool) if events is None else events[chosen] == 1
        members = Members(values, seen, sizes, self.matching.rows[chosen], entry, exposure)
        return members, self._covariates(members, chosen), origin

    def _gaps(self, found: Measures) -> dict[str, Array]:
        """The members that lack each thing, in the order in which a loss is put down to them."""
        lacking = np.isnan(found.outcome.values)
        gaps = {"member": lacking if found.events is None else lacking | np.isnan(found.events)}
        for role, values in (("exposure", found.exposure), ("entry", found.entry)):
            if values is not None:
                gaps[role] = np.isnan(values)
        return gaps | {f"covariate {p.name}": np.resize(np.isnan(p.values), lacking.size) for p in self.predictors}

    def _covariates(self, members: Members, chosen: Array | slice) -> dict[str, Covariate]:
        if not self.predictors:
            return {}
        # With a row per pair, both members have that row.
        rows = np.arange(self.matching.slot.size)[chosen] % self.predictors[0].values.size
        sets, sizes = members.each(np.arange(members.n_sets)), members.sizes.sum(axis=0)
        return {predictor.name: predictor.by_set(rows, sets, sizes) for predictor in self.predictors}


def _choose(matching: Matching, gaps: Mapping[str, Array]) -> tuple[Array | slice, Array, dict[str, Any]]:
    """The members to keep, in order; the sizes of their sets; and the fields of `Origin` on those left out."""
    count, slot = matching.ids.size, matching.slot
    if matching.order is None and not any(gap.any() for gap in gaps.values()):
        return slice(None), np.ones((2, count), np.int32), {}
    place = slot + count * matching.side.astype(int)
    usable, kept = np.ones(slot.size, bool), np.ones(count, bool)
    sets, members = {}, {}
    for reason, gap in gaps.items():
        members[reason] = usable & gap
        usable &= ~gap
        sizes = np.bincount(place[usable], minlength=2 * count).reshape(2, -1)
        sets[reason] = kept & ~sizes.all(axis=0)
        kept &= ~sets[reason]
    in_kept = kept[slot]
    left_out = {
        "dropped": tuple(as_texts(matching.ids[~kept])),
        "dropped_for": _listed(matching.ids, sets),
        "dropped_members": _listed(matching.rows, {reason: lost & in_kept for reason, lost in members.items()}),
    }
    order = np.arange(slot.size) if matching.order is None else matching.order
    return order[(usable & in_kept)[order]], np.ascontiguousarray(sizes[:, kept], np.int32), left_out


def _listed(labels: Array, losses: Mapping[str, Array]) -> dict[str, tuple[str, ...]]:
    return {reason: tuple(as_texts(labels[lost])) for reason, lost in losses.items() if lost.any()}


def require_enough(count: int, origin: Origin) -> None:
    if count < MIN_PAIRS:
        lost = [f"{len(ids):,} left out for a missing {reason}" for reason, ids in origin.dropped_for.items()]
        raise InputError(
            f"At least {MIN_PAIRS} complete pairs are needed, but there are {count}"
            + (f" ({'; '.join(lost)})." if lost else ".")
        )
