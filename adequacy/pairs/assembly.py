"""From records, some of them incomplete, to the members of complete sets, with an account of what was left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.limits import MAX_MEMBERS, MIN_PAIRS, require_size
from adequacy.pairs.members import Members
from adequacy.pairs.origin import Origin
from adequacy.pairs.variables import Variable
from adequacy.results import Array


@dataclass(frozen=True, eq=False)
class Records:
    """A record for each row of a long table, or for each arm of each row of a wide one.

    `sets` is a position among `ids`, and `arms` is 0 for treated. `fields` has numbers by role, with NaN for what is
    missing. Its "event" is 0 for a censored time, 1 for an event, and from 2 for the competing causes.
    """

    ids: Array
    sets: Array
    arms: Array
    rows: Array
    fields: Mapping[str, Array]
    covariates: Sequence[Variable]
    adjusters: Sequence[Variable]

    @property
    def places(self) -> Array:
        """A number for each arm of each set, in the order of `Members`."""
        return self.sets + self.ids.size * self.arms.astype(int)


@dataclass(frozen=True, eq=False)
class Parts:
    """What `Pairs` is made of."""

    members: Members
    origin: Origin
    covariates: Sequence[Variable] = ()
    adjusters: Sequence[Variable] = ()

    def take(self, sets: Array) -> Parts:
        """The sets at these positions, which may repeat."""
        index = self.members.positions(sets)
        covariates = [variable.take(index) for variable in self.covariates]
        adjusters = [variable.take(index) for variable in self.adjusters]
        return Parts(self.members.take(sets), self.origin, covariates, adjusters)


def shared_within(sets: Array, values: Array) -> Array:
    """The values, where a missing one is the least that its set has. A fact about a set need be given only once."""
    known = np.full(sets.max(initial=0) + 1, np.nan)
    np.fmin.at(known, sets, values)
    return np.where(np.isnan(values), known[sets], values)


def join_spells(records: Records, origin: Origin) -> tuple[Records, Array]:
    """Each person's last record within a set, now entering with their first; and which records came before it."""
    fields = dict(records.fields)
    earlier = np.zeros(records.sets.size, bool)
    if "member" not in fields:
        return records, earlier
    entry = fields.get("entry", np.zeros(earlier.size))
    order = np.lexsort((entry, fields["member"], records.places))
    continues = (np.diff(records.places[order]) == 0) & (np.diff(fields["member"][order]) == 0)
    before = order[:-1][continues]
    after = order[1:][continues]
    faults = {
        "repeats another in the same set. Remove the copy": fields["outcome"][after] == fields["outcome"][before],
        "does not start where the one before stops. Name the start of each row with entry= (--entry), or split the "
        "file with --by": ~np.isclose(entry[after], fields["outcome"][before], rtol=1e-9, atol=0),
        "follows an event. Keep each person's rows up to their first event": (
            fields.get("event", np.ones(earlier.size))[before] != 0
        ),
    }
    for variable in records.adjusters:
        changed = ~np.isclose(variable.values[before], variable.values[after], equal_nan=True)
        faults[f"has another {variable.name!r}. Adjust for its value at entry instead"] = changed
    for fault, found in faults.items():
        if found.any():
            raise InputError(f"At {origin.noun} {records.rows[after[found][0]]}: this row of one person {fault}.")
    earlier[before] = True
    if before.size:
        firsts = np.maximum.accumulate(np.where(np.r_[False, continues], 0, np.arange(order.size)))
        fields["entry"] = entry[order[firsts]][np.argsort(order)]
    return replace(records, fields=fields), earlier


def assemble(records: Records, origin: Origin, earlier: Array) -> Parts:
    """The sets that have both arms, from the records that are not a person's `earlier` ones."""
    covariates = [replace(each, values=shared_within(records.sets, each.values)) for each in records.covariates]
    fields = dict(records.fields)
    for role in fields.keys() & {"cluster", "frequency"}:
        fields[role] = shared_within(records.sets, fields[role])
    needed = [("member" if role in ("outcome", "event") else role, values) for role, values in fields.items()]
    needed += [(f"covariate {each.name}", each.values) for each in covariates]
    needed += [(f"adjuster {each.name}", each.values) for each in records.adjusters]
    chosen, sizes, origin = _complete(records, needed, ~earlier, replace(origin, joined=int(earlier.sum())))
    if sizes.sum(axis=0).max(initial=0) > MAX_MEMBERS:
        raise InputError(f"A set has over {MAX_MEMBERS:,} members, which is the limit. Is pair the column of set ids?")
    fields = {role: values[chosen] for role, values in fields.items()}
    status = fields.get("event", np.ones(fields["outcome"].size))
    members = Members(
        values=fields["outcome"],
        events=status == 1,
        sizes=sizes,
        rows=records.rows[chosen],
        entry=fields.get("entry"),
        exposure=fields.get("exposure"),
        lower=fields.get("lower"),
        cause=np.maximum(status - 1, 0).astype(int) if (status > 1).any() else None,
        person=fields.get("member"),
        cluster=fields.get("cluster"),
    )
    adjusters = [each.take(chosen) for each in records.adjusters]
    parts = Parts(members, origin, [each.take(chosen) for each in covariates], adjusters)
    if "frequency" in fields:
        parts = _repeated(parts, fields["frequency"])
    _require_enough(parts)
    return parts


def _complete(
    records: Records, needed: Sequence[tuple[str, Array]], usable: Array, origin: Origin
) -> tuple[Array, Array, Origin]:
    """The records to keep, in order; the sizes of their sets; and the account. A loss has its first reason."""
    places = records.places
    kept = np.ones(records.ids.size, bool)
    lost_sets: dict[str, Array] = {}
    lost_members: dict[str, Array] = {}
    for position, (reason, values) in enumerate(needed):
        lacking = usable & np.isnan(values)
        if position == 0 or lacking.any():
            usable = usable & ~lacking
            sizes = np.bincount(places[usable], minlength=2 * kept.size).reshape(2, -1)
            lost_members[reason] = lost_members.get(reason, False) | lacking
            lost_sets[reason] = lost_sets.get(reason, False) | (kept & ~sizes.all(axis=0))
            kept &= sizes.all(axis=0)
    in_kept = kept[records.sets]
    origin = replace(
        origin,
        dropped=_names(records.ids[~kept]),
        dropped_for={why: _names(records.ids[lost]) for why, lost in lost_sets.items() if lost.any()},
        dropped_members={
            why: _names(records.rows[lost & in_kept]) for why, lost in lost_members.items() if (lost & in_kept).any()
        },
    )
    chosen = np.flatnonzero(usable & in_kept)
    return chosen[np.argsort(places[chosen], kind="stable")], sizes.compress(kept, axis=1).astype(np.int32), origin


def _names(labels: Array) -> tuple[str, ...]:
    return tuple(map(as_text, labels))


def as_text(cell: object) -> str:
    """A cell as trimmed text. Spreadsheets store the label 1 as 1.0, and a day as its midnight."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    if isinstance(cell, np.datetime64):
        cell = cell.astype("M8[us]").item()
    return "" if cell is None else str(cell).removesuffix(" 00:00:00")


def _repeated(parts: Parts, frequency: Array) -> Parts:
    members = parts.members
    copies = members.least(frequency)
    if np.any(frequency != members.each(copies)):
        raise InputError("The frequency differs between the rows of one set. It is the number of such sets.")
    require_size(copies @ members.sizes.sum(axis=0) / 2)
    return parts.take(np.repeat(np.arange(members.n_sets), copies.astype(int)))


def _require_enough(parts: Parts) -> None:
    if parts.members.n_sets < MIN_PAIRS:
        lost = "".join(f"; {len(ids):,} left out for a missing {why}" for why, ids in parts.origin.dropped_for.items())
        raise InputError(f"At least {MIN_PAIRS} complete pairs are needed, but there are {parts.members.n_sets}{lost}.")
