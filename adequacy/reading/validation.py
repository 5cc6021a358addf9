"""From a table, wide or long, to `Pairs`. Every refusal names the row, the column and the remedy."""

import re
from dataclasses import replace

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs import Pairs
from adequacy.pairs.assembly import Records, as_text, assemble, join_spells
from adequacy.pairs.limits import LARGEST, SMALLEST, require_size
from adequacy.pairs.variables import Variable
from adequacy.reading import advice, hints
from adequacy.reading.columns import Column, same_label
from adequacy.reading.events import read_status
from adequacy.reading.numbers import read_numbers
from adequacy.reading.outcomes import read_outcomes
from adequacy.reading.table import Table
from adequacy.reading.variables import read_variable
from adequacy.results import Array


def validate(table: Table, *, may_have_totals: bool = True) -> Pairs:
    request = table.request
    options = request.options
    if request.long:
        table, arms = _long_arms(table)
    else:
        arms = np.repeat([False, True], table.chosen.size // 2)
    ids, sets = _sets(table)
    require_size(ids.size)
    outcome = table.columns["outcome"]
    outcomes = read_outcomes(table.columns, request)
    fields, event_coding = read_status(table.columns, outcomes, options)
    if may_have_totals and not request.long and not outcomes.coding:
        hints.refuse_totals(fields["outcome"].reshape(2, -1).T, outcome)
    if outcomes.unit and options.get("time_unit", outcomes.unit) != outcomes.unit:
        raise InputError(f"These dates or durations are read in {outcomes.unit}. Leave out time_unit= (--time-unit).")
    origin = replace(
        table.origin,
        columns=outcome.arm_names,
        event_coding=event_coding,
        unused_status=() if np.any(fields.get("event") == 0) else table.origin.unused_status,
        outcome_coding=outcomes.coding,
        unit=options.get("time_unit", outcomes.unit),
        case_control=options.get("case_control", bool(re.search(r"(?i)(\b|_)cases?(\b|_)", table.origin.arms[0]))),
    )
    fields = _with_design(fields, table)
    records = Records(
        ids, sets, arms, outcome.rows, fields, _variables(table, "covariate "), _variables(table, "adjuster ")
    )
    records, earlier = join_spells(records, origin)
    advice.refuse_repeats(table, records, earlier)
    advice.refuse_unnamed(table, records)
    return Pairs.of(assemble(records, origin, earlier), options.get("resolution"), options.get("rounding")).validated()


def _long_arms(table: Table) -> tuple[Table, Array]:
    """The rows of the two arms that are compared, and each one's arm."""
    options = table.request.options
    named = [options[arm] for arm in ("treated", "control") if arm in options]
    column = table.columns["arm"].labelled(*named).grouped()
    column.forbid(column.blank, "names no arm. Fill it in or remove the row.")
    counts = np.bincount(column.codes)
    if counts.size > 2 and len(named) == 1:
        column.forbid(
            column.codes == np.argsort(-counts, kind="stable")[2],
            f"is a third arm (found: {column.labels[:6]}). Correct it, or name the control with control= (--control).",
        )
    hits = [i for label in named for i, cell in enumerate(column.cells) if same_label(cell, label)]
    if len(set(hits)) != len(named) or counts.size < 2:
        labelled = f", labelled {list(column.value_labels.values())[:20]}" if column.value_labels else ""
        raise InputError(
            f"Column {column.name!r} must hold two arms, among them {' and '.join(map(repr, named))}. "
            f"It holds {column.labels[:20]}{labelled}."
        )
    treated = hits[0]
    control = hits[1] if len(hits) > 1 else 1 - treated
    names = list(map(as_text, column.cells))
    origin = replace(
        table.origin,
        arms=(f"{column.name} = {names[treated]}", f"{column.name} = {names[control]}"),
        other_arms={names[i]: int(n) for i, n in enumerate(counts) if i not in (treated, control)},
    )
    compared = np.isin(column.codes, (treated, control))
    if origin.other_arms:
        table = table.take(compared)
    return replace(table, origin=origin), column.codes[compared] == control


def _sets(table: Table) -> tuple[Array, Array]:
    """The sets' ids, and each record's position among them."""
    half = table.chosen.size // 2
    by_row = np.tile(np.arange(half), 2)
    if "pair" not in table.columns:
        return table.columns["outcome"].rows[:half], by_row
    column = table.columns["pair"].grouped(as_text)
    column.forbid(column.blank, "is no pair id. Fill it in or remove the row.")
    if not table.request.long:
        column.forbid(column.codes != by_row, "is repeated. With a column for each arm, a pair has one row.")
    return column.cells, column.codes


def _with_design(fields: dict[str, Array], table: Table) -> dict[str, Array]:
    """With the exposures, frequencies and links."""
    columns = table.columns
    for role in sorted(columns.keys() & {"exposure", "frequency"}):
        fields[role] = columns[role].filled(read_numbers(columns[role], table.request.missing))
    if (exposure := fields.get("exposure")) is not None:
        columns["exposure"].forbid(
            (exposure < SMALLEST) | (exposure > LARGEST),
            "is no exposure: it must be positive and finite. Correct it, or empty the cell to leave the member out.",
        )
    if (frequency := fields.get("frequency")) is not None:
        columns["frequency"].forbid(
            (frequency < 0) | (frequency > np.floor(frequency)), "is no frequency: it must be a whole number of pairs."
        )
    if (entry := fields.get("entry")) is not None:
        columns["entry"].forbid(
            (entry < 0) | (entry > np.maximum(fields["outcome"], 0)),
            "is no entry time: it must be from 0 to the member's own time, and measured from the same origin.",
        )
        if not entry.any():
            del fields["entry"]
    if "cluster" in columns:
        cluster = columns["cluster"].grouped(as_text)
        fields["cluster"] = np.where(cluster.blank, np.nan, cluster.codes)
    if "member" in columns and np.isnan(columns["member"].constants).any():
        fields["member"] = _people(columns["member"].grouped(as_text))
    return fields


def _people(column: Column) -> Array:
    """In an arm with no column of ids, each member is a person apart."""
    unnamed = column.filled(np.zeros(column.rows.size)) > 0
    column.forbid(column.blank & ~unnamed, "is no person's id. Fill it in or remove the row.")
    return np.where(unnamed, column.cells.size + np.arange(unnamed.size), column.codes)


def _variables(table: Table, prefix: str) -> list[Variable]:
    return [
        read_variable(role.removeprefix(prefix), column, table.request.missing)
        for role, column in table.columns.items()
        if role.startswith(prefix)
    ]
